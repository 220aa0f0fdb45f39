"""Ranks, spans, fits and fixed points beside elimination in Fractions, fresh and from files of format 1."""

import json
import random
from collections import Counter
from contextlib import suppress
from fractions import Fraction as F
from pathlib import Path

import numpy as np
import pytest

import verify
from tests.campaign import damage
from tests.campaign.oracles import features as oracles
from verify import InputError, features, migration
from verify.kernel.certificate import to_json
from verify.kernel.errors import Rejected
from verify.kernel.numeric import evaluator

FOLDER = Path(__file__).parents[1] / "certificates" / "format-1"
SAVED = sorted((FOLDER / "features").glob("*.json"))
ORACLES = {
    "features.rank": oracles.rank,
    "features.binning": oracles.binning,
    "features.span": oracles.span,
    "features.fit": oracles.fit,
    "features.projection": oracles.projection,
    "features.fixed-point": oracles.fixed_point,
    "features.stability": oracles.stability,
}


def test_ranks():
    rng, seen = random.Random(0), set()
    for _ in range(40):
        rows = oracles.random_matrix(rng, rng.randint(1, 4), rng.randint(1, 4))
        X = rng.choices(rows, k=rng.randint(1, 5))
        oracles.rank({"features": X}, {}, result := features.rank(X))
        seen.add((result.rank < min(np.shape(X)), len(result.certificate.problem["at"]["basis"]) == len(X)))
    assert len(seen) == 4


def test_the_rank_of_smooth_features_is_exact():
    X = np.exp(-((np.linspace(0, 1, 24)[:, None] - np.linspace(0, 2, 22)) ** 2)).round(15)
    result = features.rank(X := np.c_[X, -X[:, 3]].astype(str).tolist())
    oracles.rank({"features": X}, {}, result)


@pytest.mark.parametrize(
    "X",
    [
        [[0, 0, 0]],
        [[0], [0]],
        [[3, 0, "1e-400", "1e400"]],
        [["1e-900", "1e900"], ["2e-900", "2e900"], [0, "1e-900"]],
        [[5e-324, 1e308], [1e308, 5e-324], [5e-324, 1e308]],
        [[1e-200, 0, 1e-200], [0, 1e200, 1e200], [1e-200, 1e200, 1]],
    ],
)
def test_degenerate_ranks(X):
    for matrix in (X, [list(column) for column in zip(*X, strict=True)]):
        oracles.rank({"features": to_json(matrix)}, {}, features.rank(matrix))


def test_no_favorite_prime_hides_a_pivot():
    n = (2**61 - 1) * (2**59 - 55) * (2**62 - 57) * (2**64 - 59) * (2**31 - 1)
    X = [[1, 1, 2], [1, 1 + n, 2 + n], [2, 2, 4]]
    assert (features.rank(X).rank, features.rank([[n]]).rank) == (2, 1)
    assert features.represents(X, [0, 1, 0]).verdict == "certified"
    assert features.represents([1, 1], [1, 1 + n]).verdict == "refuted"
    assert features.fit([[n]], [1]).weights == [F(1, n)]


def test_ranks_at_the_largest_size_stay_within_the_limit_of_work(monkeypatch):
    # A tenth of that size takes a thousandth of the work.
    monkeypatch.setattr(evaluator, "MAX_WORK", evaluator.MAX_WORK // 1000)
    rng = np.random.default_rng(0)
    B = rng.integers(0, 2, (140, 70))
    for density in (0.23, 0.5):
        assert features.rank(np.c_[B, B @ (rng.random((70, 70)) < density)]).rank == 70
    assert features.rank(np.eye(140) - np.triu(np.ones((140, 140)), 1)).rank == 140  # too steep for floats


def test_spans_and_fits():
    rng, seen = random.Random(0), Counter()
    for _ in range(20):
        X, V = oracles.random_matrix(rng, 3, rng.randint(1, 4)), oracles.random_matrix(rng, 3, 1)
        problem = {"features": X, "targets": V, "weighting": [1, *rng.choices([0, 1, 2], k=2)]}
        spanned, fitted = features.represents(X, V), features.fit(**problem)
        oracles.span(problem, {}, spanned)
        oracles.fit(problem, {}, fitted)
        seen.update([spanned.verdict, (fitted.unique_weights, fitted.unique_values)])
    assert len(seen) == 5, seen


def test_projections_and_fixed_points():
    rng, seen = random.Random(1), Counter()
    for _ in range(20):
        with suppress(InputError):  # A random policy may never end.
            td = oracles.random_td(rng)
            problem, fixed = to_json(td._problem), td.fixed_point()
            oracles.projection(problem, {}, td.projection())
            oracles.fixed_point(problem, {}, fixed)
            seen[fixed.facts.get("unique_weights"), fixed.facts.get("unique_values")] += 1
    assert seen.keys() >= {(True, True), (False, True), (False, False)}


@pytest.mark.parametrize(
    ("X", "unique"),
    [
        ([[F(1, i + j + 1) for j in range(16)] for i in range(16)], True),  # Hilbert's matrix
        ([[1, 1], [1, 1 + F(1, 10**200)]], True),
        ([[F(1, 10**400), 1], [0, 10**400]], True),
        ([[1, 1, 10**30], [1, 2, 10**50]], False),
        ([[0, 0], [0, 0]], False),
    ],
)
def test_uniqueness_is_decided_where_floats_cannot_tell(X, unique):
    size = len(X)
    assert (features.rank(X).rank == len(X[0])) == unique
    cycle = verify.MDP(np.roll(np.eye(size), 1, axis=1), np.arange(size), 0.5)
    for result in (features.fit(X, np.arange(size)), features.LinearTD(cycle, X).fixed_point()):
        assert (result.unique_weights, result.unique_values) == (unique, True)


def test_values_of_a_chain_that_all_but_never_ends():
    rare = F(1, 10**40)
    mdp = verify.MDP([[1 - rare, rare], [0, 1]], [1, 0], 1)
    assert features.LinearTD(mdp, np.eye(2)).projection().true_values == [10**40, 0]


@pytest.mark.parametrize("path", SAVED, ids=lambda path: path.stem)
def test_format_1_opens_whole(path):
    document, result = json.loads(path.read_text()), verify.replay(path)
    recorded = document["conclusion"]
    assert (result.verdict, to_json(result.facts)) == (recorded["verdict"], recorded["facts"])
    assert document["problem"].get("features_label", "") in result.statement


@pytest.mark.parametrize(
    "path", [path for path in SAVED if path.stem != "bundle"], ids=lambda path: path.stem
)
def test_no_damage_to_format_1_gives_a_false_conclusion(path):
    genuine, rng, refused = json.loads(path.read_text()), random.Random(path.stem), 0
    genuine["conclusion"]["facts"] = {}  # or nearly all damage would be refused for these alone
    for part in rng.choices(["problem", "evidence"] if genuine["evidence"] else ["problem"], k=12):
        document = genuine | {part: damage.corrupted(genuine[part], rng, genuine[part])}
        try:
            conclusion = migration.replay(document)[0].conclusion
        except (InputError, Rejected):
            refused += 1
        else:
            ORACLES[document["kind"]](document["problem"], document["evidence"], conclusion)
    assert refused
