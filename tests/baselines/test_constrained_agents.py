import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

import lewisgym
from lewisgym import registry
from lewisgym.baselines import CGE, CTnS, Explorer, UniformAllocation
from lewisgym.baselines.constrained import game_explorer
from lewisgym.baselines.constrained.stepwise import ConstrainedTask
from lewisgym.baselines.kernels import constrained as kernels
from lewisgym.baselines.trainer import split_seed
from lewisgym.games.constrained import ConstrainedGame, feasible_set
from lewisgym.metrics.hardness import optimal_proportions
from lewisgym.solvers.confusion import BERNOULLI_ARMS, kl
from lewisgym.solvers.projection import Region, project

ID = "ConstrainedBandit-v0"
AGENTS = ["ctns", "cge", "ptns", "uniform", "oracle"]
COINS = {"means": [0.8, 0.7, 0.6, 0.5, 0.4], "A": [[4, 1, 0, 0, 0], [0, 1, 2, 0, 0]], "b": [1, 0.5]}
COINS |= {"distribution": "bernoulli", "anytime": True}


def table(agent, seeds=1, **arguments):
    return lewisgym.run(ID, agent, seeds=seeds, env_kwargs=arguments, workers=1).table


def test_stopping_times_on_the_star():
    runs = table(["ctns", "cge", "uniform", "oracle"], 200).groupby("agent")
    times = runs["stopping_time"].mean()
    assert (runs["correct"].mean() >= 0.9).all()
    # An independent implementation gave 3,893 ± 2,464 and 3,205 ± 1,273 over 1,000 seeds.
    for agent, mean, spread in (("uniform", 3893, 2464), ("oracle", 3205, 1273)):
        assert times[agent] == pytest.approx(mean, abs=3 * spread * np.sqrt(1 / 200 + 1 / 1000))
    assert runs["lower_bound"].max().max() < times["ctns"] < times["cge"] < 0.9 * times["uniform"]


def test_anytime_proportions_stay_feasible():
    runs = table([*AGENTS, "random"], 10, instance="movies", anytime=True).groupby("agent")
    strayed = runs["violation"].median()
    assert strayed[AGENTS].max() < 0.03 < 0.1 < strayed["random"]
    assert runs["correct"].mean().min() >= 0.9


def test_bernoulli_arms_even_with_certain_outcomes():
    for arguments in (COINS, {"means": [1, 0.7, 0], "distribution": "bernoulli"}):
        runs = table(AGENTS, 10, **arguments)
        assert runs["stopped"].all()
        assert runs["correct"].mean() >= 0.9
        assert runs["pulls"].min() >= 10 * len(arguments["means"])


@pytest.mark.parametrize("arguments", [{"horizon": 7}, {"delta": None, "horizon": 5000, "sigma": 0.1}])
def test_the_horizon_is_no_stop(arguments):
    runs = table(AGENTS, 2, **arguments)
    assert runs["stopping_time"].isna().all()
    assert not runs["stopped"].any()
    assert (runs["pulls"] == arguments["horizon"]).all()
    assert "delta" not in arguments or runs["correct"].all()


def test_the_proven_threshold_stops_later():
    assert (table("ctns", 5, threshold="proven")["pulls"] > table("ctns", 5)["pulls"]).all()


def test_a_seed_does_not_depend_on_the_others():
    arguments = {"instance": "random", "horizon": 3000, "anytime": True}
    for own in (arguments, COINS):
        together, alone = table(AGENTS, 4, **own).query("seed == 3"), table(AGENTS, [3], **own)
        pd.testing.assert_frame_equal(together.reset_index(drop=True), alone, check_exact=True)


@pytest.mark.parametrize("arguments", [{"sigma": 0.5, "stopping": "agent"}, COINS])
@pytest.mark.parametrize("name", [*AGENTS, "random"])
def test_the_accelerator_makes_the_definitions_pulls(name, arguments):
    class Plain(registry.entry_point(registry.CONSTRAINED.agents[name].build)):
        def act(self, observation):
            if not self.evidence.ready:
                self.rng.random()  # The accelerator draws a number for every pull.
            return super().act(observation)

        def ascend(self, gains):
            """The best response magnifies the sixth digit, so take the accelerator's root, which has its own test."""
            kernels.whiten(vars(self).setdefault("inverses", kernels.first_inverses(5)), gains)
            self.weights += gains / np.sqrt(2)
            project(self.region, self.weights)

    options = {} if issubclass(Plain, UniformAllocation) else {"exploration": 1.5}
    fused, plain = (
        lewisgym.run(ID, each, 1, arguments | {"horizon": 2100}, options, workers=1) for each in (name, Plain)
    )
    np.testing.assert_array_equal(fused.systems["counts"], plain.systems["counts"])
    pd.testing.assert_frame_equal(fused.table, plain.table)


@pytest.mark.parametrize("agent", ["ctns", "ptns"])
def test_an_explorer_asks_for_the_pulls_of_a_run(agent):
    arguments = {"sigma": 0.3, "threshold": "heuristic", "horizon": 1500}
    env = gym.make(f"lewisgym/{ID}", **arguments)
    explorer = Explorer(5, env.game.A, env.game.b, agent, sigma=0.3, threshold="heuristic")
    env.reset(seed=split_seed(0)[0])
    while not explorer.done and explorer.counts.sum() < 1500:
        _, reward, terminated, _, _ = env.step(explorer.ask())
        explorer.tell(explorer.ask(), reward)
        assert explorer.done == terminated
        if explorer.counts.sum() == 20:
            explorer = pickle.loads(pickle.dumps(explorer))
    systems = lewisgym.run(ID, agent, 1, arguments, workers=1).systems
    np.testing.assert_array_equal([explorer.counts, explorer.policy], [systems["counts"][0], systems["policy"][0]])
    assert (explorer.progress > 1) == explorer.done


def test_an_explorer_has_the_proven_threshold():
    explorer = Explorer(2)
    for arm, outcome in [(0, 1), (1, 0)] * 8:
        explorer.tell(arm, outcome)
    assert explorer.progress == pytest.approx(8 / 4 / ((1 + 1 / 8) * (np.log(10) + np.log(9))))


class Reversed(ConstrainedGame):
    def pay(self, noise, arm):
        return -super().pay(noise, arm)


def test_a_changed_method_or_rule_is_never_ignored():
    class Even(CTnS):
        def proportions(self):
            return np.full(5, 0.2)

    counts = lewisgym.run(ID, Even, 1, {"delta": None, "horizon": 200}, workers=1).systems["counts"]
    assert counts.tolist() == [[40] * 5]
    game = Reversed(lewisgym.game(ID, means=[1, 0], sigma=0.1).problem, [1, 0], 100, "rule", False)
    assert lewisgym.run(game, "ctns", workers=1).systems["policy"].tolist() == [[0, 1]]


@pytest.mark.parametrize("agent", ["ctns", "cge", "ptns"])
def test_without_noise_the_proportions_become_optimal(agent):
    game = lewisgym.game(ID)
    explorer = Explorer(5, game.A, game.b, agent, delta=None)
    for _ in range(20_000):
        explorer.tell(explorer.ask(), game.means[explorer.ask()])
    aim = optimal_proportions(game.means, *(() if agent == "ptns" else (game.A, game.b)))
    np.testing.assert_allclose(explorer.counts / 20_000, aim, atol=0.15 if agent == "cge" else 0.015)


def test_an_explorer_refuses_bad_outcomes():
    explorer = Explorer(2, distribution="bernoulli")
    for arm, outcome, message in ((2, 1, "arm must be at most 1"), (0, 0.5, "0 or 1"), (0, np.nan, "finite")):
        with pytest.raises(ValueError, match=message):
            explorer.tell(arm, outcome)
    explorer.tell(1, True)
    np.testing.assert_array_equal(explorer.means, [np.nan, 1])


@given(st.integers(0, 2**32), st.integers(0, 4))
def test_projection(seed, n_rows):
    rng = np.random.default_rng(seed)
    A, point = rng.normal(size=(n_rows, 6)), rng.normal(size=6)
    rows, nearest = feasible_set(6, A, A @ rng.dirichlet(np.ones(6))).rows, point.copy()
    project(Region.of(rows), nearest)
    assert nearest.sum() == pytest.approx(1, abs=1e-6)
    assert (rows @ nearest < 1e-6).all()
    farthest = linprog(nearest - point, rows, np.zeros(len(rows)), np.ones((1, 6)), [1]).x
    assert (point - nearest) @ (farthest - nearest) < 1e-5


def test_the_accelerators_adagrad_step_is_the_definitions():
    rng, agent = np.random.default_rng(0), CGE(ConstrainedTask.of(lewisgym.game(ID).problem), 0)
    inverses = kernels.first_inverses(5)
    for gains in rng.random((300, 5)) * 10.0 ** rng.uniform(-3, 2, (300, 1)):
        before = agent.weights.copy()
        agent.ascend(gains)
        kernels.whiten(inverses, gains)
        project(agent.region, after := before + gains / np.sqrt(2))
        assert np.linalg.norm(after - agent.weights) < 1e-4 * np.linalg.norm(gains)


@given(st.integers(0, 99), st.floats(1e-6, 0.1))
def test_bernoulli_confidence_limits(percent, level):
    upper = game_explorer.upper_mean(percent / 100, level)
    assert upper > percent / 100
    assert kl(percent / 100, upper, BERNOULLI_ARMS) == pytest.approx(level, rel=1e-4)


def test_an_outside_agent_has_the_same_columns_and_learns_nothing_hidden():
    told = []

    class RoundRobin:
        def __init__(self, task, seed, budget=10**6):
            self.task, self.pulls, self.budget = task, 0, budget
            told.append((dataclasses.asdict(task), seed))
            task.b[:] = 9

        def act(self, observation):
            return self.pulls % self.task.n_arms if self.pulls < self.budget else self.task.stop_action

        def learn(self, observation, action, reward, info):
            assert info == {}
            self.pulls += 1

    class Stubborn(RoundRobin):
        def recommend(self):
            return [0, 0, 0, 0, 1]

    runs = table(RoundRobin, 2, sigma=0.2)
    assert list(runs) == list(table("random", sigma=0.2))
    assert runs[["stopped", "correct"]].all(axis=None)
    (task, seed), _ = told
    assert {name for name, value in task.items() if isinstance(value, np.ndarray)} == {"A", "b"}
    assert seed != 0 and len(task["problem"]["feasible"]._known) == 1
    own = lewisgym.run(ID, Stubborn, env_kwargs={"stopping": "agent"}, agent_kwargs={"budget": 12}, workers=1)
    assert own.table[["stopping_time", "correct"]].values.tolist() == [[12, False]]
