import pickle
from operator import attrgetter

import joblib
import numpy as np
import pytest
from scipy.special import expit

import lewisgym
from lewisgym.games.ordering import Judge

MEANS = [1, 0.5, 0.2]
JUDGED = [("a", "b"), ("b", "c"), ("a", "c")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"means": MEANS, "A": [[1, 1, 1]], "b": [0.5]}, "feasible set is empty: .* row 0"),
        ({"means": MEANS, "A": [[0, 0, 0], [-1, 0, 0], [0, -1, 0]], "b": [1, -0.6, -0.6]}, "empty: .* row 2"),
        ({"means": MEANS, "A": [[-1, 0, 0]], "b": [-1]}, "only one feasible policy"),
        ({"means": [1, 1, 0]}, "tie for the optimum"),
        ({"means": [0.3, 0.2, 0.1], "A": [[2, 1, 0]], "b": [1]}, "tie for the optimum"),
        ({"delta": 0}, "delta must be above 0 and below 1"),
        ({"delta": 1}, "delta must be above 0 and below 1"),
        ({"means": MEANS, "A": [[1, 1]], "b": [0.5]}, "A must have shape any x 3, not 1 x 2"),
        ({"means": MEANS, "A": [[1, 1, 0]], "b": [0.5, 1]}, "b must have length 1, not 2"),
        ({"means": MEANS, "A": [[1, 1, 0]]}, "b is missing"),
        ({"A": [[1, 1, 0]], "b": [1]}, "need means"),
        ({"instance": "star", "means": MEANS}, "not both"),
        ({"instance": "stra"}, "did you mean 'star'"),
        ({"instance": "movies", "distribution": "bernoulli"}, "from 0 to 1"),
        ({"sigma": 0}, "sigma must be above 0"),
        ({"instance": "random", "n_arms": 10**9}, "n_arms must be at most"),
    ],
)
def test_bad_constrained_bandits(arguments, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.game("ConstrainedBandit-v0", **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_items": 1}, "n_items must be at least 2"),
        ({"n_items": 10**9}, "n_items must be at most"),
        ({"n_items": 50_000, "n_features": 2000}, "n_features must be at most 400"),
        ({"sharpness": 0}, "sharpness must be above 0"),
        ({"comparisons": JUDGED, "n_items": 3}, "n_items is for a synthetic instance"),
        ({"comparisons": JUDGED, "holdout": 1}, "leaves none"),
        ({"holdout": 0.2}, "none are given"),
        ({"features": [[1, np.nan], [0, 1]]}, "features must be finite"),
    ],
)
def test_bad_orderings(arguments, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.game("Ordering-v0", **arguments)


def test_playing_leaves_a_games_digest_alone():
    game = lewisgym.game("ConstrainedBandit-v0", instance="movies")
    before = joblib.hash(game)
    lewisgym.run(game, "uniform", workers=1)
    assert joblib.hash(game) == before
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(game)).policy, game.policy)


@pytest.mark.parametrize(
    ("id", "arguments", "table"),
    [
        ("ConstrainedBandit-v0", {"instance": "random"}, attrgetter("means")),
        ("Ordering-v0", {}, attrgetter("instance.scores")),
        ("Ordering-v0", {"comparisons": [(item, item + 1) for item in range(50)]}, attrgetter("instance.holdout")),
    ],
)
def test_each_seed_has_its_own_instance_unless_one_is_fixed(id, arguments, table):
    free, fixed = lewisgym.game(id, **arguments), lewisgym.game(id, **arguments, instance_seed=3)
    assert not np.array_equal(table(free.for_seed(0)), table(free.for_seed(3)))
    np.testing.assert_array_equal(table(fixed.for_seed(0)), table(free.for_seed(3)))


def test_a_shift_puts_the_unseen_items_above():
    instance = lewisgym.game("Ordering-v0", shift=True).instance
    assert instance.scores.max() < instance.unseen[1].min()


def test_simulated_judgments_are_logistic():
    instance = lewisgym.game("Ordering-v0", n_items=2, sharpness=0.1).instance
    judge = Judge(instance, np.random.default_rng(0))
    wins = np.mean([judge.outcome(1, 0) == 1 for _ in range(20_000)])
    assert wins == pytest.approx(expit(instance.scores[1] - instance.scores[0]), abs=0.015)


def test_a_replay_gives_each_judgment_once_and_none_that_is_held_out():
    rng = np.random.default_rng(0)
    comparisons = [rng.permutation(6)[:2].tolist() for _ in range(60)]
    instance = lewisgym.game("Ordering-v0", comparisons=comparisons).instance
    judge, given = Judge(instance, rng), []
    while judge.pairs.size:
        pair = list(judge.pairs.draw_one(rng))
        given.append(pair[:: int(judge.outcome(*pair))])
    assert len(instance.holdout) == 6
    assert sorted(given + instance.holdout.tolist()) == sorted(comparisons)
    assert judge.outcome(0, 1) is None
