import itertools
import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym import metrics
from lewisgym.datasets.numerals import human_numerals
from lewisgym.metrics import numerals

NEED = lewisgym.game("Numeral-v0").need
needs = st.lists(st.integers(0, 50), min_size=1, max_size=7).filter(any).map(lambda w: np.divide(w, sum(w)))


@pytest.fixture(scope="module")
def known(reference):
    return json.loads((reference / "numerals.json").read_text())


@pytest.mark.parametrize(("need", "n"), [("power_law", 20), ("power_law", 100), ("uniform", 20)])
def test_exact_hull_matches_the_reference(known, need, n):
    expected = known[f"contiguous_{need}_{n}"].values()
    hull = numerals.exact_hull(lewisgym.game("Numeral-v0", n_numbers=n, need=need).need, 10)
    assert hull.best == pytest.approx([each["best"] for each in expected])
    assert hull.worst == pytest.approx([each["worst"] for each in expected])
    if need == "power_law":
        assert [system.sum(0).cumsum().tolist() for system in hull.best_systems] == [each["ends"] for each in expected]


def test_weber_hull_matches_the_reference(known):
    hull = numerals.weber_hull(NEED, 6)
    for terms, expected in known["weber_cost_and_centers_power_law_20"].items():
        for side, (cost, centers) in expected.items():
            assert getattr(hull, side)[int(terms) - 1] == pytest.approx(cost)
            assert getattr(hull, f"{side}_systems")[int(terms) - 1] == pytest.approx(numerals.weber_system(centers))


@given(needs)
def test_exact_hull_is_the_extreme_of_all_partitions(need):
    hull, n = numerals.exact_hull(need), len(need)
    for index in range(n):
        cuts = itertools.combinations(range(1, n), index)
        costs = [numerals.cost(need, np.eye(n)[np.searchsorted(cut, range(n), side="right")]) for cut in cuts]
        systems = hull.best_systems[index], hull.worst_systems[index]
        assert [hull.best[index], hull.worst[index]] == pytest.approx([min(costs), max(costs)], abs=1e-9)
        assert [numerals.cost(need, each) for each in systems] == pytest.approx([min(costs), max(costs)], abs=1e-9)


def test_weber_search_finds_the_extremes_of_more_sets_than_it_samples():
    need = np.random.default_rng(0).dirichlet(np.ones(15))
    systems = np.stack([numerals.weber_system(centers, 15) for centers in itertools.combinations(range(1, 16), 6)])
    costs, hull = metrics.surprisal(need, systems), numerals.weber_hull(need, 6)
    assert len(costs) > numerals.WEBER_CANDIDATES
    assert [hull.best[-1], hull.worst[-1]] == pytest.approx([costs.min(), costs.max()])


def test_human_costs():
    expected = {"Baré": 0.4829, "Awa Pit": 0.3627, "Rama": 0.2806, "Wichi": 0.0894, "Hup": 0, "Chiquitano": 1.0370}
    expected |= {"Wari'": 0.6754, "Pirahã": 0.7202, "Fuyuge": 0.4829, "Gooniyandi": 0.4637, "Mundurukú": 0.2835}
    systems = human_numerals()
    assert (len(systems), sum(each.exact for each in systems.values())) == (24, 18)
    assert {name: numerals.cost(NEED, systems[name].speaker) for name in expected} == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_cost_ignores_and_exactness_minds_how_certain_the_speaker_is(convert):
    sharp = human_numerals()["Wari'"].speaker
    speakers = convert(np.stack([sharp, 0.85 * sharp + 0.05]))
    assert numerals.cost(NEED, speakers).tolist() == pytest.approx([0.67545] * 2, abs=1e-5)
    assert numerals.is_exact(speakers).tolist() == [True, False]


def test_consensus_is_the_majority_whatever_the_words_are_called():
    maps = [[2, 0, 0, 0], [1, 2, 2, 2], [0, 0, 1, 1], [2, 1, 0, 0]]
    consensus = numerals.consensus_systems(np.eye(3)[maps])
    assert {terms: words.tolist() for terms, words in consensus.items()} == {2: [0, 1, 1, 1], 3: [0, 1, 2, 2]}


def test_max_entropy_need():
    sharp = np.eye(3)[[0, 1, 1, 2]]
    assert numerals.max_entropy_need(sharp, [6, 4, 0]) == pytest.approx([0.6, 0.2, 0.2, 0], abs=1e-6)
    soft = numerals.weber_system([1, 2, 4, 9])
    need = numerals.max_entropy_need(soft, NEED @ soft)
    assert need @ soft == pytest.approx(NEED @ soft, abs=1e-6)
    assert -need @ np.log(need) > -NEED @ np.log(NEED)
    with pytest.raises(ValueError, match="word_frequencies"):
        numerals.max_entropy_need([[0.6, 0.4], [0.4, 0.6]], [0.9, 0.1])
