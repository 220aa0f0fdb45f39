"""False theorems that take more than a few random changes to reach."""

import pytest

import verify
from verify.kernel.certificate import Certificate
from verify.kernel.errors import Rejected
from verify.symbolic.inputs import parse_formula, parse_term


@pytest.mark.parametrize(
    ("given", "let"),
    [
        ("p(x, 3) <= 0 or x > 5", {"p(x, y)": "x**y"}),
        ("all(x**(2*k + 1) <= 0 for k in Nat) or x > 5", {}),
        ("x**len(I) <= 0 or x > 5", {}),
    ],
)
def test_a_hypothesis_does_not_vouch_for_the_base_of_its_own_power(given, let):
    # Each hypothesis holds at x = -1, with one element in I.
    assert verify.prove("x > 5", given=given, let=let, seconds=1).verdict in ("unknown", "refuted")


@pytest.mark.parametrize("given", [["y == x**n", "x > 0"], ["x > 0 and y == x**n"], ["y == 2**n"]])
def test_a_power_of_a_positive_base_may_be_a_hypothesis(given):
    assert verify.prove("y > 0", given=given).verdict == "proved"


def test_a_lemma_on_real_exponents_says_nothing_of_a_negative_base():
    """Read as exp(n*log(x)), x**n is never negative. With 3 for n, that would rule out x**3 < 0."""

    def atom(kind, label="", *terms):
        return [kind, label, "", [], [], list(terms)]

    def summand(weight, fact):
        return {"times": [[weight]], "square": [[1]], "facts": [[fact, []]], "over": []}

    exponent = [[1, atom("var", "n"), atom("log", "", [[1, atom("var", "x")]])]]
    refutation = [
        {"rule": "law", "name": "exp_positive", "indices": [], "terms": [exponent]},
        {"rule": "combine", "summands": [summand(-1, 0), summand(1, 2)]},
    ]
    absurd, duty = parse_formula("1 < 0"), parse_formula("x > 0")
    steps = [{"claim": x, "by": "refutation", "using": [0], "refutation": refutation} for x in (absurd, duty)]
    lemma = {"problem": {"given": [parse_formula("x**n < 0")], "goal": absurd}, "steps": steps}
    use = {"by": "lemma", "claim": absurd, "using": [0], "sets": {}, "over": [], "when": None, **lemma}
    use["variables"] = {"n": parse_term("3")}
    with pytest.raises(Rejected, match="own domain"):
        Certificate(
            "symbolic.theorem",
            {"given": [parse_formula("x**3 < 0")], "goal": absurd},
            {"steps": [use], "lemmas": [lemma]},
        )
