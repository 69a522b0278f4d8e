"""The draw that learners who keep counts or weights share."""

import numpy as np


def draw_from(weights: np.ndarray, rng: np.random.Generator) -> int:
    """Draw an index in proportion to the (options,) weights, at a fraction of the cost of `rng.choice`."""
    sums = weights.cumsum()
    return int(sums[:-1].searchsorted(rng.random() * sums[-1], "right"))
