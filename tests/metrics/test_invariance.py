"""A score depends only on what it measures, and every measure reads its tables one way."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lewisgym
from lewisgym import metrics
from lewisgym.baselines import RSAAgent
from lewisgym.games.reference import ReferenceGame
from lewisgym.metrics import numerals

RANDOM = st.integers(0, 2**32).map(np.random.default_rng)
PLACES = np.array([(distance, way) for way in (0, 0.789, -1.315) for distance in range(3)])
NEAR = 0.2 ** abs(PLACES[:, None] - PLACES).sum(-1)
NEED = np.array([391, 159, 65, 185, 67, 24, 73, 27, 9]) / 1000
NUMBERS = lewisgym.game("Numeral-v0", n_numbers=8, need=[5, 3, 0, 2, 1, 0, 1, 0], meanings="weber")
GAMES = {
    "lewis": lewisgym.game("Lewis-v0", need=NEED * (np.arange(9) % 4 > 0), payoff=NEAR, meanings=NEAR),
    "color": lewisgym.game("Color-v0", need=np.arange(330) % 7 == 0, n_words=6, channel_noise=0.4),
    "numerals": NUMBERS,
    "reference": lewisgym.game("Reference-v0", domain=NUMBERS, context_size=2),
}
EVERY_GAME = pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)


def counts(rng, *shape):
    """Small counts, so that ties abound, with no empty row."""
    table = rng.integers(3, size=shape) * (rng.random(shape) < 0.6)
    return table + 2 * (~table.any(-1, keepdims=True) & (np.arange(shape[-1]) < 2))


def scores(game, speaker, listener=None):
    if isinstance(game, ReferenceGame):
        speaker, listener = (None if table is None else RSAAgent(table) for table in (speaker, listener))
    return lewisgym.evaluate(game, speaker, listener)


@EVERY_GAME
@settings(max_examples=12)
@given(rng=RANDOM)
def test_the_names_and_order_of_words_do_not_count(game, rng):
    speaker, listener = counts(rng, 2, game.n_meanings, 4)
    order = rng.permutation(5)
    renamed = [np.pad(table, [(0, 0), (0, 1)])[:, order] for table in (speaker, listener)]
    assert scores(game, *renamed) == pytest.approx(scores(game, speaker, listener), abs=1e-7)
    assert scores(game, renamed[0]) == pytest.approx(scores(game, speaker), abs=1e-7)


@EVERY_GAME
@settings(max_examples=12)
@given(rng=RANDOM)
def test_meanings_without_need_do_not_count(game, rng):
    speaker, other = counts(rng, 2, game.n_meanings, 4)
    for rest in (other, 0):
        changed = np.where(game.need[:, None] > 0, speaker, rest)
        assert scores(game, changed) == pytest.approx(scores(game, speaker), abs=1e-9)


@EVERY_GAME
@settings(max_examples=6)
@given(rng=RANDOM)
def test_labeled_rows_and_columns_may_come_in_any_order(game, rng):
    tables = counts(rng, 2, game.n_meanings, 4)
    labels = [game.label(meaning) for meaning in range(game.n_meanings)]
    frames = [pd.DataFrame(t, labels, list("abcd")).sample(frac=1, random_state=rng) for t in 7 * tables]
    found = lewisgym.evaluate(game, frames[0], frames[1][list("cadb")])
    assert found == pytest.approx(lewisgym.evaluate(game, *tables), abs=1e-7)


@settings(max_examples=8)
@given(RANDOM)
def test_the_order_of_meanings_does_not_count(rng):
    speaker, order = counts(rng, 9, 4), rng.permutation(9)
    near = NEAR[order][:, order]
    moved = lewisgym.evaluate(lewisgym.game("Lewis-v0", need=NEED[order], payoff=near, meanings=near), speaker[order])
    game = lewisgym.game("Lewis-v0", need=NEED, payoff=NEAR, meanings=NEAR)
    assert moved == pytest.approx(lewisgym.evaluate(game, speaker), abs=1e-3)


def test_noisy_perception_does_not_bring_back_the_order_of_words():
    game = dataclasses.replace(GAMES["lewis"], features=PLACES, perception_noise=0.5)
    speaker, listener = counts(np.random.default_rng(0), 2, 9, 3)
    assert scores(game, speaker[:, ::-1], listener[:, ::-1]) == pytest.approx(scores(game, speaker, listener))


def test_a_tie_goes_to_the_word_whose_meanings_are_named_most_alike():
    speaker = np.array([[1, 1, 0], [3, 0, 2], [3, 0, 2], [0, 1, 0]])
    assert metrics.mode_map(speaker).tolist() == [1, 0, 0, 1]
    assert metrics.mode_map(speaker[:, ::-1]).tolist() == [1, 2, 2, 1]


@pytest.mark.parametrize("step", [1, 7, 1000])
def test_efficiency_does_not_depend_on_the_grid(step):
    curve = metrics.ib_curve(NEED, NEAR)
    kept = np.unique([*range(0, len(curve.beta), step), -1 % len(curve.beta)])
    points = (curve.beta[kept], curve.complexity[kept], curve.accuracy[kept], [curve.encoders[i] for i in kept])
    fit = metrics.efficiency(
        NEED, np.eye(9)[[0, 1, 2, 3, 4, 2, 5, 6, 7]], NEAR, metrics.IBCurve(NEED, curve.meanings, *points)
    )
    # By plain iteration on 1,000 values of β.
    assert (fit.epsilon, fit.gnid) == (pytest.approx(0.00838, abs=2e-4), pytest.approx(0.0473, abs=2e-3))


def test_another_games_curve_is_refused():
    curve = metrics.ib_curve(NEED, NEAR)
    for need, meanings in ((NEED[::-1], NEAR), (NEED, NEAR**2), (NEED[:4], NEAR[:4])):
        with pytest.raises(ValueError, match="curve was computed for"):
            metrics.epsilon(need, np.eye(len(need)), meanings, curve)


CURVE = metrics.ib_curve(NEED, NEAR)
OF_TABLES = {
    "complexity": lambda need, one, other, near: metrics.complexity(need, one),
    "surprisal": lambda need, one, other, near: metrics.surprisal(need, one),
    "accuracy": lambda need, one, other, near: metrics.accuracy(need, one, near),
    "expected_kl": lambda need, one, other, near: metrics.expected_kl(need, one, near, other),
    "reward": lambda need, one, other, near: metrics.reward(need, one, near, other),
    "gnid": lambda need, one, other, near: metrics.gnid(need, one, other),
    "bayesian_listener": lambda need, one, other, near: metrics.bayesian_listener(need, one),
    "epsilon": lambda need, one, other, near: metrics.epsilon(need, one, near, CURVE),
    "efficiency": lambda need, one, other, near: metrics.efficiency(need, one, near, CURVE).gnid,
    "human_likeness": lambda need, one, other, near: metrics.human_likeness(need, one, [near]),
    "terms": lambda need, one, other, near: metrics.terms(one),
    "mode_map": lambda need, one, other, near: metrics.mode_map(one),
    "cost": lambda need, one, other, near: numerals.cost(need, one),
    "is_exact": lambda need, one, other, near: numerals.is_exact(one),
    "score": lambda need, one, other, near: metrics.score(NINE, one, other)["reward"],
}
NINE = lewisgym.game("Numeral-v0", n_numbers=9)


@pytest.mark.parametrize("measure", OF_TABLES.values(), ids=OF_TABLES)
@settings(max_examples=4)
@given(rng=RANDOM)
def test_counts_batches_and_labels_are_read_alike(measure, rng):
    one, other = counts(rng, 2, 2, 3, 9, 4)
    other += 1
    speakers = one / one.sum(-1, keepdims=True)
    single = np.array([[measure(NEED, speakers[i, j], other[i, j], NEAR) for j in range(3)] for i in range(2)])
    assert measure(1000 * NEED, one, 3 * other, NEAR) == pytest.approx(single, abs=1e-7)
    assert measure(np.tile(NEED, (2, 1, 1)), one, other, NEAR[None]) == pytest.approx(single, abs=1e-7)

    text = [str(number) for number in range(1, 10)]
    frames = [pd.DataFrame(t[0, 0], text).sample(frac=1, random_state=rng) for t in (one, other)]
    assert measure(NEED, *frames, NEAR) == pytest.approx(single[0, 0], abs=1e-7)
    with pytest.raises(ValueError, match="negative"):
        measure(NEED, one - 1, other, NEAR)


OF_MAPS = {
    "kl_loss": lambda words, near, places: metrics.kl_loss(words, near),
    "well_formedness": lambda words, near, places: metrics.well_formedness(words, near),
    "convexity": lambda words, near, places: metrics.convexity(words, places),
    "merged": lambda words, near, places: metrics.kl_loss(metrics.merge_small_terms(words, places, 3), NEAR),
    "adjusted_rand_index": lambda words, near, places: metrics.adjusted_rand_index(words, np.arange(9) // 3),
}


@pytest.mark.parametrize("measure", OF_MAPS.values(), ids=OF_MAPS)
@settings(max_examples=6)
@given(rng=RANDOM)
def test_maps_are_read_alike(measure, rng):
    maps, order = rng.integers(3, size=(2, 2, 9)), rng.permutation(9)
    single = np.array([[measure(words, NEAR, PLACES) for words in row] for row in maps])
    assert measure(5 - maps, np.stack([NEAR] * 2), np.stack([PLACES] * 2)) == pytest.approx(single)
    named = pd.Series(np.array(["x", "c", "m"])[maps[0, 0]], range(1, 10)).iloc[order]
    near = pd.DataFrame(NEAR, range(1, 10), range(1, 10)).iloc[order[::-1], order]
    assert measure(named, near, PLACES) == pytest.approx(single[0, 0])


def test_clustering_takes_batches():
    maps = np.stack([np.tile(words, (3, 1)) for words in (np.arange(9) // 3, np.arange(9) % 2)])
    assert metrics.adjusted_rand_index(metrics.consensus_map(maps, restarts=20), maps[:, 0]) == pytest.approx(1)
    assert (metrics.frontier_map([NEAR, NEAR], 3, 20) == metrics.frontier_map(NEAR, 3, 20)).all()


def test_labels_that_cannot_be_matched_are_refused():
    named = pd.DataFrame(np.eye(3), list("abc"))
    with pytest.raises(ValueError, match="speaker has named rows and need has none"):
        metrics.complexity([3, 2, 1], named)
    for game in ("Lewis-v0", lewisgym.game("Numeral-v0", n_numbers=3)):
        with pytest.raises(ValueError, match="the label 'a'"):
            lewisgym.evaluate(game, named)


def test_a_crosstab_keeps_the_numbers_of_its_words():
    speaker = pd.crosstab(np.arange(3), np.array([0, 2, 2]))
    assert lewisgym.evaluate("Lewis-v0", speaker, np.eye(3))["reward"] == pytest.approx(2 / 3)


def test_a_listener_that_is_words_by_meanings_is_refused():
    listener = metrics.bayesian_listener([3, 2, 1], [[1, 0, 0], [1, 1, 0], [0, 1, 1]])
    for refuses in (
        lambda: lewisgym.evaluate("Lewis-v0", np.eye(3), listener.T),
        lambda: lewisgym.evaluate("Lewis-v0", np.eye(2)[[0, 1, 1]], listener[:, :2].T),
        lambda: metrics.reward([3, 2, 1], np.eye(3), np.eye(3), listener.T),
        lambda: metrics.population_accuracy([np.eye(3)] * 2, [listener.T] * 2),
    ):
        with pytest.raises(ValueError, match="must be meanings x words"):
            refuses()


@given(RANDOM)
def test_population_measures_ignore_every_order(rng):
    def measures(speakers, listeners):
        return np.array(
            [metrics.population_accuracy(speakers, listeners), metrics.homonymy(speakers), metrics.synonymy(speakers)]
        )

    tables = counts(rng, 2, 2, 3, 4, 5)
    moved = 3 * tables[:, :, rng.permutation(3)][..., rng.permutation(4), :][..., rng.permutation(5)]
    shares = tables[0] / tables[0].sum(-1, keepdims=True)
    single = [measures(shares[run], tables[1, run]) for run in range(2)]
    assert measures(*moved) == pytest.approx(np.transpose(single))
    times = np.where(rng.random((2, 7)) < 0.3, np.nan, rng.integers(100, size=(2, 7)))
    batch = metrics.convergence(rng.permuted(times, axis=1))
    assert pd.DataFrame(batch).to_dict("records") == [metrics.convergence(row) for row in times]


@given(RANDOM, st.sampled_from([None, 0.5]))
def test_regret_terms_ignore_the_order_of_arms_and_the_names_of_clusters(rng, sigma):
    means, order = np.sort(rng.integers(1, 9, (3, 6)) / 10), rng.permutation(6)
    clusters = np.arange(6) // 2
    assert metrics.lai_robbins(means[:, order], sigma) == pytest.approx([metrics.lai_robbins(m, sigma) for m in means])
    single = [metrics.cluster_term(own, clusters, sigma) for own in means]
    renamed = np.array([-1, 7, 2])[clusters[order]]
    assert metrics.cluster_term(means[:, order], renamed, sigma) == pytest.approx(single, nan_ok=True)


@settings(max_examples=10)
@given(RANDOM)
def test_hardness_ignores_the_order_of_arms_and_the_scale_of_constraints(rng):
    means, order = rng.permutation(4) / 4 + rng.random(4) / 10, rng.permutation(4)
    rows, limits = (means == means.max())[None] * 1.0, np.array([0.5])
    time = metrics.characteristic_time(means, rows, limits)
    assert metrics.characteristic_time(means[order] + 3, 5 * rows[:, order], 5 * limits) == pytest.approx(
        time, rel=1e-5
    )


@given(RANDOM)
def test_the_ordering_error_depends_only_on_the_two_orders(rng):
    (estimate, truth), order = rng.integers(4, size=(2, 8)), rng.permutation(8)
    moved = metrics.ordering_error(np.exp(estimate[order]), 3 * truth[order] - 1)
    assert moved == pytest.approx(metrics.ordering_error(estimate, truth))


def test_a_reference_games_own_pay_may_depend_on_the_context():
    class FirstPaysDouble(ReferenceGame):
        def pay(self, rounds, guess):
            return super().pay(rounds, guess) * (1 + (guess == 0))

    game = GAMES["reference"]
    own = FirstPaysDouble(**{f.name: getattr(game, f.name) for f in dataclasses.fields(game) if f.init})
    assert lewisgym.evaluate(own, np.eye(8), np.eye(8))["reward"] == pytest.approx(1.5)
