"""Estimating a speaker's scores from the rounds it was seen to play, without the bias of raw counts."""

import numpy as np

from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import information, maps
from lewisgym.metrics.bottleneck import fit_beta
from lewisgym.metrics.cache import curve_of


def estimated_names(game: SignalingGame) -> list[str]:
    bottleneck = [] if game.meanings is None else ["accuracy", "epsilon", "gnid"]
    return ["terms", "complexity", "surprisal", *bottleneck]


def estimate(game: SignalingGame, targets: np.ndarray, words: np.ndarray) -> dict[str, float]:
    """The scores in `estimated_names`, from each round's target and word."""
    cells, size = targets * game.n_words + words, game.n_meanings * game.n_words
    halves = np.stack([np.bincount(cells[half::2], minlength=size) for half in (0, 1)])
    counts = np.concatenate([halves.sum(0, keepdims=True), halves]).reshape(3, game.n_meanings, -1)
    # Meanings that did not come up are left out, not guessed at.
    totals = counts.sum(-1)
    needs = game.need * (totals > 0)
    needs /= needs.sum(-1, keepdims=True)
    speakers = counts / np.maximum(totals, 1)[..., None]

    entropy_of_need = information.entropy(game.need)
    complexity = information.entropy(needs[0] @ speakers[0]) - needs[0] @ _row_entropies(counts[0])
    complexity = np.clip(complexity, 0, entropy_of_need)
    scores = [maps.terms(speakers[0]), complexity, entropy_of_need - complexity]
    if game.meanings is not None:
        accuracy = min(_extrapolated(information.accuracy(needs, speakers, game.meanings)), complexity)
        (fit,) = fit_beta(curve_of(game), np.array([complexity]), np.array([accuracy]))
        epsilon = (complexity - fit.along("complexity")) / fit.along("beta") + fit.along("accuracy") - accuracy
        own = _extrapolated(information.shared_information(needs, speakers, speakers))
        distances = [
            information.normalized_distance(
                _extrapolated(information.shared_information(needs, speakers, end.encoder)),
                max(own, information.shared_information(game.need, end.encoder, end.encoder)),
            )
            for end in fit.ends
        ]
        scores += [accuracy, max(epsilon[0], 0), np.interp(fit.weight[0], [0, 1], distances).clip(0, 1)]
    return dict(zip(estimated_names(game), map(float, scores), strict=True))


def _extrapolated(whole_and_halves: np.ndarray) -> np.float64:
    """Remove a bias in 1 / rounds, which is twice as large in each half of the rounds as in the whole."""
    return np.maximum(2 * whole_and_halves[0] - whole_and_halves[1:].mean(), 0)


def _row_entropies(counts: np.ndarray) -> np.ndarray:
    """Grassberger's (2003) estimate of each row's entropy, which holds up at a few counts per cell."""
    totals = counts.sum(-1)
    nats = _corrected_log(totals) - (counts * _corrected_log(counts)).sum(-1) / np.maximum(totals, 1)
    return nats / np.log(2)


def _corrected_log(counts: np.ndarray) -> np.ndarray:
    from scipy.special import digamma

    return np.log(2) + digamma(counts // 2 + 0.5)
