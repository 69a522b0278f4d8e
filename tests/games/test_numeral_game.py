import json

import numpy as np
import pandas as pd
import pytest

import lewisgym
from lewisgym.datasets.numerals import human_numerals


@pytest.mark.parametrize(("reward", "three_off"), [("linear", 0.85), ("inverse", 0.25), ("exponential", np.exp(-3))])
def test_rewards(reward, three_off):
    payoff = lewisgym.game("Numeral-v0", reward=reward).payoff
    assert [payoff[4, 4], payoff[4, 7], payoff[7, 4]] == pytest.approx([1, three_off, three_off])


def test_capacity_need(reference):
    expected = json.loads((reference / "numerals.json").read_text())["capacity_need_20"]
    assert lewisgym.game("Numeral-v0", need="capacity").need == pytest.approx(expected)


@pytest.mark.parametrize("n_numbers", [1, 3, 100])
@pytest.mark.parametrize("need", ["power_law", "capacity", "uniform"])
def test_a_word_for_each_number_costs_nothing(n_numbers, need):
    scores = lewisgym.evaluate(lewisgym.game("Numeral-v0", n_numbers=n_numbers, need=need), np.eye(n_numbers))
    assert [scores[name] for name in ("reward", "cost", "cost_gap", "exact")] == pytest.approx([1, 0, 0, 1], abs=1e-9)


def test_pandas_tables_are_aligned_by_number():
    game = lewisgym.game("Numeral-v0", n_numbers=3, need=pd.Series({3: 1, 1: 5, 2: 2}))
    assert game.need == pytest.approx([5 / 8, 2 / 8, 1 / 8])
    assert lewisgym.evaluate(game, pd.Series({3: 0, 2: 0, 1: 1})) == lewisgym.evaluate(game, [1, 0, 0])


def test_weber_meanings_add_the_bottleneck_scores():
    game = lewisgym.game("Numeral-v0", meanings="weber")
    scores = lewisgym.evaluate(game, human_numerals()["Pirahã"].speaker)
    assert 0 < scores["accuracy"] < scores["complexity"]


@pytest.mark.parametrize(
    "bad",
    [
        {"n_numbers": 0},
        {"n_numbers": 10**9},
        {"need": "powerlaw"},
        {"need": [1, 2]},
        {"reward": "exp"},
        {"meanings": "exact"},
        {"meanings": np.eye(3)},
        {"n_words": 2.5},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises((ValueError, TypeError), match=next(iter(bad))):
        lewisgym.game("Numeral-v0", **bad)
