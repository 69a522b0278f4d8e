"""The sampling rules. One kernel chooses an arm, both for a single step and inside the compiled loop."""

import math
from typing import NamedTuple

import numpy as np

from lewisgym.baselines.constrained.game_explorer import ascend
from lewisgym.baselines.constrained.projection import Region, project
from lewisgym.games.polytope import Vertex
from lewisgym.jit import kernel
from lewisgym.solvers.allocation import Program, allocate
from lewisgym.solvers.confusion import BERNOULLI, is_beaten
from lewisgym.solvers.evidence import OPEN, Rule, record, verdict

CTNS, PTNS, CGE, FIXED = range(4)
GAP = 1e-3
"""How near the optimum the tracked proportions are: D(w) is within this share of its maximum."""
OUTDATED = -1


class Sampler(NamedTuple):
    kind: int
    weights: np.ndarray
    """(arms,) the proportions that are aimed at."""
    program: Program
    """What `ctns` and `ptns` solve, at the vertex that they take to be best."""
    region: Region
    inverses: np.ndarray
    """AdaGrad's state, for `cge`."""


@kernel
def choose(sampler: Sampler, rule: Rule, counts: np.ndarray, means: np.ndarray, pulls: int, luck: float) -> int:
    """The next arm, or `OUTDATED` if the program's vertex is no longer the best. `luck` is uniform on (0, 1)."""
    kind, weights, program, region, inverses = sampler
    n_arms = len(counts)
    rarest = 0
    for arm in range(n_arms):
        if counts[arm] < counts[rarest]:
            rarest = arm
    if counts[rarest] < rule.first_pulls:
        return rarest

    if kind == FIXED:
        last = 0
        for arm in range(n_arms):
            if weights[arm] > 0 and luck >= 0:
                luck, last = luck - weights[arm], arm
        return last
    if is_beaten(program.vertex, means):
        return OUTDATED
    if kind == CGE:
        ascend(program.vertex, counts, means, rule.variance, pulls, inverses, region, weights)
    elif counts[rarest] < math.sqrt(pulls) - n_arms / 2:
        return rarest
    elif allocate(program, means, rule.variance, GAP, weights) < np.inf and kind == PTNS:
        project(region, weights)

    behind = 0
    for arm in range(n_arms):
        if counts[arm] - pulls * weights[arm] < counts[behind] - pulls * weights[behind]:
            behind = arm
    return behind


@kernel
def play(
    sampler: Sampler,
    rule: Rule,
    vertex: Vertex,
    counts: np.ndarray,
    sums: np.ndarray,
    means: np.ndarray,
    truth: np.ndarray,
    noise: np.ndarray,
    luck: np.ndarray,
    pulls: int,
    end: int,
) -> int:
    """Pull until `end`, a verdict or a change of vertex, and return the pulls. Draws are read at pulls % length."""
    while pulls < end:
        draw = pulls % len(noise)
        arm = choose(sampler, rule, counts, means, pulls, luck[draw])
        if arm == OUTDATED:
            break
        reward = 1.0 * (noise[draw] < truth[arm]) if rule.variance == BERNOULLI else truth[arm] + noise[draw]
        record(counts, sums, means, arm, reward)
        pulls += 1
        if verdict(rule, vertex, counts, means) != OPEN:
            break
    return pulls
