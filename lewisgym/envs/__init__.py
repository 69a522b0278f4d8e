"""An `Episode` for each family of games, its Gymnasium, vector, PettingZoo and SB3 views, and the scoring wrappers."""
