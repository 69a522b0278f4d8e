import numpy as np
import pytest
from scipy.stats import entropy

from lewisgym.metrics.regret import cluster_term, lai_robbins


def kl(p, q):
    return entropy([p, 1 - p], [q, 1 - q])


def test_lai_robbins_sums_gaps_over_divergences():
    assert lai_robbins([0.6, 0.0, 0.5, 0.6]) == pytest.approx(0.6 / kl(0, 0.6) + 0.1 / kl(0.5, 0.6))
    assert lai_robbins([3.0, 1.0], sigma=2) == pytest.approx(2 * 2**2 / 2)
    assert lai_robbins([1.0, 0.3]) == lai_robbins([0.0, 0.0]) == 0
    assert lai_robbins([0.2, 0.2 - 1e-10]) == pytest.approx(2 * 0.2 * 0.8 / 1e-10, rel=1e-3)


def test_the_cluster_term_needs_strong_dominance():
    means = [0.3, 0.6, 0.5, 0.4, 0.1]
    expected = 0.2 / kl(0.4, 0.5) + 0.5 / kl(0.1, 0.5) + 0.1 / kl(0.5, 0.6)
    assert cluster_term(means, [0, 1, 1, 0, 2]) == pytest.approx(expected)
    assert np.isnan(cluster_term(means, [1, 1, 0, 0, 2]))
