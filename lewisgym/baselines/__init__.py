"""The agents. `lewisgym.run` finds them by name in the registry.

What is offered here loads on first use, since some of it needs torch or Numba.
"""

from lewisgym import registry

_HOMES = {
    "Agent": "task",
    "AmongBaselines": "naming.among_baselines",
    "ExemplarAgent": "naming.exemplar",
    "task_of": "naming.stepwise",
    "BanditAgent": "bandits.agent",
    "Thompson": "bandits.thompson",
    "UCB1": "bandits.ucb",
    "HorizonUCB": "bandits.horizon",
    "KLUCB": "bandits.kl_ucb",
    **dict.fromkeys(["QLearning", "ReferenceQLearning"], "q_learning"),
    **dict.fromkeys(["KernelSmoothing", "KMeans"], "smoothing"),
    **dict.fromkeys(["NamingQLearning", "LateralInhibition"], "naming.association"),
    "DialogueQLearning": "dialogue.q_learning",
    "MessageQLearning": "messages.q_learning",
    "Majority": "naming.majority",
    **dict.fromkeys(["IndexPolicy", "RandomArm"], "bandits.index"),
    **dict.fromkeys(["LinTS", "LinUCB"], "bandits.linear"),
    **dict.fromkeys(["TSC", "HTS", "TSMax", "UCBC", "UCT", "LinTSC", "LinUCBC"], "bandits.clustered"),
    **dict.fromkeys(["SamplingRule", "UniformAllocation", "RandomAllocation", "Oracle"], "constrained.sampling"),
    **dict.fromkeys(["CTnS", "PTnS"], "constrained.track_and_stop"),
    "CGE": "constrained.game_explorer",
    "MinimalAgent": "naming.minimal",
    "Explorer": "constrained.explorer",
    "Ranker": "ordering.ranker",
    "DropoutThompson": "dropout_thompson",
    "Gumbel": "gumbel",
    "LexiconEvolution": "lexicon_evolution",
    "Iterated": "iterated",
    "MessageGumbel": "messages.gumbel",
    "MessageIterated": "messages.iterated",
    **dict.fromkeys(["MessageReinforce", "ease_of_learning"], "messages.reinforce"),
    "Pragmatic": "reference.pragmatic",
    "Reinforce": "reinforce",
    **dict.fromkeys(["GURO", "BayesGURO", "HybridGURO"], "ordering.guro"),
    **dict.fromkeys(["UniformPairs", "RandomPairs", "GreedyPairs", "PosteriorPairs"], "ordering.uniform"),
    "BALD": "ordering.bald",
    "CoLSTIM": "ordering.colstim",
    "TrueSkill": "ordering.trueskill",
    "RSAAgent": "reference.agents",
    "Replicator": "replicator",
    "RothErev": "roth_erev",
    "TabularReinforce": "dialogue.tabular_reinforce",
    "Task": "task",
    "learnability": "iterated",
    "rsa": "reference.recursion",
    "upgrade_pickle": "migration",
}


__getattr__ = registry.on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return list(_HOMES)
