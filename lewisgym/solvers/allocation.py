"""The proportions w that maximize D(w) = min_j d_j(w), by a primal-dual interior-point method.

Each d_j is concave and grows in proportion to w. So the program

    maximize τ - Σw   subject to   ln d_j(w) ≥ τ,   Gw ≤ 0,   w ≥ 0

is concave, has Σw = 1 at its optimum, and keeps every variable near 1 however hard the instance is. Any
multipliers bound max D from above, so the gap that ends the search is a certificate. The state is kept between
calls: when the means have barely moved, one or two Newton steps restore the gap.
"""

import math
from typing import NamedTuple

import numpy as np

from lewisgym.games.polytope import Vertex
from lewisgym.jit import kernel, subroutine
from lewisgym.solvers.cholesky import factor, solve
from lewisgym.solvers.confusion import confuse

WARM_STEPS, BOLD_STEPS, COLD_STEPS = 12, 60, 1000
CENTERING = 0.15


class Program(NamedTuple):
    """The program at one vertex. Its constraints are in the order: arms, rows of G, neighbors."""

    vertex: Vertex
    rows: np.ndarray
    place: np.ndarray
    """(arms,) each arm's place in Newton's system. With the vertex's own arms last, its factor is nearly empty."""
    slack: np.ndarray
    """(constraints,) An arm's slack is its weight. All are zero until the first solve."""
    dual: np.ndarray

    @classmethod
    def at(cls, vertex: Vertex, rows: np.ndarray) -> "Program":
        size = len(vertex.policy) + len(rows) + len(vertex.arms)
        return cls(vertex, rows, vertex.policy.argsort(kind="stable").argsort(), np.zeros(size), np.zeros(size))


@kernel
def allocate(program: Program, means: np.ndarray, variance: float, tolerance: float, best: np.ndarray) -> float:
    """Put the optimal proportions in `best`, and return the relative gap: inf at a tie, which leaves `best` be."""
    vertex, rows, _, slack, dual = program
    n_arms, (n_edges, width) = len(means), vertex.arms.shape
    first_edge = n_arms + len(rows)
    found, distances = np.empty((n_edges, 4, width)), np.empty(n_edges)
    values, changes, gains = np.empty(len(slack)), np.empty((2, len(slack))), np.empty(n_arms)
    least_gap = np.inf
    step = -WARM_STEPS if slack[0] > 0 else 0
    while step < COLD_STEPS:
        afresh = step == 0 or step == BOLD_STEPS
        if afresh:
            for arm in range(n_arms):
                slack[arm] = 1 / n_arms
        for edge in range(n_edges):
            distances[edge] = confuse(vertex, edge, means, slack, variance, found[edge])
            if not distances[edge] > 0:
                slack[0] = 0.0
                return least_gap
            values[first_edge + edge] = math.log(distances[edge])
        total = violation = 0.0
        for arm in range(n_arms):
            values[arm] = slack[arm]
            total += slack[arm]
        for row in range(len(rows)):
            values[n_arms + row] = 0.0
            for arm in range(n_arms):
                values[n_arms + row] -= rows[row, arm] * slack[arm]
            violation = max(violation, -values[n_arms + row])
        least = np.inf
        for edge in range(n_edges):
            least = min(least, distances[edge])
        if afresh:
            for i in range(len(slack)):
                if i >= n_arms:
                    slack[i] = max(values[i], 0.1) if i < first_edge else values[i] - math.log(least) + 1
                dual[i] = 1 / (len(slack) * slack[i])

        gap = max(abs(_ceiling(program, found, distances, gains) * total / least - 1), violation)
        if gap < least_gap:
            least_gap = gap
            for arm in range(n_arms):
                best[arm] = slack[arm] / total
        if gap <= tolerance:
            break
        # Bernoulli means of 0 and 1 put near kinks in d, which whole steps overshoot. So the last attempt checks
        # each step, and keeps as far from the boundary as the gap is wide.
        careful = step >= BOLD_STEPS
        floor = max(tolerance, min(gap, 1.0) / 4 * careful) / 4
        _newton_step(program, found, distances, values, floor, changes)
        share = _safe_share(program, means, variance, found, distances, changes[0]) if careful else 1.0
        for i in range(len(slack)):
            slack[i] += share * changes[0, i]
            dual[i] += changes[1, i]
        step += 1
    return least_gap


@subroutine
def _ceiling(program: Program, found: np.ndarray, distances: np.ndarray, gains: np.ndarray) -> float:
    """Bound max D from above. With multipliers q and y, a feasible w has D(w) Σ q_j/d_j ≤ (Σ q_j/d_j ∇d_j - Gᵀy)ᵀw."""
    vertex, rows, _, _, dual = program
    n_arms, mass, largest = len(gains), 0.0, -np.inf
    for arm in range(n_arms):
        gains[arm] = 0.0
        for row in range(len(rows)):
            gains[arm] -= dual[n_arms + row] * rows[row, arm]
    for edge in range(len(distances)):
        share = dual[n_arms + len(rows) + edge] / distances[edge]
        mass += share
        for k in range(vertex.arms.shape[1]):
            gains[vertex.arms[edge, k]] += share * found[edge, 1, k]
    for arm in range(n_arms):
        largest = max(largest, gains[arm])
    return largest / mass


@subroutine
def _newton_step(
    program: Program, found: np.ndarray, distances: np.ndarray, values: np.ndarray, floor: float, changes: np.ndarray
) -> None:
    """Write into `changes` a step of the slacks and of the duals toward equal products that sum to at least `floor`.

    `values` are the constraints' own, before τ. The slopes in `found` become those of ln d.
    """
    vertex, rows, place, slack, dual = program
    arms, steps = vertex.arms, vertex.steps
    n_arms, size, width = len(place), len(slack), arms.shape[1]
    first_edge = n_arms + len(rows)
    product = tau = mass = 0.0
    for i in range(size):
        product += slack[i] * dual[i]
    for i in range(first_edge, size):
        tau += dual[i] * (values[i] - slack[i])
        mass += dual[i]
    for i in range(first_edge, size):
        values[i] -= tau / mass
    target = max(CENTERING * product, floor) / size
    # An equality, written as two rows, leaves no interior. Without this room its multipliers grow without end.
    for i in range(n_arms, first_edge):
        values[i] += target / 10

    # The upper triangle of the system for (w, τ), and its right side.
    system, move = np.zeros((n_arms + 1, n_arms + 1)), np.empty(n_arms + 1)
    move[n_arms] = 1.0
    for arm in range(n_arms):
        system[place[arm], place[arm]] = dual[arm] / slack[arm]
        move[place[arm]] = target / slack[arm] - 1
    for i in range(n_arms, size):
        stiffness = dual[i] / slack[i]
        pull = target / slack[i] - stiffness * (values[i] - slack[i])
        if i < first_edge:
            for a in range(n_arms):
                move[place[a]] -= pull * rows[i - n_arms, a]
                for b in range(n_arms):
                    system[place[a], place[b]] += stiffness * rows[i - n_arms, a] * rows[i - n_arms, b]
            continue
        # With r = found[2], the Hessian of d is γ² (uuᵀ / Σ v²r - diag(v²r / w²)), where u = v²r / w.
        edge, spread = i - first_edge, 1e-300
        for k in range(width):
            found[edge, 1, k] /= distances[edge]
            found[edge, 2, k] *= steps[edge, k] ** 2
            spread += found[edge, 2, k]
        bend = dual[i] * found[edge, 3, 0] ** 2 / distances[edge]
        for k in range(width):
            found[edge, 2, k] /= slack[arms[edge, k]]
        for k in range(width):
            a, slope, u = place[arms[edge, k]], found[edge, 1, k], found[edge, 2, k]
            move[a] += pull * slope
            system[a, n_arms] -= stiffness * slope
            system[a, a] += bend * u / slack[arms[edge, k]]
            outer, inner = (stiffness + dual[i]) * slope, bend * u / spread
            for other in range(width):
                system[a, place[arms[edge, other]]] += outer * found[edge, 1, other] - inner * found[edge, 2, other]
        system[n_arms, n_arms] += stiffness
        move[n_arms] -= pull
    factor(system)
    solve(system, move)

    # `values` becomes the change of each slack. A weight may fall less far, since ln d bends sharply near 0.
    primal_cut = dual_cut = 1.0
    for i in range(size):
        values[i] -= slack[i]
        if i < n_arms:
            values[i] += move[place[i]]
        elif i < first_edge:
            for arm in range(n_arms):
                values[i] -= rows[i - n_arms, arm] * move[place[arm]]
        else:
            values[i] -= move[n_arms]
            for k in range(width):
                values[i] += found[i - first_edge, 1, k] * move[place[arms[i - first_edge, k]]]
        primal_cut = max(primal_cut, -values[i] / slack[i] / (0.7 if i < n_arms else 0.99))
        dual_cut = max(dual_cut, (1 + (values[i] - target / dual[i]) / slack[i]) / 0.99)
    for i in range(size):
        changes[0, i] = values[i] / primal_cut
        changes[1, i] = ((target - dual[i] * values[i]) / slack[i] - dual[i]) / dual_cut


@subroutine
def _safe_share(
    program: Program, means: np.ndarray, variance: float, found: np.ndarray, distances: np.ndarray, change: np.ndarray
) -> float:
    """Halve a step until no ln d falls below its tangent by more than half its slack."""
    vertex, slack = program.vertex, program.slack
    first_edge = len(slack) - len(distances)
    share, trial, scratch = 1.0, np.empty(len(means)), np.empty((4, vertex.arms.shape[1]))
    for edge in range(len(distances)):
        tangent = 0.0
        for k in range(vertex.arms.shape[1]):
            tangent += found[edge, 1, k] * change[vertex.arms[edge, k]]
        while share > 1e-6:
            for arm in vertex.arms[edge]:
                trial[arm] = slack[arm] + share * change[arm]
            actual = math.log(confuse(vertex, edge, means, trial, variance, scratch) / distances[edge])
            if share * tangent - actual <= slack[first_edge + edge] / 2:
                break
            share /= 2
    return share
