"""The one training loop: each seed's loss is its own, on any device."""

import contextlib
import gc
import weakref

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import lewisgym
from lewisgym.arrays import Stream
from lewisgym.baselines import DropoutThompson, Iterated, Pragmatic, Reinforce
from lewisgym.baselines.neural import adam, execution, training
from lewisgym.baselines.neural.imitation import Imitation, sample_language
from lewisgym.baselines.neural.play import Choice
from lewisgym.baselines.neural.training import Adam, Phase, Training
from lewisgym.baselines.trainer import Block

LEWIS = lewisgym.game("Lewis-v0")


def train(trainer, game=LEWIS, seeds=4, wanted=None, **block):
    return trainer.for_game(game).train(game, Block(range(seeds), tuple(wanted or range(seeds)), **block))


class Frugal(Reinforce):
    def loss(self, play):
        return super().loss(play) + 2 * play.speaker.probabilities[:, 2].mean()


def test_a_subclass_changes_one_line_of_the_loss():
    results = lewisgym.run("Lewis-v0", ["reinforce", Frugal], 8, agent_kwargs={"steps": 500}, workers=1)
    plain, frugal = (part.systems["speaker"][..., 2].mean() for part in results.parts)
    assert frugal < 0.01 < 0.2 < plain
    assert results.parts[1].table.reward.median() > 0.55


@pytest.mark.parametrize(
    ("kind", "id"),
    [(Reinforce, "Lewis-v0"), (Iterated, "Lewis-v0"), (DropoutThompson, "Numeral-v0"), (Pragmatic, "Reference-v0")],
)
def test_a_loss_sees_one_seed_and_both_players(kind, id):
    game, seen = lewisgym.game(id), []

    class Watching(kind):
        def loss(self, play):
            rounds = play.target, play.word, play.guess, play.reward, play.advantage
            chosen = play.speaker.log_probability, play.listener.entropy, play.listener.logit
            seen.append({own.shape for own in (*rounds, *chosen)})
            assert play.speaker.logits.shape == (7, game.n_words)
            assert play.listener.log_probabilities.shape == (7, getattr(game, "context_size", game.n_meanings))
            return super().loss(play)

    brief = {"generations": 1, "phase_steps": 1} if kind is Iterated else {"steps": 2}
    assert Watching(batch_size=7, **brief).for_game(game).batched
    assert len(train(Watching(batch_size=7, **brief), game, 3, [1])) == 1
    assert all(shapes == {(7,)} for shapes in seen)


def test_a_seeds_gradient_is_that_of_its_own_loss(color):
    class Mixing(Reinforce):
        """Its means would mix seeds if they could, and it needs no random choice."""

        def loss(self, play):
            return (play.speaker.logits - play.speaker.logits.mean()).square().mean() * play.target.float().mean()

    trainer = Mixing().for_game(color)
    with execution.running(0):
        together = Training(trainer, color, Block(range(3), (0,)))
        phase = Phase(together, together.new_networks(), ["speaker"])
        batch = [part[0] for part in phase.draw(1, 3)]
        alone = Training(trainer, color, Block(range(1), (0,))).new_networks()
        alone.load(phase.networks.arrays(2))
        losses = phase.networks.map(phase.objective, phase.baseline, *batch)[0]
        loss = alone.map(phase.objective, phase.baseline[2:], *(part[2:] for part in batch))[0]
    found = torch.autograd.grad(losses.sum(), phase.networks.learn(["speaker"]))
    for stacked, own in zip(found, torch.autograd.grad(loss, alone.learn(["speaker"])), strict=True):
        torch.testing.assert_close(stacked[2], own, rtol=1e-4, atol=1e-3)


def test_a_loss_must_be_one_number():
    class Unreduced(Reinforce):
        def loss(self, play):
            return play.speaker.log_probability

    with pytest.raises(TypeError, match=r"Unreduced.loss must return a tensor of one number, not shape \(50,\)"):
        lewisgym.run("Lewis-v0", Unreduced)


def test_the_continuous_channel_passes_the_gradient_through_the_message():
    game = lewisgym.game("Color-v0", channel="continuous", channel_noise=0.3).on("cpu")
    networks, rounds = Reinforce().networks(game), game.draw(Stream(np.random.default_rng(0), "cpu"), 20)
    play = Reinforce().play(game, networks, rounds, game.perceive(rounds), 0.5)
    beliefs = networks.listener((networks.speaker(game.perceive(rounds)) + rounds.noise).softmax(-1)).log_softmax(-1)
    plain = -(game.payoff[rounds.target, play.guess] * beliefs[range(20), play.guess]).mean()
    gradients = (torch.autograd.grad(loss, list(networks.parameters())) for loss in (Reinforce().loss(play), plain))
    torch.testing.assert_close(*gradients)


def test_adam_is_pytorchs():
    ours, theirs = (torch.arange(24.0).view(2, 3, 4).mT.requires_grad_() for _ in range(2))
    adam, plain = Adam([ours], 0.01), torch.optim.Adam([theirs], 0.01)
    for step in range(1, 6):
        adam.step((step * ours).sin().sum())
        plain.zero_grad()
        (step * theirs).sin().sum().backward()
        plain.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("shared", [False, True])
def test_draws_follow_their_rows(shared):
    logits, row = torch.tensor([[0.2, 0, 0.8], [0, 0.5, 0.5]]).log(), torch.arange(20_000) % 2
    with execution.running(0):
        action = (Choice(logits, row) if shared else Choice(logits[row])).action
    counts = np.bincount(3 * row + action)
    assert counts[[1, 3]].sum() == 0
    assert stats.chisquare(counts[[0, 2, 4, 5]], [2000, 8000, 5000, 5000]).pvalue > 0.001


@given(st.integers(1, 6), st.integers(1, 20), st.integers(0, 99))
def test_a_choice_agrees_with_torchs_categorical(rows, actions, seed):
    with execution.running(seed):
        logits, row = 5 * torch.randn(rows, actions), torch.randint(rows, (9,))
        choice, plain = Choice(logits, row), torch.distributions.Categorical(logits=logits[row])
        torch.testing.assert_close(choice.log_probability, plain.log_prob(choice.action))
    torch.testing.assert_close([choice.entropy, choice.probabilities], [plain.entropy(), plain.probs])


@pytest.mark.parametrize("trainer", [Reinforce(steps=20), Frugal(steps=20), DropoutThompson(steps=20)])
def test_torchs_settings_change_nothing_and_are_left_as_they_were(trainer):
    usual, state = train(trainer, seeds=2)[1].scores, torch.get_rng_state()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            assert train(trainer, seeds=2)[1].scores == usual
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("trainer", [Reinforce(steps=1000), Frugal(steps=30), Iterated(generations=3, phase_steps=9)])
def test_progress_is_reported_within_a_seed(trainer, monkeypatch):
    monkeypatch.setattr(training, "REPORT_SECONDS", 0)
    shares = []
    train(trainer, seeds=2, report=shares.append)
    assert len(shares) > 20
    assert (np.diff([0, *shares]) > -1e-9).all()
    assert shares[-1] == 1


class StaysOnDevice(TorchDispatchMode):
    operations = largest = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        result = operation(*arguments, **(keywords or {}))
        tensors = [leaf for leaf in tree_leaves((arguments, keywords, result)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta or not tensor.ndim for tensor in tensors), operation
        assert "scatter_add" not in str(operation), "a GPU would add in any order"
        self.operations += 1
        self.largest = max([self.largest, *(tensor.untyped_storage().nbytes() for tensor in tensors)])
        return result


def step_without_values(trainer, game, monkeypatch):
    """The meta device has no values, so reading one raises. Only PyTorch's own fused Adam cannot run there."""
    if not execution.CAN_CAPTURE:
        pytest.skip("this torch's vmap makes an index on the CPU")
    monkeypatch.setattr(adam, "adam", lambda *arguments, **keywords: None)
    shared = Training(trainer.for_game(game), game, Block(range(3), (0,), "meta"))
    networks = shared.new_networks()
    phases = [Phase(shared, networks, list(dict(networks.module.named_children())))]
    if isinstance(trainer, Iterated):
        imitation = Imitation(shared, networks, sample_language(shared, networks, 30), 12, trainer.imitation_loss)
        phases += [Phase(shared, networks, ["listener"]), imitation]
    batches = [[part[0] for part in phase.draw(1, 3)] for phase in phases]
    with StaysOnDevice() as mode:
        for phase, batch in zip(phases, batches, strict=True):
            phase.step(batch)
    return mode


NOISES = [{}, {"n_words": 100, "perception_noise": 10, "channel_noise": 0.3}, {"channel": "continuous"}]


@pytest.mark.parametrize(
    ("trainer", "id", "game"),
    [
        *((own, "Color-v0", noise) for own in (Iterated(entropy=0.1), DropoutThompson()) for noise in NOISES),
        (DropoutThompson(encoding="one_hot"), "Color-v0", NOISES[1]),
        (Pragmatic(depth=2), "Reference-v0", {"domain": "numeral"}),
    ],
)
def test_steps_stay_on_their_device_and_read_nothing_back(trainer, id, game, monkeypatch):
    assert step_without_values(trainer, lewisgym.game(id, **game), monkeypatch).operations > 50


def test_a_gpus_memory_grows_only_with_the_batch(monkeypatch):
    assert step_without_values(Reinforce(batch_size=16_384), LEWIS, monkeypatch).largest <= 4 * 3 * 16_384 * 25


@pytest.fixture
def cuda(monkeypatch):
    """A CUDA layer that records. A capture changes no tensor, and a replay runs what was captured."""
    graphs, streams = [], []
    monkeypatch.setattr("lewisgym.baselines.neural.training.CAN_CAPTURE", True)

    class Graph:
        def __init__(self):
            self.replays, self.released = 0, False
            graphs.append(self)

        def replay(self):
            self.replays += 1
            Phase.step(*self.captured)

        def reset(self):
            self.released, self.captured = True, None

    class SideStream:
        def __init__(self, device=None):
            streams.extend([self] * (device is not None))

        def wait_stream(self, other):
            pass

    @contextlib.contextmanager
    def capture(graph, stream):
        assert all(other.released for other in graphs if other is not graph)
        with monkeypatch.context() as patch:
            patch.setattr(Phase, "step", lambda *arguments: setattr(graph, "captured", arguments))
            yield

    stubs = {"CUDAGraph": Graph, "Stream": SideStream, "current_stream": SideStream, "graph": capture}
    for name, stub in (stubs | {"stream": contextlib.nullcontext, "current_device": lambda: 0}).items():
        monkeypatch.setattr(torch.cuda, name, stub)
    monkeypatch.setattr(
        training, "ReplayedStep", lambda step: execution.ReplayedStep(lambda batch: step.__self__.step(batch))
    )
    execution._side_stream.cache_clear()
    yield graphs, streams
    execution._side_stream.cache_clear()


def learn_as_on(device, trainer, **block):
    class Named(str):
        """Torch takes it for the CPU."""

        def startswith(self, prefix):
            return device.startswith(prefix)

        def __eq__(self, other):
            return False  # No compiled loop takes it for the CPU.

        __hash__ = str.__hash__

    with execution.running(0):
        shared = Training(trainer.for_game(LEWIS), LEWIS, Block(range(2), (0, 1), Named("cpu"), **block))
        return [run.scores for run in shared.trainer.learn(shared)]


def test_each_graph_is_released_when_its_phase_ends(cuda, monkeypatch):
    (graphs, streams), phases, enter = cuda, [], Phase.__enter__
    trainer = Iterated(generations=2, phase_steps=8)
    on_cpu = learn_as_on("cpu", trainer)  # First, since a lazy import in torch may hold on to its caller's frame.
    monkeypatch.setattr(Phase, "__enter__", lambda self: phases.append(weakref.ref(self)) or enter(self))
    gc.disable()
    try:
        scores = learn_as_on("cuda", trainer)
        assert [phase() for phase in phases] == [None] * 6
    finally:
        gc.enable()
    assert [(graph.replays, graph.released) for graph in graphs] == [(8 - execution.WARM_UP_STEPS, True)] * 6
    assert len(streams) == 1
    assert scores == on_cpu


def test_an_interrupted_phase_releases_its_graph(cuda, monkeypatch):
    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "REPORT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        learn_as_on("cuda", Reinforce(steps=12), report=interrupt)
    assert [graph.released for graph in cuda[0]] == [True]


def test_a_users_code_runs_at_every_step_on_a_gpu(cuda):
    learn_as_on("cuda", Frugal(steps=8))
    assert cuda[0] == []
