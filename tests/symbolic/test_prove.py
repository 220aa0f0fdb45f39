"""`verify.prove` and `verify prove`, as users meet them."""

from fractions import Fraction

import pytest

import verify
from verify.kernel.errors import InputError
from verify.symbolic import to_latex
from verify.testing import assert_proved, assert_refuted

WEIGHTS = ["all(p[i] >= 0 for i in I)", "sum(p[i] for i in I) == 1"]
MEAN = "sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)"


def test_the_proof_says_which_hypotheses_it_uses():
    given = {"signs": WEIGHTS[0], "total": WEIGHTS[1], "idle": "c > 0", "divisor": "d > 0"}
    lines = assert_proved(f"{MEAN} + 0/d", given).explanation
    assert any("<= max(x[i] for i in I)*sum(p[i] for i in I)" in line and "(signs)" in line for line in lines)
    assert "Not needed: idle, c > 0" in lines
    assert "Needed only to make the statement defined: divisor, d > 0" in lines


def test_latex_escapes_words_and_typesets_terms():
    source = to_latex(verify.prove(MEAN, {"a_b%": WEIGHTS[0], "\\evil": WEIGHTS[1]}))
    assert r"\sum_{i \in I} p_{i}\,x_{i} \le \max_{i \in I} x_{i}" in source
    assert r"a\_b\%" in source and r"\textbackslash{}evil" in source
    assert source.count("{") == source.count("}")


def test_a_witness_is_small_and_readable():
    witness = assert_refuted(
        "sum(x[i] for i in I) <= 3*max(x[i] for i in I)", "all(x[i] >= 0 for i in I)"
    ).witness
    assert witness["I"] == 4
    x = list(map(Fraction, witness["x"]))
    assert sum(x) > 3 * max(x) and min(x) >= 0 and all(v.denominator <= 4 and v <= 10 for v in x)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("max(0, 1 - 10**12*abs(x - 5/11)) == 0", []),
        ("x + 1e-400 == x", []),
        ("sum(x[i]*sum(x[i] for i in I) for i in I) == sum(x[i]**2 for i in I)", []),
        ("len(I) == len(J)", []),
        ("log(x + y) == log(x) + log(y)", ["x > 0", "y > 0"]),
        ("exp(x) <= 1 + x + x**2", []),
        ("sqrt(x + y) == sqrt(x) + sqrt(y)", ["x >= 0", "y >= 0"]),
        ("sum(xlogy(p[i], p[i]) for i in I) >= -1", WEIGHTS),
        ("all(e[k] <= g**k*e[0] for k in Nat)", ["all(e[k + 1] <= g*e[k] for k in Nat)"]),
        ("all(sum(t for t in range(n)) == n**2/2 for n in Nat)", []),
        ("1 > 2", []),
    ],
)
def test_false_statements_are_refuted(statement, given):
    assert_refuted(statement, given)


@pytest.mark.parametrize(
    ("statement", "given", "words"),
    [
        ("x/x == 1", [], "x/x is undefined when x = 0"),
        ("sum(q[i]*(p[i]/q[i]) for i in I) == sum(p[i] for i in I)", "all(q[i] >= 0 for i in I)", "at i = 0"),
        ("0*log(x) == 0", [], "log(x) is undefined"),
        ("u/u == 1", "u in Real(S)", "u[0]/u[0] is undefined when"),
        ("all(sqrt(M[i, j]) >= 0 for i in I for j in J)", [], "undefined at i = 0, j = 0 when"),
        ("y == y", "y == 1/x", "1/x is undefined"),
        ("x**(1/2) >= 0", [], "undefined"),
        ("x**(0/0) == 1", "x > 0", "undefined"),
        ("x == 5", ["y > 0", "x > 1", "x < 0"], "contradict each other: x > 1; x < 0"),
        ("y == y", [*WEIGHTS, "all(p[i] > 1 for i in I)"], "contradict"),
        ("y == 1", ["x**2 < 0"], "contradict"),
        ("y == 1", ["exp(x) < x"], "contradict"),
    ],
)
def test_undefined_or_vacuous_statements_are_not_proved(statement, given, words):
    result = verify.prove(statement, given, seconds=2)
    assert result.verdict == "unknown" and words in result.notes[0]


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("implies(x > 0, log(x) <= x - 1)", []),
        ("x == 0 or x/x == 1", []),
        ("y*quotient(x, y) == x", "y != 0"),
        ("len(I) > 9", "len(I) >= 10"),
        ("Q/max(Q, theta) == min(1, Q/theta)", ["Q >= 0", "theta > 0"]),
        ("all(sum(x[j] for j in I if j != i) == sum(x[j] for j in I) - x[i] for i in I)", []),
        ("all(x[i] > 0 for i in I if x[i] != 0)", "all(x[i] >= 0 for i in I)"),
        ("all(e[k + 1] > e[0] for k in Nat)", "all(e[k + 1] == e[k] + 1 for k in Nat)"),
        ("M[0][1] \u2264 abs(M[0, 1])", []),
        (" + ".join(["x"] * 300) + " == 300*x", []),
    ],
)
def test_guards_and_notation(statement, given):
    assert_proved(statement, given)


def test_running_out_of_time_gives_unknown():
    result = verify.prove("x**4*y**2 + x**2*y**4 + 1 >= 3*x**2*y**2 - 1e-9*exp(x*y)", seconds=0.05)
    assert result.verdict == "unknown" and "0.05 s" in result.notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("open('made', 'w') == x", "unknown function"),
        ("x.real == x", "not part of the statement language"),
        ("x = 1", "write =="),
        ("x^2 >= 0", r"write \*\*"),
        ("lambda*x >= 0", "write lam"),
        ("x + 1", "comparison"),
        ("True", "not part"),
        ("x >= 0 # or not", "#"),
        ("1j == x", "not part"),
        ("x[i] >= 0", "not bound"),
        ("sum(i for i in I) >= 0", "an index is not a number"),
        ("sum(x[i] for i in I) == sum(x[j] for j in J)", "both I and J"),
        ("sum(x[i] for i in I) == x", "with 1 and with 0"),
        ("sum(x[i] for i in I) <= I", "both as an index set"),
        ("sum(x[i + 1] for i in I) == 0", "an index is not a number"),
        ("prod(x[k] for k in Nat) == 0", "infinite"),
        ("x[3] <= max(x[i] for i in I)", "any size"),
        ("max(x) == 1", "generator"),
        ("log(x, 2) == 1", "not how log is used"),
        ("x == 7**7**7**7", "limit"),
        ("x == 1e9999999", "limit"),
        ("(a + b + c + d + e + f)**90 == 0", "limit"),
        ("(" * 300 + "x" + ")" * 300 + " == 1", "limit"),
        ("-" * 5000 + "x == 1", "limit"),
        ("abs(" * 80 + "x" + ")" * 80 + " == 1", "limit"),
        ("x + " * 9000 + "x == 1", "limit"),
        (" or ".join(f"(x{n} > 0 and y{n} > 0)" for n in range(30)).join(["not (", ")"]), "limit"),
    ],
    ids=lambda text: text[:30],
)
def test_bad_text_is_refused_with_the_reason(text, words):
    with pytest.raises(verify.InputError, match=words):
        verify.prove(text)


def test_assertions_fail_with_the_reason():
    with pytest.raises(AssertionError, match="witness: x = "):
        assert_proved("x >= 0")
    with pytest.raises(AssertionError, match="expected refuted, but got proved"):
        assert_refuted("x*x >= 0")


def test_command(cli, tmp_path):
    run = cli(
        "prove",
        MEAN,
        "--given",
        WEIGHTS[0],
        "--given",
        WEIGHTS[1],
        "--certificate",
        "c.json",
        "--latex",
        "p.tex",
    )
    assert run.status == 0 and run.out.startswith("proved (all-sizes)")
    assert r"\max" in (tmp_path / "p.tex").read_text()
    assert cli("replay", "c.json", "--json").json["statement"].endswith("given " + WEIGHTS[1])
    run = cli("prove", "-x >= 0", "--json")
    assert run.status == 1 and Fraction(run.json["witness"]["x"]) > 0
    assert cli("prove", "x/x == 1").status == 3
    assert cli("prove", "x ==").status == 2


def test_cases_within_a_proof_by_contradiction_do_not_blame_the_hypotheses():
    proof = verify.Proof("not any(x*x < -c for x in Real)", "c > 0")
    with proof.suppose("any(x*x < -c for x in Real)") as some:
        root, cases = proof.obtain("y in Real", "y*y < -c", some), []
        for sign in ("y >= 0", "y <= 0"):
            with proof.suppose(sign):
                cases.append(proof.have("False", [root, "H1"]))
        absurd = proof.have("False", cases)
    assert proof.qed(using=absurd).verdict == "proved"


@pytest.mark.parametrize("axes", ["I", "I, J", "I, I, J"])
def test_an_array_of_any_shape_has_a_bound(axes):
    assert_proved(verify.prove("any(abs(A) < m for m in Real)", f"A in Real({axes})"))


@pytest.mark.parametrize("seconds", [None, "5", 0, float("nan")])
def test_seconds_must_be_a_positive_number(seconds):
    with pytest.raises(InputError, match="seconds must be"):
        verify.prove("x**2 >= 0", seconds=seconds)
