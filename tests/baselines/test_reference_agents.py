import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

import lewisgym
from lewisgym.arrays import Stream
from lewisgym.baselines.reference.agents import RSAAgent
from lewisgym.baselines.reference.pragmatic import Pragmatic

SMALL = {"domain": lewisgym.game("Lewis-v0", n_states=4, n_words=4), "context_size": 2}


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setitem(Pragmatic.block_sizes, "cpu", 2)


def run(agent, env_kwargs=None, seeds=1, device="cpu", id="Reference-v0", **agent_kwargs):
    return lewisgym.run(id, agent, seeds, env_kwargs, agent_kwargs, device, workers=1)


def plain_loss(lexicons, play, similarity, payoff, depth, alpha, baseline):
    """A round at a time, as the formulas are written, with `lexicons[0]` speaking first."""

    def reason(lexicon, z):
        speaker, listener = lexicon / lexicon.sum(1, keepdim=True), lexicon / lexicon.sum(0)
        for _ in range(depth):
            speaker = (z @ listener) ** alpha
            speaker = speaker / speaker.sum(1, keepdim=True)
            listener = speaker / speaker.sum(0)
        return speaker, listener

    losses = []
    for turn, (target, context, word, guess) in enumerate(zip(*play.rounds, play.word, play.guess, strict=True)):
        z = similarity[context][:, context].double()
        speech = reason(lexicons[turn % 2][context], z)[0][context == target][0]
        beliefs = reason(lexicons[1 - turn % 2][context], z)[1][:, word]
        losses.append((baseline - payoff[target, context[guess]]) * (speech[word] * beliefs[guess]).log())
    return torch.stack(losses).mean().item()


@pytest.mark.parametrize(("depth", "alpha", "structured"), [(0, 5, True), (1, 5, True), (3, 1, True), (2, 3, False)])
def test_the_loss_follows_the_formulas(depth, alpha, structured):
    rng = np.random.default_rng(0)
    lopsided = lewisgym.game("Lewis-v0", payoff=np.eye(9) + np.tri(9) / 4, features=5 * rng.random((9, 2)))
    game = lewisgym.game("Reference-v0", domain=lopsided, n_words=99, reward="similarity").on("cpu")
    trainer = Pragmatic(depth=depth, alpha=alpha, structured=structured)
    torch.manual_seed(0)
    networks, rounds = trainer.networks(game), game.draw(Stream(rng, "cpu"), 7)
    play = trainer.play(game, networks, rounds, game.features[rounds.context], 0.4)
    lexicons = [network(game.features).double().sigmoid() for network in (networks.first, networks.second)]
    rules = game.similarity if structured else torch.eye(9), game.payoff, depth, alpha, 0.4
    either_first = [plain_loss(order, play, *rules) for order in (lexicons, lexicons[::-1])]
    assert [loss == pytest.approx(trainer.loss(play).item(), abs=1e-5) for loss in either_first].count(True) == 1


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("depth", [0, 1])
def test_pragmatic_learns_and_its_lexicons_give_its_scores_again(depth, device):
    results = run("pragmatic", depth=depth, steps=1000, device=device)
    scores = results.table.iloc[0].drop("seed").to_dict()
    assert scores["reward"] > 0.7
    assert scores["reward"] == pytest.approx(results.curves.reward.iloc[-1], abs=0.04)
    agents = (RSAAgent(results.systems[name][0], depth) for name in ("lexicon", "listener_lexicon"))
    assert lewisgym.evaluate(results.game, *agents) == pytest.approx(scores)


@pytest.mark.parametrize("alpha", [2.5, 100])
def test_pragmatic_learns_where_the_compiled_step_does_not_serve(alpha):
    assert run("pragmatic", SMALL, alpha=alpha, steps=150, batch_size=50).table.reward[0] > 0.7


def test_a_seed_does_not_depend_on_the_others():
    alone, together = (run("pragmatic", {"domain": "numeral"}, seeds, steps=5).table for seeds in ([1], 2))
    assert alone.iloc[0].equals(together.iloc[1])


@pytest.mark.parametrize("bad", [{"depth": -1}, {"depth": 10_000}, {"alpha": -1}, {"batch_size": 10**8}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        run("pragmatic", **bad)


def test_negative_payoffs_are_no_similarity():
    with pytest.raises(ValueError, match="structured=False"):
        run("pragmatic", {"domain": lewisgym.game("Lewis-v0", payoff=2 * np.eye(6) - 1)})


class Counting:
    """Greedy on the mean reward of each observation and action, and now and then random."""

    def __init__(self, task, seed):
        assert set(vars(task)) - {"observation_space", "action_space", "horizon", "n_runs", "role"} == {
            "context_size",
            "n_features",
            "n_words",
        }
        self.space, self.rng, self.values = task.action_space, np.random.default_rng(seed), {}

    def act(self, observation):
        values = self.values.setdefault(observation.tobytes(), self.rng.random(self.space.n))
        return self.rng.integers(self.space.n) if self.rng.random() < 0.1 else values.argmax()

    def learn(self, observation, action, reward, info):
        assert info == {}
        values = self.values[observation.tobytes()]
        values[action] += 0.1 * (reward - values[action])


def test_every_agent_gives_the_same_columns():
    own, random, pragmatic = (
        run(Counting, SMALL, rounds=5000),
        run("random", SMALL),
        run("pragmatic", SMALL, steps=2, alpha=0.5),
    )
    assert list(own.table.drop(columns="mean_reward")) == list(random.table) == list(pragmatic.table)
    assert random.table.reward[0] == pytest.approx(0.5)
    assert own.table.reward[0] > 0.8


@pytest.mark.parametrize(
    ("id", "arguments", "steps", "silent"), [("Reference-v0", SMALL, 80_000, 0.5), ("Numeral-v0", {}, 70_000, 0.7015)]
)
def test_ppo_beats_the_best_silent_pair(id, arguments, steps, silent):
    assert run("sb3:PPO", arguments, id=id, steps=steps).table.reward[0] > silent + 0.08


@pytest.mark.parametrize("role", ["both", "speaker", "listener"])
def test_the_callback_scores_a_model(role):
    partner = None if role == "both" else RSAAgent(np.eye(4))
    env = lewisgym.SB3VecEnv(gym.make_vec("lewisgym/Reference-v0", 8, role=role, partner=partner, **SMALL))
    callback = lewisgym.ScoreCallback()
    PPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64, callback)
    assert callback.history[-1]["reward"] == pytest.approx(0.5, abs=0.05)
