"""An `Episode` for each family of games, its Gymnasium, vector, PettingZoo and SB3 views, and the scoring wrappers."""

from lewisgym.envs.same_step import mend_older_wrappers

mend_older_wrappers()
