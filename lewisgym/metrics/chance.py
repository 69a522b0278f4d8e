"""Control systems that a language is compared with, and intervals over its speakers."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from lewisgym import checks, registry
from lewisgym.datasets.chart import N_CHIPS, N_COLUMNS, munsell_chart
from lewisgym.datasets.languages import Language
from lewisgym.datasets.speakers import as_language, speaker_counts
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import information, maps
from lewisgym.metrics.bottleneck import efficiency
from lewisgym.metrics.cache import curve_of
from lewisgym.metrics.inputs import CHUNK_ENTRIES, shares
from lewisgym.metrics.scoring import Scores, earnings_of, paid

MIN_RESAMPLES, MAX_DRAWS = 20, 100_000
TIE = 1e-6

Systems = Iterator[np.ndarray]


def permutations(game: SignalingGame, speaker: np.ndarray, count: int, rng: np.random.Generator) -> Systems:
    """Yield `count` copies of a (meanings, words) speaker, with its rows shuffled among the meanings with need."""
    needed, order = np.flatnonzero(game.need), np.arange(game.n_meanings)
    for _ in range(count):
        order[needed] = rng.permutation(needed)
        yield speaker[order]


def random_partitions(game: SignalingGame, speaker: np.ndarray, count: int, rng: np.random.Generator) -> Systems:
    """Yield `count` speakers, drawn evenly from all the ways to divide the meanings among as many terms."""
    needed, terms = np.flatnonzero(game.need), int(maps.terms(speaker))
    # The logarithms of the Stirling numbers: the ways to divide n meanings among k terms.
    ways = np.full((len(needed) + 1, terms + 1), -np.inf)
    ways[0, 0] = 0
    for n in range(len(needed)):
        ways[n + 1, 1:] = np.logaddexp(ways[n, :-1], ways[n, 1:] + np.log(np.arange(1, terms + 1)))
    words, left = np.zeros((game.n_meanings, count), np.int16), np.full(count, terms)
    for n, meaning in reversed(list(enumerate(needed))):
        last_of_its_term = rng.random(count) < np.exp(ways[n, left - 1] - ways[n + 1, left])
        words[meaning] = np.where(last_of_its_term, left - 1, rng.integers(left))
        left -= last_of_its_term
    return ((own[:, None] == np.arange(terms)).astype(float) for own in words.T)


def hue_rotations(game: SignalingGame, speaker: np.ndarray, *_: Any) -> Systems:
    """Yield a (330, words) speaker turned by 1 to 39 hues (Regier, Kay and Khetarpal 2007).

    On a part of the chart, only the turns that map that part onto itself count.
    """
    hues = munsell_chart().grid(np.arange(N_CHIPS), -1)[1:-1, 1:]
    orders = np.tile(np.arange(N_CHIPS), (N_COLUMNS - 2, 1))
    for turn, order in enumerate(orders, 1):
        order[hues] = np.roll(hues, turn, axis=1)
    needed = game.need > 0
    return (speaker[order] for order in orders if (needed[order] == needed).all())


def controls(game: SignalingGame, speaker: Any, count: int = 1000, seed: int = 0) -> dict[str, Scores]:
    """Score each kind of control system of a speaker: "permutations", "random", and for color "rotations".

    Each kind has (systems,) values of `complexity` and `reward` and, in a game with meanings, of `accuracy` and
    `epsilon`. Those of `reward` are the best response's.
    """
    table, count = _table(game, speaker), checks.whole("count", count, high=MAX_DRAWS)
    kinds = {
        kind: _positions(game, registry.entry_point(draw)(game, table, count, np.random.default_rng(seed)))
        for kind, draw in game.controls.items()
    }
    return {kind: scores for kind, scores in kinds.items() if scores}


def share_beaten(game: SignalingGame, speaker: Any, count: int = 1000, seed: int = 0) -> dict[str, float]:
    """Return the share of each kind of control that has a higher epsilon than the speaker, with ties as halves.

    A game without meanings has no epsilon, so there a control is beaten if its reward is lower.
    """
    measure, sign = ("reward", -1) if game.meanings is None else ("epsilon", 1)
    own = _positions(game, iter([_table(game, speaker)]))[measure]
    leads = {kind: sign * (scores[measure] - own) for kind, scores in controls(game, speaker, count, seed).items()}
    return {kind: float(np.where(abs(lead) < TIE, 0.5, lead > 0).mean()) for kind, lead in leads.items()}


def speaker_intervals(
    game: SignalingGame, language: Language, resamples: int = 100, seed: int = 0
) -> dict[str, tuple[float, float]]:
    """Return a 95% bootstrap interval over a language's speakers for its complexity and any accuracy and epsilon.

    It is Student's interval on the bootstrap's standard error. Few speakers make a system look more complex than it
    is, so the interval is widened on one side by the bias that the resamples show.
    """
    from scipy.sparse import csc_array
    from scipy.special import stdtrit

    if not isinstance(language, Language) or language.n_speakers < 2:
        raise ValueError("language must come from read_responses or load_wcs, and have two known speakers or more")
    checks.whole("resamples", resamples, MIN_RESAMPLES, MAX_DRAWS)
    language, n = as_language(game, language.name, language), language.n_speakers
    game, pooled = game.restricted_to(language.named), language.counts
    speaker, meaning, word, count = language.responses  # type: ignore[misc]
    by_speaker = csc_array((count, (meaning * pooled.shape[1] + word, speaker)), (pooled.size, n))
    draws = np.random.default_rng(seed).multinomial(n, np.full(n, 1 / n), resamples)
    tables = ((by_speaker @ weights).reshape(pooled.shape) for weights in draws)
    # A meaning that none of the drawn speakers named keeps the responses of all.
    resampled = _positions(game, (np.where(table.any(1, keepdims=True), table, pooled) for table in tables))
    own, intervals = _positions(game, iter([pooled])), {}
    del resampled["reward"]
    for name, values in resampled.items():
        # Resamples of n speakers have only (n - 1) / n of the variance and the bias of new samples.
        value, bias = own[name][0], (values.mean() - own[name][0]) * n / (n - 1)
        margin = stdtrit(n - 1, 0.975) * values.std(ddof=1) * (n / (n - 1)) ** 0.5
        intervals[name] = float(max(value - margin - max(bias, 0), 0)), float(value + margin - min(bias, 0))
    return intervals


def _table(game: SignalingGame, speaker: Any) -> np.ndarray:
    return shares("speaker", speaker_counts(game, speaker), game.need > 0) * (game.need > 0)[:, None]


def _positions(game: SignalingGame, systems: Systems) -> Scores:
    """Score (meanings, words) tables of counts a few at a time, which bounds the memory."""
    chunks: dict[str, list[np.ndarray]] = {}
    for first in systems:
        speakers = shares("speaker", np.stack([first, *itertools.islice(systems, CHUNK_ENTRIES // first.size)]), False)
        scores = {"reward": paid(game, earnings_of(game, speakers), None)}
        if game.meanings is None:
            scores["complexity"] = information.complexity(game.need, speakers)
        else:
            fit = efficiency(game.need, speakers, game.meanings, curve_of(game))
            scores |= {"complexity": fit.complexity, "accuracy": fit.accuracy, "epsilon": fit.epsilon}
        for name, values in scores.items():
            chunks.setdefault(name, []).append(values)
    return {name: np.concatenate(own) for name, own in chunks.items()}
