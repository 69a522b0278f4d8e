"""Matplotlib figures. Each function draws on `ax`, by default pyplot's current axes, and returns it."""

from lewisgym.plots.curves import learning_curve
from lewisgym.plots.intervals import intervals
from lewisgym.plots.plane import ib_limit, systems_on_plane, trajectories
from lewisgym.plots.systems import by_terms, level_set_map, lexicon, mode_map

__all__ = [
    "by_terms",
    "ib_limit",
    "intervals",
    "learning_curve",
    "level_set_map",
    "lexicon",
    "mode_map",
    "systems_on_plane",
    "trajectories",
]
