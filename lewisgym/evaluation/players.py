"""Fixed players, for scoring and as partners: tables, functions, modules, agents and trained SB3 models."""

import functools
from typing import Any, Protocol

import numpy as np

from lewisgym import registry
from lewisgym.arrays import Array, Stream, cumulative, namespace, one_hot, place
from lewisgym.evaluation.policies import Policy, as_probabilities
from lewisgym.games.actions import choices
from lewisgym.games.roles import Role, as_words
from lewisgym.games.signaling import LOGIT_SCALE, SignalingGame

SAMPLES_PER_CUE = 1000
"""How often a player who cannot give probabilities is asked about each meaning or word."""


class Player(Protocol):
    role: Role

    def act(self, cue: Any, stream: Stream) -> Array:
        """A word, vector or guess for each round."""

    def table(self) -> np.ndarray:
        """(cues, choices) the probabilities for each meaning or word, without noise. It leaves no trace."""


def as_player(player: Any, role: type[Role], game: SignalingGame, device: str | None = None) -> Any:
    """A table, a function of observations, a module, an agent or an SB3 model as the `Player` of a role."""
    return registry.entry_point(game.evaluator)(game).player(player, role, device)


class TablePlayer:
    """A player who looks up its probabilities by the meaning or the word."""

    def __init__(self, role: Role, table: np.ndarray) -> None:
        self.role, self._table = role, table

    @functools.cached_property
    def _stacked(self) -> Array:
        """Row r's running sums, raised by r, so that one search serves a batch of different rows."""
        stacked = (cumulative(self._table) + np.arange(len(self._table))[:, None]).ravel()
        return namespace(self.role.game.need).asarray(stacked, device=self.role.device)

    def act(self, cue: Any, stream: Stream) -> Array:
        row = self.role.row(cue)
        xp = namespace(row)
        draws = xp.astype(row, xp.float64) + stream.uniform(len(row))
        return xp.searchsorted(self._stacked, draws, side="right") % self._table.shape[1]

    def table(self) -> np.ndarray:
        return self._table


class PolicyPlayer:
    """A player who is asked about the role's observations."""

    def __init__(self, role: Role, policy: Policy) -> None:
        policy.check(role)
        self.role, self.policy = role, policy

    def act(self, cue: Any, stream: Stream) -> Array:
        outputs, answer = self._ask(self.role.observe(cue))
        if outputs == "logits" and self.role.sends_vectors:
            # On the continuous channel the message is the softmax of the logits themselves.
            return place(np.log(answer + 1e-30) / LOGIT_SCALE, self.role.device)
        return answer if outputs == "actions" else stream.categorical(place(answer, self.role.device))

    def probabilities(self, cue: Any) -> np.ndarray:
        """(rounds, choices) the probabilities in each round. An action counts as certain."""
        outputs, answer = self._ask(self.role.observe(cue))
        return one_hot(as_words(answer), self.role.n_choices, float) if outputs == "actions" else answer

    def table(self) -> np.ndarray:
        with self.policy.isolated() as policy:
            return type(self)(self.role, policy)._table()

    def _table(self) -> np.ndarray:
        outputs, answer = self._ask(self.role.table.copy())
        if outputs != "actions":
            return answer
        table = np.zeros((len(answer), self.role.n_choices))
        for _ in range(SAMPLES_PER_CUE):
            table[np.arange(len(table)), as_words(self._ask(self.role.table.copy())[1])] += 1
        return table / SAMPLES_PER_CUE

    def _ask(self, observations: Array) -> tuple[str, Array]:
        """What the policy's outputs are, and its checked actions or else its (count, choices) probabilities."""
        role, count = self.role, len(observations)
        outputs, answer = self.policy.ask(role, observations)
        if outputs == "actions" and role.sends_vectors:
            # RL libraries clip a network's actions to the space.
            return outputs, role.decode_many(answer.clip(-1, 1) if self.policy.shape else answer, count)
        if outputs == "actions":
            return outputs, choices(answer, role.n_actions, role.name, count, role.device) % role.n_choices
        name = f"the {role.name}'s {outputs} for a batch of {count} observations"
        probabilities = as_probabilities(outputs, answer, name, (count, role.n_actions))
        if role.n_actions == role.n_choices:
            return outputs, probabilities
        wrapped = np.pad(probabilities, [(0, 0), (0, -role.n_actions % role.n_choices)])
        return outputs, wrapped.reshape(count, -1, role.n_choices).sum(1)
