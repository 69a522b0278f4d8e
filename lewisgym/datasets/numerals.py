"""Numeral systems of 24 languages, as classified by Xu, Liu and Regier (2020, Open Mind 4)."""

from dataclasses import dataclass

import numpy as np

from lewisgym import checks

EXACT_UP_TO = {
    3: ("Achagua", "Araona", "Baré", "Hixkaryana", "Krenak", "Mangarrayi", "Martuthunira", "Pitjantjatjara", "!Xóõ"),
    4: ("Awa Pit", "Kayardild"),
    5: ("Barasano", "Imonda", "Rama", "Yidiny"),
    10: ("Waskia", "Wichi"),
    20: ("Hup",),
}
"""Each of these languages has one more term, for all larger numbers."""
APPROXIMATE_STARTS = {
    "Chiquitano": (1, 2),
    "Wari'": (1, 2, 3),
    "Pirahã": (1, 2, 5),
    "Fuyuge": (1, 2, 3, 4),
    "Gooniyandi": (1, 2, 3, 5),
    "Mundurukú": (1, 2, 3, 4, 5, 12),
}
MAX_NUMBERS = 1000


@dataclass(frozen=True, eq=False)
class NumeralSystem:
    """How a language names the numbers from 1 up, taking the borders between its terms as sharp."""

    name: str
    exact: bool
    """Whether its terms mean precise numbers, and not "about two" or "a few"."""
    words: np.ndarray
    """(numbers,) the term of each number, counted from 0."""

    @property
    def terms(self) -> int:
        return int(self.words[-1]) + 1

    @property
    def speaker(self) -> np.ndarray:
        """(numbers, terms)"""
        return np.eye(self.terms)[self.words]


def human_numerals(n_numbers: int = 20) -> dict[str, NumeralSystem]:
    """The 18 exact and 6 approximate systems, by language, on the numbers 1 to `n_numbers`."""
    numbers = np.arange(1, checks.whole("n_numbers", n_numbers, high=MAX_NUMBERS) + 1)
    exact = {name: tuple(range(1, last + 2)) for last, names in EXACT_UP_TO.items() for name in names}
    return {
        name: NumeralSystem(name, name in exact, np.searchsorted(starts, numbers, side="right") - 1)
        for name, starts in (exact | APPROXIMATE_STARTS).items()
    }
