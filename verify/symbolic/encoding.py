"""A statement at fixed sizes, as z3 constraints. Transcendental values are unknowns, hemmed in by lemmas."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import Any

import z3

from verify.kernel.numbers import exact, nearest_float, text
from verify.kernel.symbolic.notions import DESCRIBED
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import HEADS, NAT, RELATIONS, Index, Term, parts, subterms
from verify.symbolic.search.context import Deadline

z3.set_param("ctrl_c", False)  # or z3 swallows the interrupt, and the search goes on

Positions = Mapping[str, int]

_MAX_FACTORS = 10
_COMPARE = {"<": "__lt__", "<=": "__le__", "==": "__eq__", "!=": "__ne__", ">=": "__ge__", ">": "__gt__"}


def real(value: Fraction | float | int) -> Any:
    return z3.RealVal(text(Fraction(value)))


def furthest_literal(term: Term) -> int:
    return max((x[1] for inner in subterms(term) for letter, x in parts(inner) if letter == "I"), default=0)


def _factor_count(value: Any) -> int:
    if z3.is_mul(value) or value.num_args() == 1:  # such as a negation, or a sum of one term
        return sum(map(_factor_count, value.children()))
    return int(not z3.is_rational_value(value))


def is_encodable(formula: Term) -> bool:
    beyond = {*HEADS, *DESCRIBED, "apply", "forall", "exists", "prod", "chain"}
    return all(
        x[0] not in beyond
        and not (x[0] in ("all", "any", "sum", "max_over", "min_over") and isinstance(x[2], tuple))
        for x in subterms(formula)
    )


class Encoding:
    """`sizes[NAT]` steps are unrolled. A sequence has `length` entries, and then repeats its last."""

    def __init__(
        self, signature: Signature, sizes: Mapping[str, int], length: int, deadline: Deadline
    ) -> None:
        self.signature, self.sizes, self.deadline = signature, sizes, deadline
        self.shapes = {
            name: [length if axis in (None, NAT) else sizes[axis] for axis in axes]
            for name, axes in signature.axes.items()
        }
        self.unknowns = {
            (name, *at): z3.Real(f"{name}{list(at)}")
            for name, shape in self.shapes.items()
            for at in product(*map(range, shape))
        }
        self.lemmas: list[Any] = []
        self.exponentials: dict[
            tuple[str, int], tuple[Any, Any]
        ] = {}  # pairs (x, y) that stand for y = exp(x)
        self.is_exact = True

    def formula(self, formula: Term, at: Positions) -> Any:
        tag, *rest = formula
        if tag in RELATIONS:
            return getattr(self.term(rest[0], at), _COMPARE[tag])(self.term(rest[1], at))
        if tag in ("all", "any"):
            cases = [self.formula(rest[2], {**at, rest[0]: n}) for n in range(self.sizes[rest[1]])]
            return (z3.And if tag == "all" else z3.Or)(cases)
        connective = {"and": z3.And, "or": z3.Or, "not": z3.Not, "implies": z3.Implies}[tag]
        return connective(*(self.formula(part, at) for part in rest))

    def term(self, term: Term, at: Positions) -> Any:
        def position(index: Index) -> int:
            return index[1] + (0 if index[0] is None else at[index[0]])

        self.deadline.check()
        match term:
            case ("num", value):
                return real(value)
            case ("var", name, *indices):
                where = (
                    min(position(i), size - 1) for i, size in zip(indices, self.shapes[name], strict=True)
                )
                return self.unknowns[name, *where]
            case ("count", index):
                return real(position(index))
            case ("len", name):
                return real(self.sizes[name])
            case ("delta", i, j):
                return real(position(i) == position(j))
            case ("pow", base, ("count", index)):
                return self._power(self.term(base, at), Fraction(position(index)))
            case ("pow", base, ("num", power)):
                return self._power(self.term(base, at), power)
            case ("if", condition, a, b):
                return z3.If(self.formula(condition, at), self.term(a, at), self.term(b, at))
            case ("sum" | "series" | "max_over" | "min_over" as tag, name, *over, body):
                span = range(*map(position, over)) if tag == "series" else range(self.sizes[over[0]])
                values = [self.term(body, {**at, name: n}) for n in span]
                return self._operate(tag[:3] if tag.endswith("over") else "add", values or [real(0)])
        return self._operate(term[0], [self.term(part, at) for part in term[1:]])

    def _operate(self, tag: str, args: list[Any]) -> Any:
        match tag, args:
            case "neg", [x]:
                return -x
            case "abs", [x]:
                return z3.If(x >= 0, x, -x)
            case "div" | "quotient", [x, y]:
                return z3.If(y == 0, real(0), x / y)
            case "max" | "min", _:
                return reduce(lambda x, y: z3.If(x >= y if tag == "max" else x <= y, x, y), args)
            case "sqrt", [x]:
                return self._power(x, Fraction(1, 2))
            case "exp" | "log", [x]:
                return self._transcendental(tag, x)
            case "xlogy", [x, y]:
                return x * self._transcendental("log", y)
            case "pow", [x, y]:
                return self._transcendental("exp", y * self._transcendental("log", x))
            case "pi", []:
                self.is_exact, pi = False, z3.Real("pi()")
                self.lemmas += [pi > real(math.pi - 1e-15), pi < real(math.pi + 1e-15)]
                return pi
        return z3.Sum(args) if tag == "add" else self._product(args)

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
        name = z3.FreshReal()
        self.lemmas.append(name == value)
        return name

    def _power(self, base: Any, power: Fraction) -> Any:
        if power.denominator > 1:
            root = z3.FreshReal()
            raised = self._product([root] * power.denominator)
            self.lemmas += [root >= 0, z3.Implies(base >= 0, raised == base)]
            base = root
        value = self._product([real(1), *[base] * abs(power.numerator)])
        return value if power >= 0 else self._operate("div", [real(1), value])

    def _transcendental(self, kind: str, argument: Any) -> Any:
        argument = z3.simplify(argument)
        key = (kind, argument.get_id())
        if key not in self.exponentials:
            self.is_exact, value = False, z3.FreshReal()
            x, y = (argument, value) if kind == "exp" else (value, argument)
            facts = [y >= 1 + x, (x == 0) == (y == 1), (x > 0) == (y > 1), y * (1 - x) <= 1]
            for other_x, other_y in list(self.exponentials.values())[-12:]:
                facts.append(
                    z3.Implies(
                        other_y > 0, z3.And((x < other_x) == (y < other_y), (x == other_x) == (y == other_y))
                    )
                )
            self.lemmas += [z3.Implies(y > 0, z3.And(facts)), *([y > 0] if kind == "exp" else [])]
            self.exponentials[key] = (x, y)
        return self.exponentials[key][kind == "exp"]

    def refinements(self, model: Any) -> Iterator[Any]:
        """True facts about exp near a model's values, which rule the model out if it is far off."""
        for (kind, _), (x, y) in self.exponentials.items():
            given = nearest_float(value_in(model, x if kind == "exp" else y))
            if abs(at := given if kind == "exp" else math.log(max(given, 1e-99))) < 40:
                at = round(at, 6)
                low, high = (real(Fraction(f"{math.exp(at) * slack:.8g}")) for slack in (1 - 1e-6, 1 + 1e-6))
                gap = x - real(Fraction(str(at)))
                yield z3.Implies(y > 0, z3.And(y >= low * (1 + gap), z3.Implies(gap <= 0, y <= high)))
                yield z3.Implies(z3.And(gap >= 0, gap <= real(Fraction(1, 2))), y <= high * (1 + 2 * gap))

    def point(self, model: Any) -> dict[str, Any]:
        def entries(key: tuple[Any, ...], shape: list[int]) -> Any:
            if not shape:
                return value_in(model, self.unknowns[key])
            return [entries((*key, n), shape[1:]) for n in range(shape[0])]

        sizes = {name: self.sizes[name] for name in self.signature.sets}
        return {**sizes, **{name: entries((name,), shape) for name, shape in self.shapes.items()}}


def value_in(model: Any, expression: Any) -> Fraction:
    value = model.eval(expression, model_completion=True)
    value = value.approx(12) if z3.is_algebraic_value(value) else value
    return exact(value.as_string()) if z3.is_rational_value(value) else Fraction(0)
