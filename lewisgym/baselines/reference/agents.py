"""Agents who reason from a fixed lexicon."""

from dataclasses import dataclass

from lewisgym import checks
from lewisgym.arrays import Array, namespace
from lewisgym.baselines.reference.recursion import MAX_ALPHA, MAX_LEVEL, log, log_recursion
from lewisgym.evaluation.context_players import LiteralAgent
from lewisgym.games.reference import ReferenceGame


@dataclass(frozen=True, eq=False)
class RSAAgent(LiteralAgent):
    """Speaks and listens by the RSA recursion, as a `partner` in the reference game or in `lewisgym.evaluate`.

    The lexicon is a (meanings, words) table or a language, such as `load_wcs()[1]`. For color, a bare array is
    in chart order, and a DataFrame is aligned by cell or chip number.
    """

    depth: int = 1
    alpha: float = 5.0
    structured: bool = True
    """Whether a speaker values a guess by its similarity to the target (sRSA), or only the target itself (RSA)."""

    def __post_init__(self) -> None:
        checks.whole("depth", self.depth, 0, MAX_LEVEL)
        checks.real("alpha", self.alpha, high=MAX_ALPHA)
        checks.flag("structured", self.structured)

    def check(self, game: ReferenceGame) -> None:
        if self.structured and self.depth and game.similarity.min() < 0:
            raise ValueError("structured reasoning needs a domain with no negative payoff; pass structured=False")

    def reason(self, lexicon: Array, game: ReferenceGame, context: Array | None) -> tuple[Array, Array]:
        """Within a context every meaning is equally likely to be the target; over the domain the need is the prior."""
        similarity = None
        if self.structured:
            similarity = game.similarity if context is None else game.similarities(context)
        prior = game.need[:, None] if context is None else None
        speaker, listener = log_recursion(log(lexicon), similarity, self.alpha, self.depth, prior)
        xp = namespace(lexicon)
        return xp.exp(speaker), xp.exp(listener)
