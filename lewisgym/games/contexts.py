"""Drawing the few meanings among which a listener points."""

from typing import Any

import numpy as np

from lewisgym.arrays import Array, Stream, namespace, rows

MAX_CONTEXT = 512
TICKET_BITS = 40
"""The most needed meaning holds 2 to this power of whole tickets, so that no rounding can draw one twice."""


class ContextSampler:
    """The part of a game that draws contexts. Its tables are the game's own, and so move to a device with it."""

    context_size: Any
    tickets: Array
    last_tickets: Array
    uniform: bool

    def _draw_contexts_by(self, need: np.ndarray) -> None:
        tickets = np.ceil(need / need.max() * 2**TICKET_BITS).astype(np.int64)
        vars(self).update(tickets=tickets, last_tickets=tickets.cumsum() - 1, uniform=not np.ptp(tickets))

    def targets_in_contexts(self, stream: Stream, *shape: int) -> tuple[Array, Array]:
        """(...) targets and (..., context_size) their contexts, in which each position is equally likely the target."""
        context = self.contexts(stream, *shape)
        position = namespace(context).astype(self.context_size * stream.uniform(*shape), context.dtype)
        return pick(context, position), context

    def contexts(self, stream: Stream, *shape: int, including: Array | None = None) -> Array:
        """(..., context_size) meanings drawn by need without replacement, in random order.

        `including` (...) gives the first that is drawn. The work does not grow with the number of meanings.
        """
        xp = namespace(self.tickets)
        draws = xp.astype(stream.uniform(self.context_size, *shape), xp.float64)
        # A drawn meaning's tickets leave the row, and the rest close up: `gap` is where they were.
        drawn, width, gap = (xp.empty_like(draws, dtype=xp.int64) for _ in range(3))
        left = self.last_tickets[-1] + 1
        for count in range(self.context_size):
            ticket = xp.astype(draws[count] * left, xp.int64)
            passed = width[:count] * (gap[:count] <= ticket)
            skipped = passed.sum(0)
            drawn[count] = self._holder(ticket + skipped) if count or including is None else including
            width[count] = rows(self.tickets, drawn[count])
            gap[:count] -= width[count] * (passed == 0)
            gap[count] = rows(self.last_tickets, drawn[count]) + 1 - width[count] - skipped
            left = left - width[count]
        context = xp.moveaxis(drawn, 0, -1)
        if self.uniform and including is None:
            return context
        # Needed meanings tend to be drawn first.
        return xp.take_along_axis(context, stream.uniform(*context.shape).argsort(-1), axis=-1)

    def _holder(self, ticket: Array) -> Array:
        if self.uniform:
            return ticket >> TICKET_BITS
        return namespace(ticket).searchsorted(self.last_tickets, ticket)


def pick(context: Array, position: Array) -> Array:
    """(...) the entry of (..., context_size) at each position."""
    return namespace(context).take_along_axis(context, position[..., None], axis=-1)[..., 0]


def position_of(target: Array, context: Array) -> Array:
    """(...) where each target is in (..., context_size)."""
    found = context == target[..., None]
    return namespace(found).astype(found, context.dtype).argmax(-1)
