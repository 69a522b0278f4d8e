"""Which pairs of items can still be asked about."""

from collections.abc import Iterator

import numpy as np


class AllPairs:
    """Any two different items, any number of times."""

    def __init__(self, n_items: int) -> None:
        self.n_items = n_items
        self.size = n_items * (n_items - 1) // 2
        """The number of pairs that can be asked."""

    def left(self, first: int, second: int) -> int:
        """Return how many judgments a pair has left; 1 stands for any number."""
        return int(first != second)

    def take(self, first: int, second: int) -> None:
        """Note that a pair was asked."""

    def items(self) -> np.ndarray:
        """Return, as (items,), whether each is in a pair that can be asked."""
        return np.ones(self.n_items, dtype=bool)

    def partners(self, first: int) -> np.ndarray:
        """Return, as (items,), whether each can be asked with `first`."""
        return np.arange(self.n_items) != first

    def listed(self) -> np.ndarray:
        """Return every pair that can be asked, (size, 2)."""
        return np.column_stack(np.triu_indices(self.n_items, 1))

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Draw (count, 2) pairs uniformly, with replacement."""
        pairs = (rng.random((count, 2)) * (self.n_items, self.n_items - 1)).astype(np.int64)
        pairs[:, 1] += pairs[:, 1] >= pairs[:, 0]
        return pairs

    def draw_one(self, rng: np.random.Generator) -> tuple[int, int]:
        """Draw as `draw` does, without the cost of arrays."""
        first, second = int(rng.random() * self.n_items), int(rng.random() * (self.n_items - 1))
        return first, second + (second >= first)

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        """Yield `listed` in parts of about `size` pairs, so that it is never all in memory."""
        rows = max(size // self.n_items, 1)
        for start in range(0, self.n_items - 1, rows):
            yield np.column_stack(np.triu_indices(rows, start + 1, self.n_items)) + np.array([start, 0])


class JudgedPairs(AllPairs):
    """Each pair as often as `judgments`, which is (judgments, 2), lists it in either order."""

    def __init__(self, n_items: int, judgments: np.ndarray) -> None:
        self.n_items = n_items
        keys, self.counts = np.unique(judgments.min(1) * n_items + judgments.max(1), return_counts=True)
        self.pairs = np.column_stack(np.divmod(keys, n_items))
        """(pairs, 2) sorted, with the lower item first, so that nothing tells who won."""
        self.size = len(keys)
        self._places = dict(zip(keys.tolist(), range(self.size), strict=True))
        self._degrees = np.bincount(self.pairs.ravel(), minlength=n_items)
        # The pairs that are left stay at the front of `_open`.
        self._open, self._slots = np.arange(self.size), np.arange(self.size)

    def place(self, first: int, second: int) -> int | None:
        return self._places.get(min(first, second) * self.n_items + max(first, second))

    def left(self, first: int, second: int) -> int:
        place = self.place(first, second)
        return 0 if place is None else self.counts.item(place)

    def take(self, first: int, second: int) -> None:
        place = self.place(first, second)
        if place is None or not self.counts[place]:
            return
        self.counts[place] -= 1
        if not self.counts[place]:
            self.size -= 1
            self._degrees[first] -= 1
            self._degrees[second] -= 1
            last, slot = self._open[self.size], self._slots[place]
            self._open[slot], self._slots[last] = last, slot

    def items(self) -> np.ndarray:
        return self._degrees > 0

    def partners(self, first: int) -> np.ndarray:
        lower, upper = self.pairs.T
        places = np.flatnonzero((lower == first) | (upper == first))
        mask = np.zeros(self.n_items, dtype=bool)
        mask[self.pairs[places[self.counts[places] > 0]].sum(1) - first] = True
        return mask

    def listed(self) -> np.ndarray:
        return self.pairs.take(self._open[: self.size], axis=0)

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        return self.pairs.take(self._open[(rng.random(count) * self.size).astype(np.int64)], axis=0)

    def draw_one(self, rng: np.random.Generator) -> tuple[int, int]:
        first, second = self.pairs[self._open[int(rng.random() * self.size)]].tolist()
        return first, second

    def blocks(self, size: int) -> Iterator[np.ndarray]:
        return iter(np.split(self.listed(), range(size, self.size, size)))
