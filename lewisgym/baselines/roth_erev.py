"""Urn learning in a signaling game (Roth and Erev 1995).

The speaker has an urn of words for each meaning, and the listener an urn of guesses for each word. Both draw in
proportion to the weights, which start equal, and add the reward to the weight of what they drew.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream
from lewisgym.baselines.draws import below, generators, locate, uniform
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.games.signaling import SignalingGame
from lewisgym.jit import compiled, inlined

MAX_ROUNDS = 10**11
ROUNDS_PER_DRAW = 2**15
ENTRIES_PER_DRAW = 2**19
"""Under noise, a round has a payoff for each guess or a number for each word."""
LIGHTEST = 1e-12
"""Punishment and forgetting leave this much of a weight, so that no urn is ever empty."""
HEAVIEST = 1e12


class Lesson(NamedTuple):
    """A weight gains `slope` × reward + `offset`, after its urn has shrunk to the share `kept`."""

    slope: float
    offset: float
    kept: float


@dataclass(frozen=True, kw_only=True)
class RothErev(Trainer):
    rounds: int = 1_000_000
    initial_weight: float = 1.0
    """With many meanings or words, a smaller one learns much sooner."""
    forgetting: float = 0.0
    """The share of its weights that an urn loses each time it is drawn from."""
    punishment: float = 0.0
    """What the worst reward takes from a weight. Better rewards take less, and the best nothing."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 16}

    def __post_init__(self) -> None:
        checks.whole("rounds", self.rounds, high=MAX_ROUNDS)
        checks.real("initial_weight", self.initial_weight, LIGHTEST, HEAVIEST)
        checks.real("forgetting", self.forgetting, high=1)
        checks.real("punishment", self.punishment, high=HEAVIEST)

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"rounds": rounds}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        # Weights cannot be negative, so where rewards can, they count from the lowest, as in Roth and Erev.
        worst, best = game.payoff.min(), game.payoff.max()
        fine = self.punishment / (best - worst) if best > worst else 0.0
        lesson = Lesson(float(1 + fine), float(-min(worst, 0) - fine * best), 1.0 - self.forgetting)
        intact = game.confusion(game.n_words).item(0) if game.channel_noise else 1.0
        outcomes = []
        for seed in block.wanted:
            outcomes.append(self._run(game, lesson, intact, seed))
            block.report(len(outcomes) / len(block.wanted))
        return outcomes

    def _run(self, game: SignalingGame, lesson: Lesson, intact: float, seed: int) -> Outcome:
        stream, rng = Stream(np.random.default_rng(seed)), generators([seed])[0]
        speaker = self.initial_weight * _urns(game.n_meanings, game.n_words)
        listener = self.initial_weight * _urns(game.n_words, game.n_meanings)
        noisy = game.perception_noise or game.channel_noise
        size = ENTRIES_PER_DRAW // max(game.n_meanings, game.n_words) if noisy else ROUNDS_PER_DRAW
        points, done, total = [], 0, 0.0
        for checkpoint in checkpoints(self.rounds):
            earned = 0.0
            for start in range(done, checkpoint, size):
                rounds = game.draw(stream, min(size, checkpoint - start))
                if rounds.seen is None:
                    payoffs, rows = game.payoff, rounds.target
                else:
                    payoffs, rows = game.payoffs(rounds), np.arange(len(rounds.target))
                earned += _play(speaker, listener, game.recognize(rounds), payoffs, rows, intact, lesson, rng)
            position = plane_position(game, _shares(speaker))
            points.append({"step": checkpoint, "reward": earned / (checkpoint - done), **position})
            done, total = checkpoint, total + earned
        scored = assessed(game, _shares(speaker), _shares(listener).T, as_columns(points))
        return Outcome({**scored.scores, "mean_reward": total / self.rounds}, scored.arrays, scored.curve)


def _urns(count: int, choices: int) -> np.ndarray:
    """(count, choices + 1) weights, with each urn's total last."""
    return np.tile([1.0] * choices + [choices], (count, 1))


def _shares(urns: np.ndarray) -> np.ndarray:
    return urns[:, :-1] / urns[:, :-1].sum(1, keepdims=True)


@compiled
def _play(
    speaker: np.ndarray,
    listener: np.ndarray,
    percepts: np.ndarray,
    payoffs: np.ndarray,
    rows: np.ndarray,
    intact: float,
    lesson: Lesson,
    rng: np.ndarray,
) -> float:
    """Play a round for each meaning perceived, paid from its row of `payoffs`. Returns the sum of the rewards.

    A word arrives with the chance `intact`, and otherwise as any other.
    """
    earned = 0.0
    for index, percept in enumerate(percepts):
        heard = word = _draw(speaker[percept], rng)
        if intact < 1 and uniform(rng) >= intact:
            heard = below(rng, len(listener) - 1)
            heard += heard >= word
        guess = _draw(listener[heard], rng)
        reward = payoffs[rows[index], guess]
        gain = lesson.slope * reward + lesson.offset
        _reinforce(speaker[percept], word, gain, lesson.kept)
        _reinforce(listener[heard], guess, gain, lesson.kept)
        earned += reward
    return earned


@inlined
def _draw(urn: np.ndarray, rng: np.ndarray) -> int:
    return locate(urn, len(urn) - 1, uniform(rng) * urn[-1])


@inlined
def _reinforce(urn: np.ndarray, choice: int, gain: float, kept: float) -> None:
    if kept == 1 and gain >= 0:
        urn[choice] += gain
        urn[-1] += gain
        return
    total = 0.0
    for option in range(len(urn) - 1):
        urn[option] = max(kept * urn[option] + gain * (option == choice), LIGHTEST)
        total += urn[option]
    urn[-1] = total
