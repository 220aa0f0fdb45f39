"""Exact evaluation at given sizes.

Values are rationals, or normal forms in constants such as log 2, whose signs Arb decides. An element of a set
is its position: a product runs through its last factor fastest, and a union lists its pieces in order.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import product
from math import prod
from typing import Any

from flint import fmpq_mat

from verify.kernel.errors import LimitError, Rejected, require
from verify.kernel.symbolic.atoms import enclose
from verify.kernel.symbolic.forms import operate
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import DEFINED, meaning
from verify.kernel.symbolic.polynomials import MAX_BITS, Poly
from verify.kernel.symbolic.statements import domain, duties
from verify.kernel.symbolic.terms import (
    NAT,
    RELATIONS,
    ZERO,
    Index,
    Set,
    Substitution,
    Term,
    free_names,
    subterms,
)

MAX_OPERATIONS = 2_000_000
_STEPS_TRIED = 32

Names = Mapping[str, Any]  # an index's position, or the function from a variable's positions to its entry


class Undefined(Rejected):
    """An operation is outside its domain at this point."""


class Endless(Rejected):
    """Evaluation would take infinitely many cases. A proof may still settle it."""


class Evaluator:
    def __init__(self, sizes: dict[str, int]) -> None:
        self.sizes, self.operations = sizes, 0
        self.longest = 1  # from this many steps on, every sequence is constant
        self.variables: dict[str, Callable[..., Any]] = {}
        self._inverses: dict[tuple[Any, ...], fmpq_mat | None] = {}

    def define(self, name: str, table: Any, axes: Sequence[Set | None]) -> None:
        """`table` is nested lists of constant terms, or of positions."""
        values = self._evaluated(table)

        def look_up(*positions: int) -> Any:
            entry = values
            for axis, position in zip(axes, positions, strict=True):
                require(axis == NAT or position < len(entry), f"{name} has no entry {position}")
                entry = entry[min(position, len(entry) - 1)]
            return entry

        self.variables[name] = look_up

    def _evaluated(self, table: Any) -> Any:
        if isinstance(table, list):
            return list(map(self._evaluated, table))
        return table if isinstance(table, int) else self.value(table, {})

    def size(self, over: Set) -> int:
        if isinstance(over, str):
            return self.sizes[over]
        if over[0] == "labels":
            return len(over) - 1
        return (sum if over[0] == "union" else prod)(map(self.size, over[1:]))

    def located(self, over: Term, position: int) -> list[tuple[int, int]]:
        """The position within each factor of a product, or within one piece of a union, with its number."""
        sizes = list(map(self.size, over[1:]))
        if over[0] == "product":
            return [(n, position // prod(sizes[n + 1 :]) % size) for n, size in enumerate(sizes)]
        n = next(n for n in range(len(sizes)) if position < sum(sizes[: n + 1]))
        return [(n, position - sum(sizes[:n]))]

    def _count(self, operations: int = 1) -> None:
        self.operations += operations
        if self.operations > MAX_OPERATIONS:
            raise LimitError(f"evaluation is past the limit of {MAX_OPERATIONS:,} operations")

    def truth(self, formula: Term, at: Names) -> bool:
        match formula:
            case ("not", inner):
                return not self.truth(inner, at)
            case ("implies", condition, inner):
                return not self.truth(condition, at) or self.truth(inner, at)
            case ("and" | "or" as tag, *inner):
                return (all if tag == "and" else any)(self.truth(part, at) for part in inner)
            case ("all" | "any" | "forall" | "exists", *_):
                return self._quantified(formula, at)
            case ("converges" | "tends", sequence, *limit):
                last = self.value(("limit", sequence), at)
                return not limit or sign(last - self.value(limit[0], at)) == 0
            case ("invertible", matrix):
                return self._inverse(matrix, at) is not None
            case ("declared", value):  # It only has to be defined.
                return value[0] == "lambda" or self.truth(("==", *[_some_entry(value)] * 2), at)
        if formula[0] in DEFINED:
            return self.truth(*self._opened(formula, at))
        return sign(self.value(formula[1], at) - self.value(formula[2], at)) in RELATIONS[formula[0]]

    def _quantified(self, formula: Term, at: Names) -> bool:
        """Among infinitely many step counts, one of the first few may decide."""
        tag, _, over, inner = formula
        settled = over != NAT or self.end_of(formula) is not None or not self._varies(inner, at)
        truths = {
            self.truth(inner, names) for names in self._each(formula, at, 0 if settled else _STEPS_TRIED)
        }
        decisive = tag in ("any", "exists")
        if not settled and decisive not in truths:
            raise Endless(f"{show(formula)} has infinitely many cases")
        return decisive if decisive in truths else not decisive

    @staticmethod
    def end_of(binder: Term) -> Term | None:
        """A term that bounds a step count, and guards all that could be undefined at some step count."""
        tag, k, _, body = binder
        if body[0] != {"all": "implies", "any": "and", "each": "where"}.get(tag):
            return None
        for test in body[1][1:] if body[1][0] == "and" else [body[1]]:
            if test[0] in ("<", "<=") and test[1] == ("count", (k, 0)) and k not in free_names(test[2]):
                return test[2]
            if any(duties(test)) and k in free_names(test):
                return None
        return None

    def _varies(self, term: Term, at: Names) -> bool:
        """Once every sequence is constant, nothing changes unless the step count itself is used."""
        return counts(term) or any(getattr(at.get(name), "endless", False) for name in free_names(term))

    def _each(self, binder: Term, at: Names, more: int = 0) -> Iterator[Names]:
        tag, name, over = binder[:3]
        if tag in ("forall", "exists", "every"):
            return ({**at, name: table} for table in self._maps(name, over))
        if tag in ("series", "chain"):
            positions = range(self.position(over, at), self.position(binder[3], at))
        elif over == NAT and (end := self.end_of(binder)) is not None:
            if not (last := enclose(self.value(end, at), 64).upper()) < MAX_OPERATIONS:
                raise LimitError(
                    f"{show(end)} is not shown to be within the limit of {MAX_OPERATIONS:,} steps"
                )
            # Step 0 is always visited, since the tests before the bound must be defined.
            positions = range(1 + (int(last.ceil().unique_fmpz()) if last > 0 else 0))
        else:
            positions = range(self.longest + more if over == NAT else self.size(over))
        self._count(max(positions.stop - positions.start, 0))
        return ({**at, name: n} for n in positions)

    def _maps(self, name: str, space: Term) -> Iterator[Callable[..., int]]:
        if space[0] != "Map" or NAT in space[1:]:
            raise Endless(f"{name} has infinitely many values")
        *sizes, choices = map(self.size, space[1:])
        self._count(prod(sizes) + choices ** min(prod(sizes), 64))
        keys = list(product(*map(range, sizes)))
        for values in product(range(choices), repeat=len(keys)):
            yield partial(_entry_of, dict(zip(keys, values, strict=True)))

    def _opened(self, term: Term, at: Names) -> tuple[Term, Names]:
        """A definition's body, with its parameters bound. An argument is evaluated where it is used, once."""
        if term[0] != "call":
            return meaning(term), at
        body, inner = term[2], dict(at)
        for value in term[3:]:
            inner[body[1]] = self.position(value[2], at) if body[0] == "array" else self._argument(value, at)
            body = body[3]
        return body, inner

    def _argument(self, value: Term, at: Names) -> Callable[..., Any]:
        @cache
        def entry(*positions: int) -> Any:
            body, inner = value, dict(at)
            for position in positions:
                inner[body[1]], body = position, body[3]
            return self.position(body[2], inner) if body[0] == "member" else self.value(body, inner)

        entry.endless = self._varies(value, at)  # type: ignore[attr-defined]
        return entry

    def position(self, index: Index, at: Names) -> int:
        head, offset = index
        return offset + (0 if head is None else at[head] if isinstance(head, str) else self._head(head, at))

    def _head(self, head: Term, at: Names) -> int:
        match head:
            case ("map", name, _, *indices):
                return (at.get(name) or self.variables[name])(*(self.position(i, at) for i in indices))
            case ("call", *_):
                body, inner = self._opened(head, at)
                return self.position(body[2], inner)
            case ("steps", number):
                return int(self._operate(head, [self.value(number, at)], at).constant or 0)
            case ("argmax", _, _, body):
                values = [self.value(body, names) for names in self._each(head, at)]
                return values.index(_extreme("max", values))
            case ("choose", condition, i, j):
                return self.position(i if self.truth(condition, at) else j, at)
            case ("tuple", over, *indices):
                sizes = list(map(self.size, over[1:]))
                return sum(self.position(i, at) * prod(sizes[n:]) for n, i in enumerate(indices, 1))
            case ("inject", over, n, index):
                return sum(map(self.size, over[1 : 1 + n])) + self.position(index, at)
            case ("component", over, n, index):
                if n not in (located := dict(self.located(over, self.position(index, at)))):
                    raise Undefined(f"{show(head)} is undefined")
                return located[n]
        return head[2]

    def value(self, term: Term, at: Names) -> Poly:
        self._count()
        match term:
            case ("num" | "known", number):
                return Poly.of(number)
            case ("var", name, *indices):
                return (at.get(name) or self.variables[name])(*(self.position(i, at) for i in indices))
            case ("count", index):
                return Poly.of(self.position(index, at))
            case ("len", over):
                return Poly.of(self.size(over))
            case ("delta", i, j):
                return Poly.of(int(self.position(i, at) == self.position(j, at)))
            case ("pow", base, ("count", index)):
                return self.value(base, at) ** self.position(index, at)
            case ("if", condition, a, b):
                return self.value(a if self.truth(condition, at) else b, at)
            case ("sum" | "series" | "prod" | "chain" | "max_over" | "min_over" as tag, *_, body):
                values = [self.value(body, names) for names in self._each(term, at)]
                return self._operate((COMBINED[tag],), values, at)
            case ("limit" | "inv" | "least" | "greatest", *_):
                return self._described(term, at)
        if term[0] in DEFINED:
            return self.value(*self._opened(term, at))
        return self._operate(term, [self.value(part, at) for part in term[1:]], at)

    def _operate(self, term: Term, args: list[Poly], at: Names) -> Poly:
        known = (
            x if x[0] in ("num", "count") else ("known", arg) for x, arg in zip(term[1:], args, strict=False)
        )
        duty = (">=", *known, ZERO) if term[0] == "steps" else domain((term[0], *known))
        # With "known" in it, the duty is no part that a proof could speak of. A bound name marks it so.
        if duty is not None and not self.truth(duty, at or {"_": 0}):
            places = {k: n for k, n in at.items() if isinstance(n, int)}
            where = ", ".join(f"{k} = {n}" for k, n in places.items() if k[0] != "_")
            entry = Substitution(indices={k: (None, n) for k, n in places.items() if k[0] == "_"})(term)
            raise Undefined(f"{show(entry)} is undefined" + f" at {where}" * bool(where))
        if term[0] in ("max", "min"):
            return _extreme(term[0], args)
        if term[0] in ("abs", "steps"):
            return args[0] * sign(args[0])
        if sum(weight.height_bits() for arg in args for weight in arg.terms.values()) > 10 * MAX_BITS:
            raise LimitError("a value is past the limit on digits")
        return operate(term, args)

    def _described(self, term: Term, at: Names) -> Poly:
        if term[0] == "limit":
            if self._varies(term[1], at):
                raise Endless(f"{show(term)} has infinitely many terms")
            return [self.value(term[1][3], names) for names in self._each(term[1], at)][-1]
        if term[0] == "inv":
            if (inverse := self._inverse(term[1], at)) is None:
                raise Undefined(f"{show(term[1])} has no inverse")
            return Poly.of(inverse[self.position(term[2], at), self.position(term[3], at)])
        if not (values := list(self._collected(term[1], at))):
            raise Undefined(f"{show(term)} is over nothing")
        return _extreme("min" if term[0] == "least" else "max", values)

    def _inverse(self, matrix: Term, at: Names) -> fmpq_mat | None:
        if (key := (matrix, *map(at.get, free_names(matrix)))) not in self._inverses:
            size, entry = self.size(matrix[2]), self._argument(matrix, at)
            self._count(size**3 // 20)
            entries = [entry(i, j).constant for i in range(size) for j in range(size)]
            if None in entries:
                raise Endless(f"{show(matrix)} has irrational entries")
            exact = fmpq_mat(size, size, entries)
            self._inverses[key] = exact.inv() if exact.det() else None
        return self._inverses[key]

    def _collected(self, collection: Term, at: Names) -> Iterator[Poly]:
        if collection[0] == "value":
            yield self.value(collection[1], at)
        elif collection[0] == "where":
            yield from self._collected(collection[2], at) if self.truth(collection[1], at) else ()
        elif collection[2] == NAT and self.end_of(collection) is None and self._varies(collection, at):
            raise Endless(f"{collection[1]} has infinitely many values")
        else:
            for names in self._each(collection, at):
                yield from self._collected(collection[3], names)


COMBINED = {
    "sum": "add",
    "series": "add",
    "prod": "mul",
    "chain": "mul",
    "max_over": "max",
    "min_over": "min",
}


def _entry_of(table: Mapping[tuple[int, ...], int], *positions: int) -> int:
    return table[positions]


def _some_entry(value: Term) -> Term:
    """A term that is defined just where every entry of the value is."""
    if value[0] == "array":
        entries = (*value[:3], _some_entry(value[3]))
        return ("limit", entries) if value[2] == NAT else ("sum", *entries[1:])
    return ("count", value[2]) if value[0] == "member" else value


def counts(term: Term) -> bool:
    return any(x[0] in ("count", "series", "chain", "steps") for x in subterms(term))


def _extreme(tag: str, values: list[Poly]) -> Poly:
    best = values[0]
    for value in values[1:]:
        if sign(value - best) == (1 if tag == "max" else -1):
            best = value
    return best


def sign(p: Poly) -> int:
    if (value := p.constant) is not None:
        return (value > 0) - (value < 0)
    for bits in (64, 512, 8192):
        ball = enclose(p, bits)
        if ball > 0 or ball < 0:
            return 1 if ball > 0 else -1
    raise Endless("two constants are too close, or too large, to tell apart within the limit of precision")
