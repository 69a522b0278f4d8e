"""Checks of actions, cheap enough to run on every step."""

import operator
from typing import Any

import numpy as np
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
    if not _is_whole(actions):
        raise TypeError(f"{_rule(who, n)}, not of type {actions.dtype}")
    actions = xp.astype(actions, xp.int64)
    if (actions.min() < 0) | (actions.max() >= n):
        raise ValueError(f"{_rule(who, n)}, not {int(actions[(actions < 0) | (actions >= n)][0])}")
    return actions


def is_like(actions: Any, array: np.ndarray) -> bool:
    """Return whether actions are an array of this one's shape and type, so that only their range needs a check."""
    return type(actions) is np.ndarray and actions.dtype is array.dtype and actions.shape == array.shape


def _is_whole(actions: Array) -> bool:
    if isinstance(actions, np.ndarray):  # NumPy's `isdtype` takes as long as a step of a game.
        return actions.dtype.kind in "iu"
    return namespace(actions).isdtype(actions.dtype, "integral")


def one_of_slots(action: Any, sizes: np.ndarray, who: str) -> np.ndarray:
    """A copy of one action of `MultiDiscrete(sizes)`."""
    if is_like(action, sizes) and min(chosen := action.tolist()) >= 0 and all(map(operator.lt, chosen, sizes.tolist())):
        return action.copy()
    return slots(action, sizes, who, (), None)


def slots(actions: Any, sizes: np.ndarray, who: str, batch: tuple[int, ...], device: str | None) -> Array:
    """A copy of (*batch, slots) actions of `MultiDiscrete(sizes)`, as int64 on the device."""
    actions = _batch(actions, (*batch, len(sizes)), who, device)
    xp = namespace(actions)
    if not _is_whole(actions):
        raise TypeError(f"the {who}'s action must hold whole numbers, not numbers of type {actions.dtype}")
    actions = xp.astype(actions, xp.int64)
    if (outside := (actions < 0) | (actions >= place(sizes, device))).any():
        slot, value = np.argwhere(to_numpy(outside))[0, -1], int(actions[outside][0])
        raise ValueError(f"entry {slot} of {_rule(who, sizes[slot])}, not {value}")
    return actions


def by_slot(numbers: np.ndarray, sizes: np.ndarray, name: str, count: int) -> list[np.ndarray]:
    """(count, size) for each slot, from (count, slots, the largest size) numbers or from all slots' end to end."""
    flat, padded = (count, int(sizes.sum())), (count, len(sizes), int(sizes.max()))
    if numbers.shape not in (flat, padded):
        raise ValueError(f"{name} must have shape {padded} or {flat}, not {numbers.shape}")
    checks.refuse(name, numbers, np.isnan(numbers), "have no NaN")
    if numbers.ndim == 2:
        return np.hsplit(numbers, sizes.cumsum()[:-1])
    return [numbers[:, slot, :size] for slot, size in enumerate(sizes)]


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
        try:
            actions = to_numpy(actions)
        except ValueError:
            raise ValueError(f"the {who}'s actions must have shape {shape}, not rows of different lengths") from None
    if actions.shape != shape:
        raise ValueError(f"the {who}'s actions must have shape {shape}, not {tuple(actions.shape)}")
    return place(actions, device)
