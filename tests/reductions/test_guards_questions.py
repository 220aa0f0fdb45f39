"""The edges of each kind of question: what is malformed, what is past a limit, and how size is counted."""

from fractions import Fraction

import pytest

from verify.kernel.certificate import Certificate
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.reduction import answers, boolean, constrained, zero_variance
from verify.kernel.reduction.boolean import Satisfiable, Solvable
from verify.kernel.reduction.constrained import Feasible
from verify.kernel.reduction.question import bits
from verify.kernel.reduction.rup import check_refutation
from verify.kernel.reduction.zero_variance import ZeroVariance
from verify.kernel.variance.model import Episodic

# One state, whose two actions pay 0 and 1.
PICK = [[[(1, 0, 0)], [(1, 0, 1)]]]
TOSS = Episodic([[[("1/2", 0, 0), ("1/2", 0, 1)]]], 1)
LONG = 2**300


def decided(question, **evidence):
    return Certificate("reduction.decision", {"question": question}, evidence).conclusion.facts


@pytest.mark.parametrize("witness", [[0], [3], [0, 1], [1, 3], [-1]])
def test_a_witness_makes_only_the_choices_of_its_question(witness):
    question = Satisfiable(2, [], None)
    assert decided(question, witness=[1, 2])["assignment"] == [1, 2]
    with pytest.raises(Rejected, match="no such choice"):
        decided(question, witness=witness)


def test_a_false_clause_is_named_counting_from_1():
    assert Satisfiable(1, [[1], [-1]], None).fault({1}) == "clause 2 is false"


@pytest.mark.parametrize(
    ("steps", "reason"),
    [([([0], [0, 1]), ([], [0, 1])], "list of literals"), ([([], [0, 1, 2])], "no earlier clause")],
)
def test_a_malformed_step_is_rejected_even_where_the_clauses_conflict(steps, reason):
    with pytest.raises(Rejected, match=reason):
        check_refutation([[1], [-1]], steps)


def test_a_formula_takes_no_cuts():
    with pytest.raises(Rejected, match="no cuts"):
        decided(Satisfiable(1, [[1]], None), cuts=[[0]], steps=[([], [1])])


@pytest.mark.parametrize(
    ("cut", "reason"),
    [([-1, 2], "no constraint"), ([1, 2], "no constraint"), *(([0, 2, x], "no choice") for x in (-1, 0, 3))],
)
def test_a_cut_names_a_constraint_and_choices(cut, reason):
    question = Feasible(Episodic(PICK, 1), [([(0, 1, 1)], 0)])
    assert question.cut([0, 2]) == [-2]
    with pytest.raises(Rejected, match=reason):
        question.cut(cut)


def test_two_returns_are_no_witness_of_zero_variance():
    assert "can be 0 or 1" in ZeroVariance(TOSS, "markov", False, None).fault([])


def test_the_variance_of_a_witness_is_computed_a_second_way():
    with pytest.raises(Rejected, match="variance is not 0"):
        ZeroVariance(TOSS, "markov", False, None).facts([])


@pytest.mark.parametrize(("horizon", "witness", "total"), [(0, [], 0), (1, [2], 1)])
def test_a_certain_return_must_reach_the_mean(horizon, witness, total):
    model = Episodic(PICK, horizon)
    assert decided(ZeroVariance(model, "markov", False, total), witness=witness)["mean"] == total
    with pytest.raises(Rejected, match=f"the mean is {total}"):
        decided(ZeroVariance(model, "markov", False, total + 1), witness=witness)


@pytest.mark.parametrize(
    ("shape", "fields", "reason"),
    [
        (Satisfiable, (1, [], 0), "the width"),
        (Feasible, (TOSS, [([(1, 0, 1)], 0)]), "a cost's state"),
        (Feasible, (TOSS, [([(0, 1, 1)], 0)]), "a cost's action"),
        (ZeroVariance, (TOSS, "stationary", False, None), "policies must be"),
        (ZeroVariance, (TOSS, "markov", "no", None), "true or false"),
    ],
)
def test_a_malformed_field_is_bad_input(shape, fields, reason):
    with pytest.raises(InputError, match=reason):
        shape(*fields)


def test_a_number_counts_as_its_bits():
    numbers = (0, 1, -1, 2, 255, Fraction(1, 2), Fraction(-5, 8))
    assert list(map(bits, numbers)) == [1, 1, 1, 2, 8, 2, 6]


# TOSS has horizon 1, one state, two probabilities of 2 bits and two rewards of 1 bit.
@pytest.mark.parametrize(
    ("question", "size"),
    [
        (Satisfiable(3, [[1, -2], [3]], None), 1 + 3 + 2 + 3),
        (Solvable(2, [([(1, 5), (2, -1)], 2, 8)]), 1 + 2 + (3 + 1) + (2 + 4)),
        (ZeroVariance(TOSS, "markov", False, None), 8),
        (ZeroVariance(TOSS, "markov", False, LONG), 8 + 301),
        (ZeroVariance(Episodic(TOSS.actions, 1, discount=Fraction(1, LONG)), "markov", False, None), 8 + 301),
        (Feasible(TOSS, [([(0, 0, 4)], 3)]), 8 + 3 + 2),
    ],
)
def test_sizes_are_as_the_manual_defines_them(question, size):
    assert question.size == size


def no_other_witness():
    answers.check_no_other(Satisfiable(2, [[1], [2]], None), [{1, 2}] * 3, {"steps": [([], [0, 1, 2])]})


def partial_sums(weight):
    """x + y = 1, scaled: x gives two clauses and two sums, and y forbids one way on from each."""
    return Solvable(2, [([(1, weight), (2, weight)], weight, weight)]).clauses()


def reachable_totals(reward):
    """One total at time 0 and two at time 1, each with two transitions."""
    return ZeroVariance(Episodic([[[(1, 0, 0)], [(1, 0, reward)]]], 2), "markov", False, None).clauses()


@pytest.mark.parametrize(
    ("module", "limit", "work", "needed"),
    [
        (boolean, "MAX_VARIABLES", lambda: Satisfiable(5, [], None), 5),
        (answers, "MAX_ENCODING", no_other_witness, 3 * 2),
        (boolean, "MAX_ENCODING", lambda: partial_sums(1), 4),
        (boolean, "MAX_ENCODING", lambda: partial_sums(LONG**2), 2 + 2 * 2),
        (constrained, "MAX_ENCODING", lambda: Feasible(Episodic(PICK, 3), []).clauses(), 2 + 2),
        (zero_variance, "MAX_ENCODING", lambda: reachable_totals(1), 2 + 2 + 2),
        (zero_variance, "MAX_ENCODING", lambda: reachable_totals(LONG), 2 + 2 + 2 * 2),
    ],
)
def test_a_limit_allows_exactly_what_it_says(monkeypatch, module, limit, work, needed):
    monkeypatch.setattr(module, limit, needed)
    work()
    monkeypatch.setattr(module, limit, needed - 1)
    with pytest.raises((LimitError, Rejected), match="past the limit"):
        work()
