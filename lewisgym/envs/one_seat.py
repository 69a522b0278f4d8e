"""Any of the Gymnasium environments as a PettingZoo environment with one agent."""

from collections.abc import Mapping
from typing import Any

from gymnasium import spaces
from gymnasium.error import ResetNeeded
from pettingzoo import AECEnv, ParallelEnv

from lewisgym import checks, registry
from lewisgym.envs.wrappers import Tally

LEARNER = "learner_0"
NOT_STARTED = "call reset() to start an episode"


class OneSeat:
    """A game for one agent, `learner_0`.

    Description:
        It plays the game's Gymnasium environment, `gym_env`, and for the same seed and actions gets the same.
    Actions, Observations, Rewards, End:
        Those of that environment, as is `info`. The state is the observation.
    Arguments:
        Those of that environment.
    """

    def __init__(self, game: Any, **arguments: Any) -> None:
        if isinstance(game, str):
            id = registry.builder(game)[0]
        elif recipe := registry.recipe_of(game):
            id = recipe[0]
        else:
            raise TypeError(f"game must be an id, or a game from lewisgym.game, not {checks.shown(game)}")
        views = registry.GAMES[id].family.views
        if "gymnasium" not in views:
            raise ValueError(f"{id} has no Gymnasium environment to seat one agent in")
        self.gym_env = env = registry.entry_point(views["gymnasium"])(game, **arguments)
        self.game, self.render_mode = env.game, env.render_mode
        self.metadata = {**env.metadata, "name": id, "is_parallelizable": True}
        self.possible_agents = [LEARNER]
        self.agents: list[str] = []
        self.observation_spaces, self.action_spaces = {LEARNER: env.observation_space}, {LEARNER: env.action_space}
        self.state_space = env.observation_space
        self.steps = 0
        self._observation: Any = None

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def tally(self, window: int | None) -> Tally:
        return SeatTally(self, self.gym_env.tally(window))

    def state(self) -> Any:
        if self._observation is None:
            raise ResetNeeded(NOT_STARTED)
        return self._observation.copy()

    def render(self) -> Any:
        return self.gym_env.render()

    def close(self) -> None:
        self.gym_env.close()

    def _reset(self, seed: int | None, options: dict[str, Any] | None) -> dict[str, Any]:
        self._observation, info = self.gym_env.reset(seed=seed, options=options)
        self.agents = [LEARNER]
        return {LEARNER: info}

    def _step(self, action: Any) -> tuple[dict[str, Any], ...]:
        """The rewards, terminations, truncations and infos."""
        if not self.agents:
            raise ResetNeeded(NOT_STARTED)
        self._observation, reward, terminated, truncated, info = self.gym_env.step(action)
        self.steps += 1
        return {LEARNER: reward}, {LEARNER: terminated}, {LEARNER: truncated}, {LEARNER: info}


class OneSeatAECEnv(OneSeat, AECEnv):
    """Every turn is the one agent's; see `OneSeat`."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.infos = self._reset(seed, options)
        self.agent_selection = LEARNER
        self.rewards, self._cumulative_rewards = {LEARNER: 0.0}, {LEARNER: 0.0}
        self.terminations, self.truncations = {LEARNER: False}, {LEARNER: False}

    def observe(self, agent: str) -> Any:
        return self.state()

    def step(self, action: Any) -> None:
        if self.agents and (self.terminations[LEARNER] or self.truncations[LEARNER]):
            self._was_dead_step(action)
        else:
            self.rewards, self.terminations, self.truncations, self.infos = self._step(action)
            self._cumulative_rewards = self.rewards.copy()


class OneSeatParallelEnv(OneSeat, ParallelEnv):
    """Each dict has the one agent's entry; see `OneSeat`."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        infos = self._reset(seed, options)
        return {LEARNER: self.state()}, infos

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        rewards, terminations, truncations, infos = self._step(actions.get(LEARNER))
        if terminations[LEARNER] or truncations[LEARNER]:
            self.agents = []
        return {LEARNER: self.state()}, rewards, terminations, truncations, infos


class SeatTally:
    """The Gymnasium environment's tally, kept from counting the AEC step that only removes a finished agent."""

    def __init__(self, seat: OneSeat, tally: Tally) -> None:
        self._seat, self._tally, self._noted = seat, tally, seat.steps

    @property
    def latest(self) -> Mapping[str, Any]:
        return self._tally.latest

    def begin(self) -> None:
        self._tally.begin()

    def update(self) -> None:
        if self._noted != self._seat.steps:
            self._noted = self._seat.steps
            self._tally.update()

    def scores(self) -> dict[str, Any]:
        return self._tally.scores()
