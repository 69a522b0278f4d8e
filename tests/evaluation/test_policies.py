"""Modules, functions, agents and models are scored as they act, and left as they were."""

import contextlib
import copy
import random
import threading

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import lewisgym
from lewisgym.evaluation.agents import check_probabilities

LEWIS = "lewisgym/Lewis-v0"
SHIFT = np.eye(3)[[1, 2, 0]]
RIGHT = np.e**2 / (np.e**2 + 2)
"""The chance of the favored action, under logits of 2, 0 and 0."""


def linear(weights):
    layer = torch.nn.Linear(*weights.shape, bias=False)
    layer.weight.data = torch.tensor(weights.T, dtype=torch.float32)
    return layer


def both_roles(scale=2.0):
    return linear(scale * np.vstack([SHIFT, SHIFT.T, np.zeros((3, 3))]))


def one_role(table, scale=2.0):
    return linear(scale * np.vstack([table, np.zeros(3)]))


def reward_of(right):
    return right**2 + (1 - right) ** 2 / 2


ENVIRONMENTS = {
    "single": lambda: gym.make(LEWIS),
    "wrapped": lambda: gym.wrappers.RecordEpisodeStatistics(lewisgym.record_scores(gym.make(LEWIS))),
    "vector": lambda: gym.make_vec(LEWIS, 4),
    "tensors": lambda: gym.make_vec(LEWIS, 4, device="cpu"),
    "sync": lambda: gym.make_vec(LEWIS, 2, vectorization_mode="sync"),
    "async": lambda: gym.make_vec(f"lewisgym:{LEWIS}", 1, vectorization_mode="async"),
    "sb3": lambda: lewisgym.SB3VecEnv(gym.make_vec(LEWIS, 4)),
    "dummy": lambda: make_vec_env(lambda: gym.make(LEWIS), 2),
    "aec": lambda: pettingzoo.make("aec", LEWIS, shared_spaces=True),
    "parallel": lambda: lewisgym.record_scores(pettingzoo.make("parallel", LEWIS, shared_spaces=True)),
}


@pytest.mark.parametrize("make", ENVIRONMENTS.values(), ids=ENVIRONMENTS)
def test_one_network_on_the_shared_layout(make):
    with contextlib.closing(make()) as env:
        assert lewisgym.evaluate(env, both_roles())["reward"] == pytest.approx(reward_of(RIGHT))


def test_logits_and_probabilities_are_told_apart():
    env, net = gym.make(LEWIS), both_roles()
    forms = [
        torch.nn.Sequential(net, torch.nn.Softmax(-1)),
        torch.nn.Sequential(net, torch.nn.LogSoftmax(-1)),
        copy.deepcopy(net).double(),
        lambda seen: net(torch.as_tensor(seen)),
        lambda seen: (net(torch.as_tensor(seen)), None),
        lambda seen: torch.distributions.Categorical(logits=net(torch.as_tensor(seen))),
        lambda seen: net(torch.as_tensor(seen)).detach().numpy() - 1,
    ]
    for policy in forms:
        assert lewisgym.evaluate(env, policy)["reward"] == pytest.approx(reward_of(RIGHT))
    # These logits are one-hot, and so look like probabilities.
    with pytest.raises(ValueError, match="could be logits"):
        lewisgym.evaluate(env, both_roles(1))
    scores = lewisgym.evaluate(env, both_roles(1), outputs="logits")
    assert scores["reward"] == pytest.approx(reward_of(np.e / (np.e + 2)))
    assert lewisgym.evaluate(env, net, outputs="values")["reward"] == pytest.approx(1)

    def unclear(seen):
        return net(torch.as_tensor(seen)).detach().numpy()

    with pytest.raises(ValueError, match="could be logits"):
        lewisgym.evaluate(env, unclear)
    assert lewisgym.evaluate(env, unclear, outputs="logits")["reward"] == pytest.approx(reward_of(RIGHT))
    assert lewisgym.evaluate(env, unclear, outputs="probabilities")["reward"] == pytest.approx(1)


def test_a_network_for_each_role():
    speaker, listener = one_role(SHIFT), one_role(SHIFT.T)
    separate = pettingzoo.make("parallel", LEWIS)
    calls = [
        ("Lewis-v0", speaker, listener),
        (separate, speaker, listener),
        (separate, {"listener_0": listener, "speaker_0": speaker}),
        (gym.make(LEWIS, role="speaker", partner=listener), speaker),
        (gym.make_vec(LEWIS, 2, role="listener", partner=speaker), listener),
        (gym.make(LEWIS, role="listener", partner=speaker, shared_spaces=True), both_roles()),
    ]
    for call in calls:
        assert lewisgym.evaluate(*call)["reward"] == pytest.approx(reward_of(RIGHT))
    with pytest.raises(ValueError, match="a policy for each of speaker_0, listener_0"):
        lewisgym.evaluate(separate, speaker)
    with pytest.raises(ValueError, match=r"evaluate\(env, network\)"):
        lewisgym.evaluate("Lewis-v0", both_roles())
    with pytest.raises(TypeError, match="record_scores"):
        lewisgym.evaluate(gym.make("lewisgym/Bandit-v0"), speaker)


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("id", ["Numeral-v0", "Reference-v0"])
def test_exact_scores_are_what_play_earns(id, device):
    torch.manual_seed(0)
    arguments = {"n_words": 4} | ({"domain": "numeral", "reward": "similarity"} if id == "Reference-v0" else {})
    seen = pettingzoo.make("parallel", f"lewisgym/{id}", **arguments)
    speaker, listener = (
        linear(3 * torch.randn(seen.observation_space(agent).shape[0], seen.action_space(agent).n).numpy())
        for agent in seen.possible_agents
    )
    env = gym.make_vec(f"lewisgym/{id}", 20_000, role="listener", partner=speaker, device=device, **arguments)
    guesses = torch.distributions.Categorical(logits=listener(torch.as_tensor(env.reset(seed=0)[0]))).sample()
    assert lewisgym.evaluate(env, listener)["reward"] == pytest.approx(float(env.step(guesses)[1].mean()), abs=0.012)


def test_observation_wrappers_are_applied_and_held_still():
    net = both_roles()
    single = gym.wrappers.TransformObservation(gym.make(LEWIS), lambda seen: 2 * seen, None)
    copies = gym.make_vec(LEWIS, 2, autoreset_mode="NextStep")
    vector = gym.wrappers.vector.TransformObservation(copies, lambda seen: 2 * seen)
    for env in (single, vector):
        assert lewisgym.evaluate(env, both_roles(1))["reward"] == pytest.approx(reward_of(RIGHT))
    env = gym.wrappers.NormalizeObservation(gym.make(LEWIS))
    for seed in range(20):
        env.step(env.reset(seed=seed)[0].argmax() % 3)
    mean, spread = env.obs_rms.mean.copy(), np.sqrt(env.obs_rms.var + env.epsilon)
    by_hand = lewisgym.evaluate(env.unwrapped, lambda seen: net(torch.as_tensor((seen - mean) / spread).float()))
    assert lewisgym.evaluate(env, net) == pytest.approx(by_hand, abs=1e-5)
    assert (env.obs_rms.mean == mean).all() and env.update_running_mean


def test_wrappers_that_cannot_be_followed_are_refused():
    class Logs(gym.Wrapper):
        pass

    class Negates(gym.Wrapper):
        def reset(self, **arguments):
            seen, info = self.env.reset(**arguments)
            return -seen, info

    assert lewisgym.evaluate(Logs(gym.make(LEWIS)), both_roles())["reward"] == pytest.approx(reward_of(RIGHT))
    for wrap in (Negates, lambda env: gym.wrappers.FrameStackObservation(env, 2)):
        with pytest.raises(ValueError, match="changes observations or actions"):
            lewisgym.evaluate(wrap(gym.make(LEWIS)), both_roles())


def global_draws():
    return random.random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002


def seed_globals():
    random.seed(1)
    np.random.seed(1)  # noqa: NPY002
    torch.manual_seed(1)


def test_a_network_is_scored_in_evaluation_mode_and_left_as_it_was():
    net = torch.nn.Sequential(both_roles(), torch.nn.BatchNorm1d(3), torch.nn.Dropout(), torch.nn.Dropout().eval())
    before = copy.deepcopy(net.state_dict())

    def noisy(seen):
        global_draws()
        return net(torch.as_tensor(seen))

    seed_globals()
    for policy in (net, noisy):
        assert lewisgym.evaluate(gym.make(LEWIS), policy)["reward"] == pytest.approx(reward_of(RIGHT), abs=1e-4)
    drawn = global_draws()
    seed_globals()
    assert drawn == global_draws()
    assert [layer.training for layer in net] == [True, True, True, False]
    assert all(torch.equal(value, net.state_dict()[name]) for name, value in before.items())


class Explores:
    """It says that it explores with the chance `claimed`, and does so with the chance `epsilon`."""

    def __init__(self, epsilon, claimed, n=3):
        self.rng, self.epsilon, self.claimed, self.n, self.seen = np.random.default_rng(0), epsilon, claimed, n, []

    def act(self, observation):
        self.seen.append(observation)
        return self.rng.integers(self.n) if self.rng.random() < self.epsilon else observation[: self.n].argmax()

    def probabilities(self, observations):
        return (1 - self.claimed) * observations[:, : self.n] + self.claimed / self.n


def test_an_agent_keeps_its_state_even_if_it_cannot_be_copied_whole():
    agent = Explores(0.3, 0.3)
    agent.lock, agent.log_probability = threading.Lock(), 2 * torch.ones(1, requires_grad=True)
    assert lewisgym.evaluate("Lewis-v0", agent, agent)["reward"] == pytest.approx(reward_of(0.8))
    assert not agent.seen and agent.rng.random() == np.random.default_rng(0).random()


@pytest.mark.parametrize("n", [2, 3, 330])
def test_probabilities_must_describe_play(n):
    for epsilon in (0, 0.1, 0.5, 1):
        check_probabilities(Explores(epsilon, epsilon, n), np.eye(n))
    for epsilon, claimed in ((1, 0), (0, 1)):
        with pytest.raises(ValueError, match="contradict its play"):
            check_probabilities(Explores(epsilon, claimed, n), np.eye(n))


def test_a_listener_is_checked_too():
    with pytest.raises(ValueError, match="listener's probabilities contradict"):
        lewisgym.evaluate("Lewis-v0", np.eye(3), Explores(1, 0))


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_model_without_its_normalizer_is_refused(algorithm, tmp_path):
    settings = {"n_steps": 64} if algorithm is PPO else {"buffer_size": 100}
    env = VecNormalize(make_vec_env(lambda: gym.make(LEWIS)))
    model = algorithm("MlpPolicy", env, seed=0, **settings).learn(64)
    model.policy.train()
    expected = lewisgym.evaluate("Lewis-v0", model)
    assert model.policy.training
    model.save(tmp_path / "model")
    loaded = algorithm.load(tmp_path / "model")
    with pytest.raises(ValueError, match="normalizer is missing"):
        lewisgym.evaluate("Lewis-v0", loaded)
    assert lewisgym.evaluate(env, loaded) == lewisgym.evaluate(env, model) == expected

    plain = algorithm("MlpPolicy", gym.make(LEWIS), seed=0, **settings).learn(64)
    plain.save(tmp_path / "plain")
    assert lewisgym.evaluate("Lewis-v0", algorithm.load(tmp_path / "plain")) == lewisgym.evaluate("Lewis-v0", plain)


@pytest.mark.parametrize("id", ["Lewis-v0", "Reference-v0", "Dialogue-v0"])
def test_an_action_that_play_accepts_is_accepted_in_scoring(id):
    class Number:
        def __init__(self, task, seed):
            pass

        def act(self, observation):
            return 0

        def learn(self, *experience):
            pass

    class Tensor(Number):
        def act(self, observation):
            return torch.tensor([0])  # As `torch.multinomial(probabilities, 1)` gives it.

    game = {"Reference-v0": {"domain": "numeral", "n_words": 2, "context_size": 2}}.get(id)
    one, other = (lewisgym.run(id, agent, 1, game, rounds=5, workers=1).table for agent in (Number, Tensor))
    assert one.equals(other)
