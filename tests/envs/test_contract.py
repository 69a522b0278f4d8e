"""Every id, in every view that it has, against the libraries' own checkers."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

from lewisgym import registry

KEYWORDS = [
    *((id, {}) for id in registry.GAMES),
    ("Lewis-v0", {"n_states": 1, "n_words": 1}),
    ("Lewis-v0", {"need": [1, 0, 2, 3], "n_words": 6, "features": [0, 1e6, -4, 2], "payoff": -np.eye(4)}),
    ("Lewis-v0", {"features": np.zeros((3, 2)), "meanings": np.eye(3)}),
    ("Color-v0", {"n_words": 4, "perception_noise": 512, "channel_noise": 0.5}),
    ("Color-v0", {"channel": "continuous"}),
    ("Color-v0", {"channel": "continuous", "channel_noise": 1, "perception_noise": 40}),
]
SIGNALING = [case for case in KEYWORDS if registry.GAMES[case[0]].family is registry.SIGNALING]
ABOUT_THE_ROLES = "Agents have different|Observations are different shapes|The class of action spaces"


@pytest.fixture(autouse=True)
def _no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", ResourceWarning)  # Raised whenever other tests' garbage is collected.
        warnings.filterwarnings("ignore", ABOUT_THE_ROLES)
        warnings.filterwarnings("ignore", "Action space for each agent probably")  # Ordering's action is a pair.
        yield


@pytest.mark.parametrize(("id", "arguments"), KEYWORDS)
def test_gymnasium(id, arguments):
    env = gym.make(f"lewisgym:lewisgym/{id}", **arguments)
    check_env(env.unwrapped)
    env.reset(seed=1, options={"unknown": 1})
    action = env.action_space.sample()
    copies = [pickle.loads(pickle.dumps(env)), copy.deepcopy(env)]
    expected = env.step(action), env.reset()
    assert all(data_equivalence((other.step(action), other.reset()), expected) for other in copies)


@pytest.mark.parametrize("role", ["speaker", "listener"])
@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize(("id", "arguments"), SIGNALING)
def test_gymnasium_with_a_partner(id, arguments, role, shared):
    game = registry.game(id, **arguments)
    partner = np.random.default_rng(0).random((game.n_meanings, game.n_words))
    env = gym.make(f"lewisgym/{id}", role=role, partner=partner, shared_spaces=shared, **arguments)
    check_env(env.unwrapped)
    env.reset()
    assert env.step(env.action_space.sample())[2] is True


@pytest.mark.parametrize(
    ("id", "arguments"), [*KEYWORDS, *((id, {**arguments, "shared_spaces": True}) for id, arguments in SIGNALING)]
)
def test_pettingzoo(id, arguments):
    def maker(view):
        return lambda: pettingzoo.make(view, f"lewisgym/{id}", **arguments)

    api_test(maker("aec")(), 20)
    parallel_api_test(maker("parallel")(), 20)
    seed_test(maker("aec"), 20)
    parallel_seed_test(maker("parallel"), 20)
    env = maker("parallel")()
    env.reset(seed=0)
    assert data_equivalence(pickle.loads(pickle.dumps(env)).reset(), env.reset())


@pytest.mark.parametrize(("id", "arguments"), KEYWORDS)
def test_vector_observations_stay_in_their_space(id, arguments):
    env = gym.make_vec(f"lewisgym/{id}", 7, **arguments)
    assert env.reset(seed=0)[0] in env.observation_space
    for _ in range(6):
        assert env.step(env.action_space.sample())[0] in env.observation_space


def test_spawned_workers():
    env = gym.make_vec("lewisgym:lewisgym/Color-v0", 2, "async", {"context": "spawn"})
    first, second = env.reset(seed=0)[0]
    env.close()
    assert (first != second).any()


def test_making_an_environment_loads_nothing_heavy():
    code = """
import sys, gymnasium, pettingzoo, lewisgym
for id in lewisgym.registry.GAMES:
    gymnasium.make(f"lewisgym/{id}").reset()
    gymnasium.make_vec(f"lewisgym/{id}", 2).reset()
    pettingzoo.make("aec", f"lewisgym/{id}").reset()
import lewisgym.cli
print(sorted({"torch", "pandas", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
