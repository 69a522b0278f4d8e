"""The contract between the runner and an agent, whatever the game."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np

from lewisgym.games.members import has_population

MAX_STEPS = 10**9
CHECKPOINTS = 50
"""The most points that a learning curve has."""
NETWORKS = "networks/"
"""This starts the names of those arrays of an outcome that hold its networks."""


class Unsuited(ValueError):
    """The agent exists, and does not play this game."""


@contextlib.contextmanager
def too_late_to_decline() -> Iterator[None]:
    """Make `Unsuited` a failure, so that an agent cannot leave a game once it has seen how that goes."""
    try:
        yield
    except Unsuited as error:
        raise ValueError(f"an agent can decline a game only in its constructor, before play: {error}") from error


@dataclass(frozen=True)
class Block:
    """The unit of work. A trainer's results may depend on `seeds`, and never on which are `wanted`."""

    seeds: range
    wanted: tuple[int, ...]
    device: str = "cpu"
    report: Callable[[float], object] = float
    """Takes the share of the block that is done. The default does nothing with it."""

    @property
    def slots(self) -> list[int]:
        return [seed - self.seeds.start for seed in self.wanted]


@dataclass(frozen=True)
class Outcome:
    """What one seed leaves behind."""

    scores: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray] = field(default_factory=dict)
    """What was learned; each has the same shape for every seed."""
    curve: Mapping[str, Any] = field(default_factory=dict)
    """Columns of equal length; the first is time."""


class Trainer(ABC):
    """A dataclass of an agent's settings, which trains it."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """Groups of settings that the argument `preset` names."""
    block_sizes: ClassVar[Mapping[str, int]] = {"cpu": 1}
    """Seeds per block, for each kind of device that the agent can use."""
    batched: ClassVar[bool] = False
    """Whether a block is one program, which costs the same whichever of its seeds are wanted."""
    populations: ClassVar[bool] = False
    """Whether it trains each member of a game that has several speakers or listeners."""
    unit: ClassVar[str] = "seed"
    """What a row of its results stands for."""

    def for_game(self, game: Any) -> Self:
        """The settings, with any defaults that depend on the game filled in."""
        return self

    def admit(self, game: Any) -> None:
        """`check`, after refusing a population to an agent that would train only one pair."""
        if has_population(game) and not self.populations:
            raise Unsuited(f"{type(self).__name__} trains one pair, so n_speakers and n_listeners must be 1")
        self.check(game)

    def check(self, game: Any) -> None:  # noqa: B027
        """Refuse, before any work starts, a game that the agent (`Unsuited`) or its settings do not suit."""

    def spending(self, rounds: int) -> dict[str, Any]:
        """The arguments that hold the agent to a budget of rounds, in a game that has no horizon of its own."""
        raise Unsuited("the agent cannot be held to a budget of rounds")

    def relabeling(self) -> dict[str, Any] | None:
        """The arguments that give each player a secret relabeling of words, or None if that cannot be done."""
        return None

    @abstractmethod
    def train(self, game: Any, block: Block) -> list[Outcome]:
        """An outcome for each wanted seed."""


def split_seed(seed: int | None, count: int = 2) -> list[int]:
    """Unrelated seeds for a run: the game's, then its agents'. So none can replay another's draws."""
    return np.random.SeedSequence(seed).generate_state(count).tolist()


def checkpoints(steps: int, most: int = CHECKPOINTS) -> list[int]:
    """Evenly spaced steps that end with the last."""
    count = min(most, CHECKPOINTS)
    return sorted({-(-steps * point // count) for point in range(1, count + 1)} - {0})


def as_columns(points: Sequence[Mapping[str, Any]]) -> dict[str, np.ndarray]:
    """A curve's points as its columns, with time as the last axis."""
    return {name: np.stack([point[name] for point in points], axis=-1) for first in points[:1] for name in first}
