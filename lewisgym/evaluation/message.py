"""Scoring a speaker and a listener of the message game. Both are taken to be greedy."""

import dataclasses
import functools
import os
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, Stream, place, rows, to_numpy
from lewisgym.evaluation.agents import check_probabilities
from lewisgym.evaluation.message_files import load_messages
from lewisgym.evaluation.policies import Policy
from lewisgym.evaluation.signaling import Assessment, SignalingEvaluator
from lewisgym.games import actions
from lewisgym.games.message import MessageRounds
from lewisgym.games.message_roles import HeardMessage, MessageListenerRole, MessageRole, MessageSpeakerRole
from lewisgym.metrics import languages, messages
from lewisgym.metrics.listeners import ENTRIES_AT_ONCE, BestResponse, distinct

SAMPLED_ACTS, MOST_SAMPLES = 5000, 25
"""A player who gives only actions is asked up to so often about a batch, and about each observation in it."""


class LanguagePlayer:
    """A speaker who says a language's messages, or the listener who is the best response to them."""

    def __init__(self, game: Any, role: MessageRole, language: np.ndarray) -> None:
        self.role, self.language = role, language
        self._placed = place(language, role.device)
        self._response = BestResponse(game, language, for_reward=True)

    def act(self, cue: Any, stream: Stream) -> Array:
        if self.role.name == "speaker":
            return rows(self._placed, cue.target)
        context = None if cue.context is None else to_numpy(cue.context)
        return place(self._response(to_numpy(cue.message), context), self.role.device)

    def table(self) -> np.ndarray:
        return self.language

    @property
    def listener(self) -> Any:
        """The player as the measures take a listener."""
        return self.language


class MessagePolicyPlayer:
    """A player who is asked about the role's observations, and makes the likeliest choice in each slot."""

    def __init__(self, role: MessageRole, policy: Policy) -> None:
        policy.check(role)
        # Logits, probabilities and values all have their largest entry in the same place.
        self.role, self.policy = role, dataclasses.replace(policy, outputs=policy.outputs or "values")

    def act(self, cue: Any, stream: Stream) -> Array:
        return place(self.role.meant(self._ask(self.role.observe(cue))[1]), self.role.device)

    def table(self) -> np.ndarray:
        """(meanings, max_length) a speaker's language."""
        return self._greedy(MessageRounds(np.arange(self.role.game.n_meanings)))

    def listener(self, heard: np.ndarray, context: np.ndarray | None) -> np.ndarray:
        if context is not None:
            return self._greedy(HeardMessage(heard, context))
        first, kind = distinct(heard)
        return self._greedy(HeardMessage(heard[first], None))[kind]

    def _greedy(self, cues: Any) -> np.ndarray:
        count, size, chosen = len(cues[0]), max(ENTRIES_AT_ONCE // self.role.width, 1), []
        for start in range(0, count, size):
            seen = self.role.observe(type(cues)(*(p if p is None else p[start : start + size] for p in cues)))
            chosen.append(self._commonest(seen, min(SAMPLED_ACTS // count, MOST_SAMPLES)))
        return self.role.meant(np.concatenate(chosen))

    def _commonest(self, observations: np.ndarray, samples: int) -> np.ndarray:
        """(count, slots) the greedy actions or, of a player who gives only actions, the commonest of some."""
        acts, first = self._ask(observations.copy())
        if not acts or samples < 3:
            return first
        tried = np.stack([first, *(self._ask(observations.copy())[1] for _ in range(samples - 1))])
        kinds = distinct(self.role.meant(tried.reshape(-1, first.shape[1])).reshape(samples * len(first), -1))[1]
        kinds = kinds.reshape(samples, -1)
        return tried[(kinds == kinds[:, None]).sum(0).argmax(0), np.arange(len(first))]

    def _ask(self, observations: Array) -> tuple[bool, np.ndarray]:
        """Whether the policy gives actions, and (count, slots) its choices."""
        role, count = self.role, len(observations)
        outputs, answer = self.policy.ask(role, observations)
        whole = answer.dtype.kind in "iu" and answer.shape == (count, len(role.sizes))
        if whole or outputs == "actions":
            answer = answer[:, None] if role.is_discrete and answer.ndim == 1 else answer
            return True, actions.slots(answer, role.sizes, role.name, (count,), None)
        scores = actions.by_slot(answer, role.sizes, f"the {role.name}'s outputs for {count} observations", count)
        return False, np.column_stack([part.argmax(1) for part in scores])


class MessageEvaluator(SignalingEvaluator):
    """A table is a language: an integer array, meanings x positions, or the path of a JSON lines file.

    Args:
        eos: The symbol that ends a message in such a table, as 0 does in EGG.
        distance: The distance between messages for `topsim`.
    """

    roles = MessageSpeakerRole, MessageListenerRole
    policy_player: Any = MessagePolicyPlayer  # type: ignore[misc]
    understood = "success"

    def __init__(self, game: Any, eos: int | None = None, distance: str = "edit") -> None:
        self.game, self.eos = game, eos
        self.distance = checks.one_of("distance", distance, languages.DISTANCES)
        self._language = functools.cache(self._measured)

    def table_player(self, table: Any, role: Any) -> LanguagePlayer:
        table = load_messages(table) if isinstance(table, str | os.PathLike) else table
        return LanguagePlayer(self.game, role, messages.language_of(self.game, table, self.eos, role.name))

    def score(self, speaker: Any, listener: Any) -> Assessment:
        language, measures = self._language(speaker)
        scores = messages.understanding(self.game, language, listener and listener.listener)
        return Assessment(scores | measures, language, None)

    def position(self, speaker: Any, listener: Any) -> dict[str, float]:
        """The few scores of two players that a learning curve follows."""
        language = speaker.table()
        return {
            "success": messages.success(self.game, language, listener.listener),
            "holdout_success": messages.holdout_success(self.game, language, listener.listener),
            "topsim": messages.topsim_in(self.game, language),
        }

    def _measured(self, speaker: Any) -> tuple[np.ndarray, dict[str, float]]:
        language = speaker.table()
        return language, messages.structure(self.game, language, self.distance)

    def synchronization(self, speakers: np.ndarray) -> float:
        return float(languages.synchronization(speakers, self.game.need))

    def arrays(self, speaker: np.ndarray, listener: np.ndarray | None) -> dict[str, np.ndarray]:
        return {"language": speaker}

    def _with_room_for(self, speaker: Any, listener: Any) -> Any:
        return self.game

    def _check_play(self, *players: Any) -> None:
        for player in players:
            if isinstance(player, MessagePolicyPlayer):
                role, policy = player.role, player.policy
                check_probabilities(policy.source, policy.shown(role.examples()), role.name, role.sizes)
