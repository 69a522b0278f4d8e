import dataclasses
import pickle

import joblib
import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import lewisgym
from lewisgym.baselines.draws import generators
from lewisgym.baselines.kernels.meetings import meet

WEIGHTED = np.array([[0, 1, 3, 0], [1, 0, 2, 0], [3, 2, 0, 4], [0, 0, 4, 0]])


@pytest.mark.parametrize("id", ["Naming-v0", "MinimalNaming-v0"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_agents": 1}, "n_agents must be at least 2"),
        ({"n_agents": 10**9}, "n_agents must be at most"),
        ({"n_agents": 2.5}, "n_agents must be a whole number"),
        ({"horizon": 0}, "horizon must be at least 1"),
        ({"horizon": 10**13}, "horizon must be at most"),
        ({"exposures": 0}, "exposures must be at least 1"),
        ({"population": "vertcal"}, "did you mean 'vertical'"),
        ({"graph": [[0, 1, 0], [1, 0, 0], [0, 0, 1]]}, "graph leaves agent 2 isolated"),
        ({"graph": nx.empty_graph(3)}, "graph leaves agent 0 isolated"),
        ({"graph": nx.DiGraph([(0, 1)])}, "graph must be undirected"),
        ({"graph": nx.Graph([(0, 1, {"weight": "heavy"})])}, "graph must have numbers"),
        ({"graph": nx.Graph()}, "agents in graph must be at least 2"),
        ({"graph": [[0, -1], [-1, 0]]}, "none that is negative"),
        ({"graph": np.ones((2, 3))}, "graph must be a square matrix"),
        ({"graph": "ring"}, "graph must be an array"),
        ({"graph": WEIGHTED, "n_agents": 5}, "n_agents is 5, but graph has 4"),
    ],
)
def test_bad_populations_are_refused(id, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lewisgym.game(id, **arguments)


@pytest.mark.parametrize(
    "arguments",
    [
        {"n_meanings": 0},
        {"n_signals": 10**6},
        {"n_meanings": 1000, "n_signals": 1000, "n_agents": 1000},
        {"feedback": "none"},
        {"threshold": 0},
        {"threshold": 1.1},
    ],
)
def test_bad_naming_arguments_are_named(arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        lewisgym.game("Naming-v0", **arguments)


def test_every_form_of_a_graph_gives_the_same_game():
    shuffled = nx.Graph()
    shuffled.add_nodes_from([3, 1, 0, 2])
    shuffled.add_edges_from(nx.from_numpy_array(WEIGHTED).edges(data=True))
    named = nx.relabel_nodes(nx.from_numpy_array(WEIGHTED), dict(enumerate("dcba")))
    forms = [WEIGHTED, WEIGHTED + np.eye(4), sparse.coo_matrix(WEIGHTED), shuffled, named]
    games = [lewisgym.game("Naming-v0", graph=graph) for graph in forms]
    assert len({joblib.hash(game) for game in games}) == 1
    assert pickle.loads(pickle.dumps(games[0])).n_agents == 4


@pytest.mark.parametrize("population", ["closed", "vertical"])
@pytest.mark.parametrize("graph", [None, WEIGHTED, WEIGHTED > 0])
def test_both_samplers_follow_the_edges(graph, population):
    game, count = lewisgym.game("Naming-v0", n_agents=4, graph=graph, population=population), 12_000
    expected = 1.0 - np.eye(4) if graph is None else graph.astype(float)
    if game.vertical:  # The predecessor speaks as often as the average neighbor.
        expected += np.diag(expected.sum(0) / (expected > 0).sum(0))
        expected /= expected.sum(0)
    expected /= expected.sum()
    rng = generators([0])[0]
    with np.errstate(over="ignore"):
        scalar = [meet(rng, game.network, 4, step % 4 if game.vertical else -1) for step in range(count)]
    for speakers, hearers in (game.meetings(np.random.default_rng(0), np.arange(count)), np.transpose(scalar)):
        found = np.bincount(4 * speakers + hearers, minlength=16).reshape(4, 4) / count
        assert (abs(found - expected) <= 4 * np.sqrt(expected / count)).all()


@pytest.mark.parametrize("change", [{"n_agents": 5}, {"feedback": "none"}, {"threshold": 2}, {"n_signals": 0}])
def test_a_game_that_is_changed_by_hand_is_checked_too(change):
    with pytest.raises(ValueError, match=next(iter(change))):
        dataclasses.replace(lewisgym.game("Naming-v0", graph=WEIGHTED), **change)
