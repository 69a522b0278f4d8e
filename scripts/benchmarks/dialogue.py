"""`tabular-reinforce` beside the same learner in plain Python and NumPy."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import lewisgym
from benchmarks import Row, seconds

PLAIN_ROUNDS, ROUNDS, SEEDS = 10_000, 1_000_000, 4


def plain(n_objects: int, n_words: int, n_questions: int, max_turns: int) -> None:
    rng = np.random.default_rng(0)
    logits: dict[tuple, np.ndarray] = {}
    baselines: dict[tuple, float] = defaultdict(lambda: 0.5)
    decisions = []

    def decide(situation: tuple, n_actions: int, rate: float) -> int:
        own = logits.setdefault(situation, np.zeros(n_actions))
        policy = np.exp(own - own.max())
        policy /= policy.sum()
        action = min(int(policy.cumsum().searchsorted(rng.random())), n_actions - 1)
        decisions.append((situation, policy, action, rate))
        return action

    for round in range(PLAIN_ROUNDS):
        context = tuple(sorted(rng.permutation(n_objects)[:2].tolist()))
        position, history, bits = int(2 * rng.random()), (), 0.0
        for turn in range(1, max_turns + 1):
            history += (decide((context[position], history), n_words, 0.03),)
            bits += np.log2(n_words)
            if (move := decide((context, history), 2 + n_questions * (turn < max_turns), 0.3)) < 2:
                break
            history += (move,)
            bits += np.log2(1 + n_questions)
        reward, bonus = (move == position) - 0.05 * bits, 0.1 * max(1 - round / (0.8 * PLAIN_ROUNDS), 0)
        for situation, policy, action, rate in decisions:
            advantage, logs = reward - baselines[situation], np.log(policy)
            gradient = policy * (bonus * (policy @ logs - logs) - advantage)
            gradient[action] += advantage
            logits[situation] += rate * gradient
            baselines[situation] += 0.05 * advantage
        decisions.clear()


def rows() -> Iterator[Row]:
    for sizes in ((16, 2, 3, 2), (64, 3, 2, 3)):
        game = dict(zip(("n_objects", "n_words", "n_questions", "max_turns"), sizes, strict=True))
        ours = seconds(
            lambda game=game: lewisgym.run("Dialogue-v0", "tabular-reinforce", SEEDS, game, workers=1),
            SEEDS * ROUNDS,
            1,
        )
        peer = seconds(lambda sizes=sizes: plain(*sizes), PLAIN_ROUNDS)
        yield Row(f"A round of `tabular-reinforce`, {sizes[0]} objects", ours, "Plain Python and NumPy", peer, 30)
