import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import lewisgym
from lewisgym.cli import main, values


def test_differences_are_paired_by_seed():
    bold = lewisgym.agent("ucb1", label="bold", exploration=1.1)
    results = lewisgym.run("Bandit-v0", [bold, "ucb1"], 16, agent_kwargs={"exploration": 0.9}, workers=1)
    assert [part.settings["agent_kwargs"]["exploration"] for part in results.parts] == [1.1, 0.9]
    one, two = (results.select(agent=name).table.regret for name in ("bold", "ucb1"))
    (row,) = results.compare("bold", "ucb1").itertuples()
    assert (row.measure, row.seeds, row.difference) == ("regret", 16, pytest.approx((one - two).mean()))
    assert (row.low, row.high) == pytest.approx(stats.ttest_rel(one, two).confidence_interval())
    assert row.low > max(0, stats.ttest_ind(one, two).confidence_interval().low)
    with pytest.raises(ValueError, match="did you mean 'bold'"):
        results.compare("bald", "ucb1")


def test_a_sweep_has_rows_for_each_setting_and_a_missing_value_leaves_no_mean():
    results = lewisgym.run(
        "MinimalNaming-v0", ["minimal", "majority"], 3, sweep={"n_agents": [3, 50]}, rounds=200, workers=1
    )
    table = results.compare("minimal", "majority").set_index(["n_agents", "measure"]).difference
    assert np.isfinite(table[3, "converged_at"]) and np.isnan(table[50, "converged_at"])


def test_folders_are_compared_on_the_seeds_and_the_game_that_they_share(tmp_path):
    first = lewisgym.run("Bandit-v0", "ts", 8, out=tmp_path / "a", workers=1)
    lewisgym.run("Bandit-v0", "ucb1", range(3, 12), out=tmp_path / "b", workers=1)
    other = lewisgym.run("Bandit-v0", "ucb1", 8, {"n_arms": 3}, out=tmp_path / "c", workers=1)
    (row,) = first.compare("ts", "ucb1", lewisgym.load(tmp_path / "b")).itertuples()
    assert row.seeds == 5 and row.high < 0
    with pytest.raises(ValueError, match="no runs with the same game"):
        first.compare("ts", "ucb1", other)
    page = lewisgym.report(*(tmp_path / name for name in "abc")).read_text()
    assert "ts in a − ucb1 in b" in page and f"{row.difference:.3f} *" in page and "ucb1 in c" not in page


def test_one_budget_holds_for_every_kind_of_agent():
    results = lewisgym.run("Lewis-v0", ["q-learning", "reinforce", "roth-erev"], rounds=500, workers=1)
    table, networks, urns = (part.settings["agent_kwargs"] for part in results.parts)
    assert table["rounds"] == urns["rounds"] == networks["steps"] * networks["batch_size"] == 500
    assert {line.get_xdata()[-1] for line in results.figures()["learning_curves"].axes[0].lines} == {500}
    assert lewisgym.run("Bandit-v0", "ts", rounds=70).curves.step.max() == 70


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lewisgym.run("Lewis-v0", "reinforce", agent_kwargs={"steps": 9}, rounds=500), "'steps' cannot be"),
        (lambda: lewisgym.run("Lewis-v0", "iterated", rounds=500), "iterated: .* budget"),
        (lambda: lewisgym.run("Bandit-v0", "ts", env_kwargs={"horizon": 9}, rounds=500), "only one of the two"),
        (lambda: lewisgym.run("Bandit-v0", "ts", rounds=0), "rounds must be at least 1"),
        (
            lambda: lewisgym.run("Bandit-v0", ["ucb1", lewisgym.agent("ucb1", exploration=2)]),
            "give each 'ucb1' a label",
        ),
        (lambda: lewisgym.run("Bandit-v0", lewisgym.agent("ucb1", exploration=2), sweep={"exploration": [1]}), "swept"),
        (lambda: lewisgym.run("Bandit-v0", lewisgym.agent("ucb1", explore=2)), "did you mean 'exploration'"),
        (lambda: lewisgym.agent("ts", label=3), "label must be some text"),
        (lambda: lewisgym.agent(len), "a name or a class"),
        (lambda: values.agents("ts(exploration"), "an agent is NAME or"),
        (lambda: values.agents("ts(2)"), "takes NAME=VALUE"),
    ],
)
def test_what_is_unclear_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


@given(st.lists(st.lists(st.integers(), max_size=3), min_size=2, max_size=3), st.text("ab ,()=", min_size=1))
def test_the_command_line_splits_agents_only_between_them(sizes, label):
    read = values.agents(",".join(f"sb3:PPO(label='x{label}', sizes={own})" for own in sizes))
    assert [(each.definition, each.label, each.arguments) for each in read] == [
        ("sb3:PPO", f"x{label}", {"sizes": own}) for own in sizes
    ]


def test_the_run_command_gives_each_agent_its_arguments(tmp_path):
    main(["run", "Bandit-v0", "ts,ucb1(label=shy,exploration=0.1)", "--rounds", "50", "--out", str(tmp_path)])
    parts = lewisgym.load(tmp_path).parts
    assert [(part.title, part.settings["agent_kwargs"]["exploration"]) for part in parts] == [("ts", 1), ("shy", 0.1)]
