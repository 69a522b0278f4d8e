"""Folders that each format version wrote. They are never regenerated, and every later release opens them whole."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lewisgym
from lewisgym.experiments.files import write_csv

STORED = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_folder_opens_whole(folder, tmp_path):
    results = lewisgym.load(folder)
    for file in folder.glob("*.csv"):
        write_csv(tmp_path / file.name, getattr(results, {"metrics": "table"}.get(file.stem, file.stem)))
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / file.name), pd.read_csv(file), atol=0.05 * (file.stem == "scorecard")
        )
    with np.load(folder / "systems.npz") as systems:
        for key, array in systems.items():
            part, _, name = key.rpartition("/")
            assert (results.parts[int(part or 0)].systems[name] == array).all()
    assert "data:image/png" in lewisgym.report(folder, out=tmp_path / "page.html").read_text()
