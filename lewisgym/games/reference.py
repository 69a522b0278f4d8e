"""Pointing out a target among a few meanings (Carlsson and Dubhashi 2022; Frank and Goodman 2012)."""

import functools
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from lewisgym import checks, registry
from lewisgym.arrays import Array, Stream, namespace, rows
from lewisgym.games.base import Game
from lewisgym.games.contexts import MAX_CONTEXT, ContextSampler, pick, position_of
from lewisgym.games.members import has_population, with_populations
from lewisgym.games.signaling import SignalingGame

DOMAINS = {"color": "Color-v0", "numeral": "Numeral-v0"}
DEFAULT_WORDS = 99


@with_populations
def reference(
    domain: Any = "color", context_size: int = 5, n_words: int | None = None, reward: str = "exact"
) -> "ReferenceGame":
    """Both players see a context of meanings; the speaker names the target, and the listener points at one.

    Args:
        domain: "color", "numeral", or any signaling game from `lewisgym.game` that has no noise.
        context_size: How many different meanings a context has. They are drawn by the domain's need, and
            each is equally likely to be the target, so a listener who ignores the word is at chance.
        n_words: The size of the vocabulary: by default 99, or that of a domain given as a game.
        reward: "exact" is 1 for the target and 0 otherwise; "similarity" is the domain's payoff.
    """
    if isinstance(domain, str):
        domain = registry.game(DOMAINS[checks.one_of("domain", domain, DOMAINS)], n_words=DEFAULT_WORDS)
    if not isinstance(domain, SignalingGame) or isinstance(domain, ReferenceGame):
        raise TypeError(
            f"domain must be 'color', 'numeral' or a signaling game from lewisgym.game, not {checks.shown(domain)}"
        )
    if domain.perception_noise or domain.channel_noise or domain.channel != "discrete":
        raise ValueError("domain must have a discrete channel, and neither perception_noise nor channel_noise")
    if has_population(domain):
        raise ValueError("n_speakers and n_listeners are arguments of the reference game itself, and not of its domain")
    exact = checks.one_of("reward", reward, ("exact", "similarity")) == "exact"
    return ReferenceGame(
        need=domain.need,
        payoff=np.eye(domain.n_meanings) if exact else domain.reward_table,
        features=domain.features,
        n_words=domain.n_words if n_words is None else n_words,
        meanings=domain.meanings,
        domain=domain,
        context_size=context_size,
        similarity=domain.payoff,
    )


class Scenes(NamedTuple):
    """What chance decides in a batch of rounds."""

    target: Array
    """(...) the meaning to convey."""
    context: Array
    """(..., context_size) meanings, in the order that the listener sees."""

    @property
    def position(self) -> Array:
        """(...) the target's position in the context."""
        return position_of(self.target, self.context)

    @property
    def seen(self) -> None:
        """The speaker sees the features as they are, as in `Rounds` without perception noise."""

    def at(self, index: Any) -> "Scenes":
        return Scenes(self.target[index], self.context[index])


class Heard(NamedTuple):
    """All that the listener has to go on."""

    word: Array
    context: Array


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ReferenceGame(SignalingGame, ContextSampler):
    """A signaling game in which a guess is a position in the context. `payoff` is by the two meanings."""

    domain: SignalingGame
    context_size: int
    similarity: Array
    """(meanings, meanings) Z, which is the domain's payoff."""

    family = registry.REFERENCE
    evaluator = "evaluation.context_scores:ReferenceEvaluator"
    # Words are worth nothing until the listener can compare them with the context, which takes a while.
    sb3_defaults: ClassVar[dict[str, Any]] = {"steps": 400_000, "n_envs": 128, "PPO": {"n_steps": 16}}
    pictures = "experiments.pictures.reference:PICTURES"

    def __post_init__(self) -> None:
        super().__post_init__()
        largest = min(int(np.count_nonzero(self.need)), MAX_CONTEXT)
        vars(self).update(
            context_size=checks.whole("context_size", self.context_size, 2, largest),
            similarity=checks.table("similarity", self.similarity, self.payoff.shape),
        )
        self._draw_contexts_by(self.need)
        Game.__post_init__(self)

    def restricted_to(self, kept: np.ndarray) -> Self:
        domain = self.domain.restricted_to(kept)
        return self if domain is self.domain else replace(self, need=domain.need, domain=domain)

    def draw(self, stream: Stream, *shape: int) -> Any:
        """The one sampler of `Scenes`."""
        return Scenes(*self.targets_in_contexts(stream, *shape))

    def similarities(self, context: Array) -> Array:
        """(..., context_size, context_size) Z within each context."""
        return rows(self.similarity.reshape(-1), self._pairs(context))

    def rewards(self, context: Array) -> Array:
        """(..., context_size, context_size) the reward by the positions of the target and the guess."""
        if not self.overrides(ReferenceGame, "pay"):
            return rows(self.payoff.reshape(-1), self._pairs(context))
        each = [self.payoffs(Scenes(context[..., target], context)) for target in range(self.context_size)]
        return namespace(context).stack(each, axis=-2)

    def _pairs(self, context: Array) -> Array:
        return context[..., :, None] * self.n_meanings + context[..., None, :]

    def transmit(self, rounds: Any, sent: Array) -> Heard:
        return Heard(sent, rounds.context)

    def pay(self, rounds: Any, guess: Array) -> Array:
        return super().pay(rounds, pick(rounds.context, guess))

    def payoffs(self, rounds: Any) -> Array:
        """(..., context_size) the reward that each position would get."""
        if self.overrides(ReferenceGame, "pay"):
            return self._pay_each(rounds, self.context_size)
        return rows(self.payoff.reshape(-1), rounds.target[..., None] * self.n_meanings + rounds.context)

    @functools.cached_property
    def reward_table(self) -> Array:
        """(meanings, meanings) what `pay` gives by target and guess, in a context of only those two."""
        if not self.overrides(ReferenceGame, "pay"):
            return self.payoff
        xp = namespace(self.need)
        meanings = xp.arange(self.n_meanings, device=self.need.device)
        target, guess = xp.meshgrid(meanings, meanings, indexing="ij")
        return self.pay(Scenes(target, xp.stack([target, guess], axis=-1)), xp.astype(target != guess, target.dtype))

    def align(self, name: str, table: Any, optional: Any = False) -> Any:
        return self.domain.align(name, table, optional)

    def label(self, meaning: int) -> str:
        return self.domain.label(meaning)

    @property
    def palette(self) -> np.ndarray:
        return self.domain.palette
