"""All about the learners of messages that is not their learning rule: their networks, their scores, their outcome."""

import copy
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerator_of
from lewisgym.baselines.message import outcome
from lewisgym.baselines.messages import networks as players
from lewisgym.baselines.messages import saved, scores
from lewisgym.baselines.messages.play import MessagePlay, Reading, Speech
from lewisgym.baselines.neural import modules, population
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.trainer import NeuralTrainer
from lewisgym.baselines.neural.training import Phase, Training
from lewisgym.baselines.trainer import Block, Outcome, Unsuited, split_seed
from lewisgym.games.message import MessageGame, MessageRounds

RULES = ("draw", "perceive", "clean", "transmit", "answer", "succeeds", "cost", "pay")
MAX_MESSAGE_ENTRIES = 2**25
"""The most numbers in the weights and the batch of one seed's population."""


@dataclass(frozen=True, kw_only=True)
class MessageTrainer(NeuralTrainer):
    """Trains speakers and listeners of messages of several symbols."""

    cell: Any = "gru"
    """One of "gru", "lstm" and "mlp", or a function of (embedding_size, hidden) such as `nn.RNNCell`."""
    hidden: int = 64
    embedding_size: int = 16
    batch_size: int = 128
    learning_rate: float = 0.003
    entropy: float = 0.0
    """The weight of a bonus for the speaker's mean entropy per symbol."""
    speaker: Callable[[int, int], nn.Module] | None = None
    """Takes (n_inputs, n_outputs), and returns the module from the features to the speaker's first state."""
    listener: Callable[[int, int], nn.Module] | None = None
    """Takes (n_inputs, n_outputs), and returns the module from the listener's last state to its outputs."""
    mixing: bool = True
    """Whether a population pairs off afresh at each step, or each speaker keeps its listener."""
    ease_of_learning: bool = False
    """Whether to add that column, which costs the training of a further listener."""

    block_sizes: ClassVar[Mapping[str, int]] = {"cpu": 16, "cuda": 64}
    populations: ClassVar[bool] = True
    privileged: ClassVar[bool] = True
    """The listener is shown the target, so a benchmark never ranks against these learners."""

    def networks(self, game: MessageGame) -> Networks:
        return players.build(game, **self._architecture, speaker=self.speaker, listener=self.listener)

    def play(
        self, game: MessageGame, networks: Networks, rounds: MessageRounds, inputs: Tensor, baseline: Tensor
    ) -> MessagePlay:
        speech = Speech.sampled(game, networks.speaker, inputs)
        reading = Reading.hearing(game, networks.listener, game.transmit(rounds, speech.message), rounds.context)
        return MessagePlay.of(game, rounds, networks, speech, reading)

    def inputs(self, training: Training, rounds: MessageRounds) -> Tensor:
        return training.game_on_device.perceive(rounds)

    def spread(self, game: MessageGame) -> None:
        """The game has scaled its features already."""

    def phase(self, training: Training, networks: Stack, learners: Collection[str]) -> Phase:
        return population.phase_of(training, networks, learners, self.mixing)

    def outcomes(self, training: Training, networks: Stack, curves: Any, listens: bool = True) -> list[Outcome]:
        """Return the outcome of each wanted seed, from the curves of all."""
        game, found = training.game, []
        for slot in training.block.slots:
            own, names = scores.one_seed(networks, slot), population.members(game)
            languages = np.stack([scores.greedy_language(training, getattr(own, name)) for name in names["speaker"]])
            listeners = [scores.greedy_listener(training, getattr(own, name)) for name in names["listener"]]
            pairs = [population.two_of(own, *pair) for pair in population.home_pairs(game)]
            roles = ("speaker", "listener") if listens else ("speaker",)
            arrays = population.joined([saved.as_arrays(game, pair, self._architecture, roles) for pair in pairs])
            run = outcome(game, languages, listeners if listens else None, curves[slot], arrays)
            if self.ease_of_learning:
                ease = np.mean([self.ease(game, each, training.seeds[slot], training.device) for each in languages])
                run = replace(run, scores={**run.scores, "ease_of_learning": ease})
            found.append(run)
        return found

    def ease(self, game: MessageGame, language: np.ndarray, seed: int, device: str) -> float:
        """Return the mean success of a fresh listener like this trainer's, while it learns a frozen language."""
        learner = copy.copy(self)
        vars(learner).update(learning_rate=scores.EASE_RATE)
        with running(split_seed(seed, 3)[2], device):
            return scores.learning_curve(
                Training(learner, game, Block(range(seed, seed + 1), (seed,), device)), language
            ).mean()

    @property
    def _architecture(self) -> dict[str, Any]:
        return {"cell": self.cell, "hidden": self.hidden, "embedding_size": self.embedding_size}

    def defaults_for(self, game: MessageGame) -> dict[str, float]:
        """Return the values of the settings that are None."""
        return {"learning_rate": 0.003, "entropy": 0.0}

    def _with_defaults(self, defaults: Mapping[str, float]) -> Self:
        filled = copy.copy(self)
        vars(filled).update({name: own for name, own in defaults.items() if getattr(self, name) is None})
        return filled

    def __post_init__(self) -> None:
        if not callable(self.cell):
            checks.one_of("cell", self.cell, (*players.CELLS, "mlp"))
        for name in ("cell", "speaker", "listener")[isinstance(self.cell, str) :]:
            modules.check_factory(name, getattr(self, name))
        checks.whole("embedding_size", self.embedding_size)
        # What is left to the game is checked as a number that may stand in for it.
        stand_in = self._with_defaults({"learning_rate": 1.0, "entropy": 0.0})
        super(MessageTrainer, stand_in).__post_init__()
        checks.real("entropy", stand_in.entropy, high=10**6)
        checks.flag("mixing", self.mixing)
        checks.flag("ease_of_learning", self.ease_of_learning)

    def check(self, game: MessageGame) -> None:
        if not isinstance(game, MessageGame):
            raise Unsuited(f"{type(self).__name__} plays only games of messages, such as Message-v0")
        width = game.max_length * (game.n_tokens + self.embedding_size + 4 * self.hidden)
        width += game.inputs.shape[1] * (game.context_size or 1) + sum(game.n_values or ())
        size = (self.hidden + self.batch_size) * width * population.n_pairs(game)
        what = "the numbers per seed that hidden, embedding_size, batch_size and the game need"
        checks.whole(what, size, high=MAX_MESSAGE_ENTRIES)

    def is_built_in(self, game: MessageGame) -> bool:
        own_modules = self.speaker is not None or self.listener is not None or callable(self.cell)
        return not (own_modules or game.overrides(MessageGame, *RULES)) and accelerator_of(type(self)) is not None

    def for_game(self, game: MessageGame) -> Self:
        self.check(game)
        fitted = self._with_defaults(self.defaults_for(game))
        with running(0):
            for role, (n_inputs, n_outputs) in players.core_sizes(game, self.cell, self.hidden).items():
                if (factory := getattr(self, role)) is not None:
                    core = modules.build(role, factory, n_inputs, n_outputs)
                    modules.check_logits(role, core, torch.randn(7, n_inputs), n_outputs)
        fitted = NeuralTrainer.for_game(fitted, game)
        vars(fitted).update(batched=fitted.batched and self.cell == "mlp")
        return fitted

    def _can_stack(self, game: MessageGame) -> bool:
        """Torch's cells, on which a user's are mostly built, have no batched form."""
        return not callable(self.cell) and super()._can_stack(game)

    def train(self, game: MessageGame, block: Block) -> list[Outcome]:
        # On a CPU a cell's products take the time, so a block would gain little, and cost one seed its whole size.
        trainer = copy.copy(self)
        vars(trainer).update(stackable=self.stackable and (self.batched or block.device != "cpu"))
        return NeuralTrainer.train(trainer, game, block)
