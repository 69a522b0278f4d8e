"""Naming systems beside human languages (Carlsson, Dubhashi and Regier 2024)."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, namespace, softmax
from lewisgym.datasets import Language, load_wcs
from lewisgym.games.signaling import SignalingGame, squared_distances
from lewisgym.metrics.information import complexity, normalized_distance, shared_information
from lewisgym.metrics.inputs import in_one_order, measure, together

HUMAN_RANGE = (0.84, 2.65)
"""Bits: the least and the greatest complexity in the survey, under its prior."""
UNLIKE_HUMANS = 0.29
"""A system whose `human_likeness` is above this resembles no language of the survey."""
PROTOTYPES = (3, 10)
SHARPNESS = (0.001, 0.005)


def human_likeness(need: Array, speaker: Array, languages: Any = None) -> Array:
    """The least gNID to any of `languages`, by default the World Color Survey's. Lower is closer.

    They are a list or a dict, of tables or of `Language`.
    """
    languages = load_wcs() if languages is None else languages
    listed = languages.values() if isinstance(languages, Mapping) else getattr(languages, "tables", languages)
    tables = [each.speaker if isinstance(each, Language) else each for each in listed]
    named = {f"languages[{index}]": table for index, table in enumerate(tables)}
    need, speaker, *tables = in_one_order({"need": need, "speaker": speaker} | named).values()
    return _nearest_table(need, speaker, tables)


@measure(need=1, speaker=2)
def _nearest_table(need: Array, speaker: Array, tables: Sequence[Array]) -> Array:
    _, need, speaker = together(need=need, speaker=speaker)
    return _nearest(need, speaker, [_stack(need, together(need=need, other=t)[2][..., None, :, :]) for t in tables])


def attested_likeness(game: SignalingGame, speakers: np.ndarray) -> np.ndarray:
    """(systems,) the `human_likeness` of (systems, meanings, words) shares to the game's attested languages."""
    return _nearest(game.need, speakers, _attested_stacks(game))


@functools.lru_cache(maxsize=4)
def _attested_stacks(game: SignalingGame) -> list[tuple[Array, Array]]:
    """Languages with as many words are compared at once."""
    groups = itertools.groupby(sorted(game.attested.tables, key=np.shape), np.shape)
    return [_stack(game.need, np.stack(list(tables))) for _, tables in groups]


def _stack(need: Array, languages: Array) -> tuple[Array, Array]:
    """(..., languages, meanings, words) speakers, with the information that each shares with itself."""
    return languages, shared_information(need[..., None, :], languages, languages)


def _nearest(need: Array, speaker: Array, stacks: list[tuple[Array, Array]]) -> Array:
    xp, own = namespace(speaker), shared_information(need, speaker, speaker)[..., None]
    need, speaker = need[..., None, :], speaker[..., None, :, :]
    distances = [
        normalized_distance(shared_information(need, speaker, languages), xp.maximum(own, theirs))
        for languages, theirs in stacks
    ]
    return xp.clip(xp.min(xp.concat(distances, axis=-1), axis=-1), 0, None)


def random_systems(game: SignalingGame, count: int, seed: int = 0) -> np.ndarray:
    """(count, 330, 10) systems of 3 to 10 random prototype chips, with complexity in the human range.

    Each has q(w|c) ∝ exp(-η d²) for a random η; the columns past its prototypes are zero.
    """
    checks.whole("the number of meanings for random_systems", game.n_meanings, PROTOTYPES[1])
    systems = np.empty((checks.whole("count", count, high=100_000), game.n_meanings, PROTOTYPES[1]), np.float32)
    rng = np.random.default_rng(seed)
    squares = squared_distances(game.features, game.features)
    kept = 0
    for _ in range(100 * count + 1000):
        prototypes = rng.choice(game.n_meanings, rng.integers(*PROTOTYPES, endpoint=True), replace=False)
        system = softmax(-rng.uniform(*SHARPNESS) * squares[:, prototypes])
        if HUMAN_RANGE[0] < complexity(game.need, system) < HUMAN_RANGE[1]:
            systems[kept] = np.pad(system, [(0, 0), (0, PROTOTYPES[1] - len(prototypes))])
            kept += 1
            if kept == count:
                return systems
    raise ValueError(
        "in this game, random systems almost never reach color's human range of complexity; "
        "metrics.controls draws random systems in any domain"
    )
