"""Carlsson, Dubhashi and Johansson (2021): Learning approximate and exact numeral systems via RL."""

import itertools

import numpy as np
from paper import Paper, difference, mean, median, thesis

from lewisgym import metrics
from lewisgym.datasets.numerals import human_numerals
from lewisgym.experiments.pictures.numerals import cost_by_terms, number_lines
from lewisgym.metrics import numerals

NEAR = 0.05
"""Bits above the best system with as many terms."""

paper = Paper(__file__, __doc__)
size = {"seeds": paper.size(6, 30), "agent_kwargs": {"steps": paper.size(3000, 10_000)}}
REWARDS = paper.size(["exponential", "linear"], ["exponential", "inverse", "linear"])
"""From the one that falls fastest with the distance to the one that falls most slowly."""
sweep = {"encoding": paper.size(["scalar"], ["scalar", "one_hot"]), "reward": REWARDS}
results = paper.run("rewards", "Numeral-v0", "dropout-thompson", sweep=sweep, **size)
other_needs = {"need": paper.size(["uniform"], ["capacity", "uniform"])}
needs = paper.run("needs", "Numeral-v0", "dropout-thompson", sweep=other_needs, **size)
default = results.select(encoding="scalar", reward="exponential")
paper.save("numerals_cost", cost_by_terms(results.select(encoding="scalar")))
paper.save("numerals_lines", number_lines(default))


def nearness(table):
    gap = median(table.cost_gap)
    measured = f"Median gap {gap}; terms {mean(table.terms):.1f}; cost {table.cost.mean():.3f}"
    return f"{measured}; {table.exact.sum()} of {len(table)} exact", gap.value < NEAR


paper.claim("Learned systems lie near the frontier", thesis("4.2", "4.6"), *nearness(default.table))
for part in [*results.parts[1:], *needs.parts]:
    paper.check(f"Are they near the frontier too with another setting? ({part.title})", *nearness(part.table))

exact = results.table.exact
paper.claim(
    "Both exact and approximate systems emerge",
    thesis("4.2"),
    f"Over all rewards and encodings, {exact.sum()} are exact and {(~exact).sum()} approximate",
    0 < exact.mean() < 1,
)
costs = {reward: results.select(encoding="scalar", reward=reward).table.cost for reward in REWARDS}
paper.claim(
    "A reward that falls faster with the error gives more informative systems",
    thesis("4.2"),
    "Mean cost: " + "; ".join(f"{reward} {mean(own)}" for reward, own in costs.items()),
    all(difference(slower, faster).low > 0 for faster, slower in itertools.pairwise(costs.values())),
)

need, languages = default.game.need, human_numerals().values()
best = numerals.exact_hull(need).best
excess = difference(default.table.cost_gap, [numerals.cost(need, h.speaker) - best[h.terms - 1] for h in languages])
paper.claim(
    "Learned systems are as efficient as human ones",
    thesis("4.2", "4.6"),
    f"Their mean gap less that of the human systems is {excess}",
    excess.low <= 0,
)

agreement = [
    max(metrics.adjusted_rand_index(words, each.words) for each in languages if each.terms == terms)
    for words, terms in zip(metrics.mode_map(default.systems["speaker"]), default.table.terms, strict=True)
    if any(each.terms == terms for each in languages)
]
paper.claim(
    "Learned systems resemble human ones",
    thesis("4.2", "4.7"),
    f"Adjusted Rand index with the nearest language of equal size: {mean(agreement):.2f}, over {len(agreement)} runs",
    mean(agreement).value > 0.5,
)


def own_words(speakers: np.ndarray) -> np.ndarray:
    """Return (systems,) how many of the numbers 1 to 3 have a term to themselves."""
    words = metrics.mode_map(speakers)
    return ((words[:, :3, None] == words[:, None]).sum(-1) == 1).sum(-1)


finer = difference(*(own_words(each.systems["speaker"]) for each in (default, needs.select(need="uniform"))))
paper.check(
    "Does a high need for small numbers give them terms of their own?",
    f"Of the numbers 1 to 3, {finer:.2f} more have one under the power law than under uniform need",
    finer.low > 0,
)
