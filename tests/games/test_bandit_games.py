import dataclasses
import itertools
import pickle

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.games.bandits import Bandit
from lewisgym.games.clustered import ClusteredBandit
from lewisgym.games.contextual import ContextualBandit
from lewisgym.games.kmeans import split_by_kmeans
from lewisgym.games.trees import as_tree

PLAIN, CLUSTERED, CONTEXTUAL = IDS = ("Bandit-v0", "ClusteredBandit-v0", "ContextualBandit-v0")
FOUR = [0.1, 0.2, 0.3, 0.4]
LOOP = [0]
LOOP.append(LOOP)


def arms_under(node):
    return [arm for child in node for arm in arms_under(child)] if isinstance(node, list) else [node]


@pytest.mark.parametrize("id", IDS)
def test_a_seed_gets_its_own_instance_unless_one_is_fixed(id):
    def table(game):
        return game.weights if id == CONTEXTUAL else game.means

    free, fixed = lewisgym.game(id), lewisgym.game(id, instance_seed=3)
    assert np.array_equal(table(free), table(free.for_seed(0)))
    assert np.array_equal(table(fixed), table(free.for_seed(3)))
    assert not np.array_equal(table(free), table(fixed))
    assert fixed.for_seed(5) is fixed
    assert joblib.hash(free) == joblib.hash(lewisgym.game(id)) != joblib.hash(lewisgym.game(id, instance_seed=0))
    assert np.array_equal(table(pickle.loads(pickle.dumps(free)).for_seed(3)), table(fixed))


@given(st.integers(2, 8), st.integers(2, 8), st.integers(0, 30), st.floats(0, 0.25), st.floats(0.001, 0.25))
def test_strong_dominance_has_the_stated_ends(n_clusters, best, extra, width, distance):
    shape = {"n_clusters": n_clusters, "best_cluster_size": best, "width": width, "distance": distance}
    game = lewisgym.game(CLUSTERED, n_arms=best + 2 * (n_clusters - 1) + extra, **shape)
    ends = pd.Series(game.means).groupby(game.tree.clusters).agg(["min", "max", "size"]).sort_values("max").to_numpy()
    assert len(ends) == n_clusters
    assert ends[-1] == pytest.approx([0.6 - width, 0.6, best])
    assert np.allclose(ends[:-1, :2], [0.5 - width - distance, 0.6 - width - distance])


@pytest.mark.parametrize("instance", ["strong_dominance", "kmeans", "sorted_tree"])
def test_position_and_size_give_nothing_away(instance):
    game = lewisgym.game(CLUSTERED, instance=instance, n_arms=41)
    arms, clusters, larger = [], [], []
    for drawn in map(game.for_seed, range(200)):
        arm, labels = drawn.means.argmax(), drawn.tree.clusters
        arms.append(arm / 40)
        clusters.append(labels[arm] / labels.max())
        larger.append((labels == labels[arm]).sum() > 20)
    assert [np.mean(arms), np.mean(clusters)] == pytest.approx([0.5, 0.5], abs=0.12)
    assert instance != "sorted_tree" or np.mean(larger) == pytest.approx(0.5, abs=0.12)


@given(st.integers(1, 70), st.integers(0, 8))
def test_a_sorted_tree_parts_better_from_worse(n_arms, depth):
    game = lewisgym.game(CLUSTERED, instance="sorted_tree", n_arms=n_arms, depth=depth)

    def check(node, splits):
        halves = sorted(sorted(game.means[arms_under(child)]) for child in node)
        if splits and len(halves) > 1:
            assert len(halves) == 2 and halves[0][-1] < halves[1][0] and abs(len(halves[0]) - len(halves[1])) <= 1
            for child in node:
                check(child if isinstance(child, list) else [child], splits - 1)
        else:
            assert all(len(half) == 1 for half in halves)

    check(game.tree.tolist(), depth)
    assert sorted(arms_under(game.tree.tolist())) == list(range(n_arms))


@given(st.integers(2, 300), st.integers(1, 40))
def test_kmeans_gives_k_clusters_whose_points_are_nearest_their_own_center(n, k):
    rng = np.random.default_rng(n)
    x, half = np.sort(rng.random(n)), n // 2
    starts = split_by_kmeans(x, np.array([0, half]), k, rng)
    assert len(starts) == min(k, half) + min(k, n - half) and half in starts
    clusters = np.split(x[:half], starts[starts < half][1:])
    nearest = abs(x[:half, None] - [cluster.mean() for cluster in clusters]).argmin(1)
    assert np.array_equal(nearest, np.repeat(range(len(clusters)), list(map(len, clusters))))


def test_contextual_weights_lie_around_their_centers():
    game = lewisgym.game(CONTEXTUAL, n_arms=4000, n_clusters=100, spread=0.3)
    by_cluster = pd.DataFrame(game.weights).groupby(game.tree.clusters)
    assert by_cluster.std().mean(axis=None) == pytest.approx(0.3, abs=0.01)
    assert by_cluster.mean().stack().std() == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    "clusters",
    [
        ["b", "a", "b", "a"],
        np.array([7, -1, 7, -1]),
        pd.Series(["x", "y", "x", "y"], dtype="category"),
        [[0, 2], [1, 3]],
        np.array([[0, 2], [3, 1]]),
        {"even": {"low": [0], "high": (2,)}, "odd": {1, 3}},
    ],
)
def test_every_way_to_write_clusters(clusters):
    assert lewisgym.game(CLUSTERED, means=FOUR, clusters=clusters).tree.clusters.tolist() == [0, 1, 0, 1]


@given(st.lists(st.recursive(st.none(), lambda inner: st.lists(inner, min_size=1, max_size=4)), min_size=1))
def test_a_tree_of_any_shape_survives_a_round_trip(shape):
    counter = itertools.count()

    def numbered(node):
        return next(counter) if node is None else [numbered(child) for child in node]

    nested = numbered([[None], *shape])
    tree = as_tree(nested)
    assert tree.tolist() == [child if isinstance(child, list) else [child] for child in nested]
    assert tree.clusters.tolist() == [index for index, child in enumerate(nested) for _ in arms_under(child)]


@pytest.mark.parametrize(
    ("id", "arguments", "message"),
    [
        (PLAIN, {"means": [0.5, 1.2]}, r"means must lie in \[0, 1\].*means\[1\] is 1.2"),
        (PLAIN, {"means": [0.5, np.nan], "distribution": "gaussian"}, "means must be finite"),
        (PLAIN, {"means": []}, "means is empty"),
        (PLAIN, {"means": 0.5}, "means must have length"),
        (PLAIN, {"means": FOUR, "n_arms": 3}, "means must have length 3"),
        (PLAIN, {"means": range(10**9)}, "arms in means must be at most"),
        (PLAIN, {"n_arms": 10**9}, "n_arms must be at most"),
        (PLAIN, {"horizon": 0}, "horizon must be at least"),
        (PLAIN, {"distribution": "gausian"}, "did you mean 'gaussian'"),
        (PLAIN, {"sigma": 2}, "sigma has no meaning"),
        (PLAIN, {"instance_seed": -1}, "instance_seed"),
        (CLUSTERED, {"means": FOUR}, "means and clusters go together"),
        (CLUSTERED, {"means": [-0.1, 0.5], "clusters": [0, 1]}, "means must lie"),
        (CLUSTERED, {"means": FOUR, "clusters": [[0, 1], [3]]}, "clusters misses arm 2"),
        (CLUSTERED, {"means": FOUR, "clusters": [0, 0, 1]}, "clusters must cover all 4 arms"),
        (CLUSTERED, {"means": FOUR, "clusters": [0, 0, np.nan, 1]}, "clusters misses arm 2"),
        (CLUSTERED, {"means": FOUR, "clusters": pd.Series([0, None, 1, 1], dtype="Int64")}, "clusters misses arm 1"),
        (CLUSTERED, {"means": FOUR, "clusters": [[0, 1], [1, 2, 3]]}, "arm 1 more than once"),
        (CLUSTERED, {"means": FOUR, "clusters": [[0, 1], [2, 4]]}, "each arm in clusters must be at most 3"),
        (CLUSTERED, {"means": FOUR, "clusters": [[0, 1, 2, 3], []]}, "no arms"),
        (CLUSTERED, {"means": FOUR, "clusters": LOOP}, "more than once"),
        (CLUSTERED, {"means": FOUR, "clusters": 2}, "clusters must be a label for each arm"),
        (CLUSTERED, {"means": FOUR, "clusters": [0, 0, 1, 1], "depth": 2}, "depth has no meaning"),
        (CLUSTERED, {"instance": "kmeans", "width": 0.2}, "width has no meaning"),
        (CLUSTERED, {"instance": "kmeans", "depth": -1}, "depth must be at least 0"),
        (CLUSTERED, {"n_arms": 20}, "n_arms must be at least 28"),
        (CLUSTERED, {"width": 0.3, "distance": 0.3}, r"width \+ distance"),
        (CONTEXTUAL, {"spread": np.nan}, "spread must be finite"),
        (CONTEXTUAL, {"n_arms": 10**6, "n_features": 1000}, "n_arms × n_features"),
        (CONTEXTUAL, {"clusters": [0, 1]}, "clusters needs weights"),
    ],
)
def test_bad_arguments_are_named(id, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lewisgym.game(id, **arguments)


def test_games_built_by_hand_are_checked_and_play():
    game = Bandit(means=[0.1, 0.9], horizon=500)
    assert lewisgym.run(game, "ts", workers=1).table["regret"][0] < 20
    assert ClusteredBandit(means=[0, 1, 0], tree=["a", "b", "a"]).tree.clusters.tolist() == [0, 1, 0]
    assert Bandit(means=[5, 7], distribution="gaussian").sigma == 1
    assert ContextualBandit(weights=[[1, 0], [0, 1], [1, 1]]).n_arms == 3
    for build, message in [
        (lambda: Bandit(means=[0.1, 9]), "means must lie in"),
        (lambda: Bandit(means=[0.1], horizon=0), "horizon"),
        (lambda: ClusteredBandit(means=[0, 1, 0], tree=["a", "b"]), "cover all 3 arms"),
        (lambda: ContextualBandit(weights=[1, 2]), "weights must have shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            build()


@pytest.mark.parametrize(
    ("id", "arguments", "table"),
    [
        ("Bandit-v0", {}, "means"),
        ("ClusteredBandit-v0", {}, "means"),
        ("ContextualBandit-v0", {}, "weights"),
        ("ConstrainedBandit-v0", {"instance": "random"}, "means"),
    ],
)
def test_a_seeds_instance_keeps_what_was_changed_in_a_drawn_game(id, arguments, table):
    game = lewisgym.game(id, **arguments)
    own = type("Own", (type(game),), {})
    fields = {field.name: getattr(game, field.name) for field in dataclasses.fields(game) if field.init}
    shorter = own(**fields | {"horizon": 7}).for_seed(3)
    assert (type(shorter), shorter.horizon) == (own, 7)
    np.testing.assert_array_equal(
        getattr(shorter, table), getattr(lewisgym.game(id, **arguments, instance_seed=3), table)
    )
    halved = dataclasses.replace(game, **{table: getattr(game, table) / 2})
    np.testing.assert_array_equal(getattr(halved.for_seed(3), table), getattr(game, table) / 2)


@pytest.mark.parametrize(
    ("kind", "table", "context"),
    [(Bandit, {"means": [0.1, 0.6]}, None), (ContextualBandit, {"weights": [[0.1], [0.6]]}, np.ones((2, 1)))],
)
def test_regret_follows_a_subclasss_mean(kind, table, context):
    class Flipped(kind):
        def mean(self, arms, context=None):
            return 1 - super().mean(arms, context)

    assert Flipped(**table).regret(np.array([0, 1]), context) == pytest.approx([0, 0.5])
