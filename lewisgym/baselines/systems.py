"""What a signaling agent's seed leaves behind, and the measures that its learning curve follows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lewisgym import metrics, registry
from lewisgym.arrays import Array, to_numpy
from lewisgym.baselines.trainer import Outcome
from lewisgym.evaluation.evaluate import assess
from lewisgym.games.signaling import SignalingGame
from lewisgym.metrics.scoring import score


def outcome(
    game: SignalingGame,
    speaker: np.ndarray,
    listener: np.ndarray | None,
    curve: Mapping[str, Any],
    **own_scores: float | None,
) -> Outcome:
    """Score one seed's (meanings, words) tables. `own_scores` add to those or replace them, unless None.

    Seeds are scored one by one, so that not even the rounding depends on which others were asked for.
    """
    tables = {"speaker": speaker} if listener is None else {"speaker": speaker, "listener": listener}
    tables = {name: np.ascontiguousarray(table, dtype=np.float32) for name, table in tables.items()}
    given = {name: value for name, value in own_scores.items() if value is not None}
    if game.perception_noise and "reward" not in given:
        scores = assess(game, tables["speaker"], tables.get("listener")).scores
    else:
        scores = {name: value.item() for name, value in score(game, *tables.values()).items()}
    return Outcome(scores | given, tables, curve)


def assessed(game: SignalingGame, speaker: Any, listener: Any, curve: Mapping[str, Any]) -> Outcome:
    """The outcome of two players of any kind that `evaluate` takes."""
    scores, *tables = assess(game, speaker, listener)
    return Outcome(scores, registry.entry_point(game.evaluator)(game).arrays(*tables), curve)


def plane_position(game: SignalingGame, speakers: Array) -> dict[str, np.ndarray]:
    """The speakers' complexity and, in a game with meanings, their accuracy."""
    position = {"complexity": metrics.complexity(game.need, speakers)}
    if game.meanings is not None:
        position["accuracy"] = metrics.accuracy(game.need, speakers, game.meanings)
    return {name: to_numpy(values).astype(float) for name, values in position.items()}
