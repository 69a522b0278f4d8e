"""Classes with `batched = True` in the two-player games: one instance speaks in all runs, and another listens."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Stream, to_numpy
from lewisgym.baselines.batched import Batched, drawn_ahead, each_round
from lewisgym.baselines.relabeled import Relabeled
from lewisgym.baselines.signaling import StepwisePair, StepwiseReferencePair
from lewisgym.baselines.stepwise import Pace, Report
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.trainer import Outcome, Unsuited, as_columns
from lewisgym.envs.bandits.instances import InTurn
from lewisgym.envs.relabeling import Relabeling, secret_of
from lewisgym.envs.signaling.episode import LISTENER, ROUNDS_PER_DRAW, SPEAKER
from lewisgym.envs.vector import MAX_ENTRIES
from lewisgym.envs.views import episode_of
from lewisgym.evaluation.batched import BatchedPlayer, for_each_run
from lewisgym.games.actions import choices
from lewisgym.games.reference import ReferenceGame
from lewisgym.games.signaling import SignalingGame


@dataclass(frozen=True, kw_only=True)
class BatchedPair(Batched, StepwisePair):
    populations = False

    def check(self, game: Any) -> None:
        entries = (game.n_meanings + 2 * ROUNDS_PER_DRAW) * game.n_words + ROUNDS_PER_DRAW * game.features.shape[1]
        checks.whole("n_runs", self.n_runs, high=max(MAX_ENTRIES // 4 // entries, 1))
        _rules([game.for_seed(seed) for seed in range(self.n_runs)])
        super().check(game)

    def new_agents(self, games: Sequence[Any], seeds: range) -> dict[str, Any]:
        agents, episode = super().new_agents(games, seeds), episode_of(games[0])
        if self.relabeled:
            secrets = [secret_of(seed) for seed in seeds]
            for name, agent in agents.items():
                agents[name] = Relabeled(agent, RunsRelabeling([Relabeling(episode, name, own) for own in secrets]))
        return agents

    def play_runs(
        self, games: list[Any], streams: list[Stream], agents: Mapping[str, Any], slots: list[int], report: Report
    ) -> list[Outcome]:
        game, n_runs, episode = games[0], len(games), episode_of(games[0])
        rules = _rules(games)
        pair, roles = (agents[SPEAKER], agents[LISTENER]), (episode.speaker, episode.listener)  # type: ignore
        coming = itertools.chain.from_iterable(map(each_round, drawn_ahead(games, streams, ROUNDS_PER_DRAW)))
        points, done, total, pace = [], 0, np.zeros(n_runs), Pace(report, self.rounds)
        for checkpoint in self.curve_steps(game):
            earned = np.zeros(n_runs)
            for stretch in pace.stretches(done, checkpoint):
                for rounds in itertools.islice(coming, len(stretch)):
                    earned += _play(rules, roles, pair, rounds)
            position = self.positions(games, self.player(episode, agents, SPEAKER), slots)
            point = {"step": np.full(len(slots), checkpoint), "reward": earned[slots] / (checkpoint - done)}
            points.append(point | position)
            done, total = checkpoint, total + earned
        curves, players = as_columns(points), [self.player(episode, agents, name) for name in (SPEAKER, LISTENER)]
        for player in players:
            player.check()
        outcomes = for_each_run(lambda slot, *own: assessed(games[slot], *own, {}), players, slots)  # type: ignore
        return [
            dataclasses.replace(
                outcome,
                scores={**outcome.scores, "mean_reward": total.item(slot) / self.rounds},
                curve={name: column[row] for name, column in curves.items()},
            )
            for row, (slot, outcome) in enumerate(zip(slots, outcomes, strict=True))
        ]

    def player(self, episode: Any, agents: Mapping[str, Any], name: str) -> BatchedPlayer:
        role = episode.speaker if name == SPEAKER else episode.listener
        return BatchedPlayer(agents[name], role, self.n_runs, getattr(self.task(episode, name), "cues", None))

    def positions(self, games: list[Any], speaker: BatchedPlayer, slots: list[int]) -> dict[str, np.ndarray]:
        """(slots,) each measure that the learning curves follow beside the reward."""
        if not speaker.exact:
            return {}
        if speaker.cues is not None and all(game is games[0] for game in games):
            return {name: values[slots] for name, values in plane_position(games[0], speaker.tables).items()}
        episode: Any = episode_of(games[0])

        def position(slot: int, policy: Any) -> dict[str, np.ndarray]:
            return plane_position(games[slot], episode.as_player(policy, episode.roles[0], games[slot]).table())

        return as_columns(for_each_run(position, [speaker], slots, alike=True))


@dataclass(frozen=True, kw_only=True)
class BatchedReferencePair(BatchedPair, StepwiseReferencePair):
    """Its agents are told the sizes of a context."""


class RunsRelabeling:
    """A `Relabeling` for each run of one role, on arrays that start with the runs."""

    def __init__(self, runs: Sequence[Relabeling]) -> None:
        self._places = np.stack([run.places for run in runs])
        self._words = np.stack([run.actions[0][1] for run in runs]) if runs[0].actions else None
        """(runs, words) has the game's word for each of a speaker's own."""

    def observation(self, observations: np.ndarray) -> np.ndarray:
        return np.take_along_axis(observations, self._places[:, None] if observations.ndim > 2 else self._places, -1)

    def action(self, actions: Any, observations: np.ndarray) -> Any:
        if self._words is None:
            return actions
        if (own := to_numpy(actions)).shape == self._words.shape:  # The continuous channel has an entry for each word.
            return np.take_along_axis(own, self._words.argsort(1), 1)
        n_runs, n_words = self._words.shape
        return self._words[np.arange(n_runs), choices(own, n_words, "speaker", n_runs, None)]

    def probabilities(self, probabilities: Any, observations: np.ndarray) -> Any:
        if self._words is None or (own := to_numpy(probabilities)).shape[::2] != self._words.shape or own.ndim != 3:
            return probabilities
        return np.take_along_axis(own, self._words.argsort(1)[:, None], -1)


def _play(rules: Any, roles: tuple[Any, Any], pair: tuple[Any, Any], rounds: Any) -> np.ndarray:
    """Play a round of every run, and return the (runs,) rewards."""
    (speaking, listening), (speaker, listener), n_runs = roles, pair, len(rounds.target)
    seen = speaking.observe(rounds)
    said = speaker.act(seen)
    heard = listening.observe(speaking.game.transmit(rounds, speaking.decode_many(said, n_runs)))
    guessed = listener.act(heard)
    rewards = rules.pay(rounds, listening.decode_many(guessed, n_runs))
    speaker.learn(seen, said, rewards.astype(float), {})
    listener.learn(heard, guessed, rewards.astype(float), {})
    for agent in pair:
        if hasattr(agent, "end_episode"):
            agent.end_episode()
    return rewards


def _rules(games: list[Any]) -> Any:
    """What pays a round of each run. One task describes them all, so their instances must be observed alike."""
    if all(game is games[0] for game in games):
        return games[0]
    if games[0].overrides(SignalingGame, "transmit") and games[0].overrides(ReferenceGame, "transmit"):
        raise Unsuited("this game has a channel of its own for each seed, so batched = True cannot play it")
    for name in ("features", "n_words", "channel", "channel_noise", "perception_noise"):
        if not all(np.array_equal(getattr(game, name), getattr(games[0], name)) for game in games):
            raise Unsuited(f"this game's {name} differs between seeds, so batched = True cannot play it")
    return InTurn(games)
