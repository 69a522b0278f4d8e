"""Reward and information measures of naming systems, in bits.

A `speaker` and a `listener` are both (..., meanings, words), where leading axes are a batch. Counts will do: the
need, the speaker's rows and the listener's columns are normalized. Pandas objects and dicts are aligned by label.
"""

from lewisgym.arrays import Array, namespace
from lewisgym.metrics.inputs import listener_shares, log2, measure, ratio, refuse_transposed, together


def entropy(p: Array) -> Array:
    """(...) the entropy of each distribution along the last axis."""
    return -(p * log2(p)).sum(-1)


def mutual_information(joint: Array) -> Array:
    """(...) the mutual information of (..., x, y) joint distributions."""
    # As a divergence, not a difference of entropies, it keeps its precision near 0.
    lift = ratio(ratio(joint, joint.sum(-1)[..., None]), joint.sum(-2)[..., None, :])
    return namespace(joint).clip((joint * log2(lift)).sum((-2, -1)), 0, None)


def shared_information(need: Array, speaker: Array, other: Array) -> Array:
    """(...) I(W;V) between the words that two speakers, given as shares, choose for the same meaning."""
    return mutual_information((need[..., None] * speaker).mT @ other)


@measure(need=1, speaker=2)
def complexity(need: Array, speaker: Array) -> Array:
    """I(M;W): what the word says about the meaning."""
    _, need, speaker = together(need=need, speaker=speaker)
    return mutual_information(need[..., None] * speaker)


@measure(need=1, speaker=2, meanings=2)
def accuracy(need: Array, speaker: Array, meanings: Array) -> Array:
    """I(W;U): what the word says about the world, with `meanings` (meanings, states) as m(u)."""
    return shared_information(*together(need=need, speaker=speaker, meanings=meanings)[1:])


@measure(need=1, speaker=2)
def bayesian_listener(need: Array, speaker: Array) -> Array:
    """(..., meanings, words) L(m|w) ∝ S(w|m) p(m). For a word that is never used, it is the need."""
    xp, need, speaker = together(need=need, speaker=speaker)
    joint = need[..., None] * speaker
    use = joint.sum(-2)[..., None, :]
    return xp.where(use > 0, ratio(joint, use), need[..., None])


@measure(need=1, speaker=2)
def surprisal(need: Array, speaker: Array) -> Array:
    """H(M|W): the expected surprisal of the meaning to a Bayesian listener."""
    _, need, speaker = together(need=need, speaker=speaker)
    joint = need[..., None] * speaker
    return abs((joint * log2(ratio(joint, joint.sum(-2)[..., None, :]))).sum((-2, -1)))


@measure(need=1, speaker=2, meanings=2, listener=2)
def expected_kl(need: Array, speaker: Array, meanings: Array, listener: Array | None = None) -> Array:
    """The expected divergence of the listener's mixture of meanings from the speaker's meaning.

    The listener is the Bayesian one by default, for whom this is I(M;U) - accuracy.
    """
    given = {} if listener is None else {"listener": listener}
    xp, need, speaker, meanings, *listeners = together(need=need, speaker=speaker, meanings=meanings, **given)
    listener = _listening_to(speaker, *listeners) if listeners else bayesian_listener(need, speaker)
    joint, mixture = (need[..., None] * speaker).mT @ meanings, listener.mT @ meanings
    surprise = xp.where((mixture > 0) | (joint == 0), -joint * log2(mixture), xp.inf)
    return surprise.sum((-2, -1)) - (need * entropy(meanings)).sum(-1)


@measure(need=1, speaker=2, payoff=2, listener=2)
def reward(need: Array, speaker: Array, payoff: Array, listener: Array | None = None) -> Array:
    """The exact expected reward. With no listener, it is that of the best response to the speaker."""
    given = {} if listener is None else {"listener": listener}
    xp, need, speaker, payoff, *listeners = together(need=need, speaker=speaker, payoff=payoff, **given)
    earned = (need[..., None] * speaker).mT @ payoff  # (..., words, guesses)
    if listener is None:
        return xp.max(earned, axis=-1).sum(-1)
    return (earned * _listening_to(speaker, *listeners).mT).sum((-2, -1))


def _listening_to(speaker: Array, listener: Array) -> Array:
    if listener.shape[-1] != speaker.shape[-1]:
        raise ValueError(f"speaker has {speaker.shape[-1]} words, but listener has {listener.shape[-1]}")
    refuse_transposed(listener)
    return listener_shares(listener)


@measure(need=1, speaker=2, other=2)
def gnid(need: Array, speaker: Array, other: Array) -> Array:
    """Generalized normalized information distance: 0 for the same system, whatever its words are called.

    Two systems that both say nothing are at distance 0.
    """
    xp, need, speaker, other = together(need=need, speaker=speaker, other=other)
    own = xp.maximum(shared_information(need, speaker, speaker), shared_information(need, other, other))
    return normalized_distance(shared_information(need, speaker, other), own)


def normalized_distance(shared: Array, own: Array) -> Array:
    """(...) 1 - shared / own, and 0 where there is no information to share."""
    xp = namespace(shared)
    informative = own > 100 * xp.finfo(own.dtype).eps
    return xp.where(informative, 1 - shared / xp.where(informative, own, 1), 0)
