"""Reading values as they are typed on the command line."""

import ast
import math
import re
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


def agents(text: str) -> Any:
    """Read one agent, or a list of those between commas. Each may have arguments, as ucb1(label=bold,exploration=2)."""
    from lewisgym.experiments.agents import agent

    found = []
    for part in _between_commas(text):
        if not (call := re.fullmatch(r"([^()=]+)(?:\((.*)\))?", part, re.DOTALL)):
            raise ValueError(f"an agent is NAME or 'NAME(ARGUMENT=VALUE, ...)', not {part!r}")
        texts = assignments(f"the agent {call[1]!r}", _between_commas(call[2]) if call[2] else ())
        label = texts.pop("label").strip("\"'") if "label" in texts else None
        found.append(agent(call[1].strip(), label, **{name: value(own) for name, own in texts.items()}))
    return found if len(found) > 1 else found[0]


def _between_commas(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotation marks."""
    parts, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|.""", text, re.DOTALL):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        parts[-1:] = [parts[-1], ""] if token == "," and not depth else [parts[-1] + token]
    return [part.strip() for part in parts]
