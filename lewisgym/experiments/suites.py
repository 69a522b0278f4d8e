"""The benchmark suites. Any change to a suite's tasks, budgets, seeds or baselines raises its version.

A task is one line. Every baseline of its game plays it, unless it declines or is listed in `without`.
"""

import functools
import inspect
import itertools
import json
from collections.abc import Callable, Mapping
from importlib import resources
from typing import Any, NamedTuple

import numpy as np

from lewisgym import registry
from lewisgym.games.constrained import INSTANCES
from lewisgym.metrics.dialogue import optimum

FIRST_SEEDS = {"test": 2**20, "tuning": 2**21}
"""Neither split has the seeds that `run` counts from 0. Both start a block of any batched learner."""
BEST_KNOWN_FOCI = ("B0", "D39", "E6", "E13", "E21", "F27", "G33", "H9", "H40", "I21")
"""These are the ten guesses of the best color listener found, in 300 local searches from random starts."""


class BenchmarkTask(NamedTuple):
    name: str
    id: str
    arguments: Mapping[str, Any]
    rounds: int
    """The budget is the game's `horizon` if it has one, and otherwise what each agent is held to."""
    measure: str
    """This column of the results is scored."""
    optimum: float | str | Callable[[Any], float]
    """The measure's best value is a number, a function of the game, or the name of a column that has it."""
    optimum_is: str = "exact"
    """Or else it is "the best known" or "a proven bound"."""
    without: tuple[str, ...] = ()

    def game(self, rounds: int) -> tuple[Any, bool]:
        """Return the game, and whether the budget is its horizon."""
        horizon = {"horizon": rounds} if "horizon" in inspect.signature(registry.builder(self.id)[1]).parameters else {}
        return registry.game(self.id, **self.arguments, **horizon), bool(horizon)


class Suite(NamedTuple):
    version: int
    seeds: int
    quick_seeds: int
    tasks: Callable[[bool, bool], list[BenchmarkTask]]
    """It takes whether to be quick, and whether this is the tuning split."""


def tuned(suite: str, task: str, baseline: str) -> dict[str, Any]:
    """Return the arguments that `scripts/tune.py` chose for a baseline: for the suite, or for one of its tasks."""
    own = _tuned_settings().get(suite, {})
    return own.get(f"{baseline} on {task}", own.get(baseline, {}))


@functools.cache
def _tuned_settings() -> dict[str, Any]:
    return json.loads(resources.files(__package__).joinpath("tuned.json").read_bytes())


def signaling(quick: bool, tuning: bool) -> list[BenchmarkTask]:
    rounds, n_numbers = 8000 if quick else 16_000, 45 if tuning else 50
    numerals = {"n_numbers": n_numbers, "n_words": 8, "need": 1 / np.arange(1, n_numbers + 1)}
    messages = {"n_values": [3, 4, 5] if tuning else [4, 4, 4], "n_symbols": 6, "max_length": 3, "holdout": 0}
    return [
        BenchmarkTask("lewis-10", "Lewis-v0", {"n_states": 10, "n_words": 10}, rounds, "reward", 1),
        BenchmarkTask("categories", "Lewis-v0", _categories([0, 3, 5] if tuning else [1, 4, 6]), 4000, "reward", 1),
        BenchmarkTask("numerals", "Numeral-v0", numerals, rounds // 2, "reward", _best_on_a_line),
        BenchmarkTask("color", "Color-v0", {}, rounds, "reward", _best_color_reward, "the best known"),
        BenchmarkTask("contexts", "Reference-v0", {"domain": "numeral", "n_words": 5}, rounds // 2, "reward", 1),
        BenchmarkTask("dialogue", "Dialogue-v0", {"n_questions": 1, "max_turns": 4}, rounds, "reward", optimum),
        BenchmarkTask("messages", "Message-v0", messages, rounds // 2, "reward", 1, without=("reinforce", "gumbel")),
    ]


def _categories(relevant: list[int]) -> dict[str, Any]:
    """Return a Lewis game of 8 binary features, in which a guess is right if it has the target's relevant ones."""
    features = np.array(list(itertools.product([0, 1], repeat=8)))
    same = (features[:, None, relevant] == features[:, relevant]).all(-1)
    return {"features": features, "payoff": same.astype(float), "n_words": 2 ** len(relevant)}


def _best_on_a_line(game: Any) -> float:
    """Return the best reward where payoffs fall with the distance, so that each word names a run of numbers."""
    sums = np.vstack([np.zeros(game.n_meanings), (game.need[:, None] * game.payoff).cumsum(0)])
    runs = np.triu((sums - sums[:, None]).max(-1)) - np.tri(len(sums), k=-1)  # By where they start and stop.
    best = runs[0]
    for _ in range(game.n_words - 1):
        best = (best[:, None] + runs).max(0)
    return float(best[-1])


def _best_color_reward(game: Any) -> float:
    foci = [chip for chip in range(game.n_meanings) if game.label(chip) in BEST_KNOWN_FOCI]
    return float(game.need @ game.payoff[:, foci].max(1))


def naming(quick: bool, tuning: bool) -> list[BenchmarkTask]:
    agents, scale = (5, 3) if quick else (10, 10)
    large = {"n_agents": agents, "n_meanings": 10, "n_signals": 10}
    return [
        BenchmarkTask("corrective", "Naming-v0", {"n_agents": agents}, 200 * scale, "success", 1),
        BenchmarkTask("observation", "Naming-v0", {**large, "feedback": "observation"}, 60 * scale, "success", 1),
        BenchmarkTask("success-only", "Naming-v0", {**large, "feedback": "success"}, 300 * scale, "success", 1),
        BenchmarkTask("turnover", "Naming-v0", {**large, "population": "vertical"}, 3 * scale, "success", 1),
        BenchmarkTask("one-name", "MinimalNaming-v0", {"n_agents": 6 * agents}, 70 * scale, "consensus", 1),
    ]


def bandits(quick: bool, tuning: bool) -> list[BenchmarkTask]:
    rounds = 1000 if quick else 4000
    tree = {"instance": "kmeans", "n_arms": 1000, "n_clusters": 10, "depth": 2}
    return [
        BenchmarkTask("bernoulli", "Bandit-v0", {}, rounds, "regret", 0),
        BenchmarkTask("gaussian", "Bandit-v0", {"distribution": "gaussian"}, rounds // 2, "regret", 0),
        BenchmarkTask("clusters", "ClusteredBandit-v0", {}, rounds, "regret", 0),
        BenchmarkTask("tree", "ClusteredBandit-v0", tree, rounds // 2, "regret", 0),
        BenchmarkTask("contextual", "ContextualBandit-v0", {"n_arms": 50, "n_clusters": 5}, rounds, "regret", 0),
    ]


def exploration(quick: bool, tuning: bool) -> list[BenchmarkTask]:
    sigma, pulls, items, comparisons = (0.4, 3000, 30, 200) if quick else (1.0, 30_000, 100, 1000)
    cost = pulls, "cost", "lower_bound", "a proven bound"
    shifted = {"n_items": items, "shift": True}
    return [
        *(BenchmarkTask(name, "ConstrainedBandit-v0", _constrained(name, sigma, tuning), *cost) for name in INSTANCES),
        BenchmarkTask("ordering", "Ordering-v0", {"n_items": items}, comparisons, "ordering_error", 0),
        BenchmarkTask("shifted", "Ordering-v0", shifted, comparisons, "unseen_error", 0, without=("trueskill",)),
    ]


def _constrained(name: str, sigma: float, tuning: bool) -> dict[str, Any]:
    """Return a published instance, or for tuning one with other means, and with its arms in the reverse order."""
    if not tuning:
        return {"instance": name, "sigma": sigma}
    means, A, b = map(np.array, INSTANCES[name])
    means = means + 0.1 * means.std() * np.random.default_rng(0).standard_normal(len(means))
    return {"means": means[::-1], "A": A[:, ::-1], "b": b, "sigma": sigma}


SUITES = {
    "signaling": Suite(2, 8, 4, signaling),
    "naming": Suite(2, 32, 4, naming),
    "bandits": Suite(2, 64, 8, bandits),
    "exploration": Suite(2, 32, 8, exploration),
}
