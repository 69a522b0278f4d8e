import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lewisgym import metrics
from lewisgym.baselines import learnability
from lewisgym.datasets import munsell_chart
from lewisgym.experiments.pictures.color import merged_scores, survey_maps

MAPS = st.lists(st.integers(0, 3), min_size=8, max_size=8).map(np.array)
SIMILARITY = np.exp(-0.3 * (np.arange(8)[:, None] - np.arange(8)) ** 2)


@given(MAPS)
def test_measures_match_their_definitions(words):
    same = words[:, None] == words
    pairs = itertools.combinations(range(8), 2)
    well_formedness = sum(SIMILARITY[pair] if same[pair] else 1 - SIMILARITY[pair] for pair in pairs)
    loss = np.mean([-np.log2(SIMILARITY[t, same[t]].sum() / SIMILARITY[:, same[t]].sum()) for t in range(8)])
    assert metrics.well_formedness(words, SIMILARITY) == pytest.approx(well_formedness)
    assert metrics.kl_loss(words, SIMILARITY) == pytest.approx(loss)
    assert metrics.adjusted_rand_index(words, 7 - words) == pytest.approx(1)


def test_adjusted_rand_index_by_hand():
    assert metrics.adjusted_rand_index([0, 0, 1, 1], [0, 0, 1, 2]) == pytest.approx(4 / 7)
    assert metrics.adjusted_rand_index([0, 0, 1, 1], [0, 1, 0, 1]) == pytest.approx(-0.5)


def test_convexity_of_flat_and_tiny_categories(color):
    line = np.column_stack([np.arange(4.0), np.zeros(4), np.zeros(4)])
    assert metrics.convexity([0, 1, 0, 2], line) == pytest.approx((4 / 3 + 1 + 1) / 4)
    assert metrics.convexity(np.arange(330), color.features) == 1
    assert metrics.convexity([cell[0] for cell in munsell_chart().cells], color.features) == 1


def test_small_terms_go_to_the_nearest_chip():
    line = np.arange(7.0)[:, None]
    assert metrics.merge_small_terms([5, 5, 9, 9, 9, 2, 2][::-1], line, 3).tolist() == [9] * 7
    assert metrics.merge_small_terms([0, 0, 0, 1, 1, 2, 2], line, 2).tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert metrics.merge_small_terms([0, 0, 1, 3, 2, 2, 2], line, 2).tolist() == [0, 0, 0, 2, 2, 2, 2]


def test_frontier_is_the_best_map_of_a_small_domain():
    every = np.array([words for words in itertools.product(range(3), repeat=8) if len(set(words)) == 3])
    best = metrics.well_formedness(every, SIMILARITY).max()
    assert metrics.well_formedness(metrics.frontier_map(SIMILARITY, 3), SIMILARITY) == pytest.approx(best)


def test_consensus_recovers_a_map_from_noisy_relabeled_copies():
    rng, truth = np.random.default_rng(0), np.arange(60) // 15
    copies = [rng.permutation(4)[np.where(rng.random(60) < 0.2, rng.integers(4, size=60), truth)] for _ in range(15)]
    assert metrics.adjusted_rand_index(metrics.consensus_map(copies), truth) == pytest.approx(1)


def test_the_2020_measures_by_terms(reference, survey, color):
    # The reference gives a tie to the first term in the alphabet.
    maps = np.stack([each.speaker.argmax(1) for each in survey.values() if not each.unnamed])
    assert (maps == survey_maps()).mean() > 0.98
    human = pd.DataFrame(merged_scores(color, maps))
    for row in pd.read_csv(reference / "color_by_terms.csv").itertuples():
        own = human[human.terms == row.terms]
        frontier = metrics.frontier_map(color.payoff, row.terms)
        chance = np.random.default_rng(0).integers(row.terms, size=(50, 330))
        assert len(own) == row.n_wcs
        assert own.kl_loss.mean() == pytest.approx(row.kl_loss_wcs, abs=1e-3)
        assert own.well_formedness.mean() == pytest.approx(row.well_formedness_wcs, abs=1)
        assert metrics.well_formedness(frontier, color.payoff) > row.well_formedness_frontier - 2
        assert metrics.kl_loss(frontier, color.payoff) < row.kl_loss_frontier + 0.01
        assert metrics.kl_loss(chance, color.payoff).mean() == pytest.approx(row.kl_loss_random, abs=0.02)
        assert metrics.well_formedness(chance, color.payoff).mean() == pytest.approx(row.well_formedness_random, abs=60)
        with_frontier = metrics.adjusted_rand_index(np.stack(own["map"]), frontier).mean()
        assert with_frontier == pytest.approx(row.ari_human_frontier, abs=0.02)
        if len(own) > 1:
            indices = [metrics.adjusted_rand_index(*pair) for pair in itertools.combinations(own["map"], 2)]
            assert np.mean(indices) == pytest.approx(row.ari_human_human, abs=1e-3)


def test_random_systems_are_efficient_and_often_unlike_human_ones(survey, published_color):
    game = published_color
    systems = metrics.random_systems(game, 400)
    fit = metrics.efficiency(game.need, systems, game.meanings, metrics.curve_of(game))
    assert fit.epsilon.mean() == pytest.approx(0.100, abs=0.01)
    assert (metrics.human_likeness(game.need, systems) > metrics.UNLIKE_HUMANS).mean() == pytest.approx(0.37, abs=0.07)
    assert metrics.human_likeness(game.need, survey[5].speaker) == pytest.approx(0, abs=1e-9)


def test_a_regular_system_is_easier_to_learn_than_its_shuffle(color):
    regular = np.eye(4)[metrics.frontier_map(color.payoff, 4)]
    easy, hard = learnability(color, [regular, np.random.default_rng(0).permutation(regular)])
    assert easy < 0.3 < 0.9 < hard
