"""The methods of `ExemplarAgent`, tuned for compiled loops: they allocate nothing, and sum no counts.

A `table` is (meanings + 1, signals + 1): the counts n(m, s), with their totals in the last row and column.
Hearing is speaking on the transposed table. `weights` is room to work in, as long as the table's longer side.
"""

from typing import NamedTuple, Self

import numpy as np

from lewisgym.baselines.draws import below, locate, uniform
from lewisgym.baselines.naming.exemplar import ExemplarAgent
from lewisgym.jit import called, inlined


class ExemplarRules(NamedTuple):
    """These are the settings of an `ExemplarAgent`, as compiled code reads them."""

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

    @classmethod
    def of(cls, agent: ExemplarAgent) -> Self:
        modes = agent.choice == "wta", agent.production == "obverter", agent.reception == "obverter"
        inhibition = bool(agent.inhibit_homonyms), agent.inhibit_synonyms, agent.inhibition == "maximal"
        memory = agent.memory or 2**62
        return cls(agent.rule == "reinforcement", *modes, *inhibition, memory, agent.punish, agent.update_speaker)


def with_totals(counts: np.ndarray) -> np.ndarray:
    return np.block([[counts, counts.sum(1)[:, None]], [counts.sum(0), counts.sum()]])


@inlined
def learn(table: np.ndarray, meaning: int, signal: int, stores: bool, rules: ExemplarRules, rng: np.ndarray) -> bool:
    """Store the pair, or else punish it if the rules say so. Return whether the table may have changed."""
    if stores:
        _store(table, meaning, signal, rules, rng)
        return True
    if rules.punish and table[meaning, signal] > 0:
        _add(table, meaning, signal, -1)
        return True
    return False


@inlined
def _store(table: np.ndarray, meaning: int, signal: int, rules: ExemplarRules, rng: np.ndarray) -> None:
    _add(table, meaning, signal, 1)
    if rules.inhibit_homonyms:
        _inhibit(table.T, signal, meaning, rules.maximal, rng)
    if rules.inhibit_synonyms:
        _inhibit(table, meaning, signal, rules.maximal, rng)
    if table[-1, -1] > rules.memory:
        row = locate(table[:, -1], table.shape[0] - 1, below(rng, table[-1, -1]))
        _add(table, row, _by_count(table, row, rng), -1)


@called
def write_policy(table: np.ndarray, rules: ExemplarRules, policy: np.ndarray, weights: np.ndarray) -> None:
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
    """Return the chance of one answer, under direct choice from a row or column."""
    n = len(counts) - 1
    if not wta:
        return counts[answer] / counts[n] if counts[n] else 1 / n
    ties, beaten = 0, False
    for other in range(n):
        ties += counts[other] == counts[answer]
        beaten |= counts[other] > counts[answer]
    return (not beaten) / ties


@inlined
def choose(table: np.ndarray, cue: int, obverter: bool, wta: bool, rng: np.ndarray, weights: np.ndarray) -> int:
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
