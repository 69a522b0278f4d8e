"""Measures of languages whose messages have several symbols.

A language is an integer array, (..., meanings, positions). Symbols start at 0, and the first negative entry ends a
message. With `eos`, that symbol ends one too: `eos=0` reads EGG's output. `attributes` is (meanings, attributes).
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy

MAX_LENGTH, MAX_SYMBOLS, MAX_ATTRIBUTES = 64, 4096, 4096
DISTANCES = ("edit", "relative", "hamming")
MOST_PAIRED = {"hamming": 10_000, "cosine": 5000}
"""Among more meanings, a seeded sample of so many is paired. Cosine distances must all be sorted."""


def as_language(messages: Any, eos: int | None = None, name: str = "messages") -> np.ndarray:
    """(..., meanings, positions) a checked copy, with -1 at and after each message's end."""
    try:
        array = to_numpy(messages)
    except ValueError:
        raise ValueError(f"{name} has rows of different lengths; fill the shorter ones up with -1") from None
    if array.dtype.kind not in "iu":
        array = checks.table(name, array)
        checks.refuse(name, array, array != array.round(), "hold whole numbers")
    if array.ndim < 2 or 0 in array.shape:
        raise ValueError(f"{name} must be meanings x positions, and not of shape {array.shape}")
    checks.whole(f"the number of positions in {name}", array.shape[-1], high=MAX_LENGTH)
    if eos is None and array.dtype == np.int64 and _all_below(array, MAX_SYMBOLS + 1):
        return array.copy()  # No message ends early.
    if array.max() > MAX_SYMBOLS:
        checks.refuse(name, array, array > MAX_SYMBOLS, f"hold symbols of at most {MAX_SYMBOLS}")
    ended = array < 0 if eos is None else (array < 0) | (array == checks.whole("eos", eos, 0))
    array = array.astype(np.int64)
    if ended.any():
        array[np.logical_or.accumulate(ended, -1)] = -1
    return array


def as_attributes(attributes: Any, n_meanings: int | None = None) -> np.ndarray:
    """(meanings, attributes) each attribute's values as numbers from 0. They may be given as any labels."""
    try:
        array = to_numpy(attributes)
    except ValueError:
        raise ValueError("attributes has rows of different lengths") from None
    array = array[:, None] if array.ndim == 1 else array
    if array.ndim != 2 or 0 in array.shape or n_meanings not in (None, len(array)):
        rows = "each meaning" if n_meanings is None else f"each of the {n_meanings} meanings"
        raise ValueError(f"attributes must have a row for {rows}, and not shape {array.shape}")
    checks.whole("the number of attributes", array.shape[1], high=MAX_ATTRIBUTES)
    if array.dtype.kind in "iub" and _all_below(own := array.astype(np.int64), min(len(array), MAX_SYMBOLS)):
        return own
    if array.dtype.kind == "f":
        rule = "be whole numbers or labels (topsim takes features with meaning_distance='cosine')"
        checks.refuse("attributes", array, array != array.round(), rule)
    labels = array.astype(str) if array.dtype.kind == "O" else array
    return np.column_stack([np.unique(column, return_inverse=True)[1] for column in labels.T])


def topsim(
    attributes: Any, messages: Any, distance: str = "edit", *, meaning_distance: str = "hamming", eos: int | None = None
) -> Any:
    """(...) topographic similarity: Spearman's correlation of meaning and message distances, over all pairs.

    Args:
        distance: Between messages: "edit" (Levenshtein), "relative" (that over the longer length), or "hamming", for
            which the padding is a symbol.
        meaning_distance: "hamming" between attributes, or "cosine" where `attributes` holds features.
    """
    from lewisgym.solvers import distances

    checks.one_of("distance", distance, DISTANCES)
    most = MOST_PAIRED[checks.one_of("meaning_distance", meaning_distance, MOST_PAIRED)]
    languages = as_language(messages, eos)
    n = languages.shape[-2]
    chosen: Any = np.random.default_rng(0).choice(n, most, replace=False) if n > most else slice(None)
    if meaning_distance == "hamming":
        table = as_attributes(attributes, n)[chosen]
        apart, n_levels = distances.hamming_distances(table), table.shape[1] + 1
    else:
        ranks = _cosine_ranks(checks.table("attributes", attributes, (n, None))[chosen])

    def correlation(language: np.ndarray) -> float:
        codes, values = _message_distances(language[chosen], distance)
        if meaning_distance == "cosine":
            return _correlation(ranks, _ranks(np.bincount(codes, minlength=len(values)), values)[codes])
        distances.count_pairs(apart, codes, joint := np.zeros((n_levels, len(values)), np.int64))
        return _correlation(_ranks(joint.sum(1))[:, None], _ranks(joint.sum(0), values), joint)

    return _each(correlation, languages)


def _message_distances(language: np.ndarray, distance: str) -> tuple[np.ndarray, np.ndarray]:
    """(pairs,) a code for each pair's distance, and the distance that each code stands for."""
    from lewisgym.solvers import distances

    length = language.shape[1]
    if distance == "hamming":
        return distances.hamming_distances(language), np.arange(length + 1)
    codes = distances.edit_distances(language, distance == "relative")
    if distance == "edit":
        return codes, np.arange(length + 1)
    edits, longer = np.divmod(np.arange(65 * (length + 1)), 65)
    return codes, edits / np.maximum(longer, 1)


def _cosine_ranks(features: np.ndarray) -> np.ndarray:
    from scipy.stats import rankdata

    norms = np.linalg.norm(features, axis=1, keepdims=True)
    if not norms.all():
        raise ValueError(f"attributes is all zero in row {norms.argmin()}, which has no cosine distance")
    units = features / norms
    # Rounding keeps distances tied that differ only by the order of a sum.
    return rankdata(np.concatenate([-(units[:row] @ units[row]).round(12) for row in range(len(units))]))


def _ranks(counts: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """The mean rank of each of the values, ascending by default, which occur so many times."""
    level = np.arange(len(counts)) if values is None else np.unique(values, return_inverse=True)[1]
    totals = np.bincount(level, counts)
    return (totals.cumsum() - totals / 2)[level]


def _correlation(first: np.ndarray, second: np.ndarray, weights: Any = 1.0) -> float:
    """Pearson's correlation under the weights, and 0 with a constant."""
    first, second, weights = np.broadcast_arrays(first, second, weights)
    if not weights.any():
        return 0.0
    first, second = (each - np.average(each, weights=weights) for each in (first, second))
    spread = math.sqrt((weights * first**2).sum() * (weights * second**2).sum())
    return float(np.clip((weights * first * second).sum() / spread, -1, 1)) if spread > 1e-6 else 0.0


def posdis(attributes: Any, messages: Any, *, eos: int | None = None) -> Any:
    """(...) positional disentanglement: how far each position that varies tells of one attribute only."""
    return _disentanglement(attributes, as_language(messages, eos), np.transpose)


def bosdis(attributes: Any, messages: Any, *, eos: int | None = None) -> Any:
    """(...) bag-of-symbols disentanglement: the same for each symbol's count in a message."""
    return _disentanglement(attributes, as_language(messages, eos), _symbol_counts)


def _disentanglement(attributes: Any, languages: np.ndarray, columns: Callable[[np.ndarray], np.ndarray]) -> Any:
    from lewisgym.solvers.distances import information_gaps

    table = np.ascontiguousarray(as_attributes(attributes, languages.shape[-2])).T

    def mean_gap(language: np.ndarray) -> float:
        total, varying = information_gaps(columns(language), table)
        return total / max(varying, 1)

    return _each(mean_gap, languages)


def _symbol_counts(language: np.ndarray) -> np.ndarray:
    """(symbols in use, meanings) how often each message has each."""
    meanings, positions = np.nonzero(language >= 0)
    used, symbols = np.unique(language[meanings, positions], return_inverse=True)
    counts = np.zeros((len(used), len(language)), np.uint8)
    np.add.at(counts, (symbols, meanings), 1)
    return counts


def context_independence(attributes: Any, messages: Any, *, eos: int | None = None) -> Any:
    """(...) the mean over attribute values c of the largest p(s|c) p(c|s), where s is that a message has a symbol."""
    from scipy import sparse

    languages = as_language(messages, eos)
    table = as_attributes(attributes, languages.shape[-2])
    values = np.unique(table * table.shape[1] + np.arange(table.shape[1]), return_inverse=True)[1].ravel()
    has_value = sparse.csr_array((np.ones(table.size), (values, np.arange(table.size) // table.shape[1])))

    def mean_best(language: np.ndarray) -> float:
        has_symbol = sparse.csr_array(_symbol_counts(language).T > 0, dtype=float)
        both = (has_value @ has_symbol).toarray()
        return float((both**2 / has_value.sum(1)[:, None] / has_symbol.sum(0)).max(1, initial=0).mean())

    return _each(mean_best, languages)


def entropy(messages: Any, need: Any = None, *, eos: int | None = None) -> Any:
    """(...) the entropy of whole messages in bits, which is all that they tell of the meaning."""
    languages, need = _with_need(messages, need, eos)

    def bits(language: np.ndarray) -> float:
        shares = np.bincount(np.unique(language, axis=0, return_inverse=True)[1], need)
        return max(0.0, float(-shares[shares > 0] @ np.log2(shares[shares > 0])))

    return _each(bits, languages)


def ambiguity(messages: Any, *, eos: int | None = None) -> Any:
    """(...) 1 less the number of distinct messages over that of meanings."""
    return _each(lambda language: 1 - len(np.unique(language, axis=0)) / len(language), as_language(messages, eos))


def mean_length(messages: Any, need: Any = None, *, eos: int | None = None) -> Any:
    """(...) the expected number of symbols before the end."""
    languages, need = _with_need(messages, need, eos)
    return (languages >= 0).sum(-1) @ need


def optimal_length(need: Any, n_symbols: int) -> Any:
    """(...) the mean length when the likeliest meanings take the shortest distinct messages, the empty one first."""
    need = checks.distributions("need", need)
    return -np.sort(-need) @ shortest_lengths(need.shape[-1], checks.whole("n_symbols", n_symbols))


def shortest_lengths(count: int, n_symbols: int) -> list[int]:
    """The lengths of so many of the shortest distinct messages, in ascending order."""
    lengths: list[int] = []
    while (missing := count - len(lengths)) > 0:
        length = lengths[-1] + 1 if lengths else 0
        lengths += [length] * min(n_symbols**length, missing)
    return lengths


def length_correlation(messages: Any, need: Any = None, *, eos: int | None = None) -> Any:
    """(...) Spearman's correlation of need and length, over meanings with any need. Below 0 means abbreviation."""
    from scipy.stats import rankdata

    languages, need = _with_need(messages, need, eos)
    ranks = rankdata(need[need > 0])
    return _each(lambda language: _correlation(ranks, rankdata((language[need > 0] >= 0).sum(1))), languages)


def synchronization(languages: Any, need: Any = None, *, eos: int | None = None) -> Any:
    """(...) for (..., speakers, meanings, positions), 1 less the mean relative edit distance between two speakers."""
    languages, need = _with_need(languages, need, eos)
    if languages.ndim < 3 or languages.shape[-3] < 2:
        raise ValueError(
            f"languages must be speakers x meanings x positions, with 2 or more speakers, not {languages.shape}"
        )

    def apart(messages: np.ndarray) -> float:
        codes, values = _message_distances(messages, "relative")
        return values[codes].mean()

    return 1 - _each(apart, languages.swapaxes(-3, -2)) @ need


def _with_need(messages: Any, need: Any, eos: int | None) -> tuple[np.ndarray, np.ndarray]:
    languages = as_language(messages, eos)
    n = languages.shape[-2]
    return languages, checks.distributions("need", np.ones(n) if need is None else need, (n,))


def _each(measure: Callable[[np.ndarray], float], languages: np.ndarray) -> Any:
    if languages.ndim == 2:
        return np.float64(measure(np.ascontiguousarray(languages)))
    flat = np.ascontiguousarray(languages).reshape(-1, *languages.shape[-2:])
    return np.array([measure(language) for language in flat], float).reshape(languages.shape[:-2])[()]


def _all_below(numbers: np.ndarray, limit: int) -> bool:
    """Tell whether int64 numbers lie in `range(limit)`. Unsigned, the negative ones are the largest, sparing a pass."""
    return numbers.view(np.uint64).max() < limit
