"""Trained speakers and listeners as an outcome's arrays, and as modules again."""

import contextlib
import copy
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lewisgym import checks
from lewisgym.baselines.neural import modules
from lewisgym.baselines.neural.architecture import Rebuilt, describe
from lewisgym.baselines.neural.execution import running
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.training import Training
from lewisgym.baselines.trainer import NETWORKS
from lewisgym.games.roles import standardization
from lewisgym.games.signaling import SignalingGame

PLAYERS = ("speaker", "listener")
Arrays = Mapping[str, np.ndarray]


def architecture(networks: Networks) -> str:
    return json.dumps({name: describe(copy.deepcopy(getattr(networks, name))) for name in PLAYERS})


def as_arrays(training: Training, networks: Stack, slot: int) -> Arrays:
    """Return a seed's weights, their architecture as JSON, and how the features are rescaled."""
    described = np.frombuffer(training.trainer.architecture.encode(), np.uint8)
    arrays = {"architecture": described, "origin": training.origin, "unit": training.unit} | networks.arrays(slot)
    return {NETWORKS + name: array for name, array in arrays.items()}


def weights_of(arrays: Arrays, player: str) -> dict[str, Tensor]:
    prefix = f"{NETWORKS}{player}."
    return {name.removeprefix(prefix): torch.tensor(own) for name, own in arrays.items() if name.startswith(prefix)}


def with_weights(module: nn.Module, player: str, arrays: Arrays, game: SignalingGame) -> nn.Module | None:
    """Return a copy of a module with a run's weights, or None unless it then plays as that run did."""
    module, weights = copy.deepcopy(module).to("cpu", torch.float32).eval(), weights_of(arrays, player)
    own = dict(module.named_parameters()) | dict(module.named_buffers())
    if any(name not in weights or weights[name].shape != tensor.shape for name, tensor in own.items()):
        return None
    table, origin, unit = arrays[player], arrays[NETWORKS + "origin"], arrays[NETWORKS + "unit"]
    if table.shape != (game.n_meanings, game.n_words) or origin.shape != game.features.shape[1:]:
        return None
    cues = (game.features - origin) / unit if player == "speaker" else np.eye(game.n_words)
    with torch.no_grad():
        for name, tensor in own.items():
            tensor.copy_(weights[name])
        found = module(torch.tensor(cues, dtype=torch.float32)).softmax(-1).numpy()
    return module if np.allclose(found if player == "speaker" else found.T, table, atol=1e-2, rtol=1e-2) else None


class ReadCue(nn.Module):
    """Takes a player's inputs out of its observations: those of its own role, or those that both roles share."""

    scale: Tensor
    shift: Tensor

    def __init__(self, game: SignalingGame, player: str, arrays: Arrays) -> None:
        super().__init__()
        n_features, scale, shift = game.features.shape[1], np.ones(game.n_words), np.zeros(game.n_words)
        if player == "speaker":
            (center, deviation), unit = standardization(game), arrays[NETWORKS + "unit"]
            scale, shift = deviation / unit, (center - arrays[NETWORKS + "origin"]) / unit
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32))
        self.register_buffer("shift", torch.tensor(shift, dtype=torch.float32))
        self.starts = {len(scale) + 1: 0, n_features + game.n_words + 3: 0 if player == "speaker" else n_features}

    def forward(self, observations: Any) -> Tensor:
        observations = torch.as_tensor(observations).to(self.scale)
        if (start := self.starts.get(width := observations.shape[-1])) is None:
            raise ValueError(
                f"observations must have {' or '.join(map(str, self.starts))} entries, not {width}: "
                "the network reads them as its role or both roles get them from the environment, with their flags"
            )
        return observations[..., start : start + len(self.scale)] * self.scale + self.shift


def restore(
    game: SignalingGame, arrays: Arrays, build: Callable[[Any], Networks] | None, factories: Mapping[str, Any]
) -> tuple[Any, Any]:
    """Return a run's speaker and listener, from factories, or else from the trainer's `build` or the description."""
    described = json.loads(arrays[NETWORKS + "architecture"].tobytes())
    restored: list[nn.Module | None] = []
    for player, sizes in modules.sizes(game).items():
        modules.check_factory(player, factories[player])
        if player not in arrays:
            restored.append(None)
            continue
        module = None
        with running(0):
            if factories[player] is not None:
                module = with_weights(modules.build(player, factories[player], *sizes), player, arrays, game)
                if module is None:
                    raise ValueError(
                        f"the {player} that was passed is not the one that was trained; its outputs differ"
                    )
            elif build is not None:
                module = with_weights(getattr(build(game), player), player, arrays, game)
            elif described.get(player):
                with contextlib.suppress(KeyError, TypeError, RuntimeError):
                    module = with_weights(Rebuilt(described[player], weights_of(arrays, player)), player, arrays, game)
        if module is None:
            raise ValueError(
                f"the {player} cannot be rebuilt without its code; pass its factory, as networks(seed, {player}=...), "
                "and keep all its tensors in parameters and buffers"
            )
        restored.append(nn.Sequential(ReadCue(game, player, arrays), module).eval())
    return restored[0], restored[1]


@dataclass(frozen=True, eq=False)
class EarlierRuns:
    """Holds what the runs of earlier results learned, so that each seed can go on from its own."""

    seeds: list[int]
    arrays: dict[str, np.ndarray]
    """(seeds, ...) each."""

    @classmethod
    def of(cls, start: Any) -> Any:
        """Return `Results` in this form, and anything else as it is."""
        if not hasattr(start, "parts") or not hasattr(start, "networks"):
            return start
        if len(start.parts) != 1:
            raise ValueError("start holds several settings; choose one with select(...)")
        if NETWORKS + "architecture" not in (part := start.parts[0]).arrays:
            raise ValueError("start holds no networks; pass one of its languages, such as systems['speaker'][0]")
        return cls(list(part.outcomes), {name: np.stack(rows) for name, rows in part.arrays.items()})

    def run(self, index: int) -> Arrays:
        return {name: array[index] for name, array in self.arrays.items()}

    def check(self, networks: Networks, game: SignalingGame, origin: np.ndarray, unit: np.ndarray) -> None:
        first = self.run(0)
        for player in PLAYERS:
            if player in first and with_weights(getattr(networks, player), player, first, game) is None:
                raise ValueError(f"the {player} of start had another network, or a game with other features or words")
        if not np.allclose([origin, unit], [first[NETWORKS + "origin"], first[NETWORKS + "unit"]], atol=0):
            raise ValueError("start had another feature_spread")

    def load(self, training: Training, networks: Stack) -> None:
        if missing := sorted(set(training.block.wanted) - set(self.seeds)):
            raise ValueError(f"start has no seed {missing[0]} to go on from; it has {checks.shown(self.seeds)}")
        for slot, seed in enumerate(training.seeds):
            if seed in self.seeds:
                arrays = self.run(self.seeds.index(seed))
                networks.load(
                    {name: arrays[NETWORKS + name] for name in networks.tensors if NETWORKS + name in arrays}, slot
                )
