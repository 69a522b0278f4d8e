"""The accelerator of `MinimalAgent`: a whole population in one compiled loop."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym.baselines.draws import below, generators
from lewisgym.baselines.kernels.meetings import DRAWN_HERE, meet
from lewisgym.baselines.naming.outcomes import curve_steps
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.games.minimal_naming import MinimalNamingGame
from lewisgym.games.network import Network
from lewisgym.jit import compiled, inlined

FIRST_CAPACITY = 8
RESERVE = 4  # A step takes at most so much of the pool per agent: one inventory doubling until it holds all words.
WORDS_PER_CALL, WORDS_PER_MEETING = 10**9, 1000
"""A call returns after the work of searching so many words, for Python to report progress and see an interrupt."""
START, SIZE, CAPACITY = range(3)
STEP, POINT, USED, WORDS, DISTINCT, PEAK, CONVERGED = range(7)


class Inventories(NamedTuple):
    pool: np.ndarray
    """All inventories lie in this one array. One that is full moves to its unused end, with twice the capacity."""
    spans: np.ndarray
    """(agents + 1, 3) holds the START, SIZE and CAPACITY of each member's inventory, and then the newcomer's."""
    holders: np.ndarray
    """(agents,) counts the holders of each word."""
    state: np.ndarray  # STEP and the other counters.


def train(trainer: Any, game: MinimalNamingGame, block: Block) -> list[Outcome] | None:
    if trainer.seats or game.overrides(MinimalNamingGame, *DRAWN_HERE):
        return None
    n, exposures, steps, outcomes = game.n_agents, game.exposures * game.vertical, curve_steps(game), []
    empty = np.arange(n + 1)[:, None] * [FIRST_CAPACITY, 0, 0] + [0, 0, FIRST_CAPACITY]
    pool = np.zeros(4 * FIRST_CAPACITY * (n + 1), np.int32)
    for done, rng in enumerate(generators(block.wanted)):
        spans, holders, state = empty.copy(), np.zeros(n, np.int32), np.zeros(7, np.int64)
        state[USED], curve = FIRST_CAPACITY * (n + 1), np.zeros((2, len(steps)), np.int64)
        while not state[CONVERGED] and state[STEP] < game.horizon:
            if state[USED] + RESERVE * n > len(pool):
                pool.resize(len(pool) + len(pool) // 8 + RESERVE * n, refcheck=False)
            _advance(Inventories(pool, spans, holders, state), game.network, exposures, rng, steps, curve)
            # Checkpoints grow by a factor, so their share moves even in a run that ends long before its horizon.
            block.report((done + (1 if state[CONVERGED] else state[POINT] / len(steps))) / len(block.wanted))
        alone = pool[spans[:n, START][spans[:n, SIZE] == 1]]
        scores = {
            "converged_at": float(state[STEP]) if state[CONVERGED] else np.nan,
            "peak_words": state.item(PEAK),
            "words": state.item(WORDS),
            "distinct_words": state.item(DISTINCT),
            "consensus": np.bincount(alone, minlength=1).max().item() / n,
        }
        words, distinct = curve[:, : state[POINT]]
        outcomes.append(Outcome(scores, {}, {"step": steps[: len(words)], "words": words, "distinct_words": distinct}))
    return outcomes


@compiled
def _advance(
    inventories: Inventories, network: Network, exposures: int, rng: np.ndarray, steps: np.ndarray, curve: np.ndarray
) -> None:
    """Play until the run ends, the pool runs low, or it is time to return to Python."""
    pool, spans, holders, state = inventories
    n, vertical, work = len(holders), exposures > 0, 0
    while work < WORDS_PER_CALL and state[USED] + RESERVE * n <= len(pool):
        vacancy = state[STEP] % n if vertical else -1
        for _ in range(max(exposures, 1)):
            speaker, hearer = meet(rng, network, n, vacancy)
            hearer = n if vertical else hearer
            work += WORDS_PER_MEETING + spans[hearer, SIZE]
            _interact(inventories, spans[speaker], spans[hearer], speaker, rng)
        if vertical:
            _discard(inventories, spans[vacancy])
            for column in range(3):
                spans[vacancy, column], spans[n, column] = spans[n, column], spans[vacancy, column]
        state[STEP] += 1
        state[PEAK] = max(state[PEAK], state[WORDS])
        state[CONVERGED] = state[DISTINCT] == 1 and state[WORDS] == n
        if state[CONVERGED] or state[STEP] == steps[state[POINT]]:
            curve[0, state[POINT]], curve[1, state[POINT]] = state[WORDS], state[DISTINCT]
            state[POINT] += 1
        if state[CONVERGED] or state[POINT] == len(steps):
            return


@inlined
def _interact(inventories: Inventories, speaker: np.ndarray, hearer: np.ndarray, new: int, rng: np.ndarray) -> None:
    """Let two agents meet, given by their spans. `new` is the word that the speaker may invent."""
    if speaker[SIZE] == 0:
        _add(inventories, speaker, new)
    word = inventories.pool[speaker[START] + below(rng, speaker[SIZE])]
    known, found = inventories.pool[hearer[START] :], 0
    for index in range(hearer[SIZE]):  # With no early exit, it is vectorized.
        found += known[index] == word
    if found:
        _discard(inventories, speaker)
        _discard(inventories, hearer)
        _add(inventories, speaker, word)
    _add(inventories, hearer, word)


@inlined
def _add(inventories: Inventories, span: np.ndarray, word: int) -> None:
    pool, _, holders, state = inventories
    if span[SIZE] == span[CAPACITY]:
        for index in range(span[SIZE]):
            pool[state[USED] + index] = pool[span[START] + index]
        span[START], span[CAPACITY] = state[USED], 2 * span[CAPACITY]
        state[USED] += span[CAPACITY]
    pool[span[START] + span[SIZE]] = word
    span[SIZE] += 1
    state[WORDS] += 1
    state[DISTINCT] += holders[word] == 0
    holders[word] += 1


@inlined
def _discard(inventories: Inventories, span: np.ndarray) -> None:
    pool, _, holders, state = inventories
    lost = 0
    for word in pool[span[START] : span[START] + span[SIZE]]:
        holders[word] -= 1
        lost += holders[word] == 0
    state[WORDS] -= span[SIZE]
    state[DISTINCT] -= lost
    span[SIZE] = 0
