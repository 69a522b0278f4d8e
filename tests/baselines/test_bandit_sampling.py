"""The tuned samplers against plain draws."""

import numba
import numpy as np
import pytest
from scipy import stats

from lewisgym.baselines import draws
from lewisgym.baselines.bandits import descent, screening
from lewisgym.baselines.bandits.agent import BanditAgent

DRAWS = 40_000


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


@pytest.mark.parametrize(
    ("distribution", "n_arms", "rounds", "highest"),
    [
        ("bernoulli", 5, 30, 1),
        ("bernoulli", 40, 0, 1),
        ("bernoulli", 16, 60, 1),
        ("bernoulli", 100, 400, 1),
        ("bernoulli", 37, 5000, 0.05),
        ("gaussian", 5, 30, 1),
        ("gaussian", 150, 600, 1),
    ],
)
@pytest.mark.parametrize("threshold", [None, 0.9])
def test_choices_have_the_probabilities_of_plain_draws(distribution, n_arms, rounds, highest, threshold):
    """With a `threshold`, it is held at that quantile of the winners, so that most choices take the rare path."""
    rng = np.random.default_rng(n_arms)
    sigma = 0.5 if distribution == "gaussian" else None
    agent = BanditAgent("ts", n_arms, distribution=distribution, sigma=sigma, seed=0)
    means, counts, totals = highest * rng.random(n_arms), np.zeros(n_arms), np.zeros(n_arms)
    for _ in range(rounds):
        arm = agent.act()
        reward = rng.normal(means[arm], sigma) if sigma else float(rng.random() < means[arm])
        agent.learn(None, arm, reward)
        counts[arm] += 1
        totals[arm] += reward
    shape = (DRAWS, n_arms)
    if sigma:
        plain = rng.normal(totals / counts, sigma / np.sqrt(counts), shape)
    else:
        plain = rng.beta(1 + totals, 1 + counts - totals, shape)

    if threshold is None:
        ours = [agent.act() for _ in range(DRAWS)]
    else:
        learner, root, ours = agent.learner, agent.learner.nodes[0], []
        root["threshold"] = np.quantile(plain.max(1), threshold)
        for child in learner.leaf:
            screening.refresh(learner, root, child)
        nodes, rates = learner.nodes.copy(), learner.rates.copy()
        for _ in range(DRAWS):
            learner.nodes[0], learner.rates[:] = nodes[0], rates
            ours.append(descent.choose(learner, np.ones(1)))
    assert alike(ours, plain.argmax(1), n_arms) > 0.001


def test_linear_draws_and_tsmax_ties_have_the_plain_probabilities():
    rng = np.random.default_rng(0)
    agent, x = BanditAgent("lints", 6, n_features=3, seed=0), np.array([1.0, -2.0, 0.5])
    contexts, rewards = rng.normal(size=(6, 4, 3)), rng.normal(size=(6, 4))
    for arm, pull in np.ndindex(6, 4):
        agent.learn(contexts[arm, pull], arm, rewards[arm, pull])
    inverse = np.linalg.inv(np.eye(3) + contexts.mT @ contexts)
    means = np.einsum("i,aij,apj,ap->a", x, inverse, contexts, rewards)
    plain = rng.normal(means, np.sqrt(inverse @ x @ x), (DRAWS, 6)).argmax(1)
    assert alike([agent.act(x) for _ in range(DRAWS)], plain, 6) > 0.001

    agent = BanditAgent("tsmax", clusters=[[0, 1, 2], [3]], seed=0)
    for arm, reward in [(0, 0), (0, 1)] * 20 + [(2, 0)] + [(3, 1), (3, 1), (3, 0)] * 10:
        agent.learn(None, arm, reward)
    leader = np.where(rng.random(DRAWS) < 0.5, rng.beta(21, 21, DRAWS), rng.random(DRAWS))
    inside = rng.beta([21, 1, 1], [21, 1, 2], (DRAWS, 3)).argmax(1)
    plain = np.where(leader > rng.beta(21, 11, DRAWS), inside, 3)
    assert alike([agent.act() for _ in range(DRAWS)], plain, 4) > 0.001
