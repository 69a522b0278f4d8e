"""Four accounts of how a population agrees on signals (Spike, Stadler, Kirby and Smith 2013).

The published size has 10,000 runs in every condition. The script also runs the two-agent urn learner and the minimal
naming game. Where LEWISGYM_REFERENCE names a folder with naming_convergence.csv, every condition is compared with that
independent implementation.
"""

import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from paper import Paper, mean, median

from lewisgym.experiments.statistics import Estimate, bootstrap
from lewisgym.metrics.population import convergence
from lewisgym.plots import style
from lewisgym.plots.population import over_time, population_lexicons, share_converged

TOLERANCE = 4
"""Standard errors. Some 150 comparisons would pass 3 by chance one time in three."""
BY_EYE = 0.1
"""Medians count as alike within this share, where the paper compares curves by eye."""
OBSERVERS_OF_FIGURE_4 = "observation", "homonyms"


class Condition(NamedTuple):
    feedback: str
    population: str = "closed"
    horizon: int = 100_000
    punish: bool = False
    update_speaker: bool = False
    choice: str = "stochastic"
    production: str = "direct"
    reception: str = "direct"
    inhibit_homonyms: bool = False
    inhibit_synonyms: bool = False
    inhibition: str = "minimal"
    memory: int | None = None
    runs: int = 10_000

    def arguments(self) -> dict[str, Any]:
        named = list(self._asdict().items())
        return {"env_kwargs": dict(named[:3]), "agent_kwargs": dict(named[3:-1])}


# A condition is named by the words for what sets it apart.
WORDS: dict[str, dict[str, Any]] = {
    "plain": {},
    "negative": {"punish": True},
    "both learn": {"update_speaker": True},
    "WTA": {"choice": "wta"},
    "memory 40": {"memory": 40},
    "memory 50": {"memory": 50},
    "homonyms": {"inhibit_homonyms": True},
    "synonyms": {"inhibit_synonyms": True},
    "maximal": {"inhibition": "maximal"},
    "vertical": {"population": "vertical", "horizon": 1000},
    "in reception": {"production": "direct", "reception": "obverter"},
}
ACCOUNTS = {
    "reinforcement": {"feedback": "success"},
    "feedback": {"feedback": "corrective"},
    "observation": {"feedback": "observation"},
    "obverter": {"feedback": "observation", "production": "obverter"},
}
INHIBITIONS = ["homonyms", "homonyms, synonyms", "synonyms", "plain"]


def variants(word: str, names: list[str]) -> list[str]:
    return [f"{word}, {name}".removesuffix(", plain") for name in names]


OBSERVERS = [*INHIBITIONS, "synonyms, maximal"]
PANELS = {
    "reinforcement": {
        "the hearer learns": ["plain", "negative", "memory 40", "memory 50"],
        "both learn": ["both learn", "both learn, negative"],
    },
    "feedback": {
        "the hearer learns": [*INHIBITIONS, "homonyms, maximal", *variants("WTA", INHIBITIONS)],
        "both learn": variants("both learn", [*INHIBITIONS, "homonyms, maximal", "WTA, synonyms", "WTA"]),
    },
    "observation": {
        "closed": [*OBSERVERS, "homonyms, maximal", "homonyms, synonyms, maximal", *variants("WTA", OBSERVERS)],
        "vertical": variants("vertical", [*OBSERVERS, *variants("WTA", OBSERVERS)]),
    },
    "obverter": {
        "closed": [
            "plain",
            "memory 50",
            "WTA",
            "WTA, memory 50",
            "in reception, memory 50",
            "WTA, in reception, memory 50",
        ],
        "vertical": ["vertical", "vertical, WTA"],
    },
}


def condition(account: str, name: str) -> Condition:
    """Return a condition. One that seldom converges gets fewer runs, and one that freezes early a shorter horizon."""
    words = set(name.split(", "))
    settings = ACCOUNTS[account] | {key: value for word in words for key, value in WORDS[word].items()}
    if account in ("feedback", "observation"):
        fails = freezes = "homonyms" not in words
    else:
        fails = words <= {"plain", "both learn"} or "in reception" in words
        freezes = words == {"WTA"} or {"WTA", "in reception"} <= words
    return Condition(**{"horizon": 20_000 if freezes else 100_000, "runs": 2000 if fails else 10_000} | settings)


CONDITIONS = {
    (account, name): condition(account, name)
    for account, panels in PANELS.items()
    for names in panels.values()
    for name in names
}


def read_reference(folder: Path) -> dict[Condition, Any]:
    rows = pd.read_csv(folder / "naming_convergence.csv").itertuples()
    return {Condition(*row[1:12], None if np.isnan(row.memory) else int(row.memory), row.runs): row for row in rows}


def deviation(times: np.ndarray, row: Any) -> float:
    """Return the largest gap, in standard errors, from a reference row: in the share converged, or at a quartile."""
    sizes = 1 / len(times) + 1 / row.runs
    share = np.isfinite(times).mean()
    pooled = (share * len(times) + row.converged * row.runs) / (len(times) + row.runs)
    gaps = [abs(share - row.converged) / np.sqrt(max(pooled * (1 - pooled), sizes) * sizes)]
    for level, step in ((0.25, row.q25), (0.5, row.median), (0.75, row.q75)):
        if not np.isnan(step):
            outside = max((times < step).mean() - level, level - (times <= step).mean(), 0)
            gaps.append(outside / np.sqrt(level * (1 - level) * sizes))
    return float(max(gaps))


def populations(paper: Paper) -> dict[tuple[str, str], np.ndarray]:
    """Return each condition's convergence times. Its lexicons, which would fill a gigabyte in all, are not kept."""
    times = {}
    for key, own in CONDITIONS.items():
        seeds = paper.size(max(own.runs // 100, 60), own.runs, 10_000)
        results = paper.run(", ".join(key), "Naming-v0", "exemplar", seeds, keep=False, **own.arguments())
        times[key] = results.table.converged_at.fillna(np.inf).to_numpy()
    table = pd.DataFrame([own._asdict() | convergence(times[key]) for key, own in CONDITIONS.items()])
    table.assign(runs=list(map(len, times.values()))).to_csv(paper.out / "convergence.csv", index=False)

    for account, panels in PANELS.items():
        figure, (axes,) = style.panels(1, 2, (5.8, 3.3))
        for ax, (title, names) in zip(axes, panels.items(), strict=True):
            for index, name in enumerate(names):
                line = {"color": style.color(index), "linestyle": "--" if "WTA" in name else "-"}
                label = name.removeprefix(f"{title}, ").replace(title, "plain")
                share_converged(times[account, name], CONDITIONS[account, name].horizon, ax, label, **line)
            ax.set_title(f"{account.capitalize()}: {title}", fontsize="medium")
            style.legend(ax, loc="center left", bbox_to_anchor=(1, 0.5), fontsize="x-small")
        paper.save(account, figure)
    return times


def percent(hits: Any) -> Estimate:
    return mean(100 * np.asarray(hits, dtype=float))


def population_claims(paper: Paper, times: dict[tuple[str, str], np.ndarray]) -> None:
    def share(*key: Any) -> Estimate:
        return percent(np.isfinite(times[key]))

    def ratio(first: tuple[str, str], second: tuple[str, str]) -> Estimate:
        return bootstrap(times[first], times[second], statistic=lambda a, b: np.median(a, -1) / np.median(b, -1))

    def converge(text: str, source: str, expected: bool, account: str, *names: str) -> None:
        found = {name: share(account, name) for name in names}
        measured = "Converged: " + "; ".join(f"{name} {own:.1f}%" for name, own in found.items())
        paper.claim(
            text, source, measured, all(own.value > 95 if expected else own.value < 15 for own in found.values())
        )

    def speeds(first: tuple[str, str], second: tuple[str, str]) -> tuple[str, Estimate]:
        found = ratio(first, second)
        return f"Median steps {median(times[first]):,.0f} and {median(times[second]):,.0f}; ratio {found:.2f}", found

    def alike(text: str, source: str, first: tuple[str, str], margin: float = BY_EYE) -> None:
        measured, found = speeds(first, OBSERVERS_OF_FIGURE_4)
        paper.claim(text, source, measured, found.low <= 1 + margin and found.high >= 1 - margin)

    negative = "reinforcement", "negative"
    converge("Plain reinforcement fails to reach optimal signaling", "Comment 1", False, "reinforcement", "plain")
    game = {"feedback": "success", "threshold": 0.95, "horizon": paper.size(100_000, 1_000_000)}
    reached = paper.run("threshold", "Naming-v0", "exemplar", paper.size(4, 1000), env_kwargs=game).table
    early, late = percent(reached.converged_at <= 100_000), percent(reached.converged_at.notna())
    measured = f"{early:.1f}% by step 100,000; {late:.1f}% by {game['horizon']:,}"
    paper.claim("Few of its runs ever reach 95% accuracy", "Replication 1", measured, late.value < 15)
    names = "negative", "memory 40", "memory 50"
    converge("Punishment or a memory limit makes it converge", "Figure 1", True, "reinforcement", *names)
    measured, found = speeds(negative, ("reinforcement", "memory 40"))
    paper.claim("Punishment is faster than a memory limit", "Comment 1", measured, found.high < 1)

    names = "homonyms", "both learn, homonyms"
    converge("Corrective feedback converges whether or not the speaker learns", "Figure 2", True, "feedback", *names)
    converge("It fails unless homonyms are inhibited", "Replication 2", False, "feedback", "synonyms", "plain")

    names = "vertical", "vertical, WTA", "memory 50", "WTA, memory 50"
    converge("Obverters converge with turnover or a memory limit", "Replication 3", True, "obverter", *names)
    converge("Stochastic obverters fail with neither", "Replication 3", False, "obverter", "plain")
    converge("WTA obverters fail with neither", "Replication 3", False, "obverter", "WTA")
    converge("Obverter reception fails", "Footnote 3", False, "obverter", "in reception, memory 50")

    names = "homonyms", "vertical, homonyms"
    converge(
        "Observers who inhibit homonyms converge, with or without turnover",
        "Replication 4",
        True,
        "observation",
        *names,
    )
    names = "synonyms", "vertical"
    converge("Inhibiting synonyms, or turnover alone, is not enough", "Replication 4", False, "observation", *names)
    alike("Also inhibiting synonyms leaves the time as it is", "Figure 3", ("observation", "homonyms, synonyms"))
    alike("Choosing by WTA leaves the time as it is", "Figure 3", ("observation", "WTA, homonyms"))
    alike("Maximal and minimal inhibition take the same time", "Footnote 1", ("observation", "homonyms, maximal"), 0)

    alike("Feedback and observation take the same time", "Figure 4", ("feedback", "homonyms"))
    alike("Stochastic obverters with a memory of 50 take about as long", "Figure 4", ("obverter", "memory 50"))
    measured, found = speeds(negative, OBSERVERS_OF_FIGURE_4)
    paper.claim("Negative reinforcement takes much longer", "Figure 4", measured, found.low > 2)

    found = ratio(("obverter", "WTA, memory 50"), OBSERVERS_OF_FIGURE_4)
    paper.check(
        "Are WTA obverters with a memory of 50 as fast as observers?", f"Ratio of medians {found:.2f}", found.low <= 1
    )
    if (folder := os.environ.get("LEWISGYM_REFERENCE")) and Path(folder, "naming_convergence.csv").exists():
        rows = read_reference(Path(folder))
        gaps = [deviation(times[key], rows[own]) for key, own in CONDITIONS.items()]
        measured = f"{len(gaps)} conditions; the largest gap is {max(gaps):.1f} standard errors"
        paper.check("Do shares and quartiles match an independent implementation?", measured, max(gaps) < TOLERANCE)


def two_agents(paper: Paper) -> None:
    sizes = {"states": {str(n): {"n_states": n, "n_words": n} for n in (3, 4)}}
    rounds = {"rounds": paper.size(10_000, 1_000_000)}
    results = paper.run("urns", "Lewis-v0", "roth-erev", seeds=paper.size(4, 2000), agent_kwargs=rounds, sweep=sizes)
    for part, (expected, error) in zip(results.parts, [(10.0, 0.7), (23.6, 1.0)], strict=True):
        found = percent(part.table.mean_reward < 0.8)
        text = f"With {part.title} states, do {expected} ± {error}% of urn learners score under 0.8?"
        paper.check(text, f"{found:.1f}%", found.low - 2 * error <= expected <= found.high + 2 * error)


def minimal_game(paper: Paper) -> None:
    sizes = {"n_agents": [100, 1000]}
    results = paper.run("minimal", "MinimalNaming-v0", "minimal", seeds=paper.size(8, 2000), sweep=sizes)
    figure, (axes,) = style.panels(1, 2, (4.2, 3.1))
    for index, (part, expected) in enumerate(zip(results.parts, [(2492, 402), (49_465, 10_694)], strict=True)):
        found = mean(part.table.converged_at), mean(part.table.peak_words)
        text = "Do {:,} minimal agents agree in {:,} steps and peak at {:,} words?".format(
            part.game.n_agents, *expected
        )
        holds = all(abs(ours.value / theirs - 1) < 0.02 for ours, theirs in zip(found, expected, strict=True))
        paper.check(text, f"{found[0]:,.0f} steps; {found[1]:,.0f} words", holds)
        for ax, measure in zip(axes, ("words", "distinct_words"), strict=True):
            over_time(part.curves, measure, ax, part.title, style.color(index)).set_yscale("log")
    style.legend(axes[0])
    paper.save("minimal", figure)


def lexicons(paper: Paper) -> None:
    horizons = {"horizon": [50, 400, 2000]}
    results = paper.run("lexicons", "Naming-v0", "exemplar", 1, sweep=horizons)
    figure, axes = style.panels(len(results.parts), 1, (7.5, 1.35))
    for ax, part in zip(axes.flat, results.parts, strict=True):
        step = int(part.table.converged_at.fillna(part.labels["horizon"])[0])
        title = f"Step {step}: accuracy {part.table.success[0]:.2f}"
        population_lexicons(part.systems["speaker"][0], ax).set_title(title, fontsize="small")
    paper.save("lexicons", figure)


if __name__ == "__main__":
    paper = Paper(__file__, __doc__)
    population_claims(paper, populations(paper))
    two_agents(paper)
    minimal_game(paper)
    lexicons(paper)
