"""Neural iterated learning of messages (Ren et al. 2020).

The first generation only plays. Each later one has fresh agents, and three phases:

1. The speaker imitates `bottleneck` pairs of a meaning and the message that the last speaker sampled for it.
2. The listener learns alone, against that speaker.
3. Both learn by playing.

`communication=False` keeps only phase 1. `transmission=False` repeats phase 3 with the same agents.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.messages.play import Speech
from lewisgym.baselines.messages.reinforce import MessagePolicyGradient
from lewisgym.baselines.messages.scores import Progress
from lewisgym.baselines.messages.trainer import MAX_MESSAGE_ENTRIES
from lewisgym.baselines.neural.imitation import Imitation, Samples
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.population import home_pairs, new_population, pair_of
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.trainer import Outcome, as_columns
from lewisgym.games.message import MessageGame


@accelerated("kernels.messages.kernel:MessageKernel")
@dataclass(frozen=True, kw_only=True)
class MessageIterated(MessagePolicyGradient):
    """Passes a language down a chain of agents, who have the `play` and the `loss` of `MessageReinforce`."""

    batch_size: int = 64
    entropy: float = 0.3
    generations: int = 20
    communication: bool = True
    transmission: bool = True
    bottleneck: int = 200
    imitation_steps: int = 100
    imitation_batch_size: int = 16
    listener_steps: int = 50
    phase_steps: int = 500

    def learn(self, training: Training) -> list[Outcome]:
        networks, progress, points = new_population(training), Progress(training, self.communication), []
        for generation in range(1, self.generations + 1):
            if self.transmission and generation > 1:
                networks = self.successors(training, networks)
                if self.communication:
                    with self.phase(training, networks, ["listener"]) as phase:
                        phase.run(self.listener_steps)
            point = {"generation": np.full(len(training.seeds), generation)}
            if self.communication:
                with self.phase(training, networks, ["speaker", "listener"]) as phase:
                    point["reward"] = phase.run(self.phase_steps) / self.phase_steps
            points.append(point | progress.by_name(progress(networks)))
            training.done = generation / self.generations
        columns = as_columns(points)
        curves = [{name: own[slot] for name, own in columns.items()} for slot in range(len(training.seeds))]
        return self.outcomes(training, networks, curves, self.communication)

    def successors(self, training: Training, teachers: Stack) -> Stack:
        """Return fresh agents, each of whose speakers has imitated the one whose place it takes."""
        game, learners = training.game_on_device, new_population(training)
        for names in home_pairs(game)[: game.n_speakers]:
            inputs = self.inputs(training, game.draw(training.stream, len(training.seeds), self.bottleneck))
            tokens = pair_of(teachers, *names).evaluate(
                lambda own, x: Speech.sampled(game, own.speaker, x).tokens, inputs
            )
            samples, size = Samples(inputs, tokens), self.imitation_batch_size
            with MessageImitation(training, pair_of(learners, *names), samples, size, self.imitation_loss) as phase:
                phase.run(self.imitation_steps)
        return learners

    def imitation_loss(self, speech: Speech) -> Tensor:
        """Return one seed's mean of -log S(m | t), where the messages are the teacher's."""
        return -speech.log_probability.mean()

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("generations", "bottleneck", "imitation_batch_size", "phase_steps"):
            checks.whole(name, getattr(self, name), high=100_000)
        for name in ("imitation_steps", "listener_steps"):
            checks.whole(name, getattr(self, name), 0, 100_000)
        if not checks.flag("communication", self.communication) | checks.flag("transmission", self.transmission):
            raise ValueError("communication and transmission cannot both be False; nothing would learn")

    def check(self, game: MessageGame) -> None:
        super().check(game)
        width = game.inputs.shape[1] + game.max_length * (game.n_tokens + 4 * self.hidden)
        what = "the numbers per seed that bottleneck, imitation_batch_size and the game need"
        checks.whole(what, max(self.bottleneck, self.imitation_batch_size) * width, high=MAX_MESSAGE_ENTRIES)


class MessageImitation(Imitation):
    """Trains the speaker on samples whose `words` are (seeds, samples, positions) tokens."""

    def objective(self, networks: Networks, baseline: Tensor, *batch: Any) -> tuple[Tensor, Tensor]:
        return self.loss(Speech.dictated(self.training.game_on_device, networks.speaker, *batch)), baseline
