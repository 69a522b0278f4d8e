import os
from pathlib import Path

import hypothesis
import pandas as pd
import pytest
import threadpoolctl

import lewisgym
from lewisgym.datasets import downloads, wcs

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
hypothesis.settings.load_profile("seeded")
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
threadpoolctl.threadpool_limits(1)
os.environ["MPLBACKEND"] = "agg"


def pytest_addoption(parser):
    parser.addoption("--device", default="cuda", help="where the tests marked cuda run; cpu rehearses them")


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        item.callspec.params["device"] = device = item.config.getoption("device")
        if device == "cuda" and not torch.cuda.is_available():
            pytest.skip("no GPU")


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_no_network(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEWISGYM_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setattr(wcs, "URL", f"http://127.0.0.1:9/{wcs.ARCHIVE}")
        patch.setattr(downloads, "GITHUB", "http://127.0.0.1:9")
        yield


@pytest.fixture(autouse=True)
def _games_registered_by_a_test_are_forgotten():
    known = set(lewisgym.registry.GAMES)
    yield
    for id in set(lewisgym.registry.GAMES) - known:
        del lewisgym.registry.GAMES[id]


def _folder(variable, holding):
    folder = Path(os.environ.get(variable, "")).absolute()
    if not (folder / holding).exists():
        pytest.skip(f"{variable} does not name a folder with {holding}")
    return folder


@pytest.fixture(scope="session")
def data():
    """Other people's data sets, which are not part of the project."""
    return _folder("LEWISGYM_DATA", f"wcs/{wcs.ARCHIVE}")


@pytest.fixture(scope="session")
def reference():
    """Values computed by independent implementations."""
    return _folder("LEWISGYM_REFERENCE", "wcs_languages.csv")


@pytest.fixture(scope="session")
def survey(data):
    return lewisgym.datasets.load_wcs()


@pytest.fixture(scope="session")
def color():
    return lewisgym.game("Color-v0")


@pytest.fixture(scope="session")
def published_color(data):
    """The color game under the prior that Zaslavsky et al. published."""
    if not (data / "zaslavsky2018_prior.csv").exists():
        pytest.skip("LEWISGYM_DATA has no zaslavsky2018_prior.csv")
    return lewisgym.game("Color-v0", need=pd.read_csv(data / "zaslavsky2018_prior.csv", index_col="cnum")["p"])
