"""Tables, functions, modules and SB3 models as players; their exact scores; and the scores of play under way."""
