import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import trim_mean

import lewisgym
from lewisgym.cli import main
from lewisgym.experiments.scorecard import interquartile_mean
from lewisgym.experiments.suites import SUITES


class Greedy:
    def __init__(self, task, seed):
        self.rng = np.random.default_rng(seed)
        self.counts, self.means = np.zeros((2, task.action_space.n))

    def act(self, observation):
        return self.rng.integers(len(self.means)) if self.rng.random() < 0.1 else self.means.argmax()

    def learn(self, observation, action, reward, info):
        self.counts[action] += 1
        self.means[action] += (reward - self.means[action]) / self.counts[action]


def overall(results):
    return results.scorecard.query("task == 'overall'").set_index("agent").score


@pytest.mark.parametrize("suite", SUITES)
def test_every_suite_scores_a_plain_class_beside_the_baselines(suite, tmp_path):
    results = lewisgym.bench(Greedy, suite, quick=True, workers=1, out=tmp_path)
    card, scores = results.scorecard, overall(results)
    expected = ["skipped" if task.id == "Ordering-v0" else "done" for task in SUITES[suite].tasks(True)]
    assert card.query("agent == 'Greedy'").status.tolist() == ["done", *expected]
    assert card.query("agent == 'random'").score.to_numpy() == pytest.approx(0, abs=1e-9)
    assert scores["Greedy"] < scores["best baseline"] > 0.3
    assert suite != "bandits" or scores["Greedy"] > 0.3
    done = card.query("status == 'done'")
    assert (done.score <= 1 + 1e-9).all() and (done.low <= done.high).all()
    pd.testing.assert_frame_equal(lewisgym.load(tmp_path).scorecard, card)
    assert lewisgym.report(tmp_path).read_text().count("data:image/png") > len(SUITES[suite].tasks(True))


def test_a_failure_is_listed_counts_as_zero_and_stops_nothing(tmp_path):
    class Fussy(Greedy):
        def __init__(self, task, seed):
            super().__init__(task, seed)
            assert task.n_features is not None, "<b>no contexts</b>"

    Fussy.__name__ = "=1+1"
    results = lewisgym.bench(Fussy, "bandits", quick=True, workers=1, out=tmp_path)
    own = results.scorecard.query("agent == '=1+1'").set_index("task")
    assert own.status.value_counts().to_dict() == {"failed": 4, "done": 2}
    assert "test_benchmark.py" in own.reason["tree"] and "no contexts" in own.reason["tree"]
    assert own.score["overall"] == pytest.approx(0, abs=1e-9)
    assert pd.read_csv(tmp_path / "scorecard.csv").agent[0] == "'=1+1"
    assert "<b>" not in lewisgym.report(tmp_path).read_text()


def test_unsuited_tasks_are_skipped_for_everyone_overall(capsys):
    main(["bench", "linucb", "--suite", "bandits", "--quick", "--agent", "exploration=0.5", "--workers", "1"])
    said = capsys.readouterr().out
    assert "linucb (yours) on clusters, tree: skipped. the agent 'linucb' does not play ClusteredBandit-v0" in said
    card = lewisgym.bench("linucb", "bandits", quick=True, workers=1).scorecard.query("agent == 'best baseline'")
    assert card.set_index("task").score["overall"] == pytest.approx(
        card.set_index("task").score["contextual"], abs=0.02
    )


def test_the_budget_is_the_suites():
    with pytest.raises(ValueError, match="'steps' cannot be given"):
        lewisgym.bench("reinforce", "signaling", agent_kwargs={"steps": 10**6})
    with pytest.raises(ValueError, match="no task of the suite 'naming' suits"):
        lewisgym.bench("ts", "naming")


@given(st.lists(st.floats(-5, 5), min_size=8, max_size=8))
def test_interquartile_mean_across_tasks(scores):
    tasks = [np.full(1 + index, score) for index, score in enumerate(scores)]
    assert interquartile_mean(*tasks) == pytest.approx(trim_mean(scores, 0.25), abs=1e-9)
    assert interquartile_mean(*tasks[:5]) == pytest.approx(trim_mean(np.repeat(scores[:5], 4), 0.25), abs=1e-9)
