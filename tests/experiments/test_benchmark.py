import itertools
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import trim_mean

import lewisgym
from lewisgym.baselines import UCB1
from lewisgym.baselines.systems import outcome
from lewisgym.cli import main
from lewisgym.experiments import jobs, suites
from lewisgym.experiments.benchmark import TaskPlan
from lewisgym.experiments.scorecard import interquartile_mean, seed_scores
from lewisgym.experiments.scorecard_text import benchmark_title, scorecard_cells
from lewisgym.experiments.suites import SUITES

BEST = "best baseline"
TWO = {"suite": "bandits", "quick": True, "tasks": ["bernoulli", "gaussian"], "rounds": 300, "workers": 1}


class Greedy:
    def __init__(self, task, seed, epsilon=0.1):
        if not hasattr(task.action_space, "n"):
            raise lewisgym.Unsuited("it takes one action at a time")
        self.rng, self.epsilon = np.random.default_rng(seed), epsilon
        self.counts, self.means = np.zeros((2, task.action_space.n))

    def act(self, observation):
        return self.rng.integers(len(self.means)) if self.rng.random() < self.epsilon else self.means.argmax()

    def learn(self, observation, action, reward, info):
        self.counts[action] += 1
        self.means[action] += (reward - self.means[action]) / self.counts[action]


class Perverse(Greedy):
    def learn(self, observation, action, reward, info):
        super().learn(observation, action, -reward, info)


class CoinsOnly(Greedy):
    def __init__(self, task, seed, error=lewisgym.Unsuited):
        super().__init__(task, seed)
        if task.distribution != "bernoulli":
            raise error("<b>only coins</b>")


def scores(results):
    return results.scorecard.set_index(["agent", "task"]).score


@pytest.mark.parametrize(
    ("suite", "tasks", "rounds"),
    [
        ("signaling", ["lewis-10"], 1000),
        ("naming", ["corrective", "one-name"], 200),
        ("bandits", ["gaussian", "clusters", "contextual"], 400),
        ("exploration", ["triangle", "ordering"], None),
    ],
)
def test_every_suite_scores_a_plain_class_beside_the_baselines(suite, tasks, rounds, tmp_path):
    results = lewisgym.bench(Greedy, suite, quick=True, workers=1, out=tmp_path, tasks=tasks, rounds=rounds)
    card, score = results.scorecard, scores(results)
    expected = ["skipped" if task == "ordering" else "done" for task in tasks]
    assert card.query("agent == 'Greedy'").status.tolist() == ["done", *expected]
    assert score["random"].to_numpy() == pytest.approx(0, abs=1e-9)
    assert score["Greedy", "overall"] < score[BEST, "overall"] > 0.1
    done = card.query("status == 'done'")
    assert done.score.between(-1, 1 + 1e-9).all() and (done.low <= done.high).all()
    for row in done.query("agent == 'Greedy' and task != 'overall'").itertuples():
        assert row.value == results.select(task=row.task, agent="Greedy").table[row.measure].mean()
    pd.testing.assert_frame_equal(lewisgym.load(tmp_path).scorecard, card)


@pytest.mark.parametrize("suite", SUITES)
def test_every_task_builds_with_its_tuned_baselines_and_has_other_seeds_for_tuning(suite):
    played = set()
    for task in SUITES[suite].tasks(True, True):
        plan = TaskPlan(suite, task, (0,))
        assert plan.rules()["rivals"] and "random" in plan.baselines and "oracle" not in plan.rules()["rivals"]
        played |= {*plan.baselines, *(f"{name} on {task.name}" for name in plan.baselines)}
    assert played >= suites._tuned_settings().get(suite, {}).keys()


def test_the_splits_share_no_seed_and_no_fixed_bandit():
    test, tuning = (lewisgym.bench("ts", **TWO, split=split) for split in ("test", "tuning"))
    assert not {*test.table.seed} & {*tuning.table.seed} and "tuning split" in benchmark_title(tuning)
    for one, other in zip(*(SUITES["exploration"].tasks(True, flag)[:3] for flag in (False, True)), strict=True):
        assert not {*one.game(10)[0].means} & {*other.game(10)[0].means}
    with pytest.raises(ValueError, match="differ in their suite, version, split"):
        test.compare("ts", "ts", tuning)


@pytest.mark.parametrize(("task", "baseline", "least"), [("color", "k-means", 0.9), ("lewis-10", "q-learning", 0.97)])
def test_the_baselines_are_strong(task, baseline, least):
    (own,) = (each for each in SUITES["signaling"].tasks(False, False) if each.name == task)
    game = replace(own.game(own.rounds)[0], meanings=None)  # The IB curve is slow, and is not needed.
    tuned = suites.tuned("signaling", task, baseline)
    reward = lewisgym.run(game, baseline, 2, agent_kwargs=tuned, rounds=own.rounds, workers=1).table.reward.mean()
    chance, optimum = game.payoff.mean(), own.optimum(game) if callable(own.optimum) else own.optimum
    assert (reward - chance) / (optimum - chance) > least


def test_the_optimum_for_numerals_is_that_of_the_best_listener():
    game = lewisgym.game("Numeral-v0", n_numbers=12, n_words=4, need=np.random.default_rng(0).random(12))
    best = max(game.need @ game.payoff[:, guesses].max(1) for guesses in itertools.combinations(range(12), 4))
    assert suites._best_on_a_line(game) == pytest.approx(best)


def test_every_task_counts_and_a_failure_ranks_below_any_play(tmp_path):
    crashing = lewisgym.agent(CoinsOnly, label="=1+1", error=RuntimeError)
    results = lewisgym.bench([crashing, Perverse], **TWO, out=tmp_path)
    score, own = scores(results), results.scorecard.query("agent == '=1+1'").set_index("task")
    assert score["=1+1", "gaussian"] == -1 < score["Perverse", "gaussian"] < 0
    for agent in ("=1+1", "Perverse", BEST, "ts"):
        assert score[agent, "overall"] == pytest.approx(score[agent][TWO["tasks"]].mean())
    assert own.status.tolist() == ["done", "done", "failed"] and "test_benchmark.py" in own.reason["gaussian"]
    assert pd.read_csv(tmp_path / "scorecard.csv").agent[0] == "'=1+1"
    page = lewisgym.report(tmp_path).read_text()
    assert "<b>" not in page and "=1+1 − Perverse" in page and page.count("data:image/png") == 3


def test_an_agent_that_declines_is_compared_only_on_the_rest():
    results = lewisgym.bench([CoinsOnly, Greedy], **TWO)
    score, cells = scores(results), scorecard_cells(results)
    assert score["CoinsOnly", "overall"] == score["CoinsOnly", "bernoulli"]
    assert score[f"{BEST} on the tasks of CoinsOnly", "overall"] == score[BEST, "bernoulli"] != score[BEST, "overall"]
    assert "on 1 of 2 tasks" in cells.overall["CoinsOnly"] and cells.gaussian["CoinsOnly"] == "skipped"
    overall = results.compare("CoinsOnly", "Greedy").query("task == 'overall'").difference.item()
    assert overall == pytest.approx(score["CoinsOnly", "bernoulli"] - score["Greedy", "bernoulli"])
    alone = scores(lewisgym.bench(CoinsOnly, **TWO))
    assert alone[BEST, "overall"] == alone[BEST, "bernoulli"]


def test_declining_once_play_has_begun_is_a_failure():
    class Quitter(Greedy):
        def learn(self, observation, action, reward, info):
            raise lewisgym.Unsuited("this goes badly")

    results = lewisgym.bench(Quitter, **TWO)
    assert scores(results)["Quitter"].tolist() == [-1, -1, -1]


def test_a_hard_coded_code_earns_nothing_and_a_trainer_is_marked():
    class Agreed(Greedy):
        def act(self, observation):
            return int(observation.argmax())

        def probabilities(self, observations):
            return observations[:, :-1]

    @dataclass(frozen=True)
    class Claims(lewisgym.Trainer):
        def spending(self, rounds):
            return {}

        def train(self, game, block):
            return [outcome(game, np.eye(10), np.eye(10), {})]

    results = lewisgym.bench([Agreed, Claims], "signaling", True, workers=1, tasks=["lewis-10"], rounds=200)
    assert abs(scores(results)["Agreed", "overall"]) < 0.15
    assert [name for name in scorecard_cells(results).index if "†" in name] == ["Claims †", "gumbel †"]


def test_a_second_benchmark_runs_only_the_new_agent(monkeypatch, tmp_path):
    monkeypatch.setenv("LEWISGYM_CACHE", str(tmp_path / "cache"))
    first, trained, train = lewisgym.bench(Greedy, **TWO), set(), jobs.train

    def noting(game, trainer, *rest):
        trained.add(trainer.agent.__name__)
        return train(game, trainer, *rest)

    monkeypatch.setattr(jobs, "train", noting)
    pd.testing.assert_frame_equal(lewisgym.bench(Greedy, **TWO, out=tmp_path / "out").scorecard, first.scorecard)
    pd.testing.assert_frame_equal(lewisgym.load(tmp_path / "out").table, first.table)
    assert trained == {"Greedy"}

    with monkeypatch.context() as patch:
        patch.setattr(UCB1, "act", lambda self, observation: 0)
        assert scores(lewisgym.bench(Greedy, **TWO))["ucb1", "overall"] < 0.4
    for path in list((tmp_path / "cache").rglob("*.npz"))[::2]:
        path.write_bytes(path.read_bytes()[:100])
    pd.testing.assert_frame_equal(lewisgym.bench(Greedy, **TWO).scorecard, first.scorecard)

    trained.clear()
    monkeypatch.setattr("lewisgym.experiments.settings._software", lambda: "an upgrade")
    lewisgym.bench(Greedy, **TWO)
    assert {"Thompson", "UCB1", "KLUCB", "RandomArm"} < trained


def test_a_cache_that_cannot_be_written_only_costs_time(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("LEWISGYM_CACHE", str(tmp_path / "file"))
    assert scores(lewisgym.bench("ts", **TWO))["ts", "overall"] > 0.3


def test_the_command_takes_several_agents_and_names_what_they_decline(capsys):
    options = ["--suite", "bandits", "--quick", "--tasks", "gaussian,contextual", "--rounds", "200", "--workers", "1"]
    main(["bench", "linucb(exploration=0.5),ucb1(label=bold, exploration=2),ts", *options])
    said = capsys.readouterr().out
    assert "linucb (yours) on gaussian: skipped. the agent 'linucb' does not play Bandit-v0" in said
    assert "200 rounds a task, 2 of its" in said and "bold" in said and "regret " in said


@pytest.mark.parametrize(
    ("agent", "suite", "arguments", "message"),
    [
        ("reinforce", "signaling", {"agent_kwargs": {"steps": 10**6}}, "'steps' cannot be given"),
        (lewisgym.agent("reinforce", batch_size=10**5), "signaling", {}, "batch_size"),
        (lewisgym.agent("reinforce", start=np.eye(10)), "signaling", {}, "agreed beforehand"),
        (lewisgym.agent(Greedy, rounds=10**6), "signaling", {}, "'rounds' cannot be given"),
        (lewisgym.agent(Greedy, relabeled=False), "signaling", {}, "'relabeled' cannot be given"),
        (lewisgym.agent(Greedy, wrappers=[]), "bandits", {}, "'wrappers' cannot be given"),
        (lewisgym.agent(Greedy, seats=1), "naming", {}, "'seats' cannot be given"),
        ("ts", "naming", {}, "no task of the suite 'naming' suits"),
        ([Greedy, Greedy], "bandits", {}, "each name only once"),
        ("ts", "bandits", {"tasks": ["cluster"]}, "did you mean 'clusters'"),
        ("ts", "bandits", {"tasks": "clusters"}, "tasks must list"),
        ("ts", "bandits", {"split": "train"}, "unknown split"),
    ],
)
def test_the_suite_sets_the_rules(agent, suite, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lewisgym.bench(agent, suite, **arguments)


@given(st.lists(st.tuples(st.floats(0, 1e4), st.floats(1, 100)), min_size=2, max_size=9), st.floats(1e-3, 10))
def test_a_score_falls_with_regret_and_stays_above_a_failure(runs, more):
    regret, chance = np.transpose(runs)
    score, worse = (seed_scores(own, chance, 0).mean() for own in (regret, regret + more))
    assert -1 < worse < score <= 1
    assert score < 0 or score == pytest.approx(1 - regret.mean() / chance.mean(), abs=1e-9)


@given(st.lists(st.floats(-5, 5), min_size=8, max_size=8))
def test_the_first_versions_interquartile_mean(scores):
    tasks = [np.full(1 + index, score) for index, score in enumerate(scores)]
    assert interquartile_mean(*tasks) == pytest.approx(trim_mean(scores, 0.25), abs=1e-9)
    assert interquartile_mean(*tasks[:5]) == pytest.approx(trim_mean(np.repeat(scores[:5], 4), 0.25), abs=1e-9)


def test_an_agent_keeps_its_color_on_every_task_and_random_play_flattens_nothing():
    results = lewisgym.bench(Greedy, "bandits", True, workers=1, tasks=["clusters", "contextual"], rounds=400)
    colors = set()
    for task in results.notes["tasks"]:
        lines = results.select(task=task).figures()["regret"].axes[0].lines
        colors |= {
            (line.get_label().split(" (to")[0], line.get_color()) for line in lines if line.get_color() != "black"
        }
    assert len(colors) == len(dict(colors)) == len({color for _, color in colors})
    run = lewisgym.run("Bandit-v0", ["ts", "random"], 4, {"means": [0.1, 0.9], "horizon": 5000}, workers=1)
    ax = run.figures()["regret"].axes[0]
    assert ax.get_ylim()[1] < 3 * run.select(agent="ts").table.regret.mean() and "(to " in ax.lines[1].get_label()
