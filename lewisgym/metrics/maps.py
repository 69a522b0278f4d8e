"""Maps, which are (..., meanings) arrays that give each meaning one word, and their measures."""

import numpy as np

from lewisgym.arrays import Array, namespace, one_hot, to_numpy
from lewisgym.metrics.inputs import log2, measure, ratio, together

SMALLEST_TERM = 10
FLAT = 0.01
"""A chip this close to a hull, in the units of the features, is inside; a category this thin is flat."""


@measure(speaker=2)
def mode_map(speaker: Array) -> Array:
    """(..., meanings) each meaning's likeliest word.

    A tie goes to the word whose meanings are named most like the tied one. What is left goes to the word that is
    used most, then to the one with the highest probabilities, and last to the one that is likelier at the first
    meaning where they differ. So no word's name or place matters.
    """
    xp, speaker = together(speaker=speaker)
    return xp.asarray(_modes(to_numpy(speaker)), device=speaker.device)


def _modes(speaker: np.ndarray) -> np.ndarray:
    tables = speaker.reshape(-1, *speaker.shape[-2:])
    words = tables.argmax(-1)
    top = np.take_along_axis(tables, words[..., None], -1)
    likeliest = tables >= top * (1 - 1e-9)
    if np.count_nonzero(likeliest) > words.size:
        tied = (likeliest.sum(-1) > 1) & (top[..., 0] > 0)
        for each in np.flatnonzero(tied.any(-1)):
            words[each, tied[each]] = _settle(tables[each].astype(float, copy=False), likeliest[each], tied[each])
    return words.reshape(speaker.shape[:-1])


def _settle(speaker: np.ndarray, likeliest: np.ndarray, tied: np.ndarray) -> np.ndarray:
    """The word of each `tied` meaning, among the (meanings, words) `likeliest`."""
    # A large table that ties is mostly copies of a few rows.
    first: dict[int, np.intp] = {}
    copied = [first.setdefault(hash(speaker[meaning].tobytes()), meaning) for meaning in np.flatnonzero(tied)]
    distinct, place = np.unique(copied, return_inverse=True)
    # The chance that the tied meaning and one of the word's own are given the same word.
    alike = ratio(np.linalg.multi_dot([speaker[distinct], speaker.T, speaker]), speaker.sum(0)) * likeliest[distinct]
    best = alike >= alike.max(1, keepdims=True) * (1 - 1e-6)
    if best.sum() == len(best):
        return best.argmax(1)[place]
    return np.where(best, _precedence(speaker), -1).argmax(1)[place]


def _precedence(speaker: np.ndarray) -> np.ndarray:
    """(words,) each word's rank in ties, where the highest wins."""

    def criteria(word: int) -> tuple[bytes, int]:
        column = speaker[:, word].copy()
        values = np.concatenate([[column.sum()], np.sort(column)[::-1], column])
        # Rounding errors must not decide, so no simple fraction is near a step. Big-endian bytes compare in order.
        return np.floor(values * 2**16 + 1 / np.pi).astype(">u4").tobytes(), -word

    return np.argsort(sorted(range(speaker.shape[1]), key=criteria))


@measure(speaker=2)
def terms(speaker: Array) -> Array:
    """(...) the number of words that are the likeliest for some meaning. Rows of zeros do not count."""
    xp, speaker = together(speaker=speaker)
    words = xp.asarray(_modes(to_numpy(speaker)), device=speaker.device)
    return xp.any(one_hot(words, speaker.shape[-1], xp.bool) & (speaker > 0), axis=-2).sum(-1)


def membership(words: Array) -> Array:
    """(..., meanings, words) the one-hot form of maps. Words may be any labels."""
    xp = namespace(words)
    labels, index = xp.unique_inverse(xp.asarray(words))
    return one_hot(index, len(labels), xp.bool)


@measure(words=1, similarity=2)
def kl_loss(words: Array, similarity: Array) -> Array:
    """The mean surprisal of a listener who weighs each meaning by its similarity to the word's category."""
    _, member, similarity = together(words=membership(words), similarity=similarity)
    affinity = similarity @ member
    belief = ratio(affinity, affinity.sum(-2)[..., None, :])
    return -log2((belief * member).sum(-1)).mean(-1)


@measure(words=1, similarity=2)
def well_formedness(words: Array, similarity: Array) -> Array:
    """Over pairs of meanings, the similarity if they share a word, and 1 minus it if not."""
    xp, member, similarity = together(words=membership(words), similarity=similarity)
    pairs = 1 - xp.eye(similarity.shape[-1], dtype=similarity.dtype, device=similarity.device)
    gain_if_shared = (2 * similarity - 1) * pairs
    return (((1 - similarity) * pairs).sum((-2, -1)) + (member * (gain_if_shared @ member)).sum((-2, -1))) / 2


@measure(words=1, other=1)
def adjusted_rand_index(words: Array, other: Array) -> Array:
    """Agreement of two maps on which pairs share a word: 1 if they are the same, and 0 by chance."""
    xp, first, second = together(words=membership(words), other_words=membership(other))
    table = first.mT @ second
    both = _pairs(table).sum((-2, -1))
    in_first, in_second = _pairs(table.sum(-1)).sum(-1), _pairs(table.sum(-2)).sum(-1)
    chance = in_first * in_second / max(_pairs(first.shape[-2]), 1)
    room = (in_first + in_second) / 2 - chance
    return xp.where(room > 0, ratio(both - chance, room), 1)[()]


def _pairs(n: Array) -> Array:
    return n * (n - 1) / 2


@measure(words=1, features=2)
def merge_small_terms(words: Array, features: Array, smallest: int = SMALLEST_TERM) -> np.ndarray:
    """Give each meaning of a term with under `smallest` meanings to the term of the nearest remaining one.

    A map with no larger term stays as it is.
    """
    maps, points = _broadcast(words, features)
    merged = maps.copy()
    for index in np.ndindex(maps.shape[:-1]):
        row, places = merged[index], points[index]
        _, word, sizes = np.unique(row, return_inverse=True, return_counts=True)
        small = sizes[word] < smallest
        if small.any() and not small.all():
            row[small] = row[~small][((places[small, None] - places[~small]) ** 2).sum(-1).argmin(1)]
    return merged


@measure(words=1, features=2)
def convexity(words: Array, features: Array) -> Array:
    """The mean over meanings of their category's size, divided by the meanings inside its convex hull."""
    maps, points = _broadcast(words, features)
    totals = np.zeros(maps.shape[:-1])
    for index in np.ndindex(totals.shape):
        for word in np.unique(maps[index]):
            category = points[index][maps[index] == word]
            totals[index] += len(category) ** 2 / _inside_hull(category, points[index]).sum()
    totals /= maps.shape[-1]
    xp = namespace(words)
    return totals[()] if xp is np else xp.asarray(totals, device=words.device)


def _broadcast(words: Array, features: Array) -> tuple[np.ndarray, np.ndarray]:
    """Maps (..., meanings) and features (..., meanings, any), in NumPy and with the same leading axes."""
    maps = to_numpy(words)
    points = together(words=np.empty((maps.shape[-1], 1)), features=to_numpy(features))[2]
    shape = np.broadcast_shapes(maps.shape, points.shape[:-1])
    return np.broadcast_to(maps, shape), np.broadcast_to(points, (*shape, points.shape[-1]))


def _inside_hull(category: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which points are in the category's hull, which is built in the space that the category spans."""
    from scipy.spatial import ConvexHull

    center = category.mean(0)
    category, points = category - center, points - center
    axes = np.linalg.eigh(category.T @ category)[1]
    category, points = category @ axes, points @ axes
    low, high = category.min(0), category.max(0)
    inside = ((points >= low - FLAT) & (points <= high + FLAT)).all(1)
    spanned = high - low > FLAT
    if spanned.sum() > 1:
        faces = ConvexHull(category[:, spanned]).equations
        inside[inside] = (points[inside][:, spanned] @ faces[:, :-1].T <= FLAT - faces[:, -1]).all(1)
    return inside
