"""The World Color Survey (Cook, Kay and Regier): 110 languages naming the 330 chips."""

import functools
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from types import MappingProxyType

import numpy as np

from lewisgym import checks
from lewisgym.datasets.chart import munsell_chart
from lewisgym.datasets.downloads import downloaded
from lewisgym.datasets.languages import Language

ARCHIVE = "WCS-Data-20110316.zip"
URL = f"https://linguistics.berkeley.edu/wcs/data/20041016/{ARCHIVE}"
SHA256 = "6708e7edf8ee7fa65977b545bc8cb28b0918e8ab235d21527f140e4d95aae19a"
NO_RESPONSE = ("*", "?")
# Zaslavsky, Kemp, Regier and Tishby (2018) leave these languages out of their prior.
OUTSIDE_PRIOR = frozenset({7, 19, 20, 25, 27, 31, 38, 48, 70, 78, 80, 88, 91, 92, 93})


def load_wcs() -> Mapping[int, Language]:
    """The survey's languages by their numbers, 1 to 110.

    The archive is downloaded on first need, into `$LEWISGYM_DATA/wcs` or the user's cache. Please cite it:
    Richard Cook, Paul Kay and Terry Regier, WCS Data Archives.
    """
    return MappingProxyType(_languages(archive_path()))


def chip_numbers() -> np.ndarray:
    """(330,) the survey's number, 1 to 330, for each chip in chart order. Needs the archive."""
    return _chip_numbers(archive_path()).copy()


def least_informative_prior(speakers: Iterable[np.ndarray] | None = None) -> np.ndarray:
    """The mean over `speakers` of the need under which each carries the most information.

    With no argument, the prior of Zaslavsky et al. (2018) from the survey: (330,), in chart order.
    """
    if speakers is None:
        return _survey_prior(archive_path()).copy()
    tables = [checks.distributions("speaker", speaker, (None, None)) for speaker in speakers]
    return np.mean([_capacity_achieving_need(table) for table in tables], axis=0)


def archive_path() -> Path:
    """Where the archive is, after downloading it if it is not there."""
    return downloaded("the World Color Survey", URL, SHA256, "wcs")


def _lines(archive: Path, member: str) -> list[str]:
    try:
        with zipfile.ZipFile(archive) as files:
            return files.read(f"{Path(ARCHIVE).stem}/{member}").decode("ascii").splitlines()
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise OSError(f"{archive} is damaged ({error}); delete it to download it again") from error


@functools.cache
def _chip_numbers(archive: Path) -> np.ndarray:
    numbers = {fields[3]: int(fields[0]) for fields in map(str.split, _lines(archive, "chip.txt"))}
    return np.array([numbers[cell] for cell in munsell_chart().cells])


@functools.cache
def _languages(archive: Path) -> dict[int, Language]:
    fields = [("language", "i2"), ("speaker", "i2"), ("chip", "i2"), ("term", "U8")]
    responses = np.loadtxt(_lines(archive, "term.txt"), dtype=fields, delimiter="\t", comments=None)
    responses = responses[~np.isin(responses["term"], NO_RESPONSE)]
    numbers = np.ascontiguousarray(responses["language"])
    chips = np.argsort(_chip_numbers(archive))[responses["chip"] - 1]
    languages = {}
    for line in _lines(archive, "lang.txt"):
        number, name = line.split("\t")[:2]
        name = re.sub(r"\{\\x(\w\w)\}", lambda escape: bytes.fromhex(escape[1]).decode("mac_roman"), name)
        own = np.flatnonzero(numbers == int(number))
        terms, words = np.unique(responses["term"][own], return_inverse=True)
        languages[int(number)] = Language.from_responses(
            name.strip(), terms.tolist(), munsell_chart().cells, chips[own], words, speakers=responses["speaker"][own]
        )
    return languages


@functools.cache
def _survey_prior(archive: Path) -> np.ndarray:
    languages = _languages(archive)
    return least_informative_prior(languages[n].speaker for n in languages if n not in OUTSIDE_PRIOR)


def _capacity_achieving_need(speaker: np.ndarray) -> np.ndarray:
    """1,000 Blahut-Arimoto steps from uniform: p(c) ∝ p(c) exp KL(q(·|c) ‖ q(·))."""
    speaker = speaker[:, speaker.any(0)]
    negative_entropy = (speaker * np.log(np.where(speaker > 0, speaker, 1))).sum(1)
    need = np.full(len(speaker), 1 / len(speaker))
    for _ in range(1000):
        # The floor keeps vanishing needs out of the slow subnormal range.
        need = np.maximum(need * np.exp(negative_entropy - speaker @ np.log(need @ speaker)), 1e-200)
        need /= need.sum()
    return need
