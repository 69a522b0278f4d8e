"""Track-and-Stop (Garivier and Kaufmann 2016) under linear constraints (Carlsson et al. 2024)."""

import math
from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.constrained.sampling import SamplingRule
from lewisgym.games.constrained import feasible_set
from lewisgym.solvers.allocation import Program, allocate
from lewisgym.solvers.projection import project

GAP = 1e-3
"""The tracked proportions bring D(w) within this share of its maximum."""


@accelerated("kernels.constrained:track_and_stop")
class CTnS(SamplingRule):
    """Tracks the proportions that would be optimal if the empirical means were true.

    An arm with under `exploration` × √t - K/2 pulls goes first.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        self.policies = task.problem.feasible
        self.program = Program.at(self.policies.start, task.problem.sampling_rows)

    def choose_arm(self) -> int:
        self.follow_best_policy()
        counts = self.evidence.counts
        if counts.min() < self.exploration * math.sqrt(self.evidence.pulls) - len(counts) / 2:
            return int(counts.argmin())
        return self.track(self.proportions())

    def follow_best_policy(self) -> None:
        """Pose `program` at the best of the `policies`. While that stays the same, each solve starts from the last."""
        vertex = self.policies.best(self.evidence.means, self.program.vertex)
        if vertex is not self.program.vertex:
            self.program = Program.at(vertex, self.program.rows)

    def proportions(self) -> np.ndarray:
        """Return the (arms,) w that maximizes D(w) at the empirical means. At a tie it is the last such w."""
        allocate(self.program, self.evidence.means, self.evidence.rule.variance, GAP, self.weights)
        return self.weights


@accelerated("kernels.constrained:track_and_stop")
class PTnS(CTnS):
    """Tracks the proportions for finding the best arm, which are projected onto the constraints if `anytime`."""

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        self.policies = feasible_set(task.n_arms)
        self.program = Program.at(self.policies.start, self.policies.rows)

    def proportions(self) -> np.ndarray:
        weights = super().proportions()
        project(self.region, weights)
        return weights
