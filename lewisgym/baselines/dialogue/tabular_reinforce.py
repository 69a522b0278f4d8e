"""REINFORCE with a softmax for each private view and history."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import softmax
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.dialogue.stepwise import DialogueTask
from lewisgym.baselines.trainer import Unsuited
from lewisgym.baselines.urns import draw_from

FIRST_BASELINE, BASELINE_RATE = 0.5, 0.05
ANNEALED_AT = 0.8
"""The entropy bonus falls to 0 at this share of the rounds."""


@accelerated("kernels.tabular_reinforce:train")
class TabularReinforce:
    """Moves each decision of a round by the round's return, less that situation's running mean.

    Args:
        speaker_rate: The step size of a speaker. It is the slower, so that the listener keeps up with it.
        listener_rate: The step size of a listener.
        entropy: The first weight of a bonus for each decision's entropy, in nats.
    """

    default_rounds = 1_000_000

    def __init__(
        self,
        task: DialogueTask,
        seed: int,
        speaker_rate: float = 0.03,
        listener_rate: float = 0.3,
        entropy: float = 0.1,
    ) -> None:
        if not isinstance(task, DialogueTask):
            raise Unsuited("TabularReinforce plays only Dialogue-v0")
        rates = (
            checks.real("speaker_rate", speaker_rate, high=100),
            checks.real("listener_rate", listener_rate, high=100),
        )
        self.task, self.rng, self.rate = task, np.random.default_rng(seed), rates[task.role == "listener"]
        self.entropy, self.rounds = checks.real("entropy", entropy, high=100), 0
        self.logits: dict[bytes, np.ndarray] = {}
        self.baselines: dict[bytes, float] = {}
        self.decisions: list[tuple[bytes, int]] = []
        self.earned = 0.0

    def policy(self, observation: np.ndarray) -> np.ndarray:
        """(actions,) the probabilities, which are 0 for actions that do not apply."""
        if (situation := observation.tobytes()) not in self.logits:
            self.logits[situation] = np.where(self.task.action_masks(observation), 0.0, -np.inf)
        return softmax(self.logits[situation])

    def gradient(self, policy: np.ndarray, action: int, advantage: float) -> np.ndarray:
        """(actions,) the gradient by the logits of advantage · log policy[action], plus the entropy bonus."""
        bonus = self.entropy * max(1 - self.rounds / (ANNEALED_AT * self.task.horizon), 0)
        surprisals = -np.log(np.where(policy > 0, policy, 1))
        gradient = policy * (bonus * (surprisals - policy @ surprisals) - advantage)
        gradient[action] += advantage
        return gradient

    def act(self, observation: np.ndarray) -> int:
        return draw_from(self.policy(observation), self.rng)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        self.decisions.append((observation.tobytes(), action))
        self.earned += reward

    def end_episode(self) -> None:
        for situation, action in self.decisions:
            baseline = self.baselines.get(situation, FIRST_BASELINE)
            self.logits[situation] += self.rate * self.gradient(
                softmax(self.logits[situation]), action, self.earned - baseline
            )
            self.baselines[situation] = baseline + BASELINE_RATE * (self.earned - baseline)
        self.decisions, self.earned, self.rounds = [], 0.0, self.rounds + 1

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        return np.array([self.policy(observation) for observation in observations])
