"""What an outside agent is, and what it is told."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Protocol

from gymnasium import spaces

from lewisgym import checks
from lewisgym.baselines.trainer import Trainer


@dataclass(frozen=True)
class Task:
    """What an agent may know before it starts. Each kind of game adds its own fields."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    horizon: int
    """How many times the agent will be asked to act and to learn."""


class Agent(Protocol):
    """A class with these three methods goes wherever a baseline's name does.

    An optional `probabilities(observations)`, which returns (observations, actions), makes its scores exact.
    """

    def __init__(self, task: Any, seed: int) -> None: ...

    def act(self, observation: Any) -> Any: ...

    def learn(self, observation: Any, action: Any, reward: float, info: dict[str, Any]) -> None: ...


@dataclass(frozen=True, kw_only=True)
class OutsideTrainer(Trainer):
    """Plays a user's class. Each kind of game has one, and adds its own settings."""

    agent: type[Agent]
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every other argument, for the agent's constructor."""

    def __post_init__(self) -> None:
        own = [each.name for each in fields(self) if each.name not in ("agent", "options")]
        checks.keywords(self.agent.__name__, self.agent, self.options, own, skip=2)
