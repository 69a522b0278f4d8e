"""The minimal naming game in play. The game keeps the inventories, so its scores are exact for any agent."""

import math
from collections import Counter
from typing import Any

import numpy as np

from lewisgym.envs.naming.episode import PopulationEpisode, feedback
from lewisgym.envs.relabeling import Vocabulary
from lewisgym.evaluation.trackers.population import InventoryTracker
from lewisgym.games.minimal_naming import MinimalNamingGame
from lewisgym.games.population import HIDDEN, SPEAKS
from lewisgym.games.signaling import spectrum

PICTURE_SIDE = 256


def word_of(observation: np.ndarray) -> int:
    """Return the word heard or, for a speaker, a word that is its own to invent."""
    return sum(1 << position for position, bit in enumerate(observation[:-4].tolist()) if bit)


class MinimalNamingEpisode(PopulationEpisode):
    """A population agrees on one name.

    Description:
        Two agents meet, and the speaker says a word, which joins its inventory. If the hearer holds the word,
        both discard all others.
    Actions:
        A word for the speaker; there are as many as agents. A hearer who lacks the word adds it with an even
        action, and refuses it with an odd one.
    Observations:
        A word's binary digits, lowest first, since a one-hot vector would grow with the population; and the four
        flags. The hearer sees the word said, and the speaker its own number: a word that is its own to invent.
    Rewards:
        Both get 1 if the hearer held the word. `info` holds that as `success`; its `meaning` is always -1.
    End:
        All are truncated after `horizon` steps.
    """

    def __init__(self, game: MinimalNamingGame) -> None:
        digits = (game.n_possible_agents - 1).bit_length()
        super().__init__(game, digits, game.n_possible_agents, 1)
        self._digits = (np.arange(game.n_possible_agents)[:, None] >> np.arange(digits) & 1).astype(np.float32)

    def reset(self) -> None:
        super().reset()
        self.inventories: list[set[int]] = [set() for _ in range(self.game.n_possible_agents)]
        self.holders: Counter[int] = Counter()
        """It counts the agents who hold each word that is in use."""
        self.words = self.peak_words = 0
        self.converged_at = math.nan

    def consensus(self) -> float:
        """Return the largest share of the members who hold the same word and no other."""
        newcomer = self.hearer if self._vertical and self.turn else None
        alone = Counter(
            min(held) for agent, held in enumerate(self.inventories) if len(held) == 1 and agent != newcomer
        )
        return max(alone.values(), default=0) / self.game.n_agents

    def vocabularies(self, agent: str) -> list[Vocabulary]:
        return [Vocabulary(self.n_actions, [0], range(self.n_actions), SPEAKS, binary=True)]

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
        return success, float(self.game.pay(bool(success))), feedback(HIDDEN, success), feedback(HIDDEN, success)

    def _end_step(self) -> None:
        if self._vertical:
            self._discard((self.steps - 1) % self.game.n_possible_agents, but=HIDDEN)
        self.peak_words = max(self.peak_words, self.words)
        if len(self.holders) == 1 and self.words == self.game.n_agents and math.isnan(self.converged_at):
            self.converged_at = float(self.steps)

    def _add(self, agent: int, word: int) -> None:
        if word not in self.inventories[agent]:
            self.inventories[agent].add(word)
            self.holders[word] += 1
            self.words += 1

    def _discard(self, agent: int, but: int) -> None:
        for word in self.inventories[agent] - {but}:
            self.words -= 1
            self.holders[word] -= 1
            if not self.holders[word]:
                del self.holders[word]
        self.inventories[agent] &= {but}

    def tracker(self, window: int | None) -> InventoryTracker:
        return InventoryTracker(self, window)

    def render(self, mode: str) -> Any:
        """The picture has a square per agent: in its word's color, white with none, and gray with several."""
        if mode == "ansi":
            return f"step {self.steps}: {self.words} words held, {len(self.holders)} distinct"
        side, palette = math.isqrt(len(self.inventories) - 1) + 1, spectrum(len(self.inventories))
        squares = np.ones((side * side, 3))
        for agent, held in enumerate(self.inventories):
            if held:
                squares[agent] = palette[min(held)] if len(held) == 1 else 0.6
        zoom = -(-PICTURE_SIDE // side)
        return (255 * squares).round().astype(np.uint8).reshape(side, side, 3).repeat(zoom, 0).repeat(zoom, 1)
