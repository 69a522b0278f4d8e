"""A speaker who learns by REINFORCE and a listener by cross-entropy (Kharitonov et al. 2019)."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from lewisgym import checks, registry
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.messages.play import MessagePlay
from lewisgym.baselines.messages.scores import Progress
from lewisgym.baselines.messages.trainer import MessageTrainer
from lewisgym.baselines.neural.population import new_population
from lewisgym.baselines.neural.saved import PLAYERS
from lewisgym.baselines.neural.trainer import FixedStepsTrainer
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.trainer import Outcome, checkpoints
from lewisgym.games.message import MessageGame
from lewisgym.metrics.messages import SAMPLED_ROUNDS, language_of

CURVE_POINTS = 20
ROUNDS_PER_MEASURED_MEANING = 30
"""A curve has fewer points where measuring the whole language would cost much beside the training."""


@dataclass(frozen=True, kw_only=True)
class MessagePolicyGradient(MessageTrainer):
    """Has the loss of `MessageReinforce` and `MessageIterated`."""

    privileged = True
    """Its listener is shown the target, so a benchmark never ranks against it."""

    def loss(self, play: MessagePlay) -> Tensor:
        """Return the mean of the listener's cross-entropy and of -(r - mean r) log S(m | t), less the entropy bonus."""
        reward = self.speaker_reward(play).detach()
        policy_gradient = -(reward - reward.mean()) * play.speaker.log_probability
        return (play.cross_entropy + policy_gradient - self.entropy * play.speaker.entropy).mean()

    def speaker_reward(self, play: MessagePlay) -> Tensor:
        """Return (batch,) minus the listener's loss and the cost, plus what a game's own `pay` adds to the usual."""
        reward = -play.cross_entropy - play.cost
        if play.game.overrides(MessageGame, "pay"):
            return (
                reward
                + play.reward
                - MessageGame.pay(play.game, play.rounds, play.speaker.message, play.listener.guess)
            )
        return reward


@accelerated("kernels.messages.kernel:MessageKernel")
@dataclass(frozen=True, kw_only=True)
class MessageReinforce(MessagePolicyGradient, FixedStepsTrainer):
    """Trains a speaker and a listener, or a population of them, for a number of steps."""

    steps: int = 2000
    learning_rate: Any = None
    """0.01, or 0.003 in a context, with LSTMs, and with variable length."""
    entropy: Any = None
    """The bonus for mean entropy per symbol: 0.2, or 0.1 in a context and with LSTMs, or 0.5 with variable length."""

    def defaults_for(self, game: MessageGame) -> dict[str, float]:
        if game.variable_length:
            return {"learning_rate": 0.003, "entropy": 0.5}
        if game.context_size or self.cell == "lstm":
            return {"learning_rate": 0.003, "entropy": 0.1}
        return {"learning_rate": 0.01, "entropy": 0.2}

    def learn(self, training: Training) -> list[Outcome]:
        game, networks, progress = training.game, new_population(training), Progress(training)
        sampled = bool(game.context_size or game.symbol_noise)
        measured = game.n_meanings * ROUNDS_PER_MEASURED_MEANING + 2 * SAMPLED_ROUNDS * sampled
        times = checkpoints(self.steps, min(CURVE_POINTS, 1 + self.steps * self.batch_size // measured))
        curves = self.take_steps(training, networks, PLAYERS, times, lambda: progress(networks), progress.by_name)
        return self.outcomes(training, networks, curves)


def ease_of_learning(game: Any, language: Any, seed: int = 0, device: str = "cpu", **listener: Any) -> float:
    """Return a fresh listener's mean success at every tenth of 100 steps on a frozen (meanings, positions) language.

    Further arguments, such as `cell` and `hidden`, are those of `MessageReinforce`.
    """
    game = registry.as_game(game, {})
    language, learner = language_of(game, language, name="language"), MessageReinforce(**listener).for_game(game)
    return learner.ease(game, language, checks.whole("seed", seed, 0), checks.device(device))
