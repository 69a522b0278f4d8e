"""Scoring each run of an agent that answers for all its runs at once.

Each run is scored by the same code as any other player. Those scorings take turns, each in a thread that waits
whenever it has a question, so that one call of the agent answers many of them.
"""

import concurrent.futures
import contextlib
import functools
import queue
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from lewisgym.arrays import one_hot, to_numpy
from lewisgym.evaluation.agents import check_probabilities
from lewisgym.evaluation.isolation import isolated
from lewisgym.evaluation.players import SAMPLES_PER_CUE
from lewisgym.evaluation.policies import Policy
from lewisgym.games.actions import is_like
from lewisgym.games.roles import Role

RUNS_AT_ONCE, ALIKE_AT_ONCE = 16, 64
"""More would waste fewer of the agent's answers, and hold more memory."""
ENTRIES_AT_ONCE = 2**22


class BatchedPlayer:
    """A batched agent in a role. `cues` is (cues, width), if the role has a fixed observation for each."""

    def __init__(self, agent: Any, role: Role, n_runs: int, cues: np.ndarray | None) -> None:
        self.agent, self.role, self.n_runs, self.cues = agent, role, n_runs, None if role.sends_vectors else cues
        self.exact = hasattr(agent, "probabilities") and not role.sends_vectors
        self.outputs = "probabilities" if self.exact or self.cues is not None else "actions"

    @functools.cached_property
    def tables(self) -> np.ndarray:
        """(runs, cues, choices) the probabilities for each cue, or else the shares of many acts."""
        cues = np.stack([self.cues] * self.n_runs)  # type: ignore[list-item]
        with isolated(self.agent) as twin:
            if self.exact:
                return self.answer(twin, cues)
            counts = np.zeros((*cues.shape[:2], self.role.n_choices))
            for cue in range(cues.shape[1]):
                actions = self._acts(twin, [cues[:, cue].copy()] * SAMPLES_PER_CUE)
                np.add.at(counts[:, cue], (np.arange(self.n_runs), actions), 1)
        return counts / SAMPLES_PER_CUE

    def answer(self, twin: Any, observations: np.ndarray) -> np.ndarray:
        """(runs, count, ...) a copy of the agent's `outputs` for (runs, count, width) observations."""
        if not self.exact:
            actions = self._acts(twin, observations.swapaxes(0, 1)).swapaxes(0, 1)
            return actions if self.outputs == "actions" else one_hot(actions, self.role.n_choices, np.float32)
        answer, shape = to_numpy(twin.probabilities(observations)), (*observations.shape[:2], self.role.n_choices)
        if answer.shape != shape:
            raise ValueError(
                f"the {self.role.name}'s probabilities for (runs, observations, width) = {observations.shape} must "
                f"have the shape (runs, observations, actions) = {shape}, not {answer.shape}"
            )
        return answer

    def _acts(self, twin: Any, observations: Any) -> np.ndarray:
        """Return (count, runs, ...) the actions for each of (count, runs, width) observations."""
        decode, given = self.role.decode_many, (twin.act(seen.copy()) for seen in observations)
        if self.role.sends_vectors:
            return np.stack([decode(own, self.n_runs) for own in given])
        actions = np.zeros((len(observations), self.n_runs), np.int64)
        for row, own in zip(actions, given, strict=True):
            row[...] = own if is_like(own, row) else decode(own, self.n_runs)
        # Checking the range of each answer would cost more than a simple agent does.
        return decode(actions.ravel(), actions.size).reshape(actions.shape)

    def check(self) -> None:
        """Refuse `probabilities` that contradict how the first run acts."""
        if self.exact:
            with isolated(self.agent) as twin:
                first = SimpleNamespace(
                    act=lambda seen: self._acts(twin, [np.stack([seen] * self.n_runs)])[0, 0],
                    probabilities=lambda seen: self.answer(twin, np.stack([seen] * self.n_runs))[0],
                )
                check_probabilities(first, to_numpy(self.role.examples()), self.role.name)


def for_each_run(
    work: Callable[..., Any], players: Sequence[BatchedPlayer], slots: Sequence[int], alike: bool = False
) -> list[Any]:
    """What `work(slot, *policies)` returns for each slot, given that run of each player as a `Policy`.

    A group of runs is always asked whole, so that an agent's draws do not depend on which of them are wanted.
    That is needless where the work is `alike`: all runs ask the same, of players that draw nothing.
    """
    results: dict[int, Any] = {}
    size = ALIKE_AT_ONCE if alike else RUNS_AT_ONCE
    for start in sorted({slot - slot % size for slot in slots}):
        group = [slot for slot in range(players[0].n_runs)[start : start + size] if not alike or slot in slots]
        with contextlib.ExitStack() as stack:
            twins = {player: stack.enter_context(isolated(player.agent)) for player in players}
            threads = stack.enter_context(concurrent.futures.ThreadPoolExecutor(len(group)))
            runs = [stack.enter_context(contextlib.closing(_Run(slot, threads, work, players))) for slot in group]
            while waiting := [run for run in runs if run.question]:
                player = waiting[0].question[0]
                _answer(player, twins[player], [run for run in waiting if run.question[0] is player])
            results |= {run.slot: run.future.result() for run in runs}
    return [results[slot] for slot in slots]


def _answer(player: BatchedPlayer, twin: Any, runs: list["_Run"]) -> None:
    """Ask the agent all these runs' questions together. Its other runs are shown the longest of them."""
    asked, slots = {run.slot: run.question[1] for run in runs}, [run.slot for run in runs]
    longest, parts = max(asked.values(), key=len), []
    size = max(ENTRIES_AT_ONCE // player.n_runs // (player.role.width + player.role.n_choices), 1)
    for start in range(0, len(longest), size):
        observations = np.stack([longest[start : start + size]] * player.n_runs)
        for slot, own in asked.items():
            observations[slot, : len(own[start : start + size])] = own[start : start + size]
        parts.append(player.answer(twin, observations)[slots])
    for run, answer in zip(runs, np.concatenate(parts, axis=1), strict=True):
        run.resume(answer[: len(asked[run.slot])])


class _Run:
    """The work on one run. It goes on only while its caller waits, so nothing ever happens at the same time."""

    def __init__(self, slot: int, threads: Any, work: Callable[..., Any], players: Sequence[BatchedPlayer]) -> None:
        self.slot = slot
        self._questions: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._answers: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self.future = threads.submit(work, slot, *map(self._policy, players))
        self.future.add_done_callback(lambda _: self._questions.put(None))
        try:
            self.question: Any = self._questions.get()
            """The player and the observations that the work waits for, or None once it has ended."""
        except BaseException:
            self.close()
            raise

    def _policy(self, player: BatchedPlayer) -> Policy:
        def ask(observations: np.ndarray) -> np.ndarray:
            if player.cues is not None and np.array_equal(observations, player.cues):
                return player.tables[self.slot]
            self._questions.put((player, observations))
            if (answer := self._answers.get()) is None:
                raise concurrent.futures.CancelledError
            return answer

        return Policy(ask, player.outputs)

    def resume(self, answer: np.ndarray) -> None:
        self._answers.put(answer)
        self.question = self._questions.get()

    def close(self) -> None:
        self._answers.put(None)
