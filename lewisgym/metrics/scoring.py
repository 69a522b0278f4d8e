"""A game's scorecard: every measure that applies to it, for a batch of naming systems."""

import math
from typing import Any

import numpy as np

from lewisgym import registry
from lewisgym.arrays import to_numpy
from lewisgym.datasets.labels import by_word
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics import information, maps
from lewisgym.metrics.bottleneck import efficiency
from lewisgym.metrics.cache import curve_of
from lewisgym.metrics.human import attested_likeness
from lewisgym.metrics.inputs import CHUNK_ENTRIES, listener_shares, refuse_transposed, together

SILENT = 0.1
"""A speaker whose complexity is under this many bits counts as silent."""
EFFICIENCY_SCORES = ("epsilon", "gnid", "cost_gap")
"""The scores that a silent speaker gets right without trying."""

Scores = dict[str, np.ndarray]


def score(game: SignalingGame, speakers: Any, listeners: Any = None) -> Scores:
    """Every score, (...) each, for (..., meanings, words) speakers and listeners.

    For color, bare arrays are in chart order. The speakers see the meanings without perception noise, and their
    words pass through the channel.
    """
    if isinstance(speakers, list) and isinstance(listeners, list) and len(speakers) == len(listeners):
        speakers, listeners = map(list, zip(*map(by_word, speakers, listeners), strict=True))
    given = dict(zip(("speakers", "listeners"), by_word(speakers, listeners), strict=True))
    tables = {name: to_numpy(game.align(name, own, game.need == 0)) for name, own in given.items() if own is not None}
    for name, table in tables.items():
        if table.shape[-2:] != (game.n_meanings, tables["speakers"].shape[-1]) or not table.size:
            raise ValueError(f"{name} must be {game.n_meanings} meanings x words, not of shape {table.shape}")
    *shape, n_meanings, n_words = np.broadcast_shapes(*(table.shape for table in tables.values()))
    flat = [np.broadcast_to(t, (*shape, n_meanings, n_words)).reshape(-1, n_meanings, n_words) for t in tables.values()]
    size = max(1, CHUNK_ENTRIES // (n_meanings * n_words))
    chunks = [_score_chunk(game, *(t[at : at + size] for t in flat)) for at in range(0, math.prod(shape), size)]
    return {name: np.concatenate([chunk[name] for chunk in chunks]).reshape(shape)[()] for name in chunks[0]}


def _score_chunk(game: SignalingGame, speakers: np.ndarray, listeners: np.ndarray | None = None) -> Scores:
    speakers = together(need=game.need, speaker=speakers)[2]
    if not game.need.all():
        speakers = speakers * (game.need > 0)[:, None]
    scores = {
        "reward": paid(game, earnings_of(game, speakers), listeners),
        "terms": maps.terms(speakers),
        "complexity": information.mutual_information(game.need[:, None] * speakers),
        "surprisal": information.surprisal(game.need, speakers),
    }
    if game.meanings is not None:
        fit = efficiency(game.need, speakers, game.meanings, curve_of(game))
        scores |= {"accuracy": fit.accuracy, "epsilon": fit.epsilon, "gnid": fit.gnid}
    for group in game.measures:
        scores |= registry.entry_point(group)(game, speakers)
    if game.attested:
        scores["human_likeness"] = attested_likeness(game, speakers)
    return scores


def earnings_of(game: SignalingGame, speakers: np.ndarray) -> np.ndarray:
    """(..., words, guesses) what each word of the speakers earns a round without noise, by the guess at it."""
    rewards = game.reward_table
    if np.count_nonzero(rewards) == np.count_nonzero(rewards.diagonal()):  # Only the exact guess is paid.
        return speakers.mT * (game.need * rewards.diagonal())
    return (game.need[:, None] * speakers).mT @ rewards


def paid(game: SignalingGame, earnings: np.ndarray, listeners: np.ndarray | None) -> np.ndarray:
    """(...) the reward, where each word sent would earn (..., words, guesses); with no listeners, the best one."""
    if listeners is not None:
        refuse_transposed(listeners)
    earnings, listeners = through_channel(game, earnings, listeners)
    if listeners is None:
        return earnings.max(-1).sum(-1)
    return np.einsum("...wg,...gw->...", earnings, listener_shares(listeners.astype(float)))


def through_channel(game: SignalingGame, earnings: np.ndarray, listeners: Any) -> tuple[np.ndarray, Any]:
    """The earnings by the word heard, and the listeners with a column for each word that noise can make of one."""
    if not game.channel_noise:
        return earnings, listeners
    sent, heard = earnings.shape[-2], max(earnings.shape[-2], game.n_words)
    if listeners is not None:
        listeners = np.pad(listeners, [(0, 0)] * (listeners.ndim - 1) + [(0, heard - sent)])
    return game.confusion(heard)[:, :sent] @ earnings, listeners


def color_map_scores(game: SignalingGame, speakers: np.ndarray) -> Scores:
    """The color game's own scores of (systems, chips, words) speakers, on the chips that have any need."""
    words, features, similarity = needed_chips(game, maps.mode_map(speakers))
    merged = maps.merge_small_terms(words, features, smallest_term(game))
    return {
        "kl_loss": maps.kl_loss(merged, similarity),
        "well_formedness": maps.well_formedness(merged, similarity),
        "convexity": maps.convexity(words, features),
    }


def needed_chips(game: SignalingGame, words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(..., chips) maps, the chips' coordinates and their similarity, without the chips that have no need."""
    if (needed := game.need > 0).all():
        return words, game.features, game.payoff
    return words[..., needed], game.features[needed], game.payoff[np.ix_(needed, needed)]


def smallest_term(game: SignalingGame) -> int:
    """The fewest chips of a term that is not merged: 10 of the whole chart, and in proportion for a part of it."""
    return round(maps.SMALLEST_TERM * (game.need > 0).mean())
