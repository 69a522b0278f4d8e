"""Users' modules on color beside the same modules in an everyday loop, and each accelerator beside autograd."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import nn
from torch.distributions import Categorical

import lewisgym
from benchmarks import Row, seconds
from lewisgym.baselines import DropoutThompson, Iterated, Pragmatic, Reinforce

SEEDS, STEPS, EVERYDAY_STEPS, BATCH = 64, 2500, 1000, 50
Factory = Callable[[int, int], nn.Module]


def shallow(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_inputs, 25), nn.Sigmoid(), nn.Linear(25, n_outputs))


def deep(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_inputs, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, n_outputs))


class Residual(nn.Module):
    def __init__(self, n_inputs: int, n_outputs: int) -> None:
        super().__init__()
        self.lower, self.upper = nn.Linear(n_inputs, 24), nn.Linear(24, n_outputs)
        self.block = nn.Sequential(nn.LayerNorm(24), nn.Linear(24, 24), nn.SiLU())

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = self.lower(inputs).tanh()
        return self.upper(hidden + self.block(hidden))


def dropping(n_inputs: int, n_outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(n_inputs, 32), nn.ReLU(), nn.Dropout(0.1), nn.Linear(32, n_outputs))


PAIRS = {
    "one sigmoid layer of 25": (shallow, shallow),
    "two tanh layers of 32": (deep, deep),
    "a residual block with LayerNorm": (Residual, Residual),
    "dropout in the speaker": (dropping, shallow),
    "dropout in both": (dropping, dropping),
}


def everyday(make_speaker: Factory, make_listener: Factory) -> None:
    game = lewisgym.game("Color-v0").on("cpu")
    speaker, listener = make_speaker(3, game.n_words), make_listener(game.n_words, game.n_meanings)
    adam, baseline = torch.optim.Adam([*speaker.parameters(), *listener.parameters()], 0.005), 0.0
    for step in range(1, EVERYDAY_STEPS + 1):
        target = torch.multinomial(game.need, BATCH, replacement=True)
        speech = Categorical(logits=speaker(game.features[target]))
        word = speech.sample()
        belief = Categorical(logits=listener(nn.functional.one_hot(word, game.n_words).float()))
        guess = belief.sample()
        reward = game.payoff[target, guess]
        adam.zero_grad()
        (-(reward - baseline) * (speech.log_prob(word) + belief.log_prob(guess))).mean().backward()
        adam.step()
        baseline += (reward.mean().item() - baseline) / step


def per_seed(id: str, agent: Any, seeds: int, length: str, count: int, **settings: Any) -> float:
    """Return the seconds for a seed and one of the steps or generations that `length` names."""
    run = functools.partial(lewisgym.run, id, agent, workers=1, progress=False)
    run(agent_kwargs=settings | {length: 1})
    return seconds(lambda: run(seeds, agent_kwargs=settings | {length: count}), seeds * count, repeats=1, warm_up=False)


def rows() -> Iterator[Row]:
    for name, (speaker, listener) in PAIRS.items():
        ours = per_seed("Color-v0", "reinforce", SEEDS, "steps", STEPS, speaker=speaker, listener=listener)
        theirs = seconds(functools.partial(everyday, speaker, listener), EVERYDAY_STEPS, repeats=2, warm_up=False)
        yield Row(f"A step of a user's modules, {name}, per seed of 64", ours, "An everyday loop", theirs, 15)

    for id, kind, length, count, given in (
        ("Color-v0", Reinforce, "steps", 4000, {}),
        ("Color-v0", Reinforce, "steps", 4000, {"speaker": shallow, "listener": shallow}),
        ("Color-v0", Iterated, "generations", 2, {}),
        ("Numeral-v0", DropoutThompson, "steps", 2000, {}),
        ("Reference-v0", Pragmatic, "steps", 500, {}),
    ):
        definition = type("Subclass", (kind,), {})
        ours, theirs = (
            per_seed(id, own, kind.block_sizes["cpu"], length, count, **given) for own in (kind, definition)
        )
        work = f"A {length[:-1]} of `{kind.__name__}`{' with your modules' * bool(given)}, per seed"
        yield Row(work, ours, "A subclass, under autograd", theirs, 2)
