"""Seeds are shared out by what they cost, and cannot reach each other."""

import contextlib
import os
import random
import signal
import subprocess
import sys
import time
import types
from dataclasses import dataclass, field

import pytest
import rich.console
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.baselines.trainer import Outcome, Trainer
from lewisgym.experiments import jobs, progress
from lewisgym.experiments.workers import Backlog


@given(st.sets(st.integers(0, 300), min_size=1), st.sampled_from([1, 16]), st.floats(1e-6, 100), st.integers(1, 40))
def test_every_seed_runs_once_and_no_batch_is_split(seeds, batch, seconds, most):
    backlog, ran, batches = Backlog([types.SimpleNamespace(batch_size=batch)], {0: list(seeds)}), [], []
    while backlog:
        job = backlog.take()
        assert batch > 1 or len(job.seeds) == 1 or len(job.seeds) * seconds <= jobs.JOB_SECONDS * 1.001
        done = job.seeds[:most] if batch == 1 else job.seeds
        backlog.record(job, jobs.Runs(dict.fromkeys(done), seconds * len(done), ""))
        ran += done
        batches += {seed // batch for seed in done}
    assert ran == sorted(seeds)
    assert len(set(batches)) == len(batches)


def test_tiny_seeds_go_in_a_few_jobs():
    backlog, sizes = Backlog([types.SimpleNamespace(batch_size=1)], {0: range(10_000)}), []
    while backlog:
        sizes.append(len((job := backlog.take()).seeds))
        backlog.record(job, jobs.Runs(dict.fromkeys(job.seeds), 1e-4 * sizes[-1], ""))
    assert sizes == [1, 32, 1024, 8943]


@dataclass(frozen=True, kw_only=True)
class Hoarder(Trainer):
    seen: list = field(default_factory=list)
    block_sizes = {"cpu": 4}  # noqa: RUF012

    def train(self, game, block):
        outcomes = []
        for seed in block.wanted:
            self.seen.append(seed)
            outcomes.append(Outcome({"seen": len(self.seen), "drawn": random.random(), "language": 1}))
        return outcomes


def test_seeds_share_neither_settings_nor_global_draws():
    seen = []
    table = lewisgym.run("Lewis-v0", Hoarder, 10, agent_kwargs={"seen": seen}, workers=1).table
    assert (seen, table.seen.tolist(), table.drawn.nunique()) == ([], [1] * 10, 10)
    assert lewisgym.run("Lewis-v0", Hoarder, [6]).table.iloc[0].tolist() == table.iloc[6].tolist()


def trainer_of(work):
    class Mine(Trainer):
        def train(self, game, block):
            return work(block)

    return Mine


def test_torch_is_seeded_even_if_it_is_imported_late():
    def work(block):
        import torch

        return [Outcome({"drawn": torch.rand(()).item()})]

    here, elsewhere = (lewisgym.run("Lewis-v0", trainer_of(work), 2, workers=count).table for count in (1, 2))
    assert here.equals(elsewhere) and here.drawn.nunique() == 2


def interrupted_kernel(block):
    raise SystemError("returned a result with an exception set") from KeyboardInterrupt()


@pytest.mark.parametrize(
    ("work", "workers", "error", "message"),
    [
        (lambda block: sys.exit(), 1, RuntimeError, r"called sys.exit\(\)"),
        (lambda block: sys.exit(0), 2, RuntimeError, r"(?s)called sys.exit\(0\).*test_workers.py"),
        (lambda block: os._exit(3), 2, ChildProcessError, "ended with status 3"),
        (lambda block: None, 1, TypeError, "must return a list of Outcome"),
        (lambda block: [], 1, ValueError, "returned 0 outcomes"),
        (interrupted_kernel, 1, KeyboardInterrupt, "Nothing was saved"),
    ],
)
def test_a_run_that_ends_badly_is_no_success(work, workers, error, message):
    with pytest.raises(error, match=message):
        lewisgym.run("Lewis-v0", trainer_of(work), 2, workers=workers)


def test_progress_and_printed_text_come_from_within_a_workers_seed(monkeypatch, tmp_path, capsys):
    seen = str(tmp_path / "seen")

    def work(block):
        print("halfway in", block.wanted[0])
        deadline = time.monotonic() + 60
        while not os.path.exists(seen) and time.monotonic() < deadline:
            block.report(0.25)
            time.sleep(0.05)
        return [Outcome({"seen": os.path.exists(seen), "process": os.getpid()})]

    def show(done):
        if done == 0.5:
            open(seen, "w").close()

    monkeypatch.setattr(progress, "bar", lambda *_: contextlib.nullcontext(show))
    table = lewisgym.run("Lewis-v0", trainer_of(work), 2, workers=2).table
    assert table.seen.all() and len({*table.process, os.getpid()}) == 3
    assert sorted(capsys.readouterr().out.splitlines()) == ["halfway in 0", "halfway in 1"]


def test_a_notebook_shows_progress_without_widgets(monkeypatch):
    shown = []
    display = types.SimpleNamespace(HTML=str, display=lambda *_, **__: types.SimpleNamespace(update=shown.append))
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(display=display))
    monkeypatch.setitem(sys.modules, "IPython.display", display)
    monkeypatch.setattr(rich.console, "_is_jupyter", lambda: True)
    monkeypatch.setattr(progress, "SECONDS_BETWEEN_DISPLAYS", 0)
    lewisgym.run("Lewis-v0", trainer_of(lambda block: [block.report(0.5), Outcome({})][1:]), 2, workers=1)
    assert any("75% of 2 runs" in text for text in shown) and shown[-1] == ""


STUCK = """
import hashlib
from lewisgym.baselines.trainer import Trainer
class Stuck(Trainer):
    def train(self, game, block):
        print("begun", flush=True)
        hashlib.pbkdf2_hmac("sha256", b"", b"", 2**31 - 1)  # Minutes in one call.
"""


def test_ctrl_c_stops_the_command_within_compiled_code(tmp_path):
    (tmp_path / "stuck.py").write_text(STUCK)
    with subprocess.Popen(
        [sys.executable, "-m", "lewisgym", "run", "Lewis-v0", "stuck:Stuck"],
        cwd=tmp_path,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as command:
        try:
            assert command.stdout.readline() == "begun\n"
            time.sleep(0.2)
            command.send_signal(signal.SIGINT)
            assert command.communicate(timeout=20)[1] == "error: interrupted. Nothing was saved.\n"
        finally:
            command.kill()
    assert command.returncode == 130
