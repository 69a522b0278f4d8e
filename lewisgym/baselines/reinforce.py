"""A speaker and a listener who learn from their shared reward (Kågebäck et al. 2020; Carlsson et al. 2024)."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.arrays import one_hot, to_numpy
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.neural import modules
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.play import Choice, Play
from lewisgym.baselines.neural.trainer import FixedStepsTrainer, NeuralTrainer
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.systems import outcome, plane_position
from lewisgym.baselines.trainer import MAX_STEPS, Outcome, checkpoints
from lewisgym.games.signaling import Rounds, SignalingGame

SPREAD = 10.0
"""The standard deviation of features on which the published settings work."""


@dataclass(frozen=True, kw_only=True)
class PolicyGradient(NeuralTrainer):
    """The players of `Reinforce` and `Iterated`. The defaults are those of Carlsson, Dubhashi and Regier (2024)."""

    batch_size: int = 50
    hidden: int = 25
    learning_rate: float = 0.005
    activation: str = "sigmoid"
    embedding: bool = True
    """Whether the listener's hidden layer is an embedding or a linear layer; the activation follows either."""
    speaker: Callable[[int, int], nn.Module] | None = None
    """Takes the numbers of features and of words, and returns a module that gives logits."""
    listener: Callable[[int, int], nn.Module] | None = None
    """Takes the numbers of words and of meanings, and returns a module that gives logits."""
    entropy: float = 0.0
    """The weight of a bonus for the entropy of both players' choices."""
    feature_spread: float | None = None
    """The standard deviation to which features are brought. By default they suit the published settings."""

    once_per_word: ClassVar[bool] = False
    """Whether rounds with the same word can share the listener's output. `for_game` finds out."""

    def networks(self, game: SignalingGame) -> Networks:
        sizes = {"speaker": (game.features.shape[1], game.n_words), "listener": (game.n_words, game.n_meanings)}
        return Networks(**{name: self._network(name, *own) for name, own in sizes.items()})

    def _network(self, name: str, n_inputs: int, n_outputs: int) -> nn.Module:
        if (factory := getattr(self, name)) is not None:
            return modules.build(name, factory, n_inputs, n_outputs)
        embedding = self.embedding and name == "listener"
        return modules.perceptron(n_inputs, self.hidden, n_outputs, self.activation, embedding)

    def play(self, game: SignalingGame, networks: Networks, rounds: Rounds, inputs: Tensor, baseline: Tensor) -> Play:
        logits = networks.speaker(inputs)
        speaker = Choice(logits if rounds.noise is None else logits + rounds.noise)
        message = self.message(game, speaker)
        if message is not None:
            word, listener = message.argmax(-1), Choice(networks.listener(message))
        elif self.once_per_word and game.n_words < len(inputs):
            word = speaker.action
            listener = Choice(networks.listener(torch.eye(game.n_words, device=word.device)), row=word)
        else:
            word = speaker.action
            listener = Choice(networks.listener(one_hot(word, game.n_words, logits.dtype)))
        reward = torch.as_tensor(game.pay(rounds, listener.action), dtype=logits.dtype)
        return Play(
            rounds=rounds,
            networks=networks,
            speaker=speaker,
            listener=listener,
            word=word,
            message=message,
            reward=reward,
            advantage=reward - baseline if message is None else reward,
        )

    def message(self, game: SignalingGame, speaker: Choice) -> Tensor | None:
        """Return (batch, words) vectors through which the gradient passes, or None to send words."""
        return speaker.probabilities if game.channel == "continuous" else None

    def loss(self, play: Play) -> Tensor:
        """Return the mean of -(r - b)(log S + log L), or on the continuous channel of -r log L."""
        log_probability = play.listener.log_probability
        if play.message is None:
            log_probability = log_probability + play.speaker.log_probability
        return -(play.advantage * log_probability).mean() - self.entropy_bonus(play)

    def entropy_bonus(self, play: Play) -> Tensor | float:
        return self.entropy and self.entropy * (play.speaker.entropy + play.listener.entropy).mean()

    def spread(self, game: SignalingGame) -> float | None:
        return self.feature_spread or (None if game.published_units else SPREAD)

    def speaker_tables(self, training: Training, networks: Stack) -> Tensor:
        """Return (seeds, meanings, words) without noise."""
        return networks.evaluate(lambda own: own.speaker(training.every_meaning).softmax(-1))

    def outcomes(
        self, training: Training, networks: Stack, curves: dict[int, Any], listens: bool = True, **scores: Any
    ) -> dict[int, Outcome]:
        """Return by seed the outcomes of the wanted slots among those of `curves`. Each score is (seeds,)."""
        game, words = training.game, torch.eye(training.game.n_words, device=training.device)
        speakers = to_numpy(self.speaker_tables(training, networks))
        listeners = to_numpy(networks.evaluate(lambda own: own.listener(words).softmax(-1).T))
        if listens and (game.channel == "continuous" or game.channel_noise or game.perception_noise):
            scores = {"reward": training.played_reward(networks), **scores}
        found = {}
        for slot, curve in curves.items():
            if (seed := training.seeds[slot]) in training.block.wanted:
                own = {name: values[slot].item() for name, values in scores.items()}
                found[seed] = outcome(game, speakers[slot], listeners[slot] if listens else None, curve, **own)
        return found

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("activation", self.activation, modules.ACTIVATIONS)
        checks.flag("embedding", self.embedding)
        checks.real("entropy", self.entropy)
        if self.feature_spread is not None:
            checks.positive("feature_spread", self.feature_spread)
        for name in ("speaker", "listener"):
            modules.check_factory(name, getattr(self, name))

    def is_built_in(self, game: SignalingGame) -> bool:
        return super().is_built_in(game) and self.speaker is None and self.listener is None

    def for_game(self, game: SignalingGame) -> Self:
        self.check(game)
        fitted = copy.copy(self)
        with running(0):
            networks, words = self.networks(game), torch.eye(game.n_words)[:16]
            modules.check_logits("speaker", networks.speaker, torch.randn(7, game.features.shape[1]), game.n_words)
            modules.check_logits("listener", networks.listener, words, game.n_meanings)
            vars(fitted).update(once_per_word=modules.is_rowwise(networks.listener, words))
        return NeuralTrainer.for_game(fitted, game)


@accelerated("kernels.reinforce:ReinforceKernel")
@dataclass(frozen=True, kw_only=True)
class Reinforce(PolicyGradient, FixedStepsTrainer):
    """Trains one speaker and one listener by REINFORCE."""

    phase_steps: int | None = 1000
    """Adam and the baseline start afresh this often, or never for None. The default setting needs that:
    without it the speaker stays under 1 bit."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "2024": {},
        "2020": {
            "steps": 20_000,
            "phase_steps": None,
            "batch_size": 100,
            "hidden": 20,
            "learning_rate": 0.001,
            "activation": "relu",
            "embedding": False,
        },
    }

    def learn(self, training: Training) -> list[Outcome]:
        networks = training.new_networks()
        curves = self.take_steps(
            training,
            networks,
            ["speaker", "listener"],
            checkpoints(self.steps),
            lambda: plane_position(training.game, self.speaker_tables(training, networks)),
            self.phase_steps,
        )
        outcomes = self.outcomes(training, networks, dict(enumerate(curves)))
        return [outcomes[seed] for seed in training.block.wanted]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.phase_steps is not None:
            checks.whole("phase_steps", self.phase_steps, high=MAX_STEPS)
