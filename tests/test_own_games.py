"""Users' games: registered, built by hand, or subclassed."""

import dataclasses
import pickle

import gymnasium as gym
import numpy as np
import pettingzoo
import pytest

import lewisgym
from lewisgym import registry
from lewisgym.baselines.task import RandomAgent
from lewisgym.games.signaling import SignalingGame

SMALL = {
    "Color-v0": {"n_words": 2},
    "Reference-v0": {"domain": "numeral", "n_words": 3},
    "Dialogue-v0": {"n_questions": 0},
    "Naming-v0": {"n_agents": 2, "horizon": 9},
    "MinimalNaming-v0": {"n_agents": 2, "horizon": 9},
    "Ordering-v0": {"n_items": 50},
}


def ring(n_states=4, n_words=2):
    """States on a ring."""
    return SignalingGame(np.full(n_states, 1 / n_states), np.eye(n_states), np.eye(n_states), n_words)


def paying_seven(game):
    class Generous(type(game)):
        def pay(self, *arguments):
            return 0 * super().pay(*arguments) + 7

    return Generous(**{field.name: getattr(game, field.name) for field in dataclasses.fields(game) if field.init})


@pytest.mark.parametrize(
    ("id", "arguments"), [*((id, SMALL.get(id, {})) for id in registry.GAMES), ("Color-v0", {"perception_noise": 9})]
)
def test_a_games_own_pay_is_honored_in_every_view(id, arguments):
    game, name = paying_seven(lewisgym.game(id, **arguments)), f"lewisgym/{id}"
    for env in (gym.make(name, game=game), gym.make_vec(name, 2, game=game)):
        env.reset(seed=0)
        env.action_space.seed(0)
        assert np.max([env.step(env.action_space.sample())[1] for _ in range(2)]) == 7
    for view in ("aec", "parallel"):
        env, rewards = pettingzoo.make(view, name, game=game), []
        env.reset(seed=0)
        for _ in range(2):
            env.action_space(env.agents[0]).seed(len(rewards))
            actions = {agent: env.action_space(agent).sample() for agent in env.agents}
            step = env.step(actions if view == "parallel" else actions[env.agent_selection])
            rewards += (env.rewards if step is None else step[1]).values()
        assert max(rewards) == 7


def test_a_registered_game_has_every_view_and_its_arguments():
    lewisgym.register_game("Ring-v0", lambda n_words=9: ring(n_words=n_words))
    lewisgym.register_game("Ring-v0", ring)
    assert registry.GAMES["Ring-v0"].summary == "States on a ring."
    env = gym.make("lewisgym/Ring-v0", n_states=5, role="speaker", partner=np.eye(5)[:, :2], render_mode="ansi")
    assert env.action_space.n == 2 and pickle.loads(pickle.dumps(env)).unwrapped.game.n_meanings == 5
    assert gym.make_vec("lewisgym/Ring-v0", 3, n_words=6).reset(seed=0)[0].shape == (3, 4 + 6 + 3)
    assert pettingzoo.make("aec", "lewisgym/Ring-v0", n_words=6).action_space("speaker_0").n == 6
    table = lewisgym.run("Ring-v0", "random", sweep={"n_states": [2, 5]}).table
    assert table.reward.tolist() == pytest.approx([1 / 2, 1 / 5])
    with pytest.raises(TypeError, match="did you mean 'n_words'"):
        gym.make("lewisgym/Ring-v0", n_word=3)


def test_spawned_workers_need_not_register_it():
    lewisgym.register_game("Ring-v0", lambda: SignalingGame(np.full(2, 0.5), np.eye(2), np.eye(2), 5))
    env = gym.make_vec("lewisgym/Ring-v0", 1, "async", {"context": "spawn"})
    assert env.reset(seed=0)[0].shape == (1, 2 + 5 + 3)
    env.close()


@pytest.mark.parametrize(
    ("id", "build", "message"),
    [
        ("Ring", ring, "a name and a version"),
        ("Color-v0", ring, "one of lewisgym's own games"),
        ("Ring-v0", ring(), "build must be a function"),
        ("Ring-v0", lambda: np.eye(3), "must be built as a game"),
    ],
)
def test_bad_registrations(id, build, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lewisgym.register_game(id, build)
        lewisgym.game(id)


def test_a_game_built_by_hand_runs_with_its_fields_as_arguments():
    table = lewisgym.run(
        ring(), RandomAgent, 1, {"payoff": 3 * np.ones((4, 4))}, {"rounds": 9}, sweep={"n_words": [1]}
    ).table
    assert table.reward[0] == pytest.approx(3) and table.complexity[0] == 0
    with pytest.raises(ValueError, match="did you mean 'n_words'"):
        lewisgym.run(ring(), "random", env_kwargs={"n_word": 3})


def test_a_plain_dataclass_of_tables_can_be_scored():
    @dataclasses.dataclass(frozen=True)
    class Mine(SignalingGame):
        bonus: float = 0.0

    assert lewisgym.evaluate(Mine(np.ones(2), np.eye(2), np.eye(2), 2, np.eye(2)), np.eye(2))["reward"] == 1


@dataclasses.dataclass(frozen=True, kw_only=True)
class Echo(lewisgym.Trainer):
    steps: int = 1

    def train(self, game, block):
        return [lewisgym.Outcome({"steps": self.steps, "extra": getattr(self, "extra", 0)})]


def test_a_trainers_subclass_needs_no_decorator():
    class Longer(Echo):
        steps = 5
        extra: int = 2

    class Plain(lewisgym.Trainer):
        train = Echo.train

        def __init__(self, steps=8):
            self.steps = steps

    assert lewisgym.run("Lewis-v0", [Echo, Longer, Plain], workers=1).table.steps.tolist() == [1, 5, 8]
    assert lewisgym.run("Lewis-v0", Longer, sweep={"extra": [3, 4]}, workers=1).table.extra.tolist() == [3, 4]
