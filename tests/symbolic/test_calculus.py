"""Inequalities in one variable close by the signs of derivatives, and their near misses do not."""

import pytest

import verify


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        ("exp(x) >= 1 + x + x**2/2", "x >= 0"),
        ("exp(x) > 1 + x + x**2/2", "x > 0"),
        ("exp(x) <= 1 + x + x**2", "x <= 1"),
        ("log(1 + x) >= 2*x/(2 + x)", "x >= 0"),
        ("x*log(x) - x + 1 >= 3*(x - 1)**2/(2*(x + 2))", "x > 0"),
        ("(1 + x)*log(1 + x) - x >= x**2/(2 + 2*x/3)", "x >= 0"),
        ("exp(x) <= 1 + 2*x", "0 <= x <= 1"),
        ("exp(x) > 3*x - 1/2", []),
        ("abs(log(1 + x)) >= 2*abs(x)/(2 + x)", "x > -1"),
        ("all(exp(-l[i]) <= 1 - l[i] + l[i]**2/2 for i in I)", "all(l[i] >= 0 for i in I)"),
    ],
)
def test_proved_with_no_steps(goal, given):
    result = verify.prove(goal, given, seconds=60)
    assert result.verdict == "proved", result


@pytest.mark.parametrize(
    ("goal", "given"),
    [
        ("exp(x) > 1 + x + x**2/2", "x >= 0"),
        ("exp(x) >= 1 + x + x**2/2", "x >= -1/1000000"),
        ("exp(x) <= 1 + x + x**2", "x <= 1.8"),
        ("exp(x) <= 1 + 2*x", "0 <= x <= 1.26"),
        ("log(1 + x) >= 2*x/(2 + x) + x**3/11", "0 <= x <= 1/1000"),
        ("x*log(x) >= x - 1", "x >= 0"),
    ],
)
def test_a_near_miss_is_not_proved(goal, given):
    assert verify.prove(goal, given, seconds=1).verdict != "proved"
