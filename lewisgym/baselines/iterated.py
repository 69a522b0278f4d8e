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
import torch

from lewisgym import checks, metrics
from lewisgym.arrays import Stream, place, to_numpy
from lewisgym.baselines.neural import execution
from lewisgym.baselines.neural.imitation import Samples, imitate, sample_language
from lewisgym.baselines.neural.pair import Pair, PairSettings, Phase
from lewisgym.baselines.systems import outcome, plane_position
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.evaluation.players import speaker_table, with_words
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.stopping import has_settled


@dataclass(frozen=True, kw_only=True)
class Iterated(PairSettings):
    generations: int = 250
    """The most that a run takes; it ends sooner if it meets the stopping rule."""
    communication: bool = True
    transmission: bool = True
    bottleneck: int = 300
    start: Any = None
    """The (meanings, words) system that the first generation imitates; by default an untrained speaker.
    For color, a bare array is in chart order, and a DataFrame is aligned by cell or chip number."""
    phase_steps: int = 1000
    imitation_batch_size: int = 12
    double_softmax: bool = True
    """The authors' imitation loss, which takes the probabilities for logits. With the usual loss the
    complexity is the same, but runs rarely meet the stopping rule."""

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("generations", "bottleneck", "phase_steps", "imitation_batch_size"):
            checks.whole(name, getattr(self, name), high=100_000)
        for name in ("communication", "transmission", "double_softmax"):
            checks.flag(name, getattr(self, name))
        if not self.communication and not self.transmission:
            raise ValueError("communication and transmission cannot both be False; nothing would learn")
        if self.start is not None and not self.transmission:
            raise ValueError("start is passed on by transmission, so transmission cannot be False")

    def check(self, game: SignalingGame) -> None:
        super().check(game)
        size = max(self.bottleneck, self.imitation_batch_size) * (game.features.shape[1] + game.n_words + self.hidden)
        what = "the numbers per seed that bottleneck, imitation_batch_size and the game need"
        checks.whole(what, size, high=execution.MAX_BLOCK_ENTRIES)
        self._start(game)

    def _start(self, game: SignalingGame) -> np.ndarray | None:
        return None if self.start is None else with_words(speaker_table(game, self.start, "start"), game, "start")

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        outcomes: dict[int, Outcome] = {}
        with execution.running(block) as stream:
            running = np.arange(len(block.seeds))
            pair = Pair(game, self, stream, len(running))
            start = self._start(game)
            systems = pair.speaker_table() if start is None else place(start, block.device)
            systems = systems.expand(len(running), -1, -1)
            samples = sample_language(pair, self.bottleneck, systems)
            trajectory = Trajectory(game)
            trajectory.record(0, systems)

            for generation in range(1, self.generations + 1):
                if self.transmission:
                    pair = self.successor(game, samples, stream)
                if self.transmission and self.communication:
                    Phase(pair, speaker_learns=False).run(self.phase_steps)
                    trajectory.record(generation - 0.5, pair.speaker_table())
                if self.communication:
                    Phase(pair).run(self.phase_steps)
                trajectory.record(generation, pair.speaker_table())

                settled = has_settled(trajectory.points)
                ended = settled | (generation == self.generations)
                if ended.any():
                    outcomes |= self._finish(game, pair, trajectory, settled, running, ended, block)
                    if len(outcomes) == len(block.wanted):
                        break
                    # Finished runs leave the batch, so a slow one costs only its own time.
                    running = running[~ended]
                    pair.keep(np.flatnonzero(~ended))
                    trajectory.points = trajectory.points[~ended]
                samples = sample_language(pair, self.bottleneck)
                block.report(1 - (1 - len(outcomes) / len(block.wanted)) * (1 - generation / self.generations))
        return [outcomes[slot] for slot in block.slots]

    def successor(self, game: SignalingGame, samples: Samples, stream: Stream) -> Pair:
        """Fresh agents, whose speaker has been through phase 1."""
        pair = Pair(game, self, stream, len(samples.word))
        imitate(pair, samples, self.phase_steps, self.imitation_batch_size, self.double_softmax)
        return pair

    def _finish(
        self,
        game: SignalingGame,
        pair: Pair,
        trajectory: "Trajectory",
        settled: np.ndarray,
        slots: np.ndarray,
        ended: np.ndarray,
        block: Block,
    ) -> dict[int, Outcome]:
        speakers, listeners = to_numpy(pair.speaker_table()), to_numpy(pair.listener_table())
        played = pair.played_reward() if self.communication else None
        return {
            slots[run]: outcome(
                game,
                speakers[run],
                listeners[run] if self.communication else None,
                trajectory.curve(run),
                reward=None if played is None else played[run],
                generations=int(trajectory.times[-1]),
                converged=bool(settled[run]),
            )
            for run in np.flatnonzero(ended & np.isin(slots, block.slots)).tolist()
        }


class Trajectory:
    """Where the speakers of the runs still going have been on the information plane."""

    def __init__(self, game: SignalingGame) -> None:
        self._game = game
        self.times: list[float] = []

    def record(self, time: float, speakers: torch.Tensor) -> None:
        position = plane_position(self._game, speakers)
        self._names = list(position)
        point = np.stack(list(position.values()), axis=-1)[:, None]
        self.points: np.ndarray = np.concatenate([self.points, point], axis=1) if self.times else point
        self.times.append(float(time))

    def curve(self, run: int) -> dict[str, Any]:
        return {"generation": list(self.times), **dict(zip(self._names, self.points[run].T, strict=True))}


def learnability(game: SignalingGame, systems: Any, seed: int = 0, device: str = "cpu") -> np.ndarray:
    """(...) the gNID from each of (..., meanings, words) systems to a speaker who imitated 300 of its samples.

    Lower is easier to learn. The learner's vocabulary is the systems' own.
    """
    systems = checks.distributions("systems", game.align("systems", systems))
    flat = checks.table("systems", systems.reshape(-1, *systems.shape[-2:]), (None, game.n_meanings, None))
    game, learner = dataclasses.replace(game, n_words=flat.shape[-1]), Iterated()
    distances = []
    with execution.running(Block(range(seed, seed + 1), (seed,), checks.device(device))) as stream:
        for chunk in np.array_split(flat, -(-len(flat) // 128)):
            teachers = place(chunk, device)
            samples = sample_language(Pair(game, learner, stream, len(chunk)), learner.bottleneck, teachers)
            learned = learner.successor(game, samples, stream).speaker_table()
            distances.append(metrics.gnid(game.need, chunk, to_numpy(learned)))
    return np.concatenate(distances).reshape(systems.shape[:-2])[()]
