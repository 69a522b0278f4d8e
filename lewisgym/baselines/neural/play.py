"""What a loss is computed from: a batch of rounds, as one seed's two players played them."""

import functools
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from lewisgym.baselines.neural.networks import Networks


class Choice:
    """Holds one player's outputs in a batch of rounds. Each is computed when it is first read.

    Args:
        logits: (batch, actions), or (rows, actions) where rounds share rows.
        row: (batch,) each round's row of `logits`.
        action: (batch,) the actions, where they are not to be drawn from the softmax of the logits.
    """

    def __init__(self, logits: Tensor, row: Tensor | None = None, action: Tensor | None = None) -> None:
        self._logits, self._row = logits, row
        if action is not None:
            self.action = action

    @functools.cached_property
    def action(self) -> Tensor:
        """(batch,) the action of each round."""
        sums = self._logs.detach().exp().cumsum(-1)
        if self._row is None:
            found = torch.searchsorted(sums, torch.rand(len(sums), 1, device=sums.device), right=True)[:, 0]
        else:
            # Raised by its number, each row follows the one before, so that one search serves the batch.
            sums += torch.arange(len(sums), dtype=sums.dtype, device=sums.device)[:, None]
            uniform = torch.rand(len(self._row), device=sums.device)
            found = torch.searchsorted(sums.flatten(), self._row + uniform, right=True) - self._row * sums.shape[1]
        return found.clamp(0, sums.shape[1] - 1)

    @property
    def logits(self) -> Tensor:
        """(batch, actions) the network's outputs."""
        return self._by_round(self._logits)

    @property
    def log_probabilities(self) -> Tensor:
        """(batch, actions) the logarithm of each action's probability."""
        return self._by_round(self._logs)

    @property
    def probabilities(self) -> Tensor:
        """(batch, actions) the softmax of the logits."""
        return self._by_round(self._logs.exp())

    @property
    def entropy(self) -> Tensor:
        """(batch,) the entropy of each round's probabilities, in nats."""
        logs = self._logs.clamp_min(-100)
        return self._by_round(-(logs.exp() * logs).sum(-1))

    @property
    def logit(self) -> Tensor:
        """(batch,) the logit of the action taken."""
        return self._of_action(self._logits)

    @property
    def log_probability(self) -> Tensor:
        """(batch,) the logarithm of the probability of the action taken."""
        return self._of_action(self._logs)

    @functools.cached_property
    def _logs(self) -> Tensor:
        return self._logits.log_softmax(-1)

    # These index, and do not `gather`, whose gradient a GPU would add up in another order every time.
    def _by_round(self, values: Tensor) -> Tensor:
        return values if self._row is None else values[self._row]

    def _of_action(self, values: Tensor) -> Tensor:
        return values[torch.arange(len(values), device=values.device) if self._row is None else self._row, self.action]


@dataclass(frozen=True, kw_only=True)
class Play:
    """Holds a batch of one seed's rounds."""

    game: Any
    """The game, with its tables as tensors."""
    rounds: Any
    """What the game drew."""
    networks: Networks
    speaker: Choice
    listener: Choice
    word: Tensor
    """(batch,) the word sent; where the message is a vector, its largest entry."""
    reward: Tensor
    """(batch,)"""
    advantage: Tensor
    """(batch,) the reward less the baseline."""
    message: Tensor | None = None
    """(batch, words) the message, where it is a vector through which the gradient passes."""

    @classmethod
    def paid(
        cls,
        game: Any,
        rounds: Any,
        networks: Networks,
        speaker: Choice,
        listener: Choice,
        baseline: Tensor,
        dtype: torch.dtype,
        message: Tensor | None = None,
    ) -> "Play":
        """Pay the listener's guesses. No baseline is taken off where the gradient passes through a `message`."""
        reward = torch.as_tensor(game.pay(rounds, listener.action), dtype=dtype)
        return cls(
            game=game,
            rounds=rounds,
            networks=networks,
            speaker=speaker,
            listener=listener,
            word=speaker.action,
            message=message,
            reward=reward,
            advantage=reward - baseline if message is None else reward,
        )

    @property
    def target(self) -> Tensor:
        """(batch,) the meaning to convey."""
        return self.rounds.target

    @property
    def guess(self) -> Tensor:
        """(batch,) the listener's action."""
        return self.listener.action
