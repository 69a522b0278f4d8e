"""Users' own agents in the reference game, and random play."""

from dataclasses import dataclass

from lewisgym.baselines.seated import RandomPair, SeatedPair, SignalingTask
from lewisgym.games.context_roles import ContextRole


@dataclass(frozen=True)
class ReferenceTask(SignalingTask):
    """An observation starts with `context_size` x `n_features` numbers; the listener's `n_words` follow."""

    context_size: int
    n_features: int
    n_words: int


@dataclass(frozen=True, kw_only=True)
class SeatedReferencePair(SeatedPair):
    def task(self, seat: ContextRole) -> ReferenceTask:  # type: ignore[override]
        game = seat.game
        sizes = {"context_size": game.context_size, "n_features": game.features.shape[1], "n_words": game.n_words}
        return ReferenceTask(**vars(super().task(seat)), **sizes)


# A uniform table is a lexicon in which every word fits everything.
RandomReferencePair = RandomPair
