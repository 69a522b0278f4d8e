"""The rules of a bandit for many copies at once, each of which may have its own instance."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, Stream, namespace, place
from lewisgym.envs.vector import MAX_ENTRIES
from lewisgym.games.bandits import RegretGame


def side_by_side(games: Sequence[RegretGame], device: str | None = None) -> Any:
    """What has a game's `draw`, `pay` and `regret`, for batches of one round of each of these games."""
    first = games[0]
    tables = [name for name, value in vars(first).items() if isinstance(value, np.ndarray)]
    if len(games) > 1 and first.is_plain and tables in (["means"], ["weights"]):
        return Joined(games, tables[0], device)
    return first.on(device) if all(game is first for game in games) else InTurn([game.on(device) for game in games])


def check_size(game: RegretGame, name: str, count: int, rounds: int = 1) -> None:
    """Refuse more instances, with that many rounds of each, than fit in memory."""
    checks.whole(name, count, high=max(MAX_ENTRIES // 2 // ((game.n_arms + rounds) * (game.n_features or 1)), 1))


class Joined:
    """The instances as one bandit that has all their arms, of which each copy may pull its own."""

    def __init__(self, games: Sequence[RegretGame], table: str, device: str | None) -> None:
        joined = copy.copy(games[0])
        vars(joined)[table] = np.concatenate([getattr(game, table) for game in games])
        self._game: Any = joined.on(device)
        self.draw, self._coins = games[0].draw, device is None and joined.distribution == "bernoulli"
        self._arms = place(np.arange(len(games) * joined.n_arms).reshape(len(games), -1), device)
        self._first = place(np.arange(len(games)) * joined.n_arms, device)
        self._best = None if joined.n_features else place(np.array([game.best_mean() for game in games]), device)

    def pay(self, rounds: Any, arms: Array) -> Array:
        if self._coins:  # The game's own rule, at a third of the cost for a small batch.
            return (rounds.noise < self._game.means[arms + self._first]).astype(float)
        return self._game.pay(rounds, arms + self._first)

    def regret(self, arms: Array, context: Array = None) -> Array:
        best = self._best
        if best is None:
            best = namespace(context).max(self._game.mean(self._arms, context[:, None]), axis=1)
        return best - self._game.mean(arms + self._first, context)


class InTurn:
    """Asks each instance for its own round, as rules that a user has written require."""

    def __init__(self, games: Sequence[Any]) -> None:
        self._games = [(game, slice(place, place + 1)) for place, game in enumerate(games)]

    def draw(self, stream: Stream, count: int) -> Any:
        return joined_rounds([game.draw(stream, 1) for game, _ in self._games], "concat")

    def pay(self, rounds: Any, arms: Array) -> Array:
        return namespace(arms).concat([game.pay(rounds.at(own), arms[own]) for game, own in self._games])

    def regret(self, arms: Array, context: Array = None) -> Array:
        parts = [game.regret(arms[own], None if context is None else context[own]) for game, own in self._games]
        return namespace(arms).concat(parts)


def joined_rounds(batches: Sequence[Any], how: str, axis: int = 0) -> Any:
    """One batch of rounds from several, whose parts are put together by "concat" or "stack"."""
    parts = zip(*batches, strict=True)
    return type(batches[0])(*(p[0] if p[0] is None else getattr(namespace(p[0]), how)(p, axis=axis) for p in parts))
