"""Formulas in finitely many real unknowns, as graphs in which equal parts are one node.

Constants are folded and negations are pushed inward as a graph is built. Each operation is total, as in the
normal form: 1/0 is 0, and so is a root or a log outside its domain.
"""

import operator
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any

from verify.kernel.errors import LimitError
from verify.kernel.numbers import exact
from verify.kernel.symbolic import atoms
from verify.kernel.symbolic.polynomials import MAX_BITS, Poly
from verify.kernel.symbolic.terms import Term

COMPARISONS = {"<": operator.lt, "<=": operator.le, "==": operator.eq, "!=": operator.ne}
BINDERS = ("exists", "forall", "least")
_DUALS = {"and": "or", "or": "and", "exists": "forall", "forall": "exists", "==": "!=", "!=": "=="}
_MAX_NODES = 60_000


@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """`detail` is a number's value, an unknown's key, a power, a root's degree, or a binder's unknowns.

    `least` has a condition and a value. `far` is a sequence's term far out, which stands for its limit.
    """

    op: str
    args: tuple["Node", ...]
    detail: Any
    serial: int  # a node comes after its arguments
    free: int  # a bit for each unknown that it depends on
    ops: frozenset[str]  # its own, and all those below it

    @property
    def number(self) -> Fraction | None:
        return self.detail if self.op == "num" else None


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[Hashable, Node] = {}
        self.unknowns: list[Node] = []
        self.choices: dict[Node, Sequence[int]] = {}  # of the unknowns that are positions
        self.true, self.false = self._node("and", ()), self._node("or", ())
        self.zero, self.one = self.num(0), self.num(1)
        self._negations: dict[Node, Node] = {}

    def _node(self, op: str, args: tuple[Node, ...], detail: Any = None) -> Node:
        if (made := self._nodes.get(key := (op, args, detail))) is not None:
            return made
        if len(self._nodes) > _MAX_NODES:
            raise LimitError(f"written out at a point, it is past the limit of {_MAX_NODES:,} operations")
        free, ops = (1 << len(self.unknowns)) * (op == "unknown"), frozenset([op])
        for arg in args:
            free, ops = free | arg.free, arg.ops if ops <= arg.ops else ops | arg.ops
        free &= ~bits(detail) if op in BINDERS else -1
        made = self._nodes[key] = Node(op, args, detail, len(self._nodes), free, ops)
        self.unknowns += [made] * (op == "unknown")
        return made

    def num(self, value: Fraction | int) -> Node:
        return self._node("num", (), Fraction(value))

    def unknown(self, key: tuple[Any, ...], choices: Sequence[int] | None = None) -> Node:
        """A key starts with the name of the variable."""
        if choices is not None and len(choices) == 1:
            return self.num(choices[0])
        made = self._node("unknown", (), key)
        if choices is not None:
            self.choices[made] = choices
        return made

    def unknowns_in(self, free: int) -> list[Node]:
        return [x for x in self.unknowns if x.free & free]

    def make(self, op: str, *args: Node, detail: Any = None) -> Node:
        if op in ("and", "or"):
            return self._connected(op, args)
        if op in ("add", "mul"):
            return self._combined(op, args)
        if op == "if" and (args[0] in (self.true, self.false) or args[1] is args[2]):
            return args[1 if args[0] is self.true else 2]
        if op in COMPARISONS and (args[0] is args[1] or args[0].op == args[1].op == "num"):
            return self.true if COMPARISONS[op](args[0].number or 0, args[1].number or 0) else self.false
        if op in ("exists", "forall") and not args[0].free & bits(detail):
            return args[0]
        if op in ("max", "min") and len(args := tuple(dict.fromkeys(args))) == 1:
            return args[0]
        if op == "div" and (args[1].op == "num" or args[0] is self.zero):
            return self.make("mul", args[0], self.num(1 / args[1].detail if args[1].number else 0))
        if op == "pow" and detail in (0, 1):
            return args[0] if detail else self.one
        if op in _FOLDS and all(x.op == "num" for x in args):
            value = _FOLDS[op]([x.detail for x in args], detail)
            return self._node(op, args, detail) if value is None else self.num(value)
        return self._node(op, args, detail)

    def _connected(self, op: str, args: Iterable[Node]) -> Node:
        kept = tuple(dict.fromkeys(y for x in args for y in (x.args if x.op == op else [x])))
        if (decisive := self.false if op == "and" else self.true) in kept:
            return decisive
        return kept[0] if len(kept) == 1 else self._node(op, kept)

    def _combined(self, op: str, args: Sequence[Node]) -> Node:
        number = (sum if op == "add" else prod)(x.detail for x in args if x.op == "num")
        kept = [x for x in args if x.op != "num"]
        if not kept or (op == "mul" and not number):
            return self.num(number)
        kept += [self.num(number)] * (number != (op == "mul"))
        return kept[0] if len(kept) == 1 else self._node(op, tuple(kept))

    def minus(self, x: Node, y: Node | None = None) -> Node:
        return self.make("mul", x, self.num(-1)) if y is None else self.make("add", x, self.minus(y))

    def negation(self, formula: Node) -> Node:
        if formula not in self._negations:
            op, args = formula.op, formula.args
            if op in ("<", "<="):
                opposite = self.make("<=" if op == "<" else "<", *args[::-1])
            else:
                inner = args if op in COMPARISONS else map(self.negation, args)
                opposite = self.make(_DUALS[op], *inner, detail=formula.detail)
            self._negations[formula] = opposite
        return self._negations[formula]

    def select(self, position: Node, count: int, option: Callable[[int], Node]) -> Node:
        """The option at a position. The last one stands for all that are later."""
        if position.op == "num":
            return option(max(0, min(int(position.detail), count - 1)))
        chosen = option(count - 1)
        for n in reversed(range(count - 1)):
            chosen = self.make("if", self.make("==", position, self.num(n)), option(n), chosen)
        return chosen

    def substituted(self, roots: Sequence[Node], new: Mapping[Node, Node]) -> list[Node]:
        """The nodes with others in place of some of their parts, all at once."""
        made = dict(new)
        for node in below(roots, new):
            if any(x in made for x in node.args):
                made[node] = self.make(node.op, *(made.get(x, x) for x in node.args), detail=node.detail)
        return [made.get(root, root) for root in roots]

    def skolemized(self, formula: Node) -> Node:
        """The formula with new unknowns for what it says exists."""
        if formula.op == "exists":
            stem = f"?{len(self.unknowns)}"
            new = {x: self.unknown((stem, *x.detail), self.choices.get(x)) for x in formula.detail}
            return self.skolemized(*self.substituted(formula.args, new))
        is_open = formula.op in ("and", "or") and "exists" in formula.ops
        return self.make(formula.op, *map(self.skolemized, formula.args)) if is_open else formula

    def relaxed(self, formula: Node, beyond: Iterable[str]) -> Node:
        """A weaker formula, without the conditions that have any of these operations."""
        if formula.ops.isdisjoint(beyond):
            return formula
        if formula.op in ("and", "or"):
            return self.make(formula.op, *(self.relaxed(part, beyond) for part in formula.args))
        return self.true


def bits(nodes: Iterable[Node]) -> int:
    free = 0
    for node in nodes:
        free |= node.free
    return free


def conjuncts(formula: Node) -> Sequence[Node]:
    return formula.args if formula.op == "and" else [formula]


def below(roots: Iterable[Node], skipped: Iterable[Node] = ()) -> list[Node]:
    """The nodes and their parts, each after its arguments."""
    seen, found, waiting = set(skipped), [], list(roots)
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            found.append(node)
            waiting += node.args
    return sorted(found, key=lambda node: node.serial)


def summands(node: Node) -> Iterator[Node]:
    for part in node.args if node.op == "add" else ():
        yield from summands(part)
    yield from [node] * (node.op != "add")


def as_constant(node: Node) -> Term | None:
    """A node without unknowns as a term, if it is made of arithmetic alone."""
    if node.op in ("num", "pi"):
        return ("num", node.detail) if node.op == "num" else ("pi",)
    args = list(map(as_constant, node.args))
    if node.op not in (*_FOLDS, "add", "mul", "div") or None in args:
        return None
    if node.op == "root":
        return ("sqrt", *args) if node.detail == 2 else ("pow", *args, ("num", Fraction(1, node.detail)))
    if node.op == "mul":  # with its number first
        return ("mul", args[-1], *args[:-1]) if node.args[-1].op == "num" else ("mul", *args)
    return (node.op, *args, *([("num", Fraction(node.detail))] if node.op == "pow" else []))


def _power(xs: Sequence[Fraction], power: int) -> Fraction:
    if power * (max(abs(xs[0].numerator), xs[0].denominator).bit_length() - 1) > MAX_BITS:
        raise LimitError("a value is past the limit on digits")
    return xs[0] ** power


def _root(xs: Sequence[Fraction], degree: int) -> Fraction | None:
    root = atoms.root(Poly.of(max(xs[0], 0)), degree).constant
    return None if root is None else exact(root)


# None where the value is irrational.
_FOLDS: dict[str, Callable[[Sequence[Fraction], Any], Fraction | int | None]] = {
    "abs": lambda xs, _: abs(xs[0]),
    "max": lambda xs, _: max(xs),
    "min": lambda xs, _: min(xs),
    "pow": _power,
    "root": _root,
    "exp": lambda xs, _: None if xs[0] else 1,
    "log": lambda xs, _: 0 if xs[0] == 1 or xs[0] <= 0 else None,
}
