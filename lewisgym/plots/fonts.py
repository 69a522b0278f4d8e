"""Users' names in any script, set in whichever of the system's fonts have their letters."""

import contextlib
import functools
from pathlib import Path
from typing import Any, TypeVar

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

Drawn = TypeVar("Drawn", bound=Artist)
_FAMILIES: dict[str, str] = {}
"""The family of each font file that has been needed."""


class LegibleFigure(Figure):
    """A figure that finds fonts for all its text when it is drawn."""

    def draw(self, renderer: Any) -> None:
        legible(self)
        super().draw(renderer)


def legible(artist: Drawn) -> Drawn:
    """Give each text within an artist further fonts, for the letters that its own font lacks."""
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            own = font_manager.get_font(font_manager.findfont(text.get_fontproperties())).get_charmap()
            missing = [letter for letter in text.get_text() if ord(letter) not in own and letter.isprintable()]
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *filter(None, map(_family_for, missing))])))
    return artist


@functools.cache
def _family_for(letter: str) -> str | None:
    for path in [*_FAMILIES, *_font_files()]:
        # Matplotlib cannot use every file, such as a font of bitmaps.
        with contextlib.suppress(OSError, RuntimeError):
            if (font := FT2Font(path)).get_char_index(ord(letter)):
                if path not in _FAMILIES:
                    font_manager.fontManager.addfont(path)
                return _FAMILIES.setdefault(path, font.family_name)
    return None


@functools.cache
def _font_files() -> list[str]:
    """Return the system's fonts, plain sans-serif ones first. Matplotlib's own list lacks those installed after it."""

    def plainness(path: str) -> tuple[bool, bool, str]:
        name = Path(path).stem.lower()
        return any(word in name for word in ("bold", "italic", "oblique", "light", "last")), "sans" not in name, name

    return sorted(font_manager.findSystemFonts(), key=plainness)
