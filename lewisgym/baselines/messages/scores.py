"""Networks as the greedy players that the measures take, and the scores that are taken during training."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym.arrays import one_hot, place, rows, to_numpy
from lewisgym.baselines.messages.play import Reading
from lewisgym.baselines.neural import population
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.training import Phase, Training
from lewisgym.games.message import MessageRounds
from lewisgym.metrics import messages

ROWS_AT_ONCE = 1024
CURVE_SCORES = ("success", "holdout_success", "topsim")
CURVE_MEANINGS = 500
"""A curve's topsim is that of at most so many meanings, which are the same at every point."""
EASE_RATE, EASE_TESTS, EASE_STEPS_BETWEEN = 0.003, 10, 10


def one_seed(networks: Stack, slot: int) -> Networks:
    """Return one seed's modules, in evaluation mode. Of stacked seeds they are a copy."""
    if not networks.stacked:
        return networks.module.eval()
    alone = Stack([networks.module], str(next(iter(networks.tensors.values())).device))
    alone.load(networks.arrays(slot))
    return alone.module.eval()


@torch.no_grad()
def greedy_language(training: Training, speaker: nn.Module) -> np.ndarray:
    """Return (meanings, positions) the messages of a speaker who always sends its likeliest token."""
    game = training.game_on_device
    meanings = torch.arange(game.n_meanings, device=training.device).split(ROWS_AT_ONCE)
    tokens = [speaker(game.perceive(MessageRounds(some)))[1].argmax(-1) for some in meanings]
    return to_numpy(game.clean(torch.cat(tokens)))


def greedy_listener(training: Training, listener: nn.Module) -> Callable[[np.ndarray, Any], np.ndarray]:
    """Return the function from (n, positions) messages and any (n, context_size) meanings to the likeliest answers."""
    game = training.game_on_device

    @torch.no_grad()
    def guess(heard: np.ndarray, context: np.ndarray | None) -> np.ndarray:
        guesses = []
        for start in range(0, len(heard), ROWS_AT_ONCE):
            some = slice(start, start + ROWS_AT_ONCE)
            distinct, row = place(heard[some], training.device).unique(dim=0, return_inverse=True)
            outputs = rows(listener(one_hot(distinct, game.n_symbols, torch.float32)), row)
            guesses.append(
                Reading.of(game, outputs, None if context is None else place(context[some], training.device)).guess
            )
        return to_numpy(torch.cat(guesses))

    return guess


class Progress:
    """Measures a point of the learning curves."""

    def __init__(self, training: Training, listens: bool = True) -> None:
        self._training, self._listens, game = training, listens, training.game
        self._some = np.random.default_rng(0).permutation(game.n_meanings)[:CURVE_MEANINGS]

    def __call__(self, networks: Stack) -> Tensor:
        """Return (seeds, scores) the means over the pairs of speaker i and listener i."""
        training = self._training
        pairs = population.pairs(training.game, networks)
        table = np.zeros((len(training.seeds), len(CURVE_SCORES)))
        for slot in training.block.slots:
            table[slot] = np.mean([self._of_pair(one_seed(pair, slot)) for pair in pairs], axis=0)
        return torch.from_numpy(table)

    @staticmethod
    def by_name(scores: Tensor) -> dict[str, np.ndarray]:
        return dict(zip(CURVE_SCORES, np.moveaxis(scores.numpy(), -1, 0), strict=True))

    def _of_pair(self, pair: Networks) -> list[float]:
        game, language = self._training.game, greedy_language(self._training, pair.speaker)
        listener = greedy_listener(self._training, pair.listener) if self._listens else None
        topsim = messages.topsim_in(game, language[self._some], meanings=self._some)
        return [messages.success(game, language, listener), messages.holdout_success(game, language, listener), topsim]


class Lessons(Phase):
    """Trains the listener on a frozen (meanings, positions) language."""

    def __init__(self, training: Training, networks: Stack, language: np.ndarray) -> None:
        self.language = place(language, training.device)
        super().__init__(training, networks, ["listener"])

    def objective(self, networks: Networks, baseline: Tensor, *batch: Tensor) -> tuple[Tensor, Tensor]:
        game, given = self.training.game_on_device, iter(batch[1:])
        rounds = MessageRounds(*(None if part is None else next(given) for part in self.rounds))
        message = rows(self.language, rounds.target)
        reading = Reading.hearing(game, networks.listener, game.transmit(rounds, message), rounds.context)
        return reading.cross_entropy(game.answer(rounds)).mean(), game.pay(rounds, message, reading.guess).mean()

    def accelerated_steps(self, kernel: Any, batches: list[Tensor]) -> None:
        message = rows(self.language, self.rounds.target)
        kernel.play(batches[0], self.rounds, message.where(message >= 0, self.training.game.n_symbols))


def learning_curve(training: Training, language: np.ndarray) -> np.ndarray:
    """Return (tests,) the success of one fresh listener as it learns a frozen language."""
    networks, successes = training.new_networks(), []
    with Lessons(training, networks, language) as lessons:
        for _ in range(EASE_TESTS):
            lessons.run(EASE_STEPS_BETWEEN)
            listener = greedy_listener(training, one_seed(networks, 0).listener)
            successes.append(messages.success(training.game, language, listener))
    return np.array(successes)
