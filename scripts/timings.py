"""Time every feature on a small, a medium and a large input, in CPU time of one process.

It has no goals: it is for finding what is slow, or grows faster than its work. The sizes of the games are in
`benchmarks/_sizes.py`.

python scripts/timings.py [GROUP ...] [--only TEXT]
"""

import argparse
import itertools
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import pettingzoo
from benchmarks._sizes import GAMES, SHORT_RUNS, BatchedConstant, Constant, compositional_language
from speed import duration, print_line
from threadpoolctl import threadpool_limits

import lewisgym
from lewisgym import datasets, metrics
from lewisgym.experiments.agents import find_agent
from lewisgym.games.signaling import SignalingGame

COPIES, ROUNDS, BLOCK, LEAST_SECONDS = 200, 1500, 4, 0.02
Line = tuple[str, Callable[[Any], float], Iterable[Any]]
"""A title, the function that times an input, and the inputs."""
run = partial(lewisgym.run, workers=1, progress=False)
_SCRATCH, _NUMBERS = tempfile.TemporaryDirectory(), itertools.count()


def new_path() -> Path:
    return Path(_SCRATCH.name, str(next(_NUMBERS)))


def timed(work: Callable[..., object], *arguments: Any, **keywords: Any) -> float:
    """Return the mean CPU time of a call. A quick one is repeated."""
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < LEAST_SECONDS:
        batch = max(calls // 4, 1)  # The clock is slower than the quickest steps.
        for _ in range(batch):
            work(*arguments, **keywords)
        calls += batch
    return spent / calls


def in_new_process(arguments: list[str], **environment: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *arguments], env=os.environ | environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def step_time(id: str, view: str, scored: bool, arguments: dict[str, Any]) -> float:
    """Return the time of one step of one copy."""
    name, several = f"lewisgym/{id}", view in ("aec", "parallel")
    if several:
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
        if not env.agents if several else view == "gymnasium" and any(result[2:4]):
            env.reset()

    step()  # Some games fill a table at their first score.
    return timed(step) / getattr(env, "num_envs", 1)


def views() -> Iterator[Line]:
    for title, id, sizes in GAMES:
        native = ["vector", "SB3"] if lewisgym.game(id, **sizes[0]).family.vector else []
        single = [] if "n_speakers" in sizes[0] else ["gymnasium", *native]
        for view, scored in itertools.product([*single, "aec", "parallel"], (False, True)):
            yield f"{title}: a step of {view}{', scored' * scored}", partial(step_time, id, view, scored), sizes


def run_time(id: str, agent: Any, arguments: dict[str, Any]) -> float:
    short = SHORT_RUNS.get(agent, {}) if isinstance(agent, str) else {}
    if agent == "iterated" and id == "Message-v0":
        short = short | {"imitation_steps": 10, "listener_steps": 10}
    if not short and "horizon" not in arguments:
        short = find_agent(agent, lewisgym.game(id, **arguments)).held_to(ROUNDS, {})
    return timed(run, id, agent, 1, arguments, short)


def agents() -> Iterator[Line]:
    for title, id, sizes in GAMES:
        for name in lewisgym.game(id, **sizes[0]).family.agents:
            if not name.startswith("sb3"):
                yield f"{title}: a short run of {name}", partial(run_time, id, name), sizes


def own_agents() -> Iterator[Line]:
    batched = lewisgym.agent(BatchedConstant, n_runs=BLOCK)
    for title, id, sizes in GAMES:
        yield f"{title}: a short run of your class", partial(run_time, id, Constant), sizes
        if lewisgym.game(id, **sizes[0]).family.batched and "n_speakers" not in sizes[0]:
            yield f"{title}: {BLOCK} short runs of your batched class", partial(run_time, id, batched), sizes


def scores() -> Iterator[Line]:
    def of_tables(id: str, arguments: dict[str, Any]) -> float:
        game = lewisgym.game(id, **arguments)
        return timed(lewisgym.evaluate, game, np.random.default_rng(0).dirichlet([0.1] * game.n_words, game.n_meanings))

    def of_policy(id: str, arguments: dict[str, Any]) -> float:
        env = gym.make(f"lewisgym/{id}", **arguments)
        n_outputs = int(
            np.sum(getattr(env.action_space, "nvec", None) if env.action_space.shape else env.action_space.n)
        )
        policy = torch.nn.Linear(gym.spaces.flatdim(env.observation_space), n_outputs)
        return timed(lewisgym.evaluate, env, policy)

    def of_field_data(id: str, arguments: dict[str, Any]) -> float:
        game, rng = lewisgym.game(id, **arguments), np.random.default_rng(0)
        rows = itertools.product("abc", range(4), map(game.label, range(game.n_meanings)))
        data = pd.DataFrame(rows, columns=["language", "speaker", "meaning"])
        return timed(lewisgym.score, data.assign(term=rng.integers(game.n_words, size=len(data))), game=game)

    def of_messages(measure: Callable[..., object], arguments: dict[str, Any]) -> float:
        game = lewisgym.game("Message-v0", **arguments)
        return timed(measure, game if measure is lewisgym.evaluate else game.attributes, compositional_language(game))

    import torch

    for title, id, sizes in GAMES:
        game = lewisgym.game(id, **sizes[0])
        if not hasattr(game, "evaluator") or "n_speakers" in sizes[0]:
            continue
        yield f"{title}: evaluate a module", partial(of_policy, id), sizes
        if isinstance(game, SignalingGame):
            yield f"{title}: evaluate a table", partial(of_tables, id), sizes
            yield f"{title}: score 3 languages of 4 speakers", partial(of_field_data, id), sizes
        if id == "Message-v0":
            yield f"{title}: evaluate a language", partial(of_messages, lewisgym.evaluate), sizes
        if title == "Message-v0":
            for measure in (metrics.topsim, metrics.posdis, metrics.bosdis, metrics.context_independence):
                yield f"{title}: {measure.__name__}", partial(of_messages, measure), sizes


def measures() -> Iterator[Line]:
    game = lewisgym.game("Color-v0")
    batches = [metrics.random_systems(game, count) for count in (3, 30, 300)]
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
        yield f"{name} of 3, 30 and 300 color systems", partial(timed, measure), batches


def readers() -> Iterator[Line]:
    def read_time(read: Callable[[Path], object], suffix: str, n_rows: int) -> float:
        table, path = pd.DataFrame(columns[read](np.arange(n_rows))), new_path().with_suffix(suffix)
        (table.to_csv if suffix == ".csv" else table.to_excel)(path, index=False)
        return timed(read, path)

    cells = datasets.munsell_chart().cells
    columns: dict[Callable[[Path], object], Callable[[np.ndarray], dict[str, Any]]] = {
        datasets.read_responses: lambda n: {"chip": np.take(cells, n % 330), "term": n % 7},
        datasets.read_comparisons: lambda n: {"winner": n % 997, "loser": (n + 1) % 997},
        datasets.read_features: lambda n: {f"x{k}": np.sin(n[::5] + k) for k in range(10)},
    }
    for read, (suffix, n_rows) in itertools.product(columns, {".csv": 2000, ".xlsx": 100}.items()):
        sizes = [n_rows, 10 * n_rows, 100 * n_rows]
        yield (
            f"{read.__name__}: {2 * n_rows:,} to {200 * n_rows:,} entries of {suffix}",
            partial(read_time, read, suffix),
            sizes,
        )


def results() -> Iterator[Line]:
    def call(id: str, seeds: int, out: Path) -> Any:
        agents, game, rounds = experiments[id]
        return run(id, agents, seeds, game, out=out, rounds=rounds)

    @cache
    def folder(id: str, seeds: int) -> Path:
        call(id, seeds, out := new_path())
        return out

    def save(id: str, seeds: int) -> float:
        return timed(folder.__wrapped__, id, seeds) if seeds == counts[0] else timed_once(folder, id, seeds)

    def timed_once(work: Callable[..., object], *arguments: Any) -> float:
        start = time.process_time()
        work(*arguments)
        return time.process_time() - start

    counts = [4, 40, 400]
    experiments: dict[str, Any] = {
        "Bandit-v0": (["ts", "ucb1"], {"n_arms": 7}, 300),
        "Ring-v0": (["roth-erev", "random"], {"n_places": 24, "n_words": 5}, 300),
    }
    steps: dict[str, Callable[[str, int], float]] = {
        "run and save with pictures": save,
        "resume": lambda id, seeds: timed(call, id, seeds, folder(id, seeds)),
        "load": lambda id, seeds: timed(lambda out: lewisgym.load(out).table, folder(id, seeds)),
        "compare": lambda id, seeds: timed(lewisgym.load(folder(id, seeds)).compare, *experiments[id][0]),
        "summary": lambda id, seeds: timed(str, lewisgym.load(folder(id, seeds))),
        "report": lambda id, seeds: timed(lewisgym.report, folder(id, seeds)),
    }
    for id, (name, step) in itertools.product(experiments, steps.items()):
        yield f"{id}, 4 to 400 seeds of two agents: {name}", partial(step, id), counts
    runs = (run("Kinship-v0", "roth-erev", seeds, rounds=300) for seeds in (3, 15, 75))
    yield "cross_play of 3, 15 and 75 runs", partial(timed, lewisgym.cross_play), runs


def suites() -> Iterator[Line]:
    def bench_time(suite: str, task: str, rounds: int) -> float:
        # An empty cache, so that the baselines are run each time.
        os.environ["LEWISGYM_CACHE"] = str(new_path())
        return timed(lewisgym.bench, Constant, suite, True, workers=1, progress=False, tasks=[task], rounds=rounds)

    tasks = {"signaling": "dialogue", "naming": "corrective", "bandits": "clusters", "exploration": "ordering"}
    for suite, task in tasks.items():
        yield f"bench {suite}, quick: {task} in 30 to 480 rounds", partial(bench_time, suite, task), [30, 120, 480]


def commands() -> Iterator[Line]:
    def command_time(words: str) -> float:
        return in_new_process(["-m", "lewisgym", *words.replace("OUT", str(new_path())).split()])

    yield "lewisgym --help; list; list Message-v0", command_time, ["--help", "list", "list Message-v0"]
    runs = [f"run Bandit-v0 ts --seeds {seeds} --workers 1 --out OUT" for seeds in (1, 30, 900)]
    yield "lewisgym run, saved: 1, 30 and 900 seeds of ts", command_time, runs


def compiles() -> Iterator[Line]:
    """Time the first use of a baseline for each compiled loop, whose sizes do not matter."""

    def first_use(id: str, agent: str, cache: str) -> float:
        program = f"import lewisgym; lewisgym.run({id!r}, {agent!r}, workers=1)"
        return in_new_process(["-c", program], NUMBA_CACHE_DIR=cache)

    uses = "Bandit:ts Bandit:ucb1 Bandit:kl-ucb ContextualBandit:lints ConstrainedBandit:ctns ConstrainedBandit:cge"
    uses += " Ordering:guro Naming:exemplar MinimalNaming:minimal Lewis:roth-erev Dialogue:tabular-reinforce"
    uses += " RecursiveNumeral:lexicon-evolution Lewis:reinforce Lewis:iterated Numeral:dropout-thompson"
    uses += " Reference:pragmatic Message:reinforce"
    for game, agent in (use.split(":") for use in uses.split()):
        title = f"A process that runs {agent} in {game}-v0: with an empty cache; again"
        yield title, partial(first_use, f"{game}-v0", agent), [str(new_path())] * 2


GROUPS = [views, agents, own_agents, scores, measures, readers, results, suites, commands, compiles]
IN_NEW_PROCESSES = commands, compiles


def cell(time_of: Callable[[Any], float], size: Any) -> str:
    try:
        return duration(time_of(size))
    except lewisgym.Unsuited:
        return "unsuited"


def main() -> None:
    groups = {group.__name__: group for group in GROUPS}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(groups)}; all by default")
    parser.add_argument("--only", default="", metavar="TEXT", help="time only the lines whose title has this text")
    chosen = parser.parse_args()
    if unknown := set(chosen.groups) - set(groups):
        parser.error(f"unknown group {unknown.pop()!r}")
    logging.disable(logging.WARNING)
    threadpool_limits(1)

    print_line(["Work", "Small", "Medium", "Large"])
    print_line(["---"] * 4)
    for group in map(groups.__getitem__, chosen.groups or groups):
        for title, time_of, inputs in (line for line in group() if chosen.only in line[0]):
            sizes = list(inputs)
            if group not in IN_NEW_PROCESSES:
                cell(time_of, sizes[0])  # This loads the libraries and the kernels.
            print_line([title, *(cell(time_of, size) for size in sizes), *[""] * (3 - len(sizes))])


if __name__ == "__main__":
    with _SCRATCH:
        main()
