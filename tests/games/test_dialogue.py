import hashlib
import json

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.baselines import TabularReinforce
from lewisgym.baselines.dialogue.stepwise import StepwiseDialogue
from lewisgym.envs.dialogue import DialogueEpisode
from lewisgym.games.dialogue import DialogueGame
from lewisgym.metrics import dialogue

ID = "lewisgym/Dialogue-v0"
LEAGUE = {"listener_opens": True, "n_questions": 4, "max_turns": 1}


@pytest.fixture(scope="module")
def known(reference):
    return json.loads((reference / "dialogue.json").read_text())


def game_of(row):
    return DialogueGame(**{name: row[name] for name in DialogueGame.__annotations__})


@st.composite
def games(draw, largest_context=3):
    n_questions = draw(st.integers(0, 2))
    opens = n_questions > 0 and draw(st.booleans())
    sizes = (
        draw(st.integers(3, 5)),
        draw(st.integers(2, largest_context)),
        draw(st.integers(1, 2)),
        n_questions,
        draw(st.integers(1, 2)),
    )
    return DialogueGame(*sizes, draw(st.sampled_from([0, 0.05, 0.3])), opens)


def random_tables(game, seed):
    rng, tree = np.random.default_rng(seed), game.histories
    speaker = rng.random((game.n_objects, len(tree.speaker), game.n_words)) ** 3
    return speaker, rng.random((len(game.contexts), *tree.applicable.shape)) ** 3


def test_optima_match_the_reference(known):
    for row in known["formula"]:
        game = game_of(row)
        found = dialogue.optimum(game), dialogue.one_way_optimum(game)
        assert found == pytest.approx((row["optimum"], row["one_way_optimum"]), abs=1e-6)
    for row in known["exhaustive"]:
        assert dialogue.optimum(game_of(row)) == pytest.approx(row["optimum"], abs=1e-6)


def test_tables_match_the_reference(known):
    for row in known["tables"]:
        game = game_of(row)
        for role in ("speaker", "listener"):
            assert list(map(game.histories.text, getattr(game.histories, role))) == row[f"{role}_histories"]
        scores = lewisgym.evaluate(game, row["speaker_weights"], row["listener_weights"])
        assert all(scores[name] == pytest.approx(row[name], abs=1e-6) for name in ("reward", "success", "bits"))


@given(games(2))
def test_the_formula_agrees_with_a_search(game):
    searched = dialogue.searched_optimum(game)
    assert np.isnan(searched) or searched == pytest.approx(dialogue.optimum_for_pairs(game))


def test_the_search_serves_many_objects_and_gives_up_on_many_plans():
    repair = DialogueGame(40, 2, n_questions=1)
    assert dialogue.searched_optimum(repair) == pytest.approx(dialogue.optimum_for_pairs(repair))
    assert np.isnan(dialogue.optimum(DialogueGame(context_size=3)))


@given(games(), st.integers(0, 99))
def test_no_listener_beats_the_best_response_and_no_pair_the_optimum(game, seed):
    speaker, listener = random_tables(game, seed)
    own, best = lewisgym.evaluate(game, speaker, listener), lewisgym.evaluate(game, speaker)
    assert own["reward"] <= best["reward"] + 1e-12 <= np.fmin(best["optimum"], dialogue.optimum_for_pairs(game)) + 1e-9
    assert best["reward"] == pytest.approx(best["success"] - game.bit_cost * best["bits"])


@given(games(), st.integers(0, 99))
def test_scores_ignore_the_names_of_objects_and_words(game, seed):
    speaker = np.eye(game.n_words)[random_tables(game, seed)[0].argmax(-1)]  # Such a speaker leaves many ties.
    texts = list(map(game.histories.text, game.histories.speaker))
    swapped = [" ".join(s if s[0] == "q" else f"w{game.n_words - 1 - int(s[1:])}" for s in t.split()) for t in texts]
    renamed = speaker[::-1, list(map(texts.index, swapped)), ::-1]
    assert lewisgym.evaluate(game, renamed) == pytest.approx(lewisgym.evaluate(game, speaker), nan_ok=True)


class Frugal(DialogueGame):
    def pay(self, right, bits):
        return 2 * right - 0.1 * bits**2


@pytest.mark.parametrize("game", [DialogueGame(4, 3), DialogueGame(4, 3, 2, 2, 2, 0.1, True), Frugal(3, n_questions=1)])
def test_exact_scores_are_what_play_gives(game):
    speaker, listener = random_tables(game, 0)
    env = lewisgym.record_scores(gym.make(ID, game=game, role="speaker", partner=listener), window=4000)
    rng, episode = np.random.default_rng(0), env.unwrapped.episode
    env.reset(seed=0)
    while not env.scores():
        weights = speaker[episode.context[episode.position], episode.history]
        if env.step(rng.choice(game.n_words, p=weights / weights.sum()))[2]:
            env.reset()
    exact = lewisgym.evaluate(game, speaker, listener)
    assert env.scores() == pytest.approx({name: exact[name] for name in env.scores()}, abs=0.05)


def test_contexts_are_uniform_and_sampled_ones_stand_for_all(monkeypatch):
    game = DialogueGame(6, 3)
    contexts, counts = np.unique(game.draw(np.random.default_rng(0), 20_000)[0], axis=0, return_counts=True)
    assert (contexts == game.contexts).all() and counts.min() > 880 and counts.max() < 1120
    speaker = random_tables(game, 0)[0]
    exact = lewisgym.evaluate(game, speaker)
    monkeypatch.setattr(DialogueGame, "contexts", None)
    assert lewisgym.evaluate(game, speaker) == pytest.approx(exact, abs=0.01, nan_ok=True)


@given(games(), st.booleans())
def test_each_role_sees_its_own_view_and_the_masks_agree(game, shared):
    episode, rng = DialogueEpisode(game, shared), np.random.default_rng(0)
    episode.seed(rng)
    for _ in range(5):
        episode.reset()
        while agent := episode.turn:
            role, seen = episode.roles[agent], episode.observe()
            view = [episode.context[episode.position]] if role.name == "speaker" else episode.context
            assert (seen[: role.exchange].nonzero()[0] % game.n_objects).tolist() == view
            assert (seen == role.observe(role.situations(np.array([view])))[episode.history]).all()
            task = StepwiseDialogue(agent=TabularReinforce).task(episode, agent)
            assert shared or (task.action_masks(seen) == episode.action_masks()).all()
            episode.step(rng.integers(role.n_actions))


def test_golden_trajectory_and_rendering():
    env, moves = pettingzoo.make("aec", ID, render_mode="ansi"), []
    picture = gym.make(ID, render_mode="rgb_array")
    env.reset(seed=1)
    picture.reset(seed=1)
    for action in (1, 4, 0, 1):
        moves.append((env.agent_selection, env.last()[0].tolist()))
        env.step(action)
        moves.append(picture.step(action)[1])
    assert env.render() == "context 3 6: target 6 -> word 1 -> question 2 -> word 0 -> guess 6, reward 0.800"
    assert hashlib.sha256(repr(moves).encode()).hexdigest()[:12] == "962fd3c413ab"
    assert picture.render().shape == (5 * 64, 408, 3)


def test_memory_is_noticed_and_honest_talk_is_not_taken_for_it():
    env = gym.make(ID, n_objects=4, n_words=4, max_turns=1)
    env.reset(seed=0)
    for _ in range(3000):
        heard = env.step(env.reset()[0][:4].argmax())[0]
        assert env.step(int(heard[8:12].argmax() == heard[12:16].argmax()))[1] == pytest.approx(0.9)
    env = gym.make(ID)
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match=r"talk can earn at most 0\.88"):
        for _ in range(3000):
            target = env.reset()[0][:16].argmax()
            env.step(int(env.step(0)[0][32:48].argmax() == target))


def test_tabular_reinforce_learns_what_the_reference_does(known):
    for row in known["learning"]:
        table = lewisgym.run(game_of(row), "tabular-reinforce", 4, workers=1).table
        assert table.reward.mean() == pytest.approx(row["reward_mean"], abs=2 * row["reward_sd"])
        assert row["above_one_way"] < 20 or (table.two_way_gain > 0).all()


@pytest.mark.parametrize("opens", [False, True])
def test_the_accelerator_learns_as_the_definition_does(opens):
    class Plain(TabularReinforce):
        pass

    game, settings = (
        DialogueGame(4, n_questions=2, listener_opens=opens),
        {"rounds": 1500, "speaker_rate": 0.2, "entropy": 0.2},
    )
    plain, fast = (
        lewisgym.run(game, a, n, None, settings, workers=1).table for a, n in ((Plain, 10), (TabularReinforce, 100))
    )
    for name in ("reward", "bits"):
        assert plain[name].mean() == pytest.approx(fast[name].mean(), abs=fast[name].std())
    assert fast.reward.mean() > lewisgym.run(game, "random").table.reward[0] + 0.3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"listener_opens": True, "n_questions": 0}, "needs n_questions"),
        ({"context_size": 17}, "context_size must be at most 16"),
        ({"max_turns": 30}, "the number of exchanges"),
    ],
)
def test_bad_games(arguments, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.game("Dialogue-v0", **arguments)
