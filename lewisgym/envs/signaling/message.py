"""A round of the message game, alone and in a native vector environment."""

from typing import Any, ClassVar

import numpy as np

from lewisgym.arrays import Array
from lewisgym.envs.episode import Payments
from lewisgym.envs.relabeling import Vocabulary
from lewisgym.envs.signaling import rendering
from lewisgym.envs.signaling.message_memory import memory_check
from lewisgym.envs.signaling.one_way import LISTENER, ROUNDS_PER_DRAW, SPEAKER, OneWayEpisode
from lewisgym.envs.signaling.vector import SignalingVectorEnv
from lewisgym.evaluation.trackers.message import MessageTracker, Said
from lewisgym.games.message import MessageRounds, MessageRules
from lewisgym.games.message_roles import HeardMessage, MessageListenerRole, MessageRole, MessageSpeakerRole
from lewisgym.games.signaling import spectrum


class MessageEpisode(OneWayEpisode):
    """The message game. Chance is drawn ahead, for many rounds at once.

    Description:
        `speaker_0` sees the target and sends a whole message; `listener_0` hears it and answers.
    Actions:
        `MultiDiscrete` for the speaker, with a symbol for each position. With `variable_length`, `n_symbols` ends the
        message. The listener names a value for each attribute (`MultiDiscrete`), or a position (`Discrete`).
    Observations:
        The target's features for the speaker; the message and any context for the listener. See `games.message_roles`.
    Rewards:
        Both get what the game pays for the guess, less `length_cost` for each symbol.
    End:
        One round is one episode, which terminates with the guess.
    """

    roles: ClassVar[tuple[type[MessageRole], type[MessageRole]]] = MessageSpeakerRole, MessageListenerRole
    memory_check: ClassVar[Any] = staticmethod(memory_check)

    def __init__(self, game: MessageRules, shared: bool = False) -> None:
        super().__init__(game, shared)
        self._unchecked: list[tuple[Any, ...]] = []

    def vocabularies(self, agent: str) -> list[Vocabulary]:
        size, places = self.game.n_symbols, self.listener.message
        if agent == SPEAKER:
            return [Vocabulary(size, said=range(size))]
        return [Vocabulary(size, heard=range(places.start, places.stop, size))]

    def reset(self) -> None:
        if self._index == ROUNDS_PER_DRAW - 1:
            self._draw()
        self._index += 1
        self.round = self._rounds.at(slice(self._index, self._index + 1))
        """The current round. It is a batch of one, and so are the message and the guess."""
        self.message: Any = None
        self.guess: Any = None
        self.turn, self.reward = SPEAKER, 0.0

    def _draw(self) -> None:
        if self._unchecked:
            (places, said, guesses), self._unchecked = map(np.array, zip(*self._unchecked, strict=True)), []
            self._check.add(self._rounds.at(places), said, guesses)
        super()._draw()

    def observe(self) -> np.ndarray:
        return self._sights[self._index].copy() if self.message is None else self.listener.observe(self._heard)[0]

    def step(self, action: Any) -> Payments:
        return self._play(self._roles[str(self.turn)].decode(action))

    def _play(self, move: np.ndarray) -> Payments:
        game, rounds = self.game, self.round
        if self.message is None:
            self.message, self.turn = move, LISTENER
            self._heard = HeardMessage(game.transmit(rounds, move), rounds.context)
            return ()
        reward = float(game.pay(rounds, self.message, move).item())
        self.guess, self.reward, self.turn = move, reward, None
        self.rounds_finished += 1
        self._finished = rounds, self.message, move, reward
        if self._check:
            self._unchecked.append((self._index, self.message[0], move[0]))
        return (SPEAKER, reward, {}), (LISTENER, reward, {})

    def _ask(self, player: Any) -> Payments:
        return self._play(player.act(self.round if self.message is None else self._heard, self.stream))

    def tracker(self, window: int | None) -> MessageTracker:
        # One policy may play both agents of a PettingZoo view too.
        self._check = self._check or self.memory_check(self.game)
        return MessageTracker(self, window)

    @property
    def last_round(self) -> Said:
        """The latest finished round, which outlasts the next reset."""
        rounds, message, guess, reward = self._finished
        return Said(rounds.target[0], message[0], reward, self.game.succeeds(rounds, guess)[0])

    def state(self) -> np.ndarray:
        """Both roles' observations, of which the speaker's keeps the target until the round is over."""
        heard = self.listener.idle if self.message is None else self.listener.observe(self._heard)[0]
        return np.concatenate([self._sights[self._index], heard])

    def render(self, mode: str) -> Any:
        message, guess = (None if move is None else move[0].tolist() for move in (self.message, self.guess))
        return self.show(self.game, mode, self.round.at(0), message, guess, self.reward)

    @staticmethod
    def show(
        game: MessageRules, mode: str | None, round: MessageRounds, message: Any, guess: Any, reward: float
    ) -> Any:
        """The picture has a row for each part of the right answer, for each symbol, and for each part of the guess."""
        if mode == "ansi":
            line = f"target {game.label(int(round.target))}"
            if round.context is not None:
                labels = [game.label(meaning) for meaning in round.context.tolist()]
                line, guess = f"context {', '.join(labels)}: {line}", guess if guess is None else [labels[guess]]
            if message is not None:
                line += f" -> message [{' '.join(str(symbol) for symbol in message if symbol >= 0)}]"
            return line if guess is None else f"{line} -> guess {' '.join(map(str, guess))}, reward {reward:.3f}"
        if mode == "rgb_array":
            answer = [int(round.position)] if game.context_size else game.attributes[int(round.target)].tolist()
            palettes = [spectrum(size) for size in ([game.context_size] if game.context_size else game.n_values)]
            said = [(0.7 * spectrum(game.n_symbols), s if s >= 0 else None) for s in message or [-1] * game.max_length]
            guessed = [None] * len(answer) if guess is None else np.ravel(guess).tolist()
            return rendering.rows([*zip(palettes, answer, strict=True), *said, *zip(palettes, guessed, strict=True)])
        return None


class MessageVectorEnv(SignalingVectorEnv):
    """Copies of the message game's Gymnasium view in lockstep."""

    def tracker(self, window: int | None) -> Any:
        return MessageTracker(self, window)

    def _send(self, sent: Array) -> HeardMessage:
        self._words = sent
        return HeardMessage(self._rules.transmit(self._rounds, sent), self._rounds.context)

    def _pay(self) -> Array:
        return self._rules.pay(self._rounds, self._words, self._guesses)

    def _played(self, rewards: Array) -> Any:
        return Said(self._rounds.target, self._words, rewards, self._rules.succeeds(self._rounds, self._guesses))
