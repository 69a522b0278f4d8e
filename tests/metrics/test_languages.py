import itertools
import json

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr

from lewisgym import metrics
from lewisgym.metrics import languages

WORLD = np.array(list(itertools.product(range(4), repeat=2)))
STRUCTURE = (metrics.topsim, metrics.posdis, metrics.bosdis, metrics.context_independence)


@pytest.fixture(scope="module")
def known(reference):
    return json.loads((reference / "messages.json").read_text())


def need_of(name, n):
    return 1 / np.arange(1, n + 1) ** (name == "zipf")


def test_the_six_reference_languages(known):
    for case in known["cases"]:
        messages, need = case["messages"], need_of(case["need"], 16)
        found = {measure.__name__: measure(WORLD, messages) for measure in STRUCTURE}
        found |= {f"topsim_{name}": metrics.topsim(WORLD, messages, name) for name in ("hamming", "relative")}
        found |= {
            m.__name__: m(messages, need) for m in (metrics.entropy, metrics.mean_length, metrics.length_correlation)
        }
        found |= {
            "ambiguity": metrics.ambiguity(messages),
            "optimal_length": metrics.optimal_length(need, case["n_symbols"]),
        }
        assert found == pytest.approx({name: case["expected"][name] for name in found}, abs=1e-6), case["name"]


def test_reference_synchronization_and_optimal_lengths(known):
    padded = {c["name"]: np.pad(c["messages"], [(0, 0), (0, 2)], constant_values=-1)[:, :4] for c in known["cases"]}
    for row in known["synchronization"]:
        assert metrics.synchronization([padded[row["first"]], padded[row["second"]]]) == pytest.approx(row["expected"])
    for row in known["optimal_length"]:
        assert metrics.optimal_length(need_of(row["need"], 1000), row["n_symbols"]) == pytest.approx(row["expected"])


def levenshtein(one, other):
    row = list(range(len(other) + 1))
    for count, symbol in enumerate(one, 1):
        above, row = row, [count]
        for place, theirs in enumerate(other):
            row.append(min(row[-1] + 1, above[place + 1] + 1, above[place] + (symbol != theirs)))
    return row[-1]


def random_language(seed, length, n_symbols=3):
    rng = np.random.default_rng(seed)
    lengths = np.append(rng.integers(length + 1, size=14), [length, length])
    return np.where(np.arange(length) < lengths[:, None], rng.integers(n_symbols, size=(16, length)), -1)


@given(st.integers(0, 999), st.sampled_from([2, 5, 15, 16, 63, 64]))
def test_topsim_is_spearmans_correlation_with_levenshtein_distances(seed, length):
    language, features = random_language(seed, length), np.random.default_rng(seed).normal(size=(16, 3))
    edits = [levenshtein(a[a >= 0], b[b >= 0]) for a, b in itertools.combinations(language, 2)]
    assert metrics.topsim(WORLD, language) == pytest.approx(spearmanr(pdist(WORLD, "hamming"), edits)[0])
    by_features = metrics.topsim(features, language, meaning_distance="cosine")
    assert by_features == pytest.approx(spearmanr(pdist(features, "cosine"), edits)[0])


@given(st.integers(0, 999), st.sampled_from(STRUCTURE))
def test_a_score_ignores_names_order_padding_and_batching(seed, measure):
    rng, language = np.random.default_rng(seed), random_language(seed, 4)
    expected, order = pytest.approx(measure(WORLD, language)), rng.permutation(16)
    renamed = np.append(rng.permutation(900)[:3], -1)[language]
    labels = pd.DataFrame(
        {"size": 10**9 - WORLD[:, 1], "shape": np.array(["box", "ball", "cone", "ring"])[WORLD[:, 0]]}
    )
    assert measure(labels.iloc[order], renamed[order]) == expected
    as_egg = np.column_stack([language + 1, np.zeros(16, int), rng.integers(4, size=16)])
    assert measure(torch.tensor(WORLD), torch.tensor(as_egg), eos=0) == expected
    assert measure(WORLD, np.stack([[0 * language, language]] * 3))[2].tolist()[1] == expected


def test_many_meanings_are_sampled(monkeypatch):
    world = np.array(list(itertools.product(range(10), repeat=3)))
    language = np.where(np.random.default_rng(0).random(world.shape) < 0.2, 0, world)
    whole = metrics.topsim(world, language)
    monkeypatch.setitem(languages.MOST_PAIRED, "hamming", 400)
    assert whole != metrics.topsim(world, language) == pytest.approx(whole, abs=0.05)


def test_silence_and_a_single_meaning_score_zero():
    assert [measure(WORLD, np.full((16, 2), -1)) for measure in STRUCTURE] == [0, 0, 0, 0]
    assert metrics.topsim([[0]], [[1]]) == 0 == metrics.entropy([[1]])


@pytest.mark.parametrize(
    ("attributes", "messages", "message"),
    [
        (WORLD[:2], [[0, 1], [2]], "rows of different lengths"),
        (WORLD[:2], [[0.5], [1]], "whole numbers"),
        (WORLD[:2], [[10**6], [1]], "symbols of at most 4096"),
        (WORLD[:2], np.zeros((2, 65), int), "at most 64"),
        (WORLD, [[0], [1]], "a row for each of the 2 meanings"),
        ([[0.3], [0.4]], [[0], [1]], "meaning_distance='cosine'"),
    ],
)
def test_bad_input_gets_one_line(attributes, messages, message):
    with pytest.raises(ValueError, match=message):
        metrics.topsim(attributes, messages)
