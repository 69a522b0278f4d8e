"""Carlsson and Dubhashi (2022): Pragmatic reasoning in structured signaling games."""

import numpy as np
import pandas as pd
from paper import Paper, difference, mean, thesis

import lewisgym
from lewisgym import metrics, plots
from lewisgym.baselines import rsa
from lewisgym.baselines.systems import plane_position
from lewisgym.experiments.pictures.reference import by_depth
from lewisgym.plots import style

ALPHA = 5
paper = Paper(__file__, __doc__)

# The survey's languages as lexicons, with the whole chart as the context.
color = lewisgym.game("Color-v0")
curve = metrics.curve_of(color)
lexicons = [language.speaker for language in lewisgym.datasets.load_wcs().values()][: paper.size(10, 110)]
reasoning = {
    "as surveyed": (None, 0),
    "RSA, depth 1": (None, 1),
    "sRSA, depth 1": (color.payoff, 1),
    "sRSA, depth 2": (color.payoff, 2),
    "sRSA, depth 5": (color.payoff, 5),
}


def gap(table: pd.DataFrame) -> pd.Series:
    """Return how far each system's accuracy is below the IB limit, in bits."""
    return np.interp(table.complexity, curve.complexity, curve.accuracy) - table.accuracy


humans = {}
figure, axes = style.panels()
ax = plots.ib_limit(curve, axes[0, 0], up_to=5)
for index, (name, (similarity, depth)) in enumerate(reasoning.items()):
    speakers = [rsa(lexicon, similarity, ALPHA, depth)[0] for lexicon in lexicons]
    humans[name] = table = pd.DataFrame([plane_position(color, speaker) for speaker in speakers], dtype=float)
    plots.systems_on_plane(table, ax, name, color=style.color(index), s=12)
style.legend(ax, loc="lower right")
paper.save("pragmatics_humans", figure)

surveyed = humans.pop("as surveyed")
for name, table in humans.items():
    measured = (
        f"Complexity {surveyed.complexity.mean():.2f} to {table.complexity.mean():.2f}; "
        f"accuracy {surveyed.accuracy.mean():.2f} to {table.accuracy.mean():.2f}; "
        f"gap {gap(surveyed).mean():.2f} to {mean(gap(table)):.2f}"
    )
    near = mean(gap(table)).high < gap(surveyed).mean() / 2
    if name in ("sRSA, depth 1", "sRSA, depth 2"):
        paper.claim(f"Human lexicons come near the IB limit under {name}", thesis("4.3"), measured, near)
    else:
        paper.check(f"Do human lexicons come near the IB limit under {name}?", measured, near)

# Lexicons that are learned through the recursion.
size = {"seeds": paper.size(2, 16), "agent_kwargs": {"steps": paper.size(300, 2000)}}
depths = paper.size([0, 1, 2], [0, 1, 2, 3, 4, 5])
learned = paper.run("srsa", "Reference-v0", "pragmatic", sweep={"depth": depths}, **size)
plain = paper.run("rsa", "Reference-v0", "pragmatic", sweep={"structured": [False], "depth": [1]}, **size).table
paper.save("pragmatics_depth", by_depth(learned))
tables = {}
for part in learned.parts:
    literal = [rsa(lexicon, None, ALPHA, 0)[0] for lexicon in part.systems["lexicon"]]
    accuracy = metrics.accuracy(color.need, np.stack(literal), color.meanings)
    tables[part.labels["depth"]] = part.table.assign(lexicon_accuracy=accuracy)


def by_depths(values: dict[int, pd.Series]) -> str:
    return ", ".join(f"{own.mean():.2f} at {depth}" for depth, own in values.items())


gaps = {depth: gap(table) for depth, table in tables.items() if depth}
paper.claim(
    "Agents who learn with sRSA become highly efficient",
    thesis("4.3"),
    f"Gap by depth: {by_depths(gaps)}; the languages' is {gap(surveyed).mean():.2f}",
    all(mean(own).high < gap(surveyed).mean() for own in gaps.values()),
)
for measure, subject, sign in (
    ("complexity", "the agents' complexity", 1),
    ("accuracy", "the agents' accuracy", 1),
    ("lexicon_complexity", "the lexicons' complexity", -1),
    ("lexicon_accuracy", "the lexicons' accuracy", -1),
):
    values, verb = {depth: table[measure] for depth, table in tables.items()}, "rise" if sign > 0 else "fall"
    overall, later = (difference(values[depths[-1]], values[start]) for start in (0, 1))
    paper.claim(
        f"With deeper reasoning, {subject} {verb}s",
        thesis("4.3", "4.9"),
        f"By depth: {by_depths(values)}; change {overall:+.2f}",
        min(sign * overall.low, sign * overall.high) > 0,
    )
    paper.check(
        f"Leaving depth 0 aside, does {subject} {verb}?",
        f"Change from depth 1 to {depths[-1]}: {later:+.2f}",
        min(sign * later.low, sign * later.high) > 0,
    )

rewards = {depth: table.reward for depth, table in tables.items()}
paper.check(
    "Do agents earn over 0.6 at every depth, where chance is 0.2?",
    f"Reward by depth: {by_depths(rewards)}; with RSA at depth 1, {plain.reward.mean():.2f}",
    all(mean(own).low > 0.6 for own in [*rewards.values(), plain.reward]),
)
early = {depth: learned.select(depth=depth).curves.groupby("seed").nth(2) for depth in depths}
paper.check(
    "An eighth of the way through training, are the deepest agents more complex than those of depth 0?",
    f"Complexity by depth: {by_depths({depth: own.complexity for depth, own in early.items()})}",
    difference(early[depths[-1]].complexity, early[0].complexity).low > 0,
)
lead = difference(early[1].reward, early[0].reward)
paper.check("Does depth 1 learn faster than depth 0?", f"At that point its reward is higher by {lead}", lead.low > 0)
worse = difference(plain.epsilon, tables[1].epsilon)
paper.check("Are sRSA learners more efficient than RSA learners?", f"Their epsilon is lower by {worse}", worse.low > 0)
