"""The nearest point of {w in the simplex: Gw ≤ 0}, by Dykstra's method: ascent on one multiplier at a time."""

from typing import NamedTuple

import numpy as np

from lewisgym.jit import kernel, subroutine

PRECISION, MOST_SWEEPS = 1e-8, 100_000


class Region(NamedTuple):
    """The constraints as unit normals within the simplex's plane: normals · w ≤ limits."""

    normals: np.ndarray
    limits: np.ndarray
    prices: np.ndarray
    """The multipliers of the last projection, from which the next starts."""
    shifted: np.ndarray
    """(arms,) room for the point less its multiples of the normals."""

    @classmethod
    def of(cls, rows: np.ndarray) -> "Region":
        centered = rows - rows.mean(1, keepdims=True)
        lengths = np.linalg.norm(centered, axis=1)
        return cls(centered / lengths[:, None], -rows.mean(1) / lengths, np.zeros(len(rows)), np.empty(rows.shape[1]))


@kernel
def project(region: Region, nearest: np.ndarray) -> None:
    """Replace a point by the nearest in the region."""
    normals, limits, prices, point = region
    for arm in range(len(point)):
        point[arm] = nearest[arm]
        for row in range(len(limits)):
            point[arm] -= prices[row] * normals[row, arm]
    for _ in range(MOST_SWEEPS):
        level = _simplex_level(point)
        for arm in range(len(point)):
            nearest[arm] = max(point[arm] - level, 0.0)
        largest = 0.0
        for row in range(len(limits)):
            excess = -limits[row]
            for arm in range(len(point)):
                excess += normals[row, arm] * nearest[arm]
            change = max(excess, -prices[row])
            prices[row] += change
            largest = max(largest, abs(change))
            for arm in range(len(point)):
                point[arm] -= change * normals[row, arm]
                nearest[arm] -= change * normals[row, arm]
        if largest <= PRECISION:
            break
    for arm in range(len(point)):
        nearest[arm] = max(nearest[arm], 0.0)


@subroutine
def _simplex_level(point: np.ndarray) -> float:
    """The c at which max(point - c, 0) sums to 1."""
    level, kept = -np.inf, len(point) + 1
    while True:
        total, count = 0.0, 0
        for value in point:
            if value > level:
                total += value
                count += 1
        if count >= kept or count == 0:
            return level
        level, kept = (total - 1) / count, count
