"""`dropout-thompson` and `pragmatic`, per seed, beside one run in everyday PyTorch."""

from collections.abc import Iterator

import torch
from torch import nn
from torch.distributions import Categorical

import lewisgym
from benchmarks import Row, seconds
from lewisgym.baselines.dropout_thompson import DropoutThompson
from lewisgym.baselines.reference.pragmatic import Pragmatic

SEEDS = 64
BATCH = 100
EVERYDAY_STEPS = 500
"""Every step costs the same, so the baselines take this many, and their time is scaled to a whole run."""


def everyday_dropout_thompson() -> None:
    game = lewisgym.game("Numeral-v0").on("cpu")

    def network(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Linear(inputs, 50), nn.ReLU(), nn.Dropout(0.3), nn.Linear(50, outputs), nn.Sigmoid())

    speaker, listener = network(1, game.n_words), network(game.n_words, game.n_meanings)
    optimizer = torch.optim.Adam([*speaker.parameters(), *listener.parameters()], 0.001)
    for _ in range(EVERYDAY_STEPS):
        target = torch.multinomial(game.need, BATCH, replacement=True)
        said, word = speaker(game.features[target, :1]).max(1)
        guessed, guess = listener(nn.functional.one_hot(word, game.n_words).float()).max(1)
        reward = game.payoff[target, guess]
        optimizer.zero_grad()
        (nn.functional.mse_loss(said, reward) + nn.functional.mse_loss(guessed, reward)).backward()
        optimizer.step()


def everyday_pragmatic() -> None:
    game = lewisgym.game("Color-v0").on("cpu")
    features = (game.features - game.features.mean(0)) / game.features.std(0)
    agents = [nn.Sequential(nn.Linear(3, 25), nn.ReLU(), nn.Linear(25, 99), nn.Sigmoid()) for _ in range(2)]
    optimizer = torch.optim.Adam([weights for agent in agents for weights in agent.parameters()], 0.001)
    rounds = torch.arange(BATCH)

    def speech(agent: nn.Module, context: torch.Tensor, similarity: torch.Tensor) -> torch.Tensor:
        lexicon = agent(features[context])
        weights = (similarity @ (lexicon / lexicon.sum(1, keepdim=True))) ** 5
        return weights / weights.sum(2, keepdim=True)

    for step in range(EVERYDAY_STEPS):
        context = torch.multinomial(game.need.expand(BATCH, -1), 5)
        target = torch.randint(5, (BATCH,))
        similarity = game.payoff[context[:, :, None], context[:, None]]
        speaker = Categorical(speech(agents[step % 2], context, similarity)[rounds, target])
        word = speaker.sample()
        listener = Categorical(speech(agents[1 - step % 2], context, similarity)[rounds, :, word])
        guess = listener.sample()
        reward = (guess == target).float()
        optimizer.zero_grad()
        (-(reward - reward.mean()) * (speaker.log_prob(word) + listener.log_prob(guess))).mean().backward()
        optimizer.step()


def rows() -> Iterator[Row]:
    for id, agent, steps, everyday, goal in (
        ("Numeral-v0", "dropout-thompson", DropoutThompson.steps, everyday_dropout_thompson, 12),
        ("Reference-v0", "pragmatic", Pragmatic.steps, everyday_pragmatic, 10),
    ):
        lewisgym.run(id, agent, agent_kwargs={"steps": 10}, workers=1)
        ours = seconds(lambda: lewisgym.run(id, agent, SEEDS, workers=1), SEEDS, repeats=1, warm_up=False)  # noqa: B023
        theirs = seconds(everyday, EVERYDAY_STEPS / steps)
        yield Row(f"A run of `{agent}`, per seed, {SEEDS} seeds", ours, "One run in everyday PyTorch", theirs, goal)
