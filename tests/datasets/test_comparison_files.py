import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lewisgym
from lewisgym.datasets import read_responses
from lewisgym.datasets.comparisons import read_comparisons
from lewisgym.datasets.features import read_features

VALUES = [[1.5, -0.25], [2.0, 0.75], [-1.0, 3.0]]
NUMBERS, NAMES = ("0", "1", "2"), ("Amélie", "B, the film", "C")


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1.5,-0.25\n2,0.75\n-1,3\n", NUMBERS),
        ("\ufeffsize;cost\r\n1,5;-0,25\r\n\r\n2;0,75\r\n-1;3\r\n;\r\n", NUMBERS),
        ('"1,5","-0,25"\n2,"0,75"\n-1,3', NUMBERS),
        ("# saved by NumPy\n1.5e+00 -2.5e-01\n2.0e+00 7.5e-01\n-1.0e+00 3.0e+00\n", NUMBERS),
        ("0,1\n1.5,-0.25\n2,0.75\n-1,3\n", NUMBERS),
        (",0,1\n7,1.5,-0.25\n8,2,0.75\n9,-1,3\n", ("7", "8", "9")),
        ("movie_id,x,y\n7,1.5,-0.25\n8,2,0.75\n9,-1,3\n", ("7", "8", "9")),
        ('Films of 2024,,\n\nfilm,x,y\nAmélie,1.5,-0.25\n"B, the film",2,0.75\nC,-1,3\n', NAMES),
        ("Amélie\t1,5\t−0,25\nB, the film\t2\t0,75\nC\t-1\t3\n", NAMES),
        ("x;y;film\n1,5;-0,25;Amélie\n2;0,75;B, the film\nx;y;film\n-1;3;C\n", NAMES),
        ('"x" "y"\n"Amélie" 1.5 -0.25\n"B, the film" 2 0.75\n"C" -1 3\n', NAMES),
    ],
)
def test_features_files(text, names, file):
    features = read_features(file(text))
    assert (features.names, features.values.tolist()) == (names, VALUES)


def test_one_feature(file):
    assert read_features(file("price\n1.5\n2\n")).values.tolist() == [[1.5], [2]]
    assert read_features(file("a,1.5\nb,2\n")).names == ("a", "b")


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame(VALUES, NAMES),
        pd.DataFrame(VALUES).assign(film=NAMES),
        dict(zip(NAMES, VALUES, strict=True)),
        {"item": NAMES, "x": [1.5, 2, -1], "y": [-0.25, 0.75, 3]},
    ],
)
def test_features_tables(source):
    features = read_features(source)
    assert (features.names, features.values.tolist()) == (NAMES, VALUES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,,2\n1,2,3\n4,5,6\n", "line 1: the cell '' in column 2"),
        ("1.5,2,\n1,2,3\n4,5,6\n", "line 1: the cell '' in column 3"),
        ("a,1,2\nb,n/a,3\nc,4,5\n", "line 2: the cell 'n/a' in column 2"),
        ("x;y\n1,234;5\n7;6\n", "line 2: .* decimal comma or a thousands"),
        ("a,1,2\nb,2,3\na,4,5\n", "2 rows for the item 'a'"),
        ("a,1,2\nb,2,3\nTotal,3,5\n", "line 3: this is a row of totals"),
        ('item,x,y\n"a\nb",1,2\nc,3,4\n', "line 2: .* a quotation mark"),
        ('item,x,y\n"a,1,2\nb,2,3\n"c",3,4\n', "line 2: a quotation mark"),
        ("item,x,y\n", "no numbers"),
        ("", "no rows"),
    ],
)
def test_bad_features_files(text, message, file):
    with pytest.raises(ValueError, match=message):
        read_features(file(text))


def test_numbered_items_are_matched_by_name(file):
    features = file("movie,x\n30,0.5\n10,1.5\n20,2.5\n", "features.csv")
    found = read_comparisons(file("Study 1\nLoser;Winner\n10;20.0\n30;10\n"), features)
    assert found.features[found.judgments, 0].tolist() == [[2.5, 1.5], [1.5, 0.5]]


def test_the_order_of_items_does_not_tell_who_won():
    assert read_comparisons([("z", "a"), ("m", "a")]).names == ("a", "m", "z")
    assert read_comparisons(np.array([[10, 2], [2, 1]])).names == ("1", "2", "10")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("winner,loser\n0,1\n2,2\n", "line 3: .* compared with itself"),
        ("winner,loser\n1,2\n3,1\n", "line 3: the winner '3' has no features; .* '0' to '2'"),
        ("winner,loser\n0,\n", "line 2: the loser '' is empty"),
        ("a,b\n0,1\n", "no header with the column winner"),
    ],
)
def test_bad_comparisons(text, message, file):
    with pytest.raises(ValueError, match=message):
        read_comparisons(file(text), VALUES)


def test_names_that_differ_only_in_case_are_pointed_out(caplog):
    assert len(read_comparisons([("Brazil", "Up"), ("brazil", "Up")]).names) == 3
    assert "'Brazil' and 'brazil'" in caplog.text


def test_invisible_characters_make_no_new_term(file):
    assert read_responses(file("chip,term\nE29,bleu\0\nE30,\u200bbleu\n"))[0].terms == ("bleu",)


TEAS = {"green": [0.5], "black": [0.1], "white": [0.9]}
TASTED = [("green", "black"), ("black", "white")]


@pytest.mark.parametrize(
    "text",
    [
        ",item,x\n0,green,0.5\n1,black,0.1\n2,white,0.9\n",
        '"","tea","x"\n"1","green",0.5\n"2","black",0.1\n"3","white",0.9\n',
        '"tea" "x"\n"1" "green" 0.5\n"2" "black" 0.1\n"3" "white" 0.9\n',
        ",Unnamed: 0,tea,x\n0,4,green,0.5\n1,7,black,0.1\n2,9,white,0.9\n",
        "id,name,x,shop_id\n71,green,0.5,3\n12,black,0.1,4\n33,white,0.9,3\n",
        "name,id,x\nSencha,green,0.5\nAssam,black,0.1\nMudan,white,0.9\n",
        "tea,2021\ngreen,0.5\nblack,0.1\nwhite,0.9\n",
        "Teas, tasted in May\n\ntea,x\ngreen,0.5\nblack,0.1\nwhite,０.９\n",
    ],
)
def test_row_numbers_ids_and_headers_are_not_data(text, file):
    found = read_comparisons(TASTED, file(text))
    assert dict(zip(found.names, found.features.tolist(), strict=True)) == TEAS


@pytest.mark.parametrize(
    ("text", "message", "columns"),
    [
        ("no,tea,x\n1,green,0.5\n2,black,0.1\n3,white,0.9\n", "'no' may hold row numbers", {"features": "x"}),
        ("tea,2021\ngreen,0.5\nblack,0.1\nwhite,0.9\n", "may be a header or an item", {"item": "Tea"}),
        ("tea,x,note\ngreen,0.5,ok\nblack,0.1,ok\nwhite,0.9,ok\n", "'note' may hold text", {"features": ["x"]}),
    ],
)
def test_columns_settle_what_can_be_read_two_ways(text, message, columns, file):
    with pytest.raises(ValueError, match=f"{message}.*columns="):
        read_features(file(text))
    found = read_features(file(text), columns=columns)
    assert dict(zip(found.names, found.values.tolist(), strict=True)) == TEAS
    assert lewisgym.game("Ordering-v0", features=file(text), columns=columns).features.tolist() == [*TEAS.values()]
    assert lewisgym.baselines.Ranker(file(text), columns=columns).items == list(TEAS)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tea;cost;stars\na;1.200;4,5\nb;950;3,5\n", "line 2: the cell '1.200' .* thousands"),
        ("tea;cost\na;950\nb;1.200\n", "line 3: the cell '1.200' .* thousands"),
        ("cost\n1,5\n2,7\n", "line 2: it has more cells"),
        ("x,y\n1.5,2\n,\n3.5,4\n", "line 3: it is empty"),
        ("x,y\n,\n1.5,2\n3.5,4\n", "line 2: it is empty"),
        (",\n1.5,2\n3.5,4\n", "line 1: it is empty"),
        ("x\n1.5\n\n3.5\n", "line 3: it is empty"),
        ("x,y\nNA,NA\n1.5,2\n3.5,4\n", "line 2: the cell 'NA'"),
        ("NA,NA\n1.5,2\n3.5,4\n", "line 1: the cell 'NA'"),
        ("0,1\n4,7\n5,2\n", "may be a header or an item"),
        ("x,y\n12 kg,1\n15 kg,2\n", "line 2: the cell '12 kg'"),
    ],
)
def test_features_are_never_shifted_or_rescaled(text, message, file):
    with pytest.raises(ValueError, match=message):
        read_features(file(text))


def test_a_first_column_that_could_be_names_or_a_rank_is_refused(file):
    path, judged = file("rank,x\n2,0.5\n0,1.5\n1,2.5\n"), [(0, 1), (1, 2)]
    with pytest.raises(ValueError, match="names or a feature"):
        read_comparisons(judged, path)
    assert read_comparisons(judged, path, {"item": "rank"}).names == ("2", "0", "1")
    assert read_comparisons(judged, path, {"features": ["rank", "x"]}).features.shape == (3, 2)


@given(
    st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 2), min_size=2, max_size=6),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
    st.sampled_from(["utf-8", "utf-8-sig", "cp1252", "utf-16"]),
    st.booleans(),
)
def test_whatever_pandas_saves_is_read_back(tmp_path_factory, rows, marks, encoding, index):
    frame = pd.DataFrame([*rows, (0.5, 0.25)], columns=["x", "y"])
    frame.insert(0, "thé", [f"Café {letter}" for letter in "abcdefg"[: len(frame)]])
    path = tmp_path_factory.mktemp("saved") / "items.csv"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], encoding=encoding, index=index)
    found = read_features(path)
    assert (list(found.names), found.values.tolist()) == (list(frame["thé"]), frame[["x", "y"]].to_numpy().tolist())


def outcomes(found):
    pairs = np.take(found.names, found.judgments).tolist()
    return [f"{'='.join(sorted(pair))}" if tie else ">".join(pair) for pair, tie in zip(pairs, found.ties, strict=True)]


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("left,right,winner\na,b,left\nc,b,Right\nc,a,TIE\nc,a,draw\n", None),
        ("winner,left,right\na,a,b\nb,c,b\ntie,a,c\ntie (both bad),a,c\n", None),
        ("home,away,won\na,b,home\nc,b,away\na,c,tie\na,c,tie\n", {"left": "Home", "right": "away", "winner": "won"}),
        ("winner,loser,tie,count\na,b,0,1\nb,c,False,1\nb,a,no,0\nc,a,TRUE,2\n", None),
    ],
)
def test_sides_and_ties(text, columns, file):
    assert outcomes(read_comparisons(file(text), columns=columns)) == ["a>b", "b>c", "a=c", "a=c"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("left,right,winner\na,b,c\n", "line 2: the winner 'c' is neither"),
        ("left,right,winner\na,b,a\na,b,\n", "line 3: the winner '' is neither"),
        ("left,right,winner\nright,b,right\n", "both an item and an outcome"),
        ("home,away,winner\na,b,a\n", "needs the column loser, or left and right"),
        ("winner,loser,draw\na,b,1\nb,a,0\n", "column 'draw' may be that"),
        ("winner,loser,n\na,b,9\nb,a,1\n", "column 'n' may be that"),
        ("winner,loser\n1,2\n2,NA\n", "line 3: the loser 'NA' is missing"),
        ("winner,loser\na,#REF!\n", "a spreadsheet's error"),
        ("winner,loser,count\na,b,99999999999\n", "must be at most"),
    ],
)
def test_outcomes_that_are_not_certain_are_refused(text, message, file):
    with pytest.raises(ValueError, match=message):
        read_comparisons(file(text))


def test_a_workbook_with_a_sheet_of_notes(tmp_path):
    votes = pd.DataFrame(TASTED, columns=["winner", "loser"])
    for name, table in (("votes", votes), ("teas", pd.DataFrame.from_dict(TEAS, "index", columns=["x"]))):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            pd.DataFrame({"About": ["Tasted blind"]}).to_excel(book, sheet_name="notes", index=False)
            table.to_excel(book, sheet_name="data", startrow=2, startcol=1)
    found = read_comparisons(tmp_path / "votes.xlsx", tmp_path / "teas.xlsx")
    assert (outcomes(found), found.features.tolist()) == (["green>black", "black>white"], [*TEAS.values()])
    with pd.ExcelWriter(tmp_path / "votes.xlsx", mode="a") as book:
        votes.to_excel(book, sheet_name="more")
    with pytest.raises(ValueError, match=r"a table in each of the sheets \['data', 'more'\]"):
        read_comparisons(tmp_path / "votes.xlsx")


def test_a_damaged_workbook(file):
    with pytest.raises(ValueError, match="not an Excel workbook"):
        read_comparisons(file("winner,loser\na,b\n", "votes.xlsx"))


def test_other_peoples_comparisons(data):
    models = read_comparisons(data / "llmfao.csv")
    assert (len(models.judgments), models.ties.sum()) == (8931, 3471)
    teams = read_comparisons(data / "football_shootouts.csv", columns={"left": "home_team", "right": "away_team"})
    winners = pd.read_csv(data / "football_shootouts.csv")["winner"]
    assert np.take(teams.names, teams.judgments[:, 0]).tolist() == winners.tolist()
