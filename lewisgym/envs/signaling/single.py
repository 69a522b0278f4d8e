"""The Gymnasium view of a signaling game."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from lewisgym import registry
from lewisgym.envs.signaling import rendering, roles
from lewisgym.envs.signaling.match import NOT_STARTED
from lewisgym.envs.signaling.staging import staging
from lewisgym.envs.signaling.tally import SignalingTally
from lewisgym.games.signaling import SignalingGame


class SignalingEnv(gymnasium.Env[np.ndarray, Any]):
    """A signaling game for one agent.

    Description:
        With `role="both"` one policy speaks and then listens. That is sound only for a policy without
        memory, which could otherwise remember the target. Otherwise a fixed `partner` has the other role.
    Actions:
        A word on the speaker's turn, and a meaning on the listener's.
    Observations:
        The scaled features on the speaker's turn, and the message on the listener's; see `seats`.
    Rewards:
        The payoff of the guess, on the last step.
    End:
        The episode terminates with the round: after two steps for both roles, and one step for one.
    Arguments:
        `role`, `partner`, `shared_spaces`, `render_mode`, and those of the game.
    """

    metadata = rendering.METADATA

    def __init__(
        self,
        game: SignalingGame | str,
        role: str = "both",
        partner: Any = None,
        shared_spaces: bool | None = None,
        render_mode: str | None = None,
        **arguments: Any,
    ) -> None:
        self.game = registry.as_game(game, arguments, roles.KEYWORDS)
        self.role, self.partner = role, partner
        self.render_mode = rendering.checked_mode(render_mode)
        # Gymnasium's own vector environments write their autoreset mode into this dict.
        self.metadata = dict(self.metadata)
        shared, self._partner = roles.cast(self.game, role, partner, shared_spaces)
        self._match = staging(self.game).match(self.game, shared)
        seat = self._match.listener if role == "listener" else self._match.speaker
        self.observation_space, self.action_space = seat.observation_space, seat.action_space
        self._idle = seat.idle
        self._seeded_by: np.random.Generator | None = None

    def tally(self, window: int | None) -> SignalingTally:
        return staging(self.game).tally(self._match, window, self._match.speaker.sends_vectors)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        match = self._match
        if self._seeded_by is not self.np_random:
            self._seeded_by = self.np_random
            match.seed(self.np_random)
        match.begin()
        if self._partner is None or self.role == "speaker":
            return match.speaker_observation(), {}
        match.send(self._partner.act(match.round, match.stream)[0])
        return match.listener_observation(), {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        match = self._match
        if match.target is None or match.guess is not None:
            raise ResetNeeded(NOT_STARTED)
        if match.word is None:
            match.speak(action)
            if self._partner is None:
                return match.listener_observation(), 0.0, False, False, {}
            action = self._partner.act(match.message, match.stream).item()
        return self._idle.copy(), match.listen(action), True, False, {}

    def render(self) -> Any:
        return self._match.render(self.render_mode)
