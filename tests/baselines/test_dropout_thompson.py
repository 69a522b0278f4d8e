import numpy as np
import pytest

import lewisgym


def run(id, seeds=4, env_kwargs=None, device="cpu", **agent_kwargs):
    return lewisgym.run(id, "dropout-thompson", seeds, env_kwargs, agent_kwargs, device, workers=1)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_defaults_come_near_the_best_numeral_systems(device):
    table = run("Numeral-v0", device=device).table
    assert table.cost_gap.median() < 0.05
    assert table.terms.median() >= 4


def test_learns_a_game_with_payoffs_beyond_zero_to_one():
    results = run("Lewis-v0", env_kwargs={"payoff": 20 * np.eye(3) - 10}, steps=600, learning_rate=0.01)
    assert results.table.reward.median() > 3


def test_a_large_game_is_estimated_from_fewer_masks():
    speaker = run("Lewis-v0", 1, {"n_states": 512, "n_words": 512}, steps=1).systems["speaker"]
    assert speaker[speaker > 0].min() == 1 / 512
    assert speaker.sum(-1) == pytest.approx(1)


def test_a_seed_does_not_depend_on_the_others():
    alone, together = (run("Numeral-v0", seeds, steps=20).table for seeds in ([2], 4))
    assert alone.iloc[0].equals(together.iloc[2])


@pytest.mark.parametrize("bad", [{"encoding": "onehot"}, {"dropout": 1}, {"hidden": 10**7}, {"steps": 0}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        run("Numeral-v0", **bad)
