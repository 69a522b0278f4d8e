"""Opening a `BanditAgent`, `Explorer` or `Ranker` that release 0.1 pickled, with all that it was told."""

import math
import os
import pickle
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from lewisgym.baselines.bandits.agent import BanditAgent
from lewisgym.baselines.constrained.explorer import Explorer
from lewisgym.baselines.ordering.ranker import Ranker
from lewisgym.games.trees import Tree

PARTS: tuple[str, ...] = ("baselines.bandits.learner", "baselines.constrained", "baselines.ordering", "metrics")
PARTS += ("games.constrained", "games.polytope", "games.pairs")
"""Where release 0.1 kept the classes that these three were made of."""
RANKERS = {"Guro": "guro", "GuroHybrid": "guro-hybrid", "BayesGuro": "bayes-guro"}


def upgrade_pickle(path: str | os.PathLike[str]) -> Any:
    """Return what a pickle of release 0.1 holds, with today's agents in place of its own. Only open files you trust.

    The agents keep what they were told and their settings. Their own random numbers start afresh, as does the step
    size of "cge". An `Explorer` keeps the threshold that its trial began with.
    """
    with open(path, "rb") as file:
        return _Unpickler(file).load()


class _Stored:
    """An object of a class that is gone: its constructor's arguments, and its attributes."""

    arguments: tuple[Any, ...]

    def __new__(cls, *arguments: Any) -> Self:
        stored = super().__new__(cls)
        stored.arguments = arguments
        return stored


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("lewisgym.") and name in UPGRADES:
            return type(name, (), {"__setstate__": _becoming(UPGRADES[name])})
        if module.startswith(tuple(f"lewisgym.{part}" for part in PARTS)):
            return type(name, (_Stored,), {})
        return super().find_class(module, name)


def _becoming(upgrade: Callable[[dict[str, Any]], Any]) -> Callable[[Any, dict[str, Any]], None]:
    def become(self: Any, state: dict[str, Any]) -> None:
        if not state.keys() & {"learner", "_learner"}:
            raise ValueError("this pickle is not from release 0.1; open it with pickle.load")
        upgraded = upgrade(state)
        self.__class__, self.__dict__ = type(upgraded), vars(upgraded)

    return become


def _bandit_agent(state: dict[str, Any]) -> BanditAgent:
    kind, scale, _, nodes, leaf, _, weights, covariance, _, _ = state["learner"].arguments
    tree = Tree(nodes["parent"].astype(np.int64), leaf.astype(np.int64))
    # The kinds were: random, Beta, normal, UCB, and the two linear ones. `scale` was exploration × sigma.
    settings: dict[str, Any] = {"exploration": scale, "n_features": state["n_features"]}
    if kind in (2, 3) and not state["_bounded"]:
        settings = {"distribution": "gaussian", "sigma": scale}
    upgraded = BanditAgent(state["name"], clusters=tree, **(settings if kind else {}))
    agent = upgraded.agent
    clusters = np.unique(tree.parent[1:]) if state["name"] in ("hts", "uct") else np.flatnonzero(tree.parent == 0)
    places = np.concatenate([tree.leaf, clusters])[: len(agent.counts)]
    agent.counts[:], agent.totals[:] = nodes["count"][places], nodes["total"][places]
    if state["n_features"]:
        # Only the lower triangle of B⁻¹ was kept. Factoring it in reverse order gives the upper triangular root.
        reversed_order = covariance.transpose(2, 1, 0)[places, ::-1, ::-1]
        agent.weights[:], agent.roots[:] = weights.T[places], np.linalg.cholesky(reversed_order)[:, ::-1, ::-1]
    return upgraded


def _explorer(state: dict[str, Any]) -> Explorer:
    old, (kind, weights, *_) = state["_evidence"], state["_learner"]._sampler.arguments
    settings = {name: getattr(old.problem, name) for name in ("distribution", "sigma", "delta", "anytime", "threshold")}
    (A, b), name = old.problem.feasible.arguments, ("ctns", "ptns", "cge", "uniform")[kind]
    upgraded = Explorer(len(weights), A, b, name, **settings)
    new = upgraded._evidence
    new.pulls, new.counts[:], new.sums[:], new.means[:] = old.pulls, old.counts, old.sums, old.means
    new.review()
    upgraded._agent.weights[:], upgraded._asked = weights, state["_asked"]
    return upgraded


def _ranker(state: dict[str, Any]) -> Ranker:
    old, items = state["_learner"], state["items"]
    name, fit = RANKERS.get(type(old).__name__, type(old).__name__.lower()), old.regression
    features, judged = fit.features + fit.origin, fit._data[: len(fit._rows)]
    judgments = judged[:, :2].repeat(judged[:, 2], axis=0)
    settings: dict[str, Any] = {own: getattr(old, f"_{own}") for own in ("refit", "draws") if hasattr(old, f"_{own}")}
    if hasattr(old, "_candidates"):
        settings["candidates"] = old._candidates._most
    if name == "uniform":
        settings["hybrid"] = len(fit._start[1]) > 0
    if name == "colstim":
        settings["horizon"] = round(math.exp(old._width**2 / (features.shape[1] or len(items))))
    if name == "bayes-guro" and features.shape[1]:
        features = np.linalg.solve(old._scale.T, features.T).T
        settings |= {"prior_mean": old._scale @ fit._center, "prior_covariance": old._scale @ old._scale.T}
    pairs = None
    if hasattr(old.pairs, "counts"):
        # Telling the judgments again uses up their own pairs, and leaves those that were left.
        pairs = [(items[i], items[j]) for i, j in [*old.pairs.pairs.repeat(old.pairs.counts, axis=0), *judgments]]
    upgraded = Ranker(features if features.shape[1] else None, name, items=items, pairs=pairs, **settings)
    for winner, loser in judgments:
        upgraded.tell(items[winner], items[loser])
    if name == "trueskill":  # Its ratings depend on the order of the judgments, which was not kept.
        vars(upgraded._agent).update(means=old._means, variances=old._variances)
    return upgraded


UPGRADES: dict[str, Callable[[dict[str, Any]], Any]] = {
    "BanditAgent": _bandit_agent,
    "Explorer": _explorer,
    "Ranker": _ranker,
}
