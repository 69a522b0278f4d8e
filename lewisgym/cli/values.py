"""Reading values as they are typed on the command line."""

import ast
import math
from collections.abc import Iterable
from typing import Any

WORDS = {"true": True, "false": False, "none": None, "null": None, "nan": math.nan, "inf": math.inf}


class _BareWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant(WORDS.get(node.id.lower(), node.id))


def value(text: str) -> Any:
    """A number, a list such as 1,2,3 or [[1,0],[0,1]], a dict, true, false or none; otherwise the text."""
    try:
        parsed = ast.literal_eval(_BareWords().visit(ast.parse(text.strip(), mode="eval")))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return text
    return list(parsed) if isinstance(parsed, tuple) else parsed


def values(text: str) -> Any:
    """Several values, separated by commas."""
    parsed = value(text)
    return parsed if isinstance(parsed, list | dict) else [value(part) for part in text.split(",")]


def assignments(option: str, pairs: Iterable[str] | None) -> dict[str, str]:
    """The texts of repeated NAME=VALUE options, by name."""
    texts = {}
    for pair in pairs or ():
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise ValueError(f"{option} takes NAME=VALUE, not {pair!r}")
        if name in texts:
            raise ValueError(f"{option} gives {name!r} more than once")
        texts[name] = text
    return texts


def arguments(option: str, pairs: Iterable[str] | None) -> dict[str, Any]:
    return {name: value(text) for name, text in assignments(option, pairs).items()}
