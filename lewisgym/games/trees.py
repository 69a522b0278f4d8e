"""Trees over a bandit's arms."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks

MAX_ARMS = 2**22
MAX_NODES = 2 * MAX_ARMS
MAX_DEPTH = 10_000


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """Nodes are numbered level by level from the root, 0, so siblings are neighbors. The leaves are the arms."""

    parent: np.ndarray
    """(nodes,) each node's parent, and -1 for the root."""
    leaf: np.ndarray
    """(arms,) each arm's node."""

    def __post_init__(self) -> None:
        self.parent.flags.writeable = self.leaf.flags.writeable = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Tree) and all(map(np.array_equal, vars(self).values(), vars(other).values()))

    def __hash__(self) -> int:
        return hash(self.leaf.tobytes())

    def __repr__(self) -> str:
        return f"<Tree: {self.n_arms} arms, {len(self.parent)} nodes>"

    @property
    def n_arms(self) -> int:
        return len(self.leaf)

    @property
    def is_flat(self) -> bool:
        """Whether every arm is directly under the root."""
        return len(self.parent) == self.n_arms + 1

    @property
    def clusters(self) -> np.ndarray:
        """(arms,) the first split: which of the root's children, from 0, each arm is under."""
        top = np.where(self.parent <= 0, np.arange(len(self.parent)), self.parent)
        while (self.parent[top] > 0).any():
            top = top[top]
        return top[self.leaf] - 1

    def tolist(self) -> list[Any]:
        """The tree as nested lists of arms."""
        nodes: list[Any] = [[] for _ in self.parent]
        for arm, node in enumerate(self.leaf.tolist()):
            nodes[node] = arm
        for node, parent in enumerate(self.parent[1:].tolist(), 1):
            nodes[parent].append(nodes[node])
        # A bare list of numbers would be read as labels.
        return [child if isinstance(child, list) else [child] for child in nodes[0]]


def flat_tree(n_arms: int) -> Tree:
    """Every arm directly under the root."""
    parent = np.zeros(n_arms + 1, dtype=np.int64)
    parent[0] = -1
    return Tree(parent, np.arange(1, n_arms + 1))


def tree_of_levels(n_arms: int, levels: Iterable[np.ndarray]) -> Tree:
    """Each level, coarsest first, labels every arm with a number below `n_arms`. A cluster of one is its arm."""
    parents, n_nodes = [np.array([-1])], 1
    node = np.zeros(n_arms, dtype=np.int64)
    together = np.arange(n_arms)
    for labels in levels:
        keys = node[together] * n_arms + labels[together]
        keys, cluster, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        parents.append(keys // n_arms)
        node[together] = n_nodes + cluster
        n_nodes += len(keys)
        together = together[sizes[cluster] > 1]
    together = together[np.argsort(node[together], kind="stable")]
    parents.append(node[together])
    node[together] = n_nodes + np.arange(len(together))
    return Tree(np.concatenate(parents), node)


def as_tree(clusters: Any, n_arms: int | None = None) -> Tree:
    """A user's `clusters`: a label for each arm, or arms' numbers in lists or dicts nested to any depth."""
    if isinstance(clusters, Tree):
        tree = clusters
    elif (members := _members(clusters)) is None:
        raise TypeError(f"clusters must be a label for each arm or nested lists of arms, not {checks.shown(clusters)}")
    elif members and not any(_is_group(member) for member in members):
        if isinstance(clusters, Mapping):
            raise TypeError("clusters as a dict must map each cluster's name to a list of its arms")
        tree = _from_labels(members)
    else:
        return _from_groups(members, n_arms)
    if n_arms not in (None, tree.n_arms):
        raise ValueError(f"clusters must cover all {n_arms} arms, but has {tree.n_arms}")
    return tree


def _is_group(value: Any) -> bool:
    return not isinstance(value, int | str) and hasattr(value, "__len__") and getattr(value, "ndim", 1) > 0


def _members(group: Any) -> list[Any] | None:
    if not _is_group(group):
        return None
    checks.whole("the number of entries in clusters", len(group), 0, MAX_ARMS)
    if hasattr(group, "columns"):
        raise TypeError("clusters must be one column of labels, or nested lists of arms, not a table")
    if isinstance(group, Mapping):
        return list(group.values())
    return group.tolist() if hasattr(group, "tolist") else list(group)


def _from_labels(labels: list[Any]) -> Tree:
    labels = [label.item() if hasattr(label, "item") else label for label in labels]
    numbers: dict[Any, int] = {}
    for arm, label in enumerate(labels):
        if label is None or (label == label) is not True:  # NaN, or pandas's NA
            raise ValueError(f"clusters misses arm {arm}: its label is {label}")
        numbers.setdefault(label, len(numbers))
    return tree_of_levels(len(labels), [np.array([numbers[label] for label in labels])])


def _from_groups(root: list[Any], n_arms: int | None) -> Tree:
    parent, leaves, level = [-1], {}, [(0, root)]
    for _ in range(MAX_DEPTH):
        groups, level = level, []
        for node, members in groups:
            if not members:
                raise ValueError("clusters has a cluster with no arms")
            checks.whole("the number of nodes in clusters", len(parent) + len(members), high=MAX_NODES)
            for member in members:
                if (inner := _members(member)) is not None:
                    level.append((len(parent), inner))
                elif (arm := checks.whole("each arm in clusters", member, 0, (n_arms or MAX_ARMS) - 1)) in leaves:
                    raise ValueError(f"clusters lists arm {arm} more than once")
                else:
                    leaves[arm] = len(parent)
                parent.append(node)
    if level:
        raise ValueError(f"clusters must be nested at most {MAX_DEPTH:,} deep")
    leaf = [leaves.get(arm) for arm in range(n_arms or len(leaves))]
    if None in leaf:
        raise ValueError(f"clusters misses arm {leaf.index(None)}")
    return Tree(np.array(parent), np.array(leaf))
