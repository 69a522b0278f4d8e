import collections
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

import lewisgym
from lewisgym.arrays import Stream, to_numpy


def in_context(need, size):
    return lewisgym.game("Reference-v0", domain=lewisgym.game("Lewis-v0", need=need), context_size=size)


@pytest.mark.parametrize("device", [None, "cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("need", [[1, 1, 1, 1, 1], [8, 0, 1, 4, 2, 1]])
def test_contexts_follow_the_need_and_every_order_and_target_is_as_likely(need, device):
    game = in_context(need, 3)
    scenes = game.on(device).draw(Stream(np.random.default_rng(0), device), 60_000)
    chances = collections.Counter()
    for order in itertools.permutations(np.flatnonzero(game.need).tolist(), 3):
        p = game.need[list(order)]
        chances[frozenset(order)] += np.prod(p / (1 - p.cumsum() + p))
    counts = collections.Counter(zip(map(tuple, scenes.context.tolist()), scenes.position.tolist(), strict=True))
    cells = [(order, place) for members in chances for order in itertools.permutations(members) for place in range(3)]
    expected = [60_000 * chances[frozenset(order)] / 18 for order, _ in cells]
    assert chisquare([counts[cell] for cell in cells], expected).pvalue > 1e-3


@given(st.lists(st.sampled_from([0, 1e-30, 1e-9, 1, 5]), max_size=8), st.sampled_from([None, "cpu"]), st.data())
def test_a_context_never_repeats_a_meaning_or_holds_one_without_need(need, device, data):
    need = np.array([1, *need, 1e-12])
    game = in_context(need, data.draw(st.integers(2, np.count_nonzero(need)))).on(device)
    context = to_numpy(game.draw(Stream(np.random.default_rng(0), device), 200).context)
    assert (np.diff(np.sort(context)) > 0).all()
    assert need[context].all()


def test_rewards():
    exact, graded = (lewisgym.game("Reference-v0", domain="numeral", reward=r) for r in ("exact", "similarity"))
    scenes, guess = exact.draw(Stream(np.random.default_rng(0)), 50), np.arange(50) % 5
    distance = abs(scenes.context[np.arange(50), guess] - scenes.target)
    assert exact.pay(scenes, guess).tolist() == (distance == 0).tolist()
    assert graded.pay(scenes, guess) == pytest.approx(np.exp(-distance))
    assert graded.payoffs(scenes)[np.arange(50), guess] == pytest.approx(np.exp(-distance))


@pytest.mark.parametrize(
    "bad",
    [
        {"domain": "colour"},
        {"domain": 3},
        {"context_size": 1},
        {"context_size": 331},
        {"reward": "linear"},
        {"n_words": 10**6},
        {"domain": lewisgym.game("Color-v0", perception_noise=1)},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        lewisgym.game("Reference-v0", **bad)
