"""Measures of a population's lexicons, and of the time that it takes to converge.

`speakers` and `listeners` are both (..., agents, meanings, signals), where leading axes are a batch. Counts will do:
the speakers' rows and the listeners' columns are normalized. Meanings are equally likely.
"""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, namespace, place, to_numpy
from lewisgym.games.network import Network
from lewisgym.metrics.information import entropy
from lewisgym.metrics.inputs import in_one_order, listener_shares, refuse_transposed, shares, together


def population_accuracy(speakers: Array, listeners: Array, network: Network | None = None) -> Array:
    """The exact chance that two different agents understand each other; neighbors, given a game's `network`."""
    speakers, listeners = _lexicons(speakers=speakers, listeners=listeners)
    if speakers.shape[-3] < 2 or speakers.shape != listeners.shape:
        raise ValueError("speakers and listeners must both be (agents, meanings, signals), with at least 2 agents")
    refuse_transposed(listeners)
    listeners = listener_shares(listeners)
    n_agents, n_meanings = speakers.shape[-3:-1]
    if network is None or not len(network.speakers):
        heard = (listeners.sum(-3)[..., None, :, :] - listeners) / (n_agents * (n_agents - 1))
        return (speakers * heard).sum((-3, -2, -1)) / n_meanings
    if len(network.starts) != n_agents + 1:
        raise ValueError(f"network has {len(network.starts) - 1} agents, but speakers has {n_agents}")
    weights = place(np.diff(network.cumulative), None if namespace(speakers) is np else speakers.device)
    total = 0
    for start in range(0, len(weights), n_agents):  # So as to take no more memory than the lexicons do.
        edges = slice(start, start + n_agents)
        understood = speakers[..., network.speakers[edges], :, :] * listeners[..., network.hearers[edges], :, :]
        total += (understood.sum((-2, -1)) * weights[edges]).sum(-1)
    return total / n_meanings


def synonymy(speakers: Array) -> Array:
    """H(signal | meaning) of a random member's speech, in bits: 0 if all use the same one signal per meaning."""
    (speakers,) = _lexicons(speakers=speakers)
    return abs(entropy(speakers.mean(-3)).mean(-1))


def homonymy(speakers: Array) -> Array:
    """H(meaning | signal) of a random member's speech, in bits: 0 if no signal is used for two meanings."""
    (speakers,) = _lexicons(speakers=speakers)
    joint = speakers.mean(-3) / speakers.shape[-2]
    use = joint.sum(-2)
    return abs((use * entropy(joint.mT / (use + (use == 0))[..., None])).sum(-1))


def _lexicons(**lexicons: Any) -> tuple[Array, ...]:
    """The arguments as arrays, of which the first holds the speakers and comes back as shares."""
    frames = [each for own in lexicons.values() if isinstance(own, list) for each in own if hasattr(each, "columns")]
    if signals := list(dict.fromkeys(signal for frame in frames for signal in frame.columns)):
        lexicons = {name: [f.reindex(columns=signals, fill_value=0) for f in own] for name, own in lexicons.items()}
    _, speakers, *others = together(**in_one_order(lexicons))
    if speakers.ndim < 3:
        raise ValueError(f"speakers must be (agents, meanings, signals), not of shape {tuple(speakers.shape)}")
    return shares("speakers", speakers), *others


def convergence(times: Any) -> dict[str, Any]:
    """The share of (..., runs) that converged, and the quartiles of their times, where NaN means never.

    Runs that never converged rank last, so a quartile that falls among them is infinite.
    """
    times = np.atleast_1d(to_numpy(times)).astype(float)
    checks.refuse("times", times, times < 0, "not be negative")
    ranked = np.where(np.isfinite(times), checks.table("times", np.nan_to_num(times)), np.inf)
    low, median, high = np.quantile(ranked, [0.25, 0.5, 0.75], axis=-1, method="inverted_cdf")
    found = {"converged": np.isfinite(ranked).mean(-1), "q25": low, "median": median, "q75": high}
    return found if times.ndim > 1 else {name: float(value) for name, value in found.items()}
