"""Can one model give approximate, restricted and recursive numeral systems? An open problem of Carlsson (2024)."""

import numpy as np
import pandas as pd
from paper import UNCHECKED, Paper, median

from lewisgym import datasets, metrics

SETTINGS = {
    "recursive": {},
    "restricted": {"token_cost": 0.6},
    "approximate": {"token_cost": 0.6, "reward": "weber"},
}
MOST_HUMAN_IRREGULARITY = 763


def main() -> None:
    paper = Paper(__file__, __doc__)
    seeds = paper.size(9, 100)
    results = paper.run("kinds", "RecursiveNumeral-v0", "lexicon-evolution", seeds=seeds, sweep={"kind": SETTINGS})
    recursive, restricted, approximate = (results.select(kind=name).table for name in SETTINGS)

    def measured(table: pd.DataFrame, *names: str) -> str:
        return "; ".join(f"`{name}` {median(table[name])}" for name in names)

    paper.check(
        "Do cheap tokens give recursive systems, with few words and an exact numeral for every number?",
        measured(recursive, "lexicon_size", "length", "coverage"),
        recursive.coverage.median() == 1 and recursive.lexicon_size.median() < 20,
    )
    paper.check(
        "Do costly tokens give restricted systems, with exact words for the first few numbers only?",
        measured(restricted, "lexicon_size", "length", "coverage", "reward"),
        restricted.coverage.median() < 0.15 and np.allclose(restricted.reward, restricted.success),
    )
    largest = [
        np.median([max(map(int, part.game.system(run.arrays["language"]).values())) for run in part.outcomes.values()])
        for part in results.parts[1:]
    ]
    paper.check(
        "With pay for coming close, do they give approximate systems, whose few words spread over the numbers?",
        measured(approximate, "lexicon_size", "coverage", "reward")
        + f"; largest word {largest[1]:g}, against {largest[0]:g}",
        approximate.coverage.median() < 0.15 and approximate.reward.median() > 0.95 and largest[1] > 2 * largest[0],
    )
    paper.check(
        "Are the recursive systems near the frontier?",
        measured(recursive, "length_gap"),
        recursive.length_gap.median() < 0.1,
    )
    kept = paper.run(
        "kept", "RecursiveNumeral-v0", "lexicon-evolution", seeds=seeds, agent_kwargs={"transmission": False}
    ).table
    paper.check(
        "Is it transmission that keeps the lexicon small?",
        f"Without it, {measured(kept, 'lexicon_size', 'length')}",
        kept.lexicon_size.median() > 2 * recursive.lexicon_size.median(),
    )
    paper.check(
        "Are the recursive systems as regular as languages?",
        measured(recursive, "irregularity"),
        recursive.irregularity.median() <= MOST_HUMAN_IRREGULARITY,
    )
    if not paper.options.quick:
        scores = [metrics.numeral_measures(system) for system in datasets.load_recursive_numerals().values()]
        gaps, bits = ([each[name] for each in scores] for name in ("length_gap", "irregularity"))
        paper.claim(
            "Languages lie near the frontier of lexicon size and length",
            f"Denić and Szymanik (2024), {UNCHECKED}",
            f"`length_gap` {median(gaps)}; `irregularity` {min(bits):.0f} to {max(bits):.0f}",
            np.median(gaps) < 0.1,
        )
    paper.save("recursive-numerals", results.figures()["length_by_lexicon_size"])


if __name__ == "__main__":
    main()
