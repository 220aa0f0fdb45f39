from collections import Counter
from fractions import Fraction as F

import gymnasium
import numpy as np
import pytest
import sympy

import verify
from tests.features.helpers import (
    baird,
    gridworld,
    random_chain,
    random_walk,
    student,
    survives_a_file,
    with_system,
)
from verify import InputError, LimitError
from verify.features import CoarseCoding, LinearTD, OneHot, TileCoding, fit, rank, represents


def test_one_hot_features_give_the_textbook_values():
    assert LinearTD(random_walk(), OneHot(7)).fixed_point().values == [F(k % 6, 6) for k in range(7)]
    assert LinearTD(random_walk(), OneHot(7)).weighting == [F(k, 9) for k in (0, 1, 2, 3, 2, 1, 0)]
    result = LinearTD(student(), np.eye(5), "uniform").projection()
    assert (result.values, result.error) == ([F(k, 13) for k in (-30, -17, 35, 96, 0)], 0)
    assert LinearTD(gridworld(), OneHot(16), "uniform", "uniform").fixed_point().values[:4] == [
        0,
        -14,
        -20,
        -22,
    ]


def test_baird_diverges_off_policy_and_converges_on_policy():
    mdp, X = baird()
    result = LinearTD(mdp, X, [1] * 7, "uniform").stability()
    A, w = X.T @ (X - 0.99 * X[6]) / 7, np.array(result.start, dtype=float)
    assert result.verdict == "refuted"
    assert abs(X @ np.linalg.matrix_power(np.eye(8) - 0.01 * A, 5000) @ w).max() > 1e4
    assert LinearTD(mdp, X, [1] * 7).stability().verdict == "certified"
    assert LinearTD(mdp, X, [1] * 7, "uniform").fixed_point().error_bound is None


@pytest.mark.parametrize(
    ("discount", "verdict"), [("0.49", "certified"), ("1/2", "certified"), ("0.51", "refuted")]
)
def test_features_one_then_two(discount, verdict):
    mdp = verify.MDP([[0, 1], [0, 1]], [0, 0], discount)
    assert LinearTD(mdp, [1, 2], weighting=[1, 0], terminal=[]).stability().verdict == verdict
    assert LinearTD(mdp, [1, 2], weighting=[1, 0], terminal=[1]).stability().step == F(19, 10)


TINY = F(1, 10**60)
SYSTEMS = {
    "rotation": ([[0, 1], [-1, 0]], None, "not positive"),
    "rotation, barely damped": ([[TINY, 1], [-1, 0]], None, None),
    "rotation, barely driven": ([[-TINY, 1], [-1, 0]], None, "not positive"),
    "irrational frequencies": (
        [[0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [-1, 0, -3, 0]],
        None,
        "not positive",
    ),
    "rotation beside a decay": ([[0, 1, 0], [-2, 0, 0], [1, 1, 1]], None, "not positive"),
    "nilpotent": ([[0, 1], [0, 0]], None, "Jordan"),
    "a decaying Jordan block": ([[1, 5], [0, 1]], None, None),
    "singular and consistent": ([[1, 1], [1, 1]], [2, 2], None),
    "singular and inconsistent": ([[1, 1], [1, 1]], [2, 1], "no fixed point"),
    "zero": ([[0]], None, None),
    "zero with a reward": ([[0]], [1], "no fixed point"),
    "stable from ones": ([[0, 1], [1, 0]], None, "not positive"),
    "scales far apart": ([[10**400, 0], [0, TINY]], [1, 1], None),
    "a multiple of the search's prime": ([[2**61 - 1, 0], [0, 1]], [1, 1], None),
}


@pytest.mark.parametrize("name", SYSTEMS)
def test_borderline_systems(name):
    A, b, cause = SYSTEMS[name]
    td = with_system(A, b)
    result = td.stability()
    assert result.verdict == ("refuted" if cause else "certified")
    assert cause is None or cause in " ".join(result.explanation)
    assert td.fixed_point().verdict == ("refuted" if cause == "no fixed point" else "certified")
    assert survives_a_file(result)
    assert survives_a_file(td.fixed_point())


def test_the_longest_step_is_exact():
    # The eigenvalues are (1 +- i) / 2, so steps below 2 converge and the step 2 only rotates.
    td = with_system([[1, 1], [-1, 1]])
    assert [td.stability(step).verdict for step in (2 - TINY, 2, 2 + TINY)] == [
        "certified",
        "refuted",
        "refuted",
    ]
    assert "too long" in td.stability(2).explanation[0]


def random_problem(seed):
    rng = np.random.default_rng(seed)
    size, width = rng.integers(2, 6), rng.integers(1, 4)
    P, r = random_chain(rng, size), rng.integers(-2, 3, size).tolist()
    X, d = (
        rng.choice([-1, 0, 1, 1, 2, 9], (size, width)).tolist(),
        (rng.integers(0, 2, size) + np.eye(size, dtype=int)[0]).tolist(),
    )
    return P, r, F(int(rng.choice([0, 5, 9, 9])), 10), X, d


def test_random_problems_agree_with_sympy_and_with_iteration():
    seen = Counter()
    for seed in range(120):
        P, r, discount, X, d = random_problem(seed)
        td = LinearTD(verify.MDP(P, r, discount), X, weighting=d, terminal=[])
        X, D = sympy.Matrix(X), sympy.diag(*d) / sum(d)
        K = sympy.eye(len(d)) - discount * sympy.Matrix(P)
        A, b, v = X.T * D * K * X, X.T * D * sympy.Matrix(r), K.solve(sympy.Matrix(r))
        best = (X.T * D * X).pinv() * X.T * D * v
        if seed < 30:
            projection = td.projection()
            assert (projection.weights, projection.true_values) == (list(best), list(v))
        fixed, stability = td.fixed_point(), td.stability()
        assert (fixed.verdict == "certified") == (A.row_join(b).rank() == A.rank())
        if fixed.verdict == "certified":
            miss = v - X * sympy.Matrix(fixed.weights)
            assert fixed.error == (miss.T * D * miss)[0]
            assert fixed.unique_values == all((X * u).is_zero_matrix for u in A.nullspace())
        # 2**30 updates at once, as a power of the affine map.
        step = float(stability.step) if stability.verdict == "certified" else 1e-3
        affine = np.eye(A.rows + 1)
        affine[:-1] += step * np.array((-A).row_join(b), dtype=float)
        with np.errstate(all="ignore"):
            limit = np.linalg.matrix_power(affine, 2**30)
        if stability.verdict == "certified":
            assert limit[:-1, -1] == pytest.approx(np.array(fixed.weights, dtype=float), abs=1e-4, rel=1e-4)
            assert limit @ affine == pytest.approx(limit, abs=1e-6)
        else:
            with np.errstate(all="ignore"):
                assert not abs(limit @ np.array([*stability.start, 1], dtype=float)).max() < 1e3
        seen[stability.verdict, A.rank() == A.rows] += 1
    assert len(seen) == 4, seen


@pytest.mark.parametrize("seed", range(15))
def test_on_policy_td_is_stable_and_within_the_classical_bound(seed):
    rng = np.random.default_rng(seed)
    P = (np.array(random_chain(rng, 6)) + np.roll(np.eye(6, dtype=int), 1, axis=1)) / 2
    td = LinearTD(verify.MDP(P.tolist(), rng.integers(-3, 4, 6), 0.9), rng.normal(size=(6, 3)).round(2))
    result = td.fixed_point()
    assert list(np.array(td.weighting) @ P) == td.weighting
    assert result.best_error <= result.error <= result.error_bound == result.best_error / F(19, 100)
    assert td.stability().verdict == td.stability("1/1000").verdict == "certified"


def test_many_dependent_tiles_on_a_gymnasium_model():
    mdp = verify.MDP.from_gymnasium(gymnasium.make("FrozenLake-v1"), 0.9)
    td = LinearTD(mdp, TileCoding([0, 0], [4, 4], 3, 8), "uniform", states=list(np.ndindex(4, 4)))
    result, stability = td.fixed_point(), td.stability()
    assert result.true_values == mdp.evaluate(np.full((16, 4), 0.25)).values
    assert not result.unique_weights
    assert "TileCoding" in result.statement
    assert "rescaled" in result.notes[0]
    assert stability.step == F(12, 100)
    assert survives_a_file(result)
    assert survives_a_file(stability)


def test_terminal_states_end_the_return():
    mdp = verify.MDP(np.roll(np.eye(3), 1, axis=1), [1, 2, 4], 1)
    assert LinearTD(mdp, np.eye(3), terminal=2).projection().true_values == [3, 2, 0]
    until = verify.MDP(np.roll(np.eye(3), 1, axis=1), [1, 2, 4], until=[2])
    assert LinearTD(until, np.eye(3)).projection().true_values == [3, 2, 0]
    # Without an end there are no values, and the constant direction drifts.
    assert LinearTD(mdp, np.eye(3)).stability().verdict == "refuted"
    with pytest.raises(InputError, match="must end"):
        LinearTD(mdp, np.eye(3)).projection()


def test_later_changes_to_the_arrays_change_nothing():
    X, d = np.array([[1.0], [2.0]]), np.array([1.0, 0.0])
    td = LinearTD(verify.MDP([[0, 1], [0, 1]], [0, 0], 0.9), X, weighting=d, terminal=[])
    X[1], d[1] = 0, 9
    assert td.stability().verdict == "refuted"
    assert survives_a_file(td.stability())


def test_ranks_spans_and_fits():
    fields = [CoarseCoding(range(5), radius) for radius in (0.5, 1.5, 2.5)]
    assert [rank(field, range(5)).rank for field in fields] == [5, 4, 5]
    assert represents(fields[2], fields[1], range(5)).verdict == "certified"
    relation = np.array(represents(fields[1], fields[2], range(5)).relation)
    assert not (relation @ fields[1](range(5))).any()
    assert (relation @ fields[2](range(5))).any()
    assert rank([[1, 1], [1, "1.0000000000000000000001"]]).rank == 2
    assert fit(lambda s: [1, s], lambda s: s * s, [-1, 0, 1]).error == F(2, 9)
    assert fit([[1, 1], [1, 1], [0, 5]], [1, 4, 9], weighting=[2, 1, 0]).weights == [1, 1]


FORK = verify.MDP([[0, 0.5, 0.5], [0, 1, 0], [0, 0, 1]], [0, 1, 1], 0.9)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: LinearTD(student(), np.eye(5)), "policy is missing"),
        (lambda: LinearTD(student(), np.eye(4), "uniform"), "needs 5"),
        (lambda: LinearTD(np.eye(2), np.eye(2)), "verify.MDP"),
        (lambda: LinearTD(random_walk(), np.eye(7), weighting=[-1, 1, 1, 1, 1, 1, 1]), "nonnegative"),
        (lambda: LinearTD(random_walk(), np.eye(7), weighting=[1, 0, 0, 0, 0, 0, 0]), "outside the terminal"),
        (lambda: LinearTD(random_walk(), np.eye(7), weighting="even"), "weighting must be"),
        (lambda: LinearTD(random_walk(), np.eye(7), start=0), "start in a terminal"),
        (lambda: LinearTD(random_walk(), np.eye(7)).stability(0), "positive"),
        (lambda: LinearTD(verify.MDP([[0, 1], [0, 1]], [1, 0], 0.9), [1, 2]), r"terminal=\[1\]"),
        (lambda: LinearTD(verify.MDP([[1]], [1], horizon=3), [1]), "horizon"),
        (lambda: LinearTD(FORK, np.eye(3)), "separate places"),
        (lambda: rank(OneHot(3)), "give the states"),
        (lambda: rank([[]]), "nonempty"),
        (lambda: fit([1, 2], [[1, 2], [3, 4]]), "one number for each"),
    ],
)
def test_bad_questions_are_refused(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_work_past_the_limit_is_refused():
    with pytest.raises(LimitError, match="limit"):
        rank(np.diag([F(1, 10**4000 + k) for k in range(30)]))
    with pytest.raises(LimitError, match="limit"):
        with_system(np.eye(30, k=1, dtype=int).tolist()).stability("1e-5000")
