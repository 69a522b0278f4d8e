"""The human languages that a game's agents are set beside."""

import logging
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.columns import OWN_HEADINGS
from lewisgym.datasets.speakers import read_languages


@dataclass(frozen=True, eq=False, repr=False)
class Attested:
    """Naming systems that each have a word for every meaning with any need."""

    names: tuple[str, ...]
    widths: np.ndarray
    """(languages,) the number of words of each."""
    shares: np.ndarray
    """(meanings, all their words) their speakers, side by side."""

    def __repr__(self) -> str:
        return f"<Attested: {len(self.names)} languages>"

    @property
    def tables(self) -> list[np.ndarray]:
        """Each language's (meanings, words) speaker."""
        return np.split(self.shares, np.cumsum(self.widths)[:-1], axis=1)

    @property
    def speakers(self) -> np.ndarray:
        """(languages, meanings, words) the speakers as one batch, filled up with unused words."""
        width = self.widths.max()
        return np.stack([np.pad(table, [(0, 0), (0, width - table.shape[1])]) for table in self.tables])


def attested_in(game: Any, source: Any) -> Attested | None:
    """Read a game's argument `attested`. A language with gaps is left out, since its scores would not compare."""
    if source is None or source is False:
        return None
    needed = game.need > 0
    if isinstance(source, Attested):
        if len(source.shares) == len(needed) and all(table[needed].any(1).all() for table in source.tables):
            return source
        source = dict(zip(source.names, source.tables, strict=True))
    try:
        languages = read_languages(game, source)
    except (ValueError, TypeError) as error:
        way_out = "For other headings, pass what datasets.read_responses(file, columns, game) returns"
        raise type(error)(f"attested: {str(error).replace(OWN_HEADINGS, way_out)}") from None
    whole = [each for each in languages if each.named[needed].all()]
    if gaps := [each for each in languages if not each.named[needed].all()]:
        meaning = game.label(int((needed & ~gaps[0].named).argmax()))
        message = (
            f"{len(gaps)} of the {len(languages)} attested languages lack a word for some meaning, as "
            f"{checks.shown(gaps[0].name)} does for {meaning!r}; give such meanings a word, or a need of 0"
        )
        if not whole:
            raise ValueError(message)
        logging.getLogger("lewisgym").warning("%s. Those languages are left out.", message)
    names = [each.name if each.condition is None else f"{each.name}, {each.condition}" for each in whole]
    return side_by_side(names, [each.speaker * each.counts.any(1, keepdims=True) for each in whole])


def side_by_side(names: list[str], speakers: list[np.ndarray]) -> Attested:
    """Join (meanings, words) speakers whose rows are in the game's order."""
    shares = np.concatenate(speakers, axis=1)
    shares.flags.writeable = False
    return Attested(tuple(names), np.array([speaker.shape[1] for speaker in speakers]), shares)
