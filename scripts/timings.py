"""Time every game through every interface and with every agent, and the measures and readers, at three sizes.

It has no goals: it is for finding what is slow, or grows faster than its work.

python scripts/timings.py [views|agents|measures ...]
"""

import functools
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import pettingzoo
from benchmarks import seconds
from speed import duration

import lewisgym
from lewisgym import metrics, registry
from lewisgym.experiments.agents import find_agent

# The arguments of a small game and of one ten times the default, and those that keep a run short.
SIZES: dict[str, tuple[dict[str, Any], dict[str, Any], dict[str, Any]]] = {
    "Lewis-v0": ({"n_states": 2, "n_words": 2}, {"n_states": 30, "n_words": 30}, {}),
    "Color-v0": ({"n_words": 3}, {"n_words": 100}, {}),
    "Numeral-v0": ({"n_numbers": 6, "n_words": 3}, {"n_numbers": 200, "n_words": 100}, {}),
    "Reference-v0": ({"context_size": 2, "n_words": 7}, {"context_size": 50}, {}),
    "Naming-v0": ({"n_agents": 3}, {"n_agents": 100}, {"horizon": 2000}),
    "MinimalNaming-v0": ({"n_agents": 7}, {"n_agents": 1000}, {"horizon": 2000}),
    "Bandit-v0": ({"n_arms": 2}, {"n_arms": 100}, {}),
    "ClusteredBandit-v0": ({"n_arms": 30, "n_clusters": 3}, {"n_arms": 1000}, {}),
    "ContextualBandit-v0": ({"n_arms": 40}, {"n_arms": 4000}, {"horizon": 1000}),
    "ConstrainedBandit-v0": ({"means": [1, 0.7]}, {"instance": "random", "n_arms": 50}, {"horizon": 2000}),
    "Ordering-v0": ({"n_items": 10}, {"n_items": 1000}, {"horizon": 200}),
}
STEPS, COPIES, ROUNDS, SEEDS = 2000, 256, 2000, 2
TWO_PLAYER = (registry.SIGNALING, registry.REFERENCE)
Line = tuple[str, list[float]]


def sizes(id: str) -> list[dict[str, Any]]:
    small, large, short = SIZES[id]
    return [short | size for size in (small, {}, large)]


def step_time(id: str, view: str, arguments: dict[str, Any], scored: bool) -> float:
    """Of one step of one copy."""
    name, steps = f"lewisgym/{id}", STEPS // 10 if view in ("vector", "SB3", "parallel") else STEPS
    if view in ("aec", "parallel"):
        env = pettingzoo.make(view, name, **arguments)
        moves = {agent: env.action_space(agent).sample() for agent in env.possible_agents}
    else:
        env = gym.make(name, **arguments) if view == "gymnasium" else gym.make_vec(name, COPIES, **arguments)
        move = env.action_space.sample()
    env = lewisgym.record_scores(env) if scored else env
    env = lewisgym.SB3VecEnv(env) if view == "SB3" else env
    env.reset()

    def step() -> None:
        if view == "aec":
            _, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else moves[env.agent_selection])
        else:
            result = env.step(moves if view == "parallel" else move)
        if not env.agents if view in ("aec", "parallel") else view == "gymnasium" and any(result[2:4]):
            env.reset()

    return seconds(lambda: [step() for _ in range(steps)], steps * getattr(env, "num_envs", 1), repeats=2)


def views() -> Iterator[Line]:
    for id, entry in registry.GAMES.items():
        for view in ["gymnasium", "aec", "parallel", *["vector", "SB3"] * bool(entry.family.vector)]:
            for scored in (False, True):
                times = [step_time(id, view, arguments, scored) for arguments in sizes(id)]
                yield f"{id}, a {view} step{', scored' * scored}", times


class Plain:
    def __init__(self, task: Any, seed: int) -> None:
        self._action = task.action_space.sample()

    def act(self, observation: Any) -> Any:
        return self._action

    def learn(self, *experience: Any) -> None:
        pass


def agents() -> Iterator[Line]:
    for id, entry in registry.GAMES.items():
        for agent in [*(name.replace("<algorithm>", "PPO") for name in entry.family.agents), Plain]:
            kind = find_agent(agent, id)
            short = {"iterated": {"generations": 1, "phase_steps": 20}, "replicator": {"steps": 50}}.get(kind.name)
            if short is None:
                short = kind.build({}).spending(ROUNDS) if entry.family in TWO_PLAYER else {}
            runs = [functools.partial(lewisgym.run, id, agent, SEEDS, size, short, workers=1) for size in sizes(id)]
            yield f"{id}, a short run of {kind.name}", [seconds(run, SEEDS, repeats=1) for run in runs]


def measures() -> Iterator[Line]:
    """For 10, 100 and 1,000 color systems, or as many times 330 rows."""
    game = lewisgym.game("Color-v0")
    batches = [metrics.random_systems(game, count) for count in (10, 100, 1000)]
    curve, need, humans = metrics.curve_of(game), game.need, list(batches[1])
    of_systems: dict[str, Callable[[Any], object]] = {
        "score": lambda batch: metrics.score(game, batch),
        "complexity": lambda batch: metrics.complexity(need, batch),
        "surprisal": lambda batch: metrics.surprisal(need, batch),
        "reward": lambda batch: metrics.reward(need, batch, game.payoff),
        "expected_kl": lambda batch: metrics.expected_kl(need, batch, game.meanings),
        "efficiency": lambda batch: metrics.efficiency(need, batch, game.meanings, curve),
        "human_likeness": lambda batch: metrics.human_likeness(need, batch, humans),
        "kl_loss": lambda batch: metrics.kl_loss(metrics.mode_map(batch), game.payoff),
        "well_formedness": lambda batch: metrics.well_formedness(metrics.mode_map(batch), game.payoff),
        "convexity": lambda batch: metrics.convexity(metrics.mode_map(batch), game.features),
        "consensus_map": lambda batch: metrics.consensus_map(metrics.mode_map(batch)),
        "rsa": lambda batch: lewisgym.baselines.rsa(batch, game.payoff, 5, 2),
    }
    for name, measure in of_systems.items():
        yield f"{name}, a system", [seconds(functools.partial(measure, batch), len(batch), 1) for batch in batches]

    with tempfile.TemporaryDirectory() as folder:
        path, cells = Path(folder, "table.csv"), lewisgym.datasets.munsell_chart().cells
        tables: dict[Callable[[Path], object], Callable[[np.ndarray], dict[str, Any]]] = {
            lewisgym.datasets.read_responses: lambda n: {"chip": np.take(cells, n % 330), "term": n % 7},
            lewisgym.datasets.read_comparisons: lambda n: {"winner": n % 997, "loser": (n + 1) % 997},
            lewisgym.datasets.read_features: lambda n: {f"x{k}": np.sin(n[::10] + k) for k in range(10)},
        }
        for read, columns in tables.items():
            times = []
            for rows in (3300, 33_000, 330_000):
                pd.DataFrame(columns(np.arange(rows))).to_csv(path, index=False)
                times.append(seconds(functools.partial(read, path), rows, 1))
            yield f"{read.__name__}, an entry", times


if __name__ == "__main__":
    groups = {group.__name__: group for group in (views, agents, measures)}
    print("| Work | Small | Default | Ten times |\n| --- | --- | --- | --- |")
    for group in sys.argv[1:] or groups:
        for work, times in groups[group]():
            print(f"| {work} |", " | ".join(map(duration, times)), "|", flush=True)
