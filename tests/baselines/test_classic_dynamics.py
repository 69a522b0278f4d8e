from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.arrays import Stream
from lewisgym.baselines import Replicator, RothErev
from lewisgym.baselines.draws import generators, uniform
from lewisgym.baselines.signaling import StepwisePair
from lewisgym.baselines.trainer import Block
from lewisgym.envs.views import episode_of
from lewisgym.games.signaling import SignalingGame

AGENTS = [("roth-erev", {"rounds": 20_000}), ("replicator", {"steps": 200})]


class StepByStep(RothErev):
    """The definition, which as a subclass has no accelerator."""


class OffByOne(SignalingGame):
    def pay(self, rounds, guess):
        return 1.0 * (guess == (rounds.target + 1) % 3)


class OnlyTheLast(OffByOne):
    def draw(self, stream, *shape):
        return super().draw(stream, *shape)._replace(target=np.full(shape, 2))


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


@pytest.mark.parametrize(("agent", "settings"), [*AGENTS, (StepByStep, {"rounds": 10_000})])
@pytest.mark.parametrize(
    "noise", [{"channel_noise": 0.6}, {"channel": "continuous", "channel_noise": 3}, {"perception_noise": 0.6}]
)
def test_training_meets_the_noise_that_scoring_does(agent, settings, noise):
    game = SignalingGame(np.full(2, 0.5), np.eye(2), np.eye(2), 2, **noise)
    results = run(agent, settings, 1, game)
    assert 0.8 < results.table.reward[0] < 0.89
    assert results.curves.reward[-20:].mean() == pytest.approx(results.table.reward[0], abs=0.02)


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


@given(
    st.fixed_dictionaries(
        {"initial_weight": st.floats(0.01, 3), "forgetting": st.sampled_from([0, 0.1]), "punishment": st.floats(0, 1)}
    ),
    st.integers(1, 5),
    st.integers(1, 4),
    st.sampled_from([0, 0.4]),
)
@np.errstate(over="ignore")  # Uncompiled, the generator warns as it wraps around.
def test_on_the_same_draws_the_accelerator_ends_with_the_urns_of_the_definition(settings, n_states, n_words, noise):
    rng = np.random.default_rng(n_states)
    features = rng.integers(2, size=(n_states, 2)) * [1.0, 3.0]  # Some look alike, and the scales differ.
    game = SignalingGame(
        np.full(n_states, 1 / n_states), rng.normal(size=(n_states,) * 2), features, n_words, None, noise
    )
    trainer, episode = StepwisePair(agent=RothErev, options=settings, rounds=40), episode_of(game)
    (outcome,) = trainer.train(game, Block(range(1), (0,)))

    speaker, listener = (RothErev(trainer.task(episode, name), 0, **settings) for name in episode.agents)
    stream, (twin,), rewards = Stream(np.random.default_rng(0)), generators([0]), []
    speaker.rng = listener.rng = SimpleNamespace(random=lambda: uniform(twin))
    for _ in range(40):
        rounds = game.draw(stream, 1)
        (sight,) = episode.speaker.observe(rounds)
        message = listener.task.cues[word := speaker.act(sight)]
        rewards.append(game.pay(rounds, guess := listener.act(message)).item())
        speaker.learn(sight, word, rewards[-1], {})
        listener.learn(message, guess, rewards[-1], {})
    assert np.allclose(outcome.curve["reward"], rewards)
    for agent, table in ((speaker, outcome.arrays["speaker"]), (listener, outcome.arrays["listener"].T)):
        assert np.allclose(agent.probabilities(agent.task.cues), table, atol=1e-6)


def test_a_subclass_of_urns_learns_by_its_own_rule_and_gives_the_same_columns():
    class Contrary(RothErev):
        def reinforcement(self, reward):
            return 1 - reward

    usual, contrary = (run(agent, {"rounds": 3000}, 1) for agent in ("roth-erev", Contrary))
    assert (*usual.table, *usual.curves) == (*contrary.table, *contrary.curves)
    assert contrary.table.mean_reward[0] < 0.15 and usual.table.mean_reward[0] > 0.55


@pytest.mark.parametrize(("agent", "settings"), AGENTS)
def test_a_games_own_pay_and_draw_are_honored(agent, settings):
    tables = np.full(3, 1 / 3), np.eye(3), np.eye(3), 6
    shifted, narrowed = (run(agent, settings, 1, kind(*tables)).systems for kind in (OffByOne, OnlyTheLast))
    assert (shifted["speaker"][0] @ shifted["listener"][0].T).argmax(1).tolist() == [1, 2, 0]
    assert ((narrowed["speaker"][0] @ narrowed["listener"][0].T).argmax(1) == 0).all()


def test_a_short_run_on_large_tables_has_a_short_curve():
    steps = run("roth-erev", {"rounds": 100}, 1, n_states=600, n_words=600).curves.step
    assert len(steps) < 15 and steps.iloc[-1] == 100
