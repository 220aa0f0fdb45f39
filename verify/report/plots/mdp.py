"""An MDP's values, an answer beside the truth, and value iteration inside its bound."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from verify.kernel.arrays import Numbers
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.mdp.checkers import establish
from verify.kernel.mdp.question import Question
from verify.kernel.mdp.rows import Floats
from verify.kernel.mdp.solution import Enclosure
from verify.report.plots.chart import (
    BLUE,
    COLORS,
    INK,
    LARGEST,
    MAX_VECTOR_MARKS,
    ORANGE,
    RED,
    Chart,
    count_along,
    floats,
    label,
    logarithmic,
)

_NAMED_STATES = 12
_MAX_SWEEPS, _MAX_SWEPT_TRANSITIONS = 5_000, 3 * 10**8


def charts(certificate: Certificate) -> Iterator[Chart]:
    question, facts = Question(certificate.problem), certificate.conclusion.facts
    if certificate.kind != "mdp.solution":
        caption = "The given answer beside the true numbers, with the kernel's bounds on them."
        yield Chart("The answer and the truth", caption, partial(_draw_answer, certificate, question))
        return
    values = floats(facts["values"])
    caption = "The value of each state" + (", by the action played there." if "policy" in facts else ".")
    yield Chart("Values", caption, partial(_draw_values, question, facts))
    if question.horizon:
        caption = "The value of each state at each stage, back from the horizon."
        yield Chart("Backward induction", caption, partial(_draw_stages, question, facts["stage_values"]))
    elif 0 < question.discount < 1 and np.isfinite(values).all() and values.any():
        caption = (
            "Value iteration from 0, run in floats. The backup is a contraction, so after k sweeps no state "
            "is further from its certified value than discount^k times the largest value."
        )
        yield Chart(
            "Value iteration inside its bound", caption, partial(_draw_funnel, question, values), True
        )


def _state_axis(axes: Axes, question: Question) -> None:
    model = question.model
    axes.set(xlabel="state", xlim=(-0.5 - model.shown / 50, model.shown * 1.02 - 0.5))
    if model.state_names and model.shown <= _NAMED_STATES:
        names = [label(name) for name in model.state_names[: model.shown]]
        axes.set_xticks(range(model.shown), names, rotation=45 * (sum(map(len, names)) > 36))
    else:
        count_along(axes.xaxis)


def _dots(axes: Axes, positions: Any, heights: Floats, crowd: int, marker: str = "o", **style: Any) -> None:
    size = 7 if crowd <= 60 else 3 if crowd <= MAX_VECTOR_MARKS else 1
    axes.plot(positions, heights, marker, markersize=size, rasterized=crowd > MAX_VECTOR_MARKS, **style)


def _finish(axes: Axes, values: Floats) -> None:
    """Add the legend, and the values that no axis holds on the top or the bottom edge."""
    for sign, marker, name in ((1, "^", "+inf"), (-1, "v", "-inf")):
        if len(at := np.flatnonzero(sign * values >= LARGEST)):
            edge: dict[str, Any] = {
                "transform": axes.get_xaxis_transform(),
                "label": f"{name}, or past 1e300",
            }
            _dots(axes, at, np.full(len(at), 0.5 + 0.47 * sign), len(values), marker, color=RED, **edge)
    if np.isnan(floats(values)).all():
        axes.set_yticks([])
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="best" if len(values) <= MAX_VECTOR_MARKS else "upper right")


def _draw_values(question: Question, facts: Fields, axes: Axes) -> None:
    values, policy = floats(facts["values"]), facts.get("policy")
    states, names = np.arange(len(values)), question.model.action_names
    actions = np.atleast_2d([] if policy is None else policy)[0]
    if 0 < len(played := np.unique(actions)) <= len(COLORS):
        for action, color in zip(played, COLORS, strict=False):
            here, name = actions == action, label(names[action]) if names else action
            _dots(axes, states[here], values[here], len(values), color=color, label=f"action {name}")
    else:
        _dots(axes, states, values, len(values), color=BLUE)
    axes.set_ylabel("value at the first stage" if question.horizon else "value")
    _state_axis(axes, question)
    _finish(axes, Numbers.read(facts["values"], "values", infinite=True).floats)


def _draw_stages(question: Question, stage_values: Any, axes: Axes) -> None:
    image = axes.imshow(floats(stage_values), aspect="auto", cmap="viridis", interpolation="nearest")
    axes.figure.colorbar(image, label="value")
    axes.set_ylabel("stage")
    count_along(axes.yaxis)
    _state_axis(axes, question)


def _draw_answer(certificate: Certificate, question: Question, axes: Axes) -> None:
    problem, evidence, model = certificate.problem, certificate.evidence, question.model
    by_choice = certificate.kind == "mdp.q-values"
    if certificate.kind == "mdp.policy":
        truth = establish(Question({**problem, "policy": None}), evidence["optimum"]).values
        # A policy with no values of its own was shown to be exactly optimal.
        given = establish(question, evidence["policy"]).values if evidence.get("policy") else truth
        names = "the policy's value", "optimal value"
    else:
        solution, field = establish(question, evidence), "q_values" if by_choice else "values"
        truth = solution.q() if by_choice else solution.values
        given, names = Enclosure.around(Numbers.read(problem[field], field, infinite=True)), ("given", "true")
    stage = certificate.conclusion.facts.get("stage", 0)
    width = int(model.offsets[model.shown]) if by_choice else model.shown
    claimed, true, radius = (
        floats(np.atleast_2d(x)[stage, :width])
        for x in (given.center.floats, truth.center.floats, truth.radius)
    )
    positions = np.arange(width)
    if radius.any():
        axes.fill_between(
            positions, true - radius, true + radius, color=BLUE, alpha=0.15, step="mid", rasterized=True
        )
    _dots(axes, positions, true, width, color=BLUE, label=names[1] + ", within the band" * bool(radius.any()))
    _dots(axes, positions, claimed, width, "x", color=ORANGE, label=names[0])
    if (state := certificate.conclusion.facts.get("state")) is not None:
        low, high = model.offsets[state : state + 2] if by_choice else (state, state + 1)
        axes.axvspan(low - 0.3, high - 0.7, color=RED, alpha=0.15, label="worst state")
    axes.set_ylabel(("q-value" if by_choice else "value") + f" at stage {stage}" * bool(question.horizon))
    if by_choice:
        axes.set_xlabel("state-action pair")
        count_along(axes.xaxis)
    else:
        _state_axis(axes, question)
    _finish(axes, np.atleast_2d(truth.center.floats)[stage, :width])


def value_iteration(question: Question, values: Floats) -> tuple[Floats, Floats, Floats]:
    """At each sweep from 0: the start state's value, the largest error, and the bound on that error."""
    model, discount, policy = question.model, float(question.discount), question.policy()
    enough = math.log(1e-3) / math.log(min(max(discount, 0.5), 1 - 1e-9))
    sweeps = math.ceil(min(enough, _MAX_SWEEPS, _MAX_SWEPT_TRANSITIONS / len(model.transitions.columns)))
    best = np.maximum if question.sign > 0 else np.minimum
    v, starts, errors = np.zeros(model.size), [], []
    for _ in range(sweeps + 1):
        starts.append(v[model.start])
        errors.append(abs(v[: model.shown] - values).max())
        q = model.float_rewards[0] + discount * model.transitions.mean(v)
        v = best.reduceat(q, model.offsets[:-1]) if policy is None else policy.mean(q)
    return np.array(starts), np.array(errors), errors[0] * discount ** np.arange(sweeps + 1)


def _draw_funnel(question: Question, values: Floats, axes: Axes) -> None:
    starts, _, bounds = value_iteration(question, values)
    truth, sweeps = values[question.model.start], np.arange(len(starts))
    axes.fill_between(sweeps, truth - bounds, truth + bounds, color=BLUE, alpha=0.15, label="the bound")
    axes.axhline(truth, color=INK, linewidth=1, linestyle="--", label="certified value")
    axes.plot(sweeps, starts, color=BLUE, marker="." if len(sweeps) <= 80 else "", label="value iteration")
    axes.set(xlabel="sweep", ylabel="value of the start state")
    count_along(axes.xaxis)
    axes.legend(loc="upper right")


def draw_error(question: Question, values: Floats, axes: Axes) -> None:
    """The same run on a log scale, where the bound is a line."""
    _, errors, bounds = value_iteration(question, values)
    axes.plot(bounds, color=INK, linewidth=1, linestyle="--", label="the bound, discount^k * first error")
    axes.plot(errors, color=BLUE, marker=".", label="largest error")
    axes.set(xlabel="sweep k", ylabel="distance from the certified values")
    logarithmic(axes, "y")
    axes.legend()
