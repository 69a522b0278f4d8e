"""The neural learners of messages learn, take the user's own parts, and leave their networks behind."""

import dataclasses

import numpy as np
import pytest
import torch
from torch import nn

import lewisgym
from lewisgym.baselines import MessageGumbel, MessageReinforce, ease_of_learning
from lewisgym.baselines.messages.play import Reading
from lewisgym.baselines.neural.execution import running
from lewisgym.games.message import MessageGame, MessageRounds

TINY = {"n_attributes": 2, "n_values": 2, "n_symbols": 4, "max_length": 2, "holdout": 0}
QUICK = {"hidden": 16, "embedding_size": 8, "batch_size": 32, "learning_rate": 0.02}


def run(agent="reinforce", rules=TINY, seeds=1, out=None, **settings):
    return lewisgym.run("Message-v0", agent, seeds, rules, settings, out=out, workers=1, progress=False)


def two_layers(n_inputs, n_outputs):
    return nn.Sequential(nn.Linear(n_inputs, 12), nn.Tanh(), nn.Linear(12, n_outputs))


@pytest.mark.parametrize("agent", ["reinforce", "gumbel"])
def test_the_default_game_is_learned_with_no_arguments(agent):
    results = run(agent, {}, seeds=3)  # About one seed in twelve of `gumbel` ends under 0.95.
    ends = results.curves.groupby("seed").last()
    assert results.table.success.median() >= 0.95
    assert ends.success.tolist() == pytest.approx(results.table.success.tolist())
    assert ends.reward.median() > 0.8


def test_lstm_agents_learn_most_of_it_in_fewer_steps():
    assert run(rules={}, seeds=2, cell="lstm", steps=1200).table.success.mean() > 0.7


@pytest.mark.parametrize(
    ("agent", "rules", "settings"),
    [
        ("reinforce", {}, {"cell": "mlp"}),
        ("reinforce", {}, {"cell": nn.RNNCell, "speaker": two_layers, "listener": two_layers}),
        ("reinforce", {"context_size": 3, "variable_length": True}, {}),
        ("gumbel", {"symbol_noise": 0.02}, {"straight_through": True}),
        ("gumbel", {"variable_length": True}, {}),
    ],
)
def test_each_kind_of_agent_learns_a_tiny_game(agent, rules, settings):
    settings = (
        QUICK | {"learning_rate": 0.01, "steps": 200} | ({"entropy": 0.05} if agent == "reinforce" else {}) | settings
    )
    assert run(agent, TINY | {"n_symbols": 8} | rules, **settings).table.success[0] > 0.9


def test_a_cost_shortens_messages():
    rules = TINY | {"max_length": 5, "variable_length": True}
    free, costly = (
        run(rules=rules | {"length_cost": cost}, seeds=3, steps=400, entropy=0.2, **QUICK).table for cost in (0, 0.1)
    )
    assert costly.mean_length.mean() < min(free.mean_length.mean(), 1.6)
    assert costly.success.mean() > 0.7


@pytest.mark.parametrize("cell", ["gru", "mlp"])
def test_straight_through_with_variable_length_has_the_loss_of_the_message_that_was_sent(cell):
    game = lewisgym.game("Message-v0", n_symbols=2, variable_length=True, length_cost=0.1, symbol_noise=0.2)
    trainer, tensors = MessageGumbel(cell=cell, straight_through=True), game.on("cpu")
    with running(0):
        rounds = MessageRounds(torch.arange(60), noise=torch.randint(-1, 2, (60, 4)))
        networks = trainer.networks(game)
        play = trainer.play(tensors, networks, rounds, tensors.perceive(rounds), 0)
    heard = Reading.hearing(tensors, networks.listener, tensors.transmit(rounds, play.speaker.message), None)
    assert len((play.speaker.message >= 0).sum(1).unique()) == 5
    assert torch.allclose(play.cross_entropy, heard.cross_entropy(tensors.answer(rounds)), atol=1e-5)
    assert torch.allclose(play.cost, tensors.cost(play.speaker.message))


def test_a_subclass_and_a_game_of_ones_own_are_honored():
    class Shy(MessageReinforce):
        def loss(self, play):
            return super().loss(play) + 5 * play.speaker.logits.softmax(-1)[..., 0].mean()

    @dataclasses.dataclass(frozen=True, eq=False, repr=False)
    class Taboo(MessageGame):
        def pay(self, rounds, message, guess):
            return super().pay(rounds, message, guess) - 2.0 * (message < 2).sum(-1)

    assert run(Shy, steps=60, **QUICK).systems["language"].min() > 0
    settings = {"agent_kwargs": {"steps": 60, **QUICK}, "workers": 1, "progress": False}
    assert lewisgym.run(Taboo(**TINY), "reinforce", **settings).systems["language"].min() > 1
    with pytest.raises(ValueError, match="gumbel cannot pass a gradient"):
        lewisgym.run(Taboo(**TINY), "gumbel", **settings)


def test_iterated_learning_needs_both_pressures():
    rules = {"n_attributes": 2, "n_values": 4, "n_symbols": 8, "max_length": 2, "holdout": 0}
    settings = {"generations": 4, "phase_steps": 300, "hidden": 32, "learning_rate": 0.01}
    both, alone = (run("iterated", rules, 2, communication=own, **settings) for own in (True, False))
    assert both.table.ambiguity.max() < 0.2 < alone.table.ambiguity.min()
    assert both.curves.generation.tolist() == [1, 2, 3, 4] * 2
    assert alone.networks(0)[1] is None


def test_a_compositional_language_is_easier_to_learn_than_its_shuffle():
    game = lewisgym.game("Message-v0", n_attributes=2, n_values=8, max_length=2)
    shuffled = np.random.default_rng(0).permutation(game.attributes)
    assert ease_of_learning(game, game.attributes) > ease_of_learning(game, shuffled) + 0.15
    assert 0 < run(steps=50, ease_of_learning=True).table.ease_of_learning[0] <= 1


def test_mixing_pairs_understand_one_another_and_isolated_ones_do_not():
    rules = TINY | {"n_values": 3, "n_symbols": 6, "n_speakers": 3, "n_listeners": 3}
    mixed, isolated = (run(rules=rules, steps=400, mixing=own, **QUICK).table.iloc[0] for own in (True, False))
    assert mixed.cross_play > 0.85 > 0.4 > isolated.cross_play
    assert mixed.synchronization > isolated.synchronization


@pytest.mark.parametrize("cell", ["gru", "mlp"])
def test_sides_of_different_sizes_go_through_generations(cell):
    steps = dict.fromkeys(["generations", "phase_steps", "listener_steps", "imitation_steps"], 2)
    results = run("iterated", TINY | {"n_speakers": 2, "n_listeners": 3}, cell=cell, **steps, **QUICK)
    speakers, listeners = results.networks(0)
    assert (len(speakers), len(listeners)) == (2, 3)
    assert not torch.equal(*(next(own.parameters()) for own in speakers))


@pytest.mark.parametrize(
    ("rules", "settings"),
    [({"variable_length": True}, {}), ({"context_size": 2}, {"cell": "mlp", "speaker": two_layers})],
)
def test_saved_networks_score_as_the_run_did(rules, settings, tmp_path):
    results = run(rules=TINY | rules, out=tmp_path, steps=15, **QUICK, **settings)
    game = lewisgym.game("Message-v0", **TINY, **rules)
    for own in (results, lewisgym.load(tmp_path)):
        scores = lewisgym.evaluate(game, *own.networks(0))
        assert [scores["success"], scores["topsim"]] == pytest.approx(
            results.table.loc[0, ["success", "topsim"]].tolist()
        )
    with pytest.raises(ValueError, match="listener that was trained cannot be rebuilt"):
        results.networks(0, listener=two_layers)


def test_a_seed_does_not_depend_on_the_others():
    alone, together = (run(seeds=seeds, steps=20).curves.query("seed == 1").reward.tolist() for seeds in ([1], 2))
    assert alone == together


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("reinforce", {"cell": "rnn"}, "cell"),
        ("reinforce", {"learning_rate": -1}, "learning_rate"),
        ("reinforce", {"steps": 0}, "steps"),
        ("reinforce", {"hidden": "many"}, "hidden"),
        ("reinforce", {"entropy": -1}, "entropy"),
        ("reinforce", {"batch_size": 10**8}, "numbers per seed"),
        ("reinforce", {"speaker": nn.Linear(2, 2)}, "speaker must be a function"),
        ("reinforce", {"listener": lambda n_inputs, _: nn.Linear(n_inputs, 3)}, "listener must give"),
        ("gumbel", {"temperature": 0}, "temperature"),
        ("iterated", {"communication": False, "transmission": False}, "nothing would learn"),
    ],
)
def test_bad_settings_are_named(agent, settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run(agent, **settings)
