import numpy as np
import pytest
import torch

import lewisgym
from lewisgym.arrays import Stream
from lewisgym.baselines.dropout_thompson import DropoutThompson, ThompsonPair, greedy, masks, set_gradient
from lewisgym.baselines.neural.networks import with_bias
from lewisgym.baselines.neural.rectified import RectifiedNetwork


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setitem(DropoutThompson.block_sizes, "cpu", 4)


def run(id, seeds=4, env_kwargs=None, device="cpu", **agent_kwargs):
    return lewisgym.run(id, "dropout-thompson", seeds, env_kwargs, agent_kwargs, device, workers=1)


@pytest.mark.parametrize("actions", [4, 20])
def test_gradient_is_autograds(actions):
    stream = Stream(np.random.default_rng(0), "cpu")
    network = RectifiedNetwork(stream, 2, (3, 8, actions), dropout=0.3)
    inputs, reward, mask = stream.normal(2, 30, 3), stream.uniform(2, 30), next(masks(stream, 0.3, (2, 30, 9)))
    set_gradient(network, greedy(network, with_bias(inputs), mask), reward)

    first, second = (layer.clone().requires_grad_() for layer in (network.first[..., :-1], network.second))
    hidden = (with_bias(inputs) @ first).relu() * mask[..., :-1]
    predicted = (with_bias(hidden) @ second).sigmoid().max(-1).values
    (predicted - reward).square().mean(1).sum().backward()
    torch.testing.assert_close(network.first_gradient[..., :-1], first.grad)
    torch.testing.assert_close(network.second_gradient, second.grad)


def test_masks_are_unrelated_coin_flips():
    batches = masks(Stream(np.random.default_rng(0), "cpu"), 0.3, (2, 10, 5))
    drawn = torch.stack([next(batches).flatten() for _ in range(2000)])
    assert [(drawn == 0).float().mean(), drawn.mean()] == pytest.approx([0.3, 1], abs=0.01)
    assert (torch.cat([drawn[1:], drawn[:-1]], 1).T.corrcoef() - torch.eye(200)).abs().max() < 0.12


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_defaults_come_near_the_best_numeral_systems(device):
    table = run("Numeral-v0", device=device).table
    assert table.cost_gap.median() < 0.05
    assert table.terms.median() >= 4


def test_learns_a_game_with_payoffs_beyond_zero_to_one():
    results = run("Lewis-v0", env_kwargs={"payoff": 20 * np.eye(3) - 10}, steps=600, learning_rate=0.01)
    assert results.table.reward.median() > 3


@pytest.mark.parametrize("encoding", ["scalar", "one_hot"])
@pytest.mark.parametrize("noise", [{}, {"perception_noise": 5, "channel_noise": 0.1}, {"channel": "continuous"}])
def test_no_tensor_leaves_its_device_and_no_step_reads_a_value(encoding, noise):
    settings, stream = DropoutThompson(encoding=encoding), Stream(np.random.default_rng(0), "meta")
    pair = ThompsonPair(lewisgym.game("Color-v0", **noise), settings, stream, 2)
    assert [part.shape for part in (pair.run(2), pair.speaker_table(1))] == [(2,), (2, 330, 10)]


def test_a_seed_does_not_depend_on_the_others():
    alone, together = (run("Numeral-v0", seeds, steps=20).table for seeds in ([2], 4))
    assert alone.iloc[0].equals(together.iloc[2])


@pytest.mark.parametrize("bad", [{"encoding": "onehot"}, {"dropout": 1}, {"hidden": 10**7}, {"steps": 0}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        run("Numeral-v0", **bad)
