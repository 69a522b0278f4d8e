"""CoLSTIM, a contextual dueling bandit (Bengs, Saha and Hüllermeier 2022)."""

import math

import numpy as np

from lewisgym import checks
from lewisgym.baselines.ordering.task import OrderingTask
from lewisgym.baselines.ordering.uniform import MAX_REFIT, UniformPairs
from lewisgym.solvers.uncertainty import Covariance


class CoLSTIM(UniformPairs):
    """Asks for a perturbed leader and its toughest rival. Norms are in M⁻¹, where M = I + Σ zzᵀ.

    θ is fitted every `refit` judgments. `horizon` sets the confidence width, and is the game's by default.
    """

    def __init__(self, task: OrderingTask, seed: int | None, refit: int = 10, horizon: int | None = None) -> None:
        super().__init__(task, seed)
        n_items, n_features = task.features.shape
        self.refit, self._due = checks.whole("refit", refit, high=MAX_REFIT), 0
        horizon = task.horizon if horizon is None else checks.whole("horizon", horizon)
        self.width = math.sqrt((n_features or n_items) * math.log(horizon))
        # Items without features are one-hot, with a diagonal M.
        self.design = Covariance(task.features.copy(), np.full(n_items, 0.0 if n_features else 1.0))

    def choose(self) -> tuple[int, int]:
        if self.n_judgments >= self._due:
            self.fitted, self._due = self.regression.estimate(keep=True).scores, self.n_judgments + self.refit
        norms = np.sqrt(np.einsum("ik,ik->i", self.design.whitened, self.design.whitened) + self.design.own)
        perturbed = self.fitted + self.rng.gumbel(size=len(norms)) * norms
        first = int(np.where(self.pairs.items(), perturbed, -np.inf).argmax())

        rivals = np.flatnonzero(self.pairs.partners(first))
        distances = np.sqrt(self.design.variances(np.column_stack([rivals, np.full(len(rivals), first)])))
        optimistic_leads = self.fitted[rivals] - self.fitted[first] + self.width * distances
        return first, int(rivals[optimistic_leads.argmax()])

    def update(self, winner: int, loser: int, tie: bool) -> None:
        super().update(winner, loser, tie)
        self.design.add(winner, loser, 1.0)
