"""Derivations are compared with answers worked by hand, or with sympy's own expansion at a fixed size."""

import pytest
import sympy

import verify
from verify import InputError
from verify.symbolic import ForAll, IndexSet, SumOver, collect, differentiate, solve, substitute, to_sympy
from verify.testing import assert_proved

i, j, k = sympy.symbols("i j k", integer=True)
x, y, P = map(sympy.IndexedBase, "xyP")
I = IndexSet("I")


def assert_same(derived, expected):
    assert_proved(sympy.Eq(derived, to_sympy(expected), evaluate=False))


def written_out(expression):
    return sympy.expand(expression.xreplace({I: 3}).doit())


@pytest.mark.parametrize(
    ("expression", "equation", "expected"),
    [
        (
            "sum(x[j]*y[j] for j in I)",
            "all(x[i] == sum(P[i, j] for j in I) for i in I)",
            "sum(P[j, k]*y[j] for j in I for k in I)",
        ),
        (
            "sum(x[j] for j in I)",
            "all(x[i] == y[i] - max(y[i] for i in I) for i in I)",
            "sum(y[j] for j in I) - len(I)*max(y[k] for k in I)",
        ),
        (
            "sum(x[i] for i in I)",
            "all(x[i] == y[i] + sum(y[i]**2 for i in I) for i in I)",
            "sum(y[j] for j in I) + len(I)*sum(y[k]**2 for k in I)",
        ),
        (
            "sum(P[j, i]*y[i] for i in I for j in I)",
            "all(P[i, j] == x[i]*z[j] for i in I for j in I)",
            "sum(x[j]*z[i]*y[i] for i in I for j in I)",
        ),
        (
            "sum(P[i, i] + P[i, j] for i in I for j in I)",
            "all(P[k, k] == x[k] for k in I)",
            "sum(x[i] + P[i, j] for i in I for j in I)",
        ),
    ],
    ids=["capture", "shadowed-max", "shadowed-sum", "transposed", "diagonal"],
)
def test_substitution_keeps_indices_apart(expression, equation, expected):
    assert_same(substitute(expression, equation), expected)


def test_a_substituted_equation_follows_from_the_two():
    given = [
        "all(q[s, a] == R[s, a] + g*sum(P[a, s, t]*v[t] for t in S) for s in S for a in A)",
        "all(v[s] == max(q[s, a] for a in A) for s in S)",
    ]
    closed = substitute(*given)
    assert not closed.has(sympy.IndexedBase("v"))
    assert verify.prove(closed, given).verdict == "proved"


def test_a_free_index_of_the_equation_is_not_captured():
    derived = substitute(SumOver(x[j], (j, I)), sympy.Eq(x[i], P[i, j]))
    assert written_out(derived) == P[1, j] + P[2, j] + P[3, j]


def test_an_index_outside_the_quantifier_matches_only_itself():
    equation = ForAll(sympy.Eq(P[i, j], x[j]), (j, I))
    assert substitute(P[i, k] + P[k, k], equation) == x[k] + P[k, k]


def test_idx_indices_are_kept_apart():
    m, n = sympy.symbols("m n", cls=sympy.Idx)
    derived = substitute(SumOver(x[n], (n, I)), sympy.Eq(x[m], SumOver(P[m, n], (n, I))))
    assert written_out(derived) == sum(P[a, b] for a in (1, 2, 3) for b in (1, 2, 3))


def test_a_range_may_end_at_an_outer_index_of_the_same_name():
    derived = substitute(x[2], sympy.Eq(x[k], sympy.Sum(y[k], (k, 0, k))))
    assert derived.doit() == y[0] + y[1] + y[2]


def test_a_recurrence_rewrites_only_entries_of_its_form():
    entries = x[j + 2] + x[j] + x[1] + x[0]
    assert substitute(entries, "all(x[k + 1] == y[k] for k in Nat)") == y[j + 1] + x[j] + y[0] + x[0]
    assert substitute(entries, "x[0] == 5") == entries - x[0] + 5


@pytest.mark.parametrize(
    ("equation", "message"),
    [
        ("all(x[i] <= 1 for i in I)", "array entry on its left"),
        ("c == 1", "array entry on its left"),
        ("all(x[i, j] == 1 for i in I for j in I)", "number of indices"),
        ("all(x[i] == y[j] for i in I for j in I)", "does not determine j"),
        (None, "expected text or sympy"),
    ],
)
def test_substitute_refuses(equation, message):
    with pytest.raises(InputError, match=message):
        substitute(x[k], equation)


def test_collecting_a_lagrangian_gives_the_dual():
    rest, coefficient = collect(
        "sum(P[i, j]*M[i, j] for i in I for j in J) + sum(f[i]*(a[i] - sum(P[i, j] for j in J)) for i in I)"
        " + sum(g[j]*(b[j] - sum(P[i, j] for i in I)) for j in J)",
        "P[i, j]",
    )
    assert coefficient == to_sympy("M[i, j] - f[i] - g[j]")
    assert_same(rest, "sum(a[i]*f[i] for i in I) + sum(b[j]*g[j] for j in J)")


@pytest.mark.parametrize(
    "text",
    [
        "sum(P[i, i] for i in I) + 7",
        "sum(P[j, i]*x[i]*y[j] for i in I for j in I)",
        "sum(P[i, j] for i in I for j in I for k in I)",
        "sum(x[i] for i in I)*sum(y[k]*(1 - c*(P[k, j] + 2)) for k in I for j in I)",
        "sum(x[i] for i in I)",
    ],
)
def test_the_collected_parts_add_up_to_the_whole(text):
    rest, coefficient = collect(text, P[i, j])
    assert not rest.has(P) and not coefficient.has(P)
    parts = rest + sum(coefficient.xreplace({i: a, j: b}) * P[a, b] for a in (1, 2, 3) for b in (1, 2, 3))
    assert written_out(parts) == written_out(to_sympy(text))


@pytest.mark.parametrize(
    ("expression", "entry", "message"),
    [
        ("sum(x[i]**2 for i in I)", "x[i]", "not affine"),
        ("sum(1/x[i] for i in I)", "x[i]", "not affine"),
        ("sum(abs(x[i]) for i in I)", "x[i]", "not affine"),
        ("max(x[i] for i in I)", "x[i]", "not affine"),
        ("y[i]*sum(x[i] for i in I)", "x[i]", "i is free"),
        ("sum(x[i] for i in I)", "x[i, j]", "number of indices"),
        ("sum(P[i, i] for i in I)", "P[i, i]", "distinct indices"),
        ("2*c", "c", "array entry"),
        ("sum(x[i] for i in I) <= 1", "x[i]", "not a relation"),
    ],
)
def test_collect_refuses(expression, entry, message):
    with pytest.raises(InputError, match=message):
        collect(expression, entry)


CHAIN = ["P in Simplex(S, S)", "r, v, d in Real(S)"]
PLAN = ["P, C in Real(I, J)", "a, f in Real(I)", "b, h in Real(J)", "eps > 0"]
LAGRANGIAN = {"L": "sum(P*C) - eps*entropy(P) + f @ (a - sum(P, axis=1)) + h @ (b - sum(P, axis=0))"}


@pytest.mark.parametrize(
    ("equation", "unknown", "solution"),
    [
        ("v == r + g*P @ v", "v", "v == inv(eye(S) - g*P) @ r"),
        ("v - r == g*(P @ (v + d))", "v", "v == inv(eye(S) - g*P) @ (r + g*P @ d)"),
        ("d == r + g*d @ P", "d", "d == inv(eye(S) - g*P.T) @ r"),
    ],
)
def test_a_linear_equation_is_solved_in_matrix_form(equation, unknown, solution):
    exists = f"invertible(eye(S) - g*{'P.T' if unknown == 'd' else 'P'})"
    assert_proved(solve(equation, unknown, CHAIN), [*CHAIN, exists, solution])


def test_a_solution_in_defined_arrays_follows_from_its_equation():
    mdp = ["P in Simplex(S, A, S)", "pi in Simplex(S, A)", "r, v in Real(S)"]
    let, equation = {"M[s, t]": "pi[s] @ P[s, :, t]"}, "v == r + g*M @ v"
    given = [*mdp, equation, "invertible(eye(S) - g*M)"]
    assert_proved(solve(equation, "v", mdp, let=let), given, let=let)
    named = solve(equation, "v", [*mdp, "M in Real(S, S)"])
    assert "inv(eye(S) - g*M) @ r" in assert_proved(named, given, let=let).statement
    assert_proved(sympy.Eq(substitute("r @ v", named, mdp), to_sympy("r @ v", mdp)), given, let=let)


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("P[i, j]", "C[i, j] + eps*(log(P[i, j]) + 1) - f[i] - h[j]"),
        ("f[i]", "a[i] - sum(P[i, j] for j in J)"),
    ],
)
def test_a_lagrangian_is_differentiated_entry_by_entry(variable, expected):
    assert differentiate("L", variable, PLAN, let=LAGRANGIAN) == to_sympy(expected)


def test_stationarity_gives_the_form_of_an_entropic_plan():
    slope = differentiate("L", "P[i, j]", PLAN, let=LAGRANGIAN)
    stationary = ForAll(sympy.Eq(slope, 0), (i, I), (j, IndexSet("J")))
    given = [*PLAN, "P > 0", stationary]
    proof = verify.Proof("P == exp((f[:, None] + h - C)/eps - 1)", given)
    assert proof.qed(using=[proof.have(solve(stationary, "P[i, j]")), "H4"]).verdict == "proved"


def test_substitution_reads_array_notation():
    mdp = ["P in Simplex(S, A, S)", "R, q in Real(S, A)", "v in Real(S)"]
    closed = substitute("q == R + g*P @ v", "v == max(q, axis=1)", mdp)
    assert_proved("q == R + g*P @ max(q, axis=1)", [*mdp, closed])


@pytest.mark.parametrize(
    ("derive", "source", "unknown", "message"),
    [
        (solve, "v == r + g*P @ v", "v[s]", "solve for the whole array"),
        (solve, "v == r + v*v", "v", "not a matrix times v"),
        (solve, "d == r", "v", "does not determine"),
        (solve, "v <= r", "v", "expected an equation"),
        (solve, "g**2 == 2", "g", "2 solutions"),
        (differentiate, "max(v)", "v[s]", "cannot differentiate"),
        (differentiate, "r @ inv(P) @ r", "P[s, t]", "in an inverse"),
    ],
)
def test_what_sympy_cannot_derive_is_refused(derive, source, unknown, message):
    with pytest.raises(InputError, match=message):
        derive(source, unknown, CHAIN)
