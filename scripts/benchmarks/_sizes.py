"""The games and agents of `scripts/timings.py` at three sizes. None is a default, or a size that code was tuned on."""

import itertools
from typing import Any, NamedTuple

import numpy as np

import lewisgym
from lewisgym.games.signaling import SignalingGame

Arguments = dict[str, Any]


class Case(NamedTuple):
    title: str
    id: str
    sizes: list[Arguments]


def case(id: str, variant: str = "", fixed: Arguments | None = None, **sizes: Any) -> Case:
    """Return a game whose further arguments each have three values, from small to large."""
    arguments = [{**(fixed or {}), **dict(zip(sizes, own, strict=True))} for own in zip(*sizes.values(), strict=True)]
    return Case(f"{id} {variant}".strip(), id, arguments)


def ring(n_places: int, n_words: int) -> SignalingGame:
    """Naming the places on a ring, as a user would define it."""
    angles = 2 * np.pi * np.arange(n_places) / n_places
    near, features = np.exp(9 * np.cos(angles[:, None] - angles) - 9), np.column_stack([np.cos(angles), np.sin(angles)])
    meanings = near / near.sum(1, keepdims=True)
    return SignalingGame(need=np.ones(n_places), payoff=near, features=features, meanings=meanings, n_words=n_words)


lewisgym.register_game("Ring-v0", ring)
_RNG, _SHORT = np.random.default_rng(0), {"horizon": 1500}
_MESSAGES = {"n_values": ([3, 2], [6, 5, 4], [9, 8, 7, 6]), "n_symbols": (3, 7, 25), "max_length": (2, 5, 7)}
_TABLES = [_RNG.normal(size=shape) for shape in ((300, 3), (3000, 12), (30_000, 48))]

GAMES = [
    case("Lewis-v0", n_states=(2, 7, 70), n_words=(2, 6, 60)),
    case("Lewis-v0", "of a population", {"n_states": 7}, n_speakers=(2, 5, 15), n_listeners=(2, 4, 12)),
    case("Color-v0", n_words=(3, 13, 130)),
    case("Numeral-v0", n_numbers=(6, 35, 350), n_words=(3, 9, 90)),
    case("Demonstrative-v0", n_words=(2, 7, 70)),
    case("Kinship-v0", n_words=(3, 11, 110)),
    case("Ring-v0", "(registered)", n_places=(5, 24, 240), n_words=(2, 5, 50)),
    case("Reference-v0", context_size=(2, 6, 18), n_words=(7, 23, 70)),
    case("Message-v0", **_MESSAGES),
    case(
        "Message-v0",
        "with context, noise and ends",
        {"context_size": 4, "symbol_noise": 0.05, "variable_length": True},
        **_MESSAGES,
    ),
    case("RecursiveNumeral-v0", n_numbers=(12, 70, 700)),
    case("Dialogue-v0", n_objects=(5, 12, 24), n_words=(2, 3, 4), max_turns=(1, 2, 3), n_questions=(1, 2, 2)),
    case("Naming-v0", "", _SHORT, n_agents=(3, 15, 150), n_meanings=(2, 6, 18), n_signals=(2, 7, 21)),
    case("MinimalNaming-v0", "", _SHORT, n_agents=(7, 130, 1300)),
    case("Bandit-v0", "", _SHORT, n_arms=(2, 37, 3700)),
    case("ClusteredBandit-v0", "", _SHORT, n_arms=(30, 150, 1500), n_clusters=(3, 7, 21)),
    case("ContextualBandit-v0", "", _SHORT, n_arms=(40, 230, 2300)),
    case(
        "ContextualBandit-v0",
        "of your data",
        {"horizon": 300},
        contexts=_TABLES,
        labels=[table.argmax(1) for table in _TABLES],
    ),
    case("ConstrainedBandit-v0", "", {"instance": "random", **_SHORT}, n_arms=(4, 12, 60)),
    case("Ordering-v0", "", {"horizon": 150}, n_items=(12, 130, 1300)),
]

SHORT_RUNS: dict[str, Arguments] = {
    "iterated": {"generations": 1, "phase_steps": 10},
    "replicator": {"steps": 50},
    "lexicon-evolution": {"generations": 30},
}
"""The arguments of the agents that a budget of rounds cannot hold."""


def compositional_language(game: Any) -> np.ndarray:
    """Return (meanings, positions) messages that name each attribute in turn, with some symbols wrong."""
    columns = itertools.islice(itertools.cycle(game.attributes.T), game.max_length)
    exact, rng = np.column_stack(list(columns)) % game.n_symbols, np.random.default_rng(0)
    return np.where(rng.random(exact.shape) < 0.2, rng.integers(game.n_symbols, size=exact.shape), exact)


class Constant:
    """An agent that takes no time of its own."""

    def __init__(self, task: Any, seed: int) -> None:
        self._action = task.action_space.sample()

    def act(self, observation: Any) -> Any:
        return self._action

    def learn(self, *experience: Any) -> None:
        pass


class BatchedConstant(Constant):
    batched = True

    def __init__(self, task: Any, seed: int) -> None:
        self._action = np.full(task.n_runs, task.action_space.sample())
