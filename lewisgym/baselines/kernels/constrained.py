"""The agents of the constrained bandit and their game in one compiled loop, which works on an agent's own arrays.

For `CGE`, H^(-1/2) = 2/π ∫ (H + s²)⁻¹ ds over s > 0. H grows by one outer product a step, so the inverses at a few
values of s are kept by rank-one updates. That costs K² a step, and no eigendecomposition.
"""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from lewisgym.baselines.constrained.game_explorer import RIDGE, optimistic_gain
from lewisgym.baselines.constrained.stepwise import ConstrainedTask, trial_outcome
from lewisgym.baselines.constrained.track_and_stop import GAP, PTnS
from lewisgym.baselines.trainer import Block, Outcome, split_seed
from lewisgym.games.bandits import reward
from lewisgym.games.constrained import ConstrainedGame
from lewisgym.jit import helper, kernel
from lewisgym.metrics.hardness import hardness, trial_scores
from lewisgym.solvers.allocation import allocate
from lewisgym.solvers.confusion import is_beaten, nearest
from lewisgym.solvers.evidence import OPEN, record, verdict
from lewisgym.solvers.projection import project

MOST_PULLS, MOST_WORK = 2048, 2**22
"""The limits on a call of the loop, between reports. A pull's work is about arms² plus the size of the vertex."""
OUTDATED = -1
"""Stands for an arm when Python must first find the new best policy."""
# The midpoint rule in u, where s = √RIDGE sinh u, is right to five digits for eigenvalues up to 10⁸.
NODES, SPACING = 32, 0.75
_COSH = np.cosh(SPACING * (np.arange(NODES) + 0.5))
_WIDTHS = 2 / np.pi * SPACING * np.sqrt(RIDGE) * _COSH
_reward, _step = helper()(reward), helper(forceinline=True)


class FusedTrial:
    """The accelerator of the agents with this choice of arm. `states(agent)` yields what it needs for each call."""

    def __init__(self, choose: Callable[..., int], states: Callable[[Any], Iterator[Any]]) -> None:
        def play(own: Any, aim: Any, known: Any, sums: np.ndarray, pulls: int, chance: Any) -> int:
            """Pull until the noise runs out, the rule is met or the best policy changes, and return how often."""
            (rule, vertex, counts, means), (law, truth, noise, luck) = known, chance
            for draw in range(len(noise)):
                arm = counts.argmin()
                if counts[arm] >= rule.first_pulls:
                    arm = choose(own, aim, known, pulls + draw, luck[draw])
                if arm == OUTDATED:
                    return draw
                record(counts, sums, means, arm, _reward(law, truth[arm], noise[draw]))
                if verdict(rule, vertex, counts, means) != OPEN:
                    return draw + 1
            return len(noise)

        play.__qualname__ = f"{choose.__name__}.play"  # Compiled code is linked by this name.
        self._play, self._states = kernel(play), states

    def __call__(self, trainer: Any, game: ConstrainedGame, block: Block) -> list[Outcome] | None:
        if game.overrides(ConstrainedGame, "draw", "pay", "pull"):
            return None
        outcomes, solved = [], None
        for done, seed in enumerate(block.wanted):
            if (instance := game.for_seed(seed)) is not solved:
                solved, time = instance, hardness(instance.problem, instance.means).characteristic_time
                task = ConstrainedTask.of(instance.problem, game.horizon, means=instance.means)
            game_seed, agent_seed = split_seed(seed)
            agent = trainer.new_agent(task, agent_seed)
            evidence = agent.evidence
            for _ in self._stretches(agent, instance, np.random.default_rng(game_seed)):
                block.report((done + evidence.pulls / game.horizon) / len(block.wanted))
            # An agent that stops for itself needs one more step to do so.
            stopped = evidence.settled and (game.stopping == "rule" or evidence.pulls < game.horizon)
            policy = agent.recommend()
            scores = trial_scores(instance, time, evidence.counts, stopped, policy)
            outcomes.append(trial_outcome(scores, evidence.counts, policy))
        return outcomes

    def _stretches(self, agent: Any, game: ConstrainedGame, rng: np.random.Generator) -> Iterator[None]:
        evidence, states, truth = agent.evidence, self._states(agent), game.means.copy()
        aim, noise = (agent.weights, agent.region, agent.exploration), np.empty(0)
        while evidence.pulls < game.horizon and not evidence.settled:
            if not len(noise):
                noise, luck = game.draw(rng, MOST_PULLS), agent.rng.random(MOST_PULLS)
            count = min(1 + MOST_WORK // (len(truth) ** 2 + evidence.vertex.arms.size), game.horizon - evidence.pulls)
            known = evidence.rule, evidence.vertex, evidence.counts, evidence.means
            chance = game.law, truth, noise[:count], luck
            made = self._play(next(states), aim, known, evidence.sums, evidence.pulls, chance)
            evidence.pulls, noise, luck = evidence.pulls + made, noise[made:], luck[made:]
            evidence.review()
            yield


@_step
def _track(counts: np.ndarray, pulls: int, weights: np.ndarray) -> int:
    behind = 0
    for arm in range(len(counts)):
        if counts[arm] - pulls * weights[arm] < counts[behind] - pulls * weights[behind]:
            behind = arm
    return behind


@_step
def _draw_arm(nothing: None, aim: Any, known: Any, pulls: int, luck: float) -> int:
    weights, last = aim[0], 0
    for arm in range(len(weights)):
        if weights[arm] > 0 and luck >= 0:
            luck, last = luck - weights[arm], arm
    return last


@_step
def _track_and_stop(own: Any, aim: Any, known: Any, pulls: int, luck: float) -> int:
    (program, projected), (weights, region, exploration), (rule, _, counts, means) = own, aim, known
    if is_beaten(program.vertex, means):
        return OUTDATED
    if counts.min() < exploration * math.sqrt(pulls) - len(counts) / 2:
        return counts.argmin()
    allocate(program, means, rule.variance, GAP, weights)
    if projected:
        project(region, weights)
    return _track(counts, pulls, weights)


def _programs(agent: Any) -> Iterator[Any]:
    while True:
        if agent.evidence.ready:
            agent.follow_best_policy()
        yield agent.program, isinstance(agent, PTnS)


@_step
def _explore_game(inverses: np.ndarray, aim: Any, known: Any, pulls: int, luck: float) -> int:
    (weights, region, exploration), (rule, vertex, counts, means) = aim, known
    confusing, gains, log_time = np.empty(len(means)), np.empty(len(means)), exploration * math.log(pulls)
    nearest(vertex, means, weights, rule.variance, confusing)
    for arm in range(len(means)):
        gains[arm] = optimistic_gain(means[arm], confusing[arm], log_time / counts[arm], rule.variance)
    whiten(inverses, gains)
    for arm in range(len(means)):
        weights[arm] += gains[arm] / math.sqrt(2)
    project(region, weights)
    return _track(counts, pulls, weights)


def first_inverses(n_arms: int) -> np.ndarray:
    """Return (H + s²)⁻¹ for H = RIDGE · I, as (arms, arms, nodes)."""
    return np.eye(n_arms)[..., None] / (RIDGE * _COSH**2)


@kernel
def whiten(inverses: np.ndarray, gains: np.ndarray) -> None:
    """Add UUᵀ to H, and replace U, the `gains`, by H^(-1/2) U."""
    n = len(gains)
    solved, shrink = np.zeros((n, NODES)), np.zeros(NODES)
    for a in range(n):
        for b in range(n):
            gain = gains[b]
            for node in range(NODES):
                solved[a, node] += inverses[a, b, node] * gain
        for node in range(NODES):
            shrink[node] += gains[a] * solved[a, node]
    for node in range(NODES):
        shrink[node] = 1 / (1 + shrink[node])
    for a in range(n):
        whitened = 0.0
        for node in range(NODES):
            whitened += _WIDTHS[node] * solved[a, node] * shrink[node]
        gains[a] = whitened
        for b in range(n):
            for node in range(NODES):
                inverses[a, b, node] -= solved[a, node] * solved[b, node] * shrink[node]


fixed = FusedTrial(_draw_arm, lambda agent: itertools.repeat(None))
track_and_stop = FusedTrial(_track_and_stop, _programs)
game_explorer = FusedTrial(_explore_game, lambda agent: itertools.repeat(first_inverses(agent.task.n_arms)))
