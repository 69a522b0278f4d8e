"""What an agent in a population is told."""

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


def population_task(episode: Any) -> PopulationTask:
    """The task of every agent of a naming game: `NamingTask` where the game has meanings."""
    game, name = episode.game, episode.agents[0]
    turns = game.horizon * game.interactions_per_step
    shared = episode.observation_spaces[name], episode.action_spaces[name], turns, game.n_agents, game.population
    if isinstance(game, NamingGame):
        return NamingTask(*shared, game.n_meanings, game.n_signals, game.feedback)
    return PopulationTask(*shared)


def task_of(env: Any, seed: int | None = None) -> Any:
    """The task of every agent of a naming game's environment, with an action space of its own."""
    return population_task(env.unwrapped.episode).seeded(seed)
