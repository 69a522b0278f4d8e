"""What agents that play the recursive numeral game step by step are told."""

from dataclasses import dataclass
from typing import Any

from lewisgym.baselines.message import MessageTask, StepwiseMessages


@dataclass(frozen=True)
class RecursiveNumeralTask(MessageTask):
    symbols: tuple[Any, ...]
    """Each of the speaker's choices stands for one of these: a number word, an operator, or None for the stop."""


@dataclass(frozen=True, kw_only=True)
class StepwiseNumerals(StepwiseMessages):
    def task(self, episode: Any, agent: str) -> RecursiveNumeralTask:
        return RecursiveNumeralTask(**vars(super().task(episode, agent)), symbols=episode.game.symbols)
