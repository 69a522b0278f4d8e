"""Chen, Futrell and Mahowald (2023), Kemp and Regier (2012): are demonstratives and kin terms efficient?

Then the question that neither paper asks: do iterated learning and communication together come closest to those
languages, as they do for color? Needs both surveys.
"""

import itertools

import numpy as np
import pandas as pd
from paper import UNCHECKED, Paper, difference, mean, median

import lewisgym
from lewisgym import datasets, metrics, plots
from lewisgym.experiments.landmarks import attested_scores
from lewisgym.games.lewis import LewisGame
from lewisgym.plots import style

paper = Paper(__file__, __doc__)
CONDITIONS = {"IL": {"communication": False}, "IL+C": {}, "C": {"transmission": False}}
EFFORT = paper.size({"generations": 1, "phase_steps": 30}, {"generations": 20})
CHEN, KEMP = f"Chen et al. (2023), {UNCHECKED}", f"Kemp and Regier (2012), {UNCHECKED}"
DOMAINS = {
    "Demonstratives": ("Demonstrative-v0", datasets.load_demonstratives),
    "Kinship": ("Kinship-v0", datasets.load_kinship),
}


class UnscaledGame(LewisGame):
    """A game whose features the networks read as they are."""

    published_units = True


def in_proportion(game: LewisGame) -> UnscaledGame:
    """Return the game with its coordinates centered and times 4, in the proportions that similarity has."""
    features = 4 * (game.features - game.features.mean(0))
    return UnscaledGame(
        game.need, game.payoff, features, game.n_words, game.meanings, states=game.states, attested=game.attested
    )


def iterate(name: str, game: LewisGame) -> pd.DataFrame:
    sweep = {"condition": CONDITIONS}
    return paper.run(name, game, "iterated", paper.size(1, 16), agent_kwargs=EFFORT, sweep=sweep).table


def sample(languages: dict) -> dict:
    """Return all of a survey's languages, or a few in a quick run."""
    return dict(list(languages.items())[:: paper.size(20, 1)])


def all_partitions(size: int) -> np.ndarray:
    """Return (partitions, size, size) every speaker that has one word for each meaning."""
    maps = [[0]]
    for _ in range(size - 1):
        maps = [[*words, word] for words in maps for word in range(max(words) + 2)]
    return np.eye(size)[maps]


def kin_costs(ego: str) -> pd.DataFrame:
    """Return the communicative cost of each system for one ego, and its mean cost with the terms shuffled."""
    need, rng = lewisgym.game("Kinship-v0", ego=ego).need, np.random.default_rng(0)
    rows = {}
    for row, language in sample(datasets.load_kinship(ego)).items():
        orders = rng.permuted(np.tile(np.arange(len(need)), (paper.size(2, 200), 1)), axis=1)
        rows[row] = (
            metrics.surprisal(need, language.speaker),
            metrics.surprisal(need, language.speaker[orders]).mean(),
        )
    return pd.DataFrame(rows, ["attested", "shuffled"]).T


games = {name: lewisgym.game(id, attested=sample(load())) for name, (id, load) in DOMAINS.items()}
humans = {name: attested_scores(game) for name, game in games.items()}

game, human = games["Demonstratives"], humans["Demonstratives"]
partitions = all_partitions(game.n_meanings)[:: paper.size(200, 1)]
possible = pd.DataFrame(metrics.efficiency(game.need, partitions, game.meanings, metrics.curve_of(game))._asdict())
possible["terms"] = partitions.any(1).sum(1)
paper.claim(
    "Demonstrative systems lie nearer to the IB limit than possible ones",
    CHEN,
    f"Mean epsilon {mean(human.epsilon)}, against {possible.epsilon.mean():.3f} for {len(possible):,} partitions",
    mean(human.epsilon).high < possible.epsilon.mean(),
)
# A quick run's sample may lack some numbers of terms.
matched = [
    (possible.epsilon[possible.terms == own.terms] >= own.epsilon - 1e-6).mean()
    for own in human[human.terms.isin(possible.terms)].itertuples()
]
paper.claim(
    "A language is at least as efficient as most partitions with as many terms",
    CHEN,
    f"A mean share of {mean(matched)}",
    mean(matched).low > 0.5,
)

costs = (kin_costs("male") + kin_costs("female")) / 2
paper.claim(
    "Kin systems cost less than their own terms shuffled",
    KEMP,
    f"Mean communicative cost {mean(costs.attested)} against {mean(costs.shuffled)} bits",
    mean(costs.shuffled - costs.attested).low > 0,
)
game, human = games["Kinship"], humans["Kinship"]
tables = game.attested.tables
shuffled = pd.concat(pd.DataFrame(metrics.controls(game, own, 10, n)["permutations"]) for n, own in enumerate(tables))
by_system = shuffled.epsilon.to_numpy().reshape(len(tables), -1).mean(1)
paper.check(
    "Do kin systems lie nearer to the IB limit than their own terms shuffled?",
    f"Mean epsilon {mean(human.epsilon)} against {mean(by_system)}",
    difference(human.epsilon, by_system).high < 0,
)

figure, axes = style.panels(2, 2, (5.4, 4.0))
controls = {"Demonstratives": ("all partitions", possible), "Kinship": ("shuffled systems", shuffled)}
for ax, (inputs, name) in zip(axes.flat, itertools.product(("standardized", "proportional"), games), strict=True):
    game, title = games[name], f"{name}, {inputs}"
    table = iterate(f"{name.lower()}-{inputs}", game if inputs == "standardized" else in_proportion(game))
    runs = {condition: table[table.condition == condition] for condition in CONDITIONS}
    plots.ib_limit(metrics.curve_of(game), ax).set_title(title)
    plots.systems_on_plane(controls[name][1], ax, controls[name][0], color="0.8", s=3, zorder=1)
    plots.systems_on_plane(humans[name], ax, f"{len(humans[name])} human systems", color="0.2", s=12)
    for index, (condition, own) in enumerate(runs.items()):
        plots.systems_on_plane(own, ax, condition, color=style.color(index))
    style.legend(ax, loc="upper left")

    complexity = {condition: median(own.complexity) for condition, own in runs.items()}
    paper.check(
        f"{title}: is IL simplest, and C most complex?",
        "Median complexity. " + "; ".join(f"{condition} {value:.2f}" for condition, value in complexity.items()),
        complexity["IL"].high < complexity["IL+C"].low and complexity["IL+C"].high < complexity["C"].low,
    )
    low, high = humans[name].complexity.min(), humans[name].complexity.max()
    inside = {condition: own.complexity.between(low - 1e-3, high + 1e-3) for condition, own in runs.items()}
    paper.check(
        f"{title}: does IL+C stay in the human range of complexity?",
        f"Runs from {low:.2f} to {high:.2f} bits. "
        + "; ".join(f"{condition} {own.sum()} of {len(own)}" for condition, own in inside.items()),
        inside["IL+C"].mean() >= 0.9,
    )
    paper.check(
        f"{title}: is IL+C as efficient as human languages?",
        "Mean epsilon. "
        + "; ".join(f"{who} {mean(own.epsilon)}" for who, own in (runs | {"people": humans[name]}).items()),
        difference(runs["IL+C"].epsilon, humans[name].epsilon).low <= 0,
    )
    paper.check(
        f"{title}: is IL+C the most human-like of the three?",
        "Mean least gNID to a language. "
        + "; ".join(f"{condition} {mean(own.human_likeness)}" for condition, own in runs.items()),
        all(difference(runs["IL+C"].human_likeness, runs[other].human_likeness).high < 0 for other in ("IL", "C")),
    )
paper.save("planes", figure)
