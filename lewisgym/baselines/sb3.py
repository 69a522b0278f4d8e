"""Any algorithm with Stable-Baselines3's interface as an agent. Its one policy makes every move of the game."""

import contextlib
import dataclasses
import importlib
import importlib.util
import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from lewisgym import checks, registry
from lewisgym.baselines.stepwise import ManyRounds
from lewisgym.baselines.systems import assessed
from lewisgym.baselines.task import RandomAgent
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, Trainer, Unsuited, as_columns, checkpoints
from lewisgym.envs.episode import Episode
from lewisgym.envs.relabeling import heard_places, secret_of
from lewisgym.envs.sb3 import SB3VecEnv
from lewisgym.envs.views import episode_of, vector_view
from lewisgym.evaluation.isolation import own_random_numbers
from lewisgym.evaluation.models import ask_model
from lewisgym.evaluation.policies import Policy

PACKAGES = ("stable_baselines3", "sb3_contrib")
MAX_COPIES = 4096
TRIAL_EPISODES = 100
Q_LEARNING = {
    # The listener's values know nothing of the target, so the speaker must learn from whole rounds.
    "n_steps": 2,
    "train_freq": 1,
    "batch_size": 128,
    "learning_rate": 1e-3,
    "buffer_size": 20_000,
    "target_update_interval": 1000,
    "exploration_fraction": 0.5,
}


@dataclass(frozen=True, kw_only=True)
class SB3Agent(Trainer):
    """Trains an algorithm on a game of short rounds. A game's `sb3_defaults` replace the defaults here."""

    algorithm: Any
    """A class, or the name of one in Stable-Baselines3 or sb3-contrib."""
    steps: int = None  # type: ignore[assignment]
    """Moves in all copies together: by default 200,000, or as many as `rounds` take."""
    rounds: int | None = None
    """A budget of rounds that is never passed."""
    n_envs: int = None  # type: ignore[assignment]
    """Copies of the game, by default 32."""
    relabeled: bool = False
    """Whether the policy hears each word under another, secret, number than it said it by."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every other argument, for the algorithm."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1, "cuda": 1}
    # SB3's own defaults are made for long episodes in one copy.
    suited: ClassVar[dict[str, Any]] = {
        "steps": 200_000,
        "n_envs": 32,
        "PPO": {"n_steps": 64, "batch_size": 512, "n_epochs": 4, "learning_rate": 3e-3, "ent_coef": 0.01},
        "A2C": {"n_steps": 4, "learning_rate": 3e-3, "ent_coef": 0.01},
        "TRPO": {"n_steps": 32, "batch_size": 1024},
        "DQN": Q_LEARNING,
        "QRDQN": Q_LEARNING,
    }

    def __post_init__(self) -> None:
        checks.flag("relabeled", self.relabeled)
        if isinstance(self.algorithm, str):
            object.__setattr__(self, "algorithm", _named(self.algorithm).__name__)
        for name, high in {"steps": MAX_STEPS, "rounds": MAX_STEPS, "n_envs": MAX_COPIES}.items():
            if getattr(self, name) is not None:
                checks.whole(name, getattr(self, name), high=high)
        checks.keywords(self.kind.__name__, self.kind, self.options, ["steps", "rounds", "n_envs"])
        for name in self.options.keys() & {"policy", "env", "seed", "device"}:
            raise TypeError(f"the run itself sets {self.kind.__name__}'s argument {name!r}")

    @property
    def kind(self) -> Any:
        return _named(self.algorithm) if isinstance(self.algorithm, str) else self.algorithm

    def for_game(self, game: Any) -> Self:
        own = getattr(game, "sb3_defaults", {})
        options: dict[str, Any] = {}
        for base in reversed(self.kind.__mro__):
            options |= self.suited.get(base.__name__, {}) | own.get(base.__name__, {})
        takes = inspect.signature(self.kind).parameters.values()
        if not any(each.kind is each.VAR_KEYWORD for each in takes):
            options = {each.name: options[each.name] for each in takes if each.name in options}
        sizes = {name: own.get(name, self.suited[name]) for name in ("steps", "n_envs") if not getattr(self, name)}
        if self.rounds and not self.steps:
            sizes["steps"] = math.ceil(self.rounds * _trial(game)[0])
        return dataclasses.replace(self, **sizes, options=options | dict(self.options))

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"rounds": rounds}

    def relabeling(self) -> dict[str, Any]:
        return {"relabeled": True}

    def check(self, game: Any) -> None:
        name = self.kind.__name__
        if not issubclass(registry.entry_point(game.family.trainer), ManyRounds):
            raise Unsuited(f"{name} does not play {registry.name_of(game)}, which is not scored by its rounds' rewards")
        with own_random_numbers():
            model = self.model(env := self.environment(game, 0), 0, "cpu")
            if len(episode_of(game).agents) > 1 and model.predict(env.reset())[1] is not None:
                raise Unsuited(f"{name} has memory, so it could play every role of this game without any communication")
        if not _trial(game)[1]:
            raise Unsuited(f"one policy of {name} would play every agent, and this game pays them differently")
        if self.rounds and hasattr(model, "rollout_buffer") and model.n_steps * self.n_envs > self.steps:
            raise ValueError(f"n_steps × n_envs must be at most {self.steps:,}, the steps in {self.rounds:,} rounds")

    def environment(self, game: Any, seed: int) -> VecEnv:
        """The copies of the game on which a seed is trained."""
        return SB3VecEnv(vector_view(game, self.n_envs))

    def model(self, env: VecEnv, seed: int, device: str) -> Any:
        name, policy = self.kind.__name__, next(iter(getattr(self.kind, "policy_aliases", None) or ["MlpPolicy"]))
        try:
            return self.kind(policy, env, seed=seed, device=device, **self.options)
        except (AssertionError, TypeError, ValueError) as error:
            if "as action spaces" in str(error):
                needed = "continuous" if isinstance(env.action_space, spaces.Discrete) else "other"
                raise Unsuited(f"{name} needs {needed} actions, and this game's are {env.action_space}") from None
            given = ", ".join(f"{option}={checks.shown(value)}" for option, value in self.options.items())
            raise ValueError(f"{name} refuses its arguments ({given}): {error}") from error

    def train(self, game: Any, block: Block) -> list[Outcome]:
        game = game.for_seed(seed := block.seeds.start)
        env, due, points = Followed(self.environment(game, seed)), checkpoints(self.steps), []
        if self.relabeled:
            env.places = heard_places(episode_of(game).for_one_policy(), secret_of(seed))
        returns: list[float] = []
        model = self.model(env, seed, block.device)
        scores = (ExactScores if hasattr(game, "evaluator") else FamilyScores)(game, model, env.shown)

        def follow(infos: list[dict[str, Any]]) -> bool:
            returns.extend(info["episode"]["r"] for info in infos if "episode" in info)
            within_budget = env.rounds <= (self.rounds or math.inf)
            if returns and due and (env.steps >= due[0] or not within_budget):
                due[:] = [step for step in due if step > env.steps]
                points.append({"step": env.steps, "reward": np.mean(returns), **scores.measure()})
                returns.clear()
                block.report(min(env.steps / self.steps, 1))
            return within_budget

        env.train(model, self.steps, follow)
        return [scores.outcome(as_columns(points))]


class Followed(VecEnvWrapper):
    """Counts an algorithm's steps and rounds where it plays them, whichever callbacks it supports."""

    steps = rounds = 0
    places: Any = slice(None)
    """The order in which the algorithm is shown the entries of an observation."""

    def shown(self, observations: np.ndarray) -> np.ndarray:
        return observations[..., self.places]

    def train(self, model: Any, steps: int, follow: Callable[[list[dict[str, Any]]], bool]) -> None:
        """Have the model learn, until `follow` returns False for a step's infos. The model never sees that step."""
        self._follow = follow
        with contextlib.suppress(_BudgetSpent):
            model.learn(steps)

    def reset(self) -> Any:
        return self.shown(self.venv.reset())  # type: ignore[arg-type]

    def step_wait(self) -> Any:
        observations, rewards, done, infos = self.venv.step_wait()
        self.steps, self.rounds = self.steps + self.num_envs, self.rounds + done.sum()
        if not self._follow(infos):
            raise _BudgetSpent
        return self.shown(observations), rewards, done, infos  # type: ignore[arg-type]


class _BudgetSpent(Exception):
    pass


class ExactScores:
    """A model's scores in a game that `evaluate` takes."""

    def __init__(self, game: Any, model: Any, shown: Callable[[Any], Any]) -> None:
        self._game, self._model, self._episode = game, Policy(model, wrappers=(shown,)), episode_of(game)
        self._trainer = registry.entry_point(game.family.trainer)(agent=RandomAgent)

    def measure(self) -> dict[str, Any]:
        return self._trainer.position(self._episode, self._model, self._model)

    def outcome(self, curve: Mapping[str, Any]) -> Outcome:
        return assessed(self._game, self._model, self._model, curve)


class FamilyScores:
    """A model's scores in any other game: those that its family gives to agents who play step by step."""

    def __init__(self, game: Any, model: Any, shown: Callable[[Any], Any]) -> None:
        self._trainer = registry.entry_point(game.family.trainer)(agent=RandomAgent)
        self._episode = episode = episode_of(game)
        self._agents = {agent: ModelAgent(model, episode, agent, shown) for agent in episode.agents}

    def measure(self) -> dict[str, Any]:
        with own_random_numbers():
            return self._trainer.measure(self._episode, self._agents)

    def outcome(self, curve: Mapping[str, Any]) -> Outcome:
        if not curve:
            raise ValueError("no round ended within the agent's steps; give it more steps, or fewer n_envs")
        return self._trainer.outcome(self._episode, self._agents, curve)


class ModelAgent:
    """The one policy as one of the game's agents, on that agent's own observations and actions."""

    def __init__(self, model: Any, episode: Episode, agent: str, shown: Callable[[Any], Any]) -> None:
        self._shown = shown
        self._model, self._agent, self._shared = model, agent, episode.for_one_policy()
        self._n_actions = getattr(episode.action_spaces[agent], "n", None)

    def act(self, observation: np.ndarray) -> Any:
        action = self._model.predict(self._shown(self._shared.placed(self._agent, observation)))[0]
        return action % self._n_actions if self._n_actions else action

    def probabilities(self, observations: np.ndarray) -> np.ndarray:
        placed = np.stack([self._shared.placed(self._agent, observation) for observation in observations])
        shared = ask_model(self._model, self._shown(placed), vectors=False, normalized=True)
        return shared @ np.eye(self._n_actions)[np.arange(shared.shape[1]) % self._n_actions]  # type: ignore


def _named(name: str) -> Any:
    known: dict[str, Any] = {}
    for package in filter(importlib.util.find_spec, PACKAGES):
        for each in vars(importlib.import_module(package)).values():
            if isinstance(each, type) and issubclass(each, BaseAlgorithm):
                if each.__name__.lower() == name.lower():
                    return each
                known[each.__name__] = each
    more = "" if importlib.util.find_spec(PACKAGES[-1]) else "; sb3-contrib has more, and is not installed"
    raise ValueError(checks.unknown("SB3 algorithm", name, known) + more)


def _trial(game: Any) -> tuple[float, bool]:
    """Under random play: the mean number of moves in a round, and whether all agents always earn the same."""
    episode, moves, alike = episode_of(game), 0, True
    episode.seed(np.random.default_rng(0))
    for seed, space in enumerate(episode.action_spaces.values()):
        space.seed(seed)
    for _ in range(TRIAL_EPISODES):
        earned = dict.fromkeys(episode.agents, 0.0)
        episode.reset()
        while episode.turn is not None:
            moves += 1
            for agent, reward, _ in episode.step(episode.action_spaces[episode.turn].sample()):
                earned[agent] += reward
        alike &= np.allclose([*earned.values()], earned[episode.agents[0]])
    return moves / TRIAL_EPISODES, alike
