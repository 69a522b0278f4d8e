"""Any agents, in the seats of a naming game's environment."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium.error import ResetNeeded

from lewisgym import checks, registry
from lewisgym.baselines.naming.tasks import task_of
from lewisgym.baselines.task import Agent
from lewisgym.envs.naming.match import NEWCOMER, feedback
from lewisgym.envs.naming.views import NOT_STARTED, MinimalNamingAECEnv, NamingAECEnv
from lewisgym.envs.signaling import rendering
from lewisgym.games.minimal_naming import MinimalNamingGame
from lewisgym.games.naming import NamingGame

Maker = Callable[[Any, int], Agent]
"""Builds an agent from its task and seed, as a class does."""


def aec_env(game: Any, render_mode: str | None = None) -> Any:
    return (MinimalNamingAECEnv if isinstance(game, MinimalNamingGame) else NamingAECEnv)(game, render_mode)


def baseline(game: Any, settings: Mapping[str, Any]) -> Maker:
    """The game's own learner: `exemplar` with these settings, or `minimal`."""
    from lewisgym.baselines.naming.exemplar import ExemplarAgent
    from lewisgym.baselines.naming.minimal import MinimalAgent

    learner: Any = ExemplarAgent if isinstance(game, NamingGame) else MinimalAgent
    checks.keywords("minimal", learner, settings)
    return lambda task, seed: learner(task, seed, **settings)


class Players:
    """Resets an AEC environment, and plays it with an agent for each seat. A newcomer is a new agent.

    `makers` has a class, or another function of a task and a seed, by the name of the seat.
    """

    def __init__(self, env: Any, makers: Mapping[str, Maker], seed: int | None = None) -> None:
        # Unrelated seeds, so that no agent can replay another's draws or the game's.
        game_seed, agents_seed = np.random.SeedSequence(seed).generate_state(2, np.uint64).tolist()
        self.env, self._makers, self._seeds = env, makers, np.random.default_rng(agents_seed)
        self.agents = {name: self._recruit(name) for name in makers}
        self._match = env.unwrapped.match
        self._turns: list[tuple[str, np.ndarray, Any]] = []
        env.reset(seed=game_seed)

    def _recruit(self, name: str) -> Agent:
        seed = int(self._seeds.integers(2**32))
        return self._makers[name](task_of(self.env, seed), seed)

    def turn(self, action: Any = None) -> None:
        """One agent acts; in a seat that has none, `action` is played. After a hearer's turn, both learn."""
        env = self.env
        name = env.agent_selection
        observation = env.observe(name)
        if name in self.agents:
            if observation[NEWCOMER]:
                self.agents[name] = self._recruit(name)
            action = self.agents[name].act(observation)
            self._turns.append((name, observation, action))
        env.step(action)
        if self._match.signal is None or self._match.over:
            for name, observation, action in self._turns:
                info = env.infos[name]
                self.agents[name].learn(
                    observation, action, env.rewards[name], feedback(info["meaning"], info["success"])
                )
            self._turns.clear()


class AmongBaselines(gymnasium.Env[np.ndarray, int]):
    """The seat `agent_0` of a naming game as a Gymnasium environment, with baselines in all the others.

    Description:
        A step is one of the seat's turns. Between them the others meet and learn; a reset replaces them all.
    Actions, Observations, Rewards:
        Those of the game's PettingZoo views. `info` holds the feedback on the action.
    End:
        Truncated at the game's horizon.
    Arguments:
        `others`, the arguments of `exemplar`; `render_mode`; and those of the game.
    """

    metadata = rendering.METADATA

    def __init__(
        self, game: Any, others: Mapping[str, Any] | None = None, render_mode: str | None = None, **arguments: Any
    ) -> None:
        self.game = registry.as_game(game, arguments, ("others", "render_mode"))
        self.population = aec_env(self.game, render_mode)
        self.render_mode, self._others = render_mode, checks.mapping("others", others)
        baseline(self.game, self._others)(task_of(self.population), 0)  # Refuses bad settings now.
        self._name = self.population.possible_agents[0]
        self.observation_space = self.population.observation_space(self._name)
        self.action_space = self.population.action_space(self._name)
        self._running = False

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        makers = dict.fromkeys(self.population.possible_agents[1:], baseline(self.game, self._others))
        self.players = Players(self.population, makers, int(self.np_random.integers(2**63)))
        self._running = True
        return self._wait(), feedback()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
            raise ResetNeeded(NOT_STARTED)
        if not self.population.match.over:  # A short run may end before the seat's first turn.
            self.players.turn(action)
        observation, info = self._wait(), self.population.infos[self._name]
        self._running = not self.population.match.over
        return observation, float(info["success"] == 1), False, not self._running, dict(info)

    def _wait(self) -> np.ndarray:
        """Play up to the seat's next turn."""
        env = self.population
        while not env.match.over and env.agent_selection != self._name:
            self.players.turn()
        return env.observe(self._name)

    def render(self) -> Any:
        return self.population.render()
