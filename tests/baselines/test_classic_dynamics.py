import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.baselines.replicator import Replicator
from lewisgym.baselines.roth_erev import RothErev
from lewisgym.baselines.trainer import Block
from lewisgym.games.signaling import SignalingGame

AGENTS = [("roth-erev", {"rounds": 20_000}), ("replicator", {"steps": 200})]


def run(agent, settings, seeds=4, id="Lewis-v0", **game):
    return lewisgym.run(id, agent, seeds, game, settings, workers=1)


def test_urns_pool_as_often_as_in_an_independent_implementation():
    table = run("roth-erev", {}, 100, n_states=4, n_words=4).table
    assert (table.mean_reward < 0.8).mean() == pytest.approx(0.236, abs=0.12)
    assert np.allclose(table.reward, table.mean_reward, atol=0.1)


@pytest.mark.parametrize("settings", [{"forgetting": 0.05}, {"punishment": 0.5}])
def test_forgetting_and_punishment_end_pooling(settings):
    plain, helped = (
        run("roth-erev", {"rounds": 30_000} | own, 30, n_states=4, n_words=4).table for own in ({}, settings)
    )
    assert helped.reward.mean() > plain.reward.mean() + 0.03


@pytest.mark.parametrize(("agent", "settings"), AGENTS)
def test_negative_payoffs_count_from_the_lowest(agent, settings):
    plain, shifted = run(agent, settings), run(agent, settings, payoff=np.eye(3) - 5)
    assert plain.table.reward.min() > 0.6
    assert np.allclose(shifted.table.reward, plain.table.reward - 5, atol=1e-5)
    assert np.allclose(shifted.curves.reward, plain.curves.reward - 5)


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
@pytest.mark.parametrize(("agent", "settings"), AGENTS)
@pytest.mark.parametrize("game", [{"payoff": np.zeros((3, 3))}, {"need": [1, 0, 1]}, {"n_states": 1, "n_words": 1}])
def test_degenerate_games_stay_finite(agent, settings, game):
    assert np.isfinite(run(agent, settings, 1, **game).table).all(axis=None)


@pytest.mark.parametrize(("agent", "settings"), AGENTS)
def test_a_seed_does_not_depend_on_the_others(agent, settings):
    assert run(agent, settings, [2]).table.iloc[0].equals(run(agent, settings).table.iloc[2])


@pytest.mark.parametrize(("agent", "settings"), AGENTS)
@pytest.mark.parametrize(
    "noise", [{"channel_noise": 0.6}, {"channel": "continuous", "channel_noise": 3}, {"perception_noise": 0.6}]
)
def test_training_meets_the_noise_that_scoring_does(agent, settings, noise):
    game = SignalingGame(np.full(2, 0.5), np.eye(2), np.eye(2), 2, **noise)
    trainer = RothErev if agent == "roth-erev" else Replicator
    (outcome,) = trainer(**settings).train(game, Block(range(1), (0,)))
    assert 0.8 < outcome.scores["reward"] < 0.89
    assert np.mean(outcome.curve["reward"][-20:]) == pytest.approx(outcome.scores["reward"], abs=0.02)


def test_a_replicator_step_by_hand():
    speakers, listeners = np.array([[0.5, 0.5], [0.2, 0.8]]), np.array([[0.75, 0.25], [0.25, 0.75]])
    speakers, listeners = Replicator().step(speakers, listeners, np.eye(2) / 2, None)
    assert np.allclose(speakers, [[3 / 4, 1 / 4], [1 / 13, 12 / 13]])
    assert np.allclose(listeners, [[15 / 17, 5 / 29], [2 / 17, 24 / 29]])


@pytest.mark.parametrize("settings", [{"rounds": 0}, {"forgetting": 1.5}, {"punishment": -1}, {"initial_weight": 0}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        run("roth-erev", settings)


@given(st.integers(1, 40), st.integers(1, 20), st.sampled_from([0, 0.5]), st.sets(st.integers(0, 23), min_size=1))
def test_a_replicator_seed_is_the_same_in_any_company(n_states, n_words, noise, wanted):
    payoff = np.random.default_rng(n_states).normal(size=(n_states, n_states))
    game = SignalingGame(np.full(n_states, 1 / n_states), payoff, np.eye(n_states), n_words, channel_noise=noise)
    trainer, seed = Replicator(steps=4), max(wanted)
    (alone,), (*_, last) = (trainer.train(game, Block(range(64), own)) for own in ((seed,), tuple(sorted(wanted))))
    for part in ("scores", "arrays", "curve"):
        np.testing.assert_equal(getattr(alone, part), getattr(last, part))


def test_a_replicator_subclass_takes_its_own_steps():
    class Mutating(Replicator):
        def grow(self, shares, fitness, axis):
            return 0.9 * super().grow(shares, fitness, axis) + 0.1 * shares.mean()

    plain, mutating = (run(agent, {"steps": 200}).table for agent in ("replicator", Mutating))
    assert plain.reward.median() > 0.99 and mutating.reward.between(0.5, plain.reward - 0.05).all()
    assert run(Mutating, {"steps": 200}, [2]).table.iloc[0].equals(mutating.iloc[2])
