"""Measures of numeral systems, and the hulls that bound them (Xu, Liu and Regier 2020). Costs are in bits."""

import functools
import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, one_hot, softmax, to_numpy
from lewisgym.datasets.labels import aligned
from lewisgym.datasets.numerals import MAX_NUMBERS
from lewisgym.games.numerals import by_number, weber_log_density
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import information, maps
from lewisgym.metrics.clustering import consensus_map
from lewisgym.metrics.inputs import log2, together

CERTAIN = 0.9
MAX_WEBER_NUMBERS, MAX_WEBER_TERMS = 200, 20
WEBER_CANDIDATES, WEBER_SEARCHES = 2000, 4
PRIOR_STEPS, PRIOR_TOLERANCE = 1000, 1e-6


class Hull(NamedTuple):
    """The least and the greatest H(N|W) of a kind of system. Entry i is for i + 1 terms."""

    terms: np.ndarray
    best: np.ndarray
    worst: np.ndarray
    best_systems: tuple[np.ndarray, ...]
    """A (numbers, terms) speaker for each entry."""
    worst_systems: tuple[np.ndarray, ...]


def cost(need: Array, speaker: Array) -> Array:
    """H(N|W) of the mode map of (..., numbers, words) speakers."""
    _, need, speaker = together(need=by_number("need", need), speaker=by_number("speaker", speaker))
    words = maps.mode_map(speaker * (need > 0)[..., None])
    return information.surprisal(need, one_hot(words, speaker.shape[-1], speaker.dtype))


def is_exact(speaker: Array) -> Array:
    """Whether every number has a word of probability above 0.9. Rows of zeros do not count."""
    xp, speaker = together(speaker=speaker)
    certainty = xp.max(speaker, axis=-1)
    # The margin keeps 900 of 1,000 samples, rounded to float32, from counting as above.
    return xp.all((certainty > CERTAIN + 1e-6) | (certainty == 0), axis=-1)


def numeral_scores(game: SignalingGame, speakers: np.ndarray) -> dict[str, np.ndarray]:
    """The numeral game's own scores of (systems, numbers, words) speakers."""
    costs, best = cost(game.need, speakers), _least_costs(game, min(speakers.shape[1:]))
    return {"cost": costs, "cost_gap": costs - best[maps.terms(speakers) - 1], "exact": is_exact(speakers)}


@functools.lru_cache(maxsize=8)
def _least_costs(game: SignalingGame, max_terms: int) -> np.ndarray:
    return _partitions(game.need, max_terms, sign=1)[0]


def exact_hull(need: Any, max_terms: int | None = None) -> Hull:
    """The best and worst `cost` of systems whose terms are stretches of the number line.

    By default for up to 20 terms. A term with gaps can do slightly better than this best.
    """
    need, terms = _hull_arguments(need, max_terms, MAX_NUMBERS, 300)
    (best, best_maps), (worst, worst_maps) = (_partitions(need, len(terms), sign) for sign in (1, -1))
    systems = (tuple(np.eye(words[-1] + 1)[words] for words in found) for found in (best_maps, worst_maps))
    return Hull(terms, best, worst, *systems)


def _partitions(need: np.ndarray, max_terms: int, sign: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """The least (sign 1) or greatest (-1) cost for each number of terms, and the maps that have them."""
    n = len(need)
    mass, own = (np.append(0, np.cumsum(part)) for part in (need, need * log2(need)))
    share = mass[:, None] - mass
    # [end, start] what a term for the numbers start + 1 to end adds to the cost.
    added = np.where(np.tri(n + 1, k=-1, dtype=bool), sign * (share * log2(share) - (own[:, None] - own)), np.inf)
    so_far = np.append(0, np.full(n, np.inf))
    costs: list[float] = []
    found, starts = [], []
    for terms in range(1, max_terms + 1):
        totals = added + so_far
        starts.append(totals.argmin(1))
        so_far = totals[np.arange(n + 1), starts[-1]]
        words, end = np.empty(n, int), n
        for word in reversed(range(terms)):
            words[:end], end = word, starts[word][end]
        costs.append(max(sign * so_far[n], 0.0))
        found.append(words)
    return np.array(costs), found


def weber_system(centers: Any, n_numbers: int = 20) -> np.ndarray:
    """(numbers, terms) the approximate system in which S(w|n) ∝ Normal(n; μ, 0.31 μ) for each term's center μ."""
    n_numbers = checks.whole("n_numbers", n_numbers, high=MAX_NUMBERS)
    checks.table("centers", centers, (None,))
    places = [checks.whole("each of centers", center, high=n_numbers) - 1 for center in centers]
    return softmax(weber_log_density(n_numbers)[places].T)


def weber_hull(need: Any, max_terms: int | None = None) -> Hull:
    """The best and worst `surprisal` of `weber_system`s with different whole centers; by default up to 20 terms.

    Where the sets of centers are too many to list, the extremes of a sample are improved one center at a time.
    """
    need, terms = _hull_arguments(need, max_terms, MAX_WEBER_NUMBERS, MAX_WEBER_TERMS)
    n, rng = len(need), np.random.default_rng(0)
    density = weber_log_density(n)

    def surprisals(centers: np.ndarray) -> np.ndarray:
        return information.surprisal(need, softmax(density[centers], axis=-2).mT)

    def improved(centers: np.ndarray, sign: int) -> tuple[float, list[int]]:
        record, unchanged = math.inf, 0
        for term in itertools.cycle(range(len(centers))):
            moves = np.tile(centers, (n - len(centers) + 1, 1))
            moves[1:, term] = np.delete(np.arange(n), centers)
            values = sign * surprisals(moves)
            unchanged += 1
            if values.min() < record - 1e-12:
                record, centers, unchanged = values.min(), moves[values.argmin()], 0
            if unchanged == len(centers):
                break
        return record, sorted(centers + 1)

    found: dict[int, list[np.ndarray]] = {1: [], -1: []}
    for count in terms:
        if math.comb(n, count) <= WEBER_CANDIDATES:
            candidates = np.array(list(itertools.combinations(range(n), count)))
        else:
            sample = rng.random((WEBER_CANDIDATES, n)).argsort(1)[:, :count]
            neighbors = np.arange(n - count + 1)[:, None] + np.arange(count)
            candidates = np.concatenate([sample, neighbors])
        ranked = candidates[surprisals(candidates).argsort()]
        for sign, systems in found.items():
            _, centers = min(improved(start, sign) for start in ranked[::sign][:WEBER_SEARCHES])
            systems.append(weber_system(centers, n))
    best, worst = (np.array([information.surprisal(need, system) for system in found[sign]]) for sign in (1, -1))
    return Hull(terms, best, worst, tuple(found[1]), tuple(found[-1]))


def _hull_arguments(need: Any, max_terms: int | None, numbers: int, terms: int) -> tuple[np.ndarray, np.ndarray]:
    need = checks.distributions("need", by_number("need", need), (None,))
    n = checks.whole("the length of need", len(need), high=numbers)
    max_terms = min(n, 20) if max_terms is None else checks.whole("max_terms", max_terms, high=min(n, terms))
    return need, np.arange(1, max_terms + 1)


def consensus_systems(speakers: Any) -> dict[int, np.ndarray]:
    """For each number of terms among (systems, numbers, words) speakers, the map that those agree on most.

    Its words are numbered in the order in which they first appear on the number line.
    """
    speakers = checks.table("speakers", [by_number("speakers", each) for each in speakers], (None, None, None))
    words, sizes = maps.mode_map(speakers), maps.terms(speakers)
    return {count: in_order_of_use(consensus_map(words[sizes == count], count)) for count in np.unique(sizes).tolist()}


def in_order_of_use(words: Array) -> np.ndarray:
    """(numbers,) the same map, with its words numbered as they first appear."""
    _, first, index = np.unique(to_numpy(words), return_index=True, return_inverse=True)
    return first.argsort().argsort()[index]


def max_entropy_need(speaker: Any, word_frequencies: Any) -> np.ndarray:
    """(numbers,) the need of greatest entropy under which a (numbers, words) speaker has these word frequencies."""
    from scipy.optimize import minimize

    if hasattr(speaker, "columns"):
        word_frequencies = aligned("word_frequencies", word_frequencies, list(speaker.columns), row="the word {!r}")
    speaker = checks.distributions("speaker", by_number("speaker", speaker), (None, None))
    frequencies = checks.distributions("word_frequencies", word_frequencies, (speaker.shape[1],))
    possible = ~speaker[:, frequencies == 0].any(1)
    spoken = speaker[possible]

    # The solution is p(n) ∝ exp Σ_w λ_w S(w|n), where λ minimizes this convex function.
    def dual(multipliers: np.ndarray) -> tuple[float, np.ndarray]:
        logits = spoken @ multipliers
        return np.logaddexp.reduce(logits) - multipliers @ frequencies, softmax(logits) @ spoken - frequencies

    need = np.zeros(len(speaker))
    if possible.any():
        options = {"maxiter": PRIOR_STEPS, "gtol": 1e-12, "ftol": 0}
        fit = minimize(dual, np.zeros(len(frequencies)), jac=True, method="L-BFGS-B", options=options)
        need[possible] = softmax(spoken @ fit.x)
    if not abs(need @ speaker - frequencies).max() < PRIOR_TOLERANCE:
        raise ValueError("under no need does this speaker use its words with these word_frequencies")
    return need
