"""Messages of several symbols about meanings with attributes (Kharitonov et al. 2019; Chaabouni et al. 2020)."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, cumulative, namespace, rows
from lewisgym.games import message_worlds as worlds
from lewisgym.games.contexts import MAX_CONTEXT, ContextSampler, position_of
from lewisgym.games.members import TwoRoleGame

MAX_LENGTH, MAX_SYMBOLS = 64, 4096


class MessageRounds(NamedTuple):
    """What chance decides in a batch of rounds."""

    target: Array
    """(...) the meaning to convey."""
    context: Array | None = None
    """(..., context_size) meanings in the order that the listener sees, where it points."""
    noise: Array | None = None
    """(..., max_length) the symbol that takes the place of each one sent, or -1, where there is noise."""

    @property
    def position(self) -> Array:
        """(...) the target's position in the context."""
        return position_of(self.target, self.context)

    def at(self, index: Any) -> "MessageRounds":
        return MessageRounds(*(None if part is None else part[index] for part in self))


class MessageRules(TwoRoleGame, ContextSampler):
    """The rules of a game with messages of several symbols. A subclass sets the tables and sizes below."""

    attributes: Any
    n_attributes: Any
    n_values: Any
    features: Any
    need: Any
    n_symbols: int
    max_length: int
    variable_length: bool
    reward: str
    length_cost: float
    symbol_noise: float
    inputs: Array
    """(meanings, features) what the agents see: `features` in the scale that networks learn from."""
    held_out: Array
    """(meanings,) which are held out."""
    played_need: Array
    """(meanings,) the need within `split`, which is 0 for the other meanings."""
    cumulative_need: Array
    fills_contexts: bool
    """Whether too few meanings are held out for a context, so that training meanings fill it up."""

    family = registry.MESSAGE
    evaluator: ClassVar[Any] = "evaluation.message:MessageEvaluator"
    pictures = "experiments.pictures.message:PICTURES"
    sb3_defaults: ClassVar[dict[str, Any]] = {"steps": 300_000, "n_envs": 256, "PPO": {"n_steps": 16}}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_meanings} meanings, {self.max_length} of {self.n_symbols} symbols>"

    @property
    def n_meanings(self) -> int:
        return len(self.features)

    @property
    def n_tokens(self) -> int:
        """The speaker's choices at each position: the symbols, and then the end if the length is variable."""
        return self.n_symbols + self.variable_length

    def draw(self, stream: Stream, *shape: int) -> MessageRounds:
        """The one sampler of rounds. The stream and the game are on the same device."""
        context = noise = None
        if self.context_size is None or self.fills_contexts:
            target = stream.choice(self.cumulative_need, *shape)
            if self.context_size:
                context = self.contexts(stream, *shape, including=target)
        else:
            target, context = self.targets_in_contexts(stream, *shape)
        if self.symbol_noise:
            xp, (chance, symbol) = namespace(target), stream.uniform(2, *shape, self.max_length)
            noise = xp.where(chance < self.symbol_noise, xp.astype(symbol * self.n_symbols, xp.int64), -1)
        return MessageRounds(target, context, noise)

    def perceive(self, rounds: MessageRounds) -> Array:
        """(..., features) what the speaker sees."""
        return rows(self.inputs, rounds.target)

    def clean(self, tokens: Array) -> Array:
        """(..., max_length) the messages that the speaker's actions stand for, with -1 from the end on."""
        if not self.variable_length:
            return tokens
        return namespace(tokens).where((tokens == self.n_symbols).cumsum(-1) > 0, -1, tokens)

    def transmit(self, rounds: MessageRounds, message: Array) -> Array:
        """(..., max_length) what the listener hears of clean messages. Noise never changes a length."""
        if rounds.noise is None:
            return message
        return namespace(message).where((rounds.noise >= 0) & (message >= 0), rounds.noise, message)

    def answer(self, rounds: MessageRounds) -> Array:
        """The right guess: (..., attributes) the target's values, or (...) its position in the context."""
        return rows(self.attributes, rounds.target) if rounds.context is None else rounds.position

    def succeeds(self, rounds: MessageRounds, guess: Array) -> Array:
        """(...) whether each guess is wholly right."""
        right = guess == self.answer(rounds)
        return right.all(-1) if rounds.context is None else right

    def cost(self, message: Array) -> Array:
        """(...) what both pay for each clean message."""
        return self.length_cost * (message >= 0).sum(-1)

    def pay(self, rounds: MessageRounds, message: Array, guess: Array) -> Array:
        """(...) the reward of each round, by the clean message as it was sent and by the guess."""
        if rounds.context is None and self.reward == "share":
            return (guess == self.answer(rounds)).sum(-1) / self.n_attributes - self.cost(message)
        return 1.0 * self.succeeds(rounds, guess) - self.cost(message)

    def label(self, meaning: int) -> str:
        """The name of a meaning in pictures: its values, or its row where it has none."""
        return str(meaning) if self.attributes is None else " ".join(map(str, self.attributes[meaning].tolist()))


@dataclass(frozen=True, eq=False, repr=False)
class MessageGame(MessageRules):
    """The speaker describes a meaning in several symbols, and the listener names its attributes or points it out.

    Args:
        n_attributes: How many attributes a meaning has: 3, unless `n_values` or `attributes` says otherwise.
        n_values: How many values each has: 5, or a list. The meanings are all combinations, the last changing fastest.
        attributes: Your own table of whole numbers, meanings x attributes.
        features: What the agents see, meanings x numbers; one-hot attributes by default. Alone, they need a context.
        n_symbols: The size of the alphabet.
        max_length: The number of positions in a message.
        variable_length: Whether the action `n_symbols` ends a message early.
        need: "uniform", "zipf" (1 / rank), or a weight for each meaning.
        holdout: The share of the meanings that never come up in training, or a list of their rows.
        split_seed: The seed that chooses that share.
        split: "training", or "holdout" to play the held-out meanings instead.
        context_size: With a number, the listener points among so many meanings. The speaker sees only the target.
        reward: The "share" of the attributes that are right, or 1 if all are ("exact"). Pointing pays 1 or 0.
        length_cost: What both pay for each symbol.
        symbol_noise: The chance that each symbol is redrawn uniformly on its way.
        n_speakers: How many speakers there are. Each round is played by a random one.
        n_listeners: How many listeners there are, likewise.
    """

    n_attributes: Any = None
    n_values: Any = None
    attributes: Any = None
    features: Any = None
    n_symbols: int = 10
    max_length: int = 4
    variable_length: bool = False
    need: Any = "uniform"
    holdout: Any = 0.1
    split_seed: int = 0
    split: str = "training"
    context_size: Any = None
    reward: str = "share"
    length_cost: float = 0.0
    symbol_noise: float = 0.0

    def __post_init__(self) -> None:
        vars(self).update(
            n_symbols=checks.whole("n_symbols", self.n_symbols, high=MAX_SYMBOLS),
            max_length=checks.whole("max_length", self.max_length, high=MAX_LENGTH),
            variable_length=checks.flag("variable_length", self.variable_length),
            split_seed=checks.whole("split_seed", self.split_seed, 0),
            split=checks.one_of("split", self.split, ("training", "holdout")),
            reward=checks.one_of("reward", self.reward, ("share", "exact")),
            length_cost=checks.real("length_cost", self.length_cost, high=10**6),
            symbol_noise=checks.real("symbol_noise", self.symbol_noise, high=1),
        )
        self._set_meanings()
        self._set_split()
        super().__post_init__()

    def _set_meanings(self) -> None:
        if self.features is None or any(x is not None for x in (self.attributes, self.n_attributes, self.n_values)):
            attributes, sizes = worlds.attribute_table(self.attributes, self.n_attributes, self.n_values)
            vars(self).update(attributes=attributes, n_values=sizes, n_attributes=len(sizes))
        elif self.context_size is None:
            raise ValueError("features alone leave the listener nothing to name; pass context_size, or attributes too")
        features = worlds.feature_table(self.features, self.attributes, self.n_values)
        vars(self).update(
            features=features, inputs=worlds.scaled(features), need=worlds.need_of(self.need, len(features))
        )

    def _set_split(self) -> None:
        holdout: Any
        if np.iterable(self.holdout) and not isinstance(self.holdout, str):
            last = self.n_meanings - 1
            holdout = tuple(sorted({checks.whole("a row in holdout", row, 0, last) for row in self.holdout}))
        else:
            holdout = checks.real("holdout", self.holdout, high=1)
        held_out = worlds.held_out(holdout, self.split_seed, self.attributes, self.n_meanings)
        need = self.need * (held_out == (self.split == "holdout"))
        if not need.any():
            raise ValueError(f"split={self.split!r} has no meaning with any need; see holdout and need")
        need /= need.sum()
        vars(self).update(holdout=holdout, held_out=held_out, played_need=need, cumulative_need=cumulative(need))
        if self.context_size is not None:
            in_training = int(np.count_nonzero(self.need[~held_out]))
            size = checks.whole("context_size", self.context_size, 2, min(in_training, MAX_CONTEXT))
            vars(self).update(context_size=size, fills_contexts=bool(np.count_nonzero(need) < size))
            self._draw_contexts_by(need + self.fills_contexts * 1e-9 * self.need)

    def playing(self, split: str) -> Self:
        """The same game on the "training" or the "holdout" meanings."""
        return self if split == self.split else replace(self, split=split)
