"""Solving the information bottleneck along its whole curve, by annealing β from large to small.

Encoders are (words, meanings) here, which makes sums over words contiguous. Logarithms are natural.
"""

from collections.abc import Iterator

import numpy as np

LARGEST_BETA = 8192.0
SMALLEST_BETA = 1.0005
TOLERANCE = 1e-6
"""Iteration stops once a step lowers F_β / β by less; near β = 1, where F_β is small, by even less."""
CHORD_GAP = 3e-4
"""Bits by which the line between neighboring points should stay within the curve."""
DENSE_BELOW_BETA = 1.3
DENSE_SPACING = 0.03
"""Bits of complexity between neighboring points where natural languages lie."""
FLOOR = 1e-100
ALIKE, POOLING_LOSS = 1e-3, 0.01
"""States this near in squared Hellinger distance are pooled, if no meaning loses over this share of its information."""
MOST_POOLED = 4096


class Bottleneck:
    """The problem for a need (meanings,) with no zeros, and meanings (meanings, states)."""

    def __init__(self, need: np.ndarray, meanings: np.ndarray) -> None:
        self.need, meanings = need, _pooled(np.where(meanings > FLOOR, meanings, 0))
        self.joint = need[:, None] * meanings
        self.meanings_by_state = np.ascontiguousarray(meanings.T)

    def anneal(self) -> Iterator[tuple[float, np.ndarray]]:
        """Each β of an adaptive grid, downward, with its encoder. Steps are in log(β - 1)."""
        encoder = np.eye(len(self.need))
        beta, step, previous = LARGEST_BETA, 0.5, None
        while beta > SMALLEST_BETA and len(encoder) > 1:
            encoder = self.solve(encoder, beta)
            yield beta, encoder
            complexity = (_negative_entropy(encoder * self.need).sum() - _plogp(self.need).sum()) / np.log(2)
            if previous is not None:
                step = _next_step(step, beta, previous[0], max(previous[1] - complexity, 1e-9))
            previous = beta, complexity
            beta = 1 + (beta - 1) * np.exp(-step)

    def solve(self, encoder: np.ndarray, beta: float, tolerance: float = TOLERANCE) -> np.ndarray:
        """The local optimum at β that `encoder` leads to."""
        tolerance *= min(1, 10 * (beta - 1))
        return self.merge(self.converge(encoder, beta, tolerance), beta, tolerance)

    def update(self, encoder: np.ndarray, beta: float) -> tuple[np.ndarray, float]:
        """One self-consistent update: the new log-encoder, and its F_β / β up to a constant."""
        use = (encoder @ self.need)[:, None]
        logits = np.log(encoder @ self.joint / use + FLOOR) @ self.meanings_by_state
        logits *= beta
        logits += np.log(use)
        top = logits.max(0)
        log_partition = top + np.log(_exp(logits - top).sum(0))
        return logits - log_partition, -(self.need @ log_partition) / beta

    def converge(self, encoder: np.ndarray, beta: float, tolerance: float) -> np.ndarray:
        """Iterate `update` with Nesterov's momentum, which restarts whenever it overshoots."""
        logits, cost = self.update(encoder, beta)
        previous, streak = logits, 0
        for _ in range(2000):
            ahead = logits + streak / (streak + 3) * (logits - previous)
            new_logits, new_cost = self.update(_normalized(ahead), beta)
            gain = cost - new_cost
            if gain < 0 and streak:
                streak = 0
                continue
            previous, logits, cost = logits, new_logits, new_cost
            streak += 1
            if gain <= 0 or (gain < tolerance and streak > 2):
                break
        return _normalized(logits)

    def merge(self, encoder: np.ndarray, beta: float, tolerance: float) -> np.ndarray:
        """Drop unused words, and join pairs of nearest words wherever that raises F_β by under `tolerance`.

        This shrinks the problem as β falls. It also frees words whose meanings have different supports,
        which the updates alone would keep apart at every β.
        """
        use = encoder @ self.need
        encoder = encoder[use > 1e-9 * self.need.min() + 1e-7 * (encoder.max(1) < 0.5)]
        while len(encoder) > 1:
            with_meanings, with_states = encoder * self.need, encoder @ self.joint
            roots = np.sqrt(with_states / with_states.sum(1, keepdims=True))
            overlap = roots @ roots.T
            np.fill_diagonal(overlap, -1)
            nearest = overlap.argmax(1)
            loss = beta * _information_lost(with_states, nearest) - _information_lost(with_meanings, nearest)
            keep = np.ones(len(encoder), dtype=bool)
            untouched = keep.copy()
            for word in np.argsort(loss, kind="stable")[: np.count_nonzero(loss < 1e-9 + tolerance)]:
                pair = [word, nearest[word]]
                if untouched[pair].all():
                    encoder[nearest[word]] += encoder[word]
                    keep[word] = untouched[pair] = False
            if keep.all():
                break
            encoder = encoder[keep]
        return encoder / encoder.sum(0)


def _pooled(meanings: np.ndarray) -> np.ndarray:
    """The meanings over fewer states, where states say the same about the meaning, as large neighboring numbers do."""
    meanings = meanings[:, meanings.any(0)]
    if meanings.shape[1] > MOST_POOLED:
        return meanings
    roots = np.sqrt(meanings / meanings.sum(0))
    pool = np.full(meanings.shape[1], -1)
    for state, alike in enumerate(roots.T @ roots > 1 - ALIKE):
        if pool[state] < 0:
            pool[alike & (pool < 0)] = state
    if 2 * len(np.unique(pool)) > len(pool):
        return meanings
    pooled = meanings @ (pool[:, None] == np.unique(pool))
    before, after = (_plogp(table).sum(1) - table @ np.log(table.mean(0)) for table in (meanings, pooled))
    return pooled if (after >= (1 - POOLING_LOSS) * before).all() else meanings


def _next_step(step: float, beta: float, previous_beta: float, fall: float) -> float:
    # The curve's slope is 1 / β, so the tangents at two points bound its distance from their chord.
    growth = np.sqrt(CHORD_GAP / (fall * (1 / beta - 1 / previous_beta) / 4))
    if beta < DENSE_BELOW_BETA:
        return float(np.clip(step * min(growth, DENSE_SPACING / fall, 1.5), 0.015, 0.1))
    return float(np.clip(step * min(growth, 1.5), 0.015, 0.5))


def _information_lost(joint: np.ndarray, partner: np.ndarray) -> np.ndarray:
    """For each row of a joint distribution, the mutual information lost by adding it to its partner."""
    own = _negative_entropy(joint)
    return own + own[partner] - _negative_entropy(joint + joint[partner])


def _negative_entropy(joint: np.ndarray) -> np.ndarray:
    """-p(w) H(·|w) for each row w of a joint distribution."""
    return _plogp(joint).sum(1) - _plogp(joint.sum(1))


def _plogp(p: np.ndarray) -> np.ndarray:
    return p * np.log(p + FLOOR)


def _exp(logits: np.ndarray) -> np.ndarray:
    # The floor keeps products out of the subnormal range, where arithmetic is many times slower.
    return np.exp(np.maximum(logits, -200))


def _normalized(logits: np.ndarray) -> np.ndarray:
    weights = _exp(logits - logits.max(0))
    return weights / weights.sum(0)
