"""Agents who learn their lexicons through the RSA recursion (Carlsson and Dubhashi 2022).

Each of two agents has a network that says how true each word is of a meaning. They take turns to speak, act
through the recursion within each context, and learn by REINFORCE through it.
"""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lewisgym import checks
from lewisgym.arrays import Stream, to_numpy
from lewisgym.baselines.neural import execution
from lewisgym.baselines.neural.networks import Adam, with_bias
from lewisgym.baselines.neural.pair import DRAW_ENTRIES
from lewisgym.baselines.neural.rectified import RectifiedNetwork
from lewisgym.baselines.reference import compiled, gradient
from lewisgym.baselines.reference.agents import RSAAgent
from lewisgym.baselines.reference.gradient import Batch, Rules
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.evaluation.context_players import or_uniform
from lewisgym.games.context_roles import ContextSpeakerRole
from lewisgym.games.reference import ReferenceGame

BASELINE_RATE = 0.1
"""The baseline is a moving average of the earlier batches' rewards."""
MAX_ENTRIES = 2**23
"""Of one seed's largest tensors together; a block on the CPU then stays under two gigabytes."""


@dataclass(frozen=True, kw_only=True)
class Pragmatic(Trainer):
    depth: int = 1
    alpha: float = 5.0
    structured: bool = True
    steps: int = 2000
    batch_size: int = 100
    hidden: int = 25
    learning_rate: float = 0.005

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 4, "cuda": 64}
    batched = True

    def __post_init__(self) -> None:
        self.agent(None)
        checks.whole("steps", self.steps, high=MAX_STEPS)
        for name in ("batch_size", "hidden"):
            checks.whole(name, getattr(self, name))
        checks.positive("learning_rate", self.learning_rate)

    def agent(self, lexicon: Any) -> RSAAgent:
        """An agent who reasons as these do."""
        return RSAAgent(lexicon, self.depth, self.alpha, self.structured)

    def check(self, game: ReferenceGame) -> None:
        self.agent(None).check(game)
        rows = self.batch_size * game.context_size
        size = 3 * (self.depth + 1) * rows * (game.n_words + game.context_size) + rows * game.n_meanings
        size += (game.n_meanings + self.hidden) * (game.n_words + self.hidden + game.features.shape[1])
        checks.whole("the numbers per seed that depth, batch_size, hidden and the game need", size, high=MAX_ENTRIES)

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"steps": max(rounds // self.batch_size, 1)}

    def train(self, game: ReferenceGame, block: Block) -> list[Outcome]:
        points, done = [], 0
        with execution.running(block) as stream:
            pairs = PragmaticPair(game, self, stream, len(block.seeds))
            for checkpoint in self._checkpoints:
                reward = to_numpy(pairs.run(checkpoint - done)).astype(float)
                points.append({"reward": reward, **pairs.position()})
                done = checkpoint
                block.report(done / self.steps)
            lexicons = to_numpy(pairs.lexicons())
        curves = as_columns(points)
        return [
            self._outcome(game, lexicons[slot], {name: values[slot] for name, values in curves.items()})
            for slot in block.slots
        ]

    @property
    def _checkpoints(self) -> list[int]:
        """Every other one, since reasoning over the whole domain costs as much as several steps."""
        return checkpoints(self.steps)[::-2][::-1]

    def _outcome(self, game: ReferenceGame, lexicons: np.ndarray, curve: dict[str, np.ndarray]) -> Outcome:
        """The first agent speaks, and the second listens."""
        first, second = lexicons.copy()
        played = assessed(game, self.agent(first), self.agent(second), {"step": self._checkpoints, **curve})
        return Outcome(played.scores, {**played.arrays, "lexicon": first, "listener_lexicon": second}, played.curve)


class PragmaticPair:
    """Two lexicon networks for each seed."""

    def __init__(self, game: ReferenceGame, settings: Pragmatic, stream: Stream, seeds: int) -> None:
        role = ContextSpeakerRole(game, device=stream.device)
        self.game, self.settings, self.stream, self.seeds = role.game, settings, stream, seeds
        self._domain = game.domain
        self._features = with_bias(role.table).expand(2 * seeds, -1, -1)
        self.network = RectifiedNetwork(stream, 2 * seeds, (game.features.shape[1], settings.hidden, game.n_words))
        self._adam = Adam([self.network], settings.learning_rate)
        device = self.network.weights.device
        self._baseline, self._earned = torch.zeros(2, seeds, device=device)
        self._at_logits = torch.zeros(seeds, 2, game.n_meanings, game.n_words, device=device)
        similarity = self.game.similarity if settings.structured else torch.eye(game.n_meanings, device=device)
        self.rules = Rules(similarity, self.game.payoff, settings.alpha, settings.depth)
        fast = device.type == "cpu" and compiled.suits(self.rules, game.context_size, game.n_words)
        self._play = (compiled if fast else gradient).play
        self._step = execution.replayed(self.step, device)
        self._rounds = 0

    def lexicons(self) -> Tensor:
        """(seeds, 2, meanings, words)"""
        return self.network.logits(self._features).sigmoid_().unflatten(0, (self.seeds, 2))

    def step(self, *batch: Tensor) -> None:
        reward = self._play(self.lexicons(), Batch(*batch), self.rules, self._baseline, self._at_logits)
        self.network.backward(self._at_logits.flatten(0, 1))
        self._adam.step()
        self._baseline.lerp_(reward, BASELINE_RATE)
        self._earned += reward

    def run(self, steps: int) -> Tensor:
        """Take more steps, and return (seeds,) their mean reward."""
        self._earned.zero_()
        ahead = max(1, DRAW_ENTRIES // (self.seeds * self.settings.batch_size * self.game.context_size))
        for done in range(0, steps, ahead):
            for batch in zip(*self.batches(min(ahead, steps - done)), strict=True):
                self._step(*batch)
        return self._earned / steps

    def batches(self, steps: int) -> Batch:
        """With the steps as a first axis."""
        game, size = self.game, self.settings.batch_size
        scenes = game.draw(self.stream, steps, self.seeds, size)
        context = scenes.context.contiguous()
        turns = torch.arange(self._rounds, self._rounds + steps * size, device=context.device) % 2
        self._rounds += steps * size
        uniform = self.stream.uniform(steps, self.seeds, size, 2)
        return Batch(turns.view(steps, size), context, scenes.target.contiguous(), uniform)

    def position(self) -> dict[str, np.ndarray]:
        """Where the first agents and their lexicons are on the information plane."""
        lexicons = self.lexicons()[:, 0]
        speakers = self.settings.agent(None).reason(lexicons, self.game, None)[0]
        literal = plane_position(self._domain, or_uniform(lexicons, -1))
        return plane_position(self._domain, or_uniform(speakers, -1)) | {"lexicon_complexity": literal["complexity"]}
