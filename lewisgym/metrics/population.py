"""Measures of a population's lexicons, and of the time that it takes to converge.

`speakers` is (..., agents, meanings, signals) with rows that sum to 1, and `listeners` has the same shape with
columns that sum to 1. Meanings are equally likely. Leading axes are a batch.
"""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, namespace, place
from lewisgym.games.network import Network
from lewisgym.metrics.information import entropy


def population_accuracy(speakers: Array, listeners: Array, network: Network | None = None) -> Array:
    """The exact chance that two different agents understand each other; neighbors, given a game's `network`."""
    if speakers.ndim < 3 or speakers.shape[-3] < 2 or speakers.shape != listeners.shape:
        raise ValueError("speakers and listeners must both be (agents, meanings, signals), with at least 2 agents")
    n_agents, n_meanings = speakers.shape[-3:-1]
    if network is None or not len(network.speakers):
        heard = (listeners.sum(-3)[..., None, :, :] - listeners) / (n_agents * (n_agents - 1))
        return (speakers * heard).sum((-3, -2, -1)) / n_meanings
    if len(network.starts) != n_agents + 1:
        raise ValueError(f"network has {len(network.starts) - 1} agents, but speakers has {n_agents}")
    shares = place(np.diff(network.cumulative), None if namespace(speakers) is np else speakers.device)
    total = 0
    for start in range(0, len(shares), n_agents):  # So as to take no more memory than the lexicons do.
        edges = slice(start, start + n_agents)
        understood = speakers[..., network.speakers[edges], :, :] * listeners[..., network.hearers[edges], :, :]
        total += (understood.sum((-2, -1)) * shares[edges]).sum(-1)
    return total / n_meanings


def synonymy(speakers: Array) -> Array:
    """H(signal | meaning) of a random member's speech, in bits: 0 if all use the same one signal per meaning."""
    return abs(entropy(speakers.mean(-3)).mean(-1))


def homonymy(speakers: Array) -> Array:
    """H(meaning | signal) of a random member's speech, in bits: 0 if no signal is used for two meanings."""
    joint = speakers.mean(-3) / speakers.shape[-2]
    use = joint.sum(-2)
    return abs((use * entropy(joint.mT / (use + (use == 0))[..., None])).sum(-1))


def convergence(times: Any) -> dict[str, float]:
    """The share of runs that converged, and the quartiles of their times, where NaN means never.

    Runs that never converged rank last, so a quartile that falls among them is infinite.
    """
    ranked = checks.table("times", np.nan_to_num(np.asarray(times, dtype=float), nan=-1, posinf=-1), (None,))
    ranked[ranked < 0] = np.inf
    quartiles = np.quantile(ranked, [0.25, 0.5, 0.75], method="inverted_cdf").tolist()
    return {"converged": float(np.isfinite(ranked).mean())} | dict(
        zip(("q25", "median", "q75"), quartiles, strict=True)
    )
