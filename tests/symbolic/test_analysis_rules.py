"""Descriptions and the three principles of analysis, with forgeries that each lack one premise."""

import pytest

import verify
from tests.symbolic.handwritten import (
    accepted_if,
    check,
    formula,
    plainly,
    proof,
    step,
    value,
)
from tests.symbolic.test_kernel import cited
from verify.kernel.errors import InputError, Rejected
from verify.kernel.symbolic.notions import existence
from verify.kernel.symbolic.statements import duties


@pytest.mark.parametrize(
    ("term", "exists", "described"),
    [
        ("limit(e)", "converges(e)", "tends(e, limit(e))"),
        (
            "min(x for x in Real if x > a)",
            "any(x > a and all(x <= y for y in Real if y > a) for x in Real)",
            "any(x > a and x == {0} for x in Real) and all({0} <= x for x in Real if x > a)",
        ),
        (
            "max(e[k] for k in Nat)",
            "any(all(e[k] >= e[j] for j in Nat) for k in Nat)",
            "any(e[k] == {0} for k in Nat) and all({0} >= e[k] for k in Nat)",
        ),
        (  # The filter speaks of the statement's x, and not of the one that is bound after it.
            "min(x for i in S if x > 0 for x in Real)",
            "any(x > 0 and any(all(y <= z for j in S if x > 0 for z in Real) for y in Real) for i in S)",
            "any(x > 0 and any(y == {0} for y in Real) for i in S) "
            "and all({0} <= y for i in S if x > 0 for y in Real)",
        ),
        ("inv(M)[s, t]", "invertible(M)", "inv(M) @ M == eye(S) and M @ inv(M) == eye(S)"),
    ],
)
def test_a_term_is_described_only_where_it_exists(term, exists, described):
    claim = step(described.format(term), "description", 0, term=value(term))
    assert check([exists], claim)
    for given, forged in [("a > 0", claim), (exists, claim | {"using": []})]:
        with pytest.raises(Rejected):
            check([given], forged)


def test_a_description_needs_a_closed_term_of_its_kind():
    unbound = ("limit", ("array", "k", "Nat", ("var", "P", ("k", 0), ("i", 0))))
    with pytest.raises(InputError, match="not bound"):
        check([], step("0 == 0", "description", term=unbound))
    with pytest.raises(Rejected, match="expected a limit"):
        check([], step("0 == 0", "description", term=value("a")))


@pytest.mark.parametrize(
    "term",
    [
        "limit(e)",
        "sum(e[k] for k in Nat)",
        "inv(M)[s, t]",
        "max(u[i] for i in B)",
        "min(x for x in Real if x > 0)",
        "max(e[k] for k in range(n))",
        "e[n - 1]",
        "raised(a)",
        "norm(u/a, 2)",
        "KL(u, v)",
        "f(1/a)",
    ],
)
def test_a_term_that_may_not_exist_is_not_even_equal_to_itself(term):
    goal = formula(f"{term} == {term}")
    with pytest.raises(Rejected, match="defined"):
        proof([], plainly(goal))
    assert proof([], *map(cited, duties(goal)), plainly(goal)).verdict == "conditional"


@pytest.mark.parametrize(
    ("claim", "follows"),
    [
        ("any(k > a for k in Nat)", True),
        ("any(k < a for k in Nat)", False),
        ("all(k > a for k in Nat)", False),
    ],
)
def test_the_archimedean_property(claim, follows):
    with accepted_if(follows):
        proof([], step(claim, "archimedean_property", term=value("a")))


def test_the_archimedean_property_captures_nothing():
    assert proof([], step("any(k > n1 for k in Nat)", "archimedean_property", term=value("n1")))
    with pytest.raises(InputError, match="not bound"):
        proof([], step("any(k > k for k in Nat)", "archimedean_property", term=("count", ("k", 0))))


def attained(optimum, *given):
    term = value(optimum)
    return check(given, step(existence(term), "extreme_value_theorem", *range(len(given)), term=term))


def test_the_extreme_value_theorem_needs_each_premise():
    optimum = "max(1/x for x in Real if 1 <= x <= a)"
    needed = [
        "any(1 <= x <= a and 0 == 0 for x in Real)",
        "any(all(abs(x) <= c for x in Real if 1 <= x <= a) for c in Real)",
        "all(x != 0 for x in Real if 1 <= x <= a)",
    ]
    assert attained(optimum, *needed)
    for n in range(3):
        for forged in ([*needed[:n], *needed[n + 1 :]], [*needed[:n], "a > 0", *needed[n + 1 :]]):
            with pytest.raises(Rejected, match="do not match"):
                attained(optimum, *forged)


def test_a_finite_set_needs_only_a_member_and_step_counts_need_a_bound():
    assert attained("max(u[i] for i in S if u[i] < 0)", "any(u[i] < 0 and 0 == 0 for i in S)")
    assert attained("max(r[c[s]] for c in Map(S, J))", "any(0 == 0 for c in Map(S, J))")
    steps = "max(e[k] for k in Nat if k > a)", "any(k > a and 0 == 0 for k in Nat)"
    assert attained(*steps, "any(all(k <= c for k in Nat if k > a) for c in Real)")
    with pytest.raises(Rejected):
        attained(*steps)


@pytest.mark.parametrize(
    "condition",
    [
        "x < 1",
        "x != 0",
        "not x >= 1",
        "Positive(x)",
        "x <= 0 or x > 0",
        "implies(x <= 0, 1 <= 0)",
        "any(x >= 1/(k + 1) for k in Nat)",
        "any(x*y == 1 for y in Real)",
        "all(x >= 1 for y in Real if y == x)",
        "quotient(x, x) >= 1",
        "f(x) >= 0",
        "tends([x**k for k in Nat], 0)",
        "invertible(x*M)",
    ],
)
def test_a_set_that_may_not_be_closed_has_no_optimum(condition):
    with pytest.raises(Rejected, match="closed"):
        attained(f"min(x for x in Real if {condition})")


JUMPS = [
    "x if x > 0 else 1",
    "quotient(1, x)",
    "xlogy(x, 1 - x)",
    "xlogy(x*x, x)",
    "f(x)",
    "g(x*u)",
    "u[argmax(x*v)]",
    "u[s if x > 0 else t]",
    "delta(s, argmax(x*v))",
    "a**(n if x > 0 else m)",
    "sum(x for i in S if x > 0)",
    "sum(e[k] for k in range(n if x > 0 else m))",
    "limit(x**k for k in Nat)",
    "inv(x*M)[s, t]",
    "max(y for y in Real if x*y == 0 and y <= 1)",
    "KL(x*u, v)",
]


@pytest.mark.parametrize("term", JUMPS)
def test_a_term_that_may_jump_has_no_optimum_and_no_mean_slope(term):
    with pytest.raises(Rejected, match="continuous"):
        attained(f"min(({term}) for x in Real if 0 <= x <= 1)")
    with pytest.raises(Rejected, match="continuous"):
        mean_slope(term, "0 == 0")


@pytest.mark.parametrize(
    ("optimum", "reason"),
    [
        ("max(w[0] for w in Real(Nat) if -1 <= w <= 1)", "finitely many"),
        ("max(c[s] for c in Map(S, Nat))", "finitely many"),
        ("max(r[c[0]] for c in Map(Nat, J))", "finitely many"),
        ("max(x for x in Real if -1 <= x <= 1 for x in Real)", "same name"),
    ],
)
def test_other_sets_that_are_not_compact(optimum, reason):
    with pytest.raises(Rejected, match=reason):
        attained(optimum)
    with pytest.raises(Rejected, match="expected a minimum"):
        check([], step("0 == 0", "extreme_value_theorem", term=value("limit(e)")))


def mean_slope(term, claim, *given):
    function = ("lambda", "x", ("Real",), value(term))
    details = {"function": function, "ends": [value("a"), value("b")]}
    return check(given, step(claim, "mean_value_theorem", *range(len(given)), **details))


def test_the_mean_value_theorem_needs_each_premise():
    rise = ("mul", value("c/abs(c)*1"), value("b - a"))
    claim = ("exists", "c", ("Real",), (*formula("a < c < b"), ("==", value("abs(b) - abs(a)"), rise)))
    smooth = "all(abs(c) != 0 for c in Real if a < c < b)"
    assert mean_slope("abs(x)", claim, "a < b", smooth)
    for given in (["a < b"], [smooth], ["a <= b", smooth], ["a < b", "a > 0"]):
        with pytest.raises(Rejected, match="do not match"):
            mean_slope("abs(x)", claim, *given)


def test_the_mean_value_theorem_is_for_a_function_of_one_real():
    details = {"function": ("lambda", "x", ("Real", "I"), value("a")), "ends": [value("a"), value("b")]}
    with pytest.raises(Rejected, match="one real"):
        check(["a < b"], step("a < b", "mean_value_theorem", 0, **details))


@pytest.mark.parametrize("term", ["max(x, 0)", "max(x*u)", "prod(x + u)"])
def test_a_term_with_no_known_derivative_has_no_mean_slope(term):
    with pytest.raises(Rejected, match="no derivative"):
        mean_slope(term, "0 == 0")


@pytest.mark.parametrize(
    ("term", "low", "high"), [("1/x", -1, 1), ("abs(x)", -1, 2), ("log(x)", 0, 1), ("sqrt(x*x)", -1, 2)]
)
def test_a_pole_or_a_corner_stops_the_mean_value_theorem(term, low, high):
    script = verify.Proof("1 > 0", seconds=0.3)
    assert script.qed(using=script.mean_value(term, "x", low, high)).verdict == "unknown"
