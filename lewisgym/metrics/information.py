"""Reward and information measures of naming systems, in bits.

A `speaker` is (..., meanings, words) with rows that sum to 1, and a `listener` has the same shape with
columns that sum to 1. Leading axes are a batch. Bare arrays for color are in chart order; pandas objects
indexed by cell or chip number are aligned by label.
"""

from lewisgym.arrays import Array, namespace, one_hot
from lewisgym.metrics.inputs import in_chunks, log2, ratio, together


def entropy(p: Array) -> Array:
    """Of distributions along the last axis."""
    return -(p * log2(p)).sum(-1)


def mutual_information(joint: Array) -> Array:
    """Of (..., x, y) joint distributions."""
    # As a divergence, not a difference of entropies, it keeps its precision near 0.
    lift = ratio(ratio(joint, joint.sum(-1)[..., None]), joint.sum(-2)[..., None, :])
    return namespace(joint).clip((joint * log2(lift)).sum((-2, -1)), 0, None)


@in_chunks(need=1, speaker=2)
def complexity(need: Array, speaker: Array) -> Array:
    """I(M;W): what the word says about the meaning."""
    _, need, speaker = together(need=need, speaker=speaker)
    return mutual_information(need[..., None] * speaker)


@in_chunks(need=1, speaker=2, meanings=2)
def accuracy(need: Array, speaker: Array, meanings: Array) -> Array:
    """I(W;U): what the word says about the world, with `meanings` (meanings, states) as m(u)."""
    _, need, speaker, meanings = together(need=need, speaker=speaker, meanings=meanings)
    return mutual_information((need[..., None] * speaker).mT @ meanings)


def bayesian_listener(need: Array, speaker: Array) -> Array:
    """L(m|w) ∝ S(w|m) p(m). For a word that is never used, the need."""
    xp, need, speaker = together(need=need, speaker=speaker)
    joint = need[..., None] * speaker
    use = joint.sum(-2)[..., None, :]
    return xp.where(use > 0, ratio(joint, use), need[..., None])


@in_chunks(need=1, speaker=2)
def surprisal(need: Array, speaker: Array) -> Array:
    """H(M|W): the expected surprisal of the meaning to a Bayesian listener."""
    _, need, speaker = together(need=need, speaker=speaker)
    return abs((need[..., None] * speaker * log2(bayesian_listener(need, speaker))).sum((-2, -1)))


@in_chunks(need=1, speaker=2, meanings=2, listener=2)
def expected_kl(need: Array, speaker: Array, meanings: Array, listener: Array | None = None) -> Array:
    """The expected divergence of the listener's mixture of meanings from the speaker's meaning.

    The listener is the Bayesian one by default, for whom this is I(M;U) - accuracy.
    """
    if listener is None:
        listener = bayesian_listener(need, speaker)
    xp, need, speaker, meanings, listener = together(need=need, speaker=speaker, meanings=meanings, listener=listener)
    joint, mixture = (need[..., None] * speaker).mT @ meanings, listener.mT @ meanings
    surprise = xp.where((mixture > 0) | (joint == 0), -joint * log2(mixture), xp.inf)
    return surprise.sum((-2, -1)) - (need * entropy(meanings)).sum(-1)


@in_chunks(need=1, speaker=2, payoff=2, listener=2)
def reward(need: Array, speaker: Array, payoff: Array, listener: Array | None = None) -> Array:
    """The exact expected reward. With no listener, that of the best response to the speaker."""
    given = {} if listener is None else {"listener": listener}
    xp, need, speaker, payoff, *listeners = together(need=need, speaker=speaker, payoff=payoff, **given)
    earned = (need[..., None] * speaker).mT @ payoff  # (..., words, guesses)
    if listener is None:
        return xp.max(earned, axis=-1).sum(-1)
    return (earned * listeners[0].mT).sum((-2, -1))


def mode_map(speaker: Array) -> Array:
    """(..., meanings) each meaning's likeliest word; ties go to the first."""
    return (speaker if hasattr(speaker, "mT") else together(speaker=speaker)[1]).argmax(-1)


@in_chunks(speaker=2)
def terms(speaker: Array) -> Array:
    """The number of words that are the likeliest for some meaning."""
    xp, speaker = together(speaker=speaker)
    return xp.any(one_hot(mode_map(speaker), speaker.shape[-1], xp.bool), axis=-2).sum(-1)


@in_chunks(need=1, speaker=2, other=2)
def gnid(need: Array, speaker: Array, other: Array) -> Array:
    """Generalized normalized information distance: 0 for the same system, whatever its words are called.

    Two systems that both say nothing are at distance 0.
    """
    xp, need, speaker, other = together(need=need, speaker=speaker, other=other)
    own = xp.maximum(shared_information(need, speaker, speaker), shared_information(need, other, other))
    return normalized_distance(shared_information(need, speaker, other), own)


def shared_information(need: Array, speaker: Array, other: Array) -> Array:
    """I(W;V) between the words that two speakers choose for the same meaning."""
    return mutual_information((need[..., None] * speaker).mT @ other)


def normalized_distance(shared: Array, own: Array) -> Array:
    xp = namespace(shared)
    informative = own > 100 * xp.finfo(own.dtype).eps
    return xp.where(informative, 1 - shared / xp.where(informative, own, 1), 0)
