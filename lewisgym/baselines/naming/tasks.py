"""What an agent in a population is told."""

import copy
from dataclasses import dataclass
from typing import Any

from lewisgym.baselines.task import Task
from lewisgym.games.naming import NamingGame


@dataclass(frozen=True)
class PopulationTask(Task):
    """Agents meet at random, so `horizon` is the most turns that one can have."""

    n_agents: int
    population: str


@dataclass(frozen=True)
class NamingTask(PopulationTask):
    n_meanings: int
    n_signals: int
    feedback: str


def task_of(env: Any, seed: int | None = None) -> Any:
    """The task of every seat of a naming game's environment, with an action space of its own."""
    game, name = env.unwrapped.game, env.possible_agents[0]
    actions = copy.copy(env.action_space(name))
    actions.seed(seed)
    turns = game.horizon * game.interactions_per_step
    shared = env.observation_space(name), actions, turns, game.n_agents, game.population
    if isinstance(game, NamingGame):
        return NamingTask(*shared, game.n_meanings, game.n_signals, game.feedback)
    return PopulationTask(*shared)
