import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from lewisgym.games.pairs import AllPairs, JudgedPairs
from lewisgym.metrics.ordering import ordering_error
from lewisgym.solvers import uncertainty
from lewisgym.solvers.logistic import Regression
from lewisgym.solvers.uncertainty import Posterior, most_uncertain

SEEDS = st.integers(0, 2**32)


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=2, max_size=30))
def test_ordering_error_counts_pairs(items):
    scores, truth = np.array(items).T
    told, right = np.sign(scores[:, None] - scores), np.sign(truth[:, None] - truth)
    expected = ((1 - told * right) / 2)[right != 0].sum() / max((right != 0).sum(), 1)
    assert ordering_error(scores, truth) == pytest.approx(expected)


def test_ordering_error_takes_batches_and_labels():
    assert ordering_error([[1, 2, 3], [3, 2, 1]], [1, 2, 3]).tolist() == [0, 1]
    truth = pd.Series({"a": 1, "b": 2, "c": 3})
    assert ordering_error({"c": 9, "a": 0, "b": 5}, truth) == ordering_error(truth[::-1], dict(truth)) == 0
    assert ordering_error(pd.DataFrame([truth, -truth])[["c", "b", "a"]], truth).tolist() == [0, 1]
    with pytest.raises(ValueError, match="no row for the item 'c'"):
        ordering_error({"a": 0, "b": 5}, truth)


def fitted(rng, n_features, hybrid, scale=1.0):
    features = scale * rng.normal(size=(15, n_features))
    regression, judgments = Regression(features, hybrid), AllPairs(15).draw(rng, 80)
    for winner, loser in judgments.tolist():
        regression.add(winner, loser)
    return features, judgments, regression


@given(SEEDS, st.integers(0, 4), st.booleans(), st.sampled_from([0.01, 1, 1000]))
def test_the_fit_is_the_ridge_optimum(seed, n_features, hybrid, scale):
    features, judgments, regression = fitted(np.random.default_rng(seed), n_features, hybrid, scale)
    estimate = regression.estimate()
    design = np.hstack([features, np.eye(15)[:, : len(estimate.zeta)]])
    z, weights = design[judgments[:, 0]] - design[judgments[:, 1]], np.append(estimate.theta, estimate.zeta)
    upsets = expit(-z @ weights)
    hessian = np.eye(len(weights)) + (z.T * upsets * (1 - upsets)) @ z
    assert np.abs(z @ np.linalg.solve(hessian, z.T @ upsets - weights)).max() < 1e-5
    block = hessian[:n_features, :n_features]
    np.testing.assert_allclose(estimate.root.T @ block @ estimate.root, np.eye(n_features), atol=1e-3)
    if len(estimate.zeta):
        np.testing.assert_allclose(estimate.own, 1 / hessian.diagonal()[n_features:], rtol=1e-3)


@given(SEEDS, st.integers(0, 4), st.booleans(), st.booleans())
def test_the_lazy_search_picks_what_scoring_every_pair_does(seed, n_features, hybrid, limited):
    rng = np.random.default_rng(seed)
    features, _, regression = fitted(rng, n_features, hybrid)
    pairs = JudgedPairs(15, AllPairs(15).draw(rng, 12)) if limited else AllPairs(15)
    estimate = regression.estimate()
    plan, first_value = most_uncertain(Posterior(regression.features, estimate), pairs, 14)
    assert len(plan) == (12 if limited else 14)
    hessian, own = np.linalg.inv(estimate.root @ estimate.root.T), estimate.own.copy()
    for step, chosen in enumerate(plan):
        assert pairs.left(*chosen)
        i, j = np.vstack([chosen, pairs.listed()]).T
        z, chance = features[i] - features[j], expit(estimate.scores[i] - estimate.scores[j])
        slopes = chance * (1 - chance)
        values = slopes * np.sqrt((z @ np.linalg.inv(hessian) * z).sum(1) + own[i] + own[j])
        assert values[0] == pytest.approx(values.max(), rel=1e-9)
        assert step or first_value == pytest.approx(values[0])
        hessian += slopes[0] * np.outer(z[0], z[0])
        own[chosen] /= 1 + slopes[0] * own[chosen]
        pairs.take(*chosen)


@given(SEEDS, st.booleans(), st.integers(0, 60))
def test_a_search_that_returns_to_python_often_finds_the_same(seed, limited, work):
    rng = np.random.default_rng(seed)
    _, _, regression = fitted(rng, 3, False)
    pairs = JudgedPairs(15, AllPairs(15).draw(rng, 40)) if limited else AllPairs(15)
    posterior = Posterior(regression.features, regression.estimate())
    at_once = most_uncertain(posterior, pairs, 14)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(uncertainty, "WORK_PER_CALL", work)
        np.testing.assert_equal(most_uncertain(posterior, pairs, 14), at_once)


@given(SEEDS, st.integers(0, 3))
def test_two_ties_are_a_win_and_a_loss(seed, n_features):
    tied, split = (fitted(np.random.default_rng(seed), n_features, False)[2] for _ in range(2))
    for first, second in ((2, 7), (7, 2)):
        tied.add(2, 7, tie=True)
        split.add(first, second)
    np.testing.assert_allclose(tied.scores(), split.scores())


@given(st.integers(2, 12), st.integers(1, 80))
def test_blocks_hold_every_pair_once(n_items, size):
    for pairs in (AllPairs(n_items), JudgedPairs(n_items, AllPairs(n_items).listed()[::2])):
        np.testing.assert_array_equal(np.vstack(list(pairs.blocks(size))), pairs.listed())
