import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence

import lewisgym

BANDIT, ORDERING = "lewisgym/ConstrainedBandit-v0", "lewisgym/Ordering-v0"
JUDGED = [(winner, loser) for winner in range(5) for loser in range(winner)]
CASES = [
    (BANDIT, {}),
    (BANDIT, {"instance": "movies", "anytime": True, "delta": None, "horizon": 30}),
    (BANDIT, {"means": [0.9, 0.1], "distribution": "bernoulli", "threshold": "proven"}),
    (BANDIT, {"instance": "random", "stopping": "agent"}),
    (ORDERING, {}),
    (ORDERING, {"n_items": 5, "shift": True, "horizon": 30}),
    (ORDERING, {"features": np.eye(3)}),
    (ORDERING, {"comparisons": JUDGED * 4}),
]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("id", "arguments"), CASES)
def test_contract(id, arguments):
    check_env(gym.make(id, **arguments))
    env = lewisgym.record_scores(gym.make(id, **arguments), window=5)
    with pytest.raises(ResetNeeded):
        env.step(env.action_space.sample())
    _, first_info = env.reset(seed=1, options={"unknown": 1})
    env.action_space.seed(1)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    while env.unwrapped.episode.turn and env.unwrapped.episode.steps < 40:
        action = env.action_space.sample()
        observation, *_, info = step = env.step(action)
        assert observation in env.observation_space
        assert observation.any()
        assert list(info) == list(first_info)
        assert all(data_equivalence(step[:4], twin.step(action)[:4], exact=True) for twin in twins)
    assert {f"score_{name}" for name in env.scores()} == {key for key in info if key.startswith("score_")}
    np.testing.assert_equal(twins[1].scores(), env.scores())


def test_golden_trajectories():
    env = gym.make(BANDIT)
    env.reset(seed=0)
    assert [env.step(arm)[1] for arm in range(3)] == pytest.approx([1.1257302211, 0.3678951367, 1.0404226504])
    env = gym.make(ORDERING)
    env.reset(seed=0)
    assert [env.step((item, item + 1))[1] for item in range(10)] == [1, -1, 1, 1, -1, -1, 1, 1, -1, -1]
    assert env.features[0, :2] == pytest.approx([0.889501982, 0.257036054])


@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize(("id", "score"), [(BANDIT, "score_pulls"), (ORDERING, "score_ordering_error")])
def test_vectorizes_with_scores(id, score, mode):
    env = gym.make_vec(id, 2, mode, wrappers=[lewisgym.record_scores], horizon=12)
    env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(12):
        _, _, terminated, truncated, info = env.step(env.action_space.sample())
    assert truncated.all()
    assert not terminated.any()
    assert (info[score] > 0).all()
    env.step(env.action_space.sample())
    assert [scores[score.removeprefix("score_")] for scores in env.call("scores")] == info[score].tolist()
    env.close()


def test_making_them_loads_nothing_heavy():
    code = f"""
import sys, gymnasium, lewisgym
gymnasium.make("{BANDIT}"), gymnasium.make_vec("{ORDERING}", 2).reset()
assert not {{"torch", "pandas", "matplotlib", "numba", "scipy"}} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(("id", "action"), [(BANDIT, 5), (BANDIT, 0.5), (ORDERING, 3), (ORDERING, (0, 100))])
def test_bad_actions(id, action):
    env = gym.make(id)
    env.reset()
    with pytest.raises((TypeError, ValueError), match="learner's action must be"):
        env.step(action)


def test_the_rule_stops_at_the_first_crossing():
    env = lewisgym.record_scores(gym.make(BANDIT, means=[0.5, 0], sigma=2, delta=0.05))
    env.reset(seed=0)
    samples, terminated = [], False
    while not terminated:
        _, reward, terminated, _, _ = env.step(len(samples) % 2)
        samples.append(reward)
        if (t := len(samples)) > 1:
            first, second = samples[::2], samples[1::2]
            statistic = (np.mean(first) - np.mean(second)) ** 2 / (8 * (1 / len(first) + 1 / len(second)))
            assert terminated == (statistic > np.log((1 + np.log(t)) / 0.05))
    scores = env.scores()
    assert (scores["stopping_time"], scores["correct"]) == (t, True)
    assert scores["bound_ratio"] == pytest.approx(t / (128 * np.log(1 / 0.12)))


def test_stopping_and_recommending_for_oneself():
    env = lewisgym.record_scores(gym.make(BANDIT, stopping="agent", sigma=0.001))
    env.reset(seed=0)
    assert not any(env.step(arm)[2] for arm in [0, 1, 2, 3, 4, 0, 0, 0])
    assert env.step(5)[1:4] == (0, True, False)
    assert env.scores().items() >= {"stopping_time": 8, "correct": True, "violation": 0.125}.items()
    env.unwrapped.recommend(0)
    assert not env.scores()["correct"]


def test_masks_and_wasted_rounds():
    env = lewisgym.record_scores(gym.make(ORDERING, comparisons=JUDGED, holdout=0.2))
    env.reset(seed=0)
    inner = env.unwrapped
    assert inner.pair_mask().sum() == 2 * 8
    assert env.step((1, 1))[1] == 0
    for _ in range(6):
        first = int(inner.action_masks()[:5].argmax())
        second = int(inner.pair_mask(first).argmax())
        _, reward, *_, info = env.step((first, second))
        assert (reward, info["winner"], info["loser"]) == (-1, second, first)
        np.testing.assert_array_equal(inner.pair_mask().any(1), inner.action_masks()[5:])
        np.testing.assert_array_equal(inner.pair_mask(), [inner.pair_mask(item) for item in range(5)])
    assert env.step((first, second))[1:4] == (0, False, True)
    inner.recommend(-np.arange(5))
    assert env.scores().items() >= {"wasted": 2, "holdout_error": 1}.items()


def test_a_reset_keeps_the_instance():
    env, orders = gym.make(ORDERING, n_items=6, sharpness=10**5), []
    for seed in range(2):
        env.reset(seed=seed)
        orders.append([env.step(pair)[1] for pair in JUDGED])
    assert orders[0] == orders[1]


def test_thousands_of_items_keep_the_spaces_small():
    env = gym.make(ORDERING, n_items=6000, n_features=75)
    assert env.reset(seed=0)[0].shape == (18_000,)
    assert env.action_masks().shape == (env.action_space.nvec.sum(),) == (12_000,)


def test_a_tie_is_a_judgment_with_no_winner():
    votes = {"left": ["a"] * 20, "right": ["b"] * 20, "winner": ["tie", "b"] * 10}
    env = lewisgym.record_scores(gym.make(ORDERING, comparisons=votes))
    env.reset(seed=0)
    steps = [env.step((0, 1)) for _ in range(18)]
    told = [(reward, info["winner"], info["loser"], info["tie"]) for _, reward, _, _, info in steps]
    assert set(told) == {(0, -1, -1, 1), (-1, 1, 0, 0)}
    wins = told.count((-1, 1, 0, 0))
    assert wins == 10 - len(env.unwrapped.game.instance.holdout)
    assert steps[-1][0][:4] == pytest.approx([-wins / 19, wins / 19, 19**-0.5, 19**-0.5])
    assert env.scores()["wasted"] == 0


def test_an_ordering_games_own_pay_is_the_reward():
    game = lewisgym.game("Ordering-v0", n_items=3)

    class Costly(type(game)):
        def pay(self, first, second, outcome):
            return -5.0 if outcome is None else -1.0

    env = gym.make(ORDERING, game=Costly(**vars(game)))
    env.reset(seed=0)
    assert [env.step(pair)[1] for pair in ((0, 1), (1, 1))] == [-1, -5]
