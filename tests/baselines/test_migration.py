"""`stored/release-0.1.pickle` holds what `told()` returns under release 0.1. Run this file there to make it."""

import pickle
from pathlib import Path

import numpy as np
import pytest

from lewisgym import baselines
from lewisgym.baselines import BanditAgent, Explorer, Ranker

STORED = Path(__file__).parent / "stored/release-0.1.pickle"
TREE = [[3, [0, 4]], [1], [2, 5]]
GAUSSIAN = {"distribution": "gaussian", "sigma": 2, "exploration": 0.5}
BANDITS = [(name, {}) for name in ("ts", "tsc", "hts", "tsmax", "ucb1", "uct", "random")]
BANDITS += [("tsc", GAUSSIAN), ("ucbc", GAUSSIAN), ("ucbc", {"exploration": 3})]
BANDITS += [(name, {"n_features": 3, "exploration": 2}) for name in ("lints", "linucbc")]
EXPLORERS = [(name, {"A": [1, 1, 0], "b": 0.5, "anytime": name == "cge"}) for name in ("ctns", "cge", "ptns")]
EXPLORERS += [("uniform", {"distribution": "bernoulli", "delta": 0.3})]
FEATURES = np.random.default_rng(1).normal(3, size=(5, 2))
RANKERS = [(name, {"features": FEATURES}) for name in ("guro", "guro-hybrid", "bald", "trueskill")]
RANKERS += [
    ("uniform", {"features": FEATURES, "hybrid": True}),
    ("colstim", {"horizon": 77, "refit": 3}),
    ("guro", {"pairs": [("a", "b"), ("c", "e")] * 9}),
    ("bayes-guro", {"features": FEATURES, "prior_mean": [1, -1], "prior_covariance": [[2, 1], [1, 3]], "draws": 9}),
]


def told():
    rng, agents = np.random.default_rng(0), {"bandits": [], "explorers": [], "rankers": []}
    for name, settings in BANDITS:
        agents["bandits"].append(agent := BanditAgent(name, clusters=TREE, **settings))
        for _ in range(60):
            agent.learn(rng.normal(size=3), int(rng.integers(6)), float(rng.integers(2)))
    for name, settings in EXPLORERS:
        agents["explorers"].append(agent := Explorer(3, agent=name, threshold="heuristic", **settings))
        for pull in range(60):
            agent.tell(pull % 3, float(rng.random() < 0.9 - 0.4 * (pull % 3)))
    for name, settings in RANKERS:
        agents["rankers"].append(agent := Ranker(agent=name, items=list("abcde"), **settings))
        for _ in range(30):
            agent.tell(*rng.choice(list("abcde"), 2, replace=False).tolist())
    return agents


@pytest.fixture(scope="module")
def both():
    old, new = baselines.upgrade_pickle(STORED), told()
    return {kind: list(zip(old[kind], new[kind], strict=True)) for kind in new}


def test_bandit_agents_choose_as_if_told_the_same(both):
    for old, new in both["bandits"]:
        old = pickle.loads(pickle.dumps(old))
        old.agent.rng, new.agent.rng = np.random.default_rng(0), np.random.default_rng(0)
        for context in np.random.default_rng(1).normal(size=(40, 3)):
            arm = old.act(context)
            assert arm == new.act(context), old.name
            for agent in (old, new):
                agent.learn(context, arm, arm % 2)


def test_explorers_keep_their_evidence(both):
    for old, new in both["explorers"]:
        assert (old.counts == new.counts).all() and old.done == new.done and old.ask() in range(3)
        assert [old.progress, *old.policy, *old.means] == pytest.approx([new.progress, *new.policy, *new.means])


def test_rankers_keep_their_judgments_settings_and_pairs(both):
    for old, new in both["rankers"]:
        assert type(old._agent) is type(new._agent) and old._agent.pairs.size == new._agent.pairs.size
        for name in ("refit", "draws", "width", "candidates"):
            assert getattr(old._agent, name, None) == getattr(new._agent, name, None)
        pair = old.ask()
        for ranker in (old, new):
            ranker.tell(*pair)
        assert old.order == new.order and old.scores == pytest.approx(new.scores, abs=1e-6)


def test_a_newer_pickle_is_not_misread(tmp_path):
    (tmp_path / "new.pickle").write_bytes(pickle.dumps(Explorer(3)))
    with pytest.raises(ValueError, match=r"not from release 0\.1"):
        baselines.upgrade_pickle(tmp_path / "new.pickle")


if __name__ == "__main__":
    STORED.write_bytes(pickle.dumps(told()))
