"""The parts of the report that a linguist reads: the table of languages, what it means, and a map of each."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lewisgym import metrics
from lewisgym.datasets.chart import N_CHIPS, ROWS, lab_to_rgb, munsell_chart
from lewisgym.experiments.pictures.signaling import speaker_of, terms_of
from lewisgym.experiments.results import Part, Results
from lewisgym.experiments.summary import interval_ends, number, side_by_side
from lewisgym.games.signaling import spectrum
from lewisgym.metrics.scoring import EFFICIENCY_SCORES, SILENT

MOST_CELLS = 200_000
"""The maps of one folder stop at this many meanings in all, which is 600 languages of color."""
IN_BITS = ("complexity", "accuracy", "epsilon", "surprisal", "kl_loss", "cost", "cost_gap")
EXPLANATIONS = {
    "speakers": "How many speakers were pooled. Few speakers make a language look more complex than it is. A range "
    "under a score is its 95% bootstrap interval over the speakers, widened by the bias that the bootstrap finds.",
    "terms": "The number of terms that are the likeliest one for some meaning.",
    "complexity": "How much a term says about the speaker's meaning. Higher is finer.",
    "accuracy": "How much a term says about the world. Higher is more informative.",
    "epsilon": "How far the system falls short of the best trade-off between complexity and accuracy, which is the "
    "information-bottleneck (IB) limit. Lower is more efficient.",
    "gnid": "The distance, from 0 to 1, to the optimal system with that trade-off. Lower is closer.",
    "human_likeness": "The distance (gNID), from 0 to 1, to the nearest of the game's attested languages. "
    "Lower is closer, and 0 is the same system.",
    "beats_permutations": "The share of systems with the same terms, shuffled among the meanings, that are less "
    "efficient. A tie counts as half, so 0.5 is chance.",
    "beats_random": "The share of random systems with as many terms that are less efficient.",
    "beats_rotations": "The share of the system's rotations in hue that are less efficient. At 1 it is best unrotated.",
    "reward": "The mean payoff of a round of the game. Where no listener was given, it is that of the best one.",
    "surprisal": "What a listener still does not know about the meaning after the term. Lower is more informative.",
    "kl_loss": "The same for a listener who goes by similarity to the term's chips. Lower is more informative.",
    "well_formedness": "How alike the chips of one term are, and how unlike those of different terms. Higher is more.",
    "convexity": "How far each term covers a region with no other term inside, from 0 to 1.",
    "unnamed": "The meanings with no response. They count in no score.",
}
"""In the order of the table's columns."""


class MapCell(NamedTuple):
    """A place on a map, which is blank if it has no color."""

    label: str = ""
    text: str = ""
    style: str = ""


def languages_table(results: Results) -> pd.DataFrame:
    """Return a row of text for each language, with its conditions together, and then any human means."""
    table = results.table.rename(columns={"unnamed_chips": "unnamed"})
    table = table.iloc[np.argsort(pd.factorize(table.language)[0], kind="stable")].set_index("language")
    ends = {name for part in results.parts for name in interval_ends(part)}
    order = dict.fromkeys(name for name in ["condition", *EXPLANATIONS, *table.columns] if name in table)
    cells = table[[name for name in order if name not in ends]].map(_cell)
    for name in [name for name in cells if f"{name}_low" in ends]:
        ranges = zip(table[f"{name}_low"], table[f"{name}_high"], strict=True)
        cells[name] += ["" if pd.isna(low) else f"\n{number(low)} to {number(high)}" for low, high in ranges]
    cells.loc[(table.complexity < SILENT).to_numpy(), cells.columns.intersection(EFFICIENCY_SCORES)] = "silent"
    means = pd.DataFrame({title: own for title, own in results.parts[0].landmarks.items() if title}).T.map(_cell)
    cells = pd.concat([cells, means]).reindex(columns=cells.columns).fillna("")
    return cells.loc[:, (cells != "").any()].rename_axis("language")


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value if len(value) <= 40 else f"{value[:39]}…"
    return "" if pd.isna(value) else number(value)


def with_units(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table whose scores' names have their units."""
    units = {name: f"{name} (bits)" for name in IN_BITS} | {"human_likeness": "human_likeness (lower is closer)"}
    units |= {name: name.replace("_", " ") for name in EXPLANATIONS if name.startswith("beats_")}
    return table.rename(index=units) if table.index.name == "score" else table.rename(columns=units)


def explanations(names: Any) -> dict[str, str]:
    return {name: text for name, text in EXPLANATIONS.items() if name in names}


def has_languages(results: Results) -> bool:
    """Return whether these are scored languages, or runs that have been set beside some."""
    return not results.is_benchmark and (results.parts[0].unit != "seed" or "human_likeness" in results.table)


def folders_side_by_side(loaded: list[tuple[str, Results]]) -> dict[str, pd.DataFrame]:
    """Return a table for each game that several folders share, if any of those has languages."""
    tables = {}
    for id in dict.fromkeys(results.id for _, results in loaded if has_languages(results)):
        own = [(name, results) for name, results in loaded if results.id == id and not results.is_benchmark]
        if len(own) > 1:
            parts = {f"{name}: {part.title}": part for name, results in own for part in results.parts}
            tables[id] = with_units(side_by_side(parts))
    return tables


def maps(results: Results) -> list[dict[str, Any]]:
    """Return each language's map, with the conditions of one language next to each other."""
    rows = [(part, row) for part in results.parts for row in range(len(part.outcomes))]
    order = np.argsort(pd.factorize(results.table.language)[0], kind="stable")
    return [_map(*rows[index]) for index in order[: MOST_CELLS // results.parts[0].game.n_meanings]]


def _map(part: Part, row: int) -> dict[str, Any]:
    """Return the rows of a language's map, which shows each meaning's likeliest term, and its legend."""
    speaker, labels, terms = speaker_of(part, row), part.game.labels, terms_of(part, row)
    terms = np.arange(speaker.shape[1]).astype(str) if terms is None else terms
    words, named = metrics.mode_map(speaker), speaker.sum(1) > 0
    used = list(dict.fromkeys(words[named].tolist()))
    if on_chart := labels == munsell_chart().cells:
        colors = lab_to_rgb(speaker[:, used].T @ munsell_chart().lab / speaker[:, used].sum(0)[:, None])
        places = munsell_chart().grid(np.arange(N_CHIPS), -1)
    else:
        colors, across = 0.55 + 0.45 * spectrum(len(used)), min(math.ceil(len(labels) ** 0.5), 8)
        places = np.pad(np.arange(len(labels)), (0, -len(labels) % across), constant_values=-1).reshape(-1, across)
    legend = {
        word: MapCell(str(terms[word]), str(place), _style(color))
        for place, (word, color) in enumerate(zip(used, colors, strict=True), 1)
    }
    cells = [
        legend[word]._replace(label=label) if known else MapCell(label)
        for label, word, known in zip(labels, words.tolist(), named, strict=True)
    ]
    name = part.table.language.iloc[row]
    return {
        "title": f"{name}, {part.title}" if part.labels else name,
        "rows": [[cells[place] if place >= 0 else MapCell() for place in line] for line in places.tolist()],
        "row_names": ROWS if on_chart else None,
        "legend": {entry.text: entry for entry in legend.values()},
    }


def _style(color: np.ndarray) -> str:
    red, green, blue = (255 * color).round().astype(int)
    return f"background:#{red:02x}{green:02x}{blue:02x}" + ";color:#fff" * bool(color @ [0.3, 0.6, 0.1] < 0.5)
