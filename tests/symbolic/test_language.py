"""Statement text as users write it: it means what they meant, or is refused with the reason."""

import pytest

import verify
from verify.kernel.errors import LimitError
from verify.symbolic.inputs import Reader
from verify.testing import assert_proved, assert_refuted

GIVEN = [
    *("M, N in Real(S, S)", "R in Real(S, A)", "P in Real(S, A, S)", "u, v in Real(S)", "V in Real(Nat, S)"),
    *("p, x in Real(I)", "w in Real(S*A)", "pi in Map(S, A)", "B in Subset(I)", "n in Nat", "s, t in S"),
    "f in Function(Real, Real)",
]


def read(goal, given=GIVEN, let=None):
    return Reader().statement(goal, given, let)[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("u + x > 0", r"'u \+ x' at column 1 has arrays of the shapes \(S\) and \(I\)"),
        ("1 < sum(R @ R)", r"'R @ R' at column 9 has arrays of the shapes \(S, A\) and \(S, A\)"),
        ("R == M", r"'R == M' .* \(S, A\) and \(S, S\)"),
        ("E(p, u) > 0", r"'E\(p, u\)' .* \(I\) and \(S\)"),
        ("tends(V, x)", r"\(S\) and \(I\)"),
        ("x in Real(S)", r"declared both in Real\(I\) and in Real\(S\)"),
        ("2*x in Simplex(S)", r"shape \(I\) on its left, and Real\(S\) on its right"),
        ("x[s] > 0", "'s' at column 3 is an element of S, and not an element of I"),
        ("inv(R) > 0", r"square matrix, and not an array of the shape \(S, A\)"),
        ("f(x) > 0", r"gives f an array of the shape \(I\), but it takes Real"),
        ("max(R, axis=2) > 0", "no axis 2"),
        ("u[s, t] > 0", r"too many indices for an array of the shape \(S\)"),
        ("sum(x[:, None]) > 0", "no array fills"),
        ("y[:, s] > 0", "declare it"),
    ],
)
def test_a_mistake_of_shape_names_the_expression_and_the_shapes(text, words):
    with pytest.raises(verify.InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("sum(p*(1 if x >= a else 0)) <= 1", "every entry, or each by itself"),
        ("(0 if a > 0 and not x == 0 else x) >= 0", "every entry, or each by itself"),
        ("u[s if x > 0 else t] > 0", "every entry, or each by itself"),
        ("inv(Id - g*M) @ u == v", r"write eye\(S\)"),
        ("M - g*Identity >= 0", r"write eye\(S\)"),
        ("M**n == N", "power of the matrix"),
        ("(g*M)**(n + 1) == N", "power of the matrix"),
        ("M**-2 == N", "power of the matrix"),
        ("M - u @ (u - g*v).T == N", r"Write outer\(u, v\)"),
        ("M == u*v.T", r"Write outer\(u, v\)"),
        ("norm(M, inf) > 0", "operator norm"),
        ("V[-1] > 0", "negative"),
        ("all(k >= 0 for k in range(-1, 3))", "negative"),
        ("all(k <= m - 1 for k in range(m))", "declare m in Nat"),
        ("sum(k for k in range(m)) >= 0", "declare m in Nat"),
        ("all(y[e, c] > 0 for e, c in S*A*S)", "one for each factor"),
        ("c, d in S*A", "one element of the product, or several"),
        ("a, b >= 0", "a >= 0 and b >= 0"),
        ("0 < n in Nat", "join them with and"),
        ("u(s) > 0", r"index with u\[i\]"),
        ("E(x) > 0", r"E\(p, x\)"),
        ("norm(x, 3) > 0", r"norm\(x, inf\)"),
        ("all(k > 0 for k in range(0, n, 2))", r"range\(m, n\)"),
        ("x[1:] > 0", "part of an axis"),
        ("all(y*y >= 0 for y in Reals)", "numbers are in Real"),
        ("len(Real) > 0", "no index set"),
        ("a > 0 -> b > 0", "implies"),
        ("|a| >= 0", r"abs\(x\)"),
        ("a > 0 & b > 0", "write and"),
        ("a*(x[i] for i in I) > 0", "a word such as sum"),
        ("2a > 0", r"write \*"),
        ("(s if a > 0 else 1) == s", "compares an element of S with a number"),
    ],
)
def test_text_that_could_be_misread_is_refused(text, words):
    with pytest.raises(verify.InputError, match=words):
        read(text)


@pytest.mark.parametrize(
    "goal", ["y in Nat", "y in Nat and y >= 0", "y in I", "y in range(3)", "y in Map(S, A)"]
)
def test_a_goal_does_not_assume_what_it_claims(goal):
    with pytest.raises(verify.InputError, match="a number"):
        verify.prove(goal, "y < 3")


def test_a_goal_may_give_an_array_its_shape():
    result = assert_proved("q in Simplex(I)", ["q >= 0", "sum(q) == 1"])
    assert result.statement.endswith("given q in Real(I)")
    assert_refuted("q in Simplex(I)", "q >= 0")


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("P[:, pi[s]][t] == u", "P[t, pi[s]] == u"),
        ("M[:, s][t] == 0", "M[t, s] == 0"),
        ("M.T[s][t] == 0", "M[t, s] == 0"),
        ("all(x > 0)", "all(x[i] > 0 for i in I)"),
        ("any(R > 0)", "any(R[s, a] > 0 for s in S for a in A)"),
        ("any(u != v)", "any(u[s] != v[s] for s in S)"),
        ("all(u != v)", "all(u[s] != v[s] for s in S)"),
        ("(1 if all(x > 0) else 0) > 0", "(1 if all(x[i] > 0 for i in I) else 0) > 0"),
        ("x[0] in {0, 1/2}", "x[0] == 0 or x[0] == 1/2"),
        ('all(e not in {"a"} for e in {"a", "b"})', 'all(e != "a" for e in {"a", "b"})'),
        ("n - 1 in Nat", "n - 1 >= 0"),
        ("all(P[c, d, e] > 0 for c, d, e in S*A*S)", "all(P[c, d, e] > 0 for c in S for d in A for e in S)"),
        ("w[s, pi[s]] > 0", "w[((s, pi[s]),)] > 0"),
        ("max(R, axis=-1) == u", "max(R, axis=1) == u"),
    ],
)
def test_two_spellings_of_one_statement(text, same):
    assert read(text) == read(same)


def test_parentheses_group_a_product_of_sets():
    assert_proved("all(u[e[0][0]] + u[e[1]] >= 0 for e in (S*A)*S)", ["u in Real(S)", "u >= 0"])
    assert_proved("all(u[e[0]] + u[e[2]] >= 0 for e in S*A*S)", ["u in Real(S)", "u >= 0"])


def test_a_range_may_be_empty_but_does_not_start_below_zero():
    assert_proved("all(k < n for k in range(n - 2))", "n in Nat")
    assert (
        verify.confirm("all(k >= 0 for k in range(n - 2, n))", "n in Nat", at={"n": 1}).verdict == "unknown"
    )
    assert_proved("all(k + 2 >= n for k in range(n - 2, n))", ["n in Nat", "n >= 2"])
    assert verify.confirm("n - 1 in range(n)", "n in Nat", at={"n": 0}).verdict == "refuted"


def test_declarations_may_come_in_any_order():
    assert_proved("len(B) >= 1", ["i in B", "B in Subset(I)"])


@pytest.mark.parametrize(
    ("goal", "let"),
    [
        ("Q(n + 1) == Q(n) + a**n and Q(0) == 0", {"Q(k)": "sum(a**j for j in range(k))"}),
        ("V[H] == V[3] and V[m] == V[n + 1]", {"H": "3", "m": "n + 1"}),
        ("T[s, pi[s]] == u[s]", {"T[e in S*A]": "u[e[0]]"}),
        ("c == 4", {"c": "2*len({1, 2})"}),
        ("sum(c + M) == c*len(S)**2 + sum(M)", None),
    ],
)
def test_definitions_as_they_are_written_on_paper(goal, let):
    assert_proved(goal, GIVEN, let=let)


@pytest.mark.parametrize(
    ("goal", "let", "words"),
    [
        ("all(T[0] > 0 for c in Real)", {"T[i]": "y[i] + c"}, "c is bound where it is used"),
        ("all(T > 0 for c in Real)", {"T": "c"}, "c is bound where it is used"),
        ("all(len(U) > 0 for B in Subset(I))", {"U": "B*S"}, "B is bound where it is used"),
        ("F(1) > 0", {"T": "c", "F(c)": "T"}, "c is bound where it is used"),
        ("implies(a > 0, b > 0)", {"implies(y, z)": "y > z"}, "word of the language"),
        ("sum(a) < sum(x)", {"sum(y)": "-y"}, "word of the language"),
        ("delta(a) > 0 and s == t", {"delta(y)": "-y"}, "another sense"),
        ("f(a) > 0", {"f(y)": "y"}, "twice"),
        ("T(u, v) == u", {"T(y)": "y"}, r"arguments of T\(y\)"),
        ("T(y=u) == u", {"T(y)": "y"}, "in order"),
        ("T(s) == 0", {"T[c]": "u[c]"}, r"index with T\[i\]"),
    ],
)
def test_a_definition_keeps_one_meaning(goal, let, words):
    with pytest.raises(verify.InputError, match=words):
        read(goal, let=let)


def nested(pattern, text, depth):
    for _ in range(depth):
        text = pattern.format(text)
    return text


DOUBLING = {"D0(y)": "y"} | {f"D{k + 1}(y)": f"D{k}(y) + D{k}(y + 1)" for k in range(40)}


@pytest.mark.parametrize(
    ("goal", "let"),
    [
        (nested("(1 if 0 < {} < 1 else 0)", "a", 40) + " > 0", None),
        (nested("(a > 0 if {} else a < 0)", "a > 0", 40), None),
        (nested("({})**(n + n + 1)", "a", 40) + " > 0", None),
        (nested("Var(p, x*{})", "a", 14) + " > 0", None),
        (nested("g[{}]", "s", 25) + " == s", {"g[c]": "c if u[c] > v[c] else t"}),
        ("D40(a) > 0", DOUBLING),
        ("len(1000*1000*1000) > 0", None),
        ("all(c == c for c in Map(S, 1000*1000*1000))", None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_short_text_for_a_huge_statement_is_refused(goal, let):
    with pytest.raises(LimitError):
        read(goal, let=let)


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("P[pi] @ v", "[sum(P[a, pi[a], b]*v[b] for b in S) for a in S]"),
        ("R[pi]", "[R[a, pi[a]] for a in S]"),
        ("sum(R, axis=0)[pi]", "[sum(R[b, pi[a]] for b in S) for a in S]"),
        ("matrix_power(M, 3)[s, t]", "sum(M[s, a]*M[a, b]*M[b, t] for a in S for b in S)"),
        ("log2(8) + log10(100)", "5"),
        ("tanh(log(2))", "3/5"),
    ],
)
def test_shorthand_means_what_is_written_out(short, long):
    assert_proved(f"{short} == {long}", GIVEN)


def test_a_sequence_of_distributions_is_one_at_each_step():
    given = ["mu in Simplex(Nat, S, A)", "n in Nat"]
    assert_proved("mu[n + 1] >= 0 and sum(mu[n], axis=1) == 1", given)
    assert_proved("all(sum(q[3]) == 1 for q in Simplex(Nat, I))")
    assert_refuted("mu[0] == mu[1]", given)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("M**n >= 0", r"X\[k \+ 1\] == M @ X\[k\]"),
        ("matrix_power(M, n) >= 0", r"X\[k \+ 1\] == M @ X\[k\]"),
        ("matrix_power(M, 1.5) >= 0", "whole exponent"),
        ("ceil(c) >= c", "x <= k < x \\+ 1"),
        ("floor(c) <= c", "k <= x < k \\+ 1"),
        ("sum(p[B]) <= 1", r"sum\(x\[i\] for i in B\)"),
        ("P[R] >= 0", "to average"),
        ("M[pi] >= 0", "write it out"),
        ("M[turn] >= 0", "write it out"),
        ("q in Simplex(Nat)", r"sum\(p\[k\] for k in Nat\) == 1"),
        ("h in Function(Real(I), Z, Real)", r"'Z' .* Function\(Real, Real\(Z\)\)"),
        ("h in Function(Simplex(I), Real)", "state the rest as a hypothesis"),
    ],
)
def test_what_the_language_lacks_is_refused_with_what_to_write(text, words):
    with pytest.raises(verify.InputError, match=words):
        read(text, [*GIVEN, "turn in Map(S, S)"])
