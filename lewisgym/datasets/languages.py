"""A language, as the counts of the terms that its speakers gave for each meaning."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lewisgym.datasets.chart import munsell_chart


class Responses(NamedTuple):
    """Who said what. Each field is (responses,), and the first three hold places counted from 0."""

    speaker: np.ndarray
    meaning: np.ndarray
    word: np.ndarray
    count: np.ndarray  # type: ignore[assignment]


@dataclass(frozen=True, eq=False)
class Language:
    """How a group of speakers named the meanings of a domain."""

    name: str
    terms: tuple[str, ...]
    """The columns' names. Those read from responses are in alphabetical order."""
    counts: np.ndarray
    """(meanings, terms) responses."""
    meanings: tuple[str, ...] = field(default_factory=lambda: munsell_chart().cells, repr=False)
    """The rows' names: by default the chips, in chart order."""
    responses: Responses | None = field(default=None, repr=False)
    """The single responses, where the speakers are known."""
    condition: str | None = None
    """The condition of the study in which they were given, if it had several."""
    societies: int = 1
    """How many societies of a survey have this system."""

    @property
    def speaker(self) -> np.ndarray:
        """(meanings, terms) q(w|m): the normalized counts, uniform for a meaning with no response."""
        counts = np.where(self.counts.any(1, keepdims=True), self.counts, 1.0)
        return counts / counts.sum(1, keepdims=True)

    @property
    def named(self) -> np.ndarray:
        """(meanings,) whether each has any response."""
        return np.count_nonzero(self.counts, axis=1) > 0

    @property
    def unnamed(self) -> tuple[str, ...]:
        """The meanings with no response."""
        return tuple(self.meanings[meaning] for meaning in np.flatnonzero(~self.named))

    @property
    def n_speakers(self) -> int:
        """The number of speakers, or 0 where they are not known."""
        return 0 if self.responses is None else int(self.responses.speaker.max()) + 1

    @classmethod
    def from_responses(
        cls,
        name: str,
        terms: Sequence[str],
        meanings: Sequence[str],
        named: np.ndarray,
        words: np.ndarray,
        counts: np.ndarray | None = None,
        speakers: np.ndarray | None = None,
        condition: str | None = None,
    ) -> "Language":
        """Count (responses,), each with the place of what it `named` in `meanings` and of its word in `terms`."""
        counts = np.broadcast_to(1.0, len(named)) if counts is None else counts
        table = np.bincount(named * len(terms) + words, counts, len(meanings) * len(terms))
        table.flags.writeable = False
        responses = None
        if speakers is not None:
            places = np.unique(speakers, return_inverse=True)[1], named, words
            responses = Responses(*np.array(places, dtype=np.int32), counts)  # type: ignore[call-arg]
        return cls(name, tuple(terms), table.reshape(len(meanings), -1), tuple(meanings), responses, condition)

    @classmethod
    def from_words(
        cls, name: str, meanings: Sequence[str], words: Sequence[Hashable], societies: int = 1
    ) -> "Language":
        """Return the language that has one word for each meaning."""
        terms = list(dict.fromkeys(words))
        counts = np.eye(len(terms))[[terms.index(word) for word in words]]
        counts.flags.writeable = False
        return cls(name, tuple(map(str, terms)), counts, tuple(meanings), societies=societies)
