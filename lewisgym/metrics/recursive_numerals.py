"""Measures of numeral systems that build numbers from words and arithmetic.

`lexicon_size` and `length` are Denić and Szymanik's (2024). `irregularity` and `processing` are this package's own
definitions, after an idea of Prasertsom and others (2026), and are not known to match that paper's figures.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.games import expressions
from lewisgym.games.expressions import MAX_WORDS, OPERATORS, WORD_LIMIT, Expression


class State(NamedTuple):
    """A state of an automaton."""

    accepts: bool
    exits: frozenset[tuple[Any, int]]
    """Each has a symbol, and the place in the automaton of the state that it leads to."""


def smallest_automaton(strings: Sequence[tuple[Any, ...]]) -> list[State]:
    """Return the states of the smallest automaton that accepts just these strings. The last is the start."""
    places: dict[State, int] = {}

    def place_of(endings: Sequence[tuple[Any, ...]]) -> int:
        by_symbol: dict[Any, list[tuple[Any, ...]]] = {}
        for ending in filter(None, endings):
            by_symbol.setdefault(ending[0], []).append(ending[1:])
        exits = frozenset([(symbol, place_of(rest)) for symbol, rest in by_symbol.items()])
        return places.setdefault(State(() in endings, exits), len(places))

    place_of(strings)
    return list(places)


def irregularity(automaton: list[State]) -> float:
    """Return the bits that describe an automaton of S states, Z transitions and V symbols."""
    symbols, n_states = [symbol for state in automaton for symbol, _ in state.exits], len(automaton)
    per_transition = 2 * math.log2(n_states) + math.log2(len(set(symbols)) or 1)
    return len(symbols) * per_transition + math.log2(n_states) + n_states


def path_bits(automaton: list[State], strings: Sequence[tuple[Any, ...]]) -> list[float]:
    """Return each string's bits: log₂ of the exits of each state left, and 1 for each accepting one entered."""
    exits = [dict(state.exits) for state in automaton]

    def bits_of(string: tuple[Any, ...]) -> float:
        at, bits = -1, 0.0
        for symbol in string:
            bits += math.log2(len(exits[at])) + automaton[at := exits[at][symbol]].accepts
        return bits

    return [bits_of(string) for string in strings]


def numeral_measures(system: Any, need: Any = None, max_words: int = MAX_WORDS) -> dict[str, float]:
    """Return the measures of a dict from numbers to expressions, whether or not a game's speaker could say it.

    `need` has a weight for each number from 1 up, and is by default n^-2 on 1 to 99. `max_words` is the frontier's.
    """
    need, max_words = expressions.need_of(need), checks.whole("max_words", max_words, high=WORD_LIMIT)
    return measures_of(expressions.parse_system(system, len(need)), need, max_words)


def measures_of(numerals: Sequence[Expression], need: np.ndarray, max_words: int) -> dict[str, float]:
    """Return the measures of the expressions for 1 to N. An empty one has no words, no length and no value."""
    size = len({token for numeral in numerals for token in numeral} - OPERATORS.keys())
    length = float(need @ [len(numeral) for numeral in numerals])
    exact = [expressions.value_of(numeral) == number for number, numeral in enumerate(numerals, 1)]
    strings = [expressions.infix(numeral) for numeral in numerals]
    automaton = smallest_automaton([string for string in strings if string])
    return {
        "lexicon_size": size,
        "length": length,
        "coverage": sum(exact) / len(exact),
        "length_gap": _gap(length, need, size, max_words) if all(exact) else math.nan,
        "irregularity": irregularity(automaton),
        "processing": float(need @ path_bits(automaton, strings)),
    }


def _gap(length: float, need: np.ndarray, size: int, max_words: int) -> float:
    from lewisgym.metrics.lexicons import best_lexicon  # It needs Numba.

    least, _, proven = best_lexicon(need, size, max_words)
    return round(length - least, 12) + 0.0 if proven and least < math.inf else math.nan
