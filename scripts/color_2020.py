"""Kågebäck, Carlsson, Dubhashi and Sayeed (2020): color terms that emerge by reinforcement learning.

Needs the World Color Survey. The published size has both channels at ten levels of noise, from 1 to 512.
"""

import itertools
from typing import Any

import numpy as np
import pandas as pd
from paper import Paper, correlation, difference, mean, thesis

import lewisgym
from lewisgym import metrics, plots
from lewisgym.experiments.pictures.color import merged_scores, survey_maps
from lewisgym.plots import style

paper = Paper(__file__, __doc__)
game = lewisgym.game("Color-v0")
ALL_NOISES = [2**power for power in range(10)]
SEEDS = paper.size(5, 16)
STEPS = paper.size(8000, 20_000)


def train(name: str, channel: str, seeds: int, steps: int, **sweep: Any) -> lewisgym.Results:
    rules = {"n_words": 50, "channel": channel, "channel_noise": 0.1, "perception_noise": 40}
    rules = {argument: value for argument, value in rules.items() if argument not in sweep}
    settings = {"preset": "2020", "steps": steps}
    return paper.run(name, "Color-v0", "reinforce", seeds, env_kwargs=rules, agent_kwargs=settings, sweep=sweep)


def maps_by_noise(channel: str, noises: list[int]) -> pd.DataFrame:
    results = train(channel, channel, SEEDS, STEPS, perception_noise=noises)
    maps = np.concatenate([metrics.mode_map(part.systems["speaker"]) for part in results.parts])
    return pd.DataFrame(merged_scores(game, maps)).assign(
        noise=results.table.perception_noise, words=results.table.terms
    )


def agreement(maps: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Return for each map its mean adjusted Rand index with the other maps that have as many terms."""
    peers = {terms: np.stack(group) for terms, group in others.groupby("terms")["map"]}
    indices = (
        metrics.adjusted_rand_index(row.map, peers[row.terms]) for row in maps.itertuples() if row.terms in peers
    )
    # A map's agreement with itself is exactly 1, and says nothing.
    return np.array([index[index < 1].mean() for index in indices if (index < 1).any()])


human = pd.DataFrame(merged_scores(game, survey_maps()))
learned = {"discrete": maps_by_noise("discrete", paper.size([8, 512], [1, 8, 40, 128, 512], ALL_NOISES))}
if not paper.options.quick:
    learned["continuous"] = maps_by_noise("continuous", paper.size([], [40], ALL_NOISES))
counts = np.arange(3, 12)
best = [metrics.frontier_map(game.payoff, count, **paper.size({"restarts": 10}, {})) for count in counts]
frontier = pd.DataFrame(merged_scores(game, np.stack(best)))
repeated = counts.repeat(paper.size(3, 20))
shuffled = np.random.default_rng(0).integers(repeated[:, None], size=(len(repeated), game.n_meanings))
chance = pd.DataFrame(merged_scores(game, shuffled))

figure, axes = style.panels(1, 3, (4.4, 3.6))
for ax, measure in zip(axes.flat, ("kl_loss", "well_formedness"), strict=False):
    for label, table, color in (("frontier", frontier, "black"), ("random", chance, "0.8"), ("human", human, "0.5")):
        plots.by_terms(table, measure, ax, label, color=color)
    for index, (channel, table) in enumerate(learned.items()):
        plots.by_terms(table, measure, ax, f"{channel} channel", color=style.color(index))
style.legend(axes[0, 1], loc="lower right")
for index, table in enumerate(learned.values()):
    words = table.groupby("noise").words
    style.axes(axes[0, 2]).errorbar(words.mean().index, words.mean(), words.std(), marker="o", color=style.color(index))
axes[0, 2].set(xscale="log", xlabel="perception noise (standard deviation)", ylabel="words in use")
paper.save("efficiency", figure)

discrete = learned["discrete"]
shown = sorted(set(discrete.terms) & set(human.terms))[: paper.size(1, 6)]
figure, axes = style.panels(len(shown), 3, (4.0, 1.35))
for row, terms in zip(axes, shown, strict=True):
    for ax, (label, table) in zip(
        row, {"human": human, "learned": discrete, "frontier": frontier}.items(), strict=True
    ):
        if len(maps := table[table.terms == terms]["map"]):
            consensus = metrics.consensus_map(np.stack(maps), terms)
            plots.mode_map(consensus, ax).set_title(f"{label}: {terms} terms, n = {len(maps)}", fontsize="small")
paper.save("consensus", figure)


def beyond(table: pd.DataFrame, others: pd.DataFrame, measure: str) -> pd.Series:
    """Return each map's measure, less the mean of the other maps that have as many terms."""
    return (table[measure] - table.terms.map(others.groupby("terms")[measure].mean())).dropna()


def way_to_chance(table: pd.DataFrame) -> pd.Series:
    """Return each map's KL loss on a scale from the frontier's, at 0, to that of random maps, at 1."""
    above, below = beyond(table, frontier, "kl_loss"), -beyond(table, chance, "kl_loss")
    return (above / (above + below)).dropna()


for channel, runs in learned.items():
    table, maps = runs[runs.terms.isin(human.terms)], f"maps from the {channel} channel"
    excess = mean(beyond(table, human, "kl_loss"))
    paper.claim(
        f"Learned {maps} are as efficient as human ones",
        thesis("4.1", "4.2"),
        f"KL loss less the survey's at equal terms: {excess} bits, over {len(table)} runs",
        excess.low <= 0,
    )
    ways = mean(way_to_chance(table)), mean(way_to_chance(human))
    paper.claim(
        f"Both human maps and {maps} lie near the frontier, and far from random maps",
        thesis("4.1", "4.2"),
        "Share of the way from the frontier to random maps: learned {:.2f}, human {:.2f}".format(*ways),
        max(way.value for way in ways) < 1 / 3,
    )
    with_humans, by_chance = mean(agreement(table, human)), mean(agreement(chance, human))
    paper.claim(
        f"Learned {maps} bear some likeness to human ones",
        thesis("4.1", "4.3"),
        f"Adjusted Rand index with human maps {with_humans:.2f}; that of random maps is {by_chance:z.2f}",
        with_humans.value > 0.1 and with_humans.low > by_chance.high,
    )
    words = {noise: group.words for noise, group in runs.groupby("noise")}
    if len(words) > 1:
        fall = correlation(runs.noise, runs.words)
        listing = ", ".join(f"{own.mean():.1f} at {noise}" for noise, own in words.items())
        paper.claim(
            f"On the {channel} channel, noise in perception goes strongly with fewer words",
            thesis("4.1"),
            f"Correlation {fall:.2f}; mean words {listing}",
            fall.value < -0.5 and fall.high < 0,
        )
        steps = {b: difference(words[a], words[b]) for a, b in itertools.pairwise(words)}
        falls = [str(noise) for noise, step in steps.items() if step.low > 0]
        paper.check(
            f"On the {channel} channel, does every step up in noise take words away?",
            f"The count clearly falls at the steps to {', '.join(falls) or 'no level'}",
            len(falls) == len(steps),
        )
    for measure, spec in (("kl_loss", ".3f"), ("well_formedness", ",.0f")):
        gap, spread = mean(beyond(table, human, measure)), human.groupby("terms")[measure].std().mean()
        paper.check(
            f"Is the `{measure}` of {maps} within the spread of the languages?",
            f"Learned less human at equal terms: {gap:{spec}}; the languages' standard deviation is {spread:{spec}}",
            max(abs(gap.low), abs(gap.high)) < spread,
        )
    among_humans = mean(agreement(human[human.terms.isin(table.terms)], human))
    paper.check(
        f"Do {maps} agree with human maps as well as those do with each other?",
        f"Adjusted Rand index {with_humans:.2f} against {among_humans:.2f}",
        with_humans.high >= among_humans.low,
    )

results = train("channel-noise", "continuous", paper.size(1, 6), paper.size(10, STEPS), channel_noise=[0, 0.1, 1])
peaks = {part.labels["channel_noise"]: part.systems["speaker"].max(-1).mean(-1) for part in results.parts}
paper.claim(
    "Noise on the continuous channel pushes the messages toward discrete words",
    thesis("4.1"),
    "Mean weight of a message's largest entry: " + ", ".join(f"{mean(own)} at {noise}" for noise, own in peaks.items()),
    difference(peaks[1], peaks[0]).low > 0,
)
