"""The recursive numeral game in the message game's views."""

from typing import Any

import numpy as np

from lewisgym.envs.relabeling import Vocabulary
from lewisgym.envs.signaling.message import MessageEpisode, MessageVectorEnv
from lewisgym.evaluation.trackers.message import MessageTracker
from lewisgym.games.expressions import written


class NumeralTracker(MessageTracker):
    """The means of the last `window` rounds, and how many number words were used in them."""

    def __init__(self, source: Any, window: int | None = None) -> None:
        super().__init__(source, window)
        self.latest = dict.fromkeys(["reward", "success", "length", "lexicon_size"], np.nan)

    def _measured(self) -> dict[str, float]:
        said, right = self._ring.word, self._ring.right
        words = np.unique(said[(said >= 0) & (said < len(self.game.lexicon))])
        return {"success": float(right.mean()), "length": float((said >= 0).sum(1).mean()), "lexicon_size": len(words)}


class RecursiveNumeralEpisode(MessageEpisode):
    """The recursive numeral game.

    Description:
        `speaker_0` sees a number and sends an expression in postfix; `listener_0` hears it and guesses the number.
    Actions:
        `MultiDiscrete` for both. The speaker picks one of `game.symbols` at each position: a word, an operator or
        the stop. Any message is legal, and is made well formed. The listener's one entry is its guess, less 1.
    Observations:
        The number, one-hot, for the speaker; a one-hot block for each token of the clean message for the listener.
    Rewards:
        Both get the payoff of the guess and of the expression's value, less `token_cost` for each token but the first.
    End:
        One round is one episode, which terminates with the guess.
    """

    def tracker(self, window: int | None) -> NumeralTracker:
        return NumeralTracker(self, super().tracker(window).window)

    def vocabularies(self, agent: str) -> list[Vocabulary]:
        """Only the number words are relabeled: the operators and the stop are the grammar."""
        size = len(self.game.lexicon)
        return [each._replace(size=size, said=each.said[:size]) for each in super().vocabularies(agent)]

    @staticmethod
    def show(game: Any, mode: str | None, round: Any, message: Any, guess: Any, reward: float) -> Any:
        """The picture has a row for the number, for each token, and for the guess."""
        if mode != "ansi":
            in_range = guess is not None and 0 <= guess[0] < game.n_numbers
            return MessageEpisode.show(game, mode, round, message, guess if in_range else None, reward)
        line = f"target {game.label(int(round.target))}"
        if message is not None:
            line += f" -> numeral {written(game.numerals(np.array(message))[0]) or '(none)'}"
        return line if guess is None else f"{line} -> guess {game.label(guess[0])}, reward {reward:.3f}"


class RecursiveNumeralVectorEnv(MessageVectorEnv):
    """Copies of the recursive numeral game's Gymnasium view in lockstep."""

    def tracker(self, window: int | None) -> Any:
        return NumeralTracker(self, window)
