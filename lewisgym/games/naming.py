"""A population agrees on signals for meanings (Spike, Stadler, Kirby and Smith 2013)."""

from dataclasses import dataclass
from typing import Any

from lewisgym import checks, registry
from lewisgym.games.population import EXPOSURES, PopulationGame, members

MAX_AGENTS = 1_000_000
MAX_SYMBOLS = 1000
MAX_CELLS = 25_000_000
"""The limit is on all the agents' tables together."""
ROUNDING = 1e-10
"""An accuracy that is computed in floating point counts as the threshold from this far below it."""


@dataclass(frozen=True, eq=False, repr=False)
class NamingGame(PopulationGame):
    """A population that has to agree on a signal for each meaning."""

    n_meanings: int
    n_signals: int
    feedback: str
    threshold: float

    family = registry.NAMING

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("n_meanings", "n_signals"):
            object.__setattr__(self, name, checks.whole(name, getattr(self, name), high=MAX_SYMBOLS))
        cells = self.n_agents * self.n_meanings * self.n_signals
        checks.whole("n_agents × n_meanings × n_signals", cells, high=MAX_CELLS)
        checks.one_of("feedback", self.feedback, ("success", "corrective", "observation"))
        object.__setattr__(self, "threshold", checks.positive("threshold", self.threshold, high=1))

    @property
    def shows_meaning(self) -> bool:
        return self.feedback != "success"

    @property
    def shows_success(self) -> bool:
        return self.feedback != "observation"

    def pay(self, meaning: int, guess: int) -> float:
        """Return what both agents get for the hearer's guess."""
        return float(guess == meaning and self.shows_success)


def naming(
    n_agents: int | None = None,
    n_meanings: int = 5,
    n_signals: int = 5,
    feedback: str = "corrective",
    population: str = "closed",
    exposures: int = EXPOSURES,
    threshold: float = 1.0,
    horizon: int | None = None,
    graph: Any = None,
) -> NamingGame:
    """Two agents meet; one sees a meaning and sends a signal; the other guesses the meaning.

    Args:
        n_agents: The size of the population: that of the graph, and 10 with none.
        n_meanings: The number of meanings, which are equally likely.
        n_signals: The number of signals.
        feedback: "success" shows both players the outcome; "corrective" also shows the hearer the meaning;
            "observation" only shows the hearer the meaning, and pays nothing.
        population: In a "closed" one, a step is an interaction. In a "vertical" one, a step is a newcomer
            who hears `exposures` interactions and then replaces the oldest member.
        exposures: How many interactions a newcomer hears.
        threshold: The accuracy that counts as converged.
        horizon: The number of steps: by default 100,000 if closed, and 1,000 if vertical.
        graph: Who meets whom: a networkx graph or a symmetric adjacency matrix, dense or sparse. Edges are
            drawn in proportion to their weights. By default everyone meets everyone.
    """
    n_agents, network = members(n_agents, graph, 10, MAX_AGENTS)
    if horizon is None:
        horizon = 1000 if population == "vertical" else 100_000
    return NamingGame(n_agents, network, population, exposures, horizon, n_meanings, n_signals, feedback, threshold)
