"""The Rational Speech Act recursion (Frank and Goodman 2012), and its structured form (Carlsson and Dubhashi 2022).

    L₀(m|w) ∝ ℒ(m,w)
    S_t(w|m) ∝ (Σ_m' Z[m,m'] L_{t-1}(m'|w))^α
    L_t(m|w) ∝ S_t(w|m) p(m)

It runs on logarithms: under a large α a word can be unlikely beyond the range of floats, and still mean something.
"""

import math
from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from lewisgym import checks
from lewisgym.arrays import Array, namespace, to_numpy
from lewisgym.metrics.inputs import in_one_order, together

MAX_LEVEL, MAX_ALPHA = 100_000, 1e6


def rsa(
    lexicon: Array, similarity: Array | None = None, alpha: Any = 1.0, depth: int = 1, prior: Array | None = None
) -> tuple[Array, Array]:
    """Return the speaker S(w|m) and the listener L(m|w) of level `depth`, both (..., meanings, words).

    Args:
        lexicon: (..., meanings, words) ℒ, how true each word is of each meaning. Leading axes are a batch.
        similarity: (..., meanings, meanings) Z. None is the identity, which gives plain RSA.
        alpha: How rational the speakers are. A tensor of one number gets a gradient.
        depth: The level of the last listener. At 0 the speaker is the lexicon, normalized over words.
        prior: (..., meanings) p, for the listeners above level 0. Uniform by default.

    Arguments are NumPy arrays or torch tensors; with any tensor the results are tensors, and differentiable.
    Pandas tables are aligned by their labels, and for color the results are in chart order.
    The speaker's row is all 0 for a meaning that no word suits, and so is the listener's column for an unused word.
    """
    checks.whole("depth", depth, 0, MAX_LEVEL)
    learned = is_torch_array(alpha) and alpha.numel() == 1
    checks.real("alpha", alpha.item() if learned else alpha, high=MAX_ALPHA)
    given = {"lexicon": lexicon, "similarity": similarity, "prior": prior}
    given = in_one_order({name: value for name, value in given.items() if value is not None or name == "lexicon"})
    arrays = {name: _weights(name, value) for name, value in given.items()}
    if prior is not None:
        arrays["prior"] = arrays["prior"][..., None]
    if learned:
        arrays["alpha"] = alpha.reshape(1, 1).expand(arrays["lexicon"].shape[-2], 1)
    arrays = dict(zip(arrays, together(**arrays)[1:], strict=True))
    _check_shapes(arrays)
    alpha = arrays["alpha"] if learned else float(alpha)
    logs = log_recursion(log(arrays["lexicon"]), arrays.get("similarity"), alpha, depth, arrays.get("prior"))
    xp = namespace(logs[0])
    return xp.exp(logs[0]), xp.exp(logs[1])


def log_recursion(
    log_lexicon: Array, similarity: Array | None, alpha: Any, depth: int, prior: Array | None = None
) -> tuple[Array, Array]:
    """Return the logarithms of `rsa`, with no checks. The prior is a column: (..., meanings, 1)."""
    xp = namespace(log_lexicon)
    listener = _normalized(log_lexicon, -2)
    if depth == 0:
        return _normalized(log_lexicon, -1), listener
    log_prior = None if prior is None else log(prior)
    # Deep recursions multiply some logarithms by α at every level; below this they count as -inf.
    floor = xp.finfo(log_lexicon.dtype).min / MAX_ALPHA / 10
    for _ in range(depth):
        utility = listener if similarity is None else log(similarity @ xp.exp(listener))
        possible = utility > floor
        speaker = _normalized(xp.where(possible, alpha * xp.where(possible, utility, 0), -math.inf), -1)
        listener = _normalized(speaker if log_prior is None else speaker + log_prior, -2)
    return speaker, listener


def log(weights: Array) -> Array:
    """Return the logarithm: -inf at 0, with no warning, and with a gradient of 0 there."""
    xp = namespace(weights)
    # The reciprocal of a subnormal number, which the gradient needs, would overflow.
    positive = weights >= xp.finfo(weights.dtype).smallest_normal
    return xp.where(positive, xp.log(xp.where(positive, weights, 1)), -math.inf)


def _normalized(logs: Array, axis: int) -> Array:
    """Return logarithms of distributions along an axis. All -inf stays so."""
    xp = namespace(logs)
    top = xp.max(logs, axis=axis, keepdims=True)
    some = top > -math.inf
    shifted = logs - xp.where(some, top, 0)
    return shifted - xp.log(xp.where(some, xp.sum(xp.exp(shifted), axis=axis, keepdims=True), 1))


def _weights(name: str, value: Any) -> Array:
    """Return the argument as an array, if it holds finite weights that are not negative."""
    if not is_torch_array(value):
        value = checks.table(name, value)
    if value.ndim < (axes := 1 if name == "prior" else 2) or 0 in value.shape:
        raise ValueError(f"{name} must have at least {axes} axes, none empty, not shape {tuple(value.shape)}")
    if not (fine := (value >= 0) & (value < math.inf)).all():
        checks.refuse(name, to_numpy(value), ~to_numpy(fine), "be finite and not negative")
    return value


def _check_shapes(arrays: dict[str, Array]) -> None:
    if "similarity" in arrays and arrays["similarity"].shape[-1] != arrays["lexicon"].shape[-2]:
        raise ValueError(f"similarity must be meanings x meanings, not {tuple(arrays['similarity'].shape)}")
    if "prior" in arrays and not arrays["prior"].sum(-2).all():
        raise ValueError("prior is all zero")
    batches = {name: tuple(array.shape[:-2]) for name, array in arrays.items()}
    try:
        np.broadcast_shapes(*batches.values())
    except ValueError:
        raise ValueError(f"the leading axes must broadcast, but they are {batches}") from None
