"""The accelerator of `TabularReinforce`: a speaker and a listener in one compiled loop."""

import math
from typing import Any, NamedTuple

import numpy as np

from lewisgym.arrays import softmax
from lewisgym.baselines.dialogue.tabular_reinforce import ANNEALED_AT, BASELINE_RATE, FIRST_BASELINE
from lewisgym.baselines.draws import below, generators, locate, uniform
from lewisgym.baselines.systems import assessed
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.games.dialogue import DialogueGame
from lewisgym.jit import compiled, inlined

ROUNDS_PER_CALL = 2**19


class Softmaxes(NamedTuple):
    """One role's tables. A row is a private view with a history."""

    logits: np.ndarray
    policies: np.ndarray
    """(rows, actions) the softmax of the logits."""
    baselines: np.ndarray
    applicable: np.ndarray
    """(histories, 2) the range of the actions that apply."""
    rate: float


class DialogueTree(NamedTuple):
    contexts: np.ndarray
    after_word: np.ndarray
    after_question: np.ndarray
    paid: np.ndarray
    """(listener's histories, 2) the reward for a wrong guess and for a right one."""
    listener_opens: bool


def train(trainer: Any, game: Any, block: Block) -> list[Outcome] | None:
    if (contexts := game.contexts) is None or game.overrides(DialogueGame, "family", "for_seed", "draw", "pay"):
        return None
    settings, histories = trainer.defaults | trainer.options, game.histories
    outcomes: list[Outcome] = []
    paid = game.pay(np.array([0.0, 1.0]), histories.bits[:, None])
    tree = DialogueTree(
        contexts, histories.after_word.copy(), histories.after_question.copy(), paid, game.listener_opens
    )
    bonus, fall = float(settings["entropy"]), settings["entropy"] / (ANNEALED_AT * trainer.rounds)
    decisions = np.zeros((2 * game.max_turns + 1, 3), np.int64)
    for rng in generators(block.wanted):
        speaker = _softmaxes(game.n_objects, histories.after_word >= 0, settings["speaker_rate"])
        listener = _softmaxes(len(contexts), histories.applicable, settings["listener_rate"])
        steps, rewards, done = trainer.curve_steps(game), [], 0
        for checkpoint in steps:
            earned = 0.0
            for start in range(done, checkpoint, ROUNDS_PER_CALL):
                block.report((len(outcomes) + start / trainer.rounds) / len(block.wanted))
                end = min(start + ROUNDS_PER_CALL, checkpoint)
                earned += play(speaker, listener, tree, start, end, bonus, fall, decisions, rng)
            rewards.append(earned / (checkpoint - done))
            done = checkpoint
        speaking, listening = (
            own.policies.reshape(-1, len(own.applicable), own.policies.shape[1]) for own in (speaker, listener)
        )
        outcomes.append(assessed(game, speaking, listening, {"step": np.array(steps), "reward": np.array(rewards)}))
    return outcomes


def _softmaxes(n_views: int, masks: np.ndarray, rate: float) -> Softmaxes:
    logits = np.tile(np.where(masks, 0.0, -np.inf), (n_views, 1))
    ranges = np.column_stack([masks.argmax(1), masks.argmax(1) + masks.sum(1)])
    return Softmaxes(logits, softmax(logits), np.full(len(logits), FIRST_BASELINE), ranges, float(rate))


@compiled
def play(
    speaker: Softmaxes,
    listener: Softmaxes,
    tree: DialogueTree,
    start: int,
    end: int,
    bonus: float,
    fall: float,
    decisions: np.ndarray,
    rng: np.ndarray,
) -> float:
    """Play these rounds, and return the sum of their rewards. `decisions` is room for a round's moves."""
    earned, size = 0.0, tree.contexts.shape[1]
    for round in range(start, end):
        context, position = below(rng, len(tree.contexts)), below(rng, size)
        target, listens, history, count = tree.contexts[context, position], tree.listener_opens, 0, 0
        while True:
            own, view = (listener, context) if listens else (speaker, target)
            row = view * len(own.applicable) + history
            action = locate(own.policies[row], own.applicable[history, 1], uniform(rng))
            decisions[count, 0], decisions[count, 1], decisions[count, 2] = row, history, action
            count += 1
            if listens and action < size:
                break
            history = tree.after_question[history, action - size] if listens else tree.after_word[history, action]
            listens = not listens
        reward, weight = tree.paid[history, int(action == position)], max(bonus - fall * round, 0.0)
        earned += reward
        for move in range(count - 1, -1, -2):
            _update(listener, decisions[move], reward, weight)
        for move in range(count - 2, -1, -2):
            _update(speaker, decisions[move], reward, weight)
    return earned


@inlined
def _update(own: Softmaxes, decision: np.ndarray, reward: float, bonus: float) -> None:
    row, (first, end) = decision[0], (own.applicable[decision[1], 0], own.applicable[decision[1], 1])
    logits, policy, advantage = own.logits[row], own.policies[row], reward - own.baselines[row]
    own.baselines[row] += BASELINE_RATE * advantage
    # The entropy's gradient is the same for logits as for log probabilities, which differ by a constant.
    mean, highest, total = 0.0, -math.inf, 0.0
    for action in range(first, end):
        mean += policy[action] * logits[action]
    for action in range(first, end):
        chosen = advantage * (action == decision[2])
        logits[action] += own.rate * (chosen + policy[action] * (bonus * (mean - logits[action]) - advantage))
        highest = max(highest, logits[action])
    for action in range(first, end):
        policy[action] = math.exp(logits[action] - highest)
        total += policy[action]
    for action in range(first, end):
        policy[action] /= total
