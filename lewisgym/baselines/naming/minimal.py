"""The minimal naming game's learner (Baronchelli, Felici, Loreto, Caglioti and Steels 2006).

An inventory is the first `size` entries of an array.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym.baselines.draws import below, generators
from lewisgym.baselines.naming.meetings import meet
from lewisgym.baselines.naming.outcomes import curve_steps
from lewisgym.baselines.naming.tasks import PopulationTask
from lewisgym.baselines.trainer import Block, Outcome, Trainer
from lewisgym.envs.naming.inventories import word_of
from lewisgym.games.minimal_naming import MinimalNamingGame
from lewisgym.games.network import Network
from lewisgym.games.population import HEARS, NEWCOMER, SPEAKS
from lewisgym.jit import compiled, inlined

FIRST_ROOM = 8
INTERACTIONS_PER_CALL = 10**7
START, SIZE, ROOM = range(3)
"""The columns of `shelves`, which say where in one pool each agent's inventory is."""
STEP, POINT, USED, WORDS, DISTINCT, PEAK, CONVERGED = range(7)
"""The entries of a run's `state`."""


@compiled
def utter(inventory: np.ndarray, size: int, invention: int, rng: np.ndarray) -> int:
    """A random word of the inventory; if it is empty, the invention, which then starts it."""
    if size == 0:
        inventory[0] = invention
    return inventory[below(rng, size)]


@compiled
def update(inventory: np.ndarray, size: int, word: int, success: bool) -> int:
    """Keep only the word after a success, or add it after failing to know it. Returns the new size."""
    at = 0 if success else size
    inventory[at] = word
    return at + 1


class MinimalAgent:
    """One learner, with the methods of an outside agent."""

    def __init__(self, task: PopulationTask, seed: int) -> None:
        self._inventory, self._size = np.zeros(FIRST_ROOM, np.int32), 0
        self._rng = generators([seed])[0]

    def act(self, observation: np.ndarray) -> int:
        if observation[NEWCOMER]:
            self._size = 0
        if not observation[SPEAKS]:
            return 0
        word = utter(self._inventory, self._size, word_of(observation), self._rng)
        self._size = max(self._size, 1)
        return word

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        success = bool(info["success"] == 1)
        if observation[HEARS] or (observation[SPEAKS] and success):
            if self._size == len(self._inventory):
                self._inventory = np.tile(self._inventory, 2)
            word = word_of(observation) if observation[HEARS] else int(action)
            self._size = update(self._inventory, self._size, word, success)


@dataclass(frozen=True, kw_only=True)
class Minimal(Trainer):
    block_sizes: ClassVar[dict[str, int]] = {"cpu": 256}

    def train(self, game: MinimalNamingGame, block: Block) -> list[Outcome]:
        outcomes, steps = [], curve_steps(game)
        for rng in generators(block.wanted):
            outcomes.append(_run(game, steps, rng))
            block.report(len(outcomes) / len(block.wanted))
        return outcomes


def _run(game: MinimalNamingGame, steps: np.ndarray, rng: np.ndarray) -> Outcome:
    n, exposures = game.n_agents, game.exposures if game.vertical else 0
    shelves = np.zeros((n + 1, 3), np.int64)  # By place; the last is the newcomer's.
    shelves[:, START], shelves[:, ROOM] = FIRST_ROOM * np.arange(n + 1), FIRST_ROOM
    state, holders, curve = np.zeros(7, np.int64), np.zeros(n, np.int32), np.zeros((2, len(steps)), np.int64)
    state[USED] = FIRST_ROOM * (n + 1)
    pool = np.zeros(4 * state[USED], np.int32)
    while not state[CONVERGED] and state[STEP] < game.horizon:
        if state[USED] + _reserve(n) > len(pool):
            pool.resize(len(pool) + len(pool) // 8 + _reserve(n), refcheck=False)
        _advance(pool, shelves, holders, state, game.network, exposures, rng, steps, curve)

    alone = pool[shelves[:n, START][shelves[:n, SIZE] == 1]]
    scores = {
        "converged_at": float(state[STEP]) if state[CONVERGED] else np.nan,
        "peak_words": state.item(PEAK),
        "words": state.item(WORDS),
        "distinct_words": state.item(DISTINCT),
        "consensus": np.bincount(alone, minlength=1).max().item() / n,
    }
    reached = slice(state[POINT])
    return Outcome(
        scores, curve={"step": steps[reached], "words": curve[0, reached], "distinct_words": curve[1, reached]}
    )


@inlined
def _reserve(n: int) -> int:
    """The most of the pool that a step can take: one inventory doubling until it holds all n words."""
    return 4 * n


@compiled
def _advance(
    pool: np.ndarray,
    shelves: np.ndarray,
    holders: np.ndarray,
    state: np.ndarray,
    network: Network,
    exposures: int,
    rng: np.ndarray,
    steps: np.ndarray,
    curve: np.ndarray,
) -> None:
    """Play until the run ends, the pool runs low, or it is time to let Python see an interrupt."""
    n, vertical = len(holders), exposures > 0
    for _ in range(INTERACTIONS_PER_CALL // max(exposures, 1)):
        vacancy = state[STEP] % n if vertical else -1
        for _ in range(max(exposures, 1)):
            speaker, hearer = meet(rng, network, n, vacancy)
            _interact(pool, shelves[speaker], shelves[n if vertical else hearer], speaker, holders, state, rng)
        if vertical:
            _count(pool[shelves[vacancy, START] :], shelves[vacancy, SIZE], -1, holders, state)
            for column in range(3):
                shelves[vacancy, column], shelves[n, column] = shelves[n, column], shelves[vacancy, column]
            shelves[n, SIZE] = 0
        state[STEP] += 1
        state[PEAK] = max(state[PEAK], state[WORDS])
        state[CONVERGED] = state[DISTINCT] == 1 and state[WORDS] == n
        if state[CONVERGED] or state[STEP] == steps[state[POINT]]:
            curve[0, state[POINT]], curve[1, state[POINT]] = state[WORDS], state[DISTINCT]
            state[POINT] += 1
        if state[CONVERGED] or state[POINT] == len(steps) or state[USED] + _reserve(n) > len(pool):
            return


@inlined
def _interact(
    pool: np.ndarray,
    speaker: np.ndarray,
    hearer: np.ndarray,
    invention: int,
    holders: np.ndarray,
    state: np.ndarray,
    rng: np.ndarray,
) -> None:
    """`speaker` and `hearer` are shelves."""
    word = utter(pool[speaker[START] :], speaker[SIZE], invention, rng)
    if speaker[SIZE] == 0:
        speaker[SIZE] = 1
        _count(pool[speaker[START] :], 1, 1, holders, state)
    known, matches = pool[hearer[START] :], 0
    for index in range(hearer[SIZE]):  # With no early exit, it is vectorized.
        matches += known[index] == word
    if matches:
        for shelf in (speaker, hearer):
            inventory = pool[shelf[START] :]
            _count(inventory, shelf[SIZE], -1, holders, state)
            shelf[SIZE] = update(inventory, shelf[SIZE], word, True)
            _count(inventory, 1, 1, holders, state)
        return
    if hearer[SIZE] == hearer[ROOM]:
        for index in range(hearer[SIZE]):
            pool[state[USED] + index] = known[index]
        hearer[START], hearer[ROOM] = state[USED], 2 * hearer[ROOM]
        state[USED] += hearer[ROOM]
    hearer[SIZE] = update(pool[hearer[START] :], hearer[SIZE], word, False)
    _count(pool[hearer[START] + hearer[SIZE] - 1 :], 1, 1, holders, state)


@inlined
def _count(words: np.ndarray, size: int, change: int, holders: np.ndarray, state: np.ndarray) -> None:
    """Count the first `size` words in, for a change of 1, or out, for -1."""
    distinct = 0
    for index in range(size):
        before = holders[words[index]]
        holders[words[index]] = before + change
        distinct += (before == 0) | (before + change == 0)
    state[WORDS] += change * size
    state[DISTINCT] += change * distinct
