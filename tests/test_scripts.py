import subprocess
import sys
from pathlib import Path

import pytest

PAPERS = sorted((Path(__file__).parents[1] / "scripts").glob("*_20[0-9][0-9].py"))


@pytest.mark.parametrize("script", PAPERS, ids=lambda script: script.stem)
def test_quick_size_gives_figures_and_claims(script, tmp_path, request):
    if script.stem.startswith(("color", "pragmatics")):
        request.getfixturevalue("survey")
    command = [sys.executable, script, "--quick", "--workers", "1", "--out", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert list(tmp_path.glob("*.png"))
    assert len((tmp_path / "claims.md").read_text().splitlines()) > 2
