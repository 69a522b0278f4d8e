"""Pictures of ordering from comparisons."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from lewisgym.experiments.pictures.general import learning_curves
from lewisgym.experiments.results import Results


def errors(results: Results) -> Figure | None:
    """Draw each error against the comparisons, on a logarithmic axis where it falls by a factor of ten."""
    figure = learning_curves(results)
    if figure is None:
        return None
    for ax in figure.axes:
        if 0 < 10 * ax.dataLim.ymin < ax.dataLim.ymax:
            ax.set_yscale("log")
            ax.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
            ax.yaxis.set_major_formatter("{x:g}")
    return figure


PICTURES = (errors,)
