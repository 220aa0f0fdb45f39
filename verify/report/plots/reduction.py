"""A reduction's two instances, each with its witness, and the tally of its duties."""

import textwrap
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from verify.episodic import Episodic
from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError
from verify.kernel.reduction.duties import DUTIES
from verify.reductions.examples import Example, Side
from verify.report.plots import network, shapes, tables
from verify.report.plots.chart import BLUE, INK, PALE, RED, Chart, count_along
from verify.report.plots.graph import graph_chart
from verify.report.plots.lettering import spelled
from verify.results import Result


@dataclass(frozen=True)
class _Picture:
    """`rest` has the fields of the instance that `draw` leaves out."""

    caption: str
    draw: Callable[[Axes], None]
    rest: shapes.Parts = field(default_factory=dict)
    scale: float = 1


def charts(result: Result) -> Iterator[Chart]:
    certificate, duty = result.certificate, result.facts.get("broken_duty")
    kind, problem, evidence = (
        (certificate.kind, certificate.problem, certificate.evidence) if certificate else ("", {}, {})
    )
    example = result.subject
    if kind == "reduction.decision" and (side := Side.read(problem["question"], evidence)):
        yield _side_chart(side, "The question", "Witness")
    elif example is None and problem.get("single"):
        example = Example.read(problem["cases"][0], evidence["cases"][0], duty)
    elif example is None and problem.get("counterexample") is not None:
        example = Example.read(problem["counterexample"], evidence["counterexample"], duty)
    if example is not None:
        opening = "The" if problem.get("single") else "Counterexample:" if duty else "An example:"
        yield from example_charts(example, opening)
    if result.facts.get(DUTIES[0]) is not None:
        caption = (
            "How many of the listed instances passed each duty. Not every duty arises on every instance."
        )
        yield Chart("Duties", caption, partial(_draw_duties, result.facts))


def example_charts(example: Example, opening: str) -> Iterator[Chart]:
    for name, side, end in (("source", example.source, "backward"), ("target", example.target, "forward")):
        if side is not None:
            yield _side_chart(
                side, f"{opening} {name}", f"Its {end} image" if example.mapped == end else "Witness"
            )


def _side_chart(side: Side, title: str, witness_word: str) -> Chart:
    picture, answer = _picture(side), {None: "", True: ", a yes", False: ", a no"}[side.answer]
    heading = ", ".join(
        filter(None, [side.problem, *(f"{k} = {spelled(x)}" for k, x in picture.rest.items())])
    )
    notes = [] if (words := _witness_words(side)) is None else [f"{witness_word}: {words}"]
    notes += [f"This is no witness: {side.fault}."] * bool(side.fault)

    def draw(axes: Axes) -> None:
        axes.set_axis_off()
        picture.draw(axes)
        width = int(74 * picture.scale)
        axes.set_title(_wrapped(heading, width), loc="left", size=9)
        text = "\n".join(_wrapped(note, width) for note in notes)
        axes.figure.supxlabel(text, x=0.02, ha="left", size=8.5, color=RED if side.fault else INK)

    return Chart(title + answer, picture.caption, draw, scale=picture.scale)


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=2, placeholder=" …")


def _witness_words(side: Side) -> str | None:
    if side.chosen is None or hasattr(side.question, "model"):
        return None
    if side.instance is None or (side.question.kind == "cnf" and hasattr(side.instance, "clauses")):
        true = ", ".join(f"x{choice}" for choice in sorted(side.chosen))
        return f"{true} true, and any others false" if true else "all false"
    return spelled(side.witness)


def _picture(side: Side) -> _Picture:
    question: Any = side.question
    if hasattr(question, "model"):
        policy = None if side.chosen is None or side.fault else question.facts(side.chosen)["policy"]
        chart = graph_chart(Episodic.over(question.episodes.problem), policy, "")
        return _Picture(chart.caption, chart.draw, scale=chart.scale)
    if side.instance is None and question.kind == "cnf":
        return _formula(question.variables, question.formula, side.chosen)
    if side.instance is None:
        caption = "The constraints on choices of 0 or 1, which are all that the certificate keeps."
        return _Picture(caption, partial(tables.draw_table, tables.constraint_rows(question), ()))
    parts = shapes.parts_of(side)
    with suppress(TypeError, InputError):  # Only a table can show parts that are not hashable.
        if picture := _as_formula(side, parts) or _as_network(side, parts) or _as_family(side, parts):
            return picture
    table, chosen, rest = tables.table_of(side, parts)
    caption = "The instance's fields." + " The witness chooses the shaded rows." * bool(chosen)
    return _Picture(caption, partial(tables.draw_table, table, chosen), rest)


def _formula(variables: int, clauses: tables.Clauses, true: Any, joint: str = "or") -> _Picture:
    if tables.is_written(clauses):
        caption = "A line for each clause." + " The true literals are blue." * (true is not None)
        return _Picture(caption, partial(tables.draw_clauses, clauses, true, joint))
    caption = "A mark for each literal of each clause." + " The true variables are shaded." * bool(true)
    return _Picture(caption, partial(tables.draw_incidence, max(variables, 1), clauses, true))


def _as_formula(side: Side, parts: shapes.Parts) -> _Picture | None:
    if (formula := shapes.formula_of(side, parts)) is None:
        return None
    variables, clauses, true = formula
    rest = {name: x for name, x in parts.items() if name not in ("clauses", "variables")}
    joint = "or" if side.question.kind == "cnf" else ""  # Another problem may read its clauses another way.
    return replace(_formula(variables, clauses, true, joint), rest=rest)


def _as_network(side: Side, parts: shapes.Parts) -> _Picture | None:
    graph = shapes.network_of(side, parts)
    if graph is None or len(graph.vertices) > network.MAX_VERTICES or len(graph.edges) > network.MAX_EDGES:
        return None
    marks = shapes.network_marks(side, graph)
    colors = list(network.colors_of(marks))
    counts = f"{len(graph.vertices):,} vertices and {len(graph.edges):,} edges"
    caption = f"A {'directed ' * graph.directed}graph with {counts}."
    if colors:
        caption += " The chosen vertices are blue." if colors == [True] else " The colors are the witness's."
    caption += " The edges that the witness uses are blue." * bool(marks.edges)
    return _Picture(caption, partial(network.draw_network, graph, marks), graph.rest, network.scale_of(graph))


def _as_family(side: Side, parts: shapes.Parts) -> _Picture | None:
    family = shapes.family_of(parts)
    if family is None or sum(map(len, family.sets.values())) > network.MAX_EDGES:
        return None
    sets, elements = shapes.family_marks(side, family)
    caption = "Each set is joined to its elements." + " The chosen ones are blue." * bool(sets or elements)
    draw = partial(network.draw_family, family, sets, elements)
    return _Picture(caption, draw, family.rest, network.family_scale(family))


def _draw_duties(facts: Fields, axes: Axes) -> None:
    names, left = [duty.replace("_", " ") for duty in DUTIES], np.zeros(len(DUTIES))
    for outcome, color in (("passed", BLUE), ("failed", RED), ("unchecked", PALE)):
        counts = np.array([facts[duty][outcome] for duty in DUTIES])
        if counts.any():
            bars = axes.barh(names, counts, left=left, color=color, label=outcome)
            left = left + counts
    if left.any():
        axes.bar_label(
            bars,
            [f"{facts[duty]['passed']:,} of {n:,.0f}" for duty, n in zip(DUTIES, left, strict=True)],
            padding=3,
            size=8,
        )
    axes.invert_yaxis()
    axes.set(
        xlabel=f"instances ({facts['yes']:,} yes, {facts['no']:,} no)",
        ylabel="duty",
        xlim=(0, 1.3 * max(left.max(), 1)),
    )
    count_along(axes.xaxis)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=3)
