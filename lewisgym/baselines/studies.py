"""What the trainers of the two pure-exploration games share."""

from collections.abc import Iterator
from typing import Any

from lewisgym.baselines.trainer import Block, split_seed


def runs(game: Any, block: Block) -> Iterator[tuple[Any, int, int]]:
    """Each wanted seed's instance, and unrelated seeds for its noise and for its agent."""
    for done, seed in enumerate(block.wanted, 1):
        noise_seed, agent_seed = split_seed(seed)
        yield game.for_seed(seed), noise_seed, agent_seed
        block.report(done / len(block.wanted))
