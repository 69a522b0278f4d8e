import csv
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lewisgym.datasets import munsell_chart, read_responses, tables, wcs

CELLS = munsell_chart().cells
CLEAN = "chip,term\nA0,NA\nE29,1\nE29,синий\nE29,синий\nJ0,黒\n"
EXPECTED = {("A0", "na"): 1, ("E29", "1"): 1, ("E29", "синий"): 2, ("J0", "黒"): 1}


def counts(language):
    return {(CELLS[c], language.terms[w].casefold()): language.counts[c, w] for c, w in np.argwhere(language.counts)}


def read(folder, text):
    (folder / "field.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_responses(folder / "field.csv")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        CLEAN.replace("E29,синий", "e29,Синий", 1),
        CLEAN.replace(",", " ,\u00a0 ").replace("\n", " \n"),
        CLEAN.replace("\n", "\n\n,\n"),
        "Color terms, 2026\n\n" + CLEAN,
        "Title\n\ufeff" + CLEAN.replace("term", "term\u200b"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN + "chip,term\nB3,*\nB4,?\nB5,\nB6\n",
        'notes,Term,COUNT,speaker,chip\n"a, b\nc",NA,1,x,A0\n,1,1.0,x,E29\n,синий,2,y,E 29\n,黒,1,y,J00\n,z,0,y,J0\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (language,) = read(tmp_path, text)
    assert (language.name, counts(language), len(language.unnamed)) == ("field", EXPECTED, 327)


def test_dataframe():
    assert counts(read_responses(pd.read_csv(io.StringIO(CLEAN), keep_default_na=False))[0]) == EXPECTED


def test_composed_and_decomposed_accents_are_one_term(tmp_path):
    assert read(tmp_path, "chip,term\nA0,caf\u00e9\nB0,cafe\u0301\n")[0].terms == ("café",)


def test_languages_keep_their_order_and_their_own_terms(tmp_path):
    languages = read(tmp_path, "language,chip,term\nZulu,A0,b\nAinu,A0,c\nzulu,B0,a\n")
    assert [(each.name, each.terms) for each in languages] == [("Zulu", ("a", "b")), ("Ainu", ("c",))]


def test_the_surveys_own_file(data, survey, tmp_path):
    with zipfile.ZipFile(data / "wcs" / wcs.ARCHIVE) as archive:
        languages = read(tmp_path, archive.read("WCS-Data-20110316/term.txt"))
    assert [each.name for each in languages] == [str(number) for number in survey]
    for ours, theirs in zip(languages, survey.values(), strict=True):
        assert ours.terms == theirs.terms
        assert (ours.counts == theirs.counts).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header with the columns chip and term"),
        ("cell,word\nA0,x\n", "its first line is 'cell,word'"),
        ("chip,term\n", "has no rows"),
        ("chip,term\nA0,x\n\nA7,y\n", "line 4: the chip 'A7' is neither"),
        ("chip,term\nA0,light, blue\n", "line 2: it has more cells"),
        ('chip,term\nA0,"x\nB0,y\n', "line 2: a quotation mark"),
        ("chip,term,term\nA0,x,y\n", "more than one column 'term'"),
        ("chip,term,count\nA0,x,-1\n", "the count '-1'"),
        ("chip;term;count\nA0;x;1.000\n", "the count '1.000'"),
        ("language,chip,term\na,A0,x\n,B0,x\n", "line 3: the language '' is empty"),
        ("speaker,chip,trial,word\n1,330,1,a\n1,329,2,b\n", "its first line is 'speaker,chip,trial,word'.*columns="),
        ("chip,term,freq\nA0,x,9\nA0,y,1\n", "column 'freq' may be that"),
        ("chip,term\nA0,red\nB0,red.\n", "line 3: the term 'red.' also occurs without"),
        ('chip,term,note\nA0,x,"a\nB0,y,b\n', "line 2: a quotation mark"),
        ("chip,term\nA0,*\n", "no response for the language"),
        ("chip,term\nA0,青、赤\n".encode("shift_jis"), "not UTF-8"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(tables.MAX_BYTES + 1)
    with pytest.raises(ValueError, match="larger than the limit"):
        read_responses(tmp_path / "huge.csv")


@given(
    st.lists(st.tuples(st.sampled_from(CELLS), st.text("ab1é青,;\"'=", min_size=1, max_size=4)), min_size=1),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_writes_is_counted(tmp_path_factory, responses, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows([("chip", "term"), *responses])
    (language,) = read(tmp_path_factory.mktemp("any"), text.getvalue())
    assert counts(language) == {response: responses.count(response) for response in responses}


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("term", ["é", "grün", "blå", "añil", "œil", "šedá", "rød", "þ", "l’or", "ÿ"])
def test_a_few_western_letters_come_out_right(tmp_path, term, encoding):
    assert read(tmp_path, f"chip;term\r\nA0;{term}\r\n".encode(encoding))[0].terms == (term,)


def test_a_workbook(tmp_path):
    pd.read_csv(io.StringIO(CLEAN), keep_default_na=False).to_excel(tmp_path / "field.xlsx")
    assert counts(read_responses(tmp_path / "field.xlsx")[0]) == EXPECTED


def test_columns_name_a_tables_own_headings():
    table = pd.DataFrame({"Cell": ["A0"], "term": ["gloss"], "Word": ["kala"]})
    assert read_responses(table, {"chip": "cell", "term": "Word"})[0].terms == ("kala",)
    assert read_responses(table.set_index("Cell"), {"chip": "cell"})[0].terms == ("gloss",)
    for columns, message in (
        ({"Word": "term"}, "unknown key of columns 'Word'"),
        ({"chip": "cell", "language": "tongue"}, "no column 'tongue'"),
        ({"chip": "cell", "term": "cell"}, "two meanings"),
        ({"chip": None}, "required"),
    ):
        with pytest.raises(ValueError, match=message):
            read_responses(table, columns)


@pytest.mark.parametrize(("heading", "terms"), [("lang", "aa"), ("Language name", "aa"), ("village", "ab")])
def test_languages_are_pooled_only_on_request(heading, terms):
    table = pd.concat([pd.DataFrame({"chip": CELLS, "term": term, heading: n}) for n, term in enumerate(terms)])
    with pytest.raises(ValueError, match=f"--column language={heading}"):
        read_responses(table)
    assert [len(read_responses(table, {"language": own})) for own in (heading, None)] == [2, 1]


def test_a_column_of_participants_is_pooled():
    table = pd.concat([pd.DataFrame({"chip": CELLS, "term": ["a", "b"] * 165, "who": who}) for who in "xyz"])
    assert read_responses(table)[0].counts.sum() == 990


def test_berlin_and_kays_languages(data):
    languages = read_responses(data / "BK-term.txt")
    assert (len(languages), sum(each.counts.sum() for each in languages)) == (20, 3346)


@pytest.mark.parametrize(
    ("speakers", "found"), [(["1", "2", ""], 0), (["1", "2", "NA"], 0), (["JS", "", "KL"], 0), (["JS", "NA", "KL"], 3)]
)
def test_a_missing_speaker_is_not_one_more_speaker(speakers, found, caplog):
    table = {"language": ["a"] * 3 + ["b"] * 2, "speaker": [*speakers, "1", "2"], "chip": "E29", "term": "blue"}
    first, second = read_responses(table)
    assert (first.n_speakers, second.n_speakers, first.counts.sum()) == (found, 2, 3)
    assert ("'a' gets no intervals" in caplog.text) == (not found)
