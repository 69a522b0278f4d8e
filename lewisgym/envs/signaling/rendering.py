"""A round as a line of text or as a picture."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lewisgym.games.signaling import Rounds, SignalingGame, spectrum

ROW_HEIGHT, STRIP_WIDTH, MARGIN = 64, 336, 8


def render(
    game: SignalingGame, mode: str | None, round: Rounds, word: int | None, guess: int | None, reward: float
) -> Any:
    """One round. The word and the guess are None until they are chosen."""
    if mode == "ansi":
        return text(game.label, int(round.target), word, guess, reward)
    if mode == "rgb_array":
        return picture(game.palette, game.n_words, int(round.target), word, guess)
    return None


def text(label: Callable[[int], str], target: int, word: int | None, guess: int | None, reward: float) -> str:
    line = f"target {label(target)}" + ("" if word is None else f" -> word {word}")
    return line + ("" if guess is None else f" -> guess {label(guess)}, reward {reward:.3f}")


def picture(palette: np.ndarray, n_words: int, target: int, word: int | None, guess: int | None) -> np.ndarray:
    return rows([(palette, target), (spectrum(n_words), word), (palette, guess)])


def rows(choices: list[tuple[np.ndarray, int | None]]) -> np.ndarray:
    """A picture with a row for each choice, given as the (options, 3) colors and the option that was chosen."""
    return (255 * np.concatenate([_row(*choice) for choice in choices])).round().astype(np.uint8)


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
