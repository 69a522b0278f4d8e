"""Measures as pure functions of arrays, batch first, on NumPy arrays or torch tensors. Units are bits."""

from lewisgym import registry
from lewisgym.metrics.bottleneck import Efficiency, IBCurve, efficiency, epsilon, ib_curve
from lewisgym.metrics.cache import curve_of
from lewisgym.metrics.chance import controls, share_beaten, speaker_intervals
from lewisgym.metrics.clustering import consensus_map, correlation_clustering, frontier_map
from lewisgym.metrics.human import HUMAN_RANGE, UNLIKE_HUMANS, human_likeness, random_systems
from lewisgym.metrics.information import accuracy, bayesian_listener, complexity, expected_kl, gnid, reward, surprisal
from lewisgym.metrics.languages import (
    ambiguity,
    bosdis,
    context_independence,
    entropy,
    length_correlation,
    mean_length,
    optimal_length,
    posdis,
    synchronization,
    topsim,
)
from lewisgym.metrics.maps import (
    adjusted_rand_index,
    convexity,
    kl_loss,
    merge_small_terms,
    mode_map,
    terms,
    well_formedness,
)
from lewisgym.metrics.messages import cross_play, holdout_success, listening, success
from lewisgym.metrics.population import convergence, homonymy, population_accuracy, synonymy
from lewisgym.metrics.recursive_numerals import numeral_measures
from lewisgym.metrics.regret import cluster_term, lai_robbins
from lewisgym.metrics.scoring import score

__all__ = [
    "HUMAN_RANGE",
    "UNLIKE_HUMANS",
    "Efficiency",
    "IBCurve",
    "accuracy",
    "adjusted_rand_index",
    "ambiguity",
    "bayesian_listener",
    "bosdis",
    "cluster_term",
    "complexity",
    "consensus_map",
    "context_independence",
    "controls",
    "convergence",
    "convexity",
    "correlation_clustering",
    "cross_play",
    "curve_of",
    "efficiency",
    "entropy",
    "epsilon",
    "expected_kl",
    "frontier_map",
    "gnid",
    "holdout_success",
    "homonymy",
    "human_likeness",
    "ib_curve",
    "kl_loss",
    "lai_robbins",
    "length_correlation",
    "listening",
    "mean_length",
    "merge_small_terms",
    "mode_map",
    "numeral_measures",
    "optimal_length",
    "population_accuracy",
    "posdis",
    "random_systems",
    "reward",
    "score",
    "share_beaten",
    "speaker_intervals",
    "success",
    "surprisal",
    "synchronization",
    "synonymy",
    "terms",
    "topsim",
    "well_formedness",
]

# These need Numba.
_HARDNESS = (
    "best_policy",
    "characteristic_time",
    "confusing_instance",
    "lower_bound",
    "neighbors",
    "optimal_proportions",
)
_LEXICONS = dict.fromkeys(["numeral_frontier", "shortest_numerals"], "lexicons")
__getattr__ = registry.on_first_use(
    __name__, dict.fromkeys(_HARDNESS, "hardness") | _LEXICONS | {"ordering_error": "ordering"}
)
