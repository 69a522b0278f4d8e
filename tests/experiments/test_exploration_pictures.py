import pandas as pd
import pytest

import lewisgym


@pytest.mark.parametrize(
    ("id", "arguments", "pictures"),
    [
        ("ConstrainedBandit-v0", {"horizon": 2000}, {"stopping_times", "lower_bound"}),
        ("ConstrainedBandit-v0", {"horizon": 100, "delta": None}, set()),
        ("Ordering-v0", {"comparisons": pd.DataFrame({"winner": [*"aab"], "loser": [*"bcc"]})}, {"errors"}),
    ],
)
def test_a_run_is_saved_with_its_pictures(id, arguments, pictures, tmp_path):
    results = lewisgym.run(id, "uniform", seeds=4, env_kwargs=arguments, out=tmp_path, workers=1)
    assert {file.stem for file in tmp_path.glob("*.png")} == pictures
    pd.testing.assert_frame_equal(lewisgym.load(tmp_path).table, results.table)


def test_runs_at_the_horizon_are_counted_in_the_picture():
    results = lewisgym.run("ConstrainedBandit-v0", "uniform", seeds=3, env_kwargs={"horizon": 10}, workers=1)
    (label,) = results.figures()["stopping_times"].axes[0].get_yticklabels()
    assert "3 of 3 at the horizon" in label.get_text()
