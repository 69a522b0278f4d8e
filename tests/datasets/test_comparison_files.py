import numpy as np
import pandas as pd
import pytest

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
