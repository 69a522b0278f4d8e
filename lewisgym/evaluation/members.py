"""Scoring a population of speakers and listeners, in any game that has one."""

import contextlib
import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from lewisgym.datasets.speakers import shape_of
from lewisgym.evaluation.policies import is_table
from lewisgym.evaluation.signaling import Assessment, SignalingEvaluator

MOST_PAIRINGS = 1024
"""In a larger population each member plays with only some of the others."""


def assess_members(
    evaluator: SignalingEvaluator, speakers: Any, listeners: Any, pair: Callable[..., Any]
) -> Assessment:
    """Score users' players. `pair` makes of a speaker and a listener what the evaluator takes."""
    game = evaluator.game
    if isinstance(speakers, Mapping) and "speaker_0" in speakers:
        speakers, listeners = _by_role(speakers, game)
    given = _members("speaker", speakers, game.n_speakers), _members("listener", listeners, game.n_listeners)
    if len({tuple(player.columns) for role in given for player in role if hasattr(player, "columns")}) > 1:
        raise ValueError("the members' tables must all have the same columns, in the same order; see DataFrame.reindex")
    count = max(game.n_speakers, game.n_listeners)
    pairs = [pair(*(role[k % len(role)] for role in given)) for k in range(count)]
    with contextlib.ExitStack() as stack:
        players = [evaluator.checked_players(*evaluator.isolated(stack, *each)) for each in pairs]
        speaking, listening = zip(*players, strict=True)
        return score_members(evaluator, speaking[: game.n_speakers], listening[: game.n_listeners])


def score_members(evaluator: SignalingEvaluator, speakers: Sequence[Any], listeners: Sequence[Any]) -> Assessment:
    """The mean scores of all pairings of these players, with `cross_play` and `synchronization`, and stacked tables."""
    for player in (*speakers, *listeners):
        if hasattr(player, "table"):
            player.table = functools.cache(player.table)
    listens = all(listener is not None for listener in listeners)
    pairings = _pairings(len(speakers), len(listeners) if listens else 1)
    found = {(i, j): evaluator.score(speakers[i], listeners[j]) for i, j in pairings}
    scores = {name: float(np.mean([each.scores[name] for each in found.values()])) for name in found[0, 0].scores}
    apart = [each.scores[evaluator.understood] for (i, j), each in found.items() if i != j]
    speaking = np.stack([table for _, table in sorted({i: each.speaker for (i, _), each in found.items()}.items())])
    listening = [table for _, table in sorted({j: each.listener for (_, j), each in found.items()}.items())]
    scores["cross_play"] = float(np.mean(apart)) if listens else math.nan
    scores["synchronization"] = evaluator.synchronization(speaking) if len(speakers) > 1 else math.nan
    return Assessment(scores, speaking, None if listening[0] is None else np.stack(listening))  # type: ignore[arg-type]


def _pairings(n_speakers: int, n_listeners: int) -> list[tuple[int, int]]:
    if n_speakers * n_listeners <= MOST_PAIRINGS:
        return list(itertools.product(range(n_speakers), range(n_listeners)))
    # Only the first speaker meets its own listener, so that those who belong together are not overrated.
    count = max(n_speakers, n_listeners)
    shifts = np.random.default_rng(0).permutation(np.arange(1, n_listeners))[: -(-MOST_PAIRINGS // count)].tolist()
    return sorted({(0, 0), *((k % n_speakers, (k + by) % n_listeners) for k in range(count) for by in shifts)})


def _by_role(players: Mapping[str, Any], game: Any) -> list[list[Any]]:
    names = [f"speaker_{i}" for i in range(game.n_speakers)], [f"listener_{j}" for j in range(game.n_listeners)]
    for name in sorted({*names[0], *names[1]} ^ set(players), key=str):
        raise ValueError(f"the players and the game's agents must have the same names, but only one has {name!r}")
    return [[players[name] for name in role] for role in names]


def _members(role: str, given: Any, count: int) -> list[Any]:
    """A player for each member, from a list of them or from one that they all share."""
    listed = isinstance(given, list | tuple) or len(getattr(given, "shape", ())) == 3
    if not (listed and len(given) and _is_player(given[0])):
        return [given] * count
    if len(given) != count:
        raise ValueError(
            f"the game has n_{role}s={count}, so it takes {count} {role}s or one for all, not {len(given)}"
        )
    return list(given)


def _is_player(value: Any) -> bool:
    """Whether it is a whole player, and not a row of a table."""
    return not is_table(value) or len(shape_of(value)) >= 2 or hasattr(value, "__fspath__") or isinstance(value, str)
