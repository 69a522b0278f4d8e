"""All that a bandit agent knows, as arrays that compiled kernels change in place."""

from typing import NamedTuple

import numpy as np

from lewisgym.games.trees import Tree

RANDOM, BETA, NORMAL, UCB, LINEAR_DRAW, LINEAR_UCB = range(6)
"""The indices by which a node can rank its children."""

NODE = np.dtype(
    [
        ("count", np.float64),  # of the rounds that passed through the node
        ("total", np.float64),  # of their rewards
        ("mean", np.float64),
        ("error", np.float64),  # 1 / √count
        ("parent", np.int32),
        ("arm", np.int32),  # of a leaf
        ("first_child", np.int32),
        ("n_children", np.int32),
        ("n_unplayed", np.int32),  # of its children
        ("n_leaders", np.int32),  # For `tsmax`: how many of a cluster's arms tie for the best posterior mean,
        ("leader", np.int32),  # and, in that many of its first children, their nodes.
        ("visits", np.int32),  # This and the next two belong to `screening`.
        ("threshold", np.float64),
        ("lowest_winner", np.float64),
    ],
    align=True,
)


class Learner(NamedTuple):
    kind: int
    """Of index."""
    scale: float
    """Of the index's bonus, or of a normal draw's spread."""
    pools: bool
    """Whether a cluster pools its arms' rewards. Otherwise it stands for its best arm."""
    nodes: np.ndarray
    """(nodes,) of `NODE`."""
    leaf: np.ndarray
    """(arms,) each arm's node."""
    rates: np.ndarray
    """(2 nodes,) for `screening`."""
    weights: np.ndarray
    """(features, nodes) m of the linear indices. Nodes come last so that siblings are scored side by side."""
    covariance: np.ndarray
    """(features, features, nodes) their B⁻¹."""
    scratch: np.ndarray
    """(2, the most siblings or features)"""
    random: np.ndarray
    """The state of `draws`."""


def new_learner(
    kind: int, scale: float, pools: bool, tree: Tree, n_features: int, seed: np.random.SeedSequence
) -> Learner:
    n = len(tree.parent)
    n_children = np.bincount(tree.parent[1:], minlength=n)
    nodes = np.zeros(n, NODE)
    nodes["parent"] = tree.parent
    nodes["arm"][tree.leaf] = np.arange(tree.n_arms)
    nodes["first_child"] = 1 + n_children.cumsum() - n_children
    nodes["n_children"] = nodes["n_unplayed"] = nodes["n_leaders"] = n_children
    nodes["leader"] = np.arange(n)
    nodes["threshold"] = nodes["lowest_winner"] = np.inf
    covariance = np.zeros((n_features, n_features, n))
    covariance.reshape(-1, n)[:: n_features + 1] = 1
    return Learner(
        kind,
        scale,
        pools,
        nodes,
        leaf=tree.leaf.astype(np.int32),
        rates=np.zeros(2 * n),
        weights=np.zeros((n_features, n)),
        covariance=covariance,
        scratch=np.zeros((2, max(n_children.max(), n_features))),
        random=seed.generate_state(1, np.uint64),
    )
