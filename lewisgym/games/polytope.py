"""The feasible policies F = {π in the simplex: Aπ ≤ b}, explored from vertex to neighboring vertex.

The simplex method needs no care for cycling when every edge of a degenerate vertex is known. So one routine, which
finds a vertex's edges, serves the linear program and the lower bound. Where the way is long, the dual simplex method
goes most of it, since it needs no edges.
"""

from typing import Any, NamedTuple

import numpy as np

TOLERANCE = 2e-12
"""A constraint, scaled to entries of at most 1, is tight within this."""
ROUNDING = 1e-12
"""A sum within this share of its terms' sizes may be zero."""
MAX_NEIGHBORS = 20_000
CACHE_BYTES = 2**27
LARGE = 1000
"""With more entries in A, walking from the first vertex to the best takes longer than the dual simplex method."""
UNCLEAR = "constraints of A, b meet in one point to about 12 digits, but not exactly; give fractions in full, as 1 / 3"


class Vertex(NamedTuple):
    """A vertex π and, as sparse rows padded with zeros, v = π - π' for each neighbor π'."""

    policy: np.ndarray
    """(arms,)"""
    arms: np.ndarray
    """(neighbors, width) where v is not zero."""
    steps: np.ndarray
    """(neighbors, width) v there."""

    @property
    def neighbors(self) -> np.ndarray:
        """(neighbors, arms)"""
        return np.array([self.neighbor(edge) for edge in range(len(self.arms))]).reshape(-1, len(self.policy))

    def neighbor(self, edge: int) -> np.ndarray:
        point = self.policy.copy()
        point[self.arms[edge]] -= self.steps[edge]
        return np.where(point > TOLERANCE, point, 0.0)

    def leads(self, means: np.ndarray, doubt: float = 0.0) -> np.ndarray:
        """(neighbors,) μᵀv, plus `doubt` times the size of its terms."""
        terms = self.steps * means[self.arms]
        return (terms + doubt * np.abs(terms)).sum(1)


class Polytope:
    """The set F, which must not be empty. Its vertices are found on demand and remembered."""

    def __init__(self, A: np.ndarray, b: np.ndarray) -> None:
        self.A, self.b = A, b
        self.n_arms = A.shape[1]
        rows = A - b[:, None]
        rows[np.abs(rows) <= ROUNDING * np.abs(b[:, None])] = 0
        self._numbers = binding = np.flatnonzero((rows > 0).any(1))
        self.rows = rows[binding] / np.abs(rows[binding]).max(1, keepdims=True)
        """(constraints, arms) G, such that F is Gπ ≤ 0. Constraints that all of the simplex meets are left out."""
        self._forget()
        self.start = self._near_best(-np.arange(self.n_arms))

    def __reduce__(self) -> tuple[Any, ...]:
        return Polytope, (self.A, self.b)

    def best(self, means: np.ndarray, start: Vertex | None = None) -> Vertex:
        """Return the vertex that maximizes μᵀπ."""
        vertex = start or self.start
        if vertex is self.start and self.rows.size > LARGE and vertex.leads(means, ROUNDING).min(initial=0) < 0:
            vertex = self._near_best(means)
        passed: set[bytes] = set()
        while len(leads := vertex.leads(means, ROUNDING)) and leads[edge := int(leads.argmin())] < 0:
            vertex = self._at(vertex.neighbor(edge), passed)
        return vertex

    def violation(self, proportions: np.ndarray) -> float:
        """Return the most by which Aπ exceeds b."""
        return float((self.A @ proportions - self.b).max(initial=0.0))

    def _near_best(self, means: np.ndarray) -> Vertex:
        """Start at the best arm, and meet the most violated constraint at the least loss until none is left.

        Variable a is arm a's share, and the rows' slacks follow. Each row of the tableau gives a basic variable, and
        last the loss, in terms of the free variables and, in its last column, a constant.
        """
        n_arms, rows = self.n_arms, self.rows
        # A little noise parts ties, at which the method could cycle.
        means = (means - means.max()) / (np.ptp(means) or 1) + 1e-7 * np.random.default_rng(0).random(n_arms)
        first = int(means.argmax())
        basic, free = np.append(first, n_arms + np.arange(len(rows))), np.delete(np.arange(n_arms), first)
        terms = np.vstack([np.eye(1, n_arms, first), -rows, -means])
        tableau = np.column_stack([terms[:, free] - terms[:, [first]], terms[:, first]]).copy("C")
        for _ in range(100 * len(basic)):
            distances = tableau[:-1, -1] / np.sqrt(1 + np.vecdot(tableau[:-1, :-1], tableau[:-1, :-1]))
            if distances[leaving := distances.argmin()] >= -TOLERANCE / 10:
                break
            row = tableau[leaving]
            if not len(rising := np.flatnonzero(row[:-1] > ROUNDING)):
                culprits = np.append(free[row[:-1] < -ROUNDING], basic[leaving]) - n_arms
                others = " together with the rows before it" if (culprits >= 0).sum() > 1 else ""
                number = self._numbers[culprits.max()]
                raise ValueError(f"the feasible set is empty: no policy meets row {number} of A, b{others}")
            entering = rising[(tableau[-1, rising] / row[rising]).argmin()]
            solved, column = -row / row[entering], tableau[:, entering].copy()
            solved[entering], tableau[:, entering] = 1 / row[entering], 0
            tableau += np.outer(column, solved)
            tableau[leaving], basic[leaving], free[entering] = solved, free[entering], basic[leaving]
        point, used = np.zeros(n_arms), basic[basic < n_arms]
        equations = np.vstack([np.ones(n_arms), rows[free[free >= n_arms] - n_arms]])
        point[used] = np.linalg.solve(equations[:, used], np.eye(len(used))[0])
        if np.append(rows @ point, -point).max() > TOLERANCE:
            raise ValueError(UNCLEAR)
        return self._at(point, set())

    def _forget(self) -> None:
        self._known: dict[bytes, Vertex] = {}
        self._bytes = 0

    def _at(self, point: np.ndarray, passed: set[bytes]) -> Vertex:
        """Build a vertex from its tight constraints alone, so that its rounding does not depend on the way there.

        `passed` holds the vertices of this walk, to which only rounding could lead back.
        """
        used, tight = point > TOLERANCE, self.rows @ point > -TOLERANCE
        key = used.tobytes() + tight.tobytes()
        if key in passed:
            raise ValueError(UNCLEAR)
        passed.add(key)
        if key not in self._known:
            if self._bytes > CACHE_BYTES:
                self._forget()
            self._known[key] = vertex = _vertex(self.rows, used, tight)
            self._bytes += 1000 + sum(part.nbytes for part in vertex)
        return self._known[key]


def _vertex(rows: np.ndarray, used: np.ndarray, tight: np.ndarray) -> Vertex:
    n_arms, n_used = len(used), int(used.sum())
    equations = np.vstack([np.ones(n_arms), rows[tight]])
    basis = _independent(equations[:, used])
    inverse = np.linalg.inv(equations[basis][:, used])
    policy = np.zeros(n_arms)
    policy[used] = inverse[:, 0]

    # The edges if only the basis were tight: each brings in one unused arm, or loosens one constraint.
    rays = np.zeros((n_arms - 1, n_arms))
    rays[np.arange(n_arms - n_used), ~used] = 1
    rays[:, used] = -np.hstack([inverse @ equations[basis][:, ~used], inverse[:, 1:]]).T
    rays = _tidy(rays)
    loose = np.eye(n_arms - 1, dtype=bool)
    for row in np.delete(equations, basis, axis=0):
        rays, loose = _cut(rays, loose, row)

    room = np.concatenate([policy[used], -rows[~tight] @ policy])
    rates = np.hstack([-rays[:, used], rays @ rows[~tight].T])
    if (room <= 0).any():
        raise ValueError(UNCLEAR)
    steps = -rays / (rates / room).max(1, keepdims=True)
    width = int(np.count_nonzero(steps, axis=1).max(initial=0))
    arms = np.ascontiguousarray(np.argsort(steps == 0, axis=1, kind="stable")[:, :width])
    return Vertex(policy, arms, np.take_along_axis(steps, arms, axis=1))


def _independent(equations: np.ndarray) -> list[int]:
    """Choose as many independent rows as there are columns, starting with the first, by pivoted Gram-Schmidt."""
    chosen, rest = [0], equations
    while len(chosen) < equations.shape[1]:
        last = rest[chosen[-1]]
        rest = rest - np.outer(rest @ last, last / (last @ last))
        chosen.append(int((rest**2).sum(1).argmax()))
        if np.abs(rest[chosen[-1]]).max() <= ROUNDING:
            raise ValueError(UNCLEAR)
    return chosen


def _cut(rays: np.ndarray, loose: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a cone's edges after adding the constraint rowᵀd ≤ 0, by a step of the double description method.

    `loose` is (rays, constraints so far), and marks the constraints that each ray leaves.
    """
    values = rays @ row
    inside, outside = np.flatnonzero(values < -TOLERANCE), np.flatnonzero(values > TOLERANCE)
    kept = values <= TOLERANCE
    new_rays, new_loose = [rays[kept]], [np.column_stack([loose[kept], values[kept] < -TOLERANCE])]
    marks = loose.astype(np.float32)
    inside_marks, count = marks[inside], int(kept.sum())
    for out in outside:
        # Two rays span a face if they share enough tight constraints, and no third ray shares those too.
        shared = (1 - marks[out]).sum() - inside_marks @ (1 - marks[out])
        partners = inside[shared >= rays.shape[1] - 3]
        left = loose[partners] | loose[out]
        adjacent = ((~left).astype(np.float32) @ marks.T == 0).sum(1) == 2
        partners = partners[adjacent]
        new_rays.append(values[out] * rays[partners] - values[partners, None] * rays[out])
        new_loose.append(np.pad(left[adjacent], ((0, 0), (0, 1))))
        if (count := count + len(partners)) > min(MAX_NEIGHBORS, CACHE_BYTES // 8 // rays.shape[1]):
            raise ValueError(
                f"so many constraints of A, b meet in one vertex that it has over {count - 1:,} neighbors; "
                "move the entries of b slightly apart"
            )
    return _tidy(np.concatenate(new_rays)), np.concatenate(new_loose)


def _tidy(rays: np.ndarray) -> np.ndarray:
    rays = rays / np.abs(rays).max(1, keepdims=True, initial=0)
    return np.where(np.abs(rays) > ROUNDING, rays, 0.0)
