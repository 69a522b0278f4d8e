import importlib
from pathlib import Path
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import lewisgym
from lewisgym.baselines import ExemplarAgent
from lewisgym.baselines.draws import generators, uniform
from lewisgym.baselines.kernels import exemplar as kernel
from lewisgym.baselines.kernels.consensus import Dispute, find_dispute
from lewisgym.baselines.kernels.exemplar_tables import ExemplarRules, with_totals, write_policy
from lewisgym.baselines.naming.tasks import NamingTask
from lewisgym.experiments.summary import summarize
from lewisgym.games.naming import NamingGame
from lewisgym.games.population import HEARS, SPEAKS
from lewisgym.metrics.population import homonymy, population_accuracy, synonymy

MODES = st.fixed_dictionaries({"choice": st.sampled_from(["stochastic", "wta"])}).flatmap(
    lambda mode: st.sampled_from([mode, mode | {"production": "obverter"}, mode | {"reception": "obverter"}])
)


class StepByStep(ExemplarAgent):
    """The definition, which as a subclass has no accelerator."""


class Lecture(NamingGame):
    def meetings(self, rng, steps):
        return np.zeros_like(steps), np.ones_like(steps)


def one_agent(n_meanings, n_signals, feedback="corrective", kind=ExemplarAgent, **settings):
    return kind(NamingTask(None, None, 1, 2, "closed", n_meanings, n_signals, feedback), 0, **settings)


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
    rng, agent = np.random.default_rng(seed), one_agent(n_meanings, n_signals, **mode)
    rules = ExemplarRules.of(agent)
    game = lewisgym.game("Naming-v0", n_agents=n, graph=nx.path_graph(n) if on_graph else None)
    room = np.zeros((3, max(n_meanings, n_signals) + 1))
    for flaws in np.linspace(0, 0.4, 8):  # From a shared language, perhaps with synonyms, to a mess.
        language = np.arange(n_signals) % n_meanings == np.arange(n_meanings)[:, None]
        counts = abs(language - (rng.random((n, n_meanings, n_signals)) < flaws) * rng.integers(1, 4))
        tables, agent.counts = np.array([with_totals(own) for own in counts]), counts[0]
        speakers, listeners = plain_policy(counts, **mode)
        policy = np.zeros((2, n_meanings * n_signals))
        assert np.allclose(agent.speaking(np.arange(n_meanings)), speakers[0])
        assert np.allclose(agent.hearing(np.arange(n_signals)).T, listeners[0])
        write_policy(tables[0], rules, policy, room[0])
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
def test_the_definition_converges_as_its_accelerator_does(game, settings):
    game = {"n_meanings": 2, "n_signals": 2, "horizon": 200} | game
    plain, fused = (run(n, game, settings, agent).table for n, agent in ((120, StepByStep), (4000, "exemplar")))
    assert list(plain) == list(fused)
    assert fused.converged_at.notna().mean() > 0.5
    assert ks_2samp(plain.converged_at.fillna(201), fused.converged_at.fillna(201), method="asymp").pvalue > 0.002


@given(
    MODES,
    st.sampled_from([{}, {"rule": "reinforcement"}, {"rule": "reinforcement", "punish": True}]),
    st.fixed_dictionaries(
        dict.fromkeys(("inhibit_homonyms", "inhibit_synonyms", "update_speaker"), st.booleans())
        | {"inhibition": st.sampled_from(["minimal", "maximal"]), "memory": st.sampled_from([None, 5, 15])}
    ),
    st.integers(1, 4),
    st.integers(1, 4),
)
@np.errstate(over="ignore")  # Uncompiled, the generator warns as it wraps around.
def test_on_the_same_draws_the_accelerator_keeps_the_counts_of_the_definition(mode, rule, learning, m, s):
    agents = [one_agent(m, s, **mode, **rule, **learning) for _ in range(2)]
    tables, rules = [with_totals(agent.counts) for agent in agents], ExemplarRules.of(agents[0])
    rng, twin = generators([m, m])
    agents[0].rng = agents[1].rng = SimpleNamespace(random=lambda: uniform(twin))
    cues = np.eye(m + s, m + s + 4)
    cues[:m, SPEAKS] = cues[m:, HEARS] = 1
    for _ in range(80):
        kernel.interact(*tables, rules, rng, np.zeros(5))
        (speaker, hearer), meaning = agents, int(uniform(twin) * m)
        signal = speaker.act(cues[meaning])
        guess = hearer.act(cues[m + signal]) if rule or learning["update_speaker"] else 0
        speaker.learn(cues[meaning], signal, 0.0, {"meaning": -1, "success": guess == meaning})
        hearer.learn(cues[m + signal], guess, 0.0, {"meaning": meaning, "success": guess == meaning})
        assert np.array_equal(tables, [with_totals(agent.counts) for agent in agents])
        agents, tables = agents[::-1], tables[::-1]


def test_a_subclass_has_its_own_methods_defaults_and_settings():
    class Hoarder(ExemplarAgent):
        choice = "wta"
        lenient: bool = True

        def inhibit(self, counts, stored):
            if not self.lenient:
                super().inhibit(counts, stored)

    assert [one_agent(2, 2, kind=Hoarder, **own).choice for own in ({}, {"choice": "stochastic"})] == [
        "wta",
        "stochastic",
    ]
    game = {"n_agents": 3, "n_meanings": 4, "n_signals": 4, "horizon": 500}
    lenient, strict = (run(8, game, {"lenient": own}, Hoarder).table.converged_at for own in (True, False))
    assert lenient.isna().sum() >= 5 and strict.notna().all()


def test_a_games_own_meetings_are_honored():
    game = Lecture(**vars(lewisgym.game("Naming-v0", n_agents=3, horizon=50)))
    (speakers,) = lewisgym.run(game, "exemplar").systems["speaker"]
    assert np.isclose(speakers, 0.2).all((1, 2)).tolist() == [True, False, True]


@pytest.mark.parametrize("game", [{}, {"threshold": 0.9}, {"population": "vertical"}])
def test_pauses_change_no_result(monkeypatch, game):
    whole = run(3, game)
    monkeypatch.setattr(kernel, "SECONDS_PER_CALL", 0)
    paused = run(3, game)
    assert paused.table.equals(whole.table) and paused.curves.equals(whole.curves)


def test_a_seed_does_not_depend_on_the_others():
    together, alone = run(40, {"horizon": 800}).table, run([33, 7], {"horizon": 800}).table
    assert together.loc[[33, 7]].reset_index(drop=True).equals(alone)


def test_a_summary_counts_the_runs_that_never_converge():
    results = run(50, {"horizon": 800})
    row = summarize(results.parts[0]).loc["converged_at"]
    assert (row["mean"], row["no value"]) == ("n/a", f"{(results.table.success < 1).sum()} of 50")


@pytest.mark.parametrize("preset", ExemplarAgent.presets)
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
