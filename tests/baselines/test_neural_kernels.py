"""The compiled loops against the definitions under autograd."""

import dataclasses

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

import lewisgym
from lewisgym import jit
from lewisgym.arrays import Stream, cumulative, place
from lewisgym.baselines import DropoutThompson, Iterated, Pragmatic, Reinforce, dropout_thompson
from lewisgym.baselines.kernels import perceptron
from lewisgym.baselines.kernels.dropout_thompson import drop
from lewisgym.baselines.kernels.logits import LogitsPhase
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.imitation import Imitation, sample_language
from lewisgym.baselines.neural.saved import PLAYERS
from lewisgym.baselines.neural.stream import CompiledStream
from lewisgym.baselines.neural.training import Phase, Training
from lewisgym.baselines.trainer import Block
from lewisgym.games.signaling import SignalingGame


def assert_same_steps(trainer, game, learners=("speaker", "listener"), start=Phase, gain=1, steps=4):
    """From the same weights and random numbers, both ways get the same rewards, gradients and weights."""

    def weights(networks):
        return np.concatenate([array.ravel() for array in networks.arrays(0).values()])

    ends = []
    for compiled in (True, False):
        with running(0):
            training = Training(trainer, game, Block(range(1), (0,)))
            assert training.accelerator is not None
            training.accelerator = training.accelerator if compiled else None
            networks = training.new_networks()
            networks.load({name: gain * array for name, array in networks.arrays(0).items()})
            before, phase = weights(networks), start(training, networks, learners)
            earned, moved = phase.run(steps), weights(networks) - before
        # Adam's mean of the gradients is read out through the weights, which have the same layout.
        networks.load({name: 0 * array for name, array in networks.arrays(0).items()})
        for net in phase._kernel.nets if compiled else ():
            net.state[0] = net.state[2]
        for view, mean in () if compiled else zip(phase._adam._views, phase._adam._means, strict=True):
            view.copy_(mean)
        ends.append((earned, weights(networks), moved))
    (earned, gradient, moved), wanted = ends
    assert earned == pytest.approx(wanted[0], rel=1e-5, abs=1e-5)
    assert np.linalg.norm(gradient - wanted[1]) <= 0.002 * np.linalg.norm(wanted[1]) + 1e-6 * gain
    if steps > 2:
        assert np.linalg.norm(moved - wanted[2]) < 0.01 * np.linalg.norm(wanted[2])


NOISY = {"n_words": 20, "perception_noise": 10, "channel_noise": 0.3}


@pytest.mark.parametrize(
    "game", [{}, {"n_words": 100}, NOISY, {"channel": "continuous"}, NOISY | {"channel": "continuous"}]
)
@pytest.mark.parametrize("settings", [{}, {"activation": "relu", "embedding": False}, {"activation": "tanh"}])
def test_reinforce(game, settings):
    assert_same_steps(Reinforce(**settings), lewisgym.game("Color-v0", **game))


@given(st.integers(2, 40), st.integers(2, 40), st.integers(1, 40), st.integers(1, 20))
def test_reinforce_at_any_size(n_states, n_words, hidden, batch_size):
    payoff = np.random.default_rng(0).normal(size=(n_states, n_states))
    game = lewisgym.game("Lewis-v0", payoff=payoff, n_words=n_words)
    assert_same_steps(Reinforce(hidden=hidden, batch_size=batch_size), game, steps=2)


@pytest.mark.parametrize("game", [{}, {"n_words": 100}, NOISY])
def test_a_listener_alone(game):
    assert_same_steps(Iterated(), lewisgym.game("Color-v0", **game), ["listener"])


@given(st.lists(st.sampled_from([0, 0, 1e-6, 1, 30]), min_size=1, max_size=400).filter(any))
def test_the_compiled_stream_draws_what_the_plain_one_does(weights):
    sums = place(cumulative(np.array(weights)), "cpu")
    plain, compiled = (kind(np.random.default_rng(0), "cpu").choice(sums, 3, 500) for kind in (Stream, CompiledStream))
    assert torch.equal(plain, compiled)


@pytest.mark.parametrize("n_words", [10, 100])
@pytest.mark.parametrize("double_softmax", [False, True])
def test_imitation(n_words, double_softmax):
    trainer = Iterated(double_softmax=double_softmax)

    def start(training, networks, _):
        return Imitation(training, networks, sample_language(training, networks, 30), 12, trainer.imitation_loss)

    assert_same_steps(trainer, lewisgym.game("Color-v0", n_words=n_words), start=start)


class Gated(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.lower, self.norm, self.upper = nn.Linear(n_inputs, 9), nn.BatchNorm1d(9), nn.Linear(9, n_outputs)

    def forward(self, inputs):
        logits = self.upper(self.norm(self.lower(inputs)).sin())
        return logits.masked_fill(torch.arange(logits.shape[-1]) == 1, -torch.inf)


def chain(n_inputs, n_outputs):
    return nn.Sequential(nn.Linear(n_inputs, 8, bias=False), nn.Tanh(), nn.Linear(8, n_outputs))


def dropping(n_inputs, n_outputs):
    return nn.Sequential(nn.Linear(n_inputs, 8), nn.ReLU(inplace=True), nn.Dropout(0.2), nn.Linear(8, n_outputs))


def hooked(n_inputs, n_outputs):
    module = chain(n_inputs, n_outputs)
    module[-1].register_forward_hook(lambda layer, inputs, outputs: 3 * outputs)
    return module


@pytest.mark.parametrize("make", [chain, dropping, hooked, Gated])
@pytest.mark.parametrize(
    ("game", "entropy", "learners", "seeds"),
    [
        ({}, 0, PLAYERS, 3),
        ({"channel_noise": 0.3}, 0.1, PLAYERS, 2),
        ({"n_words": 64}, 0.1, ["listener"], 3),
        ({}, 0.1, PLAYERS, 1),
    ],
)
def test_loops_after_a_users_logits(make, game, entropy, learners, seeds):
    rng = np.random.default_rng(0)  # With few meanings, rounding all but never moves a draw.
    game = SignalingGame(np.ones(19), rng.random((19, 19)), rng.random((19, 3)), **{"n_words": 10} | game)
    trainer, ends = Reinforce(speaker=make, listener=make, entropy=entropy).for_game(game), []
    for start in (trainer.phase, Phase):
        with running(0):
            training = Training(trainer, game, Block(range(seeds), (0,)))
            phase = start(training, training.new_networks(), learners)
            assert isinstance(phase, LogitsPhase) == (start is not Phase)
            earned, means = phase.run(3), torch.cat([mean.flatten() for mean in phase._adam._means])
        ends.append((earned, means, phase.networks.arrays(seeds - 1)))
    (earned, gradient, weights), wanted = ends
    assert earned == pytest.approx(wanted[0], rel=1e-5)
    assert (gradient - wanted[1]).norm() <= 0.002 * wanted[1].norm()
    # A bias before a batch norm has no gradient but rounding, which Adam magnifies.
    for name in (name for name in weights if name.endswith("weight")):
        assert weights[name] == pytest.approx(wanted[2][name], abs=1e-3)


@jit.kernel
def masks(size, key, dropout):
    units = np.ones(size, np.float32)
    drop(units, key, dropout)
    return units


@pytest.mark.parametrize("encoding", ["scalar", "one_hot"])
@pytest.mark.parametrize("game", [("Numeral-v0", {}), ("Lewis-v0", {"payoff": 20 * np.eye(3) - 10})])
def test_dropout_thompson(encoding, game, monkeypatch):
    def hashed(self, hidden):
        padded = masks(len(hidden) * 64, torch.randint(2**32, ()).item(), self.p).reshape(-1, 64)
        return hidden * torch.from_numpy(padded[:, :50])

    monkeypatch.setattr(dropout_thompson.Dropout, "forward", hashed)
    assert_same_steps(DropoutThompson(encoding=encoding), lewisgym.game(game[0], **game[1]))


def test_masks_are_unrelated_coin_flips():
    drawn = np.stack([masks(200, key, 0.3) for key in np.random.default_rng(0).integers(2**32, size=4000)])
    assert [(drawn == 0).mean(), drawn.mean()] == pytest.approx([0.3, 1], abs=0.005)
    assert abs(np.corrcoef(drawn.T) - np.eye(200)).max() < 0.08


@pytest.mark.parametrize(("depth", "alpha", "structured"), [(0, 5, True), (1, 5, True), (3, 1, True), (2, 3, False)])
def test_pragmatic(depth, alpha, structured):
    features = np.random.default_rng(0).random((9, 2))
    lopsided = lewisgym.game("Lewis-v0", payoff=np.eye(9) + np.tri(9) / 4, features=features)
    game = lewisgym.game("Reference-v0", domain=lopsided, n_words=99, reward="similarity")
    trainer = Pragmatic(depth=depth, alpha=alpha, structured=structured, batch_size=7)
    assert_same_steps(trainer, game, ["first", "second"], gain=3)


@pytest.mark.parametrize("structured", [True, False])
@pytest.mark.parametrize(("depth", "alpha", "n_words"), [(0, 5, 99), (1, 12, 99), (3, 12, 99), (8, 2, 300)])
def test_pragmatic_where_sigmoids_saturate(depth, alpha, n_words, structured):
    trainer = Pragmatic(depth=depth, alpha=alpha, structured=structured, batch_size=10)
    assert_same_steps(trainer, lewisgym.game("Reference-v0", n_words=n_words), ["first", "second"], gain=20, steps=1)


@jit.kernel
def exponentials(values):
    return np.array([perceptron.exp(value) for value in values])


def test_the_vectorized_exponential():
    values = np.linspace(-87, 88, 10_001, dtype=np.float32)
    assert exponentials(values) == pytest.approx(np.exp(values.astype(float)), rel=1e-5, abs=0)
    assert exponentials(np.float32([-1e30, 0])).tolist() == [0, 1]


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Contrary(SignalingGame):
    """Never asks for the last meaning, and pays for the meaning after the target."""

    def draw(self, stream, *shape):
        rounds = super().draw(stream, *shape)
        return rounds._replace(target=rounds.target % 2)

    def pay(self, rounds, guess):
        return 1.0 * (guess == rounds.target + 1)


@pytest.mark.parametrize("kind", [Reinforce, DropoutThompson])
def test_a_games_own_rules_are_what_is_learned(kind):
    game = Contrary(np.array([0.1, 0.5, 0.4]), np.eye(3), np.eye(3), n_words=4)
    runs = kind(steps=400, learning_rate=0.01).for_game(game).train(game, Block(range(4), (0, 1, 2, 3)))
    run = max(runs, key=lambda run: run.scores["reward"])
    assert (run.arrays["speaker"] @ run.arrays["listener"].T).argmax(1)[:2].tolist() == [1, 2]
    assert run.curve["reward"][-1] > 0.8


def test_an_override_is_never_skipped(color, monkeypatch):
    class Idle(Reinforce):
        def loss(self, play):
            return 0 * super().loss(play)

    assert Idle().accelerator(color) is None
    assert Reinforce(entropy=0.1).accelerator(color) is None
    training = Training(Idle(speaker=chain), color, Block(range(2), (0,)))
    assert type(training.trainer.phase(training, training.new_networks(), PLAYERS)) is Phase
    monkeypatch.setattr(Reinforce, "loss", Idle.loss, raising=False)
    assert Reinforce().accelerator(color) is None
