"""The regret agents' accelerators against their definitions."""

import numba
import numpy as np
import pytest
from scipy import stats

import lewisgym
from lewisgym import baselines
from lewisgym.arrays import Stream
from lewisgym.baselines import draws
from lewisgym.baselines.accelerators import accelerator_of
from lewisgym.baselines.bandits.clustered import TreePolicy, TwoLevelPolicy
from lewisgym.baselines.bandits.index import IndexPolicy
from lewisgym.baselines.kernels.bandits import loop, thompson
from lewisgym.games.bandits import Bandit

DRAWS = 40_000
TREE = {"instance": "kmeans", "n_arms": 30, "n_clusters": 3, "depth": 2}
UNEVEN = {"means": np.linspace(0.2, 0.8, 8), "clusters": [[0, [1, 2, 3]], 4, [[5], [6, 7]]]}
GAUSSIAN = {"distribution": "gaussian", "sigma": 0.5}
CONTEXTS = {"n_arms": 9, "n_clusters": 3, "n_features": 3}


def alike(first, second, n):
    """The p-value that two samples of choices have one distribution. Rare choices are pooled."""
    counts = np.array([np.bincount(first, minlength=n), np.bincount(second, minlength=n)])
    rare = counts.sum(0) < 30
    return stats.chi2_contingency(np.column_stack([counts[:, ~rare], 1 + counts[:, rare].sum(1)])).pvalue


@numba.njit
def normals(rng, count):
    return np.array([draws.normal(rng) for _ in range(count)])


@numba.njit
def betas(rng, a, b, count):
    return np.array([draws.beta(rng, a, b) for _ in range(count)])


@numba.njit
def set_threshold(state, threshold):
    thompson.set_threshold(state, state.nodes[0], threshold)


def test_the_bits_are_splitmix64s():
    rng = np.zeros(1, np.uint64)
    with np.errstate(over="ignore"):
        assert [draws.bits(rng) for _ in range(3)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_normal_draws_are_right_into_the_tail():
    sample = normals(draws.generators([0])[0], 1_000_000)
    edges = np.r_[-np.inf, np.linspace(-4, 4, 81), np.inf]
    assert stats.chisquare(np.histogram(sample, edges)[0], np.diff(stats.norm.cdf(edges)) * len(sample)).pvalue > 0.001


@pytest.mark.parametrize(("a", "b"), [(1.0, 1.0), (1.0, 9.0), (2.0, 3.0), (40.0, 1.0), (3e6, 1e6)])
def test_beta_draws_are_right(a, b):
    assert stats.kstest(betas(draws.generators([1])[0], a, b, 100_000), stats.beta(a, b).cdf).pvalue > 0.001


def game_for(name, arguments):
    return lewisgym.game("ContextualBandit-v0" if name.startswith("Lin") else "ClusteredBandit-v0", **arguments)


class Twins:
    """An accelerator that has played some rounds, and its definition, which `learn` tells of them one by one."""

    def __init__(self, name, game, rounds, exploration=1.0, unit=1.0):
        definition = getattr(baselines, name)
        self.game, self.agent = game, definition(game, 0, exploration)
        self.state, self.play = loop.new_state(definition, game, 0, exploration), accelerator_of(definition).play
        chance = game.draw(Stream(np.random.default_rng(0)), rounds + 1)
        self.contexts = np.ones((rounds + 1, 1)) if chance.context is None else chance.context.astype(float) * unit
        self.weights = np.array(game.means[:, None] if chance.context is None else game.weights)
        self.arms = np.empty(rounds, np.int64)
        self.play(self.state, game.law, self.weights, self.contexts, chance.noise, self.arms)
        self.rewards = game.pay(chance._replace(context=self.contexts).at(slice(rounds)), self.arms)

    def learn(self):
        for context, arm, reward in zip(self.contexts, self.arms, self.rewards, strict=False):
            yield context, arm
            self.agent.learn(context, arm, reward, {})

    def next_arms(self, count):
        """Return the accelerator's choices in as many tries of the next round."""
        tables = self.state.nodes.view(np.uint8), self.state.rates, self.state.weights, self.state.roots
        kept, arms = [(table, table.copy()) for table in tables], np.empty((count, 1), np.int64)
        for arm in arms:
            self.play(self.state, self.game.law, self.weights, self.contexts[-1:], np.zeros(1), arm)
            for table, before in kept:
                table[:] = before
        return arms[:, 0]


def choices(agent, arm):
    """Yield each node on the way to an arm, after the nodes that it was chosen from."""
    if isinstance(agent, TreePolicy):
        while arm != agent.root:
            yield agent.children(agent.parents[arm]), arm
            arm = agent.parents[arm]
    elif isinstance(agent, TwoLevelPolicy):
        yield agent.clusters, agent.clusters[agent.cluster_of[arm]]
        yield agent.members[agent.cluster_of[arm]], arm
    else:
        yield agent.arms, arm


@pytest.mark.parametrize(
    ("name", "arguments", "unit"),
    [(name, each, 1) for name in ("UCB1", "UCBC", "UCT") for each in (TREE, UNEVEN | GAUSSIAN)]
    + [(name, CONTEXTS, unit) for name in ("LinUCB", "LinUCBC") for unit in (1, np.array([1, 1.7e9, 1e-9]))],
)
def test_every_choice_has_the_definitions_highest_bound(name, arguments, unit):
    twins = Twins(name, game_for(name, arguments), 300, 0.7, unit)
    for context, arm in twins.learn():
        for nodes, chosen in choices(twins.agent, arm):
            index = twins.agent.index(nodes, context)
            assert index[nodes == chosen] == pytest.approx(index.max())


@pytest.mark.parametrize(
    ("name", "arguments", "rounds"),
    [(name, each, 40) for name in ("Thompson", "TSC", "HTS", "TSMax") for each in (TREE, UNEVEN | GAUSSIAN)]
    + [("TSMax", UNEVEN, 6), ("TSMax", TREE | GAUSSIAN, 5), ("UCT", TREE, 4), ("RandomArm", UNEVEN, 9)]
    + [("TSC", {"n_arms": 400, "n_clusters": 20}, 300), ("LinTS", CONTEXTS, 30), ("LinTSC", CONTEXTS, 10)],
)
def test_the_next_choice_has_the_definitions_probabilities(name, arguments, rounds):
    scaled = "sigma" in arguments or name.startswith("Lin")
    twins = Twins(name, game_for(name, arguments), rounds, 1.5 if scaled else 1)
    list(twins.learn())
    plain = [twins.agent.act(twins.contexts[-1]) for _ in range(3000)]
    assert alike(twins.next_arms(3000), plain, twins.game.n_arms) > 0.001


@pytest.mark.parametrize(
    ("arguments", "n_arms", "rounds", "highest"),
    [({}, 40, 0, 1), ({}, 16, 60, 1), ({}, 100, 400, 1), ({}, 37, 5000, 0.05), (GAUSSIAN, 150, 600, 1)],
)
@pytest.mark.parametrize("quantile", [None, 0.02, 0.9])
def test_skipping_draws_leaves_the_probabilities(arguments, n_arms, rounds, highest, quantile):
    """The threshold is set to a quantile of the winners. At a high one, most choices take the rare path."""
    twins = Twins("Thompson", Bandit(means=highest * np.random.default_rng(0).random(n_arms), **arguments), rounds)
    list(twins.learn())
    plain = twins.agent.index(np.tile(twins.agent.arms, DRAWS), None).reshape(DRAWS, n_arms)
    if quantile:
        set_threshold(twins.state, np.quantile(plain.max(1), quantile))
    assert alike(twins.next_arms(DRAWS // 2), plain.argmax(1), n_arms) > 0.001


def test_the_accelerator_meets_the_rounds_that_the_definition_does():
    """With two arms, UCB1 on Gaussian rewards has one tie, in its first round."""
    game, same = Bandit(means=[0, 0.1], horizon=2100, **GAUSSIAN), type("Same", (baselines.UCB1,), {})
    fused, plain = (
        lewisgym.run(game, agent, 8, workers=1).curves["regret"].to_numpy().reshape(8, -1) for agent in ("ucb1", same)
    )
    equal = np.isclose(fused, plain).all(1)
    assert 2 <= equal.sum() < 8


class Spiteful(Bandit):
    def pay(self, rounds, arms):
        return 1 - super().pay(rounds, arms)


def test_a_changed_method_or_rule_is_never_ignored(monkeypatch):
    def regret(kind):
        return lewisgym.run(kind(means=[0, 1], horizon=200), "ts", workers=1).table["regret"][0]

    assert regret(Bandit) < 10 and regret(Spiteful) > 190
    monkeypatch.setattr(IndexPolicy, "argmax", lambda self, values: 0)
    assert regret(Bandit) == 200
