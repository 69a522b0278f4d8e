"""Users' modules in `reinforce`, `iterated` and `gumbel`, and trained networks coming back."""

import json
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
import torch
from torch import nn

import lewisgym
from lewisgym import metrics
from lewisgym.baselines import Gumbel, Reinforce

LINE = lewisgym.game("Lewis-v0", features=[[10, 0.1], [20, 0.5], [40, 0.3]], n_words=4)


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setitem(Reinforce.block_sizes, "cpu", 4)


def run(agent="reinforce", seeds=4, game=LINE, out=None, both=None, **settings):
    settings = ({} if agent == "iterated" else {"steps": 20}) | settings
    settings |= {"speaker": both, "listener": both} if both else {}
    return lewisgym.run(game, agent, seeds, agent_kwargs=settings, workers=1, out=out)


def deep(n_inputs, n_outputs):
    lower = nn.Linear(n_inputs, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Dropout(0.1)
    return nn.Sequential(*lower, nn.Linear(16, 16), nn.LayerNorm(16), nn.Tanh(), nn.Linear(16, n_outputs))


class Residual(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(n_inputs, 8), nn.Linear(8, 8), nn.Linear(8, n_outputs, bias=False)])
        self.gain = nn.Parameter(torch.ones(()))

    def forward(self, inputs):
        hidden = self.layers[0](inputs).tanh()
        hidden = hidden + nn.functional.dropout(torch.relu(self.layers[1](hidden)), 0.1, self.training)
        return self.gain * self.layers[2](hidden)


class Branching(nn.Linear):
    """Neither `vmap` nor a trace can follow its `if`."""

    def forward(self, inputs):
        return super().forward(inputs / 10 if inputs.abs().max() > 2 else inputs)


class Recurrent(nn.Module):
    def __init__(self, n_inputs, n_outputs):
        super().__init__()
        self.gru, self.output = nn.GRU(n_inputs, 8), nn.Linear(8, n_outputs)

    def forward(self, inputs):
        return self.output(self.gru(inputs[None])[0][0])


class Unregistered(nn.Linear):
    def __init__(self, n_inputs, n_outputs):
        super().__init__(n_inputs, n_outputs)
        self.shift = torch.randn(n_outputs)

    def forward(self, inputs):
        return super().forward(inputs) + self.shift


class Averaging(nn.Linear):
    def __init__(self, n_inputs, n_outputs):
        super().__init__(n_inputs, n_outputs)
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, inputs):
        self.calls = self.calls + self.training
        return super().forward(inputs)


@pytest.mark.parametrize(("factory", "batched"), [(deep, True), (Residual, True), (Branching, False)])
def test_modules_learn(factory, batched):
    assert Reinforce(speaker=factory, listener=factory).for_game(LINE).batched == batched
    results = run(seeds=2, both=factory, steps=300, learning_rate=0.02, entropy=0.05)
    assert results.table.reward.min() > 0.6


@pytest.mark.parametrize("factory", [deep, Branching, Recurrent, Unregistered])
def test_a_seed_does_not_depend_on_which_others_are_asked_for(factory):
    alone, together = (run(seeds=seeds, both=factory, steps=3) for seeds in ([2], 3))
    assert alone.table.iloc[0].equals(together.table.iloc[2])
    assert together.table.reward.nunique() == 3


def test_a_module_that_cannot_be_batched_says_so(caplog):
    assert not Reinforce(speaker=Unregistered).for_game(LINE).batched
    assert "trains a seed at a time" in caplog.text


def test_a_listener_with_chance_or_statistics_is_run_for_each_round():
    shared = {
        own: Reinforce(listener=own).for_game(LINE).once_per_word for own in (deep, Residual, Averaging, nn.Linear)
    }
    assert shared == {deep: False, Residual: False, Averaging: False, nn.Linear: True}


def test_buffers_follow_each_seeds_training_only():
    assert run(both=Averaging, steps=7).networks(1)[0][1].calls == 7
    norms = [run(both=deep).networks(seed)[0][1][1] for seed in (0, 1)]
    assert norms[0].num_batches_tracked == 20
    assert not torch.equal(norms[0].running_mean, norms[1].running_mean)


def test_the_built_in_architecture_as_modules_learns_the_same():
    def network(n_inputs, n_outputs):
        return nn.Sequential(nn.Linear(n_inputs, 25), nn.Sigmoid(), nn.Linear(25, n_outputs))

    def embedding(n_inputs, n_outputs):
        module = nn.Sequential(nn.Linear(n_inputs, 25, bias=False), *network(n_inputs, n_outputs)[1:])
        nn.init.normal_(module[0].weight)
        return module

    built_in, own = (run(seeds=32, steps=100, **own).table for own in ({}, {"speaker": network, "listener": embedding}))
    for column in ("reward", "complexity"):
        assert abs(built_in[column].mean() - own[column].mean()) < 3 * np.hypot(
            built_in[column].sem(), own[column].sem()
        )


def test_iterated_passes_a_language_down_users_modules():
    settings = {"generations": 2, "phase_steps": 150, "learning_rate": 0.02, "entropy": 0.05}
    assert run("iterated", both=Residual, **settings).table.reward.median() > 0.6


def test_frozen_weights_stay_as_they_are_in_every_generation():
    frozen = nn.Linear(4, 3).requires_grad_(False)
    results = run("iterated", seeds=1, listener=lambda *sizes: frozen, generations=2, phase_steps=3)
    assert torch.equal(results.networks(0)[1][1].weight, frozen.weight)


def test_an_entropy_bonus_keeps_the_players_undecided():
    assert run(steps=200, entropy=1).table.complexity.max() < 0.1 < run(steps=200).table.complexity.median()


@pytest.mark.parametrize("straight_through", [False, True])
def test_gumbel_learns_whole_words(straight_through):
    game = lewisgym.game("Lewis-v0", n_words=8)
    results = run("gumbel", game=game, steps=400, learning_rate=0.01, straight_through=straight_through)
    assert results.table.reward.min() > 0.6
    assert results.table.reward.max() > 0.95


def test_gumbel_is_scored_on_words_under_noise():
    game = lewisgym.game("Color-v0", channel_noise=0.01)
    results = run(Gumbel, 1, game, steps=100, temperature=5)
    exact = metrics.reward(game.need, results.systems["speaker"][0], game.payoff, results.systems["listener"][0])
    assert results.table.reward[0] == pytest.approx(exact, abs=0.005)


@pytest.mark.parametrize("factory", [None, deep, Residual, nn.Linear])
def test_networks_come_back_and_take_observations(factory, tmp_path):
    results = run(seeds=[1, 2], both=factory, out=tmp_path)
    assert set(results.systems) == {"speaker", "listener"}
    scores = results.table.iloc[1].drop("seed").to_dict()
    for source in (results, lewisgym.load(tmp_path)):
        speaker, listener = source.networks(2)
        assert lewisgym.evaluate(LINE, speaker, listener) == pytest.approx(scores, abs=1e-5)
    env = gym.make("lewisgym/Lewis-v0", features=LINE.features, n_words=4)
    shared, _ = env.reset(seed=0)
    assert np.isclose(results.systems["speaker"][1], speaker(shared[None]).softmax(-1).detach(), atol=1e-5).all(1).any()
    assert listener(env.step(3)[0][None])[0].softmax(-1).tolist() == pytest.approx(
        results.systems["listener"][1][:, 3], abs=1e-5
    )

    speaker.train()(torch.ones(5, 3).cumsum(0)).square().sum().backward()
    assert all(weights.grad is not None for weights in speaker.parameters())


def test_a_fresh_process_needs_no_code(tmp_path):
    results = run(seeds=1, speaker=Residual, listener=deep, out=tmp_path)
    code = f"import lewisgym as l; r = l.load({str(tmp_path)!r}); print(l.evaluate(r.game, *r.networks(0))['reward'])"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert float(printed) == pytest.approx(results.table.reward[0], abs=1e-5)


def test_a_module_with_no_description_needs_its_factory_again(tmp_path):
    assert isinstance(run(seeds=1, speaker=Branching, out=tmp_path).networks(0)[0][1], Branching)
    loaded = lewisgym.load(tmp_path)
    with pytest.raises(ValueError, match=r"pass its factory, as networks\(seed, speaker=...\)"):
        loaded.networks(0)
    with pytest.raises(ValueError, match="not the one that was trained"):
        loaded.networks(0, speaker=nn.Linear)
    assert isinstance(loaded.networks(0, speaker=Branching)[0][1], Branching)


def test_a_description_can_name_nothing_outside_the_tables(tmp_path):
    run(seeds=1, speaker=Residual, out=tmp_path)
    loaded = lewisgym.load(tmp_path)
    arrays = loaded.parts[0].outcomes[0].arrays
    edited = json.dumps(json.loads(arrays["networks/architecture"].tobytes())).replace("torch.relu", "torch.abs")
    arrays["networks/architecture"] = np.frombuffer(edited.encode(), np.uint8)
    with pytest.raises(ValueError, match="cannot be rebuilt without its code"):
        loaded.networks(0)


@pytest.mark.parametrize("factory", [None, deep])
@pytest.mark.parametrize(("fixed", "other"), [("speaker", "listener"), ("listener", "speaker")])
def test_each_seed_goes_on_from_its_own_weights_with_one_side_fixed(factory, fixed, other):
    earlier = run(seeds=[1, 2], both=factory)
    later = run(seeds=[2], both=factory, start=earlier, fixed=fixed)
    assert later.systems[fixed][0] == pytest.approx(earlier.systems[fixed][1], abs=1e-6)
    assert later.systems[other][0] != pytest.approx(earlier.systems[other][1], abs=1e-3)


def test_iterated_starts_from_each_seeds_own_language():
    earlier = run(steps=100)
    later = run("iterated", start=earlier, generations=1, phase_steps=1)
    assert later.curves.groupby("seed").complexity.first().tolist() == pytest.approx(earlier.table.complexity, abs=1e-4)


def test_a_run_starts_from_a_human_language(survey, color):
    results = run(seeds=2, game=color, start=survey[1], steps=1)
    assert metrics.gnid(color.need, results.systems["speaker"], survey[1].speaker).max() < 0.15
    assert results.table.reward.min() > 0.7 * lewisgym.evaluate(color, survey[1].speaker)["reward"]


def test_a_fixed_side_is_exactly_the_language(tmp_path):
    language = np.array([[0.9, 0.1, 0], [0, 1, 0], [0, 0.5, 0.5]])
    results = run(seeds=1, start=language, fixed="speaker", steps=300, learning_rate=0.02, out=tmp_path)
    assert results.systems["speaker"][0][:, :3] == pytest.approx(language, abs=1e-6)
    assert results.table.reward[0] > 0.6
    assert lewisgym.evaluate(LINE, *lewisgym.load(tmp_path).networks(0))["reward"] == pytest.approx(
        results.table.reward[0]
    )
    listener = run(seeds=1, start=language, fixed="listener").systems["listener"][0]
    assert listener[:, :3] == pytest.approx(language / language.sum(0), abs=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"speaker": nn.Linear(2, 4)}, "speaker must be a function of"),
        ({"speaker": lambda *sizes: None}, r"speaker\(2, 4\) must return an nn.Module"),
        ({"speaker": lambda n, _: nn.Linear(n, 9)}, r"must give logits \(7, 4\), not \(7, 9\)"),
        ({"listener": nn.Embedding}, r"listener must take floats of shape \(batch, 4\)"),
        ({"listener": lambda *sizes: nn.Sequential(nn.Linear(*sizes), nn.Softmax(-1))}, "remove its softmax"),
        ({"fixed": "sender"}, "unknown fixed"),
        ({"entropy": -1}, "entropy must be at least 0"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        run(**settings)


def test_earlier_results_must_fit():
    earlier = run(seeds=1)
    for settings, message in [
        ({"seeds": 2}, "start has no seed 1"),
        ({"hidden": 9}, "speaker of start had another network"),
        ({"activation": "tanh"}, "speaker of start had another network"),
        ({"feature_spread": 1}, "another feature_spread"),
    ]:
        with pytest.raises(ValueError, match=message):
            run(**{"seeds": 1, "start": earlier} | settings)
    with pytest.raises(ValueError, match="no run has the seed 5"):
        earlier.networks(5)
    with pytest.raises(ValueError, match="leaves no networks"):
        lewisgym.run(LINE, "random").networks(0)


class Plain(Reinforce):
    """Runs the definition, under autograd."""


@pytest.mark.parametrize("player", ["speaker", "listener"])
@pytest.mark.parametrize("agent", ["reinforce", Plain, "iterated", "gumbel"])
def test_a_module_may_change_its_input_in_place(agent, player):
    def tables(in_place):
        def make(n_inputs, n_outputs):
            return nn.Sequential(nn.SiLU(inplace=in_place), nn.Linear(n_inputs, n_outputs))

        brief = {"generations": 2, "phase_steps": 10} if agent == "iterated" else {}
        return run(agent, **{player: make}, **brief).systems

    changed, kept = tables(True), tables(False)
    for name in ("speaker", "listener"):
        assert changed[name] == pytest.approx(kept[name], abs=1e-5)


@pytest.mark.parametrize("change", [lambda logits: logits[:, :2].detach(), lambda logits: logits.repeat(9, 1)])
def test_logits_of_another_shape_in_training_never_reach_the_compiled_loops(change):
    class Changing(nn.Linear):
        def __init__(self, n_inputs, n_outputs):
            super().__init__(n_inputs, n_outputs)
            self.calls = 0

        def forward(self, inputs):
            self.calls += self.training
            return change(super().forward(inputs)) if self.training and self.calls > 9 else super().forward(inputs)

    with pytest.raises(ValueError, match=r"in training the speaker must give logits \(50, 4\)"):
        run(speaker=Changing)


def fixed_weight(n_inputs, n_outputs):
    layer = nn.Linear(n_inputs, 8)
    del layer.weight
    layer.weight = torch.eye(8, n_inputs)
    return nn.Sequential(layer, nn.Linear(8, n_outputs))


def scalar_bias(n_inputs, n_outputs):
    layer = nn.Linear(n_inputs, 8)
    layer.bias = nn.Parameter(torch.randn(()))
    return nn.Sequential(layer, nn.Tanh(), nn.Linear(8, n_outputs))


class Masked(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs).masked_fill(inputs[:, :1] > 0, torch.finfo(torch.float32).min)


class Double(nn.Linear):
    def forward(self, inputs):
        return super().forward(inputs).double()


def agrees_with_the_definition(speaker):
    loops, autograd = (run(agent, speaker=speaker, batch_size=4, steps=5).systems for agent in ("reinforce", Plain))
    return all(loops[name] == pytest.approx(autograd[name], abs=1e-4) for name in ("speaker", "listener"))


@pytest.mark.parametrize("speaker", [fixed_weight, scalar_bias, Masked, Double])
def test_unusual_modules_train_as_under_autograd(speaker, caplog):
    assert agrees_with_the_definition(speaker) and not caplog.text


def test_a_global_hook_takes_effect():
    def negate(module, inputs, outputs):
        return -outputs if isinstance(module, nn.Linear) else outputs

    with nn.modules.module.register_module_forward_hook(negate):
        assert agrees_with_the_definition(lambda *sizes: nn.Sequential(nn.Linear(*sizes)))


def test_a_loss_of_nan_is_named_at_the_first_checkpoint(caplog):
    class Broken(Reinforce):
        def loss(self, play):
            return super().loss(play) * float("nan")

    with pytest.raises(ValueError, match="training diverged: seed 4 has NaN weights by step 100 "):
        run(Broken, [4], steps=5000)
    assert not caplog.text


def test_one_module_for_all_seeds_is_pointed_out_and_left_as_it_is(caplog):
    module = nn.Linear(2, 4)
    before = module.weight.clone()
    run(speaker=lambda *sizes: module)
    assert caplog.messages == ["every seed's speaker starts from the same weights, since its function reuses a module"]
    assert torch.equal(module.weight, before)


def test_a_setting_without_an_annotation_is_told_to_get_one():
    class Costly(Reinforce):
        cost = 1.0

    with pytest.raises(TypeError, match="'cost' is an argument only if it is annotated"):
        run(Costly, cost=2.0)
