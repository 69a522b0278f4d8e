"""The agents as an object that is asked what to sample and told the outcome."""

import math
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.constrained import sampling
from lewisgym.baselines.constrained.game_explorer import first_inverses
from lewisgym.baselines.constrained.projection import Region, project
from lewisgym.games.constrained import LARGEST, MAX_ARMS, ConstrainedGame, Problem, feasible_set
from lewisgym.solvers.allocation import Program
from lewisgym.solvers.evidence import Evidence

KINDS = {
    "ctns": sampling.CTNS,
    "cge": sampling.CGE,
    "ptns": sampling.PTNS,
    "uniform": sampling.FIXED,
    "oracle": sampling.FIXED,
    "random": sampling.FIXED,
}
DRAWS = 2048


class Learner:
    """An agent on a problem. `oracle` draws from the given `proportions`."""

    def __init__(self, problem: Problem, agent: str, rng: np.random.Generator, proportions: Any = None) -> None:
        n_arms = problem.n_arms
        self.evidence, self._rng = Evidence(problem), rng
        region = Region.of(problem.sampling_rows)
        weights = np.full(n_arms, 1 / n_arms)
        if agent == "oracle":
            weights[:] = proportions
        elif agent != "random":
            project(region, weights)
        # `ptns` looks for the best arm as if there were no constraints.
        self._guide = feasible_set(n_arms) if agent == "ptns" else problem.feasible
        program = Program.at(self._guide.start, self._guide.rows if agent == "ptns" else problem.sampling_rows)
        inverses = first_inverses(n_arms if agent == "cge" else 0)
        self._sampler = sampling.Sampler(KINDS[agent], weights, program, region, inverses)

    def choose(self) -> int:
        evidence, luck = self.evidence, self._rng.random()
        state = evidence.rule, evidence.counts, evidence.means, evidence.pulls
        while (arm := sampling.choose(self._sampler, *state, luck)) == sampling.OUTDATED:
            self._follow()
        return arm

    def play(self, game: ConstrainedGame, rng: np.random.Generator) -> None:
        """A whole run: what `choose`, `game.pull` and `evidence.add` would do in turn, in compiled stretches."""
        evidence = self.evidence
        while evidence.pulls < game.horizon and not evidence.settled:
            noise, luck = game.noise(rng, DRAWS), self._rng.random(DRAWS)
            arrays = evidence.counts, evidence.sums, evidence.means, game.means, noise, luck
            end = min(evidence.pulls + DRAWS, game.horizon)
            while True:
                evidence.pulls = sampling.play(
                    self._sampler, evidence.rule, evidence.vertex, *arrays, evidence.pulls, end
                )
                evidence.review()
                if evidence.pulls == end or evidence.settled:
                    break
                self._follow()

    def _follow(self) -> None:
        sampler = self._sampler
        if sampler.kind != sampling.FIXED:
            vertex = self._guide.best(self.evidence.means, sampler.program.vertex)
            if vertex is not sampler.program.vertex:
                self._sampler = sampler._replace(program=Program.at(vertex, sampler.program.rows))


class Explorer:
    """Runs a real trial: `ask` which arm to sample, `tell` the outcome, and read `policy` until `done`.

    Args:
        n_arms: The number of arms, which are numbered from 0.
        A: (constraints, arms) The policy π must have Aπ ≤ b. Without constraints it is the best arm.
        b: (constraints,)
        agent: "ctns", "cge", "ptns" or "uniform".
        seed: For the draws of "uniform".

    The other arguments are as in `ConstrainedBandit-v0`. An explorer can be pickled between outcomes.
    """

    def __init__(
        self,
        n_arms: int,
        A: Any = None,
        b: Any = None,
        agent: str = "ctns",
        *,
        distribution: str = "gaussian",
        sigma: float = 1.0,
        delta: float | None = 0.1,
        anytime: bool = False,
        threshold: str = "heuristic",
        seed: int | None = None,
    ) -> None:
        checks.one_of("agent", agent, ("ctns", "cge", "ptns", "uniform"))
        feasible = feasible_set(checks.whole("n_arms", n_arms, 2, MAX_ARMS), A, b)
        problem = Problem(feasible, distribution, sigma, delta, anytime, threshold)
        rng = np.random.default_rng(None if seed is None else checks.whole("seed", seed, 0))
        self._learner = Learner(problem, agent, rng)
        self._evidence = self._learner.evidence
        self._asked: int | None = None

    def ask(self) -> int:
        """The arm to sample next. It stays the same until an outcome is told."""
        if self._asked is None:
            self._asked = self._learner.choose()
        return self._asked

    def tell(self, arm: int, outcome: float) -> None:
        """Report a sample of any arm, asked for or not."""
        problem = self._evidence.problem
        arm = checks.whole("arm", arm, 0, problem.n_arms - 1)
        outcome = float(outcome) if isinstance(outcome, bool | np.bool_) else outcome
        outcome = checks.real("outcome", outcome, -LARGEST, LARGEST)
        if problem.bernoulli and outcome not in (0, 1):
            raise ValueError(f"outcome must be 0 or 1 for Bernoulli arms, not {outcome}")
        self._evidence.add(arm, outcome)
        self._asked = None

    @property
    def done(self) -> bool:
        """Whether the stopping rule is met."""
        return self._evidence.settled

    @property
    def policy(self) -> np.ndarray:
        """(arms,) the best feasible policy at the empirical means."""
        return self._evidence.policy

    @property
    def progress(self) -> float:
        """The stopping statistic as a share of its threshold. The trial is done above 1."""
        return self._evidence.statistic / self._evidence.threshold

    @property
    def counts(self) -> np.ndarray:
        return self._evidence.counts.astype(int)

    @property
    def means(self) -> np.ndarray:
        """(arms,) NaN for an arm with no sample."""
        return np.where(self._evidence.counts > 0, self._evidence.means, math.nan)
