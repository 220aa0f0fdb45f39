"""Wrong proofs and wrong witnesses, each aimed at one condition of the kernel."""

import contextlib
import copy
import json

import pytest

import verify
from verify.kernel.certificate import Certificate, replay
from verify.kernel.errors import InputError, Rejected
from verify.kernel.symbolic.deduction import induction_premises, lemma_instance
from verify.kernel.symbolic.terms import quantified
from verify.symbolic.inputs import parse_formula as formula
from verify.symbolic.inputs import parse_term

ONE = [["1"]]


def index(name, domain="I"):
    return ["index", name, domain, [], [], []]


def chosen(name, domain="I"):
    return ["skolem", name, domain, [], [], []]


def entry(name, *indices):
    return ["var", name, "", [], list(indices), []]


def summand(*facts, times=ONE, square=ONE, over=()):
    references = [fact if isinstance(fact, list) else [fact, []] for fact in facts]
    return {"times": times, "square": square, "facts": references, "over": list(over)}


def combine(*summands):
    return {"rule": "combine", "summands": list(summands)}


def law(name, *terms, indices=()):
    return {"rule": "law", "name": name, "indices": list(indices), "terms": list(terms)}


def cases(fact, *refutations):
    return {"rule": "cases", "fact": [fact, []], "cases": list(refutations)}


def theorem(goal, given, steps):
    """A lemma's step carries its proof, in `proof`."""
    lemmas = [{"problem": step["problem"], "steps": step["proof"]} for step in steps if "proof" in step]
    problem = {"given": list(map(formula, given)), "goal": formula(goal)}
    return Certificate("symbolic.theorem", problem, {"steps": steps, "lemmas": lemmas})


def refuted_by(goal, given, *refutation):
    step = {"claim": formula(goal), "by": "refutation", "using": range(len(given)), "refutation": refutation}
    return theorem(goal, given, [step])


def cited(claim):
    return {"claim": claim, "by": "citation", "using": [], "source": "a book"}


MINUS = [["-1"]]


def test_a_handwritten_proof_is_accepted():
    steps = combine(summand(0, 1), summand(2, times=MINUS))
    conclusion = refuted_by("a*b >= 0", ["a >= 0", "b >= 0"], steps).conclusion
    assert (conclusion.verdict, conclusion.statement) == ("proved", "a*b >= 0\ngiven a >= 0\ngiven b >= 0")


@pytest.mark.parametrize(
    ("goal", "given", "steps"),
    [
        ("a >= 0", [], []),
        ("a > 0", ["a >= 0"], [combine(summand(0), summand(1, times=MINUS))]),  # nothing is strict
        ("a <= 0", ["a >= 0"], [combine(summand(0, times=MINUS), summand(1))]),  # a negative weight
        ("a*b >= 0", ["a >= 0"], [combine(summand(0, times=[["1", entry("b")]]), summand(1, times=MINUS))]),
        ("a*a > 0", [], [combine(summand(square=[["1", entry("a")]]), summand(0, times=MINUS))]),
        ("a*b > 0", ["a > 0", "b >= 0"], [combine(summand(0, 1), summand(2, times=MINUS))]),
        ("a + b != 0", ["a != 0", "b != 0"], [combine(summand(0), summand(1), summand(2, times=MINUS))]),
        (
            "a >= 0",
            ["a >= 0 or b >= 0"],
            [combine(summand(0), summand(1, times=MINUS))],
        ),  # not a single literal
        ("a >= 0", ["a >= 0 or b >= 0"], [cases(0, [combine(summand(2), summand(1, times=MINUS))], None)]),
        ("a >= 0", ["a >= 0 or b >= 0"], [cases(0, [combine(summand(2), summand(1, times=MINUS))])]),
        ("a >= 0", ["a >= 0 or b >= 0"], [cases(0, [combine(summand(2), summand(1, times=MINUS))], [])]),
        ("a >= 0", [], [{"rule": "trust me"}]),
        ("a >= 0", [], [combine(summand(times=[["0"]]))]),
    ],
)
def test_wrong_sign_reasoning_is_rejected(goal, given, steps):
    with pytest.raises(Rejected):
        refuted_by(goal, given, *steps)


def test_nonzero_terms_do_not_make_a_nonzero_sum():
    i = index("i.0")
    steps = combine(summand(0, over=[i]), summand(1, times=MINUS))
    assert refuted_by("sum(x[i] for i in I) > 0", ["all(x[i] > 0 for i in I)"], steps)
    with pytest.raises(Rejected):
        refuted_by("sum(x[i] for i in I) != 0", ["all(x[i] != 0 for i in I)"], steps)


def test_an_assumption_about_one_index_is_not_general():
    """Each wrong proof takes the case x[c] >= 0 for one c, and then uses it at other indices."""
    c = index("c")
    split = law("dichotomy", [["1", entry("x", c)]])
    summed = [combine(summand(2, over=[c]), summand(0, times=MINUS))]
    with pytest.raises(Rejected, match="fixes"):
        refuted_by("sum(x[i] for i in I) >= 0", [], split, cases(1, None, summed))
    moved = [combine(summand([2, [[c, chosen("i.0")]]]), summand(0, times=MINUS))]
    with pytest.raises(Rejected, match="not known"):
        refuted_by("all(x[i] >= 0 for i in I)", [], split, cases(1, None, moved))
    copied = [combine(summand(2)), combine(summand([3, [[c, chosen("i.0")]]]), summand(0, times=MINUS))]
    with pytest.raises(Rejected, match="not known"):
        refuted_by("all(x[i] >= 0 for i in I)", [], split, cases(1, None, copied))


def test_an_index_that_exists_depends_on_those_before_it():
    swapped = "any(all(M[i, j] >= 0 for i in I) for j in J)"
    assert verify.prove(swapped, "all(any(M[i, j] >= 0 for j in J) for i in I)").verdict == "refuted"
    assert verify.prove("all(any(M[i, j] >= 0 for j in J) for i in I)", swapped).verdict == "proved"


@pytest.mark.parametrize(
    "step",
    [
        combine(summand([0, [[index("i.0"), index("j", "J")]]])),  # an index of another set
        combine(summand(over=[index("k", "Nat")])),  # an infinite sum
        combine(summand(over=[index("i"), index("i")])),
        combine(summand(over=[chosen("i")])),
        combine(summand(times=[["1", index("i")]])),  # an index as a number
        combine(summand(over=[entry("a")])),
        combine(summand(times=[["1", entry("a>(),b<")]])),  # a name that spells another term
        combine(summand(times=[["1", entry("x", index("i", ""))]])),
        combine(summand(times=[["1", ["count", "", "", [], [index("i")], []]]])),
        combine(summand(times=[["1", ["sine", "", "", [], [], [ONE]]]])),
        combine(summand(times=[["1", entry("x", ["shift", "-1", "Nat", [], [index("k", "Nat")], []])]])),
        combine(summand(times=[["1", entry("P", index("i"), index("#0.0"))]], over=[index("i")])),  # capture
        law("max_bounds", ONE, indices=[index("k", "Nat")]),
        law("delta_nonnegative", indices=[index("i"), index("j", "J")]),
        law("delta_same_entry", ONE, indices=[chosen("v"), index("i"), index("j")]),
    ],
)
def test_ill_formed_evidence_is_rejected_even_beside_a_valid_proof(step):
    valid = combine(summand([0, [[index("i.0"), chosen("i.1")]]]), summand(1, times=MINUS))
    arguments = ("all(x[i] >= 0 for i in I)", ["all(x[i] >= 0 for i in I)"])
    assert refuted_by(*arguments, valid)
    with pytest.raises(Rejected):
        refuted_by(*arguments, step, valid)


@pytest.mark.parametrize("position", [-1, 2, "1/2"])
def test_a_step_uses_only_what_stands_before_it(position):
    with pytest.raises(InputError):
        refuted_by("a >= 0", ["a >= 0"], combine(summand(position)))
    with pytest.raises(InputError):
        theorem(
            "a >= 0",
            ["b >= 0"],
            [{"claim": formula("a >= 0"), "by": "refutation", "using": [position], "refutation": []}],
        )


@pytest.mark.parametrize(
    "goal",
    [
        "a/b == a/b",
        "log(a) == log(a)",
        "sqrt(a) == sqrt(a)",
        "a**-1 == a**-1",
        "a**b == a**b",
        "xlogy(a, b) == xlogy(a, b)",
        "a**0.5 == a**0.5",
        "1/0 == 1/0",
    ],
)
def test_a_statement_must_be_shown_defined(goal):
    with pytest.raises(Rejected, match="defined"):
        refuted_by(goal, [])
    with pytest.raises(Rejected, match="defined"):
        refuted_by("a == a", [goal])


def test_the_goal_must_be_reached():
    with pytest.raises(Rejected, match="not reached"):
        theorem("a >= 0", ["a >= 1"], [])
    with pytest.raises(Rejected, match="unknown kind"):
        theorem("a >= 0", [], [cited(formula("a >= 0")) | {"by": "authority"}])


@pytest.mark.parametrize(
    ("claim", "follows"),
    [
        ("all(all(P[j, i] >= 0 for i in I) and a > 0 for j in I)", True),
        ("all(x[j] > 0 or b > 0 for j in I for m in J)", True),
        ("all(P[j, i] >= 0 for j in I for i in I) and b > 0", False),
        ("all(P[i, i] >= 1 for i in I)", False),
        ("all(x[i] > 0 for i in I)", False),
        ("all(any(M[j, j] > 0 for j in I) for i in I)", False),
        ("all(any(M[i, j] > 0 for i in I) for j in I)", False),
        ("all(e[k] > 0 for k in Nat)", False),
        ("any(x[i] > 0 or b > 0 for i in I) and c > 0", False),
    ],
)
def test_a_restatement_only_renames_and_regroups(claim, follows):
    given = [
        "a > 0 and all(P[i, j] >= 0 for i in I for j in I)",
        "all(x[i] > 0 or b > 0 for i in I)",
        "all(any(M[i, j] > 0 for j in I) for i in I) and all(e[k + 1] > 0 for k in Nat)",
    ]
    with contextlib.nullcontext() if follows else pytest.raises(Rejected):
        theorem(claim, given, [{"claim": formula(claim), "by": "restatement", "using": [0, 1, 2]}])


def test_induction_needs_exactly_its_two_premises():
    claim = formula("all(e[k] >= 0 for k in Nat)")
    base, step = "e[0] >= 0", "all(implies(e[k] >= 0, e[k + 1] >= 0) for k in Nat)"
    assert induction_premises(claim) == [formula(base), formula(step)]
    induction = {"claim": claim, "by": "induction", "using": [0, 1]}
    assert theorem("all(e[k] >= 0 for k in Nat)", [base, step], [induction])
    for given in (["e[1] >= 0", step], [base, step.replace("+ 1", "+ 2")], [step, step]):
        with pytest.raises(Rejected):
            theorem("all(e[k] >= 0 for k in Nat)", given, [induction])
    with pytest.raises(Rejected):
        induction_premises(formula("all(x[i] >= 0 for i in I)"))


def lemma_step(result, **details):
    parts = {"problem": result.certificate.problem, "proof": result.certificate.evidence["steps"]}
    return {"by": "lemma", "sets": {}, "variables": {}, "over": [], "when": None} | parts | details


def test_a_lemma_needs_its_own_proof_and_its_hypotheses():
    step = lemma_step(verify.prove("a + 1 > 0", "a >= 0"), variables={"a": parse_term("b*b")})
    step |= {"claim": formula("b*b + 1 > 0"), "using": [0]}
    assert theorem("b*b + 1 > 0", ["b*b >= 0"], [step])
    wrong = {"given": [formula("a >= 0")], "goal": formula("a - 1 > 0")}
    for goal, given, change in [
        ("b*b + 1 > 0", ["b >= 0"], {}),
        ("b*b + 1 > 0", ["b*b >= 0"], {"using": []}),
        ("b + 1 > 0", ["b*b >= 0"], {"claim": formula("b + 1 > 0")}),
        ("b*b - 1 > 0", ["b*b >= 0"], {"claim": formula("b*b - 1 > 0"), "problem": wrong}),
    ]:
        with pytest.raises(Rejected):
            theorem(goal, given, [step | change])


def test_a_lemma_about_finite_sets_does_not_pass_to_the_naturals():
    largest = verify.prove("any(x[i] >= max(x[j] for j in I) for i in I)")
    with pytest.raises(InputError):
        lemma_instance(lemma_step(largest, sets={"I": "Nat"}))


def test_a_lemma_does_not_capture_the_indices_of_its_use():
    lemma = verify.prove("sum(a for i in I) == len(I)*a")
    step = lemma_step(lemma, variables={"a": parse_term("x[i]")}, over=[("i", "I")])
    assert lemma_instance(step) == [quantified([("i", "I")], formula("sum(x[i] for i1 in I) == len(I)*x[i]"))]


def test_a_citation_is_carried_through_lemmas():
    inner = theorem("a >= 0", [], [cited(formula("a >= 0"))])
    assert (inner.conclusion.verdict, inner.conclusion.rests_on) == ("conditional", ("a book: a >= 0",))
    outer = theorem("a >= 0", [], [lemma_step(verify.Result(inner), claim=formula("a >= 0"), using=[])])
    assert (outer.conclusion.verdict, outer.conclusion.rests_on) == ("conditional", ("a book: a >= 0",))


@pytest.mark.parametrize(
    ("goal", "scope"),
    [
        ("1 < 2", "instance"),
        ("a == a", "all-sizes"),
        ("x[0] == x[0]", "fixed-size"),
        ("len(I) >= 1", "all-sizes"),
        ("all(e[k] + e[0] == e[0] + e[k] for k in Nat)", "all-sizes"),
    ],
)
def test_scope(goal, scope):
    result = verify.prove(goal)
    assert (result.verdict, result.scope) == ("proved", scope)


WEIGHTS = ["all(p[i] >= 0 for i in I)", "sum(p[i] for i in I) == 1"]


def test_a_saved_proof_fits_no_other_statement():
    document = verify.prove(
        "sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)", WEIGHTS
    ).certificate.document()
    assert replay(json.loads(json.dumps(document))).conclusion.verdict == "proved"
    for goal, given in [
        ("sum(p[i]*x[i] for i in I) < max(x[i] for i in I)", WEIGHTS),
        ("sum(p[i]*x[i] for i in I) <= min(x[i] for i in I)", WEIGHTS),
        ("sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)", [WEIGHTS[0], "sum(p[i] for i in I) <= 1"]),
        ("sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)", ["any(p[i] >= 0 for i in I)", WEIGHTS[1]]),
    ]:
        forged = copy.deepcopy(document)
        forged["problem"] = {"given": list(map(formula, given)), "goal": formula(goal)}
        forged["evidence"]["steps"][-1]["claim"] = formula(goal)
        with pytest.raises(Rejected):
            replay(forged)


@pytest.mark.parametrize(
    ("goal", "given", "point", "reason"),
    [
        ("a > 1", "a > 0", {"a": 0}, "breaks the hypothesis"),
        ("1/a > 1", [], {"a": 0}, "undefined"),
        ("all(1/x[i] > 5 for i in I)", [], {"x": [1, 0]}, "undefined at i = 1"),
        ("log(a) > 1", [], {"a": 0}, "undefined"),
        ("a > 1", "log(a) <= 0", {"a": -1}, "undefined"),
        ("sqrt(2)**2 >= 2", [], {}, "no counterexample"),
        ("a > 1", "all(k < 1000 for k in Nat)", {"a": 0}, "breaks the hypothesis"),
        ("any(k > 1000 for k in Nat)", [], {}, "no counterexample"),
        ("e[0] > 5", "all(e[k + 1] > e[k] for k in Nat)", {"e": [0, 1, 2]}, "breaks the hypothesis"),
        ("x[2] > 1", [], {"x": [0, 0]}, "no entry 2"),
        ("a > 1", [], {"a": "b"}, "must be a constant"),
        ("a > 1", [], {"a": 2}, "no counterexample"),
    ],
)
def test_a_wrong_witness_refutes_nothing(goal, given, point, reason):
    result = verify.refute(goal, given, at=point)
    assert result.verdict == "unknown" and reason in result.notes[0]


@pytest.mark.parametrize(
    "point",
    [
        {"x": [1]},
        {"x": [1], "y": [1, 2]},
        {"x": [], "y": []},
        {"x": [1], "y": 1},
        {"x": [1], "y": [1], "I": 2},
    ],
)
def test_a_point_of_the_wrong_shape_is_refused(point):
    with pytest.raises(InputError):
        verify.confirm("sum(x[i]*y[i] for i in I) > 5", at=point)


def test_a_point_decides_constants_exactly():
    assert verify.confirm("exp(a) == 3 and 1.0986 < a < 1.0987", at={"a": "log(3)"}).verdict == "certified"
    assert (
        verify.confirm("exp(-1000) > 0 and 3.1415 < pi() < 3.1416 and 1/sqrt(2) < 0.7072").verdict
        == "certified"
    )
    assert verify.confirm("all(e[k] < 2**k for k in Nat)", at={"e": [0, 1, 4]}).verdict == "refuted"
    assert verify.confirm("all(e[k + 1] <= e[k] for k in Nat)", at={"e": [2, 1]}).statement.endswith(
        "at e = [2, 1]"
    )
