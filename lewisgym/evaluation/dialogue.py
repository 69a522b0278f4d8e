"""Scoring a speaker and a listener of the dialogue."""

import inspect
from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.evaluation.agents import check_probabilities
from lewisgym.evaluation.players import PolicyPlayer, TablePlayer
from lewisgym.evaluation.signaling import Assessment, SignalingEvaluator
from lewisgym.games.dialogue import MAX_ENTRIES, DialogueGame
from lewisgym.games.dialogue_roles import DialogueListenerRole, DialogueSpeakerRole, Situations
from lewisgym.metrics import dialogue

SAMPLED_CONTEXTS = 20_000
SAMPLED_ACTS, MOST_SAMPLES = 100_000, 1000
"""A player who gives only actions is asked about this often in all, and at most so often about each situation."""


class DialogueTablePlayer(TablePlayer):
    def act(self, cue: Situations, stream: Any) -> np.ndarray:
        return stream.categorical(self._table[self.role.row(cue)])

    def about(self, views: np.ndarray, samples: int) -> np.ndarray:
        """(views, histories, choices) the probabilities for each of (views, size) private views."""
        role: Any = self.role
        return self._table[role.row(role.situations(views))].reshape(len(views), -1, role.n_choices)


class DialoguePolicyPlayer(PolicyPlayer):
    def act(self, cue: Situations, stream: Any) -> np.ndarray:
        return stream.categorical(self.probabilities(cue))

    def probabilities(self, cue: Situations) -> np.ndarray:
        """A model whose `predict` takes `action_masks` acts under them, and so it is asked under them."""
        role: Any = self.role
        predict = getattr(self.policy.source, "predict", None)
        if predict is None or "action_masks" not in inspect.signature(predict).parameters:
            return super().probabilities(cue)
        weights = (self.policy.ask(role, role.observe(cue))[1].astype(float) + 1e-300) * role.masks[cue.history]
        return (weights / weights.sum(1, keepdims=True))[:, : role.n_choices]

    def about(self, views: np.ndarray, samples: int) -> np.ndarray:
        """As for a table. Actions are averaged over so many `samples`, which leaves the scores unbiased."""
        role: Any = self.role
        count = samples if self._ask(role.examples())[0] == "actions" else 1
        size = max(dialogue.ENTRIES_AT_ONCE // (role.width * len(role.histories)), 1)
        cues = (role.situations(views[start : start + size]) for start in range(0, len(views), size))
        tables = [sum(self.probabilities(cue) for _ in range(count)) / count for cue in cues]
        return np.concatenate(tables).reshape(len(views), -1, role.n_choices)


class DialogueEvaluator(SignalingEvaluator):
    """A speaker's table is objects x histories x words, and a listener's contexts x histories x actions."""

    roles = DialogueSpeakerRole, DialogueListenerRole
    policy_player = DialoguePolicyPlayer

    def table_player(self, table: Any, role: Any) -> DialogueTablePlayer:
        views = range(self.game.n_objects) if role.name == "speaker" else self.game.contexts
        if views is None:
            raise ValueError(f"a listener's table would have over {MAX_ENTRIES:,} entries here; pass a function")
        table = checks.distributions(role.name, table, (len(views), len(role.histories), role.n_choices))
        return DialogueTablePlayer(role, table.reshape(-1, role.n_choices))

    def score(self, speaker: Any, listener: Any) -> Assessment:
        """Exact within each context. Where there are too many of those, a fixed, seeded set stands for them."""
        game, histories = self.game, self.game.histories
        speaking = speaker.about(np.arange(game.n_objects)[:, None], _samples(game.n_objects * len(histories.speaker)))
        said, entries = dialogue.chances_of_histories(game, speaking), histories.applicable.size
        contexts = None if game.overrides(DialogueGame, "draw") else game.contexts
        if sampled := contexts is None:
            contexts = game.draw(np.random.default_rng(0), int(np.clip(MAX_ENTRIES // entries, 100, SAMPLED_CONTEXTS)))[
                0
            ]
        samples, tables, parts = _samples(len(contexts) * len(histories.listener)), [], []
        for chunk in np.array_split(
            contexts, min(-(-len(contexts) * entries // dialogue.ENTRIES_AT_ONCE), len(contexts))
        ):
            table = dialogue.best_response(game, said[chunk]) if listener is None else listener.about(chunk, samples)
            parts.append(dialogue.context_scores(game, said[chunk], table))
            tables += [] if sampled or listener is None else [table]
        scores = {name: float(np.concatenate([part[name] for part in parts]).mean()) for name in parts[0]}
        one_way = dialogue.one_way_optimum(game)
        scores |= {
            "optimum": dialogue.optimum(game),
            "one_way_optimum": one_way,
            "two_way_gain": scores["reward"] - one_way,
        }
        return Assessment(scores, speaking, np.concatenate(tables) if tables else None)

    def _with_room_for(self, speaker: Any, listener: Any) -> Any:
        return self.game

    def _check_play(self, *players: Any) -> None:
        for player in players:
            if isinstance(player, PolicyPlayer):
                check_probabilities(player.policy.source, player.policy.shown(player.role.examples()), player.role.name)


def _samples(situations: int) -> int:
    return int(np.clip(SAMPLED_ACTS // situations, 1, MOST_SAMPLES))
