"""Linear arithmetic whose coefficients depend on parameters, such as a discount.

A linear program at sample values of the parameters picks the facts. Their unknowns are then eliminated
exactly, which needs only the signs of the coefficients.
"""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import highspy

from verify.kernel.symbolic.polynomials import ONE, Monomial, Node, Poly
from verify.symbolic.search.conditions import MODEST, knowing, nonnegative
from verify.symbolic.search.context import Context
from verify.symbolic.search.estimates.steps import Stuck, added, times
from verify.symbolic.search.facts import Known, Summand, Use
from verify.symbolic.search.matching import factors_of

_SAMPLES, _DRAWS, _ATTEMPTS = 16, 400, 4
_TOLERANCE, _STEP_PRICE = 1e-8, 1e-5
_MAX_ROWS = 60
_OPERATIONS: dict[str, Callable[[float, Node], float]] = {
    "abs": lambda x, _: abs(x),
    "exp": lambda x, _: math.exp(min(x, 20)),
    "inverse": lambda x, _: 1 / x if x else 0,
    "log": lambda x, _: math.log(x) if x > 0 else 0,
    "power": lambda x, _: x * x,
    "root": lambda x, atom: max(x, 0) ** (1 / int(atom.label)),
}


@lru_cache(maxsize=1 << 14)
def _is_scalar(atom: Node) -> bool:
    """Whether an atom is made of reals, step counts and sizes, with no entry of an array."""
    if atom.kind in _OPERATIONS:
        return not atom.free and all(_is_scalar(x) for m in atom.polys[0].terms for x in m)
    return not atom.free and (not atom.args or atom.kind == "count" or atom.polys == [ONE])


class Sample:
    """Values of the parameters, positive where the hypotheses allow."""

    def __init__(self, seed: int) -> None:
        self._seed, self._values = seed, dict[Node, float]()

    def value(self, p: Poly) -> float:
        return sum(float(weight) * math.prod(map(self.of, m)) for m, weight in p.terms.items())

    def of(self, atom: Node) -> float:
        if atom not in self._values:
            self._values[atom] = self._drawn(atom)
        return self._values[atom]

    def _drawn(self, atom: Node) -> float:
        if atom.kind in _OPERATIONS and _is_scalar(atom):
            return _OPERATIONS[atom.kind](self.value(atom.polys[0]), atom)
        if atom.kind in ("count", "sum"):
            return 2.0
        draw = random.Random(f"{self._seed} {atom}")
        return draw.uniform(0.3, 0.95) * draw.choice(
            (0.05, 1, 1, 5) if self._seed < _DRAWS / 2 else (1, 5, -1)
        )


class Parameters:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.extra: set[Node] = set()  # other atoms that multiply an unknown
        limits = [x for x in context.units if x.relation not in ("==", "!=") and self.covers(x.poly)]
        limits = [x for x in limits if x not in context.goals]
        drawn = (Sample(seed) for seed in range(_DRAWS))
        fitting = (x for x in drawn if all(x.value(y.poly) * y.direction >= 0 for y in limits))
        self.samples = list(islice(fitting, _SAMPLES))
        self._signs: dict[Poly, Use] = {}

    def covers(self, p: Poly) -> bool:
        return all(_is_scalar(atom) or atom in self.extra for m in p.terms for atom in m)

    def coefficients(self, p: Poly) -> dict[Monomial, Poly]:
        """The coefficient of each product of unknowns."""
        found: dict[Monomial, dict] = defaultdict(dict)
        for monomial, weight in p.terms.items():
            known = tuple(x for x in monomial if _is_scalar(x) or x in self.extra)
            found[tuple(x for x in monomial if x not in known)][known] = weight
        return {unknown: Poly(terms) for unknown, terms in found.items()}

    def sign(self, p: Poly) -> int:
        """The sign at every sample, or 0."""
        values = [x.value(p) for x in self.samples] if self.covers(p) else [0]
        return (min(values) > _TOLERANCE) - (max(values) < -_TOLERANCE)

    def scaled(self, fact: Known | Use, factor: Poly) -> Summand:
        """A fact times a term that is positive at the samples."""
        summand, product = times(fact, ONE), ONE
        if not factor.terms:
            raise Stuck
        if summand.literal().signs == {0}:
            return times(fact, factor)
        for part in factors_of(factor):
            sign = self._sign_of(part)
            summand, product = summand._replace(uses=(*summand.uses, sign)), product * sign.clause[0].poly
        return summand._replace(times=Poly.of(factor.lead / product.lead))

    def _sign_of(self, p: Poly) -> Use:
        if p not in self._signs:
            context, upright = knowing(self.context, [p], MODEST), p * (self.sign(p) or 1)
            signs = (nonnegative(context, upright, MODEST, strict=strict) for strict in (True, False))
            if (sign := next(filter(None, signs), None)) is None:
                raise Stuck
            self._signs[p] = sign
        return self._signs[p]

    def supports(self, goal: Poly, rows: Sequence[Poly]) -> Iterator[list[int]]:
        """Lists of rows, each at least 0, that leave the goal no room above 0 at any sample."""
        table = [self.coefficients(p) for p in (goal, *rows)]
        waiting = list(self.samples)
        for _ in range(_ATTEMPTS):
            if not waiting or (used := _support(table, waiting.pop(0))) is None:
                return
            chosen = [table[0], *(table[n + 1] for n in used)]
            if (harder := next((x for x in self.samples if _support(chosen, x) is None), None)) is None:
                yield used
            else:
                waiting.insert(0, harder)

    def denominators(self, p: Poly) -> Iterator[Known]:
        """The signs of the divisors in a term, which search would not see in an expanded product."""
        for below in dict.fromkeys(x.polys[0] for m in p.terms for x in m if x.kind == "inverse"):
            if sign := self.sign(below):
                yield added(self.context, self.scaled(added(self.context, Summand()), below * sign))

    def eliminated(self, goal: Known, facts: Sequence[Known]) -> Known:
        """What the goal and the facts say of the parameters alone, by Fourier-Motzkin elimination."""
        rows, tainted = [goal, *facts], {goal}
        while columns := self._columns(rows):
            above, below = min(columns.values(), key=lambda sides: len(sides[0]) * len(sides[1]))
            rows = [row for row in rows if row not in above and row not in below]
            for (first, a), (second, b) in ((x, y) for x in above.items() for y in below.items()):
                a, b = (p * self.sign(p) for p in _coprime(a, b))
                row = added(self.context, self.scaled(first, b), self.scaled(second, a))
                rows.append(row)
                tainted |= {row} if tainted & {first, second} else set()
            if len(rows) > _MAX_ROWS:
                raise Stuck
        left = [row for row in rows if row in tainted]
        if not left:
            raise Stuck
        return min(left, key=lambda row: self.samples[0].value(self.coefficients(row.poly).get((), ONE - 1)))

    def _columns(self, rows: Sequence[Known]) -> dict[Monomial, tuple[dict[Known, Poly], dict[Known, Poly]]]:
        """For each unknown, the rows where it is positive and negative, with the size of its coefficient."""
        self.context.deadline.check()
        columns: dict[Monomial, tuple[dict[Known, Poly], dict[Known, Poly]]] = defaultdict(lambda: ({}, {}))
        for row in rows:
            for unknown, coefficient in self.coefficients(row.poly).items():
                if unknown and (sign := self.sign(coefficient)):
                    columns[unknown][sign < 0][row] = coefficient * sign
        return columns


def _support(table: Sequence[dict[Monomial, Poly]], sample: Sample) -> list[int] | None:
    """The rows of the tightest bound on the first one, if that bound is not above 0."""
    lp, positions = highspy.Highs(), dict[Monomial, int]()
    lp.setOptionValue("output_flag", False)
    lp.setOptionValue("presolve", "off")
    values = [{unknown: sample.value(p) for unknown, p in row.items()} for row in table]
    constants = [row.pop((), 0.0) for row in values]
    for unknown in dict.fromkeys(x for row in values for x in row):
        positions[unknown] = len(positions)
        lp.addRow(0, 0, 0, [], [])
    for n, row in enumerate(values):
        entries = {positions[unknown]: x for unknown, x in row.items() if abs(x) > _TOLERANCE}
        bounds = (0, highspy.kHighsInf) if n else (1, 1)
        lp.addCol(constants[n] + _STEP_PRICE, *bounds, len(entries), list(entries), list(entries.values()))
    lp.run()
    if lp.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    weights = list(lp.getSolution().col_value)
    parts = [weight * constant for weight, constant in zip(weights, constants, strict=True)]
    is_closed = sum(parts) <= _TOLERANCE * (1 + sum(map(abs, parts)))
    return [n for n, weight in enumerate(weights[1:]) if weight > _TOLERANCE] if is_closed else None


def _coprime(a: Poly, b: Poly) -> tuple[Poly, Poly]:
    """Two terms, divided by their common factors."""
    ours, theirs = list(factors_of(a)), list(factors_of(b))
    for factor in list(ours):
        if factor in theirs:
            ours.remove(factor)
            theirs.remove(factor)
    left, right = (
        Poly.product(x) * (p.lead / Poly.product(factors_of(p)).lead) for x, p in ((ours, a), (theirs, b))
    )
    return left, right
