import json
from fractions import Fraction

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import lewisgym
from lewisgym import metrics
from lewisgym.baselines import rsa
from lewisgym.baselines.reference.agents import RSAAgent

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
weights = st.sampled_from([0, 0, 1e-20, 0.1, 0.5, 1])


def fractions(table):
    return np.array([[float(Fraction(entry)) for entry in row] for row in table])


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_exact_fractions(reference, convert):
    known = json.loads((reference / "rsa.json").read_text())
    for case in known["cases"]:
        similarity = fractions(case["Z"])
        for z in [similarity, None] if (similarity == np.eye(3)).all() else [similarity]:
            tables = rsa(convert(np.array(known["lexicon"], float)), z, case["alpha"], case["depth"])
            for table, name in zip(tables, ("speaker", "listener"), strict=True):
                assert np.array(table.tolist()) == pytest.approx(fractions(case[name]), abs=1e-12)


def test_depth_zero_the_prior_and_batches():
    speaker, listener = rsa([[1, 0], [1, 1]], depth=0, prior=[9, 1])
    assert (speaker.tolist(), listener.tolist()) == ([[1, 0], [0.5, 0.5]], [[0.5, 0], [0.5, 1]])
    listeners = rsa([[1, 0], [1, 1]], prior=[[1, 1], [1, 3]])[1]
    assert listeners[:, :, 0] == pytest.approx(np.array([[3 / 4, 1 / 4], [1 / 2, 1 / 2]]))


@pytest.mark.parametrize("depth", [0, 1, 3])
@pytest.mark.parametrize("structured", [False, True])
def test_gradient(depth, structured):
    rng = np.random.default_rng(0)
    inputs = [torch.tensor(rng.uniform(0.1, 1, shape), requires_grad=True) for shape in ((2, 3, 4), (3, 3), (), (3,))]
    assert torch.autograd.gradcheck(lambda table, z, a, p: rsa(table, z if structured else None, a, depth, p), inputs)


@given(
    arrays(float, (3, 4), elements=weights),
    st.none() | arrays(float, (3, 3), elements=weights),
    st.sampled_from([0, 1, 100]),
)
def test_rows_are_distributions_or_empty_and_gradients_are_finite(lexicon, similarity, alpha):
    lexicon = torch.tensor(lexicon, requires_grad=True)
    speaker, listener = rsa(lexicon, similarity, alpha, 2)
    for sums in (speaker.sum(1), listener.sum(0)):
        assert ((sums == 0) | ((sums - 1).abs() < 1e-9)).all()
    assert not speaker[:, lexicon.sum(0) == 0].any()
    assert torch.autograd.grad(speaker.square().sum() + listener.square().sum(), lexicon)[0].isfinite().all()


@pytest.mark.parametrize("convert", [np.asarray, lambda table: torch.tensor(table, dtype=torch.float32)])
@pytest.mark.parametrize("similarity", [None, np.eye(4) + 0.1])
def test_deep_and_sharp_recursions_stay_finite(convert, similarity):
    lexicon = convert(np.pad(np.random.default_rng(0).random((3, 5)), [(0, 1), (0, 1)]))
    speaker, listener = rsa(lexicon, similarity, 100, 1000)
    assert speaker[:3].sum(1).tolist() == pytest.approx([1] * 3)
    assert listener.sum(0).tolist() == pytest.approx([1] * 5 + [0])


@pytest.mark.parametrize(
    "bad",
    [
        {"lexicon": [1, 2]},
        {"lexicon": [[1, -1]]},
        {"lexicon": torch.full((2, 2), torch.nan)},
        {"depth": -1},
        {"alpha": -1},
        {"similarity": np.ones((2, 3))},
        {"similarity": np.eye(3)},
        {"prior": [0, 0]},
        {"prior": [1]},
        {"lexicon": np.ones((3, 2, 2)), "prior": np.ones((4, 2))},
    ],
)
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        rsa(**{"lexicon": np.eye(2)} | bad)


@pytest.mark.parametrize(
    ("structured", "depth", "expected"), [(False, 1, (3.25, 2.19)), (True, 1, (2.59, 2.33)), (True, 2, (2.81, 2.54))]
)
def test_human_lexicons(survey, color, structured, depth, expected):
    speakers = [rsa(each.speaker, color.payoff if structured else None, 5, depth)[0] for each in survey.values()]
    positions = [(metrics.complexity(color.need, s), metrics.accuracy(color.need, s, color.meanings)) for s in speakers]
    assert np.mean(positions, axis=0) == pytest.approx(expected, abs=0.01)


def test_a_language_that_reasons_does_better_in_context(survey, color):
    game = lewisgym.game("Reference-v0")
    literal, pragmatic = (lewisgym.evaluate(game, *[RSAAgent(survey[1], depth)] * 2) for depth in (0, 1))
    assert pragmatic["reward"] > literal["reward"] + 0.05
    assert pragmatic["lexicon_complexity"] == pytest.approx(literal["complexity"])
    speaker = rsa(survey[1].speaker, color.payoff, 5)[0]
    assert pragmatic["complexity"] == pytest.approx(metrics.complexity(color.need, speaker))
