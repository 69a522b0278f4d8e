"""Bayesian active learning by disagreement (Houlsby, Huszár, Ghahramani and Lengyel 2011)."""

import math

import numpy as np

from lewisgym.baselines.ordering.uniform import PosteriorPairs

C_SQUARED = 4 * math.log(2)


class BALD(PosteriorPairs):
    """Asks for the pair whose outcome gives the most information about θ, in the paper's approximation."""

    def value(self, pairs: np.ndarray) -> np.ndarray:
        m, v = self.posterior.margins(pairs), self.posterior.variances(pairs)
        entropy_of_mean = _binary_entropy(m / np.sqrt(1 + np.pi * v / 8))
        mean_entropy = np.sqrt(C_SQUARED / (v + C_SQUARED)) * np.exp(-(m**2) / (2 * (v + C_SQUARED)))
        return entropy_of_mean - mean_entropy


def _binary_entropy(logits: np.ndarray) -> np.ndarray:
    """Return h₂(σ(logits)) in bits."""
    sizes = np.abs(logits)
    odds = np.exp(-sizes)
    return (np.log1p(odds) + sizes * odds / (1 + odds)) / math.log(2)
