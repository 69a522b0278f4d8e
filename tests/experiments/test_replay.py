"""A folder goes on only if today's code gives the runs that it holds."""

import functools
import json
import sys
from dataclasses import dataclass

import numpy as np
import pytest

import lewisgym
from lewisgym.baselines.trainer import Outcome, Trainer
from lewisgym.experiments import jobs, replay, settings

SCRIPT = """
import json
CONFIG, CALLS = {"arm": 0}, []
class Mine:
    arms = [0, 0]
    def __init__(self, task, seed, pick):
        import helper
        CALLS.append(seed)
        with open("arm.json") as file:
            self.arm = pick() + self.arms[0] + helper.ARM + CONFIG["arm"] + json.load(file)
        self.steps = 0
        self.arm += seed == RARE
    def act(self, _):
        self.steps += 1
        return 1 if self.steps == LAST else self.arm
    def learn(self, *_): pass
LAST = -1
RARE = -1
pick = lambda: 0
"""


@pytest.fixture(autouse=True)
def _in_a_scratch_folder_without_pictures(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(lewisgym.Results, "figures", lambda self: {})


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(seeds, old="", new="", name="__main__"):
        (tmp_path / "helper.py").write_text("ARM = 0".replace(old, new))
        (tmp_path / "arm.json").write_text("0 ".replace(old, new))
        exec(SCRIPT.replace(old, new), names := {"__name__": name})
        arguments = {"means": [0, 1], "horizon": 200}, {"pick": names["pick"]}
        try:
            return lewisgym.run("Bandit-v0", names["Mine"], seeds, *arguments, workers=1, out="out"), names["CALLS"]
        finally:
            sys.modules.pop("helper", None)

    return run


@pytest.mark.parametrize(
    "edit",
    [
        ('"arm": 0', '"arm": 1'),
        ("[0, 0]", "[1, 0]"),
        ("lambda: 0", "lambda: 1"),
        ("ARM = 0", "ARM = 1"),
        ("0 ", "1 "),
        ("LAST = -1", "LAST = 200"),
    ],
    ids=["a dict", "a list", "a function", "a late import", "a data file", "the last step"],
)
def test_an_edit_that_changes_results_is_refused(script, edit, tmp_path, monkeypatch):
    monkeypatch.setattr(replay, "CHEAP_SECONDS", 0)
    script(2)
    before = contents(tmp_path / "out")
    with pytest.raises(ValueError, match=r"in seed \d of Mine, its regret was 200.0 and then"):
        script(3, *edit)
    assert contents(tmp_path / "out") == before


def test_costly_runs_are_replayed_once_unless_the_code_was_edited(script, monkeypatch):
    monkeypatch.setattr(replay, "CHEAP_SECONDS", 0)
    script(10)
    assert len(script(11, "import json", "\n# A comment\nimport json", name="moved")[1]) == 1 + 1
    harmless = "self.steps += 1", "self.steps = self.steps + 1"
    assert [len(script(11, *harmless)[1]) for _ in range(2)] == [11, 1]


@pytest.mark.parametrize("edit", [("RARE = -1", "RARE = {}"), ("seed == RARE", "seed == {}")])
def test_an_edit_that_shows_in_one_seed_is_found(script, monkeypatch, edit):
    monkeypatch.setattr(replay, "CHEAP_SECONDS", 0)
    rare = script(30)[1][17]
    with pytest.raises(ValueError, match=r"seed 17 .*your code was edited"):
        script(30, edit[0], edit[1].format(rare))


@dataclass(frozen=True, kw_only=True)
class Reader(Trainer):
    """Gets its scores from where no digest of its code can see."""

    variant: str = "a"

    def train(self, game, block):
        return [Outcome(sys.lewisgym_scores(seed, self.variant)) for seed in block.wanted]


@pytest.fixture
def scoring(monkeypatch):
    def run(scores, seeds=3, **arguments):
        monkeypatch.setattr(sys, "lewisgym_scores", scores, raising=False)
        return lewisgym.run("Lewis-v0", Reader, seeds, workers=1, out="out", **arguments)

    return run


def test_every_setting_is_replayed(scoring, monkeypatch):
    monkeypatch.setattr(replay, "CHEAP_SECONDS", 0)
    sweep = {"variant": list("abcdef")}
    scoring(lambda seed, variant: {"x": 0}, sweep=sweep)
    with pytest.raises(ValueError, match="variant=e"):
        scoring(lambda seed, variant: {"x": int(variant == "e")}, sweep=sweep)


def test_an_agent_that_is_not_reproducible_is_told_so(scoring):
    def unseeded(*_):
        return {"x": np.random.default_rng().random()}

    first = scoring(unseeded).table
    with pytest.raises(ValueError, match="is not reproducible"):
        scoring(unseeded, 4)
    assert lewisgym.load("out").table.equals(first)


def test_a_new_score_reaches_the_stored_runs(scoring, monkeypatch):
    monkeypatch.setattr(replay, "CHEAP_SECONDS", 0)
    scoring(lambda seed, _: {"x": seed})
    scoring(lambda seed, _: {"x": seed, "y": -seed}, 4)
    assert lewisgym.load("out").table.y.tolist() == [0, -1, -2, -3]


def test_only_another_processor_may_round_otherwise(scoring, monkeypatch):
    scoring(lambda *_: {"x": 1.0, "zero": 1e-17})
    with pytest.raises(ValueError, match="something that the run reads has changed"):
        scoring(lambda *_: {"x": 1.000001, "zero": 1e-17})
    monkeypatch.setattr(jobs, "processor", lambda device: "another")
    with pytest.raises(ValueError, match="another processor"):
        scoring(lambda *_: {"x": 1.01, "zero": 1e-17})
    assert scoring(lambda *_: {"x": 1.000001, "zero": -3e-17}, 4).table.x.tolist() == [1, 1, 1, 1.000001]


def test_a_baseline_goes_on_after_harmless_changes_only(monkeypatch, caplog):
    from lewisgym.baselines import Replicator

    def run(seeds):
        return lewisgym.run("Lewis-v0", "replicator", seeds, agent_kwargs={"steps": 3}, workers=1, out="out").table

    def magnified(*arguments):
        return [Outcome({**each.scores, "reward": 0.0}) for each in train(*arguments)]

    run(1)
    monkeypatch.setattr(replay, "UNCHANGED_SECONDS", 1e6)
    monkeypatch.setattr(settings, "_software", lambda: "an upgrade")
    expected = run(2)
    # A change that lewisgym's files do not show, as that of rounding.
    train = Replicator.train
    monkeypatch.setattr(Replicator, "train", functools.partialmethod(magnified))
    with pytest.raises(ValueError, match="its reward was"):
        run(2)
    monkeypatch.setattr(jobs, "processor", lambda device: "another")
    assert run(2).equals(expected)
    assert "on another processor" in caplog.text
    monkeypatch.setattr(settings, "_software", lambda: "a second upgrade")
    with pytest.raises(ValueError, match="lewisgym or a library has changed"):
        run(2)


def test_a_baseline_that_is_given_an_object_is_always_replayed():
    def stamp(**arguments):
        return settings.expand("Lewis-v0", "sb3:PPO", 1, {}, arguments, None, "cpu")[0].stamp["code"]

    assert not stamp(learning_rate=0.1)
    assert stamp(learning_rate=np.polynomial.Polynomial([0.1]))


def test_arguments_that_come_with_a_release_are_no_difference(tmp_path):
    def run(**arguments):
        return lewisgym.run("Lewis-v0", "replicator", 1, agent_kwargs={"steps": 3, **arguments}, workers=1, out="out")

    run()
    manifest = json.loads((path := tmp_path / "out/experiment.json").read_text())
    del manifest["settings"][0]["env_kwargs"]["n_words"]
    manifest["settings"][0]["agent_kwargs"]["dropped"] = 1
    path.write_text(json.dumps(manifest))
    assert "dropped" not in run().settings["agent_kwargs"]
    with pytest.raises(ValueError, match="its steps is 3, not 4"):
        run(steps=4)


def test_an_option_that_is_added_or_left_out_is_a_difference():
    class Open:
        def __init__(self, task, seed, **options): ...
        def act(self, observation):
            return 0

        def learn(self, *_): ...

    def run(**options):
        lewisgym.run("Bandit-v0", Open, 1, {"horizon": 2}, options, workers=1, out="out")

    run(a=np.zeros(2000))
    for options, message in [
        ({}, "not unset"),
        ({"a": np.ones(2000)}, "a differs"),
        ({"a": np.zeros(2000), "b": 1}, "b is unset"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(**options)
