"""The compiled inner loop of correlation clustering. It is apart so that Numba loads only when needed."""

import numpy as np

from lewisgym.jit import kernel, subroutine


@kernel
def improve(weights: np.ndarray, words: np.ndarray, n_terms: int) -> float:
    """Move meanings to the category that pulls them most, never emptying one, until none moves.

    Returns twice the sum of weights within categories. `weights` is symmetric, with a diagonal of 0.
    """
    pull = np.zeros((n_terms, len(words)))
    sizes = np.zeros(n_terms)
    for meaning, word in enumerate(words):
        _add(pull[word], weights[meaning], 1.0)
        sizes[word] += 1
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


@subroutine
def _add(total: np.ndarray, row: np.ndarray, sign: float) -> None:
    for index in range(len(total)):
        total[index] += sign * row[index]
