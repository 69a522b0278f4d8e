"""Carlsson, Dubhashi and Johansson (2021): Learning approximate and exact numeral systems via RL."""

import numpy as np
from paper import Paper, difference, mean, median

from lewisgym import metrics
from lewisgym.datasets.numerals import human_numerals
from lewisgym.experiments.pictures.numerals import cost_by_terms, number_lines
from lewisgym.metrics import numerals

NEAR = 0.05
"""Bits above the best system with as many terms."""

paper = Paper(__file__, __doc__)
size = {"seeds": paper.size(4, 30), "agent_kwargs": {"steps": paper.size(100, 10_000)}}
rewards = paper.size(["exponential", "linear"], ["exponential", "inverse", "linear"])
sweep = {"encoding": ["scalar", "one_hot"], "reward": rewards}
results = paper.run("rewards", "Numeral-v0", "dropout-thompson", sweep=sweep, **size)
other_needs = {"need": paper.size(["uniform"], ["capacity", "uniform"])}
needs = paper.run("needs", "Numeral-v0", "dropout-thompson", sweep=other_needs, **size)
default = results.select(encoding="scalar", reward="exponential")
paper.save("numerals_cost", cost_by_terms(results.select(encoding="scalar")))
paper.save("numerals_lines", number_lines(default))

for part in [*results.parts, *needs.parts]:
    table, gap = part.table, median(part.table.cost_gap)
    paper.claim(
        f"Within {NEAR} bit of the best system: {part.title}",
        f"median gap {gap}; terms {mean(table.terms):.1f}; cost {table.cost.mean():.3f}; "
        f"{table.exact.sum()} of {len(table)} exact",
        gap.value < NEAR,
    )

exact = results.table.exact
paper.claim(
    "Both exact and approximate systems emerge",
    f"{exact.sum()} exact, {(~exact).sum()} approximate",
    0 < exact.mean() < 1,
)

need, languages = default.game.need, human_numerals().values()
best = numerals.exact_hull(need).best
excess = difference(default.table.cost_gap, [numerals.cost(need, h.speaker) - best[h.terms - 1] for h in languages])
paper.claim("The default's systems are as efficient as human ones", f"mean gap less theirs {excess}", excess.low <= 0)

agreement = {
    terms: max(metrics.adjusted_rand_index(words, each.words) for each in languages if each.terms == terms)
    for terms, words in numerals.consensus_systems(default.systems["speaker"]).items()
    if any(each.terms == terms for each in languages)
}
paper.claim(
    "Its consensus systems resemble a language with as many terms (adjusted Rand index over 0.5)",
    "; ".join(f"{terms} terms: {index:.2f}" for terms, index in agreement.items()),
    agreement and min(agreement.values()) > 0.5,
)


def own_words(speakers: np.ndarray) -> np.ndarray:
    """(systems,) how many of the numbers 1 to 3 have a term to themselves."""
    words = metrics.mode_map(speakers)
    return ((words[:, :3, None] == words[:, None]).sum(-1) == 1).sum(-1)


finer = difference(*(own_words(each.systems["speaker"]) for each in (default, needs.select(need="uniform"))))
paper.claim(
    "Need makes small numbers precise",
    f"of 1 to 3, more have a term of their own under the power law than under uniform need: {finer:.2f}",
    finer.low > 0,
)
