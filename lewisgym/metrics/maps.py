"""Measures of maps: (..., meanings) arrays that give each meaning one word, as `mode_map` does."""

import numpy as np

from lewisgym.arrays import Array, namespace, one_hot, to_numpy
from lewisgym.metrics.inputs import by_chip, in_chunks, log2, ratio, together

SMALLEST_TERM = 10
FLAT = 0.01
"""A chip this close to a hull, in the units of the features, is inside; a category this thin is flat."""


def membership(words: Array) -> Array:
    """(..., meanings, words) the one-hot form of maps. Words may be any labels."""
    words = by_chip(words, "words")
    xp = namespace(words)
    labels, index = xp.unique_inverse(xp.asarray(words))
    return one_hot(index, len(labels), xp.bool)


@in_chunks(words=1)
def kl_loss(words: Array, similarity: Array) -> Array:
    """The mean surprisal of a listener who weighs each meaning by its similarity to the word's category."""
    _, member, similarity = together(words=membership(words), similarity=similarity)
    affinity = similarity @ member
    belief = ratio(affinity, affinity.sum(-2)[..., None, :])
    return -log2((belief * member).sum(-1)).mean(-1)


@in_chunks(words=1)
def well_formedness(words: Array, similarity: Array) -> Array:
    """Over pairs of meanings, the similarity if they share a word, and 1 minus it if not."""
    xp, member, similarity = together(words=membership(words), similarity=similarity)
    pairs = 1 - xp.eye(len(similarity), dtype=similarity.dtype, device=similarity.device)
    gain_if_shared = (2 * similarity - 1) * pairs
    return (((1 - similarity) * pairs).sum() + (member * (gain_if_shared @ member)).sum((-2, -1))) / 2


@in_chunks(words=1, other=1)
def adjusted_rand_index(words: Array, other: Array) -> Array:
    """Agreement of two maps on which pairs share a word: 1 if they are the same, and 0 by chance."""
    xp, first, second = together(words=membership(words), other=membership(other))
    table = first.mT @ second
    both = _pairs(table).sum((-2, -1))
    in_first, in_second = _pairs(table.sum(-1)).sum(-1), _pairs(table.sum(-2)).sum(-1)
    chance = in_first * in_second / max(_pairs(first.shape[-2]), 1)
    room = (in_first + in_second) / 2 - chance
    return xp.where(room > 0, ratio(both - chance, room), 1)[()]


def _pairs(n: Array) -> Array:
    return n * (n - 1) / 2


def merge_small_terms(words: Array, features: Array, smallest: int = SMALLEST_TERM) -> np.ndarray:
    """Give each meaning of a term with under `smallest` meanings to the term of the nearest remaining one.

    A map with no larger term stays as it is.
    """
    merged = np.array(to_numpy(by_chip(words, "words")), order="C")
    features = to_numpy(by_chip(features, "features"))
    for row in merged.reshape(-1, merged.shape[-1]):
        _, index, sizes = np.unique(row, return_inverse=True, return_counts=True)
        small = sizes[index] < smallest
        if small.any() and not small.all():
            row[small] = row[~small][((features[small, None] - features[~small]) ** 2).sum(-1).argmin(1)]
    return merged


def convexity(words: Array, features: Array) -> Array:
    """The mean over meanings of their category's size, divided by the meanings inside its convex hull."""
    maps, points = to_numpy(by_chip(words, "words")), to_numpy(by_chip(features, "features")).astype(float)
    totals = np.zeros(maps.shape[:-1])
    for index in np.ndindex(totals.shape):
        for word in np.unique(maps[index]):
            category = points[maps[index] == word]
            totals[index] += len(category) ** 2 / _inside_hull(category, points).sum()
    xp = namespace(words)
    return (totals / len(points))[()] if xp is np else xp.asarray(totals / len(points), device=words.device)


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
