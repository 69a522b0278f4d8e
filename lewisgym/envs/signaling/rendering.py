"""A round as a line of text or as a picture."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.games.signaling import SignalingGame, spectrum

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 2}
ROW_HEIGHT, STRIP_WIDTH, MARGIN = 64, 336, 8


def checked_mode(mode: str | None) -> str | None:
    return None if mode is None else checks.one_of("render_mode", mode, METADATA["render_modes"])


def render(
    game: SignalingGame, mode: str | None, target: int, word: int | None, guess: int | None, reward: float
) -> Any:
    """The word and the guess are None until they are chosen."""
    if mode == "ansi":
        text = f"target {game.label(target)}" + ("" if word is None else f" -> word {word}")
        return text + ("" if guess is None else f" -> guess {game.label(guess)}, reward {reward:.3f}")
    if mode == "rgb_array":
        rows = [_row(game.palette, target), _row(spectrum(game.n_words), word), _row(game.palette, guess)]
        return (255 * np.concatenate(rows)).round().astype(np.uint8)
    return None


def _row(palette: np.ndarray, chosen: int | None) -> np.ndarray:
    """A swatch of the choice, beside a strip of all options with a mark under the chosen one."""
    row = np.full((ROW_HEIGHT, ROW_HEIGHT + STRIP_WIDTH + MARGIN, 3), 0.9)
    strip = row[:, ROW_HEIGHT:-MARGIN]
    strip[MARGIN : -2 * MARGIN] = palette[np.arange(STRIP_WIDTH) * len(palette) // STRIP_WIDTH]
    if chosen is not None:
        row[MARGIN:-MARGIN, MARGIN : ROW_HEIGHT - MARGIN] = palette[chosen]
        middle = int((chosen + 0.5) * STRIP_WIDTH / len(palette))
        strip[-2 * MARGIN : -MARGIN, max(middle - 2, 0) : middle + 3] = 0
    return row
