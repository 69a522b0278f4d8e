"""What a population's run leaves behind. Every agent of a game gives the same columns."""

from typing import NamedTuple

import numpy as np

from lewisgym.baselines.trainer import CHECKPOINTS, Outcome
from lewisgym.games.naming import NamingGame
from lewisgym.games.population import PopulationGame
from lewisgym.metrics.population import homonymy, synonymy

KEPT_CELLS = 10_000
"""A run keeps the lexicons of as many agents as fit in this, and of one at least."""


class NamingRuns(NamedTuple):
    """These are the results of a batch of runs of `Naming-v0`."""

    steps: np.ndarray
    """(checkpoints,) are the steps at which the accuracy is measured."""
    success: np.ndarray
    """(runs, checkpoints) is the accuracy."""
    points: np.ndarray
    """(runs,) counts the checkpoints reached."""
    converged_at: np.ndarray
    """(runs,) is NaN for a run that has not converged."""
    speech: np.ndarray
    """(runs, cells) is the sum of all the speakers' tables at the end."""
    policies: np.ndarray
    """(runs, kept agents, 2, cells) are the lexicons at the end."""


def curve_steps(game: PopulationGame) -> np.ndarray:
    """Return steps that end with the horizon. They grow by a factor, since a run may end at any scale."""
    first, growth = (game.n_agents * game.n_meanings, 2) if isinstance(game, NamingGame) else (game.n_agents // 10, 1.1)
    first = min(max(first // game.interactions_per_step, 1), game.horizon)
    count = min(1 + int(np.ceil(np.log(game.horizon / first) / np.log(growth))), CHECKPOINTS)
    return np.unique(np.geomspace(first, game.horizon, count).round().astype(np.int64))


def empty_runs(game: NamingGame, count: int) -> NamingRuns:
    steps, cells = curve_steps(game), game.n_meanings * game.n_signals
    kept = min(max(KEPT_CELLS // cells, 1), game.n_agents)
    curves = np.zeros((count, len(steps))), np.zeros(count, np.int64), np.full(count, np.nan)
    return NamingRuns(steps, *curves, np.zeros((count, cells)), np.zeros((count, kept, 2, cells), np.float32))


def naming_outcomes(game: NamingGame, runs: NamingRuns) -> list[Outcome]:
    """A run that ends between checkpoints has its last value at the next one."""
    shape = (len(runs.points), -1, game.n_meanings, game.n_signals)
    speech = runs.speech.reshape(shape).clip(0) / game.n_agents
    speakers, listeners = (runs.policies[:, :, role].reshape(shape) for role in range(2))
    curves = runs.success.clip(0, 1)
    columns = runs.converged_at, curves[np.arange(len(curves)), runs.points - 1], homonymy(speech), synonymy(speech)
    steps = [runs.steps[:points] for points in range(len(runs.steps) + 1)]
    return [
        Outcome(
            {"converged_at": time, "success": success, "homonymy": homonyms, "synonymy": synonyms},
            {"speaker": speaker, "listener": listener},
            {"step": steps[points], "success": curve[:points]},
        )
        for time, success, homonyms, synonyms, points, speaker, listener, curve in zip(
            *(column.tolist() for column in (*columns, runs.points)), speakers, listeners, curves, strict=True
        )
    ]
