"""The minimal naming game's engine. The game keeps the inventories, so its scores are exact for any agent."""

import math
from collections import Counter
from typing import Any

import numpy as np

from lewisgym.envs.naming.match import HIDDEN, PopulationMatch, feedback
from lewisgym.games.minimal_naming import MinimalNamingGame
from lewisgym.games.signaling import spectrum

PICTURE_SIDE = 256


def word_of(observation: np.ndarray) -> int:
    """The word heard; for a speaker, a word that is its own to invent."""
    return sum(1 << position for position, bit in enumerate(observation[:-4].tolist()) if bit)


class MinimalMatch(PopulationMatch):
    """The cue is a word's binary digits, lowest first: a one-hot vector would grow with the population."""

    def __init__(self, game: MinimalNamingGame) -> None:
        digits = (game.n_seats - 1).bit_length()
        super().__init__(game, digits, game.n_seats, 1)
        self._digits = (np.arange(game.n_seats)[:, None] >> np.arange(digits) & 1).astype(np.float32)

    def start(self, rng: np.random.Generator) -> None:
        super().start(rng)
        self.inventories: list[set[int]] = [set() for _ in range(self.game.n_seats)]
        self.holders: Counter[int] = Counter()
        """How many seats hold each word that is in use."""
        self.words = self.peak_words = 0
        self.converged_at = math.nan

    def consensus(self) -> float:
        """The largest share of the members who hold the same word and no other."""
        newcomer = self.hearer if self._vertical and not self.over else None
        alone = Counter(min(held) for seat, held in enumerate(self.inventories) if len(held) == 1 and seat != newcomer)
        return max(alone.values(), default=0) / self.game.n_agents

    def _write_cue(self, observation: np.ndarray) -> None:
        observation[:-4] = self._digits[self.speaker if self.signal is None else self.signal]

    def _say(self, action: int) -> int:
        self._add(self.speaker, action)
        return action

    def _answer(self, action: int) -> tuple[Any, ...]:
        word: Any = self.signal
        success = int(word in self.inventories[self.hearer])
        if success:
            self._discard(self.speaker, but=word)
            self._discard(self.hearer, but=word)
        elif action % 2 == 0:
            self._add(self.hearer, word)
        return success, float(success), feedback(HIDDEN, success), feedback(HIDDEN, success)

    def _end_step(self) -> None:
        if self._vertical:
            self._discard((self.steps - 1) % self.game.n_seats, but=HIDDEN)
        self.peak_words = max(self.peak_words, self.words)
        if len(self.holders) == 1 and self.words == self.game.n_agents and math.isnan(self.converged_at):
            self.converged_at = float(self.steps)

    def _add(self, seat: int, word: int) -> None:
        if word not in self.inventories[seat]:
            self.inventories[seat].add(word)
            self.holders[word] += 1
            self.words += 1

    def _discard(self, seat: int, but: int) -> None:
        for word in self.inventories[seat] - {but}:
            self.words -= 1
            self.holders[word] -= 1
            if not self.holders[word]:
                del self.holders[word]
        self.inventories[seat] &= {but}

    def render(self, mode: str | None) -> Any:
        """The picture has a square per seat: in its word's color, white with none, and gray with several."""
        if mode == "ansi":
            return f"step {self.steps}: {self.words} words held, {len(self.holders)} distinct"
        if mode is None:
            return None
        side, palette = math.isqrt(len(self.inventories) - 1) + 1, spectrum(len(self.inventories))
        squares = np.ones((side * side, 3))
        for seat, held in enumerate(self.inventories):
            if held:
                squares[seat] = palette[min(held)] if len(held) == 1 else 0.6
        zoom = -(-PICTURE_SIDE // side)
        return (255 * squares).round().astype(np.uint8).reshape(side, side, 3).repeat(zoom, 0).repeat(zoom, 1)
