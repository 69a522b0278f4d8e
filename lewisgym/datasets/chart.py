"""The 330 Munsell chips of the World Color Survey, in chart order: A0, B0, B1, ..., B40, C0, ..., I40, J0."""

import functools
from dataclasses import dataclass
from importlib import resources

import numpy as np

N_CHIPS = 330
ROWS = "ABCDEFGHIJ"
N_COLUMNS = 41


@dataclass(frozen=True, eq=False)
class Chart:
    cells: tuple[str, ...]
    """Each chip's row letter and column number, such as "E29"."""
    lab: np.ndarray
    """(330, 3) CIELAB coordinates under illuminant C."""

    def grid(self, values: np.ndarray, fill: float) -> np.ndarray:
        """Lay out a value per chip, (330, ...), as the chart is printed: (10, 41, ...)."""
        grid = np.full((len(ROWS), N_COLUMNS, *values.shape[1:]), fill, dtype=values.dtype)
        grid[[ROWS.index(cell[0]) for cell in self.cells], [int(cell[1:]) for cell in self.cells]] = values
        return grid


@functools.cache
def munsell_chart() -> Chart:
    """The chart that ships with the package, as computed by `scripts/make_chart.py`."""
    lines = resources.files(__package__).joinpath("munsell.csv").read_text().splitlines()[1:]
    lab = np.loadtxt(lines, delimiter=",", usecols=(1, 2, 3))
    lab.flags.writeable = False
    return Chart(tuple(line.partition(",")[0] for line in lines), lab)


def lab_to_rgb(lab: np.ndarray) -> np.ndarray:
    """sRGB in [0, 1] for (..., 3) CIELAB colors, with the chart's white shown as the screen's."""
    lightness = (lab[..., 0] + 16) / 116
    roots = np.stack([lightness + lab[..., 1] / 500, lightness, lightness - lab[..., 2] / 200], axis=-1)
    relative_xyz = np.where(roots > 6 / 29, roots**3, (roots - 4 / 29) * 108 / 841)
    to_linear = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
    linear = np.clip((relative_xyz * [0.9505, 1.0, 1.089]) @ to_linear.T, 0, 1)
    return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)
