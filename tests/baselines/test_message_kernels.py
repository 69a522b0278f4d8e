"""The compiled steps of the learners of messages against their definitions under autograd."""

import numpy as np
import pytest
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import lewisgym
from lewisgym.baselines import MessageGumbel, MessageIterated, MessageReinforce, Reinforce
from lewisgym.baselines.messages.iterated import MessageImitation
from lewisgym.baselines.messages.networks import GRU, LSTM
from lewisgym.baselines.messages.scores import Lessons
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.imitation import Samples
from lewisgym.baselines.neural.population import new_population
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.trainer import Block

SMALL = {"hidden": 12, "embedding_size": 5, "batch_size": 24}
FEATURES = np.random.default_rng(0).normal(size=(30, 7))


def playing(training, networks, roles=("speaker", "listener")):
    return training.trainer.phase(training, networks, roles)


def assert_same_steps(trainer, game, start=playing):
    """From the same weights and random numbers, both ways earn the same and move the weights alike.

    Adam's first step ignores the gradient's size, so several steps are taken, and the gradient itself is compared too.
    """

    def weights(networks):
        return np.concatenate([array.ravel() for array in networks.arrays(0).values()])

    ends = []
    for compiled in (True, False):
        with running(0):
            training = Training(trainer.for_game(game), game, Block(range(1), (0,)))
            assert training.accelerator is not None
            training.accelerator = training.accelerator if compiled else None
            networks = new_population(training)
            before, phase = weights(networks), start(training, networks)
            earned, moved = phase.run(3), weights(networks) - before
        # Adam's mean of the gradients is read out through the weights, which have the same layout.
        networks.load({name: 0 * array for name, array in networks.arrays(0).items()})
        if compiled:
            for role, net in (
                (role, net)
                for pair in getattr(phase, "_nets", None) or [phase._kernel.nets]
                for role, net in zip(("speaker", "listener"), pair, strict=True)
            ):
                net.state[0] = net.state[2] * any(name.startswith(role) for name in phase.learners)
        else:
            for view, mean in zip(phase._adam._views, phase._adam._means, strict=True):
                view.copy_(mean)
        ends.append((earned, weights(networks), moved))
    (earned, gradient, moved), wanted = ends
    assert earned == pytest.approx(wanted[0], abs=1e-4)
    assert np.linalg.norm(gradient - wanted[1]) < 0.002 * np.linalg.norm(wanted[1])
    assert np.linalg.norm(moved - wanted[2]) < 0.05 * np.linalg.norm(wanted[2])


RULES = st.fixed_dictionaries(
    {
        "n_symbols": st.integers(2, 9),
        "max_length": st.integers(1, 4),
        "symbol_noise": st.sampled_from([0, 0.3]),
        "length_cost": st.sampled_from([0, 0.2]),
        "reward": st.sampled_from(["share", "exact"]),
    }
)
WORLDS = st.sampled_from([{"n_values": [2, 5, 3]}, {"context_size": 4}, {"features": FEATURES, "context_size": 3}])
CELLS = st.sampled_from(["gru", "lstm"])


@settings(max_examples=24, phases=[Phase.generate])
@given(RULES, WORLDS, CELLS, st.booleans())
def test_reinforce(rules, world, cell, variable_length):
    game = lewisgym.game("Message-v0", **rules, **world, variable_length=variable_length)
    assert_same_steps(MessageReinforce(cell=cell, **SMALL), game)


@settings(max_examples=12, phases=[Phase.generate])
@given(RULES, WORLDS, CELLS, st.booleans())
def test_gumbel(rules, world, cell, straight_through):
    trainer = MessageGumbel(cell=cell, temperature=0.7, straight_through=straight_through, **SMALL)
    assert_same_steps(trainer, lewisgym.game("Message-v0", **rules, **world))


@pytest.mark.parametrize("variable_length", [False, True])
def test_the_phases_in_which_one_player_learns(variable_length):
    game = lewisgym.game("Message-v0", n_symbols=3, variable_length=variable_length, symbol_noise=0.1)
    trainer, tokens = MessageIterated(**SMALL), np.random.default_rng(0).integers(game.n_tokens, size=(125, 4))
    samples = Samples(torch.tensor(game.inputs)[None], torch.tensor(tokens)[None])
    assert_same_steps(trainer, game, lambda *own: playing(*own, ["listener"]))
    assert_same_steps(trainer, game, lambda *own: MessageImitation(*own, samples, 16, trainer.imitation_loss))
    assert_same_steps(trainer, game, lambda *own: Lessons(*own, game.clean(tokens)))


@pytest.mark.parametrize(("id", "trainer"), [("Message-v0", MessageReinforce(**SMALL)), ("Color-v0", Reinforce())])
def test_populations(id, trainer):
    assert_same_steps(trainer, lewisgym.game(id, n_speakers=3, n_listeners=3))


@pytest.mark.parametrize(("ours", "theirs"), [(GRU, torch.nn.GRUCell), (LSTM, torch.nn.LSTMCell)])
def test_the_cells_are_those_of_torch(ours, theirs):
    cell, reference, inputs, state = ours(3, 4), theirs(3, 4), torch.randn(5, 3), torch.randn(5, 4)
    layers = {"ih": cell.of_input, "hh": cell.of_state}
    reference.load_state_dict({f"{name}_{end}": own for end in layers for name, own in layers[end].named_parameters()})
    state = (state, state.flip(0)) if ours is LSTM else state
    assert torch.allclose(
        torch.vstack(list(cell(inputs, state))), torch.vstack(list(reference(inputs, state))), atol=1e-6
    )
