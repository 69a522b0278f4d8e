"""A trained speaker and listener of messages as an outcome's arrays, and as modules again."""

import contextlib
import copy
import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym.arrays import one_hot, to_numpy
from lewisgym.baselines.messages import networks as players
from lewisgym.baselines.neural import modules
from lewisgym.baselines.neural.architecture import Rebuilt, describe
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.networks import Networks
from lewisgym.baselines.neural.saved import PLAYERS, Arrays, weights_of
from lewisgym.baselines.trainer import NETWORKS
from lewisgym.games.message import MessageGame

EXAMPLES = 8


def as_arrays(game: MessageGame, pair: Networks, settings: Mapping[str, Any], roles: tuple[str, ...]) -> Arrays:
    """Return the weights, the architecture as JSON, and outputs by which a rebuilt player is recognized."""
    pair = copy.deepcopy(pair).cpu()
    arrays = {f"{role}_outputs": _examples(game, role, getattr(pair, role)) for role in roles}
    arrays |= {name: to_numpy(own).copy() for name, own in pair.state_dict().items() if name.startswith(roles)}
    cores = {role: describe(getattr(getattr(pair, role), "core", nn.Module())) for role in roles}
    described = {**settings, "cell": None if callable(settings["cell"]) else settings["cell"], "cores": cores}
    arrays["architecture"] = np.frombuffer(json.dumps(described, default=int).encode(), np.uint8)
    return {NETWORKS + name: array for name, array in arrays.items()}


@torch.no_grad()
def _examples(game: MessageGame, role: str, player: nn.Module) -> np.ndarray:
    tokens = torch.arange(EXAMPLES * game.max_length).view(EXAMPLES, -1) % game.n_symbols
    sent = one_hot(tokens, game.n_tokens, torch.float32)
    if role == "listener":
        return player(sent[..., : game.n_symbols]).numpy()
    inputs = torch.tensor(game.inputs[np.arange(EXAMPLES) % game.n_meanings])
    return player(inputs, lambda logits, position: sent[:, position])[0].numpy()


def restore(
    game: MessageGame, arrays: Arrays, build: Callable[[Any], Networks] | None, factories: Mapping[str, Any]
) -> tuple[Any, Any]:
    """Return a run's speaker and listener. A core comes from its factory, or else from `build` or the description."""
    described = json.loads(arrays[NETWORKS + "architecture"].tobytes())
    cores, restored = described.pop("cores"), dict.fromkeys(PLAYERS)
    for role in filter(cores.__contains__, PLAYERS):
        modules.check_factory(role, factories[role])
        weights = weights_of(arrays, role)
        with running(0), contextlib.suppress(KeyError, TypeError, RuntimeError):
            pair = build(game) if build else players.build(game, **described, speaker=None, listener=None)
            player = copy.deepcopy(getattr(pair, role))
            if factories[role] is not None:
                sizes = players.core_sizes(game, described["cell"], described["hidden"])[role]
                player.core = copy.deepcopy(modules.build(role, factories[role], *sizes))
            elif build is None:
                player.core = Rebuilt(cores[role], weights_of(arrays, f"{role}.core"))
            player.to("cpu", torch.float32).eval().load_state_dict(
                {name: weights[name] for name in player.state_dict()}
            )
            if np.allclose(_examples(game, role, player), arrays[f"{NETWORKS}{role}_outputs"], 1e-2, 1e-2):
                restored[role] = OnObservations(game, role, player).eval()
        if restored[role] is None:
            raise ValueError(
                f"the {role} that was trained cannot be rebuilt from this; pass its factory, as networks(seed, "
                f"{role}=...). With your own cell or networks method, repeat the call to run, which resumes"
            )
    return restored["speaker"], restored["listener"]


class OnObservations(nn.Module):
    """Takes a role's own observations, and gives the logits of the slots of its action, one slot after another.

    A speaker's logits at each position are those that follow its likeliest tokens at the positions before.
    """

    def __init__(self, game: MessageGame, role: str, network: nn.Module) -> None:
        super().__init__()
        self.role, self.network, self.context_size = role, network, game.context_size
        self.message_shape, n_features = (game.max_length, game.n_symbols), game.inputs.shape[1]
        heard = [game.max_length * game.n_symbols, (game.context_size or 0) * n_features]
        self.widths = [n_features, 0, 1] if role == "speaker" else [*heard, 1]

    def forward(self, observations: Any) -> Tensor:
        observations = torch.as_tensor(observations).to(next(self.parameters()))
        if (width := observations.shape[-1]) != sum(self.widths):
            raise ValueError(f"the {self.role} takes its own role's {sum(self.widths)} entries, not {width}")
        cue, context, _ = observations.reshape(-1, width).split(self.widths, -1)
        if self.role == "speaker":
            logits = self.network(cue)[0]
        else:
            logits = self.network(cue.unflatten(1, self.message_shape))
            if self.context_size:
                logits = context.unflatten(1, (self.context_size, -1)) @ logits[..., None]
        return logits.reshape(*observations.shape[:-1], -1)
