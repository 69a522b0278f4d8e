"""What an outside agent is, and what it is told."""

from dataclasses import dataclass
from typing import Any, Protocol

from gymnasium import spaces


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
