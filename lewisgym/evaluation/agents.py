"""Checking that an agent's `probabilities` describe how it acts."""

from typing import Any

import numpy as np

from lewisgym import checks
from lewisgym.arrays import to_numpy
from lewisgym.evaluation.isolation import isolated
from lewisgym.games.actions import by_slot

OBSERVATIONS, SCOUTING_ACTS, COUNTED_ACTS = 16, 16, 32
CONTRADICTION = 0.25
"""A share of the actions. Chance exceeds it with probability under exp(-64), by Hoeffding's inequality."""


def check_probabilities(agent: Any, observations: np.ndarray, who: str = "agent", sizes: Any = None) -> None:
    """Refuse an agent whose `probabilities` clearly contradict its `act` on (count, ...) observations.

    Some acts on each observation suggest which actions are played more often than claimed, and fresh acts then
    measure by how much. A copy of the agent is asked. One that lacks either method passes.
    `sizes` are those of a `MultiDiscrete` action, whose slots then count as equal parts of one.
    """
    if not (hasattr(agent, "probabilities") and hasattr(agent, "act")):
        return
    observations = observations[np.linspace(0, len(observations), OBSERVATIONS, endpoint=False, dtype=int)]
    with isolated(agent) as twin:
        answer = twin.probabilities(observations.copy())
        if sizes is not None:
            name = f"the {who}'s probabilities"
            parts = by_slot(to_numpy(answer), sizes, name, OBSERVATIONS)
            answer = np.hstack([checks.distributions(name, part) for part in parts])
        claimed = checks.distributions(f"the {who}'s probabilities", answer, (OBSERVATIONS, None))
        acts = [[to_numpy(twin.act(seen.copy())) for seen in observations] for _ in range(SCOUTING_ACTS + COUNTED_ACTS)]
    starts = np.zeros(1, int) if sizes is None else sizes.cumsum() - sizes
    places = np.reshape(acts, (-1, OBSERVATIONS, len(starts), 1)) + starts[:, None]
    played = (places == np.arange(claimed.shape[1])).mean(2)
    # One act that is spread over all actions also marks those that are claimed never to be played.
    suspect = (played[:SCOUTING_ACTS].sum(0) + 1 / claimed.shape[1]) / (SCOUTING_ACTS + 1) > claimed
    excess = ((played[SCOUTING_ACTS:].mean(0) - claimed) * suspect).sum(1).mean()
    if excess > CONTRADICTION:
        raise ValueError(
            f"the {who}'s probabilities contradict its play: about {excess:.0%} of its actions are not as they say; "
            "make probabilities describe what act does, or remove it so that act is sampled"
        )
