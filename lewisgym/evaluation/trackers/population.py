"""Scoring a population while it plays."""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.evaluation.agents import check_probabilities
from lewisgym.evaluation.isolation import isolated
from lewisgym.games.actions import choice
from lewisgym.games.naming import ROUNDING, NamingGame
from lewisgym.games.population import HEARS, SPEAKS
from lewisgym.metrics.population import homonymy, synonymy

ROUNDS_PER_AGENT_AND_MEANING = 20
"""This sets the default window."""
LARGEST_WINDOW = 10**7
REFRESHES_PER_WINDOW = 4
SAMPLES_PER_CUE = 200


def policy_of(agent: Any, game: NamingGame) -> np.ndarray:
    """Return how an agent speaks and hears, (2, meanings, signals): from `probabilities`, or by sampling a copy."""
    m, s = game.n_meanings, game.n_signals
    cues, n_actions = _cues(m, s), max(m, s)
    if hasattr(agent, "probabilities"):
        answers = agent.probabilities(cues.copy())
    else:
        with isolated(agent) as twin:
            acts = [[choice(twin.act(cue.copy()), n_actions, "agent") for _ in range(SAMPLES_PER_CUE)] for cue in cues]
        answers = [np.bincount(actions, minlength=n_actions) for actions in acts]
    rows = checks.distributions("the agent's probabilities", answers, (m + s, n_actions))
    return np.array([_wrapped(rows[:m], s), _wrapped(rows[m:], m).T])


@functools.lru_cache(maxsize=1)
def _cues(n_meanings: int, n_signals: int) -> np.ndarray:
    """Return the speaker's observation of each meaning, and then the hearer's of each signal."""
    cues = np.eye(n_meanings + n_signals, n_meanings + n_signals + 4, dtype=np.float32)
    cues[:n_meanings, SPEAKS] = cues[n_meanings:, HEARS] = 1
    return cues


def _wrapped(rows: np.ndarray, n: int) -> np.ndarray:
    return rows if rows.shape[1] == n else rows @ (np.arange(rows.shape[1])[:, None] % n == np.arange(n))


class PopulationTracker(ABC):
    """The scores of the current run. `latest` is refreshed four times a window, at convergence, and at the end."""

    names: tuple[str, ...] = ("converged_at", "success", "homonymy", "synonymy")

    def __init__(self, episode: Any, window: int | None) -> None:
        self._episode, self._game = episode, episode.game
        if window is None:
            window = min(ROUNDS_PER_AGENT_AND_MEANING * self._game.n_agents * episode.n_meanings, LARGEST_WINDOW)
        self.window = checks.whole("window", window, high=LARGEST_WINDOW)
        self.begin()

    def begin(self) -> None:
        self._noted = self._episode.interactions
        self._due = self._noted + 1
        self.converged_at = math.nan
        self.latest = dict.fromkeys(self.names, math.nan)

    def update(self) -> None:
        episode, waiting = self._episode, math.isnan(self.converged_at)
        finished, self._noted = self._noted != episode.interactions, episode.interactions
        self._note(finished)
        if (
            self._noted >= self._due
            or (finished and episode.turn is None)
            or (waiting and not math.isnan(self.converged_at))
        ):
            self._due = self._noted + max(self.window // REFRESHES_PER_WINDOW, 1)
            self.latest = self.scores() or self.latest

    def _naming_scores(self, success: float, speech: np.ndarray) -> dict[str, float]:
        """`speech` is (meanings, signals), in proportion to how often a meaning gets a signal."""
        speech = speech.clip(0)[speech.any(1)]
        speech = (speech / speech.sum(1, keepdims=True))[None]
        return dict(
            zip(self.names, map(float, (self.converged_at, success, homonymy(speech), synonymy(speech))), strict=True)
        )

    @abstractmethod
    def _note(self, finished: bool) -> None:
        """Follow a step of the environment, which may have finished an interaction."""

    @abstractmethod
    def scores(self) -> dict[str, Any]: ...


class PlayedTracker(PopulationTracker):
    """Estimates from the last `window` interactions.

    `converged_at` is the last step before the first window whose share of successes reaches the threshold.
    A newcomer stands for a member only once it has met the meaning, or on its last turn; other turns are left out.
    """

    def begin(self) -> None:
        super().begin()
        self._cells, self._steps = np.zeros(self.window, np.int32), np.ones(self.window, np.int64)
        self._hits = bytearray(self.window)
        self._count = self._successes = 0
        self._met: set[int] = set()

    def _note(self, finished: bool) -> None:
        if not finished:
            return
        meaning, signal, guess = self._episode.last[-3:]
        if self._episode.at_end_of_step:
            self._met.clear()
        elif meaning not in self._met:
            self._met.add(meaning)
            return
        slot, self._count = self._count % self.window, self._count + 1
        self._successes += (guess == meaning) - self._hits[slot]
        reached = self._count >= self.window and self._successes / self.window >= self._game.threshold
        if reached and math.isnan(self.converged_at):
            self.converged_at = float(max(self._steps[slot], 1))
        self._cells[slot], self._hits[slot] = meaning * self._game.n_signals + signal, guess == meaning
        self._steps[slot] = self._episode.steps

    def scores(self) -> dict[str, Any]:
        cells, game = self._cells[: self._count], self._game
        if not len(cells):
            return {}
        counts = np.bincount(cells, minlength=game.n_meanings * game.n_signals)
        return self._naming_scores(self._successes / len(cells), counts.reshape(game.n_meanings, -1))


class ExactTracker(PopulationTracker):
    """Exact scores, from the agents' own probabilities. Only those who have played are asked again."""

    def __init__(self, episode: Any, window: int | None, agents: Mapping[str, Any]) -> None:
        self._agents = agents
        super().__init__(episode, window)

    def begin(self) -> None:
        from lewisgym.solvers import running_accuracy

        super().begin()
        self._accuracy = running_accuracy.running_accuracy(self._game)
        self._replace_policy = running_accuracy.replace_policy
        self._stale, self._checked = set(range(self._game.n_agents)), False

    def _note(self, finished: bool) -> None:
        if finished:
            self._stale.update(self._episode.last[2:4])
        elif self._stale and self._episode.at_end_of_step:
            self._ask()
            self._stale.clear()

    def _ask(self) -> None:
        game, accuracy, steps = self._game, self._accuracy, self._episode.steps
        for place in self._stale:
            accuracy.draft[:] = policy_of(self._agents[f"agent_{game.agent_at(place, steps)}"], game).reshape(2, -1)
            self._replace_policy(accuracy, game.network, place)
        reached = steps and self._episode.at_end_of_step and accuracy.value[0] >= game.threshold - ROUNDING
        if reached and math.isnan(self.converged_at):
            self.converged_at = float(steps)
        # Agents begin alike and at random, so a false claim shows only once they have learned.
        if (reached or self._episode.turn is None) and not self._checked:
            self._checked = True
            for agent in {type(agent): agent for agent in self._agents.values()}.values():
                check_probabilities(agent, _cues(game.n_meanings, game.n_signals))

    def update(self) -> None:
        # Right after an interaction its players have yet to learn, so `latest` waits for the next step.
        if self._noted == self._episode.interactions:
            super().update()
        else:
            self._noted = self._episode.interactions
            self._note(True)
            if self._episode.turn is None:
                self._due = self._noted

    def scores(self) -> dict[str, Any]:
        self._ask()
        accuracy = self._accuracy.value[0]
        speech = self._accuracy.sums[0].reshape(self._game.n_meanings, -1)
        return self._naming_scores(1 if accuracy >= 1 - ROUNDING else max(accuracy, 0), speech)


class InventoryTracker(PopulationTracker):
    """The minimal game's exact scores."""

    names = ("converged_at", "peak_words", "words", "distinct_words", "consensus")

    def _note(self, finished: bool) -> None:
        self.converged_at = self._episode.converged_at

    def scores(self) -> dict[str, Any]:
        episode = self._episode
        if not episode.started:
            return {}
        values = episode.converged_at, episode.peak_words, episode.words, len(episode.holders), episode.consensus()
        return dict(zip(self.names, values, strict=True))
