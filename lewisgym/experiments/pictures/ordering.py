"""Pictures of ordering from comparisons."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from lewisgym.experiments.pictures.general import learning_curves
from lewisgym.experiments.results import Results
from lewisgym.plots import style


def errors(results: Results) -> Figure | None:
    """Each error against the comparisons, on a logarithmic axis where it falls by a factor of ten."""
    figure = learning_curves(results)
    if figure is None:
        return None
    for ax in figure.axes:
        if legend := ax.get_legend():
            legend.remove()
        if 0 < 10 * ax.dataLim.ymin < ax.dataLim.ymax:
            ax.set_yscale("log")
            ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            ax.yaxis.set_major_formatter("{x:g}")
    figure.set_figwidth(figure.get_figwidth() + 1.5)
    style.legend(figure.axes[-1], loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


PICTURES = (errors,)
