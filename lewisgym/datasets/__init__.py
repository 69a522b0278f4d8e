"""Other people's data and users' files, read into arrays."""

from lewisgym import registry
from lewisgym.datasets.chart import Chart, munsell_chart
from lewisgym.datasets.comparisons import read_comparisons
from lewisgym.datasets.domains import load_demonstratives, load_kinship
from lewisgym.datasets.features import read_features
from lewisgym.datasets.languages import Language
from lewisgym.datasets.numerals import human_numerals
from lewisgym.datasets.order import from_chip_order, in_chart_order
from lewisgym.datasets.recursive_numerals import load_recursive_numerals
from lewisgym.datasets.responses import read_responses
from lewisgym.datasets.wcs import chip_numbers, least_informative_prior, load_wcs

__getattr__ = registry.on_first_use(__name__, {"embed_pictures": "embeddings"})  # It loads torch.

__all__ = [
    "Chart",
    "Language",
    "chip_numbers",
    "from_chip_order",
    "human_numerals",
    "in_chart_order",
    "least_informative_prior",
    "load_demonstratives",
    "load_kinship",
    "load_recursive_numerals",
    "load_wcs",
    "munsell_chart",
    "read_comparisons",
    "read_features",
    "read_responses",
]
