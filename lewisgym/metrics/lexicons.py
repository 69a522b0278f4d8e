"""The shortest numerals of a lexicon, and the lexicon of each size whose numerals are shortest."""

import functools
import itertools
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.games import expressions
from lewisgym.games.expressions import MAX_WORDS, N_NUMBERS, WORD_LIMIT, max_value_for
from lewisgym.solvers import arithmetic

MOST_LEXICONS = 20_000
"""The search scores so many lexicons of a size at most, and fewer in proportion to N² beyond 99 numbers."""


class NumeralFrontier(NamedTuple):
    """The least expected length at each lexicon size from 1 up."""

    lexicon_size: np.ndarray
    length: np.ndarray
    """It is infinite where no lexicon was found that expresses every number."""
    lexicon: list[tuple[int, ...]]
    """These words have that length."""
    proven: np.ndarray
    """Where it is False the search was cut short, so the length is only the least that was found."""


def shortest_numerals(
    words: Iterable[int],
    multipliers: Iterable[int] | None = None,
    n_numbers: int = N_NUMBERS,
    max_words: int = MAX_WORDS,
) -> dict[int, str]:
    """Return a shortest expression for each number that the words can make, with partial values from 1 to 2(N + 1).

    Any +, - and * is allowed. With `multipliers`, which are words too, it follows Hurford's grammar: a phrase is a
    multiplier or a numeral times one, and a numeral is a word, a phrase, or a phrase plus or minus a numeral.
    """
    max_value = max_value_for(n_numbers)
    limits = checks.whole("max_words", max_words, high=WORD_LIMIT), max_value
    words = expressions.checked_words("words", words, max_value)
    if multipliers is None:
        made = arithmetic.shortest_expressions(np.array(words), *limits)
    else:
        bases = expressions.checked_words("multipliers", multipliers, max_value)
        made = arithmetic.shortest_by_hurford(words, bases, *limits)
    return {number: expressions.written(made[number]) for number in made if number <= n_numbers}


def numeral_frontier(need: Any = None, max_size: int = 20, max_words: int = MAX_WORDS) -> NumeralFrontier:
    """Return the exact least `length` of any system that expresses every number, for each size of lexicon.

    `need` has a weight for each number from 1 up, and is by default n^-2 on 1 to 99.
    """
    need = expressions.need_of(need)
    sizes = np.arange(1, min(checks.whole("max_size", max_size), len(need)) + 1)
    checks.whole("max_words", max_words, high=WORD_LIMIT)
    lengths, lexicons, proven = zip(*(best_lexicon(need, int(size), max_words) for size in sizes), strict=True)
    return NumeralFrontier(sizes, np.array(lengths), list(lexicons), np.array(proven))


def best_lexicon(need: np.ndarray, size: int, max_words: int) -> tuple[float, tuple[int, ...], bool]:
    """Return one point of the frontier: the length, the words, and whether they are proven to be the best."""
    return _best_lexicon(need.tobytes(), min(size, len(need)), max_words)


@functools.lru_cache(maxsize=1024)
def _best_lexicon(need: bytes, size: int, max_words: int) -> tuple[float, tuple[int, ...], bool]:
    search = _LexiconSearch(np.frombuffer(need), size, max_words)
    if not (proven := search.branch_and_bound()):
        search.swap_words()
    return search.length, tuple(sorted(search.words)) if search.length < math.inf else (), proven


class _LexiconSearch:
    def __init__(self, need: np.ndarray, size: int, max_words: int) -> None:
        self.need, self.size, self.limits = need, size, (max_words, max_value_for(len(need)))
        self.by_need = (np.argsort(-need, kind="stable") + 1).tolist()
        self.budget = int(MOST_LEXICONS * min(N_NUMBERS / len(need), 1) ** 2)
        self.length, self.words = math.inf, self.by_need[:size]

    def improves(self, words: list[int]) -> bool:
        """Score a lexicon, and keep it if it is the best so far."""
        length = arithmetic.shortest_length(np.array(words), self.need, *self.limits)
        if better := length < self.length - 1e-14:
            self.length, self.words = length, words
        return better

    def branch_and_bound(self) -> bool:
        """Try lexicons from the neediest words down, and return whether none is left that could be better.

        A number without a word takes at least 3 tokens, so words that hold the need P have a length of at least 3 - 2P.
        """
        held = [0.0, *np.cumsum(np.sort(self.need)[::-1]).tolist()]
        branches: list[tuple[list[int], int, float]] = [
            ([], 0, 0.0)
        ]  # The words so far, the next to decide, their need.
        scored = 0
        while branches and scored < self.budget:
            words, at, own = branches.pop()
            end = at + self.size - len(words)
            if end >= len(held) or 3 - 2 * (own + held[end] - held[at]) >= self.length - 1e-12:
                continue
            if end == at:
                self.improves(words)
                scored += 1
            else:
                branches += (words, at + 1, own), ([*words, self.by_need[at]], at + 1, own + held[at + 1] - held[at])
        return not branches

    def swap_words(self) -> None:
        """Replace one word at a time for as long as that helps, and the budget lasts."""
        swaps, failures = itertools.cycle(itertools.product(self.by_need, range(self.size))), 0
        for new, at in itertools.islice(swaps, self.budget):
            helps = new not in self.words and self.improves([*self.words[:at], new, *self.words[at + 1 :]])
            if (failures := 0 if helps else failures + 1) == self.size * len(self.need):
                return
