import itertools
import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lewisgym import datasets, metrics
from lewisgym.games import expressions
from lewisgym.metrics import lexicons
from lewisgym.metrics.recursive_numerals import smallest_automaton

TOKENS = st.lists(st.one_of(st.integers(1, 99), st.integers(1, 9), st.sampled_from(["+", "-", "*", None])), max_size=13)


@pytest.fixture(scope="module")
def known(reference):
    return json.loads((reference / "recursive_numerals.json").read_text())


def length_of(words, multipliers=None):
    return metrics.numeral_measures(metrics.shortest_numerals(words, multipliers))["length"]


def test_the_languages_have_the_reference_values(data, reference):
    table = pd.read_csv(reference / "recursive_languages.csv", index_col="language", keep_default_na=False)
    languages = datasets.load_recursive_numerals()
    assert len(languages) == 128 and len(table) > 80
    for code in table.index:
        system = languages[code]
        states = smallest_automaton([expressions.infix(expressions.parse(text)) for text in system.values()])
        sizes = {"states": len(states), "transitions": sum(len(state.exits) for state in states)}
        assert metrics.numeral_measures(system) | sizes == pytest.approx({**table.loc[code], "coverage": 1}, abs=1e-6)


def test_the_frontier_has_the_reference_values(known):
    frontier = metrics.numeral_frontier()
    assert frontier.proven.all() and frontier.length[0] == math.inf and (np.diff(frontier.length[1:]) < 0).all()
    for point in known["frontier"]:
        at = point["lexicon_size"] - 1
        lengths = frontier.length[at], length_of(frontier.lexicon[at]), length_of(point["one_best_lexicon"])
        assert lengths == pytest.approx([point["length"]] * 3, abs=1e-6)
        assert frontier.length[at] < (point["published"] or math.inf)


def test_both_grammars_have_the_reference_lengths(known):
    for case in known["lexicons"]:
        assert length_of(case["digits"], case["multipliers"]) == pytest.approx(case["hurford"], abs=1e-6)
        assert length_of(case["digits"] + case["multipliers"]) == pytest.approx(case["free"], abs=1e-6)


@given(st.lists(st.integers(0, 20), min_size=7, max_size=7).filter(any))
def test_the_frontier_is_the_best_of_all_lexicons(weights):
    need, frontier = np.array(weights) / sum(weights), metrics.numeral_frontier(weights, 3, max_words=3)
    for size, least in zip(frontier.lexicon_size, frontier.length, strict=True):
        systems = [metrics.shortest_numerals(words, None, 7, 3) for words in itertools.combinations(range(1, 8), size)]
        lengths = [need @ [len(expressions.parse(text)) for text in s.values()] for s in systems if len(s) == 7]
        assert least == pytest.approx(min(lengths, default=math.inf))


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    monkeypatch.setattr(lexicons, "MOST_LEXICONS", 300)
    flat, system = np.ones(60), metrics.shortest_numerals([1, 2, 3, 4], n_numbers=60)
    frontier, measures = metrics.numeral_frontier(flat, 4), metrics.numeral_measures(system, flat)
    assert frontier.proven.tolist() == [True, False, False, False]
    assert frontier.length[3] < measures["length"] and measures["coverage"] == 1 and math.isnan(measures["length_gap"])


@given(st.lists(st.integers(1, 99), min_size=1, max_size=8), st.none() | st.just([20, 5]))
def test_shortest_numerals_are_right_and_ignore_the_order_of_the_words(words, multipliers):
    system = metrics.shortest_numerals(words, multipliers)
    assert system == metrics.shortest_numerals(words[::-1] * 2, multipliers and multipliers[::-1])
    for number, text in system.items():
        numeral = expressions.parse(text)
        assert expressions.value_of(numeral) == number and expressions.well_formed(numeral, 7, 200) == numeral


@given(st.randoms())
def test_scores_ignore_spelling_and_order(random):
    system = metrics.shortest_numerals(range(1, 10), [10])
    respelled = [(n, int(t) if t.isdigit() else re.sub(r"\d+", r" (\g<0>) ", f"({t})")) for n, t in system.items()]
    random.shuffle(respelled)
    assert metrics.numeral_measures(dict(respelled)) == metrics.numeral_measures(system)


def test_measures_of_a_system_that_is_small_enough_to_work_by_hand():
    # The states are the start, after "1", after "2", after "2+" and the end, of which the second and the last are one.
    measures = metrics.numeral_measures({1: "1", 2: "2", 3: "2+1", 4: "2+1"}, [1, 1, 1, 1, 4])
    bits = 4 * (2 * 2 + math.log2(3)) + 2 + 4
    expected = {"lexicon_size": 2, "length": 1, "coverage": 0.6, "length_gap": math.nan, "irregularity": bits}
    assert measures == pytest.approx(expected | {"processing": (2 + 2 + 3 + 3) / 8}, nan_ok=True)


@given(TOKENS)
def test_any_tokens_make_an_expression_that_survives_writing(tokens):
    numeral = expressions.well_formed(tokens, 7, 200)
    assert expressions.parse(expressions.written(numeral)) == numeral == expressions.well_formed(numeral, 7, 200)
    assert len(numeral) <= 13 and (1 <= expressions.value_of(numeral) <= 200 or not numeral)


@pytest.mark.parametrize(
    "text", ["abs(2)", "2**3", "4/2", "-2", "0+2", "2.0", "1 1", "(2", "()", "2(1)", "1+" * 500 + "1"]
)
def test_text_that_is_not_an_expression_is_refused(text):
    with pytest.raises(ValueError, match="the numeral for 2"):
        metrics.numeral_measures({1: "1", 2: text})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: metrics.numeral_measures({0: "1"}), "each key"),
        (lambda: metrics.numeral_measures(["1"]), "must be a dict"),
        (lambda: metrics.shortest_numerals([]), "words is empty"),
        (lambda: metrics.shortest_numerals([1, 500]), "at most 200"),
        (lambda: metrics.numeral_frontier([1, -1]), "negative"),
        (lambda: metrics.numeral_frontier(np.ones(5000)), "at most 999"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
