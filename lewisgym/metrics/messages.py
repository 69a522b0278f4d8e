"""How well a language is understood in a game of `Message-v0`.

A language is as in `languages`. A listener is a function from (n, positions) messages, and (n, context_size) contexts
or None, to (n, attributes) values or (n,) positions. Another language stands for the best response to that one, and
None for the best response to this one.
"""

import itertools
import math
import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream, to_numpy
from lewisgym.games.message import MessageRounds, MessageRules
from lewisgym.metrics import languages
from lewisgym.metrics.listeners import ENTRIES_AT_ONCE, MOST_PAIRS, BestResponse, differences, distinct

SAMPLED_ROUNDS, ROUNDS_AT_ONCE = 16_384, 2048
"""Where there is no exact sum, scores are means over this fixed, seeded set of rounds."""
MOST_SEARCHED = 2**26
"""A best response to noise weighs every meaning in every round, so in a large world it plays fewer rounds."""
LISTENING_CONTEXTS, LISTENING_MESSAGES = 32, 512
_HELD_OUT: weakref.WeakKeyDictionary[MessageRules, MessageRules] = weakref.WeakKeyDictionary()


def language_of(game: MessageRules, messages: Any, eos: int | None = None, name: str = "messages") -> np.ndarray:
    """(meanings, max_length) a language that is checked against the game. Symbols above `eos` move down by one."""
    if not isinstance(game, MessageRules):
        raise TypeError(f"game must be from lewisgym.game('Message-v0', ...), not {checks.shown(game)}")
    given = languages.as_language(messages, eos, name)
    if given.shape[:-1] != (game.n_meanings,):
        found = " x ".join(map(str, given.shape))
        raise ValueError(f"{name} must have a row for each of the game's {game.n_meanings} meanings, not shape {found}")
    language = given if eos is None else given - (given > eos)
    rule = f"hold symbols up to {game.n_symbols - (eos is None)}, as n_symbols is {game.n_symbols}"
    checks.refuse(name, given, language >= game.n_symbols, rule)
    if (longest := (language >= 0).sum(1).max()) > game.max_length:
        raise ValueError(f"{name} has a message of {longest} symbols, but max_length is {game.max_length}")
    return np.pad(language[:, :longest], [(0, 0), (0, game.max_length - longest)], constant_values=-1)


def success(game: MessageRules, messages: Any, listener: Any = None) -> float:
    """The need-weighted share of the meanings in play that the listener gets wholly right, under the game's noise."""
    language = language_of(game, messages)
    return _means(game, language, _listener(game, language, listener))[0]


def holdout_success(game: Any, messages: Any, listener: Any = None) -> float:
    """`success` on the held-out meanings. It is NaN if there are none, or for a best response, which is told all."""
    if not callable(listener) or not game.need[game.held_out].any():
        return math.nan
    if game.split != "holdout" and game not in _HELD_OUT:
        _HELD_OUT[game] = game.playing("holdout")
    return success(_HELD_OUT.get(game, game), messages, listener)


def listening(game: MessageRules, messages: Any, listener: Any = None) -> float:
    """I(message; guess) in bits when messages are drawn regardless of the target, as a mean over any contexts."""
    language = language_of(game, messages)
    listen, played = _listener(game, language, listener, noise=0), np.flatnonzero(game.played_need)
    first, kind = distinct(language[played])
    said = language[played[first]]
    shares: np.ndarray = np.bincount(kind, game.played_need[played])
    if game.context_size is None:
        return float(languages.entropy(listen(said, None), shares))
    stream = Stream(np.random.default_rng(0))
    if len(said) > LISTENING_MESSAGES:
        said, shares = language[stream.choice(game.cumulative_need, LISTENING_MESSAGES)], np.ones(LISTENING_MESSAGES)
    contexts = game.draw(stream, LISTENING_CONTEXTS).context
    guesses = [listen(said, np.tile(context, (len(said), 1))) for context in contexts]  # type: ignore[union-attr]
    return float(languages.entropy(np.array(guesses)[..., None], shares).mean())


def cross_play(game: MessageRules, speakers: Sequence[Any], listeners: Sequence[Any] | None = None) -> float:
    """The mean `success` of each speaker's language with every listener but its own, which has the same number."""
    listeners = speakers if listeners is None else listeners
    pairs = [(i, j) for i in range(len(speakers)) for j in range(len(listeners)) if i != j]
    if not pairs:
        raise ValueError("cross_play needs 2 or more speakers, or 2 or more listeners")
    return float(np.mean([success(game, speakers[i], listeners[j]) for i, j in pairs]))


def understanding(game: MessageRules, language: np.ndarray, listener: Any = None) -> dict[str, float]:
    """The scores that depend on the listener too."""
    listen = _listener(game, language, listener)
    right, reward = _means(game, language, listen)
    if not callable(listener):
        reward = _means(game, language, _listener(game, language, listener, for_reward=True))[1]
    held_out, heeded = holdout_success(game, language, listener), listening(game, language, listener)
    return {"reward": reward, "success": right, "holdout_success": held_out, "listening": heeded}


def structure(game: MessageRules, language: np.ndarray, distance: str = "edit") -> dict[str, float]:
    """The measures of the language alone, over all meanings. Those that need attributes are NaN without them."""
    named = game.attributes is not None
    scores = {"topsim": topsim_in(game, language, distance)}
    for of_attributes in (languages.posdis, languages.bosdis, languages.context_independence):
        scores[of_attributes.__name__] = of_attributes(game.attributes, language) if named else math.nan
    scores |= {
        "entropy": languages.entropy(language, game.need),
        "ambiguity": languages.ambiguity(language),
        "mean_length": languages.mean_length(language, game.need),
        "optimal_length": languages.optimal_length(game.need, game.n_symbols),
        "length_correlation": languages.length_correlation(language, game.need),
    }
    return {name: float(value) for name, value in scores.items()}


def topsim_in(game: MessageRules, messages: np.ndarray, distance: str = "edit", meanings: Any = slice(None)) -> float:
    """`topsim` of these meanings' messages: by the game's attributes, or else by the cosine of its features."""
    if game.attributes is not None:
        return languages.topsim(game.attributes[meanings], messages, distance)
    features = game.features[meanings]
    # A row of zeros has no direction, so it gets one of its own.
    features = np.column_stack([features, ~features.any(1)])
    return languages.topsim(features, messages, distance, meaning_distance="cosine")


def _listener(game: MessageRules, language: np.ndarray, listener: Any, **aim: Any) -> Callable[..., Any]:
    if not callable(listener):
        known = language if listener is None else language_of(game, listener, name="listener")
        return BestResponse(game, known, **aim)

    def checked(heard: np.ndarray, context: np.ndarray | None) -> np.ndarray:
        shape = (len(heard),) if game.context_size else (len(heard), game.n_attributes)
        if (guesses := to_numpy(listener(heard, context))).shape != shape:
            raise ValueError(f"the listener must return guesses of shape {shape}, not {guesses.shape}")
        return guesses

    return checked


def _means(game: MessageRules, language: np.ndarray, listen: Callable[..., Any]) -> tuple[float, float]:
    """The success and the reward."""
    lengths = np.unique((language >= 0).sum(1)).tolist()
    n_heard = sum(game.n_symbols**length for length in lengths) if game.symbol_noise else 1
    exact = not (game.context_size or game.overrides(MessageRules, "draw", "transmit"))
    outcomes = _sampled if not exact or game.n_meanings * n_heard > MOST_PAIRS else _summed
    right = reward = total = 0.0
    for rounds, guesses, weights in outcomes(game, language, listen):
        right += (weights * game.succeeds(rounds, guesses)).sum()
        reward += (weights * game.pay(rounds, language[rounds.target], guesses)).sum()
        total += weights.sum()
    return float(right / total), float(reward / total)


def _sampled(game: MessageRules, language: np.ndarray, listen: Callable[..., Any]) -> Iterator[tuple[Any, ...]]:
    stream = Stream(np.random.default_rng(0))
    searches = isinstance(listen, BestResponse) and game.symbol_noise and not game.context_size
    count = min(SAMPLED_ROUNDS, MOST_SEARCHED // game.n_meanings) if searches else SAMPLED_ROUNDS
    for _ in range(max(count // ROUNDS_AT_ONCE, 1)):
        rounds = game.draw(stream, ROUNDS_AT_ONCE)
        yield rounds, listen(game.transmit(rounds, language[rounds.target]), rounds.context), np.ones(ROUNDS_AT_ONCE)


def _summed(game: MessageRules, language: np.ndarray, listen: Callable[..., Any]) -> Iterator[tuple[Any, ...]]:
    """Batches of rounds, their guesses and their chances: each target with every message that may arrive for it."""
    played, noise, n_symbols = np.flatnonzero(game.played_need), game.symbol_noise, game.n_symbols
    if not noise:
        yield MessageRounds(played), listen(language[played], None), game.played_need[played]
        return
    lengths = (language[played] >= 0).sum(1)
    for length in np.unique(lengths).tolist():
        targets, wrong = played[lengths == length], np.arange(length + 1)
        chances = (noise / n_symbols) ** wrong * (1 - noise + noise / n_symbols) ** (length - wrong)
        count, size = n_symbols**length, max(ENTRIES_AT_ONCE // 8 // len(targets), 1)
        for start, stop in itertools.pairwise([*range(0, count, size), count]):
            heard = np.full((stop - start, game.max_length), -1)
            heard[:, :length] = np.arange(start, stop)[:, None] // n_symbols ** np.arange(length) % n_symbols
            guesses = listen(heard, None)
            weights = chances[differences(heard[:, None], language[targets])] * game.played_need[targets]
            # Messages that bring the same guess are paid together.
            first, kind = distinct(guesses)
            order = kind.argsort()
            weights = np.add.reduceat(weights[order], kind[order].searchsorted(np.arange(len(first))))
            yield MessageRounds(np.tile(targets, len(first))), guesses[first].repeat(len(targets), 0), weights.ravel()
