import itertools
import json

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog, minimize_scalar
from scipy.special import rel_entr

from lewisgym.games.constrained import INSTANCES, posed
from lewisgym.metrics import hardness as bounds


def same_rows(first, second):
    apart = np.abs(np.asarray(first)[:, None] - np.asarray(second)[None]).max(-1)
    return len(first) == len(second) and apart.min(0).max() < 1e-8 and apart.min(1).max() < 1e-8


@pytest.mark.parametrize("name", ["star", "triangle", "movies", "bernoulli"])
def test_reference_values(name, reference):
    known = json.loads((reference / "constrained.json").read_text())[name]
    means, A, b, distribution = (known[key] for key in ("means", "A", "b", "distribution"))
    for ours, theirs in zip(INSTANCES.get(name, ()), (means, A, b), strict=False):
        np.testing.assert_allclose(ours, theirs, rtol=1e-14)
    np.testing.assert_allclose(bounds.best_policy(means, A, b), known["policy"], atol=1e-12)
    assert same_rows(bounds.neighbors(means, A, b), known["neighbors"])
    free = bounds.characteristic_time(means, distribution=distribution)
    assert free == pytest.approx(known["T_unconstrained"], rel=1e-7)
    for anytime, suffix in ((False, ""), (True, "_anytime")):
        instance = means, A, b, distribution, 1.0, anytime
        assert bounds.characteristic_time(*instance) == pytest.approx(known["T" + suffix], rel=1e-7)
        np.testing.assert_allclose(bounds.optimal_proportions(*instance), known["w" + suffix], atol=2e-6)
    for case in known["projections"]:
        found = bounds.confusing_instance(means, case["w"], A, b, distribution, neighbor=case["neighbor"])
        np.testing.assert_allclose(found.means, case["lambda"], atol=1e-9)
        assert found.distance == pytest.approx(case["distance"], rel=1e-8)


def test_two_arms_have_a_closed_form():
    assert bounds.characteristic_time([1, 0.5], sigma=3) == pytest.approx(8 * 9 / 0.25)
    assert bounds.lower_bound([1, 0.5], delta=0.01) == pytest.approx(32 * np.log(1 / 0.024))
    assert bounds.characteristic_time([1, 0], distribution="bernoulli") == pytest.approx(1 / np.log(2))
    assert bounds.characteristic_time([1e9 + 1, 1e9]) == pytest.approx(8)


def brute_force_neighbors(means, A, b):
    """Every vertex from every choice of tight constraints, and adjacency by rank. None if the optimum is not one."""
    n = len(means)
    rows, limits = np.vstack([A, -np.eye(n)]), np.append(b, np.zeros(n))
    found = {}
    for chosen in map(list, itertools.combinations(range(len(rows)), n - 1)):
        system = np.vstack([np.ones(n), rows[chosen]])
        if abs(np.linalg.det(system)) > 1e-9:
            point = np.linalg.solve(system, np.append(1, limits[chosen]))
            if (rows @ point <= limits + 1e-9).all():
                found[tuple(np.abs(rows @ point - limits) < 1e-9)] = point
    ranked = sorted(found, key=lambda tight: -means @ found[tight])
    if len(ranked) < 2 or means @ (found[ranked[0]] - found[ranked[1]]) < 1e-3:
        return None
    shared = [np.vstack([np.ones(n), rows[np.logical_and(ranked[0], tight)]]) for tight in ranked]
    adjacent = [found[tight] for tight, own in zip(ranked, shared, strict=True) if np.linalg.matrix_rank(own) == n - 1]
    return found[ranked[0]], np.array(adjacent)


def plain_distance(means, step, weights, bernoulli):
    """The distance to one neighbor's hyperplane by its dual, and its gradient in the weights."""
    if not bernoulli:
        shift = (means @ step) * step / (weights * (step**2 / weights).sum())
        return weights @ shift**2 / 2, shift**2 / 2

    def parts(log_gamma):
        c = np.exp(log_gamma) * step / weights
        # With c above 0 nothing cancels, so a mean that moves up is found as a chance of failure that moves down.
        falling = np.where(c < 0, 1 - means, means)
        fallen = 2 * falling / (1 + abs(c) + np.sqrt((1 + abs(c)) ** 2 - 4 * abs(c) * falling))
        moved = np.where(c < 0, 1 - fallen, fallen)
        divergences = rel_entr(falling, fallen) + rel_entr(1 - falling, 1 - fallen)
        return weights @ (divergences + c * moved), divergences

    return parts(minimize_scalar(lambda x: -parts(x)[0], bounds=(-25, 6), options={"xatol": 1e-9}).x)


@settings(max_examples=60)
@example(129, 4, 4, False, True)
@given(st.integers(0, 2**32), st.integers(2, 6), st.integers(1, 4), st.booleans(), st.booleans())
def test_random_polytopes_against_brute_force(seed, n_arms, n_rows, anytime, bernoulli):
    rng = np.random.default_rng(seed)
    A = rng.integers(-1, 3, (n_rows, n_arms)).astype(float)
    # Constraints through one point of a face are degenerate. Then a multiple, a sum, and perhaps an equality.
    b = A @ np.bincount(rng.integers(n_arms, size=2), minlength=n_arms) / 2 + rng.choice([0, 0, 0.25], n_rows)
    sign = rng.choice([3, 3, -1])
    A, b = np.vstack([A, sign * A[0], A.sum(0)]), np.append(b, [sign * b[0], b.sum()])
    means = rng.uniform(0.05, 0.95, n_arms)
    expected = brute_force_neighbors(means, A, b)
    assume(expected is not None)
    policy, neighbors = expected
    np.testing.assert_allclose(bounds.best_policy(means, A, b), policy, atol=1e-9)
    assert same_rows(bounds.neighbors(means, A, b), neighbors)

    time, weights, _ = bounds.hardness(*posed(means, A, b, "bernoulli" if bernoulli else "gaussian", anytime=anytime))
    steps = np.where(np.abs(policy - neighbors) > 1e-12, policy - neighbors, 0)
    distances, slopes = zip(*(plain_distance(means, step, weights, bernoulli) for step in steps), strict=True)
    assert time * min(distances) == pytest.approx(1, rel=1e-6)
    # A concave distance lies under its tangent, so a linear program bounds what any proportions could reach.
    tangents = np.column_stack([-time * np.array(slopes), np.ones(len(steps))])
    limits = np.column_stack([A - b[:, None], np.zeros(len(A))])[: len(A) * anytime]
    upper = np.vstack([tangents, limits])
    best = linprog(-np.eye(n_arms + 1)[-1], upper, np.zeros(len(upper)), [[1] * n_arms + [0]], [1])
    assert -best.fun == pytest.approx(1, rel=1e-4)
    assert not anytime or (A @ weights <= b + 1e-8).all()


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.sampled_from(["dense", "whole", "caps", "equalities"]), st.floats(0.7, 1.2))
def test_large_polytopes_against_a_linear_program(seed, kind, room):
    rng = np.random.default_rng(seed)
    means, A = rng.random(40), rng.integers(2, size=(40, 40)) if kind == "whole" else rng.random((40, 40))
    b = room * A.mean(1)
    if kind == "caps":
        A, b = np.eye(40), np.full(40, round(room, 1) / 32)
    if kind == "equalities":
        A, b = np.vstack([A, -A[:3]]), np.append(b, -b[:3])
    solved = linprog(-means, A, b, np.ones((1, 40)), [1])
    if kind == "caps" and b[0] == 1 / 40:
        with pytest.raises(ValueError, match="only one feasible policy"):
            bounds.best_policy(means, A, b)
    elif solved.success:
        np.testing.assert_allclose(bounds.best_policy(means, A, b), solved.x, atol=1e-7)
    else:
        with pytest.raises(ValueError, match="the feasible set is empty"):
            bounds.best_policy(means, A, b)


def test_a_very_degenerate_vertex_has_all_its_neighbors():
    # At the best arm, each of 20 costly arms must come with one of 20 that pay for it; those may come alone.
    means, row = np.append(1, np.linspace(0, 0.5, 40)), np.repeat([0, 1, -1], [1, 20, 20])
    assert len(bounds.neighbors(means, row, 0)) == 20 * 20 + 20


@given(st.integers(0, 2**32))
def test_bernoulli_means_of_0_and_1_with_an_equality(seed):
    rng = np.random.default_rng(seed)
    means, A = np.append([0, 0, 1], rng.random(9)), rng.random((4, 12))
    A = np.vstack([A, -A[0]])
    found = bounds.hardness(*posed(means, A, A @ rng.dirichlet(np.ones(12)), "bernoulli", anytime=True))
    assert found.gap < 1e-6
    assert found.proportions.sum() == pytest.approx(1)
