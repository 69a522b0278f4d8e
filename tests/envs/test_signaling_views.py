import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium.error import ResetNeeded

import lewisgym
from lewisgym.arrays import to_numpy

DEVICES = [None, "cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
SHIFT = np.eye(3)[[1, 2, 0]]


def returns(view, id, moves, **arguments):
    env = (
        gym.make(f"lewisgym/{id}", **arguments)
        if view == "gym"
        else pettingzoo.make(view, f"lewisgym/{id}", **arguments)
    )
    for index, (word, guess) in enumerate(moves):
        env.reset(seed=None if index else 7)
        if view == "parallel":
            env.step({"speaker_0": word, "listener_0": "ignored"})
            rewards = env.step({"listener_0": guess})[1]
            assert rewards["speaker_0"] == rewards["listener_0"]
            yield rewards["speaker_0"]
        else:
            env.step(word)
            result = env.step(guess)
            yield result[1] if view == "gym" else env.last()[1]


def test_every_view_pays_alike():
    moves = np.random.default_rng(0).integers([10, 330], size=(600, 2))
    paid = [list(returns(view, "Color-v0", moves, perception_noise=5)) for view in ("gym", "aec", "parallel")]
    assert paid[0] == paid[1] == paid[2]
    assert len(set(paid[0])) == 600


def test_golden_trajectories():
    assert list(returns("gym", "Lewis-v0", [(0, 1)] * 8)) == [1, 0, 0, 0, 0, 0, 0, 0]
    assert list(returns("gym", "Color-v0", [(3, 200)] * 4)) == pytest.approx(
        [0.141457, 0.039193, 0.007342, 0.153112], abs=1e-6
    )
    assert gym.make("lewisgym/Color-v0", n_words=2).reset(seed=7)[0] == pytest.approx(
        [-0.6447, -0.0495, -0.2798, 0.0, 0.0, 1.0, 0.0, 0.0], abs=1e-4
    )


@pytest.mark.parametrize("shared", [False, True])
def test_the_listener_sees_the_word_and_nothing_else(shared):
    env = pettingzoo.make("parallel", "lewisgym/Color-v0", shared_spaces=shared)
    seen, states = set(), set()
    for seed in range(20):
        steps = [env.reset(seed=seed), env.step({"speaker_0": 1}), env.step({"listener_0": 0})]
        seen.add(b"".join(step[0]["listener_0"].tobytes() + repr(step[-1]).encode() for step in steps))
        assert env.state() in env.state_space
        states.add(env.state().tobytes())
    assert len(seen) == 1 < len(states)


def test_surplus_actions_wrap_around():
    env = gym.make("lewisgym/Color-v0", render_mode="ansi")
    env.reset(seed=0)
    env.step(327)
    assert env.render().endswith("word 7")


@pytest.mark.parametrize("action", [-1, 3, 1.0, None, "1"])
def test_a_bad_action_is_refused_and_the_round_goes_on(action):
    env = gym.make("lewisgym/Lewis-v0")
    env.reset(seed=0)
    for role in ("speaker", "listener"):
        with pytest.raises((ValueError, TypeError), match=f"the {role}'s action must be a whole number from 0 to 2"):
            env.step(action)
        env.step(np.int32(0))
    with pytest.raises(ResetNeeded):
        env.step(0)


@pytest.mark.parametrize("device", DEVICES)
def test_bad_batches_of_actions(device):
    env = gym.make_vec("lewisgym/Lewis-v0", 2, device=device)
    env.reset()
    for actions, message in (([0, 3], "0 to 2, not 3"), ([0], "must have shape"), ([0.5, 1], "whole number")):
        with pytest.raises((ValueError, TypeError), match=message):
            env.step(actions)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
def test_a_perfect_pair_in_the_vector_view(device, mode):
    env = gym.make_vec("lewisgym/Lewis-v0", 50, device=device, autoreset_mode=mode)
    observations, first_info = env.reset(seed=0)
    for _ in range(3):
        assert isinstance(observations, torch.Tensor if device else np.ndarray)
        observations, rewards, terminated, _, _ = env.step(observations[:, :3].argmax(1))
        assert not rewards.any() and not terminated.any()
        observations, rewards, terminated, truncated, info = env.step(observations[:, 3:6].argmax(1))
        assert (rewards == 1).all() and terminated.all() and not truncated.any()
        assert info.keys() == first_info.keys()
        if mode == "NextStep":
            observations = env.step(None)[0]
        else:
            assert info["_final_obs"].all() and (info["final_obs"][:, -1] == 1).all()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("as_function", [False, True])
@pytest.mark.parametrize("role", ["speaker", "listener"])
def test_partners(role, as_function, device):
    # The partner's language: meaning m has the word m + 1.
    theirs, ours = (SHIFT.T, SHIFT) if role == "speaker" else (SHIFT, SHIFT.T)
    partner = (lambda seen: to_numpy(seen)[:, :3] @ theirs) if as_function else SHIFT
    env = gym.make_vec("lewisgym/Lewis-v0", 30, role=role, partner=partner, device=device)
    seen = to_numpy(env.reset(seed=0)[0])
    assert (env.step((seen[:, :3] @ ours).argmax(1))[1] == 1).all()
    single = gym.make("lewisgym/Lewis-v0", role=role, partner=partner)
    assert all(single.step((single.reset()[0][:3] @ ours).argmax())[1] == 1 for _ in range(10))


def test_rendering():
    env = gym.make("lewisgym/Color-v0", render_mode="rgb_array")
    env.reset(seed=0)
    frames = [env.render(), env.step(1) and env.render(), env.step(200) and env.render()]
    assert len({frame.tobytes() for frame in frames}) == 3
    assert frames[2][160, 30] == pytest.approx(255 * env.unwrapped.game.palette[200], abs=1)
    copies = gym.make_vec("lewisgym/Color-v0", 2, render_mode="ansi")
    copies.reset(seed=0)
    copies.step([4, 5])
    assert [text[-6:] for text in copies.render()] == ["word 4", "word 5"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"role": "sender"}, "unknown role"),
        ({"rol": "both"}, "did you mean 'role'"),
        ({"role": "speaker"}, "needs a partner"),
        ({"partner": np.eye(3)}, "no role is free"),
        ({"role": "listener", "partner": np.ones((3, 5))}, "5 words, but n_words is only 3"),
    ],
)
def test_bad_roles(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        gym.make("lewisgym/Lewis-v0", **arguments)


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu():
    with pytest.raises(ValueError, match="needs a CUDA GPU"):
        gym.make_vec("lewisgym/Lewis-v0", 2, device="cuda")
    with pytest.raises(ValueError, match="needs a CUDA GPU"):
        lewisgym.run("Lewis-v0", "reinforce", device="cuda")
