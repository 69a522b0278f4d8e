"""The accelerator of `ExemplarAgent`: whole populations in one compiled loop."""

import time
from typing import Any, NamedTuple

import numpy as np

from lewisgym.baselines.draws import below, generators
from lewisgym.baselines.kernels.consensus import Dispute, find_dispute, persists
from lewisgym.baselines.kernels.exemplar_tables import ExemplarRules, choose, learn, with_totals, write_policy
from lewisgym.baselines.kernels.meetings import DRAWN_HERE, meet
from lewisgym.baselines.naming.outcomes import NamingRuns, empty_runs, naming_outcomes
from lewisgym.baselines.trainer import Block, Outcome
from lewisgym.envs.views import episode_of
from lewisgym.games.naming import ROUNDING, NamingGame
from lewisgym.games.network import Network
from lewisgym.jit import called, compiled, inlined
from lewisgym.solvers.running_accuracy import RunningAccuracy, replace_policy, running_accuracy

SECONDS_PER_CALL = 0.25
"""Compiled code can neither report progress nor be interrupted."""
CELLS_PER_BATCH = 2**18


class Lexicons(NamedTuple):
    """This is the population whose run is under way."""

    tables: np.ndarray
    """(agents + 2, meanings + 1, signals + 1) holds the members by place, the newcomer, and the starting table."""
    rules: ExemplarRules
    network: Network
    exposures: int  # 0 in a closed population.
    accuracy: RunningAccuracy
    room: np.ndarray
    """(3, the tables' longer side) is room to work in."""


def train(trainer: Any, game: NamingGame, block: Block) -> list[Outcome] | None:
    if trainer.seats or game.overrides(NamingGame, *DRAWN_HERE, "shows_meaning", "shows_success"):
        return None
    agent = trainer.new_agent(trainer.task(episode_of(game), "agent_0"), 0)
    rules, start = ExemplarRules.of(agent), with_totals(agent.counts)
    tables, room = np.tile(start, (game.n_agents + 2, 1, 1)), np.zeros((3, max(start.shape)))
    lexicons = Lexicons(tables, rules, game.network, game.exposures * game.vertical, running_accuracy(game), room)
    threshold = game.threshold - ROUNDING if game.threshold < 1 else None
    size, allowance, outcomes = max(CELLS_PER_BATCH // start.size, 1), 1, []
    for first in range(0, len(block.wanted), size):
        rngs = generators(block.wanted[first : first + size])
        runs, position = empty_runs(game, len(rngs)), np.zeros(2, np.int64)
        while position[0] < len(rngs):
            began = time.perf_counter()
            played = _advance(position, allowance, lexicons, rngs, runs, threshold)
            allowance = max(int(played * min(SECONDS_PER_CALL / (time.perf_counter() - began + 1e-9), 16)), 1)
            block.report((first + position[0] + position[1] / game.horizon) / len(block.wanted))
        outcomes += naming_outcomes(game, runs)
    return outcomes


@compiled
def _advance(
    position: np.ndarray, allowance: int, lexicons: Lexicons, rngs: np.ndarray, runs: NamingRuns, threshold: Any
) -> int:
    """Play on from `position`, a run and a step, for at most `allowance` steps. Return how many were played."""
    (run, step), played, accuracy = position, 0, lexicons.accuracy
    while run < len(rngs) and played < allowance:
        if step == 0:
            for table in lexicons.tables:
                _copy(lexicons.tables[-1], table)
            if threshold is not None:
                _measure_all(lexicons)
        point = runs.points[run]
        last = min(runs.steps[point], step + allowance - played)
        reached, converged = _play(lexicons, rngs[run], threshold, step, last)
        played, step = played + reached - step, reached
        if converged or step == runs.steps[point]:
            _measure_all(lexicons)
            runs.success[run, point] = 1 if converged and threshold is None else accuracy.value[0]
            runs.points[run] += 1
        if converged or step == runs.steps[-1]:
            runs.converged_at[run] = step if converged else np.nan
            _copy(accuracy.sums[:1], runs.speech[run : run + 1])
            for place in range(runs.policies.shape[1]):
                _copy(accuracy.policies[place], runs.policies[run, place])
            run, step = run + 1, 0
    position[0], position[1] = run, step
    return played


@called
def _play(lexicons: Lexicons, rng: np.ndarray, threshold: Any, first: int, last: int) -> tuple[int, bool]:
    """Return the step reached, and whether the run converged there: with a threshold of None, if no dispute is left."""
    tables, rules, network, exposures, accuracy, room = lexicons
    n, vertical, weights = len(tables) - 2, exposures > 0, room[0]
    dispute, unsure = Dispute(0, network.speakers[0] if len(network.speakers) else 1, 0, 0), True
    for step in range(first, last):
        vacancy = step % n if vertical else -1
        for remaining in range(max(exposures, 1), 0, -1):
            speaker, hearer = meet(rng, network, n, vacancy)
            spoke, heard = interact(tables[speaker], tables[n if vertical else hearer], rules, rng, weights)
            if vertical:
                heard = remaining == 1
                if heard:
                    _copy(tables[n], tables[vacancy])
                    _copy(tables[n + 1], tables[n])
            if threshold is None:  # Numba compiles each case without the other's code.
                unsure |= spoke & ((speaker == dispute.speaker) | (speaker == dispute.hearer))
                unsure |= heard & ((hearer == dispute.speaker) | (hearer == dispute.hearer))
            else:
                if spoke:
                    _measure(lexicons, speaker)
                if heard:
                    _measure(lexicons, hearer)
        if threshold is None:
            if unsure and not persists(dispute, tables, rules, weights):
                dispute = find_dispute(dispute, tables[:n], network, rules, room)
            unsure, converged = False, dispute.speaker < 0
        else:
            converged = accuracy.value[0] >= threshold
        if converged:
            return step + 1, True
    return last, False


@inlined
def interact(
    speaker: np.ndarray, hearer: np.ndarray, rules: ExemplarRules, rng: np.ndarray, weights: np.ndarray
) -> tuple[bool, bool]:
    """Return whether the speaker's table may have changed, and whether the hearer's may."""
    meaning = guess = below(rng, speaker.shape[0] - 1)
    signal = choose(speaker, meaning, rules.obverter_production, rules.wta, rng, weights)
    if rules.reinforcement or rules.update_speaker:  # A guess that nobody learns from need not be drawn.
        guess = choose(hearer.T, signal, rules.obverter_reception, rules.wta, rng, weights)
    spoke = rules.update_speaker and learn(speaker, meaning, signal, guess == meaning, rules, rng)
    credited = guess if rules.reinforcement else meaning
    return spoke, learn(hearer, credited, signal, credited == meaning, rules, rng)


@called
def _measure_all(lexicons: Lexicons) -> None:
    accuracy = lexicons.accuracy
    accuracy.policies[:], accuracy.sums[:], accuracy.value[:] = 0, 0, 0
    for place in range(len(lexicons.tables) - 2):
        _measure(lexicons, place)


@called
def _measure(lexicons: Lexicons, place: int) -> None:
    write_policy(lexicons.tables[place], lexicons.rules, lexicons.accuracy.draft, lexicons.room[0])
    replace_policy(lexicons.accuracy, lexicons.network, place)


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]
