import hashlib

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
import torch
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test

import lewisgym
from lewisgym.arrays import to_numpy
from lewisgym.experiments.pictures import message as pictures

ID = "lewisgym/Message-v0"
SMALL = {"n_values": [3, 3], "n_symbols": 3, "max_length": 2}
FEATURES = np.random.default_rng(0).normal(size=(20, 3))
VARIANTS = [
    {"n_values": [2, 7], "variable_length": True, "symbol_noise": 0.2, "length_cost": 0.1},
    {"features": FEATURES, "context_size": 3},
]


class Speller:
    """Both roles of `SMALL` see two one-hot blocks, and say which places are set."""

    def __init__(self, task=None, seed=None):
        pass

    def act(self, observation):
        return observation[:6].reshape(2, 3).argmax(1)

    def learn(self, observation, action, reward, info):
        pass


class Tabular(Speller):
    """Optimistic values for whole actions of `SMALL`."""

    def __init__(self, task, seed):
        self.values, self.rng = {}, np.random.default_rng(seed)

    def row(self, observation):
        return self.values.setdefault(observation.tobytes(), 1 + self.rng.random(9) / 100)

    def act(self, observation):
        return np.array(divmod(self.row(observation).argmax(), 3))

    def learn(self, observation, action, reward, info):
        self.row(observation)[action @ [3, 1]] += 0.2 * (reward - self.row(observation)[action @ [3, 1]])

    def probabilities(self, observations):
        return np.eye(3)[[self.act(seen) for seen in observations]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("arguments", VARIANTS)
def test_the_libraries_checkers(arguments):
    game = lewisgym.game(ID, **arguments)
    language = np.random.default_rng(0).integers(10, size=(game.n_meanings, 4))
    for own in ({}, {"role": "speaker", "partner": language}, {"role": "listener", "partner": language}):
        check_env(gym.make(ID, **arguments, **own).unwrapped)
        for device in (None, "cpu"):
            copies = lewisgym.record_scores(
                gym.make_vec(ID, 50, device=device, render_mode="ansi", **arguments, **own), 100
            )
            copies.reset(seed=0)
            for _ in range(4):
                assert to_numpy(copies.step(copies.action_space.sample())[0]) in copies.observation_space
            assert 0 <= copies.scores()["success"] < 0.7
            assert all("target" in line for line in copies.render())
    for own in ({"shared_spaces": True}, {"n_speakers": 2, "n_listeners": 3}):
        api_test(pettingzoo.make("aec", ID, **arguments, **own), 10)
        parallel_api_test(pettingzoo.make("parallel", ID, **arguments, **own), 10)


def test_golden_trajectory_and_rendering():
    env, moves = pettingzoo.make("aec", ID, render_mode="ansi", variable_length=True, length_cost=0.1), []
    env.reset(seed=1)
    for action in ([3, 1, 10, 2], [2, 2, 0]):
        moves.append(env.last()[0].nonzero()[0].tolist())
        env.step(action)
    assert moves[1] == [3, 11, 40]
    assert env.render() == "target 2 2 4 -> message [3 1] -> guess 2 2 0, reward 0.467"
    both, played = gym.make(ID, render_mode="rgb_array", context_size=3, symbol_noise=0.3), []
    both.reset(seed=1)
    for _ in range(5):
        played += [both.step([1, 2, 3, 4, 0])[0].tolist(), both.step([1, 2, 3, 4, 0])[1], both.reset()[0].tolist()]
    assert hashlib.sha256(repr(played).encode()).hexdigest()[:12] == "68da92ae1c05"
    assert both.render().shape == (6 * 64, 408, 3)


@pytest.mark.parametrize(
    ("action", "line"),
    [([0, 0, 0, 10], "entry 3 of the speaker's action .* 0 to 9, not 10"), ([0], "shape"), ([0.5] * 4, "whole")],
)
def test_bad_actions(action, line):
    env = pettingzoo.make("aec", ID)
    env.reset(seed=0)
    with pytest.raises((TypeError, ValueError), match=line):
        env.step(action)
    assert env.agent_selection == "speaker_0"


@pytest.mark.parametrize("context_size", [None, 4])
@pytest.mark.parametrize("copies", [1, 64])
def test_memory_is_noticed_and_honest_talk_is_not_taken_for_it(context_size, copies):
    def play(remembers):
        env = gym.make_vec(ID, copies, "sync" if copies == 1 else None, context_size=context_size)
        seen, rng = env.reset(seed=0)[0], np.random.default_rng(0)
        for _ in range((8000 if remembers else 2200) // copies):
            target, said = seen[:, :15].reshape(-1, 3, 5).argmax(-1), np.zeros(env.action_space.shape, int)
            said[:, :3] = rng.integers(10, size=(copies, 3)) if remembers else target
            seen = env.step(said)[0]
            meant = target if remembers else seen[:, 15:45].reshape(-1, 3, 10).argmax(-1)
            shown = seen[:, 55:-3].reshape(copies, -1, 3, 5).argmax(-1)
            said[:, 4:] = (shown == meant[:, None]).all(-1).argmax(1)[:, None] if context_size else meant
            seen, rewards, *_ = env.step(said)
            assert (rewards == 1).all()
            seen = env.reset()[0] if copies == 1 else seen

    play(remembers=False)
    with pytest.raises(RuntimeError, match="policy with memory"):
        play(remembers=True)


def test_a_silent_speaker_with_memory_is_stopped_in_one_large_batch():
    env = gym.make_vec(ID, 2000)
    target = env.reset(seed=0)[0][:, :15].reshape(-1, 3, 5).argmax(-1)
    actions = np.hstack([np.zeros((2000, 4), int), target])
    env.step(actions)
    with pytest.raises(RuntimeError, match="policy with memory"):
        env.step(actions)


def test_every_kind_of_player_is_scored():
    game, module = lewisgym.game(ID, **SMALL), torch.nn.Linear(7, 6, bias=False)
    module.weight.data = torch.eye(6, 7)
    for player in (
        module,
        Speller(),
        lambda seen: seen[:, :6].reshape(-1, 2, 3),
        lambda s: np.array([*map(Speller().act, s)]),
    ):
        scores = lewisgym.evaluate(game, player, player)
        assert [scores[name] for name in ("success", "holdout_success", "topsim", "posdis")] == pytest.approx([1] * 4)
    env = lewisgym.record_scores(gym.make(ID, role="listener", partner=module, holdout=0, **SMALL), 100)
    assert lewisgym.evaluate(env, module)["success"] == 1
    for seed in range(100):
        env.step(Speller().act(env.reset(seed=seed)[0]))
    assert env.scores() == pytest.approx({**dict.fromkeys(env.scores(), 1), "mean_length": 2, "ambiguity": 0})


def test_probabilities_must_describe_the_play():
    class Boastful(Speller):
        def act(self, observation):
            return np.zeros(2, int)

        def probabilities(self, observations):
            return observations[:, :6]

    with pytest.raises(ValueError, match="contradict"):
        lewisgym.evaluate(lewisgym.game(ID, **SMALL), Boastful())


def test_users_classes_learn_and_an_agreed_code_is_relabeled_away(tmp_path):
    arguments = {**SMALL, "reward": "exact", "need": "zipf", "variable_length": False}
    own = [
        lewisgym.agent(Tabular, rounds=1500, relabeled=True),
        lewisgym.agent(Speller, rounds=5, relabeled=True),
        "random",
    ]
    results = lewisgym.run(lewisgym.game(ID, **arguments), own, 3, workers=1, out=tmp_path)
    success = results.table.groupby("agent").success.mean()
    assert success["Tabular"] > 0.85
    assert max(success["Speller"], success["random"]) < 0.5
    part = lewisgym.load(tmp_path).parts[0]
    assert len(pictures.structure_over_time(results).axes[0].lines) == 1
    assert lewisgym.evaluate(part.game, part.systems["language"][0])["topsim"] == part.table.topsim[0]


def test_ppo_learns_and_dqn_declines():
    game = lewisgym.game(ID, **SMALL)
    results = lewisgym.run(game, "sb3:PPO", 1, workers=1, agent_kwargs={"steps": 30_000, "n_envs": 64})
    assert results.table.success[0] > 0.6
    assert results.curves.success.iloc[-1] > 0.6
    with pytest.raises(ValueError, match=r"DQN needs .* MultiDiscrete"):
        lewisgym.run(game, "sb3:DQN", 1, workers=1)


def test_a_round_is_played_by_a_random_pair_of_the_population():
    env, pairs = pettingzoo.make("parallel", ID, n_speakers=2, n_listeners=3, **SMALL), set()
    for seed in range(40):
        seen, moved = env.reset(seed=seed)[0], []
        while env.agents:
            moved += [agent for agent in seen if seen[agent][-1] == 1]
            seen, rewards, *_ = env.step({agent: Speller().act(seen[agent]) for agent in seen})
        assert rewards == {agent: float(agent in moved) for agent in env.possible_agents}
        pairs.add(tuple(moved))
    assert pairs == {(f"speaker_{i}", f"listener_{j}") for i in range(2) for j in range(3)}
    scores = lewisgym.evaluate(env, dict.fromkeys(env.possible_agents, Speller()))
    assert (scores["cross_play"], scores["synchronization"]) == (1, 1)
    for make in (gym.make, gym.make_vec):
        with pytest.raises(ValueError, match="only the PettingZoo views"):
            make("lewisgym/Color-v0", n_speakers=2)


def test_population_scores():
    game = lewisgym.game(ID, n_speakers=2, n_listeners=2, holdout=0, **SMALL)
    both = [game.attributes, game.attributes[:, ::-1]]
    scores = lewisgym.evaluate(game, both, both)
    assert [scores[name] for name in ("success", "cross_play", "synchronization")] == pytest.approx(
        [2 / 3, 1 / 3, 1 / 3]
    )
    with pytest.raises(ValueError, match="n_speakers=2"):
        lewisgym.evaluate(game, both * 2)
    both = [np.eye(3), np.eye(3)[[0, 2, 1]]]
    scores = lewisgym.evaluate(lewisgym.game("Lewis-v0", n_speakers=2, n_listeners=2), both, both)
    assert [scores[name] for name in ("reward", "cross_play", "synchronization")] == pytest.approx(
        [2 / 3, 1 / 3, 1 / 3]
    )


def test_a_population_agrees_on_single_words():
    game = lewisgym.game("Lewis-v0", n_speakers=3, n_listeners=2)
    results = lewisgym.run(game, "roth-erev", 2, rounds=6000, workers=1)
    assert results.table.cross_play.mean() > 0.55
    assert results.table.synchronization.mean() > 0.65
    assert results.curves.reward.iloc[-1] == pytest.approx(results.table.reward.iloc[-1], abs=0.15)
    assert results.systems["speakers"].shape == (2, 3, 3, 3)
    for agent in ("replicator", "sb3:PPO"):
        with pytest.raises(lewisgym.Unsuited, match="trains one pair"):
            lewisgym.run(game, agent, 1, workers=1)
