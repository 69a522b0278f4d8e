"""`LexiconEvolution.evolve` as one loop, which builds only the expressions that its targets need."""

import functools
from typing import Any, NamedTuple

import numpy as np

from lewisgym import jit
from lewisgym.arrays import Stream
from lewisgym.baselines.lexicon_evolution import LEAST_GAIN, word_chances
from lewisgym.games.recursive_numerals import RecursiveNumeralGame
from lewisgym.solvers.arithmetic import LEFT, RIGHT, SIZE, derivations, shortest_expressions

RULES = "draw", "pay", "cost", "literal_guess"


class NumeralTables(NamedTuple):
    cumulative_need: np.ndarray
    payoff: np.ndarray
    token_cost: float
    max_words: int
    allowed: np.ndarray
    word_chances: np.ndarray


def evolve(settings: Any, game: Any, stream: Stream) -> Any:
    """Return the last language and the history as the definition would, or None for a game with rules of its own."""
    if (tables := _tables(game)) is None:
        return None
    sizes = settings.bottleneck * settings.transmission, settings.proposals, settings.batch_size
    known, said = np.zeros(game.n_numbers + 1, bool), np.zeros(game.n_numbers, np.int64)
    history = {"reward": np.zeros(settings.generations), "lexicon_size": np.zeros(settings.generations, np.int64)}
    _evolve(tables, stream.rng, *map(int, sizes), known, said, *history.values())
    made = shortest_expressions(np.flatnonzero(known), tables.max_words, game.max_value)
    values, kind = np.unique(said, return_inverse=True)
    return game.messages(made[value] for value in values.tolist())[kind], history


@functools.lru_cache(1)
def _tables(game: Any) -> NumeralTables | None:
    """Return None unless the rules are the usual ones, and a value never pays more for being further off."""
    toward = np.where(np.arange(game.max_value - 1) < np.arange(game.n_numbers)[:, None], 1, -1)
    if game.overrides(RecursiveNumeralGame, *RULES) or (np.diff(game.payoff) * toward < 0).any():
        return None
    # An expression that costs more than a match pays is never the best.
    affordable = np.count_nonzero(2 * np.arange(game.max_words) * game.token_cost <= np.ptp(game.payoff) + LEAST_GAIN)
    tables = game.cumulative_need, game.payoff, game.token_cost, int(affordable), np.array(game.lexicon)
    return NumeralTables(*tables, word_chances(game))


@jit.subroutine
def _targets(game: NumeralTables, rng: np.random.Generator, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct numbers that come up, and the share of the rounds for each."""
    shares = np.zeros(len(game.cumulative_need) + 1)
    for _ in range(rounds):
        shares[_place(game.cumulative_need, rng.random()) + 1] += 1 / rounds
    return _marked(shares), shares


@jit.subroutine
def _marked(marks: np.ndarray) -> np.ndarray:
    """Return the places that are not zero, like `np.flatnonzero`, which takes long to compile."""
    places, count = np.zeros(len(marks), np.int64), 0
    for place in range(len(marks)):
        if marks[place]:
            places[count], count = place, count + 1
    return places[:count]


@jit.inlined
def _place(sums: np.ndarray, draw: float) -> int:
    place = 0
    while sums[place] <= draw:
        place += 1
    return place


@jit.called
def _best(game: NumeralTables, table: np.ndarray, number: int) -> tuple[int, float]:
    """Return the value that is said for a number, and its reward. The search goes outward until none can pay more."""
    best, most, hopeless = 0, -np.inf, 0
    for step in range(2 * len(table)):
        value = number - (step + 1) // 2 if step % 2 else number + step // 2
        paid = game.payoff[number - 1, value - 1] if 0 < value < len(table) else -np.inf
        hopeless = 0 if paid > most else hopeless + 1
        if hopeless == 2:
            break
        if not hopeless and table[value, SIZE]:
            reward = paid - game.token_cost * (2 * table[value, SIZE] - 2)
            if reward > most:
                best, most = value, reward
    return best, most


@jit.subroutine
def _derived(game: NumeralTables, known: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    return derivations(_marked(known), game.max_words, game.payoff.shape[1], numbers)


@jit.subroutine
def _reward(game: NumeralTables, known: np.ndarray, numbers: np.ndarray, shares: np.ndarray) -> float:
    table, total = _derived(game, known, numbers), 0.0
    for number in numbers:
        total += shares[number] * _best(game, table, number)[1]
    return total


@jit.subroutine
def _keep_heard(game: NumeralTables, known: np.ndarray, numbers: np.ndarray) -> None:
    table = _derived(game, known, numbers)
    heard = np.zeros(len(table), np.int64)
    for number in numbers:
        heard[_best(game, table, number)[0]] = 1
    for size in range(game.max_words, 1, -1):
        for value in range(len(table)):
            if heard[value] and table[value, SIZE] == size:
                heard[table[value, LEFT]] = heard[table[value, RIGHT]] = 1
    for word in range(len(known)):
        known[word] &= heard[word] == 1


@jit.kernel
def _evolve(
    game: NumeralTables,
    rng: np.random.Generator,
    bottleneck: int,
    proposals: int,
    batch_size: int,
    known: np.ndarray,
    said: np.ndarray,
    rewards: np.ndarray,
    sizes: np.ndarray,
) -> None:
    """Mark the last lexicon in `known`, and fill in the value that it says for each number, and the history."""
    known[game.allowed[0]] = True
    for generation in range(len(rewards)):
        if bottleneck:
            _keep_heard(game, known, _targets(game, rng, bottleneck)[0])
        numbers, shares = _targets(game, rng, batch_size)
        reward, words = _reward(game, known, numbers, shares), _marked(known)
        for _ in range(proposals):
            source, new, dropping, old = rng.random(), rng.random(), rng.random(), rng.random()
            added = game.allowed[_place(game.word_chances, new) if source < 0.5 else int(new * len(game.allowed))]
            dropped, was_known = words[int(old * len(words))], known[added]
            known[dropped] = dropping >= 0.5
            known[added] = True
            earned = _reward(game, known, numbers, shares)
            if earned > reward + LEAST_GAIN:
                reward, words = earned, _marked(known)
            else:
                known[added], known[dropped] = was_known, True
        rewards[generation], sizes[generation] = reward, len(words)
    for place in range(len(said)):
        said[place] = place + 1
    table = _derived(game, known, said)
    for place in range(len(said)):
        said[place] = _best(game, table, place + 1)[0]
