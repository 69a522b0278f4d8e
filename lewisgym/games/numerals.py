"""Naming the numbers from 1 up (Carlsson, Dubhashi and Johansson 2021)."""

from typing import Any, ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.arrays import softmax
from lewisgym.datasets.labels import aligned, is_labeled
from lewisgym.datasets.numerals import MAX_NUMBERS, human_numerals
from lewisgym.games.members import with_populations
from lewisgym.games.signaling import SignalingGame

POWER = 2.02
"""Xu, Liu and Regier's (2020) fit to how often English uses each numeral."""
WEBER_FRACTION = 0.31


@with_populations
def numerals(
    n_numbers: int = 20,
    n_words: int = 10,
    need: Any = "power_law",
    reward: str = "exponential",
    meanings: Any = None,
    attested: Any = None,
) -> "NumeralGame":
    """A speaker names a number n from 1 to N; a listener guesses a number g; both are paid for coming close.

    Args:
        n_numbers: N. Meaning and action i stand for the number i + 1.
        n_words: The size of the vocabulary.
        need: "power_law" for p(n) ∝ n^-2.02; "capacity" for the mean of the needs under which each exact
            human system carries the most; "uniform"; or N weights.
        reward: "linear" 1 - |n - g| / N, "inverse" 1 / (1 + |n - g|), or "exponential" exp(-|n - g|).
        meanings: Adds the information-bottleneck scores. "weber" lets n stand for Normal(n, 0.31 n) on the
            numbers; or give (N, any) distributions.
        attested: Human languages to set the agents beside, as in `Lewis-v0`.

    A pandas table or a dict is aligned by its labels, which are the numbers 1 to N.
    """
    n = checks.whole("n_numbers", n_numbers, high=MAX_NUMBERS)
    numbers = np.arange(1.0, n + 1)
    distance = abs(numbers[:, None] - numbers)
    payoffs = {"linear": 1 - distance / n, "inverse": 1 / (1 + distance), "exponential": np.exp(-distance)}
    if isinstance(need, str):
        needs = {"power_law": numbers**-POWER, "capacity": _capacity_need(n), "uniform": np.ones(n)}
        need = needs[checks.one_of("need", need, needs)]
    if isinstance(meanings, str):
        checks.one_of("meanings", meanings, ("weber",))
        meanings = softmax(weber_log_density(n))
    meanings = by_number("meanings", meanings)
    return NumeralGame(
        need=checks.distributions("need", by_number("need", need), (n,)),
        payoff=payoffs[checks.one_of("reward", reward, payoffs)],
        features=np.column_stack([numbers, np.eye(n)]),
        n_words=n_words,
        meanings=None if meanings is None else checks.distributions("meanings", meanings, (n, None)),
        attested=attested,
    )


class NumeralGame(SignalingGame):
    """Meanings are the numbers from 1 up. The features are the number itself, and then its one-hot code.

    From the scaled number alone a policy gradient cannot tell 1 from 2 before its listener stops listening.
    """

    pictures = "experiments.pictures.numerals:PICTURES"
    published_units = True
    # Most targets are 1, so without more exploration the listener stops listening before the speaker says anything.
    sb3_defaults: ClassVar[dict[str, Any]] = {"PPO": {"learning_rate": 1e-2, "ent_coef": 0.07}}
    measures = ("metrics.numerals:numeral_scores",)

    def label(self, meaning: int) -> str:
        return str(meaning + 1)

    @property
    def palette(self) -> np.ndarray:
        """From light for 1 to dark for the largest number."""
        return np.linspace([0.99, 0.85, 0.35], [0.15, 0.1, 0.45], self.n_meanings)


def weber_log_density(n_numbers: int) -> np.ndarray:
    """(centers, numbers) log Normal(n; μ, 0.31 μ), up to a constant."""
    numbers = np.arange(1.0, n_numbers + 1)
    spread = WEBER_FRACTION * numbers[:, None]
    return -(((numbers - numbers[:, None]) / spread) ** 2) / 2 - np.log(spread)


def by_number(name: str, table: Any) -> Any:
    """A table whose rows are named by the numbers from 1 up, in their order. A bare array stays as it is."""
    return aligned(name, table, range(1, len(table) + 1), row="the number {}") if is_labeled(table) else table


def _capacity_need(n_numbers: int) -> np.ndarray:
    """An exact system carries the most when its terms are equally likely."""
    systems = [system for system in human_numerals(n_numbers).values() if system.exact]
    return np.mean([1 / (each.terms * np.bincount(each.words)[each.words]) for each in systems], axis=0)
