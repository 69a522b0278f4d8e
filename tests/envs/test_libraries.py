"""Other libraries' wrappers and adapters report what was played."""

from inspect import signature

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import vector as wrappers
from stable_baselines3 import A2C
from stable_baselines3.common.vec_env import VecNormalize

import lewisgym
from lewisgym import registry
from lewisgym.envs import same_step
from lewisgym.envs.views import vector_view
from lewisgym.games.signaling import SignalingGame

SHORT = {id: {"horizon": 6} for id in registry.GAMES if "horizon" in signature(registry.builder(id)[1]).parameters}
SAME_STEP = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": "SameStep"}}
VECTORS = [
    *((id, SHORT.get(id, {})) for id in registry.GAMES),
    ("Lewis-v0", {"role": "listener", "partner": np.eye(3)}),
    ("Lewis-v0", {"role": "listener", "partner": np.eye(3), "autoreset_mode": "NextStep"}),
    ("Bandit-v0", {"horizon": 4, **SAME_STEP}),
]


def steps_of(env, count=30):
    env.reset(seed=0)
    env.action_space.seed(0)
    return [env.step(env.action_space.sample()) for _ in range(count)]


@pytest.mark.parametrize(("id", "arguments"), VECTORS)
def test_gymnasium_records_the_true_returns(id, arguments):
    env = wrappers.RecordEpisodeStatistics(gym.make_vec(f"lewisgym/{id}", 3, **arguments), buffer_length=1000)
    skips = env.metadata["autoreset_mode"].value == "NextStep"
    earned, lengths, returns = np.zeros(3), np.zeros(3), []
    for _, rewards, terminated, truncated, info in steps_of(env):
        earned, lengths, done = earned + rewards, lengths + 1, terminated | truncated
        if done.any():
            assert info["episode"]["r"][done] == pytest.approx(earned[done])
            assert (info["episode"]["l"] == lengths)[done].all()
        returns += earned[done].tolist()
        earned[done], lengths[done] = 0, -skips
    assert returns and list(env.return_queue) == pytest.approx(returns)


@pytest.mark.parametrize("id", ["Lewis-v0", "Bandit-v0"])
def test_gymnasium_normalizes_by_every_reward(id):
    arguments = {"horizon": 1} if id in SHORT else {"role": "listener", "partner": np.eye(3)}
    rewards = [step[1] for step in steps_of(gym.make_vec(f"lewisgym/{id}", 8, **arguments))]
    steps_of(env := wrappers.NormalizeReward(gym.make_vec(f"lewisgym/{id}", 8, **arguments)))
    assert (env.return_rms.count, env.return_rms.var) == pytest.approx((240, np.var(rewards)), rel=1e-3)


def test_a_wrapper_that_ignores_same_step_autoreset_is_mended_only_over_our_games(monkeypatch):
    class Older(wrappers.RecordEpisodeStatistics):
        def __init__(self, env):
            super().__init__(env)
            self._autoreset_mode = gym.vector.AutoresetMode.NEXT_STEP

    def lengths(id, **arguments):
        steps_of(env := Older(gym.make_vec(id, 1, **arguments)), 9)
        return list(env.length_queue)

    for name in same_step.LEFT_OVER:
        monkeypatch.setattr(getattr(wrappers, name), "step", getattr(wrappers, name).step)
    monkeypatch.setattr(gym, "__version__", "1.2.2")
    same_step.mend_older_wrappers()
    assert lengths("lewisgym/Bandit-v0", horizon=3) == [3, 3, 3]
    assert lengths("CartPole-v1", max_episode_steps=3, **SAME_STEP) == [3, 2, 2]


@pytest.mark.parametrize(("id", "arguments"), VECTORS)
def test_sb3_sees_whole_episodes_and_no_reset_steps(id, arguments):
    env = lewisgym.SB3VecEnv(gym.make_vec(f"lewisgym/{id}", 3, **arguments))
    env.seed(0)
    env.action_space.seed(0)
    env.reset()
    earned, lengths = np.zeros(3), []
    for _ in range(24):
        _, rewards, done, infos = env.step(np.array([env.action_space.sample() for _ in range(3)]))
        earned += rewards
        for copy in np.flatnonzero(done):
            assert infos[copy]["episode"]["r"] == pytest.approx(earned[copy], abs=1e-5)
            assert infos[copy]["terminal_observation"] in env.observation_space
            lengths.append(infos[copy]["episode"]["l"])
        earned[done] = 0
    # A step spent on a reset would make an episode longer than its horizon, or a round's length odd.
    longest = 1 if "role" in arguments else arguments.get("horizon")
    assert 0 < max(lengths) <= longest if longest else lengths and not np.any(np.array(lengths) % 2)
    assert type(env.get_attr("game", 1)[0]) is type(lewisgym.game(id))


@pytest.mark.parametrize("mode", ["SameStep", "NextStep", "Disabled"])
def test_an_episodes_last_info_reaches_sb3(mode):
    view = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    copies = gym.make_vec("lewisgym/Bandit-v0", 2, wrappers=[lewisgym.record_scores], means=[0, 1], horizon=3, **view)
    env = lewisgym.SB3VecEnv(copies)
    env.reset()
    regrets = [[info["score_regret"] for info in env.step(np.array([0, 1]))[3]] for _ in range(5)]
    assert regrets == [[1, 0], [2, 0], [3, 0], [1, 0], [2, 0]]


@pytest.mark.parametrize("id", registry.GAMES)
def test_the_callback_scores_every_game_and_leaves_training_alone(id):
    def trained(callback):
        env = lewisgym.SB3VecEnv(gym.make_vec(f"lewisgym/{id}", 2, **SHORT.get(id, {})))
        return A2C("MlpPolicy", env, seed=0).learn(20, callback=callback).policy.parameters_to_vector()

    callback = lewisgym.ScoreCallback(every=10)
    assert (trained(callback) == trained(None)).all()
    assert [entry.pop("step") for entry in callback.history] == [10, 20]
    assert np.isfinite(list(callback.history[-1].values())).any()


def test_the_callback_shows_a_bandit_models_regret_fall():
    env = VecNormalize(lewisgym.SB3VecEnv(gym.make_vec("lewisgym/Bandit-v0", 8, means=[0, 1], horizon=50)))
    callback = lewisgym.ScoreCallback(every=1600)
    model = A2C("MlpPolicy", env, gamma=0, learning_rate=0.01, n_steps=200, seed=0)
    model.learn(4800, callback=callback)
    assert callback.history[0]["regret"] > 15 and callback.history[-1]["regret"] < 5


@pytest.mark.parametrize("id", registry.GAMES)
def test_torchrl_plays_every_game(id):
    from torchrl.envs import GymEnv, GymWrapper

    envs = [GymEnv(f"lewisgym/{id}", categorical_action_encoding=True, **SHORT.get(id, {}))]
    if registry.GAMES[id].family.vector:
        for wrap in (lambda env: env, lewisgym.record_scores):
            copies = wrap(gym.make_vec(f"lewisgym/{id}", 3, **SHORT.get(id, {})))
            envs.append(GymWrapper(copies, categorical_action_encoding=True))
    for env in envs:
        env.set_seed(0)
        done = env.rollout(12, break_when_any_done=False)["next", "done"]
        assert done.sum(-2).min() >= 2


def test_a_games_own_pay_reaches_the_vector_view_and_its_scores():
    class Costly(SignalingGame):
        def pay(self, rounds, guess):
            return super().pay(rounds, guess) - 0.25 * guess

    env = lewisgym.record_scores(vector_view(Costly(np.array([0.0, 1]), np.eye(2), np.eye(2), 2), 100), window=100)
    env.reset(seed=0)
    env.step(np.ones(100, int))
    assert (env.step(np.ones(100, int))[1] == 0.75).all() and env.scores()["reward"] == 0.75
