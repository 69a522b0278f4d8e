"""Each plot of a few numbers, against what those numbers give by hand."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

from lewisgym import metrics, plots
from lewisgym.datasets.chart import lab_to_rgb, munsell_chart
from lewisgym.plots import style

NAN = np.nan


@pytest.fixture
def ax():
    return style.panels()[1].item()


def band(ax):
    """Return [x, low, high] for each x of the first filled band."""
    corners = pd.DataFrame(ax.collections[0].get_paths()[0].vertices)
    return corners.groupby(0)[1].agg(["min", "max"]).reset_index().to_numpy().tolist()


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_a_learning_curve_is_the_median_between_quartiles_and_an_ended_run_keeps_its_value(ax):
    curves = pd.DataFrame({"seed": [0, 0, 1, 1, 2], "step": [1, 2, 1, 2, 1], "mean_reward": [0, 8, 2, 16, 4]})
    plots.learning_curve(curves, "step", "mean_reward", ax, "$5")
    assert ax.lines[0].get_xydata().tolist() == [[1, 2], [2, 8]]
    assert band(ax) == [[1, 1, 3], [2, 6, 12]]
    assert (ax.get_xlabel(), ax.get_ylabel(), ax.lines[0].get_label()) == ("step", "mean reward", r"\$5")


@pytest.mark.parametrize("last", [2, 3, 20])
def test_counts_have_whole_ticks(last):
    runs = pd.DataFrame({"seed": 0, "generation": [1, last], "regret": [0, 1]})
    first, second = style.panels(1, 2)[1].flat
    plots.learning_curve(runs, "generation", "regret", first)
    plots.regret_curve(runs, "generation", second)
    assert not any(np.concatenate([first.get_xticks(), second.get_xticks()]) % 1)


def test_regret_is_the_mean_in_a_band_that_stops_at_zero(ax):
    plots.regret_curve(pd.DataFrame({"width": [0.1] * 3 + [0.2] * 3, "regret": [0, 0, 3, 2, 4, 6]}), "width", ax)
    assert ax.lines[0].get_xydata().tolist() == [[0.1, 1], [0.2, 4]]
    assert np.allclose(band(ax), [[0.1, 0, 1 + 3**0.5], [0.2, 2, 6]])
    assert len(ax.get_xticks()) > 2
    assert plots.log_term(3, np.exp([1, 2]), ax).lines[1].get_ydata() == pytest.approx([3, 6])


def test_by_terms_has_means_and_standard_deviations(ax):
    plots.by_terms({"terms": [3, 3, 3, 5], "kl_loss": [1, 2, 3, 7]}, "kl_loss", ax)
    assert ax.lines[0].get_xydata().tolist() == [[3, 2], [5, 7]]
    assert np.array_equal(ax.collections[0].get_segments(), [[[3, 1], [3, 3]], [[5, 7], [5, 7]]])


def test_intervals_are_bars_with_whiskers_and_a_bold_entrant(ax):
    rows = pd.DataFrame({"agent": ["a", "b"], "score": [0.8, -0.2], "low": [0.7, -0.4], "high": [0.9, 0.1]})
    plots.intervals(rows, ax, "b")
    assert [bar.get_width() for bar in ax.patches] == [0.8, -0.2]
    assert np.array_equal(ax.collections[0].get_segments(), [[[0.7, 0], [0.9, 0]], [[-0.4, 1], [0.1, 1]]])
    assert [(own.get_text(), own.get_fontweight()) for own in ax.get_yticklabels()] == [("a", "normal"), ("b", "bold")]


def test_a_trajectory_runs_from_a_hollow_point_to_a_filled_one(ax):
    plots.trajectories(pd.DataFrame({"seed": [0, 1, 0, 1], "complexity": [0, 1, 2, 3], "accuracy": [4, 5, 6, 7]}), ax)
    paths, starts, ends = ax.collections
    assert np.array_equal(paths.get_segments(), [[[0, 4], [2, 6]], [[1, 5], [3, 7]]])
    assert (starts.get_offsets().tolist(), ends.get_offsets().tolist()) == ([[0, 4], [1, 5]], [[2, 6], [3, 7]])
    assert starts.get_facecolor().tolist() == [[1, 1, 1, 1]]


def test_each_name_points_to_its_own_system(ax):
    plots.label_points({"complexity": [0.1, 0.2], "accuracy": [0.9, 0.3]}, ["high", "low"], ax)
    assert {note.get_text(): list(note.xy) for note in ax.texts} == {"high": [0.1, 0.9], "low": [0.2, 0.3]}


def test_a_lexicon_shows_its_table_by_name(ax):
    plots.lexicon(pd.DataFrame([[0.2, 0.8], [1, 0]], ["near", "far"]), ax, terms=["here", "there"])
    assert ax.images[0].get_array().tolist() == [[0.2, 0.8], [1, 0]]
    assert (texts(ax.get_yticklabels()), texts(ax.get_xticklabels())) == (["near", "far"], ["here", "there"])


def test_a_chip_has_its_terms_mean_color_at_its_place_on_the_chart(ax):
    chart = munsell_chart()
    light = np.array([cell[0] in "ABCD" for cell in chart.cells])
    image = plots.mode_map(light.astype(int), ax, ["dark", "light"]).images[0].get_array()
    assert np.allclose(image[3, 40], [*lab_to_rgb(chart.lab[light].mean(0, keepdims=True))[0], 1], atol=1e-4)
    assert np.allclose(image[4, 1], [*lab_to_rgb(chart.lab[~light].mean(0, keepdims=True))[0], 1], atol=1e-4)
    assert not image[[0, 9], 1:, 3].any()
    assert texts(ax.get_legend().get_texts()) == ["dark", "light"]


def test_level_sets_fade_with_the_probability(ax):
    speaker = np.full((330, 4), 0.25)
    speaker[1:3] = [[0.8, 0.2, 0, 0], [0.5, 0.3, 0.2, 0]]
    assert plots.level_set_map(speaker, ax).images[0].get_array()[1, :3, 3].tolist() == [1, 0.45, 0]


def test_a_number_line_colors_terms_in_order_and_pales_with_doubt(ax):
    plots.number_line({"map": np.array([7, 2, 2]), "table": [[1, 0], [0.6, 0.4], [0, 1]]}, ax)
    image = ax.images[0].get_array()
    assert np.allclose(image[..., :3], [[to_rgb(style.color(term)) for term in row] for row in ([0, 1, 1], [0, 0, 1])])
    assert np.allclose(image[..., 3], [[1, 1, 1], [1, 0.6, 1]])
    assert texts(ax.get_yticklabels()) == ["map", "table"]


def test_a_message_table_has_each_symbol_in_its_cell(ax):
    plots.message_table([[3, 1], [2, -1]], ["a", "b"], [False, True], ax)
    assert {own.get_position(): own.get_text() for own in ax.texts} == {(0, 0): "3", (1, 0): "1", (0, 1): "2"}
    assert texts(ax.get_yticklabels()) == ["a", "* b"]
    assert ax.images[0].get_array()[1, 1].tolist() == [1, 1, 1, 1]


def test_lengths_are_ranked_by_need(ax):
    plots.length_by_need([[0, 0, 0], [1, -1, -1], [1, 1, -1]], [0.2, 0.5, 0.3], ax)
    plots.shortest_code(4, 2, ax)
    assert [line.get_ydata().tolist() for line in ax.lines] == [[1, 2, 3], [0, 1, 1, 2]]


def test_the_unproven_part_of_a_frontier_is_only_dotted(ax):
    found, proven = plots.length_frontier((np.array([2, 3]), np.array([2, 1.5]), [], np.array([True, False])), ax).lines
    assert (found.get_linestyle(), found.get_ydata().tolist()) == (":", [2, 1.5])
    assert np.array_equal(proven.get_ydata(), [2, NAN], equal_nan=True)


def test_a_language_is_marked_at_its_size_and_length(ax):
    plots.numeral_languages({"two words": {1: "1", 2: "2", 3: "2+1"}}, [0.5, 0.25, 0.25], ax)
    assert ax.collections[0].get_offsets().tolist() == [[2, 1.5]]


def test_the_bound_against_a_mean_has_a_gap_at_a_tie(ax):
    (line, _) = plots.bound_against_mean([1, 0], None, None, 1, [0, 0.5, 1], ax).lines
    # Two Gaussian arms at a distance d have a characteristic time of 8 / d².
    assert np.allclose(line.get_ydata(), np.array([8, 32, NAN]) * np.log(1 / 0.24), rtol=1e-3, equal_nan=True)


def test_the_ib_limit_is_the_curve(ax):
    curve = metrics.ib_curve(np.full(3, 1 / 3), 0.1 + 0.7 * np.eye(3))
    drawn = plots.ib_limit(curve, ax, 5).lines[0].get_xydata()
    assert np.array_equal(drawn, [*zip(curve.complexity, curve.accuracy, strict=True), (5, curve.accuracy[-1])])


def test_the_share_converged_counts_every_run(ax):
    steps, shares = plots.share_converged([10, NAN, 20, 20], 100, ax).lines[0].get_data()
    assert (list(steps[1:]), list(shares)) == ([10, 20, 100], [0, 0.25, 0.75, 0.75])


def test_each_agent_has_a_tile(ax):
    speakers = np.random.default_rng(0).random((3, 2, 4))
    sheet = plots.population_lexicons(speakers, ax, columns=2).images[0].get_array()
    assert np.array_equal([sheet[:2, :4], sheet[:2, 5:], sheet[3:, :4]], speakers)
