"""The roles that a Gymnasium agent can take: both, or one beside a fixed partner."""

from typing import Any

from lewisgym import checks
from lewisgym.envs.signaling.staging import staging
from lewisgym.evaluation.players import Player
from lewisgym.games.signaling import SignalingGame

KEYWORDS = ("role", "partner", "shared_spaces", "render_mode")


def cast(
    game: SignalingGame, role: str, partner: Any, shared_spaces: bool | None, device: str | None = None
) -> tuple[bool, Player | None]:
    """Whether the agent uses the shared layout, and its partner if it has one."""
    both = checks.one_of("role", role, ("both", "speaker", "listener")) == "both"
    shared = both if shared_spaces is None else checks.flag("shared_spaces", shared_spaces)
    if both and partner is not None:
        raise ValueError("partner needs role='speaker' or role='listener'; with 'both' no seat is free")
    if both and not shared:
        raise ValueError("role='both' plays on the shared layout, so shared_spaces cannot be False")
    if both:
        return shared, None
    if partner is None:
        raise ValueError(f"role={role!r} needs a partner: a table (meanings x words), a function or a model")
    seat = staging(game).listener if role == "speaker" else staging(game).speaker
    return shared, seat(partner, game, device)
