"""How one exemplar learner speaks, hears and learns (Spike, Stadler, Kirby and Smith 2013).

Its `table` is (meanings + 1, signals + 1): the counts n(m, s), with their totals in the last row and column.
Hearing is speaking on the transposed table.
"""

from typing import NamedTuple

import numpy as np

from lewisgym.baselines.draws import below, locate, uniform
from lewisgym.jit import called, inlined


class Rules(NamedTuple):
    """The settings of `Exemplar`, as compiled code reads them."""

    reinforcement: bool
    wta: bool
    obverter_production: bool
    obverter_reception: bool
    inhibit_homonyms: bool
    inhibit_synonyms: bool
    maximal: bool
    memory: int
    punish: bool
    update_speaker: bool


def starting_table(n_meanings: int, n_signals: int, rules: Rules) -> np.ndarray:
    """Counts start at 1 under reinforcement, and at 0 otherwise."""
    ones = np.outer([1] * n_meanings + [n_meanings], [1] * n_signals + [n_signals])
    return ones.astype(np.int64) * rules.reinforcement


@inlined
def speak(table: np.ndarray, meaning: int, rules: Rules, rng: np.ndarray, weights: np.ndarray) -> int:
    """`weights` is room to work in, as long as the table's longer side."""
    return _choose(table, meaning, rules.obverter_production, rules.wta, rng, weights)


@inlined
def hear(table: np.ndarray, signal: int, rules: Rules, rng: np.ndarray, weights: np.ndarray) -> int:
    return _choose(table.T, signal, rules.obverter_reception, rules.wta, rng, weights)


@inlined
def hearer_learns(table: np.ndarray, meaning: int, signal: int, guess: int, rules: Rules, rng: np.ndarray) -> bool:
    """Whether the table may have changed. Reinforcement only uses whether the guess is the meaning."""
    if not rules.reinforcement or guess == meaning:
        store(table, meaning, signal, rules, rng)
        return True
    if rules.punish and table[guess, signal] > 0:
        _add(table, guess, signal, -1)
        return True
    return False


@inlined
def speaker_learns(table: np.ndarray, meaning: int, signal: int, success: bool, rules: Rules, rng: np.ndarray) -> bool:
    """Whether the table may have changed."""
    if rules.update_speaker and success:
        store(table, meaning, signal, rules, rng)
        return True
    if rules.update_speaker and rules.punish and table[meaning, signal] > 0:
        _add(table, meaning, signal, -1)
        return True
    return False


@inlined
def store(table: np.ndarray, meaning: int, signal: int, rules: Rules, rng: np.ndarray) -> None:
    _add(table, meaning, signal, 1)
    if rules.inhibit_homonyms:
        _inhibit(table.T, signal, meaning, rules.maximal, rng)
    if rules.inhibit_synonyms:
        _inhibit(table, meaning, signal, rules.maximal, rng)
    if table[-1, -1] > rules.memory:
        row = locate(table[:, -1], table.shape[0] - 1, below(rng, table[-1, -1]))
        _add(table, row, _by_count(table, row, rng), -1)


@called
def write_policy(table: np.ndarray, rules: Rules, policy: np.ndarray, weights: np.ndarray) -> None:
    """Fill (2, meanings × signals) with P(signal | meaning) and R(meaning | signal)."""
    n_meanings, n_signals = table.shape[0] - 1, table.shape[1] - 1
    for meaning in range(n_meanings):
        scale = 1 / weigh(table, meaning, rules.obverter_production, rules.wta, weights)
        for signal in range(n_signals):
            policy[0, meaning * n_signals + signal] = weights[signal] * scale
    for signal in range(n_signals):
        scale = 1 / weigh(table.T, signal, rules.obverter_reception, rules.wta, weights)
        for meaning in range(n_meanings):
            policy[1, meaning * n_signals + signal] = weights[meaning] * scale


@inlined
def weigh(table: np.ndarray, cue: int, obverter: bool, wta: bool, weights: np.ndarray) -> float:
    """Fill `weights` in proportion to the chance of each answer to a cue, and return their sum."""
    n = table.shape[1] - 1
    total = largest = 0.0
    for answer in range(n):
        weight = _chance(table[:, answer], cue, wta) if obverter else float(table[cue, answer])
        weights[answer] = weight
        total += weight
        largest = max(largest, weight)
    if wta or total == 0:
        total = 0.0
        for answer in range(n):
            weights[answer] = weights[answer] == largest
            total += weights[answer]
    return total


@inlined
def _chance(counts: np.ndarray, answer: int, wta: bool) -> float:
    """Of one answer, under direct choice from a row or column."""
    n = len(counts) - 1
    if not wta:
        return counts[answer] / counts[n] if counts[n] else 1 / n
    ties, beaten = 0, False
    for other in range(n):
        ties += counts[other] == counts[answer]
        beaten |= counts[other] > counts[answer]
    return (not beaten) / ties


@inlined
def _choose(table: np.ndarray, cue: int, obverter: bool, wta: bool, rng: np.ndarray, weights: np.ndarray) -> int:
    if not obverter and not wta and table[cue, -1]:
        return _by_count(table, cue, rng)
    total = weigh(table, cue, obverter, wta, weights)
    return locate(weights, table.shape[1] - 1, uniform(rng) * total)


@inlined
def _by_count(table: np.ndarray, row: int, rng: np.ndarray) -> int:
    return locate(table[row], table.shape[1] - 1, below(rng, table[row, -1]))


@inlined
def _inhibit(table: np.ndarray, row: int, kept: int, maximal: bool, rng: np.ndarray) -> None:
    """Delete from the rivals of a cell: the others in its row."""
    own, rivals = table[row, kept], table[row, -1] - table[row, kept]
    table[row, kept] = 0
    if maximal:
        for column in range(table.shape[1] - 1):
            _add(table, row, column, -min(table[row, column], 1))
    else:
        _add(table, row, locate(table[row], table.shape[1] - 1, below(rng, rivals)), -min(rivals, 1))
    table[row, kept] = own


@inlined
def _add(table: np.ndarray, row: int, column: int, amount: int) -> None:
    table[row, column] += amount
    table[row, -1] += amount
    table[-1, column] += amount
    table[-1, -1] += amount
