import contextlib
import dataclasses
import logging

import networkx
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import lewisgym
from lewisgym.datasets import munsell_chart
from lewisgym.experiments import workers

BRIEF = {"steps": 20}


class Urn:
    """Roth-Erev learning, drawing from the global generators as casual code does."""

    def __init__(self, task, seed, start=1.0):
        self.weights = np.full((task.observation_space.shape[0] - 1, task.action_space.n), start)

    def act(self, observation):
        weights = self.weights[observation[:-1].argmax()]
        return np.random.choice(len(weights), p=weights / weights.sum())  # noqa: NPY002

    def learn(self, observation, action, reward, info):
        self.weights[observation[:-1].argmax(), action] += reward

    def probabilities(self, observations):
        return self.weights[observations[:, :-1].argmax(1)]


def test_a_users_class_learns():
    results = lewisgym.run("Lewis-v0", Urn, 3, {"n_states": 2, "n_words": 2}, {"rounds": 3000, "start": 0.2}, workers=1)
    assert results.table.reward.min() > 0.9
    assert list(results.curves) == ["seed", "step", "reward", "complexity"]
    assert results.settings["agent_kwargs"]["start"] == 0.2


def test_each_seat_has_its_own_agent_and_learns_nothing_hidden():
    seats = []

    class Spy(Urn):
        def __init__(self, task, seed):
            super().__init__(task, seed)
            self.task, self.seed, self.seen = task, seed, set()
            seats.append(self)

        def act(self, observation):
            return 0

        def probabilities(self, observations):
            return np.eye(3)[[0] * len(observations)]

        def learn(self, observation, action, reward, info):
            self.seen.add((observation.tobytes(), repr(info)))

    lewisgym.run("Lewis-v0", Spy, agent_kwargs={"rounds": 50})
    speaker, listener = seats
    assert [field.name for field in dataclasses.fields(speaker.task)] == [
        "observation_space",
        "action_space",
        "horizon",
        "n_runs",
        "role",
        "cues",
        "units",
        "reward_range",
    ]
    assert (len(speaker.seen), len(listener.seen)) == (3, 1)
    assert speaker.seed != listener.seed


def test_random_play_scores_chance():
    assert lewisgym.run("Lewis-v0", "random", 2).table.iloc[1].to_dict() == pytest.approx(
        {"seed": 1, "reward": 1 / 3, "terms": 1, "complexity": 0, "surprisal": np.log2(3)}
    )


@pytest.mark.parametrize("algorithm", ["PPO", "A2C", "DQN"])
def test_sb3_algorithms_learn(algorithm):
    results = lewisgym.run("Lewis-v0", f"sb3:{algorithm}", agent_kwargs={"steps": 24_000})
    assert results.table.reward[0] > 0.6


@pytest.mark.parametrize(("agent", "seeds", "settings"), [(Urn, 4, {"rounds": 200}), ("reinforce", 20, BRIEF)])
def test_the_table_does_not_depend_on_workers_or_on_other_seeds(agent, seeds, settings):
    state = repr(np.random.get_state())  # noqa: NPY002
    one = lewisgym.run("Lewis-v0", agent, seeds, agent_kwargs=settings, workers=1).table
    assert repr(np.random.get_state()) == state  # noqa: NPY002
    assert one.reward.nunique() == seeds
    assert_frame_equal(
        lewisgym.run("Lewis-v0", agent, seeds, agent_kwargs=settings, workers=2).table, one, check_exact=True
    )
    alone = lewisgym.run("Lewis-v0", agent, [seeds - 1, 1], agent_kwargs=settings, workers=1).table
    assert_frame_equal(alone, one.iloc[[-1, 1]].reset_index(drop=True), check_exact=True)


def test_a_dask_cluster_gives_the_same_table_even_if_a_worker_is_killed(tmp_path):
    marker = str(tmp_path / "killed")

    class DiesOnce(Urn):
        def __init__(self, task, seed):
            import os
            import signal

            super().__init__(task, seed)
            # First the Dask worker, and then the process that it started.
            for path, process in ((marker, os.getppid()), (marker + " again", os.getpid())):
                with contextlib.suppress(FileExistsError):
                    open(path, "x").close()
                    os.kill(process, signal.SIGKILL)

    expected = lewisgym.run("Lewis-v0", Urn, 6, agent_kwargs={"rounds": 200}, workers=1).table
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
        for agent, cluster_or_address in ((Urn, client), (DiesOnce, cluster.scheduler_address)):
            table = lewisgym.run("Lewis-v0", agent, 6, agent_kwargs={"rounds": 200}, workers=cluster_or_address).table
            assert_frame_equal(table, expected, check_exact=True)
    assert (tmp_path / "killed again").exists()


def test_a_sweep_is_one_tidy_table(tmp_path):
    sweep = {"n_words": [2, 20], "size": {"small": {"hidden": 3}, "usual": {}}}
    results = lewisgym.run("Lewis-v0", "reinforce", 2, agent_kwargs=BRIEF, sweep=sweep, workers=1, out=tmp_path)
    assert list(results.table)[:4] == ["n_words", "size", "seed", "reward"]
    assert len(results.table) == 8
    alone = lewisgym.run("Lewis-v0", "reinforce", 2, {"n_words": 20}, BRIEF | {"hidden": 3})
    part = lewisgym.load(tmp_path).select(n_words=20, size="small")
    assert_frame_equal(part.table.iloc[:, 2:], alone.table, check_exact=True)
    assert (part.systems["speaker"] == alone.systems["speaker"]).all()


def test_a_built_game_with_a_labeled_need_comes_back(tmp_path):
    need = pd.Series(np.arange(1.0, 331), munsell_chart().cells)[::-1]
    lewisgym.run(game := lewisgym.game("Color-v0", need=need, n_words=4), "random", out=tmp_path)
    loaded = lewisgym.load(tmp_path).game
    assert (loaded.n_words, loaded.need.tolist()) == (4, game.need.tolist())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agent": "reinforse"}, "did you mean 'reinforce'"),
        ({"agent": "sb3:PP0"}, "did you mean 'PPO'"),
        ({"agent": "sb3:SAC"}, "needs continuous actions"),
        ({"agent": "no_such_module:Agent"}, "neither in .* nor installed"),
        ({"agent": dict}, "has no method 'act'"),
        ({"agent": Urn, "agent_kwargs": {"strat": 1}}, "did you mean 'start'"),
        ({"agent_kwargs": {"step": 1}}, "did you mean 'steps'"),
        ({"agent_kwargs": {"steps": 0}}, "steps must be at least 1"),
        ({"agent_kwargs": {"preset": 2021}}, "unknown preset"),
        ({"agent": "sb3:PPO", "agent_kwargs": {"batch_size": 1}}, "PPO refuses .*batch_size"),
        ({"sweep": {"size": {(5, 3): {}}}}, "must be text or numbers"),
        ({"seeds": 0}, "seeds must be at least 1"),
        ({"seeds": 10**9}, "seeds must be at most"),
        ({"seeds": [1, 1]}, "more than once"),
        ({"seeds": [-1]}, "at least 0"),
        ({"workers": 0}, "workers must be at least 1"),
        ({"device": "gpu"}, "unknown device"),
        ({"sweep": {"nwords": [1]}}, "did you mean 'n_words'"),
        ({"sweep": {"n_words": 3}}, "must be a list"),
        ({"sweep": {"n_words": [3, 0]}}, "n_words must be at least 1"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(arguments, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        lewisgym.run(**{"id": "Lewis-v0", "agent": "reinforce", "out": tmp_path / "out", **arguments})
    assert not (tmp_path / "out").exists()


def test_a_graph_is_stored_and_its_run_resumes(tmp_path):
    for seeds in (1, 2):
        results = lewisgym.run("Naming-v0", "exemplar", seeds, {"graph": networkx.cycle_graph(4)}, out=tmp_path)
    assert lewisgym.run(lewisgym.load(tmp_path).game, "exemplar", 2).table.equals(results.table)


def test_a_block_left_for_other_processes_gives_the_same_table(monkeypatch):
    expected = lewisgym.run("Lewis-v0", "roth-erev", 40, agent_kwargs={"rounds": 50_000}, workers=1).table
    monkeypatch.setattr(workers, "SECONDS_BEFORE_PROCESSES", 0.005)
    assert_frame_equal(lewisgym.run("Lewis-v0", "roth-erev", 40, agent_kwargs={"rounds": 50_000}).table, expected)


def test_a_built_game_keeps_the_tables_it_was_built_from(tmp_path):
    need = pd.Series([1.0, 1, 2], pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)]))
    game = lewisgym.game("Lewis-v0", need=need)
    need.iloc[0] = 98
    lewisgym.run(game, "random", out=tmp_path)
    assert lewisgym.load(tmp_path).game.need.tolist() == [0.25, 0.25, 0.5]


def test_a_class_that_looks_like_an_sb3_model_is_still_an_agent():
    class Lookalike(Urn):
        policy = predict = None

    assert lewisgym.run("Lewis-v0", Lookalike, agent_kwargs={"rounds": 500}).table.reward[0] > 0.4
