"""A statement at a point, as evidence for the kernel: the point, and a proof of what evaluation leaves."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from verify.kernel.errors import InputError, Rejected
from verify.kernel.numbers import brief, exact
from verify.kernel.symbolic.atoms import enclose
from verify.kernel.symbolic.evaluation import Names
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import meaning, minus
from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, RELATIONS, Term, applied, nameless
from verify.plaintext import show as show_values
from verify.results import Result, checked
from verify.symbolic.inputs import problem_of
from verify.symbolic.points.deciding import Decider, likely_counts, step_count
from verify.symbolic.points.grounding import Values
from verify.symbolic.points.sequences import as_term
from verify.symbolic.points.showing import Showing
from verify.symbolic.search.context import OutOfTime

_ROUNDING = 1e-14


class Judged:
    """`holds` is the likely truth of the goal. Raises `Rejected` unless the hypotheses seem to hold."""

    def __init__(self, statement: Statement, values: Values, decider: Decider) -> None:
        self.statement, self.values, self.decider = statement, values, decider
        self.point = decider.point(statement.signature(), values)
        self.holds = self.point.judge(statement)

    def evidence(self) -> dict[str, Any]:
        """Raises `Rejected` if a part is not proved."""
        parts = self.point.parts
        return {"point": self.values, **(Showing(self.decider).evidence(parts) if parts else {})}

    def result(self) -> Result:
        statement = self.statement
        result = checked("symbolic.point", problem_of(statement), self.evidence(), question=str(statement))
        if self.holds or result.certificate is None:
            return result
        notes = list[str]()
        with suppress(Rejected, InputError, OutOfTime):
            for note in self._notes():
                notes.append(note)
        return result.annotated(notes=notes)

    def fails_by_rounding(self, size: float) -> bool:
        """Whether the sides of the failing comparison differ in their last digits, or those of `size`."""
        with suppress(Rejected, InputError, OutOfTime):
            failing = self._failing(self.point.with_formulas(self.statement.goal), [])
            if failing[0] in RELATIONS:
                sides = (minus(*failing[1:]), failing[1])
                gap, left = (abs(enclose(self.point.value(x, {}), 256)) for x in sides)
                return bool(0 < gap < _ROUNDING * (left + size))
        return False

    def _notes(self) -> Iterator[str]:
        """Where the goal fails, and by how much, so that a reader can check it by hand."""
        cases = list[tuple[str, Any, bool]]()
        goal = self.point.with_formulas(self.statement.goal)
        failing = self._failing(goal, cases)
        where = {name: value for name, value, _ in cases if not name.startswith("_")}
        entry = [value for name, value, _ in cases if name.startswith("_")]
        places = [show_values(where)] * bool(where)
        if any(is_infinite and name in where for name, _, is_infinite in cases):
            yield f"It fails at {places.pop()}."
        places += [f"entry {show_values(entry)}"] * bool(entry)
        if failing[0] in RELATIONS and failing[1][0] != "delta":  # That compares elements.
            distance = ("abs", minus(*failing[1:]))
            left, right, gap = (side_at(self.point, x, {}) for x in (*failing[1:], distance))
            place = "At " + " and ".join(places) if places else "There"
            part = "" if _is_one_comparison(goal) else f" of {show(failing)}"
            apart = f" They differ by {gap}." if "about" in left + right else ""
            yield f"{place}, the left side{part} is {left} and the right side is {right}.{apart}"

    def _failing(self, formula: Term, cases: list[tuple[str, Any, bool]]) -> Term:
        """The part at which a false formula fails.

        `cases` gets each bound name on the way, its value, and whether it had infinitely many.
        """
        point = self.point
        match formula:
            case ("and", *parts) | ("implies", _, *parts):
                return self._failing(next(x for x in parts if not point.truth(x, {})), cases)
            case ("call" | "Simplex", *_):
                return self._failing(meaning(formula), cases)
            case ("all", name, over, _):
                n = self._first_failure(formula)
                value = step_count(n) if over == NAT else ("member", over, point.element(over, n))
                cases.append((name, n if isinstance(over, str) else show(value), over == NAT))
                return self._failing(applied(formula, [value]), cases)
            case ("forall", name, _, _):
                for value in self.decider.examples.get(nameless(point.closed(formula)), ()):
                    cases.append((name, self._entries(value), True))
                    return self._failing(applied(formula, [value]), cases)
        return formula

    def _first_failure(self, formula: Term) -> int:
        """Between two step counts that are tried, it is taken to start failing just once."""
        point, over = self.point, formula[2]

        def fails(n: int) -> bool:
            element = step_count(n) if over == NAT else ("member", over, point.element(over, n))
            return not point.truth(applied(formula, [element]), {})

        low = -1
        for high in likely_counts(formula, point.longest) if over == NAT else range(point.size(over)):
            if fails(high):
                while high - low > 1:
                    low, high = (low, middle) if fails(middle := (low + high) // 2) else (middle, high)
                return high
            low = high
        raise Rejected("no failing case was found")

    def _entries(self, value: Term) -> Any:
        point = self.point
        if value[0] == "array" and value[2] != NAT:
            elements = (point.element(value[2], n) for n in range(point.size(value[2])))
            return [self._entries(applied(value, [("member", value[2], x)])) for x in elements]
        if value[0] == "member":
            return point.position(value[2], {})
        return show(value if value[0] == "array" else as_term(point.value(value, {})))


def side_at(point: Point, term: Term, at: Names) -> str:
    """A term's value, short enough to read."""
    value = point.value(point.with_formulas(term), at)
    if value.constant is None:
        return f"about {enclose(value, 256).str(8, radius=False)}"
    return brief(exact(value.constant)).replace("~", "about ")


def _is_one_comparison(formula: Term) -> bool:
    if formula[0] in ("all", "forall", "implies"):
        return _is_one_comparison(formula[-1])
    return formula[0] in RELATIONS
