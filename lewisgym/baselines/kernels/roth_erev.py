"""The accelerator of `RothErev`: a speaker and a listener in one compiled loop."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lewisgym.arrays import Stream
from lewisgym.baselines.draws import below, generators, locate, uniform
from lewisgym.baselines.roth_erev import LIGHTEST
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import Block, Outcome, as_columns
from lewisgym.games.signaling import SignalingGame
from lewisgym.jit import compiled, inlined

ROUNDS_PER_CALL, CHOICES_PER_CALL = 2**15, 2**24
NOISY_CHOICES_PER_CALL = 2**19
"""Under noise, a round holds a payoff for each guess or a number for each word."""


class UrnRule(NamedTuple):
    """A weight gains `slope` × reward + `offset`, after its urn has shrunk to the share `kept`."""

    slope: float
    offset: float
    kept: float
    intact: float  # The chance that a word arrives as it was sent, and not as any other.


def train(trainer: Any, game: SignalingGame, block: Block) -> list[Outcome] | None:
    if game.overrides(SignalingGame, "family", "for_seed", "perceive", "recognize", "transmit"):
        return None
    settings, worst, best = trainer.defaults | trainer.options, game.reward_table.min(), game.reward_table.max()
    fine = settings["punishment"] / (best - worst) if best > worst else 0.0
    intact = game.confusion(game.n_words).item(0) if game.channel_noise else 1.0
    rule = UrnRule(float(1 + fine), float(-min(worst, 0) - fine * best), 1.0 - float(settings["forgetting"]), intact)
    first: dict[bytes, int] = {}  # Meanings that look alike share the urn of the first of them.
    urn_of = np.array([first.setdefault(row.tobytes(), meaning) for meaning, row in enumerate(game.features)])
    first.clear()
    tabled = not (game.perception_noise or game.channel_noise or game.overrides(SignalingGame, "draw"))
    widest = max(game.n_meanings, game.n_words)
    size = min(ROUNDS_PER_CALL, CHOICES_PER_CALL // widest) if tabled else NOISY_CHOICES_PER_CALL // widest
    outcomes: list[Outcome] = []
    for seed, rng in zip(block.wanted, generators(block.wanted), strict=True):
        speaker = _urns(game.n_meanings, game.n_words, settings["initial_weight"])
        listener = _urns(game.n_words, game.n_meanings, settings["initial_weight"])
        stream, points, done, total = Stream(np.random.default_rng(seed)), [], 0, 0.0
        for checkpoint in trainer.curve_steps(game):
            earned = 0.0
            for start in range(done, checkpoint, size):
                block.report((len(outcomes) + start / trainer.rounds) / len(block.wanted))
                rounds = game.draw(stream, min(size, checkpoint - start))
                paid = (game.reward_table, rounds.target) if tabled else (game.payoffs(rounds), np.arange(size))
                earned += play(speaker, listener, urn_of[game.recognize(rounds)], paid, rule, rng)
            position = plane_position(game, _shares(speaker[urn_of]))
            points.append({"step": checkpoint, "reward": earned / (checkpoint - done), **position})
            done, total = checkpoint, total + earned
        speaker, listener = _shares(speaker[urn_of]), _shares(listener).T
        scored = assessed(game, speaker, listener, as_columns(points))
        outcomes.append(replace(scored, scores={**scored.scores, "mean_reward": total / done}))
    return outcomes


def _urns(count: int, choices: int, weight: float) -> np.ndarray:
    """Return (count, choices + 1) weights, with each urn's total last."""
    return np.tile(float(weight) * np.array([1] * choices + [choices]), (count, 1))


def _shares(urns: np.ndarray) -> np.ndarray:
    return urns[:, :-1] / urns[:, :-1].sum(1, keepdims=True)


@compiled
def play(
    speaker: np.ndarray, listener: np.ndarray, percepts: np.ndarray, paid: Any, rule: UrnRule, rng: np.ndarray
) -> float:
    """Play a round for each percept, and return the total reward. `paid` is payoffs, and each round's row of them."""
    (payoffs, rows), earned = paid, 0.0
    for index, percept in enumerate(percepts):
        heard = word = locate(speaker[percept], len(listener), uniform(rng) * speaker[percept, -1])
        if rule.intact < 1 and uniform(rng) >= rule.intact:
            heard = below(rng, len(listener) - 1)
            heard += heard >= word
        guess = locate(listener[heard], len(speaker), uniform(rng) * listener[heard, -1])
        reward = payoffs[rows[index], guess]
        gain = rule.slope * reward + rule.offset
        _reinforce(speaker[percept], word, gain, rule.kept)
        _reinforce(listener[heard], guess, gain, rule.kept)
        earned += reward
    return earned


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
