"""Field data: tables of who named which chip with which term."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.order import chip_positions
from lewisgym.datasets.tables import Column, Table, read_table
from lewisgym.datasets.wcs import NO_RESPONSE, Language

MAX_LANGUAGES = 10_000
MAX_TERMS = 4096
MAX_COLUMNS = 200_000
"""Of all the languages' tables, when each has as many terms as the richest."""
SURVEY_COLUMNS = ("language", "speaker", "chip", "term")


def read_responses(source: Any) -> list[Language]:
    """The languages in a file or DataFrame of responses, or in the survey's own `term.txt`.

    The columns are `chip` (a cell such as E29, or the survey's number) and `term`, and optionally
    `language`, `speaker` and `count`. Speakers are pooled. Letter case tells no two terms or languages
    apart. An empty term, `*` and `?` mean no response.
    """
    table = read_table(source, ("chip", "term"), ("language", "count"), _survey_layout)
    chips = chip_positions(table.columns["chip"].texts)[table.columns["chip"].codes]
    table.refuse("chip", chips < 0, "is neither a cell (A0, B0 to I40, J0) nor a chip number (1 to 330)")
    terms = table.columns["term"].grouped(str.casefold)
    counts = _counts(table) * terms.map(lambda term: term not in ("", *NO_RESPONSE))
    languages = Column([Path(table.name).stem], np.zeros(len(chips), dtype=int))
    if "language" in table.columns:
        languages = table.columns["language"].grouped(str.casefold)
        table.refuse("language", languages.map(len) == 0, "is empty; name the language on every row")
    checks.whole(f"the number of languages in {table.name}", len(languages.texts), high=MAX_LANGUAGES)

    alphabet = sorted(range(len(terms.texts)), key=lambda code: terms.texts[code].casefold())
    ranks = np.argsort(alphabet)[terms.codes]
    order = np.argsort(languages.codes, kind="stable")
    result = []
    for name, rows in zip(languages.texts, np.split(order, np.bincount(languages.codes).cumsum()[:-1]), strict=True):
        rows = rows[counts[rows] > 0]
        if not len(rows):
            raise ValueError(f"{table.name} has no response for the language {checks.shown(name)}")
        used, columns = np.unique(ranks[rows], return_inverse=True)
        most = min(MAX_TERMS, MAX_COLUMNS // len(languages.texts))
        checks.whole(f"the number of terms of {checks.shown(name)}", len(used), high=most)
        spellings = [terms.texts[alphabet[rank]] for rank in used]
        result.append(Language.from_responses(name, spellings, chips[rows], columns, counts[rows]))
    return result


def _survey_layout(cells: list[str]) -> tuple[str, ...] | None:
    return SURVEY_COLUMNS if len(cells) == 4 and all(cell.strip().isdecimal() for cell in cells[:3]) else None


def _counts(table: Table) -> np.ndarray:
    if "count" not in table.columns:
        return np.ones(len(table.lines))
    # "1.000" and "1,000" could each be one or a thousand, so at most two zeros may follow a mark.
    counts = table.columns["count"].map(
        lambda text: float(match[1]) if (match := re.fullmatch(r"\+?(\d{1,15})(?:[.,]0{0,2})?", text)) else -1.0
    )
    table.refuse("count", counts < 0, "must be a whole number of 0 or more, with no thousands separator")
    return counts
