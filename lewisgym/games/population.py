"""What the naming games share: who meets whom, and who is replaced.

The population has `n_agents` places, which are the nodes of its graph. A closed population keeps an agent in
each. A vertical one renews them in turn, and has an agent more than places: the newcomer, while it learns.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.games.base import Game
from lewisgym.games.network import Network, everyone, read_graph

MAX_INTERACTIONS = 10**11
MAX_EXPOSURES = 1_000_000
EXPOSURES = 35
SPEAKS, HEARS, IDLE, NEWCOMER = range(-4, 0)
"""These are the places of the flags in an observation."""
HIDDEN = -1
"""The feedback holds this in place of a meaning or an outcome that is not shown."""


@dataclass(frozen=True, eq=False, repr=False)
class PopulationGame(Game):
    n_agents: int
    network: Network
    population: str
    exposures: int
    horizon: int
    """It counts steps: interactions in a closed population, and replacements in a vertical one."""

    pictures = "experiments.pictures.naming:PICTURES"

    def __post_init__(self) -> None:
        checks.whole("n_agents", self.n_agents, 2)
        if len(self.network.starts) not in (0, self.n_agents + 1):
            raise ValueError(f"n_agents is {self.n_agents}, but graph has {len(self.network.starts) - 1} agents")
        checks.one_of("population", self.population, ("closed", "vertical"))
        object.__setattr__(self, "exposures", checks.whole("exposures", self.exposures, high=MAX_EXPOSURES))
        most = MAX_INTERACTIONS // self.interactions_per_step
        object.__setattr__(self, "horizon", checks.whole("horizon", self.horizon, high=most))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_agents} agents, {self.population}>"

    @property
    def vertical(self) -> bool:
        return self.population == "vertical"

    @property
    def interactions_per_step(self) -> int:
        return self.exposures if self.vertical else 1

    @property
    def n_possible_agents(self) -> int:
        return self.n_agents + self.vertical

    def agent_at(self, place: Any, steps: Any) -> Any:
        """Return the number of the agent who holds a place after so many steps."""
        return (steps + (place - steps) % self.n_agents) % self.n_possible_agents if self.vertical else place

    def meetings(self, rng: np.random.Generator, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Draw the places of a speaker and a hearer in each of `steps`, counted from 0.

        A newcomer hears in the place that it will take: from the neighbors there, and from its predecessor.
        """
        n, (starts, speakers, hearers, shares) = self.n_agents, self.network
        if not len(speakers):
            hearer = steps % n if self.vertical else rng.integers(n, size=len(steps))
            return (hearer + rng.integers(0 if self.vertical else 1, n, len(steps))) % n, hearer
        low, high = (starts[steps % n], starts[steps % n + 1]) if self.vertical else (0, len(speakers))
        edge = shares.searchsorted(rng.uniform(shares[low], shares[high], len(steps)), side="right") - 1
        edge = edge.clip(low, high - 1)
        predecessor = self.vertical and rng.integers(high - low + 1) == 0
        return np.where(predecessor, hearers[edge], speakers[edge]), hearers[edge]


def members(n_agents: int | None, graph: Any, default: int, most: int) -> tuple[int, Network]:
    """Return the size of a population and its network, from a game's arguments."""
    if n_agents is not None:
        n_agents = checks.whole("n_agents", n_agents, 2, most)
    if graph is None:
        return n_agents or default, everyone()
    network = read_graph(graph, most)
    return n_agents or len(network.starts) - 1, network
