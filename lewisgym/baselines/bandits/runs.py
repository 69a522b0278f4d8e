"""What the trainers share, so that under one seed every agent meets the same instance and is scored alike."""

from collections.abc import Sequence

import numpy as np

from lewisgym.baselines.trainer import Outcome, split_seed
from lewisgym.games.bandits import Bandit, RegretGame
from lewisgym.metrics.regret import cluster_term, lai_robbins


def run_seeds(seed: int) -> list[int]:
    """A run's seed for `reset`, and an unrelated one for its agent."""
    return split_seed(seed)


def outcome(game: RegretGame, steps: Sequence[int] | np.ndarray, regret: Sequence[float] | np.ndarray) -> Outcome:
    """From the regret so far at each of `steps`. The arrays are this instance's coefficients of ln T."""
    terms = {}
    if isinstance(game, Bandit):
        means, tree, sigma = game.means, game.tree, game.sigma
        terms = {
            "lai_robbins": np.array(lai_robbins(means, sigma)),
            "cluster_term": np.array(np.nan if tree.is_flat else cluster_term(means, tree.clusters, sigma)),
        }
    return Outcome({"regret": float(regret[-1])}, terms, {"step": np.asarray(steps), "regret": np.asarray(regret)})
