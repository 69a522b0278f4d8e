"""What each role of the dialogue sees: its private view, one-hot by position, and then the whole exchange so far.

The speaker's view is the target, and the listener's the context. Flags are as in `roles`. The shared layout has the
target, the context and the exchange, with zeros in what the role may not see.
"""

from typing import Any, NamedTuple

import numpy as np

from lewisgym.games.dialogue import DialogueGame
from lewisgym.games.roles import Role


class Situations(NamedTuple):
    """What a role goes by in a batch of turns."""

    view: np.ndarray
    """(turns, 1) the target, or (turns, context_size) the context."""
    history: np.ndarray
    """(turns,) the number of the role's history."""


class DialogueRole(Role):
    def __init__(self, game: DialogueGame, shared: bool = False, device: str | None = None) -> None:
        self.game: Any = game
        self.shared, self.device, self.bound, self.sends_vectors = shared, device, 1.0, False
        speaks, histories, moves = self.name == "speaker", game.histories, game.context_size + game.n_questions
        self.n_choices = game.n_words if speaks else moves
        self.n_actions = max(game.n_words, moves) if shared else self.n_choices
        self.histories = histories.speaker if speaks else histories.listener
        blocks = [0] if speaks else np.arange(game.context_size) + shared
        self.starts = game.n_objects * np.array(blocks)
        """Where each object of the private view starts in an observation."""
        self.exchange = game.n_objects * (1 + game.context_size if shared else len(blocks))
        """Where the exchange starts."""
        self.width = self.exchange + len(histories.symbols) + (3 if shared else 1)
        self._set_flags()
        # A short history is padded with the place of a flag that is set anyway.
        self._places = np.full((len(self.histories), max(map(len, self.histories))), self._blank.argmax())
        for row, history in zip(self._places, self.histories, strict=True):
            row[: len(history)] = np.add(history, self.exchange)
        applicable = np.ones((len(self.histories), game.n_words), bool) if speaks else histories.applicable
        self.masks = np.pad(applicable, [(0, 0), (0, self.n_actions - self.n_choices)])
        """(histories, actions) which actions apply."""

    def observe(self, cue: Situations) -> np.ndarray:
        observations = np.tile(self._blank, (len(cue.view), 1))
        np.put_along_axis(observations, np.hstack([cue.view + self.starts, self._places[cue.history]]), 1, 1)
        return observations

    def observe_one(self, view: list[int], history: int) -> np.ndarray:
        """`observe` for one turn, without the cost of a batch."""
        observation = self._blank.copy()
        observation[self.starts + view] = observation[self._places[history]] = 1
        return observation

    def situations(self, views: np.ndarray) -> Situations:
        """Each of the (views, size) private views with each history in turn."""
        count = len(self.histories)
        return Situations(views.repeat(count, 0), np.tile(np.arange(count), len(views)))

    def examples(self) -> np.ndarray:
        rng = np.random.default_rng(0)
        views = self.game.draw(rng, 64)[0][:, -len(self.starts) :]
        return self.observe(Situations(views, rng.integers(len(self.histories), size=len(views))))

    def row(self, cue: Situations) -> np.ndarray:
        """A private view's place in lexicographic order, times the number of histories, plus the history."""
        from scipy.special import comb

        n, size = self.game.n_objects, len(self.starts)
        later = comb(n - 1 - cue.view, np.arange(size, 0, -1)).sum(1)
        return (comb(n, size) - 1 - later).round().astype(int) * len(self.histories) + cue.history


class DialogueSpeakerRole(DialogueRole):
    name = "speaker"


class DialogueListenerRole(DialogueRole):
    name = "listener"
