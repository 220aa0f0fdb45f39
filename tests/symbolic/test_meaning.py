"""The statement that gets a verdict is the one that the user meant, or else it is refused."""

import pytest
from sympy import Dummy, Eq, Gt, Idx, IndexedBase, Product, Range, Sum, Symbol

import verify
from verify.symbolic import ForAll
from verify.testing import assert_proved, assert_refuted

x, a = IndexedBase("x"), Symbol("a", real=True)
k, N, n = Symbol("k", integer=True), Symbol("N"), Symbol("n", integer=True, positive=True)
GAUSS = Sum(k, (k, 1, n))


def test_a_count_is_one_number_in_the_goal_and_the_hypotheses():
    unit_mass = Eq(Sum(x[k], (k, 0, N)), 1)
    assert_refuted(Eq(Sum(k * x[k], (k, 0, N)), 0), [unit_mass])
    assert_refuted(Eq(x[0], 1), [unit_mass])
    assert_proved(Sum(k * x[k], (k, 1, n)) >= 0, [ForAll(x[k] >= 0, (k, 1, n))])
    assert_proved(2 * n <= 2 * GAUSS, ["n >= 1"])


def test_hypotheses_that_no_count_meets_prove_nothing():
    result = verify.prove(GAUSS < 0, ["n >= 3", "n <= 2"])
    assert result.verdict == "unknown" and "contradict" in result.notes[0]


@pytest.mark.parametrize("given", [Eq(n, 3), "n >= 3"], ids=str)
def test_a_hypothesis_on_a_count_binds_the_witness(given):
    assert verify.prove(GAUSS >= 6, [given], seconds=0.5).verdict != "refuted"
    assert_refuted(GAUSS >= 7, [given])


def test_a_point_gives_a_count_its_value():
    assert [verify.confirm(Eq(GAUSS, 6), at={n: m}).verdict for m in (2, 3)] == ["refuted", "certified"]
    assert verify.confirm(Eq(GAUSS, 6), [n > 5], at={n: 2}).verdict == "unknown"
    with pytest.raises(verify.InputError, match="n must be"):
        verify.confirm(Eq(GAUSS, 0), at={n: 0})
    with pytest.raises(verify.InputError, match="takes no value"):
        verify.confirm("all(k <= 3 for k in Nat)", at={"k": 2})


def test_a_count_keeps_apart_from_another_symbol_of_its_name():
    with pytest.raises(verify.InputError, match="two different symbols"):
        verify.prove(GAUSS >= 6, [Symbol("n") > 2])


@pytest.mark.parametrize("body", ["k", k], ids=["text", "sympy"])
def test_a_parameter_may_be_used_as_a_number(body):
    assert_refuted("all(T[n + 1] == T[n] for n in Nat)", let={"T[k]": body})
    assert_proved("all(T[n + 1] == T[n] + 1 for n in Nat) and T[2] == 2", let={"T[k]": body})


def test_a_parameter_may_be_an_exponent_or_a_filter():
    assert_proved("all(e[k + 1] == g*e[k] for k in Nat) and e[0] == 1", let={"e[k]": "g**k"})
    others = {"T[a]": "sum(x[t] for t in I if t != a)"}
    assert_proved("all(T[a] + x[a] == sum(x[t] for t in I) for a in I)", let=others)


@pytest.mark.parametrize(
    ("statement", "let", "words"),
    [
        ("v >= 0", {"v": "m**2*c", "c": "3"}, "define c first"),
        ("all(m >= 0 for n in Nat)", {"m": "n*(n + 1)"}, r"as in m\[n\]"),
        ("all(T[i] >= 0 for i in I)", {"T[i]": "i"}, "not a number"),
        ("\u03d5 == \u03c6", None, "would be read as"),
        ("\u2113 <= l", None, "would be read as"),
        ("x > 0", ["x"], "must be a dict"),
    ],
)
def test_names_that_would_change_their_meaning_are_refused(statement, let, words):
    with pytest.raises(verify.InputError, match=words):
        verify.prove(statement, let=let)


def test_marks_keep_symbols_apart():
    assert_refuted(Symbol("x^*") > 0, ["x > 0"])
    assert_refuted(Symbol("v^+") >= Symbol("v^-"))


@pytest.mark.parametrize(
    ("assumption", "hypothesis"),
    [
        ({"zero": False}, "z != 0"),
        ({"positive": False}, "z <= 0"),
        ({"extended_positive": True, "finite": True}, "z > 0"),
    ],
)
def test_a_sign_is_a_hypothesis_however_it_is_spelled(assumption, hypothesis):
    result = assert_proved(Gt(Symbol("z", **assumption) ** 2, -1, evaluate=False))
    assert f"given {hypothesis}" in result.statement


@pytest.mark.parametrize("name", ["integer", "real", "rational", "even", "finite", "commutative"])
def test_a_denied_assumption_is_refused(name):
    with pytest.raises(verify.InputError, match="other than a sign"):
        verify.prove(Eq(Symbol("z", **{name: False}), a, evaluate=False))


@pytest.mark.parametrize(("exponent", "value"), [("1 + k", 4), ("2*k", 6), ("k*3 + j + 2", 13), ("j*k", 6)])
def test_a_whole_exponent_needs_no_positive_base(exponent, value):
    result = verify.confirm("E[2, 3] == v", let={"E[j, k]": f"(-2)**({exponent})"}, at={"v": (-2) ** value})
    assert result.verdict == "certified"


def test_the_geometric_series_holds_for_any_ratio():
    assert_proved(Eq(Sum(a**k, (k, 0, N)) * (1 - a), 1 - a ** (N + 1)))


def test_equal_sides_refute_a_strict_inequality():
    assert_refuted("(x + y)**2 > x**2 + 2*x*y + y**2")


@pytest.mark.parametrize("size", [7, 20])
def test_a_hypothesis_may_fix_the_size(size):
    assert_proved("sum(x[i]**2 for i in I) >= 0", f"len(I) == {size}")
    assert assert_refuted("sum(x[i]**2 for i in I) > 0", f"len(I) == {size}").witness["I"] == size


def test_a_proof_shows_its_square_and_its_tangent():
    angles = ["sum((x[i] - u[i])*u[i] for i in I) >= 0"]
    shorter = assert_proved("sum(u[i]**2 for i in I) <= sum((x[i] - u[i])**2 + x[i]**2 for i in I)", angles)
    assert any(")**2 >= 0 for each i" in line for line in shorter.explanation)
    weights = ["all(p[i] > 0 for i in I)", "sum(p[i] for i in I) == 1"]
    entropy = assert_proved("-sum(p[i]*log(p[i]) for i in I) <= log(len(I))", weights)
    assert any("log(t) <= t - 1 at t = 1/(len(I)*p[i])" in line for line in entropy.explanation)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda proof: proof.apply("x > 0"),
        lambda proof: proof.qed(using=3),
        lambda proof: proof.qed(using="H1"),
        lambda _: verify.every(["x > 0"]),
        lambda _: verify.confirm("x > 0", at=[1]),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(misuse):
    with pytest.raises(verify.InputError):
        misuse(verify.Proof("x**2 >= 0"))


@pytest.mark.parametrize(
    "formula", ["any(1/(k - 100) < 0 for k in Nat)", "not all(log(40 - k) < 0 for k in Nat)"]
)
def test_a_point_does_not_vouch_for_step_counts_that_it_never_visits(formula):
    assert verify.confirm(formula).verdict == "unknown"
    assert verify.refute("1 < 0", formula).verdict == "unknown"


def test_a_point_settles_what_is_plainly_defined():
    assert verify.confirm("any(k*x > 5 for k in Nat)", at={"x": 1}).verdict == "certified"
    assert verify.confirm("all(1/x[k] > 0 for k in Nat)", at={"x": [1, 2]}).verdict == "certified"
    assert verify.confirm("all(sum(1/(t + 1) for t in range(k)) <= 2 for k in Nat)").verdict == "refuted"
    halves = "sum(1/(t + 1) for t in range(2))"
    assert verify.confirm(f"all({halves} > x[i] for i in I)", at={"x": [1]}).verdict == "certified"


i, c, p = Symbol("i", integer=True), Symbol("c"), IndexedBase("p", positive=True)
other_i = Dummy("i")


@pytest.mark.parametrize(
    ("statement", "options", "words"),
    [
        (c < GAUSS, {"let": {"c": "sum(t + 1 for t in range(n))"}}, "make it a parameter"),
        (c < GAUSS, {"let": {"c": x[n]}}, "make it a parameter"),
        (Eq(GAUSS, 6), {"let": {"n": "3"}}, "let cannot define it"),
        (Sum(p[i] + a, (i, 1, n)) >= 0, {"let": {"p[i]": "x[i]"}}, "let cannot define it"),
        ("T[0] == 0", {"let": {"T[n]": 0**n + x[n]}}, "is a parameter"),
        (x[n] < GAUSS, {"let": {"x[n in Nat]": n}}, "is a parameter"),
        (Eq(Sum(1, (k, 0, N)), Idx("N") + 1), {}, "two different"),
        (Sum(k, (k, 0, Idx("m", (2, 5)))) >= 3, {}, "nonnegative"),
        ("a > 0", {"given": {1: "a > 1", "1": "b > 0"}}, "same name"),
    ],
)
def test_what_sympy_says_of_a_name_is_never_dropped(statement, options, words):
    with pytest.raises(verify.InputError, match=words):
        verify.prove(statement, **options)


def test_a_dummy_does_not_capture_a_symbol_of_its_name():
    let = {"T[i]": Sum(x[other_i] * x[i], (other_i, 1, n))}
    assert_proved("all(T[i] == x[i]*sum(x[j] for j in n) for i in n)", let=let)


def test_a_definition_may_take_the_count_as_a_parameter():
    assert_proved(Eq(x[n], GAUSS), let={x[k]: "sum(t + 1 for t in range(k))"})


def test_a_sign_holds_of_the_entries_that_text_mentions():
    assert_proved("p[1] > 0", [p[0] > 1])


@pytest.mark.parametrize(
    ("statement", "options", "words"),
    [
        (Eq(Sum(x[i] - x[1], (i, 1, n)), 0), {"at": {x: [10, 20, 30]}}, "start it at 0"),
        (Eq(Sum(i * x[i], (i, 1, n)), 14), {"at": {x: [1, 2, 3], n: 3}}, "go on to entry 3"),
        (Eq(Product(i * x[i], (i, 1, n)), 36), {"at": {x: [1, 2, 3], n: 3}}, "go on to entry 3"),
        (Eq(Sum(i * x[i], (i, 2, N)), 13), {"at": {x: [1, 2, 3], N: 3}}, "go on to entry 3"),
        (Eq(Sum(x[n + 1 - i], (i, 1, n)), 6), {"at": {x: [1, 2, 3], n: 3}}, "go on to entry 3"),
        (x[0] > 1, {"at": {x[0]: 2, x: [1]}}, "all its entries"),
        ("c == 1", {"at": {"c": 2}, "let": {"c": "1"}}, "takes no value"),
    ],
)
def test_a_point_that_could_be_read_in_two_ways_is_refused(statement, options, words):
    with pytest.raises(verify.InputError, match=words):
        verify.confirm(statement, **options)


def test_a_list_starts_where_the_docs_say():
    assert verify.confirm(Eq(Sum(i * x[i], (i, 1, n)), 14), at={x: [9, 1, 2, 3], n: 3}).verdict == "certified"
    assert verify.confirm(Eq(Sum(x[i] - x[1], (i, 0, n - 1)), 0), at={x: [1, 2, 3]}).verdict == "certified"


@pytest.mark.parametrize("end", [n, Symbol("n'", integer=True, nonnegative=True), Dummy("m")], ids=str)
def test_a_series_may_start_at_one(end):
    assert_proved(Eq((1 - a) * Sum(a ** (k - 1), (k, 1, end)), 1 - a**end))


def test_a_range_of_another_kind_is_refused():
    with pytest.raises(verify.InputError, match="must range over"):
        ForAll(x[k] > 0, (k, Range(3)))


def test_a_refutation_names_the_step_count():
    assert assert_refuted("all(k <= 5 for k in Nat)").notes[0] == "It fails at k = 6."


def test_a_sum_of_fixed_length_may_divide():
    assert_refuted("sum(x[t]/y for t in range(3)) == 1", "y > 0")


def test_a_high_power_gets_its_witness():
    assert assert_refuted("x**41*y**30 >= 0").witness["x"].startswith("-")
