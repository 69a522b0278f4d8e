import itertools
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lewisgym
from lewisgym import metrics
from lewisgym.experiments.landmarks import SURVEY_MEANS

BANDS = (abs(np.arange(6)[:, None] - np.arange(6)) <= 1) * 1.0


@pytest.mark.parametrize(
    ("game", "file", "information"), [("color", "uniform", 4.8291), ("published_color", "published_prior", 4.3712)]
)
def test_curve_is_no_lower_than_the_reference(request, reference, game, file, information):
    curve = metrics.curve_of(request.getfixturevalue(game))
    theirs = pd.read_csv(reference / f"ib_curve_{file}.csv")
    assert (np.interp(theirs.complexity, curve.complexity, curve.accuracy) - theirs.accuracy).min() > -0.001
    assert curve.accuracy[-1] == pytest.approx(information, abs=2e-4)
    assert (np.diff([curve.beta, curve.complexity, curve.accuracy]) >= -1e-9).all()


def test_languages_score_as_in_the_reference(reference, survey, color, published_color):
    tolerance = {"terms": 0, "complexity": 1e-3, "accuracy": 1e-3, "epsilon": 1e-4, "gnid": 0.007}
    tolerance |= {"convexity": 1e-4, "kl_loss": 1e-3, "well_formedness": 1}
    for row in pd.read_csv(reference / "wcs_languages.csv").to_dict("records"):
        speaker = survey[row["language"]].speaker
        scores, uniform = lewisgym.evaluate(published_color, speaker), lewisgym.evaluate(color, speaker)
        # The reference gives a tie to the first term in the alphabet, so its maps are scored as they are.
        alphabetical = speaker.argmax(1)
        assert (speaker[range(330), metrics.mode_map(speaker)] == speaker.max(1)).all()
        on_their_map = lewisgym.evaluate(published_color, alphabetical)
        scores |= {name: on_their_map[name] for name in ("convexity", "kl_loss", "well_formedness")}
        for name, within in tolerance.items():
            assert scores[name] == pytest.approx(row[name], abs=within), (row["language"], name)
        for name in ("complexity", "accuracy", "epsilon"):
            assert uniform[name] == pytest.approx(row[f"{name}_uniform"], abs=1e-3)


UNDER_THE_PRIOR = {
    "reward": 0.577,
    "complexity": 1.967,
    "surprisal": 5.432,
    "accuracy": 1.741,
    "epsilon": 0.186,
    "gnid": 0.175,
    "human_likeness": 0,
}


@pytest.mark.parametrize(("need", "differences"), [("uniform", {}), ("wcs", UNDER_THE_PRIOR)])
def test_the_summarys_human_means_are_the_surveys(survey, need, differences):
    game = lewisgym.game("Color-v0", need=need)
    means = pd.DataFrame([lewisgym.evaluate(game, language.speaker) for language in survey.values()]).mean()
    assert means.to_dict() == pytest.approx(SURVEY_MEANS | differences, abs=1e-3)


def test_distinct_meanings_give_the_diagonal():
    game = lewisgym.game("Lewis-v0", meanings=np.eye(4))
    for speaker in (np.eye(4), np.ones((4, 1))):
        scores = lewisgym.evaluate(game, speaker)
        assert (scores["epsilon"], scores["gnid"]) == pytest.approx((0, 0), abs=1e-6)


@settings(max_examples=8)
@given(st.integers(0, 1000), st.booleans())
def test_no_partition_beats_the_curve(seed, banded):
    rng = np.random.default_rng(seed)
    need = rng.dirichlet(np.ones(6)) * [1, 1, 1, 1, 1, seed % 2]
    game = lewisgym.game("Lewis-v0", need=need, meanings=BANDS if banded else rng.dirichlet(np.full(5, 0.5), 6))
    curve = metrics.ib_curve(game.need, game.meanings)
    speakers = np.eye(3)[list(itertools.product(range(3), repeat=6))]
    limit = np.interp(metrics.complexity(game.need, speakers), curve.complexity, curve.accuracy)
    assert (metrics.accuracy(game.need, speakers, game.meanings) - limit).max() < 0.002


def test_processes_that_start_together_share_one_whole_file(tmp_path):
    code = f"import lewisgym as l; print(l.evaluate(l.game('Lewis-v0', meanings={BANDS.tolist()}), [0,0,1,1,1,0]))"

    def start():
        environment = os.environ | {"LEWISGYM_CACHE": str(tmp_path)}
        return subprocess.Popen([sys.executable, "-c", code], env=environment, stdout=subprocess.PIPE)

    (answer,) = {process.communicate()[0] for process in [start(), start(), start()]}
    (file,) = tmp_path.iterdir()
    written = file.stat().st_mtime_ns
    assert b"epsilon" in answer
    assert (start().communicate()[0], file.stat().st_mtime_ns) == (answer, written)
    file.write_bytes(file.read_bytes()[:200])
    assert start().communicate()[0] == answer
