"""Neural iterated learning (Carlsson, Dubhashi and Regier 2024).

Each generation has fresh agents, and four phases:

1. The speaker imitates the last generation's samples.
2. The listener learns by REINFORCE against the frozen speaker.
3. Both learn by REINFORCE.
4. The speaker's words for `bottleneck` meanings become the next samples.

`communication=False` keeps phases 1 and 4 (IL). `transmission=False` repeats phase 3 with the same agents (C).
"""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from lewisgym import checks, metrics
from lewisgym.arrays import place, to_numpy
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.imitation import Imitation, Samples, cross_entropy, sample_language
from lewisgym.baselines.neural.networks import Stack
from lewisgym.baselines.neural.saved import EarlierRuns
from lewisgym.baselines.neural.trainer import MAX_SEED_ENTRIES
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.reinforce import PolicyGradient
from lewisgym.baselines.systems import plane_position
from lewisgym.baselines.trainer import Block, Outcome, split_seed
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.stopping import has_settled


@accelerated("kernels.reinforce:ReinforceKernel")
@dataclass(frozen=True, kw_only=True)
class Iterated(PolicyGradient):
    """Passes a language down a chain of speakers and listeners, who have the `play` and the `loss` of `Reinforce`."""

    generations: int = 250
    """The most that a run takes; it ends sooner if it meets the stopping rule."""
    communication: bool = True
    transmission: bool = True
    bottleneck: int = 300
    phase_steps: int = 1000
    imitation_batch_size: int = 12
    double_softmax: bool = True
    """The authors' imitation loss, which takes the probabilities for logits. With the usual loss the
    complexity is the same, but runs rarely meet the stopping rule."""

    def learn(self, training: Training) -> list[Outcome]:
        networks, start = self.first_networks(training), self.first_language(training.game)
        systems = self.speaker_tables(training, networks) if start is None else place(start, training.device)
        systems = systems.expand(len(training.seeds), -1, -1)
        samples = sample_language(training, systems, self.bottleneck)
        trajectory = Trajectory(training.game)
        trajectory.record(0, systems)
        outcomes: dict[int, Outcome] = {}

        for generation in range(1, self.generations + 1):
            if self.transmission:
                networks = self.successors(training, samples)
            if self.transmission and self.communication:
                with self.phase(training, networks, ["listener"]) as phase:
                    phase.run(self.phase_steps)
                trajectory.record(generation - 0.5, self.speaker_tables(training, networks))
            if self.communication:
                with self.phase(training, networks, ["speaker", "listener"]) as phase:
                    phase.run(self.phase_steps)
            trajectory.record(generation, self.speaker_tables(training, networks))

            settled = has_settled(trajectory.points)
            ended = settled | (generation == self.generations)
            if ended.any():
                curves = {slot: trajectory.curve(slot) for slot in np.flatnonzero(ended).tolist()}
                scores = {"generations": np.full(len(ended), generation), "converged": settled}
                outcomes |= self.outcomes(training, networks, curves, self.communication, **scores)
                if len(outcomes) == len(training.block.wanted):
                    break
                # Finished runs leave the batch, so a slow one costs only its own time.
                going = np.flatnonzero(~ended)
                training.seeds, trajectory.points = [training.seeds[slot] for slot in going], trajectory.points[going]
                networks.keep(going)
            samples = sample_language(training, networks, self.bottleneck)
            training.done = 1 - (1 - len(outcomes) / len(training.block.wanted)) * (1 - generation / self.generations)
        return [outcomes[seed] for seed in training.block.wanted]

    def successors(self, training: Training, samples: Samples) -> Stack:
        """Return fresh agents, whose speakers have been through phase 1."""
        networks = training.new_networks()
        with Imitation(training, networks, samples, self.imitation_batch_size, self.imitation_loss) as phase:
            phase.run(self.phase_steps)
        return networks

    def imitation_loss(self, logits: Tensor, words: Tensor) -> Tensor:
        """Return one seed's mean cross-entropy, from the speaker's (batch, words) logits and (batch,) samples."""
        return cross_entropy(logits.softmax(-1) if self.double_softmax else logits, words)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("generations", "bottleneck", "phase_steps", "imitation_batch_size"):
            checks.whole(name, getattr(self, name), high=100_000)
        for name in ("communication", "transmission", "double_softmax"):
            checks.flag(name, getattr(self, name))
        if not self.communication and not self.transmission:
            raise ValueError("communication and transmission cannot both be False; nothing would learn")
        if self.start is not None and not isinstance(self.start, EarlierRuns) and not self.transmission:
            raise ValueError("start is passed on by transmission, so transmission cannot be False")

    def check(self, game: SignalingGame) -> None:
        super().check(game)
        size = max(self.bottleneck, self.imitation_batch_size) * (game.features.shape[1] + game.n_words + self.hidden)
        what = "the numbers per seed that bottleneck, imitation_batch_size and the game need"
        checks.whole(what, size, high=MAX_SEED_ENTRIES)


class Trajectory:
    """Records where the speakers of the runs still going have been on the information plane."""

    def __init__(self, game: SignalingGame) -> None:
        self._game = game
        self.times: list[float] = []

    def record(self, time: float, speakers: Tensor) -> None:
        position = plane_position(self._game, speakers)
        self._names = list(position)
        point = np.stack(list(position.values()), axis=-1)[:, None]
        self.points: np.ndarray = np.concatenate([self.points, point], axis=1) if self.times else point
        self.times.append(float(time))

    def curve(self, run: int) -> dict[str, Any]:
        return {"generation": list(self.times), **dict(zip(self._names, self.points[run].T, strict=True))}


def learnability(game: SignalingGame, systems: Any, seed: int = 0, device: str = "cpu") -> np.ndarray:
    """Return (...) the gNID from each of (..., meanings, words) systems to an imitator of 300 of its samples.

    Lower is easier to learn. The learner's vocabulary is the systems' own.
    """
    systems = checks.distributions("systems", game.align("systems", systems))
    flat = checks.table("systems", systems.reshape(-1, *systems.shape[-2:]), (None, game.n_meanings, None))
    game, learner = dataclasses.replace(game, n_words=flat.shape[-1]), Iterated()
    device, distances = checks.device(device), []
    with running(split_seed(seed)[1], device):
        training = Training(learner, game, Block(range(seed, seed + 1), (seed,), device))
        # The CPU's compiled loop takes one learner at a time.
        for chunk in np.array_split(flat, len(flat) if training.accelerator else -(-len(flat) // 128)):
            training.seeds = [seed] * len(chunk)
            learners = learner.successors(training, sample_language(training, place(chunk, device), learner.bottleneck))
            distances.append(metrics.gnid(game.need, chunk, to_numpy(learner.speaker_tables(training, learners))))
    return np.concatenate(distances).reshape(systems.shape[:-2])[()]
