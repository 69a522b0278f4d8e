"""The agents of the dialogue."""
