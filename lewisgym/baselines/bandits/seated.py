"""Users' own agents in a bandit."""

from dataclasses import dataclass

import numpy as np

from lewisgym.baselines.bandits.runs import outcome, run_seeds
from lewisgym.baselines.task import OutsideTrainer, Task
from lewisgym.baselines.trainer import Block, Outcome, checkpoints
from lewisgym.envs.bandits.single import BanditEnv
from lewisgym.games.bandits import RegretGame
from lewisgym.games.trees import Tree


@dataclass(frozen=True)
class BanditTask(Task):
    tree: Tree
    """Over the arms. Without clusters, they are all under the root."""
    distribution: str
    """Of rewards: "bernoulli", "gaussian", or in the contextual game "uniform"."""
    sigma: float | None
    """The standard deviation of Gaussian rewards, and None for others."""
    n_features: int | None
    """The length of a context, in a game that has them."""

    @property
    def clusters(self) -> np.ndarray:
        """(arms,) the number of each arm's cluster in the tree's first split."""
        return self.tree.clusters


@dataclass(frozen=True, kw_only=True)
class SeatedBandit(OutsideTrainer):
    def train(self, game: RegretGame, block: Block) -> list[Outcome]:
        game, (noise_seed, agent_seed) = game.for_seed(block.seeds.start), run_seeds(block.seeds.start)
        env = BanditEnv(game)
        env.action_space.seed(agent_seed)
        known = game.tree, game.distribution, game.sigma, game.n_features
        task = BanditTask(env.observation_space, env.action_space, game.horizon, *known)
        agent = self.agent(task, agent_seed, **self.options)

        observation, _ = env.reset(seed=noise_seed)
        steps, curve, regret = checkpoints(game.horizon), [], 0.0
        for step in steps:
            for _ in range(step - env.pulls):
                arm = agent.act(observation)
                following, reward, _, _, info = env.step(arm)
                agent.learn(observation, arm, reward, info)
                observation, regret = following, regret + env.last_regret()
            curve.append(regret)
            block.report(step / game.horizon)
        return [outcome(game, steps, curve)]
