"""The base of the neural baselines, which define their networks, their play and their loss as for one seed."""

import bisect
import copy
import itertools
import logging
from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerator_of
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.training import Phase, Training
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, Trainer, split_seed

log = logging.getLogger("lewisgym")

MAX_SEED_ENTRIES = 2**21
"""The most numbers in one seed's largest tensors together."""
MEASURED_ENTRIES = 2**17
RULES = ("draw", "perceive", "recognize", "transmit", "pay")


@dataclass(frozen=True, kw_only=True)
class NeuralTrainer(Trainer):
    """Trains all seeds of a block as one program, from methods that are written for a single seed."""

    batch_size: int
    hidden: int
    learning_rate: float

    block_sizes: ClassVar[Mapping[str, int]] = {"cpu": 32, "cuda": 128}
    batched: ClassVar[bool] = True
    stackable: ClassVar[bool] = True
    """Whether `torch.vmap` can run the networks and the loss. `for_game` finds out."""

    def __post_init__(self) -> None:
        checks.whole("batch_size", self.batch_size)
        checks.whole("hidden", self.hidden)
        checks.positive("learning_rate", self.learning_rate)

    @abstractmethod
    def networks(self, game: Any) -> Networks:
        """Return one seed's untrained modules."""

    @abstractmethod
    def play(self, game: Any, networks: Networks, rounds: Any, inputs: Tensor, baseline: Tensor) -> Any:
        """Play one seed's batch of rounds, in which the speaker reads (batch, ...) `inputs`, and return a `Play`."""

    @abstractmethod
    def loss(self, play: Any) -> Tensor:
        """Return the number that one seed minimizes."""

    @abstractmethod
    def learn(self, training: Training) -> list[Outcome]:
        """Run the phases, and return an outcome for each wanted seed."""

    @abstractmethod
    def spread(self, game: Any) -> float | None:
        """Return the standard deviation to which each feature is brought, or None to leave them as they are."""

    def inputs(self, training: Training, rounds: Any) -> Tensor:
        """Return (..., inputs) what the speaker reads in any array of rounds."""
        return training.perceive(rounds)

    def baseline_rate(self, steps: Tensor) -> Any:
        """Return how far the baseline moves toward a batch's reward. By default it is the mean of all so far."""
        return steps.reciprocal()

    def phase(self, training: Training, networks: Stack, learners: Collection[str]) -> Phase:
        """Return a phase of play in which the named modules learn."""
        return Phase(training, networks, learners)

    def check(self, game: Any) -> None:
        width = game.n_meanings + game.n_words + game.features.shape[1] + self.hidden
        size = (self.hidden + self.batch_size) * width + game.n_meanings * game.n_words
        if size > MAX_SEED_ENTRIES:
            raise ValueError(
                f"hidden, batch_size and the game's size need {size:,} numbers per seed, "
                f"and the limit is {MAX_SEED_ENTRIES:,}"
            )

    def is_built_in(self, game: Any) -> bool:
        """Tell whether training runs none of the user's code: no override, no module, and no rule of the game."""
        return self.is_unchanged(game)

    def is_unchanged(self, game: Any) -> bool:
        """Tell whether the user has overridden neither a method of this baseline nor a rule of the game."""
        own_rules = any(not getattr(game, rule).__module__.startswith("lewisgym.games.") for rule in RULES)
        return not own_rules and accelerator_of(type(self)) is not None

    def accelerator(self, game: Any) -> Any:
        """Return the class of the compiled loop that takes these very steps on the CPU, if there is one."""
        kernel = accelerator_of(type(self))
        return kernel if self.is_built_in(game) and kernel.suits(self, game) else None

    def for_game(self, game: Any) -> Self:
        self.check(game)
        fitted = copy.copy(self)
        stackable = self.is_built_in(game) or self._can_stack(game)
        vars(fitted).update(stackable=stackable, batched=stackable and not self.accelerator(game))
        return fitted

    def _can_stack(self, game: Any) -> bool:
        """Try a step. An error that a single seed meets too is the user's own, and is raised."""

        def first_loss(networks: Networks, others: Networks | None = None) -> Tensor:
            training = Training(self, game, Block(range(1), (0,)))
            stack = Stack([networks], "cpu")
            if others is not None:
                stack.load(Stack([others], "cpu").arrays(0))
            torch.default_generator.manual_seed(0)
            phase = Phase(training, stack, list(dict(networks.named_children())))
            return stack.map(phase.objective, phase.baseline, *(part[0] for part in phase.draw(1, 1)))[0]

        with running(0):
            first, second = self.networks(game), self.networks(game)
            _warn_of_one_start(first, second)
            alone = first_loss(second)
            try:
                training = Training(self, game, Block(range(2), (0,)))
                sum(Phase(training, Stack([first, second], "cpu"), list(dict(first.named_children()))).advance(2))
                if not torch.allclose(first_loss(first, second), alone, equal_nan=True):
                    raise ValueError("the seeds' modules differ in more than their parameters and buffers")
            except Exception as error:
                why = str(error).partition("\n")[0].partition(". ")[0]
                message = "%s trains a seed at a time, since its networks and loss cannot be batched (%s)"
                log.warning(message, type(self).__name__, why)
                return False
        return True

    def train(self, game: Any, block: Block) -> list[Outcome]:
        blocks = [block]
        if not self.stackable or (block.device == "cpu" and self.accelerator(game)):
            blocks = [_one_seed(block, index) for index in range(len(block.wanted))]
        outcomes = []
        for own in blocks:
            with running(split_seed(own.seeds.start)[1], own.device):
                outcomes += self.learn(Training(self, game, own))
            own.report(1.0)
        return outcomes


@dataclass(frozen=True, kw_only=True)
class FixedStepsTrainer(NeuralTrainer):
    """Trains the same networks for a number of steps."""

    steps: int = 10_000

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("steps", self.steps, high=MAX_STEPS)

    def spending(self, rounds: int) -> dict[str, Any]:
        if rounds < self.batch_size:
            raise ValueError(f"a budget of {rounds} rounds is less than one batch; batch_size is {self.batch_size}")
        return {"steps": rounds // self.batch_size}

    def take_steps(
        self,
        training: Training,
        networks: Stack,
        learners: Collection[str],
        times: Sequence[int],
        tables: Callable[[], Tensor],
        measure: Callable[[Tensor], Mapping[str, np.ndarray]],
        phase_steps: int | None = None,
    ) -> list[dict[str, Any]]:
        """Train, and return each seed's curve: at these times, the reward and the measures of `tables()`."""
        earned, waiting, measured = np.zeros((len(training.seeds), len(times))), [], []
        for start in range(0, self.steps, phase_steps or self.steps):
            end = min(start + (phase_steps or self.steps), self.steps)
            with self.phase(training, networks, learners) as phase:
                for done, stop in itertools.pairwise([start, *(time for time in times if start < time < end), end]):
                    earned[:, bisect.bisect_left(times, stop)] += phase.run(stop - done, (stop - done) / self.steps)
                    waiting += [tables()] if stop in times else []
                    # Small tables are measured together, since a call costs more than their arithmetic.
                    if stop == self.steps or sum(map(torch.numel, waiting)) > MEASURED_ENTRIES:
                        measured.append(measure(torch.stack(waiting, 1)))
                        waiting = []
        columns = {name: np.concatenate([part[name] for part in measured], 1) for name in measured[0]}
        columns = {"reward": earned / np.diff([0, *times]), **columns}
        return [{"step": times} | {name: own[slot] for name, own in columns.items()} for slot in range(len(earned))]


def _warn_of_one_start(first: Networks, second: Networks) -> None:
    """One module for all seeds suits a pretrained start. Otherwise it makes runs look more alike than they are."""
    reused = set(map(id, second.parameters()))
    for name, module in first.named_children():
        if any(weights.requires_grad and id(weights) in reused for weights in module.parameters()):
            log.warning("every seed's %s starts from the same weights, since its function reuses a module", name)


def _one_seed(block: Block, index: int) -> Block:
    """Return the block of one of the wanted seeds, which reports its part of the whole."""
    seed = block.wanted[index]
    return Block(
        range(seed, seed + 1), (seed,), block.device, lambda share: block.report((index + share) / len(block.wanted))
    )
