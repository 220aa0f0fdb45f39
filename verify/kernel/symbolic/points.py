"""Exact evaluation of a statement at a point, which confirms an instance or refutes the statement.

Values are rationals, or normal forms in constants such as log 2, whose signs Arb decides.
"""

from collections.abc import Mapping
from typing import Any

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, LimitError, Rejected, require
from verify.kernel.numbers import capped, exact, text
from verify.kernel.symbolic.atoms import enclose
from verify.kernel.symbolic.clauses import operate
from verify.kernel.symbolic.polynomials import MAX_BITS, Poly
from verify.kernel.symbolic.statements import Statement, domain, duties, show
from verify.kernel.symbolic.terms import NAT, RELATIONS, Index, Signature, Term, parts, read
from verify.kernel.verdicts import Conclusion, Scope, Verdict

MAX_OPERATIONS = 2_000_000
_STEPS_TRIED = 32

Positions = Mapping[str, int]


class Undefined(Rejected):
    """An operation is outside its domain at this point."""


def check_point(problem: Fields, evidence: Fields) -> Conclusion:
    """The point meets the hypotheses. If the goal fails there it is refuted; if not, this instance holds."""
    statement = Statement.read(problem)
    point = Point(statement.signature(), evidence["point"])
    for formula in statement.given:
        require(point.truth(formula, {}), f"the point breaks the hypothesis {show(formula)}")
        _require_defined_throughout(formula)
    if not point.truth(statement.goal, {}):
        return Conclusion(Verdict.REFUTED, Scope.INSTANCE, str(statement), {"witness": point.spelled})
    _require_defined_throughout(statement.goal)
    values = ", ".join(f"{name} = {value}" for name, value in point.spelled.items()).replace("'", "")
    return Conclusion(
        Verdict.CERTIFIED, Scope.INSTANCE, f"{statement}\nat {values}" if values else str(statement)
    )


def _require_defined_throughout(formula: Term) -> None:
    """Evaluation visits only the first step counts, so it cannot show that later ones are in the domain."""
    if formula[0] in ("all", "any") and formula[2] == NAT:
        unseen = any(map(_counts, duties(formula)))
        require(not unseen, f"{show(formula)} is not shown to be defined at every step count")
    for letter, part in parts(formula):
        if letter == "F":
            _require_defined_throughout(part)


class Point:
    """A size for each index set, and entries for each variable. A sequence repeats its last entry forever."""

    def __init__(self, signature: Signature, values: Fields) -> None:
        for name in [*signature.sets, *signature.axes]:
            if name not in values:
                raise InputError(f"the point has no value for {name}")
        self.sizes = {name: capped(values[name], name, 1, MAX_OPERATIONS) for name in signature.sets}
        self.axes, self.operations, self.longest = signature.axes, 0, 1
        self.entries: dict[str, Any] = {}
        self.spelled: dict[str, Any] = dict(self.sizes)
        for name, axes in self.axes.items():
            self.entries[name], self.spelled[name] = self._read(values[name], name, axes)

    def _read(self, data: Any, name: str, axes: tuple[str | None, ...]) -> tuple[Any, Any]:
        if not axes and isinstance(data, Mapping):
            term = read(data["term"], "T")
            require(Signature.of([term]) == Signature(), "a value must be a constant")
            return self.value(term, {}), show(term)
        if not axes:
            return Poly.of(exact(data, name)), text(exact(data, name))
        if not isinstance(data, list) or not data or len(data) != self.sizes.get(axes[0] or NAT, len(data)):
            raise InputError(f"{name} needs an entry for each index in {axes[0] or 'use'}")
        if axes[0] in (None, NAT):
            self.longest = max(self.longest, len(data))
        entries, spelled = zip(*(self._read(row, name, axes[1:]) for row in data), strict=True)
        return entries, list(spelled)

    def truth(self, formula: Term, at: Positions) -> bool:
        match formula:
            case ("not", inner):
                return not self.truth(inner, at)
            case ("implies", condition, inner):
                return not self.truth(condition, at) or self.truth(inner, at)
            case ("and" | "or" as tag, *inner):
                return (all if tag == "and" else any)(self.truth(part, at) for part in inner)
            case ("all" | "any" as tag, name, over, inner):
                # Once every sequence is constant, nothing changes unless the step count itself is used.
                settled = over != NAT or not _counts(inner)
                size = self.sizes[over] if over != NAT else self.longest + (0 if settled else _STEPS_TRIED)
                truths = {self.truth(inner, {**at, name: n}) for n in range(size)}
                decisive = tag == "any"
                require(settled or decisive in truths, f"{show(formula)} has infinitely many cases")
                return decisive if decisive in truths else not decisive
        return sign(self.value(formula[1], at) - self.value(formula[2], at)) in RELATIONS[formula[0]]

    def value(self, term: Term, at: Positions) -> Poly:
        self.operations += 1
        if self.operations > MAX_OPERATIONS:
            raise LimitError(f"evaluation is past the limit of {MAX_OPERATIONS:,} operations")
        match term:
            case ("num" | "known", number):
                return Poly.of(number)
            case ("var", name, *indices):
                return self._entry(name, [_position(index, at) for index in indices])
            case ("count", index):
                return Poly.of(_position(index, at))
            case ("len", name):
                return Poly.of(self.sizes[name])
            case ("delta", i, j):
                return Poly.of(int(_position(i, at) == _position(j, at)))
            case ("pow", base, ("count", index)):
                return self.value(base, at) ** _position(index, at)
            case ("sum" | "max_over" | "min_over" | "series" as tag, name, over, body):
                size = _position(over, at) if tag == "series" else self.sizes[over]
                values = [self.value(body, {**at, name: n}) for n in range(size)]
                return Poly.total(values) if tag in ("sum", "series") else _extreme(tag, values)
        return self._operate(term, [self.value(part, at) for part in term[1:]], at)

    def _operate(self, term: Term, args: list[Poly], at: Positions) -> Poly:
        known = (
            x if x[0] in ("num", "count") else ("known", arg) for x, arg in zip(term[1:], args, strict=True)
        )
        if (duty := domain((term[0], *known))) is not None and not self.truth(duty, at):
            raise Undefined(f"{show(term)} is undefined" + "".join(f" at {k} = {n}" for k, n in at.items()))
        if term[0] in ("max", "min"):
            return _extreme(term[0], args)
        if term[0] == "abs":
            return args[0] * sign(args[0])
        if sum(weight.height_bits() for arg in args for weight in arg.terms.values()) > 10 * MAX_BITS:
            raise LimitError("a value is past the limit on digits")
        return operate(term, args)

    def _entry(self, name: str, positions: list[int]) -> Poly:
        entry = self.entries[name]
        for axis, position in zip(self.axes[name], positions, strict=True):
            require(axis == NAT or position < len(entry), f"{name} has no entry {position}")
            entry = entry[min(position, len(entry) - 1)]
        return entry


def _position(index: Index, at: Positions) -> int:
    return index[1] + (0 if index[0] is None else at[index[0]])


def _counts(term: Term) -> bool:
    return term[0] in ("count", "series") or any(_counts(x) for letter, x in parts(term) if letter in "TF")


def _extreme(tag: str, values: list[Poly]) -> Poly:
    best = values[0]
    for value in values[1:]:
        if sign(value - best) == (1 if tag.startswith("max") else -1):
            best = value
    return best


def sign(p: Poly) -> int:
    if (value := p.constant) is not None:
        return (value > 0) - (value < 0)
    for bits in (64, 512, 8192):
        ball = enclose(p, bits)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
    raise Rejected("two constants are too close, or too large, to tell apart within the limit of precision")
