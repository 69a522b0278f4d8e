"""What the trainers of the two pure-exploration games share."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym.baselines.task import Agent, OutsideTrainer, Task
from lewisgym.baselines.trainer import Block
from lewisgym.envs.exploration import StudyEnv


def runs(game: Any, block: Block) -> Iterator[tuple[Any, int, int]]:
    """Each wanted seed's instance, and unrelated seeds for its noise and for its agent."""
    for done, seed in enumerate(block.wanted, 1):
        noise_seed, agent_seed = np.random.SeedSequence(seed).generate_state(2).tolist()
        yield game.for_seed(seed), noise_seed, agent_seed
        block.report(done / len(block.wanted))


@dataclass(frozen=True, kw_only=True)
class SeatedInStudy(OutsideTrainer):
    def seat(self, task: Task, seed: int) -> Any:
        """The agent gets a copy of the task, so nothing that it changes reaches the game."""
        task = copy.deepcopy(task)
        task.action_space.seed(seed)
        return self.agent(task, seed, **self.options)


def episode(env: StudyEnv, agent: Agent, seed: int) -> Iterator[int]:
    """Play one episode, and give the number of steps after each."""
    observation, _ = env.reset(seed=seed)
    while env.running:
        action = agent.act(observation)
        following, reward, _, _, info = env.step(action)
        agent.learn(observation, action, float(reward), info)
        observation = following
        yield env.steps
