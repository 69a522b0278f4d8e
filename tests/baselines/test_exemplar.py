import importlib
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import lewisgym
from lewisgym.baselines.naming import learner
from lewisgym.baselines.naming.consensus import Dispute, find_dispute
from lewisgym.baselines.naming.exemplar import Exemplar, ExemplarAgent
from lewisgym.experiments.summary import summarize
from lewisgym.metrics.population import homonymy, population_accuracy, synonymy

MODES = st.fixed_dictionaries({"choice": st.sampled_from(["stochastic", "wta"])}).flatmap(
    lambda mode: st.sampled_from([mode, mode | {"production": "obverter"}, mode | {"reception": "obverter"}])
)


def run(seeds, game, settings=None, agent="exemplar"):
    return lewisgym.run("Naming-v0", agent, seeds, game, settings, workers=1)


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module("naming_2013")


def test_every_reference_row_at_a_small_size(script, reference):
    rows = script.read_reference(reference)
    assert set(rows) == set(script.CONDITIONS.values())
    for condition, row in rows.items():
        steps = (row.horizon if np.isnan(row.median) else row.median) * (35 if row.population == "vertical" else 1)
        times = run(int(np.clip(1.5e6 / steps, 30, 1000)), *condition.arguments().values()).table.converged_at
        assert script.deviation(times.fillna(np.inf).to_numpy(), row) < script.TOLERANCE, condition


def plain_policy(counts, choice="stochastic", production="direct", reception="direct"):
    def mode(weights, axis):
        if choice == "wta":
            weights = weights == weights.max(axis, keepdims=True)
        weights = weights + ~weights.any(axis, keepdims=True) * 1.0
        return weights / weights.sum(axis, keepdims=True)

    speaking = mode(mode(counts, -2) if production == "obverter" else counts, -1)
    return speaking, mode(mode(counts, -1) if reception == "obverter" else counts, -2)


@given(MODES, st.integers(2, 4), st.integers(1, 3), st.integers(1, 4), st.booleans(), st.integers(0, 999))
def test_policies_and_disputes_follow_the_plain_definitions(mode, n, n_meanings, n_signals, on_graph, seed):
    rng, rules = np.random.default_rng(seed), Exemplar(**mode).rules("corrective")
    game = lewisgym.game("Naming-v0", n_agents=n, graph=nx.path_graph(n) if on_graph else None)
    room = np.zeros((3, max(n_meanings, n_signals) + 1))
    for flaws in np.linspace(0, 0.4, 8):  # From a shared language, perhaps with synonyms, to a mess.
        language = np.arange(n_signals) % n_meanings == np.arange(n_meanings)[:, None]
        counts = abs(language - (rng.random((n, n_meanings, n_signals)) < flaws) * rng.integers(1, 4))
        tables = np.concatenate([counts, counts.sum(1, keepdims=True)], 1)
        tables = np.concatenate([tables, tables.sum(2, keepdims=True)], 2)
        speakers, listeners = plain_policy(counts, **mode)
        policy = np.zeros((2, n_meanings * n_signals))
        learner.write_policy(tables[0], rules, policy, room[0])
        assert np.allclose(policy, [speakers[0].ravel(), listeners[0].ravel()])
        dispute = find_dispute(Dispute(n - 1, 0, n_meanings - 1, 0), tables, game.network, rules, room)
        assert (dispute.speaker < 0) == (population_accuracy(speakers, listeners, game.network) > 1 - 1e-9)


@given(
    MODES,
    st.sampled_from([{"n_agents": 2}, {"n_agents": 5}, {"graph": nx.path_graph(4)}, {"graph": nx.star_graph(3)}]),
    st.sampled_from([(3, 3), (2, 4), (3, 4), (3, 2), (1, 2)]),
    st.sampled_from([{"horizon": 3000}, {"horizon": 150, "population": "vertical", "exposures": 12}]),
    st.fixed_dictionaries({"update_speaker": st.booleans(), "memory": st.sampled_from([None, 12])}),
)
def test_the_fast_check_stops_at_the_step_where_accuracy_is_1(mode, members, sizes, time, learning):
    game = members | time | {"n_meanings": sizes[0], "n_signals": sizes[1]}
    fast, summed = (run(20, game | {"threshold": threshold}, mode | learning) for threshold in (1, 1 - 1e-9))
    assert fast.table.converged_at.equals(summed.table.converged_at)
    speakers, listeners = (fast.systems[role].astype(float) for role in ("speaker", "listener"))
    network = lewisgym.game("Naming-v0", **game).network
    exact = [population_accuracy(speakers, listeners, network), homonymy(speakers), synonymy(speakers)]
    assert np.allclose(fast.table[["success", "homonymy", "synonymy"]].T, exact, atol=1e-5)
    assert (fast.table.success == 1).equals(fast.table.converged_at.notna())


@pytest.mark.parametrize(
    ("game", "settings"),
    [
        ({"n_agents": 4, "n_signals": 3, "feedback": "observation"}, {}),
        ({"graph": nx.path_graph(3), "n_signals": 4}, {"update_speaker": True, "inhibit_synonyms": True}),
        ({"n_agents": 3, "n_signals": 2, "feedback": "success"}, {"punish": True, "update_speaker": True}),
        ({"graph": nx.path_graph(3), "population": "vertical", "exposures": 6}, {"preset": "obverter"}),
        ({"n_agents": 3, "feedback": "success", "threshold": 0.7}, {"memory": 10}),
    ],
)
def test_seats_converge_as_the_fused_loop_does(game, settings):
    game = {"n_meanings": 2, "n_signals": 2, "horizon": 200} | game
    seated, fused = (run(n, game, settings, agent).table for n, agent in ((120, ExemplarAgent), (4000, "exemplar")))
    assert list(seated) == list(fused)
    assert fused.converged_at.notna().mean() > 0.5
    assert ks_2samp(seated.converged_at.fillna(201), fused.converged_at.fillna(201), method="asymp").pvalue > 0.002


def test_a_seed_does_not_depend_on_the_others():
    together, alone = run(40, {"horizon": 800}).table, run([33, 7], {"horizon": 800}).table
    assert together.loc[[33, 7]].reset_index(drop=True).equals(alone)


def test_a_summary_counts_the_runs_that_never_converge():
    results = run(50, {"horizon": 800})
    row = summarize(results.parts[0]).loc["converged_at"]
    assert (row["mean"], row["no value"]) == ("n/a", f"{(results.table.success < 1).sum()} of 50")


@pytest.mark.parametrize("preset", Exemplar.presets)
def test_every_preset_learns_on_the_default_game(preset):
    assert run(10, {"horizon": 50_000}, {"preset": preset}).table.success.median() > 0.6


@pytest.mark.parametrize(
    ("feedback", "settings", "message"),
    [
        ("corrective", {"memory": 0}, "memory must be at least 1"),
        ("corrective", {"choice": "greedy"}, "unknown choice"),
        ("corrective", {"inhibit_homonyms": "yes"}, "inhibit_homonyms must be True or False"),
        ("corrective", {"production": "obverter", "reception": "obverter"}, "cannot both be 'obverter'"),
        ("corrective", {"punish": True}, "punish .* needs feedback='success'"),
        ("observation", {"update_speaker": True}, "update_speaker needs the outcome"),
        ("observation", {"preset": "reinforcement"}, "needs the outcome"),
        ("success", {"rule": "observation"}, "needs the meaning"),
    ],
)
def test_contradictions_are_refused(feedback, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(1, {"feedback": feedback}, settings)
