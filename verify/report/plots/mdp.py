"""An MDP's values, an answer beside the truth, and value iteration inside its bound."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from verify.bellman.question import Question
from verify.bellman.rewards import float_rewards
from verify.kernel.arrays import Numbers
from verify.kernel.rows import Floats, Indices
from verify.report.plots.chart import (
    BLUE,
    COLORS,
    INK,
    LARGEST,
    MAX_VECTOR_MARKS,
    ORANGE,
    PALE,
    RED,
    Chart,
    count_along,
    floats,
    logarithmic,
    name_along,
)
from verify.report.plots.lettering import labels
from verify.report.plots.read_mdp import Answer, answer_of, question_of
from verify.results import Result

_MAX_SWEEPS, _MAX_SWEPT_TRANSITIONS = 5_000, 3 * 10**8


class _Played(NamedTuple):
    """The actions that a policy uses, and for each state a position among them."""

    names: list[str]
    by_state: Indices


def charts(result: Result) -> Iterator[Chart]:
    question, facts = question_of(result), result.facts
    if (answer := answer_of(result)) is not None:
        yield _answer_chart(question, answer, facts.get("stage") or 0, facts.get("state"))
        return
    values = Numbers.read(facts["values"], "values", infinite=True).floats
    yield from _value_charts(question, values, _played(question, facts.get("policy")))
    if question.horizon:
        caption = "The value of each state at each stage, back from the horizon."
        yield Chart("Backward induction", caption, partial(_draw_stages, question, facts["stage_values"]))
    elif 0 < question.discount < 1 and np.isfinite(floats(values)).all() and values.any():
        caption = (
            "Value iteration from 0, run in floats. The backup is a contraction, so after k sweeps no state "
            "is further from its certified value than discount^k times the largest absolute value."
        )
        yield Chart(
            "Value iteration inside its bound", caption, partial(_draw_funnel, question, values), True
        )


def _played(question: Question, policy: Any) -> _Played | None:
    if policy is None:
        return None
    model, actions = question.model, np.atleast_2d(policy)[0]
    if model.choice_names:  # Then a number means another action in each state.
        owned = model.owner < model.shown
        choices = np.flatnonzero(model.actions[owned] == actions[model.owner[owned]])
        actions = np.array(model.choice_names)[choices]
    used, by_state = np.unique(actions, return_inverse=True)
    named = model.action_names and not model.choice_names
    return _Played([model.action_names[action] if named else str(action) for action in used], by_state)


def _value_charts(question: Question, values: Floats, played: _Played | None) -> Iterator[Chart]:
    """Colors tell a few actions apart. More of them get a chart of their own."""
    when = " at the first stage" * bool(question.horizon)
    colored = played if played and len(played.names) <= len(COLORS) else None
    caption = f"The value of each state{when}{', colored by the action played there' * bool(colored)}."
    yield Chart("Values", caption, partial(_draw_values, question, values, colored))
    if played and not colored:
        caption = f"The action played in each state{when}."
        yield Chart("The policy", caption, partial(_draw_policy, question, played))


def _state_axis(axes: Axes, question: Question) -> None:
    model = question.model
    axes.set(xlabel="state", xlim=(-0.5 - model.shown / 50, model.shown * 1.02 - 0.5))
    name_along(axes.xaxis, model.state_names[: model.shown])


def _dots(axes: Axes, positions: Any, heights: Floats, crowd: int, marker: str = "o", **style: Any) -> None:
    size = 7 if crowd <= 60 else 3 if crowd <= MAX_VECTOR_MARKS else 1
    axes.plot(positions, heights, marker, markersize=size, rasterized=crowd > MAX_VECTOR_MARKS, **style)


def _series(axes: Axes, values: Floats, among: Any, marker: str = "o", **style: Any) -> None:
    """Some of the values. One that no axis holds is a triangle on the top or the bottom edge."""
    places = np.arange(len(values))[among]
    _dots(axes, places, floats(values[among]), len(values), marker, **style)
    for sign, triangle in ((1, "^"), (-1, "v")):
        if len(at := places[sign * values[among] >= LARGEST]):
            edge = {"transform": axes.get_xaxis_transform(), "color": style["color"]}
            inset = 0.47 if marker == "o" else 0.43
            _dots(axes, at, np.full(len(at), 0.5 + inset * sign), len(values), triangle, **edge)


def _finish(axes: Axes, values: Floats) -> None:
    for sign, triangle, name in ((1, "^", "+inf"), (-1, "v", "-inf")):
        if (sign * values >= LARGEST).any():
            axes.plot([], [], triangle, color=INK, fillstyle="none", label=f"{name}, or past 1e300")
            axes.margins(y=0.15)
    if np.isnan(floats(values)).all():
        axes.set_yticks([])
    if axes.get_legend_handles_labels()[0]:
        axes.legend(loc="best" if len(values) <= MAX_VECTOR_MARKS else "upper right")


def _draw_values(question: Question, values: Floats, played: _Played | None, axes: Axes) -> None:
    if played is None:
        _series(axes, values, slice(None), color=BLUE)
    else:
        for action, (name, color) in enumerate(zip(labels(played.names, 22), COLORS, strict=False)):
            _series(axes, values, played.by_state == action, color=color, label=f"action {name}")
    axes.set_ylabel("value at the first stage" if question.horizon else "value")
    _state_axis(axes, question)
    _finish(axes, values)


def _draw_policy(question: Question, played: _Played, axes: Axes) -> None:
    _series(axes, played.by_state.astype(float), slice(None), "s", color=BLUE)
    axes.set(ylabel="action", axisbelow=True)
    name_along(axes.yaxis, played.names)
    _state_axis(axes, question)
    axes.grid(color=PALE, linewidth=0.5)


def _draw_stages(question: Question, stage_values: Any, axes: Axes) -> None:
    image = axes.imshow(floats(stage_values), aspect="auto", cmap="viridis", interpolation="nearest")
    axes.figure.colorbar(image, label="value")
    axes.set_ylabel("stage")
    count_along(axes.yaxis)
    _state_axis(axes, question)


def _answer_chart(question: Question, answer: Answer, stage: int, worst: int | None) -> Chart:
    caption = f"The given {answer.of} beside the true ones."
    if answer.of == "policy":
        caption = "The given policy's value in each state, beside the optimal value."
    caption += " The kernel's bounds on the truth may be too narrow to see." * bool(answer.radius.any())
    return Chart("The answer and the truth", caption, partial(_draw_answer, question, answer, stage, worst))


def _draw_answer(question: Question, answer: Answer, stage: int, worst: int | None, axes: Axes) -> None:
    model, by_choice = question.model, answer.of == "q-values"
    given, true = ("the policy's value", "optimal value") if answer.of == "policy" else ("given", "true")
    if answer.radius.any():
        low, high = (floats(answer.true + sign * answer.radius) for sign in (-1, 1))
        places = np.arange(len(answer.true))
        axes.fill_between(places, low, high, color=BLUE, alpha=0.15, step="mid", rasterized=True)
        true += ", within the band"
    _series(axes, answer.true, slice(None), color=BLUE, label=true)
    _series(axes, answer.given, slice(None), "x", color=ORANGE, label=given)
    if worst is not None:
        first, end = model.offsets[worst : worst + 2] if by_choice else (worst, worst + 1)
        axes.axvspan(first - 0.3, end - 0.7, color=RED, alpha=0.15, label="worst state")
    axes.set_ylabel(("q-value" if by_choice else "value") + f" at stage {stage}" * bool(question.horizon))
    if by_choice:
        _pair_axis(axes, question, len(answer.true))
    else:
        _state_axis(axes, question)
    _finish(axes, np.concatenate([answer.true, answer.given]))


def _pair_axis(axes: Axes, question: Question, count: int) -> None:
    model = question.model
    states = model.state_names or range(model.size)
    actions = model.action_names or range(model.action_count)
    pairs = range(count if count <= MAX_VECTOR_MARKS else 0)
    played = model.choice_names or [actions[model.actions[pair]] for pair in pairs]
    names = [f"{states[model.owner[pair]]}, {played[pair]}" for pair in pairs]
    axes.set_xlabel("state, action" if names else "state-action pair")
    name_along(axes.xaxis, names)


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
        q = float_rewards(model)[0] + discount * model.transitions.mean(v)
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
