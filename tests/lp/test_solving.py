"""Solving, against enumeration of vertices and against the definitions of the certificates."""

import copy
import itertools
import random
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import sparse
from scipy.optimize import Bounds, linprog

import verify
from verify import LP, InputError
from verify.kernel.certificate import replay
from verify.kernel.errors import Rejected
from verify.lp import search


def solution(rows):
    """Gauss-Jordan elimination on a square system, or None if it is singular."""
    rows = [list(map(Fraction, row)) for row in rows]
    for j in range(len(rows)):
        pivot = next((i for i in range(j, len(rows)) if rows[i][j]), None)
        if pivot is None:
            return None
        rows[j], rows[pivot] = rows[pivot], rows[j]
        rows[j] = top = [x / rows[j][j] for x in rows[j]]
        rows = [
            row if row is top else [x - row[j] * y for x, y in zip(row, top, strict=True)] for row in rows
        ]
    return [row[-1] for row in rows]


def inequalities(data):
    """Rows [a, b] that say a @ x <= b."""
    rows = [[*a, b] for a, b in zip(data["A_ub"], data["b_ub"], strict=True)]
    for a, b in zip(data["A_eq"], data["b_eq"], strict=True):
        rows += [[*a, b], [-x for x in (*a, b)]]
    for unit, (low, high) in zip(np.eye(len(data["c"]), dtype=int).tolist(), data["bounds"], strict=True):
        rows += [[-x for x in (*unit, low)]] if low is not None else []
        rows += [[*unit, high]] if high is not None else []
    return rows


def dot(a, x):
    return sum(p * q for p, q in zip(a, x, strict=False))


def brute_force(data, sign):
    """The best vertex in a box so large that only an unbounded program gains from its size."""
    n = len(data["c"])
    box = [[side * (i == j) for j in range(n)] + [10**200] for i in range(n) for side in (1, -1)]
    rows = inequalities(data) + box
    points = filter(None, map(solution, itertools.combinations(rows, n)))
    costs = [sign * dot(data["c"], x) for x in points if all(dot(row, x) <= row[-1] for row in rows)]
    return "infeasible" if not costs else "unbounded" if min(costs) < -(10**100) else sign * min(costs)


def random_program(rng):
    """Small whole numbers give ties, and the nudges break them by less than floats can see."""
    n, nudge = rng.choice([1, 2, 2, 2, 3]), rng.choice([0, Fraction(1, 10**11), Fraction(1, 10**20)])

    def numbers(count):
        return [rng.randint(-2, 2) + nudge * rng.randint(-1, 1) for _ in range(count)]

    caps, equations = rng.randint(0, 3), rng.choice([0, 0, 1])
    bounds = [(0, None), (0, None), (None, None), (-1, 2), (None, 1), (1, 1)]
    return {
        "c": numbers(n),
        "A_ub": [numbers(n) for _ in range(caps)],
        "b_ub": numbers(caps),
        "A_eq": [numbers(n) for _ in range(equations)],
        "b_eq": numbers(equations),
        "bounds": [rng.choice(bounds) for _ in range(n)],
    }


@pytest.mark.parametrize("with_floats", [True, False])
def test_against_every_vertex(with_floats, monkeypatch):
    if not with_floats:
        monkeypatch.setattr(search._Highs, "statuses", lambda self: [])
    rng, seen = random.Random(with_floats), set()
    for _ in range(40):
        data, sign = random_program(rng), rng.choice([1, -1])
        result, truth = LP(**data, maximize=sign < 0).solve(), brute_force(data, sign)
        seen.add(truth if isinstance(truth, str) else "optimal")
        if truth == "infeasible":
            assert (result.verdict, result.feasible) == ("refuted", False), data
            continue
        assert all(dot(row, result.x) <= row[-1] for row in inequalities(data)), data
        if truth == "unbounded":
            assert (result.verdict, result.feasible, result.bounded) == ("refuted", True, False), data
            assert sign * dot(data["c"], result.ray) < 0
            assert all(dot(row, result.ray) <= 0 for row in inequalities(data))
        else:
            assert result.verdict == "certified" and result.value == truth == dot(data["c"], result.x), data
            assert truth == dot(result.dual, data["b_ub"] + data["b_eq"]) + dot(
                result.reduced_costs, result.x
            )
    assert len(seen) == 3


@pytest.mark.parametrize("density", [0.1, 1])
def test_the_point_and_the_dual_are_those_of_linprog(density):
    rng = np.random.default_rng(0)
    A = rng.random((40, 50)) * (rng.random((40, 50)) < density)
    b = A @ rng.random(50)
    data = (rng.normal(size=50), sparse.csr_array(A[:30]), b[:30] + 1, A[30:], b[30:], (0, 5))
    ours, theirs = LP(*data).solve(), linprog(*data)
    assert np.allclose(np.array(ours.x, float), theirs.x)
    assert np.allclose(np.array(ours.dual, float), [*theirs.ineqlin.marginals, *theirs.eqlin.marginals])
    assert np.allclose(np.array(ours.reduced_costs, float), theirs.lower.marginals + theirs.upper.marginals)


def test_a_system_that_floats_cannot_solve():
    hilbert = [[Fraction(1, i + j + 1) for j in range(14)] for i in range(14)]
    result = LP([1] * 14, A_eq=hilbert, b_eq=[1] * 14, bounds=(None, None)).solve()
    assert result.value == sum(sympy.Matrix(hilbert).inv()) == 14**2


def test_entries_with_unrelated_denominators():
    shares = [Fraction(1, 10**15 + i) for i in range(200)]
    assert LP([-1] * 200, [shares], [1]).solve().value == -(10**15 + 199)


def test_numbers_past_the_range_of_floats():
    assert LP(["-1e-400"], [["1e-500"]], ["1e400"]).solve().value == -(10**500)
    assert LP([-1], bounds=(0, "1e25")).solve().value == -(10**25)


@pytest.mark.parametrize("far", [1e20, 1e30])
def test_a_bound_that_solvers_take_as_infinite_decides_nothing(far):
    for data in ({"bounds": (0, far)}, {"A_ub": [[1]], "b_ub": [far]}):
        lp = LP([-1], **data)
        assert linprog([-1], **data).status == 3  # unbounded
        assert lp.solve().verdict == lp.check([far]).verdict == "unknown"
        assert "infinite" in lp.solve().notes[0] and float(lp.solve(reconcile=False).value) == -far
    assert LP([1], [[-1]], [-2 * far], bounds=(0, far)).solve().verdict == "unknown"
    assert LP([1, -1], [[-1, 1]], [-1], bounds=(-far, far)).solve().value == 1
    assert LP([1], [[1]], [-1], bounds=(0, far)).solve().feasible is False
    assert LP([-2, -1], bounds=[(0, far), (0, None)]).solve().bounded is False


@pytest.mark.parametrize(
    ("bounds", "value"),
    [
        ((0, None), 0),
        (None, 0),
        ([], 0),
        ((-1, 4), -3),
        ([(-1, np.inf)], -3),
        ([(1, None), ("1/3", 2)], Fraction(5, 3)),
        (np.array([[1, np.nan], [2, np.inf]]), 5),
        (Bounds(2, 3), 6),
        ([pd.Series([1, 2]), pd.Series([2, 3])], 5),
        (pd.DataFrame({"lb": [1, 2], "most": [3, 4]}), 5),
        (Bounds([1, 2], [3, 4]), 5),
    ],
)
def test_bounds_as_linprog_takes_them(bounds, value):
    assert LP([1, 2], bounds=bounds).solve().value == value


def test_programs_with_nothing_to_pivot_on():
    assert LP([0], bounds=(None, None), constant="1/7").solve().value == Fraction(1, 7)
    assert LP([1], bounds=(None, None)).solve().ray == [-1]
    assert LP([1], [[0]], [-1]).solve().conflict == {"the upper bound of A_ub[0]": 1}
    assert set(LP([1], bounds=(2, 1)).solve().conflict) == {
        "the lower bound of x[0]",
        "the upper bound of x[0]",
    }


def test_repeated_sparse_entries_add_up_exactly():
    A = sparse.coo_array(([0.1, 0.2], ([0, 0], [0, 0])), shape=(1, 1))
    assert LP([1], A_eq=A, b_eq=[0.3]).solve().x == [1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"c": []}, "c is empty"),
        ({"c": [[1, 2], [3, 4]]}, "c must be a vector"),
        ({"c": [np.nan, 1]}, r"c\[0\] must be finite"),
        ({"A_ub": [[1, 2]]}, "b_ub has 0 entries"),
        ({"b_eq": [1]}, "A_eq has 0 row"),
        ({"A_ub": [1, 2], "b_ub": [1]}, "2 dimensions"),
        ({"A_ub": 3, "b_ub": [1]}, "2 dimensions"),
        ({"A_ub": [[1, 2, 3]], "b_ub": [1]}, "3 column"),
        ({"bounds": [(0, 1)] * 3}, "one for each of the 2"),
        ({"bounds": 1}, "one pair"),
        ({"bounds": {0: (2, 3), 1: (2, 3)}}, "one pair"),
        ({"bounds": np.ma.masked_equal([0, 9], 9)}, "one pair"),
        ({"bounds": [(np.zeros(2), np.ones(2))] * 2}, "must be a number"),
        ({"bounds": (0, pd.NA)}, "must be a number"),
        ({"bounds": (np.inf, None)}, "finite"),
        ({"integrality": [0, 1]}, "integer variables"),
        ({"maximize": "no"}, "true or false"),
    ],
)
def test_bad_arrays(arguments, message):
    with pytest.raises(InputError, match=message):
        LP(**{"c": [1, 2]} | arguments)


def test_a_search_out_of_time_is_unknown():
    result = LP([1, 2], A_eq=[[1, 1]], b_eq=[1]).solve(seconds=1e-9)
    assert (result.verdict, result.value) == ("unknown", None)


PROGRAMS = {
    "optimal": LP([-1, -1], [[3, 1], [1, 3]], [1, 1]),
    "infeasible": LP([1, 1], [[1, 1]], [-1]),
    "unbounded": LP([-1, 0], [[1, -1]], [1]),
}


@pytest.mark.parametrize(
    ("name", "array"),
    [("optimal", "x"), ("optimal", "y"), ("optimal", "h"), ("infeasible", "y"), ("unbounded", "d")],
)
def test_certificates_replay_and_damaged_ones_do_not(name, array, tmp_path):
    result = PROGRAMS[name].solve()
    result.save(tmp_path / "c.json")
    assert verify.replay(tmp_path / "c.json").verdict == result.verdict
    damaged = copy.deepcopy(result.certificate.document())
    damaged["problem"]["at"][array][-1] = "-5"
    with pytest.raises(Rejected):
        replay(damaged)


def test_a_sense_of_zero_makes_no_point_optimal():
    damaged = LP([1], bounds=(2, 3)).solve().certificate.document()
    damaged["problem"]["at"] |= {"sense": "0", "x": ["3"], "y": ["0", "0"], "value": "3"}
    damaged["conclusion"]["facts"] = {}
    with pytest.raises(Rejected, match="sense == 1"):
        replay(damaged)


def test_slight_gains_beside_slight_misses_need_no_exact_pivots(monkeypatch):
    """Two variables share a unit, and one gains 1e-20 more. A third has two limits that differ by as much."""
    reports, slight = [], Fraction(1, 10**20)
    monkeypatch.setattr(search.Clock, "tick", lambda self, status: reports.append(status))
    shifts = [slight, -slight] * 5
    c = [x for shift in shifts for x in (1, 1 + shift, 1)]
    A_ub = np.kron(np.eye(10), [[1, 1, 0], [0, 0, 1]])
    b_ub = [x for shift in shifts for x in (1, 1 + shift)]
    result = LP(c, A_ub, b_ub, bounds=[(0, None), (0, None), (0, 1)] * 10, maximize=True).solve()
    assert result.value == sum(max(1, 1 + shift) + min(1, 1 + shift) for shift in shifts)
    assert reports and not any("pivots" in status for status in reports)
