"""Scoring naming data from the field, or systems that were trained elsewhere, into the same results as a run's."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import joblib
import numpy as np

from lewisgym import checks, metrics, registry
from lewisgym.baselines.trainer import Block, Outcome, Trainer
from lewisgym.datasets.labels import by_word
from lewisgym.datasets.languages import Language
from lewisgym.datasets.responses import MAX_LANGUAGES
from lewisgym.datasets.speakers import read_languages, shape_of
from lewisgym.evaluation.evaluate import assess
from lewisgym.experiments.agents import AgentKind
from lewisgym.experiments.results import Results
from lewisgym.experiments.runner import execute
from lewisgym.experiments.settings import make_setting
from lewisgym.games.color import ColorGame
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.chance import MAX_DRAWS, MIN_RESAMPLES

log = logging.getLogger("lewisgym")

MOST_LISTED, MOST_CURVES_IN_PROCESS = 20, 4


class NamedSystem(NamedTuple):
    """A language, with zeros for the meanings that it does not name, and any listener."""

    language: Language
    listener: Any = None


def score(
    responses: Any,
    need: Any = None,
    out: str | os.PathLike[str] | None = None,
    *,
    game: Any = "Color-v0",
    columns: Mapping[str, Any] | None = None,
    controls: int = 0,
    resamples: int = 100,
) -> Results:
    """Score naming systems, a row for each, with the pictures and the report of a run.

    Args:
        responses: A file or DataFrame of meanings and terms; see `datasets.read_responses`. Or a dict from meanings
            to words. Or a dict of named speakers, each a table as `evaluate` takes, or of pairs `(speaker, listener)`.
        need: The need of a game that is given by its id; uniform for color by default.
        out: A folder for the results.
        game: A signaling game, or its id.
        columns: Maps our names of a file's columns to its own, as in `{"term": "response"}`.
        controls: How many permutations and random systems to set each system against. Adds the shares that it beats.
        resamples: How often known speakers are resampled for intervals; 0 for no intervals.

    Each system is scored on the meanings that it names: the need, the IB curve and the pictures are restricted to
    those. The others are listed in the column `unnamed_chips`, or `unnamed` in a game other than color.
    """
    game = registry.as_game(game, {} if need is None else {"need": need})
    if not isinstance(game, SignalingGame):
        raise TypeError(f"game must be a signaling game, not {checks.shown(game)}")
    arguments: dict[str, Any] = {
        "controls": checks.whole("controls", controls, 0, MAX_DRAWS),
        "resamples": checks.whole("resamples", resamples, MIN_RESAMPLES if resamples else 0, MAX_DRAWS),
    }
    systems = _read(game, responses, columns)
    conditions: dict[str | None, list[NamedSystem]] = {}
    for system in systems:
        _check_gaps(game, system.language)
        conditions.setdefault(system.language.condition, []).append(system)
    settings = []
    for condition, own in conditions.items():
        kind = AgentKind("field data", FieldData, arguments | {"systems": own, "responses": _digest(own)})
        labels = {} if len(conditions) == 1 else {"condition": str(condition)}
        settings.append(make_setting(game, kind, {}, tuple(range(len(own))), labels=labels))
    # Each set of meanings needs its own curve, and only those are worth starting workers for.
    curves = len({each.language.named.tobytes() for each in systems}) if game.meanings is not None else 0
    return execute(settings, workers=None if curves > MOST_CURVES_IN_PROCESS else 1, out=out)


def _read(game: SignalingGame, source: Any, columns: Mapping[str, Any] | None) -> list[NamedSystem]:
    values = source.values() if isinstance(source, Mapping) else ()
    paired = [isinstance(each, tuple) and len(each) == 2 and len(shape_of(each[1])) == 2 for each in values]
    if not any(paired):
        return list(map(NamedSystem, read_languages(game, source, columns)))
    if not all(paired):
        raise ValueError("give every system a listener or none, since rewards with and without one do not compare")
    speakers, listeners = zip(*(by_word(*pair) for pair in values), strict=True)
    return list(map(NamedSystem, read_languages(game, dict(zip(source, speakers, strict=True)), columns), listeners))


def _digest(systems: list[NamedSystem]) -> str:
    return joblib.hash([(own.name, own.terms, own.counts, own.responses, listener) for own, listener in systems])


def _check_gaps(game: SignalingGame, language: Language) -> None:
    if not game.need[language.named].any():
        raise ValueError(f"{checks.shown(language.name)} names no meaning that has any need")
    if unnamed := _unnamed(game, language):
        listed = " ".join(unnamed[:MOST_LISTED]) + " ..." * (len(unnamed) > MOST_LISTED)
        message = "%r has no response for %d of the meanings, which are not scored: %s"
        log.warning(message, language.name, len(unnamed), listed)


def _unnamed(game: SignalingGame, language: Language) -> list[str]:
    return [game.label(meaning) for meaning in np.flatnonzero((game.need > 0) & ~language.named).tolist()]


@dataclass(frozen=True, kw_only=True)
class FieldData(Trainer):
    """Stands where an agent would: "seed" n is system n."""

    systems: Sequence[NamedSystem] = field(repr=False)
    responses: str
    """A digest of the systems, which tells their results from any others'."""
    controls: int
    resamples: int

    block_sizes: ClassVar[dict[str, int]] = {"cpu": MAX_LANGUAGES}
    unit = "language"

    def train(self, game: Any, block: Block) -> list[Outcome]:
        column = "unnamed_chips" if isinstance(game, ColorGame) else "unnamed"
        width = max(max(len(each.language.terms), *shape_of(each.listener)[1:], 1) for each in self.systems)
        games: dict[bytes, SignalingGame] = {}
        outcomes = []
        for language, listener in (self.systems[index] for index in block.wanted):
            named = language.named
            if named.tobytes() not in games:
                games[named.tobytes()] = game.restricted_to(named)
            own = games[named.tobytes()]
            scores, speaking, listening = assess(own, language.counts, listener)
            tables = {
                "speaker": _widened(speaking * named[:, None], width, 0),
                "terms": np.array([*language.terms, *[""] * (width - len(language.terms))]),
            }
            if listening is not None:
                tables["listener"] = _widened(listening, width, 1 / game.n_meanings)
            row = {"language": language.name, **scores, **self._against_chance(own, language)}
            outcomes.append(Outcome(row | {column: " ".join(_unnamed(game, language))}, tables))
            block.report(len(outcomes) / len(block.wanted))
        return outcomes

    def _against_chance(self, game: Any, language: Language) -> dict[str, float]:
        """Return the shares of controls that a language beats, and its intervals over speakers."""
        scores: dict[str, float] = {}
        # Both are of a speaker alone, so a game of contexts takes them from its domain.
        game = getattr(game, "domain", game)
        if self.controls:
            beaten = metrics.share_beaten(game, language.counts, self.controls)
            scores |= {f"beats_{kind}": share for kind, share in beaten.items()}
        if self.resamples and language.n_speakers > 1:
            scores["speakers"] = language.n_speakers
            for name, (low, high) in metrics.speaker_intervals(game, language, self.resamples).items():
                scores |= {f"{name}_low": low, f"{name}_high": high}
        return scores


def _widened(table: np.ndarray, width: int, fill: float) -> np.ndarray:
    """(meanings, width) so that all systems stack. Columns past the width are of words that none has."""
    table = table[:, :width].astype(np.float32)
    return np.pad(table, [(0, 0), (0, width - table.shape[1])], constant_values=fill)
