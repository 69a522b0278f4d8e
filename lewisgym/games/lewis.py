"""Lewis's signaling game, which a user's own tables turn into any domain."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.games.signaling import MAX_MEANINGS, SignalingGame

States = tuple[Hashable, ...]


def lewis(
    n_states: int | None = None,
    n_words: int = 3,
    need: Any = None,
    payoff: Any = None,
    features: Any = None,
    meanings: Any = None,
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

    The first pandas table or dict with an index of its own names the states and fixes their order. Any other with
    names, here or later as a speaker, is aligned by them. Bare arrays are matched by position.
    """
    if isinstance(need, str):
        if need != "uniform":
            raise ValueError(f"need must be 'uniform' or a weight for each state, not {need!r}")
        need = None
    given = {"need": need, "payoff": payoff, "features": features, "meanings": meanings}
    named = [names for table in given.values() if (names := _names(table))]
    states = named[0] if named else None
    if named and any(_names(table) is None and table is not None for table in given.values()) and len(set(named)) > 1:
        raise ValueError("the named tables list the states in different orders, so the bare ones' order is unclear")
    if hasattr(payoff, "columns") and payoff.shape[0] == payoff.shape[1]:
        given["payoff"] = _square(payoff, states)
    tables = {
        name: checks.table(name, _aligned(name, table, states)) for name, table in given.items() if table is not None
    }
    if n_states is None:
        n_states = next((len(table) for table in tables.values() if table.ndim), 3)
    n = checks.whole("n_states", n_states, high=MAX_MEANINGS)

    features = tables.get("features", np.eye(n))
    return LewisGame(
        need=checks.distributions("need", tables.get("need", np.ones(n)), (n,)),
        payoff=checks.table("payoff", tables.get("payoff", np.eye(n)), (n, n)),
        features=checks.table("features", features[:, None] if features.ndim == 1 else features, (n, None)),
        n_words=n_words,
        meanings=None if meanings is None else checks.distributions("meanings", tables["meanings"], (n, None)),
        states=states,
    )


@dataclass(frozen=True, eq=False, repr=False)
class LewisGame(SignalingGame):
    states: States | None = None
    """The states' names, if the tables had any."""

    def align(self, name: str, table: Any) -> Any:
        return _aligned(name, table, self.states)

    def label(self, meaning: int) -> str:
        return str(self.states[meaning] if self.states else meaning)


def _square(payoff: Any, states: States | None) -> Any:
    """A payoff whose columns are in the order that its rows will have. An axis without names follows the other."""
    wanted = {str(state): state for state in states or range(len(payoff))}
    named = [
        [wanted[str(name)] for name in axis] if set(map(str, axis)) == set(wanted) else None
        for axis in (payoff.index, payoff.columns)
    ]
    rows = named[0] or (_names(payoff) is None and named[1])
    if not rows:
        return payoff
    return payoff.set_axis(rows).set_axis(named[1] or rows, axis=1)[list(wanted.values())]


def _names(table: Any) -> States | None:
    """A table's own names for its rows. Pandas's default numbering names nothing."""
    names = tuple(table) if isinstance(table, Mapping) else tuple(table.index) if hasattr(table, "iloc") else None
    return None if names is None or (hasattr(table, "iloc") and names == tuple(range(len(names)))) else names


def _aligned(name: str, table: Any, states: States | None) -> Any:
    """The table's rows in the order of `states`. In a game without names, rows may be named by their numbers."""
    names = _names(table)
    if names is None:
        numbered = hasattr(table, "iloc") and states and set(states) == set(table.index)
        return table.loc[list(states or ())] if numbered else table
    if states is None:
        states = tuple(range(len(names))) if set(names) == set(range(len(names))) else names
    if len(set(names)) < len(names):
        raise ValueError(f"{name} has more than one row for {checks.shown(max(names, key=names.count))}")
    if missing := set(states) - set(names):
        raise ValueError(f"{name} has no row for the state {checks.shown(min(missing, key=states.index))}")
    if len(names) > len(states):
        raise ValueError(f"{name} has a row for {checks.shown((set(names) - set(states)).pop())}, which is no state")
    return [table[state] for state in states] if isinstance(table, Mapping) else table.loc[list(states)]
