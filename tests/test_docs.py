"""Each page's Python examples run, in order, in one namespace.

A comment on the line above a block changes that:

- `<!-- not run: the reason -->` leaves it out.
- `<!-- file: name.py -->` saves it under that name, for later blocks to import.
- `<!-- run -->` runs a block of `lewisgym` commands.
- `<!-- needs: survey -->` comes before the first block that needs the survey.
- `<!-- needs: ray -->` and `<!-- needs: tianshou -->` run it only where that library is installed.
"""

import functools
import importlib.util
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def name(page):
    return "index" if page == ROOT / "docs/README.md" else page.stem


def examples(page):
    blocks = BLOCK.findall(page.read_text())
    return [
        (note, code)
        for note, kind, code in blocks
        if note.startswith(("run", "file: ")) or (kind == "python" and "not run:" not in note)
    ]


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_examples_run(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    namespace = {"__name__": "__main__"}
    for note, code in examples(page):
        if note == "needs: survey":
            request.getfixturevalue("survey")
        if note.startswith("file: "):
            file = Path(note.removeprefix("file: "))
            file.write_text(code)
            # Other tests' modules may have the same name.
            sys.modules.pop(file.stem, None)
            request.addfinalizer(functools.partial(sys.modules.pop, file.stem, None))
            importlib.invalidate_caches()
        elif note == "run":
            for line in code.splitlines():
                subprocess.run([sys.executable, "-m", *shlex.split(line)], check=True)
        elif note not in ("needs: ray", "needs: tianshou") or importlib.util.find_spec(note.split()[1]):
            exec(compile(code, str(page), "exec"), namespace)


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """Yield the file and the anchor of each link within the project."""
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        yield (page.parent / target).resolve() if target else page, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_somewhere(page):
    assert [(file, at) for file, at in links(page) if not file.exists() or (at and at not in anchors(file))] == []


def test_the_index_leads_to_every_page():
    index = ROOT / "docs/README.md"
    assert set(PAGES) - {file for file, _ in links(index)} == {index, ROOT / "README.md"}
