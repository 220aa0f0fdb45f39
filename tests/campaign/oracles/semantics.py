"""What a term means, by direct evaluation that shares no code with the kernel.

An element of a set is its position in `listed`. A value that is bound to a name is a function, which is
called where the name is used, with the indices or the arguments that it has there.
"""

import math
import operator
import random
from fractions import Fraction
from functools import partial
from itertools import product

import mpmath

from tests.campaign.oracles.common import number, whole, within_reach

_RELATIONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
_FOLDS = {"all": all, "any": any, "sum": sum, "prod": math.prod, "max_over": max, "min_over": min}
_FOLDS |= {"forall": all, "exists": any, "series": sum, "chain": math.prod}
_NOTIONS = ("norm_1", "norm_2", "norm_inf", "E", "Var", "KL", "TV", "entropy", "logsumexp", "Simplex")
_REALS = [Fraction(x) for x in ("-1", "0", "1/1000000", "2")]
LAST = 3  # from this step on, a seeded sequence is constant


class Undefined(Exception):
    pass


class Step(int):
    """A step count, and not a position in a finite set."""


class Evaluation:
    """`size(name)` gives a named set, and `entry(name, key, choices)` a real, or a position among so many.

    `Nat` is cut off at `steps`, and `Real` is a few numbers. With `exact`, a result that hangs on that is
    `Unjudged`. Irrational values are taken to 90 digits.
    """

    def __init__(self, size, entry, steps=6, *, exact=False, budget=15_000):
        self.size, self.entry, self.steps, self.exact = size, entry, steps, exact
        self.rough, self.work, self.budget = False, 0, budget

    @classmethod
    def seeded(cls, seed, values, **options):
        def size(name):
            return random.Random(f"{seed} {name}").randint(1, 3)

        def entry(name, key, choices):
            key = [min(x, LAST) if isinstance(x, Step) else x for x in key]
            return random.Random(f"{seed} {name} {key}").choice(range(choices) if choices else values)

        return cls(size, entry, **options)

    def listed(self, domain):
        """A product's elements are tuples of positions, and a union's are a piece and a position."""
        if isinstance(domain, str):
            return list(map(Step, range(self.steps))) if domain == "Nat" else list(range(self.size(domain)))
        kind, *parts = domain
        if kind == "labels":
            return parts
        spans = [self.positions(part) for part in parts]
        within_reach(math.prod(map(len, spans)) < 10**4)
        return (
            list(product(*spans)) if kind == "product" else [(n, k) for n, x in enumerate(spans) for k in x]
        )

    def positions(self, domain):
        return self.listed(domain) if domain == "Nat" else range(len(self.listed(domain)))

    def __call__(self, term, at=None):
        tag, *rest = term
        at, self.work = at or {}, self.work + 1
        within_reach(self.work < self.budget)
        if tag in _FOLDS:
            return self._fold(term, at)
        if tag in _NOTIONS:
            return self._notion(tag, *(self.table(value, at) for value in rest))
        if (special := getattr(self, f"_{tag}_term", None)) is not None:
            return special(at, *rest)
        arguments = [self(part, at) for part in rest]
        if tag == "pow" and (rest[1][0] not in ("num", "count")) and arguments[0] <= 0:
            raise Undefined
        return self._compare(tag, *arguments) if tag in _RELATIONS else self._operate(tag, arguments)

    # Values and binders

    def bound(self, value, at):
        """A value as a function of its indices and arguments."""

        def function(*arguments):
            body, inner = value, at
            for argument in arguments:
                body, inner = body[3], inner | {body[1]: argument}
            return self(body, inner)

        return function

    def table(self, value, at):
        """An array's entries by their positions."""
        axes, body = [], value
        while body[0] == "array":
            axes, body = [*axes, self.positions(body[2])], body[3]
        return {key: self.bound(value, at)(*key) for key in product(*axes)}

    def _scopes(self, binder, at):
        tag, name, domain = binder[:3]
        if tag in ("series", "chain"):
            low, high = (self.position(end, at) for end in binder[2:4])
            within_reach(high <= (1000 if self.exact else self.steps))
            values = map(Step, range(low, high))
        elif tag in ("forall", "exists", "every"):
            axes, choices = (
                (domain[1:], _REALS) if domain[0] == "Real" else (domain[1:-1], self.positions(domain[-1]))
            )
            keys = list(product(*map(self.positions, axes)))
            within_reach(len(choices) ** len(keys) < 300 and "Nat" not in axes)
            tables = (dict(zip(keys, x, strict=True)) for x in product(choices, repeat=len(keys)))
            values = (partial(lambda table, *key: table[key], table) for table in tables)
        else:
            values = self.positions(domain)
        return [at | {name: value} for value in values]

    def _fold(self, term, at):
        tag, domain = term[0], term[2]
        outcome = _FOLDS[tag]([self(term[-1], scope) for scope in self._scopes(term, at)])
        if tag in ("forall", "exists") and (domain[0] == "Real" or "Nat" in domain):
            within_reach(not self.exact or outcome == (tag == "exists"))
        if tag == "any" and domain == "Nat" and "count" in repr(term):
            within_reach(not self.exact or outcome)
        return outcome

    def _call_term(self, at, name, body, *values):
        return self.bound(body, at)(*(self.bound(value, at) for value in values))

    def _var_term(self, at, name, *indices, choices=None):
        key = [self.position(index, at) for index in indices]
        return at[name](*key) if name in at else self.entry(name, key, choices)

    def _apply_term(self, at, name, *values):
        if name in at:
            return at[name](*(self.bound(value, at) for value in values))
        return self.entry(name, [tuple(map(str, self.table(value, at).values())) for value in values], None)

    # Elements

    def position(self, index, at):
        head, offset = index[0], whole(index[1])
        if head is None:
            return Step(offset)
        base = (at[head]() if callable(at[head]) else at[head]) if isinstance(head, str) else self(head, at)
        return Step(base + offset) if offset else base

    def _member_term(self, at, domain, index):
        return self.position(index, at)

    def _map_term(self, at, name, target, *indices):
        position = self._var_term(
            at, name, *indices, choices=LAST if target == "Nat" else len(self.listed(target))
        )
        return Step(position) if target == "Nat" else position

    def _steps_term(self, at, count):
        if (value := self(count, at)) < 0:
            raise Undefined
        return Step(value)

    def _argmax_term(self, at, name, domain, body):
        values = [self(body, at | {name: k}) for k in self.positions(domain)]
        return next(k for k, x in enumerate(values) if self._compare("==", x, max(values)))

    def _choose_term(self, at, condition, i, j):
        return self.position(i if self(condition, at) else j, at)

    def _tuple_term(self, at, domain, *indices):
        return self.listed(domain).index(tuple(self.position(index, at) for index in indices))

    def _label_term(self, at, domain, n):
        return whole(n)

    def _inject_term(self, at, domain, n, index):
        return self.listed(domain).index((whole(n), self.position(index, at)))

    def _component_term(self, at, domain, n, index):
        element = self.listed(domain)[self.position(index, at)]
        if domain[0] == "union" and element[0] != whole(n):
            raise Undefined
        return element[whole(n) if domain[0] == "product" else 1]

    # Numbers and logic

    def _num_term(self, at, spelling):
        return number(spelling)

    def _count_term(self, at, index):
        return Fraction(int(self.position(index, at)))

    def _len_term(self, at, domain):
        return Fraction(len(self.listed(domain)))

    def _delta_term(self, at, i, j):
        return Fraction(self.position(i, at) == self.position(j, at))

    def _if_term(self, at, condition, yes, no):
        return self(yes if self(condition, at) else no, at)

    def _and_term(self, at, *formulas):
        return all(self(formula, at) for formula in formulas)

    def _or_term(self, at, *formulas):
        return any(self(formula, at) for formula in formulas)

    def _implies_term(self, at, condition, formula):
        return not self(condition, at) or self(formula, at)

    def _declared_term(self, at, value):
        return value[0] == "lambda" or bool(self.table(value, at))

    def _compare(self, tag, x, y):
        tied = self.rough and abs(x - y) < Fraction(1, 10**70)
        return getattr(operator, _RELATIONS[tag])(0 if tied else x - y, 0)

    def _operate(self, tag, arguments):
        match tag, *arguments:
            case ("add" | "mul" | "max" | "min", *xs):
                return {"add": sum, "mul": math.prod, "max": max, "min": min}[tag](xs)
            case ("not" | "neg" | "abs", x):
                return {"not": operator.not_, "neg": operator.neg, "abs": abs}[tag](x)
            case ("quotient", _, 0) | ("xlogy", 0, _):
                return Fraction(0)
            case ("div" | "quotient", x, y) if y:
                return Fraction(x) / y
            case ("xlogy", x, y):
                return x * self._operate("log", [y])
            case ("pow", x, y) if y.denominator == 1 and abs(y) < 1000 and (x or y >= 0):
                return Fraction(x) ** y
            case ("pow", x, y) if x > 0 or (x == 0 and y > 0):
                return self._real(mpmath.power, x, y)
            case ("log" | "sqrt" | "exp", x) if x > 0 or tag == "exp" or (tag, x) == ("sqrt", 0):
                return self._real(getattr(mpmath, tag), x)
            case ("pi",):
                return self._real(mpmath.pi)
        raise Undefined

    def _real(self, function, *arguments):
        within_reach(not any(x and not 1e-8 < abs(x) < 60 for x in arguments))
        self.rough = True
        with mpmath.workdps(100):
            value = function(*(mpmath.mpf(x.numerator) / x.denominator for x in arguments))
            return Fraction(mpmath.nstr(value, 90))

    def _notion(self, tag, first, second=None):
        p, x = list(first.values()), list((second or first).values())
        pairs = list(zip(p, x, strict=True))
        mean = sum(a * b for a, b in pairs)
        rows = {key[:-1]: sum(y for other, y in first.items() if other[:-1] == key[:-1]) for key in first}
        xlogy, quotient = (
            partial(lambda name, *xs: self._operate(name, xs), name) for name in ("xlogy", "quotient")
        )
        return {
            "norm_1": lambda: sum(map(abs, x)),
            "norm_2": lambda: self._operate("sqrt", [mean]),
            "norm_inf": lambda: max(map(abs, x)),
            "E": lambda: mean,
            "Var": lambda: sum(a * (b - mean) ** 2 for a, b in pairs),
            "KL": lambda: sum(xlogy(a, quotient(a, b)) for a, b in pairs),
            "TV": lambda: Fraction(sum(abs(a - b) for a, b in pairs), 2),
            "entropy": lambda: -sum(xlogy(a, a) for a in p),
            "logsumexp": lambda: self._operate("log", [sum(self._operate("exp", [a]) for a in p)]),
            "Simplex": lambda: min(p) >= 0 and all(self._compare("==", row, 1) for row in rows.values()),
        }[tag]()

    # Described terms

    def _limit_term(self, at, sequence):
        values = list(self.table(sequence, at).values())
        within_reach(not self.exact or len(set(values[LAST:])) == 1)
        return values[-1]

    def _converges_term(self, at, sequence):
        return self._limit_term(at, sequence) is not None

    def _tends_term(self, at, sequence, limit):
        return self._compare("==", self._limit_term(at, sequence), self(limit, at))

    def _invertible_term(self, at, matrix):
        return _determinant(self._rows(matrix, at)) != 0

    def _inv_term(self, at, matrix, i, j):
        """By Cramer's rule."""
        rows, i, j = self._rows(matrix, at), self.position(i, at), self.position(j, at)
        replaced = [[*row[:i], int(n == j), *row[i + 1 :]] for n, row in enumerate(rows)]
        return self._operate("div", [_determinant(replaced), _determinant(rows)])

    def _rows(self, matrix, at):
        entries, span = self.table(matrix, at), self.positions(matrix[2])
        within_reach(len(span) < 7)
        return [[entries[i, j] for j in span] for i in span]

    def _least_term(self, at, collection, best=min):
        if not (values := self._collected(collection, at)):
            raise Undefined
        return best(values)

    def _greatest_term(self, at, collection):
        return self._least_term(at, collection, max)

    def _collected(self, collection, at):
        if collection[0] == "value":
            return [self(collection[1], at)]
        if collection[0] == "where":
            return self._collected(collection[2], at) if self(collection[1], at) else []
        is_finite = "Nat" not in repr(collection[2]) and collection[2][0] != "Real"
        within_reach(is_finite or not self.exact)
        return [x for scope in self._scopes(collection, at) for x in self._collected(collection[3], scope)]


def _determinant(rows):
    minors = ([[*row[:n], *row[n + 1 :]] for row in rows[1:]] for n in range(len(rows)))
    return sum((-1) ** n * rows[0][n] * _determinant(minor) for n, minor in enumerate(minors)) if rows else 1


def outcome(evaluate, term, at=None):
    """The value, or None where the term is undefined."""
    try:
        return evaluate(term, at)
    except Undefined:
        return None
