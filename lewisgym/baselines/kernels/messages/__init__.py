"""The accelerators of the learners of messages of several symbols."""
