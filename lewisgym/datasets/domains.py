"""Surveys of spatial demonstratives and of kin terms, which are downloaded on first need."""

import csv
from collections import defaultdict

import numpy as np

from lewisgym import checks
from lewisgym.datasets import downloads
from lewisgym.datasets.languages import Language

FOLDER = "cskemp/parity/8513d6e9a0e0228516e7c5bec05e1a0d7630627f/data/rawdata"
DEMONSTRATIVES_SHA256 = "37164553629ee9c2d414a4f96bb555fdc0fbf272d7c4de143e49718305d15328"
KINSHIP_SHA256 = "3a846537c99a7a8af0a92e5d4a828ad32fdcd8f1c1ff4349d73d3b1490761475"

DISTANCES, ORIENTATIONS = ("D1", "D2", "D3"), ("place", "goal", "source")
DEMONSTRATIVES = tuple(f"{distance}_{orientation}" for orientation in ORIENTATIONS for distance in DISTANCES)

_OLDER = "MM MF FM FF MZy MZe M MBy MBe FZy FZe F FBy FBe Zy Ze By Be"
KIN_TYPES = {
    "male": tuple(f"{_OLDER} ZyD ZyS ZeD ZeS D S ByD ByS BeD BeS DD DS SD SS".split()),
    "female": tuple(f"{_OLDER} D S DD DS SD SS".split()),
}
"""By ego. M is mother, F father, Z sister, B brother, D daughter and S son; y is younger and e elder."""
KIN_COLUMNS = {"male": np.r_[65:79, 87:91, 99:113], "female": np.r_[9:23, 31:35, 47:49, 53:57]}


def load_demonstratives() -> dict[str, Language]:
    """Return the spatial demonstratives of 220 languages by name (Nintemann, Robbers and Hober 2020).

    As in Chen, Futrell and Mahowald (2023), a term is the set of words that a language has for a meaning, and a
    distance that it lacks is named as the one before.
    """
    url = f"{downloads.GITHUB}/{FOLDER}/nintemann_demonstratives/nintemann_demonstratives.csv"
    path = downloads.downloaded("the survey of demonstratives", url, DEMONSTRATIVES_SHA256)
    words: dict[str, dict[str, dict[str, set[str]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(set)))
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            words[row["Language"].strip()][row["Type"]][row["Relation"].lower()].add(row["Word"])
    languages = {}
    for name, own in words.items():
        filled = [own[DISTANCES[0]]]
        for distance in DISTANCES[1:]:
            filled.append(own[distance] or filled[-1])
        terms = [" / ".join(sorted(cells[each])) or "(none)" for each in ORIENTATIONS for cells in filled]
        languages[name] = Language.from_words(name, DEMONSTRATIVES, terms)
    return languages


def load_kinship(ego: str = "male") -> dict[int, Language]:
    """Return the 445 complete systems of kin terms in Murdock (1970), as coded by Kemp and Regier (2012).

    Each is under its row in the file, counted from 1, and has its number of `societies`. Its terms are numbers.
    """
    checks.one_of("ego", ego, KIN_TYPES)
    url = f"{downloads.GITHUB}/{FOLDER}/murdock_kinship/rwpartitions.txt"
    rows = np.loadtxt(downloads.downloaded("the survey of kin terms", url, KINSHIP_SHA256), dtype=int)
    of_both_egos = np.concatenate(list(KIN_COLUMNS.values()))
    return {
        number: Language.from_words(str(number), KIN_TYPES[ego], row[KIN_COLUMNS[ego]].tolist(), int(row[0]))
        for number, row in enumerate(rows, 1)
        if row[of_both_egos].min() >= 0
    }
