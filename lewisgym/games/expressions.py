"""Numerals as arithmetic on number words, such as 2*10+3."""

import ast
import contextlib
import functools
import numbers
import operator
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.games.numerals import by_number

Expression = tuple[Any, ...]
"""Number words and operators in postfix, as (2, 10, "*", 3, "+"). The empty one says nothing."""
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
N_NUMBERS, MAX_WORDS = 99, 7
"""These are the defaults: the numbers to express, and the most words in an expression."""
NUMBER_LIMIT, WORD_LIMIT, MAX_CHARACTERS = 999, 32, 400
_SIGNS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*"}


def max_value_for(n_numbers: Any) -> int:
    """Return the highest value that a part of an expression may have."""
    return 2 * (checks.whole("n_numbers", n_numbers, 2, NUMBER_LIMIT) + 1)


def need_of(need: Any, n_numbers: int | None = None) -> np.ndarray:
    """Return (numbers,) the shares for "power_law" or None, which is n^-2, for "uniform", or for weights."""
    if need is None or isinstance(need, str):
        powers = {"power_law": -2.0, "uniform": 0.0}
        power = powers[checks.one_of("need", "power_law" if need is None else need, powers)]
        need = np.arange(1, (n_numbers or N_NUMBERS) + 1) ** power
    need = checks.shares("need", by_number("need", need), (n_numbers,))
    checks.whole("the length of need", len(need), 2, NUMBER_LIMIT)
    return need


def checked_words(name: str, words: Any, highest: int) -> list[int]:
    """Return the distinct number words in ascending order."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise TypeError(f"{name} must be a list of whole numbers, not {checks.shown(words)}")
    if not (distinct := {checks.whole(f"each of {name}", word, 1, highest) for word in words}):
        raise ValueError(f"{name} is empty")
    return sorted(distinct)


def parse(text: Any, name: str = "an expression") -> Expression:
    """Read a whole number, or text such as "2*10+3". Nothing in it is ever run."""
    if isinstance(text, bool) or not isinstance(text, str | numbers.Integral):
        raise TypeError(f"{name} must be text such as '2*10+3', or a whole number, not {checks.shown(text)}")
    checks.whole(f"the number of characters in {name}", len(text := str(text)), 0, MAX_CHARACTERS)
    if re.fullmatch(r"[0-9+*()\s-]*", text):
        with contextlib.suppress(SyntaxError):
            return _postfix(ast.parse(" ".join(text.split()), mode="eval").body) if text.strip() else ()
    raise ValueError(f"{name} must join whole numbers from 1 up with +, -, * and brackets, not {checks.shown(text)}")


def _postfix(node: ast.expr) -> Expression:
    if isinstance(node, ast.BinOp) and type(node.op) in _SIGNS:
        return (*_postfix(node.left), *_postfix(node.right), _SIGNS[type(node.op)])
    if isinstance(node, ast.Constant) and node.value:
        return (node.value,)
    raise SyntaxError


def parse_system(system: Any, n_numbers: int) -> list[Expression]:
    """Return the expressions for 1 to `n_numbers` from a dict by number. A number that it lacks gets the empty one."""
    if not isinstance(system, Mapping):
        raise TypeError(f"a numeral system must be a dict such as {{1: '1', 2: '1+1'}}, not {checks.shown(system)}")
    for number in system:
        checks.whole("each key of a numeral system", number)
    return [parse(system.get(number, ""), f"the numeral for {number}") for number in range(1, n_numbers + 1)]


@functools.lru_cache(maxsize=2**14)
def value_of(expression: Expression) -> int:
    """Return what an expression comes to, which is 0 for the empty one."""
    stack = [0]
    for token in expression:
        stack.append(OPERATORS[token](stack.pop(-2), stack.pop()) if token in OPERATORS else token)
    return stack[-1]


def infix(expression: Expression) -> tuple[Any, ...]:
    """Return the tokens in the order in which they are spoken, without brackets."""
    stack: list[tuple[Any, ...]] = [()]
    for token in expression:
        stack.append((*stack.pop(-2), token, *stack.pop()) if token in OPERATORS else (token,))
    return stack[-1]


def written(expression: Expression) -> str:
    """Return the text that `parse` reads as this expression, with no bracket to spare."""
    stack = [("", 0)]
    for token in expression:
        if token in OPERATORS:
            (left, left_binds), (right, right_binds), binds = stack.pop(-2), stack.pop(), 1 + (token == "*")
            left, right = f"({left})" if left_binds < binds else left, f"({right})" if right_binds <= binds else right
            stack.append((left + token + right, binds))
        else:
            stack.append((str(token), 3))
    return stack[-1][0]


def well_formed(tokens: Iterable[Any], max_words: int, max_value: int) -> Expression:
    """Make an expression of any words and operators, up to the stop, which is None. An expression stays as it is.

    A word past `max_words` is dropped, as is an operator that lacks two values or whose result is outside 1 to
    `max_value`. So are the values that no operator has joined to the first, and so most random tokens make one word.
    """
    stack: list[tuple[int, Expression]] = []
    for token in tokens:
        if token is None:
            break
        if token not in OPERATORS:
            if (max_words := max_words - 1) >= 0:
                stack.append((token, (token,)))
        elif len(stack) > 1 and 1 <= (value := OPERATORS[token](stack[-2][0], stack[-1][0])) <= max_value:
            stack.append((value, (*stack.pop(-2)[1], *stack.pop()[1], token)))
    return stack[0][1] if stack else ()
