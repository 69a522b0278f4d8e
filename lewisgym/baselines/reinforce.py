"""A speaker and a listener who learn from their shared reward (Kågebäck et al. 2020; Carlsson et al. 2024)."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym import checks, metrics
from lewisgym.arrays import one_hot
from lewisgym.baselines.accelerators import accelerated, accelerator_of
from lewisgym.baselines.neural import modules, population
from lewisgym.baselines.neural.imitation import teach
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.pair import PairTrainer
from lewisgym.baselines.neural.play import Choice, Play
from lewisgym.baselines.neural.saved import PLAYERS
from lewisgym.baselines.neural.trainer import FixedStepsTrainer
from lewisgym.baselines.neural.training import Phase, Training, origin_and_unit
from lewisgym.baselines.systems import plane_position
from lewisgym.baselines.trainer import MAX_STEPS, Outcome, checkpoints
from lewisgym.games.members import has_population
from lewisgym.games.signaling import Rounds, SignalingGame


@dataclass(frozen=True, kw_only=True)
class PolicyGradient(PairTrainer):
    """Defines the players of `Reinforce` and `Iterated`, by default as Carlsson, Dubhashi and Regier (2024) do."""

    batch_size: int = 50
    hidden: int = 25
    learning_rate: float = 0.005
    activation: str = "sigmoid"
    embedding: bool = True
    """Whether the listener's hidden layer is an embedding or a linear layer; the activation follows either."""
    entropy: float = 0.0
    """The weight of a bonus for the entropy of both players' choices."""

    def networks(self, game: SignalingGame) -> Networks:
        return Networks(**{name: self._network(name, *sizes) for name, sizes in modules.sizes(game).items()})

    def _network(self, name: str, n_inputs: int, n_outputs: int) -> nn.Module:
        if (factory := getattr(self, name)) is not None:
            module = modules.build(name, factory, n_inputs, n_outputs)
            return modules.Shuffled(module, n_inputs) if self.relabeled and name == "listener" else module
        embedding = self.embedding and name == "listener"
        return modules.perceptron(n_inputs, self.hidden, n_outputs, self.activation, embedding)

    def play(self, game: SignalingGame, networks: Networks, rounds: Rounds, inputs: Tensor, baseline: Tensor) -> Play:
        logits = networks.speaker(inputs)
        speaker = Choice(logits if rounds.noise is None else logits + rounds.noise)
        message = self.message(game, networks.speaker, speaker)
        if message is not None:
            speaker.action = message.argmax(-1)
            listener = Choice(networks.listener(message.to(inputs.dtype, copy=True)))  # It may change its input.
        elif self.shares_rows(game, len(inputs)):
            listener = Choice(networks.listener(torch.eye(game.n_words, device=logits.device)), row=speaker.action)
        else:
            listener = Choice(networks.listener(one_hot(speaker.action, game.n_words, inputs.dtype)))
        return Play.paid(game, rounds, networks, speaker, listener, baseline, logits.dtype, message)

    def shares_rows(self, game: SignalingGame, batch_size: int) -> bool:
        """Tell whether to run the listener once for each word, and not for each round."""
        return self.once_per_word and game.n_words < batch_size

    def phase(self, training: Training, networks: Stack, learners: Collection[str]) -> Phase:
        """Where only the modules are the user's, compiled loops take over from their logits."""
        suited = not training.accelerator and training.device == "cpu" and training.game.channel == "discrete"
        if suited and self.is_unchanged(training.game):
            return accelerator_of(type(self)).from_logits(training, networks, learners)
        return Phase(training, networks, learners)

    def message(self, game: SignalingGame, network: nn.Module, speaker: Choice) -> Tensor | None:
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

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.one_of("activation", self.activation, modules.ACTIVATIONS)
        checks.flag("embedding", self.embedding)
        checks.real("entropy", self.entropy, high=10**6)


@accelerated("kernels.reinforce:ReinforceKernel")
@dataclass(frozen=True, kw_only=True)
class Reinforce(PolicyGradient, FixedStepsTrainer):
    """Trains a speaker and a listener, or a population of them, by REINFORCE."""

    phase_steps: int | None = 1000
    """Adam and the baseline start afresh this often, or never for None. The default setting needs that:
    without it the speaker stays under 1 bit."""
    fixed: str | None = None
    """The player who does not learn, if any: "speaker" or "listener"."""
    mixing: bool = True
    """Whether a population pairs off afresh at each step, or each speaker keeps its listener."""

    populations: ClassVar[bool] = True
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

    def networks(self, game: SignalingGame) -> Networks:
        """A fixed player of a language is exactly its speaker, or its Bayesian listener."""
        networks, language = super().networks(game), self.first_language(game)
        if language is not None and self.fixed == "speaker":
            origin, unit = origin_and_unit(game, self.spread(game))
            networks.speaker = modules.Lookup((game.features - origin) / unit, language)
        if language is not None and self.fixed == "listener":
            networks.listener = modules.Lookup(np.eye(game.n_words), metrics.bayesian_listener(game.need, language).T)
        return networks

    def learn(self, training: Training) -> list[Outcome]:
        networks, language = self.first_networks(training), self.first_language(training.game)
        if language is not None and self.fixed is None:
            teach(training, networks, language)

        def speakers() -> Tensor:
            pairs = population.pairs(training.game, networks)[: training.game.n_speakers]
            return torch.stack([self.speaker_tables(training, pair) for pair in pairs], 1)

        curves = self.take_steps(
            training,
            networks,
            [player for player in PLAYERS if player != self.fixed],
            checkpoints(self.steps),
            speakers,
            lambda tables: {name: own.mean(-1) for name, own in plane_position(training.game, tables).items()},
            self.phase_steps,
        )
        outcomes = self.outcomes(training, networks, dict(enumerate(curves)))
        return [outcomes[seed] for seed in training.block.wanted]

    def phase(self, training: Training, networks: Stack, learners: Collection[str]) -> Phase:
        if has_population(training.game):
            return population.phase_of(training, networks, learners, self.mixing)
        return super().phase(training, networks, learners)

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.flag("mixing", self.mixing)
        if self.phase_steps is not None:
            checks.whole("phase_steps", self.phase_steps, high=MAX_STEPS)
        if self.fixed is not None:
            checks.one_of("fixed", self.fixed, PLAYERS)

    def is_built_in(self, game: SignalingGame) -> bool:
        return super().is_built_in(game) and (self.fixed is None or self.first_language(game) is None)
