"""`evaluate`, the wrappers, and that they agree."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pettingzoo
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

import lewisgym
from lewisgym import metrics
from lewisgym.arrays import Stream, softmax
from lewisgym.datasets import munsell_chart
from lewisgym.games.roles import SpeakerRole

SHIFT = np.eye(3)[[1, 2, 0]]


def test_the_best_silent_pair(color):
    scores = lewisgym.evaluate(color, np.ones((330, 1)))
    assert (scores["reward"], scores["complexity"], scores["epsilon"]) == pytest.approx((0.203, 0, 0), abs=1e-3)


def test_every_form_of_a_player():
    class Acts:
        def act(self, observation):
            return (observation[:3] @ SHIFT).argmax()

    class Tells:
        def probabilities(self, observations):
            return observations[:, :3] @ SHIFT

    for speaker in (SHIFT, 5 * SHIFT, [1, 2, 0], Acts(), Tells(), Tells().probabilities):
        assert lewisgym.evaluate("Lewis-v0", speaker, SHIFT)["reward"] == pytest.approx(1)
        assert lewisgym.evaluate("Lewis-v0", speaker, lambda heard: heard[:, :3].argmax(1))["reward"] == 0


def test_tables_of_any_width_and_one_orientation(color):
    speaker = np.eye(30)[np.arange(330) // 11]
    listener = metrics.bayesian_listener(color.need, speaker)
    expected = lewisgym.evaluate(color, speaker, listener)
    assert expected["reward"] < lewisgym.evaluate(color, speaker)["reward"]
    frames = [
        pd.DataFrame(table, munsell_chart().cells).sample(frac=1, random_state=1) for table in (speaker, listener)
    ]
    assert lewisgym.evaluate(color, *frames) == pytest.approx(expected)
    for pair in ((speaker, listener.T), (frames[0], frames[1].T)):
        with pytest.raises(ValueError, match="meanings x words"):
            lewisgym.evaluate(color, *pair)


@pytest.mark.parametrize(
    ("speaker", "message"),
    [
        (np.ones((2, 3)), "speaker must have shape 3 x any"),
        (-np.eye(3), "must not be negative"),
        (np.diag([1, 0, 1]), "all zero in row 1"),
        (lambda seen: np.ones(7), "probabilities for a batch of 3 observations"),
    ],
)
def test_bad_speakers(speaker, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.evaluate("Lewis-v0", speaker)


def play(env, speak, listen, rounds):
    """Functions from the shared layout's cues to probabilities play a vector environment."""
    stream, (observations, _) = Stream(np.random.default_rng(1)), env.reset(seed=0)
    while rounds > 0:
        observations = env.step(stream.categorical(speak(np.asarray(observations[:, :3]))))[0]
        observations, *_, info = env.step(stream.categorical(listen(np.asarray(observations[:, 3:13]))))
        if env.metadata["autoreset_mode"].value == "NextStep":
            observations = env.step(None)[0]
        rounds -= env.num_envs
    return info


@pytest.mark.parametrize(
    ("sharpness", "view", "noise"),
    [
        (0, {}, {}),
        (1, {"autoreset_mode": "NextStep"}, {}),
        (5, {"device": "cpu"}, {}),
        (5, {}, {"channel_noise": 0.5}),
        (5, {}, {"perception_noise": 20}),
        (5, {}, {"channel": "continuous", "channel_noise": 2}),
    ],
)
def test_the_wrapper_agrees_with_the_exact_scores(sharpness, view, noise):
    game = lewisgym.game("Color-v0", **noise)
    weights = sharpness * np.random.default_rng(0).normal(size=(3, 10))

    def speak(seen):
        return softmax(seen[:, :3] @ weights)

    decoder = metrics.bayesian_listener(game.need, speak(SpeakerRole(game).table))

    def listen(heard):
        return heard[:, :10] @ decoder.T

    env = lewisgym.record_scores(gym.make_vec("lewisgym/Color-v0", 1000, **view, **noise))
    info = play(env, speak, listen, 9000)
    assert env.scores() == {} and np.isnan(info["score_complexity"][0].item())
    info = play(env, speak, listen, 1000)
    exact, seen = lewisgym.evaluate(game, speak, listen), env.scores()
    assert info["score_complexity"][0].item() == pytest.approx(seen["complexity"])
    assert seen["reward"] == pytest.approx(exact["reward"], abs=0.01)
    # Perception noise blurs the words in play, while the exact scores read the language off the clean chips.
    if "perception_noise" not in noise:
        for name in ("complexity", "surprisal", "accuracy", "epsilon", "gnid"):
            assert seen[name] == pytest.approx(exact[name], abs=0.06), name


@pytest.mark.parametrize("view", ["gym", "aec", "parallel"])
def test_wrappers_of_single_games(view):
    bare = gym.make("lewisgym/Lewis-v0") if view == "gym" else pettingzoo.make(view, "lewisgym/Lewis-v0")
    env = lewisgym.record_scores(bare, window=100)
    infos = []
    for seed in range(100):
        assert env.scores() == {}
        start = env.reset(seed=seed)
        if view == "gym":
            infos += [start[1], env.step(env.step(start[0][:3].argmax())[0][3:6].argmax())[-1]]
        elif view == "parallel":
            heard = env.step({"speaker_0": start[0]["speaker_0"][:3].argmax()})[0]["listener_0"]
            infos += [start[1]["listener_0"], env.step({"listener_0": heard[:3].argmax()})[-1]["speaker_0"]]
        else:
            for _ in env.agent_iter():
                observation, _, over, _, info = env.last()
                infos.append(info)
                env.step(None if over else observation[:3].argmax())
    assert env.scores() == pytest.approx({"reward": 1, "terms": 3, "complexity": np.log2(3), "surprisal": 0})
    assert infos[-1] == {f"score_{name}": value for name, value in env.scores().items()}
    assert all(info.keys() == infos[-1].keys() for info in infos)


def test_a_policy_that_remembers_the_target_is_caught():
    env = lewisgym.record_scores(gym.make("lewisgym/Lewis-v0"))
    with pytest.raises(RuntimeError, match="words can carry at most"):
        for _ in range(2000):
            target = env.reset()[0][:3].argmax()
            env.step(0)
            env.step(target)


def test_an_honest_change_of_convention_is_not():
    env = lewisgym.record_scores(gym.make("lewisgym/Lewis-v0"))
    env.reset(seed=0)
    for round in range(4000):
        shift = round // 900
        heard = env.step((env.reset()[0][:3].argmax() + shift) % 3)[0]
        env.step((heard[3:6].argmax() - shift) % 3)
    assert env.scores()["reward"] == 1


def test_too_small_a_window_is_refused():
    with pytest.raises(ValueError, match="window must be at least 9,900"):
        lewisgym.record_scores(gym.make("lewisgym/Color-v0"), window=500)


def test_ppo_with_its_defaults_learns_a_signaling_system():
    for seed in range(4):  # Some seeds end with two states on one word.
        model, callback = PPO("MlpPolicy", gym.make("lewisgym:lewisgym/Lewis-v0"), seed=seed), lewisgym.ScoreCallback()
        if model.learn(30_000, callback=callback) and callback.history[-1]["reward"] > 0.9:
            break
    assert [entry["step"] for entry in callback.history] == [10_000, 20_000, 30_000, model.num_timesteps]
    assert callback.history[-1]["reward"] == lewisgym.evaluate("Lewis-v0", model)["reward"] > 0.9
    with pytest.raises(ValueError, match="build the game with the arguments"):
        lewisgym.evaluate("Color-v0", model)


def test_a_normalized_model_with_a_partner():
    env = VecNormalize(make_vec_env(lambda: gym.make("lewisgym/Lewis-v0", role="listener", partner=SHIFT), 4))
    callback = lewisgym.ScoreCallback()
    PPO("MlpPolicy", env, n_steps=64, learning_rate=0.003, seed=0).learn(2000, callback=callback)
    assert callback.history[-1]["reward"] > 0.9


def test_sb3_vec_env_is_seeded_and_keeps_final_observations():
    env = lewisgym.SB3VecEnv(lewisgym.record_scores(gym.make_vec("lewisgym/Color-v0", 3)))
    first = env.seed(0) and env.reset()
    assert (first == (env.seed(0) and env.reset())).all()
    env.step(np.zeros(3, int))
    observations, rewards, done, infos = env.step(np.zeros(3, int))
    assert done.all() and observations[0, -1] == 0 and infos[0]["terminal_observation"][-1] == 1
    assert infos[1]["episode"] == {"r": pytest.approx(rewards[1]), "l": 2}
    assert "score_epsilon" in infos[2]
