"""Carlsson, Basu, Johansson and Dubhashi (2024), "Pure Exploration in Bandits with Linear Constraints"."""

import numpy as np
from paper import Paper, difference, mean

from lewisgym.games.constrained import INSTANCES
from lewisgym.metrics.hardness import characteristic_time
from lewisgym.plots import exploration, style

ID, DELTA = "ConstrainedBandit-v0", 0.1
AGENTS = ["ctns", "cge", "ptns", "uniform", "oracle"]
paper = Paper(__file__, __doc__)
seeds = paper.size(5, 1000)


def wrong_stops(table):
    return table["stopped"] & ~table["correct"]


cases = {
    "star": {"instance": "star"},
    "triangle": {"instance": "triangle"},
    "movies": {"instance": "movies"},
    "movies, anytime": {"instance": "movies", "anytime": True},
    "20 arms": {"means": np.append(0.3, np.linspace(0.05, 0, 19))},
}
results = paper.run("agents", ID, AGENTS, seeds=seeds, sweep={"case": cases})
figure, axes = style.panels(2, 2, (4.2, 2.7))
for ax, case in zip(axes.flat, cases, strict=False):
    exploration.stopping_times({agent: results.select(case=case, agent=agent).table for agent in AGENTS}, ax)
    ax.set_xlabel(f"pulls ({case})")
paper.save("stopping_times", figure)

for case in cases:
    tables = {agent: results.select(case=case, agent=agent).table for agent in AGENTS}
    errors = {agent: wrong_stops(table).mean() for agent, table in tables.items()}
    capped = sum((~table["stopped"]).sum() for table in tables.values())
    measured = ", ".join(f"{agent} {error:.3f}" for agent, error in errors.items())
    paper.claim(f"{case}: the error rate is at most δ", f"{measured}; {capped} capped", max(errors.values()) <= DELTA)
    means = {agent: mean(table["pulls"]) for agent, table in tables.items()}
    bound = tables["ctns"]["lower_bound"][0]
    measured = ", ".join(f"{agent} {value:,.0f}" for agent, value in means.items())
    holds = min(value.value for value in means.values()) >= bound
    paper.claim(f"{case}: no mean is under the bound of {bound:,.0f}", measured, holds)
    for agent, other in (("ctns", "uniform"), ("cge", "uniform"), ("ctns", "ptns")):
        if other == "uniform" or "instance" in cases[case]:
            saved = difference(tables[other]["pulls"], tables[agent]["pulls"])
            paper.claim(f"{case}: {agent} stops sooner than {other}", f"by {saved:,.0f}", saved.low > 0)

ratios = {name: characteristic_time(*INSTANCES[name]) / characteristic_time(INSTANCES[name][0]) for name in INSTANCES}
paper.claim(
    "Constraints can make the problem easier or harder",
    "T over that of the best arm: " + ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items()),
    min(ratios.values()) < 1 < max(ratios.values()),
)
figure, axes = style.panels(1, 2, (4.6, 3.2))
for ax, arm in zip(axes.flat, (3, 4), strict=True):
    exploration.bound_against_mean(*INSTANCES["star"], arm, np.linspace(0, 1.5, paper.size(40, 300)), ax)
paper.save("lower_bound", figure)

# Arms so close that nearly every stop before the horizon is a guess: the worst case for a threshold.
close = {f"{n} arms": {"means": np.linspace(0.001, 0, n)} for n in (2, 20)}
results = paper.run("close", ID, AGENTS, seeds=seeds, env_kwargs=close["20 arms"] | {"horizon": 2000})
errors = {part.title: wrong_stops(part.table).mean() for part in results.parts}
measured = ", ".join(f"{agent} {error:.3f}" for agent, error in errors.items())
paper.claim("20 arms within 0.001, 2,000 pulls: the error rate is at most δ", measured, max(errors.values()) <= DELTA)

levels = {"heuristic": {}, "heuristic, δ = 0.01": {"delta": 0.01}, "proven": {"threshold": "proven"}}
results = paper.run(
    "thresholds",
    ID,
    "uniform",
    seeds=paper.size(5, 2000),
    env_kwargs={"horizon": paper.size(1000, 10_000)},
    sweep={"arms": close, "level": levels},
)
for part in results.parts:
    error = mean(wrong_stops(part.table))
    holds = error.value <= part.game.problem.delta
    paper.claim(f"Means within 0.001, {part.title}: uniform stops wrongly at most δ of the time", f"{error}", holds)

# What an `Explorer` does by default, beside the same agent with the environment's threshold.
results = paper.run(
    "explorer",
    ID,
    "ctns",
    seeds=paper.size(5, 1000),
    env_kwargs=close["2 arms"] | {"horizon": paper.size(1000, 20_000)},
    sweep={"threshold": ["heuristic", "proven"]},
)
for part in results.parts:
    error, title = mean(wrong_stops(part.table)), f"2 arms, 20,000 pulls, {part.game.problem.threshold}"
    paper.claim(
        f"Means within 0.001, {title}: ctns stops wrongly at most δ of the time", f"{error}", error.value <= DELTA
    )
