"""A speaker and a listener who learn from their shared reward (Kågebäck et al. 2020; Carlsson et al. 2024)."""

from dataclasses import dataclass
from typing import Any, ClassVar

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.baselines.neural import execution
from lewisgym.baselines.neural.pair import Pair, PairSettings, Phase
from lewisgym.baselines.systems import outcome, plane_position
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, as_columns, checkpoints
from lewisgym.games.signaling import SignalingGame


@dataclass(frozen=True, kw_only=True)
class Reinforce(PairSettings):
    steps: int = 10_000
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

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("steps", self.steps, high=MAX_STEPS)
        if self.phase_steps is not None:
            checks.whole("phase_steps", self.phase_steps, high=MAX_STEPS)

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"steps": max(rounds // self.batch_size, 1)}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        phase_steps = self.phase_steps or self.steps
        points = []
        with execution.running(block) as stream:
            pair = Pair(game, self, stream, len(block.seeds))
            done = 0
            for checkpoint in checkpoints(self.steps):
                earned, length = 0.0, checkpoint - done
                while done < checkpoint:
                    if done % phase_steps == 0:
                        phase = Phase(pair)
                    steps = min(checkpoint - done, phase_steps - done % phase_steps)
                    earned += to_numpy(phase.run(steps)).astype(float)
                    done += steps
                points.append({"reward": earned / length, **plane_position(game, pair.speaker_table())})
                block.report(done / self.steps)
            speakers, listeners = to_numpy(pair.speaker_table()), to_numpy(pair.listener_table())
            played = pair.played_reward()

        curves = as_columns(points)
        return [
            outcome(
                game,
                speakers[slot],
                listeners[slot],
                {"step": checkpoints(self.steps)} | {name: curve[slot] for name, curve in curves.items()},
                reward=None if played is None else played[slot],
            )
            for slot in block.slots
        ]
