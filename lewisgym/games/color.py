"""Color naming on the Munsell chart (Kågebäck, Carlsson, Dubhashi and Sayeed 2020)."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, namespace, rows, softmax
from lewisgym.datasets import in_chart_order, least_informative_prior, load_wcs, munsell_chart
from lewisgym.datasets.chart import N_CHIPS, lab_to_rgb
from lewisgym.datasets.wcs import archive_path
from lewisgym.games.attested import Attested, side_by_side
from lewisgym.games.members import with_populations
from lewisgym.games.signaling import Rounds, SignalingGame, squared_distances

MEANING_VARIANCE = 64
"""A chip stands for a Gaussian in CIELAB with this variance (Zaslavsky, Kemp, Regier and Tishby 2018)."""


@with_populations
def color(
    n_words: int = 10,
    need: Any = "uniform",
    perception_noise: float = 0.0,
    channel: str = "discrete",
    channel_noise: float = 0.0,
    attested: Any = None,
) -> "ColorGame":
    """A speaker names one of 330 chips; a listener guesses a chip; both get the two colors' similarity.

    Args:
        n_words: The size of the vocabulary.
        need: "uniform"; "wcs" for the survey's least informative prior; or 330 weights. A bare array is in
            chart order (see `datasets.from_chip_order`); a pandas Series is aligned by cell or chip number.
        perception_noise: Standard deviation of Gaussian noise on the CIELAB coordinates that the speaker
            sees. The reward is measured from the noisy color.
        channel: "discrete" delivers a word; "continuous" the softmax of the speaker's logits.
        channel_noise: Standard deviation of Gaussian noise on the speaker's logits.
        attested: True for the survey's 110 languages, False for none, or your own as in `Lewis-v0`. By default they
            are the survey's under its prior, and otherwise there are none.
    """
    if attested is True or (attested is None and isinstance(need, str) and need == "wcs"):
        attested = _survey(archive_path())
    if isinstance(need, str):
        uniform = checks.one_of("need", need, ("uniform", "wcs")) == "uniform"
        need = np.ones(N_CHIPS) if uniform else least_informative_prior()
    lab = munsell_chart().lab
    squares = ((lab[:, None] - lab) ** 2).sum(-1)
    return ColorGame(
        need=checks.distributions("need", in_chart_order(need, "need"), (N_CHIPS,)),
        payoff=similarity(squares),
        features=lab,
        n_words=n_words,
        meanings=softmax(-squares / (2 * MEANING_VARIANCE)),
        perception_noise=perception_noise,
        channel=channel,
        channel_noise=channel_noise,
        attested=attested,
    )


@functools.cache
def _survey(_archive: Path) -> Attested:
    """Return the survey's languages as the literature scores them, with a uniform row for a chip with no response."""
    languages = load_wcs().values()
    return side_by_side([each.name for each in languages], [each.speaker for each in languages])


def similarity(squared_distance: Array) -> Array:
    return namespace(squared_distance).exp(-0.001 * squared_distance)


class ColorGame(SignalingGame):
    """Meanings are chips in chart order, and features their CIELAB coordinates."""

    pictures = "experiments.pictures.color:PICTURES"
    landmarks = "experiments.landmarks:color_means"
    published_units = True
    measures = ("metrics.scoring:color_map_scores",)
    controls = SignalingGame.controls | {"rotations": "metrics.chance:hue_rotations"}

    def pay(self, rounds: Rounds, guess: Array) -> Array:
        if rounds.seen is None:
            return super().pay(rounds, guess)
        return similarity(((rounds.seen - rows(self.features, guess)) ** 2).sum(-1))

    def payoffs(self, rounds: Rounds) -> Array:
        if self.overrides(ColorGame, "pay"):
            return super().payoffs(rounds)
        if rounds.seen is None:
            return rows(self.payoff, rounds.target)
        return similarity(squared_distances(rounds.seen, self.features))

    def align(self, name: str, table: Any, optional: Any = False) -> Any:
        return in_chart_order(table, name, optional)

    def label(self, meaning: int) -> str:
        return munsell_chart().cells[meaning]

    @property
    def palette(self) -> np.ndarray:
        return lab_to_rgb(munsell_chart().lab)
