"""Hands a phase of `MessageReinforce`, `MessageGumbel` or `MessageIterated` to the compiled steps."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from lewisgym.baselines.kernels.messages import recurrent
from lewisgym.baselines.kernels.messages.layers import zeros
from lewisgym.baselines.kernels.messages.steps import Drawn, Listening, Settings, Speaking, take_steps
from lewisgym.baselines.messages.networks import CELLS
from lewisgym.games.message import MessageGame, MessageRounds

_NO_INDICES = np.zeros((0, 0, 0), np.int64)


class MessageKernel:
    """Takes a phase's steps, with the random numbers that autograd's would use."""

    relaxes = False

    @staticmethod
    def suits(trainer: Any, game: MessageGame) -> bool:
        return trainer.cell in CELLS

    def __init__(self, phase: Any) -> None:
        trainer, networks, batch = phase.trainer, phase.networks.module, phase.batch_size
        game = self.game = phase.training.game
        self.features, self.totals = phase.training.game_on_device.inputs.numpy(), phase.totals()
        length, relaxed = game.max_length, self.relaxes and "speaker" in phase.learners
        self.nets = tuple(recurrent.adopt(own, batch, length, relaxed) for own in (networks.speaker, networks.listener))
        self.settings = Settings(
            trainer.learning_rate * float("speaker" in phase.learners),
            trainer.learning_rate * float("listener" in phase.learners),
            float(trainer.entropy),
            float(game.length_cost),
            game.reward == "exact",
            float(getattr(trainer, "temperature", 1)),
            bool(getattr(trainer, "straight_through", False)),
        )
        self.speaking = Speaking(
            np.full(max(game.n_meanings, batch), -1),
            np.ones((batch, self.features.shape[1] + 1), np.float32),
            np.array([0, game.n_tokens]),
            *zeros(3, batch * (length + 1), game.n_tokens),
            np.zeros((length + 1, batch), np.int64),
            *zeros(3, length * relaxed, batch, game.n_tokens),
        )  # type: ignore[call-arg]
        bounds = np.cumsum([0, *([game.context_size] if game.context_size else game.n_values)])
        logs, at_logits = zeros(2, batch, bounds[-1])
        states, at_states = zeros(2, batch, self.nets[1].hidden.shape[1])
        outputs = zeros(batch, self.features.shape[1]) if game.context_size else logs
        heard, last, advantage = np.zeros((length, batch), np.int64), np.arange(batch), np.zeros(batch, np.float32)
        self.listening = Listening(heard, last, states, at_states, outputs, bounds, logs, at_logits, advantage)

    def play(self, inputs: Tensor, rounds: MessageRounds, tokens: Tensor | None = None) -> None:
        """Play (steps, 1, batch) rounds. With `tokens`, the listener hears those, and the speaker takes no part."""
        own = MessageRounds(*(None if part is None else _of_seed(part) for part in rounds))
        answer = self.game.answer(own).reshape(*own.target.shape, -1)
        chance = self._chance(*own.target.shape) if tokens is None else torch.zeros(0, 0, 0, 0)
        optional = (own.context, own.noise, None if tokens is None else _of_seed(tokens))
        context, noise, dictated = (_NO_INDICES if part is None else part for part in optional)
        self._run(Drawn(self.features, own.target, answer, context, noise, dictated, chance.numpy()), self.settings)

    def imitate(self, inputs: Tensor, tokens: Tensor) -> None:
        features, dictated = _of_seed(inputs.flatten(0, 2)[:, None]), _of_seed(tokens)
        rows, chance = np.arange(len(features)).reshape(dictated.shape[:2]), np.zeros((0, 0, 0, 0), np.float32)
        drawn = Drawn(features, rows, _NO_INDICES, _NO_INDICES, _NO_INDICES, dictated, chance)
        self._run(drawn, self.settings._replace(entropy=0.0))

    def _chance(self, steps: int, batch: int) -> Tensor:
        return torch.rand(steps, batch, self.game.max_length, 1)

    def _run(self, drawn: Drawn, settings: Settings) -> None:
        if len(self.speaking.root) < len(drawn.features):
            self.speaking = self.speaking._replace(root=np.full(len(drawn.features), -1))
        take_steps(*self.nets, self.speaking, self.listening, drawn, settings, self.totals)


class RelaxedMessageKernel(MessageKernel):
    relaxes = True

    @staticmethod
    def suits(trainer: Any, game: MessageGame) -> bool:
        return trainer.cell in CELLS and not game.variable_length and not trainer.entropy

    def _chance(self, steps: int, batch: int) -> Tensor:
        return (
            torch.rand(steps, batch, self.game.max_length, self.game.n_tokens)
            .clamp_min_(1e-20)
            .log_()
            .neg_()
            .log_()
            .neg_()
        )


def _of_seed(part: Tensor) -> np.ndarray:
    return np.ascontiguousarray(part.numpy()[:, 0])
