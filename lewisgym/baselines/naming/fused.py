"""Whole populations of exemplar learners, in one compiled loop."""

from typing import Any, NamedTuple

import numpy as np

from lewisgym.baselines.draws import below
from lewisgym.baselines.naming import learner
from lewisgym.baselines.naming.consensus import Dispute, find_dispute, persists
from lewisgym.baselines.naming.learner import Rules
from lewisgym.baselines.naming.meetings import meet
from lewisgym.baselines.naming.outcomes import Runs, empty_runs
from lewisgym.games.naming import ROUNDING, NamingGame
from lewisgym.games.network import Network
from lewisgym.jit import called, compiled, inlined
from lewisgym.solvers.running_accuracy import Ledger, empty_ledger, enter, wipe


class Batch(NamedTuple):
    tables: np.ndarray
    """(runs, agents + 2, meanings + 1, signals + 1) by place; then the newcomer's, and the starting table."""
    rngs: np.ndarray
    room: np.ndarray
    """(3, the tables' longer side) to work in."""


def simulate(game: NamingGame, rules: Rules, rngs: np.ndarray) -> Runs:
    """A run for each generator, until it converges or reaches the horizon."""
    start = learner.starting_table(game.n_meanings, game.n_signals, rules)
    batch = Batch(np.tile(start, (len(rngs), game.n_agents + 2, 1, 1)), rngs, np.zeros((3, max(start.shape))))
    runs, ledger, live, begin = empty_runs(game, len(rngs)), empty_ledger(game), np.arange(len(rngs)), 0
    goal = (game.threshold - ROUNDING, ledger) if game.threshold < 1 else (1.0, None)
    exposures = game.exposures if game.vertical else 0
    for point, end in enumerate(runs.steps.tolist()):
        _advance(batch, live, game.network, exposures, rules, begin, end, runs.converged_at, *goal)
        _measure(batch, live, game.network, rules, ledger, runs, point)
        live, begin = live[np.isnan(runs.converged_at[live])], end
    if game.threshold == 1:
        converged = ~np.isnan(runs.converged_at)
        runs.success[converged, runs.points[converged] - 1] = 1  # The sum may be a rounding short of it.
    return runs


@compiled
def _advance(
    batch: Batch,
    live: np.ndarray,
    network: Network,
    exposures: int,
    rules: Rules,
    begin: int,
    end: int,
    converged_at: np.ndarray,
    threshold: float,
    ledger: Any,
) -> None:
    """Play the live runs from step `begin` to `end`. `exposures` is 0 in a closed population.

    With a ledger, a run has converged when its accuracy reaches the threshold; with None, when no dispute is
    left. Numba compiles each case without the other's code.
    """
    n, vertical, weights = batch.tables.shape[1] - 2, exposures > 0, batch.room[0]
    for run in live:
        tables, rng = batch.tables[run], batch.rngs[run]
        dispute, unsure = Dispute(0, network.speakers[0] if len(network.speakers) else 1, 0, 0), True
        if ledger is not None:
            _enter_all(tables, network, rules, ledger, weights)
        for step in range(begin, end):
            vacancy = step % n if vertical else -1
            for remaining in range(max(exposures, 1), 0, -1):
                speaker, hearer = meet(rng, network, n, vacancy)
                spoke, heard = _interact(tables[speaker], tables[n if vertical else hearer], rules, rng, weights)
                if vertical:
                    heard = remaining == 1
                    if heard:
                        _copy(tables[n], tables[vacancy])
                        _copy(tables[n + 1], tables[n])
                if ledger is None:
                    unsure |= spoke & _involves(dispute, speaker) | heard & _involves(dispute, hearer)
                else:
                    if spoke:
                        _enter(tables, network, rules, ledger, weights, speaker)
                    if heard:
                        _enter(tables, network, rules, ledger, weights, hearer)

            if ledger is None:
                if unsure and not persists(dispute, tables, rules, weights):
                    dispute = find_dispute(dispute, tables[:n], network, rules, batch.room)
                unsure, converged = False, dispute.speaker < 0
            else:
                converged = ledger.accuracy[0] >= threshold
            if converged:
                converged_at[run] = step + 1
                break


@inlined
def _interact(
    speaker: np.ndarray, hearer: np.ndarray, rules: Rules, rng: np.ndarray, weights: np.ndarray
) -> tuple[bool, bool]:
    """Whether the speaker's table changed, and whether the hearer's did."""
    meaning = below(rng, speaker.shape[0] - 1)
    signal = learner.speak(speaker, meaning, rules, rng, weights)
    # A guess that nobody learns from need not be drawn.
    guess = learner.hear(hearer, signal, rules, rng, weights) if rules.reinforcement or rules.update_speaker else -1
    return (
        learner.speaker_learns(speaker, meaning, signal, guess == meaning, rules, rng),
        learner.hearer_learns(hearer, meaning, signal, guess, rules, rng),
    )


@inlined
def _involves(dispute: Dispute, place: int) -> bool:
    return (place == dispute.speaker) | (place == dispute.hearer)


@compiled
def _measure(
    batch: Batch, live: np.ndarray, network: Network, rules: Rules, ledger: Ledger, runs: Runs, point: int
) -> None:
    """Note the live runs' accuracy at a checkpoint, and the lexicons of those that end there."""
    for run in live:
        _enter_all(batch.tables[run], network, rules, ledger, batch.room[0])
        runs.success[run, point], runs.points[run] = ledger.accuracy[0], point + 1
        if runs.converged_at[run] > 0 or point == len(runs.steps) - 1:
            _copy(ledger.sums[:1], runs.speech[run : run + 1])
            for place in range(runs.policies.shape[1]):
                _copy(ledger.policies[place], runs.policies[run, place])


@called
def _enter_all(tables: np.ndarray, network: Network, rules: Rules, ledger: Ledger, weights: np.ndarray) -> None:
    wipe(ledger)
    for place in range(len(ledger.policies)):
        _enter(tables, network, rules, ledger, weights, place)


@called
def _enter(tables: np.ndarray, network: Network, rules: Rules, ledger: Ledger, weights: np.ndarray, place: int) -> None:
    learner.write_policy(tables[place], rules, ledger.draft, weights)
    enter(ledger, network, place)


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(source.shape[0]):
        for column in range(source.shape[1]):
            target[row, column] = source[row, column]
