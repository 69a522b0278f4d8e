"""A game's scorecard: every measure that applies to it, for a batch of naming systems."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import information, maps
from lewisgym.metrics.bottleneck import efficiency
from lewisgym.metrics.cache import curve_of

CHUNK_ENTRIES = 2**19
"""Systems are scored this many table entries at a time, which bounds memory and suits the CPU's caches."""

Scores = dict[str, np.ndarray]


def score(game: SignalingGame, speakers: np.ndarray, listeners: np.ndarray | None = None) -> Scores:
    """Every score, (systems,) each, for (systems, meanings, words) speakers and listeners.

    The speakers see the meanings without perception noise, and their words pass through the channel.
    """
    size = max(1, CHUNK_ENTRIES // speakers[0].size)
    chunks = [
        _score_chunk(game, speakers[at : at + size], None if listeners is None else listeners[at : at + size])
        for at in range(0, len(speakers), size)
    ]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def _score_chunk(game: SignalingGame, speakers: np.ndarray, listeners: np.ndarray | None) -> Scores:
    speakers = speakers / speakers.sum(-1, keepdims=True, dtype=float)
    heard = speakers @ game.confusion(speakers.shape[-1]) if game.channel_noise else speakers
    scores = {
        "reward": information.reward(game.need, heard, game.payoff, listeners),
        "terms": information.terms(speakers),
        "complexity": information.complexity(game.need, speakers),
        "surprisal": information.surprisal(game.need, speakers),
    }
    if game.meanings is not None:
        fit = efficiency(game.need, speakers, game.meanings, curve_of(game))
        scores |= {"accuracy": fit.accuracy, "epsilon": fit.epsilon, "gnid": fit.gnid}
    for group in game.measures:
        scores |= DOMAIN_MEASURES[group](game, speakers)
    return scores


def _color_map_scores(game: SignalingGame, speakers: np.ndarray) -> Scores:
    words = information.mode_map(speakers)
    merged = maps.merge_small_terms(words, game.features)
    return {
        "kl_loss": maps.kl_loss(merged, game.payoff),
        "well_formedness": maps.well_formedness(merged, game.payoff),
        "convexity": maps.convexity(words, game.features),
    }


DOMAIN_MEASURES: dict[str, Callable[[Any, np.ndarray], Scores]] = {"color maps": _color_map_scores}
"""What a game may name in its `measures`."""
