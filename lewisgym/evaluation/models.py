"""A trained Stable-Baselines3 model as a function of observations."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from lewisgym.arrays import Array, to_numpy
from lewisgym.games.roles import Role


def model_function(model: Any, role: Role) -> Callable[[Array], np.ndarray]:
    """A model as a function of observations: its probabilities, or on the continuous channel its vectors."""
    if model.observation_space.shape != role.observation_space.shape or model.action_space != role.action_space:
        raise ValueError(
            f"the model observes shape {model.observation_space.shape} and acts in {model.action_space}, but "
            f"this game's {role.name} observes shape {role.observation_space.shape} and acts in "
            f"{role.action_space}; build the game with the arguments that the model was trained with"
        )
    if hasattr(model.policy, "lstm_actor"):
        raise ValueError("the model has memory, so its scores cannot be read off; use record_scores instead")
    return functools.partial(_ask_model, model, role.sends_vectors)


def _ask_model(model: Any, sends_vectors: bool, observations: Array) -> np.ndarray:
    observations = to_numpy(observations)
    if (normalizer := model.get_vec_normalize_env()) is not None:
        observations = normalizer.normalize_obs(observations)
    if sends_vectors:
        return model.predict(observations)[0]
    if not hasattr(model.policy, "get_distribution"):  # A value-based model is scored as greedy.
        return np.eye(model.action_space.n)[model.predict(observations, deterministic=True)[0]]
    with torch.no_grad():
        distribution = model.policy.get_distribution(model.policy.obs_to_tensor(observations)[0])
    return to_numpy(distribution.distribution.probs)
