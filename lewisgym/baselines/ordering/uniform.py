"""Uniform sampling, and what the agents that choose their pairs add to it."""

import math
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.ordering.task import OrderingTask
from lewisgym.solvers.logistic import Regression
from lewisgym.solvers.uncertainty import Posterior

CANDIDATES, MAX_CANDIDATES, MAX_REFIT = 20_000, 5 * 10**6, 10**6
PAIRS_AT_ONCE = 2**15


class UniformPairs:
    """Asks for a random pair, and answers with the logistic fit. `hybrid` also fits a score ζ of each item's own.

    The other agents start so too. After `first_random` judgments they follow their own `choose`.
    """

    first_random = 10

    def __init__(self, task: OrderingTask, seed: int | None, hybrid: bool = False) -> None:
        self.rng = np.random.default_rng(seed)
        self.pairs = task.askable()
        self.regression = Regression(task.features, checks.flag("hybrid", hybrid))
        self.n_judgments = 0

    def act(self, observation: Any) -> tuple[int, int]:
        return self.pairs.draw_one(self.rng) if self.n_judgments < self.first_random else self.choose()

    def learn(self, observation: Any, action: Any, reward: float, info: dict[str, Any]) -> None:
        if info["winner"] >= 0:
            self.update(info["winner"], info["loser"], False)
        elif info.get("tie"):
            self.update(int(action[0]), int(action[1]), True)

    def choose(self) -> tuple[int, int]:
        """Return the two items to ask about."""
        return self.pairs.draw_one(self.rng)

    def update(self, winner: int, loser: int, tie: bool) -> None:
        """Learn from a judgment. In a tie, the two items come in either order."""
        self.n_judgments += 1
        self.pairs.take(winner, loser)
        self.regression.add(winner, loser, tie)

    def scores(self) -> np.ndarray:
        """Return the items' scores, (items,)."""
        return self.regression.scores()

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return the scores of other items, (others,), from their (others, features)."""
        return self.regression.predict(features)


class RandomPairs(UniformPairs):
    """Takes any action of the environment, even one that wastes the round."""

    def act(self, observation: Any) -> tuple[int, int]:
        return divmod(int(self.rng.integers(self.pairs.n_items**2)), self.pairs.n_items)


class GreedyPairs(UniformPairs):
    """Asks for the pair with the greatest `value`, or a random one of several.

    Where more than `candidates` pairs can be asked, each step scores that many random ones. None scores them all.
    """

    def __init__(self, task: OrderingTask, seed: int | None, candidates: int | None = CANDIDATES) -> None:
        super().__init__(task, seed)
        self.candidates = (
            math.inf if candidates is None else checks.whole("candidates", candidates, high=MAX_CANDIDATES)
        )
        self._listed = np.zeros((0, 2), dtype=np.int64)

    def value(self, pairs: np.ndarray) -> np.ndarray:
        """Return how much each of the (pairs, 2) is worth asking, (pairs,)."""
        raise NotImplementedError(f"{type(self).__name__} must define value(pairs)")

    def choose(self) -> tuple[int, int]:
        if self.pairs.size > self.candidates:
            drawn = self.pairs.draw(self.rng, int(self.candidates))
            blocks: Any = np.split(drawn, range(PAIRS_AT_ONCE, len(drawn), PAIRS_AT_ONCE))
        elif self.pairs.size > PAIRS_AT_ONCE:
            blocks = self.pairs.blocks(PAIRS_AT_ONCE)
        else:
            self._listed = self._listed if len(self._listed) == self.pairs.size else self.pairs.listed()
            blocks = [self._listed]
        best, chosen, n_tied = -math.inf, [], 0
        for pairs in blocks:
            values = self.value(pairs)
            if math.isnan(top := values.max()):
                raise ValueError(f"{type(self).__name__}.value gave NaN")
            if top >= best:
                tied = np.flatnonzero(values == top)
                best, n_tied = top, len(tied) + n_tied * (top == best)
                # Each of the pairs that have tied so far stays equally likely.
                if (place := int(self.rng.random() * n_tied)) < len(tied):
                    chosen = pairs[tied[place]].tolist()
        return chosen[0], chosen[1]


class PosteriorPairs(GreedyPairs):
    """Values pairs by the Laplace `posterior`. θ is fitted every `refit` judgments, and H is updated in between."""

    def __init__(
        self, task: OrderingTask, seed: int | None, refit: int = 10, candidates: int | None = CANDIDATES
    ) -> None:
        super().__init__(task, seed, candidates)
        self.refit = checks.whole("refit", refit, high=MAX_REFIT)
        self._posterior: Posterior | None = None

    @property
    def posterior(self) -> Posterior:
        if self._posterior is None or len(self._posterior.compared) >= self.refit:
            self._posterior = Posterior(self.regression.features, self.regression.estimate(keep=True))
        return self._posterior

    def update(self, winner: int, loser: int, tie: bool) -> None:
        super().update(winner, loser, tie)
        if self._posterior is not None:
            self._posterior.compared.append((winner, loser))
