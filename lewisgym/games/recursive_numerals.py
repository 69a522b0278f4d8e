"""Naming numbers with number words and arithmetic, as in Denić and Szymanik's (2024) account of numeral systems."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, cumulative, namespace
from lewisgym.games import expressions
from lewisgym.games.expressions import MAX_WORDS, N_NUMBERS, OPERATORS, WORD_LIMIT, Expression
from lewisgym.games.message import MessageRounds, MessageRules
from lewisgym.games.numerals import WEBER_FRACTION


@dataclass(frozen=True, eq=False, repr=False)
class RecursiveNumeralGame(MessageRules):
    """The speaker sends an expression for a number n, in postfix, and the listener guesses a number g.

    Args:
        n_numbers: N. Meaning and guess i stand for the number i + 1. Parts of an expression reach 2(N + 1).
        reward: The payoff is 1 for a match ("exact"), or exp(-(n - g)² / (2 (0.31 n)²)) ("weber").
        token_cost: What both pay for each token after the first.
        need: "power_law" for p(n) ∝ n^-2, "uniform", or N weights.
        lexicon: The number words that are allowed; by default all from 1 to N.
        max_words: The most words in an expression.
        literal_weight: The share of the payoff that goes by the expression's own value, and not by the guess.
            Without it nothing ties a word to its number.
        n_speakers: How many speakers there are. Each round is played by a random one.
        n_listeners: How many listeners there are, likewise.
    """

    n_numbers: int = N_NUMBERS
    reward: str = "exact"
    token_cost: float = 0.02
    need: Any = "power_law"
    lexicon: Any = None
    max_words: int = MAX_WORDS
    literal_weight: float = 0.5

    max_value: ClassVar[int]
    symbols: ClassVar[tuple[Any, ...]]
    """What each of the speaker's choices stands for: the words, the operators, and None for the stop."""
    payoff: ClassVar[Array]
    """(numbers, max_value) what each value is worth in place of each number."""

    family = registry.RECURSIVE_NUMERAL
    evaluator = "evaluation.recursive_numerals:RecursiveNumeralEvaluator"
    pictures = "experiments.pictures.recursive_numerals:PICTURES"
    sb3_defaults: ClassVar[dict[str, Any]] = {
        "steps": 300_000,
        "n_envs": 256,
        "PPO": {"n_steps": 8, "n_epochs": 3, "ent_coef": 0.03},
    }
    n_attributes, variable_length, symbol_noise = 1, True, 0.0

    def __post_init__(self) -> None:
        max_value, n = expressions.max_value_for(self.n_numbers), int(self.n_numbers)
        numbers, need = np.arange(1, n + 1), expressions.need_of(self.need, n)
        words = expressions.checked_words("lexicon", numbers if self.lexicon is None else self.lexicon, n)
        error = (np.arange(1, max_value + 1) - numbers[:, None]) / (WEBER_FRACTION * numbers[:, None])
        exact = checks.one_of("reward", self.reward, ("exact", "weber")) == "exact"
        vars(self).update(
            n_numbers=n,
            token_cost=checks.real("token_cost", self.token_cost, high=10**6),
            need=need,
            lexicon=tuple(words),
            max_words=checks.whole("max_words", self.max_words, high=WORD_LIMIT),
            literal_weight=checks.real("literal_weight", self.literal_weight, high=1),
            max_value=max_value,
            symbols=(*words, *OPERATORS, None),
            payoff=1.0 * (error == 0) if exact else np.exp(-(error**2) / 2),
        )
        # As a message game, it has one attribute, which is the number.
        one_hot = np.eye(n, dtype=np.float32)
        vars(self).update(attributes=numbers[:, None] - 1, n_values=(n,), features=one_hot, inputs=one_hot)
        vars(self).update(played_need=need, cumulative_need=cumulative(need), held_out=np.zeros(n, bool))
        vars(self).update(n_symbols=len(self.symbols) - 1, max_length=2 * self.max_words - 1, context_size=None)
        super().__post_init__()

    def messages(self, numerals: Iterable[Expression]) -> np.ndarray:
        """Return (numerals, max_length) the symbols of expressions, with -1 from the end on."""
        place, end = _places(self), [-1] * self.max_length
        return np.array([[place[token] for token in numeral] + end[len(numeral) :] for numeral in numerals])

    def numerals(self, messages: Array) -> list[Expression]:
        """Return the expression that each of (..., max_length) clean messages stands for."""
        rows, symbols = messages.reshape(-1, self.max_length).tolist(), self.symbols
        return [tuple([symbols[symbol] for symbol in row if symbol >= 0]) for row in rows]

    def system(self, language: Any) -> dict[int, str]:
        """Return a (numbers, max_length) language as text by number, without the numbers that it has no message for."""
        numerals = enumerate(self.numerals(self.clean(np.asarray(language, int))), 1)
        return {number: expressions.written(numeral) for number, numeral in numerals if numeral}

    def clean(self, tokens: Array) -> Array:
        """Return (..., max_length) the expressions that any actions stand for; see `expressions.well_formed`."""
        said = (map(self.symbols.__getitem__, row) for row in tokens.reshape(-1, self.max_length).tolist())
        messages = self.messages(expressions.well_formed(each, self.max_words, self.max_value) for each in said)
        return namespace(tokens).asarray(messages.reshape(tokens.shape), device=tokens.device)

    def literal_guess(self, message: Array) -> Array:
        """Return (..., 1) the guess that is each clean message's value. It may pass N, and is -1 for an empty one."""
        guesses = [expressions.value_of(numeral) - 1 for numeral in self.numerals(message)]
        return namespace(message).asarray(guesses, device=message.device).reshape(*message.shape[:-1], 1)

    def cost(self, message: Array) -> Array:
        return self.token_cost * (message[..., 1:] >= 0).sum(-1)

    def pay(self, rounds: MessageRounds, message: Array, guess: Array) -> Array:
        """Return (...) the rewards, which are 0 for an empty message. The arguments' leading axes broadcast."""
        guessed, literal = (self.payoff[rounds.target, each[..., 0]] for each in (guess, self.literal_guess(message)))
        return (guessed + self.literal_weight * (literal - guessed)) * (message[..., 0] >= 0) - self.cost(message)

    def label(self, meaning: int) -> str:
        return str(meaning + 1)


@functools.lru_cache(4)
def _places(game: RecursiveNumeralGame) -> dict[Any, int]:
    """Return each token's symbol. With many words, finding these would take most of a step."""
    return {token: symbol for symbol, token in enumerate(game.symbols)}
