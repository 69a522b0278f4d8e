"""Bergström, Carlsson, Dubhashi and Johansson (2024), "Active Preference Learning for Ordering Items In- and
Out-of-sample". The part on movie reviews runs if $LEWISGYM_DATA has their two files, and never with --quick.
"""

import os
from pathlib import Path

from paper import Paper, mean

from lewisgym.experiments.statistics import bootstrap

ID = "Ordering-v0"
AGENTS = ["guro", "bayes-guro", "guro-hybrid", "bald", "colstim", "trueskill", "uniform"]
paper = Paper(__file__, __doc__)
seeds = paper.size(2, 20, 100)


def compare(results, column, better, worse, where):
    """Agents with the same seed play the same instance, so the difference is paired."""
    first, second = (results.select(agent=agent).table[column] for agent in (better, worse))
    gain = mean(second - first)
    measured = f"{first.mean():.4f} and {second.mean():.4f}; lower by {gain:.4f}"
    paper.claim(f"{where}: {better} has a lower {column.replace('_', ' ')} than {worse}", measured, gain.low > 0)


horizon = {"horizon": paper.size(200, 2000)}
results = paper.run("synthetic", ID, AGENTS, seeds=seeds, env_kwargs=horizon)
paper.save("synthetic", results.figures()["errors"])
guro, uniform = (results.select(agent=agent).table["ordering_error"] for agent in ("guro", "uniform"))
ratio = bootstrap(guro, uniform, statistic=lambda a, b: a.mean(-1) / b.mean(-1))
paper.claim("Synthetic: guro ends with at most 0.6 times the error of uniform", f"{ratio:.2f}", ratio.value <= 0.6)
for other in ("uniform", "bald", "colstim", "trueskill"):
    compare(results, "ordering_error", "guro", other, "Synthetic")
compare(results, "ordering_error", "bayes-guro", "uniform", "Synthetic")
compare(results, "ordering_error", "guro-hybrid", "trueskill", "Synthetic")
compare(results, "unseen_error", "guro", "uniform", "Synthetic")
results = paper.run("shifted", ID, ["guro", "uniform"], seeds=seeds, env_kwargs=horizon | {"shift": True})
compare(results, "unseen_error", "guro", "uniform", "Shifted")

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
    for model, expected in zip(models, (0.25, 0.16, 0.15), strict=True):
        error = mean(results.select(model=model).table["holdout_error"])
        text = f"Reviews, every judgment: the holdout error with {model} is within 0.01 of {expected}"
        paper.claim(text, f"{error}", abs(error.value - expected) <= 0.01)

    results = paper.run("reviews", ID, AGENTS, seeds=seeds, env_kwargs=files | horizon)
    paper.save("reviews", results.figures()["errors"])
    for agent in AGENTS[:-1]:
        compare(results, "holdout_error", agent, "uniform", "Reviews")
    for other in ("guro", "trueskill"):
        compare(results, "holdout_error", "guro-hybrid", other, "Reviews")
