"""A population's exact accuracy, kept up to date as agents change, at a cost that does not grow with their number."""

from typing import NamedTuple

import numpy as np

from lewisgym.games.naming import NamingGame
from lewisgym.games.network import Network
from lewisgym.jit import compiled


class RunningAccuracy(NamedTuple):
    """A policy is (2, meanings × signals): P(signal | meaning) and R(meaning | signal), each meanings first."""

    policies: np.ndarray
    """(agents, 2, cells) holds each agent's latest policy."""
    sums: np.ndarray
    """(2, cells) is the sum of those over the agents."""
    draft: np.ndarray
    """(2, cells) is the policy that `replace_policy` takes."""
    value: np.ndarray
    """(1,) holds the accuracy."""
    n_meanings: int


def running_accuracy(game: NamingGame) -> RunningAccuracy:
    sums, draft = np.zeros((2, 2, game.n_meanings * game.n_signals))
    return RunningAccuracy(np.zeros((game.n_agents, *sums.shape)), sums, draft, np.zeros(1), game.n_meanings)


@compiled
def replace_policy(accuracy: RunningAccuracy, network: Network, agent: int) -> None:
    """Replace an agent's policy by the draft. Accuracy is linear in it, so only the difference counts."""
    old, policy, sums, n = accuracy.policies[agent], accuracy.draft, accuracy.sums, len(accuracy.policies)
    gain = 0.0
    if len(network.speakers):
        for edge in range(network.starts[agent], network.starts[agent + 1]):
            share = network.cumulative[edge + 1] - network.cumulative[edge]
            other = accuracy.policies[network.speakers[edge]]
            for cell in range(old.shape[1]):
                speaking, hearing = policy[0, cell] - old[0, cell], policy[1, cell] - old[1, cell]
                gain += share * (speaking * other[1, cell] + hearing * other[0, cell])
    among_all = 0.0
    for cell in range(old.shape[1]):
        speaking, hearing = policy[0, cell] - old[0, cell], policy[1, cell] - old[1, cell]
        among_all += speaking * (sums[1, cell] - old[1, cell]) + hearing * (sums[0, cell] - old[0, cell])
        sums[0, cell] += speaking
        sums[1, cell] += hearing
        old[0, cell], old[1, cell] = policy[0, cell], policy[1, cell]
    accuracy.value[0] += (gain if len(network.speakers) else among_all / (n * (n - 1))) / accuracy.n_meanings
