"""Small symmetric systems, solved inside compiled kernels."""

import numpy as np

from lewisgym.jit import subroutine

SMALLEST_PIVOT = 1e-15
"""A pivot under this share of its diagonal entry is rounding."""


@subroutine
def factor(matrix: np.ndarray) -> None:
    """Replace the upper triangle of a positive definite M by U, where M = UᵀU. Zeros cost almost nothing."""
    n = len(matrix)
    floors = np.empty(n)
    for k in range(n):
        floors[k] = SMALLEST_PIVOT * matrix[k, k]
    for k in range(n):
        matrix[k, k] = np.sqrt(max(matrix[k, k], floors[k]))
        scale = 1 / matrix[k, k]
        for i in range(k + 1, n):
            matrix[k, i] *= scale
        for i in range(k + 1, n):
            multiple = matrix[k, i]
            if multiple != 0:
                # Unsigned indices spare the test for negative ones, which would keep the loop scalar.
                for j in range(np.uint64(i), np.uint64(n)):
                    matrix[i, j] -= multiple * matrix[k, j]


@subroutine
def solve(upper: np.ndarray, vector: np.ndarray) -> None:
    """Replace `vector` by M⁻¹ `vector`, given M as `factor` left it."""
    n = len(upper)
    for k in range(n):
        vector[k] = known = vector[k] / upper[k, k]
        for j in range(np.uint64(k + 1), np.uint64(n)):
            vector[j] -= known * upper[k, j]
    for k in range(n - 1, -1, -1):
        rest = vector[k]
        for j in range(np.uint64(k + 1), np.uint64(n)):
            rest -= upper[k, j] * vector[j]
        vector[k] = rest / upper[k, k]


@subroutine
def dot(first: np.ndarray, second: np.ndarray) -> float:
    total = 0.0
    for k in range(len(first)):
        total += first[k] * second[k]
    return total
