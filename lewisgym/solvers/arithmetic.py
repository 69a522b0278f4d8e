"""The fewest number words that make each value, by dynamic programming over the number of words."""

import itertools

import numpy as np

from lewisgym import jit
from lewisgym.games.expressions import OPERATORS, Expression

SIGNS = tuple(OPERATORS)
SIZE, LEFT, RIGHT, SIGN = range(4)
"""The columns of a derivation: a value's number of words, or 0 if it has none, and its last operation."""


@jit.kernel
def derivations(words: np.ndarray, max_words: int, max_value: int, wanted: np.ndarray) -> np.ndarray:
    """Return (max_value + 1, 4) a shortest derivation of each value from distinct `words`.

    It stops at the number of words that makes all the `wanted` values. Ties go to sums, and then to the
    smallest word, as in 11+1.
    """
    table, found = np.zeros((max_value + 1, 4), np.int64), np.zeros(max_value, np.int64)
    ends, count = np.zeros(max_words + 1, np.int64), len(words)  # found[ends[k - 1] : ends[k]] take k words.
    for at in range(count):
        found[at], table[words[at], SIZE] = words[at], 1
    ends[1], made = count, 0
    for size in range(2, max_words + 1):
        while made < len(wanted) and table[wanted[made], SIZE]:
            made += 1
        if made == len(wanted):
            break
        for fewer in range(1, size // 2 + 1):
            for sign in range(len(SIGNS)):
                for second in range(ends[fewer - 1], ends[fewer]):
                    for first in range(max(ends[size - fewer - 1], second), ends[size - fewer]):
                        left, right = max(found[first], found[second]), min(found[first], found[second])
                        value = left + right if sign == 0 else left - right if sign == 1 else left * right
                        if 1 <= value <= max_value and not table[value, SIZE]:
                            table[value, SIZE], table[value, LEFT], table[value, RIGHT] = size, left, right
                            table[value, SIGN], found[count] = sign, value
                            count += 1
        ends[size] = count
    return table


@jit.kernel
def shortest_length(words: np.ndarray, need: np.ndarray, max_words: int, max_value: int) -> float:
    """Return the expected tokens of the shortest numerals for 1 to len(need), or infinity if one cannot be made."""
    table, length = derivations(words, max_words, max_value, np.arange(1, len(need) + 1)), 0.0
    for row in range(len(need)):
        if not table[row + 1, SIZE]:
            return np.inf
        length += need[row] * (2 * table[row + 1, SIZE] - 1)
    return length


def shortest_expressions(words: np.ndarray, max_words: int, max_value: int) -> dict[int, Expression]:
    """Return a shortest expression for each value that the words can make, in the order of the values."""
    table = derivations(np.unique(words), max_words, max_value, np.arange(1, max_value + 1))
    made: dict[int, Expression] = {}
    for value, (size, left, right, sign) in sorted(enumerate(table.tolist()), key=lambda row: row[1][SIZE]):
        if size:
            made[value] = (value,) if size == 1 else (*made[left], *made[right], SIGNS[sign])
    return dict(sorted(made.items()))


def shortest_by_hurford(
    words: list[int], multipliers: list[int], max_words: int, max_value: int
) -> dict[int, Expression]:
    """Return the same under Hurford's grammar, where the multipliers are words too.

    A phrase is a multiplier, or a numeral times one. A numeral is a word, a phrase, or a phrase ± a numeral.
    """
    phrases: dict[int, Expression] = {word: (word,) for word in sorted(multipliers)}
    numerals: dict[int, Expression] = {word: (word,) for word in sorted({*words, *multipliers})}
    for length in range(3, 2 * max_words, 2):
        shorter = [(value, parts) for value, parts in numerals.items() if len(parts) < length]
        for value, parts in shorter:
            for word in sorted(multipliers) if len(parts) == length - 2 else ():
                if value * word <= max_value:
                    phrases.setdefault(value * word, (*parts, word, "*"))
                    numerals.setdefault(value * word, phrases[value * word])
        # In a tie, adding to the largest phrase wins, as in most languages.
        for sign, (base, phrase) in itertools.product("+-", sorted(phrases.items(), reverse=True)):
            for value, parts in shorter:
                if len(phrase) + len(parts) + 1 == length and 1 <= OPERATORS[sign](base, value) <= max_value:
                    numerals.setdefault(OPERATORS[sign](base, value), (*phrase, *parts, sign))
    return dict(sorted(numerals.items()))
