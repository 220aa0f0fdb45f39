"""The edges of the kernel's readers, bundles and replay."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq, fmpz

from verify.kernel.arrays import ROUNDING, ROUNDING_FLOAT32, Numbers, float_of, indices
from verify.kernel.certificate import Certificate, replay, to_json
from verify.kernel.errors import InputError, LimitError, Rejected
from verify.kernel.numbers import MAX_DIGITS, Tolerance, brief, capped, endpoints, exact, integer


@pytest.mark.parametrize(
    ("top", "bottom"), [(np.int64(2**40), 3), (3, np.int64(2**40)), (np.int64(2**40), np.int64(3))]
)
def test_a_fraction_of_numpy_integers_does_not_wrap_around(top, bottom):
    square = Fraction(int(top) ** 2, int(bottom) ** 2)
    for number in (exact(Fraction(top, bottom)), Numbers.read([Fraction(top, bottom)], "x")[0]):
        assert number * number == square


def test_flint_numbers_are_read():
    assert [exact(fmpz(-3)), exact(fmpq(2, 6))] == [-3, Fraction(1, 3)]


def test_a_number_at_a_limit_is_read():
    assert exact("0" * (MAX_DIGITS - 1) + "7") == 7
    assert exact("/".join(["0" * (MAX_DIGITS - 1) + "7"] * 2)) == 1
    assert exact("1e5000") == 1 / exact("1e-5000") == 10**5000
    assert exact("1e" + "0" * 19 + "2") == 100
    assert capped(5, "n", 1, 5) == 5


@pytest.mark.parametrize(
    "read",
    [
        lambda: exact("1e-5001"),
        lambda: capped(6, "n", 1, 5),
        lambda: endpoints(arb.nan()),
        lambda: endpoints(arb(2) ** (4 * MAX_DIGITS + 1)),
        lambda: endpoints(arb(2) ** -(4 * MAX_DIGITS + 1)),
        lambda: endpoints(arb(1, arb(2) ** -(5 * MAX_DIGITS))),
    ],
)
def test_a_number_past_a_limit_is_refused(read):
    with pytest.raises(LimitError):
        read()


def test_the_ends_of_a_ball():
    low, high = endpoints(arb(3, 0.5))
    assert 2.49 < low <= 2.5 and 3.5 <= high < 3.51
    assert endpoints(arb(2) ** (4 * MAX_DIGITS)) == (1 << 4 * MAX_DIGITS,) * 2


def test_whole_numbers_start_at_zero_and_a_tolerance_may_be_zero():
    assert integer(10**30, "n") == 10**30
    assert Tolerance.read(0, 0).allowance(Fraction(7)) == 0


@pytest.mark.parametrize(
    ("number", "spelling"),
    [
        ("-1/3", "-1/3"),
        ("1/9999999999", "1/9999999999"),
        ("1e-10", "1e-10"),
        ("12345678901", "~12345678900"),
        ("-12345678901", "~-12345678900"),
        ("1e15", "1000000000000000"),
        ("1e16", "1e+16"),
        ("1.000000001e-4", "0.0001000000001"),
        ("1.000000001e-5", "1.000000001e-5"),
        ("2e-400/3", "~6.666666667e-401"),
        ("2e400/3", "~6.666666667e+399"),
    ],
)
def test_brief(number, spelling):
    assert brief(exact(number)) == spelling


@pytest.mark.parametrize(
    ("spelling", "value"),
    [
        ("-0.50", -0.5),
        ("-0.00", 0),
        ("0.1234567890120", 0.123456789012),
        ("0.30000000000000004", 0.1 + 0.2),
        (" +Inf", math.inf),
        ("9007199254740993", None),  # 2**53 + 1
        ("1_0", None),
        ("\u0663", None),
        ("4e-324", None),  # the nearest float prints as 5e-324
        ("1e-400", None),
        ("1e400", None),
    ],
)
def test_a_float_stands_only_for_its_own_decimal(spelling, value):
    assert float_of(spelling) == value


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([-(2**53) - 1], [-(2**53) - 1]),
        ([Fraction(2**53 + 1), Fraction(2)], [2**53 + 1, 2]),
        ([Fraction(1, 3)], [Fraction(1, 3)]),
        ([np.array([2**53 + 1]), np.array([0.5])], [[2**53 + 1], [Fraction(1, 2)]]),
        ([np.array([0.5]), [2**53 + 1]], [[Fraction(1, 2)], [2**53 + 1]]),
        (np.array([1, 2**53 + 1]), [1, 2**53 + 1]),
        (np.array([1, -(2**53) - 1]), [1, -(2**53) - 1]),
        (np.array([True, False]), [1, 0]),
        (np.array(["0.5", "1/3"]), [Fraction(1, 2), Fraction(1, 3)]),
        (np.array([], dtype=int), []),
        ([], []),
        (["1/3", "-inf", 2], [Fraction(1, 3), -math.inf, 2]),
        ([0.1, math.inf], [Fraction(1, 10), math.inf]),
    ],
)
def test_entries_are_exact(data, expected):
    numbers = Numbers.read(data, "x", infinite=True)
    assert numbers.fractions() == expected
    assert numbers.floats.tolist() == np.array(expected, dtype=float).tolist()


def test_a_part_keeps_its_exact_entries_and_its_rounding():
    part = Numbers.read(["1/3", np.float32(0.1), 2], "x").take([1, 0])
    assert (part[0], part[1], part.rounding) == (Fraction(1, 10), Fraction(1, 3), ROUNDING_FLOAT32)
    assert Numbers.read(["1/3", 2], "x").rounding == ROUNDING


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([np.array([1, 3]), np.ma.masked_equal([1, 2], 2)], "masked"),
        ([[[1, 3], np.ma.masked_equal([1, 2], 2)]], "masked"),
        ([np.zeros(2), np.zeros(3)], "differ in length"),
        ([np.zeros((2, 2)), np.zeros((2, 3))], "differ in length"),
        ([1, math.inf], r"x\[1\] must be finite"),
        ([True], "must be a number"),
    ],
)
def test_a_bad_array_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        Numbers.read(data, "x")


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([0, 1, -1], r"x\[2\] is -1"),
        ([0, 2, 3], r"x\[2\] is 3"),
        ([1, 0.5], "whole"),
        (np.array([1, 0.5]), "whole"),
        (["1.00000000000000000001"], "whole"),
    ],
)
def test_a_bad_index_is_named(data, words):
    with pytest.raises(InputError, match=words):
        indices(data, "x", 3)


def test_indices_may_be_empty_or_too_large_for_a_float():
    assert indices([], "x", 0).tolist() == []
    assert indices(np.array([2**53 + 1]), "x", 2**60).tolist() == [2**53 + 1]
    assert indices([Fraction(2), np.int64(10**14)], "x", 2**60).tolist() == [2, 10**14]


def test_a_float_array_is_shared():
    array = np.eye(2)
    assert Numbers.read(array, "x").floats is array


def test_json_spells_each_real_and_keeps_each_count():
    value = {1: (None, True, 2, 0.5, Fraction(1, 3)), "a": [np.array([1, 2]), np.array([0.1]), range(2)]}
    assert to_json(value) == {"1": [None, True, 2, "0.5", "1/3"], "a": [[1, 2], ["0.1"], [0, 1]]}


def below(n):
    """The certificate of 0 < n."""
    problem = {"given": [], "goal": ["<", ["num", 0], ["num", n]]}
    return Certificate("symbolic.point", problem, {"point": {}})


def bundle(parts):
    problems = [{"kind": part.kind, "problem": part.problem} for part in parts]
    return Certificate("bundle.all", {"parts": problems}, {"parts": [part.evidence for part in parts]})


@pytest.mark.parametrize(
    ("count", "scope", "last"),
    [
        (1, "instance", "(1) 0 < 1"),
        (8, "family", "(8) 0 < 8"),
        (11, "family", "and the 3 others in the certificate"),
    ],
)
def test_a_bundle_accounts_for_each_part(count, scope, last):
    conclusion = bundle([below(n + 1) for n in range(count)]).conclusion
    assert (conclusion.scope, conclusion.statement.splitlines()[-1]) == (scope, last)


@pytest.mark.parametrize("numbers", [[], [1, 0]])
def test_a_bundle_that_is_empty_or_has_a_false_part_is_rejected(numbers):
    with pytest.raises(Rejected):
        bundle(list(map(below, numbers)))


def nested_bundles(depth):
    kind, problem, evidence = "symbolic.point", below(1).problem, below(1).evidence
    for _ in range(depth):
        kind, problem = "bundle.all", {"parts": [{"kind": kind, "problem": problem}]}
        evidence = {"parts": [evidence]}
    return {"kind": kind, "problem": problem, "evidence": evidence}


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"format": True}, InputError, "not a certificate"),
        ({"kind": "symbolic.guess"}, InputError, "unknown kind"),
        ({"problem": {"given": [], "goal": ["num", 1]}}, InputError, "comparison"),
        ({"evidence": {}}, Rejected, "malformed"),
        (nested_bundles(2000), LimitError, "nested"),
    ],
)
def test_replay_says_what_is_wrong(change, error, words):
    with pytest.raises(error, match=words):
        replay(below(1).document() | change)


def test_replay_needs_an_object():
    with pytest.raises(InputError, match="not a certificate"):
        replay([])


def test_a_float32_row_stands_for_its_decimals_however_it_is_nested():
    row, tenths = np.array([0.1, 0.7], dtype=np.float32), [Fraction(1, 10), Fraction(7, 10)]
    assert Numbers.read([[row], [row]], "x").fractions() == [[tenths], [tenths]]
    assert Numbers.read([row, np.array([1.0, 2.0])], "x").fractions() == [tenths, [1, 2]]
    assert Numbers.read([row, [np.array(1.0), "1/3"]], "x").fractions() == [tenths, [1, Fraction(1, 3)]]
    assert Numbers.read([np.array([2**60 + 1]), np.array([0.5])], "x")[0, 0] == 2**60 + 1


def test_arrays_of_one_type_keep_it():
    class Frame:
        def __array__(self, dtype=None, copy=None):
            return np.array([0.1], dtype=np.float32).astype(dtype or np.float32)

    assert Numbers.read(Frame(), "x")[0] == Fraction(1, 10)
    assert Numbers.read([np.array([True]), np.array([False])], "x").fractions() == [[1], [0]]


def test_a_count_too_long_to_print_is_refused():
    assert integer(2**1024 - 1, "a count") == 2**1024 - 1
    with pytest.raises(LimitError, match="bits"):
        integer(2**1024, "a count")
