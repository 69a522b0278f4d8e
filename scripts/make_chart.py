"""Write lewisgym/datasets/munsell.csv: the CIELAB coordinates of the 330 chips of the World Color Survey.

Needs the `chart` extra. Each chip is looked up in the Munsell renotation data that colour-science carries.
"""

from pathlib import Path

import colour
import numpy as np

HUES = [
    f"{step}{name}" for name in ("R", "YR", "Y", "GY", "G", "BG", "B", "PB", "P", "RP") for step in (2.5, 5, 7.5, 10)
]
VALUES = dict(zip("ABCDEFGHIJ", (9.5, 9, 8, 7, 6, 5, 4, 3, 2, 1.5), strict=True))
# Half the chroma of columns 1 to 40, a digit each.
HALF_CHROMA = {
    "B": "1111111123333211111111111111111111111111",
    "C": "3333334787666554433332222222332222333333",
    "D": "4455577766666655544444333334443333445544",
    "E": "6667866655555566555544444445554444555566",
    "F": "7778765544444456655554444445665555566677",
    "G": "7777544333333344555544433445566555566667",
    "H": "5565433322222233445433333334556555555555",
    "I": "4443222111111122233322222233345444334444",
}
ILLUMINANT_C = colour.CCS_ILLUMINANTS["CIE 1931 2 Degree Standard Observer"]["C"]
GRAY_LUMINANCE = np.polynomial.Polynomial([0, 1.2219, -0.23111, 0.23951, -0.021009, 0.0008404])


def main() -> None:
    renotation = dict(colour.MUNSELL_COLOURS["Munsell Colours All"])
    lines = ["cell,L,a,b"]
    for row, value in VALUES.items():
        chips = [(*ILLUMINANT_C, GRAY_LUMINANCE(value))]
        if row in HALF_CHROMA:
            chromas = [2 * int(digit) for digit in HALF_CHROMA[row]]
            chips += [renotation[hue, value, chroma] for hue, chroma in zip(HUES, chromas, strict=True)]
        for column, (x, y, percent) in enumerate(chips):
            lab = colour.XYZ_to_Lab(colour.xyY_to_XYZ([x, y, percent / 100]), ILLUMINANT_C)
            lines.append(f"{row}{column}," + ",".join(f"{part:z.3f}" for part in lab))
    (Path(__file__).parents[1] / "lewisgym/datasets/munsell.csv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
