"""The scans of a Bellman backup, against plain Fractions."""

import math
import random
from fractions import Fraction as F
from functools import cache
from itertools import accumulate

import numpy as np
import pytest

from verify.kernel.errors import InputError
from verify.kernel.numeric import backups
from verify.kernel.numeric.evaluator import Axis, Evaluator
from verify.kernel.numeric.tables import Data
from verify.kernel.rows import Rows, frozen, reduced
from verify.kernel.symbolic.notions import unfolded
from verify.symbolic.inputs import Reader

DECLARED = ["P in Real(C, S)", "R, y in Real(C)", "x in Real(S)", "m in Map(C, S)", "g in Real"]
STAGED = [*DECLARED, "X in Real(T, S)", "after in Map(T, T)", "pick in Map(S, C)"]
POOLS = {
    "plain": [0.1, -0.3, 1, 2.5, F(1, 3), 0],
    "positive": [0.1, 0.7, F(2, 7), 3],
    "negative": [-0.1, -0.7, F(-2, 7), -3],
    "ties": [1, 1 + 2**-52, 1 - 2**-53, 1 + F(1, 10**30), -1],
    "canceling": [F(10**11, 3), F(10**11, 7), -F(10**12, 21), 1e-9],
    "overflow": [1.7e308, -1.7e308, 10**400, -(10**400), 1],
    "underflow": [5e-324, -1e-320, F(1, 10**400), 1e-300, 0],
    "apart": [1e300, 1e-300, -1e-320, 0],
}
WEIGHTS = [[0.1, 0.2, 0.7], [1, F(1, 3), F(1, 10**400)], [1e-200, 1e-320], [1e200, 10**400, 1], [1]]


@cache
def parsed(text):
    statement = Reader().statement(text, STAGED if "X" in text else DECLARED, {})[0]
    return statement.signature(), unfolded(statement.goal)


def value(x):
    return F(str(x)) if isinstance(x, float) else F(x)


def sample(rng, pool):
    """The data, and its means in Fractions. Rows may repeat a column, and may all have one length."""
    n, same = rng.randint(1, 5), rng.random() < 0.5
    m = [s for s in range(n) for _ in range(2 if same else rng.randint(1, 3))]
    weights = rng.choice([*WEIGHTS, [rng.random() for _ in range(60)]])
    rows = [
        [(rng.randrange(n), rng.choice(weights)) for _ in range(3 if same else rng.randint(1, 12))] for _ in m
    ]
    columns, entries = zip(*(entry for row in rows for entry in row), strict=True)
    P = {"offsets": [0, *accumulate(map(len, rows))], "columns": list(columns), "weights": list(entries)}
    at = {"S": n, "C": len(m), "P": P, "m": m, "x": rng.choices(pool, k=n), "R": rng.choices(pool, k=len(m))}

    def means(x):
        return [sum(value(w) * x[t] for t, w in row) / sum(value(w) for _, w in row) for row in rows]

    return at | {"g": rng.choice([0.9, F(1, 3), 0, -2, 1e-320, 1e300])}, means


def assert_encloses(text, at, truth, rng):
    """In floats and exactly, at every index in order and at some in any order."""
    signature, (_, index, _, (_, term, _)) = parsed(text)
    for level in (0, 1):
        for places in (range(len(truth)), rng.choices(range(len(truth)), k=4)):
            with np.errstate(all="ignore"):
                evaluator = Evaluator(Data(signature, at), level)
                found = evaluator.value(term, {index: Axis(np.array(places), len(truth))})
            for low, high, place in zip(found.low.tolist(), found.high.tolist(), places, strict=True):
                if level:
                    assert (
                        low == high
                        and F(int(low.numerator), int(low.denominator)) / found.scale == truth[place]
                    )
                else:
                    assert math.isnan(low) or low <= truth[place]
                    assert math.isnan(high) or truth[place] <= high


@pytest.mark.parametrize("pool", POOLS)
def test_each_scan_encloses_the_exact_value(pool, monkeypatch):
    rng = random.Random(pool)
    for _ in range(30):
        monkeypatch.setattr(backups, "_BLOCK", rng.choice([2, 7, 2**15]))
        monkeypatch.setattr(backups, "_FEW_TOTALS", rng.choice([1, 32]))
        at, means = sample(rng, POOLS[pool])
        x, R, g = list(map(value, at["x"])), list(map(value, at["R"])), value(at["g"])
        assert_encloses("all(P[c] @ x == 0 for c in C)", at, means(x), rng)
        assert_encloses("all(g*(P[c] @ x) == 0 for c in C)", at, [g * y for y in means(x)], rng)
        own = [means([y - r for y in x])[c] for c, r in enumerate(R)]
        assert_encloses("all(P[c] @ (x - R[c]) == 0 for c in C)", at, own, rng)
        for best in (max, min):
            for text, q in (
                ("R[c] + g*(P[c] @ x)", [r + g * y for r, y in zip(R, means(x), strict=True)]),
                ("R[c]", R),
            ):
                truth = [
                    best(y for y, state in zip(q, at["m"], strict=True) if state == s) for s in range(len(x))
                ]
                assert_encloses(
                    f"all({best.__name__}({text} for c in C if m[c] == s) == 0 for s in S)", at, truth, rng
                )


@pytest.mark.parametrize("pool", POOLS)
def test_a_backup_by_stages_encloses_the_exact_value(pool, monkeypatch):
    rng = random.Random(pool)
    for _ in range(12):
        monkeypatch.setattr(backups, "_BLOCK", rng.choice([2, 100]))
        at, means = sample(rng, POOLS[pool])
        n, m, choices = at["S"], at["m"], range(at["C"])
        at |= {
            "T": 3,
            "X": [rng.choices(POOLS[pool], k=n) for _ in range(3)],
            "pick": rng.choices(choices, k=n),
        }
        at |= {"after": rng.choices(range(3), k=3), "y": rng.choices([at["g"], 0, 1], k=len(m))}
        for paid, rewards in (("R[{0}] + ", at["R"]), ("", [0] * len(m))):
            backup = paid + "y[{0}]*(P[{0}] @ X[after[t]])"
            later = (means(list(map(value, at["X"][t]))) for t in at["after"])
            q = [[value(rewards[c]) + value(at["y"][c]) * row[c] for c in choices] for row in later]
            truths = {backup.format("pick[s]"): [[row[c] for c in at["pick"]] for row in q]}
            for best in (max, min):
                text = f"{best.__name__}({backup.format('c')} for c in C if m[c] == s)"
                truths[text] = [[best(row[c] for c in choices if m[c] == s) for s in range(n)] for row in q]
            for text, truth in truths.items():
                signature, (_, t, _, (_, s, _, (_, term, _))) = parsed(
                    f"all({text} == 0 for t in T for s in S)"
                )
                evaluator = Evaluator(Data(signature, at))
                for stages in ([0, 1, 2], [2], [1, 0]):
                    with np.errstate(all="ignore"):
                        found = evaluator.value(term, {t: Axis(np.c_[stages], 3), s: Axis(np.arange(n), n)})
                    exact = np.array(truth)[stages]
                    for low, high, x in np.broadcast(
                        found.low.astype(object), found.high.astype(object), exact
                    ):
                        assert not (low > x or x > high)


@pytest.mark.parametrize(
    "backup",
    ["R[pick[s]] + g*(P[c] @ x)", "y[pick[s]]*(P[c] @ x)", "g*(P[pick[s]] @ x)", "g*(P[c] @ X[m[c]])"],
)
def test_a_term_that_only_looks_like_a_backup(backup):
    text = f"all(max({backup} for c in C if m[c] == s) == 0 for s in S)"
    statement = Reader().statement(text, [*DECLARED, "X in Real(S, S)", "pick in Map(S, C)"], {})[0]
    _, s, _, (_, term, _) = unfolded(statement.goal)
    P = {"offsets": [0, 1, 2, 3], "columns": [0, 1, 0], "weights": [1, 1, 1]}
    at = {"S": 2, "C": 3, "P": P, "m": [0, 0, 1], "pick": [2, 1], "X": [[1, 2], [3, 4]], "x": [1, 2], "g": 1}
    data = Data(statement.signature(), at | {"R": [1, 2, 4], "y": [3, 5, 7]})
    near, exact = (Evaluator(data, level).value(term, {s: Axis(np.arange(2), 2)}) for level in (0, 1))
    assert np.allclose(near.low, exact.low.astype(float) / exact.scale)


def holds(text, **changes):
    P = {"offsets": [0, 3, 4, 5], "columns": [0, 1, 0, 1, 0], "weights": [0.1, 0.1, 0.1, 7, 1]}
    at = {"S": 2, "C": 3, "P": P, "m": [0, 0, 1], "x": [0, 1], "R": [0, 0, 0], "g": 0.5} | changes
    signature, formula = parsed(text)
    with np.errstate(all="ignore"):
        found = Evaluator(Data(signature, at)).truth(formula, {})
    return True if found.low.all() else None if found.high.all() else False


def test_ties_and_near_ties_are_decided():
    hair = F(1, 10**40)
    assert [holds("P @ x <= y", y=[F(1, 3) + h, 1, 0]) for h in (hair, 0, -hair)] == [True, True, False]
    best = "all(min(R[c] + g*(P[c] @ x) for c in C if m[c] == s) <= 1/6 for s in S)"
    assert [holds(best, R=[h, 0, 0]) for h in (-hair, 0, hair)] == [True, True, False]


def test_rows_are_probabilities_and_nothing_more():
    assert holds("P in Simplex(C, S)")
    for text in (
        "P >= 1",
        "P >= 0.5",
        "all(P[c, s] >= R[c] for c in C for s in S)",
        "P > 0",
        "sum(P, axis=0) == 1",
        "sum(P, axis=1) == 2",
    ):
        with pytest.raises(InputError, match="can only weigh a mean"):
            holds(text)


def test_groups_in_any_order_and_empty_ones():
    text = "all(max(R[c] for c in C if m[c] == s) == x[s] for s in S)"
    assert holds(text, m=[1, 0, 1], R=[1, 0, -1]) and holds(text, m=[0, 1, 1], R=[0, -1, 1])
    assert holds(text, m=[0, 0, 0]) is holds(text, m=[1, 1, 1], R=[1, 1, 1]) is None


def test_an_undefined_entry_leaves_its_mean_and_its_group_open():
    assert (
        holds("P @ (1/x) <= 9") is holds("all(max(1/R[c] for c in C if m[c] == s) <= 9 for s in S)") is None
    )


@pytest.mark.parametrize("bad", [math.inf, -math.inf, math.nan])
def test_infinities_and_nan_are_refused(bad):
    P = {"offsets": [0, 1, 2, 3], "columns": [0, 0, 0], "weights": [1, bad, 1]}
    for changes in ({"x": [0, bad]}, {"R": [bad, 0, 0]}, {"g": bad}, {"P": P}):
        with pytest.raises(InputError, match="finite"):
            holds("all(max(R[c] + g*(P[c] @ x) for c in C if m[c] == s) <= 9 for s in S)", **changes)


@pytest.mark.parametrize("change", ["best", "offsets", "rewards", "g", "x"])
def test_a_scan_is_reused_only_for_the_same_numbers(change):
    fields = {"offsets": [0, 1, 2, 3], "columns": [0, 1, 0], "weights": [1, 1, 1]}
    rows, rewards, x = Rows(fields, "P", 2), frozen(np.array([0.0, 1, 2])), np.ones(2)
    scan = backups.Backup(rows, rewards, np.array([0.5]), np.maximum, np.array([0, 2, 3]))
    assert scan.once(x)[0].tolist() == [1.5, 2.5]
    if change in ("best", "rewards"):
        scan = scan._replace(**{change: np.minimum if change == "best" else frozen(-rewards)})
    else:
        (x if change == "x" else getattr(scan, change))[0 if change == "g" else 1] -= 1
    assert [1.5, 2.5] != scan.once(x)[0].tolist() == scan.of(x)[0].tolist()


def test_runs_of_unequal_lengths_with_the_first_as_their_mean():
    assert reduced(np.add, np.arange(6.0), np.array([0, 2, 3, 6])).tolist() == [1, 2, 12]
