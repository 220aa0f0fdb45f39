"""Transport plans with their potentials, and the entropic plan as lambda grows."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from verify.coupling.model import Model
from verify.files.headings import Names
from verify.kernel.certificate import Fields
from verify.kernel.rows import Floats
from verify.report.plots.chart import (
    BLUE,
    GRAY,
    INK,
    MAX_VECTOR_MARKS,
    ORANGE,
    PLANE,
    RED,
    Chart,
    floats,
    logarithmic,
    name_along,
    roomiest,
)
from verify.report.plots.lettering import labels, numerals
from verify.report.plots.read_transport import Plan, Potentials, Shipment, Solution, shipment_of
from verify.results import Result
from verify.transport import Transport

_WRITTEN_SIDE = 7  # sources or targets up to which each cell is written out
_SMALLEST_FONT = 6
_NAMED_POINTS = 24
_PIXELS = 200
_MAX_SEGMENTS = 20_000
_MAX_SWEPT_PAIRS = 2_500

# The title of each nature of solution, and what its potentials show.
_SOLUTIONS = {
    "optimal": (
        "An optimal plan",
        "On every pair u + v is at most the cost, and mass moves only where the two are equal.",
    ),
    "partial": (
        "An optimal partial plan",
        "On every pair u + v + price is at most the cost, and mass moves only where the two are equal.",
    ),
    "feasible": ("A feasible plan", "The plan and the potentials bound the least cost from either side."),
    "entropic": ("The entropic plan", "Each amount is close to exp((u + v - cost)/epsilon)."),
}


def charts(result: Result) -> Iterator[Chart]:
    if (shipment := shipment_of(result)) is None:
        return
    if result.facts.get("shortfall") is not None:
        caption = "The red sources hold more than all the targets that they may use can take."
        yield Chart("No plan exists", caption, partial(_draw_obstacle, shipment, result.facts))
        return
    if shipment.given is not None:
        draw = partial(_draw_plan, shipment, shipment.given, None)
        yield Chart("The given plan", _cells(shipment.model, shipment.given), draw)
    if shipment.solution is not None:
        yield from _solution_charts(shipment, shipment.solution)
    if shipment.epsilon is not None and shipment.model.cost.floats.size <= _MAX_SWEPT_PAIRS:
        yield from entropic_charts(shipment.model.problem, float(1 / shipment.epsilon))


def _costs(model: Model) -> dict[tuple[int, ...], Fraction]:
    """Of the pairs that are not forbidden."""
    pairs = np.nonzero(model.cost.allowed(slice(None), slice(None)))
    return dict(zip(zip(*pairs, strict=True), model.cost.exact(*pairs).fractions(), strict=True))


def _is_written(model: Model, plan: Plan) -> bool:
    """Whether the cells are few enough, and their numbers short enough, to be read."""
    if max(model.shape) > _WRITTEN_SIDE:
        return False
    texts = [*numerals(_costs(model).values()).values(), *numerals(plan.amounts.fractions()).values()]
    return _size(texts, model.shape[1], 12) >= _SMALLEST_FONT


def _cells(model: Model, plan: Plan) -> str:
    if _is_written(model, plan):
        return "Each cell has the amount moved on its pair, if any, in bold, above the cost of a unit."
    pairs = "pair" if max(model.shape) <= _PIXELS else "block of pairs"
    return f"The darker a {pairs}, the more is moved there."


def _solution_charts(shipment: Shipment, solution: Solution) -> Iterator[Chart]:
    (title, rule), plan, potentials = _SOLUTIONS[solution.nature], solution.plan, solution.potentials
    written, points = _is_written(shipment.model, plan), shipment.points
    caption = _cells(shipment.model, plan) + f" The potentials u and v are in the margins. {rule}" * written
    yield Chart(
        title + " and its potentials" * written, caption, partial(_draw_plan, shipment, plan, potentials)
    )
    if points is not None and points[0].shape[1] == 2:
        which = "a move" if len(plan.rows) <= _MAX_SEGMENTS else f"one of the {_MAX_SEGMENTS:,} largest moves"
        caption = f"Each line is {which}. Sources are circles and targets squares, colored by u and by -v."
        yield Chart("The moves in the plane", caption, partial(_draw_points, shipment, points, solution))
    elif not written:
        caption = f"The potential u of each source, and v of each target. {rule}"
        yield Chart("Potentials", caption, partial(_draw_potentials, shipment, potentials))


def _pair_axes(axes: Axes, shipment: Shipment) -> None:
    axes.set(xlabel="target", ylabel="source")
    name_along(axes.yaxis, shipment.names[0])
    name_along(axes.xaxis, shipment.names[1])


def _draw_plan(shipment: Shipment, plan: Plan, potentials: Potentials | None, axes: Axes) -> None:
    (m, n), amounts = shipment.model.shape, np.nan_to_num(floats(plan.amounts.floats))
    bins, written = (min(m, _PIXELS), min(n, _PIXELS)), _is_written(shipment.model, plan)
    matrix = np.histogram2d(
        plan.rows, plan.columns, bins, [(-0.5, m - 0.5), (-0.5, n - 0.5)], weights=amounts
    )[0]
    image = axes.imshow(
        matrix,
        cmap="Blues",
        vmin=0,
        vmax=(matrix.max() if matrix.max() > 0 else 1) * (2 if written else 1),  # pale under the writing
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, n - 0.5, m - 0.5, -0.5),
    )
    _pair_axes(axes, shipment)
    if not written:
        axes.figure.colorbar(image, label="amount" if bins == (m, n) else "amount in a block of pairs")
        return
    _write_cells(axes, shipment.model, plan)
    if potentials is not None:
        _write_potentials(axes, potentials)


def _size(texts: Iterable[str], columns: int, most: float) -> float:
    """Of a font in which each text fits a column."""
    return min(most, 330 / columns / max(map(len, texts), default=1))


def _write_cells(axes: Axes, model: Model, plan: Plan) -> None:
    (m, n), center = model.shape, {"ha": "center", "va": "center"}
    spelled = numerals((costs := _costs(model)).values())
    word = "cost " * (_size((f"cost {text}" for text in spelled.values()), n, 12) >= _SMALLEST_FONT)
    words = {pair: word + spelled[costs[pair]] if pair in costs else "forbidden" for pair in np.ndindex(m, n)}
    style: dict[str, Any] = {"size": _size(words.values(), n, min(8.5, 44 / m)), "color": "#47505e", **center}
    for (i, j), cell in words.items():
        axes.add_patch(Rectangle((j - 0.5, i - 0.5), 1, 1, fill=False, edgecolor="white", linewidth=2))
        axes.text(j, i + 0.27, cell, **style)
    amounts: list[Fraction] = plan.amounts.fractions()
    spelled = numerals(amounts)
    style = {"size": 0.9 * _size(spelled.values(), n, min(12, 62 / m)), "weight": "bold", **center}
    for i, j, amount in zip(plan.rows, plan.columns, amounts, strict=True):
        axes.text(j, i - 0.1, spelled[amount], color=RED if amount < 0 else INK, **style)


def _write_potentials(axes: Axes, potentials: Potentials) -> None:
    """On the right and on top, across from the names."""
    (u, v), spelled = potentials, numerals([*potentials[0], *potentials[1]])
    right, top = axes.secondary_yaxis("right"), axes.secondary_xaxis("top")
    right.set_yticks(range(len(u)), [spelled[x] for x in u], size=8.5)
    top.set_xticks(
        range(len(v)), [spelled[x] for x in v], size=_size(map(spelled.__getitem__, v), len(v), 8.5)
    )
    right.set_ylabel("potential u")
    top.set_xlabel("potential v")


def _draw_potentials(shipment: Shipment, potentials: Potentials, axes: Axes) -> None:
    """The sources, and then the targets."""
    (m, n), (sources, targets) = shipment.model.shape, shipment.names
    named = bool(sources or targets)
    sides = zip(potentials, ("u, by source", "v, by target"), (BLUE, ORANGE), (0, m * named), strict=True)
    for side, name, color, first in sides:
        places, crowded = first + np.arange(len(side)), len(side) > MAX_VECTOR_MARKS
        axes.plot(places, floats(side), ".", color=color, label=name, rasterized=crowded)
    axes.set(xlabel="source or target", ylabel="potential")
    name_along(axes.xaxis, [*map(str, sources or range(m)), *map(str, targets or range(n))] if named else ())
    axes.legend(loc="best" if m + n <= MAX_VECTOR_MARKS else "upper right")


def _draw_points(shipment: Shipment, points: tuple[Floats, Floats], solution: Solution, axes: Axes) -> None:
    (x, y), plan, (u, v) = points, solution.plan, solution.potentials
    amounts = floats(plan.amounts.floats)
    largest = np.argsort(amounts)[-_MAX_SEGMENTS:]
    crowded, size = len(largest) > MAX_VECTOR_MARKS, min(90, 4_000 / max(len(x), len(y)))
    segments = np.stack([x[plan.rows[largest]], y[plan.columns[largest]]], axis=1)
    widths = amounts[largest] / amounts.max() * min(2.5, size / 10)
    axes.add_collection(LineCollection(list(segments), linewidths=widths, color=GRAY, rasterized=crowded))
    heights = floats(u), -floats(v)
    scale = {"vmin": min(map(np.nanmin, heights)), "vmax": max(map(np.nanmax, heights)), "cmap": "viridis"}
    for cloud, height, marker, role in zip(points, heights, "os", ("source", "target"), strict=True):
        style: dict[str, Any] = {"marker": marker, "zorder": 2, "rasterized": crowded, **scale}
        dots = axes.scatter(cloud[:, 0], cloud[:, 1], size, height, **style)
        axes.plot([], [], marker, color=GRAY, label=role)
    if len(x) + len(y) <= _NAMED_POINTS:
        _name_points(axes, points, shipment.names)
    axes.figure.colorbar(dots, label="u at a source, -v at a target")
    axes.set(aspect="equal", adjustable="datalim", **PLANE)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)


def _name_points(axes: Axes, points: tuple[Floats, Floats], names: tuple[Names, Names]) -> None:
    taken = list(np.concatenate(points))
    span = np.ptp(taken, axis=0).max() or 1
    sides = span * np.array([(0, 0.06), (0, -0.06), (0.15, 0), (-0.15, 0), (0, 0.12), (0, -0.12)])
    for cloud, own in zip(points, names, strict=True):
        for name, point in zip(labels(own, 12), cloud, strict=False):
            taken.append(place := roomiest(point + sides, taken, (0.14 * span, 0.05 * span)))
            axes.text(place[0], place[1], name, ha="center", va="center", size=7)
    axes.update_datalim(taken)


def _draw_obstacle(shipment: Shipment, facts: Fields, axes: Axes) -> None:
    shades = shipment.model.cost.allowed(slice(None), slice(None)).astype(np.uint8)
    shades[facts["sources"]] *= 2
    palette = np.array([(255, 255, 255), (207, 213, 221), (213, 94, 0)], dtype=np.uint8)
    axes.imshow(palette[shades], aspect="auto", interpolation="nearest")
    _pair_axes(axes, shipment)
    axes.plot([-0.5] * len(facts["sources"]), facts["sources"], ">", color=RED, clip_on=False, zorder=3)
    [shortfall] = numerals([facts["shortfall"]]).values()
    axes.set_xlabel(f"target\nWhite pairs are forbidden.\nThe red sources have {shortfall} too much.")


def _entropy(amounts: Floats) -> float:
    shares = amounts[amounts > 0] / amounts.sum()
    return float(-(shares * np.log(shares)).sum())


def entropic_path(problem: Fields, including: float | None = None) -> tuple[Floats, Floats, Floats]:
    """Values of lambda = 1/epsilon, with the entropy and the cost of each entropic plan per unit of mass."""
    cost = Model(problem).cost.floats
    finite = np.isfinite(cost)
    transport = Transport(problem["a"], problem["b"], cost, normalize=True)
    lambdas = np.geomspace(0.1, 300, 28) / (np.ptp(cost[finite]) or 1)
    lambdas = np.unique([*lambdas, *([including] if including else [])])
    plans = [transport.entropic_plan(1 / value) for value in lambdas]
    costs = [plan[finite] @ cost[finite] / plan.sum() for plan in plans]
    return lambdas, np.array([_entropy(plan) for plan in plans]), np.array(costs)


def entropic_charts(problem: Fields, chosen: float | None = None) -> Iterator[Chart]:
    """The entropy and the cost against lambda, marking the `chosen` one."""
    model, path = Model(problem), cache(partial(entropic_path, problem, chosen))
    sides = _entropy(model.a.floats), _entropy(model.b.floats)

    def finish(axes: Axes, quantity: str) -> None:
        if chosen:
            axes.axvline(chosen, color=ORANGE, linewidth=1, label="this λ")
        axes.set(xlabel="λ = 1/ε", ylabel=quantity)
        logarithmic(axes, "x")
        axes.legend()

    def draw_entropy(axes: Axes) -> None:
        lambdas, entropies, _ = path()
        axes.axhline(sum(sides), color=INK, linewidth=1, linestyle="--", label="h(a) + h(b), the most")
        axes.plot(lambdas, entropies, color=BLUE, marker=".", label="entropic plan")
        axes.axhline(max(sides), color=GRAY, linewidth=1, linestyle=":", label="max(h(a), h(b)), a floor")
        finish(axes, "entropy of the plan")

    def draw_cost(axes: Axes) -> None:
        lambdas, _, costs = path()
        exactly = Transport(problem["a"], problem["b"], model.cost.floats, normalize=True).solve("pivots")
        least = float(exactly.facts["value"] / model.mass)
        axes.plot(lambdas, costs, color=BLUE, marker=".", label="entropic plan")
        axes.axhline(least, color=INK, linewidth=1, linestyle="--", label="least cost")
        axes.margins(y=0.15)
        axes.set_ylim(*axes.get_ylim())
        bound = least + min(sides) / lambdas
        axes.fill_between(lambdas, least, bound, color=BLUE, alpha=0.15, label="within min(h(a), h(b))/λ")
        finish(axes, "cost per unit of mass")

    caption = "Sinkhorn's plans, in floats and per unit of mass. "
    yield Chart("Entropy against λ", caption + "The entropy never rises with λ.", draw_entropy, True)
    yield Chart("Cost against λ", caption + "The cost falls to the least cost.", draw_cost, True)
