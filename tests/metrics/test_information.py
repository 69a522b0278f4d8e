import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from lewisgym import metrics
from lewisgym.datasets import munsell_chart
from lewisgym.metrics import inputs


@st.composite
def systems(draw):
    """A need, a speaker and meanings, with zeros in all three."""
    n, words, states = (draw(st.integers(1, 7)) for _ in range(3))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))

    def rows(*shape):
        weights = rng.random(shape)
        weights *= (rng.random(shape) < 0.6) | (weights == weights.max(-1, keepdims=True))
        return weights / weights.sum(-1, keepdims=True)

    return rows(n), rows(n, words), rows(n, states)


def measures(need, speaker, meanings):
    return [
        metrics.complexity(need, speaker),
        metrics.accuracy(need, speaker, meanings),
        metrics.surprisal(need, speaker),
        metrics.expected_kl(need, speaker, meanings),
        metrics.reward(need, speaker, meanings @ meanings.T),
        metrics.terms(speaker),
    ]


def test_a_small_case_by_hand():
    need, speaker = np.array([0.5, 0.25, 0.25]), np.eye(2)[[0, 1, 1]]
    assert measures(need, speaker, np.eye(3)) == pytest.approx([1, 1, 0.5, 0.5, 0.75, 2])
    assert metrics.reward(need, speaker, np.eye(3), listener=np.eye(3)[:, [1, 2]]) == 0.25
    assert metrics.expected_kl(need, speaker, np.eye(3), listener=np.eye(3)[:, :2]) == np.inf
    assert metrics.gnid(need, speaker, np.ones((3, 1))) == 1


@given(systems())
def test_bounds_and_identities(system):
    need, _, meanings = system
    complexity, accuracy, surprisal, expected_kl, *_ = measures(*system)
    assert 0 <= accuracy <= complexity + 1e-9
    assert complexity + surprisal == pytest.approx(metrics.complexity(need, np.eye(len(need))), abs=1e-9)
    assert accuracy + expected_kl == pytest.approx(metrics.complexity(need, meanings), abs=1e-9)


@given(systems())
def test_relabeled_and_unused_words_change_nothing(system):
    need, speaker, meanings = system
    other = np.pad(speaker[:, ::-1], [(0, 0), (2, 1)])
    assert measures(need, other, meanings) == pytest.approx(measures(*system), abs=1e-9)
    assert metrics.gnid(need, speaker, other) == pytest.approx(0, abs=1e-6)


@given(systems())
def test_meanings_that_are_never_needed_change_nothing(system):
    need, speaker, meanings = system
    kept = need > 0
    assert measures(need[kept], speaker[kept], meanings[kept])[:4] == pytest.approx(measures(*system)[:4], abs=1e-9)


@given(systems(), st.sampled_from([torch.float32, torch.float64]))
def test_torch_agrees_with_numpy(system, dtype):
    values = measures(system[0], torch.tensor(system[1], dtype=dtype), system[2])
    assert all(value.dtype == dtype for value in values[:5])
    assert [value.item() for value in values] == pytest.approx(measures(*system), abs=1e-5)


@pytest.mark.parametrize("convert", [np.asarray, torch.tensor])
def test_a_batch_in_chunks_is_its_members(color, monkeypatch, convert):
    speakers = np.random.default_rng(0).dirichlet(np.full(4, 0.2), (5, 330))
    curve = metrics.curve_of(color)

    def everything(speaker):
        words = metrics.mode_map(speaker)
        return [
            *measures(color.need, speaker, color.meanings),
            *metrics.efficiency(color.need, speaker, color.meanings, curve),
            metrics.kl_loss(words, color.payoff),
            metrics.well_formedness(words, color.payoff),
            metrics.convexity(words, color.features),
        ]

    one_by_one = np.transpose([everything(speaker) for speaker in speakers])
    monkeypatch.setattr(inputs, "CHUNK_ENTRIES", 2 * 330 * 4)
    assert np.array([np.asarray(values) for values in everything(convert(speakers))]) == pytest.approx(
        one_by_one, rel=1e-6, abs=1e-9
    )


def test_gradients_are_finite_at_zeros():
    speaker = torch.tensor([[1.0, 0, 0], [0.5, 0.5, 0]], requires_grad=True)
    metrics.complexity([0.5, 0.5], speaker).backward()
    assert speaker.grad.isfinite().all()


def test_pandas_is_aligned_by_cell(color):
    speaker = np.eye(3)[np.arange(330) // 110]
    shuffled = pd.DataFrame(speaker, munsell_chart().cells).sample(frac=1, random_state=0)
    assert measures(color.need, shuffled, color.meanings) == pytest.approx(
        measures(color.need, speaker, color.meanings)
    )


def test_mismatched_rows_are_named():
    with pytest.raises(ValueError, match="need has 2, speaker has 3"):
        metrics.complexity([0.5, 0.5], np.eye(3))
