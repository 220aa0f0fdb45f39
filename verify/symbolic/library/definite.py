"""Positive definite matrices, which need not be symmetric, and Richardson's iteration."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof, prove
from verify.symbolic.steps import Step

DEFINITE = {"A": "A in Real(I, I)", "definite": "all(u @ A @ u > 0 for u in Real(I) if u != 0)"}
SYSTEM = {"A": "A in Real(I, I)", "b": "b in Real(I)"}
BOUNDED = {"c": "0 < c <= 1", "bounded": "all(c*(u @ u + sum((A @ u)**2)) <= u @ A @ u for u in Real(I))"}
STEP = {"step": "0 < alpha <= c"}
DOMINATED = "any(0 < c <= 1 and all(c*(u @ B @ u) <= u @ A @ u for u in Real(I)) for c in Real)"


@lemma("definite.dominates", DOMINATED, DEFINITE | {"B": "B in Real(I, I)"})
def a_definite_form_dominates_any_other(proof: Proof) -> list[Step]:
    """The ratio of the two forms has a maximum on the unit sphere, and scaling does not change it."""
    proof.let("ratio(u)", "(u @ B @ u)/(u @ A @ u)")
    sphere = "for u in Real(I) if norm(u, inf) == 1"
    with proof.fix("u in Real(I)"), proof.suppose("norm(u, inf) == 1"):
        positive, bounded = proof.apply("definite", {"u": "u"}, []), proof.have("abs(u) <= 1", [])
    attained = proof.extreme_value(f"max(ratio(u) {sphere})", {"u": 1}, 1, [positive, bounded])
    top = proof.obtain("x in Real(I)", f"norm(x, inf) == 1 and all(ratio(x) >= ratio(u) {sphere})", attained)
    cleared = prove("q/(1 + abs(r)) <= p", ["s > 0", "p > 0", "s*q <= r*(s*p)"])
    with proof.fix("u in Real(I)"):
        with proof.suppose("u != 0"):
            size = proof.have("norm(u, inf) > 0", [])
            unit = proof.obtain("z in Real(I)", "z == u/norm(u, inf)", [])
            onto = proof.have("norm(z, inf) == 1", [size, unit])
            facts = [proof.apply(step, {"u": "z"}, onto) for step in (positive, top)]
            below = proof.have("z @ B @ z <= ratio(x)*(z @ A @ z)", facts, unfold="ratio")
            where = {"q": "u @ B @ u", "p": "u @ A @ u", "r": "ratio(x)", "s": "(1/norm(u, inf))**2"}
            scaled = proof.apply(cleared, where, [size, unit, below, proof.apply("definite", {"u": "u"}, [])])
        each = proof.have("(u @ B @ u)/(1 + abs(ratio(x))) <= u @ A @ u", scaled, unfold=[])
    return [proof.witness(DOMINATED, {"c": "1/(1 + abs(ratio(x)))"}, each)]


@lemma(
    "richardson.step",
    "sum((u - alpha*(A @ u))**2) <= (1 - alpha*c)**2*(u @ u)",
    {"A": "A in Real(I, I)", "u": "u in Real(I)"} | BOUNDED | STEP,
)
def a_short_step_contracts(proof: Proof) -> list[Step]:
    """The step gains 2*alpha*u @ A @ u, and gives back at most half of that in its term of second order."""
    scalar = prove(
        "n - 2*alpha*q + alpha**2*m <= (1 - alpha*c)**2*n",
        ["n >= 0", "m >= 0", "0 < alpha <= c", "c*(n + m) <= q"],
    )
    where = {"n": "u @ u", "q": "u @ A @ u", "m": "sum((A @ u)**2)"}
    return [proof.apply(scalar, where, [proof.apply("bounded", {"u": "u"}), "step"])]


@lemma("richardson.solution", "any(A @ x == b for x in Real(I))", SYSTEM | BOUNDED)
def the_system_has_a_solution(proof: Proof) -> list[Step]:
    """Some point has the least residual. A step from there would shrink it, so it is 0."""
    proof.let("residual(x)", "sum((b - A @ x)**2)")
    scalar = prove("n <= M/c**2", ["c > 0", "0 <= m <= M", "c*(n + m) <= q", "c**2*n - 2*c*q + m >= 0"])
    near = "for u in Real(I) if residual(u) <= b @ b"
    with proof.fix("u in Real(I)"), proof.suppose("residual(u) <= b @ b"):
        image = proof.have("sum((A @ u)**2) <= 4*(b @ b)", proof.have("sum((2*b - A @ u)**2) >= 0", []))
        square = proof.have("sum((c*u - A @ u)**2) >= 0", [])
        where = {"n": "u @ u", "q": "u @ A @ u", "m": "sum((A @ u)**2)", "M": "4*(b @ b)"}
        length = proof.apply(scalar, where, [image, square, proof.apply("bounded", {"u": "u"}), "c"])
        bounded = proof.have("abs(u) <= 1 + 4*(b @ b)/c**2", [length, proof.have("abs(u) <= 1 + u**2", [])])
    attained = proof.extreme_value(f"min(residual(u) {near})", {"u": 0}, "1 + 4*(b @ b)/c**2", bounded)
    least = proof.obtain(
        "x in Real(I)", f"residual(x) <= b @ b and all(residual(x) <= residual(u) {near})", attained
    )
    proof.let("y", "x + c*(b - A @ x)")
    step = proof.apply(a_short_step_contracts, {"u": "b - A @ x", "alpha": "c"}, BOUNDED)
    shrinks = proof.have("residual(y) <= (1 - c**2)**2*residual(x)", step, unfold=["residual", "y"])
    signs = [proof.have("(1 - c**2)**2 < 1", "c"), proof.have("residual(x) >= 0", [])]
    lower = proof.have("residual(y) <= residual(x)", [shrinks, *signs], unfold=[])
    zero = proof.have(
        "residual(x) <= 0", [proof.apply(least, {"u": "y"}, [lower, least]), shrinks, *signs], unfold=[]
    )
    return [proof.witness("any(A @ x == b for x in Real(I))", {"x": "x"}, zero)]


@lemma(
    "richardson.limit",
    "tends(w, x)",
    SYSTEM
    | BOUNDED
    | STEP
    | {"solves": "x in Real(I) and A @ x == b"}
    | {"iterates": "w in Real(Nat, I) and all(w[k + 1] == w[k] + alpha*(b - A @ w[k]) for k in Nat)"},
)
def the_iterates_tend_to_the_solution(proof: Proof) -> list[Step]:
    """Each step shrinks the distance from x by the same factor g."""
    proof.let("g", "1 - alpha*c")
    proof.let("error[k]", "sum((w[k] - x)**2)")
    ratio = proof.have("0 <= g < 1", ["c", "step"])
    with proof.fix("k in Nat"):
        step = proof.apply(a_short_step_contracts, {"u": "w[k] - x"}, BOUNDED | STEP)
        moved = proof.have("w[k + 1] - x == w[k] - x - alpha*(A @ (w[k] - x))", ["solves", "iterates"])
        shrinks = proof.have("error[k + 1] <= g**2*error[k]", [step, moved], unfold=["error", "g"])
    rate = proof.induct("all(error[k] <= (g**k*(1 + error[0]))**2 for k in Nat)", shrinks)
    with proof.fix("i in I"):
        with proof.fix("k in Nat"):
            entry = proof.have("(w[k, i] - x[i])**2 <= error[k]", [])
            close = proof.have(
                "abs(w[k, i] - x[i]) <= (1 + error[0])*g**k",
                [entry, rate, ratio, proof.have("error[0] >= 0", [])],
                unfold=[],
            )
        where = {"x[k]": "g**k", "y[k]": "w[k, i]", "b": "x[i]", "c": "1 + error[0]"}
        return [proof.apply("limit.squeeze", where, [close, proof.apply("limit.powers", {"g": "g"}, ratio)])]
