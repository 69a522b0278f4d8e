"""What `help` and `lewisgym list ID` say of a game."""

import inspect
import pydoc
from dataclasses import dataclass

import cloudpickle
import gymnasium as gym
import pettingzoo
import pytest

import lewisgym
from lewisgym import registry
from lewisgym.cli import main
from lewisgym.games.signaling import SignalingGame
from lewisgym.registry.describing import meanings_of_arguments


def words(text):
    return " ".join(text.replace(" | ", " ").split())


def shown(thing):
    return words(pydoc.render_doc(thing, renderer=pydoc.plaintext))


@pytest.mark.parametrize("id", registry.GAMES)
def test_every_argument_is_described_wherever_users_ask(id, capsys):
    build, game = registry.builder(id)[1], lewisgym.game(id)
    parameters, meanings = inspect.signature(build).parameters, meanings_of_arguments(build)
    assert meanings.keys() == parameters.keys() and all(meanings.values())

    main(["list", id])
    envs = gym.make(f"lewisgym/{id}").unwrapped, pettingzoo.make("aec", f"lewisgym/{id}")
    for page in (words(capsys.readouterr().out), shown(game), *map(shown, envs)):
        for name, parameter in parameters.items():
            assert f"{name}={parameter.default!r} {words(meanings[name])}" in page
        assert all(agent in page for agent in game.family.agents)
    # Demonstrative-v0 and Kinship-v0 have no class of their own.
    for each in [build] if id in ("Demonstrative-v0", "Kinship-v0") else [build, type(game)]:
        assert all(words(meaning) in words(inspect.getdoc(each)) for meaning in meanings.values())
    assert id in shown(lewisgym.game)


def test_an_environment_also_says_how_it_is_played():
    for env in (gym.make("lewisgym/Color-v0"), gym.make_vec("lewisgym/Color-v0", 2)):
        assert all(part in shown(env.unwrapped) for part in ("n_words=10", "Actions:", "Rewards:"))


def test_a_users_game_is_described_by_its_own_docstring(capsys):
    def ring(n_words=2, n_states=5):
        """States on a [ring].

        Args:
            n_words (int): How many words
                there are.
        """
        return lewisgym.game("Lewis-v0", n_states=n_states, n_words=n_words)

    lewisgym.register_game("Ring-v0", ring)
    lewisgym.register_game("Sized-v0", lambda size: ring(n_states=size), "A ring of any size")
    for command in ("list Ring-v0", "list Sized-v0", "list"):
        main(command.split())
    said = words(capsys.readouterr().out)
    for page in (said, shown(lewisgym.game("Ring-v0"))):
        assert "Ring-v0: States on a [ring]. Arguments: n_words=2 How many words there are. n_states=5 Agents:" in page
        assert "roth-erev" in page
    assert "Sized-v0: A ring of any size Arguments: size (required)" in said


def test_a_game_built_by_hand_has_the_arguments_of_its_class():
    @dataclass(frozen=True)
    class Taxed(SignalingGame):
        tax: float = 0.1

    game = cloudpickle.loads(cloudpickle.dumps(Taxed([1, 1], [[1, 0], [0, 1]], [0, 1], 2)))
    assert shown(lewisgym.game("Bandit-v0").for_seed(1)).count("Arguments:") == 1
    assert "tax=0.1" in shown(game) and "n_words (required) The size of the vocabulary." in shown(game)


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("Color-v0 reinforce", {"steps=10000", "learning_rate=0.005", "preset: 2024 or 2020"}),
        ("Message-v0 reinforce", {"steps=2000", "learning_rate=0.01"}),
        ("Bandit-v0 ucb1", {"exploration=1.0"}),
        ("Lewis-v0 random", {"It takes none."}),
    ],
)
def test_an_agents_arguments_are_listed_with_their_defaults_in_a_game(command, lines, capsys):
    main(["list", *command.split()])
    assert lines <= set(map(str.strip, capsys.readouterr().out.splitlines()))


def test_an_environment_in_place_of_a_game_is_told_the_way():
    env = gym.make("lewisgym/Lewis-v0", n_states=4)
    with pytest.raises(TypeError, match=r"env\.unwrapped\.game"):
        lewisgym.run(env, "random")
    assert lewisgym.run(env.unwrapped.game, "random").table.reward.item() == pytest.approx(1 / 4)
