import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.special import rel_entr

import lewisgym
from lewisgym import baselines
from lewisgym.baselines.bandits.kl_ucb import upper_bound


def mean(id, agent, measure, seeds=2, env=None, **arguments):
    return lewisgym.run(id, agent, seeds, env, arguments, workers=1).table[measure].mean()


def colors(**arguments):
    """The color game without its information-bottleneck scores, whose curve is slow to compute."""
    return dataclasses.replace(lewisgym.game("Color-v0", **arguments), meanings=None)


@pytest.mark.parametrize("agent", ["q-learning", "smoothing", "k-means"])
def test_signaling_agents_find_a_perfect_code_whatever_the_scale_of_the_rewards(agent):
    game = {"payoff": 30 * np.eye(4) - 20, "n_words": 4}
    assert mean("Lewis-v0", agent, "reward", env=game, rounds=2000) == pytest.approx(10)


def test_features_let_a_speaker_name_colors_that_a_table_has_no_time_for():
    game = colors()
    table, smoothed, clustered = (
        mean(game, agent, "reward", 1, rounds=6000) for agent in ("q-learning", "smoothing", "k-means")
    )
    assert table < 0.2 and smoothed > 0.45 and clustered > 0.55


def test_noisy_observations_count_for_the_nearest_meaning():
    assert mean(colors(n_words=3, perception_noise=3), "smoothing", "reward", 1, rounds=3000) > 0.25


def test_q_learning_carries_words_from_one_context_to_another():
    game = {"domain": lewisgym.game("Lewis-v0", n_states=8, n_words=8), "context_size": 4}
    assert mean("Reference-v0", "q-learning", "reward", 1, game, rounds=4000) > 0.9


def test_being_scored_along_the_way_changes_nothing_that_q_learning_does():
    class Unwatched(baselines.QLearning):
        probabilities = property()

    game = {"n_states": 40, "n_words": 4}
    curves = [
        lewisgym.run("Lewis-v0", each, 1, game, {"rounds": 200}, workers=1).curves for each in (Unwatched, "q-learning")
    ]
    assert curves[0].reward.tolist() == curves[1].reward.tolist()


@pytest.mark.parametrize(
    ("agent", "feedback"),
    [("q-learning", "success"), ("q-learning", "corrective")]
    + [("inhibition", feedback) for feedback in ("success", "corrective", "observation")],
)
def test_populations_agree(agent, feedback):
    game = {"n_agents": 4, "n_meanings": 3, "n_signals": 4, "feedback": feedback, "horizon": 3000}
    assert mean("Naming-v0", agent, "success", env=game) > 0.9


def test_following_the_majority_agrees_sooner_than_the_minimal_rule():
    game = {"n_agents": 64, "horizon": 800}
    majority, minimal = (mean("MinimalNaming-v0", each, "consensus", 12, game) for each in ("majority", "minimal"))
    assert majority > minimal + 0.1


@pytest.mark.parametrize(
    ("id", "agent", "game"),
    [
        ("Naming-v0", "q-learning", {"feedback": "observation"}),
        ("Color-v0", "q-learning", {"channel": "continuous"}),
        ("Bandit-v0", baselines.KernelSmoothing, {}),
        ("ContextualBandit-v0", baselines.KLUCB, {}),
    ],
)
def test_they_decline_what_they_cannot_play(id, agent, game):
    with pytest.raises(lewisgym.Unsuited):
        lewisgym.run(id, agent, 1, game, workers=1)


@given(st.floats(0, 1), st.floats(1e-5, 30))
def test_the_kl_bound_solves_its_equation(p, divergence):
    def excess(q):
        return rel_entr(p, q) + rel_entr(1 - p, 1 - q) - divergence

    top = 1 - 1e-9
    expected = 1 if p >= top or excess(top) < 0 else brentq(excess, max(p, 1e-300), top)
    assert upper_bound(p, divergence) == pytest.approx(expected, abs=1e-5)


def test_kl_ucb_has_far_less_regret_than_ucb1_and_its_accelerator_agrees():
    class Plain(baselines.KLUCB):
        pass

    game = {"means": [0.1, 0.05, 0.05, 0.02, 0.01], "horizon": 1500}
    fused, ucb1 = (mean("Bandit-v0", agent, "regret", 200, game) for agent in ("kl-ucb", "ucb1"))
    assert fused < 0.7 * ucb1
    assert mean("Bandit-v0", Plain, "regret", 12, game) == pytest.approx(fused, rel=0.2)


def test_knowing_the_horizon_beats_thompson_sampling_on_many_clustered_arms():
    agents = ("horizon-ucb", "hts")
    ours, thompson = (mean("ClusteredBandit-v0", agent, "regret", 8, {"horizon": 1000}) for agent in agents)
    assert ours < 0.8 * thompson
