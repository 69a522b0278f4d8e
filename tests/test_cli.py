import math
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym import metrics
from lewisgym.cli import main, values
from lewisgym.datasets import munsell_chart


def test_list_names_every_game_and_agent(capsys):
    main(["list"])
    said = capsys.readouterr().out
    assert all(
        name in said
        for name in [
            *lewisgym.registry.GAMES,
            *(name for each in lewisgym.registry.GAMES.values() for name in each.family.agents),
        ]
    )


def test_run_with_arguments_and_a_sweep(tmp_path, capsys):
    main(
        [
            *["run", "Color-v0", "reinforce", "--seeds", "3,5", "--env", "channel=continuous", "--agent", "steps=5"],
            "--sweep",
            "n_words=2,4",
            "--workers",
            "1",
            "--out",
            str(tmp_path),
        ]
    )
    table = pd.read_csv(tmp_path / "metrics.csv")
    assert table[["n_words", "seed"]].to_numpy().tolist() == [[2, 3], [2, 5], [4, 3], [4, 5]]
    assert "human mean" in capsys.readouterr().out
    assert {"information_plane.png", "color_maps.png", "loss_by_terms.png"} < {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("run Colr-v0 random", "did you mean 'Color-v0'"),
        ("list Colr-v0", "did you mean 'Color-v0'"),
        ("list Lewis-v0 reinfroce", "did you mean 'reinforce'"),
        ("run Lewis-v0 reinforce --agent n_words=4", "an argument of the game, and not of reinforce"),
        ("run Lewis-v0 random --env need=1,2 --env features=[[1],[2],[3]]", "need has 2, features has 3"),
        ("run Lewis-v0 randm", "did you mean 'random'"),
        ("run Lewis-v0 random --env need=[1,-1,1]", "need must not be negative"),
        ("run Lewis-v0 random --env need=1,NaN,1", "need must be finite"),
        ("run Color-v0 random --env need=[1,2]", "need must have length 330"),
        ("run Lewis-v0 random --env n_words=0", "n_words must be at least 1"),
        ("run Lewis-v0 random --env words=2", "did you mean 'n_words'"),
        ("run Lewis-v0 random --env n_words", "takes NAME=VALUE"),
        ("run Lewis-v0 random --seeds many", "seeds must be a whole number"),
        ("run Lewis-v0 random --seed 2", "--seeds"),
        ("run Lewis-v0", "AGENT"),
        ("run Lewis-v0 mine:OutOfRange", "the speaker's action must be a whole number from 0 to 2, not 3"),
        ("run Lewis-v0 mine:OutOfRang", "did you mean 'OutOfRange'"),
        ("score nothing.csv", "there is no file nothing.csv"),
        ("report .", "not a results folder"),
        ("bench random --suite bandit", "did you mean 'bandits'"),
    ],
)
def test_bad_arguments_get_one_line_and_status_2(command, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(
        "class OutOfRange:\n    def __init__(self, task, seed): pass\n    def act(self, o): return 3\n    learn = act\n"
    )
    with pytest.raises(SystemExit) as exit:
        main(command.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert exit.value.code == 2
    assert message in line


def test_a_bug_in_a_users_agent_ends_the_workers_and_keeps_its_traceback(tmp_path):
    (tmp_path / "base.py").write_text(
        "class Base:\n    def __init__(self, task, seed): int('x')\n    act = learn = id\n"
    )
    (tmp_path / "buggy.py").write_text("from base import Base\nclass A(Base): pass\n")
    for command in ("run Bandit-v0 buggy:A --seeds 200 --out out", "bench buggy:A --suite naming --quick"):
        command = [sys.executable, "-m", "lewisgym", *command.split(), "--workers", "2"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
        assert done.returncode == 1
        assert 'base.py", line 2' in done.stderr + done.stdout and "Exception in thread" not in done.stderr
    assert not (tmp_path / "out").exists()


def test_score_names_gaps_and_keeps_names_as_text(tmp_path, color, caplog):
    words = metrics.frontier_map(color.payoff, 4, restarts=5)
    rows = pd.DataFrame({"Chip": munsell_chart().cells, "Term": words})
    names = ["=1+1", "<script>alert(1)</script> $x^$"]
    pd.concat([rows.assign(Language=names[0]), rows[2:].assign(Language=names[1])]).to_csv(
        tmp_path / "field.csv", sep=";"
    )
    main(["score", str(tmp_path / "field.csv"), "--out", str(tmp_path / "out")])
    main(["report", str(tmp_path / "out")])

    table = pd.read_csv(tmp_path / "out/metrics.csv")
    assert table.iloc[0, 1:-1].to_dict() == pytest.approx(lewisgym.evaluate(color, words))
    assert table.language.tolist() == ["'=1+1", names[1]]
    assert lewisgym.load(tmp_path / "out").table.language.tolist() == names
    assert table.unnamed_chips[1] == "A0 B0" and "A0 B0" in caplog.text
    page = (tmp_path / "out/report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and "data:image/png" in page


JSON_LIKE = st.recursive(st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(), st.lists)


@given(JSON_LIKE)
def test_a_value_reads_back_from_its_repr(value):
    assert values.value(repr(value)) == value


@given(st.from_regex(r"[a-z]{1,6}/[\w .-]+\.csv", fullmatch=True))
def test_a_path_stays_text(path):
    assert values.value(path) == path


def test_values_as_they_are_typed():
    assert values.arguments("--env", ["a=TRUE", "b = data/my file.csv", "c=1e-3", "d=none", "e=wcs"]) == {
        "a": True,
        "b": "data/my file.csv",
        "c": 0.001,
        "d": None,
        "e": "wcs",
    }
    assert values.values("wta,guro-hybrid,3") == ["wta", "guro-hybrid", 3]
    assert math.isnan(values.value("nan"))


def test_score_takes_a_files_own_headings(tmp_path):
    rows = pd.DataFrame({"chip": munsell_chart().cells, "2024": ["a", "b"] * 165})
    pd.concat([rows.assign(lang=name) for name in ("Sami", "Veps")]).to_csv(tmp_path / "field.csv")
    command = ["score", str(tmp_path / "field.csv"), "--column", "term=2024", "--column"]
    for heading, names in (("lang", ["Sami", "Veps"]), ("", ["field"])):
        main([*command, f"language={heading}", "--out", str(out := tmp_path / names[0])])
        assert lewisgym.load(out).table.language.tolist() == names
