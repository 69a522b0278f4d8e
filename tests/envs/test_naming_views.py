import copy
import hashlib
import pickle
import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from gymnasium.error import ResetNeeded
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test

import lewisgym
from lewisgym.baselines.naming.exemplar import ExemplarAgent
from lewisgym.baselines.naming.minimal import MinimalAgent
from lewisgym.baselines.naming.stepwise import task_of
from lewisgym.baselines.players import Players
from lewisgym.envs.naming.inventories import word_of
from lewisgym.envs.naming.tally import record_exact_scores
from lewisgym.envs.wrapped import WrappedAEC
from lewisgym.evaluation.trackers.population import policy_of
from lewisgym.games.population import HEARS, IDLE, NEWCOMER, SPEAKS
from lewisgym.metrics.population import population_accuracy

PATH = np.eye(4, k=1) + np.eye(4, k=-1)
VERTICAL = {"population": "vertical", "exposures": 3}
CASES = [
    ("Naming-v0", {}),
    ("Naming-v0", {"n_agents": 2, "n_meanings": 2, "n_signals": 7, "feedback": "success"}),
    ("Naming-v0", {"n_meanings": 6, "n_signals": 1, "feedback": "observation", **VERTICAL}),
    ("Naming-v0", {"graph": PATH, **VERTICAL}),
    ("MinimalNaming-v0", {"n_agents": 7}),
    ("MinimalNaming-v0", {"graph": PATH, **VERTICAL}),
]


def make(view, id, **arguments):
    return pettingzoo.make(view, f"lewisgym/{id}", **{"horizon": 20} | arguments)


def players_in(env, agent, seed):
    players = Players(WrappedAEC(env), dict.fromkeys(env.possible_agents, agent), lambda name: task_of(env), seed)
    players.episode.reset()
    return players


def aec_turns(env, seed):
    """Each turn of a run with random actions: the agent, what it saw, its action, and all rewards after it."""
    rng, turns = np.random.default_rng(seed), []
    for agent in env.agent_iter():
        observation, _, _, truncated, _ = env.last()
        action = None if truncated else int(rng.integers(env.action_space(agent).n))
        env.step(action)
        if not truncated:
            turns.append((agent, observation.tolist(), action, dict(env.rewards)))
    return turns


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
@pytest.mark.parametrize(("id", "arguments"), CASES)
def test_pettingzoo_checks_pass(id, arguments):
    api_test(make("aec", id, **arguments), 100)
    parallel_api_test(make("parallel", id, **arguments), 200)
    seed_test(lambda: make("aec", id, **arguments), 50)
    parallel_seed_test(lambda: make("parallel", id, **arguments), 50)


@given(st.sampled_from(CASES), st.integers(0, 999))
def test_the_views_agree(case, seed):
    aec, parallel = (make(view, case[0], **case[1]) for view in ("aec", "parallel"))
    aec.reset(seed=seed)
    observations, _ = parallel.reset(seed=seed)
    turns = aec_turns(aec, seed)
    assert len(turns) == 2 * 20 * aec.game.interactions_per_step
    for agent, observation, action, rewards in turns:
        assert observations.pop(agent).tolist() == observation
        assert all(idle[IDLE] == idle.sum() == 1 for idle in observations.values())
        assert parallel.state_space.contains(parallel.state())
        observations, paid, _, truncations, _ = parallel.step({agent: action})
        assert paid == rewards
    assert all(truncations.values()) and not parallel.agents


@pytest.mark.parametrize(("id", "digest"), [("Naming-v0", "7fd43e931721"), ("MinimalNaming-v0", "66ab3491224c")])
def test_golden_trajectory_survives_copying(id, digest):
    env = make("aec", id, n_agents=5, horizon=300)
    env.reset(seed=1)
    for own in (pickle.loads(pickle.dumps(env)), copy.deepcopy(env), env):
        assert hashlib.sha256(repr(aec_turns(own, 0)).encode()).hexdigest()[:12] == digest


@pytest.mark.parametrize(
    ("feedback", "shows_meaning", "shows_success"),
    [("success", False, True), ("corrective", True, True), ("observation", True, False)],
)
@pytest.mark.parametrize("right", [True, False])
def test_feedback_shows_only_what_it_should(feedback, shows_meaning, shows_success, right):
    env = make("aec", "Naming-v0", feedback=feedback)
    env.reset(seed=0)
    speaker, meaning = env.agent_selection, env.last()[0].argmax()
    env.step(3)
    hearer, (heard, _, _, _, before) = env.agent_selection, env.last()
    assert heard.nonzero()[0].tolist() == [5 + 3, len(heard) + HEARS]
    assert before == {"meaning": -1, "success": -1}
    env.step(meaning if right else (meaning + 1) % 5)
    success = int(right) if shows_success else -1
    assert env.infos[speaker] == {"meaning": -1, "success": success}
    assert env.infos[hearer] == {"meaning": meaning if shows_meaning else -1, "success": success}
    assert env.rewards[speaker] == env.rewards[hearer] == (success == 1) == sum(env.rewards.values()) / 2


def test_a_newcomer_takes_the_name_that_the_oldest_left():
    env = make("aec", "Naming-v0", n_agents=3, population="vertical", exposures=40, horizon=6)
    env.reset(seed=0)
    turns = aec_turns(env, 0)
    for step, number in enumerate([3, 0, 1, 2, 3, 0]):
        own = turns[80 * step : 80 * (step + 1)]
        assert {turn[0] for turn in own[1::2]} == {f"agent_{number}"}
        assert {turn[0] for turn in own[::2]} == set(env.possible_agents) - {f"agent_{number}"}
        assert [index for index, turn in enumerate(own) if turn[1][NEWCOMER]] == [1]


@pytest.mark.parametrize(("answer", "words"), [(0, 2), (1, 1)])
def test_a_minimal_hearer_adds_or_refuses_the_word(answer, words):
    env = lewisgym.record_scores(make("aec", "MinimalNaming-v0"))
    env.reset(seed=0)
    assert env.last()[0][SPEAKS] and f"agent_{word_of(env.last()[0])}" == env.agent_selection
    env.step(77)
    assert word_of(env.last()[0]) == 77
    env.step(answer)
    assert (env.scores()["words"], env.scores()["distinct_words"]) == (words, 1)


@pytest.mark.parametrize("id", ["Naming-v0", "MinimalNaming-v0"])
def test_misuse_is_explained_and_both_modes_render(id):
    for view, action in (("aec", 0), ("parallel", {})):
        with pytest.raises(ResetNeeded):
            make(view, id).step(action)
    env, picture = make("aec", id, render_mode="ansi"), make("aec", id, render_mode="rgb_array")
    env.reset(seed=0)
    picture.reset(seed=0)
    with pytest.raises(ValueError, match="speaker's action must be a whole number from 0"):
        env.step(1000)
    before = env.render(), picture.render()
    aec_turns(env, 0), aec_turns(picture, 0)
    assert env.render() != before[0] and (picture.render() != before[1]).any()


def test_making_an_environment_loads_nothing_heavy():
    code = (
        "import sys, lewisgym, pettingzoo\n"
        "for id in 'Naming-v0', 'MinimalNaming-v0': pettingzoo.make('aec', 'lewisgym/' + id).reset()\n"
        "assert not {'torch', 'pandas', 'matplotlib', 'numba', 'scipy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("arguments", [{"n_signals": 4}, {"graph": PATH}, {"population": "vertical", "exposures": 9}])
def test_the_exact_wrapper_follows_the_accuracy(arguments):
    env = make("aec", "Naming-v0", n_agents=4, n_meanings=2, horizon=2000, **arguments)
    players = players_in(env, ExemplarAgent, seed=1)
    players.episode.env = wrapped = record_exact_scores(env, players.agents)
    game, accuracy = env.game, 0
    while accuracy < 1 - 1e-12:
        assert np.isnan(wrapped.scores()["converged_at"])
        for _ in range(2 * game.interactions_per_step):
            players.move()
        members = [players.agents[f"agent_{game.agent_at(place, env.episode.steps)}"] for place in range(4)]
        accuracy = population_accuracy(*np.stack([policy_of(agent, game) for agent in members], 1), game.network)
        assert wrapped.scores()["success"] == pytest.approx(accuracy)
    assert wrapped.scores()["converged_at"] == env.episode.steps


@pytest.mark.parametrize(
    ("id", "agent", "arguments"),
    [
        ("Naming-v0", ExemplarAgent, {"horizon": 2000, "feedback": "observation"}),
        ("Naming-v0", ExemplarAgent, {"horizon": 100, "population": "vertical"}),
        ("MinimalNaming-v0", MinimalAgent, {"horizon": 200}),
    ],
)
def test_record_scores_needs_only_what_is_played(id, agent, arguments):
    env = lewisgym.record_scores(make("aec", id, n_agents=4, **arguments))
    players = players_in(env, agent, seed=0)
    keys = set(env.last()[4])
    while not env.last()[3]:
        players.move()
    scores, info = env.scores(), env.last()[4]
    assert scores.get("success", scores.get("consensus")) == 1
    assert 1 <= scores["converged_at"] == info["score_converged_at"] < arguments["horizon"]
    assert set(info) == keys


@pytest.mark.parametrize(("id", "score"), [("Naming-v0", "success"), ("MinimalNaming-v0", "consensus")])
def test_the_parallel_view_is_scored_afresh_in_each_run(id, score):
    env = lewisgym.record_scores(make("parallel", id, n_agents=3), window=10)
    for _ in range(2):
        observations, infos = env.reset(seed=0)
        assert np.isnan(infos["agent_0"]["score_converged_at"])
        while env.agents:
            shared = {name: seen.argmax() % 5 if id == "Naming-v0" else 0 for name, seen in observations.items()}
            observations, _, _, _, infos = env.step(shared)
        assert infos["agent_0"][f"score_{score}"] == 1 <= infos["agent_0"]["score_converged_at"]
