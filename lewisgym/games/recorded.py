"""A contextual bandit that is played on a user's rows of data."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, namespace, rows, to_numpy
from lewisgym.games.bandits import LARGEST, BanditRounds, RegretGame


def standardized(contexts: np.ndarray, bound: float) -> np.ndarray:
    """Return (rows, features + 1): each column with mean 0 and deviation 1, within ±`bound`, and then a constant 1."""
    scaled = contexts / np.maximum(abs(contexts).max(0), np.finfo(float).tiny)  # The squares must not overflow.
    scaled = (scaled - scaled.mean(0)) / np.where(np.ptp(scaled, axis=0) > 0, scaled.std(0), np.inf)
    return np.column_stack([scaled.clip(-bound, bound), np.ones(len(scaled))])


class _ByContext(NamedTuple):
    """Holds a row for each different context, in the order of their keys."""

    keys: np.ndarray
    means: np.ndarray
    best: np.ndarray


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RecordedBandit(RegretGame):
    """Each round draws a row, shows its context, and pays its reward for the arm that is pulled.

    An arm's mean in a context is that of all the rows with that context, since no learner can tell them apart.
    """

    contexts: Array
    """(rows, features) as the learner sees them."""
    rewards: Array
    """(rows, arms)"""
    arms: tuple[str, ...] = ()
    """These are the labels, or the headings of the rewards, that the arms stand for."""
    horizon: int = 10_000
    distribution: str = "recorded"

    family = registry.CONTEXTUAL
    is_plain = False
    law = -1

    def __post_init__(self) -> None:
        contexts = checks.table("contexts", self.contexts, (None, None)).astype(np.float32) + 0  # No -0.0 is left.
        rewards = checks.table("rewards", self.rewards, (len(contexts), None))
        checks.refuse("rewards", rewards, abs(rewards) > LARGEST, f"be at most {LARGEST:g} in size")
        self._settle(rewards.shape[1], contexts=contexts, rewards=rewards)
        super().__post_init__()

    @property
    def n_features(self) -> int:
        return self.contexts.shape[1]

    def draw(self, stream: Stream, count: int) -> BanditRounds:
        """A round's noise is the number of its row."""
        xp = namespace(self.contexts)
        row = xp.astype(len(self.contexts) * xp.astype(stream.uniform(count), xp.float64), xp.int64)
        return BanditRounds(xp.astype(rows(self.contexts, row), xp.float32), row)

    def pay(self, rounds: BanditRounds, arms: Array) -> Array:
        return rows(self.rewards.reshape(-1), rounds.noise * self.n_arms + arms)

    def mean(self, arms: Array, context: Array = None) -> Array:
        return self._look_up(self._by_context.means, context, to_numpy(arms))

    def best_mean(self, context: Array = None) -> Array:
        return self._look_up(self._by_context.best, context)

    def _look_up(self, table: np.ndarray, context: Array, *columns: np.ndarray) -> Array:
        """Return (rounds,) a table's entries for (rounds, features) contexts that were drawn."""
        places = self._by_context.keys.searchsorted(_as_keys(to_numpy(context)))
        return namespace(context).asarray(table[places, *columns], device=context.device)

    @functools.cached_property
    def _by_context(self) -> _ByContext:
        keys, groups, counts = np.unique(_as_keys(to_numpy(self.contexts)), return_inverse=True, return_counts=True)
        sums = np.zeros((len(keys), self.n_arms))
        np.add.at(sums, groups, to_numpy(self.rewards))
        means = sums / counts[:, None]
        return _ByContext(keys, means, means.max(1))


def _as_keys(contexts: np.ndarray) -> np.ndarray:
    """Return each row of (rows, features) as one value that can be sorted."""
    return np.ascontiguousarray(contexts, np.float32).view((np.void, 4 * contexts.shape[1]))[:, 0]
