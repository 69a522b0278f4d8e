"""A generation of iterated learning beside one run in everyday PyTorch."""

import functools
from collections.abc import Iterator

import torch
from torch import nn
from torch.distributions import Categorical

import lewisgym
from benchmarks import Row, seconds

SEEDS = 64
GENERATIONS = 3


def plain_generations(n_words: int, generations: int = 1) -> None:
    game = lewisgym.game("Color-v0")
    need, features, payoff = (torch.tensor(table).float() for table in (game.need, game.features, game.payoff))

    def new_speaker() -> nn.Module:
        return nn.Sequential(nn.Linear(3, 25), nn.Sigmoid(), nn.Linear(25, n_words))

    speaker = new_speaker()
    for _ in range(generations):
        chips = torch.multinomial(need, 300, replacement=True)
        words = Categorical(logits=speaker(features[chips])).sample()
        speaker = new_speaker()
        listener = nn.Sequential(nn.Embedding(n_words, 25), nn.Sigmoid(), nn.Linear(25, len(need)))

        adam = torch.optim.Adam(speaker.parameters(), 0.005)
        for _ in range(1000):
            batch = torch.randint(300, (12,))
            adam.zero_grad()
            nn.functional.cross_entropy(speaker(features[chips[batch]]).softmax(-1), words[batch]).backward()
            adam.step()

        for speaker_learns in (False, True):
            speaker.requires_grad_(speaker_learns)
            adam = torch.optim.Adam([*speaker.parameters(), *listener.parameters()], 0.005)
            baseline = 0.0
            for step in range(1, 1001):
                target = torch.multinomial(need, 50, replacement=True)
                speech = Categorical(logits=speaker(features[target]))
                word = speech.sample()
                belief = Categorical(logits=listener(word))
                guess = belief.sample()
                reward = payoff[target, guess]
                adam.zero_grad()
                (-(reward - baseline) * (speech.log_prob(word) + belief.log_prob(guess))).mean().backward()
                adam.step()
                baseline += (reward.mean().item() - baseline) / step


def our_generations(n_words: int) -> None:
    arguments = {"env_kwargs": {"n_words": n_words}, "agent_kwargs": {"generations": GENERATIONS}}
    lewisgym.run("Color-v0", "iterated", SEEDS, workers=1, progress=False, **arguments)


def rows() -> Iterator[Row]:
    lewisgym.run("Color-v0", "iterated", agent_kwargs={"generations": 1, "phase_steps": 10}, progress=False)
    for n_words, goal in ((10, 50), (100, 30)):
        plain = seconds(functools.partial(plain_generations, n_words), repeats=2)
        ours = seconds(functools.partial(our_generations, n_words), SEEDS * GENERATIONS, repeats=1, warm_up=False)
        yield Row(f"A generation of `iterated`, {n_words} words, per seed of 64", ours, "Plain PyTorch", plain, goal)
