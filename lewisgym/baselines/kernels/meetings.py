"""Draws who meets whom, inside compiled loops."""

import numpy as np

from lewisgym.baselines.draws import below, uniform
from lewisgym.games.network import Network
from lewisgym.jit import inlined

DRAWN_HERE = ("family", "for_seed", "meetings", "agent_at", "pay")
"""A game that replaces any of these is played step by step."""


@inlined
def meet(rng: np.ndarray, network: Network, n: int, vacancy: int) -> tuple[int, int]:
    """Draw as `PopulationGame.meetings` does. `vacancy` is the newcomer's place, or -1 in a closed population."""
    if not len(network.speakers):
        if vacancy >= 0:
            return below(rng, n), vacancy
        speaker, hearer = below(rng, n), below(rng, n - 1)
        return speaker, hearer + (hearer >= speaker)
    low, high = 0, len(network.speakers)
    if vacancy >= 0:
        low, high = network.starts[vacancy], network.starts[vacancy + 1]
        if below(rng, high - low + 1) == 0:
            return vacancy, vacancy
    shares, draw = network.cumulative, uniform(rng)
    target, edge = shares[low] + draw * (shares[high] - shares[low]), low + int(draw * (high - low))
    if not shares[edge] <= target < shares[edge + 1]:  # That guess is right if the weights are equal.
        edge = low + int(np.searchsorted(shares[low + 1 : high], target, side="right"))
    return network.speakers[edge], network.hearers[edge]
