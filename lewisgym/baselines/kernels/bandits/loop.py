"""The loop of the regret agents: from the root to the child with the highest index, and back up with the reward."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lewisgym.arrays import Stream
from lewisgym.baselines import draws
from lewisgym.baselines.bandits.clustered import TreePolicy, TwoLevelPolicy
from lewisgym.baselines.bandits.linear import LinearPolicy
from lewisgym.baselines.bandits.stepwise import outcomes
from lewisgym.baselines.stepwise import Pace
from lewisgym.baselines.trainer import Block, Outcome, checkpoints, split_seed
from lewisgym.games.bandits import ROUNDS_PER_DRAW, RegretGame, reward
from lewisgym.games.trees import flat_tree, tree_of_levels
from lewisgym.jit import compiled, inlined, scanning

NODE = np.dtype(
    [(name, np.float64) for name in ("count", "total", "mean", "error")]  # The error is 1 / √count.
    + [(name, np.int32) for name in ("parent", "arm", "first_child", "n_children", "n_unplayed")]
    # In TSMax, `n_best` of a cluster's arms tie, and as many of its first children name one of them in `best`.
    + [("n_best", np.int32), ("best", np.int32)]
    + [("visits", np.int32), ("threshold", np.float64), ("lowest_winner", np.float64)],  # See `thompson`.
    align=True,
)
ONES = np.ones((ROUNDS_PER_DRAW, 1))
"""To the loop, a game without contexts is a linear one whose only feature is 1."""
ENTRIES_AT_ONCE = 2**16
"""Instances are scored together while their tables hold this many numbers."""
_reward = inlined(reward)


class TreeState(NamedTuple):
    """All that an agent knows, with nodes numbered as in a `Tree`. Siblings lie side by side in memory."""

    nodes: np.ndarray  # (nodes,) of NODE
    gaussian: bool
    scale: float  # Multiplies a bonus or a normal draw.
    rates: np.ndarray  # (2 nodes,) for `thompson`
    weights: np.ndarray  # (features, nodes) for `linear`
    roots: np.ndarray  # (features, features, nodes) for `linear`
    scratch: np.ndarray  # (3, the most siblings or features)
    random: np.ndarray  # The generator of `draws`.


def new_state(agent: type, game: RegretGame, seed: int, exploration: float = 1.0) -> TreeState:
    """Return the state in which a class of agent starts, on the part of the tree that it uses."""
    tree, linear = game.tree, issubclass(agent, LinearPolicy)
    if not tree.is_flat and not issubclass(agent, TreePolicy):
        two_levels = issubclass(agent, TwoLevelPolicy)
        tree = tree_of_levels(tree.n_arms, [tree.clusters]) if two_levels else flat_tree(tree.n_arms)
    n, d = len(tree.parent), linear * (game.n_features or 0)
    shared = tree.is_flat and n <= ENTRIES_AT_ONCE
    nodes = _flat_nodes(tree.n_arms).copy().view(NODE) if shared else _new_nodes(tree.parent)
    nodes["arm"][tree.leaf] = np.arange(tree.n_arms)
    roots, scratch = np.zeros((d, d, n)), np.zeros((3, max(nodes["n_children"].max(), d)))
    roots.reshape(-1, n)[:: d + 1] = 1
    noise = game.distribution == "gaussian", float(exploration) * (1 if linear else game.sigma or 1)
    arrays = np.zeros(2 * n), np.zeros((d, n)), roots, scratch, np.array([seed], np.uint64)
    return TreeState(nodes, *noise, *arrays)


def _new_nodes(parent: np.ndarray) -> np.ndarray:
    n = len(parent)
    nodes, n_children = np.zeros(n, NODE), np.bincount(parent[1:], minlength=n)
    nodes["parent"], nodes["best"] = parent, np.arange(n)
    nodes["first_child"] = 1 + n_children.cumsum() - n_children
    nodes["n_children"] = nodes["n_unplayed"] = nodes["n_best"] = n_children
    nodes["threshold"] = nodes["lowest_winner"] = np.inf
    return nodes


@functools.lru_cache(1)
def _flat_nodes(n_arms: int) -> np.ndarray:
    """Return the nodes as bytes, which are quick to copy. Building them anew takes as long as a hundred rounds."""
    return _new_nodes(flat_tree(n_arms).parent).view(np.uint8)


class FusedLoop:
    """The accelerator of the agents that have this choice of a child, from 0, and this update of a node."""

    def __init__(self, choose: Callable[..., int], update: Callable[..., None]) -> None:
        def play(state: TreeState, law: int, weights: Any, contexts: Any, noise: Any, arms: np.ndarray) -> None:
            for round in range(len(arms)):
                context, node, child = contexts[round], state.nodes[0], 0
                while node.n_children:
                    child = node.first_child + choose(state, node, context)
                    node = state.nodes[child]
                arms[round], mean = node.arm, 0.0
                for feature in range(len(context)):
                    mean += weights[node.arm, feature] * context[feature]
                paid = _reward(law, mean, noise[round])
                while child:
                    node = state.nodes[child]
                    state.nodes[node.parent].n_unplayed -= not node.count
                    node.count, node.total = node.count + 1, node.total + paid
                    node.mean, node.error = node.total / node.count, 1 / math.sqrt(node.count)
                    update(state, child, context, paid)
                    child = node.parent
                state.nodes[0].count += 1

        play.__qualname__ = f"{choose.__module__}.{choose.__name__}.play"  # Compiled code is linked by this name.
        self.play = compiled(play)
        """Fills (rounds,) arms with the agent's choices. An arm's mean is its weights · context."""

    def __call__(self, trainer: Any, game: RegretGame, block: Block) -> list[Outcome] | None:
        if not game.is_plain:
            return None
        steps, pace = np.array(checkpoints(game.horizon)), Pace(block.report, len(block.wanted) * game.horizon)
        found: list[Outcome] = []
        size = max(ENTRIES_AT_ONCE // (game.n_arms * (game.n_features or 1)), 1)
        for first in range(0, len(block.wanted), size):
            games = [game.for_seed(seed) for seed in block.wanted[first : first + size]]
            curves = []
            for done, own in enumerate(games, first):
                game_seed, agent_seed = split_seed(block.wanted[done])
                state = new_state(trainer.agent, own, agent_seed, **trainer.options)
                curves.append(self._regret(own, state, Stream(np.random.default_rng(game_seed)), steps, pace, done))
            found += outcomes(games, steps, curves)
        return found

    def _regret(self, game: Any, state: TreeState, stream: Stream, steps: Any, pace: Pace, done: int) -> np.ndarray:
        """Play a run, and return its regret so far at each of `steps`."""
        curve, regret = np.empty(len(steps)), np.zeros(1)
        # A copy, since Numba compiles anew for arrays that are read-only.
        weights = np.array(game.means[:, None] if game.n_features is None else game.weights, float)
        for start in range(0, game.horizon, ROUNDS_PER_DRAW):
            arms, first = np.empty(min(ROUNDS_PER_DRAW, game.horizon - start), np.int64), done * game.horizon + start
            contexts, noise = game.draw(stream, ROUNDS_PER_DRAW)
            contexts = (ONES if contexts is None else contexts.astype(float))[: len(arms)]
            for stretch in pace.stretches(first, first + len(arms)):
                part = slice(stretch.start - first, stretch.stop - first)
                self.play(state, game.law, weights, contexts[part], noise[part], arms[part])
            regret = regret[-1] + game.regret(arms, contexts).cumsum()
            due = slice(*steps.searchsorted([start + 1, start + len(arms) + 1]).tolist())
            curve[due] = regret[steps[due] - (start + 1)]
        return curve


@scanning
def argmax(values: np.ndarray, random: np.ndarray) -> int:
    """Return the place of the highest of (n,) values, with ties broken at random."""
    highest, ties, last = values[0], 0, 0
    for place in range(len(values)):
        highest = values[place] if values[place] > highest else highest
    for place in range(len(values)):
        ties += values[place] == highest
        last = max(last, place * (values[place] == highest))
    if ties > 1:
        skipped = draws.below(random, ties)
        for place in range(last):
            skipped -= values[place] == highest
            if skipped < 0:
                return place
    return last


@inlined
def unplayed_child(state: TreeState, parent: Any) -> int:
    while True:
        child = draws.below(state.random, parent.n_children)
        if not state.nodes[parent.first_child + child].count:
            return child


@inlined
def _highest_bound(state: TreeState, parent: Any, context: np.ndarray) -> int:
    if parent.n_unplayed:
        return unplayed_child(state, parent)
    children, bounds = state.nodes[parent.first_child :], state.scratch[0, : parent.n_children]
    bonus = state.scale * math.sqrt(2 * math.log(parent.count))
    for child in range(len(bounds)):
        bounds[child] = children[child].mean + bonus * children[child].error
    return argmax(bounds, state.random)


@inlined
def _any_child(state: TreeState, parent: Any, context: np.ndarray) -> int:
    return draws.below(state.random, parent.n_children)


@inlined
def _counts_suffice(state: TreeState, node: int, context: np.ndarray, reward: float) -> None:
    pass


ucb, random_arm = FusedLoop(_highest_bound, _counts_suffice), FusedLoop(_any_child, _counts_suffice)
