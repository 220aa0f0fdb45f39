"""A statement at fixed sizes, written out as a graph. An index is a node whose value is its position."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from math import ceil, prod
from typing import Any

from verify.kernel.errors import LimitError
from verify.kernel.symbolic.evaluation import COMBINED, Evaluator, counts
from verify.kernel.symbolic.notions import DEFINED, meaning
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import NAT, RELATIONS, Index, Set, Term, parts, subterms
from verify.symbolic.points.graph import Graph, Node, bits
from verify.symbolic.search.context import Deadline

Values = dict[str, Any]  # a point, as the kernel reads it
Names = Mapping[str, Any]  # an index's node, or the function from a variable's indices to its entry

_MAX_UNKNOWNS, _MAX_LISTED, _MAX_INVERTED = 600, 81, 6
_FAR, _VERY_FAR = 64, 10**10  # steps, with and without a sum or a power to write out
_meaning = lru_cache(maxsize=1 << 10)(meaning)


@dataclass(frozen=True)
class Shape:
    """`steps` step counts are written out. A sequence has `length` entries, and then repeats its last."""

    sizes: Mapping[str, int]
    steps: int = 1
    length: int = 1
    counts: Sequence[int] = ()  # further values for a variable that is a step count


def furthest_literal(term: Term) -> int:
    return max((x[1] for inner in subterms(term) for letter, x in parts(inner) if letter == "I"), default=0)


class Grounding:
    def __init__(self, signature: Signature, shape: Shape, deadline: Deadline) -> None:
        self.graph, self.shape, self.deadline = Graph(), shape, deadline
        self.make, self.num = self.graph.make, self.graph.num
        self.sets = Evaluator(dict(shape.sizes))
        self.in_reach: list[Node] = []  # that each step count lies within what is written out
        self.is_complete = True  # False once something infinite, other than `steps`, is cut short
        self._depth = 0
        self.tables = {name: self._table((name,), signature.space(name)) for name in signature.axes}
        self._variables = {name: self._reader(table) for name, table in self.tables.items()}

    def point(self, value: Callable[[Node], Any]) -> Values:
        """The point at which each unknown has this value."""

        def entries(table: Any) -> Any:
            if isinstance(table, list):
                return list(map(entries, table))
            return table.detail if table.op == "num" else value(table)

        return {**self.shape.sizes, **{name: entries(table) for name, table in self.tables.items()}}

    def _extent(self, axis: Set) -> int:
        return self.shape.length if axis == NAT else self.sets.size(axis)

    def _table(self, key: tuple[Any, ...], space: Term, given: Iterator[int] | None = None) -> Any:
        """Nested lists of unknowns, or of the positions that are given."""
        if len(space) > (1 if space[0] == "Real" else 2):
            rest = (space[0], *space[2:])
            return [self._table((*key, n), rest, given) for n in range(self._extent(space[1]))]
        if len(self.graph.unknowns) >= _MAX_UNKNOWNS:
            raise LimitError(f"written out at a point, it is past the limit of {_MAX_UNKNOWNS} unknowns")
        if given is not None:
            return self.num(next(given))
        return self.graph.unknown(key, None if space[0] == "Real" else self._positions(space[1]))

    def _positions(self, domain: Set) -> Sequence[int]:
        if domain != NAT:
            return range(self.sets.size(domain))
        self.is_complete = False
        return sorted({*range(self.shape.steps), *self.shape.counts})

    def _reader(self, table: Any) -> Callable[..., Node]:
        def entry(rows: Any, positions: Sequence[Node]) -> Node:
            if not positions:
                return rows
            return self.graph.select(positions[0], len(rows), lambda n: entry(rows[n], positions[1:]))

        return lambda *positions: entry(table, positions)

    def formula(self, formula: Term, at: Names) -> Node:
        make, negation = self.make, self.graph.negation
        match formula:
            case ("not", inner):
                return negation(self.formula(inner, at))
            case ("implies", condition, inner):
                if (known := self.formula(condition, at)) is self.graph.false:
                    return self.graph.true
                return make("or", negation(known), self.formula(inner, at))
            case ("and" | "or" as tag, *inner):
                return make(tag, *(self.formula(part, at) for part in inner))
            case ("all" | "any" | "forall" | "exists", *_):
                return self._quantified(formula, at)
            case ("declared", _):
                return self.graph.true
            case ("invertible", matrix):
                return make("!=", self._minors(matrix, at)(None, None), self.graph.zero)
            case ("converges" | "tends", sequence, *limit):
                return self._tends(sequence, [self.term(x, at) for x in limit], at)
        if formula[0] not in RELATIONS:
            return self.formula(*self._opened(formula, at))
        sides = [self.term(side, at) for side in formula[1:]]
        return make(formula[0].replace(">", "<"), *(sides[::-1] if ">" in formula[0] else sides))

    def _quantified(self, formula: Term, at: Names) -> Node:
        every = formula[0] in ("all", "forall")
        if self._is_listed(formula):
            cases = (self.formula(formula[3], names) for names in self._each(formula, at))
            return self.make("and" if every else "or", *cases)
        self._depth += 1
        bound, entry = self._bound(formula)
        body = self.formula(formula[3], {**at, formula[1]: entry})
        self._depth -= 1
        return self.make("forall" if every else "exists", body, detail=bound)

    def _is_listed(self, binder: Term) -> bool:
        if binder[0] not in ("forall", "exists", "every"):
            return True
        kind, *sets = binder[2]
        if kind != "Map" or NAT in sets:
            return False
        return bool(self.sets.size(sets[-1]) ** min(prod(map(self.sets.size, sets[:-1])), 8) <= _MAX_LISTED)

    def _bound(self, binder: Term) -> tuple[tuple[Node, ...], Any]:
        """A binder's unknowns, named by their depth so that equal terms get equal nodes, and its value."""
        space = ("Map", binder[2]) if binder[0] == "each" else binder[2]
        self.is_complete &= NAT not in space
        table = self._table((f"{binder[1]}.{self._depth}.{space}",), space)
        unknowns = tuple(x for x in _leaves(table) if x.op == "unknown")
        return unknowns, table if binder[0] == "each" else self._reader(table)

    def _each(self, binder: Term, at: Names) -> Iterator[Names]:
        tag, name, over = binder[:3]
        if tag in ("forall", "exists", "every"):
            maps = product(self._positions(over[-1]), repeat=prod(map(self._extent, over[1:-1])))
            return ({**at, name: self._reader(self._table((), over, iter(x)))} for x in maps)
        if over != NAT:
            count = self.sets.size(over)
        elif (end := Evaluator.end_of(binder)) is None:
            count = self.shape.steps
        else:
            count = self._reach(self.make("add", self.term(end, at), self.graph.one))
        return ({**at, name: self.num(n)} for n in range(count))

    def _reach(self, stop: Node) -> int:
        """How many step counts to write out, so as to cover those below `stop`."""
        if stop.number is not None:
            return ceil(stop.number)
        self.is_complete = False
        if not self._depth:
            self.in_reach.append(self.make("<=", stop, self.num(self.shape.steps + 1)))
        return self.shape.steps + 1

    def _opened(self, term: Term, at: Names) -> tuple[Term, Names]:
        if term[0] != "call":
            return _meaning(term), at
        body, inner = term[2], dict(at)
        for value in term[3:]:
            inner[body[1]] = self.index(value[2], at) if body[0] == "array" else self._argument(value, at)
            body = body[3]
        return body, inner

    def _argument(self, value: Term, at: Names) -> Callable[..., Node]:
        @cache
        def entry(*positions: Node) -> Node:
            body, inner = value, dict(at)
            for position in positions:
                inner[body[1]], body = position, body[3]
            return self.index(body[2], inner) if body[0] == "member" else self.term(body, inner)

        return entry

    def index(self, index: Index, at: Names) -> Node:
        head, offset = index
        start = (
            self.graph.zero if head is None else at[head] if isinstance(head, str) else self._head(head, at)
        )
        return self.make("add", start, self.num(offset)) if offset else start

    def _head(self, head: Term, at: Names) -> Node:
        make, num, size = self.make, self.num, self.sets.size
        match head:
            case ("map", name, _, *indices):
                return self._entry(name, indices, at)
            case ("call", *_):
                body, inner = self._opened(head, at)
                return self.index(body[2], inner)
            case ("steps", number):
                return self.term(number, at)
            case ("argmax", _, _, body):
                values = [self.term(body, names) for names in self._each(head, at)]
                best, first = make("max", *values), num(len(values) - 1)
                for n in reversed(range(len(values) - 1)):
                    first = make("if", make("<=", best, values[n]), num(n), first)
                return first
            case ("choose", condition, i, j):
                return make("if", self.formula(condition, at), self.index(i, at), self.index(j, at))
            case ("tuple", over, *indices):
                strides = (num(prod(map(size, over[n + 2 :]))) for n in range(len(indices)))
                return make("add", *(make("mul", self.index(i, at), next(strides)) for i in indices))
            case ("inject", over, n, index):
                return make("add", self.index(index, at), num(sum(map(size, over[1 : 1 + n]))))
            case ("component", over, n, index):
                located = self.sets.located
                return self.graph.select(
                    self.index(index, at), size(over), lambda k: num(dict(located(over, k)).get(n, 0))
                )
        return num(head[2])

    def _entry(self, name: str, indices: Sequence[Index], at: Names) -> Node:
        return (at.get(name) or self._variables[name])(*(self.index(i, at) for i in indices))

    def term(self, term: Term, at: Names) -> Node:
        make, graph = self.make, self.graph
        match term:
            case ("num", value):
                return self.num(value)
            case ("var", name, *indices):
                return self._entry(name, indices, at)
            case ("count", index):
                return self.index(index, at)
            case ("len", over):
                return self.num(self.sets.size(over))
            case ("delta", i, j):
                return make("if", make("==", self.index(i, at), self.index(j, at)), graph.one, graph.zero)
            case ("pow", base, ("count", index)):
                x, k = self.term(base, at), self.index(index, at)
                return graph.select(
                    k, self._reach(make("add", k, graph.one)), lambda n: make("pow", x, detail=n)
                )
            case ("pow", base, ("num", power)):
                return self._power(self.term(base, at), power)
            case ("if", condition, a, b):
                if (known := self.formula(condition, at)) in (graph.true, graph.false):
                    return self.term(a if known is graph.true else b, at)
                return make("if", known, self.term(a, at), self.term(b, at))
        self.deadline.check()
        return self._compound(term, at)

    def _compound(self, term: Term, at: Names) -> Node:
        match term:
            case ("series" | "chain", *_):
                return self._over_range(term, at)
            case (tag, _, _, body) if tag in COMBINED:
                return self.make(COMBINED[tag], *(self.term(body, names) for names in self._each(term, at)))
            case ("limit", sequence):
                return self._far_out(sequence, at, 1)[0]
            case ("inv", matrix, i, j):
                return self._inverse(matrix, self.index(i, at), self.index(j, at), at)
            case ("least" | "greatest", _):
                return self._optimum(term, at)
            case ("apply", name, *_):
                raise LimitError(f"{name} is a function, and has no finite table")
        if term[0] in DEFINED:
            return self.term(*self._opened(term, at))
        return self._operate(term[0], [self.term(part, at) for part in term[1:]])

    def _operate(self, tag: str, args: list[Node]) -> Node:
        match tag, args:
            case "neg", [x]:
                return self.graph.minus(x)
            case "sqrt", [x]:
                return self.make("root", x, detail=2)
            case "xlogy", [x, y]:
                return self.make("mul", x, self.make("log", y))
            case "pow", [x, y]:
                return self.make("exp", self.make("mul", y, self.make("log", x)))
        return self.make("div" if tag == "quotient" else tag, *args)

    def _power(self, base: Node, power: Fraction) -> Node:
        base = self.make("root", base, detail=power.denominator) if power.denominator > 1 else base
        value = self.make("pow", base, detail=abs(power.numerator))
        return value if power >= 0 else self.make("div", self.graph.one, value)

    def _over_range(self, term: Term, at: Names) -> Node:
        tag, name, low, high, body = term
        first, stop, make = self.index(low, at), self.index(high, at), self.make
        values, neutral = [], self.num(tag == "chain")
        for n in map(self.num, range(int(first.number or 0), self._reach(stop))):
            self.deadline.check()
            inside = make("and", make("<=", first, n), make("<", n, stop))
            values.append(make("if", inside, self.term(body, {**at, name: n}), neutral))
        return make(COMBINED[tag], *values)

    def _far_out(self, sequence: Term, at: Names, count: int) -> list[Node]:
        """A sequence's last term, and then earlier ones that are close to it if it converges."""
        _, name, _, body = sequence
        self.is_complete = False
        far = _FAR if any(map(grows_with_steps, subterms(body))) else _VERY_FAR
        terms = [self.term(body, {**at, name: self.num(k)}) for k in (far, far - 1, far * 7 // 8)[:count]]
        is_exact = not counts(body) and not any(map(callable, at.values()))
        return terms if is_exact else [self.make("far", x) for x in terms]

    def _tends(self, sequence: Term, limit: Sequence[Node], at: Names) -> Node:
        last, *earlier = self._far_out(sequence, at, 3)
        gaps = [self.make("abs", self.graph.minus(last, x)) for x in earlier if x is not last]
        settled = (self.make("<=", gap, self.num(Fraction(1, 10**8))) for gap in gaps)
        return self.make("and", *settled, *(self.make("==", last, x) for x in limit))

    def _minors(self, matrix: Term, at: Names) -> Callable[[int | None, int | None], Node]:
        """The determinant without a row and a column, or of the whole matrix."""
        size, entry = self.sets.size(matrix[2]), self._argument(matrix, at)
        if size > _MAX_INVERTED:
            raise LimitError(f"writing out an inverse is past the limit of {_MAX_INVERTED} rows")

        @cache
        def determinant(rows: tuple[int, ...], columns: tuple[int, ...]) -> Node:
            minors = (determinant(rows[1:], columns[:n] + columns[n + 1 :]) for n in range(len(rows)))
            terms = (
                self.make("mul", self.num((-1) ** n), entry(self.num(rows[0]), self.num(j)), next(minors))
                for n, j in enumerate(columns)
            )
            return self.make("add", *terms) if rows else self.graph.one

        return lambda *dropped: determinant(*(tuple(n for n in range(size) if n != x) for x in dropped))

    def _inverse(self, matrix: Term, i: Node, j: Node, at: Names) -> Node:
        minor, size, select = self._minors(matrix, at), self.sets.size(matrix[2]), self.graph.select
        cofactor = select(
            i,
            size,
            lambda m: select(j, size, lambda n: self.make("mul", self.num((-1) ** (m + n)), minor(n, m))),
        )
        return self.make("div", cofactor, minor(None, None))

    def _optimum(self, term: Term, at: Names) -> Node:
        signed = self.graph.minus if term[0] == "greatest" else lambda x: x
        *links, (_, value) = links_of(term[1])
        if all(link[0] == "where" or self._is_listed(link) for link in links):
            self.is_complete &= all(link[2:3] != (NAT,) for link in links)
            found, best = self.graph.false, self.graph.zero
            for condition, names in self._members(links, at):
                x = signed(self.term(value, names))
                best = self.make("if", condition, self.make("if", found, self.make("min", best, x), x), best)
                found = self.make("or", found, condition)
            return signed(best)
        names, bound, conditions, depth = dict(at), list[Node](), [], self._depth
        for link in links:
            self._depth += 1
            if link[0] == "where":
                conditions.append(self.formula(link[1], names))
            else:
                unknowns, names[link[1]] = self._bound(link)
                bound += unknowns
        args = self.make("and", *conditions), signed(self.term(value, names))
        self._depth = depth
        return signed(self.make("least", *args, detail=tuple(x for x in bound if x.free & bits(args))))

    def _members(self, links: Sequence[Term], at: Names) -> Iterator[tuple[Node, Names]]:
        if not links:
            yield self.graph.true, at
        elif links[0][0] != "where":
            yield from (x for names in self._each(links[0], at) for x in self._members(links[1:], names))
        elif (known := self.formula(links[0][1], at)) is not self.graph.false:
            yield from ((self.make("and", known, x), names) for x, names in self._members(links[1:], at))


def links_of(collection: Term) -> list[Term]:
    """A collection's binders and conditions, and last its value."""
    return [collection, *([] if collection[0] == "value" else links_of(collection[-1]))]


def grows_with_steps(term: Term) -> bool:
    return term[0] in ("series", "chain") or (term[0] == "pow" and term[2][0] == "count")


def _leaves(table: Any) -> Iterator[Node]:
    yield from (x for row in table for x in _leaves(row)) if isinstance(table, list) else [table]
