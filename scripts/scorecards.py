"""Print the baselines' scorecards as the tables of docs/benchmarks.md.

python scripts/scorecards.py [SUITE or FOLDER ...]
"""

import sys

import lewisgym
from lewisgym.experiments.scorecard import BEST
from lewisgym.experiments.scorecard_text import scorecard_cells
from lewisgym.experiments.suites import SUITES


def row(cells):
    return "| " + " | ".join(cells) + " |"


def text(cell, with_interval):
    score, interval, *rest = [*cell.split("\n"), ""]
    raw = f" ({rest[0].split()[-1]})" if rest and rest[0] else ""
    return score + f" {interval}" * with_interval + raw


for name in sys.argv[1:] or SUITES:
    table = scorecard_cells(lewisgym.bench("random", name) if name in SUITES else lewisgym.load(name))
    print(name, "", row(["Agent", *table.columns]), row(["---"] * (1 + table.shape[1])), sep="\n")
    for agent in [*table.index.drop("random"), "random"]:
        label = agent if agent == BEST else f"`{agent}`".replace(" †`", "` †")
        print(row([label, *(text(cell, agent == BEST) for cell in table.loc[agent])]))
    print()
