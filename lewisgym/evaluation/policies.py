"""Whatever answers observations: a function, a torch module, an agent or an SB3 model."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from lewisgym import checks
from lewisgym.arrays import Array, place, softmax, to_numpy
from lewisgym.evaluation import isolation
from lewisgym.evaluation.models import ask_model, check_model, is_model
from lewisgym.games.roles import Role

OUTPUTS = ("logits", "probabilities", "values", "actions")


def is_table(player: Any) -> bool:
    """Whether a player is given as data, and answers no observations."""
    answers = callable(player) or any(hasattr(player, method) for method in ("act", "probabilities"))
    return not (answers or isinstance(player, Policy) or is_model(player))


@dataclasses.dataclass
class Policy:
    """A function, module, agent or model, with what is known of how to ask it and how to read its answers."""

    source: Any
    outputs: str | None = None
    """One of `OUTPUTS`. If it is not given, the first answer settles it."""
    shape: tuple[int, ...] | None = None
    """The shape of an observation in the environment that it was trained in, before any wrappers."""
    wrappers: tuple[Callable[[Array], Array], ...] = ()
    """What each of that environment's wrappers makes of a batch of observations, from the innermost."""
    device: str | None = None
    """Where that environment keeps its observations, if they are tensors."""

    def __post_init__(self) -> None:
        if self.outputs is not None:
            checks.one_of("outputs", self.outputs, OUTPUTS)
        if self.shape is None and is_model(self.source):
            self.shape = self.source.observation_space.shape

    @classmethod
    def of(cls, player: Any) -> Self:
        return player if isinstance(player, cls) else cls(player)

    def check(self, role: Role) -> None:
        """Refuse a role that the policy cannot be asked about."""
        if is_model(self.source):
            check_model(self.source, role, bool(self.wrappers))

    @contextlib.contextmanager
    def isolated(self) -> Iterator[Self]:
        """The same policy, to be asked without a trace. A model holds its environment, so it is not copied."""
        with isolation.isolated(None if is_model(self.source) else self.source) as twin:
            yield dataclasses.replace(self, source=self.source if twin is None else twin)

    def ask(self, role: Role, observations: Array) -> tuple[str, np.ndarray]:
        """What the answer for (count, width) observations is, as one of `OUTPUTS`, and the answer."""
        source = self.source
        if is_model(source):
            normalized = any(getattr(wrapper, "__name__", "") == "normalize_obs" for wrapper in self.wrappers)
            answer = ask_model(source, to_numpy(self.shown(observations)), role.sends_vectors, normalized)
            return "actions" if role.sends_vectors else "probabilities", answer
        if hasattr(source, "act") and (role.sends_vectors or not hasattr(source, "probabilities")):
            answer = np.array([to_numpy(source.act(seen)) for seen in to_numpy(self.shown(observations))])
            # In play, a tensor of one entry counts as a number too.
            return "actions", answer.ravel() if answer.size == len(answer) and not role.action_space.shape else answer
        if hasattr(source, "probabilities"):
            return "probabilities", to_numpy(source.probabilities(self.shown(observations)))
        answer = to_numpy(self._call(role, observations))
        if answer.ndim == 1 and answer.dtype.kind in "iu":
            return "actions", answer
        if self.outputs is None and answer.shape == (len(observations), role.n_actions):
            self.outputs = self._recognized_outputs(role)
        return self.outputs or "probabilities", answer

    def shown(self, observations: Array) -> Array:
        """(count, ...) the game's observations as the policy's environment shows them."""
        observations = place(observations, self.device)
        for wrapper in self.wrappers:
            observations = wrapper(observations)
        return observations

    def _call(self, role: Role, observations: Array) -> Any:
        shown = self.shown(observations)
        answer = _call_module(self.source, shown, role) if isolation.is_module(self.source) else self.source(shown)
        # Tianshou's networks also return their state, and actor-critics their value.
        answer = answer[0] if isinstance(answer, tuple) else answer
        return getattr(answer, "probs", answer)

    def _recognized_outputs(self, role: Role) -> str:
        """Probabilities if the rows are distributions, and otherwise logits, unless they could also be counts."""
        if role.sends_vectors and self.shape is not None:
            return "actions"
        answer = self._call(role, role.examples())
        if _are_distributions(answer):
            # A module's logits may sum to 1 on one-hot inputs by accident, and then they do not on others.
            if not isolation.is_module(self.source) or _are_distributions(self._call(role, 1.25 * role.examples())):
                return "probabilities"
        elif hasattr(answer, "detach") or not (to_numpy(answer) >= 0).all():
            return "logits"
        raise ValueError(
            f"the {role.name}'s outputs could be logits as well as probabilities or counts; end it in a softmax or a "
            "log-softmax, or pass outputs='logits' or outputs='probabilities' to evaluate"
        )


def _are_distributions(answer: Any) -> bool:
    rows = to_numpy(answer).astype(float)
    return bool((rows >= 0).all() and (abs(rows.sum(-1) - 1) < 0.01).all())


def as_probabilities(outputs: str, answer: np.ndarray, name: str, shape: tuple[int, int]) -> np.ndarray:
    """(count, actions) from probabilities, from logits, or from values, whose best actions are played equally."""
    if outputs != "probabilities":
        # A masked action has a logit of -inf.
        numbers = checks.table(name, np.where(np.isneginf(answer), -1e30, answer.astype(float)), shape)
        answer = softmax(numbers) if outputs == "logits" else numbers == numbers.max(-1, keepdims=True)
    return checks.distributions(name, answer, shape)


def _call_module(module: Any, observations: Array, role: Role) -> Any:
    """Call a module in evaluation mode, with tensors like its own."""
    import torch

    like = next((own for own in (*module.parameters(), *module.buffers()) if own.is_floating_point()), None)
    seen = torch.as_tensor(observations) if like is None else torch.as_tensor(observations).to(like)
    try:
        with isolation.evaluation_mode(module), torch.no_grad():
            answer = module(seen)
    except RuntimeError as error:
        raise ValueError(
            f"the {role.name}'s module failed on observations of shape {tuple(seen.shape)} "
            f"({str(error).splitlines()[0]}); pass the network that gives logits, with the environment that it was "
            "trained in: evaluate(env, network)"
        ) from error
    recurrent = any(isinstance(layer, torch.nn.RNNBase | torch.nn.RNNCellBase) for layer in module.modules())
    if recurrent and isinstance(answer, tuple):
        raise ValueError("the module has memory, so its scores cannot be read off; use record_scores instead")
    return answer.float() if getattr(answer, "dtype", None) == torch.bfloat16 else answer
