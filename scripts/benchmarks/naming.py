"""Exemplar populations beside plain Python, what the accelerators gain, and a round's cost as a population grows."""

import random
from collections.abc import Iterator

import pettingzoo

import lewisgym
from benchmarks import Row, seconds
from lewisgym.baselines import ExemplarAgent, MinimalAgent, RothErev

INTERACTIONS = 20_000


def plain_run(n_agents: int, size: int, interactions: int) -> None:
    """The default learner on lists: stochastic, with minimal inhibition of homonyms, and no convergence check."""
    tables = [[[0] * size for _ in range(size)] for _ in range(n_agents)]
    options = range(size)

    def choose(weights: list[int]) -> int:
        return random.choices(options, weights)[0] if any(weights) else random.randrange(size)

    for _ in range(interactions):
        speaker, hearer = random.sample(tables, 2)
        meaning = random.randrange(size)
        signal = choose(speaker[meaning])
        rivals = [row[signal] for row in hearer]
        choose(rivals)  # The guess.
        hearer[meaning][signal] += 1
        rivals[meaning] = 0
        if any(rivals):
            hearer[choose(rivals)][signal] -= 1


def exemplar_row(n_agents: int, size: int, seeds: int) -> Row:
    game = {"n_agents": n_agents, "n_meanings": size, "n_signals": size, "horizon": 10**7}

    def times() -> list[float]:
        return lewisgym.run("Naming-v0", "exemplar", seeds, game, workers=1, progress=False).table.converged_at

    total = sum(times())
    length = round(total / seeds)
    repeats = -(-INTERACTIONS // length)
    plain = seconds(lambda: [plain_run(n_agents, size, length) for _ in range(repeats)], repeats * length)
    work = f"An exemplar interaction, checked; {seeds:,} runs of {n_agents} agents, {size} meanings"
    return Row(work, seconds(times, total, warm_up=False), "Python lists, no check", plain, 50)


def accelerator_row(id: str, definition: type, seeds: int, rounds: tuple[int, int] | None = None) -> Row:
    """A subclass that changes nothing plays step by step. Naming runs are as long as they take to converge."""

    def cost(agent: type, seeds: int, rounds: int | None) -> float:
        def interactions() -> float:
            table = lewisgym.run(id, agent, seeds, None, rounds and {"rounds": rounds}, workers=1, progress=False).table
            return seeds * rounds if rounds else table.converged_at.sum()

        return seconds(interactions, interactions(), warm_up=False)

    many, few = rounds or (None, None)
    plain = cost(type("Plain", (definition,), {}), 2, few)
    return Row(f"An interaction of {definition.__name__}", cost(definition, seeds, many), "Its definition", plain, 2)


def aec_round(id: str, n_agents: int) -> float:
    env = pettingzoo.make("aec", f"lewisgym/{id}", n_agents=n_agents, horizon=10**7)
    env.reset(seed=0)

    def rounds() -> None:
        for _ in env.agent_iter(2 * INTERACTIONS):
            env.last()
            env.step(0)

    return seconds(rounds, INTERACTIONS)


def rows() -> Iterator[Row]:
    yield exemplar_row(10, 5, 10_000)
    yield exemplar_row(100, 10, 100)
    yield accelerator_row("Naming-v0", ExemplarAgent, 2000)
    yield accelerator_row("MinimalNaming-v0", MinimalAgent, 1000)
    yield accelerator_row("Lewis-v0", RothErev, 4, (1_000_000, 10_000))
    for id in ("Naming-v0", "MinimalNaming-v0"):
        small = aec_round(id, 10)
        # The work is the same at any size, until PettingZoo's dicts outgrow the caches.
        for n_agents in (1000, 100_000):
            yield Row(f"An AEC round of {id}, {n_agents:,} agents", aec_round(id, n_agents), "10 agents", small)
