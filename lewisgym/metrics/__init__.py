"""Measures as pure functions of arrays, batch first, on NumPy arrays or torch tensors. Units are bits."""

from lewisgym.metrics.bottleneck import Efficiency, IBCurve, efficiency, epsilon, ib_curve
from lewisgym.metrics.cache import curve_of
from lewisgym.metrics.information import (
    accuracy,
    bayesian_listener,
    complexity,
    gnid,
    mode_map,
    reward,
    surprisal,
    terms,
)

__all__ = [
    "Efficiency",
    "IBCurve",
    "accuracy",
    "bayesian_listener",
    "complexity",
    "curve_of",
    "efficiency",
    "epsilon",
    "gnid",
    "ib_curve",
    "mode_map",
    "reward",
    "surprisal",
    "terms",
]
