"""Lewis's signaling game, which a user's own tables turn into any domain."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.games.signaling import MAX_MEANINGS, SignalingGame


def lewis(
    n_states: int | None = None,
    n_words: int = 3,
    need: Any = None,
    payoff: Any = None,
    features: Any = None,
    meanings: Any = None,
) -> SignalingGame:
    """A speaker sees a state and sends a word; a listener hears it and guesses the state.

    Args:
        n_states: The number of states: that of the tables given, and 3 with none.
        n_words: The size of the vocabulary.
        need: (states,) how often each state is the target; weights are normalized. Uniform by default.
        payoff: (states, states) the reward by target and guess. By default 1 for a match and 0 otherwise.
        features: (states, features) or (states,) what the speaker sees. One-hot by default.
        meanings: (states, any) the distribution over the world that each state stands for. Adds the
            information-bottleneck scores.

    Tables are matched by position. Those from pandas must list the states in the same order.
    """
    given = {"need": need, "payoff": payoff, "features": features, "meanings": meanings}
    if isinstance(need, str):
        checks.one_of("need", need, ("uniform",))
        given["need"] = None
    _check_labels(given)
    tables = {name: checks.table(name, value) for name, value in given.items() if value is not None}
    if n_states is None:
        n_states = next((len(table) for table in tables.values() if table.ndim), 3)
    n = checks.whole("n_states", n_states, high=MAX_MEANINGS)

    features = tables.get("features", np.eye(n))
    return SignalingGame(
        need=checks.distributions("need", tables.get("need", np.ones(n)), (n,)),
        payoff=checks.table("payoff", tables.get("payoff", np.eye(n)), (n, n)),
        features=checks.table("features", features[:, None] if features.ndim == 1 else features, (n, None)),
        n_words=n_words,
        meanings=None if meanings is None else checks.distributions("meanings", meanings, (n, None)),
    )


def _check_labels(tables: dict[str, Any]) -> None:
    """Refuse pandas tables that list the same states in different orders."""
    orders = {name: list(table.index) for name, table in tables.items() if hasattr(table, "iloc")}
    if hasattr(tables["payoff"], "columns"):
        orders["the columns of payoff"] = list(tables["payoff"].columns)
    first_with: dict[frozenset[Any], str] = {}
    for name, order in orders.items():
        other = first_with.setdefault(frozenset(order), name)
        if order != orders[other]:
            raise ValueError(f"{other} and {name} list the states in different orders; reindex one of them")
