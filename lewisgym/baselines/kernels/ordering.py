"""Tuned choices of a pair for `GURO`, `HybridGURO` and `BayesGURO`."""

from typing import Any

import numpy as np
from scipy.special import expit

from lewisgym.games.ordering import Judge
from lewisgym.games.pairs import AllPairs
from lewisgym.jit import vectorized
from lewisgym.solvers.uncertainty import Posterior, most_uncertain

LONGEST_PLAN = 100


class LazySearch:
    """Finds GURO's pairs without scoring them all. No outcome changes them before a refit, so it plans that far."""

    def __init__(self) -> None:
        self._posterior: Posterior | None = None
        self._plan: list[list[int]] = []
        self._n_compared = 0

    def next_pair(self, posterior: Posterior, pairs: AllPairs, refit: int) -> tuple[int, int]:
        plan, compared = self._plan, posterior.compared
        if posterior is not self._posterior:
            plan.clear()
        for one, other in compared[self._n_compared :]:
            if plan and not (one in (planned := plan.pop()) and other in planned):
                plan.clear()
        self._posterior, self._n_compared = posterior, len(compared)
        if not plan:
            plan += most_uncertain(posterior, pairs, min(refit - len(compared), LONGEST_PLAN))[0][::-1].tolist()
        first, second = plan[-1]
        return first, second

    def play(self, agent: Any, judge: Judge, steps: int) -> None:
        """Put whole plans to the judge. GURO reads no observation or reward, and wastes no round."""
        while steps:
            pair = agent.act(None)
            for first, second in self._plan[: -steps - 1 : -1] or [pair]:
                if (outcome := judge.outcome(first, second)) == -1:
                    first, second = second, first
                agent.update(first, second, not outcome)
                steps -= 1


def variances_of_chances(drawn: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Return the variance of each pair's chance of winning, (pairs,), from (items, draws) scores."""
    if np.abs(drawn).max() >= 700:  # Their exponentials would overflow.
        return expit(drawn[pairs[:, 0]] - drawn[pairs[:, 1]]).var(1)
    _fill_variances(np.exp(drawn), pairs, variances := np.empty(len(pairs)))
    return variances


@vectorized
def _fill_variances(strengths: np.ndarray, pairs: np.ndarray, variances: np.ndarray) -> None:
    """A ratio of the items' strengths spares an exponential for each pair and draw."""
    draws = strengths.shape[1]
    for pair in range(len(pairs)):
        i, j = pairs[pair, 0], pairs[pair, 1]
        total = squares = 0.0
        for draw in range(draws):
            chance = strengths[i, draw] / (strengths[i, draw] + strengths[j, draw])
            total, squares = total + chance, squares + chance**2
        variances[pair] = squares / draws - (total / draws) ** 2
