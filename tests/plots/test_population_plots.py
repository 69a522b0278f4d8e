import networkx as nx
import numpy as np
import pytest

import lewisgym
from lewisgym.plots import population, style


def test_the_share_converged_counts_every_run():
    ax = population.share_converged([10, np.nan, 20, 20], 100, style.panels()[1].item())
    steps, shares = ax.lines[0].get_data()
    assert (list(steps[1:]), list(shares)) == ([10, 20, 100], [0, 0.25, 0.75, 0.75])


def test_each_agent_has_a_tile():
    speakers = np.random.default_rng(0).random((3, 2, 4))
    sheet = population.population_lexicons(speakers, style.panels()[1].item(), columns=2).images[0].get_array()
    assert np.array_equal([sheet[:2, :4], sheet[:2, 5:], sheet[3:, :4]], speakers)


@pytest.mark.parametrize(
    ("id", "agent", "pictures"),
    [("Naming-v0", "exemplar", {"convergence", "lexicons"}), ("MinimalNaming-v0", "minimal", {"convergence"})],
)
def test_a_folder_on_a_graph_has_pictures_and_loads(id, agent, pictures, tmp_path):
    game = {"graph": nx.cycle_graph(5), "horizon": 300}
    results = lewisgym.run(id, [agent, "random"], 3, game, workers=1, out=tmp_path)
    assert {file.stem for file in tmp_path.glob("*.png")} == pictures
    assert lewisgym.load(tmp_path).table.equals(results.table)
