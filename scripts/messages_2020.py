"""Seven claims about messages of several symbols, from Ren et al. (2020), Chaabouni et al. (2019, 2020) and others."""

import itertools
from pathlib import Path
from typing import Any

import numpy as np
from paper import Paper, difference, mean
from PIL import Image, ImageDraw
from scipy import stats

import lewisgym
from lewisgym.experiments.pictures import message
from lewisgym.experiments.statistics import bootstrap

paper = Paper(__file__, __doc__)
SEEDS = paper.size(2, 16)


def run(name: str, agent: str, rules: dict[str, Any], settings: dict[str, Any], sweep: Any = None) -> lewisgym.Results:
    arguments = {"seeds": SEEDS, "env_kwargs": rules, "agent_kwargs": settings, "sweep": sweep}
    if paper.options.quick:  # Each folder's report would take longer than its runs.
        return lewisgym.run("Message-v0", agent, workers=1, progress=False, **arguments)
    return paper.run(name, "Message-v0", agent, **arguments)


def reinforce(name: str, rules: dict[str, Any], steps: int, sweep: Any = None, **settings: Any) -> lewisgym.Results:
    return run(name, "reinforce", rules, {"steps": paper.size(2, steps), **settings}, sweep)


def correlation(first: Any, second: Any) -> Any:
    """Return Spearman's correlation over runs, whose interval resamples whole runs. A constant's is 0."""
    columns = np.array([first, second])

    def spearman(runs: np.ndarray) -> np.ndarray:
        ranks = stats.rankdata(columns[:, runs.astype(int)], axis=-1)
        x, y = ranks - ranks.mean(-1, keepdims=True)
        return (x * y).sum(-1) / np.sqrt((x * x).sum(-1) * (y * y).sum(-1)).clip(1e-12)

    return bootstrap(np.arange(len(first)), statistic=spearman)


def iterated_learning() -> None:
    rules = {"n_attributes": 2, "n_values": 8, "n_symbols": 16, "max_length": 2, "holdout": 0.125}
    settings = paper.size({"generations": 2, "phase_steps": 10, "imitation_steps": 5, "listener_steps": 5}, {})
    eased = {"ease_of_learning": True}
    conditions = {"both": eased, "play": {"transmission": False, **eased}, "transmission": {"communication": False}}
    results = run("iterated", "iterated", rules, settings, {"pressure": conditions})
    paper.save("messages-topsim", message.structure_over_time(results))
    both, play, transmission = (results.select(pressure=name).table for name in conditions)
    first = results.select(pressure="both").curves.query("generation == 1").topsim

    paper.claim(
        "1. Iterated learning raises `topsim`",
        f"from {mean(first)} to {mean(both.topsim)}; without transmission {mean(play.topsim)}",
        min(difference(both.topsim, first).low, difference(both.topsim, play.topsim).low) > 0,
    )
    paper.claim("1. It reaches nearly 1", f"best seed {both.topsim.max():.3f}", both.topsim.mean() > 0.95)
    paper.claim(
        "1. It helps on held-out meanings",
        f"`holdout_success` {mean(both.holdout_success)} against {mean(play.holdout_success)}",
        difference(both.holdout_success, play.holdout_success).low > 0,
    )
    paper.claim(
        "2. Transmission alone gives a degenerate language",
        f"`ambiguity` {mean(transmission.ambiguity)}; with play too {mean(both.ambiguity)}",
        difference(transmission.ambiguity, both.ambiguity).low > 0 and transmission.ambiguity.mean() > 0.5,
    )
    rank = correlation([*both.topsim, *play.topsim], [*both.ease_of_learning, *play.ease_of_learning])
    paper.claim(
        "3. Compositional languages are easier to learn",
        f"ease {mean(both.ease_of_learning)} against {mean(play.ease_of_learning)}; correlation with `topsim` {rank}",
        difference(both.ease_of_learning, play.ease_of_learning).low > 0 and rank.low > 0,
    )


def generalization() -> None:
    small = reinforce("world-25", {"n_attributes": 2, "holdout": 0.2}, 2000).table
    usual = reinforce("world-125", {}, 2000).table
    rules = {"n_attributes": 4, "n_symbols": 20, "max_length": 5}
    large = reinforce("world-625", rules, 3000, learning_rate=0.005).table
    held_out = [table.holdout_success for table in (small, usual, large)]
    paper.claim(
        "4. Larger worlds generalize",
        "`holdout_success` {} with 25 meanings, {} with 125, {} with 625".format(*map(mean, held_out)),
        all(difference(more, fewer).low > 0 for fewer, more in itertools.pairwise(held_out)),
    )
    rank = correlation(usual.posdis, usual.holdout_success)
    paper.claim(
        "4. They do so without compositionality",
        f"`posdis` {mean(large.posdis)} with 625 and {mean(usual.posdis)} with 125, where its correlation with "
        f"`holdout_success` is {rank}",
        mean(large.posdis).high < 0.3 < mean(large.holdout_success).low and rank.low <= 0,
    )


def lengths() -> None:
    rules = {"n_values": [30], "need": "zipf", "holdout": 0, "n_symbols": 5, "max_length": 8, "variable_length": True}
    results = reinforce("lengths", rules, 3000, sweep={"length_cost": [0, 0.2]})
    paper.save("messages-lengths", message.lengths(results))
    free, costly = (results.select(length_cost=cost).table for cost in (0, 0.2))
    paper.claim(
        "5. Messages are needlessly long",
        f"`mean_length` {mean(free.mean_length)}; optimum {free.optimal_length.iloc[0]:.2f}",
        mean(free.mean_length).low > 2 * free.optimal_length.iloc[0],
    )
    paper.claim(
        "5. Frequent meanings get longer messages",
        f"`length_correlation` {mean(free.length_correlation)}",
        mean(free.length_correlation).low > 0,
    )
    paper.claim(
        "5. A cost shortens them",
        f"`mean_length` {mean(costly.mean_length)}; `success` {mean(costly.success)} instead of {mean(free.success)}",
        difference(free.mean_length, costly.mean_length).low > 0,
    )
    paper.claim(
        "5. With a cost, frequent meanings get shorter messages",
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
    table = reinforce("pictures", {"features": features, "context_size": 5}, 1000).table
    paper.claim(
        "6. Image features suffice",
        f"`success` {mean(table.success)}, and {mean(table.holdout_success)} held out; chance is 0.2",
        mean(table.holdout_success).low > 0.8,
    )


def populations() -> None:
    results = reinforce(
        "populations",
        dict.fromkeys(["n_speakers", "n_listeners"], paper.size(2, 4)),
        1000,
        sweep={"mixing": [True, False]},
    )
    mixed, isolated = (results.select(mixing=mixing).table for mixing in (True, False))
    paper.claim(
        "7. Mixing pairs understand one another",
        f"`cross_play` {mean(mixed.cross_play)}; isolated pairs {mean(isolated.cross_play)}",
        mean(mixed.cross_play).low > 0.9,
    )
    paper.claim(
        "7. Their languages converge",
        f"`synchronization` {mean(mixed.synchronization)}; isolated pairs {mean(isolated.synchronization)}",
        difference(mixed.synchronization, isolated.synchronization).low > 0,
    )


if __name__ == "__main__":
    for claims in (iterated_learning, generalization, lengths, pictures, populations):
        claims()
