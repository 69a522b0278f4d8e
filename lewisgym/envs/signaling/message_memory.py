"""Noticing a listener with memory in the message game, where each whole message counts as a word."""

from typing import Any

import numpy as np

from lewisgym.envs.signaling.memory import MARGIN, MemoryCheck, ReferenceMemoryCheck
from lewisgym.games.contexts import pick, position_of
from lewisgym.games.message import MessageRules
from lewisgym.metrics.listeners import distinct


def memory_check(game: MessageRules, copies: int = 1) -> MemoryCheck:
    return (PointingMemoryCheck if game.context_size else NamingMemoryCheck)(game, copies)


class WholeMessages(MemoryCheck):
    def _judge(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> None:
        super()._judge(rounds, distinct(self.game.transmit(rounds, words))[1], guesses)


class NamingMemoryCheck(WholeMessages):
    """It goes by the share of the attributes that are right, whatever the game pays."""

    def _keys(self, rounds: Any, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return words, words

    def _pay_in(self, others: Any, rounds: Any, guesses: np.ndarray) -> np.ndarray:
        return (self.game.answer(others) == guesses).mean(-1)

    def _too_few_words(self, rounds: Any, words: np.ndarray, guesses: np.ndarray) -> bool:
        """A message brings one value of each attribute, which is right at most as often as the commonest value."""
        commonest = [np.bincount(values).max() for values in self.game.answer(rounds).T]
        best = np.minimum(np.bincount(words)[:, None], commonest).sum(0).mean() / len(words)
        return self._pay_in(rounds, rounds, guesses).mean() > best + 2 * MARGIN


class PointingMemoryCheck(WholeMessages, ReferenceMemoryCheck):
    def _may_probe(self) -> bool:
        return not (self.game.fills_contexts or self.game.overrides(MessageRules, "draw"))

    def _pay_in(self, others: Any, rounds: Any, guesses: np.ndarray) -> np.ndarray:
        return self.game.succeeds(others, position_of(pick(rounds.context, guesses), others.context))
