"""Users' own agents in a signaling game: one instance speaks, and another listens."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from lewisgym import checks
from lewisgym.baselines.systems import assessed, plane_position
from lewisgym.baselines.task import Agent, OutsideTrainer, Task
from lewisgym.baselines.trainer import MAX_STEPS, Block, Outcome, Trainer, as_columns, checkpoints
from lewisgym.envs.signaling.match import Match
from lewisgym.envs.signaling.staging import staging
from lewisgym.games.roles import Role
from lewisgym.games.signaling import SignalingGame


@dataclass(frozen=True)
class SignalingTask(Task):
    role: str
    """Either "speaker" or "listener"."""


@dataclass(frozen=True, kw_only=True)
class SeatedPair(OutsideTrainer):
    rounds: int = 20_000

    def __post_init__(self) -> None:
        checks.whole("rounds", self.rounds, high=MAX_STEPS)
        super().__post_init__()

    def spending(self, rounds: int) -> dict[str, Any]:
        return {"rounds": rounds}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        # Three unrelated seeds, so that neither agent can replay the other's draws or the game's.
        game_seed, *seeds = np.random.SeedSequence(block.seeds.start).generate_state(3).tolist()
        match = staging(game).match(game, shared=False)
        match.seed(np.random.default_rng(game_seed))
        speaker, listener = map(self._seat, (match.speaker, match.listener), seeds)
        followed = hasattr(speaker, "probabilities") and not match.speaker.sends_vectors
        player = staging(game).speaker(speaker, game)

        points, done = [], 0
        for checkpoint in checkpoints(self.rounds):
            reward = np.mean([play_round(match, speaker, listener) for _ in range(checkpoint - done)])
            position = plane_position(game, player.table()) if followed else {}
            points.append({"step": checkpoint, "reward": reward, **position})
            done = checkpoint
            block.report(done / self.rounds)
        return [assessed(game, speaker, listener, as_columns(points))]

    def _seat(self, seat: Role, seed: int) -> Agent:
        seat.action_space.seed(seed)
        return self.agent(self.task(seat), seed, **self.options)

    def task(self, seat: Role) -> SignalingTask:
        return SignalingTask(seat.observation_space, seat.action_space, self.rounds, seat.name)


@dataclass(frozen=True, kw_only=True)
class RandomPair(Trainer):
    """Both choose uniformly at random. There is nothing to learn, so no rounds are played."""

    block_sizes: ClassVar[dict[str, int]] = {"cpu": 1024}

    def spending(self, rounds: int) -> dict[str, Any]:
        return {}

    def train(self, game: SignalingGame, block: Block) -> list[Outcome]:
        uniform = np.ones((game.n_meanings, game.n_words))
        return [assessed(game, uniform, uniform, {})] * len(block.wanted)


def play_round(match: Match, speaker: Agent, listener: Agent) -> float:
    match.begin()
    sight = match.speaker_observation()
    word = speaker.act(sight)
    match.speak(word)
    message = match.listener_observation()
    guess = listener.act(message)
    reward = match.listen(guess)
    speaker.learn(sight, word, reward, {})
    listener.learn(message, guess, reward, {})
    return reward
