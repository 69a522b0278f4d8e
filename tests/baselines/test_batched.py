"""Classes with `batched = True`, against their twins that play a run at a time."""

import threading
from dataclasses import dataclass, replace

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lewisgym
from lewisgym.arrays import softmax
from lewisgym.games.bandits import Bandit
from lewisgym.games.signaling import SignalingGame


class Many:
    """A linear value for each action. It draws nothing, so its runs can be compared with single ones exactly."""

    batched = True

    def __init__(self, task, seed, rate=0.25):
        self.rate, self.runs, self.n = rate, np.arange(task.n_runs), task.action_space.n
        start = np.random.default_rng(0).integers(8, 16, (task.observation_space.shape[0], self.n)) / 8
        self.weights = np.stack([start] * task.n_runs)

    def values(self, observations):
        return (observations[..., None] * self.weights[:, None]).sum(-2)

    def act(self, observations):
        return self.values(observations[:, None])[:, 0].argmax(1)

    def learn(self, observations, actions, rewards, info):
        errors = rewards - (observations * self.weights[self.runs, :, actions]).sum(1)
        self.weights[self.runs, :, actions] += (self.rate * errors / (observations**2).sum(1))[:, None] * observations


class Exact(Many):
    def probabilities(self, observations):
        return np.eye(self.n)[self.values(observations).argmax(-1)]


def one_at_a_time(kind):
    class One:
        def __init__(self, task, seed):
            self.many = kind(task, seed)

        def act(self, observation):
            return self.many.act(observation[None])[0]

        def learn(self, observation, action, reward, info):
            self.many.learn(observation[None], np.array([action]), np.array([reward]), info)

    if hasattr(kind, "probabilities"):
        One.probabilities = lambda self, observations: self.many.probabilities(observations[None])[0]
    return One


class Urns:
    batched = True

    def __init__(self, task, seed):
        self.rng, self.runs = np.random.default_rng(seed), np.arange(task.n_runs)
        self.balls = np.ones((task.n_runs, task.observation_space.shape[0], task.action_space.n))

    def act(self, observations):
        balls = self.balls[self.runs, observations.argmax(1)]
        return (balls / self.rng.exponential(size=balls.shape)).argmax(1)

    def learn(self, observations, actions, rewards, info):
        self.balls[self.runs, observations.argmax(1), actions] += rewards


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Taxed(Bandit):
    def pay(self, rounds, arms):
        return super().pay(rounds, arms) - self.means[0] * arms


class Uneven(SignalingGame):
    def for_seed(self, seed):
        rng = np.random.default_rng(seed)
        return replace(self, need=rng.dirichlet(np.ones(3)), payoff=np.diag(rng.random(3)))


def run(game, agent, seeds, n_runs=None, **arguments):
    arguments |= {"n_runs": n_runs} if n_runs else {}
    return lewisgym.run(game, agent, seeds, agent_kwargs=arguments, workers=1)


def assert_same(one, other):
    for name in ("table", "curves"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), rtol=1e-5, check_like=True)


@pytest.mark.parametrize(
    "game",
    [
        lewisgym.game("Bandit-v0", horizon=1100),
        lewisgym.game("Bandit-v0", means=[0.2, 0.5], distribution="gaussian", horizon=7),
        lewisgym.game("ClusteredBandit-v0", horizon=200),
        lewisgym.game("ContextualBandit-v0", n_arms=12, horizon=1030),
        Taxed.drawn(lambda rng: {"means": rng.random(4)}, None, horizon=100),
    ],
    ids=repr,
)
def test_a_bandit_run_is_that_of_any_other_agent_with_its_seed(game):
    assert_same(run(game, Many, [1, 2, 6], 4), run(game, one_at_a_time(Many), [1, 2, 6]))


@pytest.mark.parametrize(
    ("game", "kind"),
    [
        (lewisgym.game("Lewis-v0"), Many),
        (lewisgym.game("Lewis-v0", n_states=5), Exact),
        (replace(lewisgym.game("Lewis-v0"), perception_noise=0.5, channel_noise=0.4), Exact),
        (lewisgym.game("Reference-v0", domain="numeral", n_words=4, context_size=3), Exact),
        (Uneven(np.full(3, 1 / 3), np.eye(3), np.eye(3), 3), Exact),
    ],
    ids=["sampled", "lewis", "noisy", "reference", "instances"],
)
def test_a_signaling_run_is_that_of_any_other_agent_with_its_seed(game, kind):
    rounds = 300 if game.n_meanings < 10 else 6
    many, single = run(game, kind, [1, 2], 3, rounds=rounds), run(game, one_at_a_time(kind), [1, 2], rounds=rounds)
    assert_same(many, single)
    assert many.systems["speaker"] == pytest.approx(single.systems["speaker"])


def test_a_run_has_the_secret_words_of_its_seed():
    game, arguments = lewisgym.game("Lewis-v0", n_states=5), {"rounds": 60, "relabeled": True}
    many, single = run(game, Exact, [1, 2], 3, **arguments), run(game, one_at_a_time(Exact), [1, 2], **arguments)
    assert_same(many, single)
    assert (many.systems["speaker"] == single.systems["speaker"]).all()
    assert (many.systems["speaker"] != run(game, Exact, [1, 2], 3, rounds=60).systems["speaker"]).any()


def test_vectors_on_the_continuous_channel():
    class Vectors(Many):
        def __init__(self, task, seed):
            self.speaks, self.shift = task.role == "speaker", np.arange(task.n_runs) % 2

        def act(self, observations):
            return 2 * observations[:, :2] - 1 if self.speaks else (observations[:, :2].argmax(1) + self.shift) % 2

        def learn(self, *feedback):
            pass

        def probabilities(self, observations):
            return np.eye(2)[(observations[..., :2].argmax(-1) + self.shift[:, None]) % 2]

    game = replace(lewisgym.game("Lewis-v0", n_states=2, n_words=2), channel="continuous", channel_noise=0.1)
    table = run(game, Vectors, 2, 2, rounds=5).table
    assert table.reward.tolist() == table.mean_reward.tolist() == [1, 0]


def test_urns_learn_to_signal_in_runs_of_their_own():
    table = run("Lewis-v0", Urns, 64, rounds=1500).table
    assert table.reward.mean() > 0.75 and table.reward.nunique() > 50


@settings(max_examples=4)
@given(st.sets(st.integers(0, 39), min_size=1, max_size=3), st.sampled_from(["Bandit-v0", "Lewis-v0"]))
def test_a_seed_does_not_depend_on_the_others(seeds, id):
    game, rounds = (lewisgym.game(id, horizon=20), {}) if id == "Bandit-v0" else (id, {"rounds": 20})
    whole, part = (run(game, Urns, wanted, 20, **rounds).table.set_index("seed") for wanted in (40, sorted(seeds)))
    pd.testing.assert_frame_equal(whole.loc[part.index], part)


def test_the_task_describes_all_runs_and_each_instance_has_its_own_arguments():
    tasks = []

    class Told(Urns):
        def __init__(self, task, seed, notes):
            super().__init__(task, seed)
            notes.append(seed)
            tasks.append((task, notes))

    game = lewisgym.game("ClusteredBandit-v0", horizon=3)
    run(game, Told, [65], notes=[])
    run("Lewis-v0", Told, 1, 2, rounds=3, notes=[])
    (bandit, _), (speaker, first), (listener, second) = tasks[-3:]
    assert bandit.n_runs == 64 and (bandit.clusters[1] == game.for_seed(65).tree.clusters).all()
    assert (speaker.role, listener.role, speaker.n_runs) == ("speaker", "listener", 2)
    assert len(first) == len(second) == 1 and first != second


def changed(**methods):
    return type("Changed", (Exact,), methods)


@pytest.mark.parametrize(
    ("id", "agent", "arguments", "message"),
    [
        ("Bandit-v0", changed(act=lambda self, seen: 0), {}, r"must have shape \(64,\)"),
        ("Bandit-v0", changed(act=lambda self, seen: self.runs - 1), {}, "from 0 to 9, not -1"),
        ("Bandit-v0", changed(act=lambda self, seen: 0.5 + 0 * self.runs), {}, "whole number"),
        ("Bandit-v0", Many, {"wrappers": [gym.wrappers.ClipReward]}, "without batched = True"),
        ("Bandit-v0", Many, {"n_runs": 10**6}, "n_runs must be at most"),
        (
            "Lewis-v0",
            changed(probabilities=lambda self, seen: seen[0, :, :3]),
            {"rounds": 2},
            "runs, observations, act",
        ),
        ("Lewis-v0", changed(probabilities=lambda self, x: softmax(-99 * self.values(x))), {"rounds": 2}, "contradict"),
    ],
)
def test_mistakes_are_named(id, agent, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(id, agent, 1, **arguments)


def test_an_error_while_scoring_leaves_no_thread_behind():
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        run("Reference-v0", changed(probabilities=lambda self, seen: 1 / 0), 1, 4, rounds=1)
    assert threading.active_count() == threads


@pytest.mark.parametrize("id", ["Naming-v0", "ConstrainedBandit-v0", "Ordering-v0"])
def test_other_games_refuse_it(id):
    with pytest.raises(lewisgym.Unsuited, match="batched = True"):
        run(id, Many, 1)


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("id", ["Bandit-v0", "ClusteredBandit-v0", "ContextualBandit-v0"])
def test_each_copy_of_a_vector_environment_has_its_instance(id, device):
    seeds, arms = [4, 0, 4, 9], np.array([1, 1, 2, 7])
    env = lewisgym.record_scores(gym.make_vec(f"lewisgym/{id}", 4, instance_seed=seeds, device=device))
    observations, earned, expected = np.asarray(env.reset(seed=0)[0]), 0, 0
    games = [lewisgym.game(id, instance_seed=seed) for seed in seeds]
    for _ in range(300):
        own = list(zip(games, arms[:, None], observations[:, None], strict=True))
        observations, rewards, *_, info = (np.asarray(x) if i < 2 else x for i, x in enumerate(env.step(arms)))
        regret = np.concatenate([game.regret(arm, seen) for game, arm, seen in own])
        assert np.asarray(info["score_round_regret"]) == pytest.approx(regret, abs=1e-5)
        earned, expected = earned + rewards, expected + np.concatenate([game.mean(arm, x) for game, arm, x in own])
    assert earned / 300 == pytest.approx(expected / 300, abs=0.1 if games[0].n_features is None else 0.35)
    assert (env.unwrapped.trees[3].clusters == games[3].tree.clusters).all()


def test_a_users_bandit_takes_an_instance_for_each_copy():
    def taxed(instance_seed=None):
        return Taxed.drawn(lambda rng: {"means": rng.integers(2, size=2)}, instance_seed)

    lewisgym.register_game("Taxed-v0", taxed)
    env = gym.make_vec("lewisgym/Taxed-v0", 8, instance_seed=range(8))
    env.reset(seed=0)
    assert env.step(np.ones(8, int))[1].tolist() == [np.diff(taxed(seed).means).item() for seed in range(8)]
    with pytest.raises(ValueError, match="one for each of 3 copies, not 2"):
        gym.make_vec("lewisgym/Bandit-v0", 3, instance_seed=[0, 1])
