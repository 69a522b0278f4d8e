"""Urn learning in a signaling game (Roth and Erev 1995)."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.signaling import SignalingTask
from lewisgym.baselines.trainer import Unsuited
from lewisgym.baselines.urns import draw_from

LIGHTEST, HEAVIEST = 1e-12, 1e12
"""Punishment and forgetting leave the first of these of a weight, so that no urn is ever empty."""


@accelerated("kernels.roth_erev:train")
class RothErev:
    """Draws from an urn in proportion to its weights, and adds the reward to the weight of what it drew.

    `weights` is (urns, choices): a speaker has an urn of words for each meaning, and a listener an urn of guesses
    for each word.

    Args:
        initial_weight: The weight that every choice starts with. With many meanings, a smaller one learns sooner.
        forgetting: The share of its weights that an urn loses each time it is drawn from.
        punishment: What the worst reward takes from a weight. Better rewards take less, and the best nothing.
    """

    default_rounds = 1_000_000

    def __init__(
        self,
        task: SignalingTask,
        seed: int,
        initial_weight: float = 1.0,
        forgetting: float = 0.0,
        punishment: float = 0.0,
    ) -> None:
        if not isinstance(task, SignalingTask):
            raise Unsuited("RothErev plays only signaling games such as Lewis-v0")
        self.task, self.rng = task, np.random.default_rng(seed)
        self.forgetting = checks.real("forgetting", forgetting, high=1)
        self.punishment = checks.real("punishment", punishment, high=HEAVIEST)
        initial_weight = checks.real("initial_weight", initial_weight, LIGHTEST, HEAVIEST)
        actions: Any = task.action_space
        self.weights = np.full((len(task.cues), actions.shape[0] if actions.shape else actions.n), initial_weight)
        self._urns = {cue.tobytes(): urn for urn, cue in reversed(list(enumerate(task.cues)))}

    def urn(self, observation: np.ndarray) -> int:
        """Return the first of the meanings, or of the words, that are nearest to what is observed."""
        if (exact := self._urns.get(observation.tobytes())) is not None:
            return exact
        return int((((self.task.cues - observation) * self.task.units) ** 2).sum(1).argmin())

    def chances(self, weights: np.ndarray) -> np.ndarray:
        """Turn (..., choices) weights into probabilities."""
        return weights / weights.sum(-1, keepdims=True)

    def reinforcement(self, reward: float) -> float:
        """Return what a reward adds to a weight. Where rewards can be negative, they count from the lowest."""
        worst, best = self.task.reward_range
        shortfall = (best - reward) / (best - worst) if best > worst else 0
        return reward - min(worst, 0) - self.punishment * shortfall

    def update(self, weights: np.ndarray, choice: int, reward: float) -> None:
        """Change, in place, the (choices,) weights of the urn that was drawn from."""
        weights *= 1 - self.forgetting
        weights[choice] += self.reinforcement(reward)
        np.maximum(weights, LIGHTEST, out=weights)

    def act(self, observation: np.ndarray) -> Any:
        weights = self.weights[self.urn(observation)]
        choice = draw_from(self.chances(weights), self.rng)
        # The continuous channel takes a word's one-hot vector.
        return np.eye(1, len(weights), choice, np.float32)[0] if self.task.action_space.shape else choice

    def learn(self, observation: np.ndarray, action: Any, reward: float, info: dict[str, Any]) -> None:
        choice = action.argmax() if self.task.action_space.shape else action
        self.update(self.weights[self.urn(observation)], choice, reward)

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        """Return the (observations, choices) chances of what `act` does."""
        return self.chances(self.weights[[self.urn(observation) for observation in observations]])
