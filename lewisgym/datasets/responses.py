"""Field data: tables of who named which chip with which term."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import Column, Table
from lewisgym.datasets.order import chip_positions
from lewisgym.datasets.tables import read_table
from lewisgym.datasets.wcs import NO_RESPONSE, Language

MAX_LANGUAGES = 10_000
MAX_TERMS = 4096
MAX_COLUMNS = 200_000
"""The limit on the columns of all the languages' tables, when each has as many terms as the richest."""
SURVEY_COLUMNS = ("language", "speaker", "chip", "term")
LANGUAGE_HEADING = r"(.*[ _.-])?(l(a?ng|ingua|engua|num)|dialect|variet|glotto|iso|idioma|sprache).*"


def read_responses(source: Any, columns: Mapping[str, Any] | None = None) -> list[Language]:
    """Read the languages in a file or DataFrame of responses, or in the survey's own `term.txt`.

    The columns are `chip` (a cell such as E29, or the survey's number) and `term`, and optionally `language`,
    `speaker` and `count`. `columns` maps these names to the table's own, as in `{"term": "response"}`. Speakers are
    pooled. Letter case tells no two terms or languages apart. An empty term, `*` and `?` mean no response.
    """
    table = read_table(source, ("chip", "term"), ("language", "speaker", "count"), columns, _survey_layout)
    chips = chip_positions(table["chip"].texts)[table["chip"].codes]
    table.refuse("chip", chips < 0, "is neither a cell (A0, B0 to I40, J0) nor a chip number (1 to 330)")
    terms = _labels(table, "term")
    table.refuse_unused("language", LANGUAGE_HEADING, functools.partial(_separates_languages, chips, terms.codes))
    counts = table.counts() * terms.map(lambda term: term not in ("", *NO_RESPONSE))
    languages = Column([Path(table.name).stem], np.zeros(len(chips), dtype=int))
    if "language" in table:
        languages = _labels(table, "language")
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
        used, words = np.unique(ranks[rows], return_inverse=True)
        most = min(MAX_TERMS, MAX_COLUMNS // len(languages.texts))
        checks.whole(f"the number of terms of {checks.shown(name)}", len(used), high=most)
        spellings = [terms.texts[alphabet[rank]] for rank in used]
        result.append(Language.from_responses(name, spellings, chips[rows], words, counts[rows]))
    return result


def _labels(table: Table, column: str) -> Column:
    """Return a column without regard to letter case. A stray final period would make a label of its own."""
    labels = table[column].grouped(str.casefold)
    dotted = {f"{text.casefold()}." for text in labels.texts if text}
    slips = labels.map(lambda text: text.casefold() in dotted)
    table.refuse(column, slips, "also occurs without its final period; spell the two alike, or further apart")
    return labels


def _survey_layout(head: list[list[str]], separator: str) -> tuple[int, list[str]] | None:
    """The survey's files have no header, so their first row of several cells is three numbers and a term."""
    start, cells = next(((place, row) for place, row in enumerate(head) if sum(map(bool, row)) > 2), (0, []))
    fits = len(cells) >= 4 and all(cell.strip().isdecimal() for cell in cells[:3]) and not "".join(cells[4:]).strip()
    return (start, list(SURVEY_COLUMNS)) if fits else None


def _separates_languages(chips: np.ndarray, terms: np.ndarray, groups: Column) -> bool:
    """Tell whether a column's groups of rows name much the same chips, and mostly with terms of their own."""
    n_groups, n_chips = len(groups.texts), len(np.unique(chips))
    if n_chips < 20 or len(np.unique(chips * n_groups + groups.codes)) < 0.8 * n_chips * n_groups:
        return False
    users = np.bincount(np.unique(terms * n_groups + groups.codes) // n_groups)
    return bool((users[terms] == 1).mean() > 0.5)
