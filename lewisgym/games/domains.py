"""Two Lewis games that have human data: spatial demonstratives and kin terms."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.domains import DEMONSTRATIVES, KIN_TYPES, load_demonstratives, load_kinship
from lewisgym.datasets.labels import aligned
from lewisgym.games.lewis import LewisGame
from lewisgym.games.members import with_populations

ORIENTATION_COORDINATES = (0.0, 0.789, -1.315)
"""Of place, goal and source (Chen, Futrell and Mahowald 2023)."""
DEMONSTRATIVE_NEED = (
    (0.39098683, 0.15904485, 0.06469595),
    (0.18485171, 0.0667541, 0.0241064),
    (0.07267367, 0.02691696, 0.00996953),
)
"""By orientation and distance: the same authors' fit to Finnish word counts."""
KIN_NEED = {
    "MM FM": 0.007288,
    "MF FF": 0.005551,
    "MZ FZ": 0.001601,
    "MB FB": 0.002418,
    "M": 0.147153,
    "F": 0.149196,
    "Z": 0.013316,
    "B": 0.017198,
    "ZD BD": 0.000341,
    "ZS BS": 0.000409,
    "D": 0.044578,
    "S": 0.049619,
    "DD SD": 0.000715,
    "DS SS": 0.001124,
}
"""Of each of these kin types, whether younger or elder: from English and German corpora (Kemp and Regier 2012)."""
GENERATION = {"M": 1, "F": 1, "Z": 0, "B": 0, "D": -1, "S": -1}


@with_populations
def demonstratives(n_words: int = 9, need: Any = None, decay: float = 0.2, attested: Any = None) -> LewisGame:
    """A speaker names one of three distances as a place, a goal or a source, as in here, to here and from here.

    Args:
        n_words: The size of the vocabulary.
        need: "uniform", or a weight for each of the 9 states. By default it is the published one.
        decay: The similarity of two states is this to the power of their L1 distance.
        attested: True for the survey's 220 languages, which are downloaded; or your own, as in `Lewis-v0`.
    """
    coordinates = [(distance, orientation) for orientation in ORIENTATION_COORDINATES for distance in range(3)]
    need = np.ravel(DEMONSTRATIVE_NEED) if need is None else need
    attested = load_demonstratives() if attested is True else attested
    return _game(DEMONSTRATIVES, np.array(coordinates), n_words, need, decay, attested)


@with_populations
def kinship(
    ego: str = "male", n_words: int | None = None, need: Any = None, decay: float = 0.2, attested: Any = None
) -> LewisGame:
    """A speaker names a relative, from grandparents to grandchildren, without cousins.

    Args:
        ego: "male" has 32 kin types. "female" has 24, since the survey lacks her nieces and nephews.
        n_words: The size of the vocabulary; by default a word for each kin type.
        need: "uniform", or a weight for each kin type. By default it is the published one.
        decay: The similarity of two kin types is this to the power of their L1 distance.
        attested: True for the survey's 445 systems, which are downloaded; or your own, as in `Lewis-v0`.
    """
    states = KIN_TYPES[checks.one_of("ego", ego, KIN_TYPES)]
    if need is None:
        weights = {path: weight for paths, weight in KIN_NEED.items() for path in paths.split()}
        need = [weights[_path(state)] for state in states]
    coordinates = np.array([_kin_coordinates(state) for state in states])
    attested = load_kinship(ego) if attested is True else attested
    return _game(states, coordinates, len(states) if n_words is None else n_words, need, decay, attested)


def _path(kin_type: str) -> str:
    return "".join(filter(str.isupper, kin_type))


def _kin_coordinates(kin_type: str) -> list[float]:
    """Return the generation, the sex, whether the path runs through a sibling, the link's sex and the relative age."""
    path = _path(kin_type)
    male = [step in "FBS" for step in path]
    age = 0.25 * (("e" in kin_type) - ("y" in kin_type))
    link = male[0] - 0.5 if len(path) > 1 else 0
    return [sum(GENERATION[step] for step in path), male[-1], "Z" in path or "B" in path, link, age]


def _game(
    states: tuple[str, ...], coordinates: np.ndarray, n_words: int, need: Any, decay: float, attested: Any
) -> LewisGame:
    if isinstance(need, str):
        checks.one_of("need", need, ("uniform",))
        need = np.ones(len(states))
    similarity = checks.real("decay", decay, high=1) ** abs(coordinates[:, None] - coordinates).sum(-1)
    need = checks.distributions("need", aligned("need", need, states), (len(states),))
    return LewisGame(need, similarity, coordinates, n_words, similarity, states=states, attested=attested)
