"""The one training loop: it draws batches, takes the gradient of each seed's loss, and steps Adam."""

import functools
import time
from collections.abc import Collection, Iterator, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from lewisgym.arrays import Stream, place, rows, to_numpy
from lewisgym.baselines.neural.adam import Adam
from lewisgym.baselines.neural.execution import CAN_CAPTURE, ReplayedStep
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.stream import CompiledStream
from lewisgym.baselines.trainer import Block, split_seed
from lewisgym.games.signaling import Rounds, SignalingGame

MOST_ENTRIES_AHEAD, MOST_STEPS_AHEAD, MOST_PRODUCTS_AHEAD = 2**19, 250, 2**32
"""Rounds are drawn for many steps at once, but for no more than an accelerator takes in about half a second."""
REPORT_SECONDS = 0.5
NOISY_ROUNDS = 2**16
"""Where noise leaves no closed form, the final reward is the mean over this many rounds."""


class Training:
    """Holds what the seeds that train together share: a `NeuralTrainer`, the game on its device, random numbers."""

    def __init__(self, trainer: Any, game: Any, block: Block) -> None:
        self.trainer, self.block, self.device = trainer, block, block.device
        self.game, self.game_on_device = game, game.on(block.device)
        self.seeds = list(block.seeds)
        """Those that are still training."""
        self.accelerator = trainer.accelerator(game) if block.device == "cpu" else None
        kind = CompiledStream if block.device == "cpu" else Stream
        self.stream = kind(np.random.default_rng(split_seed(block.seeds.start)[0]), block.device)
        self.origin, self.unit = origin_and_unit(game, trainer.spread(game))
        # In float64 still, since float32 would lose a feature that is far from its origin.
        self.features = place((game.features - self.origin) / self.unit, block.device)
        """(meanings, features) as the networks read them."""
        self.done = 0.0
        """The share of the work that is behind."""
        self._reported = time.monotonic()

    def new_networks(self) -> Stack:
        return Stack([self.trainer.networks(self.game) for _ in self.seeds], self.device, own=bool(self.accelerator))

    def perceive(self, rounds: Any) -> Tensor:
        """Return (..., features) what the speaker sees, rescaled."""
        if rounds.seen is None and not self.game.overrides(SignalingGame, "perceive"):
            return rows(self.features, rounds.target)
        seen = self.game_on_device.perceive(rounds)
        return (seen - place(self.origin, self.device)) / place(self.unit, self.device)

    @functools.cached_property
    def every_meaning(self) -> Tensor:
        """(meanings, inputs) what a speaker reads for each meaning, without noise."""
        return self.trainer.inputs(self, Rounds(torch.arange(self.game.n_meanings, device=self.device)))

    def report(self) -> None:
        if (now := time.monotonic()) - self._reported >= REPORT_SECONDS:
            self._reported = now
            self.block.report(self.done)

    def played_reward(self, networks: Stack) -> np.ndarray:
        """Return (seeds,) the mean reward of many rounds, for a game whose reward the tables do not give."""
        game, trainer, earned = self.game_on_device, self.trainer, []
        width = game.n_meanings + game.n_words + game.features.shape[1]
        size = max(trainer.batch_size, min(2048, MOST_ENTRIES_AHEAD // (len(self.seeds) * width)))
        for _ in range(0, NOISY_ROUNDS, size):
            rounds = game.draw(self.stream, len(self.seeds), size)

            def mean_reward(own: Networks, inputs: Tensor, *parts: Tensor, like: Any = rounds) -> Tensor:
                return trainer.play(game, own, _filled(like, parts), inputs, 0.0).reward.mean()

            earned.append(networks.evaluate(mean_reward, trainer.inputs(self, rounds), *_parts(rounds)))
            self.report()
        return to_numpy(torch.stack(earned)).astype(float).mean(0)


class Phase:
    """Trains the named modules by playing, with a new Adam and a new baseline. Use it in a `with` statement."""

    optimizer = Adam

    def __init__(self, training: Training, networks: Stack, learners: Collection[str], batch_size: int = 0) -> None:
        self.training, self.trainer, self.networks, self.learners = training, training.trainer, networks, learners
        self.batch_size = batch_size or self.trainer.batch_size
        self.baseline = torch.zeros(len(training.seeds), device=training.device)
        self.earned = torch.zeros_like(self.baseline, dtype=torch.float64)
        self.steps = torch.zeros((), device=training.device)
        self._ahead = 1
        self._kernel = training.accelerator and training.accelerator(self)
        self._graph: ReplayedStep | None = None
        if not self._kernel:
            self._adam = self.optimizer(networks.learn(learners), self.trainer.learning_rate)

    def __enter__(self) -> Self:
        # A replay skips all Python, so only code that is known to keep no state there is captured.
        if CAN_CAPTURE and self.training.device.startswith("cuda") and self.trainer.is_built_in(self.training.game):
            self._graph = ReplayedStep(self.step)
        return self

    def __exit__(self, *error: object) -> None:
        if self._graph:
            self._graph.close()
        self._graph = None

    def draw(self, *shape: int) -> list[Tensor]:
        """Return the tensors that `objective` takes, for (steps, seeds) batches."""
        self.rounds = self.training.game_on_device.draw(self.training.stream, *shape, self.batch_size)
        return [self.trainer.inputs(self.training, self.rounds), *_parts(self.rounds)]

    def rounds_of(self, batch: Sequence[Tensor]) -> Any:
        """Return the rounds among a part of what `draw` gave."""
        return _filled(self.rounds, batch[1:])

    def objective(self, networks: Networks, baseline: Tensor, *batch: Tensor) -> tuple[Tensor, Tensor]:
        """Return one seed's loss and mean reward."""
        play = self.trainer.play(self.training.game_on_device, networks, self.rounds_of(batch), batch[0], baseline)
        loss = self.trainer.loss(play)
        if not isinstance(loss, Tensor) or loss.ndim:
            found = f"shape {tuple(loss.shape)}; take the mean over rounds" if isinstance(loss, Tensor) else repr(loss)
            raise TypeError(f"{type(self.trainer).__name__}.loss must return a tensor of one number, not {found}")
        return loss, play.reward.detach().mean()

    def step(self, batch: Sequence[Tensor]) -> None:
        loss, reward = self.networks.map(self.objective, self.baseline, *batch)
        # No seed's loss depends on another's weights, so the gradient of the sum is each one's own.
        self._adam.step([loss.sum()])
        self.record(reward)

    def record(self, reward: Tensor) -> None:
        """Count a step that earned (seeds,) mean rewards."""
        self.steps += 1
        self.earned += reward
        self.baseline.lerp_(reward.float(), self.trainer.baseline_rate(self.steps))

    def totals(self) -> tuple[np.ndarray, ...]:
        """Return (1,) views of a single seed's steps, baseline and earnings, for an accelerator to update."""
        return self.steps.numpy()[None], self.baseline.numpy(), self.earned.numpy()

    def accelerated_steps(self, kernel: Any, batches: list[Tensor]) -> None:
        kernel.play(batches[0], self.rounds)

    def run(self, steps: int, share: float = 0.0) -> np.ndarray:
        """Take more steps, which are a `share` of all the work, and return (seeds,) the sum of their mean rewards."""
        self.earned.zero_()
        weights = [] if self._kernel else self.networks.learn(self.learners)
        for count in self.advance(steps):
            self.training.done += share * count / steps
            self.training.report()
        self._refuse_nan(weights)
        return to_numpy(self.earned).astype(float)

    def _refuse_nan(self, weights: list[Tensor]) -> None:
        seeds = self.training.seeds
        for own in weights:
            if (lost := to_numpy(own.isnan().reshape(len(seeds), -1).any(1))).any():
                raise ValueError(
                    f"training diverged: seed {seeds[lost.argmax()]} has NaN weights by step {int(self.steps):,} of a "
                    "phase. Look for a log of 0 or a division by 0 in the loss and the modules, or lower learning_rate"
                )

    def advance(self, steps: int) -> Iterator[int]:
        """Take steps, and yield how many whenever there is a moment to report."""
        while steps:
            count = min(self._ahead, steps)
            batches = self.draw(count, len(self.training.seeds))
            entries = sum(part[0].numel() for part in batches)
            products = self.batch_size * sum(map(torch.numel, self.networks.tensors.values()))
            self._ahead = max(min(MOST_ENTRIES_AHEAD // entries, MOST_PRODUCTS_AHEAD // products, MOST_STEPS_AHEAD), 1)
            steps -= count
            if self._kernel:
                self.accelerated_steps(self._kernel, batches)
                yield count
            else:
                for batch in zip(*batches, strict=True):
                    (self._graph or self.step)(batch)
                    yield 1


def origin_and_unit(game: SignalingGame, spread: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Return (features,) what to subtract from the features, and (features,) what to divide them by then.

    A feature with two values becomes 0 or 1. Any other gets a mean of 0, and `spread` as its standard deviation.
    With no spread, all stay as they are.
    """
    features = game.features
    if spread is None:
        return np.zeros(features.shape[1]), np.ones(features.shape[1])
    low, high = features.min(0), features.max(0)
    indicator = ((features == low) | (features == high)).all(0)
    unit = np.where(indicator, high - low, features.std(0) / spread)
    return np.where(indicator, low, features.mean(0)), np.where(unit > 0, unit, np.inf)


def _parts(rounds: Any) -> list[Tensor]:
    return [part for part in rounds if part is not None]


def _filled(like: Any, parts: Sequence[Tensor]) -> Any:
    """Return rounds of the same kind as `like`, from their `_parts`."""
    given = iter(parts)
    return type(like)(*(None if part is None else next(given) for part in like))
