"""Checks of users' arguments. Each returns the clean value, or raises one line that names the argument."""

import difflib
import inspect
import math
import numbers
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np


def shown(value: object) -> str:
    """A value as it appears in a message: short, and on one line."""
    if isinstance(value, np.generic):
        value = value.item()
    return repr(value) if isinstance(value, str) else " ".join(reprlib.repr(value).split())


def unknown(what: str, name: object, valid: Iterable[str]) -> str:
    """The message for a name that is not among `valid`, with the nearest one that is."""
    by_lowercase = {option.lower(): option for option in valid}
    nearest = difflib.get_close_matches(str(name).lower(), by_lowercase, n=1)
    hint = f"; did you mean {by_lowercase[nearest[0]]!r}?" if nearest else ""
    return f"unknown {what} {shown(name)}{hint} (valid: {', '.join(by_lowercase.values()) or 'none'})"


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        raise ValueError(unknown(name, value, options))
    return value


def keywords(
    owner: str, function: Callable[..., Any], given: Iterable[str], also: Iterable[str] = (), skip: int = 0
) -> None:
    """Refuse keywords that `function` does not take, past its first `skip`. `also` lists the caller's own."""
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return
    for name in given:
        if name not in list(parameters)[skip:]:
            if name == "frameskip":  # TorchRL offers it to every environment, and takes it back on reading these words.
                raise TypeError(f"{owner} got an unexpected keyword argument 'frameskip'")
            raise TypeError(unknown(f"{owner} argument", name, [*list(parameters)[skip:], *also]))


def mapping(name: str, value: Any) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise TypeError(f"{name} must be a dict, not {shown(value)}")
    return dict(value or {})


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {shown(value)}")
    return bool(value)


def whole(name: str, value: Any, low: int = 1, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {shown(value)}")
    _within(name, int(value), low, high)
    return int(value)


def real(name: str, value: Any, low: float = 0, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {shown(value)}")
    if not math.isfinite(value):
        raise ValueError(f"{name} must be finite, not {value}")
    _within(name, float(value), low, high)
    return float(value)


def positive(name: str, value: Any, high: float = 10**12) -> float:
    if real(name, value, -math.inf, high) <= 0:
        raise ValueError(f"{name} must be above 0, not {value}")
    return float(value)


def _within(name: str, value: float, low: float, high: float) -> None:
    if value < low:
        raise ValueError(f"{name} must be at least {low:,}, not {value}")
    if value > high:
        raise ValueError(f"{name} must be at most {high:,}, not {value:,}")


def table(name: str, value: Any, shape: tuple[int | None, ...] | None = None) -> np.ndarray:
    """A finite float64 copy of `value`. In `shape`, None stands for any length."""
    if hasattr(value, "detach"):
        value = value.detach().cpu().numpy()
    try:
        array = np.array(value, dtype=float, order="C")
    except (TypeError, ValueError):
        if hasattr(value, "columns") and (text := list(value.select_dtypes(exclude=["number", "bool"]))):
            raise TypeError(f"{name} must hold only numbers, but its column {shown(text[0])} holds text") from None
        raise TypeError(f"{name} must be an array of numbers, not {shown(value)}") from None
    if shape is not None and (
        array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True))
    ):
        wanted = " x ".join("any" if n is None else str(n) for n in shape)
        found = " x ".join(map(str, array.shape)) or "a single value"
        raise ValueError(f"{name} must have {'length' if len(shape) == 1 else 'shape'} {wanted}, not {found}")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    refuse(name, array, ~np.isfinite(array), "be finite, with no NaN")
    return array


def distributions(name: str, value: Any, shape: tuple[int | None, ...] | None = None) -> np.ndarray:
    """Weights, scaled to sum to 1 along the last axis."""
    array = table(name, value, shape)
    refuse(name, array, array < 0, "not be negative")
    totals = array.sum(-1, keepdims=True)
    if not totals.all():
        where = f" in row {np.argwhere(totals == 0)[0][-2]}" if array.ndim > 1 else ""
        raise ValueError(f"{name} is all zero{where}")
    return array / totals


def shares(name: str, weights: Any, shape: tuple[int | None, ...]) -> np.ndarray:
    """Normalized weights. Those that sum to 1 already keep every bit, so that a copy of a game is the same game."""
    array = table(name, weights, shape)
    normalized = distributions(name, array)
    return array if (abs(array.sum(-1) - 1) < 1e-12).all() else normalized


def refuse(name: str, array: np.ndarray, bad: np.ndarray, rule: str) -> None:
    """Name the first entry of `array` that `bad` marks, if there is one."""
    if bad.any():
        index = np.unravel_index(bad.argmax(), bad.shape)
        raise ValueError(f"{name} must {rule}, but {name}[{', '.join(map(str, index))}] is {array[index]}")


def device(value: Any, here: bool = True) -> str:
    """Return the name of a torch device. Unless it is for another machine, this one must have it."""
    name = str(value)
    kind, colon, _ = name.partition(":")
    one_of("device", kind, ("cpu", "cuda"))
    if kind == "cpu":
        return kind
    if not here:
        return name
    import torch

    if not torch.cuda.is_available():
        raise ValueError(f"device {name!r} needs a CUDA GPU, and PyTorch finds none; use device 'cpu'")
    if colon:
        one_of("device", name, [f"cuda:{index}" for index in range(torch.cuda.device_count())])
    return name
