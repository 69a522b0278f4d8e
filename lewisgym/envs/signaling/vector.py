"""The native vector view of a signaling game, on NumPy or on a torch device."""

from typing import Any

from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from lewisgym import registry
from lewisgym.arrays import Array, namespace
from lewisgym.envs import vector
from lewisgym.envs.signaling import rendering, roles
from lewisgym.envs.signaling.match import NOT_STARTED, Played
from lewisgym.envs.signaling.staging import staging
from lewisgym.envs.signaling.tally import SignalingTally
from lewisgym.games.roles import as_words
from lewisgym.games.signaling import SignalingGame


class SignalingVectorEnv(vector.LockstepEnv):
    """Copies of `SignalingEnv` in lockstep. With a `device`, arrays are tensors there."""

    metadata = rendering.METADATA

    def __init__(
        self,
        game: SignalingGame | str,
        num_envs: int = 1,
        role: str = "both",
        partner: Any = None,
        shared_spaces: bool | None = None,
        render_mode: str | None = None,
        device: Any = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> None:
        super().__init__(num_envs, device, autoreset_mode)
        self.game = registry.as_game(game, arguments, (*roles.KEYWORDS, *vector.KEYWORDS))
        self.role, self.partner = role, partner
        self.render_mode = rendering.checked_mode(render_mode)
        shared, self._partner = roles.cast(self.game, role, partner, shared_spaces, self.device)
        seats = staging(self.game).match.seats
        self._speaker, self._listener = (seat(self.game, shared, self.device) for seat in seats)
        self._rules = self._speaker.game
        seat = self._listener if role == "listener" else self._speaker
        self._set_spaces(seat.observation_space, seat.action_space)
        self._idle = seat.idle
        self.last_round: Played | None = None
        self.rounds_finished = 0

    def tally(self, window: int | None) -> SignalingTally:
        return staging(self.game).tally(self, window, self._speaker.sends_vectors)

    def _begin(self) -> Array:
        self._rounds = self._rules.draw(self._stream, self.num_envs)
        self._words: Array = None
        self._guesses: Array = None
        if self._partner is None or self.role == "speaker":
            return self._speaker.observe(self._rounds)
        return self._listener.observe(self._send(self._partner.act(self._rounds, self._stream)))

    def _send(self, sent: Array) -> Array:
        self._words = as_words(sent)
        return self._rules.transmit(self._rounds, sent)

    def _advance(self, actions: Any) -> tuple[Array, Array | None, bool, bool]:
        if self._words is not None:
            self._guesses = self._listener.decode_many(actions, self.num_envs)
        else:
            heard = self._send(self._speaker.decode_many(actions, self.num_envs))
            if self._partner is None:
                return self._listener.observe(heard), None, False, False
            self._guesses = self._partner.act(heard, self._stream)
        rewards = self._rules.pay(self._rounds, self._guesses)
        xp = namespace(rewards)
        # The copy keeps the record safe from callers that scale rewards in place.
        self.last_round = Played(self._rounds.target, self._words, xp.asarray(rewards, copy=True), self._rounds.seen)
        self.rounds_finished += self.num_envs
        return xp.tile(self._idle, (self.num_envs, 1)), rewards, True, False

    def render(self) -> Any:
        if not self._started:
            raise ResetNeeded(NOT_STARTED)
        unknown = [None] * self.num_envs
        rewards = None if self._guesses is None else self._rules.pay(self._rounds, self._guesses)
        columns = [unknown if part is None else part.tolist() for part in (self._words, self._guesses, rewards)]
        rows = zip(map(self._rounds.at, range(self.num_envs)), *columns, strict=True)
        return tuple(staging(self.game).match.show(self.game, self.render_mode, *row) for row in rows)
