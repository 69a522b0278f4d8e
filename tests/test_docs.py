"""Each page's Python examples run, in order, in one namespace.

A block is left out when the line above it is `<!-- not run: the reason -->`. A page that needs the
survey has `<!-- needs: survey -->` before the first block that does. One marked `<!-- needs: ray -->` runs
only where RLlib is installed.
"""

import importlib.util
import re
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(<!-- [^\n]* -->\n)?```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any("not run:" not in comment for comment, _ in BLOCK.findall(page.read_text()))],
    ids=lambda page: page.stem,
)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    namespace = {"__name__": "__main__"}
    ran = 0
    for comment, code in BLOCK.findall(page.read_text()):
        if "needs: survey" in comment:
            request.getfixturevalue("survey")
        if "needs: ray" in comment and not importlib.util.find_spec("ray"):
            continue
        if "not run:" not in comment:
            exec(compile(code, str(page), "exec"), namespace)
            ran += 1
    assert ran


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL))
    assert [target for target in targets if not (page.parent / target).exists()] == []
