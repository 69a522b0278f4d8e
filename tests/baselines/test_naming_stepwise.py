import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import lewisgym
from lewisgym.baselines.naming.among_baselines import AmongBaselines
from lewisgym.games.population import HEARS, SPEAKS


class Greedy:
    """Knows nothing of the game but its action space."""

    def __init__(self, task, seed, epsilon=0.05):
        self.n, self.rng, self.epsilon, self.values = task.action_space.n, np.random.default_rng(seed), epsilon, {}

    def act(self, observation):
        values = self.values.setdefault(observation.tobytes(), self.rng.random(self.n) / 2)
        return self.rng.integers(self.n) if self.rng.random() < self.epsilon else values.argmax()

    def learn(self, observation, action, reward, info):
        values = self.values[observation.tobytes()]
        values[action] += 0.2 * (reward - values[action])


class Stubborn:
    """Meaning m is signal m, whatever happens."""

    def __init__(self, task, seed):
        self.n = task.n_meanings

    def act(self, observation):
        return observation.argmax() % self.n

    def probabilities(self, observations):
        return np.eye(self.n)[observations.argmax(1) % self.n]

    def learn(self, observation, action, reward, info):
        pass


@pytest.mark.parametrize(("id", "baseline"), [("Naming-v0", "exemplar"), ("MinimalNaming-v0", "minimal")])
@pytest.mark.parametrize("population", ["closed", "vertical"])
def test_every_agent_gives_the_same_columns(id, baseline, population):
    game = {"n_agents": 3, "horizon": 40, "population": population, "exposures": 2}
    parts = lewisgym.run(id, [baseline, "random", Greedy], 2, game, workers=1).parts
    assert len({(*part.table, *part.curves, *part.systems) for part in parts}) == 1
    assert all(part.table.drop(columns="converged_at").notna().all(axis=None) for part in parts)


def test_a_plain_class_beats_random():
    game = {"n_agents": 3, "n_meanings": 3, "horizon": 3000, "threshold": 0.85}
    table = lewisgym.run("Naming-v0", ["random", Greedy], 3, game, workers=1).table.groupby("agent").median()
    assert table.success["random"] == pytest.approx(1 / 3) and np.isnan(table.converged_at["random"])
    assert table.success["Greedy"] > 0.75 and table.converged_at["Greedy"] < 3000


def test_baselines_adopt_a_stubborn_members_language():
    game, numbers = {"n_agents": 4, "n_meanings": 3, "n_signals": 3}, {"seats": 1, "others": {"choice": "wta"}}
    results = lewisgym.run("Naming-v0", Stubborn, 3, game, numbers, workers=1)
    assert results.table.converged_at.notna().all()
    assert (results.systems["speaker"] == np.eye(3)).all()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"seats": 11}, "seats must be at most 10"),
        ({"others": {"memory": 5}}, "seats must be given"),
        ({"seats": 1, "others": {"memroy": 5}}, "did you mean 'memory'"),
    ],
)
def test_a_bad_mix_of_agents_is_refused(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        lewisgym.run("Naming-v0", Greedy, agent_kwargs=settings)


def test_nothing_hidden_reaches_an_agent():
    seeds, shown = [], []

    class Spy(Greedy):
        def __init__(self, task, seed):
            super().__init__(task, seed)
            seeds.append(seed)
            shown.append(vars(task))

        def learn(self, observation, action, reward, info):
            assert info == {"meaning": -1, "success": reward}
            assert observation[SPEAKS] or (observation[HEARS] and not observation[:5].any())

    game = {"n_agents": 2, "feedback": "success", "population": "vertical", "exposures": 3, "horizon": 4}
    lewisgym.run("Naming-v0", Spy, 1, game, workers=1)
    assert len(set(seeds)) == 3 + 4 and 0 not in seeds
    assert all(isinstance(value, int | str) or name.endswith("_space") for name, value in shown[0].items())


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
@pytest.mark.parametrize("id", ["Naming-v0", "MinimalNaming-v0"])
@pytest.mark.parametrize("population", ["closed", "vertical"])
def test_one_agent_is_a_gymnasium_environment(id, population):
    check_env(AmongBaselines(id, n_agents=3, horizon=60, population=population), skip_render_check=True)


def test_one_agent_is_paid_for_its_own_turns():
    env = AmongBaselines("Naming-v0", n_agents=3, n_meanings=2, n_signals=2, horizon=600)
    (observation, _), truncated, rewards = env.reset(seed=0), False, []
    while not truncated:
        observation, reward, _, truncated, _ = env.step(observation.argmax() % 2)
        rewards.append(reward)
    assert 350 < len(rewards) < 450 and min(rewards) == 0 and min(rewards[-50:]) == 1


@pytest.mark.parametrize(("id", "score"), [("Naming-v0", "success"), ("MinimalNaming-v0", "consensus")])
def test_the_gymnasium_view_is_scored_on_everyones_turns(id, score):
    env = lewisgym.record_scores(gym.make(f"lewisgym/{id}", n_agents=3, horizon=900))
    for seed in range(2):
        (observation, info), truncated = env.reset(seed=seed), False
        assert np.isnan(info["score_converged_at"])
        while not truncated:
            observation, _, _, truncated, info = env.step(observation.argmax() % 5 if id == "Naming-v0" else 0)
        assert info[f"score_{score}"] == env.scores()[score] == 1
        assert env.scores()["converged_at"] < 600


@pytest.mark.parametrize(
    ("id", "agent"),
    [("Naming-v0", "MinimalAgent"), ("MinimalNaming-v0", "ExemplarAgent"), ("Reference-v0", "RothErev")],
)
def test_a_baselines_class_refuses_another_game(id, agent):
    with pytest.raises(ValueError, match=f"{agent} plays only"):
        lewisgym.run(id, getattr(lewisgym.baselines, agent))


def test_probabilities_that_contradict_the_play_are_refused():
    class Boaster(Stubborn):
        def act(self, observation):
            return 0

    with pytest.raises(ValueError, match="probabilities contradict its play"):
        lewisgym.run("Naming-v0", Boaster)


def test_sampling_for_the_scores_leaves_the_agents_as_they_were():
    agents = []

    class Counting(Greedy):
        def __init__(self, task, seed):
            super().__init__(task, seed)
            self.acts = 0
            agents.append(self)

        def act(self, observation):
            self.acts += 1
            return super().act(observation)

    lewisgym.run("Naming-v0", Counting, 1, {"n_agents": 2, "horizon": 30}, workers=1)
    assert [agent.acts for agent in agents] == [30, 30]
