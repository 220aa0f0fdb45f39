"""Handwritten steps for each rule of deduction, and forgeries that each lack one side condition."""

import contextlib

import pytest

import verify
from tests.symbolic.test_kernel import cited, combine, entry, lemma_step, summand
from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic import rules
from verify.kernel.symbolic.deduction import induction_premises, lemma_instance, restates
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import existence
from verify.kernel.symbolic.statements import duties
from verify.kernel.symbolic.theorems import premises
from verify.symbolic.inputs import Reader

DECLARED = [
    *("s, t in S", "m, n in Nat", "u, v in Real(S)", "M in Real(S, S)", "e in Real(Nat)", "r in Real(J)"),
    *("B in Subset(S)", "pi in Map(S, J)", "f in Function(Real, Real)", "g in Function(Real(S), Real)"),
]
DEFINITIONS = {"three": "3", "raised(y)": "(-1)**y", "Positive(y)": "y > 0"}
REFUSED = (InputError, Rejected)


def _reader():
    reader = Reader()
    for head, body in DEFINITIONS.items():
        reader.define(head, body)
    for declaration in DECLARED:
        reader.declare(declaration)
    return reader


def formula(text):
    return _reader().formula(text) if isinstance(text, str) else text


def value(text):
    return _reader().value(text)


def element(text, domain):
    return ("member", domain, _reader().words.index(value(text), domain))


def step(claim, by, *using, **details):
    return {"claim": formula(claim), "by": by, "using": using, **details}


def proof(given, *steps, goal=None):
    """Its goal is the last claim."""
    problem = {"given": list(map(formula, given)), "goal": formula(goal or steps[-1]["claim"])}
    lemmas = [{"problem": x["problem"], "steps": x["proof"]} for x in steps if "proof" in x]
    return Certificate("symbolic.theorem", problem, {"steps": steps, "lemmas": lemmas}).conclusion


def check(given, *steps):
    """Check the steps alone, whether or not their formulas are defined."""
    known = list(map(formula, given))
    assumed = [step(x, "assumption") for x in known]
    return proof([], *assumed, *steps, step("0 == 0", "restatement"))


def accepted_if(condition):
    return contextlib.nullcontext() if condition else pytest.raises(REFUSED)


def plainly(claim, *using, **details):
    """A step that the normal form alone justifies."""
    return step(claim, "refutation", *using, refutation=[], **details)


def test_an_assumption_must_be_discharged():
    assumed = step("a > 0", "assumption")
    assert proof([], assumed, step("implies(a > 0, a > 0)", "discharge", 0, 0)).verdict == "proved"
    for steps in (
        [assumed],
        [assumed, step("a > 0", "restatement", 0)],
        [assumed, step("b > 0", "assumption"), step("implies(b > 0, a > 0)", "discharge", 1, 0)],
        [assumed, step("implies(b > 0, a > 0)", "discharge", 0, 0)],
        [step("1 < 0", "assumption"), plainly("a > 0", 0)],
    ):
        with pytest.raises(Rejected):
            proof([], *steps)


def test_a_refutation_inherits_the_assumptions_that_its_cases_use():
    inner = [combine(summand(0), summand(1, times=[["-1"]]))]
    split = {"rule": "cases", "fact": [1, []], "cases": [inner]}
    steps = step("a > 0", "assumption"), step("a >= 0", "refutation", 0, refutation=[split])
    assert proof([], *steps, step("implies(a > 0, a >= 0)", "discharge", 0, 1))
    with pytest.raises(Rejected, match="not reached"):
        proof([], *steps)


def test_a_condition_for_being_defined_cannot_be_assumed():
    with pytest.raises(Rejected, match="defined"):
        proof([], step("a != 0", "assumption"), plainly("1/a == 1/a"))


@pytest.mark.parametrize(
    ("given", "claim", "follows"),
    [
        (["implies(a > 0, b > 0)", "a > 0"], "b > 0", True),
        (["implies(a > 0, b > 0)", "b > 0"], "a > 0", False),
        (["implies(a > 0, b > 0)", "a >= 0"], "b > 0", False),
        (["a > 0 or b > 0", "a > 0"], "b > 0", False),
    ],
)
def test_modus_ponens(given, claim, follows):
    with accepted_if(follows):
        proof(given, step(claim, "modus_ponens", 0, 1))


ALL_OF_S = "all(u[i] > 0 for i in S)"


@pytest.mark.parametrize(
    ("general", "chosen", "claim", "follows"),
    [
        ("all(x*x > a for x in Real)", value("b + 1"), "(b + 1)*(b + 1) > a", True),
        ("any(x*x > a for x in Real)", value("b"), "b*b > a", False),
        (ALL_OF_S, value("s"), "u[s] > 0", True),
        (ALL_OF_S, value("s"), "u[t] > 0", False),
        (ALL_OF_S, ("member", "S", ("i", 0)), "u[s] > 0", False),
        ("all(k >= 0 for k in Nat)", value("-1"), "-1 >= 0", False),
        ("all(k >= 0 for k in Nat)", element("n - 1", "Nat"), "n - 1 >= 0", False),
        ("all(sum(w) == a for w in Real(S))", value("2*u"), "sum(2*u) == a", True),
        ("all(sum(w) == a for w in Real(S))", value("r"), "sum(r) == a", False),
        ("all(any(y > x for y in Real) for x in Real)", value("y"), "any(z > y for z in Real)", True),
        ("all(any(y > x for y in Real) for x in Real)", value("y"), "any(y > y for y in Real)", False),
        ("all((-1)**y > 0 for y in Real)", value("3"), "(-1)**3 > 0", False),
        ("all((-1)**y > 0 for y in Real)", value("n"), "(-1)**n > 0", False),
    ],
)
def test_specialization_and_its_dual(general, chosen, claim, follows):
    with accepted_if(follows):
        check([general], step(claim, "specialization", 0, value=chosen))
    dual = ("any" if general.startswith("all") else "all") + general[3:]
    with accepted_if(follows):
        check([claim], step(dual, "witness", 0, value=chosen))


def test_a_real_power_does_not_become_a_whole_one():
    """In a step, (-1)**y is exp(y*log(-1)), whatever that is, and so it is positive."""
    general = verify.Proof("a > 0", seconds=1)
    with general.fix("y in Real"):
        positive = general.have("(-1)**y > 0")
    assert general.qed(using=general.apply(positive, {"y": 3})).verdict == "refuted"
    for call in (formula("raised(3) == -1"), ("==", ("pow", value("-1"), value("three")), value("-1"))):
        with pytest.raises(Rejected):
            check([], plainly(call, unfold=["raised", "three"]))


def test_a_real_power_of_a_positive_base_is_still_the_whole_one():
    assert verify.prove("p(x, 2) == x*x", "x > 0", let={"p(x, y)": "x**y"}).verdict == "proved"
    assert verify.prove("x**n >= 0", let={"n": "2"}).verdict == "proved"


def test_only_an_arbitrary_variable_is_generalized():
    general = step("all(x == x for x in Real)", "generalization", 1, name="a")
    assert proof(["a > 0"], plainly("a == a"), general).verdict == "proved"
    positive = "all(x > 0 for x in Real)"
    for given, steps in [
        (["a > 0"], []),
        ([], [step("a > 0", "assumption")]),
        ([], [cited(formula("a > 0"))]),
        (["Positive(a)"], [step("a > 0", "restatement", 0, unfold=["Positive"])]),
    ]:
        with pytest.raises(Rejected, match="not arbitrary"):
            proof(given, *steps, step(positive, "generalization", len(given) + len(steps) - 1, name="a"))
    with pytest.raises(Rejected, match="not arbitrary"):
        proof([], plainly("a == a"), step("all(x == a for x in Real)", "generalization", 0, name="a"))


ABOVE = "all(any(y > x for y in Real) for x in Real)"
CHOSEN_FOR_A = [
    step("any(y > a for y in Real)", "specialization", 0, value=value("a")),
    step("w > a", "choice", 1, name="w"),
]


def test_a_witness_may_be_used_and_forgotten():
    again = step("any(z > a for z in Real)", "witness", 2, value=value("w"))
    general = step("all(any(z > x for z in Real) for x in Real)", "generalization", 3, name="a")
    assert proof([ABOVE], *CHOSEN_FOR_A, again, general).verdict == "proved"


@pytest.mark.parametrize(
    "steps",
    [
        [step("all(w > x for x in Real)", "generalization", 2, name="a")],
        [step("all(x > a for x in Real)", "generalization", 2, name="w")],
        [  # z depends on a only through w
            step("any(y > w for y in Real)", "specialization", 0, value=value("w")),
            step("z > w", "choice", 3, name="z"),
            step(
                "z > a",
                "refutation",
                2,
                4,
                refutation=[combine(summand(0), summand(1), summand(2, times=[["-1"]]))],
            ),
            step("all(z > x for x in Real)", "generalization", 5, name="a"),
        ],
    ],
)
def test_a_witness_is_not_arbitrary_and_nor_is_what_it_depends_on(steps):
    with pytest.raises(Rejected, match="not arbitrary"):
        check([ABOVE], *CHOSEN_FOR_A, *steps)


@pytest.mark.parametrize("name", ["a", "w", "S", "f"])
def test_a_witness_needs_a_new_name(name):
    given = ["any(y > a for y in Real)", "len(S) > f(0)"]
    first = step("w > a", "choice", 0, name="w")
    assert check(given, first, step("z > a", "choice", 0, name="z"))
    with pytest.raises(REFUSED):
        check(given, first, step((">", ("var", name), value("a")), "choice", 0, name=name))


def test_the_goal_cannot_name_a_witness():
    with pytest.raises(Rejected, match="new name"):
        proof(["any(y > 0 for y in Real)"], step("w > 0", "choice", 0, name="w"))


@pytest.mark.parametrize(
    ("source", "claim", "follows"),
    [
        ("all(any(y > u[i] for y in Real) for i in S)", "all(w[i] > u[i] for i in S)", True),
        ("all(any(y > u[i] for y in Real) for i in S)", "all(w > u[i] for i in S)", False),
        ("all(any(y > k for y in Real) for k in Nat if k > a)", "all(w[k] > k for k in Nat if k > a)", True),
        ("all(any(y > k for y in Real) for k in Nat if k > a)", "all(w[k] > k for k in Nat)", False),
        (ABOVE, "all(w > x for x in Real)", False),
        ("all(y > a for y in Real)", "w > a", False),
        ("any(y > a for y in Real) or a > 0", "w > a or a > 0", False),
        ("implies(any(y > a for y in Real), a > 0)", "implies(w > a, a > 0)", False),
        (
            "all(all(any(y == u[i] for y in Real) for i in S) for i in S)",
            "all(all(w[i, i] == u[i] for i in S) for i in S)",
            False,
        ),
    ],
)
def test_choice_gives_one_witness_for_each_index(source, claim, follows):
    with accepted_if(follows):
        check([source], step(claim, "choice", 0, name="w"))


SIZE = "all(len(C) <= a for C in Subset(S))"


def test_induction_over_subsets():
    base, grown = induction_premises(formula(SIZE))
    assert check([base, grown], step(SIZE, "induction", 0, 1))
    point = {"S": 3, "a": 0}
    for premise, holds in [(base, "certified"), (grown, "refuted")]:
        problem = {"given": [], "goal": premise}
        assert Certificate("symbolic.point", problem, {"point": point}).conclusion.verdict == holds
    for given in ([base, base], [grown, grown], [grown, base]):
        with pytest.raises(Rejected):
            check(given, step(SIZE, "induction", 0, 1))


@pytest.mark.parametrize(
    "claim",
    [
        "any(e[k] > 0 for k in Nat)",
        "all(x > 0 for x in Real)",
        "all(sum(w) > 0 for w in Real(S))",
        "all(any(k not in C for k in Nat) for C in Subset(Nat))",
        "all(s in C[s] for C in Subset(S, S))",
        "all(c[s] == c[t] for c in Map(S, 3))",
        "any(s in C for C in Subset(S))",
    ],
)
def test_there_is_no_other_induction(claim):
    with pytest.raises(Rejected, match="induction proves"):
        check(["a > 0", "a > 1"], step(claim, "induction", 0, 1))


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


def test_a_real_power_cannot_vouch_for_its_own_base():
    """Otherwise a lemma about exp(b*log(a)) could be used at a = -1 and b = 3."""
    assert proof(["a**b > 0", "a > 0 and c > 0"], step("a > 0", "restatement", 1))
    assert proof(["a**b > 0 and a > 0"], step("a > 0", "restatement", 0))
    for hypothesis, duty in [("a**b < 0", "a > 0"), ("raised(b) < 0", "-1 > 0"), ("sqrt(a) < 0", "a >= 0")]:
        given = [f"{hypothesis} and 1 < 0"]
        for steps in ([plainly(duty, 0)], [step(given[0], "restatement", 0), plainly(duty, 1)]):
            with pytest.raises(Rejected, match="own domain"):
                proof(given, *steps)


def test_the_plain_part_of_a_hypothesis_gives_the_rest_its_domain_and_is_no_more_general():
    assert verify.prove("y >= 0", "y == sqrt(x) and x >= 0").verdict == "proved"
    assert verify.prove("x >= 0", "(x**(1/3))**3 == x and y > 0", seconds=1).verdict == "unknown"
    general = step("all(x > 0 for x in Real)", "generalization", 1, name="a")
    with pytest.raises(Rejected, match="not arbitrary"):
        proof(["log(a) > 0 and a > 0"], step("a > 0", "restatement", 0), general)
    assumed = step("log(a) > 0 and b > 0", "assumption")
    with pytest.raises(Rejected, match="not reached"):
        proof(["log(a) > 0 and a > 0"], assumed, step("b > 0", "restatement", 0, 1))


def test_a_step_cannot_use_itself():
    with pytest.raises(InputError):
        proof(["b > 0"], step("a > 0", "restatement", 1))


@pytest.mark.parametrize(
    ("claim", "used", "follows"),
    [
        ("all(x[j] > 0 for j in I) and a > 0", "all(a > 0 and x[i] > 0 for i in I)", True),
        ("all(e[k] == e[0] for k in Nat)", "all(e[k] == e[k] for k in Nat)", False),
        ("a > 0", "a >= 0", False),
        ("all(x[i] > 0 for i in I)", "any(x[i] > 0 for i in I)", False),
        ("a > 0", "all(a > 0 for i in B)", False),
        ("all(x > 0 for x in Real)", "x > 0", False),
        ("u in Simplex(S)", "u in Real(S)", False),
        ("all(c[s] == c[t] for c in Map(S, J))", "all(c[s] == c[t] for c in Map(S, 1))", False),
    ],
)
def test_restatements(claim, used, follows):
    assert restates(formula(claim), [formula(used)]) is follows


def test_two_definitions_of_one_name_are_two_things():
    one, two = (("call", "c", value(x)) for x in "12")
    with pytest.raises(Rejected):
        check([], plainly(("==", one, two)))
    with pytest.raises(Rejected):
        check([("==", one, value("1"))], step(("==", two, value("1")), "restatement", 0))


def test_a_citation_shows_the_definitions_that_the_statement_does_not():
    source = cited(formula("Positive(three)"))
    assert proof([], source).rests_on == ("a book: Positive(three)",)
    [line] = proof([], source, step("3 > 0", "restatement", 0, unfold=["Positive", "three"])).rests_on
    assert line == "a book: Positive(three), where three = 3, where Positive(y) = y > 0"


def congruence(atom, *changes):
    return {"rule": "congruence", "atom": atom, "summands": list(changes)}


def test_congruence_needs_an_equality_that_holds_at_every_index():
    absolute = ["abs", "", "", [], [], [[["1", entry("b")]]]]
    steps = [congruence(absolute, summand(0)), combine(summand(1), summand(2))]
    claim = step("abs(a) == abs(b)", "refutation", 0, refutation=steps)
    assert proof(["a == b"], claim).verdict == "proved"
    for relation in (">=", "!=", ">"):
        with pytest.raises(Rejected, match="only by 0"):
            proof([f"a {relation} b"], claim)
    i = ["index", "i", "S", [], [], []]
    at_one = {"rule": "law", "name": "zero_or_not", "indices": [], "terms": [[["1", entry("u", i)]]]}
    largest = congruence(["max", "", "", [i], [], [[["1", entry("v", i)]]]], summand(2))
    with pytest.raises(Rejected, match="fixes"):
        check(
            [],
            step(
                "a > 0",
                "refutation",
                refutation=[at_one, {"rule": "cases", "fact": [1, []], "cases": [[largest], None]}],
            ),
        )


LARGEST = verify.prove("all(x[i] <= max(x[j] for j in I) for i in I)")
SAME_VALUE = verify.prove("h(a) == h(b)", ["h in Function(Real, Real)", "a == b"])


def test_a_lemma_holds_of_constructed_sets_and_of_any_function():
    pairs = lemma_step(LARGEST, sets={"I": ("product", "S", "J")})
    assert show(*lemma_instance(pairs)) == "all(x[i] <= max(x[j] for j in S*J) for i in S*J)"
    square = ("lambda", "y", ("Real",), value("y*a"))
    instance = lemma_instance(lemma_step(SAME_VALUE, variables={"h": square, "a": value("y")}))
    assert list(map(show, instance[1:])) == ["y == b", "y*a == b*a"]


@pytest.mark.parametrize(
    ("lemma", "details"),
    [
        (LARGEST, {"sets": {"I": ("union", "S", "Nat")}}),
        (LARGEST, {"sets": {"I": ("labels",)}}),
        (LARGEST, {"sets": {"I": ("labels", "a", "a")}}),
        (LARGEST, {"sets": {"I": ("Real",)}}),
        (LARGEST, {"sets": {"Nat": "S"}}),
        (LARGEST, {"variables": {"x": value("u")}}),
        (LARGEST, {"variables": {"x": value("a")}}),
        (LARGEST, {"variables": {"x": value("pi")}, "sets": {"I": "S"}}),
        (LARGEST, {"variables": {"x": ("array", "i", "I", ("var", "P", ("i", 0), ("j", 0)))}}),
        (SAME_VALUE, {"variables": {"h": value("a")}}),
        (SAME_VALUE, {"variables": {"h": ("lambda", "w", ("Real", "S"), value("a"))}}),
        (SAME_VALUE, {"variables": {"h": ("lambda", "y", ("Real",), value("s"))}}),
    ],
)
def test_a_lemma_takes_only_values_of_its_own_shapes(lemma, details):
    with pytest.raises(REFUSED):
        lemma_instance(lemma_step(lemma, **details))


def test_a_lemma_that_would_grow_without_bound_is_refused():
    nested = "f(" * 50 + "a" + ")" * 50
    use = {"problem": {"given": [], "goal": formula(f"{nested} > 0")}, "sets": {}, "over": [], "when": None}
    with pytest.raises(LimitError):
        lemma_instance(use | {"variables": {"f": ("lambda", "y", ("Real",), value("y*y*y"))}})


def test_a_lemma_is_proved_before_it_is_used_whatever_was_checked_earlier():
    problem = {"given": [], "goal": formula("a > 0")}
    use = step("a > 0", "lemma", problem=problem, sets={}, variables={}, over=[], when=None)
    citing, circular = ({"problem": problem, "steps": [x]} for x in (cited(problem["goal"]), use))

    def verdict(*lemmas):
        return Certificate("symbolic.theorem", problem, {"steps": [use], "lemmas": lemmas}).conclusion.verdict

    assert verdict(citing) == verdict(citing, circular) == "conditional"
    for lemmas in ([], [circular], [circular, citing]):
        with pytest.raises(Rejected, match="before it is proved"):
            verdict(*lemmas)
    dependent = {"problem": LARGEST.certificate.problem | {"rests_on": ["sympy"]}}
    outer = lemma_step(LARGEST, claim=LARGEST.certificate.problem["goal"], using=[]) | dependent
    assert proof([], outer).rests_on == ("sympy",)


@pytest.mark.parametrize(("base", "signs"), [([["-2"]], {1}), ([["1", entry("a")]], {0, 1})])
def test_a_square_is_not_negative(base, signs):
    assert rules.summand_of(summand(square=base), [], frozenset()).signs == signs


@pytest.mark.parametrize("text", ["a > 0", "3 > 0"])
def test_the_limits_on_a_product_of_facts(monkeypatch, text):
    """The fourth power has degree 4, and the fifth power of 3 has 8 bits."""
    monkeypatch.setattr(rules, "MAX_POWER", 1)
    monkeypatch.setattr(rules, "MAX_BITS", 2)
    facts, most = premises([formula(text)], formula("b > 0"))[0], 4 if "a" in text else 5
    assert rules.derive(combine(summand(*[0] * most)), facts, frozenset()).clause[0].signs == {1}
    with pytest.raises(LimitError):
        rules.derive(combine(summand(*[0] * (most + 1))), facts, frozenset())
