"""Intervals over seeds."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

RESAMPLES = 2000


class Estimate(NamedTuple):
    """A statistic with its 95% bootstrap interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        spec = spec or "z.3f"
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


def bootstrap(*samples: Any, statistic: Callable[..., Any] | None = None) -> Estimate:
    """A statistic of samples that are resampled separately; by default the mean of one.

    `statistic` takes an array for each sample, and reduces its last axis.
    """
    statistic = statistic or (lambda sample: sample.mean(-1))
    arrays = [np.asarray(sample, dtype=float) for sample in samples]
    rng = np.random.default_rng(0)
    batch = int(np.clip(2**22 // sum(map(len, arrays)), 1, RESAMPLES))
    replicas = [
        statistic(*(rng.choice(array, (batch, len(array))) for array in arrays)) for _ in range(RESAMPLES // batch)
    ]
    low, high = np.quantile(np.concatenate(replicas), [0.025, 0.975], method="nearest")
    return Estimate(float(statistic(*arrays)), float(low), float(high))
