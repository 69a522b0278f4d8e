"""The compiled inner loop of correlation clustering. It is apart so that Numba loads only when needed."""

import numba
import numpy as np


@numba.njit(cache=True)
def best_partition(weights: np.ndarray, starts: np.ndarray, n_terms: int) -> np.ndarray:
    """Improve each row of `starts` in place, and return the best. `weights` is symmetric, with diagonal 0."""
    values = np.array([_improve(weights, words, n_terms) for words in starts])
    return starts[values.argmax()].copy()


@numba.njit(cache=True)
def _improve(weights: np.ndarray, words: np.ndarray, n_terms: int) -> float:
    """Move meanings to the category that pulls them most, never emptying one, until none moves."""
    pull = np.zeros((n_terms, len(words)))
    sizes = np.bincount(words)
    for meaning, word in enumerate(words):
        _add(pull[word], weights[meaning], 1.0)
    moved = True
    while moved:
        moved = False
        for meaning in range(len(words)):
            old, new = words[meaning], pull[:, meaning].argmax()
            if sizes[old] > 1 and pull[new, meaning] > pull[old, meaning] + 1e-9:
                _add(pull[old], weights[meaning], -1.0)
                _add(pull[new], weights[meaning], 1.0)
                sizes[old] -= 1
                sizes[new] += 1
                words[meaning], moved = new, True
    return sum([pull[word, meaning] for meaning, word in enumerate(words)])


@numba.njit(cache=True)
def _add(total: np.ndarray, row: np.ndarray, sign: float) -> None:
    for index in range(len(total)):
        total[index] += sign * row[index]
