"""Under role="both", a policy that remembers the target is stopped, and an honest one never is."""

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lewisgym
from lewisgym.envs.signaling.memory import _nearest_alike
from lewisgym.envs.views import GymnasiumView
from lewisgym.games.signaling import SignalingGame, squared_distances

CAUGHT = "words can carry at most.*role='speaker'"
GAMES = {
    "lewis": ("Lewis-v0", {}),
    "two states": ("Lewis-v0", {"n_states": 2}),
    "many words": ("Lewis-v0", {"n_states": 10, "n_words": 500}),
    "color": ("Color-v0", {}),
    "noisy color": ("Color-v0", {"perception_noise": 8, "channel_noise": 0.5}),
    "continuous": ("Color-v0", {"channel": "continuous", "channel_noise": 2}),
    "numerals": ("Numeral-v0", {}),
    "reference": ("Reference-v0", {}),
    "reference to numerals": ("Reference-v0", {"domain": "numeral", "context_size": 2}),
}


class Table:
    """Plays rounds by the numbers of the meanings, in a single or a vector environment."""

    def __init__(self, id, arguments, copies=None, **view):
        name = f"lewisgym/{id}"
        self.env = gym.make_vec(name, copies, **view, **arguments) if copies else gym.make(name, **arguments)
        self.game, self.copies, self.rng = self.env.unwrapped.game, copies, np.random.default_rng(0)
        self.sights = lewisgym.games.roles.SpeakerRole(self.game).table[:, :-1]
        self.shown = getattr(self.game, "context_size", 1)
        self.observations = self.env.reset(seed=0)[0]

    def meanings(self, observations):
        seen = observations[:, : self.shown * self.sights.shape[1]].reshape(len(observations), self.shown, -1)
        return squared_distances(seen, self.sights).argmin(-1)

    def step(self, actions):
        observations, rewards, *_ = self.env.step(actions if self.copies else int(actions[0]))
        return observations, float(rewards.mean() if self.copies else rewards)

    def play(self, speak, listen, rounds):
        """`speak` gets what is shown with the target first, and `listen` the message, a context and the target."""
        earned = []
        for self.round in range(rounds):
            shown = self.meanings(np.atleast_2d(np.asarray(self.observations)))
            heard = np.atleast_2d(np.asarray(self.step(speak(shown))[0]))
            context = self.meanings(heard) if self.shown > 1 else None
            self.observations, reward = self.step(listen(heard[:, -3 - self.game.n_words : -3], context, shown[:, 0]))
            earned.append(reward)
            if not self.copies:
                self.observations = self.env.reset()[0]
        return np.mean(earned)

    def babble(self, shown):
        return self.rng.integers(self.game.n_words, size=len(shown))


def remember(message, context, target):
    return target if context is None else (context == target[:, None]).argmax(1)


@pytest.mark.parametrize(("copies", "rounds"), [(None, 2500), (8, 400), (300, 100)])
@pytest.mark.parametrize("game", GAMES)
def test_memory_is_stopped_whatever_is_said(game, copies, rounds):
    table = Table(*GAMES[game], copies)
    with pytest.raises(RuntimeError, match=CAUGHT):
        table.play(table.babble, remember, rounds)
    with pytest.raises(RuntimeError, match=CAUGHT):
        Table(*GAMES[game], copies).play(lambda shown: 0 * shown[:, 0], remember, rounds)


@pytest.mark.parametrize("game", ["color", "reference"])
def test_memory_is_stopped_on_a_device(game):
    table = Table(*GAMES[game], 64, device="cpu")
    with pytest.raises(RuntimeError, match=CAUGHT):
        table.play(table.babble, remember, 100)


@pytest.mark.parametrize("noise", [{"channel_noise": 1.5}, {"channel": "continuous", "channel_noise": 8}])
def test_memory_does_not_get_around_a_noisy_channel(noise):
    table = Table("Color-v0", {"n_words": 330, **noise}, 16)
    with pytest.raises(RuntimeError, match=CAUGHT):
        table.play(lambda shown: shown[:, 0], remember, 300)


@pytest.mark.parametrize("game", ["lewis", "color"])
def test_one_large_batch_is_enough_where_the_words_are_too_few(game):
    with pytest.raises(RuntimeError, match=CAUGHT):
        Table(*GAMES[game], 2000).play(lambda shown: 0 * shown[:, 0], remember, 1)


def test_a_games_own_pay_is_what_counts():
    class Shifted(SignalingGame):
        def pay(self, rounds, guess):
            return 7.0 * (guess == (rounds.target + 1) % 4)

    env = GymnasiumView(Shifted(np.full(4, 0.25), np.zeros((4, 4)), np.eye(4), 1))
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match="the reward is 7"):
        for _ in range(1500):
            target = env.reset()[0][:4].argmax()
            env.step(0)
            env.step((target + 1) % 4)


def test_the_scoring_wrapper_has_the_check_in_pettingzoo():
    env = lewisgym.record_scores(pettingzoo.make("parallel", "lewisgym/Lewis-v0", shared_spaces=True))
    with pytest.raises(RuntimeError, match=CAUGHT):
        for seed in range(1100):
            target = env.reset(seed=None if seed else 0)[0]["speaker_0"][:3].argmax()
            env.step({"speaker_0": 0})
            env.step({"listener_0": target})


@pytest.mark.parametrize(
    ("copies", "rounds", "shift"),
    [
        (None, 3000, lambda round: round // 15),
        (300, 70, lambda round: round),
        (300, 70, lambda round: np.arange(300)),
        (2000, 12, lambda round: np.arange(2000)),
    ],
    ids=["changes often", "changes with every batch", "differs between copies", "differs between many"],
)
def test_any_convention_is_honest(copies, rounds, shift):
    table = Table("Lewis-v0", {}, copies)
    speak = lambda shown: (shown[:, 0] + shift(table.round)) % 3  # noqa: E731
    assert table.play(speak, lambda message, *_: (message.argmax(1) - shift(table.round)) % 3, rounds) == 1


@settings(max_examples=8)
@given(st.sampled_from(["discrete", "continuous"]), st.floats(0, 6), st.floats(0, 30), st.integers(0, 99))
def test_no_pair_without_memory_is_stopped(channel, channel_noise, perception_noise, seed):
    table = Table(
        "Color-v0", {"channel": channel, "channel_noise": channel_noise, "perception_noise": perception_noise}, 128
    )
    features = table.game.features
    centers = features[np.random.default_rng(seed).choice(330, 10, replace=False)]
    words = squared_distances(features, centers).argmin(1)

    def listen(message, *_):
        return squared_distances(message @ centers, features).argmin(1)

    assert 0 < table.play(lambda shown: words[shown[:, 0]], listen, 45) < 1


@pytest.mark.parametrize(("copies", "rounds"), [(None, 2000), (64, 100)])
def test_a_code_that_is_read_against_the_context_is_honest(copies, rounds):
    """The word says nothing about the target by itself: it is the target's rank, shifted by the context's sum."""
    table = Table("Reference-v0", {}, copies)

    def speak(shown):
        return ((shown < shown[:, :1]).sum(1) + shown.sum(1)) % 99

    def listen(message, context, _):
        return context.argsort(1)[np.arange(len(context)), (message.argmax(1) - context.sum(1)) % 99]

    assert table.play(speak, listen, rounds) == 1


def test_a_plain_language_is_never_probed():
    table, names, contexts = Table("Reference-v0", {}, 64), np.arange(330) % 99, set()

    def listen(message, context, _):
        contexts.update(map(frozenset, context.tolist()))
        return (names[context] == message.argmax(1)[:, None]).argmax(1)

    assert table.play(lambda shown: names[shown[:, 0]], listen, 100) > 0.9
    assert len(contexts) == 6400


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=12))
def test_the_nearest_like_rounds(pairs):
    wanted, keys = np.array(pairs).T
    for place, (before, after) in enumerate(_nearest_alike(wanted, keys).T):
        alike = np.flatnonzero(keys == wanted[place])
        assert (before, after) == (max(alike[alike < place], default=-1), min(alike[alike > place], default=-1))
