"""The number rules."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from flint import arb, fmpq, fmpz
from hypothesis import given
from hypothesis import strategies as st

from verify.allowances import Tolerance
from verify.kernel.arrays import ROUNDING, Numbers, float_of, indices
from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import (
    MAX_DIGITS,
    ball,
    brief,
    capped,
    endpoints,
    exact,
    integer,
    nearest_float,
    text,
)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("0.1", Fraction(1, 10)),
        (0.1, Fraction(1, 10)),
        (np.float32(0.1), Fraction(1, 10)),
        (" -1/3 ", Fraction(-1, 3)),
        ("1.5/2e1", Fraction(3, 40)),
        ("+.5E-2", Fraction(1, 200)),
        ("1e-400", Fraction(1, 10**400)),
        (1e23, 10**23),
        (np.int64(7), 7),
        (Decimal("2.50"), Fraction(5, 2)),
        ("9" * 5000, 10**5000 - 1),
    ],
    ids=range(11),
)
def test_exact(value, expected):
    assert exact(value) == expected
    assert exact(text(Fraction(expected))) == expected


@pytest.mark.parametrize(
    "value", ["", ".", "1/0", "1/2/3", "nan", math.inf, "1_0", "0x10", "\u0663", True, None, 1j]
)
def test_what_is_no_number_is_refused(value):
    with pytest.raises(InputError, match="the rate"):
        exact(value, "the rate")


@pytest.mark.parametrize("value", ["1e5001", "1e-" + "9" * 5000, "1" * 200_001], ids=range(3))
def test_limits(value):
    with pytest.raises(LimitError, match="limit"):
        exact(value)


def test_integer():
    assert [integer("2.0", "n"), integer(0, "n"), integer(5, "n", 5, 5)] == [2, 0, 5]
    for value in (-1, 6, "1/2", True):
        with pytest.raises(InputError):
            integer(value, "n", 0, 5)


@given(st.fractions(), st.integers(-500, 500))
def test_brief_is_exact_or_marked(number, power):
    number *= Fraction(10) ** power
    spelling = brief(number)
    error = abs(Fraction(spelling.removeprefix("~")) - number)
    assert 0 < error <= abs(number) / 10**9 if spelling.startswith("~") else error == 0


@given(st.fractions())
def test_an_enclosure_holds_its_number(number):
    low, high = endpoints(ball(number))
    assert low <= number <= high and high - low <= abs(number) / 10**12


def test_overflow_keeps_the_sign():
    assert [nearest_float(Fraction(sign * 10**400)) for sign in (1, -1)] == [math.inf, -math.inf]


def test_tolerance():
    assert Tolerance.read("0.1", 2).allowance(Fraction(-30)) == 5
    for rtol, atol in ((-1, 0), (0, -1)):
        with pytest.raises(InputError):
            Tolerance.read(rtol, atol)


@given(st.from_regex(r"-?[0-9]{1,12}(\.[0-9]{1,12})?(e-?[0-9]{1,3})?", fullmatch=True))
def test_a_float_stands_for_text_only_if_it_prints_the_same_number(spelling):
    value = float_of(spelling)
    assert value is None or Fraction(repr(value)) == Fraction(spelling)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ([2**53 + 1, 0.5], [2**53 + 1, Fraction(1, 2)]),
        (np.array([2**53 + 1, -1]), [2**53 + 1, -1]),
        (np.array([-(2**53) - 1]), [-(2**53) - 1]),
        (
            ["1e-400", "1e400", "0.30000000000000001"],
            [Fraction(1, 10**400), 10**400, Fraction("0.30000000000000001")],
        ),
        (np.float32([0.1, 0.7]), [Fraction(1, 10), Fraction(7, 10)]),
        ([np.float32([0.1]), np.float32([0.7])], [[Fraction(1, 10)], [Fraction(7, 10)]]),
        ([[Fraction(1, 3), 0.1]], [[Fraction(1, 3), Fraction(1, 10)]]),
        ("1e400", 10**400),
        ([1] * 99 + [-(2**53) - 1], [1] * 99 + [-(2**53) - 1]),
        ([1] * 99 + [2**53 + 1], [1] * 99 + [2**53 + 1]),
    ],
    ids=range(10),
)
def test_arrays_lose_nothing(data, expected):
    numbers = Numbers.read(data, "x")
    assert numbers.fractions() == expected == Numbers.read(numbers.spelled(), "x").fractions()
    assert not numbers.infinite().any()


@pytest.mark.parametrize("dtype", [">f2", ">f4", ">f8"])
def test_the_order_of_bytes_does_not_matter(dtype):
    swapped = np.array([0.1, 0.7], dtype=dtype)
    numbers = Numbers.read(swapped, "x")
    assert list(numbers.fractions()) == [Fraction(1, 10), Fraction(7, 10)]
    assert numbers.rounding == Numbers.read(swapped.astype(dtype[1:]), "x").rounding


def test_float32_widens_the_rounding_allowance():
    assert Numbers.read(np.float32([1]), "x").rounding > Numbers.read([1.0], "x").rounding == ROUNDING


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ([[1, 2], [3]], "rows of cost differ"),
        ([[1, math.nan]], r"cost\[0\]\[1\] must be finite"),
        ([["1/3", "-inf"]], r"cost\[0\]\[1\] must be finite"),
        ([[1, "two"]], r"cost\[0\]\[1\] must be a finite number"),
        ([1, 2], "2 dimension"),
        (np.ma.masked_equal([[1, 2]], 2), "masked"),
        ([np.array([1, 3]), np.ma.masked_equal([1, 2], 2)], "masked"),
        ([np.zeros(2), np.zeros(3)], "differ in length"),
        ([[True]], "must be a number"),
        (np.array([[1, 2]], dtype="datetime64[ns]"), "not dates"),
        (np.array([[1, 2]], dtype="timedelta64[ns]"), "not dates"),
    ],
)
def test_a_bad_array_is_refused_by_place(data, words):
    with pytest.raises(InputError, match=words):
        Numbers.read(data, "cost", 2)


def test_infinity_is_told_from_overflow():
    assert Numbers.read(["inf", "1e400", 1], "x", infinite=True).infinite().tolist() == [True, False, False]


def test_indices():
    assert indices([0, "2", 1.0], "policy", 3).tolist() == [0, 2, 1]
    for data in ([-1], [3], [0.5], ["1/3"], [[0]], np.array([3])):
        with pytest.raises(InputError, match="policy"):
            indices(data, "policy", 3)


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
