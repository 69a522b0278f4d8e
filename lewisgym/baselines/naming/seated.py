"""Users' own agents in a naming game: an instance for each seat, and a new one for each newcomer."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.baselines.naming.outcomes import curve_steps, empty_runs, naming_outcomes
from lewisgym.baselines.naming.players import Maker, Players, aec_env, baseline
from lewisgym.baselines.naming.tasks import PopulationTask, task_of
from lewisgym.baselines.task import OutsideTrainer
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns
from lewisgym.envs.naming.tally import policy_of
from lewisgym.games.naming import ROUNDING, NamingGame
from lewisgym.games.population import PopulationGame
from lewisgym.metrics.population import population_accuracy

FOLLOWED = ("success", "words", "distinct_words")
"""The scores that make a curve, where a game has them."""


@dataclass(frozen=True, kw_only=True)
class SeatedPopulation(OutsideTrainer):
    seats: int | None = None
    """How many seats the class fills, from `agent_0` on; by default all. The game's baseline has the rest."""
    others: Mapping[str, Any] | None = None
    """The baseline's arguments."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if checks.mapping("others", self.others) and self.seats is None:
            raise ValueError("others sets the baselines in the remaining seats, so seats must be given too")

    def check(self, game: PopulationGame) -> None:
        if self.seats is not None:
            checks.whole("seats", self.seats, high=game.n_seats)
            baseline(game, self.others or {})(task_of(aec_env(game)), 0)

    def train(self, game: PopulationGame, block: Block) -> list[Outcome]:
        makers: list[Maker] = [functools.partial(self.agent, **self.options)] * (self.seats or game.n_seats)
        if self.seats is not None:
            makers += [baseline(game, self.others or {})] * (game.n_seats - self.seats)
        return [play(game, makers, block)]


class RandomAgent:
    def __init__(self, task: PopulationTask, seed: int) -> None:
        self._actions = task.action_space

    def act(self, observation: Any) -> Any:
        return self._actions.sample()

    def learn(self, observation: Any, action: Any, reward: float, info: dict[str, Any]) -> None:
        """It does not."""


@dataclass(frozen=True, kw_only=True)
class RandomPopulation(Trainer):
    """All choose uniformly at random. `Naming-v0` then never changes, so no rounds of it are played."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 64}

    def train(self, game: PopulationGame, block: Block) -> list[Outcome]:
        if not isinstance(game, NamingGame):
            blocks = (Block(range(seed, seed + 1), (seed,)) for seed in block.wanted)
            return [play(game, [RandomAgent] * game.n_seats, own) for own in blocks]
        chance = 1 / game.n_meanings
        uniform = np.ones((game.n_agents, 2, game.n_meanings, game.n_signals)) * [[[1 / game.n_signals]], [[chance]]]
        converged = chance >= game.threshold - ROUNDING
        curve = [chance] * (1 if converged else len(curve_steps(game)))
        return [_outcome(game, uniform, 1 if converged else math.nan, curve)] * len(block.wanted)


def play(game: PopulationGame, makers: list[Maker], block: Block) -> Outcome:
    """Step the AEC environment until the population converges or reaches the horizon."""
    env = aec_env(game)
    players = Players(env, dict(zip(env.possible_agents, makers, strict=True)), block.seeds.start)
    if all(hasattr(agent, "probabilities") for agent in players.agents.values()):
        env.watched = players.agents
    tally, points = env.tally(None), []
    for checkpoint in curve_steps(game).tolist():
        while env.match.steps < checkpoint and math.isnan(tally.converged_at):
            players.turn()
            tally.update()
        scores = tally.scores()
        points.append({"step": checkpoint} | {name: scores[name] for name in FOLLOWED if name in scores})
        block.report(checkpoint / game.horizon)
        if not math.isnan(tally.converged_at):
            break
    curve = as_columns(points)
    if not isinstance(game, NamingGame):
        return Outcome(scores, curve=curve)

    members = (env.possible_agents[game.seat(place, env.match.steps)] for place in range(game.n_agents))
    policies = np.array([policy_of(players.agents[name], game) for name in members])
    accuracy = population_accuracy(policies[:, 0], policies[:, 1], game.network)
    curve["success"][-1] = 1 if accuracy >= 1 - ROUNDING else accuracy
    return _outcome(game, policies, tally.converged_at, curve["success"])


def _outcome(game: NamingGame, policies: np.ndarray, converged_at: float, curve: Any) -> Outcome:
    """Of one run whose members end with (agents, 2, meanings, signals) policies."""
    runs, flat = empty_runs(game, 1), policies.reshape(game.n_agents, 2, -1)
    runs.success[0, : len(curve)], runs.points[0], runs.converged_at[0] = curve, len(curve), converged_at
    runs.speech[0], runs.policies[0] = flat[:, 0].sum(0), flat[: runs.policies.shape[1]]
    return naming_outcomes(game, runs)[0]
