"""The native vector view of a signaling game, on NumPy or on a torch device."""

from typing import Any

from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from lewisgym import registry
from lewisgym.arrays import Array, namespace
from lewisgym.envs import vector
from lewisgym.envs.episode import METADATA, NOT_STARTED, checked_mode
from lewisgym.envs.signaling.one_way import LISTENER, SPEAKER
from lewisgym.envs.views import checked_role
from lewisgym.evaluation.trackers.signaling import Played, SignalingTracker
from lewisgym.games.roles import as_words
from lewisgym.games.signaling import SignalingGame

KEYWORDS = ("role", "partner", "shared_spaces", "render_mode", *vector.KEYWORDS)


class SignalingVectorEnv(vector.LockstepEnv):
    """Copies of the Gymnasium view in lockstep. With a `device`, arrays are tensors there."""

    metadata = METADATA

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
        self.game = registry.as_game(game, arguments, KEYWORDS)
        self.role, self.partner = role, partner
        self.render_mode = checked_mode(render_mode)
        agent, shared = checked_role(self.game, [SPEAKER, LISTENER], role, partner, shared_spaces)
        self._episode_type = episode = registry.entry_point(self.game.family.episode)
        self._partner: Any = agent and episode.as_player(
            partner, episode.roles[agent == SPEAKER], self.game, self.device
        )
        self._speaker, self._listener = (each(self.game, shared, self.device) for each in episode.roles)
        self._rules = self._speaker.game
        own = self._listener if role == "listener" else self._speaker
        self._set_spaces(own.observation_space, own.action_space)
        self._idle = own.idle
        self._check: Any = None if agent else episode.memory_check(self.game, self.num_envs)
        self.last_round: Played | None = None
        self.rounds_finished = 0

    def tracker(self, window: int | None) -> Any:
        return SignalingTracker(self, window)

    def _begin(self) -> Array:
        drawn = self._rules.draw(self._stream, self.num_envs)
        self._rounds = self._check.dealt(drawn) if self._check else drawn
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
        rewards = self._pay()
        xp = namespace(rewards)
        # The copy keeps the record safe from callers that scale rewards in place.
        self.last_round = self._played(xp.asarray(rewards, copy=True))
        self.rounds_finished += self.num_envs
        if self._check:
            self._check.add(self._rounds, self._words, self._guesses)
        return xp.tile(self._idle, (self.num_envs, 1)), rewards, True, False

    def _pay(self) -> Array:
        return self._rules.pay(self._rounds, self._guesses)

    def _played(self, rewards: Array) -> Played:
        return Played(self._rounds.target, self._words, rewards)

    def render(self) -> Any:
        if not self._started:
            raise ResetNeeded(NOT_STARTED)
        unknown = [None] * self.num_envs
        rewards = None if self._guesses is None else self._pay()
        columns = [unknown if part is None else part.tolist() for part in (self._words, self._guesses, rewards)]
        rows = zip(map(self._rounds.at, range(self.num_envs)), *columns, strict=True)
        return tuple(self._episode_type.show(self.game, self.render_mode, *row) for row in rows)
