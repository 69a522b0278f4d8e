"""Scoring a speaker and a listener, whatever they are made of."""

import dataclasses
import functools
from collections.abc import Mapping
from typing import Any

from lewisgym import checks, registry
from lewisgym.evaluation.environments import Transform, unwrap
from lewisgym.evaluation.members import assess_members
from lewisgym.evaluation.policies import Policy, is_table
from lewisgym.evaluation.signaling import Assessment
from lewisgym.games.members import has_population


def evaluate(
    game: Any, speaker: Any, listener: Any = None, *, outputs: str | None = None, **options: Any
) -> dict[str, float]:
    """The exact scores of a speaker, and its reward with a listener or else with the best response.

    `evaluate(env, policy)` scores a policy on the observations of the environment that it was trained in, with that
    environment's wrappers, role and partner. For PettingZoo, give one policy for `shared_spaces`, or one per agent.
    Given a game or its id, players get each role's own observations. A player is one of:

    - a table, meanings x words. The speaker's rows and the listener's columns are normalized, and there may be any
      number of words. For color, a bare array is in chart order. A DataFrame is aligned by its labels;
    - a torch module or a function, from a batch of observations to logits, probabilities or actions;
    - an agent with `probabilities(observations)`, or else `act(observation)`, which is sampled;
    - a trained SB3 model. One that plays both roles is its own listener unless another is given.

    Rows that are distributions are read as probabilities, and others as logits. `outputs` says it outright: "logits",
    "probabilities", "actions", or "values" for a Q-network, which is scored as greedy. No player is changed.

    In the reference game a table is a lexicon that is taken literally, and a player may be an `RSAAgent`.
    The reward is that of a fixed, seeded set of contexts.

    In the message game a table is a language, meanings x positions, or a JSON lines file. The `options` are `eos`,
    the symbol that ends a message, and `distance` for `topsim`. A population takes a list of players for each role.
    """
    return assess(game, speaker, listener, outputs, **options).scores


def assess(game: Any, speaker: Any, listener: Any = None, outputs: str | None = None, **options: Any) -> Assessment:
    """`evaluate`, with the tables that the scores came from."""
    env, wrappers = unwrap(game) or (None, ())
    game = registry.as_game(game if env is None else env.game, {})
    if not hasattr(game, "evaluator"):
        raise TypeError(
            f"game must be a signaling game or its environment, not {checks.shown(game)}; "
            "record_scores(env) scores play in any other game"
        )
    if speaker is None:
        raise TypeError("speaker must be a table, a function, a module, an agent or a model, not None")
    kind = registry.entry_point(game.evaluator)
    checks.keywords("evaluate", kind, options, ["outputs"], skip=1)
    evaluator = kind(game, **options)
    read = _pair if env is None else functools.partial(_pair_in, env, wrappers)
    pair = functools.partial(read, evaluator, outputs)
    if has_population(game):
        return assess_members(evaluator, speaker, listener, pair)
    return evaluator.assess(*pair(speaker, listener))


def _pair(evaluator: Any, outputs: str | None, *given: Any) -> list[Any]:
    speaker, listener = (p if is_table(p) or isinstance(p, Policy) else Policy(p, outputs) for p in given)
    return [speaker, speaker if listener is None and evaluator.plays_both_roles(speaker) else listener]


def _pair_in(env: Any, wrappers: tuple[Transform, ...], evaluator: Any, outputs: str | None, *given: Any) -> list[Any]:
    """The speaker and the listener: the policies that are given, and the environment's partner."""
    role, agents = getattr(env, "role", "both"), list(getattr(env, "possible_agents", []))
    if role != "both" and given[1] is not None:
        raise ValueError(f"env has the role {role!r} and a partner, so it takes one policy; for a pair, pass env.game")
    if agents and isinstance(given[0], Mapping) and set(given[0]) == set(agents):
        given = tuple(given[0][agent] for agent in agents)
    if len(agents) >= 2:
        spaces = [env.observation_space(agent) for agent in (agents[0], agents[-1])]
    else:
        space = getattr(env, "single_observation_space", env.observation_space)
        spaces = [space(agents[0]) if agents else space] * 2
    device = getattr(env, "device", None)
    first, second = (
        player if is_table(player) else Policy(player, outputs, space.shape, wrappers, device)
        for player, space in zip(given, spaces, strict=True)
    )
    if role != "both":
        partner = env.partner if is_table(env.partner) else dataclasses.replace(Policy.of(env.partner), device=device)
        return [first, partner] if role == "speaker" else [partner, first]
    if second is None and not is_table(first):
        if not evaluator.plays_both_roles(first):
            raise ValueError(f"each agent has its own spaces, so give a policy for each of {', '.join(agents)}")
        second = first
    return [first, second]
