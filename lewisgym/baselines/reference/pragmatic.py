"""Agents who learn their lexicons through the RSA recursion (Carlsson and Dubhashi 2022).

Each of two agents has a network that says how true each word is of a meaning. They take turns to speak, act
through the recursion within each context, and learn by REINFORCE through it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from lewisgym import checks, metrics
from lewisgym.arrays import rows, to_numpy
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.neural.modules import perceptron
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.play import Choice, Play
from lewisgym.baselines.neural.trainer import FixedStepsTrainer
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.reference.agents import RSAAgent
from lewisgym.baselines.reference.recursion import log_recursion
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import Outcome, checkpoints
from lewisgym.evaluation.context_players import or_uniform
from lewisgym.games.reference import ReferenceGame, Scenes

AVERAGING_RATE = 0.1
"""The baseline is a moving average of the earlier batches' rewards."""
FAINTEST = 1e-30
"""The least entry of a lexicon, whose sigmoids can round to 0."""
MAX_REASONING_ENTRIES = 2**23
"""The most numbers in one seed's largest tensors together; a block on the CPU then stays under two gigabytes."""


@accelerated("kernels.pragmatic:PragmaticKernel")
@dataclass(frozen=True, kw_only=True)
class Pragmatic(FixedStepsTrainer):
    """Trains the lexicons of two agents who reason about each other."""

    depth: int = 1
    alpha: float = 5.0
    structured: bool = True
    steps: int = 2000
    batch_size: int = 100
    hidden: int = 25
    learning_rate: float = 0.005

    block_sizes: ClassVar[Mapping[str, int]] = {"cpu": 4, "cuda": 64}

    def networks(self, game: ReferenceGame) -> Networks:
        sizes = game.features.shape[1], self.hidden, game.n_words
        return Networks(first=perceptron(*sizes, "relu"), second=perceptron(*sizes, "relu"))

    def inputs(self, training: Training, rounds: Scenes) -> Tensor:
        """Return (..., context_size, features) the meanings of each context."""
        return rows(training.features, rounds.context)

    def play(self, game: ReferenceGame, networks: Networks, rounds: Scenes, inputs: Tensor, baseline: Tensor) -> Play:
        each = torch.arange(len(inputs), device=inputs.device)
        first_speaks = ((each % 2 == 0) == (torch.rand((), device=inputs.device) < 0.5))[:, None, None]
        lexicons = torch.stack([networks.first(inputs), networks.second(inputs)]).sigmoid().clamp_min(FAINTEST).log()
        by_role = torch.where(first_speaks, lexicons, lexicons.flip(0))
        similarity = game.similarities(rounds.context) if self.structured else None
        speech, beliefs = log_recursion(by_role, similarity, self.alpha, self.depth)
        speaker = Choice(speech[0, each, rounds.position])
        listener = Choice(beliefs[1].mT[each, speaker.action])
        return Play.paid(game, rounds, networks, speaker, listener, baseline, inputs.dtype)

    def loss(self, play: Play) -> Tensor:
        """Return the mean of -(r - b)(log S + log L), where S and L are the last of the recursion."""
        return -(play.advantage * (play.speaker.log_probability + play.listener.log_probability)).mean()

    def baseline_rate(self, steps: Tensor) -> float:
        return AVERAGING_RATE

    def learn(self, training: Training) -> list[Outcome]:
        networks = training.new_networks()
        # Every other checkpoint, since reasoning over the whole domain costs as much as several steps.
        times = checkpoints(self.steps)[::-2][::-1]
        curves = self.take_steps(
            training,
            networks,
            ["first", "second"],
            times,
            lambda: self._lexicons(training, networks)[:, 0],
            lambda lexicons: self._position(training.game_on_device, lexicons),
        )
        lexicons, outcomes = to_numpy(self._lexicons(training, networks)), []
        for slot in training.block.slots:
            first, second = lexicons[slot].copy()
            played = assessed(training.game, self.agent(first), self.agent(second), curves[slot])
            arrays = {**played.arrays, "lexicon": first, "listener_lexicon": second}
            outcomes.append(Outcome(played.scores, arrays, played.curve))
        return outcomes

    def agent(self, lexicon: Any) -> RSAAgent:
        """Return an agent who reasons as these do."""
        return RSAAgent(lexicon, self.depth, self.alpha, self.structured)

    def _lexicons(self, training: Training, networks: Stack) -> Tensor:
        """Return (seeds, 2, meanings, words)."""
        features = training.features
        return networks.evaluate(lambda own: torch.stack([own.first(features), own.second(features)]).sigmoid())

    def _position(self, game: Any, lexicons: Tensor) -> dict[str, np.ndarray]:
        """Return where (..., meanings, words) lexicons, and agents who have them, are on the information plane."""
        speakers = or_uniform(self.agent(None).reason(lexicons, game, None)[0], -1)
        literal = metrics.complexity(game.need, or_uniform(lexicons, -1))
        return plane_position(game.domain, speakers) | {"lexicon_complexity": to_numpy(literal).astype(float)}

    def spread(self, game: ReferenceGame) -> float:
        return 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.agent(None)

    def check(self, game: Any) -> None:
        self.agent(None).check(game)
        shown = self.batch_size * game.context_size
        size = 3 * (self.depth + 1) * shown * (game.n_words + game.context_size) + shown * game.n_meanings
        size += (game.n_meanings + self.hidden) * (game.n_words + self.hidden + game.features.shape[1])
        what = "the numbers per seed that depth, batch_size, hidden and the game need"
        checks.whole(what, size, high=MAX_REASONING_ENTRIES)
