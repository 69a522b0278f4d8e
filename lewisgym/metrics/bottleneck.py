"""The information-bottleneck (IB) limit, and how far a naming system is from it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lewisgym import checks
from lewisgym.arrays import Array, namespace, to_numpy
from lewisgym.games.signaling import MAX_CURVE_MEANINGS
from lewisgym.metrics.information import accuracy, complexity, gnid
from lewisgym.metrics.inputs import by_chip, in_chunks, together
from lewisgym.solvers.annealing import Bottleneck


@dataclass(frozen=True, eq=False)
class IBCurve:
    """The encoders of least F_β = complexity - β·accuracy, in order of rising β."""

    beta: np.ndarray
    complexity: np.ndarray
    accuracy: np.ndarray
    encoders: tuple[np.ndarray, ...]
    """A (meanings, words) speaker for each β."""


class Efficiency(NamedTuple):
    """Systems beside the IB limit; each field has the shape of the batch."""

    complexity: Array
    accuracy: Array
    epsilon: Array
    """The least (F_β - F*_β) over β, divided by the β that attains it."""
    beta: Array
    gnid: Array
    """The distance to the optimal encoder at that β."""


def ib_curve(need: Array, meanings: Array) -> IBCurve:
    """Compute the curve for a need (meanings,) and meanings (meanings, states). Never cached."""
    need = checks.distributions("need", by_chip(need, "need"), (None,))
    if meanings is None:
        raise ValueError("the IB curve needs meanings, and this game has none")
    meanings = checks.distributions("meanings", by_chip(meanings, "meanings"), (len(need), None))
    checks.whole("the number of meanings of an IB curve", len(need), high=MAX_CURVE_MEANINGS)

    needed = need > 1e-12
    betas, encoders = [1.0], [np.ones((len(need), 1), dtype=np.float32)]
    # One thread is faster at this size, and gives the same bits in every process.
    with threadpool_limits(1):
        problem = Bottleneck(need[needed] / need[needed].sum(), meanings[needed])
        for beta, found in reversed(list(problem.anneal())):
            encoder = np.full((len(need), len(found)), 1 / len(found), dtype=np.float32)
            encoder[needed] = found.T
            betas.append(beta)
            encoders.append(encoder)
        costs = np.array([complexity(need, encoder) for encoder in encoders])
        gains = np.array([accuracy(need, encoder, meanings) for encoder in encoders])
    # Annealing lags behind a sudden change of the optimum, so each β takes the best encoder found at any.
    best = (costs - np.array(betas)[:, None] * gains).argmin(1)
    best[0] = 0
    return IBCurve(np.array(betas), costs[best], gains[best], tuple(encoders[index] for index in best))


def fit_beta(curve: IBCurve, complexity: Array, accuracy: Array) -> tuple[Array, Array]:
    """Epsilon and the index of the fitted β, for points on the information plane."""
    xp = namespace(complexity)
    points = np.stack([curve.beta, curve.complexity, curve.accuracy])
    points = xp.asarray(points, dtype=complexity.dtype, device=complexity.device)
    beta, excess = points[0], complexity[..., None] - points[1]
    gaps = excess - beta * (accuracy[..., None] - points[2])
    # Along a straight stretch of the curve every β fits alike; the nearest encoder should win.
    index = (gaps + 1e-5 * abs(excess)).argmin(-1)
    return xp.clip(xp.min(gaps, axis=-1) / beta[index], 0, None), index


@in_chunks(speaker=2)
def efficiency(need: Array, speaker: Array, meanings: Array, curve: IBCurve) -> Efficiency:
    """Place (..., meanings, words) speakers beside `curve`, which was computed for this need and meanings."""
    xp, need, speaker, meanings = together(need=need, speaker=speaker, meanings=meanings)
    cost, gain = complexity(need, speaker), accuracy(need, speaker, meanings)
    epsilon, index = fit_beta(curve, cost, gain)

    flat_speakers, flat_index = speaker.reshape(-1, *speaker.shape[-2:]), index.reshape(-1)
    distance = xp.zeros(len(flat_index), dtype=speaker.dtype, device=speaker.device)
    for point in np.unique(to_numpy(flat_index)):
        fitted = flat_index == int(point)
        distance[fitted] = gnid(need, flat_speakers[fitted], curve.encoders[point])
    beta = xp.asarray(curve.beta, dtype=speaker.dtype, device=speaker.device)[index]
    return Efficiency(cost, gain, epsilon, beta, distance.reshape(index.shape)[()])


@in_chunks(speaker=2)
def epsilon(need: Array, speaker: Array, meanings: Array, curve: IBCurve) -> Array:
    """The inefficiency of speakers. A silent speaker's is 0 too, so read it beside the complexity."""
    return fit_beta(curve, complexity(need, speaker), accuracy(need, speaker, meanings))[0]
