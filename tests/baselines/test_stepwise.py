"""The one loop for agents with `act` and `learn`, and the wrappers that `run` puts around a game."""

from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest
from gymnasium import spaces
from hypothesis import given
from hypothesis import strategies as st
from pettingzoo.utils import BaseWrapper

import lewisgym
from lewisgym.baselines.accelerators import accelerated, accelerator_of
from lewisgym.baselines.players import Players
from lewisgym.baselines.task import RandomAgent, Task
from lewisgym.envs.episode import Episode
from lewisgym.envs.views import AECView, GymnasiumView, ParallelView
from lewisgym.games.base import Game
from lewisgym.registry import Family

NAMES = ("one_0", "other_0")
SMALL = {
    "Lewis-v0": ({}, {"rounds": 30}),
    "Reference-v0": ({"domain": "numeral", "n_words": 3}, {"rounds": 30}),
    "Naming-v0": ({"n_agents": 2, "n_meanings": 2, "n_signals": 2, "horizon": 30}, {}),
    "MinimalNaming-v0": ({"n_agents": 9, "horizon": 30}, {}),
    "Bandit-v0": ({"horizon": 30}, {}),
    "ContextualBandit-v0": ({"horizon": 30, "n_arms": 5}, {}),
    "ConstrainedBandit-v0": ({"horizon": 30}, {}),
    "Ordering-v0": ({"horizon": 30, "n_items": 5}, {}),
}


class ScriptedEpisode(Episode):
    def __init__(self, game):
        sights = {NAMES[0]: spaces.Box(0, 99, (1,)), NAMES[1]: spaces.Box(0, 99, (2,))}
        super().__init__(game, sights, {NAMES[0]: spaces.Discrete(2), NAMES[1]: spaces.Discrete(3)})

    def reset(self):
        self.moves, self.turn = 0, self.game.script[0][0]

    def observe(self):
        return self.idle(self.turn) + self.moves

    def idle(self, agent):
        return np.ones(self.observation_spaces[agent].shape, np.float32)

    def step(self, action):
        assert action in self.action_spaces[self.turn]
        paid, self.moves = self.game.script[self.moves][1], self.moves + 1
        self.turn = self.game.script[self.moves][0] if self.moves < len(self.game.script) else None
        return [(agent, float(self.moves), {}) for agent in paid]


@dataclass(frozen=True)
class Scripted(Game):
    script: tuple
    """Who moves, and who is then paid."""
    family = Family(ScriptedEpisode)


@st.composite
def scripts(draw):
    script, unpaid = [], set()
    for mover in draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=8)):
        paid = draw(st.sets(st.sampled_from(sorted(unpaid := unpaid | {mover}))))
        script.append((mover, sorted(paid)))
        unpaid -= paid
    return Scripted(tuple(script))


def returns(game):
    return {name: sum(move for move, (_, paid) in enumerate(game.script, 1) if name in paid) for name in NAMES}


class Diary(RandomAgent):
    def __init__(self, task, seed):
        super().__init__(task, seed)
        self.calls, self.earned = "", 0

    def act(self, observation):
        self.calls, self.move = self.calls + "a", (observation, super().act(observation))
        return self.move[1]

    def learn(self, observation, action, reward, info):
        assert observation is self.move[0] and action is self.move[1]
        self.calls, self.earned = self.calls + "l", self.earned + reward

    def end_episode(self):
        self.calls += "e"


def players_of(game):
    episode = ScriptedEpisode(game)
    return Players(episode, dict.fromkeys(NAMES, Diary), lambda name: Task(None, episode.action_spaces[name], 1), 0)


@given(scripts())
def test_an_agent_learns_once_from_each_move_and_gets_all_its_pay(game):
    players = players_of(game)
    players.play_episode()
    players.play_episode()
    for name, agent in players.agents.items():
        moves = [mover for mover, _ in game.script].count(name)
        assert agent.calls == 2 * ("al" * moves + "e" * bool(moves))
        assert agent.earned == 2 * returns(game)[name]


@given(scripts(), st.booleans())
def test_every_view_of_any_episode_gives_the_same_returns(game, shared):
    aec, parallel = AECView(game, shared), ParallelView(game, shared)
    aec.reset(seed=0)
    parallel.reset(seed=0)
    by_turns, together = dict.fromkeys(NAMES, 0), dict.fromkeys(NAMES, 0)
    for name in aec.agent_iter():
        observation, reward, terminated, _, _ = aec.last()
        assert observation in aec.observation_space(name) and aec.state() in aec.state_space
        by_turns[name] += reward
        aec.step(None if terminated else aec.action_space(name).n - 1)
    while parallel.agents:
        together = {name: together[name] + paid for name, paid in parallel.step(dict.fromkeys(NAMES, 0))[1].items()}
    assert by_turns == together == returns(game)

    name, partner = game.script[0][0], RandomAgent(Task(None, spaces.Discrete(2), 1), 0)
    alone = GymnasiumView(game, name.removesuffix("_0"), partner, shared)
    alone.reset(seed=0)
    assert sum(alone.step(0)[1] for mover, _ in game.script if mover == name) == returns(game)[name]
    assert alone.episode.turn is None


def test_a_second_payment_for_one_move_is_not_dropped():
    with pytest.raises(ValueError, match="pays one_0 twice for one move"):
        players_of(Scripted(((NAMES[0], NAMES[:1]), (NAMES[1], NAMES)))).play_episode()


@pytest.mark.parametrize("id", SMALL)
def test_every_game_ends_its_episodes_and_copies_the_arguments(id):
    agents = []

    class Keeper(Diary):
        def __init__(self, task, seed, memory):
            super().__init__(task, seed)
            assert memory == []
            memory.append(seed)
            agents.append(self)

        def learn(self, *feedback):
            self.calls += "l"

    game, arguments = SMALL[id]
    lewisgym.run(id, Keeper, 2, game, {**arguments, "memory": []}, workers=1)
    assert any(agent.calls for agent in agents)
    assert all("ale" in agent.calls for agent in agents if agent.calls)


class Doubled(BaseWrapper):
    @property
    def rewards(self):
        return {agent: 2 * reward for agent, reward in self.env.rewards.items()}


def times(factor):
    def wrap(env):
        if isinstance(env, pettingzoo.AECEnv):
            return Doubled(env) if factor == 2 else env
        return gym.wrappers.TransformReward(env, lambda reward: factor * reward)

    return wrap


@pytest.mark.parametrize("id", SMALL)
def test_wrappers_change_what_is_paid_and_not_the_games_chance(id):
    game, arguments = SMALL[id]
    bare, same, doubled = (
        lewisgym.run(id, RandomAgent, 2, game, arguments, workers=1, wrappers=wrappers).table
        for wrappers in ([], [times(1)], [times(2)])
    )
    assert same.drop(columns="received_reward").equals(bare)
    assert doubled.received_reward.tolist() == pytest.approx((2 * same.received_reward).tolist())
    assert same.received_reward.any() or id == "MinimalNaming-v0"


def test_regret_counts_the_arms_that_were_really_pulled():
    def only_the_worst(env):
        return gym.wrappers.TransformAction(env, lambda action: 0, spaces.Discrete(7))

    table = lewisgym.run("Bandit-v0", RandomAgent, 1, {"means": [0, 1], "horizon": 50}, wrappers=[only_the_worst]).table
    assert (table.regret[0], table.received_reward[0]) == (50, 0)


@pytest.mark.parametrize(
    ("id", "agent", "wrappers", "message"),
    [
        ("Bandit-v0", RandomAgent, times(1), "wrappers must be a list"),
        ("Bandit-v0", RandomAgent, [lambda env: None], "take and return this game's Gymnasium environment"),
        ("Lewis-v0", RandomAgent, [gym.wrappers.RecordEpisodeStatistics], "this game's PettingZoo AEC environment"),
        ("Bandit-v0", RandomAgent, [lambda env: gym.wrappers.TimeLimit(env, 5)], "a wrapper ended the episode"),
        ("Lewis-v0", "replicator", [times(1)], "wrappers"),
    ],
)
def test_wrappers_that_cannot_serve_are_refused(id, agent, wrappers, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lewisgym.run(id, agent, wrappers=wrappers, workers=1)


def test_an_accelerator_serves_only_the_unchanged_class(monkeypatch):
    @accelerated("trainer:checkpoints")
    class Definition(Diary):
        pass

    class Child(Definition):
        pass

    assert accelerator_of(Definition) is not None and accelerator_of(Child) is None
    monkeypatch.setattr(Diary, "act", lambda self, observation: 0)
    assert accelerator_of(Definition) is None
