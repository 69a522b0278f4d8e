"""Color naming systems beside the World Color Survey (Carlsson, Dubhashi and Regier 2024)."""

from collections.abc import Sequence

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, softmax
from lewisgym.datasets import load_wcs
from lewisgym.games.signaling import SignalingGame, squared_distances
from lewisgym.metrics.information import complexity, normalized_distance, shared_information
from lewisgym.metrics.inputs import in_one_order, measure, together

HUMAN_RANGE = (0.84, 2.65)
"""Bits: the least and the greatest complexity in the survey, under its prior."""
UNLIKE_HUMANS = 0.29
"""A system whose `human_likeness` is above this resembles no language of the survey."""
PROTOTYPES = (3, 10)
SHARPNESS = (0.001, 0.005)


def human_likeness(need: Array, speaker: Array, languages: Sequence[Array] | None = None) -> Array:
    """The least gNID to any of `languages`, by default the survey's. Lower is more human."""
    languages = [each.speaker for each in load_wcs().values()] if languages is None else languages
    named = {f"languages[{index}]": language for index, language in enumerate(languages)}
    need, speaker, *languages = in_one_order({"need": need, "speaker": speaker} | named).values()
    return _least_distance(need, speaker, languages)


@measure(need=1, speaker=2)
def _least_distance(need: Array, speaker: Array, languages: Sequence[Array]) -> Array:
    xp, need, speaker = together(need=need, speaker=speaker)
    own = shared_information(need, speaker, speaker)
    distances = []
    for language in languages:
        other = together(need=need, other=language)[2]
        larger = xp.maximum(own, shared_information(need, other, other))
        distances.append(normalized_distance(shared_information(need, speaker, other), larger))
    return xp.min(xp.stack(distances), axis=0)


def random_systems(game: SignalingGame, count: int, seed: int = 0) -> np.ndarray:
    """(count, 330, 10) systems of 3 to 10 random prototype chips, with complexity in the human range.

    Each has q(w|c) ∝ exp(-η d²) for a random η; the columns past its prototypes are zero.
    """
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
    raise ValueError("under this game's need, random systems almost never reach the human range of complexity")
