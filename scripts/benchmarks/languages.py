"""`topsim` and `posdis` beside plain Python with SciPy."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator

import editdistance
import numpy as np
from scipy.spatial import distance
from scipy.stats import spearmanr

from benchmarks import Row, seconds
from lewisgym import metrics


def plain_topsim(attributes: np.ndarray, messages: np.ndarray) -> float:
    apart = distance.pdist(attributes, distance.hamming)
    return spearmanr(apart, distance.pdist(messages, editdistance.eval))[0]


def plain_entropy(rows: np.ndarray) -> float:
    counts = Counter(tuple(row.tolist()) for row in rows)
    return -sum(count / len(rows) * math.log2(count / len(rows)) for count in counts.values())


def plain_posdis(attributes: np.ndarray, messages: np.ndarray) -> float:
    gaps = []
    for symbols in messages.T[..., None]:
        shared = [
            plain_entropy(symbols) + plain_entropy(values) - plain_entropy(np.hstack([symbols, values]))
            for values in attributes.T[..., None]
        ]
        second, first = sorted(shared)[-2:]
        gaps.append((first - second) / plain_entropy(symbols))
    return sum(gaps) / len(gaps)


def rows() -> Iterator[Row]:
    attributes, rng = np.array(list(itertools.product(range(10), repeat=3))), np.random.default_rng(0)
    messages = np.where(rng.random((1000, 6)) < 0.3, rng.integers(20, size=(1000, 6)), np.tile(attributes, 2))
    for ours, plain, calls in ((metrics.topsim, plain_topsim, 10), (metrics.posdis, plain_posdis, 100)):
        assert math.isclose(ours(attributes, messages), plain(attributes, messages))
        fast = seconds(lambda ours=ours, calls=calls: [ours(attributes, messages) for _ in range(calls)], calls)
        slow = seconds(lambda plain=plain: plain(attributes, messages), warm_up=False)
        yield Row(f"`{ours.__name__}` of 1,000 messages", fast, "Plain Python with SciPy", slow, 300)
