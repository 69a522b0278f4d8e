"""The scores of human languages, which summaries and pictures set beside a game's runs."""

import functools
from typing import Any

import numpy as np
import pandas as pd

from lewisgym import metrics
from lewisgym.experiments.results import Part
from lewisgym.games.color import color
from lewisgym.games.signaling import SignalingGame

BEST_RESPONSE = "reward, best response"
SURVEY_MEANS = {
    "reward": 0.423,
    "terms": 7.582,
    "complexity": 1.656,
    "surprisal": 6.711,
    "accuracy": 1.335,
    "epsilon": 0.254,
    "gnid": 0.389,
    "kl_loss": 6.926,
    "well_formedness": 43009.39,
    "convexity": 0.94,
}
"""The World Color Survey's means under a uniform need, kept here to be shown with no download."""

Landmarks = dict[str, dict[str, Any]]


@functools.lru_cache(maxsize=8)
def attested_scores(game: SignalingGame) -> pd.DataFrame:
    """Return a row of scores for each of a game's attested languages, by name."""
    scores = pd.DataFrame(metrics.score(game, game.attested.speakers), list(game.attested.names))
    return scores.drop(columns="human_likeness")


def human_means(part: Part) -> Landmarks:
    """Return the means of the game's attested languages, if it has any."""
    return _beside(part, attested_scores(part.game).mean().to_dict()) if part.game.attested else {}


def color_means(part: Part) -> Landmarks:
    """As `human_means`, but the default color game has the survey's means even with no languages attached."""
    if part.game.attested:
        return human_means(part)
    usual = color()
    alike = all(np.array_equal(getattr(part.game, name), getattr(usual, name)) for name in ("payoff", "meanings"))
    return _beside(part, dict(SURVEY_MEANS), "uniform") if alike and np.allclose(part.game.need, usual.need) else {}


def _beside(part: Part, means: dict[Any, float], need: Any = None) -> Landmarks:
    """Keep the means that compare with the runs' scores.

    People's reward is that of a best response, so runs that have listeners get that score too.
    """
    game, speakers, listeners = part.game, part.systems.get("speaker"), part.systems.get("listener")
    if speakers is None or not speakers[:, game.need > 0].any(-1).all():
        return {}
    need = need or part.settings["env_kwargs"].get("need")
    title, human_reward = f"human mean, {need} need" if isinstance(need, str) else "human mean", means.pop("reward")
    # Noise or a game's own `pay` changes the reward.
    paid = metrics.reward(game.need, speakers[0], game.payoff, None if listeners is None else listeners[0])
    if abs(paid - part.table["reward"].iloc[0]) > 1e-4:
        return {title: means}
    if listeners is None:
        return {title: means | {"reward": human_reward}}
    best = metrics.reward(game.need, speakers, game.payoff)
    return {"": {BEST_RESPONSE: best}, title: means | {BEST_RESPONSE: human_reward}}
