"""The mean-variance frontier of each class of policy, and a policy's returns."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes

from verify.episodic import Episodic
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.errors import LimitError
from verify.kernel.numbers import exact
from verify.kernel.rows import Floats
from verify.kernel.variance.policy import class_name
from verify.report.plots.chart import (
    BLUE,
    GRAY,
    GREEN,
    MAX_VECTOR_MARKS,
    ORANGE,
    PURPLE,
    RED,
    Chart,
    floats,
)
from verify.report.plots.graph import LABELED_MOVES, graph_chart, size_of
from verify.report.plots.lettering import numerals
from verify.results import Result

Class = tuple[str, bool]

# Wider classes come first and have larger marks, so that a point which several reach shows them all.
_STYLES: dict[Class, dict[str, Any]] = {
    ("reward-aware", True): {"color": GREEN, "linewidth": 3.5, "alpha": 0.6},
    ("markov", True): {"color": BLUE, "linewidth": 1.3},
    ("history", False): {"color": PURPLE, "marker": "s", "markersize": 11, "fillstyle": "none"},
    ("reward-aware", False): {"color": ORANGE, "marker": "D", "markersize": 6.5},
    ("markov", False): {"color": BLUE, "marker": "o", "markersize": 4},
}
_SECONDS_A_CLASS, _SECONDS_ALONE = 0.5, 2
_MAX_COMPARED_MOVES = 3_000  # transitions times the horizon


def charts(result: Result) -> Iterator[Chart]:
    certificate = cast(Certificate, result.certificate)
    problem, facts = certificate.problem, certificate.conclusion.facts
    model = Episodic.over(problem)
    if facts.get("distribution"):
        caption = "The probability of each return under the policy."
        yield Chart("The return", caption, partial(_draw_returns, facts["distribution"]))
    else:
        yield frontier_chart(model, certificate)
    if size_of(model) <= LABELED_MOVES:
        yield graph_chart(model, facts.get("policy"), f"The MDP, with horizon {model.horizon}")


def frontier_chart(model: Episodic, certificate: Certificate | None = None) -> Chart:
    whose = "each class of policy" if _is_small(model) else "one class of policy"
    caption = (
        f"What {whose} can reach: efficient points for a deterministic class, and the least "
        "variance at each mean for a randomized one. The kernel has checked each frontier. One marked "
        '"partial" has only the policies that a brief search found.'
    )
    return Chart("Mean against variance", caption, partial(_draw_frontiers, model, certificate), True)


def _is_small(model: Episodic) -> bool:
    return size_of(model) * model.horizon <= _MAX_COMPARED_MOVES


@lru_cache(maxsize=64)
def _frontier(model: Episodic, sees: str, randomized: bool, seconds: float) -> Fields:
    from verify.variance import MeanVariance

    try:
        return MeanVariance.of(model).frontier(sees, randomized=randomized, timeout=seconds).facts
    except LimitError:
        return {}


def frontiers(model: Episodic, certificate: Certificate | None) -> dict[Class, Fields]:
    """The facts of each class's frontier if the model is small, and otherwise of the class asked about."""
    found: dict[Class, Fields] = {}
    asked = ("markov", False)
    if certificate is not None and "policies" in certificate.problem:
        sees, randomized = certificate.problem["policies"], certificate.problem["randomized"]
        asked = (
            "reward-aware" if randomized and sees == "history" else sees,
            randomized,
        )  # The two are alike.
        if certificate.kind == "variance.frontier":
            found[asked] = certificate.conclusion.facts
    small = _is_small(model)
    seconds = _SECONDS_A_CLASS if small else _SECONDS_ALONE
    found |= {
        kind: _frontier(model, *kind, seconds)
        for kind in (_STYLES if small else [asked])
        if kind not in found
    }
    return {kind: found[kind] for kind in _STYLES if found.get(kind, {}).get("points")}


def arcs(corners: Floats) -> Floats:
    """Points along a curve on which E W^2 is linear in the mean between corners."""
    s = np.linspace(0, 1, max(2, 200 // len(corners)))
    pieces = [
        np.column_stack([m + s * (n - m), (1 - s) * u + s * v + s * (1 - s) * (n - m) ** 2])
        for (m, u), (n, v) in pairwise(corners)
    ]
    return np.concatenate(pieces)


def _draw_frontiers(model: Episodic, certificate: Certificate | None, axes: Axes) -> None:
    for (sees, randomized), facts in frontiers(model, certificate).items():
        points, style = floats(facts["points"]), dict(_STYLES[sees, randomized])
        name = class_name(sees, randomized) + " or history" * (randomized and sees != "markov")
        if facts["curved"]:
            points = arcs(points)
        else:
            style |= {"linestyle": "", "marker": style.get("marker", "+"), "markeredgewidth": 1.2}
        axes.plot(*points.T, label=name + ", partial" * (not facts["exact"]), **style)
    if certificate is not None:
        _draw_question(axes, certificate.problem, certificate.conclusion.facts)
    axes.set(xlabel="mean of the return", ylabel="variance of the return")
    axes.legend(loc="upper center", bbox_to_anchor=(0.45, -0.17), ncols=2, fontsize=7.5, columnspacing=1)


def _draw_question(axes: Axes, problem: Fields, facts: Fields) -> None:
    mean, cap = (None if problem.get(x) is None else floats(exact(problem[x])) for x in ("mean", "variance"))
    reached = facts["bounds"][1] if facts.get("bounds") else facts.get("variance")
    if reached is not None:
        point = floats([facts["mean"], reached])
        axes.plot(
            *point, "*", color=RED, markersize=12, markeredgecolor="white", label="this result's policy"
        )
    if facts.get("bounds") and facts["value"] is None:
        axes.axhline(
            floats(facts["bounds"][0]), color=RED, linewidth=1, label="floor under the least variance"
        )
    if facts.get("totals"):
        totals = floats(facts["totals"])
        axes.plot(totals, 0 * totals, "*", color=RED, markersize=10, label="returns that can be forced")
    if mean is not None:
        axes.axvline(
            mean, color=GRAY, linewidth=1, linestyle=":", label=None if cap is not None else "least mean"
        )
    if cap is not None:
        axes.axhline(cap, color=GRAY, linewidth=1, linestyle=":")
        axes.margins(0.1)
        (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
        span = [left if mean is None else mean, right]
        axes.fill_between(span, bottom, cap, color=GRAY, alpha=0.15, linewidth=0, label="asked for")
        axes.set(xlim=(left, right), ylim=(bottom, top))


def _draw_returns(distribution: Sequence[tuple[Any, Any]], axes: Axes) -> None:
    totals, chances = floats(distribution).T
    few, crowded = len(totals) <= 12, len(totals) > MAX_VECTOR_MARKS
    axes.vlines(totals, 0, chances, color=BLUE, linewidth=8 if few else 1, rasterized=crowded)
    if few:
        spelled, size = numerals(chance for _, chance in distribution), 9 if len(totals) <= 6 else 7
        for *top, (_, chance) in zip(totals, chances, distribution, strict=True):
            axes.annotate(
                spelled[chance], tuple(top), (0, 3), textcoords="offset points", ha="center", size=size
            )
    axes.plot(totals @ chances, 0, "^", color=ORANGE, markersize=10, clip_on=False, zorder=3, label="mean")
    axes.margins(x=0.15)
    axes.set(xlabel="return", ylabel="probability", ylim=(0, 1.2 * np.nanmax(chances)))
    axes.legend(loc="upper right")
