"""Matplotlib figures. Each function draws on `ax`, by default pyplot's current axes, and returns it."""

from lewisgym.plots.curves import learning_curve
from lewisgym.plots.exploration import bound_against_mean, stopping_times
from lewisgym.plots.intervals import intervals
from lewisgym.plots.messages import length_by_need, message_table, shortest_code
from lewisgym.plots.numerals import human_costs, number_line, numeral_hull
from lewisgym.plots.plane import ib_limit, label_points, systems_on_plane, trajectories
from lewisgym.plots.population import over_time, population_lexicons, share_converged
from lewisgym.plots.recursive_numerals import length_frontier, numeral_languages
from lewisgym.plots.regret import log_term, regret_curve
from lewisgym.plots.systems import by_terms, level_set_map, lexicon, mode_map

__all__ = [
    "bound_against_mean",
    "by_terms",
    "human_costs",
    "ib_limit",
    "intervals",
    "label_points",
    "learning_curve",
    "length_by_need",
    "length_frontier",
    "level_set_map",
    "lexicon",
    "log_term",
    "message_table",
    "mode_map",
    "number_line",
    "numeral_hull",
    "numeral_languages",
    "over_time",
    "population_lexicons",
    "regret_curve",
    "share_converged",
    "shortest_code",
    "stopping_times",
    "systems_on_plane",
    "trajectories",
]
