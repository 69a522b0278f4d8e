"""Rounds of the Lewis game beside OpenSpiel, and the IB curve beside embo."""

from collections.abc import Iterator

import embo
import gymnasium as gym
import numpy as np
import pettingzoo
from open_spiel.python import rl_environment

import lewisgym
from benchmarks import Row, seconds

ROUNDS = 30_000
COPIES = 4096
ACTIONS = np.random.default_rng(0).integers(3, size=(ROUNDS, 2)).tolist()


def open_spiel_rounds() -> None:
    env = rl_environment.Environment("lewis_signaling")
    for word, guess in ACTIONS:
        env.reset()
        env.step([word])
        env.step([guess])


def aec_rounds() -> None:
    env = pettingzoo.make("aec", "lewisgym/Lewis-v0")
    for word, guess in ACTIONS:
        env.reset()
        for agent in env.agent_iter():
            _, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else word if agent == "speaker_0" else guess)


def parallel_rounds() -> None:
    env = pettingzoo.make("parallel", "lewisgym/Lewis-v0")
    for word, guess in ACTIONS:
        env.reset()
        while env.agents:
            env.step({"speaker_0": word, "listener_0": guess})


def gymnasium_rounds() -> None:
    env = gym.make("lewisgym/Lewis-v0")
    for word, guess in ACTIONS:
        env.reset()
        env.step(word)
        env.step(guess)


def rows() -> Iterator[Row]:
    peer = seconds(open_spiel_rounds, ROUNDS)
    for view, rounds in (("AEC", aec_rounds), ("Parallel", parallel_rounds), ("Gymnasium", gymnasium_rounds)):
        yield Row(f"A Lewis round, {view}", seconds(rounds, ROUNDS), "OpenSpiel", peer, 4)

    env = gym.make_vec("lewisgym/Lewis-v0", num_envs=COPIES)
    env.reset(seed=0)
    batches = np.random.default_rng(0).integers(3, size=(1000, COPIES))
    ours = seconds(lambda: [env.step(batch)[1].sum() for batch in batches], batches.size / 2)
    yield Row("A Lewis round, vector of 4,096", ours, "OpenSpiel", peer, 500)

    game = lewisgym.game("Color-v0")
    one_beta = (1, 1.05, game.need, game.need @ game.meanings, game.meanings.T, game.n_meanings, 1, 100)
    peer = seconds(lambda: embo.InformationBottleneck.beta_iter(*one_beta), warm_up=False)
    ours = seconds(lambda: lewisgym.metrics.ib_curve(game.need, game.meanings), warm_up=False)
    yield Row("The whole color IB curve", ours, "embo, one β (1.05), one restart", peer, 1 / 3)
