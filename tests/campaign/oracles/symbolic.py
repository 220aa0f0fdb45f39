"""Direct evaluation of a statement. A theorem is tried at seeded points, on sets of up to 3 elements."""

from contextlib import suppress
from functools import cache, partial

import verify
from tests.campaign.oracles.common import Unjudged, confirm, confirm_verdict, number, remembered, whole
from tests.campaign.oracles.semantics import Evaluation, outcome

_GRIDS = [[0, 1], [0, "1/2", 1], ["1/2", "1/3", 1, 2], [-2, -1, 0, "1/2", 1, 3], [-1, 0, 1]]
_POINTS = 120


def _fails_at_a_point(problem, seed):
    """Hypotheses are followed for more steps than the goal. None, if evaluation cannot tell."""
    grid = [number(x) for x in _GRIDS[seed % len(_GRIDS)]]
    further, evaluate = (Evaluation.seeded(seed, grid, steps=steps, exact=True) for steps in (12, 5))
    with suppress(Unjudged):
        return all(outcome(further, x) for x in problem["given"]) and not outcome(evaluate, problem["goal"])
    return None


@remembered
def _has_counterexample(problem):
    failures = {_fails_at_a_point(problem, seed) for seed in range(_POINTS)}
    if failures == {None}:
        raise Unjudged
    return True in failures


def _cites(problem, steps, lemmas):
    used = [step["problem"] for step in steps if step["by"] == "lemma"]
    cited = problem.get("rests_on") or any(step["by"] == "citation" for step in steps)
    return bool(cited) or any(
        _cites(lemma["problem"], lemma["steps"], lemmas[:n])
        for n, lemma in enumerate(lemmas)
        if any(x["goal"] == lemma["problem"]["goal"] for x in used)
    )


def theorem(problem, evidence, conclusion):
    if _cites(problem, evidence["steps"], evidence.get("lemmas", [])):
        confirm(conclusion.verdict == "conditional" and conclusion.rests_on, "a citation is hidden")
    else:
        confirm(
            conclusion.verdict == "proved" and not _has_counterexample(problem), "it has a counterexample"
        )


def point(problem, evidence, conclusion):
    values = evidence["point"]

    def entry(name, positions, choices):
        value = values[name]
        for position in positions:
            value = value[min(position, len(value) - 1)]
        if isinstance(value, dict):
            return evaluate(value["term"])
        return whole(value) if choices else number(value)

    evaluate = Evaluation(lambda name: whole(values[name]), entry, steps=60, exact=True)
    formulas = {name: x["term"] for name, x in values.items() if isinstance(x, dict) and "term" in x}
    at = {name: evaluate.bound(term, {}) for name, term in formulas.items()}
    confirm(all(evaluate(formula, at) for formula in problem["given"]), "a hypothesis fails")
    confirm_verdict(conclusion, evaluate(problem["goal"], at))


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


def _by_choice():
    proof = verify.Proof("any(y > x + 1 for y in Real)")
    steps = proof.obtain("m in Nat", "m > x", using=proof.archimedes("x"))
    return proof.qed(using=proof.witness("any(y > x + 1 for y in Real)", {"y": "m + 1"}, using=steps))


def _by_mean_value():
    proof = verify.Proof("x**3 < y**3", given="0 < x < y")
    slope = proof.obtain(
        "c in Real", "x < c and y**3 - x**3 == 3*c**2*(y - x)", using=proof.mean_value("t**3", "t", "x", "y")
    )
    return proof.qed(using=[slope, "H1"])


def _by_subsets():
    goal = "all(sum(x[i] for i in B) >= 0 for B in Subset(I))"
    proof = verify.Proof(goal, given=["x in Real(I)", "x >= 0"])
    return proof.qed(using=proof.induct(goal))


_ARRAYS = ["p in Simplex(I)", "x, y in Real(I)"]
_LET = {"T(v)[i]": "v[i] + E(p, v)", "U": 'I + {"end"}', "z[u in U]": "x[u] if u in I else 1"}
_WITH_DEFINITIONS = [
    ("E(p, x) <= max(x)", _ARRAYS),
    ("T(x + y) == T(x) + T(y)", _ARRAYS),
    ("sum(z) == sum(x) + 1", _ARRAYS),
    ("sum(x[i] for i in I if x[i] > 0) >= 0", _ARRAYS),
    ("x[argmax(x)] >= x[m]", [*_ARRAYS, "m in I"]),
    ("max(x[i] for i in B) <= max(x)", [*_ARRAYS, "B in Subset(I)", "m in B"]),
    ("sum(A[i, m[i]] for i in I) <= sum(max(A, axis=1))", ["A in Real(I, I)", "m in Map(I, I)"]),
    ("f(x) == f(y)", ["f in Function(Real, Real)", "x == y"]),
    ("sum(e[k] for k in range(1, n + 1)) == sum(e[k + 1] for k in range(n))", ["n in Nat"]),
    ("inv(A) @ A == eye(I)", ["A in Real(I, I)", "invertible(A)"]),
]
_PROOFS = [
    *(partial(verify.prove, *theorem) for theorem in THEOREMS),
    *(partial(verify.prove, *theorem, let=_LET, seconds=2) for theorem in _WITH_DEFINITIONS),
    *(_by_induction, _by_lemma, _by_citation, _by_choice, _by_mean_value, _by_subsets),
]


@cache
def _proof(k):
    return _PROOFS[k]()


def _with_definitions(rng):
    goal, given = rng.choice([theorem for theorem in _WITH_DEFINITIONS if theorem[1][:2] == _ARRAYS])
    at = {"p": ["1/3", "2/3"], **{name: rng.choices(rng.choice(_GRIDS), k=2) for name in "xy"}}
    at |= {name: x for name, x in {"m": 1, "B": [False, True]}.items() if f"{name} in" in repr(given)}
    return verify.confirm(rng.choice([goal, f"not ({goal})"]), given, let=_LET, at=at)


def at_a_point(rng):
    """A theorem or its negation, with a hypothesis or two."""
    if rng.random() < 0.4:
        return _with_definitions(rng)
    goal, given = rng.choice([*THEOREMS, ("all(e[k + 1] <= e[k] for k in Nat)", []), ("exp(x) < 2*y", [])])
    grid = rng.choice(_GRIDS)
    at = {name: rng.choice([*grid, "log(2)"]) for name in "xymp" if f"{name}[" not in goal}
    at |= {name: rng.choices(grid, k=2) for name in "xype" if f"{name}[" in goal}
    at["A"] = [rng.choices(grid, k=2) for _ in range(2)]
    return verify.confirm(rng.choice([goal, f"not ({goal})"]), given, at=at)


KINDS = {
    "symbolic.point": (at_a_point, point),
    "symbolic.theorem": (lambda rng: _proof(rng.randrange(len(_PROOFS))), theorem),
}
