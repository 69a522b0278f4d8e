import functools
import hashlib
import http.server
import threading
import zipfile

import numpy as np
import pandas as pd
import pytest

import lewisgym
from lewisgym import datasets
from lewisgym.datasets import wcs
from lewisgym.datasets.chart import lab_to_rgb

CELLS = datasets.munsell_chart().cells


def test_chart_order_and_colors():
    assert (CELLS[:3], CELLS[41:43], CELLS[-2:]) == (("A0", "B0", "B1"), ("B40", "C0"), ("I40", "J0"))
    rgb = dict(zip(CELLS, lab_to_rgb(datasets.munsell_chart().lab), strict=True))
    assert rgb["A0"] == pytest.approx(0.955, abs=0.01)
    assert [rgb[cell].argmax() for cell in ("G2", "F17", "F29")] == [0, 1, 2]


def test_computed_chart_matches_the_surveys_file(data):
    theirs = pd.read_csv(data / "cnum-vhcm-lab-new.txt", sep="\t")
    assert np.linalg.norm(datasets.munsell_chart().lab - theirs.iloc[:, 6:].to_numpy(), axis=1).max() < 0.09
    assert datasets.chip_numbers().tolist() == theirs["#cnum"].tolist()


def test_languages(survey):
    assert list(survey) == list(range(1, 111))
    assert (survey[21].name, survey[74].name) == ("Cavineña", "Múra Pirahã")
    assert any("NA" in language.terms for language in survey.values())
    assert not any({"*", "?"} & set(language.terms) for language in survey.values())
    assert {number: len(each.unnamed) for number, each in survey.items() if each.unnamed} == {31: 65}
    assert survey[31].speaker[CELLS.index("B2")] == pytest.approx(1 / len(survey[31].terms))


def test_prior_is_close_to_the_published_one(published_color):
    assert abs(lewisgym.game("Color-v0", need="wcs").need - published_color.need).sum() / 2 < 0.01


def test_least_informative_prior_gives_each_word_an_equal_share():
    speaker = np.eye(2)[[0, 1, 1, 1]]
    assert datasets.least_informative_prior([speaker]) == pytest.approx([1 / 2, 1 / 6, 1 / 6, 1 / 6])


def test_labels_decide_the_order():
    shuffled = pd.Series(np.arange(330.0), CELLS).sample(frac=1, random_state=0)
    for labeled in (shuffled, shuffled.rename(str.lower), shuffled.to_dict()):
        assert datasets.in_chart_order(labeled).tolist() == list(range(330))


def test_chip_numbers_are_aligned(data):
    by_number = np.arange(1.0, 331)
    expected = datasets.chip_numbers().tolist()
    assert datasets.from_chip_order(by_number).tolist() == expected
    assert datasets.in_chart_order(pd.Series(by_number, range(1, 331))).tolist() == expected


@pytest.mark.parametrize(
    ("index", "message"),
    [
        (range(330), "indexed 0 to 329"),
        ([*CELLS[:-1], "A0"], "more than one row for the chip A0"),
        (CELLS[1:], "no row for the chip A0"),
        ([*CELLS[:-1], "K9"], "label 'K9'"),
    ],
)
def test_labels_that_do_not_name_each_chip_once_are_refused(index, message):
    with pytest.raises(ValueError, match=message):
        lewisgym.game("Color-v0", need=pd.Series(1.0, index))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A local stand-in for the archive's site, with a one-language survey."""
    (site := tmp_path / "site").mkdir()
    with zipfile.ZipFile(site / wcs.ARCHIVE, "w") as archive:
        archive.writestr("WCS-Data-20110316/chip.txt", "".join(f"{n + 1}\t.\t.\t{c}\n" for n, c in enumerate(CELLS)))
        archive.writestr("WCS-Data-20110316/lang.txt", "1\tMade up\n")
        archive.writestr("WCS-Data-20110316/term.txt", "1\t1\t1\tNA\n1\t1\t2\t7\n1\t1\t3\t*\n")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(wcs, "URL", f"http://127.0.0.1:{httpd.server_port}/{wcs.ARCHIVE}")
        monkeypatch.setenv("LEWISGYM_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield site / wcs.ARCHIVE
        httpd.shutdown()


def test_download_on_first_need_only(server, monkeypatch):
    monkeypatch.setattr(wcs, "SHA256", hashlib.sha256(server.read_bytes()).hexdigest())
    assert datasets.load_wcs()[1].terms == ("7", "NA")
    server.unlink()
    assert wcs.archive_path().is_file()


def test_a_wrong_download_is_not_kept(server, tmp_path):
    with pytest.raises(OSError, match="checksum"):
        datasets.load_wcs()
    assert not list((tmp_path / "data/wcs").iterdir())


def test_a_failed_download_says_what_to_put_where(server, tmp_path):
    server.unlink()
    with pytest.raises(OSError) as error:
        datasets.load_wcs()
    assert all(part in str(error.value) for part in (wcs.ARCHIVE, wcs.URL, str(tmp_path / "data/wcs")))


def test_a_damaged_archive_is_named(server, tmp_path):
    (tmp_path / "data/wcs").mkdir(parents=True)
    (tmp_path / "data/wcs" / wcs.ARCHIVE).write_bytes(server.read_bytes()[:100])
    with pytest.raises(OSError, match="is damaged"):
        datasets.load_wcs()
