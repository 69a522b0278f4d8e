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
from lewisgym.baselines import Explorer
from lewisgym.baselines.constrained import game_explorer
from lewisgym.baselines.constrained.explorer import Learner
from lewisgym.baselines.constrained.projection import Region, project
from lewisgym.games.constrained import feasible_set
from lewisgym.metrics.hardness import optimal_proportions
from lewisgym.solvers.confusion import BERNOULLI, kl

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


@pytest.mark.parametrize("arguments", [{"sigma": 0.7}, COINS])
@pytest.mark.parametrize("agent", AGENTS[:4])
def test_the_compiled_loop_is_asking_and_telling_in_the_environment(agent, arguments):
    env = gym.make(f"lewisgym/{ID}", **arguments, horizon=2500)
    game, known = env.game, {name: value for name, value in arguments.items() if name != "means"}
    learner = Learner(game.problem, agent, np.random.default_rng(1))
    learner.play(game, np.random.default_rng(0))
    explorer = Explorer(5, agent=agent, seed=1, **{"A": game.A, "b": game.b} | known)
    env.reset(seed=0)
    while env.running:
        _, reward, terminated, _, _ = env.step(explorer.ask())
        explorer.tell(explorer.ask(), reward)
        assert explorer.done == terminated
        if env.steps == 100:
            explorer = pickle.loads(pickle.dumps(explorer))
    np.testing.assert_array_equal(explorer.counts, learner.evidence.counts)
    np.testing.assert_array_equal(explorer.policy, learner.evidence.policy)
    assert (explorer.progress > 1) == explorer.done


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


def test_adagrad_has_the_inverse_square_root():
    rng = np.random.default_rng(0)
    inverses, total = game_explorer.first_inverses(4), 0.1 * np.eye(4)
    for gains in rng.random((300, 4)) * 10.0 ** rng.uniform(-3, 2, (300, 1)):
        total += np.outer(gains, gains)
        values, vectors = np.linalg.eigh(total)
        expected = vectors @ (vectors.T @ gains / np.sqrt(values))
        game_explorer.whiten(inverses, gains)
        assert np.linalg.norm(gains - expected) < 1e-4 * np.linalg.norm(expected)


@given(st.integers(0, 99), st.floats(1e-6, 0.1))
def test_bernoulli_confidence_limits(percent, level):
    upper = game_explorer.upper_mean(percent / 100, level)
    assert upper > percent / 100
    assert kl(percent / 100, upper, BERNOULLI) == pytest.approx(level, rel=1e-4)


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
    assert seed != 0
    own = lewisgym.run(ID, Stubborn, env_kwargs={"stopping": "agent"}, agent_kwargs={"budget": 12}, workers=1)
    assert own.table[["stopping_time", "correct"]].values.tolist() == [[12, False]]
