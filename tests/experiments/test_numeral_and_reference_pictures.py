import pytest

import lewisgym


@pytest.mark.parametrize(
    ("id", "sweep", "names"),
    [
        ("Numeral-v0", {"n_numbers": [2, 150]}, {"cost_by_terms", "number_lines"}),
        ("Reference-v0", {"domain": ["numeral", "color"]}, {"speakers"}),
    ],
)
def test_a_sweep_over_unlike_games_has_pictures(id, sweep, names):
    figures = lewisgym.run(id, "random", 2, sweep=sweep, workers=1).figures()
    assert set(figures) == names
    assert all(ax.has_data() for figure in figures.values() for ax in figure.axes[:3])
