import hashlib
import json
import math

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym import metrics
from lewisgym.baselines import LexiconEvolution
from lewisgym.baselines.trainer import Block
from lewisgym.envs.views import episode_of
from lewisgym.envs.wrappers import record_scores
from lewisgym.evaluation.recursive_numerals import language_of_system
from lewisgym.games.recursive_numerals import RecursiveNumeralGame

NAME, ID = "RecursiveNumeral-v0", "lewisgym/RecursiveNumeral-v0"
GAME = lewisgym.game(NAME)
DECIMAL = metrics.shortest_numerals(range(1, 10), [10])


def action(*tokens):
    return np.array([GAME.symbols.index(token) for token in (*tokens, *[None] * 13)[:13]])


def evolved(seeds, game=None, agent="lexicon-evolution", **settings):
    return lewisgym.run(game or GAME, agent, seeds, agent_kwargs=settings, workers=1)


class OddTax(RecursiveNumeralGame):
    """It costs 0.5 to say a word for an odd number above 1."""

    def pay(self, rounds, message, guess):
        odd = (message > 0) & (message % 2 == 0) & (message < len(self.lexicon))
        return super().pay(rounds, message, guess) - 0.5 * odd.sum(-1)


@pytest.mark.parametrize(
    ("tokens", "heard"),
    [
        ((2, 10, "*", 3, "+"), "2*10+3"),
        ((2, 10, "*", 3), "2*10"),
        (("+", 4, "*", None, 5, "+"), "4"),
        ((3, 5, "-", "+"), "3+5"),
        ((15, 10, "*", 60, "-"), "15*10-60"),
        ((50, 50, "*"), "50"),
        ((7, 2, 3, "*"), "7"),
        ((1, 2, 3, 4, 5, 6, 7, 8, "+", "+", "+", "+", "+"), "1"),
        ((None, 3), None),
        (("+", "-"), None),
    ],
)
def test_every_message_is_made_well_formed(tokens, heard):
    assert GAME.system(GAME.clean(action(*tokens)[None])).get(1) == heard


def test_rewards():
    def reward(target, tokens, guess, **arguments):
        env = pettingzoo.make("aec", ID, need=np.arange(1, 100) == target, **arguments)
        env.reset(seed=0)
        env.step(action(*tokens))
        env.step(np.array([guess - 1]))
        assert env.rewards["speaker_0"] == env.rewards["listener_0"]
        return env.rewards["speaker_0"]

    assert reward(23, (2, 10, "*", 3, "+"), 23) == pytest.approx(0.92)
    assert reward(23, (23,), 1) == reward(23, (5,), 23) == 0.5
    assert reward(23, (23,), 1, literal_weight=0) == 0 == reward(23, (), 23)
    assert reward(23, (5,), 23, literal_weight=0) == 1
    assert reward(10, (12,), 12, reward="weber") == pytest.approx(math.exp(-4 / (2 * 3.1**2)))


def test_golden_trajectory_and_rendering():
    env, moves = gym.make(ID, render_mode="ansi"), []
    env.action_space.seed(0)
    for seed in range(20):
        moves.append(env.reset(seed=seed)[0].nonzero()[0].tolist())
        moves.append(env.step(env.action_space.sample())[0].nonzero()[0].tolist())
        moves.append(round(env.step(env.action_space.sample())[1], 6))
    assert hashlib.sha256(repr(moves).encode()).hexdigest()[:12] == "804ac22354ee"
    env, picture = (gym.make(ID, role="speaker", partner="literal", render_mode=m) for m in ("ansi", "rgb_array"))
    for each in (env, picture):
        each.reset(seed=0)
        each.step(action(9, 4, "+", 10, "*"))
    assert env.render() == "target 2 -> numeral (9+4)*10 -> guess 130, reward -0.080"
    assert picture.render().shape == (15 * 64, 408, 3)


@pytest.mark.parametrize("device", [None, "cpu"])
def test_a_system_earns_its_exact_reward_in_the_vector_view(device):
    language = language_of_system(GAME, DECIMAL) % GAME.n_tokens
    env = gym.make_vec(ID, 2000, role="speaker", partner="literal", device=device)
    targets = np.asarray(env.reset(seed=0)[0])[:, :99].argmax(1)
    rewards = env.step(language[targets] if device is None else torch.tensor(language[targets]))[1]
    assert np.asarray(rewards) == pytest.approx(1 - 0.02 * (language[targets, 1:] < GAME.n_symbols).sum(1))
    assert np.asarray(rewards).mean() == pytest.approx(lewisgym.evaluate(GAME, DECIMAL)["reward"], abs=0.002)


@pytest.mark.parametrize("copies", [None, 50])
def test_scores_are_recorded(copies):
    arguments, said = {"role": "speaker", "partner": "literal", "need": np.arange(1, 100) == 3}, action(1, 2, "+")
    env = record_scores(gym.make_vec(ID, copies, **arguments) if copies else gym.make(ID, **arguments), window=100)
    for _ in range(100):
        env.reset()
        env.step(np.tile(said, (copies, 1)) if copies else said)
    assert env.scores() == pytest.approx({"reward": 0.96, "success": 1, "length": 3, "lexicon_size": 2})


def test_a_system_as_the_partner_of_a_listener():
    env = gym.make(ID, role="listener", partner=DECIMAL, need=np.arange(1, 100) == 23)
    heard = env.reset(seed=0)[0][:-1].reshape(13, -1)
    assert [GAME.symbols[symbol] for symbol in heard.argmax(1)[:5]] == [2, 10, "*", 3, "+"]
    assert env.step(np.array([22]))[1] == pytest.approx(0.92)


def test_the_languages_are_scored(data):
    languages = lewisgym.datasets.load_recursive_numerals()
    scores = {code: lewisgym.evaluate(NAME, system) for code, system in languages.items()}
    assert scores["mnd"] == pytest.approx(
        metrics.numeral_measures(languages["mnd"]) | {"reward": 1 - 0.02 * 0.147948, "success": 1}
    )
    assert [round(scores[code]["irregularity"], 2) for code in ("mnd", "eng")] == [201.19, 373.10]
    assert np.median([each["length_gap"] for each in scores.values()]) == pytest.approx(0.019, abs=5e-4)


@pytest.mark.parametrize(
    ("arguments", "speaker", "message"),
    [
        ({}, {99: "100-1"}, "numeral for 99 uses the word 100"),
        ({"lexicon": [1, 2]}, {3: 3}, "not in the game's lexicon"),
        ({"max_words": 2}, {3: "1+1+1"}, "max_words=2"),
        ({}, {1: "1-2+2"}, "outside 1 to 200"),
        ({}, "mnd", "must be a dict"),
        ({"lexicon": [0]}, {}, "lexicon"),
        ({"reward": "webber"}, {}, "did you mean 'weber'"),
        ({"n_numbers": 10**6}, {}, "n_numbers"),
        ({"need": [1, 2]}, {}, "need must have length 99"),
    ],
)
def test_bad_input_is_named(arguments, speaker, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lewisgym.evaluate(lewisgym.game(NAME, **arguments), speaker)


class Counter:
    """Says each number's own word, and guesses the first word that it hears."""

    def __init__(self, task, seed):
        self.task = task

    def act(self, observation):
        task = self.task
        if task.role == "listener":
            return observation[: task.n_features].argmax(keepdims=True)
        word = task.symbols.index(observation[:-1].argmax() + 1)
        return np.array([word] + [task.symbols.index(None)] * (task.max_length - 1))

    def learn(self, observation, action, reward, info):
        pass


def test_users_classes_and_random_play():
    game = lewisgym.game(NAME, n_numbers=12, max_words=2)
    own, chance = (evolved(1, game, Counter, rounds=50).table.iloc[0], evolved(10, game, "random").table)
    assert own[["reward", "coverage", "lexicon_size", "length", "length_gap"]].tolist() == pytest.approx(
        [1, 1, 12, 1, 0]
    )
    assert chance.reward.mean() < 0.3
    assert evolved(1, game, Counter, rounds=50, relabeled=True).table.reward[0] < 0.5
    assert episode_of(game).vocabularies("speaker_0")[0].said == range(12)


def test_a_policy_that_remembers_the_target_is_noticed():
    env = gym.make(ID, n_numbers=8, need="uniform", max_words=1)
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="memory"):
        for _ in range(5000):
            target = env.reset()[0][:8].argmax()
            env.step(np.array([0, 0]))
            env.step(np.array([0, target]))


def test_ppo_learns_to_tell_numbers_apart():
    game = lewisgym.game(NAME, n_numbers=5, max_words=2, need="uniform")
    scores = evolved(1, game, "sb3:PPO", steps=30_000).table.iloc[0]
    assert scores["success"] >= 0.79 and scores["coverage"] >= 0.79


@pytest.mark.parametrize("row", range(7))
def test_evolution_gives_the_reference_medians(reference, row):
    known = json.loads((reference / "recursive_numerals.json").read_text())["evolution"][row]
    game = lewisgym.game(NAME, reward=known["payoff"], token_cost=known["token_cost"])
    table = evolved(60, game, bottleneck=known["bottleneck"], transmission=known["transmission"]).table
    medians = table.rename(columns={"success": "exact_need"}).median()
    # Which of two equally short expressions is said decides which words are heard, and most of all the irregularity.
    margins = {"lexicon_size": 1, "length": 0.03, "coverage": 0.05, "exact_need": 0.015, "reward": 0.015}
    for name, margin in (margins | {"length_gap": 0.02, "irregularity": 500}).items():
        assert known[name] is None or medians[name] == pytest.approx(known[name], abs=margin), name
    assert (table.coverage == 1).mean() == pytest.approx(known["share_with_full_coverage"], abs=0.05)


class Plain(LexiconEvolution):
    """A subclass never gets the accelerator."""


@given(
    st.fixed_dictionaries(
        {
            "n_numbers": st.sampled_from([12, 40]),
            "reward": st.sampled_from(["exact", "weber"]),
            "token_cost": st.sampled_from([0, 0.02, 0.25, 0.5, 0.6]),
            "need": st.sampled_from(["power_law", "uniform"]),
            "lexicon": st.sampled_from([None, [2, 5, 10]]),
            "max_words": st.integers(1, 4),
        }
    ),
    st.booleans(),
)
def test_the_accelerator_follows_the_definition(arguments, transmission):
    game, settings = lewisgym.game(NAME, **arguments), {"generations": 6, "bottleneck": 8, "transmission": transmission}
    block = Block(range(1), (0,))
    fast, plain = (kind(**settings).train(game, block)[0] for kind in (LexiconEvolution, Plain))
    assert (fast.arrays["language"] == plain.arrays["language"]).all()
    assert fast.curve["reward"] == pytest.approx(plain.curve["reward"])


def test_a_games_own_pay_is_honored():
    game = OddTax(n_numbers=12)
    results = evolved(1, game, generations=10, transmission=False)
    assert game.system(results.parts[0].outcomes[0].arrays["language"])[3] == "2+1"
    assert lewisgym.evaluate(game, {n: n for n in range(1, 13)})["reward"] == pytest.approx(
        1 - game.need[2::2].sum() / 2
    )


def test_the_picture_needs_no_download(tmp_path, monkeypatch):
    monkeypatch.setenv("LEWISGYM_DATA", str(tmp_path))
    lewisgym.run(NAME, "lexicon-evolution", 3, out=tmp_path / "run", workers=1)
    ax = lewisgym.load(tmp_path / "run").figures()["length_by_lexicon_size"].axes[0]
    assert ax.get_legend_handles_labels()[1] == ["frontier", "lexicon-evolution"]
    assert ax.lines[0].get_ydata()[9] == pytest.approx(1.128627, abs=1e-6)
