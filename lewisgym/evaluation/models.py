"""A trained Stable-Baselines3 model as a function of observations."""

from typing import Any

import numpy as np

from lewisgym.arrays import to_numpy
from lewisgym.evaluation.isolation import evaluation_mode
from lewisgym.games.roles import Role


def is_model(player: Any) -> bool:
    """Whether it has the interface of an SB3 algorithm or policy."""
    return all(hasattr(player, name) for name in ("predict", "observation_space", "action_space"))


def check_model(model: Any, role: Role, wrapped: bool) -> None:
    """Refuse a model that does not suit the role. One that is `wrapped` gets its observations through wrappers."""
    if model.action_space != role.action_space or not (wrapped or model.observation_space.shape == (role.width,)):
        raise ValueError(
            f"the model observes shape {model.observation_space.shape} and acts in {model.action_space}, but "
            f"this game's {role.name} observes shape {role.observation_space.shape} and acts in "
            f"{role.action_space}; build the game with the arguments that the model was trained with"
        )
    if hasattr(getattr(model, "policy", model), "lstm_actor"):
        raise ValueError("the model has memory, so its scores cannot be read off; use record_scores instead")
    if not wrapped and _normalizer(model) is None and _was_normalized(model):
        raise ValueError(
            "the model was trained on normalized observations, and its normalizer is missing; pass the wrapped "
            "environment, as in evaluate(VecNormalize.load(path, env), model), or load the model with it"
        )


def ask_model(model: Any, observations: np.ndarray, vectors: bool, normalized: bool) -> np.ndarray:
    """(count, actions) the model's probabilities, with those of several slots end to end; or else its `vectors`."""
    import torch

    if not normalized and (normalizer := _normalizer(model)) is not None:
        observations = normalizer.normalize_obs(observations)
    policy = getattr(model, "policy", model)
    with evaluation_mode(policy), torch.no_grad():
        if vectors:
            return model.predict(observations)[0]
        if not hasattr(policy, "get_distribution"):  # A value-based model is scored as greedy.
            return np.eye(model.action_space.n)[model.predict(observations, deterministic=True)[0]]
        slots = policy.get_distribution(policy.obs_to_tensor(observations)[0]).distribution
        return np.hstack([to_numpy(slot.probs) for slot in (slots if isinstance(slots, list) else [slots])])


def _normalizer(model: Any) -> Any:
    return model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None


def _was_normalized(model: Any) -> bool:
    """Whether what SB3 saves with a model shows that it did not see the game's own observations."""
    if not model.observation_space.is_bounded():
        return True
    if (last := getattr(model, "_last_obs", None)) is not None:
        # An observation ends in flags, of which one is set.
        return not (np.isin(last[..., -1], (-1, 0, 1)) & (abs(last[..., -3:]) == 1).any(-1)).all()
    # Loading with an environment drops the last observation. On-policy models keep a raw one only for a normalizer.
    return getattr(model, "_last_original_obs", None) is not None and not hasattr(model, "replay_buffer")
