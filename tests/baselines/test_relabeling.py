from typing import ClassVar

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from stable_baselines3 import PPO

import lewisgym
from lewisgym.envs.relabeling import Relabeling
from lewisgym.envs.views import episode_of

LEWIS = {"n_states": 10, "n_words": 10}


class Agreed:
    """Says word i for meaning i, and takes word i for meaning i."""

    def __init__(self, task, seed):
        self.n = task.action_space.n

    def act(self, observation):
        return int(observation.argmax() % self.n)

    def learn(self, observation, action, reward, info):
        pass


class AgreedExactly(Agreed):
    def probabilities(self, observations):
        return np.eye(self.n)[observations.argmax(-1) % self.n]


class AgreedInBatches(AgreedExactly):
    batched = True

    def act(self, observations):
        return observations.argmax(-1)


class SharedTable(Agreed):
    """The speaker writes each meaning's word into a table of the class, where the listener looks it up."""

    table: ClassVar = {}

    def __init__(self, task, seed):
        self.speaks, self.words = task.role == "speaker", np.random.default_rng(seed).permutation(10)

    def act(self, observation):
        cue = int(observation.argmax())
        if not self.speaks:
            return self.table.get(cue, 0)
        self.table[int(self.words[cue])] = cue
        return int(self.words[cue])


class AgreedPolicy(PPO):
    def _setup_model(self):
        super()._setup_model()
        self.policy.mlp_extractor.policy_net = torch.nn.Identity()
        self.policy.action_net = torch.nn.Linear(23, 10, bias=False)
        self.policy.action_net.weight.data = 50 * torch.cat([torch.eye(10), torch.eye(10), torch.zeros(10, 3)], 1)


class Flat(lewisgym.baselines.MessageQLearning):
    def probabilities(self, observations):
        return super().probabilities(observations).reshape(len(observations), -1)


def agreed_network(n_inputs, n_outputs):
    layer = torch.nn.Linear(n_inputs, n_outputs, bias=False)
    layer.weight.data = 50 * torch.eye(n_outputs, n_inputs)
    return layer


def rewards(agent, seeds, relabeled, **arguments):
    arguments["relabeled"] = relabeled
    return lewisgym.run("Lewis-v0", agent, seeds, LEWIS, arguments, workers=1, rounds=200)


@pytest.mark.parametrize(
    ("agent", "arguments"),
    [
        (Agreed, {}),
        (AgreedExactly, {}),
        (AgreedInBatches, {"n_runs": 8}),
        (SharedTable, {}),
        ("reinforce", {"speaker": agreed_network, "listener": agreed_network}),
        (AgreedPolicy, {"n_envs": 20, "n_steps": 10, "batch_size": 200}),
    ],
)
def test_an_agreed_code_earns_chance_in_play_and_in_the_exact_score(agent, arguments):
    assert rewards(agent, 1, False, **arguments).table.reward.item() == pytest.approx(1)
    results = rewards(agent, 8, True, **arguments)
    assert results.table.reward.mean() < 0.25 and results.table.reward.nunique() > 1
    played = results.curves.groupby("seed").reward.mean()
    assert agent is SharedTable or played.to_numpy() == pytest.approx(results.table.reward, abs=0.1)


@pytest.mark.parametrize(
    ("id", "agent", "game", "measure", "least"),
    [
        ("Lewis-v0", "q-learning", {}, "reward", 1),
        ("Reference-v0", "q-learning", {"domain": lewisgym.game("Lewis-v0"), "context_size": 2}, "reward", 1),
        ("Dialogue-v0", "q-learning", {"n_objects": 2, "n_questions": 2}, "success", 1),
        ("Message-v0", "q-learning", {"n_values": [2], "n_symbols": 3, "max_length": 2, "holdout": 0}, "reward", 1),
        ("Message-v0", Flat, {"n_values": [2], "n_symbols": 3, "max_length": 2, "holdout": 0}, "reward", 1),
        ("Naming-v0", "inhibition", {"n_meanings": 4, "n_signals": 6, "n_agents": 4}, "success", 1),
        ("Naming-v0", "inhibition", {"n_meanings": 6, "n_signals": 3, "n_agents": 3}, "success", 0.4),
        ("MinimalNaming-v0", "majority", {"n_agents": 11}, "consensus", 1),
    ],
)
def test_a_learner_loses_nothing(id, agent, game, measure, least):
    table = lewisgym.run(id, agent, 2, game, {"relabeled": True}, workers=1, rounds=1000).table
    assert table[measure].min() > least - 1e-6


@pytest.mark.parametrize("population", ["closed", "vertical"])
def test_a_population_with_an_agreed_code_is_at_chance(population):
    game = {"n_meanings": 8, "n_signals": 8, "population": population, "horizon": 12, "exposures": 2}
    plain, hidden = (
        lewisgym.run("Naming-v0", AgreedExactly, 4, game, {"relabeled": flag}, workers=1).table.success.mean()
        for flag in (False, True)
    )
    assert plain == 1 and hidden == pytest.approx(1 / 8, abs=0.05)


def test_a_newcomer_does_not_inherit_the_numbers_of_the_agent_of_its_name():
    game = {"n_agents": 2, "n_meanings": 8, "n_signals": 8, "population": "vertical", "exposures": 1}
    tables = [
        lewisgym.run("Naming-v0", AgreedExactly, 1, game | {"horizon": steps}, {"relabeled": True}, workers=1).systems
        for steps in (6, 12)  # By then the three names are back in the same places.
    ]
    assert (tables[0]["speaker"] != tables[1]["speaker"]).any()


def test_always_saying_the_first_word_makes_no_consensus():
    class First(Agreed):
        def act(self, observation):
            return 0

    plain, hidden = (
        lewisgym.run("MinimalNaming-v0", First, 2, {"n_agents": 20}, {"relabeled": flag}, workers=1, rounds=200)
        for flag in (False, True)
    )
    assert plain.table.consensus.mean() == 1 and hidden.table.consensus.mean() < 0.3


@pytest.mark.parametrize("action", [-1, 10, 0.5, "word"])
def test_an_illegal_action_is_still_refused(action):
    class Careless(Agreed):
        def act(self, observation):
            return action

    with pytest.raises((ValueError, TypeError), match="speaker's action must be a whole number"):
        rewards(Careless, 1, True)


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 5), st.integers(1, 3))
def test_a_player_sees_its_own_moves_in_the_exchange_as_it_made_them(seed, n_words, n_questions):
    episode, rng = (
        episode_of(lewisgym.game("Dialogue-v0", n_words=n_words, n_questions=n_questions)),
        np.random.default_rng(seed),
    )
    own = {agent: Relabeling(episode, agent, rng) for agent in episode.agents}
    episode.seed(rng)
    episode.reset()
    word, question = int(rng.integers(n_words)), int(rng.integers(n_questions))
    seen = []
    for action in (word, 2 + question, word, 0):
        seen.append(own[episode.turn].observation(episode.observe())[episode.roles[episode.turn].exchange : -1])
        episode.step(own[episode.turn].action(action, episode.observe()))
    assert seen[2][word] == 1 and seen[3][n_words + question] == 1
