"""Agents behind a relabeling of words. Play and exact scores both go through it."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lewisgym.baselines.players import Maker
from lewisgym.envs.episode import Episode
from lewisgym.envs.relabeling import Relabeling, secret_of


class Relabeled:
    """Stands for an agent that knows the words by other numbers. It has the optional methods that the agent has."""

    def __init__(self, agent: Any, relabeling: Any) -> None:
        self.agent, self.relabeling = agent, relabeling

    def act(self, observation: np.ndarray) -> Any:
        own = self.relabeling.observation(observation)
        self._move = own, self.agent.act(own)
        return self.relabeling.action(self._move[1], observation)

    def learn(self, observation: np.ndarray, action: Any, reward: Any, info: dict[str, Any]) -> None:
        self.agent.learn(*self._move, reward, info)

    @property
    def probabilities(self) -> Callable[[np.ndarray], np.ndarray]:
        return functools.partial(self._translated, self.agent.probabilities)

    @property
    def end_episode(self) -> Callable[[], None]:
        return self.agent.end_episode

    def _translated(self, probabilities: Callable[[np.ndarray], Any], observations: np.ndarray) -> np.ndarray:
        return self.relabeling.probabilities(probabilities(self.relabeling.observation(observations)), observations)


def relabeling_makers(makers: Mapping[str, Maker], episode: Episode, seed: int) -> dict[str, Maker]:
    """Return makers whose every agent, so each newcomer too, has a relabeling of its own."""
    secret = secret_of(seed)

    def make(name: str, task: Any, seed: int) -> Any:
        return Relabeled(makers[name](task, seed), Relabeling(episode, name, secret))

    return {name: functools.partial(make, name) if episode.vocabularies(name) else makers[name] for name in makers}
