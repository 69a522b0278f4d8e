"""A lexicon of number words that is passed on through a bottleneck, and improved in use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream, cumulative
from lewisgym.baselines.accelerators import accelerated, accelerator_of
from lewisgym.baselines.message import outcome
from lewisgym.baselines.trainer import Block, Outcome, Trainer, Unsuited, checkpoints, split_seed
from lewisgym.games.members import has_population
from lewisgym.games.message import MessageRounds
from lewisgym.games.recursive_numerals import RecursiveNumeralGame
from lewisgym.solvers.arithmetic import shortest_expressions

Lexicon = frozenset[int]
LEAST_GAIN = 1e-9
"""A smaller gain in mean reward is taken for rounding."""
LIMITS = {"generations": 10**6, "bottleneck": 10**6, "proposals": 10**4, "batch_size": 10**6}


@accelerated("kernels.lexicon_evolution:evolve")
@dataclass(frozen=True, kw_only=True)
class LexiconEvolution(Trainer):
    """Each generation keeps the words that it hears, and then tries changes to them. The listener is literal.

    Args:
        generations: How many there are. The first inherits only the smallest word that the game allows.
        transmission: Whether a generation loses the words that it has not heard.
        bottleneck: The rounds that it hears.
        proposals: The changes that it tries.
        batch_size: The fresh targets on which it compares them.
    """

    generations: int = 100
    transmission: bool = True
    bottleneck: int = 100
    proposals: int = 10
    batch_size: int = 100

    def __post_init__(self) -> None:
        checks.flag("transmission", self.transmission)
        for name, limit in LIMITS.items():
            checks.whole(name, getattr(self, name), high=limit)

    def check(self, game: Any) -> None:
        if not isinstance(game, RecursiveNumeralGame):
            raise Unsuited(f"{type(self).__name__} plays only RecursiveNumeral-v0")
        if has_population(game):
            raise Unsuited(f"{type(self).__name__} has one speaker and one listener in each generation")

    def speak(self, game: Any, lexicon: Lexicon, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (targets, max_length) messages and their (targets,) rewards.

        Of the shortest expressions for all values, each is the best paid one, and in a tie the nearest to the target.
        """
        made = shortest_expressions(np.array([*lexicon]), game.max_words, game.max_value)
        messages, guesses = game.messages(made.values()), np.array([*made]) - 1
        distinct, kind = np.unique(targets, return_inverse=True)
        target = distinct[:, None]
        rewards = game.pay(MessageRounds(target), messages, guesses[:, None])  # (distinct targets, values)
        best = np.where(rewards == rewards.max(1, keepdims=True), abs(guesses - target), np.inf).argmin(1)
        return messages[best[kind]], rewards.max(1)[kind]

    def transmit(self, game: Any, lexicon: Lexicon, stream: Stream) -> Lexicon:
        """Return the words that a learner hears."""
        messages, _ = self.speak(game, lexicon, game.draw(stream, self.bottleneck).target)
        return lexicon & {game.symbols[symbol] for symbol in messages[messages >= 0].tolist()}

    def propose(self, game: Any, lexicon: Lexicon, stream: Stream) -> Lexicon:
        """Add a word, drawn by its need or uniformly with equal chance, and half the time drop an old one."""
        source, new, dropping, old = stream.uniform(4)
        place = word_chances(game).searchsorted(new, "right") if source < 0.5 else int(new * len(game.lexicon))
        dropped = {sorted(lexicon)[int(old * len(lexicon))]} if dropping < 0.5 else set()
        return lexicon - dropped | {game.lexicon[place]}

    def communicate(self, game: Any, lexicon: Lexicon, stream: Stream) -> tuple[Lexicon, float]:
        """Keep each proposal that earns more on the same targets. Return the lexicon and its mean reward on them."""
        targets = game.draw(stream, self.batch_size).target
        reward = self.speak(game, lexicon, targets)[1].mean()
        for _ in range(self.proposals):
            proposal = self.propose(game, lexicon, stream)
            if (earned := self.speak(game, proposal, targets)[1].mean()) > reward + LEAST_GAIN:
                lexicon, reward = proposal, earned
        return lexicon, reward

    def evolve(self, game: Any, stream: Stream) -> tuple[Lexicon, Mapping[str, Sequence[float]]]:
        """Return the last lexicon, and each generation's reward and number of words."""
        lexicon, rewards, sizes = frozenset(game.lexicon[:1]), [], []
        for _ in range(self.generations):
            if self.transmission:
                lexicon = self.transmit(game, lexicon, stream)
            lexicon, reward = self.communicate(game, lexicon, stream)
            rewards.append(reward)
            sizes.append(len(lexicon))
        return lexicon, {"reward": rewards, "lexicon_size": sizes}

    def train(self, game: Any, block: Block) -> list[Outcome]:
        return [
            self._run(game.for_seed(seed), Stream(np.random.default_rng(split_seed(seed)[1]))) for seed in block.wanted
        ]

    def _run(self, game: Any, stream: Stream) -> Outcome:
        accelerator = accelerator_of(type(self))
        if found := accelerator and accelerator(self, game, stream):
            language, history = found
        else:
            lexicon, history = self.evolve(game, stream)
            language, _ = self.speak(game, lexicon, np.arange(game.n_numbers))
        steps = np.array(checkpoints(self.generations))
        curve = {"generation": steps, **{name: np.array(values)[steps - 1] for name, values in history.items()}}
        return outcome(game, language, None, curve)


def word_chances(game: RecursiveNumeralGame) -> np.ndarray:
    """Return (words,) the running sums of the allowed words' need, which is even if none of them has any."""
    need = game.need[np.array(game.lexicon) - 1]
    return cumulative(need if need.any() else need + 1)
