"""The tables of games and agents. Entry points are strings, so reading the tables imports none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

NAMESPACE = "lewisgym"


class AgentEntry(NamedTuple):
    build: Any
    """A `Trainer`, or a class with `act` and `learn`."""
    summary: str = ""


RANDOM = AgentEntry("baselines.task:RandomAgent", "Uniformly random play")
SB3 = AgentEntry("baselines.sb3:SB3Agent", "An algorithm of Stable-Baselines3 or sb3-contrib, such as PPO")


@dataclass(frozen=True, eq=False)
class Family:
    """What games with the same rules share. Each part is a class, or its "module:name" within this package."""

    episode: Any
    """The `Episode`, from which the views are built."""
    trainer: Any = "baselines.stepwise:ManyRounds"
    """What plays and scores a class with `act` and `learn`."""
    agents: Mapping[str, AgentEntry] = field(default_factory=lambda: {"random": RANDOM, "sb3:<algorithm>": SB3})
    """The baselines. A name such as "sb3:<algorithm>" takes what follows the colon as the argument in brackets."""
    gymnasium: Any = "envs.views:GymnasiumView"
    vector: Any = None
    """The native vector environment. Without one, Gymnasium steps the copies in turn."""
    batched: Any = None
    """What plays and scores a class with `batched = True`, in a family that can play many runs at once."""
    networks: Any = "baselines.neural.saved:restore"
    """What turns the saved weights of a speaker and a listener into modules."""


class GameEntry(NamedTuple):
    build: Any
    summary: str
    family: Any = None
    """Only built-in games name it here, so that their views and agents can be listed without building them."""


SIGNALING = Family(
    episode="envs.signaling.episode:SignalingEpisode",
    trainer="baselines.signaling:StepwisePair",
    batched="baselines.batched_signaling:BatchedPair",
    vector="envs.signaling.vector:SignalingVectorEnv",
    agents={
        "reinforce": AgentEntry("baselines:Reinforce", "Two networks trained by REINFORCE"),
        "iterated": AgentEntry("baselines:Iterated", "Neural iterated learning"),
        "gumbel": AgentEntry("baselines:Gumbel", "Two networks trained through a Gumbel-softmax word"),
        "sb3:<algorithm>": SB3,
        "random": AgentEntry("baselines.signaling:RandomPair", "Uniformly random play"),
        "dropout-thompson": AgentEntry("baselines:DropoutThompson", "Reward networks that explore by dropout"),
        "roth-erev": AgentEntry("baselines:RothErev", "Urn learning from rewards"),
        "replicator": AgentEntry("baselines:Replicator", "The two-population replicator dynamic"),
        "q-learning": AgentEntry("baselines:QLearning", "Optimistic tabular Q-learning"),
        "smoothing": AgentEntry("baselines:KernelSmoothing", "Values smoothed over similar meanings"),
        "k-means": AgentEntry("baselines:KMeans", "A speaker who clusters the meanings' features"),
    },
)
REFERENCE = Family(
    episode="envs.signaling.reference:ReferenceEpisode",
    trainer="baselines.signaling:StepwiseReferencePair",
    batched="baselines.batched_signaling:BatchedReferencePair",
    vector=SIGNALING.vector,
    agents={
        "pragmatic": AgentEntry("baselines:Pragmatic", "Lexicon networks that learn through RSA"),
        "q-learning": AgentEntry("baselines:ReferenceQLearning", "Optimistic tabular Q-learning"),
        "sb3:<algorithm>": SB3,
        "random": AgentEntry("baselines.signaling:RandomPair", "Uniformly random play"),
    },
)
MESSAGE = Family(
    episode="envs.signaling.message:MessageEpisode",
    trainer="baselines.message:StepwiseMessages",
    vector="envs.signaling.message:MessageVectorEnv",
    networks="baselines.messages.saved:restore",
    agents={
        "reinforce": AgentEntry("baselines:MessageReinforce", "Recurrent networks, whose speaker learns by REINFORCE"),
        "gumbel": AgentEntry("baselines:MessageGumbel", "Recurrent networks trained through Gumbel-softmax symbols"),
        "iterated": AgentEntry("baselines:MessageIterated", "Neural iterated learning"),
        "q-learning": AgentEntry("baselines:MessageQLearning", "Optimistic tabular Q-learning"),
        "random": RANDOM._replace(build="baselines.message:RandomMessages"),
        "sb3:<algorithm>": SB3,
    },
)
RECURSIVE_NUMERAL = Family(
    episode="envs.signaling.recursive_numerals:RecursiveNumeralEpisode",
    trainer="baselines.recursive_numerals:StepwiseNumerals",
    vector="envs.signaling.recursive_numerals:RecursiveNumeralVectorEnv",
    agents={
        "lexicon-evolution": AgentEntry("baselines:LexiconEvolution", "Number words passed on and improved in use"),
        **{name: MESSAGE.agents[name] for name in ("random", "sb3:<algorithm>")},
    },
)
NAMING = Family(
    episode="envs.naming.episode:NamingEpisode",
    trainer="baselines.naming.stepwise:StepwiseNaming",
    gymnasium="baselines.naming.among_baselines:AmongBaselines",
    agents={
        "exemplar": AgentEntry("baselines:ExemplarAgent", "Learners who store meaning-signal pairs"),
        "q-learning": AgentEntry("baselines:NamingQLearning", "Optimistic tabular Q-learning"),
        "inhibition": AgentEntry("baselines:LateralInhibition", "One table of associations, with lateral inhibition"),
        "random": AgentEntry("baselines.naming.stepwise:RandomPopulation", "Uniformly random play"),
    },
)
MINIMAL_NAMING = Family(
    episode="envs.naming.inventories:MinimalNamingEpisode",
    trainer="baselines.naming.stepwise:StepwisePopulation",
    gymnasium=NAMING.gymnasium,
    agents={
        "minimal": AgentEntry("baselines:MinimalAgent", "Inventories that collapse on success"),
        "majority": AgentEntry("baselines:Majority", "Says the word that it has heard most"),
        "random": RANDOM,
    },
)
BANDIT = Family(
    episode="envs.bandits.episode:BanditEpisode",
    trainer="baselines.bandits.stepwise:StepwiseBandit",
    batched="baselines.batched:BatchedBandit",
    vector="envs.bandits.vector:BanditVectorEnv",
    agents={
        "ts": AgentEntry("baselines:Thompson", "Thompson sampling"),
        "ucb1": AgentEntry("baselines:UCB1", "Upper confidence bounds"),
        "kl-ucb": AgentEntry("baselines:KLUCB", "Upper confidence bounds by the KL divergence"),
        "horizon-ucb": AgentEntry("baselines:HorizonUCB", "Confidence bounds that shrink as the rounds run out"),
        "random": AgentEntry("baselines:RandomArm", "Uniformly random play"),
        "sb3:<algorithm>": SB3._replace(build="baselines.bandits.sb3:SB3Bandit"),
    },
)
CLUSTERED = replace(
    BANDIT,
    agents={
        **BANDIT.agents,
        "tsc": AgentEntry("baselines:TSC", "Thompson sampling over clusters, then arms"),
        "hts": AgentEntry("baselines:HTS", "Thompson sampling down the whole tree"),
        "tsmax": AgentEntry("baselines:TSMax", "Thompson sampling on each cluster's best arm"),
        "ucbc": AgentEntry("baselines:UCBC", "Upper confidence bounds over clusters, then arms"),
        "uct": AgentEntry("baselines:UCT", "Upper confidence bounds down the whole tree"),
    },
)
CONTEXTUAL = replace(
    BANDIT,
    agents={
        "lints": AgentEntry("baselines:LinTS", "Linear Thompson sampling"),
        "lintsc": AgentEntry("baselines:LinTSC", "Linear Thompson sampling over clusters, then arms"),
        "linucb": AgentEntry("baselines:LinUCB", "Linear upper confidence bounds"),
        "linucbc": AgentEntry("baselines:LinUCBC", "Linear upper confidence bounds over clusters, then arms"),
        **{name: BANDIT.agents[name] for name in ("random", "sb3:<algorithm>")},
    },
)
CONSTRAINED = Family(
    episode="envs.constrained:ConstrainedEpisode",
    trainer="baselines.constrained.stepwise:StepwiseExplorer",
    agents={
        "ctns": AgentEntry("baselines:CTnS", "Constrained Track-and-Stop"),
        "cge": AgentEntry("baselines:CGE", "Constrained Game Explorer"),
        "ptns": AgentEntry("baselines:PTnS", "Track-and-Stop, projected on the constraints"),
        "uniform": AgentEntry("baselines:UniformAllocation", "Uniform sampling"),
        "oracle": AgentEntry("baselines:Oracle", "Sampling from the true optimal proportions"),
        "random": AgentEntry("baselines:RandomAllocation", "Uniformly random play"),
    },
)
ORDERING = Family(
    episode="envs.ordering:OrderingEpisode",
    trainer="baselines.ordering.stepwise:StepwiseRanker",
    agents={
        "guro": AgentEntry("baselines:GURO", "Greedy uncertainty reduction"),
        "bayes-guro": AgentEntry("baselines:BayesGURO", "GURO with a Laplace posterior"),
        "guro-hybrid": AgentEntry("baselines:HybridGURO", "GURO with a score per item too"),
        "bald": AgentEntry("baselines:BALD", "Bayesian active learning by disagreement"),
        "colstim": AgentEntry("baselines:CoLSTIM", "A contextual dueling bandit"),
        "trueskill": AgentEntry("baselines:TrueSkill", "Ratings without features"),
        "uniform": AgentEntry("baselines:UniformPairs", "Uniform sampling"),
        "random": AgentEntry("baselines:RandomPairs", "Uniformly random play"),
    },
)
DIALOGUE = Family(
    episode="envs.dialogue:DialogueEpisode",
    trainer="baselines.dialogue.stepwise:StepwiseDialogue",
    agents={
        "tabular-reinforce": AgentEntry("baselines:TabularReinforce", "REINFORCE with a softmax for each situation"),
        "q-learning": AgentEntry("baselines:DialogueQLearning", "Optimistic tabular Q-learning"),
        "random": AgentEntry("baselines.dialogue.stepwise:RandomDialogue", "Uniformly random play"),
        "sb3:<algorithm>": SB3,
    },
)

GAMES = {
    "Lewis-v0": GameEntry("games.lewis:lewis", "The Lewis signaling game, on any domain", SIGNALING),
    "Color-v0": GameEntry("games.color:color", "Naming the 330 chips of the World Color Survey", SIGNALING),
    "Numeral-v0": GameEntry("games.numerals:numerals", "Naming the numbers from 1 up", SIGNALING),
    "Demonstrative-v0": GameEntry("games.domains:demonstratives", "Words for here, to there and from there", SIGNALING),
    "Kinship-v0": GameEntry("games.domains:kinship", "Naming relatives", SIGNALING),
    "Reference-v0": GameEntry("games.reference:reference", "Pointing out a target in a context of meanings", REFERENCE),
    "Message-v0": GameEntry("games.message:MessageGame", "Messages of several symbols about attributes", MESSAGE),
    "RecursiveNumeral-v0": GameEntry(
        "games.recursive_numerals:RecursiveNumeralGame",
        "Building numerals from words and arithmetic",
        RECURSIVE_NUMERAL,
    ),
    "Dialogue-v0": GameEntry("games.dialogue:DialogueGame", "Talk in which the listener may ask", DIALOGUE),
    "Naming-v0": GameEntry("games.naming:naming", "A population agrees on signals for meanings", NAMING),
    "MinimalNaming-v0": GameEntry(
        "games.minimal_naming:minimal_naming", "A population agrees on one name", MINIMAL_NAMING
    ),
    "Bandit-v0": GameEntry("games.bandits:bandit", "A multi-armed bandit", BANDIT),
    "ClusteredBandit-v0": GameEntry(
        "games.clustered:clustered_bandit", "A bandit with a tree over its arms", CLUSTERED
    ),
    "ContextualBandit-v0": GameEntry(
        "games.contextual:contextual_bandit", "A linear bandit with clustered arms", CONTEXTUAL
    ),
    "ConstrainedBandit-v0": GameEntry(
        "games.constrained:constrained_bandit", "Finding the best policy under linear constraints", CONSTRAINED
    ),
    "Ordering-v0": GameEntry("games.ordering:ordering", "Ordering items from noisy comparisons", ORDERING),
}
