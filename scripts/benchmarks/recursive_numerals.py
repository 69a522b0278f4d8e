"""`lexicon-evolution` beside the same learner in plain Python and NumPy."""

from collections.abc import Iterator

import numpy as np

import lewisgym
from benchmarks import Row, seconds

SEEDS, MAX_WORDS, TOKEN_COST = 50, 7, 0.02


def plain(n_numbers: int, reward: str) -> set[int]:
    rng, top = np.random.default_rng(0), 2 * (n_numbers + 1)
    numbers, values = np.arange(1, n_numbers + 1), np.arange(top + 1)
    need, distance = numbers**-2.0 / (numbers**-2.0).sum(), abs(numbers[:, None] - values)
    payoff = 1.0 * (distance == 0) if reward == "exact" else np.exp(-((distance / (0.31 * numbers[:, None])) ** 2) / 2)
    payoff -= 1e-12 * distance  # The nearest value wins a tie.

    def speak(lexicon: set[int], targets: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        size, parts = np.full(top + 1, np.inf), np.zeros((top + 1, 2), int)
        size[[*lexicon]] = 1
        for words in range(2, MAX_WORDS + 1):
            if np.isfinite(size[numbers]).all():
                break
            for fewer in range(1, words // 2 + 1):
                a, b = values[size == words - fewer], values[size == fewer]
                made = np.stack([a[:, None] + b, abs(a[:, None] - b), a[:, None] * b])
                new = (made >= 1) & (made <= top) & np.isinf(size[np.minimum(made, top)])
                _, left, right = new.nonzero()
                size[made[new]], parts[made[new]] = words, np.column_stack([a[left], b[right]])
        paid = payoff[targets - 1] - TOKEN_COST * (2 * size - 2)
        return paid.argmax(1), paid.max(1).mean(), parts

    def words_in(value: int, parts: np.ndarray) -> set[int]:
        return words_in(parts[value, 0], parts) | words_in(parts[value, 1], parts) if parts[value, 0] else {value}

    lexicon = {1}
    for _ in range(100):
        said, _, parts = speak(lexicon, rng.choice(numbers, 100, p=need))
        lexicon = set().union(*(words_in(value, parts) for value in set(said)))
        targets = rng.choice(numbers, 100, p=need)
        best = speak(lexicon, targets)[1]
        for _ in range(10):
            new = rng.choice(numbers, p=need if rng.random() < 0.5 else None)
            proposal = lexicon - ({rng.choice([*lexicon])} if rng.random() < 0.5 else set()) | {new}
            if (earned := speak(proposal, targets)[1]) > best + 1e-9:
                lexicon, best = proposal, earned
    return lexicon


def rows() -> Iterator[Row]:
    for n_numbers, reward in ((99, "exact"), (400, "weber")):
        game = {"n_numbers": n_numbers, "reward": reward}
        ours = seconds(
            lambda game=game: lewisgym.run("RecursiveNumeral-v0", "lexicon-evolution", SEEDS, game, workers=1), SEEDS, 1
        )
        peer = seconds(lambda game=game: plain(**game), repeats=2, warm_up=False)
        yield Row(f"A seed of `lexicon-evolution`, {n_numbers} numbers", ours, "Plain Python and NumPy", peer, 30)
