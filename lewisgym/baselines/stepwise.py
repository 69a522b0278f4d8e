"""The trainers of agents that play step by step. A family of games says what they are told, and how they are scored."""

import copy
import dataclasses
import functools
import inspect
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from lewisgym import checks
from lewisgym.baselines.accelerators import accelerator_of
from lewisgym.baselines.players import Maker, Players
from lewisgym.baselines.relabeled import relabeling_makers
from lewisgym.baselines.task import Agent, Task
from lewisgym.baselines.trainer import Block, Outcome, Trainer, as_columns, checkpoints, too_late_to_decline
from lewisgym.envs.episode import Episode
from lewisgym.envs.views import episode_of
from lewisgym.envs.wrapped import wrapped
from lewisgym.games.members import has_population

DEFAULT_ROUNDS, MAX_ROUNDS = 20_000, 10**11
ACCELERATED_BLOCK = 1024
SECONDS_PER_REPORT, LONGEST_STRETCH = 0.25, 2**16
Report = Callable[[float], object]


@dataclass(frozen=True, kw_only=True)
class Stepwise(Trainer):
    """Plays a class with `act` and `learn`: an instance for each agent of the game, and new ones for each seed."""

    agent: type[Agent]
    options: Mapping[str, Any] = field(default_factory=dict)
    """Every other argument, for the agent's constructor. Each instance gets a copy of its own."""
    wrappers: Sequence[Callable[[Any], Any]] = ()
    """Functions from an environment to a wrapped one, innermost first. The scores are those of the game behind them."""
    relabeled: bool = False
    """Whether each agent knows the words by secret numbers of its own. An accelerator's agents favor no word anyway."""

    def __post_init__(self) -> None:
        own = [each.name for each in dataclasses.fields(self) if each.name not in ("agent", "options")]
        checks.keywords(self.agent.__name__, self.agent, self.options, own, skip=2)
        checks.flag("relabeled", self.relabeled)
        if not isinstance(self.wrappers, list | tuple) or not all(map(callable, self.wrappers)):
            raise TypeError(
                f"wrappers must be a list of functions of an environment, not {checks.shown(self.wrappers)}"
            )

    def relabeling(self) -> dict[str, Any]:
        return {"relabeled": True}

    @abstractmethod
    def task(self, episode: Episode, agent: str) -> Task:
        """What an agent is told."""

    @abstractmethod
    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        """One seed's run. `players.episode` is what they play, and `episode` the game behind any wrappers."""

    @property
    def accelerator(self) -> Any:
        """A function of this trainer, a game and a block that gives the outcomes, or None to stand aside."""
        return None if self.wrappers else accelerator_of(self.agent)

    @property
    def block_sizes(self) -> Mapping[str, int]:  # type: ignore[override]
        return {"cpu": ACCELERATED_BLOCK if self.accelerator else 1}

    def check(self, game: Any) -> None:
        # A user's class may be slow to build, or have side effects. A baseline's constructor refuses bad settings here.
        if getattr(self.agent.__init__, "__module__", "").startswith("lewisgym."):
            episode = episode_of(game)
            self.new_agent(self.task(episode, episode.agents[0]), 0)
        if self.wrappers:
            wrapped(game, self.wrappers)

    def new_agent(self, task: Task, seed: int) -> Agent:
        try:
            options = copy.deepcopy(self.options)
        except TypeError as error:
            raise TypeError(f"each agent gets a copy of agent_kwargs, and one cannot be copied ({error})") from error
        return self.agent(task, seed, **options)

    def makers(self, episode: Episode) -> dict[str, Maker]:
        """What builds each of the game's agents, by name."""
        return dict.fromkeys(episode.agents, self.new_agent)

    def train(self, game: Any, block: Block) -> list[Outcome]:
        if (
            self.accelerator
            and not has_population(game)
            and (accelerated := self.accelerator(self, game, block)) is not None
        ):
            return accelerated
        outcomes: list[Outcome] = []
        for seed in block.wanted:
            outcomes.append(
                self.run(game, seed, lambda share: block.report((len(outcomes) + share) / len(block.wanted)))
            )
        return outcomes

    def run(self, game: Any, seed: int, report: Report) -> Outcome:
        game = game.for_seed(seed)
        played = wrapped(game, copy.deepcopy(self.wrappers)) if self.wrappers else episode_of(game)
        episode = getattr(played, "bare", played)
        makers = relabeling_makers(self.makers(episode), episode, seed) if self.relabeled else self.makers(episode)
        players = Players(played, makers, functools.partial(self._task_behind, played, episode), seed)
        with too_late_to_decline():
            outcome = self.play(episode, players, report)
        if not self.wrappers:
            return outcome
        received = {"received_reward": players.earned / max(players.n_payments, 1)}
        return dataclasses.replace(outcome, scores={**outcome.scores, **received})

    def _task_behind(self, played: Episode, episode: Episode, agent: str) -> Task:
        task = self.task(episode, agent)
        if played is episode:
            return task
        sight, actions = played.observation_spaces[agent], played.action_spaces[agent]
        return dataclasses.replace(task, observation_space=sight, action_space=actions)

    @property
    def defaults(self) -> dict[str, Any]:
        """The agent's own arguments that have a default, with it."""
        parameters = list(inspect.signature(self.agent).parameters.values())[2:]
        return {each.name: each.default for each in parameters if each.default is not each.empty}


@dataclass(frozen=True, kw_only=True)
class ManyRounds(Stepwise):
    """The trainer of games in which an episode is a short round. By default the score is the reward near the end."""

    rounds: int = None  # type: ignore[assignment]
    """By default the agent's class attribute `default_rounds`, or else 20,000."""

    def __post_init__(self) -> None:
        rounds = getattr(self.agent, "default_rounds", DEFAULT_ROUNDS) if self.rounds is None else self.rounds
        object.__setattr__(self, "rounds", checks.whole("rounds", rounds, high=MAX_ROUNDS))
        super().__post_init__()

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"rounds": rounds}

    def task(self, episode: Episode, agent: str) -> Task:
        return Task(episode.observation_spaces[agent], episode.action_spaces[agent], self.rounds)

    def play(self, episode: Any, players: Players, report: Report) -> Outcome:
        points, done, earned, pace = [], 0, 0.0, Pace(report, self.rounds)
        for checkpoint in self.curve_steps(episode.game):
            for stretch in pace.stretches(done, checkpoint):
                for _ in stretch:
                    players.play_episode()
            reward = (players.earned - earned) / (checkpoint - done) / (episode.n_players or len(episode.agents))
            points.append({"step": checkpoint, "reward": reward, **self.measure(episode, players.agents)})
            done, earned = checkpoint, players.earned
        return self.outcome(episode, players.agents, as_columns(points))

    def curve_steps(self, game: Any) -> list[int]:
        """Return the rounds after which the learning curve has a point."""
        return checkpoints(self.rounds)

    def measure(self, episode: Any, agents: Mapping[str, Any]) -> dict[str, Any]:
        """What the learning curve follows beside `reward`, which is an agent's mean return since the last point."""
        return {}

    def position(self, episode: Any, speaker: Any, listener: Any) -> dict[str, Any]:
        """What it follows of two players that `evaluate` takes, in a game that has an evaluator."""
        return {}

    def outcome(self, episode: Any, agents: Mapping[str, Any], curve: Mapping[str, Any]) -> Outcome:
        """The scores at the end: by default the curve's last point."""
        return Outcome({name: values[-1].item() for name, values in curve.items() if name != "step"}, curve=curve)


class Pace:
    """Reports progress a few times a second, without a look at the clock on every step."""

    def __init__(self, report: Report, steps: int) -> None:
        self._report, self._steps, self._length = report, steps, 1

    def stretches(self, start: int, end: int) -> Iterator[range]:
        """The steps from `start` to `end`, in stretches after each of which the progress is reported."""
        while start < end:
            began, stretch = time.monotonic(), range(start, min(start + self._length, end))
            yield stretch
            start = stretch.stop
            self._report(start / self._steps)
            fitting = len(stretch) * SECONDS_PER_REPORT / max(time.monotonic() - began, 1e-9)
            self._length = int(max(min(fitting, 2 * self._length, LONGEST_STRETCH), 1))
