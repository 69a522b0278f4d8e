"""The discrete-time two-population replicator dynamic, on a signaling game's tables."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.games.signaling import SignalingGame

ENTRIES_PER_BATCH = 2**14
SAMPLED_BATCHES, SAMPLED_BATCH_SIZE = 128, 2048
"""Where rounds leave no closed form, the expected rewards come from this fixed, seeded set of them."""
RAREST = 1e-100
"""No share falls below this: arithmetic near underflow is many times slower."""


@dataclass(frozen=True, kw_only=True)
class Replicator(Trainer):
    """Each word's share for a meaning, and each guess's share for a word, grows with its expected reward.

    `speakers` and `listeners` are (runs, meanings, words): S(word | meaning) and L(meaning | word).
    """

    steps: int = 1000

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 64}

    def __post_init__(self) -> None:
        checks.whole("steps", self.steps, high=10**8)

    def start(self, game: SignalingGame, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return one run's first speaker and listener, (meanings, words) each: uniformly random shares."""
        speaker, listener = rng.exponential(size=(2, game.n_meanings, game.n_words))
        return speaker / speaker.sum(1, keepdims=True), listener / listener.sum(0)

    def step(
        self, speakers: np.ndarray, listeners: np.ndarray, fitness: np.ndarray, confusion: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Move both populations on by a generation. `confusion` is (words, words), or None with no channel noise."""
        of_words, of_guesses = _product(fitness, listeners), _product(fitness.T, speakers)
        if confusion is not None:
            of_words, of_guesses = of_words @ confusion.T, of_guesses @ confusion
        return self.grow(speakers, of_words, -1), self.grow(listeners, of_guesses, -2)

    def grow(self, shares: np.ndarray, fitness: np.ndarray, axis: int) -> np.ndarray:
        """Return the next shares of the choices that compete along `axis`. Where none earns anything, they stay."""
        offspring = shares * fitness
        total = offspring.sum(axis, keepdims=True)
        np.copyto(offspring, shares, where=total <= 0)
        offspring /= np.where(total > 0, total, 1)
        return np.maximum(offspring, RAREST, out=offspring)

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        # Fitness cannot be negative, so where rewards can, they count from the lowest. The fixed points stay.
        lowest = min(game.reward_table.min(), 0)
        fitness, confusion = fitness_table(game, lowest), game.confusion(game.n_words) if game.channel_noise else None
        # A subclass's step might mix the runs of a batch, so it gets one at a time.
        size = max(ENTRIES_PER_BATCH // (game.n_meanings * game.n_words), 1) if type(self) is Replicator else 1
        steps, outcomes = checkpoints(self.steps), []
        for first in range(0, len(block.wanted), size):
            rngs = map(np.random.default_rng, block.wanted[first : first + size])
            speakers, listeners = map(np.array, zip(*(self.start(game, rng) for rng in rngs), strict=True))
            points: list[dict[str, np.ndarray]] = []
            for step in range(1, self.steps + 1):
                speakers, listeners = self.step(speakers, listeners, fitness, confusion)
                if step == steps[len(points)]:
                    heard = speakers if confusion is None else speakers @ confusion
                    reward = (heard * _product(fitness, listeners)).sum((-2, -1)) + lowest
                    points.append({"reward": reward, **plane_position(game, speakers)})
                block.report((first + len(speakers) * step / self.steps) / len(block.wanted))
            curves = as_columns(points)
            for run, pair in enumerate(zip(speakers, listeners, strict=True)):
                outcomes.append(assessed(game, *pair, {"step": steps} | {name: curves[name][run] for name in curves}))
        return outcomes


def _product(fitness: np.ndarray, tables: np.ndarray) -> np.ndarray:
    """Return `fitness @ tables`, in time linear in the tables where only the right guess is paid."""
    diagonal = fitness.diagonal()
    return diagonal[:, None] * tables if np.count_nonzero(fitness) == np.count_nonzero(diagonal) else fitness @ tables


def fitness_table(game: SignalingGame, lowest: float) -> np.ndarray:
    """Return the chance of perceiving a meaning times a guess's reward above `lowest`, as (meanings, guesses)."""
    if not game.perception_noise and not game.overrides(SignalingGame, "draw", "recognize"):
        return game.need[:, None] * (game.reward_table - lowest)
    stream = Stream(np.random.default_rng(1))  # Not the rounds that the result is scored on.
    sums = np.zeros_like(game.payoff)
    for _ in range(SAMPLED_BATCHES):
        rounds = game.draw(stream, SAMPLED_BATCH_SIZE)
        np.add.at(sums, game.recognize(rounds), game.payoffs(rounds) - lowest)
    return sums / (SAMPLED_BATCHES * SAMPLED_BATCH_SIZE)
