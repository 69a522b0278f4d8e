"""The discrete-time two-population replicator dynamic, on a signaling game's tables.

From a uniformly random start, each word's share for a meaning, and each guess's share for a word, grows in
proportion to its expected reward against the other population. Both populations move at once.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.games.signaling import SignalingGame

MAX_STEPS = 10**8
ENTRIES_PER_BATCH = 2**14
NOISY_BATCHES, NOISY_BATCH_SIZE = 128, 2048
"""Perception noise leaves no closed form, so the expected rewards come from this fixed, seeded set of rounds."""
RAREST = 1e-100
"""No share falls below this: arithmetic near underflow is many times slower."""


@dataclass(frozen=True, kw_only=True)
class Replicator(Trainer):
    steps: int = 1000

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 64}

    def __post_init__(self) -> None:
        checks.whole("steps", self.steps, high=MAX_STEPS)

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        size = max(ENTRIES_PER_BATCH // (game.n_meanings * game.n_words), 1)
        # Fitness cannot be negative, so where rewards can, they count from the lowest. The fixed points stay.
        lowest = min(game.payoff.min(), 0)
        fitness = fitness_table(game, lowest)
        outcomes: list[Outcome] = []
        for start in range(0, len(block.wanted), size):
            outcomes += self._evolve(game, fitness, lowest, block.wanted[start : start + size])
            block.report(len(outcomes) / len(block.wanted))
        return outcomes

    def _evolve(self, game: SignalingGame, fitness: np.ndarray, lowest: float, seeds: tuple[int, ...]) -> list[Outcome]:
        shape = (2, game.n_meanings, game.n_words)
        starts = np.array([np.random.default_rng(seed).exponential(size=shape) for seed in seeds])
        speakers, listeners = _grown(starts[:, 0], 1, -1), _grown(starts[:, 1], 1, -2)
        confusion = game.confusion(game.n_words) if game.channel_noise else None
        points, done = [], 0
        for checkpoint in checkpoints(self.steps):
            for _ in range(checkpoint - done):
                speakers, listeners = step(speakers, listeners, fitness, confusion)
            heard = speakers if confusion is None else speakers @ confusion
            reward = (heard * (fitness @ listeners)).sum((-2, -1)) + lowest
            points.append({"reward": reward, **plane_position(game, speakers)})
            done = checkpoint
        curves = as_columns(points)
        return [
            assessed(game, *pair, {"step": checkpoints(self.steps)} | {name: curves[name][run] for name in curves})
            for run, pair in enumerate(zip(speakers, listeners, strict=True))
        ]


def step(
    speakers: np.ndarray, listeners: np.ndarray, fitness: np.ndarray, confusion: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """One generation of (..., meanings, words) tables. `fitness` is (meanings perceived, guesses)."""
    of_words, of_guesses = fitness @ listeners, fitness.T @ speakers
    if confusion is not None:
        of_words, of_guesses = of_words @ confusion.T, of_guesses @ confusion
    return _grown(speakers, of_words, -1), _grown(listeners, of_guesses, -2)


def _grown(shares: np.ndarray, fitness: np.ndarray | float, axis: int) -> np.ndarray:
    """Where every choice earns nothing, the shares stay."""
    offspring = shares * fitness
    total = offspring.sum(axis, keepdims=True)
    return np.maximum(np.divide(offspring, total, out=shares.copy(), where=total > 0), RAREST)


def fitness_table(game: SignalingGame, lowest: float) -> np.ndarray:
    """(meanings perceived, guesses) the chance of perceiving a meaning, times a guess's reward above `lowest`."""
    if not game.perception_noise:
        return game.need[:, None] * (game.payoff - lowest)
    stream = Stream(np.random.default_rng(1))  # Not the rounds that the result is scored on.
    sums = np.zeros_like(game.payoff)
    for _ in range(NOISY_BATCHES):
        rounds = game.draw(stream, NOISY_BATCH_SIZE)
        np.add.at(sums, game.recognize(rounds), game.payoffs(rounds) - lowest)
    return sums / (NOISY_BATCHES * NOISY_BATCH_SIZE)
