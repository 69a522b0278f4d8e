"""A folder holds its games' tables once, and nothing else of the user's data."""

import dataclasses
import errno
import json
import os

import filelock
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import lewisgym
from lewisgym import registry
from lewisgym.baselines.trainer import Outcome, Trainer
from lewisgym.experiments import encoding, files, folder, storage, stored_games
from lewisgym.experiments.jobs import Runs

BUILT_IN = [id for id, entry in registry.GAMES.items() if entry.family]
VOTES = "winner,loser\n" + "gold,silver\nsilver,tin\ngold,tin\n" * 10


class Idle(Trainer):
    def train(self, game, block):
        return [Outcome({"x": 0.0})]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder_without_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lewisgym.Results, "figures", lambda self: {})


def run(game, arguments=None, seeds=1, **others):
    return lewisgym.run(game, Idle, seeds, arguments, workers=1, out="out", **others)


@pytest.mark.parametrize("id", BUILT_IN)
def test_every_game_comes_back(id):
    game, loaded = run(id).game, lewisgym.load("out").game
    assert (type(loaded), registry.name_of(loaded), vars(loaded).keys() <= vars(game).keys()) == (type(game), id, True)
    assert stored_games.digest(loaded) == stored_games.digest(game)
    assert stored_games.digest(loaded.for_seed(3)) == stored_games.digest(game.for_seed(3))


def test_a_game_is_as_it_was_played_whatever_became_of_its_file(tmp_path):
    (file := tmp_path / "votes.csv").write_text(VOTES)
    names = run("Ordering-v0", {"comparisons": file}).game.names
    file.write_text(VOTES + "tin,clay\n" * 10)
    with pytest.raises(ValueError, match="the game's data differs"):
        run("Ordering-v0", {"comparisons": file})
    assert lewisgym.load("out").game.names == names
    file.unlink()
    assert lewisgym.load("out").game.names == names


def test_unused_columns_are_neither_stored_nor_compared(tmp_path):
    votes = pd.DataFrame({"winner": list("abc" * 9), "loser": list("bca" * 9), "rater": "someone@example.org"})
    run("Ordering-v0", {"comparisons": votes})
    run("Ordering-v0", {"comparisons": votes.assign(rater="someone@example.com")}, 2)
    assert "a table of 27 x 3" in lewisgym.report("out").read_text()
    for path in filter(os.path.isfile, tmp_path.rglob("*")):
        unpacked = files.read_arrays(path).values() if path.suffix == ".npz" else ()
        assert "someone" not in repr([path.read_bytes(), *(array.tolist() for array in unpacked)])


def test_a_table_is_held_once_however_many_settings_have_it(tmp_path):
    payoff = np.random.default_rng(0).random((200, 200))
    results = run("Lewis-v0", {"payoff": payoff}, sweep={"n_words": range(2, 12)})
    assert len({id(part.game.payoff) for part in results.parts}) == 1
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.*")) < 1.3 * payoff.nbytes
    assert (lewisgym.load("out").parts[7].game.payoff == payoff).all()


def test_one_table_for_all_seeds_is_stored_once(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(folder, "MAX_SYSTEMS_BYTES", 10**6)
    lewisgym.run("Lewis-v0", "random", 500, {"n_states": 100, "n_words": 100}, workers=1, out="out")
    assert sum(path.stat().st_size for path in tmp_path.rglob("*.*")) < 300_000
    assert "systems.npz is left out" in caplog.text
    assert lewisgym.load("out").systems["speaker"][499] == pytest.approx(np.full((100, 100), 0.01))


def test_a_damaged_table_is_named_and_mended(tmp_path):
    run("Lewis-v0")
    for path in (tmp_path / "out/games").glob("*.npz"):
        os.truncate(path, 50)
    with pytest.raises(ValueError, match=r"games.*npz is damaged"):
        lewisgym.load("out").game  # noqa: B018
    run("Lewis-v0")
    assert lewisgym.load("out").game.n_meanings == 3


@pytest.mark.parametrize(
    "header", [{}, [], {"seeds": [0]}, {"seeds": [0], "scores": [], "curve_lengths": [0]}, {"seeds": None}]
)
def test_a_malformed_block_is_named_and_mended(header, tmp_path):
    run("Lewis-v0")
    (block,) = (tmp_path / "out/blocks").iterdir()
    np.savez(block, header=np.frombuffer(json.dumps(header).encode(), np.uint8))
    with pytest.raises(ValueError, match=f"{block.name} is damaged"):
        lewisgym.load("out")
    block.unlink()
    with pytest.raises(ValueError, match=r"seed 0 .* is missing"):
        lewisgym.load("out")
    assert run("Lewis-v0").table.equals(lewisgym.load("out").table)


def test_loading_imports_nothing_that_a_folder_names(tmp_path, monkeypatch):
    (tmp_path / "named.py").write_text("open('imported', 'w').close()")
    monkeypatch.syspath_prepend(tmp_path)
    run("Bandit-v0")
    manifest = tmp_path / "out/experiment.json"
    manifest.write_text(manifest.read_text().replace("Bandit-v0", "named:game"))
    assert lewisgym.load("out").game.n_arms == 10
    assert not (tmp_path / "imported").exists()


def test_a_file_system_without_locks_is_no_other_process(monkeypatch, caplog):
    def refuse(*_, **__):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    assert run("Lewis-v0").table.equals(lewisgym.load("out").table)
    assert "has no locks" in caplog.text


@given(st.lists(arrays.arrays(np.float32, (2, 3)), min_size=1, max_size=4), st.floats(), st.text())
def test_a_block_is_read_as_it_was_written(tmp_path_factory, tables, number, text):
    outcomes = {
        5 * run: Outcome({"number": np.float64(number), "text": text}, {"a.0/b": table.T}, {"step": np.arange(run)})
        for run, table in enumerate(tables)
    }
    read = storage.read_block(storage.write_block(tmp_path_factory.mktemp("out"), "key", Runs(outcomes, 1, "")))
    np.testing.assert_equal(
        *({s: dataclasses.asdict(o) for s, o in each.items()} for each in (read.outcomes, outcomes))
    )


VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | st.text("ab$", max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner, max_size=3),
)


@given(VALUES, VALUES)
def test_arguments_differ_exactly_if_they_are_unequal(first, second):
    stored, wanted = (json.loads(json.dumps(encoding.encode(value))) for value in (first, second))
    assert encoding.decode(stored) == first
    assert encoding.difference(stored, stored, "x") is None
    assert (encoding.difference(stored, wanted, "x") is None) == (first == second)
