import pickle
from fractions import Fraction

import gymnasium as gym
import numpy as np
import pytest

import lewisgym
from lewisgym.baselines import TSC, UCB1, BanditAgent, LinUCB, Thompson
from lewisgym.baselines.trainer import split_seed

PLAIN, CLUSTERED, CONTEXTUAL = IDS = ("Bandit-v0", "ClusteredBandit-v0", "ContextualBandit-v0")
KMEANS = {"instance": "kmeans", "n_arms": 1000, "n_clusters": 32}
DEEP = {"instance": "kmeans", "n_arms": 5000, "n_clusters": 15, "depth": 2, "horizon": 5000}
SORTED = {"instance": "sorted_tree", "n_arms": 1000}
EXPECTED = [
    # An independent implementation's mean, standard deviation and number of seeds.
    ("ts", {}, 494, 33, 50),
    ("tsc", {}, 174, 33, 50),
    ("tsc", KMEANS, 135, 31, 50),
    ("ucbc", KMEANS, 669, 31, 50),
    ("tsmax", KMEANS, 838, 47, 50),
    ("ts", KMEANS, 848, 25, 50),
    ("ucb1", KMEANS, 1253, 20, 50),
    ("hts", DEEP, 180, 104, 25),
    ("uct", DEEP, 790, 100, 25),
    ("hts", SORTED | {"depth": 1}, 420, 22, 25),
    ("hts", SORTED | {"depth": 9}, 98, 34, 25),
    ("lints", {}, 18_334, 809, 25),
    ("lintsc", {}, 11_395, 992, 25),
    ("linucb", {}, 14_342, 1409, 25),
    ("linucbc", {}, 11_698, 1260, 25),
]


def run(id, agent, seeds=1, agent_kwargs=None, **arguments):
    return lewisgym.run(id, agent, seeds, arguments, agent_kwargs, workers=1)


def home(name):
    return CONTEXTUAL if name.startswith("lin") else CLUSTERED


class FirstArm:
    seen = None

    def __init__(self, task, seed, arm=0):
        self.arm = arm
        FirstArm.seen = {"task": task, "seed": seed, "infos": [], "rewards": []}

    def act(self, observation):
        return self.arm

    def learn(self, observation, action, reward, info):
        self.seen["infos"].append(info)
        self.seen["rewards"].append(reward)


@pytest.mark.parametrize(("name", "arguments", "mean", "deviation", "seeds"), EXPECTED)
def test_regret_matches_an_independent_implementation(name, arguments, mean, deviation, seeds):
    regret = run(home(name), name, seeds, **arguments).table["regret"]
    assert regret.mean() == pytest.approx(mean, abs=3 * np.hypot(deviation, regret.std()) / np.sqrt(seeds))


def test_the_definition_of_tsc_matches_it_too():
    regret = run(CLUSTERED, type("Same", (TSC,), {}), 8).table["regret"]
    assert regret.mean() == pytest.approx(174, abs=3 * 33 * np.sqrt(1 / 8 + 1 / 50))


@pytest.mark.parametrize(("id", "definition"), [(PLAIN, Thompson), (CLUSTERED, TSC), (CONTEXTUAL, LinUCB)])
def test_a_loop_through_gym_gives_a_runs_very_regret(id, definition):
    env = lewisgym.record_scores(gym.make(f"lewisgym/{id}", instance_seed=7, horizon=1100))
    game_seed, agent_seed = split_seed(7)
    agent = definition(env.unwrapped.game, agent_seed)
    (observation, _), regret = env.reset(seed=game_seed), []
    for _ in range(1100):
        arm = agent.act(observation)
        following, reward, _, _, info = env.step(arm)
        agent.learn(observation, arm, reward, info)
        observation = following
        regret.append(info["score_regret"])
    curve = run(id, type("Same", (definition,), {}), [7], horizon=1100).curves
    assert curve["regret"].tolist() == pytest.approx(np.array(regret)[curve["step"] - 1])


def test_a_subclass_changes_the_choice_of_cluster():
    class First(TSC):
        def choose_cluster(self, observation):
            return self.task.clusters[0]

    own = {"means": [0.1, 0.9, 0.1, 0.9], "clusters": ["a", "b", "a", "b"], "horizon": 100}
    first, plain = run(CLUSTERED, [First, TSC], **own).table["regret"]
    assert first == pytest.approx(80) and plain < 15


def test_uct_plays_a_highest_index_at_every_level():
    rng, tree = np.random.default_rng(0), [[0, [1, 2, 3]], 4, [[5], [6, 7]]]
    agent, counts, totals = BanditAgent("uct", clusters=tree, exploration=0.5, seed=0), np.zeros(8), np.zeros(8)

    def arms(node):
        return [arm for child in node for arm in arms(child)] if isinstance(node, list) else [node]

    for _ in range(300):
        arm, node = agent.act(), tree
        while isinstance(node, list):
            n, total = (np.array([table[arms(child)].sum() for child in node]) for table in (counts, totals))
            index = total / n + 0.5 * np.sqrt(2 * np.log(n.sum()) / n) if n.all() else n == 0
            taken = next(place for place, child in enumerate(node) if arm in arms(child))
            assert index[taken] == pytest.approx(index.max())
            node = node[taken]
        reward = rng.random() * arm / 8
        agent.learn(None, arm, reward)
        counts[arm] += 1
        totals[arm] += reward


def test_linucb_plays_the_highest_ridge_bound():
    rng, agent = np.random.default_rng(0), BanditAgent("linucb", 9, n_features=4, seed=0)
    gram, moments = np.tile(np.eye(4), (9, 1, 1)), np.zeros((9, 4))
    for x in rng.normal(size=(300, 4)):
        arm, inverse = agent.act(x), np.linalg.inv(gram)
        index = np.einsum("i,aij,aj->a", x, inverse, moments) + 2 * np.sqrt(inverse @ x @ x)
        assert index[arm] == pytest.approx(index.max())
        agent.learn(x, arm, reward := x[arm % 4] + rng.normal())
        gram[arm] += np.outer(x, x)
        moments[arm] += reward * x


def exact_ridge(contexts, rewards, x):
    """Return xᵀm and xᵀB⁻¹x, by elimination in fractions."""
    contexts, rewards, x = (np.vectorize(Fraction)(each) for each in (contexts, rewards, x))
    system = np.column_stack([np.eye(len(x), dtype=int) + contexts.T @ contexts, x])
    for k in range(len(x)):
        pivot = system[k] / system[k, k]
        system = system - np.outer(system[:, k], pivot)
        system[k] = pivot
    return float(system[:, -1] @ (contexts.T @ rewards)), float(system[:, -1] @ x)


@pytest.mark.parametrize(
    "features",
    [
        lambda time, z: [1, time, z],
        lambda time, z: [time, 500 * time, z, 1],
        lambda time, z: [z, time, time],
        lambda time, z: [1e-9 * z, 1e-30, z, z],
    ],
    ids=["a Unix time", "two units of it", "the same twice", "tiny and collinear"],
)
def test_the_ridge_is_exact_whatever_the_features_sizes(features):
    rng = np.random.default_rng(0)
    times, signals = 1.7e9 + rng.uniform(0, 1e6, 120), rng.normal(size=120)
    contexts = np.array([features(time, z) for time, z in zip(times, signals, strict=True)])
    agent = BanditAgent("linucb", 2, n_features=contexts.shape[1], seed=0)
    for number, context in enumerate(contexts):
        agent.learn(context, number % 2, (-1) ** number * signals[number])
    for x in contexts[:2]:
        (mean, _), (deviation, _) = agent.agent.predict(np.arange(2), x)
        assert (mean, deviation**2) == pytest.approx(exact_ridge(contexts[::2], signals[::2], x), rel=1e-3)
    assert np.mean([agent.act(x) == (z < 0) for x, z in zip(contexts, signals, strict=True)]) > 0.95


def test_ties_are_broken_at_random():
    agent = BanditAgent("ucb1", 5, seed=0)
    for arm, reward in enumerate([1, 0, True, 0, 1.0]):
        agent.learn(None, arm, reward)
    assert np.bincount([agent.act() for _ in range(3000)]) == pytest.approx([1000, 0, 1000, 0, 1000], rel=0.1)


@pytest.mark.parametrize("name", ["ts", "ucb1"])
def test_gaussian_agents_play_alike_wherever_the_means_lie(name):
    means = np.linspace(0, 2, 5)
    near, far = (
        run(PLAIN, name, 20, means=scale * means + shift, sigma=scale, distribution="gaussian").table["regret"] / scale
        for scale, shift in ((1, 0), (64, 1000))
    )
    assert near.tolist() == pytest.approx(far.tolist()) and near.mean() < 100


def test_an_agent_pickles_with_its_random_state():
    agent = BanditAgent("tsc", clusters=np.arange(60) % 3, seed=1)
    agent.learn(None, agent.act(), 1)
    twin = pickle.loads(pickle.dumps(agent))
    assert [agent.act() for _ in range(50)] == [twin.act() for _ in range(50)]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: BanditAgent("ts", 3).learn(None, 0, 1.5), "reward must be 0 or 1 for a Beta posterior"),
        (lambda: BanditAgent("ts", 3).learn(None, 0, 0.5), "reward must be 0 or 1 for a Beta posterior"),
        (lambda: BanditAgent("ts", 3).learn(None, 0, np.nan), "reward must be finite"),
        (lambda: BanditAgent("ucb1", 3).learn(None, 0, -2), r"reward must lie in \[0, 1\]"),
        (lambda: BanditAgent("ts", 3).learn(None, 3, 1), "action must be a whole number from 0 to 2"),
        (lambda: BanditAgent("lints", 3, n_features=2).act([1, 2, 3]), "observation must have length 2"),
        (lambda: BanditAgent("lints", 3, n_features=2).act([1, np.nan]), "observation must be finite"),
        (lambda: BanditAgent("lints", 3, n_features=2).learn([1, 1.7e18], 0, 1), "at most 1e.12 in size, so rescale"),
        (lambda: UCB1(lewisgym.game(PLAIN), 0).learn(None, 0, np.inf), "reward must be finite"),
        (lambda: Thompson(lewisgym.game(PLAIN), 0).learn(None, 0, 2), "Beta posterior needs rewards in"),
        (lambda: run(PLAIN, LinUCB), "needs a game with contexts"),
        (lambda: run(CONTEXTUAL, Thompson), "needs Bernoulli or Gaussian arms"),
        (lambda: BanditAgent("lints", 3), "n_features"),
        (lambda: BanditAgent("lints", 10**5, n_features=1000), "n_features² must be at most"),
        (lambda: BanditAgent("tsc", 3), "needs clusters"),
        (lambda: BanditAgent("hts", clusters=[[0, 1], [3]]), "clusters misses arm 2"),
        (lambda: BanditAgent("ucb", 3), "did you mean"),
        (lambda: run(PLAIN, "ts", agent_kwargs={"exploration": 2}), "exploration"),
        (lambda: run(PLAIN, "sb3:PPO", agent_kwargs={"steps": 5}), "horizon"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()


def test_an_agent_does_not_draw_the_numbers_of_an_environment_with_its_seed():
    assert BanditAgent("ts", 3, seed=0).agent.rng.random() != np.random.default_rng(0).random()


def test_a_seeds_result_does_not_depend_on_the_others():
    assert run(CLUSTERED, "tsc", [66]).table["regret"][0] == run(CLUSTERED, "tsc", 70).table["regret"][66]


@pytest.mark.parametrize("id", IDS)
def test_every_kind_of_agent_gets_the_same_instance_budget_and_columns(id):
    results = run(id, ["random", FirstArm, "sb3:A2C"], [3], horizon=101)
    assert list(results.table) == ["agent", "seed", "regret"] and (results.table["regret"] > 0).all()
    for part in results.parts:
        assert part.curves["step"].tolist() == results.parts[0].curves["step"].tolist()
        np.testing.assert_equal(part.systems, results.parts[0].systems)
    assert results.curves["step"].max() == len(FirstArm.seen["infos"]) == 101


def test_an_outside_agent_is_scored_exactly_and_told_nothing_hidden():
    regret = run(CLUSTERED, FirstArm, [2], {"arm": 5}, horizon=200).table["regret"][0]
    means, (task, seed, infos, rewards) = lewisgym.game(CLUSTERED, instance_seed=2).means, FirstArm.seen.values()
    assert regret == pytest.approx(200 * (0.6 - means[5]))
    assert not any(infos) and len(task.clusters) == 100
    told = pickle.dumps(task)
    assert b"instance" not in told and not any(mean.tobytes() in told for mean in means)
    assert not np.array_equal(lewisgym.game(CLUSTERED, instance_seed=seed).means, means)
    assert rewards != (np.random.default_rng(seed).random(200) < means[5]).tolist()


def test_sb3_beats_random_within_the_horizon():
    regret = run(PLAIN, ["sb3:PPO", "random"], means=[0.1, 0.9, 0.1]).table["regret"]
    assert regret[0] < regret[1] / 3
