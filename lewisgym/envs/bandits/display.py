"""What a bandit shows: its spaces to the learner, and its last round to a viewer. Neither reveals a mean."""

from typing import Any

import numpy as np
from gymnasium import spaces

from lewisgym.games.bandits import RegretGame
from lewisgym.games.contextual import CONTEXT_BOUND

BLANK = np.ones(2, dtype=np.float32)
"""The observation where there is no context. PettingZoo's checks warn of zeros, and of a single number."""
HEIGHT, WIDTH, MARGIN = 96, 400, 8
PAPER, TRACK, INK, GAIN, LOSS = (230, 230, 230), (255, 255, 255), (68, 68, 68), (0, 158, 115), (213, 94, 0)


def spaces_of(game: RegretGame) -> tuple[spaces.Box, spaces.Discrete]:
    """The observation space and the action space."""
    if game.n_features is None:
        return spaces.Box(0, 1, BLANK.shape), spaces.Discrete(game.n_arms)
    return spaces.Box(-CONTEXT_BOUND, CONTEXT_BOUND, (game.n_features,)), spaces.Discrete(game.n_arms)


def render(game: RegretGame, mode: str | None, round: int, arm: int | None, reward: float) -> Any:
    """A line, or a picture: the arm's place among all, green if it paid above 0, over a bar of elapsed time."""
    if mode == "ansi":
        return f"round {round} of {game.horizon}" + ("" if arm is None else f": arm {arm}, reward {reward:.3f}")
    if mode != "rgb_array":
        return None
    picture = np.full((HEIGHT, WIDTH + 2 * MARGIN, 3), PAPER, dtype=np.uint8)
    arms, time = picture[MARGIN : -3 * MARGIN, MARGIN:-MARGIN], picture[-2 * MARGIN : -MARGIN, MARGIN:-MARGIN]
    arms[:] = time[:] = TRACK
    time[:, : WIDTH * round // game.horizon] = INK
    if arm is not None:
        left = WIDTH * arm // game.n_arms
        arms[:, left : left + max(WIDTH // game.n_arms, 2)] = GAIN if reward > 0 else LOSS
    return picture
