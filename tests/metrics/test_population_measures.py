import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.metrics.population import convergence, homonymy, population_accuracy, synonymy
from lewisgym.solvers.running_accuracy import replace_policy, running_accuracy


@given(st.integers(2, 5), st.integers(1, 4), st.integers(1, 4), st.booleans(), st.integers(0, 99))
def test_accuracy_and_its_running_value_are_the_mean_over_pairs(n, n_meanings, n_signals, on_graph, seed):
    rng = np.random.default_rng(seed)
    weights = np.triu(rng.integers(3, size=(n, n)) + np.eye(n, k=1) if on_graph else np.ones((n, n)), 1)
    weights += weights.T
    sizes = {"n_agents": n, "n_meanings": n_meanings, "n_signals": n_signals}
    game = lewisgym.game("Naming-v0", graph=weights if on_graph else None, **sizes)
    running = running_accuracy(game)
    for _ in range(2):
        speakers = rng.dirichlet(np.ones(n_signals), (n, n_meanings))
        listeners = rng.dirichlet(np.ones(n_meanings), (n, n_signals)).swapaxes(1, 2)
        for agent in range(n):
            running.draft[:] = speakers[agent].ravel(), listeners[agent].ravel()
            replace_policy(running, game.network, agent)
    pairs = itertools.product(range(n), repeat=2)
    plain = sum(weights[i, j] * (speakers[i] * listeners[j]).sum() for i, j in pairs) / weights.sum() / n_meanings
    assert population_accuracy(speakers, listeners, game.network) == pytest.approx(plain)
    assert running.value[0] == pytest.approx(plain)


def test_accuracy_needs_a_population():
    with pytest.raises(ValueError, match="at least 2 agents"):
        population_accuracy(np.eye(3)[None], np.eye(3)[None])


def test_homonymy_and_synonymy_in_bits():
    shared, pooling, dialects = [np.eye(2)] * 2, [[[1, 0], [1, 0]]] * 2, [np.eye(2), np.eye(2)[::-1]]
    batch = np.array([shared, pooling, dialects])
    assert homonymy(batch).tolist() == [0, 1, 1]
    assert synonymy(batch).tolist() == [0, 0, 1]


def test_runs_that_never_converge_rank_last():
    assert convergence([30, np.nan, 10, np.nan]) == {"converged": 0.5, "q25": 10, "median": 30, "q75": np.inf}


def test_tensors_give_the_same_values():
    import torch

    network = lewisgym.game("Naming-v0", graph=np.eye(3, k=1) + np.eye(3, k=-1)).network
    tables = np.random.default_rng(0).dirichlet(np.ones(4), (2, 3, 4)).astype(np.float32)
    for measure in (homonymy, synonymy, lambda own: population_accuracy(own, own.mT, network)):
        assert np.allclose(measure(torch.from_numpy(tables)).numpy(), measure(tables), atol=1e-6)
