"""The limits on exact algebra, and the guards of the TD checks."""

from fractions import Fraction as F

import pytest
from flint import arb, fmpq, fmpq_mat, fmpq_poly

from tests.mdp.forged import model, rows
from verify.features import represents
from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.features import matrices, stability, td


def problem(successors, features, weighting, discount, terminal=()):
    """A chain of sure moves that each pay 1."""
    return {
        "model": model(*([(1, successor)] for successor in successors)),
        "policy": [rows(*range(len(successors)))],
        "features": [[x] for x in features],
        "weighting": weighting,
        "discount": discount,
        "terminal": terminal,
    }


@pytest.mark.parametrize(
    ("states", "features", "bits"),
    [
        (1, 1, 300_000),
        (1000, 1, 10**8 // 1000),
        (1000, 2, 10**8 // 2000),
        (1000, 1000, 10**11 // (2 * 10**9)),
    ],
)
def test_the_most_bits_in_a_linear_system(states, features, bits):
    def factors(total):
        """Entries that have this many bits in all, once each factor is over a common denominator."""
        yield [[fmpq(2 ** (total - 1))]]
        yield [[fmpq(1, 2 ** (total - 1))]]
        yield [[fmpq(2**9), fmpq(1, 2**9)], [fmpq(2 ** (total - 20))]]

    for fitting, excessive in zip(factors(bits), factors(bits + 1), strict=True):
        matrices.afford(states, features, *fitting)
        with pytest.raises(LimitError):
            matrices.afford(states, features, *excessive)


def test_a_tall_matrix_is_charged_for_its_columns_only():
    tall = {"features": [[2**3000]] * 200, "targets": [[1]] * 200}
    assert Certificate("features.rank", tall, {}).conclusion.facts["rank"] == 1
    assert represents(**tall).verdict == "certified"


def test_the_most_entries(monkeypatch):
    monkeypatch.setattr(matrices, "MAX_ENTRIES", 2)
    assert matrices.matrix([[1, 2]], "X").ncols() == 2
    with pytest.raises(LimitError):
        matrices.matrix([[1, 2, 3]], "X")


def test_the_most_bits_in_evidence(monkeypatch):
    monkeypatch.setattr(matrices, "MAX_SOLUTION_BITS", 3)
    assert matrices.given({"w": [1, 7]}, "w", 2).entries() == [1, 7]
    with pytest.raises(Rejected, match="limit"):
        matrices.given({"w": [1, 8]}, "w", 2)


def test_the_most_states(monkeypatch):
    monkeypatch.setattr(td, "MAX_STATES", 1)
    assert td.Chain(problem([0], [1], [1], 0)).size == 1
    with pytest.raises(LimitError):
        td.Chain(problem([0, 0], [1, 1], [1, 1], 0))


def test_the_most_work_on_eigenvalues(monkeypatch):
    monkeypatch.setattr(stability, "MAX_SPECTRUM_WORK", 2**4 * 3)
    assert stability.characteristic(fmpq_mat([[7, 0], [0, 1]])) == fmpq_poly([7, -8, 1])
    with pytest.raises(LimitError):
        stability.characteristic(fmpq_mat([[8, 0], [0, 1]]))


def test_a_weighting_of_zeros_is_refused():
    with pytest.raises(InputError, match="not all 0"):
        matrices.distribution([0, 0], "weighting", 2)


@pytest.mark.parametrize(
    ("chain", "contraction", "step"),
    [
        (problem([1, 0], [1, 2], [1, 1], "1/2"), F(1, 4), F(2, 5)),
        (problem([1, 0], [1, 2], [4, 1], "1/2"), 1, F(5, 8)),
        (problem([1, 0], [1, 2], [8, 1], "1/2"), 2, 0),
        (problem([1, 0], [1, 2], [1, 1], 1), 1, 0),  # it never ends
        (problem([1, 1], [2, 0], [1, 0], 1, [1]), 0, F(1, 4)),
        (problem([0], [0], [1], 0), 0, 0),
    ],
)
def test_the_step_that_needs_no_eigenvalues(chain, contraction, step):
    update = td.Update(chain)
    assert (update.contraction, stability.safe_step(update)) == tuple(
        map(matrices.rational, (contraction, step))
    )


@pytest.mark.parametrize(
    ("coefficients", "answer"),
    [
        ([1, 2, 2, 1], True),  # (x + 1)(x^2 + x + 1)
        ([1, 1, 1, 1], False),  # (x + 1)(x^2 + 1)
        ([1, 1, 1, 6], False),  # (x + 2)(x^2 - x + 3)
        ([1, arb(0, 0.5)], None),
    ],
)
def test_rouths_array(coefficients, answer):
    assert stability._routh([arb(c) for c in coefficients]) is answer
