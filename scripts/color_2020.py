"""Kågebäck, Carlsson, Dubhashi and Sayeed (2020): color terms that emerge by reinforcement learning.

Needs the World Color Survey. The published size adds the continuous channel at every level of noise.
"""

import itertools

import numpy as np
import pandas as pd
from paper import Paper, difference, mean

import lewisgym
from lewisgym import metrics, plots
from lewisgym.experiments.pictures.color import merged_scores, survey_maps
from lewisgym.plots import style

paper = Paper(__file__, __doc__)
game = lewisgym.game("Color-v0")
ALL_NOISES = [2**power for power in range(10)]


def train(channel: str, noises: list[int]) -> pd.DataFrame:
    results = paper.run(
        channel,
        "Color-v0",
        "reinforce",
        seeds=paper.size(4, 32),
        env_kwargs={"n_words": 50, "channel": channel, "channel_noise": 0.1},
        agent_kwargs={"preset": "2020", "steps": paper.size(100, 20_000)},
        sweep={"perception_noise": noises},
    )
    maps = np.concatenate([metrics.mode_map(part.systems["speaker"]) for part in results.parts])
    return pd.DataFrame(merged_scores(game, maps)).assign(
        noise=results.table.perception_noise, words=results.table.terms
    )


def agreement(maps: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """For each map, its mean adjusted Rand index with the other maps that have as many terms."""
    peers = {terms: np.stack(group) for terms, group in others.groupby("terms")["map"]}
    indices = (
        metrics.adjusted_rand_index(row.map, peers[row.terms]) for row in maps.itertuples() if row.terms in peers
    )
    # A map's agreement with itself is exactly 1, and says nothing.
    return np.array([index[index < 1].mean() for index in indices if (index < 1).any()])


human = pd.DataFrame(merged_scores(game, survey_maps()))
learned = {"discrete": train("discrete", paper.size([1, 64], [1, 8, 40, 128, 512], ALL_NOISES))}
if not paper.options.quick:
    learned["continuous"] = train("continuous", paper.size([], [40], ALL_NOISES))
counts = np.arange(3, 12)
frontier = pd.DataFrame(merged_scores(game, np.stack([metrics.frontier_map(game.payoff, count) for count in counts])))
rng = np.random.default_rng(0)
chance = pd.DataFrame(merged_scores(game, rng.integers(counts.repeat(20)[:, None], size=(20 * len(counts), 330))))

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
shown = sorted(set(discrete.terms) & set(human.terms))[:6] or [3]
figure, axes = style.panels(len(shown), 3, (4.0, 1.35))
for row, terms in zip(axes, shown, strict=True):
    for ax, (label, table) in zip(
        row, {"human": human, "learned": discrete, "frontier": frontier}.items(), strict=True
    ):
        if len(maps := table[table.terms == terms]["map"]):
            consensus = metrics.consensus_map(np.stack(maps), terms)
            plots.mode_map(consensus, ax).set_title(f"{label}: {terms} terms, n = {len(maps)}", fontsize="small")
paper.save("consensus", figure)

by_noise = {noise: group.words for noise, group in discrete.groupby("noise")}
fall = difference(by_noise[min(by_noise)], by_noise[max(by_noise)])
rises = [b for a, b in itertools.pairwise(by_noise) if difference(by_noise[b], by_noise[a]).low > 0]
listing = "; ".join(f"{noise}: {mean(words):.1f}" for noise, words in by_noise.items())
paper.claim("More perception noise gives fewer words", f"Mean words by noise. {listing}", fall.low > 0 and not rises)

for channel, table in learned.items():
    table = table[table.terms.isin(human.terms)]
    if len(table) < 2:
        continue
    for measure, spec in (("kl_loss", ".3f"), ("well_formedness", ",.0f")):
        typical, spread = human.groupby("terms")[measure].mean(), human.groupby("terms")[measure].std().mean()
        gap = mean(table[measure] - table.terms.map(typical))
        paper.claim(
            f"Maps from the {channel} channel match the survey's `{measure}`",
            f"Learned minus human at equal terms: {gap:{spec}} over {len(table)} runs; "
            f"languages differ by {spread:{spec}} (standard deviation)",
            max(abs(gap.low), abs(gap.high)) < spread,
        )
    with_humans, among_humans = agreement(table, human), agreement(human[human.terms.isin(table.terms)], human)
    paper.claim(
        f"Maps from the {channel} channel agree with human maps as those do with each other",
        f"Adjusted Rand index {mean(with_humans):.2f} against {mean(among_humans):.2f}",
        difference(with_humans, among_humans).high >= 0,
    )
