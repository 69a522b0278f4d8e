"""Agents that play the naming games step by step: an instance for each member, and a new one for each newcomer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks, registry
from lewisgym.baselines.naming.exemplar import ExemplarAgent
from lewisgym.baselines.naming.minimal import MinimalAgent
from lewisgym.baselines.naming.outcomes import curve_steps, empty_runs, naming_outcomes
from lewisgym.baselines.naming.tasks import NamingTask, PopulationTask
from lewisgym.baselines.players import Maker, Players
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns
from lewisgym.evaluation.trackers.population import policy_of
from lewisgym.games.naming import ROUNDING, NamingGame
from lewisgym.games.population import PopulationGame
from lewisgym.metrics.population import population_accuracy

FOLLOWED = ("success", "words", "distinct_words")
"""The scores that make a curve, where a game has them."""


@dataclass(frozen=True, kw_only=True)
class StepwisePopulation(Stepwise):
    """Plays until the population converges or reaches the horizon."""

    seats: int | None = None
    """So many agents, from `agent_0` on, are of this class; by default all. The rest are the game's baseline."""
    others: Mapping[str, Any] | None = None
    """These are the baseline's arguments."""

    baseline: ClassVar[Any] = MinimalAgent

    def __post_init__(self) -> None:
        super().__post_init__()
        if checks.mapping("others", self.others) and self.seats is None:
            raise ValueError("others sets the baselines among the remaining agents, so seats must be given too")

    def check(self, game: PopulationGame) -> None:
        super().check(game)
        if self.seats is not None:
            checks.whole("seats", self.seats, high=game.n_possible_agents)
            baseline_trainer(game, self.others).check(game)

    def task(self, episode: Any, agent: str) -> PopulationTask:
        game, spaces = episode.game, (episode.observation_spaces[agent], episode.action_spaces[agent])
        return PopulationTask(*spaces, game.horizon * game.interactions_per_step, game.n_agents, game.population)

    def makers(self, episode: Any) -> dict[str, Maker]:
        rest = [] if self.seats is None else episode.agents[self.seats :]
        return super().makers(episode) | dict.fromkeys(rest, baseline_trainer(episode.game, self.others).new_agent)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        players.episode.reset()
        tracker, points, pace = episode.tracker(None), [], Pace(report, episode.game.horizon)
        for checkpoint in curve_steps(episode.game).tolist():
            for stretch in pace.stretches(episode.steps, checkpoint):
                while episode.steps < stretch.stop and math.isnan(tracker.converged_at):
                    players.move()
                    tracker.update()
            scores = tracker.scores()
            points.append({"step": checkpoint} | {name: scores[name] for name in FOLLOWED if name in scores})
            if not math.isnan(tracker.converged_at):
                break
        players.end_episode()
        return Outcome(scores, curve=as_columns(points))


@dataclass(frozen=True, kw_only=True)
class StepwiseNaming(StepwisePopulation):
    """The final scores are exact. So are the earlier ones, if all the agents have `probabilities`."""

    baseline = ExemplarAgent

    @property
    def defaults(self) -> dict[str, Any]:
        own = self.agent.defaults(self.options.get("preset")) if issubclass(self.agent, ExemplarAgent) else {}
        return super().defaults | own

    def task(self, episode: Any, agent: str) -> NamingTask:
        own = {name: getattr(episode.game, name) for name in ("n_meanings", "n_signals", "feedback")}
        return NamingTask(**vars(super().task(episode, agent)), **own)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        if all(hasattr(agent, "probabilities") for agent in players.agents.values()):
            episode.watched = players.agents
        game, played = episode.game, super().play(episode, players, report)
        members = (episode.agents[game.agent_at(place, episode.steps)] for place in range(game.n_agents))
        policies = np.array([policy_of(players.agents[name], game) for name in members])
        accuracy = population_accuracy(policies[:, 0], policies[:, 1], game.network)
        curve = [*played.curve["success"][:-1], 1 if accuracy >= 1 - ROUNDING else accuracy]
        return _outcome(game, policies, played.scores["converged_at"], curve)


@dataclass(frozen=True, kw_only=True)
class RandomPopulation(Trainer):
    """All choose uniformly at random. `Naming-v0` then never changes, so no rounds of it are played."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 64}
    batched = True

    def train(self, game: NamingGame, block: Block) -> list[Outcome]:
        chance = 1 / game.n_meanings
        uniform = np.ones((game.n_agents, 2, game.n_meanings, game.n_signals)) * [[[1 / game.n_signals]], [[chance]]]
        converged = chance >= game.threshold - ROUNDING
        curve = [chance] * (1 if converged else len(curve_steps(game)))
        return [_outcome(game, uniform, 1 if converged else math.nan, curve)] * len(block.wanted)


def baseline_trainer(game: PopulationGame, settings: Mapping[str, Any] | None = None) -> StepwisePopulation:
    """Return the trainer of the game's own learner, `exemplar` or `minimal`, with these arguments."""
    trainer = registry.entry_point(game.family.trainer)
    return trainer(agent=trainer.baseline, options=checks.mapping("others", settings))


def task_of(env: Any, seed: int | None = None) -> Any:
    """Return the task of every agent of a naming game's environment, with an action space of its own."""
    episode = env.unwrapped.episode
    return baseline_trainer(episode.game).task(episode, episode.agents[0]).seeded(seed)


def _outcome(game: NamingGame, policies: np.ndarray, converged_at: float, curve: Any) -> Outcome:
    """Return the outcome of one run whose members end with (agents, 2, meanings, signals) policies."""
    runs, flat = empty_runs(game, 1), policies.reshape(game.n_agents, 2, -1)
    runs.success[0, : len(curve)], runs.points[0], runs.converged_at[0] = curve, len(curve), converged_at
    runs.speech[0], runs.policies[0] = flat[:, 0].sum(0), flat[: runs.policies.shape[1]]
    return naming_outcomes(game, runs)[0]
