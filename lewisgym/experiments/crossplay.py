"""How well speakers are understood by listeners that they were not trained with."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from lewisgym import checks
from lewisgym.evaluation.evaluate import evaluate
from lewisgym.evaluation.signaling import table_earnings
from lewisgym.experiments.results import Part, Results
from lewisgym.metrics.inputs import listener_shares
from lewisgym.metrics.scoring import through_channel

MAX_PAIRS = 4096
WAY_OUT = "pass the game and the players: cross_play(game, {name: (speaker, listener)})"


def cross_play(source: Any, pairs: Mapping[Any, Any] | None = None, *, outputs: str | None = None) -> pd.DataFrame:
    """The reward of each speaker (a row) with each listener (a column). The diagonal is each pair's own reward.

    Args:
        source: The results of a run, whose seeds are then the pairs; several agents may have played its one game.
            Or a game or an environment, as for `evaluate`.
        pairs: For a game or an environment, each name's `(speaker, listener)`, or its one policy for both roles.
        outputs: As for `evaluate`.
    """
    if isinstance(source, Results) != (pairs is None):
        raise TypeError(f"cross_play takes the results of a run alone; for other players, {WAY_OUT}")
    if pairs is None:
        names, rewards = _of_runs(list(source.parts))
    else:
        names = list(checks.mapping("pairs", pairs))
        both = [pair if isinstance(pair, tuple) else (pair, pair) for pair in pairs.values()]
        rewards = _of_pairs(source, both, outputs)
    return pd.DataFrame(rewards, names, names).rename_axis(index="speaker", columns="listener")


def _of_pairs(source: Any, pairs: list[tuple[Any, ...]], outputs: str | None) -> np.ndarray:
    rewards = [evaluate(source, one[0], other[1], outputs=outputs)["reward"] for one in pairs for other in pairs]
    return np.reshape(rewards, (len(pairs), len(pairs)))


def _of_runs(parts: list[Part]) -> tuple[list[Any], np.ndarray]:
    if len({part.settings["game_digest"] for part in parts}) > 1:
        raise ValueError("these results span several games; use select(...) to pick one")
    if not all(hasattr(part.game, "evaluator") and {"speaker", "listener"} <= part.systems.keys() for part in parts):
        raise ValueError(f"these results hold no speakers' and listeners' tables; {WAY_OUT}")
    names = [f"{p.title}, {name}" if len(parts) > 1 else name for p in parts for name in p.table[p.unit]]
    checks.whole("the number of runs in cross-play", len(names), high=MAX_PAIRS)
    game, own = parts[0].game, np.concatenate([part.table["reward"] for part in parts])
    speakers, listeners = (np.concatenate([p.systems[role] for p in parts]) for role in ("speaker", "listener"))
    earnings, listeners = through_channel(game, table_earnings(game, speakers.astype(float)), listeners)
    guesses = listener_shares(listeners.astype(float)).mT
    rewards = earnings.reshape(len(names), -1) @ guesses.reshape(len(names), -1).T
    # Tables are not all there is to a network that sees noise or a context, and then they miss its own reward.
    if abs(rewards.diagonal() - own).max() <= 1e-4 * max(np.ptp(game.reward_table), 1):
        return names, rewards
    try:
        networks = [Results([part]).networks(seed) for part in parts for seed in part.outcomes]
    except ValueError as error:
        raise ValueError(f"the stored tables do not tell all that these players do, and {error}; {WAY_OUT}") from None
    return names, _of_pairs(game, networks, "logits")
