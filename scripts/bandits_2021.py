"""Carlsson, Dubhashi and Johansson (2021): Thompson sampling for bandits with clustered arms."""

import itertools

import numpy as np
from paper import Paper, difference, mean

from lewisgym.experiments.pictures.bandits import BANDS, regret_panel, sweep_panel
from lewisgym.plots import style

paper = Paper(__file__, __doc__)
SEEDS = paper.size(4, 200, 50)
FEWER_SEEDS = paper.size(4, 100, 25)
SHORT = paper.size({"horizon": 300}, {})
CLUSTERED = "ClusteredBandit-v0"


def run(name, agents, id=CLUSTERED, seeds=SEEDS, sweep=None, **arguments):
    return paper.run(name, id, agents, seeds=seeds, env_kwargs=arguments | SHORT, sweep=sweep)


def regret(results, **labels):
    return results.select(**labels).table["regret"].to_numpy()


def beats(text, results, better, worse):
    """Agents under one seed meet the same instance, so their differences are paired."""
    ours = regret(results, agent=better)
    leads = {other: mean(regret(results, agent=other) - ours) for other in worse}
    others = "; ".join(
        f"`{other}` {regret(results, agent=other).mean():,.0f}, more by {lead:z,.0f}" for other, lead in leads.items()
    )
    paper.claim(text, f"`{better}` {mean(ours):,.0f}; {others}", all(lead.low > 0 for lead in leads.values()))


def trend(text, results, agent, swept, direction):
    """Whether the regret changes in this direction from the first value to the last, and never clearly back."""
    parts = results.select(agent=agent).parts
    samples = [part.table["regret"] for part in parts]
    change = difference(samples[-1], samples[0])
    steps = [difference(direction * later, direction * earlier) for earlier, later in itertools.pairwise(samples)]
    values = ", ".join(f"{part.table['regret'].mean():,.0f} at {part.labels[swept]:,}" for part in parts)
    holds = min(direction * change.low, direction * change.high) > 0 and all(step.high > 0 for step in steps)
    paper.claim(text, f"`{agent}` {values}; change {change:z,.0f}", holds)


def comparisons():
    kmeans = {"instance": "kmeans", "n_arms": 1000, "n_clusters": 32}
    deep = {"instance": "kmeans", "n_arms": 5000, "n_clusters": 15, "depth": 2, "horizon": 5000}
    dominance = run("dominance", ["tsc", "ts"])
    flat = run("kmeans", ["tsc", "ts", "ucbc", "ucb1", "tsmax"], **kmeans)
    tree = run("kmeans-tree", ["hts", "uct"], seeds=FEWER_SEEDS, **deep)
    linear = run("contextual", ["lintsc", "lints", "linucbc", "linucb"], "ContextualBandit-v0", FEWER_SEEDS)

    beats("Under strong dominance `tsc` beats `ts`", dominance, "tsc", ["ts"])
    beats("On k-means clusters, without dominance, `tsc` beats the rest", flat, "tsc", ["ts", "ucbc", "ucb1", "tsmax"])
    beats("On a k-means tree `hts` beats `uct`", tree, "hts", ["uct"])
    beats("With contexts `lintsc` beats the agents without clusters", linear, "lintsc", ["lints", "linucb"])
    beats("Clusters help `linucb` too", linear, "linucbc", ["linucb"])
    beats("`lintsc` beats `linucbc`", linear, "lintsc", ["linucbc"])

    titles = ("Strong dominance", "k-means, 1,000 arms", "k-means tree, 5,000 arms", "Contextual")
    figure, axes = style.panels(2, 2, (4.2, 3.2))
    for ax, title, results in zip(axes.flat, titles, (dominance, flat, tree, linear), strict=True):
        regret_panel(list(results.parts), ax)
        ax.set_title(title, fontsize="medium")
        ax.set_ylim(0, 1.3 * ax.dataLim.y1)
        style.legend(ax, ncols=2, loc="upper left", fontsize="x-small")
    figure.suptitle(BANDS, fontsize="medium")
    paper.save("comparisons", figure)


def sweeps():
    def values(*all_values):
        return paper.size([all_values[0], all_values[-1]], list(all_values))

    axes = {
        "distance": values(0.0, 0.05, 0.1, 0.2, 0.3),
        "width": values(0.0, 0.05, 0.1, 0.2, 0.3),
        "n_clusters": values(2, 5, 10, 20, 40),
        "best_cluster_size": values(2, 5, 10, 20, 40),
    }
    swept = {name: run(name, ["tsc", "ts"], sweep={name: axis}) for name, axis in axes.items()}
    # The clusters and the best cluster's size grow as the square root of the arms.
    sizes = values(25, 100, 400, 900, 1600)
    grown = {n: {"n_arms": n, "n_clusters": round(n**0.5), "best_cluster_size": round(n**0.5)} for n in sizes}
    swept["n_arms"] = run("n_arms", ["tsc", "ts"], sweep={"n_arms": grown})
    depths = {"depth": values(0, 1, 3, 5, 7, 9)}
    swept["depth"] = run("depth", ["hts"], seeds=FEWER_SEEDS, sweep=depths, instance="sorted_tree", n_arms=1000)

    trend("Regret falls as the clusters' distance grows", swept["distance"], "tsc", "distance", -1)
    trend("Regret rises with the best cluster's width", swept["width"], "tsc", "width", 1)
    trend("Regret rises with the number of clusters", swept["n_clusters"], "tsc", "n_clusters", 1)
    trend("Regret rises with the best cluster's size", swept["best_cluster_size"], "tsc", "best_cluster_size", 1)
    trend("A deeper sorted tree lowers regret", swept["depth"], "hts", "depth", -1)
    growth(swept["n_arms"], sizes)

    figure, panels = style.panels(2, 3, (3.1, 2.6))
    for ax, (name, results) in zip(panels.flat, swept.items(), strict=True):
        sweep_panel(results, name, ax)
    figure.suptitle(BANDS, fontsize="medium")
    paper.save("sweeps", figure)


def growth(results, sizes):
    """The exponent b of regret ∝ (clusters + best cluster's size)^b, fitted for each seed."""
    regrets = [regret(results, agent="tsc", n_arms=n) for n in sizes]
    exponent = mean(np.polyfit(np.log(2 * np.sqrt(sizes)), np.log(regrets), 1)[0])
    paper.claim(
        "Regret grows no faster than the square root of the clusters plus the best cluster's size",
        f"exponent {exponent:.2f}, from {sizes[0]} to {sizes[-1]:,} arms",
        exponent.low <= 0.5,
    )
    many = run("many-arms", ["tsc", "ts"], sweep={"n_arms": [100, 10_000]})
    changes = {
        agent: difference(regret(many, agent=agent, n_arms=10_000), regret(many, agent=agent, n_arms=100))
        for agent in ("tsc", "ts")
    }
    paper.claim(
        "With the clusters fixed, more arms cost `tsc` far less than `ts`",
        f"from 100 to 10,000 arms `tsc` changes by {changes['tsc']:z,.0f} and `ts` by {changes['ts']:z,.0f}",
        changes["tsc"].high < changes["ts"].low / 4,
    )


comparisons()
sweeps()
