"""Same-step autoreset for two of Gymnasium's vector wrappers, which have it themselves from Gymnasium 1.4 on.

The older ones accept such an environment, and then take each episode's first step for a reset and drop its reward.
They have no hook, so their `step` is extended. It changes nothing over other packages' environments.
"""

import functools
from typing import Any

import gymnasium
from gymnasium.vector import AutoresetMode

from lewisgym.registry import NAMESPACE

LEFT_OVER = {
    "RecordEpisodeStatistics": {"prev_dones", "episode_returns", "episode_lengths"},
    "NormalizeReward": {"_prev_dones", "accumulated_reward"},
}
"""What each wrapper carries from a finished episode into the next step."""


def mend_older_wrappers() -> None:
    if gymnasium.__version__.startswith(("1.2.", "1.3.")):
        from gymnasium.wrappers import vector

        for name, left_over in LEFT_OVER.items():
            wrapper = getattr(vector, name)
            wrapper.step = functools.partialmethod(_step, wrapper.step, left_over)


def _step(wrapper: Any, step: Any, left_over: set[str], actions: Any) -> Any:
    _, _, terminated, truncated, _ = result = step(wrapper, actions)
    env = wrapper.unwrapped
    ours = type(env).__module__.startswith("lewisgym.") or getattr(env.spec, "namespace", None) == NAMESPACE
    if ours and wrapper.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
        # New arrays, since the old ones may be in the step's info.
        for name in vars(wrapper).keys() & left_over:
            setattr(wrapper, name, getattr(wrapper, name) * ~(terminated | truncated))
    return result
