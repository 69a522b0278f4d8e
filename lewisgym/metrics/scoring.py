"""A game's scorecard: every measure that applies to it, for a batch of naming systems."""

import math

import numpy as np

from lewisgym import checks, registry
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import information, maps
from lewisgym.metrics.bottleneck import efficiency
from lewisgym.metrics.cache import curve_of
from lewisgym.metrics.inputs import CHUNK_ENTRIES

Scores = dict[str, np.ndarray]


def score(game: SignalingGame, speakers: np.ndarray, listeners: np.ndarray | None = None) -> Scores:
    """Every score, (systems,) each, for (systems, meanings, words) speakers and listeners.

    For color, rows are in chart order. The speakers see the meanings without perception noise, and their
    words pass through the channel.
    """
    size = max(1, CHUNK_ENTRIES // math.prod(np.shape(speakers[0])))
    chunks = [
        _score_chunk(game, speakers[at : at + size], None if listeners is None else listeners[at : at + size])
        for at in range(0, len(speakers), size)
    ]
    return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}


def _score_chunk(game: SignalingGame, speakers: np.ndarray, listeners: np.ndarray | None) -> Scores:
    speakers = checks.distributions("speakers", speakers, (None, game.n_meanings, None))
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
        scores |= registry.entry_point(group)(game, speakers)
    return scores


def color_map_scores(game: SignalingGame, speakers: np.ndarray) -> Scores:
    words = information.mode_map(speakers)
    merged = maps.merge_small_terms(words, game.features)
    return {
        "kl_loss": maps.kl_loss(merged, game.payoff),
        "well_formedness": maps.well_formedness(merged, game.payoff),
        "convexity": maps.convexity(words, game.features),
    }
