"""How results show themselves."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

import lewisgym
from lewisgym.baselines.trainer import Outcome
from lewisgym.experiments import display
from lewisgym.experiments.summary import number

STORED = Path(__file__).parent / "stored"
LABEL = "<script>[bold]$x$ & 色"


@pytest.fixture(scope="module")
def results():
    return lewisgym.run("Lewis-v0", lewisgym.agent("random", label=LABEL), 3, rounds=20, workers=1)


def test_the_summary_has_the_scores_and_keeps_labels_as_text(results):
    page = BeautifulSoup(results._repr_html_(), "html.parser")
    median = number(results.table.reward.median())
    assert f"{LABEL}: 3 seeds" in repr(results) and f"{LABEL}: 3 seeds" in page.text and not page.script
    assert ["reward", median] in [line.split()[:2] for line in str(results).splitlines()]
    assert page.find("th", string="reward").find_next("td").text == median


def test_a_large_sweep_is_cut_short_and_fits_the_terminal(results, monkeypatch):
    (part,) = results.parts
    many = [replace(part, settings=part.settings | {"labels": {"size": size}}) for size in range(1000)]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(display.shutil, "get_terminal_size", lambda: os.terminal_size((30, 20)))
    *tables, remark = repr(lewisgym.Results(many)).splitlines()
    assert "first 24 of 1,000 settings" in remark and max(map(len, tables)) <= 30
    assert sum(line.startswith("size=23 ") for line in tables) > 1
    assert {"reward", "complexity"} < {word for line in tables for word in line.split()}
    assert not any("table" in vars(each) for each in many[display.MOST_SETTINGS :])


@pytest.mark.parametrize("folder", sorted(path.name for path in STORED.iterdir()))
def test_stored_folders_show_whole_and_unfinished(folder):
    loaded = lewisgym.load(STORED / folder)
    for text in (repr(loaded), loaded._repr_html_()):
        assert ("best baseline" if loaded.is_benchmark else loaded.id) in text and "unfinished" not in text
    partial = replace(loaded, parts=loaded.parts[:1], unfinished=True)
    assert f"unfinished, with {len(partial.table)} runs" in repr(partial)


@pytest.mark.parametrize("n_words", [[2], [2, 3, 4, 5]])
def test_runs_with_no_number_to_summarize_still_show(n_words):
    class Wordy(lewisgym.Trainer):
        def train(self, game, block):
            return [Outcome({"note": "text"}) for _ in block.wanted]

    results = lewisgym.run("Lewis-v0", Wordy, sweep={"n_words": n_words}, workers=1)
    assert "n_words=2" in repr(results) and "n_words=2" in results._repr_html_()
