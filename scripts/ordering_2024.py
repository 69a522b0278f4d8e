"""Bergström, Carlsson, Dubhashi and Johansson (2024), "Active Preference Learning for Ordering Items In- and
Out-of-sample". The part on movie reviews runs if $LEWISGYM_DATA has their two files, and never with --quick.
"""

import os
from pathlib import Path

from paper import Paper, mean, thesis

ID = "Ordering-v0"
AGENTS = ["guro", "bayes-guro", "guro-hybrid", "bald", "colstim", "trueskill", "uniform"]
paper = Paper(__file__, __doc__)
seeds = paper.size(8, 20, 100)
horizon = {"horizon": paper.size(500, 2000)}


def compare(results, column, better, *worse):
    """Return the errors, and whether one agent's is lower. Agents with one seed share an instance, and are paired."""
    errors = {agent: results.select(agent=agent).table[column] for agent in (better, *worse)}
    gains = {agent: mean(errors[agent] - errors[better]) for agent in worse}
    others = "; ".join(f"`{agent}` {errors[agent].mean():.4f}, more by {gain:.4f}" for agent, gain in gains.items())
    return f"`{better}` {errors[better].mean():.4f}; {others}", all(gain.low > 0 for gain in gains.values())


RIVALS, FIGURE = ("uniform", "bald", "colstim"), thesis("4.7", "4.17")
results = paper.run("synthetic", ID, AGENTS, seeds, env_kwargs=horizon | {"n_items": paper.size(50, 200)})
paper.save("synthetic", results.figures()["errors"])
rules = horizon | {"n_items": paper.size(50, 150), "shift": True}
shifted = paper.run("shifted", ID, ["guro", "bayes-guro", *RIVALS], seeds, env_kwargs=rules)
for agent in ("guro", "bayes-guro"):
    paper.claim(
        f"`{agent}` orders the items better than `uniform`, `bald` and `colstim`",
        FIGURE,
        *compare(results, "ordering_error", agent, *RIVALS),
    )
    paper.claim(
        f"`{agent}` also does better on new items from another distribution",
        FIGURE,
        *compare(shifted, "unseen_error", agent, *RIVALS),
    )
paper.check(
    "Does `guro` beat `uniform` on new items from the same distribution?",
    *compare(results, "unseen_error", "guro", "uniform"),
)
for agent in ("guro", "guro-hybrid"):
    paper.check(
        f"Does `{agent}` beat `trueskill`, which ignores the features?",
        *compare(results, "ordering_error", agent, "trueskill"),
    )

folder = Path(os.environ.get("LEWISGYM_DATA", ""))
files = {name: folder / f"movie_reviews_{name}.csv" for name in ("comparisons", "features")}
if paper.options.quick or not all(file.exists() for file in files.values()):
    print("The movie reviews are left out.")
else:
    models = {
        "features alone": {"features": files["features"]},
        "a score per item": {},
        "both": {"features": files["features"], "hybrid": True},
    }
    judged = {"comparisons": files["comparisons"]}
    results = paper.run("models", ID, "uniform", seeds=seeds, env_kwargs=judged, sweep={"model": models})
    errors = {model: mean(results.select(model=model).table["holdout_error"]) for model in models}
    paper.check(
        "On the reviews, with every judgment used, does a score per item beat the features alone?",
        "; ".join(f"{model} {error}" for model, error in errors.items()),
        errors["a score per item"].high < errors["features alone"].low,
    )

    results = paper.run("reviews", ID, AGENTS, seeds=seeds, env_kwargs=files | horizon)
    paper.save("reviews", results.figures()["errors"])
    pairs = [(agent, "uniform") for agent in AGENTS[:-1]] + [("guro-hybrid", "guro"), ("guro-hybrid", "trueskill")]
    for agent, other in pairs:
        paper.check(f"On the reviews, does `{agent}` beat `{other}`?", *compare(results, "holdout_error", agent, other))
