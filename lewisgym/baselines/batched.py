"""The trainers of classes with `batched = True`, of which one instance plays many independent runs at once.

A run meets the same instance and the same chance as any other agent's run of its seed.
"""

import dataclasses
import itertools
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream
from lewisgym.baselines.bandits.stepwise import BanditTask, StepwiseBandit, outcomes
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import Block, Outcome, checkpoints, split_seed, too_late_to_decline
from lewisgym.envs.bandits import display
from lewisgym.envs.bandits.instances import check_size, joined_rounds, side_by_side
from lewisgym.envs.episode import LEARNER, Episode
from lewisgym.envs.views import episode_of
from lewisgym.games import bandits
from lewisgym.games.actions import choices, is_like

MOST_RUNS = 4096


@dataclass(frozen=True, kw_only=True)
class Batched(Stepwise):
    """Plays a block of seeds with one instance of the class for each agent of the game."""

    n_runs: int = 64
    """Runs in a block. Seed s is always run s % n_runs of block s // n_runs, so all of a block are played."""

    batched = True

    def __post_init__(self) -> None:
        checks.whole("n_runs", self.n_runs, high=MOST_RUNS)
        if self.wrappers:
            raise ValueError("wrappers take one run's environment, so they need an agent without batched = True")
        super().__post_init__()

    @property
    def block_sizes(self) -> Mapping[str, int]:  # type: ignore[override]
        return {"cpu": self.n_runs}

    def batch_task(self, episode: Episode, agent: str, games: Sequence[Any]) -> Task:
        """What an agent is told of all its runs."""
        return dataclasses.replace(self.task(episode, agent), n_runs=len(games))

    def new_agents(self, games: Sequence[Any], seeds: range) -> dict[str, Any]:
        """The instance that plays each of the game's agents in the runs of these seeds."""
        episode = episode_of(games[0])
        own_seeds = split_seed(seeds.start, len(episode.agents) + 1)[1:]
        return {
            name: self.new_agent(self.batch_task(episode, name, games).seeded(seed), seed)
            for name, seed in zip(episode.agents, own_seeds, strict=True)
        }

    def train(self, game: Any, block: Block) -> list[Outcome]:
        games = [game.for_seed(seed) for seed in block.seeds]
        streams = [Stream(np.random.default_rng(split_seed(seed)[0])) for seed in block.seeds]
        agents = self.new_agents(games, block.seeds)
        with too_late_to_decline():
            return self.play_runs(games, streams, agents, block.slots, block.report)

    @abstractmethod
    def play_runs(
        self, games: list[Any], streams: list[Stream], agents: Mapping[str, Any], slots: list[int], report: Report
    ) -> list[Outcome]:
        """Play all the runs, each with its instance and its chance, and score those in `slots`."""


def drawn_ahead(games: Sequence[Any], streams: Sequence[Stream], count: int) -> Iterator[Any]:
    """Endless (count, runs, ...) batches of rounds, which each run draws as its own episode would."""
    while True:
        yield joined_rounds([game.draw(stream, count) for game, stream in zip(games, streams, strict=True)], "stack", 1)


def each_round(rounds: Any) -> Iterator[Any]:
    """The (runs, ...) rounds of a (count, runs, ...) batch, one after another."""
    return map(rounds._make, zip(*(itertools.repeat(None) if part is None else part for part in rounds), strict=False))


@dataclass(frozen=True)
class BatchedBanditTask(BanditTask):
    """The runs' instances differ, so `tree` is a tuple with a tree for each."""

    @property
    def clusters(self) -> np.ndarray:
        """(runs, arms) the number of each arm's cluster in the first split of its run's tree."""
        return np.stack([tree.clusters for tree in self.tree])  # type: ignore[attr-defined]


@dataclass(frozen=True, kw_only=True)
class BatchedBandit(Batched, StepwiseBandit):
    def check(self, game: Any) -> None:
        check_size(game, "n_runs", self.n_runs, 2 * bandits.ROUNDS_PER_DRAW)
        super().check(game)

    def batch_task(self, episode: Episode, agent: str, games: Sequence[Any]) -> Task:
        trees: dict[str, Any] = {"tree": tuple(game.tree for game in games)}
        return BatchedBanditTask(**vars(super().batch_task(episode, agent, games)) | trees)

    def play_runs(
        self, games: list[Any], streams: list[Stream], agents: Mapping[str, Any], slots: list[int], report: Report
    ) -> list[Outcome]:
        agent, horizon, rules = agents[LEARNER], games[0].horizon, side_by_side(games)
        steps, pace, batches = np.array(checkpoints(horizon)), Pace(report, horizon), bandits.ROUNDS_PER_DRAW
        curves, totals = np.zeros((len(slots), len(steps))), np.zeros((len(slots), 1))
        for start, rounds in zip(range(0, horizon, batches), drawn_ahead(games, streams, batches), strict=False):
            pulled, coming = np.zeros((min(batches, horizon - start), len(games)), int), each_round(rounds)
            for stretch in pace.stretches(start, start + len(pulled)):
                _pull(agent, rules.pay, games[0].n_arms, coming, pulled[stretch.start - start : stretch.stop - start])
            if rounds.context is None and games[0].is_plain:
                regret = rules.regret(pulled).T[slots]
            else:
                played = rounds.at(slice(len(pulled)))
                regret = [games[slot].regret(pulled[:, slot], played.at(np.s_[:, slot]).context) for slot in slots]
            sums, due = totals + np.cumsum(regret, 1, float), (steps > start) & (steps <= start + batches)
            curves[:, due], totals = sums[:, steps[due] - start - 1], sums[:, -1:]
        if hasattr(agent, "end_episode"):
            agent.end_episode()
        return outcomes([games[slot] for slot in slots], steps, curves)


def _pull(agent: Any, pay: Callable[..., np.ndarray], n_arms: int, coming: Iterator[Any], pulled: np.ndarray) -> None:
    """Play a round of every run for each row of (rounds, runs) `pulled`, and write the arms there."""
    n_runs, act, learn = pulled.shape[1], agent.act, agent.learn
    blank = np.tile(display.BLANK, (n_runs, 1))
    try:
        for arms, rounds in zip(pulled, coming, strict=False):
            observations = (blank if rounds.context is None else rounds.context).copy()
            actions = act(observations)
            arms[...] = actions if is_like(actions, arms) else choices(actions, n_arms, "learner", n_runs, None)
            learn(observations, actions, pay(rounds, arms), {})
    finally:
        # Checking the range in every round would cost as much as a simple agent does.
        choices(pulled.ravel(), n_arms, "learner", pulled.size, None)
