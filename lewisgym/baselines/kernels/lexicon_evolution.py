"""`LexiconEvolution.evolve` as one loop, which builds only the expressions that its targets need."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym import jit
from lewisgym.arrays import Stream
from lewisgym.baselines.lexicon_evolution import LEAST_GAIN, word_chances
from lewisgym.games.recursive_numerals import RecursiveNumeralGame
from lewisgym.solvers.arithmetic import LEFT, RIGHT, SIZE, derivations

RULES = "draw", "pay", "cost", "literal_guess"


class NumeralTables(NamedTuple):
    cumulative_need: np.ndarray
    payoff: np.ndarray
    token_cost: float
    max_words: int
    allowed: np.ndarray
    word_chances: np.ndarray


def evolve(settings: Any, game: Any, stream: Stream) -> Any:
    """Return what `settings.evolve` would from the same draws, or None for a game with rules of its own."""
    if game.overrides(RecursiveNumeralGame, *RULES) or (game.payoff.argmax(1) != np.arange(game.n_numbers)).any():
        return None
    # An expression that costs more than a match pays is never the best.
    affordable = np.count_nonzero(2 * np.arange(game.max_words) * game.token_cost <= np.ptp(game.payoff) + LEAST_GAIN)
    tables = game.cumulative_need, game.payoff, game.token_cost, int(affordable), np.array(game.lexicon)
    sizes = settings.generations, settings.bottleneck * settings.transmission, settings.proposals, settings.batch_size
    words, rewards, counts = _evolve(NumeralTables(*tables, word_chances(game)), stream.rng, *map(int, sizes))
    return frozenset(words.tolist()), {"reward": rewards, "lexicon_size": counts}


@jit.kernel
def _targets(game: NumeralTables, rng: np.random.Generator, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct numbers that come up, and the share of the rounds for each."""
    shares = np.zeros(len(game.cumulative_need) + 1)
    for _ in range(rounds):
        shares[_place(game.cumulative_need, rng.random()) + 1] += 1 / rounds
    return np.nonzero(shares)[0], shares


@jit.inlined
def _place(sums: np.ndarray, draw: float) -> int:
    place = 0
    while sums[place] <= draw:
        place += 1
    return place


@jit.inlined
def _best(game: NumeralTables, table: np.ndarray, number: int) -> tuple[int, float]:
    """Return the value that is said for a number, and its reward."""
    best, most = 0, -np.inf
    for value in range(1, len(table)):
        if table[value, SIZE]:
            reward = game.payoff[number - 1, value - 1] - game.token_cost * (2 * table[value, SIZE] - 2)
            if reward > most or (reward == most and abs(value - number) < abs(best - number)):
                best, most = value, reward
    return best, most


@jit.kernel
def _reward(game: NumeralTables, known: np.ndarray, numbers: np.ndarray, shares: np.ndarray) -> float:
    table, total = derivations(np.nonzero(known)[0], game.max_words, game.payoff.shape[1], numbers), 0.0
    for number in numbers:
        total += shares[number] * (
            game.payoff[number - 1, number - 1] if known[number] else _best(game, table, number)[1]
        )
    return total


@jit.kernel
def _heard(game: NumeralTables, known: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    table = derivations(np.nonzero(known)[0], game.max_words, game.payoff.shape[1], numbers)
    heard = np.zeros(len(table), np.bool_)
    for number in numbers:
        heard[_best(game, table, number)[0]] = True
    for size in range(game.max_words, 1, -1):
        for value in range(len(table)):
            if heard[value] and table[value, SIZE] == size:
                heard[table[value, LEFT]] = heard[table[value, RIGHT]] = True
    for word in range(len(known)):
        heard[word] &= known[word]
    return heard[: len(known)]


@jit.kernel
def _evolve(
    game: NumeralTables, rng: np.random.Generator, generations: int, bottleneck: int, proposals: int, batch_size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    known, rewards, sizes = (
        np.zeros(len(game.payoff) + 1, np.bool_),
        np.zeros(generations),
        np.zeros(generations, np.int64),
    )
    known[game.allowed[0]] = True
    for generation in range(generations):
        if bottleneck:
            known = _heard(game, known, _targets(game, rng, bottleneck)[0])
        numbers, shares = _targets(game, rng, batch_size)
        reward = _reward(game, known, numbers, shares)
        for _ in range(proposals):
            source, new, dropping, old = rng.random(), rng.random(), rng.random(), rng.random()
            proposal, words = known.copy(), np.nonzero(known)[0]
            proposal[words[int(old * len(words))]] = dropping >= 0.5
            proposal[game.allowed[_place(game.word_chances, new) if source < 0.5 else int(new * len(game.allowed))]] = (
                True
            )
            earned = _reward(game, proposal, numbers, shares)
            if earned > reward + LEAST_GAIN:
                known, reward = proposal, earned
        rewards[generation], sizes[generation] = reward, np.count_nonzero(known)
    return np.nonzero(known)[0], rewards, sizes
