"""Populations of networks in the games of one word."""

import dataclasses

import numpy as np
import pytest

import lewisgym

TRIO = {"n_speakers": 3, "n_listeners": 3}


def run(id, rules, agent="reinforce", **settings):
    return lewisgym.run(id, agent, 1, rules, settings, workers=1, progress=False)


def test_a_population_that_mixes_agrees_on_color_words():
    mixed, isolated = (run("Color-v0", TRIO, steps=3000, mixing=own).table.iloc[0] for own in (True, False))
    assert min(mixed.complexity, isolated.complexity) > 0.5
    assert mixed.cross_play == pytest.approx(mixed.reward, abs=0.02)
    assert mixed.cross_play > isolated.cross_play + 0.05
    assert mixed.synchronization > 3 * isolated.synchronization


@pytest.mark.parametrize("agent", ["reinforce", "gumbel"])
def test_each_member_has_networks_of_its_own(agent):
    rules = {"n_speakers": 2, "n_listeners": 3}
    results = run("Lewis-v0", rules, agent, steps=20, learning_rate=0.05)
    speakers, listeners = results.networks(0)
    assert (len(speakers), len(listeners)) == (2, 3)
    assert not np.allclose(*results.systems["speakers"][0], atol=0.01)
    scores = lewisgym.evaluate(lewisgym.game("Lewis-v0", **rules), speakers, listeners)
    assert scores["cross_play"] == pytest.approx(results.table.cross_play[0], abs=1e-4)


def test_a_population_starts_from_a_language_and_is_scored_under_noise():
    game = dataclasses.replace(
        lewisgym.game("Lewis-v0", n_states=3, n_words=3, n_speakers=2, n_listeners=2), channel_noise=0.1
    )
    scores = run(game, {}, steps=1, start=np.eye(3)).table.iloc[0]
    assert min(scores.reward, scores.cross_play, scores.synchronization) > 0.9
