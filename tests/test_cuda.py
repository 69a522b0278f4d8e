"""Each path that takes a device, there and against the CPU. These need no download, and no library for tests alone."""

import dataclasses
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

import lewisgym
from lewisgym import metrics
from lewisgym.arrays import to_numpy
from lewisgym.baselines import Reinforce, ease_of_learning, learnability, rsa
from lewisgym.baselines.neural import training
from lewisgym.baselines.trainer import Outcome

pytestmark = [pytest.mark.cuda, pytest.mark.parametrize("device", ["cuda"])]

FEW = {"steps": 12}
GENERATIONS = {"generations": 2, "phase_steps": 8}
SMALL = {"hidden": 8, "batch_size": 16}
WORLD = {"n_attributes": 2, "n_values": 3, "holdout": 0}


def run(id, agent, device, game=None, seeds=2, **settings):
    return lewisgym.run(id, agent, seeds, game, settings, device, workers=1, progress=False)


def network(n_inputs, n_outputs):
    layers = nn.Linear(n_inputs, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.05)
    return nn.Sequential(*layers, nn.Linear(16, n_outputs))


class Frugal(Reinforce):
    def loss(self, play):
        return super().loss(play) + 0.01 * play.speaker.entropy.mean()


class Branching(Reinforce):
    """Reads a value, and so trains a seed at a time."""

    def loss(self, play):
        return super().loss(play) * (1 if play.reward.mean().item() < 2 else 0)


class Repeated:
    """Stands in for a graph, and launches each step's kernels one by one."""

    def __init__(self, step):
        self.step = step

    def __call__(self, tensors):
        self.step(tensors)

    def close(self):
        pass


@pytest.mark.parametrize(
    ("id", "game", "agent", "settings"),
    [
        ("Lewis-v0", {}, "reinforce", FEW | {"entropy": 0.1}),
        ("Color-v0", {"channel": "continuous", "channel_noise": 0.1, "perception_noise": 9}, "reinforce", FEW),
        ("Lewis-v0", {"n_words": 100}, "iterated", GENERATIONS),
        ("Numeral-v0", {}, "dropout-thompson", FEW),
        ("Reference-v0", {"domain": "numeral"}, "pragmatic", FEW | {"depth": 2}),
        ("Message-v0", WORLD | {"variable_length": True, "symbol_noise": 0.1}, "reinforce", FEW | SMALL),
        ("Message-v0", WORLD | {"context_size": 3}, "reinforce", FEW | SMALL | {"cell": "mlp"}),
        ("Message-v0", WORLD | {"variable_length": True}, "gumbel", FEW | SMALL | {"cell": "lstm"}),
        ("Message-v0", WORLD, "iterated", GENERATIONS | SMALL | {"imitation_steps": 8, "listener_steps": 8}),
    ],
)
def test_a_replayed_graph_learns_what_single_steps_do(id, game, agent, settings, device, monkeypatch):
    """A replay that drew its first random numbers again, or kept its first batch or Adam's count, would not."""
    replayed = run(id, agent, device, game, **settings)
    monkeypatch.setattr(training, "ReplayedStep", stand_in := mock.Mock(wraps=Repeated))
    stepped = run(id, agent, device, game, **settings)
    assert stand_in.called == (device == "cuda" and training.CAN_CAPTURE)
    assert np.allclose(replayed.curves, stepped.curves, atol=1e-3, equal_nan=True)
    for name, arrays in replayed.systems.items():
        assert np.allclose(arrays, stepped.systems[name], atol=1e-3), name


@pytest.mark.parametrize(
    ("agent", "game", "settings"),
    [
        ("gumbel", {}, {}),
        ("reinforce", {"n_speakers": 2, "n_listeners": 2}, {}),
        ("reinforce", {}, {"speaker": network, "listener": network}),
        ("reinforce", {}, {"start": np.eye(3), "fixed": "speaker"}),
        (Frugal, {}, {}),
        (Branching, {}, {}),
    ],
    ids=["gumbel", "population", "modules", "fixed", "loss", "unbatched"],
)
def test_steps_that_are_not_captured_learn(agent, game, settings, device):
    results = run("Lewis-v0", agent, device, game, 4, steps=250, learning_rate=0.02, entropy=0.05, **settings)
    assert results.table.reward.mean() > 0.55


@pytest.mark.parametrize("agent", ["reinforce", "gumbel"])
def test_messages_are_learned(agent, device):
    assert run("Message-v0", agent, device, WORLD, 4, steps=300, hidden=32).table.success.median() > 0.7


def test_a_cell_of_torchs_own_and_a_population_send_messages(device):
    results = run("Message-v0", "reinforce", device, WORLD | {"n_speakers": 2}, cell=nn.GRUCell, **FEW, **SMALL)
    assert results.table.success.between(0, 1).all()


def test_a_regular_language_is_easier_to_learn(device):
    game = lewisgym.game("Message-v0", n_attributes=3, n_values=4, max_length=3, holdout=0)
    shuffled = np.random.default_rng(0).permutation(game.attributes)
    regular, irregular = (ease_of_learning(game, own, device=device) for own in (game.attributes, shuffled))
    assert regular > irregular + 0.1


def test_a_regular_color_system_is_easier_to_learn(color, device):
    regular = np.eye(3)[np.arange(330) // 110]
    distances = learnability(color, np.stack([regular, np.random.default_rng(0).permutation(regular)]), device=device)
    assert distances[0] < distances[1] - 0.2


def test_settled_runs_leave_the_batch_and_change_no_other(device):
    settings = {"phase_steps": 10, "learning_rate": 0.1, "generations": 20, "transmission": False}
    results = run("Lewis-v0", "iterated", device, seeds=16, **settings)
    assert results.table.generations.nunique() > 1
    assert run("Lewis-v0", "iterated", device, seeds=[5], **settings).table.iloc[0].equals(results.table.iloc[5])


def test_workers_and_resuming_change_nothing_and_the_networks_come_back(device, tmp_path):
    def sweep(seeds, **where):
        return lewisgym.run("Lewis-v0", "reinforce", seeds, None, FEW, device, sweep={"n_words": [2, 3]}, **where)

    sweep(2, workers=2, out=tmp_path)
    assert sweep(3, workers=1, out=tmp_path).table.equals(sweep(3).table)
    first = lewisgym.load(tmp_path).select(n_words=3)
    assert lewisgym.evaluate("Lewis-v0", *first.networks(0))["reward"] == pytest.approx(first.table.reward[0], abs=1e-4)
    further = run("Lewis-v0", "reinforce", device, start=first, steps=1, learning_rate=1e-9)
    assert np.allclose(further.systems["speaker"], first.systems["speaker"][:2], atol=1e-4)


def test_a_trainer_finds_the_devices_generator_seeded_and_the_callers_is_kept(device):
    @dataclasses.dataclass(frozen=True)
    class Drawing(lewisgym.Trainer):
        block_sizes = {"cpu": 1, "cuda": 1}  # noqa: RUF012

        def train(self, game, block):
            return [Outcome({"draw": torch.rand((), device=block.device).item()})]

    torch.manual_seed(0)
    wanted = torch.rand((), device=device).item()
    torch.manual_seed(0)
    both = run("Lewis-v0", Drawing, device).table.draw
    run("Lewis-v0", "reinforce", device, **FEW)
    assert torch.rand((), device=device).item() == wanted
    assert both[0] != both[1] == run("Lewis-v0", Drawing, device, seeds=[1]).table.draw[0]


def test_sb3_learns_a_code(device):
    assert run("Lewis-v0", "sb3:PPO", device, seeds=1, steps=25_000).table.reward[0] > 0.55


def test_sb3_finds_the_better_arm(device):
    assert run("Bandit-v0", "sb3:DQN", device, {"means": [0, 1], "horizon": 600}, 1).table.regret[0] < 200


@pytest.mark.parametrize(
    ("id", "game"),
    [
        ("Color-v0", {"channel": "continuous", "channel_noise": 0.1, "perception_noise": 9}),
        ("Kinship-v0", {}),
        ("Reference-v0", {"domain": "numeral"}),
        ("Message-v0", {"variable_length": True, "symbol_noise": 0.1}),
        ("Message-v0", {"context_size": 3}),
        ("RecursiveNumeral-v0", {}),
        ("ClusteredBandit-v0", {"instance_seed": range(256)}),
        ("ContextualBandit-v0", {"instance_seed": range(256)}),
        ("ContextualBandit-v0", {"contexts": np.eye(4), "labels": [0, 1, 1, 2]}),
    ],
)
def test_random_play_in_a_vector_environment_earns_as_on_numpy(id, game, device):
    def rewards(where):
        env = lewisgym.record_scores(gym.make_vec(f"lewisgym/{id}", 256, device=where, **game))
        env.action_space.seed(1)
        env.reset(seed=0)
        steps = [env.step(env.action_space.sample()) for _ in range(16)]
        assert where is None or {part.device.type for part in steps[-1][:4]} == {where}
        assert to_numpy(steps[-1][0]) in env.observation_space
        return np.concatenate([to_numpy(step[1]) for step in steps])

    found, wanted = rewards(device), rewards(None)
    assert found.mean() == pytest.approx(wanted.mean(), abs=0.1 * wanted.std() + 1e-3)


@pytest.mark.parametrize("id", ["Lewis-v0", "Reference-v0", "Message-v0"])
def test_a_module_is_scored_where_it_is(id, device):
    envs = [gym.make_vec(f"lewisgym/{id}", 2, device=where) for where in (None, device)]
    actions = envs[0].single_action_space
    policy = nn.Linear(envs[0].single_observation_space.shape[0], gym.spaces.flatdim(actions))
    wanted = lewisgym.evaluate(envs[0], policy)["reward"]
    assert [lewisgym.evaluate(env, policy.to(device))["reward"] for env in envs] == pytest.approx(
        [wanted] * 2, abs=0.01
    )


def test_measures_of_tensors_stay_there_and_agree_with_numpy(color, device):
    def measures(speakers):
        need, words = color.need, metrics.mode_map(speakers)
        return [
            *metrics.efficiency(need, speakers, color.meanings, metrics.curve_of(color))[:3],
            metrics.bayesian_listener(need, speakers),
            metrics.reward(need, speakers, color.payoff),
            metrics.surprisal(need, speakers),
            metrics.expected_kl(need, speakers, color.meanings),
            metrics.gnid(need, speakers, speakers[0]),
            metrics.terms(speakers),
            metrics.kl_loss(words, color.payoff),
            metrics.well_formedness(words, color.payoff),
            metrics.adjusted_rand_index(words, words[0]),
            metrics.convexity(words, color.features),
            metrics.synonymy(speakers),
            metrics.homonymy(speakers),
            metrics.population_accuracy(speakers, metrics.bayesian_listener(need, speakers)),
            *rsa(speakers, color.payoff, 2.0, 2),
        ]

    speakers = metrics.random_systems(color, 3)
    placed = torch.tensor(speakers, dtype=torch.float32, device=device)
    for found, wanted in zip(measures(placed), measures(speakers), strict=True):
        assert found.device.type == device
        assert to_numpy(found) == pytest.approx(wanted, rel=1e-3, abs=1e-3)
    assert metrics.score(color, placed)["epsilon"] == pytest.approx(metrics.score(color, speakers)["epsilon"], abs=1e-4)
    world = lewisgym.game("Message-v0").attributes
    assert metrics.topsim(*[torch.tensor(world, device=device)] * 2, "hamming") == pytest.approx(1)
