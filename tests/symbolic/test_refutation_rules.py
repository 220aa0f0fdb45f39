"""Congruence, lemmas and products of facts, in steps that are written by hand."""

import pytest

import verify
from tests.symbolic.handwritten import (
    REFUSED,
    check,
    formula,
    proof,
    step,
    value,
)
from tests.symbolic.test_kernel import cited, combine, entry, lemma_step, summand
from verify.kernel.certificate import Certificate
from verify.kernel.errors import LimitError, Rejected
from verify.kernel.symbolic import forms, rules
from verify.kernel.symbolic.deduction import lemma_instance
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.theorems import premises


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


def test_congruence_needs_an_equality_for_each_argument():
    ((call,),) = forms.normal_form(value("both(b, d)"), {}).terms
    atom = ["function", call.label, "", [], [], [[["1", entry("b")]], [["1", entry("d")]]]]
    steps = [congruence(atom, summand(0), summand(1)), combine(summand(2), summand(3))]
    claim = step("both(a, c) == both(b, d)", "refutation", 0, 1, refutation=steps)
    assert check(["a == b", "c == d"], claim).verdict == "proved"
    with pytest.raises(Rejected, match="only by 0"):
        check(["a == b", "c >= d"], claim)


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
