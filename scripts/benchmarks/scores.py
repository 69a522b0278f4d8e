"""How the time of exact scores grows with the domain."""

import os
import tempfile
from collections.abc import Iterator
from unittest import mock

import numpy as np

import lewisgym
from benchmarks import Row, seconds


def first_evaluation(n_numbers: int) -> None:
    """With an empty cache, so that it includes the IB curve."""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, LEWISGYM_CACHE=cache):
        game = lewisgym.game("Numeral-v0", n_numbers=n_numbers, meanings="weber")
        lewisgym.evaluate(game, np.minimum(np.arange(n_numbers), 4))


def rows() -> Iterator[Row]:
    small = seconds(lambda: first_evaluation(100))
    large = seconds(lambda: first_evaluation(1000), repeats=1, warm_up=False)
    yield Row("`evaluate` on 1,000 numbers with Weber meanings", large, "On 100, with 1% of the entries", small, 0.01)
