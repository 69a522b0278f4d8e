"""Exact scores of a dialogue, from one pass over its tree of histories, and the best that any pair can do.

A speaker is (..., objects, histories, words). A listener is (contexts, histories, guesses and then questions).
"""

import functools
import itertools
import math

import numpy as np

from lewisgym.games.dialogue import DialogueGame

MOST_MULTISETS = 100_000
ENTRIES_AT_ONCE = 2**20
TIE = 1e-12


def chances_of_histories(game: DialogueGame, speaker: np.ndarray) -> np.ndarray:
    """(..., objects, listener's histories) the chance that the speaker says its part of each history."""
    histories = game.histories
    # The last entry stands for the start.
    said = np.ones((*speaker.shape[:-2], len(histories.listener) + 1))
    for level in histories.levels:
        said[..., histories.after_word[level]] = said[..., histories.asker[level], None] * speaker[..., level, :]
    return said[..., :-1]


def context_scores(game: DialogueGame, said: np.ndarray, listener: np.ndarray) -> dict[str, np.ndarray]:
    """(contexts,) each score, where `said` is (contexts, context_size, histories) for each position as the target."""
    histories, size = game.histories, game.context_size
    guesses, questions = listener[..., :size] * histories.applicable[:, :size], listener[..., size:].copy()
    if game.listener_opens:  # A guess on the opening turn wraps around to a question.
        np.add.at(questions[:, 0].T, np.arange(size) % game.n_questions, listener[:, 0, :size].T)
    questions *= histories.applicable[:, size:]
    asked = np.ones(listener.shape[:2])
    for level in histories.levels[not game.listener_opens :]:
        asker = histories.asker[level]
        chance = asked[:, asker] * questions[:, asker, histories.question[level]]
        asked[:, histories.after_word[level]] = chance[..., None]
    ended = asked * said.mean(1) * (1 - questions.sum(-1)).clip(0)
    right = asked * (said * guesses.mT).mean(1)
    return {
        "reward": right @ _paid(game, 1) + (ended - right) @ _paid(game, 0),
        "success": right.sum(1),
        "bits": ended @ histories.bits,
        "questions": ended @ histories.questions,
    }


def best_response(game: DialogueGame, said: np.ndarray) -> np.ndarray:
    """The listener who earns the most, by backward induction. It asks only if that gains, and shares ties equally."""
    worth, size = _worth(game, said), game.context_size
    best = worth >= worth.max(-1, keepdims=True) * (1 - TIE * np.sign(worth.max(-1, keepdims=True)))
    best[..., size:] &= ~best[..., :size].any(-1, keepdims=True)
    return best / best.sum(-1, keepdims=True)


def _worth(game: DialogueGame, said: np.ndarray) -> np.ndarray:
    """(..., histories, actions) the chance of a history times what each action then earns, under best play."""
    histories, size = game.histories, game.context_size
    chances = said.mT / size
    worth = np.full((*chances.shape[:-1], size + game.n_questions), -np.inf)
    right, wrong = _paid(game, 1)[:, None], _paid(game, 0)[:, None]
    guessing = chances * (right - wrong) + chances.sum(-1, keepdims=True) * wrong
    worth[..., :size] = np.where(histories.applicable[:, :size], guessing, -np.inf)
    for level in histories.levels[not game.listener_opens :][::-1]:
        answered = worth[..., histories.after_word[level], :].max(-1).sum(-1)
        worth[..., histories.asker[level], size + histories.question[level]] = answered
    return worth


def _paid(game: DialogueGame, right: int) -> np.ndarray:
    bits = game.histories.bits
    return np.broadcast_to(game.pay(np.full(len(bits), float(right)), bits), bits.shape)


@functools.lru_cache(maxsize=64)
def optimum(game: DialogueGame) -> float:
    """The best reward of any pair; NaN where there is no formula, and the search would be too long."""
    if game.overrides(DialogueGame, "draw"):
        return math.nan
    return (
        optimum_for_pairs(game)
        if game.context_size == 2 and not game.overrides(DialogueGame, "pay")
        else searched_optimum(game)
    )


def optimum_for_pairs(game: DialogueGame) -> float:
    """The best reward in contexts of two, which also bounds that in larger ones.

    The speaker's plans for its first d turns divide the objects into classes. A listener can tell two objects apart in
    d turns just when their classes differ, and even splits are best at every depth at once.
    """
    n, n_words, n_questions = game.n_objects, game.n_words, game.n_questions
    exchange = game.bit_cost * math.log2((1 + n_questions) * n_words)
    total, confused, choices = 0.0, 1.0, 0
    for turn in range(game.max_turns):
        choices += n_questions ** (turn + game.listener_opens)
        classes = min(n_words ** min(choices, n.bit_length()), n)
        each, larger = divmod(n, classes)
        still = (larger * math.comb(each + 1, 2) + (classes - larger) * math.comb(each, 2)) / math.comb(n, 2)
        total, confused = total + (confused - still) * max(0.5, 1 - turn * exchange), still
    return total + confused / 2 - game.bit_cost * math.log2(n_words * n_questions**game.listener_opens)


def searched_optimum(game: DialogueGame) -> float:
    """The best reward over every multiset of deterministic plans for the objects, each against its best response."""
    n, size, histories = game.n_objects, game.context_size, game.histories
    choices = sum(game.n_questions ** (turn + game.listener_opens) for turn in range(game.max_turns))
    n_plans = game.n_words ** min(choices, MOST_MULTISETS.bit_length())
    if n_plans > MOST_MULTISETS or math.comb(n_plans + n - 1, n) > MOST_MULTISETS:
        return math.nan
    said = chances_of_histories(game, _plans(game, n_plans))
    whole, parts = (np.array(list(itertools.combinations_with_replacement(range(n_plans), k))) for k in (n, size))
    values = []
    for chunk in np.array_split(parts, -(-parts.size * len(histories.listener) // ENTRIES_AT_ONCE)):
        best = _worth(game, said[chunk]).max(-1)
        values.append(best[:, 0] if game.listener_opens else best[:, histories.after_word[0]].sum(1))
    return float(_summed_over_contexts(whole, parts, np.concatenate(values), n_plans).max() / math.comb(n, size))


def _plans(game: DialogueGame, n_plans: int) -> np.ndarray:
    """(plans, histories, words) every way to choose a word after each sequence of questions."""
    symbols = game.histories.symbols
    asked = [tuple(place for place in history if symbols[place][0] == "q") for history in game.histories.speaker]
    digit = {questions: place for place, questions in enumerate(dict.fromkeys(asked))}
    powers = np.array([game.n_words ** digit[questions] for questions in asked])
    return np.eye(game.n_words)[np.arange(n_plans)[:, None] // powers % game.n_words]


def _summed_over_contexts(whole: np.ndarray, parts: np.ndarray, values: np.ndarray, n_plans: int) -> np.ndarray:
    """(multisets,) for each multiset of plans, the sum of the `values` of the `parts` that its contexts hold."""
    from scipy.special import comb

    n, size = whole.shape[1], parts.shape[1]
    if math.comb(n, size) <= len(parts):
        codes = np.random.default_rng(0).integers(2**56, size=n_plans)  # A sum of these stands for a multiset.
        order = np.argsort(keys := codes[parts].sum(1))
        found = (keys[order].searchsorted(codes[whole[:, c]].sum(1)) for c in itertools.combinations(range(n), size))
        return np.sum([values[order[places]] for places in found], axis=0)
    counts = [np.count_nonzero(whole == plan, axis=1) for plan in range(n_plans)]
    ways = comb(np.arange(n + 1), np.arange(size + 1)[:, None])
    total = np.zeros(len(whole))
    for part, value in zip(parts, values, strict=True):
        plans, repeats = np.unique(part, return_counts=True)
        total += value * math.prod(ways[times, counts[plan]] for plan, times in zip(plans, repeats, strict=True))
    return total


@functools.lru_cache(maxsize=64)
def one_way_optimum(game: DialogueGame) -> float:
    """The best reward of any binary prefix code at the same cost per bit, in contexts of two; NaN in other games."""
    if game.context_size != 2 or game.overrides(DialogueGame, "pay", "draw"):
        return math.nan
    n = game.n_objects
    loss = np.zeros(n + 1)
    for k in range(2, n + 1):
        # The k objects that share a prefix either stay confused, or pay a bit to be split.
        loss[k] = min(k * (k - 1) / (2 * n * (n - 1)), game.bit_cost * k / n + (loss[1:k] + loss[k - 1 : 0 : -1]).min())
    return float(1 - loss[n])
