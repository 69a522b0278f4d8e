import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lewisgym

ID = "ContextualBandit-v0"


@pytest.fixture
def frame():
    """Three kinds in a row, in raw units of very different sizes."""
    rng, kind = np.random.default_rng(0), np.arange(90) % 3
    columns = {"income": 40_000 + 9000 * kind + rng.normal(0, 1000, 90), "dose": rng.normal(0.002, 0.0001, 90)}
    return pd.DataFrame(columns | {"kind": np.array(["low", "mid", "top"])[kind]}).round(6)


def same(game, other):
    return np.allclose(game.contexts, other.contexts, atol=1e-5) and (game.rewards == other.rewards).all()


def test_the_baselines_learn_from_raw_columns(frame, tmp_path):
    frame["user id"] = [f"someone{row}@example.org" for row in range(90)]
    game = lewisgym.game(ID, contexts=frame, labels="kind", horizon=500)
    results = lewisgym.run(game, ["linucb", "lints", "random"], 2, workers=1, out=tmp_path)
    regret = results.table.groupby("agent").regret.mean()
    assert regret["random"] == pytest.approx(500 * 2 / 3, rel=0.1)
    assert regret["linucb"] < 0.2 * regret["random"] and regret["lints"] < 0.4 * regret["random"]
    assert same(lewisgym.load(tmp_path).parts[0].game, game) and game.arms == ("low", "mid", "top")
    assert not any(b"example.org" in path.read_bytes() for path in tmp_path.rglob("*.json"))


def test_every_form_of_the_data_gives_one_game(frame, tmp_path):
    numbers, paid = frame[["income", "dose"]], pd.get_dummies(frame.kind).astype(int)
    frame.to_csv(whole := tmp_path / "whole.csv", sep=";", decimal=",")
    frame.to_excel(workbook := tmp_path / "whole.xlsx", index=False)
    numbers.to_csv(bare := tmp_path / "bare.csv", index=False, header=False)
    frame.kind.to_csv(headed := tmp_path / "headed.csv")
    frame.kind.to_csv(lines := tmp_path / "lines.txt", index=False, header=False)
    paid.to_csv(table := tmp_path / "paid.csv", index=False)
    expected = lewisgym.game(ID, contexts=numbers.to_numpy(), labels=np.arange(90) % 3)
    for forms in [
        {"contexts": numbers, "labels": frame.kind},
        {"contexts": numbers.to_numpy().tolist(), "labels": frame.kind.tolist()},
        {"contexts": whole, "labels": "Kind"},
        {"contexts": str(workbook), "labels": "kind"},
        {"contexts": bare, "labels": headed},
        {"contexts": bare, "labels": str(lines)},
        {"contexts": bare, "rewards": table},
        {"contexts": numbers, "rewards": paid.to_numpy()},
        {"contexts": numbers, "rewards": paid},
        {"contexts": numbers.join(paid), "rewards": ["low", "mid", "top"]},
    ]:
        assert same(lewisgym.game(ID, **forms), expected), forms


@settings(max_examples=25)
@given(st.floats(1e-100, 1e100), st.floats(-1e4, 1e4))
def test_units_and_origins_do_not_matter(unit, origin):
    contexts, labels = np.column_stack([np.arange(6.0) ** 2, np.full(6, 0.1)]), [0, 1, 2] * 2
    moved = lewisgym.game(ID, contexts=(contexts + origin) * unit, labels=labels)
    assert same(moved, lewisgym.game(ID, contexts=contexts, labels=labels))
    assert moved.contexts[:, 1:].tolist() == [[0, 1]] * 6


def test_words_become_columns_and_numbered_arms_keep_their_order():
    game = lewisgym.game(ID, contexts={"day": ["Mon", "Tue", " Mon"] * 4}, labels=[10, 2.0, 2] * 4)
    assert game.n_features == 3 and game.arms == ("2", "10") and game.rewards[:3, 1].tolist() == [1, 0, 0]


@pytest.mark.parametrize("device", [None, "cpu"])
def test_regret_is_against_the_best_that_a_context_allows(device):
    data = {"contexts": [0, 0, 0, 1], "rewards": [[3, 0], [3, 0], [0, 3], [0, 5]]}
    env = lewisgym.record_scores(gym.make_vec(f"lewisgym/{ID}", 400, device=device, **data))
    seen, _ = env.reset(seed=0)
    _, rewards, _, _, info = env.step(np.zeros(400, int))
    last = np.asarray(seen[:, 0]) > 0
    assert np.asarray(info["score_regret"]).tolist() == (5 * last).tolist()
    assert float(rewards[~last].mean()) == pytest.approx(2, abs=0.3) and not rewards[last].any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: {"labels": None}, "either labels"),
        (lambda f: {"rewards": np.eye(90)}, "either labels"),
        (lambda f: {"contexts": None}, "labels needs contexts"),
        (lambda f: {"n_arms": 3}, "n_arms has no meaning"),
        (lambda f: {"labels": "sort"}, "no column 'sort'"),
        (lambda f: {"labels": [0, 1]}, "90 rows, but labels has 2"),
        (lambda f: {"labels": ["a"] * 90}, "number of arms in labels"),
        (lambda f: {"labels": [1] * 89 + [None]}, "no value in row 90"),
        (lambda f: {"labels": np.eye(90)}, "a table goes in rewards"),
        (lambda f: {"labels": f.kind[::-1]}, "another order"),
        (lambda f: {"contexts": f.assign(dose=f.dose.shift())}, "line 1: the cell '' in column 'dose'"),
        (lambda f: {"contexts": f.assign(note=[f"seen by {n}" for n in range(90)])}, "'note' has another text"),
        (lambda f: {"contexts": np.ones((10**5, 1)), "labels": np.arange(10**5)}, "different values in labels"),
    ],
)
def test_bad_data_is_refused_by_its_cause(frame, change, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.game(ID, **{"contexts": frame, "labels": "kind"} | change(frame))


@pytest.mark.parametrize(
    "text",
    [
        "a\nb\nb\na\n",
        "kind\na\nb\n\nb\na\n",
        "Visits in May\n\nkind\na\nb\nb\na\n",
        "Exported by,the shop\nkind\na\nb\nb\na\n",
        "sep=,\nkind,\na,\nb,\nb,\na,\n",
        ",0\n0,0\n1,1\n2,1\n3,0\n",
        "kind\nc\nd\nd\nb\n",
    ],
)
def test_a_file_of_labels_may_have_a_title_and_empty_cells(text, tmp_path):
    (path := tmp_path / "labels.csv").write_text(text)
    assert lewisgym.game(ID, contexts=range(4), labels=path).rewards[:, -1].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kind\n0\n\n1\n0\n", "line 1: 'kind' occurs only once"),
        ("Visits\n\nkind\na\nb\na\n", "line 3: 'kind' occurs only once"),
        ("7\n0\n1\n1\n0\n", "4 rows, but labels has 5"),
        ("kind\n0\nNA\n1\n0\n", "'NA' in row 2, which marks a missing value"),
        ("kind\na\nb\n#REF!\na\n", "'#REF!' in row 3, which is a spreadsheet's error"),
        ("kind\na\nb\nB\na\n", "'B' in row 3, and also in another letter case"),
        ("kind\na\nb\nb\na.\n", "'a.' in row 4, .* final period"),
    ],
)
def test_no_slip_in_the_labels_becomes_an_arm(text, message, tmp_path):
    (path := tmp_path / "labels.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        lewisgym.game(ID, contexts=range(4), labels=path)


def test_a_file_may_hold_only_words(tmp_path):
    rows = "flat;ok;eat\nround;ok;leave\n" * 2
    (path := tmp_path / "mushrooms.csv").write_text(f"Mushrooms\n\ncap;remarks;Verdict\n{rows}")
    game = lewisgym.game(ID, contexts=path, labels="verdict")
    assert game.arms == ("eat", "leave") and game.contexts[:2].tolist() == [[1, -1, 1], [-1, 1, 1]]


def test_a_row_of_totals_is_no_context(tmp_path):
    (path := tmp_path / "visits.csv").write_text("id,age,red,blue\nu1,30,1,0\nu2,50,0,1\nTotal,80,1,1\n")
    for forms in ({"contexts": path, "rewards": ["red", "blue"]}, {"contexts": range(3), "rewards": path}):
        with pytest.raises(ValueError, match="line 4: this is a row of totals"):
            lewisgym.game(ID, **forms)
