import pickle

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from scipy.special import entr, expit
from scipy.stats import norm

import lewisgym
from lewisgym.baselines import GURO, BayesGURO, HybridGURO, Ranker, TrueSkill
from lewisgym.baselines.ordering import uniform

ID = "Ordering-v0"
AGENTS = ["guro", "bayes-guro", "guro-hybrid", "bald", "colstim", "trueskill", "uniform"]
JUDGED = [(winner, loser) for winner in range(12) for loser in range(winner)]


def table(agent, seeds=1, settings=None, **arguments):
    return lewisgym.run(ID, agent, seeds=seeds, env_kwargs=arguments, agent_kwargs=settings, workers=1).table


def test_guro_beats_uniform():
    errors = table(["guro", "uniform"], 20).groupby("agent")[["ordering_error", "unseen_error", "uncertainty"]].mean()
    assert (errors.loc["guro"] < 0.6 * errors.loc["uniform"]).all()
    # On one instance, an independent implementation gave 0.0094 and 0.0206.
    assert errors["ordering_error"].tolist() == pytest.approx([0.0094, 0.0206], rel=0.25)


def test_every_agent_learns():
    errors = table(AGENTS, 2).groupby("agent")["ordering_error"].mean()
    limits = dict(zip(AGENTS, (0.015, 0.015, 0.05, 0.04, 0.25, 0.07, 0.03), strict=True))
    assert {agent: error for agent, error in errors.items() if error > limits[agent]} == {}


def test_movie_reviews(data):
    comparisons, features = (data / f"movie_reviews_{name}.csv" for name in ("comparisons", "features"))
    for given, hybrid, expected in ((features, False, 0.25), (None, False, 0.16), (features, True, 0.15)):
        runs = table("uniform", 4, {"hybrid": hybrid}, comparisons=comparisons, features=given)
        assert runs["holdout_error"].mean() == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("features", [None, np.arange(12.0)])
def test_a_separable_replay_is_used_up_without_waste(features):
    results = lewisgym.run(ID, AGENTS, env_kwargs={"comparisons": JUDGED, "features": features}, workers=1)
    assert (results.table["wasted"] == 0).all()
    assert (results.table["holdout_error"] < 0.3).all()
    assert all(np.isfinite(part.systems["scores"]).all() for part in results.parts)


@pytest.mark.parametrize("scale", [0, 1, 1e9])
def test_duplicate_items_and_collinear_features_stay_finite(scale):
    features = scale * np.repeat([[0, 0, 1], [1, 2, 1], [5, 10, 1]], 3, axis=0)
    runs = table(AGENTS, features=features, sharpness=100, horizon=100).set_index("agent")
    assert np.isfinite(runs.to_numpy()).all()
    assert runs["ordering_error"].drop(["trueskill", "guro-hybrid"]).max() == 0


def test_a_seed_does_not_depend_on_the_others():
    together, alone = table(AGENTS, 3, horizon=60).query("seed == 2"), table(AGENTS, [2], horizon=60)
    pd.testing.assert_frame_equal(together.reset_index(drop=True), alone, check_exact=True)


def test_a_sample_of_candidates_still_beats_uniform():
    sampled, uniform = table("bayes-guro", 3, {"candidates": 200}), table("uniform", 3)
    assert sampled["ordering_error"].mean() < uniform["ordering_error"].mean()


@pytest.mark.parametrize(
    ("agent", "settings", "message"),
    [
        ("guro", {"refti": 5}, "did you mean 'refit'"),
        ("guro", {"refit": 0}, "refit must be at least 1"),
        ("bayes-guro", {"prior_mean": [1]}, "prior_mean must have length 10"),
        ("bayes-guro", {"prior_covariance": -np.eye(10)}, "positive definite"),
    ],
)
def test_bad_settings(agent, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        table(agent, settings=settings)


@pytest.mark.parametrize("agent", AGENTS)
def test_a_rating_study(agent):
    quality = {"poor": 0, "fair": 1, "good": 2, "great": 3}
    ranker = Ranker({name: [value] for name, value in quality.items()}, agent, seed=0)
    for turn in range(60):
        ranker.tell(*sorted(ranker.ask() if turn % 7 else ("poor", "fair"), key=quality.get, reverse=True))
        ranker = pickle.loads(pickle.dumps(ranker))
    assert ranker.order == ["great", "good", "fair", "poor"]
    assert 0 < ranker.uncertainty < 0.25
    assert agent == "trueskill" or ranker.predict([[4]])[0] > ranker.predict([[3]])[0]


def test_a_ranker_keeps_to_its_pairs_and_names():
    ranker = Ranker(items=["a", "b", "c"], pairs=[("a", "b")])
    for pair, message in ((("a", "a"), "compared with itself"), (("a", "d"), "unknown item 'd'")):
        with pytest.raises(ValueError, match=message):
            ranker.tell(*pair)
    assert ranker.ask() == ("a", "b")
    ranker.tell("b", "a")
    assert ranker.done
    assert ranker.order == ["b", "c", "a"]


def test_a_prior_is_the_answer_before_any_data():
    prior = {"prior_mean": [1, -2], "prior_covariance": [[2, 1], [1, 2]]}
    ranker = Ranker(np.eye(2), "bayes-guro", **prior)
    assert -np.diff(ranker.scores) == pytest.approx(3)
    ranker.tell(1, 0)
    # The difference has prior N(3, 2), and one loss.
    margin = -np.diff(ranker.scores)[0]
    assert (margin - 3) / 2 + expit(margin) == pytest.approx(0, abs=1e-6)


def test_one_trueskill_game():
    ranker = Ranker(items=2, agent="trueskill")
    ranker.tell(0, 1)
    c = np.sqrt(2 * ((25 / 6) ** 2 + (variance := (25 / 3) ** 2 + (25 / 300) ** 2)))
    assert ranker.scores == pytest.approx(25 + np.array([1, -1]) * variance / c * np.sqrt(2 / np.pi))


def test_a_trueskill_tie_moves_a_rating_to_its_posterior_mean():
    ranker = Ranker(items=2, agent="trueskill")
    ranker.tell(0, 1)
    (high, low), variance = ranker.scores, ranker._agent.variances[0] + TrueSkill.tau**2
    ranker.tell(1, 0, tie=True)
    rng, margin = np.random.default_rng(0), np.sqrt(2) * TrueSkill.beta * norm.ppf((1 + 1 / 3) / 2)
    skills = rng.normal([high, low], np.sqrt(variance), (400_000, 2))
    tied = skills[np.abs(np.diff(rng.normal(skills, TrueSkill.beta))[:, 0]) < margin]
    assert ranker.scores == pytest.approx(tied.mean(0), abs=0.1)
    assert ranker._agent.variances == pytest.approx(tied.var(0), rel=0.03)


def test_bald_follows_its_formula_between_refits():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(8, 3))
    ranker, asked = Ranker(features, "bald", seed=0), []
    first, second = np.triu_indices(8, 1)
    for turn in range(20):
        pair = ranker.ask()
        if turn == 10:
            scores = ranker.scores
        if turn >= 10:
            i, j = np.array(asked).T
            z, chance = features[i] - features[j], expit(scores[i] - scores[j])
            inverse = np.linalg.inv(np.eye(3) + (z.T * chance * (1 - chance)) @ z)
            z, m, c2 = features[first] - features[second], scores[first] - scores[second], 4 * np.log(2)
            v = (z @ inverse * z).sum(1)
            p = expit(m / np.sqrt(1 + np.pi * v / 8))
            gain = (entr(p) + entr(1 - p)) / np.log(2) - np.sqrt(c2 / (v + c2)) * np.exp(-(m**2) / (2 * (v + c2)))
            assert pair == (first[gain.argmax()], second[gain.argmax()])
        ranker.tell(*pair)
        asked.append(pair)


class Sampler:
    def __init__(self, task, seed):
        self.task, self.wins = task, np.zeros(len(task.features))

    def act(self, observation):
        return self.task.action_space.sample()

    def learn(self, observation, action, reward, info):
        assert set(info) == {"winner", "loser", "tie"}
        self.wins[info["winner"]] += abs(reward)


class Contrarian(Sampler):
    def scores(self):
        return -self.wins


def test_outside_agents_are_scored_by_the_fit_or_by_their_own_answer():
    fitted, own, random = (table(agent, 2, n_items=20, horizon=400) for agent in (Sampler, Contrarian, "random"))
    assert list(fitted) == list(own) == list(random)
    assert (fitted["ordering_error"] < 0.1).all()
    assert (own["ordering_error"] > 0.7).all()
    assert own["unseen_error"].isna().all()


def test_a_task_has_the_seeds_instance_and_tells_nothing_of_who_won():
    tasks = []

    class Spy(Sampler):
        def __init__(self, task, seed):
            super().__init__(task, seed)
            tasks.append(task)

    table(Spy, [4], horizon=1)
    np.testing.assert_array_equal(tasks.pop().features, lewisgym.game(ID, instance_seed=4).features)
    for comparisons in (JUDGED, [pair[::-1] for pair in JUDGED]):
        table(Spy, comparisons=comparisons, horizon=1)
    assert set(vars(tasks[0])) == {"observation_space", "action_space", "horizon", "n_runs", "features", "pairs"}
    np.testing.assert_array_equal(tasks[0].pairs, tasks[1].pairs)


@pytest.mark.parametrize("baseline", [GURO, HybridGURO, BayesGURO])
@pytest.mark.parametrize("replay", [False, True])
def test_an_accelerator_plays_as_its_definition(baseline, replay):
    class Plain(baseline):
        pass

    game = {"features": np.random.default_rng(0).normal(size=(12, 3)), "horizon": 120}
    votes = pd.DataFrame(JUDGED * 3, columns=["winner", "loser"])
    game |= {"comparisons": votes.assign(tie=votes.index % 5 == 0)} if replay else {}
    fast, plain = (lewisgym.run(ID, agent, 2, game, workers=1).systems["scores"] for agent in (baseline, Plain))
    np.testing.assert_allclose(fast, plain, atol=1e-9)


def test_guro_plays_the_same_behind_a_wrapper():
    bare, wrapped = (
        lewisgym.run(ID, "guro", 1, {"horizon": 170}, {"wrappers": own}, workers=1) for own in ([], [gym.Wrapper])
    )
    pd.testing.assert_frame_equal(bare.curves, wrapped.curves)


def test_the_accelerator_follows_comparisons_that_it_did_not_ask_for():
    class Plain(GURO):
        pass

    rng = np.random.default_rng(0)
    features = rng.normal(size=(9, 3))
    fast, plain = (Ranker(features, agent, seed=0, refit=7) for agent in (GURO, Plain))
    for _ in range(80):
        pair = fast.ask()
        assert pair == plain.ask()
        for told in [pair] if rng.random() < 0.7 else [rng.permutation(9)[:2] for _ in range(2)]:
            fast.tell(*told)
            plain.tell(*told)


def test_a_subclass_changes_what_is_asked(monkeypatch):
    class Lazy(GURO):
        def value(self, pairs):
            return -super().value(pairs)

    monkeypatch.setattr(uniform, "PAIRS_AT_ONCE", 50)
    errors = table([Lazy, "guro"], 3, n_items=20, horizon=300).groupby("agent")["ordering_error"].mean()
    assert errors["Lazy"] > 2 * errors["guro"]


def test_pairs_of_equal_value_are_equally_likely_across_blocks(monkeypatch):
    class Indifferent(TrueSkill):
        first_random = 0

    monkeypatch.setattr(uniform, "PAIRS_AT_ONCE", 2)
    ranker = Ranker(items=4, agent=Indifferent, seed=0)
    shares = pd.Series([ranker.ask() for _ in range(1200)]).value_counts(normalize=True)
    assert shares.tolist() == pytest.approx([1 / 6] * 6, abs=0.04)


@pytest.mark.parametrize("agent", AGENTS)
def test_ties_pull_scores_together(agent):
    ranker = Ranker(items=["a", "b"], agent=agent)
    ranker.tell("a", "b")
    lead = -np.diff(ranker.scores)[0]
    ranker.tell("a", "b", tie=True)
    assert 0 < -np.diff(ranker.scores)[0] < lead


@pytest.mark.parametrize("agent", [*AGENTS, Sampler])
def test_a_replay_with_ties(agent):
    rows = [("ash", "birch", "left"), ("cedar", "birch", "right"), ("ash", "cedar", "ash"), ("birch", "ash", "tie")]
    votes = pd.DataFrame(rows * 15, columns=["one", "other", "winner"])
    arguments = {"comparisons": votes, "columns": {"left": "one", "right": "other"}}
    results = lewisgym.run(ID, agent, 1, arguments, workers=1)
    assert np.argsort(-results.systems["scores"][0]).tolist() == [0, 1, 2]
    assert results.table["holdout_error"].item() == 0
    assert agent is Sampler or results.table["wasted"].item() == 0
