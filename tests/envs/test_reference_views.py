"""The views of the reference game, and the contract for the numeral game too."""

import copy
import pickle
import subprocess
import sys
import warnings

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import lewisgym
from lewisgym.arrays import Stream, to_numpy
from lewisgym.baselines.reference.agents import RSAAgent
from lewisgym.games.context_roles import ContextSpeakerRole
from lewisgym.games.reference import Scenes

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
REFERENCE, NUMERAL = "lewisgym/Reference-v0", "lewisgym/Numeral-v0"
SMALL = {"domain": lewisgym.game("Lewis-v0", n_states=6, n_words=6), "context_size": 3}
SETTINGS = [
    (REFERENCE, {}),
    (REFERENCE, {"domain": "numeral", "reward": "similarity", "n_words": 2}),
    (REFERENCE, SMALL),
    (NUMERAL, {}),
    (NUMERAL, {"n_numbers": 7, "need": "capacity", "reward": "linear"}),
]


@pytest.mark.parametrize(("id", "arguments"), SETTINGS)
@pytest.mark.parametrize("role", ["both", "speaker", "listener"])
def test_gymnasium_contract(id, arguments, role):
    game = lewisgym.game(id, **arguments)
    partner = None if role == "both" else np.random.default_rng(0).random((game.n_meanings, 2))
    check_env(gym.make(id, role=role, partner=partner, render_mode="rgb_array", **arguments).unwrapped)


@pytest.mark.parametrize(("id", "arguments"), SETTINGS)
@pytest.mark.parametrize("shared", [False, True])
def test_pettingzoo_contract(id, arguments, shared):
    if not shared:  # Each role then has its own space, on purpose.
        warnings.filterwarnings("ignore", "Agents have different .* space sizes|Observations are different")

    def maker(view):
        return lambda: pettingzoo.make(view, id, shared_spaces=shared, **arguments)

    api_test(maker("aec")(), 20)
    parallel_api_test(maker("parallel")(), 20)
    seed_test(maker("aec"), 20)
    parallel_seed_test(maker("parallel"), 20)


def transcript(env, rounds=3):
    lines = []
    for action in range(rounds):
        env.reset()
        env.step(action + 1)
        env.step(action)
        lines.append(env.render())
    return lines


@pytest.mark.parametrize(
    ("id", "golden"),
    [
        (
            REFERENCE,
            [
                "context C36 C6 B21 B0 H13: target B0 -> word 1 -> guess C36, reward 0.000",
                "context H17 B2 E8 H38 D39: target E8 -> word 2 -> guess B2, reward 0.000",
                "context F27 H34 I0 E11 G21: target F27 -> word 3 -> guess I0, reward 0.000",
            ],
        ),
        (
            NUMERAL,
            [
                "target 1 -> word 1 -> guess 1, reward 1.000",
                "target 3 -> word 2 -> guess 2, reward 0.368",
                "target 1 -> word 3 -> guess 3, reward 0.135",
            ],
        ),
    ],
)
def test_golden_trajectory_and_copies(id, golden):
    env = gym.make(id, render_mode="ansi")
    env.reset(seed=3)
    for each in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        assert transcript(each) == golden


def test_making_loads_nothing_heavy():
    code = f"""
import sys, gymnasium, pettingzoo, lewisgym
for id in {REFERENCE!r}, {NUMERAL!r}:
    gymnasium.make(id).reset(), gymnasium.make_vec(id, 2).reset(), pettingzoo.make("aec", id).reset()
lewisgym.baselines.rsa([[1, 0], [1, 1]], [[1, 0.5], [0.5, 1]])
print(*{{"torch", "pandas", "matplotlib", "numba", "scipy"}} & set(sys.modules))
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "\n"


def test_views_agree():
    aec, parallel = (pettingzoo.make(view, REFERENCE, reward="similarity") for view in ("aec", "parallel"))
    for seed in range(10):
        aec.reset(seed=seed)
        observations, _ = parallel.reset(seed=seed)
        for agent, action in (("speaker_0", seed), ("listener_0", seed % 5)):
            assert np.array_equal(aec.observe(agent), observations[agent])
            assert aec.state() in aec.state_space
            aec.step(action)
            observations, rewards, *_ = parallel.step({agent: action})
        assert aec.rewards == rewards


def test_the_speaker_sees_nothing_of_the_listeners_order():
    game, rng = lewisgym.game(REFERENCE), np.random.default_rng(0)
    scenes, seat = game.draw(Stream(rng), 100), ContextSpeakerRole(game)
    assert np.array_equal(
        seat.observe(scenes), seat.observe(Scenes(scenes.target, rng.permuted(scenes.context, axis=1)))
    )


@pytest.mark.parametrize("domain", ["color", "numeral"])
@pytest.mark.parametrize("device", [None, "cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_a_listener_who_ignores_the_word_is_at_chance(domain, device):
    env = gym.make_vec(REFERENCE, num_envs=20_000, domain=domain, n_words=5, device=device)
    env.reset(seed=0)
    for strategy in (*range(5), "lowest"):
        heard = to_numpy(env.step(np.zeros(20_000, int))[0])
        lowest = heard[:, :-8].reshape(20_000, 5, -1)[..., 0].argmin(1)
        rewards = env.step(lowest if strategy == "lowest" else np.full(20_000, strategy))[1]
        assert float(rewards.mean()) == pytest.approx(0.2, abs=0.012)


@pytest.mark.parametrize("device", [None, "cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("role", ["speaker", "listener"])
def test_play_beside_an_rsa_partner_earns_the_evaluated_reward(role, device):
    game = lewisgym.game(REFERENCE, **SMALL)
    partner = RSAAgent(np.random.default_rng(0).random((6, 4)) ** 3, depth=2)

    def own(observations):
        meanings = observations[:, :18].reshape(-1, 3, 6).argmax(-1)
        if role == "speaker":
            return meanings[:, 0]
        return partner.lexicon[meanings, observations[:, 18:24].argmax(1)[:, None]].argmax(1)

    env = gym.make_vec(REFERENCE, num_envs=20_000, role=role, partner=partner, device=device, **SMALL)
    rewards = env.step(own(to_numpy(env.reset(seed=0)[0])))[1]
    expected = lewisgym.evaluate(game, *((own, partner) if role == "speaker" else (partner, own)))["reward"]
    assert float(rewards.mean()) == pytest.approx(expected, abs=0.02)


def test_one_copy_shows_the_listener_what_the_rules_say():
    env = gym.make(REFERENCE, role="listener", partner=np.eye(6), **SMALL)
    for seed in range(20):
        heard, _ = env.reset(seed=seed)
        assert env.step(int((heard[:18].reshape(3, 6) @ heard[18:24]).argmax()))[1] == 1


def test_evaluate():
    game = lewisgym.game(REFERENCE, **SMALL)
    assert lewisgym.evaluate(game, np.eye(6), np.eye(6))["reward"] == pytest.approx(1)
    assert lewisgym.evaluate(game, np.eye(6, 9))["reward"] == pytest.approx(1)
    assert lewisgym.evaluate(game, np.eye(6), np.ones((6, 6)))["reward"] == pytest.approx(1 / 3)
    rng = np.random.default_rng(0)
    babble = lewisgym.evaluate(game, lambda observations: rng.integers(6, size=len(observations)))
    assert [babble["reward"], babble["complexity"]] == pytest.approx([1 / 3, 0], abs=0.02)


def test_the_wrapper_scores_honest_play_and_refuses_a_listener_who_remembers():
    env = lewisgym.record_scores(gym.make_vec(REFERENCE, num_envs=3000, **SMALL))

    def play(speaks):
        target = env.reset(seed=0)[0][:, :6]
        heard = env.step(target.argmax(1) * speaks)[0]
        env.step(np.einsum("rkm,rm->rk", heard[:, :18].reshape(-1, 3, 6), target).argmax(1))

    play(speaks=True)
    assert [env.scores()["reward"], env.scores()["complexity"]] == pytest.approx([1, np.log2(6)], abs=0.02)
    with pytest.raises(RuntimeError, match="some other way"):
        play(speaks=False)


def test_vector_rendering_and_bad_actions():
    env = gym.make_vec(REFERENCE, num_envs=2, render_mode="ansi", domain="numeral")
    env.reset(seed=0)
    env.step(np.array([7, 8]))
    assert [line.split()[::10] for line in env.render()] == [["context", "7"], ["context", "8"]]
    env = pettingzoo.make("aec", REFERENCE)
    env.reset()
    env.step(98)
    with pytest.raises(ValueError, match="listener's action must be a whole number from 0 to 4"):
        env.step(5)
    with pytest.raises(ValueError, match="n_words"):
        gym.make(REFERENCE, role="listener", partner=RSAAgent(np.ones((330, 4))), n_words=3)
