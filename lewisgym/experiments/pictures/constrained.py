"""Pictures of the constrained bandit."""

import numpy as np
from matplotlib.figure import Figure

from lewisgym.experiments.pictures.general import color_of
from lewisgym.experiments.results import Results
from lewisgym.plots import exploration, style

MOST_ROWS, MOST_ARMS, POINTS = 40, 100, 80


def stopping_times(results: Results) -> Figure | None:
    parts = [part for part in results.parts[:MOST_ROWS] if part.table["lower_bound"].notna().any()]
    tables = {part.title: part.table for part in parts}
    if not tables:
        return None
    figure, axes = style.panels(size=(6.5, 1.6 + 0.45 * len(tables)))
    exploration.stopping_times(tables, axes[0, 0], [color_of(part, row) for row, part in enumerate(parts)])
    return figure


def lower_bound(results: Results) -> Figure | None:
    """Draw the first run's bound against the mean of the arm that its best policy plays most."""
    part = results.parts[0]
    game = part.game.for_seed(next(iter(part.outcomes)))
    problem, means = game.problem, game.means
    if problem.n_arms > MOST_ARMS or not part.table["lower_bound"].iloc[0] > 0:
        return None
    margin = np.ptp(means) / 2
    low, high = (0.01, 0.99) if problem.bernoulli else (means.min() - margin, means.max() + margin)
    settings = {name: getattr(problem, name) for name in ("delta", "distribution", "sigma", "anytime")}
    figure, axes = style.panels()
    arm = int(game.policy.argmax())
    exploration.bound_against_mean(means, game.A, game.b, arm, np.linspace(low, high, POINTS), axes[0, 0], **settings)
    return figure


PICTURES = (stopping_times, lower_bound)
