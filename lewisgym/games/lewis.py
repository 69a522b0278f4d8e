"""Lewis's signaling game, which a user's own tables turn into any domain."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.datasets.labels import aligned, aligned_square, keys, labels_of
from lewisgym.games.members import with_populations
from lewisgym.games.signaling import MAX_MEANINGS, SignalingGame

States = tuple[Hashable, ...]


@with_populations
def lewis(
    n_states: int | None = None,
    n_words: int = 3,
    need: Any = None,
    payoff: Any = None,
    features: Any = None,
    meanings: Any = None,
    attested: Any = None,
) -> "LewisGame":
    """A speaker sees a state and sends a word; a listener hears it and guesses the state.

    Args:
        n_states: The number of states: that of the tables given, and 3 with none.
        n_words: The size of the vocabulary.
        need: (states,) how often each state is the target; weights are normalized. Uniform by default.
        payoff: (states, states) the reward by target and guess. By default 1 for a match and 0 otherwise.
        features: (states, features) or (states,) what the speaker sees. One-hot by default.
        meanings: (states, any) the distribution over the world that each state stands for. Adds the
            information-bottleneck scores.
        attested: Human languages to set the agents beside: a file or DataFrame of `meaning`, `term` and `language`,
            or a dict of named speakers. Adds the score `human_likeness`.

    The first pandas table or dict with an index of its own names the states and fixes their order. Any other with
    names, here or later as a speaker, is aligned by them. Bare arrays are matched by position.
    """
    if isinstance(need, str):
        if need != "uniform":
            raise ValueError(f"need must be 'uniform' or a weight for each state, not {need!r}")
        need = None
    given = {"need": need, "payoff": payoff, "features": features, "meanings": meanings}
    named = [names for table in given.values() if (names := labels_of(table))]
    states = named[0] if named else None
    orders = {tuple(keys(names)) for names in named}
    if len(orders) > 1 and any(labels_of(table) is None and table is not None for table in given.values()):
        raise ValueError("the named tables list the states in different orders, so the bare ones' order is unclear")
    tables = {}
    for name, table in given.items():
        if table is not None:
            labels = states or range(len(table) if hasattr(table, "iloc") else 0)
            tables[name] = checks.table(name, (aligned_square if name == "payoff" else aligned)(name, table, labels))
    if n_states is None:
        lengths = {name: len(table) for name, table in tables.items() if table.ndim}
        if len(set(lengths.values())) > 1:
            found = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
            raise ValueError(f"the tables must have a row for each state, but {found}")
        n_states = next(iter(lengths.values()), 3)
    n = checks.whole("n_states", n_states, high=MAX_MEANINGS)

    return LewisGame(
        need=checks.distributions("need", tables.get("need", np.ones(n)), (n,)),
        payoff=tables.get("payoff", np.eye(n)),
        features=tables.get("features", np.eye(n)),
        n_words=n_words,
        meanings=None if meanings is None else checks.distributions("meanings", tables["meanings"], (n, None)),
        states=states,
        attested=attested,
    )


@dataclass(frozen=True, eq=False, repr=False)
class LewisGame(SignalingGame):
    """A signaling game whose meanings may have names."""

    states: States | None = None
    """The states' names, if the tables had any."""

    def align(self, name: str, table: Any, optional: Any = False) -> Any:
        return aligned(name, table, self.states or range(self.n_meanings), optional)

    def label(self, meaning: int) -> str:
        return str(self.states[meaning] if self.states else meaning)
