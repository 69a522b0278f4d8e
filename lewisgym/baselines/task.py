"""What an agent that plays step by step is, and what it is told."""

import copy
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

from gymnasium import spaces


@dataclass(frozen=True)
class Task:
    """What an agent may know before it starts. Each kind of game adds its own fields."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]
    horizon: int
    """How many rounds the run has, at most."""
    n_runs: int = field(default=1, kw_only=True)
    """How many independent runs a class with `batched = True` plays at once."""

    def seeded(self, seed: int | None) -> Self:
        """The same task with an action space of its own, which samples from `seed`."""
        actions = copy.copy(self.action_space)
        actions.seed(seed)
        return replace(self, action_space=actions)


class Agent(Protocol):
    """A class with these three methods goes wherever a baseline's name does.

    An optional `probabilities(observations)`, which returns (observations, actions), makes its scores exact.
    An optional `end_episode()` is called after the last `learn` of each episode in which it moved.
    """

    def __init__(self, task: Any, seed: int) -> None: ...

    def act(self, observation: Any) -> Any: ...

    def learn(self, observation: Any, action: Any, reward: float, info: dict[str, Any]) -> None: ...


class RandomAgent:
    """Takes any action of its space, and learns nothing."""

    def __init__(self, task: Task, seed: int) -> None:
        self._actions = task.action_space

    def act(self, observation: Any) -> Any:
        return self._actions.sample()

    def learn(self, observation: Any, action: Any, reward: float, info: dict[str, Any]) -> None:
        """It does not."""
