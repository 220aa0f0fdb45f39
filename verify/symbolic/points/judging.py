"""A statement at a point, as evidence for the kernel: the point, and a proof of what evaluation leaves."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from verify.kernel.errors import InputError, Rejected
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import meaning
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import NAT, Term, applied, nameless
from verify.plaintext import show as show_values
from verify.results import Result, checked
from verify.symbolic.inputs import problem_of
from verify.symbolic.points.deciding import Decider, likely_counts, step_count
from verify.symbolic.points.grounding import Values
from verify.symbolic.points.sequences import as_term
from verify.symbolic.points.showing import Showing
from verify.symbolic.search.context import OutOfTime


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
        found = list[tuple[str, Any, bool]]()
        with suppress(Rejected, InputError, OutOfTime):
            found = list(self._failing(self.point.with_formulas(statement.goal)))
        where = {name: value for name, value, _ in found if not name.startswith("_")}
        is_unlisted = any(is_infinite and name in where for name, _, is_infinite in found)
        return result.annotated(notes=[f"It fails at {show_values(where)}."] * is_unlisted)

    def _failing(self, formula: Term) -> Iterator[tuple[str, Any, bool]]:
        """The bound names' values at which a false formula fails, and whether each had infinitely many."""
        point = self.point
        match formula:
            case ("and", *parts) | ("implies", _, *parts):
                yield from self._failing(next(x for x in parts if not point.truth(x, {})))
            case ("call", *_):
                yield from self._failing(meaning(formula))
            case ("all", name, over, _):
                n = self._first_failure(formula)
                value = step_count(n) if over == NAT else ("member", over, point.element(over, n))
                yield (name, n if isinstance(over, str) else show(value), over == NAT)
                yield from self._failing(applied(formula, [value]))
            case ("forall", name, _, _):
                for value in self.decider.examples.get(nameless(point.closed(formula)), ()):
                    yield (name, self._entries(value), True)
                    yield from self._failing(applied(formula, [value]))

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
