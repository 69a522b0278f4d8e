"""Exemplar learners (Spike, Stadler, Kirby and Smith 2013): their settings, and one of them in a seat."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.baselines.draws import generators
from lewisgym.baselines.naming import learner
from lewisgym.baselines.naming.fused import simulate
from lewisgym.baselines.naming.learner import Rules
from lewisgym.baselines.naming.outcomes import naming_outcomes
from lewisgym.baselines.naming.tasks import NamingTask
from lewisgym.baselines.trainer import Block, Outcome, Trainer
from lewisgym.games.naming import NamingGame
from lewisgym.games.population import HEARS, NEWCOMER, SPEAKS
from lewisgym.jit import compiled

UNLIMITED = 2**62
WORK_PER_CALL = 10**9
"""Interactions × signals. Compiled code can neither report progress nor be interrupted."""
CELLS_PER_CALL = 2**17


@dataclass(frozen=True, kw_only=True)
class Exemplar(Trainer):
    choice: str = "stochastic"
    """In proportion to the weights, or "wta" for one of the largest."""
    production: str = "direct"
    """Or "obverter": signals are weighted by how the speaker itself would understand them."""
    reception: str = "direct"
    """Or "obverter", the mirror image."""
    inhibit_homonyms: bool | None = None
    """By default True, except under reinforcement."""
    inhibit_synonyms: bool = False
    inhibition: str = "minimal"
    """Deletes one rival exemplar; "maximal" deletes one of each kind."""
    memory: int | None = None
    """Past this many exemplars, storing one deletes one."""
    punish: bool = False
    """Negative reinforcement."""
    update_speaker: bool = False
    rule: str | None = None
    """"reinforcement" stores successes, and "observation" every interaction. By default the first under
    feedback="success", and otherwise the second."""

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "reinforcement": {"rule": "reinforcement"},
        "feedback": {"rule": "observation", "choice": "wta", "inhibit_synonyms": True, "update_speaker": True},
        "observation": {"rule": "observation", "choice": "wta", "inhibit_synonyms": True, "inhibition": "maximal"},
        "obverter": {"rule": "observation", "choice": "wta", "production": "obverter", "inhibit_homonyms": False},
    }
    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1024}

    def __post_init__(self) -> None:
        checks.one_of("choice", self.choice, ("stochastic", "wta"))
        checks.one_of("inhibition", self.inhibition, ("minimal", "maximal"))
        for name in ("production", "reception"):
            checks.one_of(name, getattr(self, name), ("direct", "obverter"))
        for name in ("inhibit_synonyms", "punish", "update_speaker"):
            checks.flag(name, getattr(self, name))
        if self.inhibit_homonyms is not None:
            checks.flag("inhibit_homonyms", self.inhibit_homonyms)
        if self.memory is not None:
            checks.whole("memory", self.memory, high=10**9)
        if self.rule is not None:
            checks.one_of("rule", self.rule, ("reinforcement", "observation"))
        if self.production == self.reception == "obverter":
            raise ValueError("production and reception cannot both be 'obverter', as each is defined by the other")

    def rules(self, feedback: str) -> Rules:
        """What these settings mean under a game's feedback. Refuses those that need what it does not show."""
        reinforcement = feedback == "success" if self.rule is None else self.rule == "reinforcement"
        if feedback == ("observation" if reinforcement else "success"):
            hidden = "outcome" if reinforcement else "meaning"
            raise ValueError(f"rule={self.rule!r} needs the {hidden}, which feedback={feedback!r} does not show")
        if self.punish and not reinforcement:
            raise ValueError("punish is negative reinforcement, and needs feedback='success' or rule='reinforcement'")
        if self.update_speaker and feedback == "observation":
            raise ValueError("update_speaker needs the outcome, which feedback='observation' does not show")
        return Rules(
            reinforcement,
            self.choice == "wta",
            self.production == "obverter",
            self.reception == "obverter",
            not reinforcement if self.inhibit_homonyms is None else bool(self.inhibit_homonyms),
            bool(self.inhibit_synonyms),
            self.inhibition == "maximal",
            int(self.memory or UNLIMITED),
            bool(self.punish),
            bool(self.update_speaker),
        )

    def check(self, game: NamingGame) -> None:
        self.rules(game.feedback)

    def train(self, game: NamingGame, block: Block) -> list[Outcome]:
        rules, rngs = self.rules(game.feedback), generators(block.wanted)
        work = game.horizon * game.interactions_per_step * game.n_signals
        size = max(min(WORK_PER_CALL // work, CELLS_PER_CALL // (game.n_agents * game.n_meanings * game.n_signals)), 1)
        outcomes: list[Outcome] = []
        for start in range(0, len(rngs), size):
            outcomes += naming_outcomes(game, simulate(game, rules, rngs[start : start + size]))
            block.report(len(outcomes) / len(rngs))
        return outcomes


class ExemplarAgent:
    """One exemplar learner, with the methods of an outside agent and the arguments of `Exemplar`."""

    def __init__(self, task: NamingTask, seed: int, preset: str | None = None, **settings: Any) -> None:
        checks.keywords("exemplar", Exemplar, settings, ["preset"])
        if preset is not None:
            settings = Exemplar.presets[checks.one_of("preset", preset, Exemplar.presets)] | settings
        self._rules = Exemplar(**settings).rules(task.feedback)
        self._n_meanings, self._n_signals = task.n_meanings, task.n_signals
        self._table = learner.starting_table(task.n_meanings, task.n_signals, self._rules)
        self._rng, self._weights = generators([seed])[0], np.zeros(max(self._table.shape))

    @property
    def counts(self) -> np.ndarray:
        """(meanings, signals) a copy of n(m, s)."""
        return self._table[:-1, :-1].copy()

    def act(self, observation: np.ndarray) -> int:
        if observation[NEWCOMER]:
            self._table = learner.starting_table(self._n_meanings, self._n_signals, self._rules)
        if not (observation[SPEAKS] or observation[HEARS]):
            return 0
        return _act(self._table, *self._read(observation), self._rules, self._rng, self._weights)

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        if observation[SPEAKS] or observation[HEARS]:
            shown = int(info["meaning"]), int(info["success"])
            _learn(self._table, *self._read(observation), int(action), *shown, self._rules, self._rng)

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        rows = _answers(self._table, self._rules, self._weights)
        return rows[np.asarray(observations).argmax(-1).clip(max=len(rows) - 1)]

    def _read(self, observation: np.ndarray) -> tuple[bool, int]:
        """Whether it speaks, and the meaning or the signal."""
        cue = int(observation.argmax())
        return (True, cue) if cue < self._n_meanings else (False, cue - self._n_meanings)


def _answers(table: np.ndarray, rules: Rules, weights: np.ndarray) -> np.ndarray:
    """(meanings + signals, actions) the probabilities for each cue."""
    n_meanings, n_signals = table.shape[0] - 1, table.shape[1] - 1
    policy, rows = np.empty((2, n_meanings, n_signals)), np.zeros((n_meanings + n_signals, len(weights) - 1))
    _write_policy(table, rules, policy.reshape(2, -1), weights)
    rows[:n_meanings, :n_signals], rows[n_meanings:, :n_meanings] = policy[0], policy[1].T
    return rows


@compiled
def _write_policy(table: np.ndarray, rules: Rules, policy: np.ndarray, weights: np.ndarray) -> None:
    learner.write_policy(table, rules, policy, weights)


@compiled
def _act(table: np.ndarray, speaks: bool, cue: int, rules: Rules, rng: np.ndarray, weights: np.ndarray) -> int:
    return learner.speak(table, cue, rules, rng, weights) if speaks else learner.hear(table, cue, rules, rng, weights)


@compiled
def _learn(
    table: np.ndarray, speaks: bool, cue: int, action: int, meaning: int, success: int, rules: Rules, rng: np.ndarray
) -> None:
    if speaks:
        learner.speaker_learns(table, cue, action % (table.shape[1] - 1), success == 1, rules, rng)
        return
    guess = action % (table.shape[0] - 1)
    if success == 1:
        meaning = guess
    if meaning >= 0 or rules.reinforcement:
        learner.hearer_learns(table, meaning, cue, guess, rules, rng)
