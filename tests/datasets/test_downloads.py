import functools
import hashlib
import http.server
import threading

import pytest

from lewisgym import datasets
from lewisgym.datasets import downloads, recursive_numerals

ROWS = "language,word,morphology,extension\n" + "".join(f"xyz,word{n},{n} +0,{n}\n" for n in range(99, 0, -1))


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A made-up language on a loopback server, which stands in for the real site."""
    (file := tmp_path / "site" / recursive_numerals.FILE).parent.mkdir(parents=True)
    file.write_bytes(ROWS.encode())
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "GITHUB", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setattr(recursive_numerals, "SHA256", hashlib.sha256(ROWS.encode()).hexdigest())
        monkeypatch.setenv("LEWISGYM_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield file
        httpd.shutdown()


def test_a_file_is_downloaded_once(served):
    with pytest.raises(FileNotFoundError, match="download=True"):
        datasets.load_recursive_numerals(download=False)
    datasets.load_recursive_numerals()["xyz"].clear()
    served.unlink()
    assert datasets.load_recursive_numerals()["xyz"][7] == "7+0"


def test_a_changed_file_is_not_kept(served, tmp_path):
    served.write_text(ROWS.replace("xyz", "abc"))
    with pytest.raises(OSError, match="checksum was wrong"):
        datasets.load_recursive_numerals()
    assert not list((tmp_path / "data").iterdir())


def test_a_failed_download_names_the_address_and_the_folder(served, tmp_path):
    served.unlink()
    with pytest.raises(OSError) as error:
        datasets.load_recursive_numerals()
    assert recursive_numerals.FILE in str(error.value) and str(tmp_path / "data") in str(error.value)


@pytest.mark.parametrize("text", ["", ROWS[:500], "<html>\nNot found\n</html>"], ids=["empty", "cut", "a page"])
def test_a_damaged_file_is_named(served, tmp_path, text):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / served.name).write_text(text)
    with pytest.raises(OSError, match=r"natural_languages\.csv is damaged"):
        datasets.load_recursive_numerals()
