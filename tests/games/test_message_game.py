import dataclasses
import itertools
import json

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym import metrics
from lewisgym.arrays import Stream, to_numpy
from lewisgym.envs.views import gymnasium_view
from lewisgym.experiments.pictures import message as pictures
from lewisgym.games.message import MessageGame, MessageRounds

ID = "Message-v0"


def stream(device=None):
    return Stream(np.random.default_rng(0), device)


def naming(game):
    """The listener of the language that spells out the attributes."""
    return lambda heard, _: heard[:, : game.n_attributes].clip(0, np.array(game.n_values) - 1)


def test_the_default_world():
    game = lewisgym.game(ID)
    assert game.attributes.tolist() == [list(row) for row in itertools.product(range(5), repeat=3)]
    assert game.inputs[7].nonzero()[0].tolist() == [0, 6, 12]
    assert game.held_out.sum() == 12
    assert (dataclasses.replace(game, split_seed=1).held_out != game.held_out).any()


@given(st.lists(st.integers(3, 6), min_size=2, max_size=3), st.floats(0, 0.4), st.integers(0, 99))
def test_every_value_stays_in_training(sizes, share, seed):
    game = MessageGame(n_values=sizes, holdout=share, split_seed=seed)
    assert game.held_out.sum() == round(share * game.n_meanings)
    assert [len(set(column)) for column in game.attributes[~game.held_out].T] == sizes


@pytest.mark.parametrize("device", [None, "cpu"])
def test_splits_keep_to_their_own_meanings(device):
    game = MessageGame(context_size=5)
    for split, held in (("training", False), ("holdout", True)):
        rounds = game.playing(split).on(device).draw(stream(device), 500)
        context = to_numpy(rounds.context)
        assert (game.held_out[context] == held).all()
        assert (np.diff(np.sort(context)) > 0).all()
        assert (context[np.arange(500), to_numpy(rounds.position)] == to_numpy(rounds.target)).all()
    rounds = MessageGame(context_size=15, split="holdout").draw(stream(), 100)
    assert game.held_out[rounds.target].all()
    assert (game.held_out[rounds.context].sum(1) == 12).all()


@pytest.mark.parametrize(("device", "array"), [(None, np.array), ("cpu", torch.tensor)])
def test_ends_noise_and_pay(device, array):
    game = MessageGame(variable_length=True, length_cost=0.1, symbol_noise=0.5).on(device)
    message = game.clean(array([[3, 10, 4, 4], [10, 1, 1, 1]]))
    assert message.tolist() == [[3, -1, -1, -1], [-1] * 4]
    rounds, guess = MessageRounds(array([7, 7])), array([[0, 1, 2], [0, 0, 0]])
    assert game.pay(rounds, message, guess).tolist() == pytest.approx([0.9, 1 / 3])
    assert MessageGame(reward="exact").on(device).pay(rounds, message, guess).tolist() == [1, 0]
    heard = to_numpy(game.transmit(game.draw(stream(device), 4000), message[[0] * 4000]))
    assert (heard[:, 1:] == -1).all()
    assert np.bincount(heard[:, 0]) / 4000 == pytest.approx(0.05 + 0.5 * (np.arange(10) == 3), abs=0.025)


def test_features_share_one_scale():
    features = np.random.default_rng(0).normal(5, [1, 10], (50, 2))
    game = MessageGame(features=features, context_size=3)
    assert game.inputs == pytest.approx((features - features.mean(0)) / (features - features.mean(0)).std(), abs=1e-5)
    language = np.arange(50)[:, None] // [10, 1] % 10
    scores = lewisgym.evaluate(game, language)
    assert scores["success"] == 1
    assert scores["listening"] > 0
    assert scores["topsim"] == pytest.approx(metrics.topsim(features, language, meaning_distance="cosine"))
    assert np.isnan(scores["posdis"])


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        ({"attributes": [[0, 1], [1]]}, "attributes has rows of different lengths"),
        ({"attributes": [[0.5], [1]]}, r"whole numbers.*attributes\[0, 0\] is 0.5"),
        ({"n_attributes": 30, "n_values": 100}, "meanings.* at most 100,000"),
        ({"n_attributes": 3, "n_values": [4, 4]}, "n_attributes is 3"),
        ({"n_attributes": 1, "n_values": 30}, "only 0 can be held out.*holdout=0"),
        ({"n_values": [2, 2], "holdout": [0, 1]}, "every value in training"),
        ({"holdout": {3, 125}}, "holdout must be at most 124"),
        ({"holdout": 0, "split": "holdout"}, "no meaning"),
        ({"features": np.eye(4)}, "context_size"),
        ({"features": np.eye(4), "n_values": 2}, "each of the 8 meanings"),
        ({"context_size": 114}, "at most 113"),
        ({"need": "zipfian"}, "did you mean 'zipf'"),
        ({"symbol_noise": 2}, "symbol_noise"),
        ({"n_speakers": 0}, "n_speakers"),
    ],
)
def test_bad_games(arguments, line):
    with pytest.raises(ValueError, match=line):
        lewisgym.game(ID, **arguments)


def test_the_six_reference_languages(reference):
    for case in json.loads((reference / "messages.json").read_text())["cases"]:
        messages = np.array(case["messages"])
        own = {name: case[name] for name in ("n_values", "n_symbols", "need")}
        game = MessageGame(**own, max_length=messages.shape[1], variable_length=bool(messages.min() < 0), holdout=0)
        found = lewisgym.evaluate(game, messages)
        found |= {
            f"topsim_{d}": lewisgym.evaluate(game, messages, distance=d)["topsim"] for d in ("hamming", "relative")
        }
        noisy = lewisgym.evaluate(dataclasses.replace(game, symbol_noise=0.1), messages)
        found |= {"best_success": found["success"], "best_success_noise_0.1": noisy["success"]}
        assert {name: found[name] for name in case["expected"]} == pytest.approx(case["expected"], abs=1e-6)
        assert np.isnan(found["holdout_success"])
        assert lewisgym.evaluate(game, np.pad(messages + 1, [(0, 0), (0, 1)]), eos=0)["bosdis"] == found["bosdis"]


@given(st.integers(0, 10**6), st.sampled_from([0, 0.3, 1]), st.sampled_from(["share", "exact"]))
def test_the_best_response_against_trying_every_guess(seed, noise, reward):
    rng, rules = np.random.default_rng(seed), {"n_symbols": 2, "max_length": 2, "variable_length": True}
    game = MessageGame(n_values=[2, 3], need=rng.random(6), symbol_noise=noise, reward=reward, length_cost=0.1, **rules)
    language, earned, right = game.clean(rng.integers(3, size=(6, 2))), 0, 0
    for heard in np.unique(game.clean(np.array(list(itertools.product(range(3), repeat=2)))), axis=0):
        each = np.where((language < 0) | (heard < 0), language == heard, noise / 2 + (1 - noise) * (language == heard))
        joint, rounds = game.played_need * each.prod(1), MessageRounds(np.arange(6))
        earned += max(joint @ game.pay(rounds, language, guess) for guess in game.attributes)
        right += joint.max()
    scores = lewisgym.evaluate(game, language)
    assert (scores["reward"], scores["success"]) == pytest.approx((earned, right))


def test_noise_is_sampled_where_it_cannot_be_summed():
    for length, tolerance in ((3, 1e-12), (8, 0.015)):
        game = MessageGame(max_length=length, symbol_noise=0.2)
        language = np.pad(game.attributes, [(0, 0), (0, length - 3)])
        expected = game.played_need @ np.where(game.attributes == 4, 0.92, 0.82).prod(1)
        assert metrics.success(game, language, naming(game)) == pytest.approx(expected, abs=tolerance)


def test_only_a_real_listener_is_scored_on_the_held_out_meanings():
    game = MessageGame(need="zipf")
    language, first = game.attributes.copy(), game.held_out.argmax()
    language[first] = language[first - 1]
    expected = 1 - game.need[first] / game.need[game.held_out].sum()
    assert metrics.holdout_success(game, language, naming(game)) == pytest.approx(expected)
    assert metrics.success(game, language, naming(game)) == pytest.approx(1)
    assert np.isnan(metrics.holdout_success(game, language, language))


def test_pictures():
    game = MessageGame(n_values=[6, 6], variable_length=True, need="zipf")
    results = lewisgym.run(game, "random", 2, workers=1)
    assert len(pictures.languages(results).axes[0].texts) == (results.systems["language"][0, :32] >= 0).sum()
    points = pictures.generalization(results).axes[0].collections[0].get_offsets()
    assert points.tolist() == results.table[["success", "holdout_success"]].to_numpy().tolist()
    learned, shortest = (line.get_ydata() for line in pictures.lengths(results).axes[0].lines)
    assert learned[0] == (results.systems["language"][:, 0] >= 0).sum() / 2
    assert shortest[[0, 1, -1]].tolist() == [0, 1, 2]
    assert pictures.structure_over_time(results) is None


def test_listening_and_cross_play():
    game = MessageGame(n_values=[4, 4], holdout=0)
    language, reversed_ = game.attributes, game.attributes[:, ::-1]
    assert metrics.listening(game, language, naming(game)) == pytest.approx(4)
    assert metrics.listening(game, language, lambda heard, _: heard[:, :2] * [1, 0]) == pytest.approx(2)
    assert metrics.cross_play(game, [language, reversed_]) == pytest.approx(0.25)
    pointing = dataclasses.replace(game, context_size=2)
    assert metrics.listening(pointing, language, lambda heard, context: context.argmax(1)) == 0
    assert metrics.listening(pointing, language, lambda heard, context: heard[:, 0] % 2) == pytest.approx(1)
    assert metrics.success(pointing, language[:, :1]) == pytest.approx(1 - 3 / 15 / 2, abs=0.01)


@pytest.mark.parametrize("context_size", [None, 3])
def test_a_games_own_pay_is_scored_and_played(context_size):
    class Contrary(MessageGame):
        def pay(self, rounds, message, guess):
            return 2.0 * ~self.succeeds(rounds, guess)

    game = Contrary(context_size=context_size)
    scores = lewisgym.evaluate(game, game.attributes)
    assert (scores["reward"], scores["success"]) == (2, 1)
    env = gymnasium_view(game, role="speaker", partner=game.attributes)
    seen, _ = env.reset(seed=0)
    assert env.step([*seen[:15].reshape(3, 5).argmax(1), 0])[1] == 2


def test_files(tmp_path):
    game, path = MessageGame(n_values=[2, 2], holdout=0, variable_length=True), tmp_path / "language.jsonl"
    lewisgym.save_messages([[1, 2, -1], [-1, 5, 5], [3, -1, 4], [0, 0, 9]], path)
    assert path.read_text() == "[1, 2]\n[]\n[3]\n[0, 0, 9]\n"
    path.write_text("\ufeff" + path.read_text().replace("\n", "\r\n\r\n"))
    assert lewisgym.load_messages(path).tolist() == [[1, 2, -1], [-1, -1, -1], [3, -1, -1], [0, 0, 9]]
    assert lewisgym.evaluate(game, str(path))["mean_length"] == 1.5
    path.write_text("[1.0, 2.0]\r\n[3]\r\n", encoding="utf-16")
    assert lewisgym.load_messages(path).tolist() == [[1, 2], [3, -1]]
    for line in ('["a"]', "[1.5]", "[NaN]", "[true]", "[[1], [2]]"):
        path.write_text(f"[1]\n{line}\n")
        with pytest.raises(ValueError, match=r"line 2 of .* list of whole numbers.* one message a line"):
            lewisgym.evaluate(game, path)


@pytest.mark.parametrize(
    ("language", "line"),
    [
        ([[0], [1, 2], [2], [3]], "rows of different lengths"),
        ([[0], [1], [2], [10]], r"up to 9.*speaker\[3, 0\] is 10"),
        ([[0], [1], [2]], "each of the game's 4 meanings"),
        (np.zeros((4, 5), int), "max_length is 4"),
        ("absent.jsonl", "cannot be read"),
        (lambda seen: np.zeros((len(seen), 7)), r"must have shape \(4, 4, 10\) or \(4, 40\)"),
    ],
)
def test_bad_languages(language, line):
    with pytest.raises(ValueError, match=line):
        lewisgym.evaluate(MessageGame(n_values=[2, 2], holdout=0), language)
