"""Graphs as z3 constraints. Transcendental values are unknowns, hemmed in by lemmas."""

import math
from collections import ChainMap
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import z3

from verify.kernel.numbers import exact, nearest_float, text
from verify.symbolic.points.floats import approximately
from verify.symbolic.points.graph import BINDERS, COMPARISONS, Graph, Node, below
from verify.symbolic.search.context import Deadline

z3.set_param("ctrl_c", False)  # or z3 swallows the interrupt, and the search goes on

_MAX_FACTORS = 10


def _factor_count(value: Any) -> int:
    if z3.is_mul(value) or value.num_args() == 1:  # such as a negation, or a sum of one term
        return sum(map(_factor_count, value.children()))
    return int(not z3.is_rational_value(value))


class Encoding:
    """`lemmas` say what the helper unknowns stand for, and must be asserted along with the formulas."""

    def __init__(self, graph: Graph, deadline: Deadline, context: Any = None) -> None:
        self.graph, self.deadline, self.context = graph, deadline, context
        self.lemmas: list[Any] = []
        self.is_exact = True
        self._exponentials: list[tuple[str, Any, Any]] = []  # each with the x and y of y = exp(x)
        self._helpers: list[Any] = []
        self._known: ChainMap[Node, Any] = ChainMap()

    def real(self, value: Fraction | float | int) -> Any:
        return z3.RealVal(text(Fraction(value)), self.context)

    def __call__(self, root: Node) -> Any:
        self.deadline.check()
        if root not in self._known:
            binders = [x for x in below([root]) if x.op in BINDERS] if root.ops.intersection(BINDERS) else []
            for node in below([root], [*self._known, *binders]):  # so that a long chain is not a deep one
                self._known[node] = self._encoded(node, list(map(self, node.args)))
            if root.op in BINDERS:
                self._known[root] = self._least(root) if root.op == "least" else self._quantified(root)
        return self._known[root]

    def _encoded(self, node: Node, args: list[Any]) -> Any:
        match node.op, args:
            case "num", []:
                return self.real(node.detail)
            case "unknown", []:
                unknown = z3.Real(str(node.detail), self.context)
                if choices := self.graph.choices.get(node):
                    self.lemmas.append(z3.Or([unknown == n for n in choices]))
                return unknown
            case "and" | "or", _:
                return (z3.And if node.op == "and" else z3.Or)(*args, self.context or z3.main_ctx())
            case "if", _:
                return z3.If(*args)
            case "abs", [x]:
                return z3.If(x >= 0, x, -x)
            case "div", [x, y]:
                return z3.If(y == 0, self.real(0), x / y)
            case "max" | "min", _:
                return reduce(lambda x, y: z3.If(x >= y if node.op == "max" else x <= y, x, y), args)
            case "pow", [x]:
                return self._product([x] * node.detail)
            case "root", [x]:
                root = self._helper()
                self.lemmas += [root >= 0, self._product([root] * node.detail) == z3.If(x >= 0, x, 0)]
                return root
            case "exp" | "log" | "pi", _:
                self.is_exact = False
                return self._transcendental(node.op, *args) if node.free else self._constant(node)
            case op, [x, y] if op in COMPARISONS:
                return COMPARISONS[op](x, y)
        return {"add": z3.Sum, "mul": self._product}[node.op](args)

    def _helper(self) -> Any:
        self._helpers.append(z3.FreshReal(ctx=self.context))
        return self._helpers[-1]

    def _some(self, binder: Node, body: Callable[[], Any]) -> Any:
        """That a body holds for some values of the binder's unknowns. Helpers made for it are bound too."""
        outer = self.lemmas, self._helpers, self._exponentials, self._known
        self.lemmas, self._helpers, self._exponentials, self._known = [], [], [], self._known.new_child()
        self._known.update({x: self._encoded(x, []) for x in binder.detail})
        formula, bound = body(), [*map(self, binder.detail), *self._helpers]
        formula = z3.And(formula, *self.lemmas)
        self.lemmas, self._helpers, self._exponentials, self._known = outer
        return z3.Exists(bound, formula) if bound else formula

    def _quantified(self, binder: Node) -> Any:
        self._list_choices(binder)
        if binder.op == "exists":
            return self._some(binder, lambda: self(binder.args[0]))
        return z3.Not(self._some(binder, lambda: z3.Not(self(binder.args[0]))))

    def _least(self, binder: Node) -> Any:
        """Only points at which it is attained meet the lemmas."""
        self._list_choices(binder)
        (condition, value), least = binder.args, self._helper()
        attained = self._some(binder, lambda: z3.And(self(condition), self(value) == least))
        beaten = self._some(binder, lambda: z3.And(self(condition), self(value) < least))
        self.lemmas += [attained, z3.Not(beaten)]
        return least

    def _list_choices(self, binder: Node) -> None:
        """The choices of an outer unknown belong outside."""
        for unknown in self.graph.unknowns_in(binder.free):
            self(unknown)

    def _product(self, factors: Sequence[Any]) -> Any:
        """z3 lists every factorization of a product and heeds no limit meanwhile, so a long one is cut up."""
        kept: list[Any] = []
        for factor in factors:
            if z3.is_add(factor) and factor.num_args() > _MAX_FACTORS:  # nor while it multiplies sums out
                factor = self._alias(factor)
            if sum(map(_factor_count, [*kept, factor])) > _MAX_FACTORS:
                kept, factor = [self._named(z3.Product(kept))], self._named(factor)
            kept.append(factor)
        return z3.Product(kept)

    def _named(self, value: Any) -> Any:
        return value if _factor_count(value) <= 1 else self._alias(value)

    def _alias(self, value: Any) -> Any:
        name = self._helper()
        self.lemmas.append(name == value)
        return name

    def _constant(self, node: Node) -> Any:
        value, near = self._helper(), approximately(node)
        if math.isfinite(near):
            slack = 1e-12 * (1 + abs(near))
            self.lemmas += [value > self.real(near - slack), value < self.real(near + slack)]
        return value

    def _transcendental(self, kind: str, argument: Any) -> Any:
        value = self._helper()
        x, y = (argument, value) if kind == "exp" else (value, argument)
        facts = [y >= 1 + x, (x == 0) == (y == 1), (x > 0) == (y > 1), y * (1 - x) <= 1]
        for _, other_x, other_y in self._exponentials[-12:]:
            in_order = z3.And((x < other_x) == (y < other_y), (x == other_x) == (y == other_y))
            facts.append(z3.Implies(other_y > 0, in_order))
        self.lemmas += [z3.Implies(y > 0, z3.And(facts)), *([y > 0] if kind == "exp" else [])]
        self._exponentials.append((kind, x, y))
        return value

    def refinements(self, model: Any) -> Iterator[Any]:
        """True facts about exp near a model's values, which rule the model out if it is far off."""
        real = self.real
        for kind, x, y in self._exponentials:
            given = nearest_float(value_in(model, x if kind == "exp" else y))
            if abs(at := given if kind == "exp" else math.log(max(given, 1e-99))) < 40:
                at = round(at, 6)
                low, high = (real(Fraction(f"{math.exp(at) * slack:.8g}")) for slack in (1 - 1e-6, 1 + 1e-6))
                gap = x - real(Fraction(str(at)))
                yield z3.Implies(y > 0, z3.And(y >= low * (1 + gap), z3.Implies(gap <= 0, y <= high)))
                yield z3.Implies(z3.And(gap >= 0, gap <= real(Fraction(1, 2))), y <= high * (1 + 2 * gap))


def value_in(model: Any, expression: Any) -> Fraction:
    value = model.eval(expression, model_completion=True)
    value = value.approx(12) if z3.is_algebraic_value(value) else value
    return exact(value.as_string()) if z3.is_rational_value(value) else Fraction(0)
