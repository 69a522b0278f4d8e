"""The tuned learning rules against plain autograd, and against the figures of independent implementations."""

import numpy as np
import pytest
import torch
from scipy import stats
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import lewisgym
from lewisgym import metrics
from lewisgym.arrays import Stream
from lewisgym.baselines.neural import imitation
from lewisgym.baselines.neural.networks import Adam
from lewisgym.baselines.neural.pair import Pair, Phase, _add_in_order, draw_from_rows
from lewisgym.baselines.reinforce import Reinforce
from lewisgym.metrics.stopping import has_settled

GAMES = [
    {},
    {"n_words": 100},
    {"n_words": 20, "perception_noise": 10, "channel_noise": 0.3},
    {"channel": "continuous", "channel_noise": 0.3},
    {"channel": "continuous", "n_words": 20},
]


def new_pair(game, device="cpu", **settings):
    stream = Stream(np.random.default_rng(0), device)
    return Pair(lewisgym.game("Color-v0", **game), Reinforce(**settings), stream, seeds=3)


class Plain:
    """A network as it is usually written, on a copy of the tuned one's weights."""

    def __init__(self, network):
        self.network = network
        self.first, self.second = (layer.clone().requires_grad_() for layer in (network.first, network.second))

    def __call__(self, inputs):
        hidden = inputs @ self.first[:, :-1, :-1] + (0 if self.network.embedding else self.first[:, -1:, :-1])
        return getattr(hidden, self.network.activation)() @ self.second[:, :-1] + self.second[:, -1:]

    def assert_same_gradients(self):
        close = {"atol": 2e-5, "rtol": 1e-3}
        torch.testing.assert_close(self.network.first_gradient[..., :-1], self.first.grad[..., :-1], **close)
        torch.testing.assert_close(self.network.second_gradient, self.second.grad, **close)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("settings", [{}, {"activation": "relu", "embedding": False}, {"activation": "tanh"}])
def test_reinforce_gradient(game, settings):
    pair = new_pair(game, **settings)
    speaker, listener, chance = Plain(pair.speaker), Plain(pair.listener), next(pair.chances(1))
    play = pair.play(chance)
    advantage = (play.reward - 0.1) / 50
    pair.set_gradients(play, advantage)

    speech = (speaker(chance.sight[..., :-1]) + (0 if chance.noise is None else chance.noise)).log_softmax(-1)
    continuous = play.word is None
    message = speech.exp() if continuous else torch.eye(pair.game.n_words)[play.word[..., 0]]
    log_probability = listener(message).log_softmax(-1).gather(-1, play.cell[..., None] % 330)
    if not continuous:
        log_probability = log_probability + speech.gather(-1, play.word)
    (-advantage * log_probability[..., 0]).sum().backward()
    speaker.assert_same_gradients()
    listener.assert_same_gradients()


@pytest.mark.parametrize("n_words", [10, 100])
@pytest.mark.parametrize("double_softmax", [False, True])
def test_imitation_gradient(n_words, double_softmax):
    pair = new_pair({"n_words": n_words})
    samples, speaker = imitation.sample_language(pair, 12), Plain(pair.speaker)
    imitation.set_imitation_gradient(pair.speaker, *samples, double_softmax)
    logits = speaker(samples.sight[..., :-1])
    logits = logits.softmax(-1) if double_softmax else logits
    (3 * torch.nn.functional.cross_entropy(logits.flatten(0, 1), samples.word.flatten())).backward()
    speaker.assert_same_gradients()


def test_adam_is_pytorchs():
    network = new_pair({}).speaker
    plain = network.weights.clone().requires_grad_()
    ours, theirs = Adam([network], 0.01), torch.optim.Adam([plain], 0.01)
    for step in range(5):
        plain.grad = network.gradient.copy_((plain.detach() * (step + 1)).sin())
        ours.step()
        theirs.step()
    torch.testing.assert_close(network.weights, plain.detach())


def test_draws_follow_their_rows():
    probabilities = torch.tensor([[[0.2, 0, 0.8], [0, 0.5, 0.5]]])
    row = torch.arange(20_000)[None] % 2
    cells, _ = draw_from_rows(probabilities, row, torch.rand(row.shape, generator=torch.Generator().manual_seed(0)))
    counts = np.bincount(cells[0])
    assert counts[[1, 3]].sum() == 0
    assert stats.chisquare(counts[[0, 2, 4, 5]], [2000, 8000, 5000, 5000]).pvalue > 0.001


def test_the_gpus_way_of_adding_is_a_scatter_add():
    index, values = torch.tensor([[2, 0, 2, 2], [1, 1, 0, 2]]), torch.arange(8.0).view(2, 4)
    assert _add_in_order(torch.ones(2, 3), index, values).tolist() == [[2, 1, 6], [7, 10, 8]]


@pytest.mark.cuda
def test_a_run_on_the_gpu_repeats():
    settings = {"generations": 2, "phase_steps": 200}
    first, second = (lewisgym.run("Color-v0", "iterated", 4, agent_kwargs=settings, device="cuda") for _ in range(2))
    assert first.table.equals(second.table)


def test_a_frozen_speakers_table_says_the_same_words():
    pair = new_pair({})
    chance = next(pair.chances(1))
    assert torch.equal(pair.play(chance, pair.frozen_speech()).word, pair.play(chance).word)


class StaysOnDevice(TorchDispatchMode):
    operations = 0

    def __torch_dispatch__(self, operation, types, arguments=(), keywords=None):
        self.operations += 1
        result = operation(*arguments, **(keywords or {}))
        tensors = [leaf for leaf in tree_leaves((arguments, keywords, result)) if isinstance(leaf, torch.Tensor)]
        assert all(tensor.is_meta for tensor in tensors), operation
        return result


@pytest.mark.parametrize("game", GAMES)
def test_steps_stay_on_their_device_and_read_nothing_back(game, monkeypatch):
    """The meta device has no values, so reading one raises. Only PyTorch's own fused Adam cannot run there."""
    monkeypatch.setattr(Adam, "step", lambda self: [state.add_(0) for state in self._means + self._steps])
    pair = new_pair(game, "meta")
    with StaysOnDevice() as mode:
        imitation.imitate(pair, imitation.sample_language(pair, 30), 2, 12, True)
        Phase(pair, speaker_learns=False).run(2)
        Phase(pair).run(2)
    assert mode.operations > 100


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_reinforce_finds_efficient_color_names(color, device):
    results = lewisgym.run("Color-v0", "reinforce", 16, device=device)
    medians = results.table.median()
    assert medians.complexity == pytest.approx(2.3, abs=0.2)
    assert 0.15 < medians.epsilon < 0.24
    scores = lewisgym.evaluate(color, results.systems["speaker"][3], results.systems["listener"][3])
    assert scores == pytest.approx(results.table.iloc[3, 1:].to_dict(), rel=1e-5)
    assert results.curves.groupby("seed").reward.last().mean() == pytest.approx(results.table.reward.mean(), abs=0.01)


@pytest.mark.parametrize("channel", ["discrete", "continuous"])
def test_the_2020_setting_learns_under_both_noises(channel):
    game = {"n_words": 12, "channel": channel, "channel_noise": 0.1, "perception_noise": 10}
    results = lewisgym.run("Color-v0", "reinforce", 16, game, {"preset": 2020, "steps": 1200})
    assert results.settings["agent_kwargs"]["activation"] == "relu"
    assert results.table.reward.median() > 0.25
    assert results.curves.groupby("seed").reward.last().mean() == pytest.approx(results.table.reward.mean(), abs=0.02)


def test_the_three_conditions_order_by_complexity(survey):
    """Cut short, the runs are already near the medians of finished ones: 1.3, 2.12 and 2.65."""
    conditions = {
        "IL": {"communication": False},
        "IL+C": {"generations": 14},
        "C": {"transmission": False, "generations": 14},
    }
    results = lewisgym.run("Color-v0", "iterated", 16, {"need": "wcs"}, sweep={"condition": conditions}, workers=1)
    medians = results.table.groupby("condition").complexity.median()
    assert medians.to_dict() == pytest.approx({"IL": 1.3, "IL+C": 2.12, "C": 2.65}, abs=0.25)
    assert medians["IL"] < medians["IL+C"] < medians["C"]
    assert results.select(condition="IL+C").table.complexity.between(*metrics.HUMAN_RANGE).mean() >= 0.9


def test_each_seed_stops_by_the_rule_whichever_others_are_asked_for():
    settings = {"phase_steps": 120, "learning_rate": 0.05, "generations": 12}
    results = lewisgym.run("Lewis-v0", "iterated", 16, {"n_states": 5, "n_words": 5}, settings)
    assert results.table.generations.nunique() > 2
    for row in results.table.itertuples():
        records = results.curves[results.curves.seed == row.seed][["complexity"]].to_numpy()
        met = [has_settled(records[: 1 + 2 * generation]) for generation in range(1, row.generations + 1)]
        assert len(records) == 1 + 2 * row.generations
        assert met == [False] * (row.generations - 1) + [row.converged]
    alone = lewisgym.run("Lewis-v0", "iterated", [5], {"n_states": 5, "n_words": 5}, settings)
    assert alone.table.iloc[0].equals(results.table.iloc[5])


def test_iterated_learning_alone_is_paid_under_the_noise_too():
    game = lewisgym.game("Color-v0", perception_noise=40)
    results = lewisgym.run(game, "iterated", agent_kwargs={"generations": 1, "communication": False})
    assert results.table.reward[0] == pytest.approx(lewisgym.evaluate(game, results.systems["speaker"][0])["reward"])


def test_a_start_system_is_passed_on(color):
    start = np.eye(3)[metrics.frontier_map(color.payoff, 3)]
    settings = {"start": start, "communication": False, "generations": 1}
    results = lewisgym.run("Color-v0", "iterated", 8, agent_kwargs=settings)
    assert results.curves.complexity[0] == pytest.approx(metrics.complexity(color.need, start), abs=1e-4)
    assert np.median(metrics.gnid(color.need, results.systems["speaker"], start)) < 0.4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"communication": False, "transmission": False}, "cannot both be False"),
        ({"start": np.eye(3), "transmission": False}, "transmission cannot be False"),
        ({"start": np.ones((3, 9))}, "start has 9 words"),
        ({"hidden": 10**6}, "the limit is"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.run("Lewis-v0", "iterated", agent_kwargs=settings)
