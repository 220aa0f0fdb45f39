"""Features as a matrix, approximate values beside the true ones, and tilings."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.patches import Rectangle

from verify.features import AdaptiveTileCoding, TileCoding
from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Certificate
from verify.kernel.rows import Floats
from verify.report.plots.chart import BLUE, COLORS, INK, ORANGE, PLANE, Chart, count_along, floats
from verify.results import Result


def charts(result: Result) -> Iterator[Chart]:
    certificate = cast(Certificate, result.certificate)
    problem, facts = certificate.problem, certificate.conclusion.facts
    if "reports" not in problem:
        return
    if facts.keys() >= {"weights", "values"} and "true_values" in (at := problem["at"]):
        truth = Numbers.read(at["true_values"], "the true values").floats
        caption = "The values that the weights give, beside those that they approximate."
        yield Chart("The approximation", caption, partial(_draw_fit, floats(truth), floats(facts["values"])))
    elif "rank" in facts or problem["at"].keys() >= {"X", "V"}:
        yield _matrix_chart(problem["at"]["X"])


def _matrix_chart(features: Any) -> Chart:
    if isinstance(features, Mapping):
        matrix = np.zeros(features["shape"])
        places = tuple(np.array(features["positions"], dtype=np.int64))
        matrix[places] = Numbers.read(features["entries"], "features").floats
    else:
        matrix = Numbers.read(features, "features").floats
    return Chart(
        "The features",
        "A row for each state, and a column for each feature.",
        partial(_draw_matrix, floats(matrix)),
    )


def _draw_fit(truth: Floats, values: Floats, axes: Axes) -> None:
    axes.plot(truth, "o", color=BLUE, label="true")
    axes.plot(values, "x", color=ORANGE, markersize=8, markeredgewidth=2, label="approximate")
    axes.set(xlabel="state", ylabel="value")
    count_along(axes.xaxis)
    axes.legend()


def _draw_matrix(matrix: Floats, axes: Axes) -> None:
    reach = np.nanmax(abs(matrix)) or 1
    colors: dict[str, Any] = (
        {"cmap": "RdBu", "vmin": -reach} if (matrix < 0).any() else {"cmap": "Blues", "vmin": 0}
    )
    image = axes.imshow(matrix, vmax=reach, aspect="auto", interpolation="nearest", **colors)
    axes.figure.colorbar(image, label="value of the feature")
    axes.set(xlabel="feature", ylabel="state")
    count_along(axes.xaxis)
    count_along(axes.yaxis)


def tiles_of(coder: TileCoding, tiling: int) -> tuple[Floats, Floats]:
    """The edges of one tiling of a plane, along each axis."""
    shifts = tiling * np.array(coder.displacement) % coder.tilings / coder.tilings
    x, y = (coder.low[k] + (np.arange(coder.tiles[k] + 1) - shifts[k]) * coder.width[k] for k in (0, 1))
    return x, y


def draw_tilings(coder: TileCoding, state: tuple[float, float], axes: Axes) -> None:
    """Each tiling in its own color, with the tile that holds the state filled."""
    for tiling, color in zip(range(coder.tilings), COLORS, strict=False):
        x, y = tiles_of(coder, tiling)
        axes.vlines(x, y[0], y[-1], color=color, linewidth=0.9, label=f"tiling {tiling}")
        axes.hlines(y, x[0], x[-1], color=color, linewidth=0.9)
        corner = x[x <= state[0]][-1], y[y <= state[1]][-1]
        axes.add_patch(Rectangle(corner, *coder.width, color=color, alpha=0.25))
    box = Rectangle(tuple(coder.low), *(coder.high - coder.low), fill=False, color=INK, lw=2, label="states")
    axes.add_patch(box)
    axes.plot(*state, "o", color=INK, label="one state")
    axes.set(**PLANE)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def draw_adaptive(coder: AdaptiveTileCoding, states: Floats, targets: Floats, axes: Axes) -> None:
    """Each tile, colored by the mean of its targets."""
    tiles = coder.active(states).ravel()
    means = np.bincount(tiles, targets, coder.size) / np.bincount(tiles, minlength=coder.size)
    cells = [Rectangle(tuple(low), *(high - low)) for low, high in zip(coder.lower, coder.upper, strict=True)]
    patches = PatchCollection(cells, array=means, cmap="viridis", edgecolor="white", linewidth=0.6)
    axes.add_collection(patches)
    axes.figure.colorbar(patches, label="fitted value")
    axes.margins(0)
    axes.autoscale_view()
    axes.set(aspect="equal", **PLANE)
