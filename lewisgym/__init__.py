"""Signaling games for Gymnasium and PettingZoo, with published baselines and exact scores.

Importing the package registers its environments. Everything else loads on first use, so that making an
environment does not wait for torch, pandas or Matplotlib.
"""

from typing import TYPE_CHECKING

from lewisgym import registry
from lewisgym.registry import game, register_game

if TYPE_CHECKING:
    from lewisgym.baselines.trainer import Outcome, Trainer, Unsuited
    from lewisgym.envs.sb3 import SB3VecEnv, ScoreCallback
    from lewisgym.envs.wrappers import record_scores
    from lewisgym.evaluation.evaluate import evaluate
    from lewisgym.evaluation.message_files import load_messages, save_messages
    from lewisgym.experiments.agents import agent
    from lewisgym.experiments.benchmark import bench
    from lewisgym.experiments.crossplay import cross_play
    from lewisgym.experiments.field import score
    from lewisgym.experiments.reporting import report
    from lewisgym.experiments.results import Results, load
    from lewisgym.experiments.runner import run

__version__ = "0.2.0"
__all__ = [
    "Outcome",
    "Results",
    "SB3VecEnv",
    "ScoreCallback",
    "Trainer",
    "Unsuited",
    "agent",
    "bench",
    "cross_play",
    "evaluate",
    "game",
    "load",
    "load_messages",
    "record_scores",
    "register_game",
    "report",
    "run",
    "save_messages",
    "score",
]

_PARTS = ("baselines", "datasets", "envs", "evaluation", "experiments", "games", "metrics", "plots")
_HOMES = {
    "Outcome": "baselines.trainer",
    "Results": "experiments.results",
    "SB3VecEnv": "envs.sb3",
    "ScoreCallback": "envs.sb3",
    "Trainer": "baselines.trainer",
    "Unsuited": "baselines.trainer",
    "agent": "experiments.agents",
    "bench": "experiments.benchmark",
    "cross_play": "experiments.crossplay",
    "evaluate": "evaluation.evaluate",
    "load": "experiments.results",
    "load_messages": "evaluation.message_files",
    "record_scores": "envs.wrappers",
    "report": "experiments.reporting",
    "run": "experiments.runner",
    "save_messages": "evaluation.message_files",
    "score": "experiments.field",
}


__getattr__ = registry.on_first_use(__name__, _HOMES | dict.fromkeys(_PARTS, ""))


def __dir__() -> list[str]:
    return [*__all__, *_PARTS]


registry.register_environments()
