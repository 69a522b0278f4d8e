import numpy as np
import pytest

import lewisgym
from lewisgym.metrics.regret import lai_robbins


def lines(ax):
    return {line.get_label(): line.get_ydata() for line in ax.lines}


def test_agents_share_a_plot_with_the_bound(tmp_path):
    lewisgym.run("Bandit-v0", ["ts", "ucb1"], 5, {"means": [0.2, 0.5]}, workers=1, out=tmp_path)
    results = lewisgym.load(tmp_path)
    drawn = lines(results.figures()["regret"].axes[0])
    assert [path.name for path in tmp_path.glob("*.png")] == ["regret.png"]
    assert list(drawn) == ["ts", "ucb1", "Lai-Robbins term"]
    assert drawn["ts"][-1] == pytest.approx(results.select(agent="ts").table["regret"].mean())
    assert drawn["Lai-Robbins term"][-1] == pytest.approx(lai_robbins([0.2, 0.5]) * np.log(1000))


def test_a_sweep_has_a_panel_for_each_game_and_a_picture_of_final_regret():
    figures = lewisgym.run("ClusteredBandit-v0", ["ts", "tsc"], 3, sweep={"distance": [0, 0.2]}, workers=1).figures()
    assert [ax.get_title() for ax in figures["regret"].axes] == ["distance=0", "distance=0.2"]
    assert [any("clusters" in label for label in lines(ax)) for ax in figures["regret"].axes] == [False, True]
    assert list(lines(figures["final_regret"].axes[0])) == ["ts", "tsc"]


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
@pytest.mark.parametrize("id", ["Bandit-v0", "ContextualBandit-v0"])
def test_one_arm_and_one_round_still_draw(id):
    results = lewisgym.run(id, "random", env_kwargs={"n_arms": 1, "horizon": 1})
    assert lines(results.figures()["regret"].axes[0])["random"] == pytest.approx([0])
