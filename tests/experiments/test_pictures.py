"""Each family's pictures, against the numbers of the results that they show."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb

import lewisgym
from lewisgym import metrics
from lewisgym.datasets.chart import munsell_chart
from lewisgym.experiments.pictures import color, numerals, reference, signaling
from lewisgym.metrics.regret import lai_robbins
from lewisgym.plots import style


def run(*arguments, **more):
    return lewisgym.run(*arguments, workers=1, **more)


def lines(ax):
    """Return (points, 2) arrays by label, for the lines and the error bars' centers."""
    labeled = {line.get_label(): line for line in ax.lines} | {bars.get_label(): bars[0] for bars in ax.containers}
    return {label: line.get_xydata() for label, line in labeled.items() if not label.startswith("_")}


def points(ax):
    """Return (points, 2) arrays by label, for the scatter plots."""
    return {own.get_label(): own.get_offsets() for own in ax.collections if not own.get_label().startswith("_")}


def texts(artists):
    return [artist.get_text() for artist in artists]


def legend(ax):
    return texts(ax.get_legend().get_texts())


def medians(curves, time, measure):
    return curves.groupby(time)[measure].median().reset_index()


def same(drawn, expected):
    np.testing.assert_allclose(np.asarray(drawn, float), np.asarray(expected, float), rtol=1e-5, atol=1e-6)


def test_lewis_has_each_agents_median_and_the_first_runs_speakers():
    results = run("Lewis-v0", "roth-erev", 3, agent_kwargs={"rounds": 200}, sweep={"n_words": [2, 3]})
    figures = results.figures()
    curves = figures["learning_curves"]
    assert texts(curves.legends[0].get_texts()) == ["n_words=2", "n_words=3"]
    for part in results.parts:
        for ax, measure in zip(curves.axes, part.curves.columns[2:], strict=True):
            assert ax.get_ylabel() == measure.replace("_", " ")
            same(lines(ax)[part.title], medians(part.curves, ax.get_xlabel(), measure))
    fourth = figures["lexicons"].axes[3]
    assert fourth.get_title() == "n_words=3, seed 1"
    same(fourth.images[0].get_array(), results.select(n_words=3).systems["speaker"][1])


def test_the_plane_has_the_limit_the_runs_their_paths_and_the_languages():
    need = lewisgym.game("Demonstrative-v0").need
    languages = {"three": np.eye(3)[np.arange(9) % 3], "nine": np.eye(9)}
    results = run(lewisgym.game("Demonstrative-v0", attested=languages), "roth-erev", 2, agent_kwargs={"rounds": 300})
    (ax,), curve = signaling.information_plane(results).axes, metrics.curve_of(results.game)
    assert legend(ax) == ["IB limit", "2 human languages", "roth-erev"]
    same(lines(ax)["IB limit"][:-1].T, [curve.complexity, curve.accuracy])
    same(points(ax)["roth-erev"], results.table[["complexity", "accuracy"]])
    same(points(ax)["2 human languages"][:, 0], [metrics.complexity(need, own) for own in languages.values()])
    paths = signaling.trajectories(results).axes[0].collections[-3].get_segments()
    same(paths, [own[["complexity", "accuracy"]] for _, own in results.curves.groupby("seed")])


def test_color_has_each_runs_terms_on_the_chart_and_its_loss():
    results = run("Color-v0", "reinforce", 2, agent_kwargs={"steps": 300})
    ax, speaker = color.color_maps(results).axes[2], results.systems["speaker"][1]
    scores = results.table.iloc[1]
    assert ax.get_title("left") == f"seed 1: {scores.terms:.0f} terms, {scores.complexity:.2f} bits"
    image, words = np.asarray(ax.images[0].get_array()), munsell_chart().grid(metrics.mode_map(speaker), -1)
    painted = np.unique(image.reshape(-1, 4), axis=0, return_inverse=True)[1]
    assert metrics.adjusted_rand_index(painted.ravel(), words.ravel() + 1) == 1

    drawn = lines(color.loss_by_terms(results).axes[0])
    merged = pd.DataFrame(color.merged_scores(results.game, metrics.mode_map(results.systems["speaker"])))
    same(drawn["reinforce"], merged.groupby("terms").kl_loss.mean().reset_index())
    assert drawn["frontier"][[2, 5, 10]].ravel() == pytest.approx([3, 7.258, 6, 6.523, 11, 6.061], abs=0.03)
    assert (drawn["random maps"][:, 1] > 8.1).all()


def test_numerals_have_each_measure_beside_its_own_hull():
    results = run("Numeral-v0", "roth-erev", 3, {"n_numbers": 6, "n_words": 3}, {"rounds": 500})
    (left, right), need = numerals.cost_by_terms(results).axes, results.game.need
    for ax, measure, hull in (
        (left, "cost", metrics.numerals.exact_hull),
        (right, "surprisal", metrics.numerals.weber_hull),
    ):
        same(points(ax)["roth-erev"], results.table[["terms", measure]])
        same([lines(ax)[name][:, 1] for name in ("best", "worst")], [hull(need).best, hull(need).worst])
    assert [len(points(left)[f"human, {kind}"]) for kind in ("exact", "approximate")] == [18, 6]

    runs, _, languages = numerals.number_lines(results).axes
    assert texts(runs.get_yticklabels()) == ["seed 0", "seed 1", "seed 2"]
    same(runs.images[0].get_array()[..., 3], results.systems["speaker"].max(-1))
    piraha = languages.images[0].get_array()[texts(languages.get_yticklabels()).index("Pirahã")]
    same(piraha[:, :3], [to_rgb(style.color(term)) for term in (0, 1, 1, 1, 2, 2)])


def test_a_sweep_over_unlike_games_has_a_row_for_each_or_shows_the_first():
    results = run("Numeral-v0", "random", 2, sweep={"n_numbers": [2, 150]})
    figures = results.figures()
    assert set(figures) == {"cost_by_terms", "number_lines"}
    for ax, part in zip(figures["cost_by_terms"].axes[::2], results.parts, strict=True):
        same(points(ax)[part.title], part.table[["terms", "cost"]])
    figures = run("Reference-v0", "random", 2, sweep={"domain": ["numeral", "color"]}).figures()
    assert set(figures) == {"speakers"}
    assert texts(figures["speakers"].axes[0].get_yticklabels()) == ["numeral, seed 0", "numeral, seed 1"]


def test_pragmatics_has_medians_and_quartiles_by_depth():
    results = run("Reference-v0", "pragmatic", 3, {"domain": "numeral"}, {"steps": 3}, sweep={"depth": [1, 0]})
    for ax, measure in zip(reference.by_depth(results).axes, reference.BY_DEPTH, strict=True):
        same(ax.lines[0].get_xydata(), medians(results.table, "depth", measure))
        quartiles = results.table.groupby("depth")[measure].quantile([0.25, 0.75])
        same(np.concatenate(ax.collections[0].get_segments())[:, 1], quartiles)


def test_messages_have_their_language_and_its_structure_by_whole_generations():
    settings = {"generations": 3, "phase_steps": 2, "imitation_steps": 2, "listener_steps": 2}
    results = run("Message-v0", "iterated", 3, {"n_attributes": 2, "max_length": 2}, settings)
    figures = results.figures()
    (ax,) = figures["structure_over_time"].axes
    same(lines(ax)["iterated"], medians(results.curves, "generation", "topsim"))
    assert not any(ax.get_xticks() % 1)
    same(points(figures["generalization"].axes[0])["iterated"], results.table[["success", "holdout_success"]])
    table = figures["languages"].axes[2]
    assert texts(table.texts) == list(map(str, results.systems["language"][2].ravel()))
    assert [name.startswith("*") for name in texts(table.get_yticklabels())] == list(results.game.held_out)


def test_dialogue_has_a_row_of_rewards_beside_the_optima():
    results = run("Dialogue-v0", "random", 2, {"n_objects": 4}, sweep={"n_questions": [0, 2]})
    (ax,) = results.figures()["rewards_and_optima"].axes
    assert texts(ax.get_yticklabels()) == ["n_questions=0", "n_questions=2"]
    for row, (part, dots) in enumerate(zip(results.parts, ax.collections, strict=True)):
        same(dots.get_offsets()[:, 0], part.table.reward)
        assert (dots.get_offsets()[:, 1].round() == row).all()
        same(lines(ax)["optimum"][row], [part.table.optimum[0], row])
        same(lines(ax)["best one-way code"][row], [part.table.one_way_optimum[0], row])


def test_recursive_numerals_set_only_exact_systems_against_the_frontier():
    results = run("RecursiveNumeral-v0", "lexicon-evolution", 2, {"n_numbers": 12}, sweep={"token_cost": [0.02, 0.6]})
    (ax,) = results.figures()["length_by_lexicon_size"].axes
    exact, restricted = (part.table[["lexicon_size", "length"]] for part in results.parts)
    same(points(ax)["token_cost=0.02"], exact)
    same(points(ax)["token_cost=0.6 (some numbers have no exact numeral)"].round(), restricted)
    same(lines(ax)["frontier"].T, metrics.numeral_frontier(results.parts[0].game.need)[:2])


@pytest.mark.parametrize(
    ("id", "agent", "pictures"),
    [("Naming-v0", "exemplar", {"convergence", "lexicons"}), ("MinimalNaming-v0", "minimal", {"convergence"})],
)
def test_a_population_on_a_graph_is_drawn_from_its_folder(id, agent, pictures, tmp_path):
    results = run(id, [agent, "random"], 3, {"graph": nx.cycle_graph(5), "horizon": 1000}, out=tmp_path)
    assert {file.stem for file in tmp_path.glob("*.png")} == pictures
    loaded = lewisgym.load(tmp_path)
    assert loaded.table.equals(results.table)
    figures, own = loaded.figures(), results.select(agent=agent)
    shares, times = lines(figures["convergence"].axes[0])[agent], own.table.converged_at
    same(shares[1:-1], [(time, (times <= time).mean()) for time in np.unique(times.dropna())])
    assert shares[-1, 1] == times.notna().mean() > 0
    if "lexicons" in pictures:
        same(figures["lexicons"].axes[0].images[0].get_array()[:, 6:11], own.systems["speaker"][0, 1])


def test_bandit_agents_share_a_plot_with_the_bound(tmp_path):
    run("Bandit-v0", ["ts", "ucb1"], 5, {"means": [0.2, 0.5]}, out=tmp_path)
    results = lewisgym.load(tmp_path)
    (ax,) = results.figures()["regret"].axes
    assert [path.name for path in tmp_path.glob("*.png")] == ["regret.png"]
    assert legend(ax) == ["ts", "ucb1", "Lai-Robbins term"]
    for part in results.parts:
        same(lines(ax)[part.title], part.curves.groupby("step").regret.mean().reset_index())
    same(lines(ax)["Lai-Robbins term"][-1], [1000, lai_robbins([0.2, 0.5]) * np.log(1000)])


def test_a_bandit_sweep_has_a_panel_for_each_game_and_a_picture_of_final_regret():
    results = run("ClusteredBandit-v0", ["ts", "tsc"], 3, sweep={"distance": [0, 0.2]})
    figures = results.figures()
    assert [ax.get_title() for ax in figures["regret"].axes] == ["distance=0", "distance=0.2"]
    assert [any("clusters" in label for label in legend(ax)) for ax in figures["regret"].axes] == [False, True]
    (final,) = figures["final_regret"].axes
    assert legend(final) == ["ts", "tsc"]
    for agent, table in results.table.groupby("agent"):
        same(lines(final)[agent], table.groupby("distance").regret.mean().reset_index())


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning", "error::DeprecationWarning")
@pytest.mark.parametrize("id", ["Bandit-v0", "ContextualBandit-v0"])
def test_one_arm_and_one_round_still_draw(id):
    results = run(id, "random", env_kwargs={"n_arms": 1, "horizon": 1})
    same(lines(results.figures()["regret"].axes[0])["random"], [[1, 0]])


def test_exploration_has_each_stopping_time_their_mean_and_the_bound(tmp_path):
    results = run("ConstrainedBandit-v0", "uniform", 4, out=tmp_path)
    assert {file.stem for file in tmp_path.glob("*.png")} == {"stopping_times", "lower_bound"}
    pd.testing.assert_frame_equal(lewisgym.load(tmp_path).table, table := results.table)
    figures = results.figures()
    (ax,) = figures["stopping_times"].axes
    same(ax.lines[0].get_xdata(), table.pulls)
    same(lines(ax)["mean"], [[table.pulls.mean(), 0]])
    same(lines(ax)["lower bound"][:, 0], table.lower_bound[:2])
    (ax,) = figures["lower_bound"].axes
    assert ax.get_xlabel() == "mean of arm 0"
    assert np.interp(1, *lines(ax)["with the constraints"].T) == pytest.approx(table.lower_bound[0], rel=0.01)


def test_runs_at_the_horizon_are_crosses_and_a_fixed_budget_has_no_picture():
    (ax,) = run("ConstrainedBandit-v0", "uniform", 3, {"horizon": 10}).figures()["stopping_times"].axes
    assert texts(ax.get_yticklabels()) == ["uniform\n(3 of 3 at the horizon)"]
    assert [(line.get_marker(), list(line.get_xdata())) for line in ax.lines[:2]] == [(".", []), ("x", [10] * 3)]
    assert not run("ConstrainedBandit-v0", "uniform", 2, {"horizon": 100, "delta": None}).figures()


def test_ordering_has_each_error_and_a_logarithmic_axis_where_it_falls_tenfold(tmp_path):
    results = run("Ordering-v0", "uniform", 3, {"n_items": 30})
    first = results.figures()["errors"].axes[0]
    assert (first.get_ylabel(), first.get_yscale()) == ("ordering error", "log")
    same(lines(first)["uniform"], medians(results.curves, first.get_xlabel(), "ordering_error"))
    judged = pd.DataFrame({"winner": [*"aab"], "loser": [*"bcc"]})
    results = run("Ordering-v0", "uniform", 4, {"comparisons": judged}, out=tmp_path)
    assert [file.stem for file in tmp_path.glob("*.png")] == ["errors"]
    pd.testing.assert_frame_equal(lewisgym.load(tmp_path).table, results.table)


def test_a_scorecard_has_a_bar_for_each_score_from_the_best_down():
    results = lewisgym.bench("ucb1", "bandits", quick=True, tasks=["bernoulli"], rounds=100, workers=1)
    _, ax = results.figures()["scorecard"].axes
    card = results.scorecard.query("task == 'bernoulli' and agent != 'best baseline' and status == 'done'")
    card = card.sort_values("score", ascending=False, kind="stable")
    assert ax.get_title() == "bernoulli, by regret"
    assert [name.split()[0] for name in texts(ax.get_yticklabels())] == [name.split()[0] for name in card.agent]
    same([bar.get_width() for bar in ax.patches], card.score)
    same(np.array(ax.collections[0].get_segments())[..., 0], card[["low", "high"]])
