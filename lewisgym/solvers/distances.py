"""Distances between all pairs of rows, and counts of pairs, compiled. Inner loops run along the other rows of a pair,
so that the compiler vectorizes them. A result is (pairs,), with row i's pairs (i, 0) to (i, i - 1) side by side.
"""

import math
from typing import Any

import numpy as np

from lewisgym.jit import called, compiled, inlined, kernel

SMALL_TERMS = np.arange(256) * np.log2(np.arange(256).clip(1))
"""n log n for small counts, whose logarithms would otherwise take most of the time."""


def hamming_distances(rows: np.ndarray) -> np.ndarray:
    """Return the number of columns in which two of (rows, columns) differ."""
    _add_hamming_distances(
        rows.T.astype(np.int32, order="C"), distances := np.zeros(math.comb(len(rows), 2), np.uint16)
    )
    return distances


def edit_distances(messages: np.ndarray, relative: bool) -> np.ndarray:
    """Return Levenshtein distances of (messages, positions); with `relative`, 65 times that plus the longer length."""
    n, length = messages.shape
    # The narrowest integers go through the processor's vectors fastest.
    places = np.zeros((messages.max() + 2, n), np.int16 if length < 16 else np.int64)
    for position, symbols in enumerate(messages.T):
        places[symbols, np.arange(n)] |= np.left_shift(places.dtype.type(1), position)
    bits, distances = np.tile(np.bitwise_or.reduce(places[:-1]), (3, 1)), np.empty(math.comb(n, 2), np.uint16)
    _fill_edit_distances(messages, (messages >= 0).sum(1), places, relative, bits, distances)
    return distances


@compiled
def _add_hamming_distances(columns: np.ndarray, distances: np.ndarray) -> None:
    for i in range(1, columns.shape[1]):
        own = distances[i * (i - 1) // 2 :]
        for column in range(len(columns)):
            value = columns[column, i]
            for j in range(i):
                own[j] += columns[column, j] != value


@compiled
def _fill_edit_distances(
    messages: np.ndarray,
    lengths: np.ndarray,
    places: np.ndarray,
    relative: bool,
    bits: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Use Myers's (1999) bit vectors.

    `places` is (symbols, messages), with a bit for each position of the message that holds the symbol. `bits` is
    (3, messages): the bits of all those positions, and room to work in.
    """
    used, rises, falls = bits[0], bits[1], bits[2]
    for i in range(1, len(messages)):
        for j in range(i):
            rises[j], falls[j] = -1, 0
        for position in range(lengths[i]):
            equal = places[messages[i, position]]
            for j in range(i):
                across = (((equal[j] & rises[j]) + rises[j]) ^ rises[j]) | equal[j]
                up, down = (falls[j] | ~(across | rises[j])) * 2 + 1, (rises[j] & across) * 2
                rises[j], falls[j] = down | ~(equal[j] | falls[j] | up), up & (equal[j] | falls[j])
        own, length = distances[i * (i - 1) // 2 :], lengths[i]
        for j in range(i):
            own[j] = length + _ones(rises[j] & used[j]) - _ones(falls[j] & used[j])
        for j in range(i * relative):
            own[j] = 65 * own[j] + max(length, lengths[j])


@inlined
def _ones(bits: Any) -> int:
    """How many bits are set. A narrower integer must not be negative."""
    bits = np.int64(bits)
    bits -= (bits >> 1) & 0x5555555555555555
    bits = (bits & 0x3333333333333333) + ((bits >> 2) & 0x3333333333333333)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56


@compiled
def count_pairs(first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> None:
    """Add to (first's values, second's values) `counts` how often each two values stand at the same place."""
    for place in range(len(first)):
        counts[np.uintp(first[place]), np.uintp(second[place])] += 1  # Unsigned, for no test of the sign.


@kernel
def information_gaps(columns: np.ndarray, attributes: np.ndarray) -> tuple[float, int]:
    """Return the sum of the gaps of the (columns, rows) that vary, and how many vary.

    A column's gap is that between its two largest mutual informations with any of (attributes, rows), as a share of
    its entropy. Its values start at -1, and theirs at 0.
    """
    total, varying, widths = 0.0, 0, np.zeros(len(attributes), np.int64)
    for attribute in range(len(attributes)):
        widths[attribute] = _largest(attributes[attribute]) + 1
    for column in range(len(columns)):
        height, entropy, first, second = _largest(columns[column]) + 2, 0.0, 0.0, 0.0
        for attribute in range(len(attributes)):
            joint = np.zeros((height, widths[attribute]), np.int64)
            for row in range(columns.shape[1]):
                joint[np.uintp(columns[column, row] + 1), np.uintp(attributes[attribute, row])] += 1
            entropy, shared = _information(joint, columns.shape[1])
            first, second = max(first, shared), max(second, min(first, shared))
        if entropy > 0:
            total, varying = total + (first - second) / entropy, varying + 1
    return total, varying


@called
def _largest(values: np.ndarray) -> int:
    largest = values[0]
    for place in range(len(values)):
        largest = max(largest, values[place])
    return largest


@inlined
def _information(joint: np.ndarray, n: int) -> tuple[float, float]:
    """Return the entropy of the rows of a table of n counts, and their mutual information with its columns."""
    of_rows = of_columns = of_cells = 0.0
    for row in range(joint.shape[0]):
        count, of_own_cells = 0, 0.0
        for column in range(joint.shape[1]):
            count, of_own_cells = count + joint[row, column], of_own_cells + _n_log_n(joint[row, column])
        of_rows, of_cells = of_rows + _n_log_n(count), of_cells + of_own_cells
    for column in range(joint.shape[1]):
        count = 0
        for row in range(joint.shape[0]):
            count += joint[row, column]
        of_columns += _n_log_n(count)
    return (_n_log_n(n) - of_rows) / n, (_n_log_n(n) - of_rows - of_columns + of_cells) / n


@inlined
def _n_log_n(count: int) -> float:
    return SMALL_TERMS[np.uintp(count)] if count < len(SMALL_TERMS) else count * math.log2(count)
