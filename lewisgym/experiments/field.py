"""Scoring color naming data from the field, into the same results as a run's."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import joblib
import numpy as np

from lewisgym import metrics, registry
from lewisgym.baselines.trainer import Block, Outcome, Trainer
from lewisgym.datasets.responses import MAX_LANGUAGES, read_responses
from lewisgym.datasets.wcs import Language
from lewisgym.experiments.agents import AgentKind
from lewisgym.experiments.results import Results
from lewisgym.experiments.runner import execute
from lewisgym.experiments.settings import make_setting

log = logging.getLogger("lewisgym")


def score(responses: Any, need: Any = "uniform", out: str | os.PathLike[str] | None = None) -> Results:
    """Score a file or DataFrame of responses, a row per language; see `datasets.read_responses`.

    A chip with no response counts as given every term equally. Each is named in a warning, and in the
    column `unnamed_chips`.
    """
    languages = read_responses(responses)
    for language in languages:
        if language.unnamed:
            log.warning(
                "%s has no response for %d of the chips, which count as given every term equally: %s",
                *(repr(language.name), len(language.unnamed), " ".join(language.unnamed)),
            )
    arguments = {
        "languages": languages,
        "responses": joblib.hash(languages),
        "beside_survey": isinstance(need, str) and need == "wcs",
    }
    kind = AgentKind("field data", FieldData, arguments)
    game = registry.game("Color-v0", need=need)
    return execute([make_setting(game, kind, {}, tuple(range(len(languages))))], workers=1, out=out)


@dataclass(frozen=True, kw_only=True)
class FieldData(Trainer):
    """Stands where an agent would: "seed" n is the table's language n."""

    languages: Sequence[Language] = field(repr=False)
    responses: str
    """A digest of the languages, which tells this table's results from another's."""
    beside_survey: bool

    block_sizes: ClassVar[dict[str, int]] = {"cpu": MAX_LANGUAGES}
    batched = True
    unit = "language"

    def train(self, game: Any, block: Block) -> list[Outcome]:
        speakers = np.zeros(
            (len(self.languages), game.n_meanings, max(len(each.terms) for each in self.languages)),
            np.float32,
        )
        rows = []
        for language, padded in zip(self.languages, speakers, strict=True):
            padded[:, : len(language.terms)] = speaker = language.speaker
            scores = {name: values.item() for name, values in metrics.score(game, speaker[None]).items()}
            if self.beside_survey:
                scores["human_likeness"] = float(metrics.human_likeness(game.need, speaker))
            rows.append({"language": language.name, **scores, "unnamed_chips": " ".join(language.unnamed)})
            block.report(len(rows) / len(self.languages))
        return [Outcome(row, {"speaker": speaker}) for row, speaker in zip(rows, speakers, strict=True)]
