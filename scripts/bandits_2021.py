"""Carlsson, Dubhashi and Johansson (2021): Thompson sampling for bandits with clustered arms."""

import itertools

import numpy as np
from paper import Paper, difference, mean, thesis

from lewisgym.experiments.pictures.bandits import BANDS, regret_panel, sweep_panel
from lewisgym.plots import style

paper = Paper(__file__, __doc__)
SEEDS = paper.size(20, 200, 50)
FEWER_SEEDS = paper.size(4, 100, 25)
CLUSTERED = "ClusteredBandit-v0"
BOUND = thesis("4.5") + ", from bound 4.5.1"


def run(name, agents, id=CLUSTERED, seeds=SEEDS, sweep=None, **arguments):
    return paper.run(name, id, agents, seeds, env_kwargs=arguments, sweep=sweep)


def regret(results, **labels):
    return results.select(**labels).table["regret"].to_numpy()


def beats(results, better, *worse):
    """Return the regrets, and whether one agent's is lower. Agents with one seed share an instance, and are paired."""
    ours = regret(results, agent=better)
    leads = {other: mean(regret(results, agent=other) - ours) for other in worse}
    others = "; ".join(
        f"`{other}` {regret(results, agent=other).mean():,.0f}, more by {lead:z,.0f}" for other, lead in leads.items()
    )
    return f"`{better}` {mean(ours):,.0f}; {others}", all(lead.low > 0 for lead in leads.values())


def trend(results, agent, swept, direction):
    """Return the regrets, and whether they go this way from the first value to the last, and never clearly back."""
    parts = results.select(agent=agent).parts
    samples = [part.table["regret"] for part in parts]
    change = difference(samples[-1], samples[0])
    steps = [difference(direction * later, direction * earlier) for earlier, later in itertools.pairwise(samples)]
    values = ", ".join(f"{part.table['regret'].mean():,.0f} at {part.labels[swept]:,}" for part in parts)
    holds = min(direction * change.low, direction * change.high) > 0 and all(step.high > 0 for step in steps)
    return f"`{agent}` {values}; change {change:z,.0f}", holds


def comparisons():
    kmeans = {"instance": "kmeans", "n_arms": 1000, "n_clusters": 32}
    deep = {"instance": "kmeans", "n_arms": paper.size(1000, 5000), "n_clusters": 15, "depth": 2, "horizon": 5000}
    smaller = paper.size({"n_arms": 100, "n_clusters": 10, "horizon": 500}, {})
    dominance = run("dominance", ["tsc", "ts"])
    flat = run("kmeans", ["tsc", "ts", "ucbc", "ucb1", "tsmax"], seeds=paper.size(4, SEEDS), **kmeans)
    tree = run("kmeans-tree", ["hts", "uct"], seeds=FEWER_SEEDS, **deep)
    linear = run("contextual", ["lintsc", "lints", "linucbc", "linucb"], "ContextualBandit-v0", FEWER_SEEDS, **smaller)

    paper.claim(
        "With 1,000 arms in 32 clusters, `tsc` has less regret than all four baselines",
        thesis("4.5", "4.13"),
        *beats(flat, "tsc", "ts", "ucbc", "ucb1", "tsmax"),
    )
    paper.claim(
        "Where clusters are well separated, `tsc` improves on `ts`", thesis("4.5"), *beats(dominance, "tsc", "ts")
    )
    (part,) = dominance.select(agent="tsc").parts
    bound = mean(part.systems["cluster_term"] * np.log(part.curves.step.max()))
    paper.claim(
        "There, its regret is bounded by a term for each cluster and for each arm of the best one",
        thesis("4.5"),
        f"Regret {mean(part.table.regret):,.0f}; the bound's leading term is {bound:,.0f}",
        mean(part.table.regret).high < bound.low,
    )
    paper.check("On a k-means tree, does `hts` beat `uct`?", *beats(tree, "hts", "uct"))
    paper.check(
        "With contexts, does `lintsc` beat agents that ignore clusters?", *beats(linear, "lintsc", "lints", "linucb")
    )
    paper.check("Do clusters help `linucb` too?", *beats(linear, "linucbc", "linucb"))
    paper.check("Does `lintsc` beat `linucbc`?", *beats(linear, "lintsc", "linucbc"))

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
    sizes = paper.size([25, 100], [25, 100, 400, 900, 1600])
    grown = {n: {"n_arms": n, "n_clusters": round(n**0.5), "best_cluster_size": round(n**0.5)} for n in sizes}
    swept["n_arms"] = run("n_arms", ["tsc", "ts"], sweep={"n_arms": grown})
    depths = {"depth": values(0, 1, 3, 5, 7, 9)}
    swept["depth"] = run("depth", ["hts"], seeds=FEWER_SEEDS, sweep=depths, instance="sorted_tree", n_arms=1000)

    paper.claim("Fewer clusters mean less regret", BOUND, *trend(swept["n_clusters"], "tsc", "n_clusters", 1))
    paper.claim(
        "A smaller best cluster means less regret",
        BOUND,
        *trend(swept["best_cluster_size"], "tsc", "best_cluster_size", 1),
    )
    paper.check("Does regret fall as the clusters move apart?", *trend(swept["distance"], "tsc", "distance", -1))
    paper.check("Does regret keep rising with the best cluster's width?", *trend(swept["width"], "tsc", "width", 1))
    paper.check("Does a deeper sorted tree lower regret?", *trend(swept["depth"], "hts", "depth", -1))
    growth(swept["n_arms"], sizes)

    figure, panels = style.panels(2, 3, (3.1, 2.6))
    for ax, (name, results) in zip(panels.flat, swept.items(), strict=True):
        sweep_panel(results, name, ax)
    figure.suptitle(BANDS, fontsize="medium")
    paper.save("sweeps", figure)


def growth(results, sizes):
    """Fit the exponent b of regret ∝ (clusters + best cluster's size)^b for each seed."""
    regrets = [regret(results, agent="tsc", n_arms=n) for n in sizes]
    exponent = mean(np.polyfit(np.log(2 * np.sqrt(sizes)), np.log(regrets), 1)[0])
    paper.check(
        "Does regret grow no faster than the square root of the clusters plus the best cluster's size?",
        f"The exponent is {exponent:.2f}, from {sizes[0]} to {sizes[-1]:,} arms",
        exponent.low <= 0.5,
    )


def many_arms():
    most = paper.size(1000, 10_000)
    many = run("many-arms", ["tsc", "ts"], sweep={"n_arms": [100, most]})
    changes = {
        agent: difference(regret(many, agent=agent, n_arms=most), regret(many, agent=agent, n_arms=100))
        for agent in ("tsc", "ts")
    }
    paper.claim(
        "The number of arms drives the regret of `ts`, and not that of `tsc`",
        BOUND,
        f"From 100 to {most:,} arms `tsc` changes by {changes['tsc']:z,.0f} and `ts` by {changes['ts']:z,.0f}",
        changes["tsc"].high < changes["ts"].low / 4,
    )


def even_splits():
    """Split 100 arms into clusters of one size, for which the square root is 10."""
    counts = paper.size([2, 10, 50], [2, 5, 10, 20, 50])
    splits = {count: {"n_clusters": count, "best_cluster_size": 100 // count} for count in counts}
    results = run("splits", ["tsc", "ts"], sweep={"split": splits})
    gains = {n: regret(results, agent="ts", split=n) - regret(results, agent="tsc", split=n) for n in counts}
    paper.claim(
        "`tsc` gains most over `ts` when N arms are split into about √N clusters",
        BOUND,
        "Its gain with 100 arms, by clusters: " + ", ".join(f"{mean(own):z,.0f} at {n}" for n, own in gains.items()),
        all(difference(gains[10], own).high >= 0 for own in gains.values()),
    )


if __name__ == "__main__":
    for experiment in (comparisons, sweeps, many_arms, even_splits):
        experiment()
