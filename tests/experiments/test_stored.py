"""Folders that each format version wrote. They are never regenerated, and every later release opens them whole."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lewisgym
from lewisgym.experiments.encoding import fingerprint
from lewisgym.experiments.files import read_arrays, write_csv

STORED = sorted((Path(__file__).parent / "stored").iterdir())


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_a_stored_folder_opens_whole(folder, tmp_path):
    results = lewisgym.load(folder)
    for file in folder.glob("*.csv"):
        write_csv(tmp_path / file.name, getattr(results, {"metrics": "table"}.get(file.stem, file.stem)))
        pd.testing.assert_frame_equal(
            pd.read_csv(tmp_path / file.name), pd.read_csv(file), atol=0.05 * (file.stem == "scorecard")
        )
    for key, array in read_arrays(folder / "systems.npz").items():
        part, name = key.split("/", 1) if key[0].isdigit() else (0, key)
        own = results.parts[int(part)]
        np.testing.assert_array_equal((own.arrays if name.startswith("networks/") else own.systems)[name], array)
    assert "data:image/png" in lewisgym.report(folder, out=tmp_path / "page.html").read_text()


def test_the_games_of_format_2_are_as_they_were_played():
    table, sweep, bandit, subclass = (
        lewisgym.load(STORED[0].parent / f"format-2-{name}").parts[-1].game
        for name in ("table", "sweep", "bandit", "subclass")
    )
    assert sorted(table.names) == ["a", "b", "c"]
    assert (sweep.n_words, sweep.need.tolist()) == (3, [0.25, 0.25, 0.5])
    assert (bandit.for_seed(1).means == lewisgym.game("Bandit-v0", n_arms=3, instance_seed=1).means).all()
    assert (type(subclass).__name__, subclass.tax) == ("Taxed", 0.25)


@pytest.mark.parametrize("agent", ["reinforce", "mine"])
def test_the_networks_of_format_2_play_as_they_did(agent):
    results = lewisgym.load(STORED[0].parent / "format-2-networks").select(agent=agent)
    scores = lewisgym.evaluate(results.game, *results.networks(1))
    assert scores == pytest.approx(results.table.iloc[1][list(scores)].to_dict(), abs=1e-5)


class Constant:
    def __init__(self, task, seed, choice=0):
        self.choice = choice

    def act(self, observation):
        return self.choice

    def learn(self, *_): ...


VOTES = pd.DataFrame({"winner": list("abc" * 4), "loser": list("bca" * 4), "rater": "someone@example.org"})
CALLS = {
    "format-1-naming": ("Naming-v0", "exemplar", {"n_agents": 3, "n_meanings": 2, "n_signals": 2, "horizon": 12}, {}),
    "format-1-table": ("Ordering-v0", "uniform", {"comparisons": VOTES}, {}),
    "format-1-class": ("Lewis-v0", Constant, {"need": [1, 1, 2]}, {"rounds": 3, "choice": 1}),
}


def copy_of(name, tmp_path):
    return shutil.copytree(STORED[0].parent / name, tmp_path / name)


@pytest.mark.parametrize("name", CALLS)
def test_a_folder_of_format_1_goes_on_as_format_2(name, tmp_path, monkeypatch):
    monkeypatch.setattr(lewisgym.Results, "figures", lambda self: {})
    (id, agent, *arguments), before = CALLS[name], lewisgym.load(folder := copy_of(name, tmp_path)).table
    lewisgym.run(id, agent, 5, *arguments, workers=1, out=folder)
    after = lewisgym.load(folder)
    assert len(after.table) == 5
    pd.testing.assert_frame_equal(after.table[list(before)][: len(before)], before, check_exact=True, check_dtype=False)
    assert type(after.game) is type(lewisgym.game(id))
    manifest = (folder / "experiment.json").read_text()
    assert '"format_version": 2' in manifest and "someone@" not in manifest


def test_a_folder_of_format_1_knows_its_data_and_does_not_show_it(tmp_path):
    folder = copy_of("format-1-table", tmp_path)
    with pytest.raises(ValueError, match="the game's data differs"):
        lewisgym.run("Ordering-v0", "uniform", 2, {"comparisons": VOTES.replace("c", "d")}, out=folder)
    assert "someone@" not in lewisgym.report(folder).read_text()


def test_a_game_of_format_1_is_not_rebuilt_from_a_file_that_has_changed(tmp_path):
    manifest = json.loads((path := copy_of("format-1-table", tmp_path) / "experiment.json").read_text())
    manifest["settings"][0]["env_kwargs"]["comparisons"] = str(file := tmp_path / "votes.csv")
    (block,) = path.parent.glob("blocks/*")
    block.rename(block.with_stem(f"{fingerprint(manifest['settings'][0])}-0"))
    VOTES.to_csv(file, index=False)
    path.write_text(json.dumps(manifest))
    assert lewisgym.load(path.parent).game.n_items == 3
    os.utime(file, (later := path.stat().st_mtime + 60, later))
    with pytest.raises(ValueError, match=r"votes\.csv has changed since the run"):
        lewisgym.load(path.parent).game  # noqa: B018
    assert lewisgym.load(path.parent).parts[0].landmarks == {}
