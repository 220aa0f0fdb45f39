"""Direct evaluation of a statement. A theorem is tried at seeded points, on sets of up to 3 elements."""

import math
import operator
import random
from fractions import Fraction
from functools import cache

import mpmath

import verify
from tests.campaign.oracles.common import Unjudged, confirm, confirm_verdict, number, remembered, whole

_RELATIONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">=": "ge", ">": "gt"}
_FOLDS = {"all": all, "any": any, "sum": sum, "series": sum, "max_over": max, "min_over": min}
_GRIDS = [[0, 1], [0, "1/2", 1], ["1/2", "1/3", 1, 2], [-2, -1, 0, "1/2", 1, 3], [-1, 0, 1]]
_POINTS = 250


class Undefined(Exception):
    pass


class Evaluation:
    """`entry(name, positions)` gives a variable. Irrational values are taken to 90 digits."""

    def __init__(self, size, entry):
        self.size, self.entry, self.rough = size, entry, False

    def __call__(self, term, at):
        tag, *rest = term
        if tag in _FOLDS:
            count = self._position(rest[1], at) if tag == "series" else self.size(rest[1])
            return _FOLDS[tag]([self(rest[2], at | {rest[0]: k}) for k in range(count)])
        if tag in ("and", "or"):
            return (all if tag == "and" else any)(self(part, at) for part in rest)
        if tag == "implies":
            return not self(rest[0], at) or self(rest[1], at)
        if tag == "var":
            return self.entry(rest[0], tuple(self._position(index, at) for index in rest[1:]))
        if tag in ("count", "delta"):
            first, *other = (self._position(index, at) for index in rest)
            return Fraction(first == other[0] if other else first)
        if tag in ("num", "len"):
            return number(rest[0]) if tag == "num" else Fraction(self.size(rest[0]))
        arguments = [self(part, at) for part in rest]
        if tag == "pow" and (rest[1][0] not in ("num", "count")) and arguments[0] <= 0:
            raise Undefined
        return self._compare(tag, *arguments) if tag in _RELATIONS else self._operate(tag, arguments)

    def _position(self, index, at):
        return whole(index[1]) + (0 if index[0] is None else at[index[0]])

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
        if any(x and not 1e-8 < abs(x) < 60 for x in arguments):
            raise Unjudged
        self.rough = True
        with mpmath.workdps(100):
            return Fraction(
                mpmath.nstr(function(*(mpmath.mpf(x.numerator) / x.denominator for x in arguments)), 90)
            )


def _fails_at_a_point(problem, rng):
    grid, sizes = [number(x) for x in rng.choice(_GRIDS)], cache(lambda name: rng.randint(1, 3))
    entry = cache(lambda name, positions: rng.choice(grid))

    def upto(steps):
        # Sequences are constant from step 3, and hypotheses are followed further than the goal.
        return Evaluation(
            lambda name: steps if name == "Nat" else sizes(name),
            lambda name, positions: entry(name, tuple(min(k, 3) for k in positions)),
        )

    def truth(formula, steps):
        try:
            return upto(steps)(formula, {})
        except Undefined:
            return None

    given = [truth(formula, 12) for formula in problem["given"]]
    return all(given) and not truth(problem["goal"], 5)


@remembered
def _has_counterexample(problem):
    rng = random.Random(0)
    return any(_fails_at_a_point(problem, rng) for _ in range(_POINTS))


def _cites(problem, evidence):
    lemmas = [step for step in evidence["steps"] if step["by"] == "lemma"]
    cited = problem.get("rests_on") or any(step["by"] == "citation" for step in evidence["steps"])
    return bool(cited) or any(_cites(step["problem"], step["evidence"]) for step in lemmas)


def theorem(problem, evidence, conclusion):
    if _cites(problem, evidence):
        confirm(conclusion.verdict == "conditional" and conclusion.rests_on, "a citation is hidden")
    else:
        confirm(
            conclusion.verdict == "proved" and not _has_counterexample(problem), "it has a counterexample"
        )


def point(problem, evidence, conclusion):
    def entry(name, positions):
        value = evidence["point"][name]
        for position in positions:
            value = value[min(position, len(value) - 1)]
        return evaluate(value["term"], {}) if isinstance(value, dict) else number(value)

    evaluate = Evaluation(lambda name: 60 if name == "Nat" else whole(evidence["point"][name]), entry)
    confirm(all(evaluate(formula, {}) for formula in problem["given"]), "a hypothesis fails")
    confirm_verdict(conclusion, evaluate(problem["goal"], {}))


_WEIGHTS = ["all(p[i] >= 0 for i in I)", "sum(p[i] for i in I) == 1"]
_MEAN = "sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)"
THEOREMS = [
    (_MEAN, _WEIGHTS),
    ("x**2 + y**2 >= 2*x*y", []),
    ("x*y > 0", ["x > 0", "y > 0"]),
    ("m*(p/m) == p", ["m > 0"]),
    ("abs(x + y) <= abs(x) + abs(y)", []),
    ("max(x, y) >= min(x, y)", []),
    ("log(x) <= x - 1", ["x > 0"]),
    ("exp(x) >= 1 + x", []),
    ("sqrt(x)**2 == x", ["x >= 0"]),
    ("x == 0 or y == 0", ["x*y == 0"]),
    ("sum(x[i] for i in I) > 0", ["all(x[i] > 0 for i in I)"]),
    ("sum(x[i] for i in I) <= len(I)*max(x[i] for i in I)", []),
    ("any(x[i] >= 0 for i in I)", ["sum(x[i] for i in I) >= 0"]),
    ("all(sum(delta(i, j)*x[j] for j in I) == x[i] for i in I)", []),
    ("sum(A[i, j] for i in I for j in I) == sum(A[j, i] for i in I for j in I)", []),
    ("max(x[i] + y[i] for i in I) <= max(x[i] for i in I) + max(y[i] for i in I)", []),
    ("all(any(A[i, j] > 0 for j in J) for i in I)", ["any(all(A[i, j] > 0 for i in I) for j in J)"]),
]


def _by_induction():
    goal = "all(e[k] <= g**k*e[0] for k in Nat)"
    proof = verify.Proof(goal, given=["g >= 0", "all(e[k + 1] <= g*e[k] for k in Nat)"])
    return proof.qed(using=proof.induct(goal))


def _by_lemma():
    given = ["all(P[s, t] >= 0 for s in S for t in S)", "all(sum(P[s, t] for t in S) == 1 for s in S)"]
    proof = verify.Proof("all(sum(P[s, t]*v[t] for t in S) <= max(v[t] for t in S) for s in S)", given=given)
    with proof.fix("s in S"):
        row = proof.apply(verify.prove(_MEAN, _WEIGHTS), {"I": "S", "p[t]": "P[s, t]", "x[t]": "v[t]"})
    return proof.qed(using=row)


def _by_citation():
    proof = verify.Proof("x**2 + 1 > 0")
    return proof.qed(using=proof.cite("x**2 >= 0", "Squares are not negative"))


@cache
def _proof(k):
    scripts = (_by_induction, _by_lemma, _by_citation)
    return verify.prove(*THEOREMS[k]) if k >= 0 else scripts[k]()


def at_a_point(rng):
    """A theorem or its negation, with a hypothesis or two."""
    goal, given = rng.choice([*THEOREMS, ("all(e[k + 1] <= e[k] for k in Nat)", []), ("exp(x) < 2*y", [])])
    grid = rng.choice(_GRIDS)
    at = {name: rng.choice([*grid, "log(2)"]) for name in "xymp" if f"{name}[" not in goal}
    at |= {name: rng.choices(grid, k=2) for name in "xype" if f"{name}[" in goal}
    at["A"] = [rng.choices(grid, k=2) for _ in range(2)]
    return verify.confirm(rng.choice([goal, f"not ({goal})"]), given, at=at)


KINDS = {
    "symbolic.point": (at_a_point, point),
    "symbolic.theorem": (lambda rng: _proof(rng.randrange(-3, len(THEOREMS))), theorem),
}
