"""The native vector view of a bandit, on NumPy or on a torch device."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode

from lewisgym.arrays import Array, namespace, place
from lewisgym.envs import vector
from lewisgym.envs.bandits import display
from lewisgym.envs.bandits.instances import check_size, side_by_side
from lewisgym.envs.episode import METADATA, NOT_STARTED, checked_mode
from lewisgym.evaluation.trackers.regret import RegretTracker
from lewisgym.games.actions import choices
from lewisgym.games.bandits import BanditRounds, RegretGame

KEYWORDS = ("render_mode", *vector.KEYWORDS)


class BanditVectorEnv(vector.LockstepEnv):
    """Copies of the Gymnasium view in lockstep, each with noise and contexts of its own.

    They share one instance, unless `instance_seed` has an entry for each. `games` and `trees` have each copy's own,
    and `game` and `tree` those of the first. With a `device`, arrays are tensors there.
    """

    metadata = METADATA
    many_instances = True

    def __init__(
        self,
        game: RegretGame | list[RegretGame] | str,
        num_envs: int = 1,
        render_mode: str | None = None,
        device: Any = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.SAME_STEP,
        **arguments: Any,
    ) -> None:
        super().__init__(num_envs, device, autoreset_mode)
        if np.iterable(arguments.get("instance_seed")):
            check_size(vector.instances(game, 1, arguments | {"instance_seed": [0]}, KEYWORDS)[0], "num_envs", num_envs)
        games = game if isinstance(game, list) else vector.instances(game, num_envs, arguments, KEYWORDS)
        self.game, self.tree = games[0], games[0].tree
        self.render_mode = checked_mode(render_mode)
        self._set_spaces(*display.spaces_of(self.game))
        self.games = games * (self.num_envs // len(games))
        self.trees = [game.tree for game in games] * (self.num_envs // len(games))
        self._rules = side_by_side(games, self.device)
        self._blank = place(np.tile(display.BLANK, (self.num_envs, 1)), self.device)
        self._played = self.pulls = 0
        self.round = 0
        """How many rounds of its episode the last pull completed. It outlasts an automatic reset."""

    def tracker(self, window: int | None) -> RegretTracker:
        return RegretTracker(self, window)

    def last_regret(self) -> Array:
        arms, rounds = self._last
        regret = self._rules.regret(arms, rounds.context)
        xp = namespace(regret)
        # A float32 sum would stop growing on long horizons.
        return xp.astype(regret, xp.float64, copy=False)

    def _begin(self) -> Array:
        self._played = 0
        return self._next_round()

    def _next_round(self) -> Array:
        self._rounds: BanditRounds = self._rules.draw(self._stream, self.num_envs)
        shown = self._blank if self._rounds.context is None else self._rounds.context
        return namespace(shown).asarray(shown, copy=True)

    def _advance(self, actions: Any) -> tuple[Array, Array, bool, bool]:
        self._last = choices(actions, self.game.n_arms, "learner", self.num_envs, self.device), self._rounds
        self.round = self._played = self._played + 1
        self.pulls += 1
        return self._next_round(), self._pay(), False, self._played == self.game.horizon

    def _pay(self) -> Array:
        arms, rounds = self._last
        return self._rules.pay(rounds, arms)

    def render(self) -> Any:
        if not self._started:
            raise ResetNeeded(NOT_STARTED)
        played = [(None, 0.0)] * self.num_envs
        if self._played:
            played = list(zip(self._last[0].tolist(), self._pay().tolist(), strict=True))
        return tuple(display.render(self.game, self.render_mode, self._played, *pull) for pull in played)
