"""Carlsson, Dubhashi and Regier (2024): iterated learning and communication shape color naming.

Needs the World Color Survey. The published size is 3 conditions x 9 vocabularies x 100 seeds.
"""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from paper import Paper, difference, mean, median, thesis

import lewisgym
from lewisgym import metrics, plots
from lewisgym.baselines import learnability
from lewisgym.experiments.landmarks import attested_scores
from lewisgym.plots import style

paper = Paper(__file__, __doc__)
NEED = {"need": "wcs"}
game = lewisgym.game("Color-v0", **NEED)
EFFORT = paper.size({"generations": 16}, {})
CONDITIONS = {"IL": {"communication": False}, "IL+C": {}, "C": {"transmission": False}}


def iterate(name: str, seeds: int, sweep: dict[str, object]) -> tuple[lewisgym.Results, pd.DataFrame]:
    results = paper.run(name, "Color-v0", "iterated", seeds, env_kwargs=NEED, agent_kwargs=EFFORT, sweep=sweep)
    likeness = [metrics.human_likeness(game.need, part.systems["speaker"]) for part in results.parts]
    return results, results.table.assign(likeness=np.concatenate(likeness))


def draw_plane(ax: Axes) -> None:
    plots.ib_limit(metrics.curve_of(game), ax, max(3.2, 1.02 * table.complexity.max()))
    plots.systems_on_plane(human, ax, "110 human languages", color="0.55", s=12)


human = attested_scores(game)
vocabularies = paper.size([10], [10], [*range(3, 11), 100])
results, table = iterate("conditions", paper.size(7, 32, 100), {"condition": CONDITIONS, "n_words": vocabularies})
runs = {condition: table[table.condition == condition] for condition in CONDITIONS}

systems = metrics.random_systems(game, paper.size(40, 1000))
scores = pd.DataFrame(metrics.score(game, systems)).assign(likeness=metrics.human_likeness(game.need, systems))
scores["learnability"] = learnability(game, systems)
unlike = scores.likeness > metrics.UNLIKE_HUMANS
# The starts are the efficient systems that are least like any language.
starts = scores[scores.epsilon < human.epsilon.mean()].nlargest(paper.size(1, 2, 100), "likeness")
groups = {f"start {index}": {"start": systems[index]} for index in starts.index}
restarted, after = iterate("starts", paper.size(2, 16, 1), {"start": groups})

figure, axes = style.panels(1, 3, (4.4, 3.8))
draw_plane(axes[0, 0])
for index, (condition, own) in enumerate(runs.items()):
    plots.systems_on_plane(own, axes[0, 0], condition, color=style.color(index), s=paper.size(22, 22, 5))
    style.axes(axes[0, 1]).hist(own.likeness, np.linspace(0, 1, 41), color=style.color(index), alpha=0.6)
axes[0, 1].set(xlabel="gNID to the nearest human language", ylabel="runs")
draw_plane(axes[0, 2])
plots.systems_on_plane(scores[~unlike], axes[0, 2], "random, like a language", s=5, color=style.color(5))
plots.systems_on_plane(scores[unlike], axes[0, 2], "random, unlike any", s=5, color=style.color(3))
for ax in axes[0, ::2]:
    style.legend(ax, loc="lower right")
paper.save("planes", figure)

shown = list(zip(starts.index, restarted.parts, strict=True))[:4]
figure, axes = style.panels(len(shown), 3, (4.0, 1.35))
for row, (index, part) in zip(axes, shown, strict=True):
    end = part.systems["speaker"][0]
    nearest = min(lewisgym.datasets.load_wcs().values(), key=lambda each: metrics.gnid(game.need, end, each.speaker))
    maps = {"start": systems[index], "after IL+C": end, f"nearest language: {nearest.name}": nearest.speaker}
    for ax, (title, speaker) in zip(row, maps.items(), strict=True):
        plots.level_set_map(speaker, ax).set_title(title, fontsize="small")
paper.save("starts", figure)

both = runs["IL+C"]
paper.claim(
    "IL+C gives efficient systems",
    thesis("4.4", "4.11"),
    f"Mean epsilon {mean(both.epsilon)}, against {mean(human.epsilon)} for the languages",
    difference(both.epsilon, human.epsilon).low <= 0,
)
inside = {condition: own.complexity.between(*metrics.HUMAN_RANGE) for condition, own in runs.items()}
paper.claim(
    "IL+C ends in the range of complexity that languages have",
    thesis("4.4", "4.11"),
    "Runs inside it: " + "; ".join(f"{condition} {own.sum()} of {len(own)}" for condition, own in inside.items()),
    inside["IL+C"].mean() >= 0.95,
)
least, most = metrics.HUMAN_RANGE
for condition, text, sign, outside in (
    ("IL", "Iterated learning alone leans toward simpler systems than languages", -1, f"complexity < {least}"),
    ("C", "Communication alone leans toward more complex systems than languages", 1, f"complexity > {most}"),
):
    own = runs[condition]
    paper.claim(
        text,
        thesis("4.4", "4.11"),
        f"Mean complexity {mean(own.complexity):.2f} against {mean(human.complexity):.2f}; "
        f"{len(own.query(outside))} of {len(own)} runs have {outside}",
        difference(sign * own.complexity, sign * human.complexity).low > 0,
    )
complexity = {condition: median(own.complexity) for condition, own in runs.items()}
paper.claim(
    "The complexity of IL+C lies between those of IL and C",
    thesis("4.4"),
    "Median complexity: " + "; ".join(f"{condition} {value:.2f}" for condition, value in complexity.items()),
    complexity["IL"].high < complexity["IL+C"].low and complexity["IL+C"].high < complexity["C"].low,
)
paper.claim(
    "IL+C is closer to human systems than IL or C",
    thesis("4.4"),
    "Mean gNID to the nearest language: " + "; ".join(f"{name} {mean(own.likeness)}" for name, own in runs.items()),
    all(difference(both.likeness, runs[other].likeness).high < 0 for other in ("IL", "C")),
)
nearer = mean(scores.epsilon < human.epsilon.median())
paper.claim(
    "Random systems are often nearer to the IB limit than languages are",
    thesis("4.4", "4.10"),
    f"Of {len(scores):,}, a share of {nearer:.2f} beat the median language; mean epsilon {mean(scores.epsilon)}",
    nearer.low > 0.5,
)
paper.claim(
    "Many efficient systems are unlike any language",
    thesis("4.4", "4.10"),
    f"A share of {mean(unlike):.2f} of the random systems, with a mean epsilon of {mean(scores.epsilon[unlike])}",
    unlike.mean() > 0.1 and scores.epsilon[unlike].mean() < human.epsilon.mean(),
)
before = after.start.map(dict(zip(groups, starts.likeness, strict=True)))
paper.claim(
    "IL+C brings an efficient but unlike start closer to human systems",
    thesis("4.4", "4.12"),
    f"gNID to the nearest language from {before.mean():.3f} to {mean(after.likeness)}; "
    f"{len(after)} runs from {len(starts)} starts",
    mean(after.likeness - before).high < 0,
)
paper.check(
    "Are the random systems that resemble a language easier to learn than the others?",
    f"Mean gNID to the learner {mean(scores.learnability[~unlike])} against {mean(scores.learnability[unlike])}",
    difference(scores.learnability[~unlike], scores.learnability[unlike]).high < 0,
)
paper.check(
    "Are the random systems that resemble no language at least as convex as languages?",
    f"Mean convexity {mean(scores.convexity[unlike])} against {mean(human.convexity)}",
    difference(scores.convexity[unlike], human.convexity).high >= 0,
)
