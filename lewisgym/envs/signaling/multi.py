"""The PettingZoo views of a signaling game. Both give the same returns for the same seed and actions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.utils import seeding
from pettingzoo import AECEnv, ParallelEnv

from lewisgym import registry
from lewisgym.envs.signaling import rendering
from lewisgym.envs.signaling.match import NOT_STARTED
from lewisgym.envs.signaling.staging import staging
from lewisgym.envs.signaling.tally import SignalingTally
from lewisgym.games.signaling import SignalingGame

SPEAKER, LISTENER = "speaker_0", "listener_0"


class TwoSeats:
    """A signaling game for two agents.

    Description:
        `speaker_0` sees the target and sends a word; `listener_0` hears it and guesses.
    Actions:
        A word for the speaker (on the continuous channel, a vector), and a meaning for the listener.
    Observations:
        The scaled features for the speaker, and the message for the listener; see `seats`. An agent
        sees only its flags while it is not its turn.
    Rewards:
        Both get the payoff of the guess.
    End:
        Both terminate after the guess.
    Arguments:
        `shared_spaces`, `render_mode`, and those of the game.
    """

    def __init__(
        self,
        game: SignalingGame | str,
        shared_spaces: bool = False,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        self.game = registry.as_game(game, arguments, ("shared_spaces", "render_mode"))
        self.render_mode = rendering.checked_mode(render_mode)
        name = game if isinstance(game, str) else "signaling"
        self.metadata = {**rendering.METADATA, "name": name, "is_parallelizable": False}
        self._match = match = staging(self.game).match(self.game, shared_spaces)
        self._seeded = False
        self._idle_speaker, self._idle_listener = match.speaker.idle, match.listener.idle
        seats = {SPEAKER: match.speaker, LISTENER: match.listener}
        self.possible_agents = list(seats)
        self.agents: list[str] = []
        self.observation_spaces = {agent: seat.observation_space for agent, seat in seats.items()}
        self.action_spaces = {agent: seat.action_space for agent, seat in seats.items()}
        self.state_space = match.state_space()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def tally(self, window: int | None) -> SignalingTally:
        return staging(self.game).tally(self._match, window, self._match.speaker.sends_vectors)

    def state(self) -> np.ndarray:
        return self._match.state()

    def render(self) -> Any:
        return self._match.render(self.render_mode)

    def close(self) -> None:
        """There is nothing to release."""

    def _seed(self, seed: int | None) -> None:
        self._match.seed(seeding.np_random(seed)[0])
        self._seeded = True


class SignalingAECEnv(TwoSeats, AECEnv):
    """The agents take turns; see `TwoSeats`."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None or not self._seeded:
            self._seed(seed)
        self._match.begin()
        self.agents = [SPEAKER, LISTENER]
        self.agent_selection = SPEAKER
        self.rewards = {SPEAKER: 0.0, LISTENER: 0.0}
        self._cumulative_rewards = {SPEAKER: 0.0, LISTENER: 0.0}
        self.terminations = {SPEAKER: False, LISTENER: False}
        self.truncations = {SPEAKER: False, LISTENER: False}
        self.infos: dict[str, dict[str, Any]] = {SPEAKER: {}, LISTENER: {}}

    def observe(self, agent: str) -> np.ndarray:
        match = self._match
        if agent == SPEAKER:
            return match.speaker_observation() if match.word is None else self._idle_speaker.copy()
        if match.word is None or match.guess is not None:
            return self._idle_listener.copy()
        return match.listener_observation()

    def step(self, action: Any) -> None:
        match = self._match
        if not self.agents:
            raise ResetNeeded(NOT_STARTED)
        if match.word is None:
            match.speak(action)
            self.agent_selection = LISTENER
        elif match.guess is None:
            reward = match.listen(action)
            self.rewards = {SPEAKER: reward, LISTENER: reward}
            self._cumulative_rewards = {SPEAKER: reward, LISTENER: reward}
            self.terminations = {SPEAKER: True, LISTENER: True}
            self.agent_selection = SPEAKER
        elif action is not None:
            raise ValueError(f"the round is over, so the action of {self.agent_selection} must be None")
        else:
            # PettingZoo's `_was_dead_step`, at a third of its cost.
            agent = self.agents.pop(0)
            del self.terminations[agent], self.truncations[agent], self.infos[agent]
            del self._cumulative_rewards[agent]
            self.rewards = {LISTENER: 0.0} if self.agents else {}
            self.agent_selection = LISTENER

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection


class SignalingParallelEnv(TwoSeats, ParallelEnv):
    """A round takes two steps, and the idle agent's action is ignored; see `TwoSeats`."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, np.ndarray], dict[str, dict[str, Any]]]:
        if seed is not None or not self._seeded:
            self._seed(seed)
        self._match.begin()
        self.agents = [SPEAKER, LISTENER]
        observations = {SPEAKER: self._match.speaker_observation(), LISTENER: self._idle_listener.copy()}
        return observations, {SPEAKER: {}, LISTENER: {}}

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        match = self._match
        if not self.agents:
            raise ResetNeeded(NOT_STARTED)
        if match.word is None:
            match.speak(actions.get(SPEAKER))
            heard, reward, over = match.listener_observation(), 0.0, False
        else:
            heard, reward, over = self._idle_listener.copy(), match.listen(actions.get(LISTENER)), True
            self.agents = []
        return (
            {SPEAKER: self._idle_speaker.copy(), LISTENER: heard},
            {SPEAKER: reward, LISTENER: reward},
            {SPEAKER: over, LISTENER: over},
            {SPEAKER: False, LISTENER: False},
            {SPEAKER: {}, LISTENER: {}},
        )
