"""The listener who knows a language, and makes the best of what it hears."""

import functools
from typing import Any

import numpy as np

from lewisgym.games.message import MessageRounds, MessageRules

ENTRIES_AT_ONCE, MOST_PAIRS = 2**21, 2**24
LEAST_NOISE = 1e-9
"""Even without noise a message that nobody says is answered, as the nearest one that somebody does."""


class BestResponse:
    """A function from (n, positions) messages and (n, context_size) contexts, or None, to guesses.

    It makes the whole guess right most often or, `for_reward`, earns the most. The two differ only where a reward is
    a share or the game's own. It expects the game's `symbol_noise`, unless another `noise` is given.
    """

    def __init__(
        self, game: MessageRules, language: np.ndarray, for_reward: bool = False, noise: float | None = None
    ) -> None:
        self.game, self._played = game, np.flatnonzero(game.need if game.context_size else game.played_need)
        self._language, self._need = language, game.played_need[self._played]
        self._noise = game.symbol_noise if noise is None else noise
        affordable = game.context_size or len(self._played) ** 2 <= MOST_PAIRS
        self._own_pay = for_reward and affordable and game.overrides(MessageRules, "pay", "succeeds", "answer")
        self._by_attribute = for_reward and game.reward == "share" and not self._own_pay

    def __call__(self, heard: np.ndarray, context: np.ndarray | None = None) -> np.ndarray:
        if context is not None:
            return self._point(heard, context)
        guesses, unknown = np.zeros((len(heard), self.game.n_attributes), np.int64), np.arange(len(heard))
        if not (self._noise or self._own_pay):
            known, answers = self._dictionary
            keys = as_keys(heard)
            place = known.searchsorted(keys).clip(max=len(known) - 1)
            guesses, unknown = answers[place], np.flatnonzero(known[place] != keys)
        size = max(ENTRIES_AT_ONCE // len(self._played), 1)
        for start in range(0, len(unknown), size):
            chunk = unknown[start : start + size]
            guesses[chunk] = self._name(self._fit(heard[chunk], self._language[self._played]) * self._need)
        return guesses

    def _fit(self, heard: np.ndarray, said: np.ndarray) -> np.ndarray:
        """(n, candidates) in proportion to the chance that each candidate's message arrives as each one heard."""
        noise, n_symbols = max(self._noise, LEAST_NOISE), self.game.n_symbols
        wrong = differences(heard[:, None], said)
        other_length = (heard >= 0).sum(-1)[:, None] != (said >= 0).sum(-1)
        ratios = (noise / (n_symbols * (1 - noise) + noise)) ** np.arange(heard.shape[1] + 1)
        wrong += other_length * np.int16(heard.shape[1] + 1)
        # Noise never changes a length, so another one counts only where nobody says this one.
        same = ~other_length | other_length.all(1, keepdims=True)
        return ratios.take(wrong - wrong.min(1, keepdims=True), mode="clip") * same

    def _point(self, heard: np.ndarray, context: np.ndarray) -> np.ndarray:
        game, said = self.game, self._language[context]
        weights = self._fit(heard, said) * (1e-300 + (game.played_need[context] > 0))
        if not self._own_pay:
            return weights.argmax(1)
        positions, earned = range(game.context_size), np.zeros(context.shape)
        for target in positions:
            rounds = MessageRounds(context[:, target], context)
            for guess in positions:
                earned[:, guess] += weights[:, target] * game.pay(rounds, said[:, target], np.full(len(said), guess))
        return earned.argmax(1)

    def _name(self, weights: np.ndarray) -> np.ndarray:
        """(n, attributes) the best guesses under (n, meanings in play) weights."""
        return np.hstack([answers[(weights @ worth).argmax(1)] for answers, worth in self._worth])

    @functools.cached_property
    def _parts(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each part of a guess that is chosen on its own: its distinct answers, and each meaning's right one."""
        table = self.game.attributes[self._played]
        parts = np.hsplit(table, table.shape[1] if self._by_attribute else 1)
        return [(part[first], kind) for part in parts for first, kind in [distinct(part)]]

    @functools.cached_property
    def _worth(self) -> list[tuple[np.ndarray, Any]]:
        """For each such part: its answers, and (meanings in play, answers) what each is worth."""
        from scipy import sparse

        if not self._own_pay:
            return [(answers, sparse.eye_array(len(answers), format="csr")[kind]) for answers, kind in self._parts]
        rounds, said = MessageRounds(self._played), self._language[self._played]
        answers = self.game.attributes[distinct(self.game.attributes)[0]]
        return [(answers, np.column_stack([self.game.pay(rounds, said, np.tile(a, (len(said), 1))) for a in answers]))]

    @functools.cached_property
    def _dictionary(self) -> tuple[np.ndarray, np.ndarray]:
        """The messages in use as sorted keys, and the best guess at each."""
        known, message = np.unique(as_keys(self._language[self._played]), return_inverse=True)
        guesses = []
        for answers, kind in self._parts:
            cells, cell = np.unique(message * len(answers) + kind, return_inverse=True)
            best_first = cells[np.lexsort((-np.bincount(cell, self._need), cells // len(answers)))]
            guesses.append(answers[best_first[np.unique(cells // len(answers), return_index=True)[1]] % len(answers)])
        return known, np.hstack(guesses)


def differences(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(...) the number of positions in which (..., positions) messages differ."""
    count = np.zeros(np.broadcast_shapes(first.shape, second.shape)[:-1], np.int16)
    for position in range(first.shape[-1]):
        count += first[..., position].astype(np.int16) != second[..., position].astype(np.int16)
    return count


def as_keys(table: np.ndarray) -> np.ndarray:
    """(rows,) a value for each row of small whole numbers, by which rows sort and compare quickly."""
    return np.ascontiguousarray(table + 2, ">u2").view(f"S{2 * table.shape[1]}")[:, 0]


def distinct(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each kind, and (rows,) each row's kind."""
    return np.unique(as_keys(table), return_index=True, return_inverse=True)[1:]
