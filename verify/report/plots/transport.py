"""Transport plans with their potentials, and the entropic plan as lambda grows."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Rectangle

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.numbers import exact
from verify.kernel.transport.model import Model, read_pairs, read_potentials
from verify.kernel.transport.scaled import Floats, Indices, Scaled
from verify.report.plots.chart import (
    BLUE,
    GRAY,
    INK,
    MAX_VECTOR_MARKS,
    ORANGE,
    RED,
    Chart,
    count_along,
    floats,
    logarithmic,
    short,
)
from verify.transport import Transport

_WRITTEN_SIDE = 7  # sources or targets up to which each cell is written out
_PIXELS = 200
_MAX_SEGMENTS = 20_000
_MAX_SWEPT_PAIRS = 2_500


@dataclass(frozen=True)
class _Plan:
    rows: Indices
    columns: Indices
    amounts: Numbers

    @classmethod
    def read(cls, plan: Fields, model: Model) -> "_Plan":
        rows, columns = read_pairs(plan, model)
        given = plan["amounts"]
        amounts = Numbers.read(given.fractions() if isinstance(given, Scaled) else given, "amounts")
        if "counts" not in plan:
            return cls(rows, columns, amounts)
        matrix = np.array(plan["counts"], dtype=float) * float(exact(plan["unit"]))
        matrix[rows, columns] = amounts.floats
        rows, columns = np.nonzero(matrix)
        return cls(rows, columns, Numbers(matrix[rows, columns]))


def charts(certificate: Certificate) -> Iterator[Chart]:
    problem, evidence = certificate.problem, certificate.evidence
    model = Model(problem)
    if certificate.kind == "transport.infeasible":
        caption = "The marked sources hold more than all the targets that they may use can take."
        yield Chart("No plan exists", caption, partial(_draw_obstacle, model, certificate.conclusion.facts))
        return
    if "plan" in problem:
        draw = partial(_draw_plan, model, _Plan.read(problem["plan"], model), None)
        yield Chart("The given plan", "The amount that it moves from each source to each target.", draw)
    if "plan" in evidence and "potentials" in evidence:
        yield from _solution_charts(certificate, model)
    if "epsilon" in problem and model.cost.floats.size <= _MAX_SWEPT_PAIRS:
        yield from entropic_charts(problem, float(1 / exact(problem["epsilon"])))


def _solution_charts(certificate: Certificate, model: Model) -> Iterator[Chart]:
    plan = _Plan.read(certificate.evidence["plan"], model)
    entropic = "entropic_potentials" in certificate.evidence
    potentials = read_potentials(
        certificate.evidence["entropic_potentials" if entropic else "potentials"], model
    )
    if entropic:
        title, rule = "The entropic plan", "Each amount is close to exp((u + v - cost)/epsilon)."
    elif "value" in certificate.conclusion.facts:
        title = "An optimal plan"
        rule = "On every pair u + v is at most the cost, and mass moves only where the two are equal."
    else:
        title, rule = "A feasible plan", "The plan and the potentials bound the least cost from either side."
    written = max(model.shape) <= _WRITTEN_SIDE
    caption = f"The amount moved on each pair, with the potentials u and v. {rule}"
    yield Chart(
        title + " and its potentials" * written, caption, partial(_draw_plan, model, plan, potentials)
    )
    if "x" in certificate.problem and Numbers.read(certificate.problem["x"], "x").shape[1] == 2:
        caption = "Each line is a move. Sources are circles and targets squares, colored by u and by -v."
        yield Chart("The moves in the plane", caption, partial(_draw_points, model, plan, potentials))
    elif not written:
        yield Chart("Potentials", rule, partial(_draw_potentials, potentials))


def _pair_axes(axes: Axes) -> None:
    axes.set(xlabel="target", ylabel="source")
    count_along(axes.xaxis)
    count_along(axes.yaxis)


def _draw_plan(model: Model, plan: _Plan, potentials: tuple[Scaled, Scaled] | None, axes: Axes) -> None:
    (m, n), amounts = model.shape, np.nan_to_num(floats(plan.amounts.floats))
    bins = min(m, _PIXELS), min(n, _PIXELS)
    matrix = np.histogram2d(
        plan.rows, plan.columns, bins, [(-0.5, m - 0.5), (-0.5, n - 0.5)], weights=amounts
    )[0]
    written = max(m, n) <= _WRITTEN_SIDE
    image = axes.imshow(
        matrix,
        cmap="Blues",
        vmin=0,
        vmax=(matrix.max() if matrix.max() > 0 else 1) * (2 if written else 1),  # pale under the writing
        aspect="auto",
        interpolation="nearest",
        extent=(-0.5, n - 0.5, m - 0.5, -0.5),
    )
    _pair_axes(axes)
    if not written:
        axes.figure.colorbar(image, label="amount" if bins == (m, n) else "amount in a block of pairs")
        return
    _write_cells(axes, model, plan)
    if potentials is not None:
        u, v = potentials
        axes.set_yticks(range(m), [f"{i}\nu = {short(u[i])}" for i in range(m)], fontsize=8.5)
        axes.set_xticks(range(n), [f"{j}\nv = {short(v[j])}" for j in range(n)], fontsize=min(8.5, 44 / n))


def _write_cells(axes: Axes, model: Model, plan: _Plan) -> None:
    size = min(11, 56 / max(model.shape))
    for (i, j), cost in np.ndenumerate(model.cost.floats):
        words = f"cost {cost:.3g}" if model.cost.allowed(np.array([i]), np.array([j]))[0] else "forbidden"
        axes.add_patch(Rectangle((j - 0.5, i - 0.5), 1, 1, fill=False, edgecolor="white", linewidth=2))
        axes.text(j, i + 0.3, words, ha="center", va="center", fontsize=size * 0.72, color="#47505e")
    for k, (i, j) in enumerate(zip(plan.rows, plan.columns, strict=True)):
        amount = plan.amounts[k]
        color = RED if amount < 0 else INK
        axes.text(
            j, i - 0.06, short(amount), ha="center", va="center", fontsize=size, weight="bold", color=color
        )


def _draw_potentials(potentials: tuple[Scaled, Scaled], axes: Axes) -> None:
    for side, name, color in zip(potentials, ("u, by source", "v, by target"), (BLUE, ORANGE), strict=True):
        heights = floats(side.fractions())
        axes.plot(heights, ".", color=color, label=name, rasterized=len(heights) > MAX_VECTOR_MARKS)
    axes.set(xlabel="source or target", ylabel="potential")
    count_along(axes.xaxis)
    axes.legend(loc="upper right")


def _draw_points(model: Model, plan: _Plan, potentials: tuple[Scaled, Scaled], axes: Axes) -> None:
    x, y = (Numbers.read(model.problem[name], name).floats for name in "xy")
    amounts = floats(plan.amounts.floats)
    largest = np.argsort(amounts)[-_MAX_SEGMENTS:]
    crowded, size = len(largest) > MAX_VECTOR_MARKS, min(90, 4_000 / max(model.shape))
    segments = np.stack([x[plan.rows[largest]], y[plan.columns[largest]]], axis=1)
    widths = amounts[largest] / amounts.max() * min(2.5, size / 10)
    axes.add_collection(LineCollection(list(segments), linewidths=widths, color=GRAY, rasterized=crowded))
    heights = floats(potentials[0].fractions()), -floats(potentials[1].fractions())
    scale = {"vmin": min(map(np.nanmin, heights)), "vmax": max(map(np.nanmax, heights)), "cmap": "viridis"}
    for points, height, marker, name in zip((x, y), heights, "os", ("source", "target"), strict=True):
        style: dict[str, Any] = {"marker": marker, "zorder": 2, "rasterized": crowded, **scale}
        dots = axes.scatter(points[:, 0], points[:, 1], size, height, **style)
        axes.plot([], [], marker, color=GRAY, label=name)
    axes.figure.colorbar(dots, label="u at a source, -v at a target")
    axes.set_aspect("equal", adjustable="datalim")
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.08), ncols=2)


def _draw_obstacle(model: Model, facts: Fields, axes: Axes) -> None:
    allowed = np.array([model.cost.allowed(source, slice(None)) for source in range(model.shape[0])])
    shades = np.where(allowed, np.uint8(1), np.uint8(0))
    shades[facts["sources"]] *= 2
    palette = np.array([(255, 255, 255), (207, 213, 221), (213, 94, 0)], dtype=np.uint8)
    axes.imshow(palette[shades], aspect="auto", interpolation="nearest")
    _pair_axes(axes)
    axes.set_yticks(facts["sources"], minor=True)
    axes.tick_params(axis="y", which="minor", color=RED, length=6)
    axes.set_xlabel(
        f"target\nWhite pairs are forbidden. The red sources have {short(facts['shortfall'])} too much."
    )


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
    sides = _entropy(model.a.floats()), _entropy(model.b.floats())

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
        least = float(exactly.value / model.mass)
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
