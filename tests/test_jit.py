"""Cached kernels follow every edit that they depend on, and no other."""

import importlib
import sys

import numba
import pytest

FILES = {
    "loop": """
import parts, tables
from parts import double
from lewisgym.jit import kernel
@kernel
def total(point):
    return double(point.x) + parts.shift() + tables.TABLE[0]
""",
    "parts": """
from tables import SHIFT
from lewisgym.jit import inlined, kernel
@inlined
def double(x, by=2):
    return by * x
@kernel
def shift():
    return SHIFT + 0
""",
    "tables": """
import collections, numpy
SHIFT = 10
TABLE = numpy.array([100])
UNUSED = 5
Point = collections.namedtuple("Point", "x y")
""",
}


@pytest.fixture
def total(tmp_path, monkeypatch):
    """Imports the files anew after an edit, and gives the kernel's result and whether it was compiled."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")

    def call(old="", new=""):
        for name, text in FILES.items():
            (tmp_path / f"{name}.py").write_text(text.replace(old, new))
        importlib.invalidate_caches()
        loop = importlib.import_module("loop")
        try:
            return loop.total(loop.tables.Point(x=1, y=3)), bool(loop.total.stats.cache_misses)
        finally:
            for name in FILES:
                del sys.modules[name]

    return call


def test_only_an_edit_that_matters_compiles_again(total):
    assert total() == (112, True)
    assert total("UNUSED = 5", "UNUSED = 6") == (112, False)
    assert total("by * x", "by * x * 2") == (114, True)
    assert total("by=2", "by=3") == (113, True)
    assert total("SHIFT + 0", "SHIFT + 1") == (113, True)
    assert total("SHIFT = 10", "SHIFT = 20") == (122, True)
    assert total("[100]", "[200]") == (212, True)
    assert total('"x y"', '"y x"') == (112, True)
    assert total() == (112, False)


def test_a_file_that_is_cut_short_is_compiled_again(total, tmp_path):
    total()
    for path in tmp_path.glob("__pycache__/*.nbc"):
        path.write_bytes(path.read_bytes()[:100])
    assert [total(), total()] == [(112, True), (112, False)]


def test_kernels_run_where_nothing_can_be_written(total, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "__pycache__"))
    assert [total(), total()] == [(112, True), (112, True)]
