"""Carlsson and Dubhashi (2022): Pragmatic reasoning in structured signaling games."""

import numpy as np
import pandas as pd
from paper import Paper, difference, mean

import lewisgym
from lewisgym import metrics, plots
from lewisgym.baselines import rsa
from lewisgym.baselines.systems import plane_position
from lewisgym.experiments.pictures.reference import by_depth
from lewisgym.plots import style

ALPHA = 5
paper = Paper(__file__, __doc__)

# The survey's languages as lexicons, with the whole chart as the context.
color = lewisgym.game("Color-v0")
curve = metrics.curve_of(color)
lexicons = [language.speaker for language in lewisgym.datasets.load_wcs().values()][: paper.size(10, 110)]
reasoning = {
    "as surveyed": (None, 0),
    "RSA, depth 1": (None, 1),
    "sRSA, depth 1": (color.payoff, 1),
    "sRSA, depth 2": (color.payoff, 2),
    "sRSA, depth 5": (color.payoff, 5),
}
humans = {}
figure, axes = style.panels()
ax = plots.ib_limit(curve, axes[0, 0], up_to=5)
for index, (name, (similarity, depth)) in enumerate(reasoning.items()):
    speakers = [rsa(lexicon, similarity, ALPHA, depth)[0] for lexicon in lexicons]
    humans[name] = table = pd.DataFrame([plane_position(color, speaker) for speaker in speakers], dtype=float)
    table["gap"] = np.interp(table.complexity, curve.complexity, curve.accuracy) - table.accuracy
    plots.systems_on_plane(table, ax, name, color=style.color(index), s=12)
style.legend(ax, loc="lower right")
paper.save("pragmatics_humans", figure)

surveyed = humans["as surveyed"]
for name, table in list(humans.items())[1:]:
    closer = mean(surveyed.gap - table.gap)
    paper.claim(
        f"Human lexicons under {name} are {'nearer to' if name.startswith('s') else 'further from'} the IB limit",
        f"complexity {surveyed.complexity.mean():.2f} to {table.complexity.mean():.2f}; "
        f"accuracy {surveyed.accuracy.mean():.2f} to {table.accuracy.mean():.2f}; "
        f"gap {surveyed.gap.mean():.2f} to {mean(table.gap):.2f}",
        closer.low > 0 if name.startswith("s") else closer.high < 0,
    )

# Lexicons that are learned through the recursion.
size = {"seeds": paper.size(1, 32), "agent_kwargs": {"steps": paper.size(10, 2000)}}
depths = paper.size([0, 1, 2], [0, 1, 2, 3, 4, 5])
learned = paper.run("srsa", "Reference-v0", "pragmatic", sweep={"depth": depths}, **size)
plain = paper.run("rsa", "Reference-v0", "pragmatic", sweep={"structured": [False], "depth": [1]}, **size)
tables = {depth: learned.select(depth=depth).table for depth in depths}
paper.save("pragmatics_depth", by_depth(learned))

for name, table in {**{f"sRSA, depth {d}": table for d, table in tables.items()}, "RSA, depth 1": plain.table}.items():
    reward = mean(table.reward)
    paper.claim(
        f"Agents learn (reward over 0.6; chance is 0.2): {name}",
        f"reward {reward}; complexity {mean(table.complexity):.2f}; accuracy {mean(table.accuracy):.2f}; "
        f"lexicon {mean(table.lexicon_complexity):.2f}",
        reward.low > 0.6,
    )

deepest = depths[-1]
for measure, subject, sign in (
    ("complexity", "Agents' complexity rises", 1),
    ("accuracy", "Agents' accuracy rises", 1),
    ("lexicon_complexity", "Lexicons' complexity falls", -1),
):
    for start, end in ((0, deepest), (1, deepest)):
        change = difference(tables[end][measure], tables[start][measure])
        paper.claim(
            f"{subject} from depth {start} to {end}", f"{change:+.2f}", min(sign * change.low, sign * change.high) > 0
        )

early = [learned.select(depth=depth).curves.groupby("seed").reward.nth(2) for depth in (1, 0)]
lead = difference(*early)
paper.claim("Depth 1 learns faster than depth 0", f"lead in reward an eighth of the way through {lead}", lead.low > 0)
worse = difference(plain.table.epsilon, tables[1].epsilon)
paper.claim("Learned sRSA agents are more efficient than RSA agents", f"epsilon lower by {worse}", worse.low > 0)
