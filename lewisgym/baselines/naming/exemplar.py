"""Exemplar learners (Spike, Stadler, Kirby and Smith 2013)."""

import inspect
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerated
from lewisgym.baselines.naming.tasks import NamingTask
from lewisgym.baselines.trainer import Unsuited
from lewisgym.baselines.urns import draw_from
from lewisgym.games.population import HEARS, NEWCOMER, SPEAKS


@accelerated("kernels.exemplar:train")
class ExemplarAgent:
    """Speaks and hears from `counts`, (meanings, signals): how many exemplars of each pair it has stored.

    Each setting below is a keyword argument. A subclass may change its default, or annotate settings of its own.
    """

    rule: str | None = None
    """The hearer stores successes ("reinforcement") or all ("observation"); by default all that it is shown."""
    choice: str = "stochastic"
    """Choices are in proportion to the weights, or with "wta" among the largest."""
    production: str = "direct"
    """With "obverter", signals are weighted by how the speaker itself would understand them."""
    reception: str = "direct"
    """With "obverter", meanings are weighted by how the hearer itself would express them."""
    inhibit_homonyms: bool | None = None
    """Homonyms are inhibited by default, except under reinforcement."""
    inhibit_synonyms: bool = False
    inhibition: str = "minimal"
    """Inhibition deletes one rival exemplar, or with "maximal" one of each kind."""
    memory: int | None = None
    """Past this many exemplars, storing one deletes one."""
    punish: bool = False
    """A failure deletes an exemplar of the pair that was used."""
    update_speaker: bool = False

    presets: ClassVar[dict[str, dict[str, Any]]] = {
        "reinforcement": {"rule": "reinforcement"},
        "feedback": {"rule": "observation", "choice": "wta", "inhibit_synonyms": True, "update_speaker": True},
        "observation": {"rule": "observation", "choice": "wta", "inhibit_synonyms": True, "inhibition": "maximal"},
        "obverter": {"rule": "observation", "choice": "wta", "production": "obverter", "inhibit_homonyms": False},
    }

    def __init__(self, task: NamingTask, seed: int, preset: str | None = None, **settings: Any) -> None:
        if not isinstance(task, NamingTask):
            raise Unsuited("ExemplarAgent plays only Naming-v0")
        self.task, self.rng = task, np.random.default_rng(seed)
        self._configure(preset, settings)
        self.counts = self.starting_counts()

    def starting_counts(self) -> np.ndarray:
        """Return the (meanings, signals) counts of a newcomer."""
        return np.full((self.task.n_meanings, self.task.n_signals), int(self.rule == "reinforcement"))

    def chances(self, weights: np.ndarray) -> np.ndarray:
        """Turn (..., options) weights into probabilities. Where all are zero, the options are equally likely."""
        largest = weights.max(-1, keepdims=True)
        weights = weights == largest if self.choice == "wta" else weights + (largest == 0)
        return weights / weights.sum(-1, keepdims=True)

    def speaking(self, meanings: Any) -> np.ndarray:
        """Return P(signal | meaning), (..., signals), for one meaning or an array of them."""
        weights = self.chances(self.counts.T).T if self.production == "obverter" else self.counts
        return self.chances(weights[meanings])

    def hearing(self, signals: Any) -> np.ndarray:
        """Return R(meaning | signal), (..., meanings), for one signal or an array of them."""
        weights = self.chances(self.counts) if self.reception == "obverter" else self.counts
        return self.chances(weights.T[signals])

    def store(self, meaning: int, signal: int) -> None:
        """Add an exemplar, inhibit its rivals, and keep within the memory."""
        self.counts[meaning, signal] += 1
        if self.inhibit_homonyms:
            self.inhibit(self.counts[:, signal], meaning)
        if self.inhibit_synonyms:
            self.inhibit(self.counts[meaning], signal)
        if self.memory is not None and self.counts.sum() > self.memory:
            self.forget()

    def inhibit(self, counts: np.ndarray, stored: int) -> None:
        """Delete, in place, from the entries of one row or column of the counts other than the one `stored`."""
        rivals = counts.copy()
        rivals[stored] = 0
        losers = slice(None) if self.inhibition == "maximal" else draw_from(rivals, self.rng)
        counts[losers] -= rivals[losers] > 0

    def forget(self) -> None:
        """Delete a random exemplar."""
        meaning = draw_from(self.counts.sum(1), self.rng)
        self.counts[meaning, draw_from(self.counts[meaning], self.rng)] -= 1

    def act(self, observation: np.ndarray) -> int:
        if observation[NEWCOMER]:
            self.counts = self.starting_counts()
        cue = observation.argmax()
        if observation[SPEAKS]:
            return draw_from(self.speaking(cue), self.rng)
        return draw_from(self.hearing(cue - self.task.n_meanings), self.rng) if observation[HEARS] else 0

    def learn(self, observation: np.ndarray, action: int, reward: float, info: dict[str, Any]) -> None:
        cue, (n_meanings, n_signals) = int(observation.argmax()), self.counts.shape
        if observation[HEARS]:
            meaning, signal = action % n_meanings, cue - n_meanings
        elif observation[SPEAKS] and self.update_speaker:
            meaning, signal = cue, action % n_signals
        else:
            return
        if self.rule == "observation" and info["meaning"] >= 0:
            self.store(int(info["meaning"]), signal)
        elif info["success"] == 1:
            self.store(meaning, signal)
        elif self.punish and self.counts[meaning, signal] > 0:
            self.counts[meaning, signal] -= 1

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        """Return the (observations, actions) chances of what `act` does."""
        m, s = self.counts.shape
        by_cue = np.zeros((m + s, max(m, s)))
        by_cue[:m, :s], by_cue[m:, :m] = self.speaking(np.arange(m)), self.hearing(np.arange(s))
        return by_cue.take(np.argmax(observations, -1), axis=0, mode="clip")

    @classmethod
    def defaults(cls, preset: str | None = None) -> dict[str, Any]:
        """Return the value of each setting, under a preset if one is named."""
        hints = {name: hint for each in cls.__mro__[::-1] for name, hint in inspect.get_annotations(each).items()}
        own = {name: getattr(cls, name) for name in hints if hasattr(cls, name) and "ClassVar" not in str(hints[name])}
        return own if preset is None else own | cls.presets[checks.one_of("preset", preset, cls.presets)]

    def _configure(self, preset: str | None, settings: dict[str, Any]) -> None:
        defaults = self.defaults(preset)
        for name in settings.keys() - defaults.keys():
            raise TypeError(checks.unknown("exemplar argument", name, [*defaults, "preset"]))
        vars(self).update(defaults | settings)
        feedback = self.task.feedback
        if self.rule is None:
            self.rule = "reinforcement" if feedback == "success" else "observation"
        if self.inhibit_homonyms is None:
            self.inhibit_homonyms = self.rule == "observation"

        checks.one_of("rule", self.rule, ("reinforcement", "observation"))
        checks.one_of("choice", self.choice, ("stochastic", "wta"))
        checks.one_of("inhibition", self.inhibition, ("minimal", "maximal"))
        for name in ("production", "reception"):
            checks.one_of(name, getattr(self, name), ("direct", "obverter"))
        for name in ("inhibit_homonyms", "inhibit_synonyms", "punish", "update_speaker"):
            setattr(self, name, checks.flag(name, getattr(self, name)))
        if self.memory is not None:
            self.memory = checks.whole("memory", self.memory, high=10**9)
        if self.production == self.reception == "obverter":
            raise ValueError("production and reception cannot both be 'obverter', as each is defined by the other")
        if (self.rule, feedback) in (("reinforcement", "observation"), ("observation", "success")):
            hidden = "outcome" if feedback == "observation" else "meaning"
            raise ValueError(f"rule={self.rule!r} needs the {hidden}, which feedback={feedback!r} does not show")
        if self.punish and self.rule != "reinforcement":
            raise ValueError("punish is negative reinforcement, and needs feedback='success' or rule='reinforcement'")
        if self.update_speaker and feedback == "observation":
            raise ValueError("update_speaker needs the outcome, which feedback='observation' does not show")
