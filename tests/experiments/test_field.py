"""`lewisgym.score`, the summaries and cross-play."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import lewisgym
from lewisgym import metrics
from lewisgym.datasets import munsell_chart, read_responses
from lewisgym.experiments.landmarks import BEST_RESPONSE
from lewisgym.experiments.statistics import bootstrap
from lewisgym.experiments.summary import LEFT_OUT, summaries, summarize
from lewisgym.games.color import ColorGame
from lewisgym.games.signaling import SignalingGame

CELLS = np.array(munsell_chart().cells)
BANDS = np.digitize(munsell_chart().lab[:, 0], [35, 75])
NEAR = np.exp(-abs(np.arange(4.0)[:, None] - np.arange(4)))


def test_a_study_is_scored_and_drawn_on_its_own_chips(color):
    shown = np.arange(330) % 8 == 0
    frame = pd.DataFrame({"chip": CELLS[shown], "answer": np.array(["dark", "mid", "light"])[BANDS[shown]]})
    results = lewisgym.score(frame, columns={"term": "answer"})
    row, sizes = results.table.iloc[0], np.bincount(BANDS[shown]) / shown.sum()
    assert (row.terms, row.complexity) == pytest.approx((3, -sizes @ np.log2(sizes)))
    assert row.kl_loss == pytest.approx(metrics.kl_loss(BANDS[shown], color.payoff[shown][:, shown]))
    need, meanings = np.ones(shown.sum()), color.meanings[shown]
    alone = metrics.efficiency(need, np.eye(3)[BANDS[shown]], meanings, metrics.ib_curve(need, meanings))
    assert (row.epsilon, row.gnid) == pytest.approx((alone.epsilon, alone.gnid), abs=1e-4)

    figures = results.figures()
    assert figures["information_plane"].axes[0].get_title() == "On 42 of 330 meanings"
    assert np.count_nonzero(figures["color_maps"].axes[0].images[0].get_array()[..., 3]) == 42
    ((title, summary),) = summaries(results).items()
    assert title.endswith("uniform need") and not any("human" in name for name in summary)


def test_the_languages_score_the_same_with_their_terms_renamed(survey, data, color):
    rng = np.random.default_rng(0)
    # The curve has no part in ties, and Berlin and Kay's languages would each need their own.
    game = dataclasses.replace(color, meanings=None)
    languages = [*survey.values(), *read_responses(data / "BK-term.txt")]
    tables = {str(number): each.counts for number, each in enumerate(languages)}
    renamed = {name: rng.permutation(counts, axis=1) for name, counts in tables.items()}
    pd.testing.assert_frame_equal(*(lewisgym.score(own, game=game).table for own in (tables, renamed)), rtol=1e-9)


def test_named_tables_of_any_game_get_a_report(tmp_path):
    game = lewisgym.game("Numeral-v0", n_numbers=6, meanings="weber")
    tables = {"coarse": [0, 1, 1, 1, 1, 1], "exact": np.eye(6), "partial": {"3": "many", "1": "one", "2": "two"}}
    results = lewisgym.score(tables, game=game, out=tmp_path)
    table = lewisgym.load(tmp_path).table.set_index("language")
    assert table.unnamed.tolist() == ["", "", "4 5 6"] and table.terms.tolist() == [2, 6, 3]
    assert table.drop(columns="unnamed").loc["coarse"].to_dict() == pytest.approx(
        lewisgym.evaluate(game, tables["coarse"])
    )
    assert table.surprisal["partial"] == 0
    assert {"cost_by_terms", "number_lines", "information_plane"} <= results.figures().keys()
    with pytest.raises(ValueError, match="every system a listener or none"):
        lewisgym.score({"pair": (np.eye(6), np.eye(6)), "alone": np.eye(6)}, game=game)


def test_silent_runs_are_counted_apart_from_efficiency():
    game = lewisgym.game("Lewis-v0", meanings=NEAR)
    results = lewisgym.score({"odd": [0, 1, 0, 1]} | {f"mute {n}": [0] * 4 for n in range(7)}, game=game)
    summary = summarize(results.parts[0])
    assert float(summary["median"]["epsilon"]) == pytest.approx(results.table.epsilon[0], abs=1e-3)
    assert results.table.epsilon[0] > 0.1
    assert summary[LEFT_OUT][["epsilon", "gnid", "complexity"]].tolist() == ["7 of 8", "7 of 8", ""]
    (few,) = summaries(lewisgym.score({"mute": [0] * 4}, game=game)).values()
    assert few["mute"]["epsilon"] == "silent"


class Generous(ColorGame):
    def pay(self, rounds, guess):
        return 2 * super().pay(rounds, guess)


def test_people_are_set_beside_a_best_response(color):
    speaker = np.eye(3)[BANDS]
    summary = summarize(lewisgym.score({"pair": (speaker, speaker)}).parts[0])
    human = summary["human mean, uniform need"]
    assert (human["reward"], human[BEST_RESPONSE]) == ("", "0.423")
    assert float(summary["mean"][BEST_RESPONSE]) == pytest.approx(lewisgym.evaluate(color, speaker)["reward"], abs=1e-3)

    generous = Generous(color.need, color.payoff, color.features, 3, color.meanings)
    summary = summarize(lewisgym.score({"alone": speaker}, game=generous).parts[0])
    assert summary["human mean, uniform need"][["reward", "terms"]].tolist() == ["", "7.582"]
    assert float(summary["mean"]["reward"]) == pytest.approx(2 * lewisgym.evaluate(color, speaker)["reward"], abs=1e-3)


def test_a_game_built_by_hand_has_pictures():
    game = SignalingGame([4, 3, 2, 1], np.eye(4, dtype=int), range(4), n_words=2, meanings=NEAR)
    assert game.need.tolist() == [0.4, 0.3, 0.2, 0.1] and NEAR.flags.writeable
    assert {"information_plane", "lexicons"} <= lewisgym.run(game, "random", 2, workers=1).figures().keys()


def test_a_game_built_by_hand_aligns_labeled_tables(color):
    need = pd.Series(np.arange(330.0), CELLS)
    game = ColorGame(need[::-1], color.payoff, color.features, 3)
    assert game.need == pytest.approx(need / need.sum())
    payoff = pd.DataFrame([[0, 2], [1, 0]], ["b", "a"], ["a", "b"])
    assert SignalingGame({"a": 3, "b": 1}, payoff, [0, 1], 2).payoff.tolist() == [[1, 0], [0, 2]]


def test_cross_play_of_runs_and_of_any_players():
    results = lewisgym.run("Lewis-v0", "roth-erev", 4, agent_kwargs={"rounds": 500}, workers=1)
    rewards, systems = lewisgym.cross_play(results), results.systems
    pairs = dict(enumerate(zip(systems["speaker"], systems["listener"], strict=True)))
    pd.testing.assert_frame_equal(rewards, lewisgym.cross_play("Lewis-v0", pairs), rtol=1e-6)
    assert np.diag(rewards) == pytest.approx(results.table.reward)
    assert rewards.loc[0, 3] == pytest.approx(lewisgym.evaluate("Lewis-v0", pairs[0][0], pairs[3][1])["reward"])


def test_cross_play_under_noise_asks_the_networks():
    game = SignalingGame([1, 1, 1], np.eye(3), [0, 10, 20], n_words=3, perception_noise=4)
    results = lewisgym.run(game, "reinforce", 2, agent_kwargs={"steps": 300, "learning_rate": 0.05}, workers=1)
    rewards = lewisgym.cross_play(results)
    assert np.diag(rewards) == pytest.approx(results.table.reward, abs=0.01)
    assert rewards.loc[0, 1] == lewisgym.evaluate(game, results.networks(0)[0], results.networks(1)[1])["reward"]


def test_intervals_of_samples_of_any_size():
    sample = np.random.default_rng(0).normal(size=400)
    mean = bootstrap(sample)
    assert (mean.low, mean.high) == pytest.approx(sample.mean() + np.array([-1.96, 1.96]) * sample.std() / 20, abs=0.01)
    assert bootstrap([3.0]) == (3, 3, 3)
    assert bootstrap([1, np.inf, np.inf], statistic=lambda times: np.median(times, -1)) == (np.inf, 1, np.inf)
    shifted = bootstrap(sample, [5.0], statistic=lambda one, other: one.mean(-1) + other.mean(-1))
    assert shifted == pytest.approx(np.add(mean, 5), abs=0.02)
