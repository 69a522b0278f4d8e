import copy
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test
from stable_baselines3 import PPO

import lewisgym
from lewisgym.arrays import to_numpy
from lewisgym.envs.episode import LEARNER
from lewisgym.envs.views import AECView, GymnasiumView, ParallelView

PLAIN, CLUSTERED, CONTEXTUAL = IDS = (
    "lewisgym/Bandit-v0",
    "lewisgym/ClusteredBandit-v0",
    "lewisgym/ContextualBandit-v0",
)
CASES = [
    *((id, {}) for id in IDS),
    (PLAIN, {"means": [-3, 40], "distribution": "gaussian", "sigma": 2, "render_mode": "ansi"}),
    (CLUSTERED, {"instance": "kmeans", "depth": 2, "n_clusters": 3, "render_mode": "rgb_array"}),
    (CLUSTERED, {"means": [0.1, 0.5, 0.9], "clusters": [0, [1, 2]]}),
    (CONTEXTUAL, {"weights": [[1, 0], [0, 1]], "render_mode": "rgb_array"}),
]
DEVICES = [None, "cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
GOLDEN = {
    # The rewards of arms 0 to 5, then the regret.
    PLAIN: [0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 3.8491],
    CLUSTERED: [1.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0281],
    CONTEXTUAL: [0.141, 0.7259, 0.0521, -1.8197, 5.8032, 4.1729, 28.1419],
}


def played(env, actions, seed=None):
    if seed is not None:
        env.reset(seed=seed)
    return tuple(env.step(action) for action in actions)


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
@pytest.mark.parametrize(("id", "arguments"), CASES)
def test_the_libraries_checks_pass(id, arguments):
    def make(view):
        return pettingzoo.make(view, id, horizon=7, **arguments)

    check_env(gym.make(id, horizon=7, **arguments))
    api_test(make("aec"), 20)
    api_test(lewisgym.record_scores(make("aec")), 20)
    parallel_api_test(make("parallel"), 20)
    seed_test(lambda: make("aec"), 20)
    parallel_seed_test(lambda: make("parallel"), 20)


@pytest.mark.parametrize("id", IDS)
def test_golden_trajectory(id):
    env = lewisgym.record_scores(gym.make(id))
    rewards = [step[1] for step in played(env, range(6), seed=1)]
    assert [*rewards, env.scores()["regret"]] == pytest.approx(GOLDEN[id], abs=1e-4)


@pytest.mark.parametrize("id", IDS)
def test_copies_go_on_alike(id):
    views = [
        (gym.make(id), 1),
        (gym.make_vec(id, 2), np.array([1, 2])),
        (pettingzoo.make("parallel", id), {LEARNER: 1}),
    ]
    for bare, action in views:
        env = bare if isinstance(action, dict) else lewisgym.record_scores(bare)
        played(env, [action] * 3, seed=0)
        first, *others = (played(it, [action] * 9) for it in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env))
        assert all(data_equivalence(first, other) for other in others)


def test_making_an_environment_loads_nothing_heavy():
    code = f"""
import sys, gymnasium, pettingzoo, lewisgym
for id in {IDS}:
    gymnasium.make(id).reset(), gymnasium.make_vec(id, 2).reset(), pettingzoo.make("aec", id).reset()
print({{"torch", "pandas", "matplotlib", "numba", "scipy"}} & set(sys.modules))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_order_and_actions_are_checked():
    env = gym.make(PLAIN, horizon=2)
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.reset()
    for action in (10, -1, 0.5, None):
        with pytest.raises((TypeError, ValueError), match="action must be a whole number from 0 to 9"):
            env.step(action)
    assert [step[2:] for step in played(env, [0, np.int8(1)])] == [(False, False, {}), (False, True, {})]
    with pytest.raises(ResetNeeded):
        env.step(0)


def test_the_noise_does_not_replay_the_instance():
    env = gym.make(PLAIN, n_arms=500, instance_seed=4)
    assert not np.isin(np.random.default_rng(4).random(500), env.game.means).any()
    rewards = [step[1] for step in played(env, range(500), seed=4)]
    assert np.mean(rewards) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("device", DEVICES)
def test_vector_rewards_follow_their_laws(device):
    def pull(id, **arguments):
        env = gym.make_vec(id, 20_000, device=device, **arguments)
        contexts, _ = env.reset(seed=0)
        rewards = env.step(np.ones(20_000, dtype=int))[1]
        assert isinstance(rewards, np.ndarray if device is None else torch.Tensor)
        return to_numpy(contexts), to_numpy(rewards)

    _, rewards = pull(PLAIN, means=[0.9, 0.3])
    assert set(rewards) == {0, 1} and rewards.mean() == pytest.approx(0.3, abs=0.015)
    _, rewards = pull(PLAIN, means=[0, -5], distribution="gaussian", sigma=2)
    assert [rewards.mean(), rewards.std()] == pytest.approx([-5, 2], abs=0.06)
    contexts, rewards = pull(CONTEXTUAL, weights=[[0, 0], [0, -3]])
    assert np.cov(contexts.T) == pytest.approx(np.eye(2), abs=0.04)
    assert np.quantile(rewards / (-3 * contexts[:, 1]), [0, 0.25, 1]) == pytest.approx([0, 0.5, 2], abs=0.03)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_vector_regret_is_exact_and_survives_the_reset(mode, device):
    bare = gym.make_vec(CONTEXTUAL, 3, horizon=4, device=device, autoreset_mode=mode, render_mode="ansi")
    env, arms = lewisgym.record_scores(bare, window=4), np.array([5, 6, 7])
    contexts, _ = env.reset(seed=0)
    for _ in range(2):
        regret = 0
        for _ in range(4):
            means = to_numpy(contexts) @ bare.game.weights.T
            regret += means.max(1) - means[range(3), arms]
            contexts *= 0  # The environment must not depend on arrays that it has given away.
            contexts, _, terminated, truncated, info = env.step(arms)
        assert truncated.all() and not terminated.any()
        assert to_numpy(info["score_regret"]) == pytest.approx(regret, abs=1e-4)
        if mode == "NextStep":
            contexts = env.step(arms)[0]
        assert to_numpy(env.scores()["final_regret"]) == pytest.approx(regret, abs=1e-4)
        assert env.scores()["recent_regret"] == pytest.approx(regret.mean() / 4, abs=1e-4)
    assert env.render() == ("round 0 of 4",) * 3
    env.step(arms)
    assert env.render()[2].startswith("round 1 of 4: arm 7")


def test_regret_comes_from_the_means_whatever_wrappers_do_to_rewards():
    bare = gym.make(PLAIN, means=[0.2, 0.7], horizon=3)
    env = lewisgym.record_scores(gym.wrappers.TransformReward(bare, lambda reward: 100))
    assert [step[4]["score_regret"] for step in played(env, [0, 1, 0], seed=0)] == pytest.approx([0.5, 0.5, 1])
    assert env.reset()[1] == {"score_regret": 0, "score_round_regret": 0}
    assert env.scores() == pytest.approx({"regret": 0, "round_regret": 0, "recent_regret": 1 / 3, "final_regret": 1})


@pytest.mark.parametrize("id", IDS)
def test_pettingzoo_shows_what_gymnasium_does(id):
    game, actions = lewisgym.game(id, horizon=5), [3, 1, 4, 1, 5]
    expected = played(lewisgym.record_scores(GymnasiumView(game)), actions, seed=2)
    parallel = played(lewisgym.record_scores(ParallelView(game)), [{LEARNER: arm} for arm in actions], seed=2)
    assert data_equivalence(tuple(tuple(part[LEARNER] for part in step) for step in parallel), expected)

    aec = lewisgym.record_scores(AECView(game, render_mode="ansi"))
    aec.reset(seed=2)
    for action, step in zip(actions, expected, strict=True):
        aec.step(action)
        assert data_equivalence(aec.last(), step) and np.array_equal(aec.state(), step[0])
    aec.step(None)
    assert not aec.agents and aec.scores()["final_regret"] == expected[-1][4]["score_regret"]
    assert aec.render().startswith("round 5 of 5: arm 5") and aec.unwrapped.game is game
    with pytest.raises(ResetNeeded):
        aec.step(0)


@pytest.mark.parametrize(("id", "arguments"), [(PLAIN, {}), (CONTEXTUAL, {"n_arms": 10})])
def test_ppo_learns_through_the_regret_wrapper(id, arguments):
    env = lewisgym.record_scores(gym.make_vec(id, 32, horizon=100, **arguments), window=16)
    model = PPO("MlpPolicy", lewisgym.SB3VecEnv(env), gamma=0, n_steps=16, batch_size=256, learning_rate=3e-3, seed=0)
    model.learn(512)
    before = env.scores()["recent_regret"]
    model.learn(8000)
    assert env.scores()["recent_regret"] < before / 4
