"""Two-way dialogue: the listener may ask before it guesses, and every bit costs (after Orlitsky 1990)."""

import functools
import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks, registry
from lewisgym.games.base import Game

MAX_OBJECTS, MAX_CONTEXT, MAX_SYMBOLS, MAX_TURNS = 4096, 64, 4096, 32
MAX_HISTORIES = 100_000
MAX_ENTRIES = 10**7
"""The limit on a speaker's table. Where a listener's would be larger, contexts are sampled."""


@dataclass(frozen=True, eq=False)
class DialogueGame(Game):
    """The speaker sees the target, and the listener a context that holds it. They talk until the listener guesses.

    Args:
        n_objects: The number of objects, which are equally likely.
        context_size: How many different objects a context has.
        n_words: The size of the speaker's vocabulary. A word takes log₂ `n_words` bits.
        n_questions: 0 is one-way talk, and 1 a bare request for repair. A question takes log₂(1 + `n_questions`) bits.
        max_turns: The most words in a round.
        bit_cost: What both pay for each bit.
        listener_opens: Whether a question comes first. It cannot be left out, so it takes log₂ `n_questions` bits.
    """

    n_objects: int = 16
    context_size: int = 2
    n_words: int = 2
    n_questions: int = 3
    max_turns: int = 2
    bit_cost: float = 0.05
    listener_opens: bool = False

    family = registry.DIALOGUE
    evaluator = "evaluation.dialogue:DialogueEvaluator"
    pictures = "experiments.pictures.dialogue:PICTURES"

    def __post_init__(self) -> None:
        n_objects = checks.whole("n_objects", self.n_objects, 2, MAX_OBJECTS)
        vars(self).update(
            n_objects=n_objects,
            context_size=checks.whole("context_size", self.context_size, 2, min(n_objects, MAX_CONTEXT)),
            n_words=checks.whole("n_words", self.n_words, high=MAX_SYMBOLS),
            n_questions=checks.whole("n_questions", self.n_questions, 0, MAX_SYMBOLS),
            max_turns=checks.whole("max_turns", self.max_turns, high=MAX_TURNS),
            bit_cost=checks.real("bit_cost", self.bit_cost, high=10**6),
            listener_opens=checks.flag("listener_opens", self.listener_opens),
        )
        if self.listener_opens and not self.n_questions:
            raise ValueError("listener_opens needs n_questions of 1 or more")
        first = self.n_words * self.n_questions**self.listener_opens
        histories = sum(first * (self.n_words * self.n_questions) ** turn for turn in range(self.max_turns))
        checks.whole(
            "the number of exchanges that n_words, n_questions and max_turns allow", histories, 1, MAX_HISTORIES
        )
        checks.whole("n_objects × the number of exchanges", n_objects * histories, 1, MAX_ENTRIES)

    def draw(self, rng: np.random.Generator, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The one sampler: (count, context_size) contexts in ascending order, and (count,) the target's positions."""
        contexts = np.zeros((count, 0), np.int64)
        for drawn in range(self.context_size):
            # The new object is the so-manieth of those that are left.
            new = rng.integers(self.n_objects - drawn, size=(count, 1))
            new += (contexts - np.arange(drawn) <= new).sum(1, keepdims=True)
            contexts = np.sort(np.hstack([contexts, new]))
        return contexts, rng.integers(self.context_size, size=count)

    def pay(self, right: Any, bits: Any) -> Any:
        """What both get, by whether the guess is right and by the bits that were sent; for numbers or arrays."""
        return right - self.bit_cost * bits

    @functools.cached_property
    def histories(self) -> "Histories":
        return Histories(self)

    @property
    def contexts(self) -> np.ndarray | None:
        """(contexts, context_size) all of them in lexicographic order, or None if a listener's table is too large."""
        entries = len(self.histories.listener) * (self.context_size + self.n_questions)
        if math.comb(self.n_objects, self.context_size) * entries > MAX_ENTRIES:
            return None
        return np.array(list(itertools.combinations(range(self.n_objects), self.context_size)))


class Histories:
    """The tree of exchanges. Each role's are numbered depth first, which is the order of the rows of its table.

    A history is a tuple of places in the exchange's one-hot code, which for each turn has a question and then a word.
    """

    def __init__(self, game: DialogueGame) -> None:
        n_words, n_questions = game.n_words, game.n_questions
        turns = game.max_turns if n_questions else 1
        self.symbols = [*(f"q{q}" for q in range(n_questions)), *(f"w{w}" for w in range(n_words))] * turns
        """The name of each place in the code."""
        unused = 0 if game.listener_opens else n_questions
        del self.symbols[:unused]
        self.speaker: list[tuple[int, ...]] = []
        self.listener: list[tuple[int, ...]] = []
        rows: dict[str, list[Any]] = {"speaker": [], "listener": []}

        def speak(history: tuple[int, ...], turn: int, asker: int, question: int) -> int:
            self.speaker.append(history)
            rows["speaker"].append(row := [turn, asker, question])
            first, own = turn * (n_words + n_questions) + n_questions - unused, len(self.speaker) - 1
            row += [listen((*history, first + word), turn + 1) for word in range(n_words)]
            return own

        def listen(history: tuple[int, ...], turn: int) -> int:
            self.listener.append(history)
            rows["listener"].append(row := [turn])
            first, own = turn * (n_words + n_questions) - unused, len(self.listener) - 1
            row += [speak((*history, first + q), turn, own, q) if turn < turns else -1 for q in range(n_questions)]
            return own

        _ = listen((), 0) if game.listener_opens else speak((), 0, -1, 0)
        speaker, listener = (np.array(rows[role]) for role in ("speaker", "listener"))
        self.levels = [np.flatnonzero(speaker[:, 0] == turn) for turn in range(turns)]
        """The speaker's histories before its first word, its second, and so on."""
        self.asker, self.question = speaker[:, 1], speaker[:, 2]
        """(speaker's histories,) the listener's history before each, or -1, and the question that it asked."""
        self.after_word = speaker[:, 3:]
        """(speaker's histories, words) the listener's history that follows."""
        self.after_question = listener[:, 1:]
        """(listener's histories, questions) the speaker's history that follows, or -1 after the last word."""
        words = listener[:, 0]
        self.questions = np.maximum(words - 1, 0) + game.listener_opens * (words > 0)
        """(listener's histories,) how many have been asked."""
        opening = math.log2(n_questions) if game.listener_opens else 0
        self.bits = words * math.log2(n_words) + np.maximum(words - 1, 0) * math.log2(1 + n_questions) + opening
        """(listener's histories,) how many have been sent."""
        self.applicable = np.hstack([(words > 0)[:, None].repeat(game.context_size, 1), self.after_question >= 0])
        """(listener's histories, actions) which guesses and questions apply."""

    def text(self, history: tuple[int, ...]) -> str:
        """A history as "w0 q2 w1"."""
        return " ".join(self.symbols[place] for place in history)
