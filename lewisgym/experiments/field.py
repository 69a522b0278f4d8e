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
from lewisgym.datasets.responses import MAX_LANGUAGES, read_responses
from lewisgym.datasets.wcs import Language
from lewisgym.evaluation.evaluate import assess
from lewisgym.evaluation.policies import is_table
from lewisgym.evaluation.tables import shape_of, speaker_counts
from lewisgym.experiments.agents import AgentKind
from lewisgym.experiments.results import Results
from lewisgym.experiments.runner import execute
from lewisgym.experiments.settings import make_setting
from lewisgym.games.color import ColorGame
from lewisgym.games.signaling import SignalingGame

log = logging.getLogger("lewisgym")

MOST_LISTED, MOST_CURVES_IN_PROCESS = 20, 4


class NamedSystem(NamedTuple):
    """A speaker's (meanings, words) counts, with zeros for the meanings that it does not name, and any listener."""

    name: str
    speaker: np.ndarray
    listener: Any


def score(
    responses: Any,
    need: Any = None,
    out: str | os.PathLike[str] | None = None,
    *,
    game: Any = "Color-v0",
    columns: Mapping[str, Any] | None = None,
) -> Results:
    """Score naming systems, a row for each, with the pictures and the report of a run.

    Args:
        responses: A file or DataFrame of color naming responses; see `datasets.read_responses`. Or a dict of named
            speakers, each a table as `evaluate` takes, or of named pairs `(speaker, listener)`.
        need: The need of a game that is given by its id; uniform for color by default.
        out: A folder for the results.
        game: A signaling game, or its id.
        columns: Maps our names of a file's columns to its own, as in `{"term": "response"}`.

    Each system is scored on the meanings that it names: the need, the IB curve and the pictures are restricted to
    those. The others are listed in the column `unnamed_chips`, or `unnamed` in a game other than color.
    """
    game = registry.as_game(game, {} if need is None else {"need": need})
    if not isinstance(game, SignalingGame):
        raise TypeError(f"game must be a signaling game, not {checks.shown(game)}")
    if not isinstance(responses, Mapping):
        if not isinstance(getattr(game, "domain", game), ColorGame):
            raise TypeError("a table of responses names color chips; for another game, pass a dict of named tables")
        systems = [NamedSystem(each.name, each.counts, None) for each in read_responses(responses, columns)]
    elif columns is not None:
        raise TypeError("columns is for a file or DataFrame of responses, not for a dict of tables")
    else:
        checks.whole("the number of named tables", len(responses), high=MAX_LANGUAGES)
        systems = [_read(game, str(name), tables) for name, tables in responses.items()]
        if len({system.listener is None for system in systems}) > 1:
            raise ValueError("give every system a listener or none, since rewards with and without one do not compare")

    for name, speaker, _ in systems:
        if not game.need[speaker.any(1)].any():
            raise ValueError(f"{checks.shown(name)} names no meaning that has any need")
        if unnamed := _unnamed(game, speaker):
            listed = " ".join(unnamed[:MOST_LISTED]) + " ..." * (len(unnamed) > MOST_LISTED)
            log.warning(
                "%r has no response for %d of the meanings, which are not scored: %s", name, len(unnamed), listed
            )
    recipe = registry.recipe_of(game)
    need = recipe and recipe.arguments.get("need")
    beside_survey = isinstance(game, ColorGame) and isinstance(need, str) and need == "wcs"
    arguments = {"systems": systems, "responses": joblib.hash(systems), "beside_survey": beside_survey}
    kind = AgentKind("field data", FieldData, arguments)
    # Each set of meanings needs its own curve, and only those are worth starting workers for.
    curves = len({system.speaker.any(1).tobytes() for system in systems}) if game.meanings is not None else 0
    setting = make_setting(game, kind, {}, tuple(range(len(systems))))
    return execute([setting], workers=None if curves > MOST_CURVES_IN_PROCESS else 1, out=out)


def _read(game: SignalingGame, name: str, tables: Any) -> NamedSystem:
    paired = isinstance(tables, tuple) and len(tables) == 2 and len(shape_of(tables[1])) == 2
    speaker, listener = by_word(*tables) if paired else (tables, None)
    if not is_table(speaker):
        raise TypeError(f"{name!r} must be a table, not {checks.shown(speaker)}; evaluate scores any other player")
    counts = speaker_counts(game, speaker.counts if isinstance(speaker, Language) else speaker, repr(name), True)
    return NamedSystem(name, counts, listener)


def _unnamed(game: SignalingGame, speaker: np.ndarray) -> list[str]:
    return [game.label(meaning) for meaning in np.flatnonzero((game.need > 0) & ~speaker.any(1)).tolist()]


@dataclass(frozen=True, kw_only=True)
class FieldData(Trainer):
    """Stands where an agent would: "seed" n is system n."""

    systems: Sequence[NamedSystem] = field(repr=False)
    responses: str
    """A digest of the systems, which tells their results from any others'."""
    beside_survey: bool

    block_sizes: ClassVar[dict[str, int]] = {"cpu": MAX_LANGUAGES}
    unit = "language"

    def train(self, game: Any, block: Block) -> list[Outcome]:
        column = "unnamed_chips" if isinstance(game, ColorGame) else "unnamed"
        width = max(max(each.speaker.shape[1], *shape_of(each.listener)[1:], 1) for each in self.systems)
        games: dict[bytes, SignalingGame] = {}
        outcomes = []
        for name, counts, listener in (self.systems[index] for index in block.wanted):
            named = counts.any(1)
            if named.tobytes() not in games:
                games[named.tobytes()] = game.restricted_to(named)
            own = games[named.tobytes()]
            scores, speaking, listening = assess(own, counts, listener)
            if self.beside_survey:
                scores["human_likeness"] = float(metrics.human_likeness(own.need, speaking))
            tables = {"speaker": _widened(speaking * counts.any(1, keepdims=True), width, 0)}
            if listening is not None:
                tables["listener"] = _widened(listening, width, 1 / game.n_meanings)
            outcomes.append(Outcome({"language": name, **scores, column: " ".join(_unnamed(game, counts))}, tables))
            block.report(len(outcomes) / len(block.wanted))
        return outcomes


def _widened(table: np.ndarray, width: int, fill: float) -> np.ndarray:
    """(meanings, width) so that all systems stack. Columns past the width are of words that none has."""
    table = table[:, :width].astype(np.float32)
    return np.pad(table, [(0, 0), (0, width - table.shape[1])], constant_values=fill)
