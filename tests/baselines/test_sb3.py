"""Any algorithm with SB3's interface, on built-in games and on a user's own kind."""

from dataclasses import dataclass

import numpy as np
import pytest
from gymnasium import spaces
from sb3_contrib import RecurrentPPO
from stable_baselines3 import A2C

import lewisgym
from lewisgym.baselines.sb3 import SB3Agent
from lewisgym.baselines.stepwise import ManyRounds
from lewisgym.envs.episode import Episode
from lewisgym.games.base import Game
from lewisgym.games.numerals import NumeralGame
from lewisgym.registry import Family


class Copying(Episode):
    """One agent picks one of two sides and is paid at once. Another sees the side, and both gain if it follows."""

    def __init__(self, game):
        sights = {"leader_0": spaces.Box(0, 1, (1,)), "follower_0": spaces.Box(0, 1, (2,))}
        super().__init__(game, sights, {"leader_0": spaces.Discrete(2), "follower_0": spaces.Discrete(3)})

    def reset(self):
        self.turn = "leader_0"

    def observe(self):
        return np.ones(1, np.float32) if self.turn == "leader_0" else np.eye(2, dtype=np.float32)[self.side]

    def idle(self, agent):
        return np.zeros(self.observation_spaces[agent].shape, np.float32)

    def step(self, action):
        if self.turn == "leader_0":
            self.side, self.turn = int(action), "follower_0"
            return [("leader_0", 0.5 * self.side, {})]
        self.turn = None
        return [("follower_0", self.game.share * self.side + self.game.fine * (action != self.side), {})]


class Measured(ManyRounds):
    def measure(self, episode, agents):
        return {"right": agents["leader_0"].probabilities(np.ones((1, 1)))[0, 1]}


@dataclass(frozen=True)
class Sides(Game):
    share: float = 0.5
    fine: float = 0.0
    family = Family(Copying, Measured)


def run(game, agent, rounds=None, **arguments):
    return lewisgym.run(game, agent, agent_kwargs=arguments, workers=1, rounds=rounds)


def test_trpo_learns_a_signaling_system():
    assert run("Lewis-v0", "sb3:trpo", steps=16_000).table.reward[0] > 0.6


def test_a_users_class_gets_its_parents_defaults():
    class Mine(A2C):
        pass

    mine, parent = (run("Lewis-v0", agent, steps=1000) for agent in (Mine, "sb3:A2C"))
    assert mine.table.equals(parent.table) and mine.settings["agent_kwargs"]["n_steps"] == 4


def test_a_subclassed_game_keeps_its_defaults():
    class Mine(NumeralGame):
        pass

    assert SB3Agent(algorithm="PPO").for_game(object.__new__(Mine)).options["ent_coef"] == 0.07


def test_memory_is_refused_only_where_it_would_play_several_roles():
    for agent in ("sb3:RecurrentPPO", RecurrentPPO):
        with pytest.raises(lewisgym.Unsuited, match="has memory"):
            run("Lewis-v0", agent)
    assert 0 < run(lewisgym.game("Bandit-v0", means=[0, 1], horizon=70), RecurrentPPO).table.regret[0] < 70


def test_a_users_kind_of_game_is_played_and_measured_as_for_any_agent():
    row = run(Sides(), "sb3:A2C", steps=6000).table.iloc[0]
    assert row.right > 0.9 and row.reward == pytest.approx(0.5, abs=0.05)


def test_one_policy_does_not_play_rivals():
    with pytest.raises(lewisgym.Unsuited, match="pays them differently"):
        run(Sides(share=-0.5), "sb3:A2C")


def test_a_budget_of_rounds_is_never_passed():
    learned = []

    class Counted(A2C):
        def train(self):
            learned.append(self.num_timesteps)
            super().train()

    run("Lewis-v0", Counted, rounds=150)
    assert learned == [128, 256]
    with pytest.raises(ValueError, match="at most 300, the steps in 150 rounds"):
        run("Lewis-v0", "sb3:PPO", rounds=150)
