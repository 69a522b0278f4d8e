"""Every argument of every game and agent refuses nonsense, and every size has a limit."""

import inspect
import re

import pytest

from lewisgym import registry
from lewisgym.experiments.agents import find_agent
from lewisgym.experiments.settings import expand

NONSENSE = ["nonsense", float("nan"), -(10**15), [[["x"]]]]
HUGE = 10**15
WITHOUT_LIMIT = {"instance_seed", "split_seed"}
GAME_ARGUMENTS = [
    (id, name)
    for id, entry in registry.GAMES.items()
    for name in inspect.signature(registry.entry_point(entry.build)).parameters
]
AGENT_ARGUMENTS = {
    (kind.trainer, name): (id, kind.name, name)
    for id, entry in registry.GAMES.items()
    for agent in entry.family.agents
    for kind in [find_agent(agent.replace("<algorithm>", "PPO"), registry.game(id))]
    for name in kind.keywords
}


def refusal(*arguments):
    with pytest.raises((ValueError, TypeError, OSError)) as error:
        expand(*arguments, sweep=None, device="cpu")
    assert "\n" not in str(error.value)
    return str(error.value)


@pytest.mark.parametrize(("id", "name"), GAME_ARGUMENTS)
def test_game_arguments(id, name):
    for value in NONSENSE if name in WITHOUT_LIMIT else [*NONSENSE, HUGE]:
        message = refusal(id, "random", 1, {name: value}, {})
        assert name in message or re.search("no file nonsense|a table of winner and loser", message), value


@pytest.mark.parametrize(("id", "agent", "name"), AGENT_ARGUMENTS.values())
def test_agent_arguments(id, agent, name):
    for value in [*NONSENSE, HUGE]:
        assert name in refusal(id, agent, 1, {}, {name: value}), value
