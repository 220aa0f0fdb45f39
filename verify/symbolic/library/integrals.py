"""Integrals over [0, 1], as limits of Riemann sums. An integrand is an array over the sample points x."""

from verify.symbolic.lemmas import lemma
from verify.symbolic.script import Proof, prove
from verify.symbolic.steps import Step

RIEMANN = {
    "x[n in Nat, k in Nat]": "k/(n + 1)",
    "sums(y)[n in Nat]": "sum(y[n, k] for k in range(n + 1))/(n + 1)",
    "integral(y)": "limit(sums(y))",
}


@lemma("limit.reciprocal", "tends([1/(k + 1) for k in Nat], 0)")
def reciprocals_vanish(proof: Proof) -> list[Step]:
    """By the Archimedean property, the step counts pass 1/eps."""
    with proof.fix("eps in Real"), proof.suppose("eps > 0"):
        large = proof.obtain("n in Nat", "n > 1/eps", proof.archimedes("1/eps"))
        with proof.fix("k in Nat"), proof.suppose("k >= n"):
            near = proof.have("abs(1/(k + 1)) <= eps", proof.have("(k + 1)*eps >= 1", large))
        tail = "any(all(abs(1/(k + 1) - 0) <= eps for k in Nat if k >= n) for n in Nat)"
        return [proof.witness(tail, {"n": "n"}, near)]


@lemma(
    "integral.monotone",
    "tends(sums([[f(x[n, k]) for k in Nat] for n in Nat]), F(1) - F(0))",
    {
        "functions": "f, F in Function(Real, Real)",
        "slopes": "all(f(s)*(t - s) <= F(t) - F(s) <= f(t)*(t - s)"
        " for s in Real for t in Real if 0 <= s <= t)",
    },
    RIEMANN,
)
def the_fundamental_theorem(proof: Proof) -> list[Step]:
    """The fundamental theorem of calculus, for a rising integrand f. The rise of F lies between the lower and
    the upper sum, which differ by one cell's width times the rise of f."""
    proof.let("gap(d)[m in Nat]", "F(m*d) - F(0) - d*sum(f(k*d) for k in range(m))")
    with proof.fix("d in Real"), proof.suppose("d > 0"):
        with proof.fix("m in Nat"):
            cell = proof.apply("slopes", {"s": "m*d", "t": "(m + 1)*d"}, [])
        between = proof.induct("all(0 <= gap(d)[m] <= d*(f(m*d) - f(0)) for m in Nat)", cell)
    proof.let("y", "sums([[f(x[n, k]) for k in Nat] for n in Nat])")
    with proof.fix("n in Nat"):
        end = proof.have("F((n + 1)*(1/(n + 1))) == F(1) and f((n + 1)*(1/(n + 1))) == f(1)", [])
        whole = proof.apply(between, {"d": "1/(n + 1)", "m": "n + 1"}, [])
        close = proof.have(
            "abs(y[n] - (F(1) - F(0))) <= (f(1) - f(0))/(n + 1)",
            [whole, end],
            unfold=["y", "sums", "x", "gap"],
        )
    where = {"x[n]": "1/(n + 1)", "y": "y", "b": "F(1) - F(0)", "c": "f(1) - f(0)"}
    return [proof.apply("limit.squeeze", where, [close, proof.apply(reciprocals_vanish)])]


@lemma(
    "integral.power",
    "tends(sums([[sqrt(x[n, k])**q for k in Nat] for n in Nat]), 2/(q + 2))",
    "q in Nat",
    RIEMANN,
)
def the_power_rule(proof: Proof) -> list[Step]:
    """The integral of x**p is 1/(p + 1), for each multiple p = q/2 of a half."""
    with proof.fix("a in Real, b in Real"), proof.suppose("0 <= a <= b"):
        order = proof.induct("all(a**j <= b**j for j in Nat)", [])
        slopes = proof.induct(
            "all((j + 2)*a**j*(b**2 - a**2) <= 2*(b**(j + 2) - a**(j + 2)) <= (j + 2)*b**j*(b**2 - a**2)"
            " for j in Nat)",
            order,
        )
    with proof.fix("s in Real, t in Real"), proof.suppose("0 <= s <= t"):
        roots = proof.apply(slopes, {"a": "sqrt(s)", "b": "sqrt(t)", "j": "q"}, [])
        cell = proof.have(
            "sqrt(s)**q*(t - s) <= 2/(q + 2)*(sqrt(t)**(q + 2) - sqrt(s)**(q + 2)) <= sqrt(t)**q*(t - s)",
            roots,
        )
    where = {"f(s)": "sqrt(s)**q", "F(s)": "2/(q + 2)*sqrt(s)**(q + 2)"}
    return [proof.apply(the_fundamental_theorem, where, cell)]


@lemma("limit.equal", "tends(u, a)", {"u": "u, v in Real(Nat)", "same": "u == v", "known": "tends(v, a)"})
def equal_sequences(proof: Proof) -> list[Step]:
    """Sequences with the same terms have the same limit."""
    null = proof.have("tends(u - v, 0)", "same")
    return [proof.apply("limit.sum", {"x": "v", "y": "u - v", "b": 0}, ["known", null])]


KNOWN = {"z": "z in Real(Nat, Nat)", "known": "tends(sums(z), a)"}


@lemma(
    "integral.term",
    "tends(sums(z + c*[[sqrt(x[n, k])**q for k in Nat] for n in Nat]), a + 2*c/(q + 2))",
    KNOWN | {"q": "q in Nat"},
    RIEMANN,
)
def integrating_term_by_term(proof: Proof) -> list[Step]:
    """Limits respect multiples and sums."""
    proof.let("power[n, k]", "sqrt(x[n, k])**q")
    term = proof.apply("limit.multiple", {"x": "sums(power)", "a": "2/(q + 2)"}, proof.apply(the_power_rule))
    where = {"x": "sums(z)", "y": "c*sums(power)", "b": "c*(2/(q + 2))"}
    both = proof.apply("limit.sum", where, ["known", term])
    where = {"u": "sums(z + c*power)", "v": "sums(z) + c*sums(power)", "a": "a + c*(2/(q + 2))"}
    return [proof.apply(equal_sequences, where, both)]


@lemma(
    "integral.value",
    "converges(sums(y)) and integral(y) == a",
    KNOWN
    | {"y": "y in Real(Nat, Nat)", "same": "all(y[n, k] == z[n, k] for n in Nat for k in range(n + 1))"},
    RIEMANN,
)
def only_the_interval_matters(proof: Proof) -> list[Step]:
    """Integrands that agree at the sample points below 1 have the same sums."""
    zeros = prove("all(sum(e[k] for k in range(m)) == 0 for m in Nat if all(e[k] == 0 for k in range(m)))")
    with proof.fix("n in Nat"):
        each = proof.apply(zeros, {"e": "y[n] - z[n]"}, [])
        same = proof.have("sums(y)[n] == sums(z)[n]", proof.apply(each, {"m": "n + 1"}, "same"))
    tends = proof.apply(equal_sequences, {"u": "sums(y)", "v": "sums(z)"}, [same, "known"])
    return [proof.apply("limit.value", {"x": "sums(y)"}, tends)]
