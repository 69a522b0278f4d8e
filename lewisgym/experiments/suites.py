"""The benchmark suites. Any change to a suite's tasks, budgets, seeds or baselines raises its version."""

import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lewisgym import metrics

BEST_KNOWN_FOCI = ("B0", "D39", "E6", "E13", "E21", "F27", "G33", "H9", "H40", "I21")
"""The ten guesses of the best color listener found, in 300 local searches from random starts."""


@dataclass(frozen=True)
class Task:
    name: str
    id: str
    arguments: Mapping[str, Any]
    baselines: tuple[str, ...]
    seeds: int
    measure: str
    """The column that is scored."""
    optimum: float | Callable[[Any], float]
    """The measure's best value, or a function of the game that gives it."""
    optimum_is: str = "exact"
    """Or "the best known", or "a proven bound"."""
    rounds: int | None = None
    """The budget, in a game that has no horizon of its own."""


class Suite(NamedTuple):
    version: int
    tasks: Callable[[bool], list[Task]]
    """Takes whether to be quick."""


def signaling(quick: bool) -> list[Task]:
    seeds, rounds = (4, 10_000) if quick else (16, 200_000)
    learners = ("reinforce", "dropout-thompson", "roth-erev")
    contexts = {"domain": "numeral", "n_words": 20}
    return [
        Task("lewis-3", "Lewis-v0", {}, learners, seeds, "reward", 1, rounds=rounds),
        Task("lewis-10", "Lewis-v0", {"n_states": 10, "n_words": 10}, learners, seeds, "reward", 1, rounds=rounds),
        Task("numerals", "Numeral-v0", {"n_words": 5}, learners, seeds, "reward", _best_reward, rounds=rounds),
        Task("color", "Color-v0", {}, learners, seeds, "reward", _best_color_reward, "the best known", rounds=rounds),
        Task("contexts", "Reference-v0", contexts, ("pragmatic",), seeds, "reward", 1, rounds=rounds),
    ]


def _reward_of(game: Any, guesses: Any) -> np.ndarray:
    """Of listeners who make one of (..., words) guesses, with the speakers who respond best to them."""
    return game.payoff.T[guesses].max(-2) @ game.need


def _best_reward(game: Any) -> float:
    return float(_reward_of(game, np.array(list(itertools.combinations(range(game.n_meanings), game.n_words)))).max())


def _best_color_reward(game: Any) -> float:
    return float(_reward_of(game, [chip for chip in range(game.n_meanings) if game.label(chip) in BEST_KNOWN_FOCI]))


def naming(quick: bool) -> list[Task]:
    seeds, agents, horizon = (4, 4, 600) if quick else (32, 10, 5000)
    games: dict[str, dict[str, Any]] = {
        "corrective": {"horizon": horizon},
        "observation": {"feedback": "observation", "horizon": horizon},
        "success-only": {"feedback": "success", "horizon": 4 * horizon},
        "turnover": {"population": "vertical", "horizon": horizon // 25},
    }
    minimal = {"n_agents": 3 * agents, "horizon": horizon // 2}
    return [
        *(
            Task(name, "Naming-v0", {"n_agents": agents, **own}, ("exemplar",), seeds, "success", 1)
            for name, own in games.items()
        ),
        Task("one-name", "MinimalNaming-v0", minimal, ("minimal",), seeds, "consensus", 1),
    ]


def bandits(quick: bool) -> list[Task]:
    seeds, horizon = (8, 1000) if quick else (64, 5000)
    flat, linear = ("ts", "ucb1"), ("lints", "lintsc", "linucb", "linucbc")
    trees = (*flat, "tsc", "hts", "tsmax", "ucbc", "uct")
    games: dict[str, tuple[str, dict[str, Any], tuple[str, ...]]] = {
        "bernoulli": ("Bandit-v0", {}, flat),
        "gaussian": ("Bandit-v0", {"distribution": "gaussian"}, flat),
        "clusters": ("ClusteredBandit-v0", {}, trees),
        "tree": ("ClusteredBandit-v0", {"instance": "kmeans", "n_arms": 1000, "n_clusters": 10, "depth": 2}, trees),
        "contextual": ("ContextualBandit-v0", {"n_arms": 50, "n_clusters": 5}, linear),
    }
    return [
        Task(name, id, {**own, "horizon": horizon}, agents, seeds, "regret", 0)
        for name, (id, own, agents) in games.items()
    ]


def exploration(quick: bool) -> list[Task]:
    seeds, sigma, horizon, items, comparisons = (8, 0.4, 3000, 30, 200) if quick else (64, 1.0, 30_000, 100, 1000)
    explorers = ("ctns", "cge", "ptns", "uniform", "oracle")
    rankers = ("guro", "bayes-guro", "guro-hybrid", "bald", "colstim", "trueskill", "uniform")
    bandit, order = {"sigma": sigma, "horizon": horizon}, {"n_items": items, "horizon": comparisons}
    return [
        *(
            Task(
                name,
                "ConstrainedBandit-v0",
                {"instance": name, **bandit},
                explorers,
                seeds,
                "cost",
                _lower_bound,
                "a proven bound",
            )
            for name in ("star", "triangle", "movies")
        ),
        Task("ordering", "Ordering-v0", order, rankers, seeds // 2, "ordering_error", 0),
        Task("shifted", "Ordering-v0", {**order, "shift": True}, rankers[:5], seeds // 2, "unseen_error", 0),
    ]


def _lower_bound(game: Any) -> float:
    return metrics.lower_bound(game.means, game.A, game.b, game.problem.delta, sigma=game.problem.sigma)


SUITES = {
    "signaling": Suite(1, signaling),
    "naming": Suite(1, naming),
    "bandits": Suite(1, bandits),
    "exploration": Suite(1, exploration),
}
