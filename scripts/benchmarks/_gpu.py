"""The rows of `scripts/gpu.py`. Each is a function of a device that returns the seconds for one unit of its work."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import nn

import lewisgym
from lewisgym import metrics
from lewisgym.arrays import place

CONDITIONS = {"IL": {"communication": False}, "C": {"transmission": False}, "IL+C": {}}
RUNS_PER_CONDITION = 900
"""The published experiment has 100 seeds for each of 9 vocabularies."""


def clock(work: Callable[[], object], device: str) -> float:
    """Return the seconds until the work has ended, on a GPU too."""
    start = time.perf_counter()
    work()
    if device == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - start


def training(
    id: str, agent: str, seeds: tuple[int, int], device: str, game: Any = None, first: Any = None, **settings: Any
) -> float:
    """Time whole runs, with their scoring, after a `first` short one. `seeds` are for the GPU and for the CPU."""
    count, run = seeds[device == "cpu"], partial(lewisgym.run, id, agent, device=device, workers=1, progress=False)
    run(1, game, settings | (first or {"steps": 5}))
    return clock(partial(run, count, game, settings), device) / count


def side_by_side(device: str) -> float:
    """Time four settings in a process each, whose start counts. The CPU takes them in turn, on its one core."""
    seeds, workers = (2, 1) if device == "cpu" else (128, 4)
    sweep = {"n_words": [7, 8, 9, 10]}
    run = partial(lewisgym.run, "Color-v0", "reinforce", device=device, sweep=sweep, progress=False)
    run(1, agent_kwargs={"steps": 5}, workers=1)
    return clock(partial(run, seeds, workers=workers), device) / (4 * seeds)


def network(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_inputs, 32), nn.LayerNorm(32), nn.ReLU(), nn.Linear(32, n_outputs))


def repeated(work: Callable[[], object], times: int, device: str) -> float:
    clock(work, device)
    return clock(lambda: [work() for _ in range(times)], device) / times


def vector_steps(id: str, device: str) -> float:
    """The CPU's side is on NumPy, which is the default."""
    where = None if device == "cpu" else device
    env = gym.make_vec(f"lewisgym/{id}", 65_536, device=where)
    env.reset(seed=0)
    actions = place(env.action_space.sample(), where)
    return repeated(lambda: [env.step(actions)[0].shape for _ in range(2)], 25, device) / 2


def measures(device: str) -> float:
    game = lewisgym.game("Color-v0")
    speakers = place(np.random.default_rng(0).dirichlet(np.ones(10), (4096, 330)), device)
    return repeated(partial(metrics.accuracy, game.need, speakers, game.meanings), 3, device)


PATHS: dict[str, Callable[[str], float]] = {
    "`reinforce` on color, per seed": partial(training, "Color-v0", "reinforce", (128, 8)),
    "The same, with 4 settings side by side": side_by_side,
    "Your own modules on color, 500 steps, per seed": partial(
        training, "Color-v0", "reinforce", (128, 32), speaker=network, listener=network, steps=500
    ),
    "`gumbel` on color, 500 steps, per seed": partial(training, "Color-v0", "gumbel", (128, 32), steps=500),
    "A population of 4 pairs on `Lewis-v0`, 200 steps, per seed": partial(
        training, "Lewis-v0", "reinforce", (128, 8), game={"n_speakers": 4, "n_listeners": 4}, steps=200
    ),
    "`dropout-thompson` on numerals, 2,000 steps, per seed": partial(
        training, "Numeral-v0", "dropout-thompson", (128, 8), steps=2000
    ),
    "`pragmatic`, 1,000 steps, per seed": partial(training, "Reference-v0", "pragmatic", (64, 4), steps=1000),
    "`reinforce` on messages, 500 steps, per seed": partial(training, "Message-v0", "reinforce", (64, 2), steps=500),
    "`gumbel` on messages, 500 steps, per seed": partial(training, "Message-v0", "gumbel", (64, 2), steps=500),
    "`iterated` on messages, 2 generations, per seed": partial(
        training, "Message-v0", "iterated", (64, 2), first={"phase_steps": 5}, generations=2
    ),
    "`sb3:PPO` on color, 40,000 steps": partial(training, "Color-v0", "sb3:PPO", (1, 1), steps=40_000),
    **{
        f"A step of 65,536 copies of `{id}`": partial(vector_steps, id)
        for id in ("Color-v0", "Reference-v0", "Message-v0", "ContextualBandit-v0")
    },
    "`metrics.accuracy` of 4,096 color systems, as a tensor": measures,
}
PUBLISHED: dict[str, Callable[[str], float]] = {
    f"The published experiment, {name} with 10 words, per run": partial(
        training, "Color-v0", "iterated", (100, 8), first={"generations": 1, "phase_steps": 5}, **settings
    )
    for name, settings in CONDITIONS.items()
}


def seconds_of(work: str, device: str) -> float:
    return (PATHS | PUBLISHED)[work](device)
