"""Populations of speakers and listeners who pair off afresh at each step, whatever their game and their loss."""

import copy
import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from lewisgym import registry
from lewisgym.baselines.neural.networks import Networks, Stack
from lewisgym.baselines.neural.training import Phase, Training


def members(game: Any) -> dict[str, list[str]]:
    """Return the names of each role's networks: `speaker` and `listener` in a pair, else `speaker_0` and so on."""
    sizes = {"speaker": game.n_speakers, "listener": game.n_listeners}
    alone = n_pairs(game) == 1
    return {role: [role] if alone else [f"{role}_{index}" for index in range(size)] for role, size in sizes.items()}


def n_pairs(game: Any) -> int:
    return max(game.n_speakers, game.n_listeners)


def home_pairs(game: Any) -> list[tuple[str, str]]:
    """Return speaker i with listener i, for each i. The smaller side starts over."""
    speakers, listeners = members(game).values()
    return [(speakers[index % len(speakers)], listeners[index % len(listeners)]) for index in range(n_pairs(game))]


def new_population(training: Training) -> Stack:
    """Return every seed's untrained speakers and listeners."""
    if n_pairs(training.game) == 1:
        return training.new_networks()

    def one_seed() -> Networks:
        modules: dict[str, Any] = {}
        for speaker, listener in home_pairs(training.game):
            pair = training.trainer.networks(training.game)
            # A factory may hand out the same module every time.
            modules |= {speaker: copy.deepcopy(pair.speaker), listener: copy.deepcopy(pair.listener)}
        return Networks(**modules)

    return Stack([one_seed() for _ in training.seeds], training.device)


def pair_of(population: Stack, speaker: str, listener: str) -> Stack:
    """Return two members as a `speaker` and a `listener`, who share their tensors with the population."""
    return population if speaker == "speaker" else population.part(two_of(population.module, speaker, listener))


def pairs(game: Any, population: Stack) -> list[Stack]:
    """Return each of the home pairs."""
    return [pair_of(population, *names) for names in home_pairs(game)]


def two_of(networks: Networks, speaker: str, listener: str) -> Networks:
    return Networks(speaker=getattr(networks, speaker), listener=getattr(networks, listener))


def played_rewards(training: Training, population: Stack) -> dict[str, np.ndarray]:
    """Return (seeds,) `reward` and `cross_play` from rounds of the home pairs, and of each with the next listener."""
    game, (speakers, listeners) = training.game, members(training.game).values()
    meetings = itertools.product(range(n_pairs(game)), (0, 1))
    met = {(k % len(speakers), (k + shift) % len(listeners)) for k, shift in meetings}
    earned = {(i, j): training.played_reward(pair_of(population, speakers[i], listeners[j])) for i, j in sorted(met)}
    own, apart = (np.mean([each for (i, j), each in earned.items() if (i == j) == home], 0) for home in (True, False))
    return {"reward": apart + (own - apart) / n_pairs(game), "cross_play": apart}


def joined(saved: Sequence[Mapping[str, np.ndarray]]) -> Mapping[str, np.ndarray]:
    """Return the arrays that save the home pairs' networks as one set, in which a population has a first axis."""
    return saved[0] if len(saved) == 1 else {name: np.stack([pair[name] for pair in saved]) for name in saved[0]}


def restore(game: Any, arrays: Mapping[str, np.ndarray], *sources: Any) -> tuple[Any, Any]:
    """Return a run's speaker and listener as its game's family restores them, or of a population a list of each."""
    restore_pair = registry.entry_point(game.family.networks)
    if n_pairs(game) == 1:
        return restore_pair(game, arrays, *sources)
    # The tables of a role's members go by its plural.
    arrays = {name: arrays.get(f"{name}s", own) for name, own in arrays.items()}
    each = ({name: own[index % len(own)] for name, own in arrays.items()} for index in range(n_pairs(game)))
    speakers, listeners = zip(*(restore_pair(game, own, *sources) for own in each), strict=True)
    return list(speakers[: game.n_speakers]), list(listeners[: game.n_listeners])


def phase_of(training: Training, networks: Stack, roles: Collection[str], mixing: bool = True) -> Phase:
    """Return the phase in which all who have these roles learn by playing."""
    if n_pairs(training.game) == 1:
        return Phase(training, networks, roles)
    return PopulationPhase(training, networks, roles, mixing)


class PopulationPhase(Phase):
    """At each step everybody has a partner, and each pair plays a batch of its own.

    Where the sides differ in number, those on the smaller one have several partners. Without `mixing`, the partners
    never change. Seeds that train as one program share who meets whom.
    """

    def __init__(self, training: Training, networks: Stack, roles: Collection[str], mixing: bool) -> None:
        self.members, self.mixing = members(training.game), mixing
        plain = copy.copy(training)
        plain.accelerator = None
        super().__init__(plain, networks, [name for role in roles for name in self.members[role]])
        self.training = training
        self.baseline, self.earned = (self.baseline[:, None].repeat(1, n_pairs(training.game)) for _ in range(2))
        # An accelerator steps a pair at a time, which is the same only where nobody has two partners.
        if training.accelerator and training.game.n_speakers == training.game.n_listeners:
            self._kernel = [Phase(training, pair, roles) for pair in pairs(training.game, networks)]
            self._nets = [pair._kernel.nets for pair in self._kernel]

    def __enter__(self) -> Self:
        return self  # A replayed graph would keep the partners of its first step.

    def partners(self) -> list[tuple[int, int]]:
        """Return who meets whom in the next step."""
        sizes, rng = [len(names) for names in self.members.values()], self.training.stream.rng
        sides = [np.arange(max(sizes)) % size for size in sizes]
        if self.mixing:
            smaller = int(sizes[1] <= sizes[0])
            sides[smaller] = rng.permutation(rng.permutation(sizes[smaller])[sides[smaller]])
        return list(zip(sides[0].tolist(), sides[1].tolist(), strict=True))

    def draw(self, *shape: int) -> list[Tensor]:
        return super().draw(*shape, self.baseline.shape[1])

    def objective(self, networks: Networks, baseline: Tensor, *batch: Tensor) -> tuple[Tensor, Tensor]:
        """Return the sum of the pairs' losses, and (pairs,) their mean rewards."""
        results = []
        for index, (speaker, listener) in enumerate(self.partners()):
            pair = two_of(networks, self.members["speaker"][speaker], self.members["listener"][listener])
            results.append(super().objective(pair, baseline[index], *(part[index] for part in batch)))
        losses, rewards = zip(*results, strict=True)
        return torch.stack(losses).sum(), torch.stack(rewards)

    def accelerated_steps(self, kernel: Sequence[Phase], batches: list[Tensor]) -> None:
        for step in range(len(batches[0])):
            for speaker, listener in self.partners():
                pair, at = kernel[speaker], (slice(step, step + 1), slice(None), speaker)
                compiled: Any = pair._kernel
                compiled.nets = self._nets[speaker][0], self._nets[listener][1]
                pair.rounds = self.rounds.at(at)
                pair.accelerated_steps(compiled, [batches[0][at]])
        for index, pair in enumerate(kernel):
            self.earned[:, index] += pair.earned
            pair.earned.zero_()

    def run(self, steps: int, share: float = 0.0) -> np.ndarray:
        return super().run(steps, share).mean(-1)
