"""Users' batched NumPy bandit agents through `lewisgym.run`, beside the same agents in a bare NumPy loop."""

import functools
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np
from gymnasium import spaces

import lewisgym
from benchmarks import Row, seconds

RUNS = 64


class Counting:
    batched = True

    def __init__(self, task: Any, seed: int) -> None:
        self.rng, self.runs, self.pulls = np.random.default_rng(seed), np.arange(task.n_runs), 0
        self.counts, self.sums = np.zeros((2, task.n_runs, task.action_space.n))

    def learn(self, observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, info: dict) -> None:
        self.counts[self.runs, actions] += 1
        self.sums[self.runs, actions] += rewards
        self.pulls += 1


class UCB(Counting):
    def act(self, observations: np.ndarray) -> np.ndarray:
        counts = self.counts + 1e-9
        return (self.sums / counts + np.sqrt(2 * np.log(self.pulls + 2) / counts)).argmax(1)


class EpsilonGreedy(Counting):
    def act(self, observations: np.ndarray) -> np.ndarray:
        n_runs, n_arms = self.counts.shape
        best = (self.sums / np.maximum(self.counts, 1)).argmax(1)
        return np.where(self.rng.random(n_runs) < 0.1, self.rng.integers(n_arms, size=n_runs), best)


class Thompson(Counting):
    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.rng.beta(1 + self.sums, 1 + self.counts - self.sums).argmax(1)


class KLUCB(Counting):
    def act(self, observations: np.ndarray) -> np.ndarray:
        counts = np.maximum(self.counts, 1e-9)
        means, allowed = (self.sums / counts).clip(1e-6, 1 - 1e-6), np.log(self.pulls + 2) / counts
        low, high = means, np.ones_like(means)
        for _ in range(10):
            middle = (low + high) / 2
            inside = means * np.log(means / middle) + (1 - means) * np.log((1 - means) / (1 - middle)) < allowed
            low, high = np.where(inside, middle, low), np.where(inside, high, middle)
        return low.argmax(1)


class LinUCB:
    batched = True

    def __init__(self, task: Any, seed: int) -> None:
        shape, self.runs = (task.n_runs, task.action_space.n), np.arange(task.n_runs)
        self.inverses = np.tile(np.eye(task.n_features), (*shape, 1, 1))
        self.targets = np.zeros((*shape, task.n_features))

    def act(self, observations: np.ndarray) -> np.ndarray:
        leaning = np.einsum("raij,rj->rai", self.inverses, observations)
        return ((leaning * self.targets).sum(2) + np.sqrt((leaning * observations[:, None]).sum(2))).argmax(1)

    def learn(self, observations: np.ndarray, actions: np.ndarray, rewards: np.ndarray, info: dict) -> None:
        leaning = np.einsum("rij,rj->ri", self.inverses[self.runs, actions], observations)
        scaled = leaning / (1 + (leaning * observations).sum(1, keepdims=True))
        self.inverses[self.runs, actions] -= leaning[:, :, None] * scaled[:, None]
        self.targets[self.runs, actions] += rewards[:, None] * observations


def bare_loop(kind: type, n_arms: int, horizon: int) -> np.ndarray:
    rng, runs, blank = np.random.default_rng(0), np.arange(RUNS), np.ones((RUNS, 2), np.float32)
    means, regret = rng.random((RUNS, n_arms)), np.zeros(RUNS)
    agent, best = kind(SimpleNamespace(n_runs=RUNS, action_space=spaces.Discrete(n_arms)), 0), means.max(1)
    for _ in range(horizon):
        arms = agent.act(blank)
        played = means[runs, arms]
        agent.learn(blank, arms, (rng.random(RUNS) < played).astype(float), {})
        regret += best - played
    return regret


def bare_contextual_loop(kind: type, n_arms: int, horizon: int) -> np.ndarray:
    rng, runs = np.random.default_rng(0), np.arange(RUNS)
    weights, regret = rng.standard_normal((RUNS, n_arms, 5)), np.zeros(RUNS)
    agent = kind(SimpleNamespace(n_runs=RUNS, action_space=spaces.Discrete(n_arms), n_features=5), 0)
    for _ in range(horizon):
        contexts = rng.standard_normal((RUNS, 5)).astype(np.float32)
        arms, means = agent.act(contexts), np.einsum("raf,rf->ra", weights, contexts)
        played = means[runs, arms]
        agent.learn(contexts, arms, 2 * played * rng.random(RUNS), {})
        regret += means.max(1) - played
    return regret


CASES = [
    (UCB, "Bandit-v0", bare_loop, 10, 1000),
    (UCB, "Bandit-v0", bare_loop, 10, 20_000),
    (EpsilonGreedy, "Bandit-v0", bare_loop, 10, 20_000),
    (Thompson, "Bandit-v0", bare_loop, 10, 5000),
    (KLUCB, "Bandit-v0", bare_loop, 10, 1000),
    (UCB, "Bandit-v0", bare_loop, 1000, 2000),
    (LinUCB, "ContextualBandit-v0", bare_contextual_loop, 20, 2000),
]


def rows() -> Iterator[Row]:
    for kind, id, loop, n_arms, horizon in CASES:
        arguments, pulls = {"n_arms": n_arms, "horizon": horizon}, RUNS * horizon
        ours = seconds(functools.partial(lewisgym.run, id, kind, RUNS, arguments, workers=1, progress=False), pulls)
        bare = seconds(functools.partial(loop, kind, n_arms, horizon), pulls)
        work = f"A pull of a batched {kind.__name__}, {n_arms:,} arms, horizon {horizon:,}"
        yield Row(work, ours, "The same in a bare NumPy loop, 64 runs", bare, 0.8)
