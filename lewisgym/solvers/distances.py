"""Distances between all pairs of rows, and counts of pairs, compiled. Inner loops run along the other rows of a pair,
so that the compiler vectorizes them. A result is (pairs,), with row i's pairs (i, 0) to (i, i - 1) side by side.
"""

import math
from typing import Any

import numpy as np

from lewisgym.jit import inlined, kernel

SMALL_TERMS = np.arange(256) * np.log2(np.arange(256).clip(1))
"""n log n for small counts, whose logarithms would otherwise take most of the time."""


@kernel
def hamming_distances(columns: np.ndarray) -> np.ndarray:
    """The number of (columns, rows) in which two rows differ."""
    n = columns.shape[1]
    distances = np.zeros(n * (n - 1) // 2, np.uint16)
    for i in range(1, n):
        own = distances[i * (i - 1) // 2 :]
        for column in columns:
            value = column[i]
            for j in range(i):
                own[j] += column[j] != value
    return distances


@kernel
def edit_distances(messages: np.ndarray, lengths: np.ndarray, places: np.ndarray, relative: bool) -> np.ndarray:
    """Levenshtein distances, by Myers's (1999) bit vectors. With `relative`, 65 times that plus the longer length.

    `places` is (symbols, messages), with a bit for each position of the message that holds the symbol.
    """
    n = len(messages)
    distances = np.empty(n * (n - 1) // 2, np.uint16)
    rises, falls, used = np.empty_like(places[0]), np.empty_like(places[0]), np.zeros_like(places[0])
    for holding in places:
        used |= holding
    for i in range(1, n):
        rises[:i], falls[:i] = -1, 0
        for symbol in messages[i, : lengths[i]]:
            equal = places[symbol]
            for j in range(i):
                across = (((equal[j] & rises[j]) + rises[j]) ^ rises[j]) | equal[j]
                up, down = (falls[j] | ~(across | rises[j])) * 2 + 1, (rises[j] & across) * 2
                rises[j], falls[j] = down | ~(equal[j] | falls[j] | up), up & (equal[j] | falls[j])
        own, length = distances[i * (i - 1) // 2 :], lengths[i]
        for j in range(i):
            own[j] = length + _ones(rises[j] & used[j]) - _ones(falls[j] & used[j])
        for j in range(i * relative):
            own[j] = 65 * own[j] + max(length, lengths[j])
    return distances


@inlined
def _ones(bits: Any) -> int:
    """How many bits are set. A narrower integer must not be negative."""
    bits = np.int64(bits)
    bits -= (bits >> 1) & 0x5555555555555555
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@kernel
def joint_counts(first: np.ndarray, second: np.ndarray, n_first: int, n_second: int) -> np.ndarray:
    """(n_first, n_second) how often each two values stand at the same place."""
    counts = np.zeros((n_first, n_second), np.int64)
    for place in range(len(first)):
        counts[np.uintp(first[place]), np.uintp(second[place])] += 1  # Unsigned, for no test of the sign.
    return counts


@kernel
def information_gaps(columns: np.ndarray, attributes: np.ndarray) -> tuple[float, int]:
    """The sum, over the (columns, rows) that vary, of the gap between their two largest mutual informations with any of
    (attributes, rows), as a share of their entropy; and how many vary. Values are from 0.
    """
    total, varying, n = 0.0, 0, columns.shape[1]
    margins = [_counts(attribute) for attribute in attributes]
    for column in columns:
        counts = _counts(column)
        if counts.max() == n:
            continue
        entropy, first, second = _entropy(counts, n), 0.0, 0.0
        for attribute, own in zip(attributes, margins):  # noqa: B905
            joint = joint_counts(column, attribute, len(counts), len(own))
            shared = entropy + _entropy(own, n) - _entropy(joint.ravel(), n)
            first, second = max(first, shared), max(second, min(first, shared))
        total, varying = total + (first - second) / entropy, varying + 1
    return total, varying


@kernel
def _counts(values: np.ndarray) -> np.ndarray:
    """`np.bincount`, without its checks."""
    largest = 0
    for place in range(len(values)):
        largest = max(largest, values[place])
    counts = np.zeros(largest + 1, np.int64)
    for place in range(len(values)):
        counts[np.uintp(values[place])] += 1
    return counts


@inlined
def _entropy(counts: np.ndarray, n: int) -> float:
    total = 0.0
    for count in counts:
        total += SMALL_TERMS[count] if count < len(SMALL_TERMS) else count * math.log2(count)
    return math.log2(n) - total / n
