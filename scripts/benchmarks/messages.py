"""Training on messages of several symbols, beside a pair of GRUs in everyday PyTorch."""

import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch import nn
from torch.distributions import Categorical

import lewisgym
from benchmarks import Row, seconds

LARGE_GAME = {"n_attributes": 4, "n_values": 10, "n_symbols": 20, "max_length": 6}
SIZES = {
    "small": ({}, {"hidden": 64, "embedding_size": 16, "batch_size": 128, "steps": 2000}, 100),
    "large": (LARGE_GAME, {"hidden": 128, "embedding_size": 32, "batch_size": 512, "steps": 1000}, 40),
}
"""The game, the agents, and the steps over which the everyday pair is timed, whose steps all cost the same."""
GOALS = {("reinforce", "small"): 6, ("reinforce", "large"): 2.2, ("gumbel", "small"): 2, ("gumbel", "large"): 2}


def plain(game: Any, relaxed: bool, hidden: int, embedding_size: int, batch_size: int, steps: int) -> None:
    need, features, attributes = (torch.tensor(own) for own in (game.played_need, game.inputs, game.attributes))
    first, cell = nn.Linear(features.shape[1], hidden), nn.GRUCell(embedding_size, hidden)
    say, start = nn.Linear(hidden, game.n_symbols), nn.Parameter(torch.zeros(embedding_size))
    said, heard = (nn.Embedding(game.n_symbols, embedding_size) for _ in range(2))
    reader, guess = nn.GRU(embedding_size, hidden), nn.Linear(hidden, sum(game.n_values))
    weights = [start, *nn.ModuleList([first, cell, say, said, heard, reader, guess]).parameters()]
    adam = torch.optim.Adam(weights, 0.003 if relaxed else 0.01)
    for _ in range(steps):
        target = torch.multinomial(need, batch_size, replacement=True)
        state, last = first(features[target]), start.expand(batch_size, -1)
        message, log_probability, entropy = [], 0, 0
        for _ in range(game.max_length):
            state = cell(last, state)
            if relaxed:
                message.append(nn.functional.gumbel_softmax(say(state)))
                last = message[-1] @ said.weight
            else:
                speech = Categorical(logits=say(state))
                message.append(speech.sample())
                log_probability, entropy = log_probability + speech.log_prob(message[-1]), entropy + speech.entropy()
                last = said(message[-1])
        states, _ = reader(torch.stack(message) @ heard.weight if relaxed else heard(torch.stack(message)))
        logits = guess(states[-1]).view(batch_size, game.n_attributes, -1).transpose(1, 2)
        loss = nn.functional.cross_entropy(logits, attributes[target], reduction="none").mean(1)
        if not relaxed:
            loss = loss + (loss - loss.mean()).detach() * log_probability - 0.2 * entropy / game.max_length
        adam.zero_grad()
        loss.mean().backward()
        adam.step()


def rows() -> Iterator[Row]:
    run = functools.partial(lewisgym.run, workers=1, progress=False)
    for (agent, size), goal in GOALS.items():
        rules, settings, plain_steps = SIZES[size]
        game = lewisgym.game("Message-v0", **rules)
        run("Message-v0", agent, 1, agent_kwargs={"steps": 2})
        plain(game, agent == "gumbel", **settings | {"steps": 2})
        work = functools.partial(plain, game, agent == "gumbel", **settings | {"steps": plain_steps})
        theirs = seconds(work, plain_steps, warm_up=False)
        ours = seconds(functools.partial(run, game, agent, 1, agent_kwargs=settings), settings["steps"], 1, False)
        yield Row(f"A step of `{agent}` on `Message-v0`, {size}", ours, "Everyday PyTorch", theirs, goal)
