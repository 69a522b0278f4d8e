"""A results folder never loses finished work, and never takes another experiment's place."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lewisgym
from lewisgym.experiments import jobs, storage, workers
from lewisgym.experiments.settings import Setting

AGENT = """
import os, time
import numpy as np
from lewisgym.baselines.trainer import split_seed

class Slow:
    held = [split_seed(seed, 3)[1] for seed in range(2, 24)]

    def __init__(self, task, seed):
        self.table = np.eye(3)[np.random.default_rng(seed).integers(3, size=3)]
        while seed in self.held and os.path.exists("hold"):
            time.sleep(0.02)
    def act(self, observation): return self.table[observation[:3].argmax()].argmax()
    def learn(self, observation, action, reward, info): pass
    def probabilities(self, observations): return self.table[observations[:, :3].argmax(1)]
"""
COMMAND = [sys.executable, "-m", "lewisgym", "run", "Lewis-v0", "slow:Slow", "--seeds", "24", "--agent", "rounds=5"]


def run(out, seeds=20, **arguments):
    return lewisgym.run("Lewis-v0", "reinforce", seeds, agent_kwargs={"steps": 10}, workers=1, out=out, **arguments)


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in (folder / "blocks").glob("*.npz")}


@pytest.fixture(autouse=True)
def _jobs_of_16_seeds_whatever_they_cost(monkeypatch):
    monkeypatch.setattr(Setting, "batch_size", 16)
    monkeypatch.setattr(workers, "GROWTH", 0)
    monkeypatch.setattr(jobs, "JOB_SECONDS", 1e9)


def test_the_folder_holds_everything(tmp_path):
    results, loaded = run(tmp_path), lewisgym.load(tmp_path)
    assert_frame_equal(loaded.table, results.table, check_exact=True)
    assert_frame_equal(loaded.curves, results.curves, check_exact=True)
    assert_frame_equal(pd.read_csv(tmp_path / "metrics.csv"), results.table)
    assert (np.load(tmp_path / "systems.npz")["speaker"] == loaded.systems["speaker"]).all()
    assert loaded.settings["agent_kwargs"]["learning_rate"] == 0.005
    assert loaded.settings["env_kwargs"]["n_words"] == 3
    assert {"lewisgym", "torch", "python"} <= loaded.versions.keys()
    assert {path.name for path in tmp_path.glob("*.png")} == {"learning_curves.png", "lexicons.png"}


def test_more_seeds_are_added_and_none_dropped(tmp_path):
    run(tmp_path, 18)
    first = min(stamps(tmp_path).items())
    assert_frame_equal(run(tmp_path, 40).table, run(None, 40).table, check_exact=True)
    assert first in stamps(tmp_path).items()
    assert run(tmp_path, [3]).table.seed.tolist() == [3]
    assert len(lewisgym.load(tmp_path).table) == len(pd.read_csv(tmp_path / "metrics.csv")) == 40


def test_a_sweep_can_grow_but_not_shrink(tmp_path):
    run(tmp_path, 1, sweep={"n_words": [3]})
    run(tmp_path, 1, sweep={"n_words": [2, 3]})
    with pytest.raises(ValueError, match="its sweep differs"):
        run(tmp_path, 1, sweep={"n_words": [2, 4]})
    assert lewisgym.load(tmp_path).table.n_words.tolist() == [2, 3]


def test_other_experiments_and_files_are_left_alone(tmp_path):
    run(tmp_path / "a")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(ValueError, match="its n_words is 3, not 4"):
        run(tmp_path / "a", env_kwargs={"n_words": 4})
    with pytest.raises(ValueError, match="holds other files"):
        run(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("pattern", ["experiment.json", "blocks/*-from-16.npz", "metrics.csv", "systems.npz"])
def test_a_truncated_file_is_named_and_mended(tmp_path, pattern, caplog):
    expected = run(tmp_path).table
    untouched = min(stamps(tmp_path).items())
    (file,) = tmp_path.glob(pattern)
    size = file.stat().st_size
    os.truncate(file, size // 2)
    if pattern in storage.EXPORTS:
        assert_frame_equal(lewisgym.load(tmp_path).table, expected)
    else:
        with pytest.raises(ValueError, match=f"{file.name} is damaged"):
            lewisgym.load(tmp_path)
    run(tmp_path)
    assert file.name in caplog.text
    assert_frame_equal(lewisgym.load(tmp_path).table, expected, check_exact=True)
    assert file.stat().st_size == size
    assert untouched in stamps(tmp_path).items()


def test_a_full_disk_keeps_the_finished_blocks(tmp_path, monkeypatch):
    def fill_up(descriptor):
        if stamps(tmp_path):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"could not write .*No space left"):
        patch.setattr(os, "fsync", fill_up)
        run(tmp_path)
    (saved,) = stamps(tmp_path).items()
    assert not list(tmp_path.rglob("*.draft"))
    so_far = lewisgym.load(tmp_path)
    assert so_far.unfinished
    assert_frame_equal(so_far.table, run(None, 16).table, check_exact=True)
    page = lewisgym.report(tmp_path).read_text()
    assert "is unfinished" in page and "data:image/png" in page
    assert_frame_equal(run(tmp_path).table, run(None).table, check_exact=True)
    assert saved in stamps(tmp_path).items()
    assert "unfinished" not in lewisgym.report(tmp_path).read_text()


@pytest.mark.parametrize(("ending", "count"), [(signal.SIGKILL, "2"), (signal.SIGINT, "2"), (signal.SIGINT, "1")])
def test_a_stopped_run_resumes_and_a_second_process_is_turned_away(tmp_path, ending, count):
    def start(out):
        return subprocess.Popen(
            [*COMMAND, "--workers", count, "--out", out],
            cwd=tmp_path,
            text=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )

    (tmp_path / "slow.py").write_text(AGENT)
    (tmp_path / "hold").touch()
    first = start("out")
    try:
        while len(stamps(tmp_path / "out")) < 1:
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.02)
        assert "another process is writing" in start("out").communicate()[1]
    finally:
        first.send_signal(ending)
    # This returns only once the workers, which share the pipe, have ended too.
    said = first.communicate(timeout=60)[1]
    assert ending == signal.SIGKILL or (first.returncode, said.startswith("error: interrupted")) == (130, True), said

    saved, runs = stamps(tmp_path / "out"), len(lewisgym.load(tmp_path / "out").table)
    assert ending == signal.SIGKILL or f"{runs} of 24 runs are saved in out" in said
    (tmp_path / "hold").unlink()
    assert f"Found {runs} finished runs" in start("out").communicate()[1]
    assert saved.items() < stamps(tmp_path / "out").items()
    start("fresh").communicate()
    assert (tmp_path / "out/metrics.csv").read_text() == (tmp_path / "fresh/metrics.csv").read_text()


def test_pickles_and_newer_formats_are_refused(tmp_path):
    run(tmp_path, 1)
    np.savez(next((tmp_path / "blocks").iterdir()), header=np.array([print], dtype=object))
    with pytest.raises(ValueError, match="is damaged"):
        lewisgym.load(tmp_path)
    (tmp_path / storage.MANIFEST).write_text('{"format_version": 99}')
    with pytest.raises(ValueError, match="format version 99"):
        lewisgym.load(tmp_path)
