import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lewisgym
from lewisgym.arrays import Stream, to_numpy


@pytest.mark.parametrize("device", [None, "cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_targets_follow_the_need(device):
    game = lewisgym.game("Lewis-v0", need=[0, 1, 3, 0, 6, 0]).on(device)
    counts = np.bincount(to_numpy(game.draw(Stream(np.random.default_rng(0), device), 20_000).target), minlength=6)
    assert counts[[0, 3, 5]].sum() == 0
    assert stats.chisquare(counts[[1, 2, 4]], [2000, 6000, 12_000]).pvalue > 0.001


def test_reward_is_measured_from_the_noisy_color():
    game = lewisgym.game("Color-v0", perception_noise=20)
    rounds = game.draw(Stream(np.random.default_rng(0)), 20_000)
    assert (rounds.seen - game.features[rounds.target]).std() == pytest.approx(20, rel=0.02)
    rewards = game.pay(rounds, rounds.target)
    assert rewards.mean() == pytest.approx((1 + 2 * 0.001 * 20**2) ** -1.5, abs=0.01)
    assert game.payoffs(rounds.at(slice(9)))[range(9), rounds.target[:9]] == pytest.approx(rewards[:9])


@pytest.mark.parametrize(("channel", "noise"), [("discrete", 0.5), ("continuous", 3)])
def test_confusion_is_what_the_channel_does(channel, noise):
    game = lewisgym.game("Color-v0", n_words=4, channel=channel, channel_noise=noise)
    heard = game.transmit(game.draw(Stream(np.random.default_rng(0)), 40_000), np.full(40_000, 2))
    shares = np.bincount(heard if channel == "discrete" else heard.argmax(1)) / 40_000
    assert shares == pytest.approx(game.confusion(4)[2], abs=0.01)
    assert shares[2] < 0.9


def test_tables_are_copied_and_frozen():
    need = np.array([1.0, 3.0])
    game = lewisgym.game("lewisgym/Lewis-v0", need=need)
    need[0] = 9
    assert game.need.tolist() == [0.25, 0.75]
    with pytest.raises(ValueError, match="read-only"):
        game.payoff[0, 0] = 2


@pytest.mark.parametrize(
    ("id", "arguments", "message"),
    [
        ("Lewis-v0", {"need": [1, -1, 1]}, r"need\[1\] is -1"),
        ("Lewis-v0", {"need": [1, np.nan, 1]}, "need must be finite, with no NaN"),
        ("Lewis-v0", {"need": [0, 0]}, "need is all zero"),
        ("Lewis-v0", {"n_states": 3, "need": [1, 1]}, "need must have length 3, not 2"),
        ("Color-v0", {"need": [1, 1]}, "need must have length 330, not 2"),
        ("Color-v0", {"need": "wsc"}, "did you mean 'wcs'"),
        ("Color-v0", {"n_words": 0}, "n_words must be at least 1"),
        ("Color-v0", {"n_words": 2.5}, "n_words must be a whole number"),
        ("Color-v0", {"nwords": 3}, "did you mean 'n_words'"),
        ("Color-v0", {"channel": "analog"}, "unknown channel"),
        ("Color-v0", {"perception_noise": -1}, "perception_noise must be at least 0"),
        ("Colour-v0", {}, "did you mean 'Color-v0'"),
        ("Lewis-v0", {"n_states": 10**9}, "n_states must be at most"),
        ("Lewis-v0", {"payoff": np.ones((3, 2))}, "payoff must have shape 3 x 3"),
        ("Lewis-v0", {"meanings": [[1, 0], [0, 0]]}, "meanings is all zero in row 1"),
        ("Lewis-v0", {"features": [[1], [2, 3]]}, "features must be an array of numbers"),
        ("Lewis-v0", {"need": {"a": 1, "b": 2}, "features": {"a": 1, "c": 2}}, "features has no row for the state 'b'"),
        ("Lewis-v0", {"need": {"a": 1, "b": 2}, "features": {"b": 1, "a": 2}, "payoff": np.eye(2)}, "different orders"),
        ("Lewis-v0", {"features": pd.DataFrame({"kin": ["a", "b"], "age": [1, 2]})}, "column 'kin' holds text"),
    ],
)
def test_bad_arguments_get_one_clear_line(id, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message) as error:
        lewisgym.game(id, **arguments)
    assert "\n" not in str(error.value)


def test_named_states_align_every_table_and_speaker():
    need = pd.Series([1, 2, 5], ["c", "a", "b"])
    payoff = pd.DataFrame([[1, 0.5, 0], [0, 1, 0], [0.2, 0, 1]], need.index, need.index)
    game = lewisgym.game("Lewis-v0", need=need, payoff=payoff.sort_index().sort_index(axis=1))
    assert (game.states, game.payoff.tolist()) == (("c", "a", "b"), payoff.to_numpy().tolist())
    words = pd.Series([0, 0, 1], need.index)
    expected = lewisgym.evaluate(game, words.to_numpy(), np.eye(3)[:, [1, 2]])
    listener = pd.DataFrame(np.eye(3)[:, [1, 2]], need.index).sort_index()
    for speaker in (words.sort_index(), words.sort_index().to_dict(), pd.crosstab(words.index, words.to_numpy())):
        assert lewisgym.evaluate(game, speaker, listener) == expected
    with pytest.raises(ValueError, match="speaker has no row for the state 'b'"):
        lewisgym.evaluate(game, words[:2])


@pytest.mark.parametrize(
    ("index", "columns"),
    [(None, list("abc")), (list("abc"), None), (list("abc"), list("xyz")), (list("abc"), list("abc"))],
)
def test_both_axes_of_a_payoff_move_together(index, columns):
    payoff = pd.DataFrame([[1, 2, 3], [4, 5, 6], [7, 8, 9]], index, columns)
    game = lewisgym.game("Lewis-v0", need={"c": 3, "a": 2, "b": 1}, payoff=payoff)
    assert game.payoff.tolist() == [[9, 7, 8], [3, 1, 2], [6, 4, 5]]


def test_names_of_words_and_states_are_matched_everywhere():
    need, table = pd.Series({"c": 0.8, "a": 0.1, "b": 0.1}), pd.DataFrame(np.eye(3), list("abc"), list("xyz"))
    game = lewisgym.game("Lewis-v0", need=need)
    assert lewisgym.evaluate(game, table, table[["z", "x", "y"]])["reward"] == 1
    pooled = pd.DataFrame([[1, 0], [0, 1], [0, 1]], list("abc"))
    assert lewisgym.metrics.complexity(need, pooled) == pytest.approx(lewisgym.evaluate(game, pooled)["complexity"])
