import re
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd

ROOT = Path(__file__).parents[1]
TABLES = {"a row of GAMES": "GAMES = {\n", "a row of AGENTS": "AGENTS = (\n"}


def test_the_worked_example_adds_a_game_and_an_agent(tmp_path):
    page = (ROOT / "docs/contributing.md").read_text()
    shutil.copytree(ROOT / "lewisgym", tmp_path / "lewisgym", ignore=shutil.ignore_patterns("__pycache__"))
    registry = tmp_path / "lewisgym/registry.py"
    for place, code in re.findall(r"<!-- not run: (.*?) -->\n```python\n(.*?)```", page, re.DOTALL):
        if place in TABLES:
            registry.write_text(registry.read_text().replace(TABLES[place], TABLES[place] + code))
        else:
            (tmp_path / place.removeprefix("the file ")).write_text(code)
    (command,) = re.findall(r"^lewisgym run .*", page, re.MULTILINE)
    subprocess.run([sys.executable, "-m", *command.split()], cwd=tmp_path, check=True)
    table = pd.read_csv(tmp_path / "runs/hours/metrics.csv")
    assert (table.terms == 4).all() and (table.reward > 0.89).all()
