"""What an agent in a population is told."""

from dataclasses import dataclass

from lewisgym.baselines.task import Task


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
