"""Looking through an environment's wrappers, to show a policy the observations that it was trained on."""

import functools
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import VectorActionWrapper, VectorEnv, VectorObservationWrapper
from pettingzoo import AECEnv

from lewisgym.arrays import Array, namespace, to_numpy
from lewisgym.evaluation.isolation import isolated

Transform = Callable[[Array], Array]

INNER = ("venv", "env", "aec_env", "_env")
"""The names under which the libraries' wrappers keep what they wrap."""
TRUSTED = ("gymnasium", "pettingzoo", "stable_baselines3", "lewisgym")
"""Their wrappers are known by their classes. Any other is tried, to see that it leaves observations alone."""
WAY_OUT = "pass the environment without it, and a function that does to the observations what it does"


def unwrap(env: Any) -> tuple[Any, tuple[Transform, ...]] | None:
    """The game's own environment, and what each wrapper makes of a batch of observations; None for no environment."""
    if isinstance(env, str) or not (hasattr(env, "reset") and hasattr(env, "step")):
        return None
    layers = []
    while (inner := _inner(env)) is not None:
        layers.append((env, inner))
        env = inner
    if not hasattr(env, "game"):
        raise TypeError(f"{type(env).__name__} hides its game; pass one of its copies, or one from gym.make like it")
    return env, tuple(found for layer in reversed(layers) if (found := _transform(*layer)) is not None)


def _inner(env: Any) -> Any:
    own = vars(env)
    if "envs" in own:
        return own["envs"][0]
    if "env_fns" in own:
        fresh = own["env_fns"][0]()
        if hasattr(fresh, "has_wrapper_attr") and fresh.has_wrapper_attr("obs_rms"):
            raise ValueError("each worker keeps its own observation normalizer; use a sync vector environment")
        return fresh
    return next((own[name] for name in INNER if hasattr(own.get(name), "step")), None)


def _transform(wrapper: Any, inner: Any) -> Transform | None:
    kind = type(wrapper)
    if hasattr(kind, "normalize_obs"):
        return wrapper.normalize_obs
    if isinstance(wrapper, gymnasium.ObservationWrapper | VectorObservationWrapper):
        base = VectorObservationWrapper if isinstance(wrapper, VectorEnv) else gymnasium.ObservationWrapper
        # A wrapper with its own `step` may remember earlier observations.
        if kind.step is base.step or hasattr(kind, "update_running_mean"):
            return functools.partial(_observed, wrapper)
    elif not _changes_play(wrapper, inner):
        return None
    raise ValueError(f"the wrapper {kind.__name__} changes observations or actions in a way of its own; {WAY_OUT}")


def _changes_play(wrapper: Any, inner: Any) -> bool:
    kind = type(wrapper)
    if isinstance(wrapper, gymnasium.ActionWrapper | VectorActionWrapper):
        return kind.__name__ != "ClipAction"
    if kind.__module__.partition(".")[0] in TRUSTED:
        return "Stack" in kind.__name__
    if not isinstance(wrapper, gymnasium.Wrapper | VectorEnv) and not hasattr(wrapper, "possible_agents"):
        raise TypeError(f"{kind.__name__} is another library's adapter; pass the environment that it was made from")
    return not data_equivalence(_first_observations(wrapper), _first_observations(inner))


def _first_observations(env: Any) -> list[Any]:
    with isolated(env) as twin:
        start = twin.reset(seed=0)
        seen = twin.last()[0] if isinstance(twin, AECEnv) else start[0]
    return [to_numpy(next(iter(seen.values())) if isinstance(seen, dict) else seen).astype(np.float32)]


def _observed(wrapper: Any, observations: Array) -> Array:
    """(count, ...) the wrapper's observations, with any running statistics held still."""
    held = getattr(wrapper, "update_running_mean", False)
    try:
        if held:
            wrapper.update_running_mean = False
        if not isinstance(wrapper, VectorObservationWrapper):
            return np.stack([wrapper.observation(seen) for seen in observations])
        count, size, xp = len(observations), wrapper.num_envs, namespace(observations)
        padded = observations[np.arange(-(-count // size) * size) % count]
        # Some wrappers return the same array each time.
        batches = [1 * wrapper.observations(padded[at : at + size]) for at in range(0, count, size)]
        return xp.concat(batches)[:count]
    finally:
        if held:
            wrapper.update_running_mean = True
