"""Thompson sampling with clustered arms (Carlsson, Dubhashi and Johansson 2021), and the paper's other agents.

Each takes the index of an agent without clusters, and uses it to choose among clusters too.
"""

from typing import Any

import numpy as np

from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.bandits.index import IndexPolicy
from lewisgym.baselines.bandits.linear import LinTS, LinUCB
from lewisgym.baselines.bandits.thompson import Thompson
from lewisgym.baselines.bandits.ucb import UCB1
from lewisgym.games.trees import Tree


class TwoLevelPolicy(IndexPolicy):
    """Chooses a cluster of the tree's first split, and then one of its arms. Both count the reward.

    Cluster c is the node `clusters[c]` and has the arms `members[c]`. Arm a is in the cluster `cluster_of[a]`.
    """

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        self.clusters, self.cluster_of = np.arange(len(self.arms), len(self.counts)), task.tree.clusters
        self.members = np.split(self.cluster_of.argsort(kind="stable"), np.bincount(self.cluster_of).cumsum()[:-1])

    def act(self, observation: Any) -> int:
        return self.choose_arm(self.choose_cluster(observation), observation)

    def choose_cluster(self, observation: Any) -> int:
        """Return a cluster's number, as in `task.clusters`."""
        return self.argmax(self.index(self.clusters, observation))

    def choose_arm(self, cluster: int, observation: Any) -> int:
        """Return one of the cluster's arms."""
        arms = self.members[cluster]
        return arms.item(self.argmax(self.index(arms, observation)))

    def learn(self, observation: Any, action: int, reward: float, info: Any = None) -> None:
        self.update(action, observation, reward)
        self.update(self.clusters[self.cluster_of[action]], observation, reward)

    def _count_clusters(self, tree: Tree) -> int:
        return int((tree.parent == 0).sum())


class TreePolicy(IndexPolicy):
    """Goes from the root to the child with the highest index until that is an arm. The whole path counts the reward."""

    def __init__(self, task: Any, seed: int | None, exploration: float = 1.0) -> None:
        super().__init__(task, seed, exploration)
        tree, self.root = task.tree, len(self.arms)
        # The tree numbers its nodes level by level, which keeps siblings together. Here the arms come first.
        self._places = np.concatenate([tree.leaf, np.unique(tree.parent[1:])])
        self._nodes = self._places.argsort()
        self._spans = tree.parent.searchsorted(self._places[:, None] + [0, 1])
        self.parents = self._nodes[tree.parent[self._places]]

    def act(self, observation: Any) -> int:
        node = self.root
        while node >= len(self.arms):
            node = self.choose_child(node, observation)
        return node

    def choose_child(self, node: int, observation: Any) -> int:
        """Return one of the node's `children`."""
        children = self.children(node)
        return children.item(self.argmax(self.index(children, observation)))

    def children(self, node: int) -> np.ndarray:
        """Return the (n,) nodes directly under a node."""
        return self._nodes[slice(*self._spans[node].tolist())]

    def learn(self, observation: Any, action: int, reward: float, info: Any = None) -> None:
        node = action
        while node != self.root:
            self.update(node, observation, reward)
            node = self.parents[node]

    def _count_clusters(self, tree: Tree) -> int:
        return len(tree.parent) - tree.n_arms


@accelerated("kernels.bandits.thompson:thompson")
class TSC(TwoLevelPolicy, Thompson):
    """Uses Thompson sampling over the clusters, and then over the arms of one."""


@accelerated("kernels.bandits.thompson:thompson")
class HTS(TreePolicy, Thompson):
    """Uses Thompson sampling at every level of the tree."""


@accelerated("kernels.bandits.thompson:ts_max")
class TSMax(TSC):
    """Is `TSC`, except that a cluster draws from the posterior of its arm with the best posterior mean."""

    def choose_cluster(self, observation: Any) -> int:
        ranked = np.lexsort([self.rng.random(len(self.arms)), self.posterior_mean(self.arms), self.cluster_of])
        best_arms = ranked[np.bincount(self.cluster_of).cumsum() - 1]
        return self.argmax(self.index(best_arms, observation))


@accelerated("kernels.bandits.loop:ucb")
class UCBC(TwoLevelPolicy, UCB1):
    """Uses UCB1 over the clusters, and then over the arms of one."""


@accelerated("kernels.bandits.loop:ucb")
class UCT(TreePolicy, UCB1):
    """Uses UCB1 at every level of the tree (Kocsis and Szepesvári 2006)."""


@accelerated("kernels.bandits.linear:lin_ts")
class LinTSC(TwoLevelPolicy, LinTS):
    """Uses linear Thompson sampling over the clusters, and then over the arms of one."""


@accelerated("kernels.bandits.linear:lin_ucb")
class LinUCBC(TwoLevelPolicy, LinUCB):
    """Uses LinUCB over the clusters, and then over the arms of one."""
