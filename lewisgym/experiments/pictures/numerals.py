"""Pictures for numeral systems."""

import numpy as np
from matplotlib.figure import Figure

from lewisgym.datasets.numerals import human_numerals
from lewisgym.experiments.pictures.general import examples, learning_curves
from lewisgym.experiments.pictures.signaling import information_plane, panels_by, speaker_of, trajectories
from lewisgym.experiments.results import Part, Results
from lewisgym.metrics import numerals
from lewisgym.plots import style
from lewisgym.plots.numerals import human_costs, number_line, numeral_hull

FEWEST_TERMS, MOST_TERMS = 11, 300
WEBER_NUMBERS = 100
"""With more numbers the search for the Weber hull takes too long for a picture that nobody asked for."""
MOST_CONSENSUS_ROWS = 18
LANGUAGES = ("Chiquitano", "Pirahã", "Gooniyandi", "Mundurukú", "Pitjantjatjara", "Yidiny")


def cost_by_terms(results: Results) -> Figure:
    """Draw for each need the cost beside the exact hull and human systems, and surprisal beside the Weber hull."""
    figure, panels = panels_by(results, "need", columns=2)
    for (left, right), game, group in panels:
        need = game.need
        terms = min(len(need), MOST_TERMS, max(FEWEST_TERMS, *(runs.table.terms.max() for runs in group)))
        numeral_hull(numerals.exact_hull(need, terms), left)
        human_costs(need, left).set(title="Mode maps and the exact hull", ylabel="cost in bits")
        if len(need) <= WEBER_NUMBERS:
            numeral_hull(numerals.weber_hull(need, min(terms, FEWEST_TERMS)), right)
        style.axes(right).set(title="Speakers and the Weber hull", xlabel="terms", ylabel="surprisal in bits")
        offsets = np.linspace(-0.3, 0.3, len(group) + 2)[1:-1]
        for offset, runs in zip(offsets, group, strict=True):
            marks = {"color": runs.color, "alpha": 0.7, "linewidths": 0, "zorder": 3}
            table, label = runs.table, style.as_text(runs.part.title)
            for ax, measure in ((left, "cost"), (right, "surprisal")):
                ax.scatter(table.terms + offset, table[measure], 18, label=label, **marks)
        left.set_xlim(0.5, terms + 0.5)
        style.legend(left, loc="center right")
    return figure


def number_lines(results: Results) -> Figure:
    """Draw the first runs, the consensus of the runs with each number of terms, and some languages."""
    n_numbers = results.parts[0].game.n_meanings
    results = Results([part for part in results.parts if part.game.n_meanings == n_numbers])
    consensus = [
        (f"{part.title}, {terms} terms", words)
        for part in results.parts[:MOST_CONSENSUS_ROWS]
        for terms, words in _consensus(part).items()
    ]
    languages = human_numerals(n_numbers)
    sections = {
        "Runs; paler is less certain": {title: speaker_of(part, row) for part, row, title in examples(results)},
        "Consensus": dict(consensus[:MOST_CONSENSUS_ROWS]),
        "Languages": {name: languages[name].words for name in LANGUAGES},
    }
    heights = [len(systems) for systems in sections.values()]
    figure = Figure(figsize=(8, 2 + 0.25 * sum(heights)), layout="constrained")
    for ax, (title, systems) in zip(figure.subplots(3, height_ratios=heights), sections.items(), strict=True):
        number_line(systems, ax).set_title(title, fontsize="medium", loc="left")
    return figure


def _consensus(part: Part) -> dict[int, np.ndarray]:
    """Return (numbers, terms) tables by their number of terms, on the numbers that all runs were scored on."""
    speakers = np.stack([speaker_of(part, row) for row in range(len(part.outcomes))])
    named = speakers.any(-1).all(0)
    found = numerals.consensus_systems(speakers[:, named]) if named.any() else {}
    return {terms: np.eye(named.size)[:, named] @ np.eye(terms)[words] for terms, words in found.items()}


PICTURES = (learning_curves, cost_by_terms, number_lines, information_plane, trajectories)
