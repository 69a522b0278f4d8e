"""Agents that play the naming games step by step: an instance for each member, and a new one for each newcomer."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.baselines.naming.outcomes import curve_steps, empty_runs, naming_outcomes
from lewisgym.baselines.naming.tasks import PopulationTask, population_task
from lewisgym.baselines.players import Maker, Players
from lewisgym.baselines.stepwise import Pace, Report, Stepwise
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns
from lewisgym.envs.views import episode_of
from lewisgym.evaluation.trackers.population import policy_of
from lewisgym.games.naming import ROUNDING, NamingGame
from lewisgym.games.population import PopulationGame
from lewisgym.metrics.population import population_accuracy

FOLLOWED = ("success", "words", "distinct_words")
"""The scores that make a curve, where a game has them."""


def baseline(episode: Any, settings: Mapping[str, Any]) -> Maker:
    """The game's own learner: `exemplar` with these settings, or `minimal`."""
    from lewisgym.baselines.naming.exemplar import ExemplarAgent
    from lewisgym.baselines.naming.minimal import MinimalAgent

    learner: Any = ExemplarAgent if isinstance(episode.game, NamingGame) else MinimalAgent
    checks.keywords("minimal", learner, settings)
    learner(population_task(episode), 0, **settings)  # Refuses bad settings now.
    return functools.partial(learner, **settings)


@dataclass(frozen=True, kw_only=True)
class StepwisePopulation(Stepwise):
    """Plays until the population converges or reaches the horizon."""

    seats: int | None = None
    """How many agents, from `agent_0` on, are of this class; by default all. The rest are the game's baseline."""
    others: Mapping[str, Any] | None = None
    """The baseline's arguments."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if checks.mapping("others", self.others) and self.seats is None:
            raise ValueError("others sets the baselines among the remaining agents, so seats must be given too")

    def check(self, game: PopulationGame) -> None:
        super().check(game)
        if self.seats is not None:
            checks.whole("seats", self.seats, high=game.n_possible_agents)
            baseline(episode_of(game), self.others or {})

    def task(self, episode: Any, agent: str) -> PopulationTask:
        return population_task(episode)

    def makers(self, episode: Any) -> dict[str, Maker]:
        if self.seats is None:
            return super().makers(episode)
        return super().makers(episode) | dict.fromkeys(
            episode.agents[self.seats :], baseline(episode, self.others or {})
        )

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


def _outcome(game: NamingGame, policies: np.ndarray, converged_at: float, curve: Any) -> Outcome:
    """The outcome of one run whose members end with (agents, 2, meanings, signals) policies."""
    runs, flat = empty_runs(game, 1), policies.reshape(game.n_agents, 2, -1)
    runs.success[0, : len(curve)], runs.points[0], runs.converged_at[0] = curve, len(curve), converged_at
    runs.speech[0], runs.policies[0] = flat[:, 0].sum(0), flat[: runs.policies.shape[1]]
    return naming_outcomes(game, runs)[0]
