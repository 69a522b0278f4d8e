"""Carlsson, Basu, Johansson and Dubhashi (2024), "Pure Exploration in Bandits with Linear Constraints"."""

import numpy as np
from paper import Paper, mean, thesis

from lewisgym.games.constrained import INSTANCES
from lewisgym.metrics.hardness import characteristic_time, lower_bound
from lewisgym.plots import exploration, style

ID, DELTA = "ConstrainedBandit-v0", 0.1
AGENTS = ["ctns", "cge", "ptns", "uniform", "oracle"]
paper = Paper(__file__, __doc__)
seeds = paper.size(16, 1000)


def wrong_stops(table):
    return table["stopped"] & ~table["correct"]


CASES = {
    "star": {"instance": "star"},
    "triangle": {"instance": "triangle"},
    "movies": {"instance": "movies"},
    "movies, anytime": {"instance": "movies", "anytime": True},
    "20 arms": {"means": np.append(0.3, np.linspace(0.05, 0, 19))},
}
cases = paper.size({"movies": CASES["movies"]}, CASES)
results = paper.run("agents", ID, AGENTS, seeds, sweep={"case": cases})
figure, axes = style.panels(*paper.size((1, 1), (2, 2)), (4.2, 2.7))
for ax, case in zip(axes.flat, cases, strict=False):
    exploration.stopping_times({agent: results.select(case=case, agent=agent).table for agent in AGENTS}, ax)
    ax.set_xlabel(f"pulls ({case})")
paper.save("stopping_times", figure)

for case in cases:
    tables = {agent: results.select(case=case, agent=agent).table for agent in AGENTS}
    pulls, bound = {agent: mean(table.pulls) for agent, table in tables.items()}, tables["ctns"].lower_bound[0]
    if not case.startswith("movies"):
        paper.check(
            f"On `{case}`, do `ctns` and `cge` stop sooner than `uniform`?",
            "; ".join(f"`{agent}` {own:,.0f}" for agent, own in pulls.items()) + f"; the bound is {bound:,.0f}",
            max(pulls["ctns"].high, pulls["cge"].high) < pulls["uniform"].low,
        )
        continue
    for agent in ("ctns", "cge"):
        paper.claim(
            f"On `{case}`, `{agent}` stops sooner than `uniform` and `ptns`",
            thesis("4.6", "4.16"),
            "; ".join(f"`{name}` {pulls[name]:,.0f}" for name in (agent, "uniform", "ptns")),
            pulls[agent].high < min(pulls["uniform"].low, pulls["ptns"].low),
        )
    paper.claim(
        f"On `{case}`, both come as near to the lower bound as `oracle` does",
        thesis("4.6", "4.16"),
        f"Multiples of the bound of {bound:,.0f}: "
        + ", ".join(f"`{name}` {pulls[name].value / bound:.1f}" for name in ("ctns", "cge", "oracle")),
        max(pulls["ctns"].low, pulls["cge"].low) <= pulls["oracle"].high,
    )

worst = max(wrong_stops(part.table).mean() for part in results.parts)
paper.claim(
    "The answer is wrong with a probability of at most δ",
    thesis("4.6"),
    f"The highest error rate of any agent and instance is {worst:.3f}; "
    f"{(~results.table.stopped).sum()} runs reached the horizon",
    worst <= DELTA,
)
least = min(part.table.pulls.mean() / part.table.lower_bound[0] for part in results.parts)
paper.claim(
    "No agent's mean stopping time is under the lower bound",
    thesis("4.6"),
    f"The lowest mean is {least:.1f} times its bound",
    least >= 1,
)
ratios = {name: characteristic_time(*INSTANCES[name]) / characteristic_time(INSTANCES[name][0]) for name in INSTANCES}
paper.claim(
    "Constraints can make the problem easier or harder",
    thesis("4.6", "4.14"),
    "The bound over that without constraints: " + ", ".join(f"`{name}` {own:.2f}" for name, own in ratios.items()),
    min(ratios.values()) < 1 < max(ratios.values()),
)
# The star's best policy changes when the mean of its last arm passes 0.95.
means, A, b = INSTANCES["star"]
bounds = {gap: lower_bound([*means[:4], 0.95 - gap], A, b) for gap in (0.15, 0.1, 0.05, 0.01)}
paper.claim(
    "The lower bound grows as the means near those of another best policy",
    thesis("4.6", "4.15"),
    "On `star`, by the distance: " + ", ".join(f"{own:,.0f} at {gap}" for gap, own in bounds.items()),
    (np.diff(list(bounds.values())) > 0).all(),
)
figure, axes = style.panels(1, 2, (4.6, 3.2))
for ax, arm in zip(axes.flat, (3, 4), strict=True):
    exploration.bound_against_mean(*INSTANCES["star"], arm, np.linspace(0, 1.5, paper.size(10, 300)), ax)
paper.save("lower_bound", figure)

# Arms so close that nearly every stop before the horizon is a guess: the worst case for a threshold.
close = {f"{n} arms": {"means": np.linspace(0.001, 0, n)} for n in (2, 20)}
rules = close["20 arms"] | {"horizon": paper.size(100, 2000)}
results = paper.run("close", ID, AGENTS, seeds, env_kwargs=rules)
errors = {part.title: wrong_stops(part.table).mean() for part in results.parts}
paper.check(
    "With 20 nearly tied arms and 2,000 pulls, is every agent's error rate at most δ?",
    ", ".join(f"`{agent}` {error:.3f}" for agent, error in errors.items()),
    max(errors.values()) <= DELTA,
)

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
    paper.check(f"Is the error rate of `uniform` at most δ? ({part.title})", f"{error}", holds)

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
    error = mean(wrong_stops(part.table))
    paper.check(f"Is the error rate of `ctns` at most δ? (2 arms, {part.title})", f"{error}", error.value <= DELTA)
