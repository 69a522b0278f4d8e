"""Pictures for the naming games. They read only what the runs stored, since a graph may not be rebuildable."""

from matplotlib.figure import Figure

from lewisgym.experiments.pictures.general import color_of, examples
from lewisgym.experiments.results import Results
from lewisgym.plots import population, style

MOST_AGENTS = 10


def convergence(results: Results) -> Figure:
    """Draw the share of runs converged against time, beside the measures that were followed."""
    measures = results.parts[0].curves.columns[2:]
    figure, (axes,) = style.panels(1, 1 + len(measures), (4.2, 3.3))
    for index, part in enumerate(results.parts):
        end, color = part.curves.step.max(), color_of(part, index)
        population.share_converged(part.table.converged_at, end, axes[0], part.title, color=color)
        for ax, measure in zip(axes[1:], measures, strict=True):
            population.over_time(part.curves, measure, ax, color=color)
            ax.set_title("Median and quartiles over seeds", fontsize="medium")
    style.legend_beside(figure)
    return figure


def lexicons(results: Results) -> Figure | None:
    """Draw how the first agents of the first runs speak at the end."""
    if "success" not in results.parts[0].table:
        return None
    shown = examples(results)[:3]
    figure, axes = style.panels(len(shown), 1, (8, 1.5))
    for ax, (part, row, title) in zip(axes.flat, shown, strict=True):
        speakers = part.systems["speaker"][row, :MOST_AGENTS]
        population.population_lexicons(speakers, ax).set_title(title, fontsize="small")
    figure.colorbar(axes.flat[0].images[0], ax=axes, label="P(signal | meaning)")
    return figure


PICTURES = (convergence, lexicons)
