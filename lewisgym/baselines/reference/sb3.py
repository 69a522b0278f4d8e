"""A Stable-Baselines3 algorithm in the reference game: one policy without memory plays both roles."""

from dataclasses import dataclass

from lewisgym.baselines.sb3 import SB3Pair


@dataclass(frozen=True, kw_only=True)
class SB3ReferencePair(SB3Pair):
    steps: int = 400_000
    """Words are worth nothing until the listener can compare them with the context, which takes a while."""
    n_envs: int = 128
