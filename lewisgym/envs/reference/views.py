"""The views of the reference game. They are the signaling views, which take their seats from the game."""

from lewisgym.envs.signaling.multi import SignalingAECEnv, SignalingParallelEnv
from lewisgym.envs.signaling.single import SignalingEnv
from lewisgym.envs.signaling.vector import SignalingVectorEnv


class ReferenceEnv(SignalingEnv):
    """The reference game for one agent.

    Description:
        Both players see a context of meanings, and the speaker knows which is the target. With `role="both"`
        one policy speaks and then listens, which is sound only for a policy without memory. Otherwise a fixed
        `partner` has the other role: an `RSAAgent`, a lexicon, a language, a function or a model.
    Actions:
        A word on the speaker's turn, and a position in the context on the listener's.
    Observations:
        The speaker sees the scaled features of the target and then of the others. The listener sees the
        context in a random order that the speaker does not know, and the word; see `seats`.
    Rewards:
        On the last step, 1 for the target and 0 otherwise, or the domain's payoff.
    End:
        The episode terminates with the round: after two steps for both roles, and one step for one.
    Arguments:
        `role`, `partner`, `shared_spaces`, `render_mode`, and those of the game.
    """


class ReferenceVectorEnv(SignalingVectorEnv):
    """Copies of `ReferenceEnv` in lockstep. With a `device`, arrays are tensors there."""


class ReferenceAECEnv(SignalingAECEnv):
    """`speaker_0` and `listener_0` take turns, by the rules of `ReferenceEnv`."""


class ReferenceParallelEnv(SignalingParallelEnv):
    """A round takes two steps, and the idle agent's action is ignored; the rules are those of `ReferenceEnv`."""
