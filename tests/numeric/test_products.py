"""Products of sparse matrices, beside numpy's products of Fractions."""

import random
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

from tests.numeric.test_evaluator import GRIDS, decide
from verify import LimitError
from verify.kernel.numeric import evaluator
from verify.kernel.numeric.evaluator import Evaluator
from verify.numeric import sparse_array

AXES = {"A": "IK", "D": "IK", "B": "KJ", "F": "JK", "G": "JJ", "H": "KK", "w": "K", "C": "IJ", "E": "IJ"}
PRODUCTS = [
    "A @ B",
    "A @ F.T",
    "(F @ A.T).T",
    "(A - D) @ (B + F.T)",
    "A @ B - 2*(D @ B)",
    "A @ B @ G",
    "A @ (B @ G)",
    "A @ (H @ H.T) @ B",
    "A @ (eye(K) - H) @ B",
    "(A @ B)*(D @ B)",
    "abs(A @ B)",
    "(A + 1) @ B",
    "A @ (B + 1)",
]
ENTRIES = [
    "sum(A[i, k]*w[k]*B[k, j] for k in K)",
    "sum(A[i, k]*B[k, j] + D[i, k] for k in K)",
    "sum(A[i, k]*B[k, j] + F[j, k] for k in K)",
    "sum(A[i, k]*B[k, j] + 1 for k in K)",
    "sum(max(A[i, k], B[k, j]) for k in K)",
    "sum(A[i, k]*B[k, j] for k in K if D[i, k] == 0)",
    "sum(B[k, j] for k in K if A[i, k] > 0)",
    "sum(B[k, j] for k in K if A[i, k] >= 0)",
    "sum(A[i, k]*H[k, k]*B[k, j] for k in K)",
    "sum(sum(A[i, k]*B[k, j] for k in K) for i in I)",
    "sum(sum(A[i, k]*B[k, j] for k in K) for j in J)",
    "sum(A[i, k]*sum(H[k, i]*B[i, j] for i in K) for k in K)",
    "sum(sum(A[i, j]*H[j, k] for j in K)*B[k, j] for k in K)",
    "sum(A[i, k]*sum(F[j, k] for k in K) for k in K)",
    "sum(A[i, k]*B[k, j] + (A @ F.T)[i, j] for k in K)",
    "sum(A[i, k]*(B[k, j] + 1) for k in K)",
    "sum(A[i, k]*B[k, j] + E[i, j] for k in K)",
    "sum(sum(A[i, k]*E[i, j] for k in K) + sum(A[i, k]*B[k, j] for k in K) for k in K)",
    "sum(sum(A[i, k]*G[m, j] for k in K) for m in J)",
    "max(A[i, k]*B[k, j] for k in K)",
]


def drawn(rng, grid, shape):
    """Fractions. Some rows are empty, and some columns full."""
    odds = np.maximum.outer(
        *(rng.choices([0, 0.2, 0.4, 1], [4, 4, 2, 1], k=n) for n in (shape[0], shape[-1]))
    )
    odds = odds if len(shape) == 2 else odds[0]
    entries = [Fraction(str(rng.choice(grid))) * (rng.random() < p) for p in odds.flat]
    return np.array(entries, dtype=object).reshape(shape)


def stored(rng, array):
    """With some explicit zeros, and as floats where those are the entries."""
    places = np.nonzero((array != 0) | np.reshape(rng.choices([0, 1], [9, 1], k=array.size), array.shape))
    are_floats = all(abs(x) < 1.5e308 and Fraction(str(float(x))) == x for x in array.flat)
    return sparse_array(array.shape, places, array[places].astype(float if are_floats else object).tolist())


def compare(text, seed):
    rng = random.Random(f"{text} {seed}")
    sizes, grid = {name: rng.choice([1, 3, 5, 6, 7]) for name in "IJK"}, rng.choice(GRIDS)
    arrays = {name: drawn(rng, grid, [sizes[x] for x in axes]) for name, axes in AXES.items()}
    names = arrays | {x: range(n) for x, n in sizes.items()} | {"eye": lambda x: np.eye(len(x), dtype=int)}
    listed = text if text in PRODUCTS else f"[[{text} for j in J] for i in I]"
    true = np.array(eval(listed, names), dtype=object)
    used = [name for name in AXES if name in f"{text} A B C"]
    given = [f"{name} in Real({', '.join(AXES[name])})" for name in used]
    at = {x: stored(rng, arrays[x]) if rng.random() < 0.9 else arrays[x].tolist() for x in used}

    dropped, nudged = true.copy(), true.copy()
    dropped.flat[rng.choice([*np.flatnonzero(true), 0][: max(1, np.count_nonzero(true))])] = 0
    nudged.flat[rng.randrange(true.size)] += Fraction(rng.choice([-1, 1]), 10**900)
    entry = f"({text})[i, j]" if text in PRODUCTS else text
    for C in (true, dropped, nudged):
        relation = "<=" if C is nudged else "=="
        found = decide(
            f"all({entry} {relation} C[i, j] for i in I for j in J)", given, **at | {"C": stored(rng, C)}
        )
        assert found == eval(f"true {relation} C").all(), (text, seed)
    assert decide(f"sum(sum({entry} for j in J) for i in I) == t", given, **at, t=true.sum())
    assert decide(f"sum(sum({entry} + 1 for i in I) for j in J) == t", given, **at, t=(true + 1).sum())


@pytest.mark.parametrize("text", PRODUCTS + ENTRIES)
def test_a_product_skips_only_zeros(text, monkeypatch):
    monkeypatch.setattr(evaluator, "FEW", 0)
    for seed, (block, most) in enumerate([(50, 10**7), (1000, 10**7), (1000, 2)]):
        monkeypatch.setattr(evaluator, "BLOCK", block)
        monkeypatch.setattr(evaluator, "MAX_SIZE", most)
        compare(text, seed)


def chain(n):
    """Each state leads to the next and to the first, so one column is full."""
    return sparse.csr_array(
        ([1, 2] * n, np.ravel([(0, (i + 1) % n) for i in range(n)]), range(0, 2 * n + 1, 2))
    )


def test_a_product_costs_what_its_entries_do(monkeypatch):
    monkeypatch.setattr(evaluator, "MAX_WORK", 20_000_000)  # less than the number of pairs
    A, given = chain(5000), ["A, C in Real(I, I)"]
    assert decide("A @ A == C", given, A=A, C=A @ A) is True
    assert decide("A @ A <= C", given, A=A, C=sparse.triu(A @ A)) is False


@pytest.mark.parametrize("text", ["A @ A.T >= 0", "all((A @ A)[i, j] >= x[j] for i in I for j in I)"])
def test_a_loop_past_the_limit_is_refused_before_the_work_is_done(text, monkeypatch):
    """It has fewer pairs than the limit has operations."""
    monkeypatch.setattr(evaluator, "BLOCK", 1000)
    monkeypatch.setattr(evaluator, "MAX_WORK", 200_000_000)
    spent, charge = [], Evaluator._charge
    monkeypatch.setattr(Evaluator, "_charge", lambda *x, **k: (spent.append(x[0]._work[0]), charge(*x, **k)))
    with pytest.raises(LimitError, match="operations"):
        decide(text, ["A in Real(I, I)", "x in Real(I)"], A=chain(8000), x=-np.ones(8000))
    assert spent[-1] < evaluator.MAX_WORK / 20
