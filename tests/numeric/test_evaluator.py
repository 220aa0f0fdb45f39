"""The array evaluator beside the kernel's exact one, on seeded terms and awkward numbers."""

import math
import random
from fractions import Fraction
from functools import cache

import numpy as np
import pytest

from verify import InputError, LimitError
from verify.kernel.errors import Rejected
from verify.kernel.numbers import endpoints
from verify.kernel.numeric import evaluator
from verify.kernel.numeric.evaluator import Evaluator
from verify.kernel.numeric.tables import Data
from verify.kernel.symbolic.atoms import enclose
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.points import Point
from verify.numeric import sparse_array
from verify.numeric.values import read_values
from verify.symbolic.inputs import Reader

GRIDS = [
    [0, 0, 0, 1, -1, 2],
    [0, 0, 0.1, 0.2, 0.3, -0.3, 0.30000000000000004],
    [0, "1/3", "-2/7", "2/3", 10**30, 1 - 10**30],
    [0, 1e308, -1e308, 5e-324, -1e-320, 1e-170, 1e170, 1],
    [0, "1e-400", "-1e400", "1e400", 2**63, 2**53 + 1],
]
DECLARED = ["A, B in Real(I, I)", "T in Real(I, I, I)", "x, y in Real(I)", "c in Real", "m in Map(I, I)"]


def index(rng, bound):
    return f"m[{rng.choice(bound)}]" if rng.random() < 0.15 else rng.choice(bound)


def loop(rng, bound, depth, body, curved):
    name = rng.choice("ijk")
    inner = [*bound, name, name]
    test = f" if {formula(rng, inner, depth - 1, curved)}" if rng.random() < 0.25 else ""
    return f"({body(rng, inner, depth - 1, curved)} for {name} in I{test})"


def term(rng, bound, depth, curved):
    if depth <= 0:
        leaves = ["A[{}, {}]", "B[{}, {}]", "T[{}, {}, {}]", "x[{}]", "y[{}]", "delta({}, {})", "A[{}, {}]"]
        leaf = rng.choice([*(leaves if bound else []), rng.choice(["c", "c", "0", "0.1", "len(I)"])])
        return leaf.format(*(index(rng, bound) for _ in range(3 * bool(bound))))
    if rng.random() < (0.3 if bound else 0.9):
        return rng.choice(["sum", "sum", "max", "min"]) + loop(rng, bound, depth, term, curved)
    shapes = ["({} + {})", "({} - {})", "({}*{})", "({}*{})", "({}/{})", "abs({})", "max({}, {})", "({})**2"]
    shapes += ["({})**3", "({})**-1", "quotient({}, {})", "min({}, {})", "({0} if {2} else {1})"]
    if curved and rng.random() < 0.5:
        shapes = [
            "exp({})",
            "log({})",
            "sqrt({})",
            "xlogy({}, {})",
            "({})**(1/3)",
            "log(sum(exp({}) for j in I))",
        ]
    parts = [term(rng, bound, depth - rng.randint(1, 2), curved) for _ in range(2)]
    return rng.choice(shapes).format(*parts, formula(rng, bound, depth - 1, curved))


def formula(rng, bound, depth, curved):
    roll = rng.random()
    if depth > 0 and roll < (0.25 if bound else 0.7):
        return rng.choice(["all", "any"]) + loop(rng, bound, depth, formula, curved)
    if depth > 0 and roll > 0.8:
        shape = rng.choice(["({} and {})", "({} or {})", "implies({}, {})", "(not {})"])
        return shape.format(*(formula(rng, bound, depth - 1, curved) for _ in range(2)))
    if bound and roll < 0.35:
        return f"({index(rng, bound)} == {index(rng, bound)})"
    left, right = term(rng, bound, depth - 1, curved), rng.choice(["0", term(rng, bound, depth - 1, curved)])
    return f"({left} {rng.choice(['<', '<=', '==', '!=', '>=', '>'])} {right})"


def arrays(rng, grid):
    """The same data as lists, and with some of its arrays sparse."""
    n = rng.randint(1, 4)
    shapes = {"A": (n, n), "B": (n, n), "T": (n, n, n), "x": (n,), "y": (n,)}
    lists = {"I": n, "c": rng.choice(grid), "m": rng.choices(range(n), k=n)}
    mixed = dict(lists)
    for name, shape in shapes.items():
        entries = rng.choices([*grid, *[0] * rng.choice([0, 5, 50])], k=int(np.prod(shape)))
        array = np.array(entries, dtype=object).reshape(shape)
        lists[name] = mixed[name] = array.tolist()
        if rng.random() < 0.7:
            stored = np.nonzero((array != 0) | (rng.random() < 0.1))
            mixed[name] = sparse_array(shape, stored, array[stored].tolist())
    return lists, mixed


def compare(seed):
    """Returns whether both evaluators had something to say."""
    rng = random.Random(seed)
    curved, is_formula = seed % 4 == 0, rng.random() < 0.4
    text = formula(rng, [], 4, curved) if is_formula else f"{term(rng, [], rng.randint(2, 4), curved)} == 0"
    try:
        statement = Reader().statement(text, DECLARED, None)[0]
    except InputError:
        return False
    signature, (lists, mixed) = statement.signature(), arrays(rng, rng.choice(GRIDS[: 2 if curved else 5]))
    point, data = Point(signature, lists), Data(signature, read_values(signature, mixed))
    subject = statement.goal if is_formula else statement.goal[1]
    try:
        truth = (point.truth if is_formula else point.value)(subject, {})
    except (Rejected, LimitError):
        return False
    if is_formula:
        found = Evaluator(data).truth(unfolded(subject), {})
        assert found.low.item() <= truth <= found.high.item(), text
        assert curved or found.low == found.high, text
        return True
    rough, fine = (Evaluator(data, level).value(unfolded(subject), {}).interval() for level in (0, 1))
    if truth.constant is None:
        if not (ball := enclose(truth, 256)).is_finite() or abs(ball) > 1e300:
            return False
        low, high = endpoints(ball)
    else:
        low = high = Fraction(int(truth.constant.p), int(truth.constant.q))
    assert all(ends[0] <= high and low <= ends[1] for ends in (rough, fine) if ends), text
    assert curved or fine == (low, high), text
    return True


@pytest.mark.parametrize(("block", "few"), [(3, 0), (evaluator.BLOCK, 0), (5, 8), (7, evaluator.FEW)])
@pytest.mark.parametrize(
    "first", range(0, 200, 40)
)  # The mutation campaign skips a test that takes a second.
def test_it_agrees_with_exact_evaluation(first, block, few, monkeypatch):
    """With no loops written out, with the inner ones, and with all."""
    monkeypatch.setattr(evaluator, "BLOCK", block)
    monkeypatch.setattr(evaluator, "FEW", few)
    monkeypatch.setattr(evaluator, "_MANY", 2)
    with np.errstate(all="ignore"):
        assert sum(compare(block * 1000 + seed) for seed in range(first, first + 40)) > 20


@pytest.mark.parametrize(
    "body",
    [
        *("x[i] - y[i]", "abs(x[i] - y[i]) + x[i]", "x[i]*y[i] + x[i]", "(1 + x[i])*y[i]", "(x[i] + 1)**2"),
        *("y[i]**2 + x[i]", "x[i]**0 + x[i]", "y[i]/(1 + x[i]**2)", "max(x[i], y[i])", "max(x[i], -1)"),
        *("(1 if x[i] < 0 else 2)", "(1 if x[i] <= 0 else 2)", "(y[i] if x[i] == 0 else 2)"),
        *("(1 if x[i] >= 0 and y[i] > 1 else 2)", "(1 if x[i] > 0 or y[i] > 1 else 2)"),
        *("(1 if x[i] > 0 and y[i] > 1 else 2)", "(1 if x[i] >= 0 or y[i] > 1 else 2)"),
        *("(1 if not x[i] > 0 else y[i])", "(1 if implies(x[i] >= 0, y[i] > 1) else 2)"),
        *("x[i] + -y[i]", "x[i] + abs(y[i])", "y[i]/2 + x[i]", "x[i]**1 + 1", "(y[i] if x[i] != 0 else 2)"),
        *("(y[i] if x[i] > 0 else 2)", "(2 if x[i] > 0 else y[i])", "(2 if x[i] < 1 else y[i])"),
        *("(y[i] if x[i] < 1 else 2)", "(y[i] if x[i] > -1 else 2)", "(x[i] if y[i] > 2 else 0)"),
        *("x[i] + sum(y[i] for j in I)", "x[i] + sum(x[i]*y[i] for i in I)"),
    ],
)
def test_a_sparse_loop_skips_only_positions_that_are_alike(body, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    x, y = [0, 3, 0, 0, -2, 0], [1, 2, 3, 5, 7, 11]
    names = {"x": x, "y": y, "I": range(6), "implies": lambda a, b: b or not a}
    total = eval(f"sum({body} for i in I)", names | {"x": list(map(Fraction, x))})
    at = {"I": 6, "x": sparse_array((6,), [[1, 4]], [3, -2]), "y": y}
    assert decide(f"sum({body} for i in I) == {Fraction(total)}", ["x, y in Real(I)"], **at) is True


@cache
def parsed(text, given):
    statement = Reader().statement(text, given, None)[0]
    return statement, statement.signature()


def decide(text, given=(), **at):
    statement, signature = parsed(text, given if isinstance(given, str) else tuple(given))
    with np.errstate(all="ignore"):
        found = Evaluator(Data(signature, read_values(signature, at))).truth(unfolded(statement.goal), {})
    return found.low.item() if found.low == found.high else None


@pytest.mark.parametrize(
    "x", [[0.5, 1.5, 2], [2**62, 2**62, 2**62], [1] * 99 + [-(2**53) - 1], [10**15 - 1] * 10_000]
)
def test_a_long_exact_sum_rounds_no_entry(x, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    assert decide("sum(x) == c", ["x in Real(I)"], I=len(x), x=x, c=sum(map(Fraction, x))) is True


@pytest.mark.parametrize(
    "grid", [*GRIDS[1:3], [f"1/{2**k - 1}" for k in range(900, 906)]], ids=["floats", "fractions", "unlike"]
)
@pytest.mark.parametrize("text", ["A @ B == C", "all(B[:, j] @ A[i] == C[i, j] for j in J for i in I)"])
def test_an_exact_product_of_dense_matrices(text, grid, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    rng, given = random.Random(0), ["A in Real(I, K)", "B in Real(K, J)", "C in Real(I, J)"]
    A, B = ([rng.choices(grid, k=n) for _ in range(m)] for m, n in ((3, 5), (5, 4)))
    C = np.matmul(*(np.array([[Fraction(str(x)) for x in row] for row in M]) for M in (A, B)))
    assert decide(text, given, A=A, B=B, C=C.tolist())
    C[2, 1] += Fraction(1, 10**400)
    assert decide(text, given, A=A, B=B, C=C.tolist()) is False


@pytest.mark.parametrize("grid", GRIDS)
def test_a_product_of_dense_matrices_is_enclosed_in_floats(grid, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    rng, given = random.Random(0), ["A in Real(I, K)", "B in Real(K, J)", "C in Real(I, J)"]
    for _ in range(6):
        A, B = ([rng.choices(grid, k=n) for _ in range(m)] for m, n in ((3, 4), (4, 2)))
        C = np.matmul(*(np.array([[Fraction(str(x)) for x in row] for row in M]) for M in (A, B)))
        for relation in "<>":  # Floats that miss an entry would find one of these true.
            text = f"any(A[i] @ B[:, j] {relation} C[i, j] for i in I for j in J)"
            assert decide(text, given, A=A, B=B, C=C.tolist()) is False


@pytest.mark.parametrize("grid", GRIDS)
def test_the_factors_of_a_product_may_be_terms(grid, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    rng, given = random.Random(0), ["A, B, C in Real(I, I)"]
    A, B = ([rng.choices(grid, k=3) for _ in range(3)] for _ in range(2))
    a, b = (np.array([[Fraction(str(x)) for x in row] for row in M]) for M in (A, B))
    C, product = (a - b) @ (b + a @ b / 3), "((A - B) @ (B + A @ B/3))"
    assert decide(f"C == {product}", given, A=A, B=B, C=C.tolist())
    for relation in "<>":
        text = f"any({product}[i, j] {relation} C[i, j] for i in I for j in I)"
        assert decide(text, given, A=A, B=B, C=C.tolist()) is False


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(A @ sqrt(A + 1))**2 < 8", None),
        ("A @ (1/B) >= 0", None),
        ("A @ sqrt(A + 1) == C", False),
        ("A @ sqrt(A + 1) > C - 1/10**30", True),
    ],
)
def test_a_product_keeps_the_doubt_of_its_factors(text, expected, monkeypatch):
    """1/0 is undefined, and C has the 40 first digits of twice the root of 2."""
    monkeypatch.setattr(evaluator, "FEW", 0)
    C = [[Fraction(math.isqrt(8 * 10**80), 10**40)] * 2] * 2
    assert decide(text, ["A, B, C in Real(I, I)"], A=[[1, 1], [1, 1]], B=[[1, 0], [1, 1]], C=C) is expected


@pytest.mark.parametrize("off", [0, 1])
def test_a_factor_in_both_outer_indices_is_no_matrix(off, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    A, B = np.random.default_rng(0).integers(1, 9, size=(2, 3, 3))
    text = "all(sum(max(A[i, k], A[j, k])*B[k, j] for k in I) == C[i, j] for i in I for j in I)"
    C = (np.maximum(A[:, None], A) * B.T).sum(axis=2) + off * np.eye(3)
    assert decide(text, ["A, B, C in Real(I, I)"], A=A, B=B, C=C) is not bool(off)


VECTORS = "x, y in Real(I)"
ONE_ENTRY = sparse_array((3,), [[1]], [-5])


@pytest.mark.parametrize(
    ("text", "x", "y", "expected"),
    [
        ("sum(x) == sum(y)", [0.1, 0.2], [0.3, 0], True),
        ("sum(x) > sum(y)", [1e16, 1, -1e16], [0.5, 0, 0], True),
        ("sum(x) < sum(y)", [1e308, 1e308, -1e308, -1e308], [1, 0, 0, 0], True),
        ("x @ y > 0", [1e-200], [1e-200], True),
        ("x @ y <= 0", [1e-200], [1e-200], False),
        ("x @ y > 0", np.array([2**62, 2**62]), np.array([2, 2]), True),
        ("x + y > 0", np.array([100], dtype=np.int8), np.array([100], dtype=np.int8), True),
        ("x == y", [2**53 + 1], [2**53], False),
        ("x == y", np.array([0.1], dtype=np.float32), [0.1], True),
        ("max(x) == 0 and min(y) == -5", ONE_ENTRY, ONE_ENTRY, True),
        ("sum(exp(x)) > 2 and sum(exp(y)) < 2.01", ONE_ENTRY, ONE_ENTRY, True),
        ("x < 0 or y < 0", ONE_ENTRY, ONE_ENTRY, False),
        ("x/y >= 0", [1, 1], [1, 0], None),
        ("not any(log(x) > y)", [1, -1], [5, 5], None),
        ("all(x[i]/y[i] > 0 for i in I if y[i] != 0)", [1, 1], [1, 0], True),
        ("max(x[i] for i in I if y[i] > 0) < 9", [1, 1], [0, 0], None),
        ("max(x[i] for i in I if y[i] > 0) == -3", [-3, 1], [1, 0], True),
        ("min(x[i] for i in I if y[i] > 0) == 4", [-3, 4, 9], [0, 1, 1], True),
        (
            "max(x[i] + x[j] for i in I if y[i] > 0 for j in I if y[j] < 2) == 1",
            [-3, 4, 9],
            [1, 0, -1],
            False,
        ),
        ("sum(xlogy(x, x)) > sum(y)", [0, 5e-324], [0, -1e-300], True),
        ("logsumexp(x) < max(y)", [1e6, -1e9], [1000000.0000000001, 0], True),
        ("exp(x) > y", [-800], [0], True),
        ("exp(x) > y", [800], ["1e347"], True),
        ("exp(x) < y", [1e9], ["1e4000"], None),
        ("log(x) < y", [2], ["0.69314718055994530941723212145817656807550013436026"], True),
        ("log(x) < y", [2], ["0.69314718055994530941723212145817656807550013436025"], False),
        ("sum(xlogy(x, x)) < sum(y)", [0, 0.5, 1], [0, -0.34657, 0], True),
        ("sum(xlogy(x, x)) < sum(y)", [0, 0.5, 1], [0, -0.34658, 0], False),
        ("sum(xlogy(x, x)) < sum(y)", ["1/3", "1/2", 0], [0, -0.71277, 0], True),
        ("sum(xlogy(x, x)) < sum(y)", [0, "-1e-400"], [1, 1], None),
        ("x*y + x*x > 0", [5e-324], [0], True),
        ("exp(sum(x)) < sum(y)", [1e16, 2, -1e16], [7.3, 0, 0], False),
        ("exp(sum(x)) < sum(y)", [1e7, 1e-9, -1e7], [1.0000000009, 0, 0], False),
        ("abs(x) >= 0 and abs(x) >= y", [-1], [2], False),
        ("KL(x, y) == 0", [1, 0], [1, 0], True),
        ("norm(x, 2) == sum(y)", [3, 4], [5, 0], True),
    ],
)
def test_awkward_numbers(text, x, y, expected, monkeypatch):
    assert decide(text, VECTORS, x=x, y=y) is expected
    monkeypatch.setattr(evaluator, "FEW", 0)
    assert decide(text, VECTORS, x=x, y=y) is expected


@pytest.mark.parametrize("top", [7, 2**49, 10**15 - 1, 2**62, 0.5])
def test_exact_sums_of_a_sparse_array_and_a_multiple_of_a_dense_one(top, monkeypatch):
    """Whole entries are added as machine integers, unless that could overflow."""
    monkeypatch.setattr(evaluator, "BLOCK", 15_000)
    rng, shape = np.random.default_rng(0), (2, 10_000)
    N = rng.choice(np.array([top, top - 1], dtype=object), shape) * [[1], [-1]]
    at = {"N": N.tolist(), "L": sparse_array(shape, [[0, 1], [5, 7]], ["1/3", "2/7"]), "c": "1/10"}
    X = np.vectorize(Fraction, otypes=[object])(N) / 10
    X[[0, 1], [5, 7]] += [Fraction(1, 3), Fraction(2, 7)]
    for axis, over in enumerate("JI"):
        text, given = f"sum(L + c*N, axis={axis}) == w", ["L, N in Real(I, J)", f"w in Real({over})"]
        *others, last = X.sum(axis)
        assert decide(text, given, **at, w=[*others, last]) is True
        assert decide(text, given, **at, w=[*others, last + Fraction(1, 10**30)]) is False


def test_constructed_sets_and_step_counts():
    at = {"z": [1, 2, 3, 4, 5, 6], "w": [10, 20], "B": [True, False], "n": 3}
    given = ["z in Real(I*J)", "w in Real(I)", "B in Subset(I)", "n in Nat"]
    assert decide("sum(z[i, j] for i in B for j in J) == 2*n", given, **at)
    assert decide("sum((-w)**n) == -9000", given, **at)
    assert decide("sum(w[i]*z[i, j] for i, j in I*J) == 360", given, **at)


@pytest.mark.parametrize("few", [0, evaluator.FEW])
def test_parts_of_a_product_and_pieces_of_a_union(few, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", few)
    at = {"x": [1, 10], "y": [4, 9, 16], "z": [1, 2, 3, 4, 5, 6], "w": [1, 2, 3, 4, 5]}
    given = ["x in Real(I)", "y in Real(J)", "z in Real(I*J)", "w in Real(I + J)"]
    total = np.outer(at["x"], at["y"]).ravel() @ at["z"]
    assert decide(f"sum(x[u[0]]*y[u[1]]*z[u] for u in I*J) == {total}", given, **at)
    assert decide("sum(w[i]*x[i] for i in I) == 1*1 + 2*10", given, **at)
    assert decide("sum(w[j]*y[j]**(1/2) for j in J) == 3*2 + 4*3 + 5*4", given, **at)


def test_sparse_loops_skip_what_is_not_stored():
    """Each of these has 10**10 entries, if written out."""
    n = 100_000
    ring = np.roll(np.arange(n), 1)
    at = {"P": sparse_array((n, n), [np.arange(n), ring], np.ones(n)), "x": np.arange(n), "m": ring}
    given = ["P in Real(I, I)", "x in Real(I)", "m in Map(I, I)"]
    assert decide("all((x @ P)[j] == sum(x[i] for i in I if m[i] == j) for j in I)", given, **at)
    assert decide("(eye(I) - P) @ (P @ x) < len(I) and max(P, axis=0) == 1", given, **at)
    with pytest.raises(LimitError, match="operations"):
        decide("all(P[i, j] <= x[i] + x[j] + 1 for i in I for j in I)", given, **at)


def test_two_constants_that_round_to_one_float_differ(monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    assert decide("x >= 0 and 0.1 >= 0.10000000000000000001", ["x in Real"], x=1) is False


def test_a_sparse_array_lists_no_entry_twice():
    twice = {"shape": [3], "positions": [[1, 1]], "entries": [5, -5]}
    signature = Reader().statement("x >= 0", ["x in Real(I)"], None)[0].signature()
    with pytest.raises(InputError, match="each entry once"):
        Data(signature, {"I": 3, "x": twice})
