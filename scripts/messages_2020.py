"""Seven claims about messages of several symbols, from Ren et al. (2020), Chaabouni et al. (2019, 2020) and others."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from paper import UNCHECKED, Paper, correlation, difference, mean
from PIL import Image, ImageDraw

import lewisgym
from lewisgym.experiments.pictures import message

paper = Paper(__file__, __doc__)
SEEDS = paper.size(2, 16)
REN, KIRBY, CHAABOUNI_2019, CHAABOUNI_2020, LAZARIDOU = (
    f"{source}, {UNCHECKED}"
    for source in (
        "Ren et al. (2020)",
        "Kirby et al. (2015)",
        "Chaabouni et al. (2019)",
        "Chaabouni et al. (2020)",
        "Lazaridou et al. (2017, 2018)",
    )
)


def run(name: str, agent: str, rules: dict[str, Any], settings: dict[str, Any], sweep: Any = None) -> lewisgym.Results:
    return paper.run(name, "Message-v0", agent, SEEDS, env_kwargs=rules, agent_kwargs=settings, sweep=sweep)


def reinforce(name: str, rules: dict[str, Any], steps: int, sweep: Any = None, **settings: Any) -> lewisgym.Results:
    return run(name, "reinforce", rules, {"steps": steps, **settings}, sweep)


def iterated_learning() -> None:
    rules = {"n_attributes": 2, "n_values": 8, "n_symbols": 16, "max_length": 2, "holdout": 0.125}
    settings = paper.size({"generations": 8, "phase_steps": 300}, {})
    eased = {"ease_of_learning": True}
    conditions = {"both": eased, "play": {"transmission": False, **eased}, "transmission": {"communication": False}}
    results = run("iterated", "iterated", rules, settings, {"pressure": conditions})
    paper.save("messages-topsim", message.structure_over_time(results))
    both, play, transmission = (results.select(pressure=name).table for name in conditions)
    first = results.select(pressure="both").curves.query("generation == 1").topsim

    paper.claim(
        "Iterated learning raises `topsim`",
        REN,
        f"From {mean(first)} to {mean(both.topsim)}; without transmission {mean(play.topsim)}",
        min(difference(both.topsim, first).low, difference(both.topsim, play.topsim).low) > 0,
    )
    paper.check(
        "Are 20 generations enough for a `topsim` of nearly 1?",
        f"The best seed has {both.topsim.max():.3f}",
        both.topsim.mean() > 0.95,
    )
    paper.check(
        "Does iterated learning help on held-out meanings?",
        f"`holdout_success` {mean(both.holdout_success)} against {mean(play.holdout_success)}",
        difference(both.holdout_success, play.holdout_success).low > 0,
    )
    paper.claim(
        "Transmission alone gives a degenerate language",
        KIRBY,
        f"`ambiguity` {mean(transmission.ambiguity)}; with play too {mean(both.ambiguity)}",
        difference(transmission.ambiguity, both.ambiguity).low > 0 and transmission.ambiguity.mean() > 0.5,
    )
    rank = correlation([*both.topsim, *play.topsim], [*both.ease_of_learning, *play.ease_of_learning], ranks=True)
    paper.claim(
        "Compositional languages are easier to learn",
        CHAABOUNI_2020,
        f"Ease {mean(both.ease_of_learning)} against {mean(play.ease_of_learning)}; correlation with `topsim` {rank}",
        difference(both.ease_of_learning, play.ease_of_learning).low > 0 and rank.low > 0,
    )


def generalization() -> None:
    small = reinforce("world-25", {"n_attributes": 2, "holdout": 0.2}, paper.size(2, 2000)).table
    usual = reinforce("world-125", {}, paper.size(2, 2000)).table
    rules = {"n_attributes": 4, "n_symbols": 20, "max_length": 5}
    large = reinforce("world-625", rules, paper.size(2, 3000), learning_rate=0.005).table
    held_out = [table.holdout_success for table in (small, usual, large)]
    paper.claim(
        "Agents generalize better in larger worlds",
        CHAABOUNI_2020,
        "`holdout_success` {} with 25 meanings, {} with 125, {} with 625".format(*map(mean, held_out)),
        all(difference(more, fewer).low > 0 for fewer, more in itertools.pairwise(held_out)),
    )
    rank = correlation(usual.posdis, usual.holdout_success, ranks=True)
    paper.claim(
        "They generalize without a compositional language",
        CHAABOUNI_2020,
        f"`posdis` {mean(large.posdis)} with 625 and {mean(usual.posdis)} with 125, where its correlation with "
        f"`holdout_success` is {rank}",
        mean(large.posdis).high < 0.3 < mean(large.holdout_success).low and rank.low <= 0,
    )


def lengths() -> None:
    rules = {"n_values": [30], "need": "zipf", "holdout": 0, "n_symbols": 5, "max_length": 8, "variable_length": True}
    results = reinforce("lengths", rules, paper.size(200, 3000), sweep={"length_cost": [0, 0.2]})
    paper.save("messages-lengths", message.lengths(results))
    free, costly = (results.select(length_cost=cost).table for cost in (0, 0.2))
    paper.claim(
        "Messages are needlessly long",
        CHAABOUNI_2019,
        f"`mean_length` {mean(free.mean_length)}; optimum {free.optimal_length.iloc[0]:.2f}",
        mean(free.mean_length).low > 2 * free.optimal_length.iloc[0],
    )
    paper.claim(
        "Frequent meanings get longer messages",
        CHAABOUNI_2019,
        f"`length_correlation` {mean(free.length_correlation)}",
        mean(free.length_correlation).low > 0,
    )
    paper.claim(
        "A cost for each symbol shortens the messages",
        CHAABOUNI_2019,
        f"`mean_length` {mean(costly.mean_length)}; `success` {mean(costly.success)} instead of {mean(free.success)}",
        difference(free.mean_length, costly.mean_length).low > 0,
    )
    paper.check(
        "With that cost, do frequent meanings get shorter messages?",
        f"`length_correlation` {mean(costly.length_correlation)}",
        mean(costly.length_correlation).high < 0,
    )


def draw_shapes(folder: Path) -> None:
    """Draw 216 pictures: 6 polygons in 6 colors and 6 sizes."""
    folder.mkdir(exist_ok=True)
    colors = ("red", "green", "blue", "gold", "purple", "black")
    for corners, color, radius in itertools.product((3, 4, 5, 6, 8, 60), colors, range(25, 101, 15)):
        picture = Image.new("RGB", (224, 224), "white")
        ImageDraw.Draw(picture).regular_polygon((112, 112, radius), corners, fill=color)
        picture.save(folder / f"{corners}-{color}-{radius}.png")


def pictures() -> None:
    if paper.options.quick:  # It downloads nothing.
        features = np.random.default_rng(0).normal(size=(30, 4))
    elif (stored := paper.out / "embeddings.npy").exists():
        features = np.load(stored)
    else:
        draw_shapes(paper.out / "shapes")
        np.save(stored, features := lewisgym.datasets.embed_pictures(paper.out / "shapes").to_numpy())
    table = reinforce("pictures", {"features": features, "context_size": 5}, paper.size(2, 1000)).table
    paper.claim(
        "Agents can learn to refer to pictures from their features",
        LAZARIDOU,
        f"`success` {mean(table.success)}, and {mean(table.holdout_success)} held out; chance is 0.2",
        mean(table.holdout_success).low > 0.8,
    )


def populations() -> None:
    results = reinforce(
        "populations",
        dict.fromkeys(["n_speakers", "n_listeners"], paper.size(2, 4)),
        paper.size(2, 1000),
        sweep={"mixing": [True, False]},
    )
    mixed, isolated = (results.select(mixing=mixing).table for mixing in (True, False))
    paper.check(
        "Do pairs that mix come to understand one another?",
        f"`cross_play` {mean(mixed.cross_play)}; isolated pairs {mean(isolated.cross_play)}",
        mean(mixed.cross_play).low > 0.9,
    )
    paper.check(
        "Do their languages converge?",
        f"`synchronization` {mean(mixed.synchronization)}; isolated pairs {mean(isolated.synchronization)}",
        difference(mixed.synchronization, isolated.synchronization).low > 0,
    )


if __name__ == "__main__":
    for claims in (iterated_learning, generalization, lengths, pictures, populations):
        claims()
