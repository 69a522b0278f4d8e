"""The minimal naming game (Baronchelli, Felici, Loreto, Caglioti and Steels 2006)."""

from typing import Any

from lewisgym import registry
from lewisgym.games.population import EXPOSURES, PopulationGame, members

MAX_AGENTS = 200_000
"""The inventories peak at about n^1.5 / 3 words."""


class MinimalNamingGame(PopulationGame):
    """An inventory is never empty again, so an agent invents at most one word: its own number."""

    family = registry.MINIMAL_NAMING

    def pay(self, known: bool) -> float:
        """Return what both agents get, by whether the hearer held the word."""
        return float(known)


def minimal_naming(
    n_agents: int | None = None,
    horizon: int | None = None,
    population: str = "closed",
    exposures: int = EXPOSURES,
    graph: Any = None,
) -> MinimalNamingGame:
    """Two agents meet, and one says a word. If the other holds it, both discard all others; if not, it adds it.

    Args:
        n_agents: The size of the population: that of the graph, and 100 with none.
        horizon: The number of steps. By default 100 n^1.5 if closed, which is some 50 times what consensus
            takes without a graph, and 1,000 n if vertical.
        population: "closed" or "vertical", as in `Naming-v0`.
        exposures: How many interactions a newcomer hears.
        graph: Who meets whom, as in `Naming-v0`.
    """
    n_agents, network = members(n_agents, graph, 100, MAX_AGENTS)
    if horizon is None:
        horizon = 1000 * n_agents if population == "vertical" else round(100 * n_agents**1.5)
    return MinimalNamingGame(n_agents, network, population, exposures, horizon)
