"""Tells whether a population's accuracy is exactly 1, with no rounding, in constant amortized time.

It is below 1 for as long as there is a dispute: a speaker who may use a signal for a meaning, and a neighbor who
may take it for another. One dispute is kept, and it is looked at again only when one of its two agents changes.
"""

from typing import NamedTuple

import numpy as np

from lewisgym.baselines.kernels.exemplar_tables import ExemplarRules, weigh
from lewisgym.games.network import Network
from lewisgym.jit import called, inlined


class Dispute(NamedTuple):
    speaker: int  # -1 if there is no dispute.
    hearer: int
    meaning: int
    signal: int


@inlined
def persists(dispute: Dispute, tables: np.ndarray, rules: ExemplarRules, weights: np.ndarray) -> bool:
    speaker, hearer, meaning, signal = dispute
    if rules.obverter_production or rules.wta:
        weigh(tables[speaker], meaning, rules.obverter_production, rules.wta, weights)
        may_use = weights[signal] > 0
    else:
        may_use = (tables[speaker, meaning, signal] > 0) | (tables[speaker, meaning, -1] == 0)
    return may_use & _may_mistake(tables[hearer], meaning, signal, rules, weights)


@called
def find_dispute(
    last: Dispute, tables: np.ndarray, network: Network, rules: ExemplarRules, room: np.ndarray
) -> Dispute:
    """Search on from the last dispute. `room` is (3, the tables' longer side)."""
    n, n_meanings, n_signals = len(tables), tables.shape[1] - 1, tables.shape[2] - 1
    weights, speech, users = room[0], room[1], room[2]
    on_graph = len(network.speakers) > 0
    for meanings_done in range(n_meanings):
        meaning = (last.meaning + meanings_done) % n_meanings
        users.fill(0)
        for speakers_done in range(n):
            speaker = (last.speaker + speakers_done) % n
            weigh(tables[speaker], meaning, rules.obverter_production, rules.wta, speech)
            for signal in range(n_signals):
                # Without a graph, two users of a signal have everyone as a hearer between them.
                if speech[signal] == 0 or (users[signal] == 2 and not on_graph):
                    continue
                users[signal] += 1
                low, high = (network.starts[speaker], network.starts[speaker + 1]) if on_graph else (1, n)
                for index in range(low, high):
                    hearer = network.speakers[index] if on_graph else (speaker + index) % n
                    if _may_mistake(tables[hearer], meaning, signal, rules, weights):
                        return Dispute(speaker, hearer, meaning, signal)
    return Dispute(-1, -1, 0, 0)


@inlined
def _may_mistake(table: np.ndarray, meaning: int, signal: int, rules: ExemplarRules, weights: np.ndarray) -> bool:
    if not rules.obverter_reception and not rules.wta and table[-1, signal]:
        return table[meaning, signal] < table[-1, signal]
    return weigh(table.T, signal, rules.obverter_reception, rules.wta, weights) > weights[meaning]
