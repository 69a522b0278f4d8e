"""Users' games, trainers, subclasses, wrappers and functions go wherever lewisgym's own do."""

import contextlib
import json
import logging
import subprocess
import sys
import types
from unittest import mock

import pytest
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import lewisgym
from lewisgym import registry
from lewisgym.baselines.trainer import Outcome, Trainer
from lewisgym.experiments import runner, settings

SOURCE = """
import functools, random
from dataclasses import dataclass
import gymnasium, numpy as np
from gymnasium import spaces
from matplotlib.figure import Figure
import lewisgym
from lewisgym.baselines import UCB1, Replicator
from lewisgym.baselines.trainer import Outcome, Trainer
from lewisgym.envs.episode import Episode
from lewisgym.games.base import Game
from lewisgym.games.signaling import SignalingGame
from lewisgym.registry import Family

TABLES = {"need": np.full(3, 1 / 3), "payoff": np.eye(3), "features": np.eye(3)}

def hours(n_words=2):
    return SignalingGame(**TABLES, n_words=n_words)

@dataclass(frozen=True, eq=False, repr=False)
class Taxed(SignalingGame):
    tax: float = 0.25
    def pay(self, rounds, guess):
        return super().pay(rounds, guess) - self.tax

class Tossing(Episode):
    def __init__(self, game):
        super().__init__(game, {"learner_0": spaces.Box(0, 1, (1,))}, {"learner_0": spaces.Discrete(len(game.odds))})
    def reset(self):
        self.turn = "learner_0"
    def observe(self):
        return np.ones(1, np.float32)
    def step(self, action):
        self.turn = None
        return [("learner_0", self.game.prize(self.rng.random() < self.game.odds[action]), {})]

def odds(results):
    (figure := Figure((2, 2))).subplots().bar([0, 1], results.parts[0].game.odds)
    return figure

@dataclass(frozen=True)
class Coins(Game):
    odds: np.ndarray
    prize: object = float
    family = Family(Tossing)
    pictures = (odds,)
    landmarks = lambda part: {"best coin": {"reward": 3 * part.game.odds.max()}}

class Casual:
    def __init__(self, task, seed, make=int):
        self.count, self.offset = task.action_space.n, make()
    def act(self, observation):
        return (random.randrange(self.count) + self.offset) % self.count
    def learn(self, *_): pass

class Stubborn(UCB1):
    def act(self, observation):
        return 0

class Brief(Replicator):
    steps = 2

@dataclass(frozen=True, kw_only=True)
class Lloyd(Trainer):
    layer: object
    def train(self, game, block):
        return [Outcome({"x": self.layer(block.wanted[0], 2)}, {"speaker": np.eye(3)})]

def doubled(env):
    return gymnasium.wrappers.TransformReward(env, lambda reward: 2 * reward)

lewisgym.register_game("Clock-v0", hours)
ONE = functools.partial(int, 1)
ROUNDS, ARMS = {"rounds": 40}, {"means": [0.2, 0.8], "horizon": 30}
CALLS = {
    "registered": dict(id="Clock-v0", agent=Brief, sweep={"n_words": [2, 3]}),
    "by hand": dict(id=hours(3), agent=Lloyd, agent_kwargs={"layer": lambda a, b: a * b}),
    "subclassed": dict(id=Taxed(**TABLES, n_words=3), agent=Casual, agent_kwargs=ROUNDS),
    "new kind": dict(id=Coins(np.array([0.2, 0.8]), lambda won: 3.0 * won), agent=Casual, agent_kwargs=ROUNDS),
    "baseline": dict(id="Bandit-v0", agent=Stubborn, env_kwargs=ARMS),
    "wrapped": dict(
        id="Bandit-v0", agent=Casual, env_kwargs=ARMS, wrappers=[doubled], agent_kwargs={"make": ONE}
    ),
}
"""
NAMES = ["registered", "by hand", "subclassed", "new kind", "baseline", "wrapped"]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """Those of a notebook, and of a module whose file no other process can find."""
    file = tmp_path_factory.mktemp("own") / "mine.py"
    (module := types.ModuleType("mine")).__file__ = str(file)
    file.write_text(SOURCE)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "mine", module)
        patch.setitem(registry.GAMES, "Clock-v0", registry.GameEntry(None, ""))
        exec(SOURCE, vars(module))
        exec(SOURCE, notebook := {"__name__": "__main__"})
        yield {"notebook": notebook["CALLS"], "module": module.CALLS}


@contextlib.contextmanager
def cluster():
    """Its threads are in this process, and draw from `random` all the time."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL, "processes": False}
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(protocol="tcp://", n_workers=1, threads_per_worker=1, **options) as local,
        Client(local) as client,
    ):
        yield client


def together(calls, workers):
    """One experiment of all the calls, so that the processes start only once."""
    blank = dict.fromkeys(["env_kwargs", "agent_kwargs", "sweep"]) | {"seeds": 3, "device": "cpu"}
    each = [blank | call for source in calls.values() for call in source.values()]
    expanded = [settings.expand(agents=call.pop("agent"), **call) for call in each]
    return runner.execute([setting for own in expanded for setting in own], workers).table


def test_they_give_the_same_in_other_processes_and_on_dask(calls):
    here = together(calls, 1)
    assert here.regret.max() == pytest.approx(18) and here.x.max() == 4
    assert_frame_equal(together(calls, 2), here, check_exact=True)
    with cluster() as client:
        assert_frame_equal(together(calls, client), here, check_exact=True)


@pytest.fixture(scope="module")
def folders(calls, tmp_path_factory):
    """Begun from the notebook without pictures, and resumed from the module."""
    root = tmp_path_factory.mktemp("folders")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lewisgym.Results, "figures", lambda self: {})
        for name, call in calls["notebook"].items():
            lewisgym.run(**call, seeds=1, workers=1, out=root / name)
    return root, {
        name: lewisgym.run(**call, seeds=2, workers=1, out=root / name) for name, call in calls["module"].items()
    }


@pytest.mark.parametrize("name", NAMES)
def test_they_resume(name, calls, folders):
    assert_frame_equal(folders[1][name].table, lewisgym.run(**calls["module"][name], seeds=2, workers=1).table)


READER = """
import json, pathlib, lewisgym
found = {}
for folder in pathlib.Path().iterdir():
    results = lewisgym.load(folder)
    page = lewisgym.report(folder).read_text()
    arrays = [repr(array.tolist()) for part in results.parts for array in part.systems.values()]
    found[folder.name] = results.table.to_csv(), results.curves.to_csv(), arrays, sorted(results.figures())
    assert page.count("data:image/png") == len(results.figures()) > 0, folder
print(json.dumps(found))
"""


def test_a_process_without_their_code_opens_their_folders(folders):
    root, results = folders
    read = subprocess.run([sys.executable, "-c", READER], cwd=root, capture_output=True, text=True)
    assert read.returncode == 0, read.stderr
    for name, own in results.items():
        arrays = [repr(array.tolist()) for part in own.parts for array in part.systems.values()]
        pictures = sorted(path.stem for path in (root / name).glob("*.png"))
        assert json.loads(read.stdout)[name] == [own.table.to_csv(), own.curves.to_csv(), arrays, pictures]


def test_a_loaded_game_has_the_users_fields_and_never_other_rules(folders):
    taxed, coins = (lewisgym.load(folders[0] / name).game for name in ("subclassed", "new kind"))
    assert (taxed.tax, taxed.n_meanings, coins.odds.tolist()) == (0.25, 3, [0.2, 0.8])
    assert lewisgym.load(folders[0] / "new kind").parts[0].landmarks == {"best coin": {"reward": pytest.approx(2.4)}}
    for use in (lambda: lewisgym.run(taxed, "random"), lambda: coins.prize(True)):
        with pytest.raises(ValueError, match="not in the results folder"):
            use()


def test_a_patched_baseline_stays_patched_in_other_processes(monkeypatch):
    monkeypatch.setattr(lewisgym.baselines.UCB1, "act", lambda self, observation: 0, raising=False)
    table = lewisgym.run("Bandit-v0", "ucb1", 2, {"means": [0, 1], "horizon": 9}, workers=2).table
    assert table.regret.tolist() == [9, 9]


def test_wrappers_need_an_agent_that_plays_step_by_step():
    with pytest.raises(ValueError, match="wrappers are for agents that play step by step"):
        lewisgym.run("Lewis-v0", "replicator", wrappers=[lambda env: env])


def test_the_workers_of_a_cluster_decide_whether_there_is_a_gpu(monkeypatch):
    class OnAGpu(Trainer):
        block_sizes = {"cuda": 1}  # noqa: RUF012

        def __setstate__(self, state):
            sys.modules["torch"] = mock.MagicMock(**{"cuda.get_device_name.return_value": "a GPU"})

        def __getstate__(self):
            return {"some": "state"}

        def train(self, game, block):
            return [Outcome({"device": block.device})]

    monkeypatch.setitem(sys.modules, "torch", mock.Mock(**{"cuda.is_available.return_value": False}))
    with cluster() as client:
        assert lewisgym.run("Lewis-v0", OnAGpu, device="cuda", workers=client).table.device.tolist() == ["cuda"]
    with pytest.raises(ValueError, match="needs a CUDA GPU"):
        lewisgym.run("Lewis-v0", OnAGpu, device="cuda")
