"""The rules that the regret bandits share, and the plain multi-armed bandit."""

import copy
import functools
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sized
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, namespace, rows
from lewisgym.games.base import Game
from lewisgym.games.trees import MAX_ARMS, Tree, as_tree, flat_tree

MAX_HORIZON = 10**10
LARGEST = 1e12
"""The limit on a mean, a weight or a standard deviation, under which sums and float32 copies of them stay finite."""
ROUNDS_PER_DRAW = 1024
"""Chance is drawn ahead in batches of one size, so that a seed gives the same rounds wherever it is used."""
BERNOULLI, GAUSSIAN, UNIFORM = range(3)
LAWS = {"bernoulli": BERNOULLI, "gaussian": GAUSSIAN, "uniform": UNIFORM}


class BanditRounds(NamedTuple):
    """What chance decides in a batch of rounds, whichever arm is played."""

    context: Array
    """(rounds, features), or None in a game without contexts."""
    noise: Array
    """(rounds,)"""

    def at(self, index: Any) -> "BanditRounds":
        return BanditRounds(None if self.context is None else self.context[index], self.noise[index])


def reward(law: int, mean: Array, noise: Array) -> Array:
    """State the one rule of payment, for numbers, arrays and tensors, and for compiled loops."""
    if law == BERNOULLI:
        return 1.0 * (noise < mean)
    if law == GAUSSIAN:
        return mean + noise
    return 2 * mean * noise


def instance_rng(instance_seed: int) -> np.random.Generator:
    """Return a generator that is unrelated to those of a run's noise and agents, though it has the run's seed."""
    return np.random.default_rng(np.random.SeedSequence(instance_seed, spawn_key=(zlib.crc32(b"instance"),)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegretGame(Game, ABC):
    """For `horizon` rounds the learner pulls an arm and is paid at random around that arm's mean."""

    tree: Tree = None  # type: ignore[assignment]
    """The clusters of the arms, in any form that `clusters` takes. By default all arms are under the root."""
    horizon: int = 1000
    distribution: str = "bernoulli"
    sigma: float | None = None
    """The standard deviation of Gaussian rewards, 1 by default, and None for others."""
    redraw: Callable[[np.random.Generator], dict[str, Any]] | None = None
    """Draws the fields that make an instance. It is None where the instance is fixed."""

    pictures = "experiments.pictures.bandits:PICTURES"

    @classmethod
    def drawn(cls, redraw: Callable[..., dict[str, Any]], instance_seed: int | None, **rules: Any) -> Self:
        """Return the instance of `instance_seed`. For None it is instance 0, and each seed of a run has its own."""
        seed = 0 if instance_seed is None else checks.whole("instance_seed", instance_seed, 0)
        game = cls(**redraw(instance_rng(seed)), **rules)
        vars(game)["redraw"] = redraw if instance_seed is None else None
        return game

    def _settle(self, n_arms: int, **checked: Any) -> None:
        """Check the fields that all regret games have, and store them with a subclass's own."""
        tree, horizon = self.tree, checks.whole("horizon", self.horizon, high=MAX_HORIZON)
        if tree is None or (isinstance(tree, Tree) and tree.is_flat and tree.n_arms != n_arms):
            tree = flat_tree(n_arms)
        vars(self).update(checked, tree=as_tree(tree, n_arms), horizon=horizon)
        drawn = self.redraw(instance_rng(0)) if self.redraw else {}
        if not all(np.array_equal(getattr(self, name), value) for name, value in drawn.items()):
            vars(self)["redraw"] = None  # Someone has replaced a table, which a new draw would throw away.

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_arms} arms, horizon {self.horizon}>"

    @property
    def n_arms(self) -> int:
        return self.tree.n_arms

    @property
    def n_features(self) -> int | None:
        """The length of a context, in a game that has them."""
        return None

    @property
    def law(self) -> int:
        return LAWS[self.distribution]

    def for_seed(self, seed: int) -> Self:
        """The instance that `lewisgym.run` gives to a seed."""
        return self if self.redraw is None else replace(self, **self.redraw(instance_rng(seed)), redraw=None)

    def draw(self, stream: Stream, count: int) -> BanditRounds:
        """The one sampler of rounds."""
        return BanditRounds(None, stream.uniform(count) if self.sigma is None else self.sigma * stream.normal(count))

    @abstractmethod
    def mean(self, arms: Array, context: Array = None) -> Array:
        """(rounds,) the expected reward of the arm played in each round."""

    @abstractmethod
    def best_mean(self, context: Array = None) -> Array:
        """The highest expected reward in each round."""

    def pay(self, rounds: BanditRounds, arms: Array) -> Array:
        """(rounds,) the reward of the arm played in each round."""
        return reward(self.law, self.mean(arms, rounds.context), rounds.noise)

    @property
    def is_plain(self) -> bool:
        """Whether its rules are the package's own, so that faster code may read its tables instead of calling them."""
        rules = (getattr(type(self), name) for name in ("draw", "pay", "mean", "best_mean", "regret"))
        return all(rule.__module__.startswith("lewisgym.games.") for rule in rules)

    def regret(self, arms: Array, context: Array = None) -> Array:
        """(rounds,) the best mean minus the played mean."""
        # The two are summed in different orders, and may differ by a rounding error for the best arm.
        return (self.best_mean(context) - self.mean(arms, context)).clip(0, None)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bandit(RegretGame):
    """Each arm has one mean, as in `Bandit(means=[0.1, 0.9], horizon=500)`."""

    means: Array
    """(arms,)"""
    best: float = field(init=False)
    """The highest mean."""

    family = registry.BANDIT

    def __post_init__(self) -> None:
        sigma = checked_sigma(self.distribution, self.sigma)
        means = own_table("means", self.means, (None,), self.distribution)
        self._settle(len(means), means=means, best=float(means.max()), sigma=sigma)
        super().__post_init__()

    def for_seed(self, seed: int) -> Self:
        if type(self) is not Bandit or getattr(self.redraw, "func", None) is not _uniform_means:
            return super().for_seed(seed)
        # These means need no checks, which would take as long as two hundred rounds.
        instance, means = copy.copy(self), _uniform_means(self.n_arms, instance_rng(seed))["means"]
        means.flags.writeable = False
        vars(instance).update(means=means, best=float(means.max()), redraw=None)
        return instance

    def mean(self, arms: Array, context: Array = None) -> Array:
        return rows(self.means, arms)

    def best_mean(self, context: Array = None) -> float:
        if self.overrides(Bandit, "mean"):
            return float(self.mean(namespace(self.means).arange(self.n_arms, device=self.means.device)).max())
        return self.best


def bandit(
    means: Any = None,
    n_arms: int | None = None,
    distribution: str = "bernoulli",
    sigma: float | None = None,
    horizon: int = 1000,
    instance_seed: int | None = None,
) -> Bandit:
    """A multi-armed bandit.

    Args:
        means: (arms,) each arm's expected reward. By default they are drawn uniformly on (0, 1).
        n_arms: The number of arms: that of `means`, and 10 without them.
        distribution: The law of the rewards: "bernoulli" or "gaussian".
        sigma: The standard deviation of Gaussian rewards; 1 by default.
        horizon: The number of rounds.
        instance_seed: Decides the drawn means. By default it is 0, and under `lewisgym.run` each run's seed.
    """
    rules: dict[str, Any] = {"distribution": distribution, "sigma": sigma, "horizon": horizon}
    if means is not None:
        return Bandit(means=own_table("means", means, (n_arms,), distribution), **rules)
    n_arms = checks.whole("n_arms", 10 if n_arms is None else n_arms, high=MAX_ARMS)
    return Bandit.drawn(functools.partial(_uniform_means, n_arms), instance_seed, **rules)


def _uniform_means(n_arms: int, rng: np.random.Generator) -> dict[str, Any]:
    return {"means": rng.random(n_arms)}


def checked_sigma(distribution: str, sigma: float | None) -> float | None:
    if checks.one_of("distribution", distribution, ("bernoulli", "gaussian")) == "gaussian":
        return 1.0 if sigma is None else checks.real("sigma", sigma, 1 / LARGEST, LARGEST)
    refuse_unused({"sigma": sigma}, f"distribution={distribution!r}")
    return None


def own_table(name: str, value: Any, shape: tuple[int | None, ...], distribution: str) -> np.ndarray:
    """Check a user's table with a row per arm. `shape` starts with `n_arms`, or None where that is not given."""
    if shape[0] is not None:
        checks.whole("n_arms", shape[0], high=MAX_ARMS)
    if isinstance(value, Sized) and getattr(value, "ndim", None) != 0:
        checks.whole(f"the number of arms in {name}", len(value), 0, MAX_ARMS)
    table = checks.table(name, value, shape)
    if distribution == "bernoulli":
        checks.refuse(name, table, (table < 0) | (table > 1), "lie in [0, 1] for Bernoulli arms")
    checks.refuse(name, table, abs(table) > LARGEST, f"be at most {LARGEST:g} in size")
    return table


def refuse_unused(arguments: dict[str, Any], beside: str) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise ValueError(f"{name} has no meaning beside {beside}; leave it out")
