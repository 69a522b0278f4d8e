import networkx as nx
import pytest
from scipy.stats import ks_2samp

import lewisgym
from lewisgym.baselines import MinimalAgent
from lewisgym.baselines.naming.stepwise import StepwisePopulation
from lewisgym.baselines.trainer import Block


class StepByStep(MinimalAgent):
    """The definition, which as a subclass has no accelerator."""


def run(seeds, agent="minimal", **game):
    return lewisgym.run("MinimalNaming-v0", agent, seeds, game, workers=1)


@pytest.mark.parametrize(("n", "seeds", "time", "peak"), [(100, 2000, 2492, 402), (1000, 150, 49_465, 10_694)])
def test_time_and_peak_match_an_independent_implementation(n, seeds, time, peak):
    table = run(seeds, n_agents=n).table
    for values, expected in ((table.converged_at, time), (table.peak_words, peak)):
        assert values.mean() == pytest.approx(expected, abs=4.5 * values.sem())
    assert (table[["words", "distinct_words", "consensus"]] == [n, 1, 1]).all(axis=None)


@pytest.mark.parametrize(
    "game",
    [
        {"n_agents": 10},
        {"graph": nx.star_graph(24), "horizon": 60},
        {"n_agents": 8, "population": "vertical", "exposures": 3},
        {"graph": nx.cycle_graph(6), "population": "vertical", "exposures": 2, "horizon": 12},
    ],
)
def test_the_definition_plays_as_its_accelerator_does(game):
    plain, fused = (run(n, agent, **game).table.fillna(1e9) for n, agent in ((150, StepByStep), (3000, "minimal")))
    assert list(plain) == list(fused)
    for column in fused.columns[1:]:
        assert ks_2samp(plain[column], fused[column], method="asymp").pvalue > 0.001, column


def test_a_subclass_may_refuse_words():
    class Deaf(MinimalAgent):
        def adopts(self, word):
            return False

    table = run(1, Deaf, n_agents=6, horizon=200).table
    assert table[["peak_words", "words", "distinct_words"]].to_numpy().tolist() == [[6, 6, 6]]


def test_a_long_seed_reports_while_it_runs():
    shares = []
    apart = lewisgym.game("MinimalNaming-v0", graph=nx.disjoint_union(*[nx.path_graph(9)] * 2), horizon=4 * 10**6)
    StepwisePopulation(agent=MinimalAgent).train(apart, Block(range(1), (0,), report=shares.append))
    assert len(shares) > 3 and shares == sorted(shares) and 0 < shares[0] < shares[-1] == 1


def test_two_agents_agree_at_once():
    assert run(3, n_agents=2).table.converged_at.tolist() == [1, 1, 1]


def test_a_run_that_is_cut_short_is_censored():
    results = run(3, horizon=500)
    assert results.table.converged_at.isna().all()
    assert results.curves[results.curves.step == 500].words.tolist() == results.table.words.tolist()
    assert run([2], horizon=500).table.peak_words[0] == results.table.peak_words[2]
