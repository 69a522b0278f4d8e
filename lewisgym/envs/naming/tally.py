"""The wrapper that scores a population exactly, by asking its agents."""

from collections.abc import Mapping
from typing import Any

from lewisgym.envs.naming.episode import NamingEpisode
from lewisgym.envs.wrappers import record_scores


def record_exact_scores(env: Any, agents: Mapping[str, Any]) -> Any:
    """`record_scores` on `Naming-v0`, with exact scores from the `probabilities` of its agents, given by name.

    The two who met are asked again on the step after an interaction, so they must have learned by then.
    """
    if not isinstance(episode := getattr(env.unwrapped, "episode", None), NamingEpisode):
        raise TypeError(f"env must be a view of Naming-v0, not {env}")
    for name in episode.agents:
        if not hasattr(agents.get(name), "probabilities"):
            raise TypeError(f"agents[{name!r}] must have probabilities(observations); record_scores needs none")
    episode.watched = agents
    return record_scores(env)
