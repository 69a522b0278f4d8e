"""Checks of actions, cheap enough to run on every step."""

import operator
from typing import Any

from array_api_compat import is_torch_array

from lewisgym import checks
from lewisgym.arrays import Array, namespace, place, to_numpy


def choice(action: Any, n: int, who: str) -> int:
    """One action of `Discrete(n)`."""
    try:
        index = operator.index(action)
    except TypeError:
        raise TypeError(f"{_rule(who, n)}, not {checks.shown(action)}") from None
    if not 0 <= index < n:
        raise ValueError(f"{_rule(who, n)}, not {index}")
    return index


def choices(actions: Any, n: int, who: str, count: int, device: str | None) -> Array:
    """A copy of `count` actions of `Discrete(n)`, as int64 on the device."""
    actions = _batch(actions, (count,), who, device)
    xp = namespace(actions)
    if not xp.isdtype(actions.dtype, "integral"):
        raise TypeError(f"{_rule(who, n)}, not of type {actions.dtype}")
    actions = xp.astype(actions, xp.int64)
    if (actions.min() < 0) | (actions.max() >= n):
        raise ValueError(f"{_rule(who, n)}, not {int(actions[(actions < 0) | (actions >= n)][0])}")
    return actions


def vectors(actions: Any, shape: tuple[int, ...], who: str, device: str | None) -> Array:
    """Actions of `Box(-1, 1)`."""
    actions = _batch(actions, shape, who, device)
    if not (abs(actions) <= 1).all():
        outside = float(actions[~(abs(actions) <= 1)][0])
        raise ValueError(f"the {who}'s action must have entries from -1 to 1, not {outside}")
    return actions


def _rule(who: str, n: int) -> str:
    return f"the {who}'s action must be a whole number from 0 to {n - 1}"


def _batch(actions: Any, shape: tuple[int, ...], who: str, device: str | None) -> Array:
    if device is None or not is_torch_array(actions):
        actions = to_numpy(actions)
    if actions.shape != shape:
        raise ValueError(f"the {who}'s actions must have shape {shape}, not {tuple(actions.shape)}")
    return place(actions, device)
