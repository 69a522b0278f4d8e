"""The parts in which the views of a signaling game and of a reference game differ."""

from collections.abc import Callable
from typing import Any, NamedTuple

from lewisgym.envs.reference.match import ReferenceMatch, ReferenceTally
from lewisgym.envs.signaling.match import Match
from lewisgym.envs.signaling.tally import SignalingTally
from lewisgym.evaluation import context_players as in_context
from lewisgym.evaluation.players import Player, as_player
from lewisgym.games.reference import ReferenceGame
from lewisgym.games.signaling import SignalingGame


class Staging(NamedTuple):
    match: type[Match]
    """Which also names the seats, and shows a round."""
    tally: type[SignalingTally]
    as_player: Callable[..., Any]

    def speaker(self, player: object, game: SignalingGame, device: str | None = None) -> Player:
        return self.as_player(player, self.match.seats[0], game, device)

    def listener(self, player: object, game: SignalingGame, device: str | None = None) -> Player:
        return self.as_player(player, self.match.seats[1], game, device)


def staging(game: SignalingGame) -> Staging:
    if isinstance(game, ReferenceGame):
        return Staging(ReferenceMatch, ReferenceTally, in_context.as_player)
    return Staging(Match, SignalingTally, as_player)
