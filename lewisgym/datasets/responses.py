"""Field data: tables of who named which meaning with which term."""

import contextlib
import functools
import logging
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.chart import munsell_chart
from lewisgym.datasets.columns import MISSING_NUMBER, Column, Table, folded, tidy
from lewisgym.datasets.headers import plain_name
from lewisgym.datasets.labels import key
from lewisgym.datasets.languages import Language
from lewisgym.datasets.order import chip_positions
from lewisgym.datasets.tables import read_table
from lewisgym.datasets.wcs import NO_RESPONSE

log = logging.getLogger("lewisgym")

MAX_LANGUAGES = 10_000
MAX_TERMS = 4096
MAX_COLUMNS = 200_000
"""The limit on the columns of all the languages' tables, when each has as many terms as the richest."""
MAX_ENTRIES = 330 * MAX_COLUMNS
OPTIONAL_COLUMNS = ("language", "speaker", "count", "condition")
SURVEY_COLUMNS = ("language", "speaker", "chip", "term")
LANGUAGE_HEADING = r"(.*[ _.-])?(l(a?ng|ingua|engua|num)|dialect|variet|glotto|iso|idioma|sprache).*"


def read_responses(source: Any, columns: Mapping[str, Any] | None = None, game: Any = None) -> list[Language]:
    """Read the languages in a file or DataFrame of responses, or in the World Color Survey's own `term.txt`.

    The columns are `meaning` and `term`, and optionally `language`, `speaker`, `count` and `condition`. A meaning is
    one of `game.labels`. For color, which is the default, it is a cell such as E29 or the survey's number, and its
    column may be headed `chip`. `columns` maps these names to the table's own, as in `{"term": "response"}`. Letter
    case tells no two terms or languages apart. An empty term, `*` and `?` mean no response.
    """
    labels = munsell_chart().cells if game is None else game.labels
    table, meanings = _read(source, columns, labels)
    terms = _labels(table, "term")
    languages, conditions = (_groups(table, column) for column in ("language", "condition"))
    table.refuse_unused("language", LANGUAGE_HEADING, functools.partial(_separates_languages, meanings, terms.codes))
    counts = table.counts() * terms.map(lambda term: term not in ("", *NO_RESPONSE))
    speakers = _speakers(table)
    systems = np.unique(languages.codes * len(conditions.texts) + conditions.codes, return_inverse=True)[1]
    n_systems = checks.whole(f"the number of languages in {table.name}", systems.max() + 1, high=MAX_LANGUAGES)

    alphabet = sorted(range(len(terms.texts)), key=lambda code: terms.texts[code].casefold())
    ranks = np.argsort(alphabet)[terms.codes]
    result = []
    for rows in np.split(np.argsort(systems, kind="stable"), np.bincount(systems).cumsum()[:-1]):
        name = languages.texts[languages.codes[rows[0]]]
        condition = conditions.texts[conditions.codes[rows[0]]] if len(conditions.texts) > 1 else None
        if not len(rows := rows[counts[rows] > 0]):
            raise ValueError(f"{table.name} has no response for the language {checks.shown(name)}")
        used, words = np.unique(ranks[rows], return_inverse=True)
        most = min(MAX_TERMS, MAX_COLUMNS // n_systems, MAX_ENTRIES // (n_systems * len(labels)))
        checks.whole(f"the number of terms of {checks.shown(name)}", len(used), high=most)
        spellings = [terms.texts[alphabet[rank]] for rank in used]
        who = speakers[rows] if speakers[rows].min() >= 0 else None
        if who is None and speakers[rows].max() >= 0:
            line = table.lines[rows[speakers[rows].argmin()]]
            log.warning("%s, line %d: the speaker is missing, so %r gets no intervals", table.name, line, name)
        result.append(
            Language.from_responses(name, spellings, labels, meanings[rows], words, counts[rows], who, condition)
        )
    return result


def _read(source: Any, columns: Mapping[str, Any] | None, labels: tuple[str, ...]) -> tuple[Table, np.ndarray]:
    """Return the table, and the place in `labels` of each row's meaning."""
    if labels != munsell_chart().cells:
        table = read_table(source, ("meaning", "term"), OPTIONAL_COLUMNS, columns)
        places = _places(table["meaning"].texts, labels)[table["meaning"].codes]
        table.refuse("meaning", places < 0, f"is not among the game's meanings, {checks.shown(list(labels))}")
        return table, places
    column, table = _read_chips(source, columns)
    places = chip_positions(table[column].texts)[table[column].codes]
    way_out = "; for a game other than color, pass game= or --game" * bool((places < 0).all())
    table.refuse(column, places < 0, f"is neither a cell (A0, B0 to I40, J0) nor a chip number (1 to 330){way_out}")
    return table, places


def _read_chips(source: Any, columns: Mapping[str, Any] | None) -> tuple[str, Table]:
    """Return which of `chip` and `meaning` heads a table of color terms, and the table."""
    try:
        return "chip", read_table(source, ("chip", "term"), OPTIONAL_COLUMNS, columns, _survey_layout)
    except ValueError:
        with contextlib.suppress(ValueError):
            return "meaning", read_table(source, ("meaning", "term"), OPTIONAL_COLUMNS, columns)
        raise


def _places(texts: list[str], labels: tuple[str, ...]) -> np.ndarray:
    """Return each text's place in `labels`, or -1. Letter case counts only where it tells two labels apart."""
    exact = {key(tidy(label)): place for place, label in enumerate(labels)}
    alike = Counter(map(folded, labels))
    caseless = {folded(label): place for place, label in enumerate(labels) if alike[folded(label)] == 1}
    return np.array([exact.get(key(text), caseless.get(folded(text), -1)) for text in texts])


def _groups(table: Table, column: str) -> Column:
    """Return a column that divides the rows. Without it, they are one group with the table's name."""
    if column not in table:
        return Column([Path(table.name).stem], np.zeros(len(table.lines), dtype=int))
    groups = _labels(table, column)
    table.refuse(column, groups.map(len) == 0, f"is empty; name the {column} on every row")
    return groups


def _speakers(table: Table) -> np.ndarray:
    """Return a number for each row's speaker, or -1 where that is unknown. Among names, NA may be initials."""
    if "speaker" not in table:
        return np.full(len(table.lines), -1)
    speakers = table["speaker"].grouped(str.casefold, rename=True)
    unknown = {"", *MISSING_NUMBER}
    if not all(text in unknown or plain_name(text).isdecimal() for text in speakers.texts):
        unknown = {""}
    return np.where(speakers.map(unknown.__contains__), -1, speakers.codes)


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


def _separates_languages(meanings: np.ndarray, terms: np.ndarray, groups: Column) -> bool:
    """Tell whether a column's groups of rows name much the same meanings, and mostly with terms of their own."""
    n_groups, n_meanings = len(groups.texts), len(np.unique(meanings))
    if n_meanings < 20 or len(np.unique(meanings * n_groups + groups.codes)) < 0.8 * n_meanings * n_groups:
        return False
    users = np.bincount(np.unique(terms * n_groups + groups.codes) // n_groups)
    return bool((users[terms] == 1).mean() > 0.5)
