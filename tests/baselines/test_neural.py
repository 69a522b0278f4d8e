"""`reinforce` and `iterated` against the figures of independent implementations."""

import numpy as np
import pytest

import lewisgym
from lewisgym import metrics
from lewisgym.metrics.stopping import has_settled


@pytest.mark.cuda
@pytest.mark.parametrize("device", ["cuda"])
def test_a_run_on_the_gpu_repeats(device):
    settings = {"generations": 2, "phase_steps": 200}
    first, second = (lewisgym.run("Color-v0", "iterated", 4, agent_kwargs=settings, device=device) for _ in range(2))
    assert first.table.equals(second.table)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_reinforce_finds_efficient_color_names(color, device):
    results = lewisgym.run("Color-v0", "reinforce", 16, device=device)
    medians = results.table.median()
    assert medians.complexity == pytest.approx(2.3, abs=0.2)
    assert 0.15 < medians.epsilon < 0.24
    scores = lewisgym.evaluate(color, results.systems["speaker"][3], results.systems["listener"][3])
    assert scores == pytest.approx(results.table.iloc[3, 1:].to_dict(), rel=1e-5)
    assert results.curves.groupby("seed").reward.last().mean() == pytest.approx(results.table.reward.mean(), abs=0.01)


@pytest.mark.parametrize("channel", ["discrete", "continuous"])
def test_the_2020_setting_learns_under_both_noises(channel):
    game = {"n_words": 12, "channel": channel, "channel_noise": 0.1, "perception_noise": 10}
    results = lewisgym.run("Color-v0", "reinforce", 16, game, {"preset": 2020, "steps": 1200})
    assert results.settings["agent_kwargs"]["activation"] == "relu"
    assert results.table.reward.median() > 0.25
    assert results.curves.groupby("seed").reward.last().mean() == pytest.approx(results.table.reward.mean(), abs=0.02)


def test_the_three_conditions_order_by_complexity(survey):
    """Cut short, the runs are already near the medians of finished ones: 1.3, 2.12 and 2.65."""
    conditions = {
        "IL+C": {"generations": 14},
        "C": {"transmission": False, "generations": 14},
    }
    results = lewisgym.run("Color-v0", "iterated", 16, {"need": "wcs"}, sweep={"condition": conditions}, workers=1)
    medians = results.table.groupby("condition").complexity.median()
    # Without communication the runs scatter by half a bit, so their median needs more of them.
    alone = lewisgym.run("Color-v0", "iterated", 128, {"need": "wcs"}, {"communication": False}, workers=1)
    medians["IL"] = alone.table.complexity.median()
    assert medians.to_dict() == pytest.approx({"IL": 1.3, "IL+C": 2.12, "C": 2.65}, abs=0.25)
    assert medians["IL"] < medians["IL+C"] < medians["C"]
    assert results.select(condition="IL+C").table.complexity.between(*metrics.HUMAN_RANGE).mean() >= 0.9


def test_each_seed_stops_by_the_rule_whichever_others_are_asked_for():
    settings = {"phase_steps": 120, "learning_rate": 0.05, "generations": 12}
    results = lewisgym.run("Lewis-v0", "iterated", 16, {"n_states": 5, "n_words": 5}, settings)
    assert results.table.generations.nunique() > 2
    for row in results.table.itertuples():
        records = results.curves[results.curves.seed == row.seed][["complexity"]].to_numpy()
        met = [has_settled(records[: 1 + 2 * generation]) for generation in range(1, row.generations + 1)]
        assert len(records) == 1 + 2 * row.generations
        assert met == [False] * (row.generations - 1) + [row.converged]
    alone = lewisgym.run("Lewis-v0", "iterated", [5], {"n_states": 5, "n_words": 5}, settings)
    assert alone.table.iloc[0].equals(results.table.iloc[5])


def test_iterated_learning_alone_is_paid_under_the_noise_too():
    game = lewisgym.game("Color-v0", perception_noise=40)
    results = lewisgym.run(game, "iterated", agent_kwargs={"generations": 1, "communication": False})
    assert results.table.reward[0] == pytest.approx(lewisgym.evaluate(game, results.systems["speaker"][0])["reward"])


def test_a_start_system_is_passed_on(color):
    start = np.eye(3)[metrics.frontier_map(color.payoff, 3)]
    settings = {"start": start, "communication": False, "generations": 1}
    results = lewisgym.run("Color-v0", "iterated", 8, agent_kwargs=settings)
    assert results.curves.complexity[0] == pytest.approx(metrics.complexity(color.need, start), abs=1e-4)
    assert np.median(metrics.gnid(color.need, results.systems["speaker"], start)) < 0.4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"communication": False, "transmission": False}, "cannot both be False"),
        ({"start": np.eye(3), "transmission": False}, "transmission cannot be False"),
        ({"start": np.ones((3, 9))}, "start has 9 words"),
        ({"hidden": 10**6}, "the limit is"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.run("Lewis-v0", "iterated", agent_kwargs=settings)


PLACES = np.array([(distance, way) for way in (0, 0.789, -1.315) for distance in range(3)])
PAYOFF = 0.2 ** np.abs(PLACES[:, None] - PLACES).sum(-1)


@pytest.mark.parametrize(
    ("agent", "settings"), [("reinforce", {}), ("iterated", {"generations": 3}), ("dropout-thompson", {"steps": 3000})]
)
def test_features_of_any_unit_and_origin_give_the_same_words(agent, settings):
    tables = [
        lewisgym.run("Lewis-v0", agent, 3, {"features": own, "payoff": PAYOFF, "n_words": 9}, settings, workers=1).table
        for own in (PLACES, PLACES / 128, PLACES * [1024, 1] + [1.7e12, 0])
    ]
    assert tables[0].terms.median() >= 4
    for table in tables[1:]:
        assert table.reward.tolist() == pytest.approx(tables[0].reward.tolist(), abs=1e-6)
