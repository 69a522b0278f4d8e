"""What a seed of the message game leaves behind, and the agents that play it step by step."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from lewisgym import registry
from lewisgym.baselines.signaling import RandomPair, StepwisePair, by_role
from lewisgym.baselines.stepwise import ManyRounds
from lewisgym.baselines.task import Task
from lewisgym.baselines.trainer import CHECKPOINTS, Block, Outcome, checkpoints, split_seed
from lewisgym.evaluation.isolation import isolated
from lewisgym.evaluation.members import score_members
from lewisgym.games.members import has_population
from lewisgym.games.message import MessageRules

ROUNDS_PER_MEASURED_MEANING = 4
"""A curve has fewer points where measuring all the meanings would cost more than the play."""


def outcome(
    game: MessageRules,
    languages: np.ndarray,
    listeners: Callable[..., Any] | Sequence[Callable[..., Any]] | None,
    curve: Mapping[str, Any] | None = None,
    arrays: Mapping[str, np.ndarray] | None = None,
) -> Outcome:
    """Score one seed's greedy (meanings, max_length) language, or (speakers, meanings, max_length) of a population.

    A listener is a function as in `metrics.messages`, and None stands for the best response. `arrays` are kept too.
    """
    evaluator = registry.entry_point(game.evaluator)(game)
    speakers = [evaluator.player(own, evaluator.roles[0]) for own in np.reshape(languages, (-1, *languages.shape[-2:]))]
    hearers = [
        own and SimpleNamespace(listener=own) for own in (listeners if isinstance(listeners, Sequence) else [listeners])
    ]
    scored = (
        score_members(evaluator, speakers, hearers) if has_population(game) else evaluator.score(*speakers, *hearers)
    )
    return Outcome(scored.scores, {**evaluator.arrays(scored.speaker, None), **(arrays or {})}, curve or {})


@dataclass(frozen=True)
class MessageTask(Task):
    """The speaker sees `n_features` numbers. The listener sees `max_length` x `n_symbols`, and then any context."""

    role: str
    n_features: int
    n_values: tuple[int, ...] | None
    n_symbols: int
    max_length: int
    variable_length: bool
    context_size: int | None


@dataclass(frozen=True, kw_only=True)
class StepwiseMessages(StepwisePair):
    def task(self, episode: Any, agent: str) -> MessageTask:
        game, shared = episode.game, vars(ManyRounds.task(self, episode, agent))
        rules = {name: getattr(game, name) for name in MessageTask.__annotations__ if hasattr(game, name)}
        return MessageTask(**shared, **rules, role=agent.partition("_")[0], n_features=game.inputs.shape[1])

    def curve_steps(self, game: Any) -> list[int]:
        work = game.n_meanings * ROUNDS_PER_MEASURED_MEANING if hasattr(self.agent, "probabilities") else 1
        return checkpoints(self.rounds, min(max(self.rounds // work, 1), CHECKPOINTS))

    def measure(self, episode: Any, agents: Mapping[str, Any]) -> dict[str, Any]:
        """A population's curve follows its first pair."""
        pair = [members[0] for members in by_role(agents)]
        if not all(hasattr(agent, "probabilities") for agent in pair):
            return {}
        with isolated(pair) as twins:
            return self.position(episode, *twins)

    def position(self, episode: Any, speaker: Any, listener: Any) -> dict[str, Any]:
        evaluator = registry.entry_point(episode.game.evaluator)(episode.game)
        return evaluator.position(*map(evaluator.player, (speaker, listener), evaluator.roles))


@dataclass(frozen=True, kw_only=True)
class RandomMessages(RandomPair):
    """Each speaker has a random language, and each listener a random guess that it makes whatever it hears."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1}
    batched = False

    def train(self, game: Any, block: Block) -> list[Outcome]:
        return [self._run(game.for_seed(seed), np.random.default_rng(split_seed(seed)[1])) for seed in block.wanted]

    def _run(self, game: MessageRules, rng: np.random.Generator) -> Outcome:
        languages = game.clean(rng.integers(game.n_tokens, size=(game.n_speakers, game.n_meanings, game.max_length)))
        guesses = [rng.integers(game.context_size or game.n_values) for _ in range(game.n_listeners)]
        return outcome(game, languages, [lambda heard, _, g=g: np.repeat([g], len(heard), 0) for g in guesses])
