"""How 128 languages build their numerals from 1 to 99 (Denić and Szymanik 2024)."""

import csv

from lewisgym.datasets import downloads

FILE = "milicaden/numerals_ac2022/5e2307d6fb255400643de542aab29b3141d22a78/data/natural_languages.csv"
SHA256 = "440db7868b11d4efedb3a4b0ec930843105cfb89b92d57615c5ceb0d2c894b7c"
LARGEST = 99


def load_recursive_numerals(download: bool = True) -> dict[str, dict[int, str]]:
    """Return each language's expression for each number, by the language's code: `["mnd"][23]` is "2*10+3".

    The file is downloaded on first need, into `$LEWISGYM_DATA` or the user's cache. Please cite its authors.
    With `download=False` a missing file raises `FileNotFoundError` instead.
    """
    path = downloads.downloaded(
        "Denić and Szymanik's numerals", f"{downloads.GITHUB}/{FILE}", SHA256, download=download
    )
    languages: dict[str, dict[int, str]] = {}
    try:
        for row in csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines(), restval=""):
            languages.setdefault(row["language"], {})[int(row["extension"])] = row["morphology"].replace(" ", "")
        if {len(system) for system in languages.values()} != {LARGEST}:
            raise ValueError(f"each language must have {LARGEST} numerals")
    except (KeyError, TypeError, ValueError, csv.Error) as error:
        raise OSError(f"{path} is damaged ({error}); delete it to download it again") from error
    return dict(sorted(languages.items()))
