"""Forged proofs at the edges of the rules."""

import pytest

from tests.symbolic.test_kernel import combine, entry, formula, summand, theorem
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.symbolic import rules
from verify.kernel.symbolic.deduction import induction_premises, restates
from verify.kernel.symbolic.theorems import premises


def restated(claim, *using):
    return {"claim": formula(claim), "by": "restatement", "using": using}


def test_a_real_power_cannot_vouch_for_its_own_base():
    """Otherwise a lemma about exp(b*log(a)) could be used at a = -1 and b = 3."""
    assert theorem("c > 0", ["a**b > 0", "a > 0 and c > 0"], [restated("c > 0", 1), restated("a > 0", 1)])
    with pytest.raises(Rejected, match="own domain"):
        theorem("c > 0", ["a**b > 0 and a > 0", "c > 0"], [restated("a > 0", 0)])


def test_a_step_cannot_use_itself():
    with pytest.raises(InputError):
        theorem("a > 0", ["b > 0"], [restated("a > 0", 1)])


def test_induction_proves_only_a_universal_claim():
    with pytest.raises(Rejected):
        induction_premises(formula("any(e[k] > 0 for k in Nat)"))


@pytest.mark.parametrize(
    ("claim", "used", "follows"),
    [
        ("all(x[j] > 0 for j in I) and a > 0", "all(a > 0 and x[i] > 0 for i in I)", True),
        ("all(e[k] == e[0] for k in Nat)", "all(e[k] == e[k] for k in Nat)", False),
        ("a > 0", "a >= 0", False),
        ("all(x[i] > 0 for i in I)", "any(x[i] > 0 for i in I)", False),
    ],
)
def test_restatements(claim, used, follows):
    assert restates(formula(claim), [formula(used)]) is follows


def test_an_implication_is_a_disjunction():
    [[implication], _] = premises([formula("implies(a > 0, b > 0)")], formula("c > 0"))
    assert [implication] == premises([formula("a <= 0 or b > 0")], formula("c > 0"))[0]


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
