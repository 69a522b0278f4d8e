"""A population of speakers and listeners, around the episode of any one pair."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lewisgym.envs.episode import Episode, Payments
from lewisgym.envs.relabeling import Vocabulary

ONLY_PETTINGZOO = (
    "a game with several speakers or listeners has only the PettingZoo views; "
    "use pettingzoo.make('aec', ...) or pettingzoo.make('parallel', ...)"
)


class MembersEpisode(Episode):
    """Each round is played by a random `speaker_i` and a random `listener_j`. The others are idle, and get nothing."""

    leaves_first = -1
    n_players = 2

    def __init__(self, pair: Any) -> None:
        self.pair, self._sizes = pair, (pair.game.n_speakers, pair.game.n_listeners)
        self._stands_for = {
            f"{own.partition('_')[0]}_{number}": own
            for own, size in zip(pair.agents, self._sizes, strict=True)
            for number in range(size)
        }
        sights, moves = (
            {agent: by_agent[own] for agent, own in self._stands_for.items()}
            for by_agent in (pair.observation_spaces, pair.action_spaces)
        )
        super().__init__(pair.game, sights, moves)
        for name in ("no_feedback", "offers", "tracker", "speaker", "listener", "roles", "as_player", *pair.offers):
            if hasattr(pair, name):
                setattr(self, name, getattr(pair, name))

    def seed(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.pair.seed(rng)

    def reset(self) -> None:
        self.pair.reset()
        speaker, listener = divmod(int(self.rng.integers(self._sizes[0] * self._sizes[1])), self._sizes[1])
        chosen = self.agents[speaker], self.agents[self._sizes[0] + listener]
        self.playing = dict(zip(self.pair.agents, chosen, strict=True))
        """Who plays this round, by the pair's name for each role."""
        self.turn = self.playing[self.pair.turn]

    def observe(self) -> np.ndarray:
        return self.pair.observe()

    def idle(self, agent: str) -> np.ndarray:
        return self.pair.idle(self._stands_for[agent])

    def step(self, action: Any) -> Payments:
        payments = self.pair.step(action)
        self.turn = self.playing.get(self.pair.turn)
        return [(self.playing[agent], reward, info) for agent, reward, info in payments]

    @property
    def state_space(self) -> Any:
        return self.pair.state_space

    def state(self) -> np.ndarray:
        return self.pair.state()

    def render(self, mode: str) -> Any:
        shown = self.pair.render(mode)
        return f"{' to '.join(self.playing.values())}: {shown}" if mode == "ansi" else shown

    def vocabularies(self, agent: str) -> Sequence[Vocabulary]:
        return self.pair.vocabularies(self._stands_for[agent])

    def with_shared_spaces(self) -> "MembersEpisode":
        return MembersEpisode(self.pair.with_shared_spaces())
