"""Who can meet whom: a user's graph, as a list of edges."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.arrays import cumulative

MAX_EDGES = 5_000_000


class Network(NamedTuple):
    """Each edge is listed in both directions, sorted by hearer. With no edges, everyone meets everyone."""

    starts: np.ndarray
    """(agents + 1,) says where each hearer's edges begin."""
    speakers: np.ndarray
    """(edges,) holds each edge's speaker."""
    hearers: np.ndarray
    """(edges,) holds each edge's hearer."""
    cumulative: np.ndarray
    """(edges + 1,) is the running share of meetings, from 0 to 1."""


def everyone() -> Network:
    return Network(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))


def read_graph(graph: Any, most_agents: int) -> Network:
    """Read a networkx graph, or an adjacency matrix, dense or sparse. Loops are left out."""
    from scipy import sparse

    if hasattr(graph, "adjacency"):
        checks.whole("the number of agents in graph", len(graph), 2, most_agents)
        graph = adjacency(graph)
    elif not sparse.issparse(graph):
        graph = checks.table("graph", graph, (None, None))
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1]:
        raise ValueError(f"graph must be a square matrix, not {' x '.join(map(str, graph.shape))}")
    checks.whole("the number of agents in graph", graph.shape[0], 2, most_agents)
    entries = graph.nnz if sparse.issparse(graph) else np.count_nonzero(graph)
    checks.whole("the number of edges in graph", entries // 2, 0, MAX_EDGES)

    matrix = sparse.csr_array(graph, dtype=float)
    if not (np.isfinite(matrix.data) & (matrix.data >= 0)).all():
        raise ValueError("graph must have finite weights, and none that is negative")
    matrix = (sparse.triu(matrix, 1) + sparse.tril(matrix, -1)).tocsr().sorted_indices()
    matrix.eliminate_zeros()
    degrees = np.diff(matrix.indptr)
    for one, other in zip(*(abs(matrix - matrix.T) > 1e-9 * matrix).nonzero(), strict=True):
        raise ValueError(f"graph must be undirected, but graph[{one}, {other}] differs from graph[{other}, {one}]")
    if not degrees.all():
        raise ValueError(f"graph leaves agent {degrees.argmin()} isolated; every agent needs a neighbor")
    return Network(
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int64),
        np.repeat(np.arange(len(degrees)), degrees),
        np.append(0.0, cumulative(matrix.data / matrix.data.max())),
    )


def adjacency(graph: Any) -> Any:
    """Turn a networkx graph into a sparse matrix. Nodes 0 to n - 1 keep their numbers; others go in its order."""
    import networkx  # type: ignore[import-untyped]

    size = len(graph)
    nodes = range(size) if all(node in graph for node in range(size)) else graph
    try:
        return networkx.to_scipy_sparse_array(graph, list(nodes), dtype=float)
    except (TypeError, ValueError):
        raise TypeError("graph must have numbers as its weights") from None
