"""Intervals over seeds."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A statistic with its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or "z.3f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def mean_interval(sample: np.ndarray) -> Estimate:
    """Return the mean of a (seeds,) sample with Student's interval, which stays wide enough for few seeds."""
    with np.errstate(invalid="ignore"):
        mean, count = float(sample.mean()), len(sample)
        margin = float(stats.t.ppf(0.975, count - 1) * sample.std(ddof=1) / count**0.5) if count > 1 else np.nan
    return Estimate(mean, mean - margin, mean + margin)


def bootstrap(*samples: Any, statistic: Callable[..., Any] | None = None) -> Estimate:
    """A statistic of samples that are resampled separately; by default the mean of one.

    `statistic` takes an array for each sample, and reduces its last axis.
    """
    statistic = statistic or (lambda sample: sample.mean(-1))
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    value = float(statistic(*arrays))

    # SciPy wants two values or more, and resampling a doubled one changes nothing but the count.
    def resampled(*drawn: np.ndarray, axis: int) -> Any:
        return statistic(*(each[..., : len(array)] for each, array in zip(drawn, arrays, strict=True)))

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        replicas = stats.bootstrap(
            [np.resize(array, max(len(array), 2)) for array in arrays],
            resampled,
            n_resamples=RESAMPLES,
            batch=max(2**22 // sum(map(len, arrays)), 1),
            method="percentile",
            rng=0,
        ).bootstrap_distribution
    # Times may be infinite, which interpolation would turn into NaN.
    low, high = np.quantile(replicas, [0.025, 0.975], method="nearest")
    return Estimate(value, float(low), float(high))
