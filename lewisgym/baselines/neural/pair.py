"""All about a speaker and a listener that is not their learning rule: their start, their checks, their outcome."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.baselines.neural import modules, population
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.networks import Stack
from lewisgym.baselines.neural.saved import PLAYERS, EarlierRuns, architecture, as_arrays
from lewisgym.baselines.neural.trainer import NeuralTrainer
from lewisgym.baselines.neural.training import Training, origin_and_unit
from lewisgym.baselines.systems import assessed, outcome
from lewisgym.baselines.trainer import Outcome
from lewisgym.evaluation.tables import speaker_table, with_words
from lewisgym.games.members import has_population
from lewisgym.games.signaling import SignalingGame

SPREAD = 10.0
"""The standard deviation of features on which the published settings work."""


@dataclass(frozen=True, kw_only=True)
class PairTrainer(NeuralTrainer):
    """Trains networks named `speaker` and `listener`, which may be the user's and may start from earlier work."""

    speaker: Callable[[int, int], nn.Module] | None = None
    """Takes the numbers of features and of words, and returns a module that gives logits."""
    listener: Callable[[int, int], nn.Module] | None = None
    """Takes the numbers of words and of meanings, and returns a module that gives logits."""
    start: Any = None
    """Earlier `Results`, whose seeds go on from their weights, or a language or (meanings, words) table."""
    feature_spread: float | None = None
    """The standard deviation to which features are brought. By default they suit the published settings."""
    relabeled: bool = False
    """Whether a user's listener hears the words in a secret order. The built-in one favors no order anyway."""

    once_per_word: ClassVar[bool] = False
    """Whether rounds with the same word can share the listener's output. `for_game` finds out."""
    architecture: ClassVar[str] = "{}"
    """The networks' description, which `for_game` writes."""

    def relabeling(self) -> dict[str, Any]:
        if self.start is not None:
            raise ValueError("start is a code that was agreed beforehand, so a benchmark does not take it")
        return {"relabeled": True}

    def spread(self, game: SignalingGame) -> float | None:
        return self.feature_spread or (None if game.published_units else SPREAD)

    def first_networks(self, training: Training) -> Stack:
        networks = population.new_population(training)
        if isinstance(self.start, EarlierRuns):
            for pair in population.pairs(training.game, networks):
                self.start.load(training, pair)
        return networks

    def first_language(self, game: SignalingGame) -> np.ndarray | None:
        """Return (meanings, words) the language to start from, if there is one."""
        if self.start is None or isinstance(self.start, EarlierRuns):
            return None
        return with_words(speaker_table(game, self.start, "start"), game, "start")

    def speaker_tables(self, training: Training, networks: Stack) -> Tensor:
        """Return (seeds, meanings, words) without noise."""
        return networks.evaluate(lambda own: own.speaker(training.every_meaning.clone()).softmax(-1))

    def listener_tables(self, training: Training, networks: Stack) -> Tensor:
        """Return (seeds, meanings, words) the chance of each guess after each word."""
        words = torch.eye(training.game.n_words, device=training.device)
        return networks.evaluate(lambda own: own.listener(words).softmax(-1).T)

    def outcomes(
        self, training: Training, networks: Stack, curves: dict[int, Any], listens: bool = True, **scores: Any
    ) -> dict[int, Outcome]:
        """Return by seed the outcomes of the wanted slots among those of `curves`. Each score is (seeds,)."""
        if has_population(game := training.game):
            return self._population_outcomes(training, networks, curves)
        speakers = to_numpy(self.speaker_tables(training, networks))
        listeners = to_numpy(self.listener_tables(training, networks))
        if listens and _tables_miss_reward(game):
            scores = {"reward": training.played_reward(networks), **scores}
        found = {}
        for slot, curve in curves.items():
            if (seed := training.seeds[slot]) in training.block.wanted:
                own = {name: values[slot].item() for name, values in scores.items()}
                run = outcome(game, speakers[slot], listeners[slot] if listens else None, curve, **own)
                found[seed] = Outcome(run.scores, {**run.arrays, **as_arrays(training, networks, slot)}, run.curve)
        return found

    def _population_outcomes(self, training: Training, networks: Stack, curves: dict[int, Any]) -> dict[int, Outcome]:
        game, pairs = training.game, population.pairs(training.game, networks)
        speakers = np.stack([to_numpy(self.speaker_tables(training, pair)) for pair in pairs[: game.n_speakers]], 1)
        listeners = np.stack([to_numpy(self.listener_tables(training, pair)) for pair in pairs[: game.n_listeners]], 1)
        played, found = population.played_rewards(training, networks) if _tables_miss_reward(game) else {}, {}
        for slot in training.block.slots:
            run = assessed(game, list(speakers[slot]), list(listeners[slot]), curves[slot])
            scores = {**run.scores, **{name: own[slot].item() for name, own in played.items()}}
            weights = population.joined([as_arrays(training, pair, slot) for pair in pairs])
            found[training.seeds[slot]] = Outcome(scores, {**run.arrays, **weights}, run.curve)
        return found

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.flag("relabeled", self.relabeled)
        if self.feature_spread is not None:
            checks.positive("feature_spread", self.feature_spread)
        for name in PLAYERS:
            modules.check_factory(name, getattr(self, name))
        object.__setattr__(self, "start", EarlierRuns.of(self.start))

    def check(self, game: SignalingGame) -> None:
        super().check(game)
        self.first_language(game)

    def is_built_in(self, game: SignalingGame) -> bool:
        return super().is_built_in(game) and self.speaker is None and self.listener is None

    def for_game(self, game: SignalingGame) -> Self:
        self.check(game)
        fitted = copy.copy(self)
        with running(0):
            networks, words = self.networks(game), torch.eye(game.n_words)[:16]
            modules.check_logits("speaker", networks.speaker, torch.randn(7, game.features.shape[1]), game.n_words)
            modules.check_logits("listener", networks.listener, words, game.n_meanings)
            if isinstance(self.start, EarlierRuns):
                self.start.check(networks, game, *origin_and_unit(game, self.spread(game)))
            vars(fitted).update(
                once_per_word=modules.is_rowwise(networks.listener, words), architecture=architecture(networks)
            )
        return NeuralTrainer.for_game(fitted, game)


def _tables_miss_reward(game: SignalingGame) -> bool:
    return bool(game.channel == "continuous" or game.channel_noise or game.perception_noise)
