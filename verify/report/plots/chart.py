"""A chart, and how charts become image files. Nothing here touches pyplot or the user's own style."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from verify.kernel.errors import InputError
from verify.kernel.numbers import brief, nearest_float

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette, which stays distinct with color blindness.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7"
INK, GRAY, PALE = "#1c2430", "#7b8594", "#cfd5dd"
COLORS = (BLUE, ORANGE, GREEN, PURPLE, RED, GRAY)

WIDTH, HEIGHT = 5.2, 3.9  # inches
LARGEST = 1e300  # An axis overflows near the largest float.
MAX_VECTOR_MARKS = 2_000  # more than this are drawn as pixels, to keep a file small

_STYLE = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "axes.titleweight": "bold",
    "legend.fontsize": 8.5,
    "legend.framealpha": 0.85,
    "legend.edgecolor": PALE,
    "svg.hashsalt": "verify",  # so that the same chart gives the same bytes
    "text.parse_math": False,  # a name with dollar signs stays text
    "axes.formatter.use_mathtext": False,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
FORMATS = tuple(sorted(_UNDATED))


@dataclass(frozen=True)
class Chart:
    """`searches` marks one that runs solvers or iterations of its own, beyond reading the certificate."""

    title: str
    caption: str
    draw: Callable[["Axes"], None]
    searches: bool = False


def render(charts: Sequence[Chart], format: str, dpi: int = 150) -> bytes:
    """One image, with the charts two to a row."""
    from matplotlib import style
    from matplotlib.figure import Figure
    from matplotlib.layout_engine import ConstrainedLayoutEngine

    columns, rows = min(len(charts), 2), math.ceil(len(charts) / 2)
    image = io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", UserWarning)  # a glyph that the font lacks, or an empty axis
        figure = Figure(
            (WIDTH * columns, HEIGHT * rows), layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.1)
        )
        try:
            for panel, chart in zip(
                figure.subfigures(rows, columns, squeeze=False).flat, charts, strict=False
            ):
                axes = panel.add_subplot()
                axes.set_title(chart.title)
                chart.draw(axes)
            figure.savefig(image, format=format, dpi=dpi, metadata=_UNDATED[format])
        except (ArithmeticError, ValueError) as error:
            raise InputError(f"these numbers cannot be drawn ({error})") from error
    return image.getvalue()


def floats(numbers: Any) -> Any:
    """Exact numbers as a float array, with NaN, which is not drawn, for any beyond the range of an axis."""
    array = np.asarray(numbers)
    if array.dtype == object:
        array = np.frompyfunc(nearest_float, 1, 1)(array)
    array = np.asarray(array, dtype=float)
    return np.where(abs(array) < LARGEST, array, np.nan)


def short(number: Fraction | float) -> str:
    """A number in a few characters: exact if it fits, and otherwise marked as rounded."""
    return f"{number:.3g}" if isinstance(number, float) else brief(number, 3)


def label(name: str, width: int = 12) -> str:
    """A user's name on one short line."""
    line = "".join(c if c.isprintable() else " " for c in name)
    return line if len(line) <= width else line[: width - 1] + "…"


def count_along(axis: Any) -> None:
    """Ticks at whole numbers only."""
    from matplotlib.ticker import MaxNLocator

    axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def logarithmic(axes: "Axes", which: str) -> None:
    """Log scales on "x", "y" or both, labeled in plain text."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")
