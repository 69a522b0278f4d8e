"""The information-bottleneck (IB) limit, and how far a naming system is from it."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from lewisgym import checks
from lewisgym.arrays import Array, to_numpy
from lewisgym.games.signaling import MAX_CURVE_MEANINGS
from lewisgym.metrics.information import mutual_information, normalized_distance, shared_information
from lewisgym.metrics.inputs import in_one_order, measure, together
from lewisgym.solvers.annealing import Bottleneck

NEAR = 0.02, 1e-3
"""Optima are near enough to interpolate if their complexities differ by this share, or by this many bits."""
EPSILON_STEP = 2e-3
"""Bits by which dividing by one β or by its neighbor may change an epsilon, before interpolation."""
JUMP = 1e-3
"""Optima that are still apart at this relative distance in β - 1 are the two ends of a straight stretch."""
REFINING_TOLERANCE = 1e-7
SAME_ACCURACY = 1e-7


class Optimum(NamedTuple):
    """The encoder of least F_β at one β."""

    beta: float
    complexity: float
    accuracy: float
    encoder: np.ndarray
    """(meanings, words)"""


@dataclass(frozen=True, eq=False)
class IBCurve:
    """The encoders of least F_β = complexity - β·accuracy for a need and meanings, in order of rising β."""

    need: np.ndarray = field(repr=False)
    meanings: np.ndarray = field(repr=False)
    beta: np.ndarray
    complexity: np.ndarray
    accuracy: np.ndarray
    encoders: tuple[np.ndarray, ...] = field(repr=False)
    """A (meanings, words) speaker for each β."""
    _midpoints: dict[tuple[float, float], Optimum] = field(default_factory=dict, repr=False)

    def point(self, index: int) -> Optimum:
        return Optimum(self.beta[index], self.complexity[index], self.accuracy[index], self.encoders[index])

    def between(self, low: Optimum, high: Optimum) -> Optimum:
        """The optimum halfway between two, in log(β - 1). It is solved once, for all the systems that need it."""
        if (ends := (low.beta, high.beta)) not in self._midpoints:
            beta = 1 + (np.sqrt((low.beta - 1) * (high.beta - 1)) or (high.beta - 1) / 2)
            found = [low._replace(beta=beta), high._replace(beta=beta)]
            with threadpool_limits(1):
                for end in (high, low):
                    start = end.encoder[_needed(self.need)].T.astype(float)
                    encoder = self._problem.solve(start, beta, REFINING_TOLERANCE)
                    found.append(_optimum(self.need, self.meanings, beta, encoder))
                    # One that stays near its start may lag behind a jump, so then the other branch is tried too.
                    if found[-1].complexity < (low.complexity + 3 * high.complexity) / 4:
                        break
            self._midpoints[ends] = min(found, key=lambda point: point.complexity - beta * point.accuracy)
        return self._midpoints[ends]

    @functools.cached_property
    def _problem(self) -> Bottleneck:
        return _problem(self.need, self.meanings)


class Efficiency(NamedTuple):
    """Systems beside the IB limit; each field has the shape of the batch."""

    complexity: Array
    accuracy: Array
    epsilon: Array
    """The least (F_β - F*_β) over β, divided by the β that attains it."""
    beta: Array
    gnid: Array
    """The distance to the optimal encoder at that β."""


class BetaFit(NamedTuple):
    """Systems whose β lies between the same two optima."""

    systems: np.ndarray
    """(count,) their places in the batch."""
    ends: tuple[Optimum, Optimum]
    share: np.ndarray
    """(count,) how far each one's accuracy is along the way from the first end to the second."""
    weight: np.ndarray
    """(count,) how much the second end's encoder counts toward each one's gNID."""

    def along(self, name: str) -> np.ndarray:
        """(count,) the curve's "beta", "complexity" or "accuracy" at each system's β."""
        low, high = (getattr(end, name) for end in self.ends)
        return low + self.share * (high - low)


def ib_curve(need: Array, meanings: Array) -> IBCurve:
    """Compute the curve for a need (meanings,) and meanings (meanings, states). It is never cached."""
    need, meanings = domain(need, meanings)
    points = [Optimum(1.0, 0.0, 0.0, np.ones((len(need), 1), dtype=np.float32))]
    # One thread is faster at this size, and gives the same bits in every process.
    with threadpool_limits(1):
        points += reversed([_optimum(need, meanings, *found) for found in _problem(need, meanings).anneal()])
    betas, costs, gains = np.transpose([point[:3] for point in points])
    # Annealing lags behind a sudden change of the optimum, so each β takes the best encoder found at any.
    best = (costs - betas[:, None] * gains).argmin(1)
    best[0] = 0
    return IBCurve(need, meanings, betas, costs[best], gains[best], tuple(points[index].encoder for index in best))


def domain(need: Array, meanings: Array) -> tuple[np.ndarray, np.ndarray]:
    """A curve's need and meanings, checked and as shares."""
    if meanings is None:
        raise ValueError("the IB curve needs meanings, and this game has none")
    need, meanings = in_one_order({"need": need, "meanings": meanings}).values()
    need = checks.distributions("need", need, (None,))
    checks.whole("the number of meanings of an IB curve", len(need), high=MAX_CURVE_MEANINGS)
    return need, checks.distributions("meanings", meanings, (len(need), None))


def _needed(need: np.ndarray) -> np.ndarray:
    return need > 1e-12


def _problem(need: np.ndarray, meanings: np.ndarray) -> Bottleneck:
    needed = _needed(need)
    return Bottleneck(need[needed] / need[needed].sum(), meanings[needed])


def _optimum(need: np.ndarray, meanings: np.ndarray, beta: float, found: np.ndarray) -> Optimum:
    """The point of the solver's (words, needed meanings) encoder."""
    encoder = np.full((len(need), len(found)), 1 / len(found))
    encoder[_needed(need)] = found.T
    cost, gain = mutual_information(need[:, None] * encoder), shared_information(need, encoder, meanings)
    return Optimum(beta, cost, gain, encoder.astype(np.float32))


def fit_beta(curve: IBCurve, complexity: np.ndarray, accuracy: np.ndarray) -> Iterator[BetaFit]:
    """Find the β of each of (systems,) points on the information plane, whatever the curve's grid.

    F_β - F*_β is least where the optimum is as accurate as the system. The step of the grid that holds that accuracy
    is halved until its ends are near each other.
    """
    target = accuracy - SAME_ACCURACY

    def narrow(systems: np.ndarray, low: Optimum, high: Optimum) -> Iterator[BetaFit]:
        rise = high.accuracy - low.accuracy
        share = np.clip((target[systems] - low.accuracy) / rise, 0, 1) if rise > 0 else np.ones(len(systems))
        apart = high.complexity - low.complexity > max(NEAR[0] * high.complexity, NEAR[1])
        if high.beta - low.beta < JUMP * max(high.beta - 1, JUMP):
            # Both ends are optimal at this β, so the nearer one counts.
            yield BetaFit(systems, (low, high), share, share.round() if apart else share)
            return
        open_ = apart | ((complexity[systems] - low.complexity) * (1 / low.beta - 1 / high.beta) > EPSILON_STEP)
        if not open_.all():
            yield BetaFit(systems[~open_], (low, high), share[~open_], share[~open_])
        if open_.any():
            middle = curve.between(low, high)
            above = target[systems] > middle.accuracy
            for side, ends in ((open_ & ~above, (low, middle)), (open_ & above, (middle, high))):
                if side.any():
                    yield from narrow(systems[side], *ends)

    steps = np.searchsorted(curve.accuracy, target)
    for step in np.unique(steps):
        ends = curve.point(max(step - 1, 0)), curve.point(min(step, len(curve.beta) - 1))
        yield from narrow(np.flatnonzero(steps == step), *ends)


@measure(need=1, speaker=2, meanings=2)
def efficiency(need: Array, speaker: Array, meanings: Array, curve: IBCurve) -> Efficiency:
    """Place (..., meanings, words) speakers beside `curve`, which must be that of this need and these meanings."""
    return _efficiency(need, speaker, meanings, curve, with_gnid=True)


@measure(need=1, speaker=2, meanings=2)
def epsilon(need: Array, speaker: Array, meanings: Array, curve: IBCurve) -> Array:
    """The inefficiency of speakers. A silent speaker's is 0 too, so read it beside the complexity."""
    return _efficiency(need, speaker, meanings, curve, with_gnid=False).epsilon


def _efficiency(need: Array, speaker: Array, meanings: Array, curve: IBCurve, with_gnid: bool) -> Efficiency:
    xp, need, speaker, meanings = together(need=need, speaker=speaker, meanings=meanings)
    _check_curve(curve, to_numpy(need), to_numpy(meanings))
    like = functools.partial(xp.asarray, dtype=speaker.dtype, device=speaker.device)
    shape = np.broadcast_shapes(need.shape[:-1], speaker.shape[:-2], meanings.shape[:-2])
    speakers = xp.broadcast_to(speaker, (*shape, *speaker.shape[-2:])).reshape(-1, *speaker.shape[-2:])
    need, meanings = need.reshape(-1, need.shape[-1])[0], meanings.reshape(-1, *meanings.shape[-2:])[0]
    cost, gain = mutual_information(need[:, None] * speakers), shared_information(need, speakers, meanings)

    beta, least, distance = (xp.zeros_like(cost) for _ in range(3))
    for fit in fit_beta(curve, to_numpy(cost).astype(float), to_numpy(gain).astype(float)):
        fitted = xp.asarray(fit.systems, device=speaker.device)
        beta[fitted] = like(fit.along("beta"))
        least[fitted] = like(fit.along("complexity") - fit.along("beta") * fit.along("accuracy"))
        if with_gnid:
            group = speakers[fitted]
            own = shared_information(need, group, group)
            for end, weight in zip(fit.ends, (1 - fit.weight, fit.weight), strict=True):
                optimal = like(end.encoder)
                larger = xp.maximum(own, shared_information(need, optimal, optimal))
                distance[fitted] += like(weight) * normalized_distance(shared_information(need, group, optimal), larger)
    excess = xp.clip((cost - least) / beta - gain, 0, None)
    return Efficiency(*(values.reshape(shape)[()] for values in (cost, gain, excess, beta, xp.clip(distance, 0, 1))))


def _check_curve(curve: IBCurve, need: np.ndarray, meanings: np.ndarray) -> None:
    if not isinstance(curve, IBCurve):
        raise TypeError(f"curve must come from ib_curve or curve_of, not be {checks.shown(curve)}")
    if need.shape[-1:] != curve.need.shape or abs(need - curve.need).sum(-1).max() > 1e-5:
        raise ValueError("curve was computed for another need; pass ib_curve(need, meanings) or curve_of(game)")
    alike = meanings.shape[-2:] == curve.meanings.shape
    if not alike or (curve.need @ abs(meanings - curve.meanings)).sum(-1).max() > 1e-5:
        raise ValueError("curve was computed for other meanings; pass ib_curve(need, meanings) or curve_of(game)")
