"""A round of the dialogue."""

import functools
import math
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from lewisgym.arrays import Stream
from lewisgym.envs.episode import Episode, Payments
from lewisgym.envs.relabeling import Vocabulary
from lewisgym.envs.signaling import rendering
from lewisgym.envs.signaling.memory import ADVICE
from lewisgym.envs.signaling.one_way import LISTENER, ROUNDS_PER_DRAW, SPEAKER
from lewisgym.evaluation.players import as_player
from lewisgym.evaluation.trackers.rounds import RoundsTracker
from lewisgym.games.dialogue import DialogueGame
from lewisgym.games.dialogue_roles import DialogueListenerRole, DialogueSpeakerRole, Situations
from lewisgym.games.signaling import spectrum
from lewisgym.metrics.dialogue import optimum_for_pairs

ROUNDS_PER_CHECK, STANDARD_ERRORS, LEAST_SPREAD = 2048, 5, 0.25


class DialogueEpisode(Episode):
    """A two-way dialogue.

    Description:
        `speaker_0` sees the target and sends a word. `listener_0` sees the context, and guesses or asks a question,
        which brings another word.
    Actions:
        A word for the speaker. For the listener, the positions in its context and then the questions. `action_masks()`
        gives those that apply. A question after the last word is a wrong guess, and a guess on an opening turn wraps
        around to a question.
    Observations:
        The role's private view and the whole exchange so far, so no policy needs memory; see `games.dialogue_roles`.
    Rewards:
        At the end both get 1 for a right guess, less `bit_cost` for each bit that was sent.
    End:
        One round is one episode, which terminates with the guess.
    """

    offers = ("action_masks",)

    def __init__(self, game: DialogueGame, shared: bool = False) -> None:
        self.roles = {SPEAKER: DialogueSpeakerRole(game, shared), LISTENER: DialogueListenerRole(game, shared)}
        sights = {agent: role.observation_space for agent, role in self.roles.items()}
        super().__init__(game, sights, {agent: role.action_space for agent, role in self.roles.items()})
        self._tree, self._first = game.histories, LISTENER if game.listener_opens else SPEAKER
        self.history, self.rounds_finished = 0, 0
        self._unchecked: list[float] | None = None

    def with_shared_spaces(self) -> Self:
        return type(self)(self.game, shared=True)

    def for_one_policy(self) -> Self:
        shared = self.with_shared_spaces()
        shared._unchecked = None if self.game.overrides(DialogueGame, "pay", "draw") else []
        return shared

    def vocabularies(self, agent: str) -> list[Vocabulary]:
        role, game = self.roles[agent], self.game
        words, questions = (
            role.exchange + np.flatnonzero(np.equal(self._tree.symbols, first)) for first in ("w0", "q0")
        )
        asks = range(game.context_size, role.n_choices) if agent == LISTENER else range(0)
        says = range(role.n_actions if agent == SPEAKER else 0)
        return [Vocabulary(game.n_words, words, says), Vocabulary(game.n_questions, questions, asks)]

    def seed(self, rng: np.random.Generator) -> None:
        self.stream = Stream(rng)
        self._drawn: list[Any] = []

    def reset(self) -> None:
        if not self._drawn:
            self._drawn = list(
                zip(*(part.tolist() for part in self.game.draw(self.stream.rng, ROUNDS_PER_DRAW)), strict=True)
            )
        self.context, self.position = self._drawn.pop()
        self.turn, self.history = self._first, 0
        self.guess: int | None = None

    def _view(self) -> list[int]:
        return [self.context[self.position]] if self.turn == SPEAKER else self.context

    def observe(self) -> np.ndarray:
        return self.roles[str(self.turn)].observe_one(self._view(), self.history)

    def idle(self, agent: str) -> np.ndarray:
        return self.roles[agent].idle.copy()

    def action_masks(self) -> np.ndarray:
        """(actions,) which apply for the agent whose turn it is; between rounds, for the first to move."""
        return self.roles[self.turn or self._first].masks[self.history if self.turn else 0].copy()

    def step(self, action: Any) -> Payments:
        tree, size, choice = self._tree, self.game.context_size, self.roles[str(self.turn)].decode(action)
        if self.turn == SPEAKER:
            self.turn, self.history = LISTENER, tree.after_word.item(self.history, choice)
            return ()
        if choice < size and not tree.applicable.item(self.history, choice):
            choice = size + choice % self.game.n_questions
        if choice >= size and tree.applicable.item(self.history, choice):
            self.turn, self.history = SPEAKER, tree.after_question.item(self.history, choice - size)
            return ()
        right, bits = float(choice == self.position), tree.bits.item(self.history)
        reward = float(self.game.pay(right, bits))
        self.turn, self.guess, self.rounds_finished = None, choice, self.rounds_finished + 1
        self.last_round = reward, right, bits, tree.questions.item(self.history)
        if self._unchecked is not None:
            self._unchecked.append(reward)
            if len(self._unchecked) == ROUNDS_PER_CHECK:
                self._check_for_memory()
        return (SPEAKER, reward, {}), (LISTENER, reward, {})

    def _check_for_memory(self) -> None:
        """Raise if one policy for both roles clearly earns more than any two agents could."""
        rewards, self._unchecked, bound = np.array(self._unchecked), [], optimum_for_pairs(self.game)
        if rewards.mean() > bound + STANDARD_ERRORS * max(rewards.std(), LEAST_SPREAD) / math.sqrt(len(rewards)):
            raise RuntimeError(f"the reward is {rewards.mean():.2f}, but talk can earn at most {bound:.2f}: {ADVICE}")

    def partner(self, agent: str, player: Any) -> Callable[[], Payments]:
        """A player is anything that `lewisgym.evaluate` takes."""
        return functools.partial(self._ask, as_player(player, type(self.roles[agent]), self.game))

    def _ask(self, player: Any) -> Payments:
        return self.step(player.act(Situations(np.array([self._view()]), np.array([self.history])), self.stream).item())

    def tracker(self, window: int | None) -> RoundsTracker:
        return RoundsTracker(self, window, ("reward", "success", "bits", "questions"))

    def render(self, mode: str) -> Any:
        """The picture has a row for the target, for each word and question, and for the guess."""
        game, tree, target = self.game, self._tree, self.context[self.position]
        exchange = (tree.speaker if self.turn == SPEAKER else tree.listener)[self.history]
        guess = self.context[self.guess] if self.guess is not None and self.guess < game.context_size else None
        if mode == "ansi":
            said = [f"{'word' if name[0] == 'w' else 'question'} {name[1:]}" for name in tree.text(exchange).split()]
            ending = [] if self.turn else [f"guess {guess}, reward {self.last_round[0]:.3f}"]
            return " -> ".join([f"context {' '.join(map(str, self.context))}: target {target}", *said, *ending])
        palettes = {"w": spectrum(game.n_words), "q": 0.6 * spectrum(game.n_questions)}
        names = tree.text(exchange).split()
        rows: list[tuple[Any, int | None]] = [(palettes[name[0]], int(name[1:])) for name in names]
        rows += [(np.full((1, 3), 0.9), None)] * (2 * len(tree.levels) - (not game.listener_opens) - len(rows))
        objects = spectrum(game.n_objects)
        return rendering.rows([(objects, target), *rows, (objects, guess)])
