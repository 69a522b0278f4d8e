"""A round of a two-player signaling game."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from lewisgym.envs.episode import Payments
from lewisgym.envs.relabeling import Vocabulary
from lewisgym.envs.signaling import rendering
from lewisgym.envs.signaling.memory import MemoryCheck
from lewisgym.envs.signaling.one_way import LISTENER, ROUNDS_PER_DRAW, SPEAKER, OneWayEpisode
from lewisgym.evaluation.trackers.signaling import Played, SignalingTracker
from lewisgym.games.roles import ListenerRole, Role, SpeakerRole
from lewisgym.games.signaling import Rounds, SignalingGame

MOST_GUESSES_AHEAD = 512
"""Up to here it is cheaper to pay every guess of the rounds drawn ahead than to pay each round on its own."""


class SignalingEpisode(OneWayEpisode):
    """A signaling game. Chance is drawn ahead, for many rounds at once.

    Description:
        `speaker_0` sees the target and sends a word; `listener_0` hears it and guesses.
    Actions:
        A word for the speaker (on the continuous channel, a vector), and a meaning for the listener.
    Observations:
        The scaled features for the speaker, and the message for the listener; see `games.roles`. An agent
        sees only its flags while it is not its turn.
    Rewards:
        Both get what the game pays for the guess.
    End:
        One round is one episode, which terminates with the guess.
    """

    roles: ClassVar[tuple[type[Role], type[Role]]] = SpeakerRole, ListenerRole
    plain_game: ClassVar[type[SignalingGame]] = SignalingGame
    """The class whose `transmit` is known to deliver a noiseless word as it is."""
    memory_check: ClassVar[type[MemoryCheck]] = MemoryCheck
    show: ClassVar[Any] = staticmethod(rendering.render)

    def __init__(self, game: SignalingGame, shared: bool = False) -> None:
        super().__init__(game, shared)
        noiseless = game.channel == "discrete" and not game.channel_noise
        self._words_arrive = noiseless and not game.overrides(self.plain_game, "transmit")
        self._n_words, self._n_guesses = game.n_words, self.listener.n_choices
        self.word: int | None = None
        self.guess: int | None = None
        self._unchecked: list[int] = []
        """The place, word and guess of each round that was finished since the last draw, end to end."""

    def vocabularies(self, agent: str) -> list[Vocabulary]:
        if agent == SPEAKER:
            return [Vocabulary(self._n_words, said=range(self.speaker.n_actions))]
        return [Vocabulary(self._n_words, heard=[self.listener.cue.stop - self._n_words])]

    def reset(self) -> None:
        if self._index == ROUNDS_PER_DRAW - 1:
            self._draw()
        self._index += 1
        self.word = self.guess = None
        self.turn = SPEAKER

    def _draw(self) -> None:
        if self._check and self._unchecked:
            (places, words, guesses), self._unchecked = np.array(self._unchecked).reshape(-1, 3).T, []
            self._check.add(self._rounds.at(places), words, guesses)
        super()._draw()
        ahead = self._n_guesses <= MOST_GUESSES_AHEAD and self._rounds.seen is None
        self._payoffs = np.asarray(self.game.payoffs(self._rounds), float) if ahead else None

    def observe(self) -> np.ndarray:
        return self._sights[self._index].copy() if self.word is None else self._heard()

    def _heard(self) -> np.ndarray:
        return self.listener.table[self.word].copy() if self._words_arrive else self.listener.observe(self.message)[0]

    def observations(self) -> dict[str, np.ndarray]:
        """The default, written out for speed."""
        return {
            SPEAKER: (self._sights[self._index] if self.word is None else self.speaker.idle).copy(),
            LISTENER: self._heard() if self.turn == LISTENER else self.listener.idle.copy(),
        }

    def step(self, action: Any) -> Payments:
        if self.word is None:
            if self._words_arrive and type(action) is int and 0 <= action < self._n_words:
                self.word, self.turn = action, LISTENER
                return ()
            return self._send(self.speaker.decode(action))
        if type(action) is not int or not 0 <= action < self._n_guesses:
            action = self.listener.decode(action)
        if self._payoffs is None:
            reward = float(self.game.pay(self.round, np.array([action])).item())
        else:
            reward = self._payoffs.item(self._index, action)
        self.guess, self.reward, self.turn = action, reward, None
        self.rounds_finished += 1
        self._finished = self._rounds.target, self._index, self.word, reward
        if self._check:
            self._unchecked += self._index, self.word, action
        return (SPEAKER, reward, {}), (LISTENER, reward, {})

    def _send(self, sent: Any) -> Payments:
        """Speak a word or a vector that needs no check."""
        self.word, self.turn = int(sent.argmax() if getattr(sent, "ndim", 0) else sent), LISTENER
        if not self._words_arrive:
            self._message = self.game.transmit(self.round, np.array([sent]))
        return ()

    @property
    def round(self) -> Rounds:
        """The current round, as a batch of one."""
        return self._rounds.at(slice(self._index, self._index + 1))

    @property
    def message(self) -> Any:
        """What the listener gets, as a batch of one."""
        return self.game.transmit(self.round, np.array([self.word])) if self._words_arrive else self._message

    def _ask(self, player: Any) -> Payments:
        if self.word is None:
            return self._send(player.act(self.round, self.stream)[0])
        return self.step(player.act(self.message, self.stream).item())

    def tracker(self, window: int | None) -> SignalingTracker:
        # One policy may play both agents of a PettingZoo view too. A vector carries more than its largest entry.
        if not (self._check or self.speaker.sends_vectors):
            self._check = self.memory_check(self.game)
        return SignalingTracker(self, window)

    @property
    def last_round(self) -> Played:
        """The latest finished round, which outlasts the next reset."""
        targets, index, word, reward = self._finished
        return Played(targets[index], word, reward)

    @property
    def state_space(self) -> spaces.Box:
        size = sum(len(role.idle[role.cue]) for role in (self.speaker, self.listener)) + 1
        return spaces.Box(-self.speaker.bound, self.speaker.bound, (size,), np.float32)

    def state(self) -> np.ndarray:
        """The speaker's scaled features, the message, and 1 on the speaker's turn or else -1."""
        heard = self.listener.idle if self.word is None else self._heard()
        parts = self._sights[self._index, self.speaker.cue], heard[self.listener.cue]
        return np.concatenate([*parts, [1 if self.word is None else -1]], dtype=np.float32)

    def render(self, mode: str) -> Any:
        return self.show(self.game, mode, self._rounds.at(self._index), self.word, self.guess, self.reward)
