"""The rules that all two-player signaling games share."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, cumulative, namespace, one_hot, rows, softmax
from lewisgym.datasets.labels import aligned, aligned_square, keys, labels_of
from lewisgym.games.attested import attested_in
from lewisgym.games.members import TwoRoleGame

MAX_MEANINGS = 4096
MAX_WORDS = 4096
MAX_CURVE_MEANINGS = 1500
"""The limit for a game with `meanings`: the IB curve takes time in the cube of their number."""
TABLES = ("need", "payoff", "features", "meanings")
LOGIT_SCALE = 5.0
"""On the continuous channel, the logits are this many times what an outside agent sends."""


class Rounds(NamedTuple):
    """What chance decides in a batch of rounds."""

    target: Array
    """(...) the meaning to convey."""
    seen: Array | None = None
    """(..., features) what the speaker perceives, where that is not the target's own features."""
    noise: Array | None = None
    """(..., words) the channel's noise, where there is any."""

    def at(self, index: Any) -> "Rounds":
        return Rounds(*(None if part is None else part[index] for part in self))


@dataclass(frozen=True, eq=False, repr=False)
class SignalingGame(TwoRoleGame):
    """A meaning is drawn from `need`; the speaker sees its `features` and sends one of `n_words` words;
    the listener guesses a meaning; both get `payoff[target, guess]`.

    Args:
        need: (meanings,) how often each meaning is the target.
        payoff: (meanings, meanings) the reward, by target and guess.
        features: (meanings, features) what the speaker sees.
        n_words: The size of the vocabulary.
        meanings: (meanings, states of the world) m(u), for the information-bottleneck measures.
        perception_noise: Standard deviation of Gaussian noise on the features that the speaker sees.
        channel: "discrete" delivers a word; "continuous" the softmax of the speaker's logits.
        channel_noise: Standard deviation of Gaussian noise on the speaker's logits.
        attested: Human languages to set agents beside, in any form that `lewisgym.score` takes. They are kept as
            `Attested`.
    """

    need: Array
    payoff: Array
    features: Array
    n_words: int
    meanings: Array | None = None
    perception_noise: float = 0.0
    channel: str = "discrete"
    channel_noise: float = 0.0
    attested: Any = field(default=None, kw_only=True)
    cumulative_need: Array = field(init=False)

    family = registry.SIGNALING
    pictures = "experiments.pictures.signaling:PICTURES"
    landmarks = "experiments.landmarks:human_means"

    evaluator: ClassVar[Any] = "evaluation.signaling:SignalingEvaluator"
    """The class that makes players of users' tables, functions and models, and scores them."""
    published_units: ClassVar[bool] = False
    """Whether the features are in the units that the papers' networks read, so that baselines leave them unscaled."""
    measures: ClassVar[tuple[Any, ...]] = ()
    """Functions of the game and a batch of speakers, or their entry points, which give this domain's own scores."""
    controls: ClassVar[dict[str, Any]] = {
        "permutations": "metrics.chance:permutations",
        "random": "metrics.chance:random_partitions",
    }
    """By kind, a function of the game, a speaker, a count and a generator, which yields control systems."""

    def __post_init__(self) -> None:
        self._align_tables()
        need = checks.shares("need", self.need, (None,))
        n = checks.whole("the length of need", len(need), high=MAX_MEANINGS)
        features = checks.table("features", self.features)
        vars(self).update(
            need=need,
            payoff=checks.table("payoff", self.payoff, (n, n)),
            features=checks.table("features", features[:, None] if features.ndim == 1 else features, (n, None)),
            meanings=None if self.meanings is None else checks.shares("meanings", self.meanings, (n, None)),
        )
        object.__setattr__(self, "n_words", checks.whole("n_words", self.n_words, high=MAX_WORDS))
        checks.one_of("channel", self.channel, ("discrete", "continuous"))
        for name in ("perception_noise", "channel_noise"):
            object.__setattr__(self, name, checks.real(name, getattr(self, name), high=1e6))
        if self.meanings is not None:
            checks.whole("the number of states in a game with meanings", self.n_meanings, high=MAX_CURVE_MEANINGS)
        object.__setattr__(self, "cumulative_need", cumulative(self.need))
        object.__setattr__(self, "attested", attested_in(self, self.attested))
        super().__post_init__()

    def _align_tables(self) -> None:
        """Put labeled tables in the order of the meanings. Where those have only numbers, the first names fix it."""
        named = [names for name in TABLES if (names := labels_of(getattr(self, name)))]
        if not named:
            return
        labels = list(self.labels)
        align: Any = self.align
        if keys(labels) == list(range(len(labels))) and set(keys(named[0])) != set(keys(labels)):
            labels = list(map(str, named[0]))
            align = functools.partial(aligned, labels=labels)
        tables = {name: align(name, getattr(self, name)) for name in TABLES if name != "payoff"}
        vars(self).update(tables, payoff=aligned_square("payoff", self.payoff, labels))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.n_meanings} meanings, {self.n_words} words>"

    @property
    def n_meanings(self) -> int:
        return len(self.need)

    def restricted_to(self, kept: np.ndarray) -> Self:
        """The same game with no need for any meaning but those that (meanings,) marks."""
        return self if kept[self.need > 0].all() else replace(self, need=self.need * kept)

    def draw(self, stream: Stream, *shape: int) -> Rounds:
        """The one sampler of rounds. The stream and the game are on the same device."""
        target = stream.choice(self.cumulative_need, *shape)
        seen = noise = None
        if self.perception_noise:
            seen = rows(self.features, target)
            seen += self.perception_noise * stream.normal(*seen.shape)
        if self.channel_noise:
            noise = self.channel_noise * stream.normal(*shape, self.n_words)
        return Rounds(target, seen, noise)

    def perceive(self, rounds: Rounds) -> Array:
        """(..., features) what the speaker sees."""
        return rows(self.features, rounds.target) if rounds.seen is None else rounds.seen

    def recognize(self, rounds: Rounds) -> Array:
        """(...) the meaning that is nearest to what the speaker sees."""
        if rounds.seen is None:
            return rounds.target
        return squared_distances(rounds.seen, self.features).argmin(-1)

    def transmit(self, rounds: Rounds, sent: Array) -> Array:
        """What the listener gets for words (...), or for vectors (..., words) in [-1, 1].

        The discrete channel adds its noise to the word's one-hot vector and delivers the largest entry's
        index. The continuous one adds it to the logits and delivers their softmax.
        """
        if self.channel == "discrete" and rounds.noise is None:
            return sent
        if sent.ndim == rounds.target.ndim:
            sent = one_hot(sent, self.n_words, self.features.dtype)
        if self.channel == "discrete":
            return (sent + rounds.noise).argmax(-1)
        return softmax(LOGIT_SCALE * sent + (0 if rounds.noise is None else rounds.noise))

    def confusion(self, n_words: int) -> np.ndarray:
        """(words, words) the chance that a word arrives as each word: as the message's largest entry."""
        if not self.channel_noise or n_words == 1:
            return np.eye(n_words)
        from scipy.special import ndtr

        lead = (1 if self.channel == "discrete" else LOGIT_SCALE) / self.channel_noise
        own_noise = np.linspace(-9, 9, 1801)
        intact = softmax(-(own_noise**2) / 2) @ ndtr(own_noise + lead) ** (n_words - 1)
        return np.where(np.eye(n_words, dtype=bool), intact, max(1 - intact, 0) / (n_words - 1))

    def pay(self, rounds: Rounds, guess: Array) -> Array:
        """(...) the reward of each round."""
        return rows(self.payoff.reshape(-1), rounds.target * self.n_meanings + guess)

    def payoffs(self, rounds: Rounds) -> Array:
        """(..., meanings) the reward that each guess would get."""
        if not self.overrides(SignalingGame, "pay"):
            return rows(self.payoff, rounds.target)
        return self._pay_each(rounds, self.n_meanings)

    def _pay_each(self, rounds: Any, n_guesses: int) -> Array:
        xp = namespace(rounds.target)
        return xp.stack([self.pay(rounds, xp.full_like(rounds.target, guess)) for guess in range(n_guesses)], axis=-1)

    @functools.cached_property
    def reward_table(self) -> Array:
        """(meanings, meanings) what `pay` gives without noise, by target and guess."""
        if not self.overrides(SignalingGame, "pay"):
            return self.payoff
        return self.payoffs(Rounds(namespace(self.need).arange(self.n_meanings, device=self.need.device)))

    def align(self, name: str, table: Any, optional: Any = False) -> Any:
        """A user's table with a row per meaning, in this game's order. Rows that `optional` marks may be missing."""
        return aligned(name, table, self.labels, optional)

    def label(self, meaning: int) -> str:
        """The name of a meaning, as pictures show it and as users' tables name its row."""
        return str(meaning)

    @property
    def labels(self) -> tuple[str, ...]:
        """The names of all the meanings, in order."""
        return tuple(map(self.label, range(self.n_meanings)))

    @property
    def palette(self) -> np.ndarray:
        """(meanings, 3) a color in [0, 1] for each meaning, for rendering."""
        return spectrum(self.n_meanings)


def spectrum(size: int) -> np.ndarray:
    """(size, 3) colors evenly spaced in hue."""
    return 0.55 + 0.35 * np.cos(2 * np.pi * (np.arange(size)[:, None] / size - np.arange(3) / 3))


def squared_distances(points: Array, others: Array) -> Array:
    """(..., n) from each of (..., d) points to each of (n, d) others."""
    squares = (points**2).sum(-1)[..., None] - 2 * points @ others.T + (others**2).sum(-1)
    return squares.clip(0)
