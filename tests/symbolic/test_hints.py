"""Search proposes facts: a bound on a difference, and the sign of a solution."""

import pytest

import verify

MDP = ["0 <= g < 1", "P in Simplex(S, A, S)", "R in Real(S, A)"]
SOFT = {"T(v)[s]": "log(sum(exp(R[s, a] + g*(P[s, a] @ v)) for a in A))"}
VISITS = ["0 <= g < 1", "P in Simplex(S, S)", "m in Simplex(S)", "d in Real(S)", "d == (1 - g)*m + g*(d @ P)"]

CASES = {
    "difference": ("norm(T(u) - T(v), inf) <= {}*norm(u - v, inf)", [*MDP, "u, v in Real(S)"], "g", "g**2"),
    "sign": ("d >= {}", VISITS, "0", "m"),
}


@pytest.mark.parametrize(("goal", "given", "right", "wrong"), CASES.values(), ids=CASES)
def test_the_right_constant_is_proved_and_a_better_one_is_not(goal, given, right, wrong):
    result = verify.prove(goal.format(right), given, let=SOFT, seconds=60)
    assert result.verdict == "proved", result
    assert verify.prove(goal.format(wrong), given, let=SOFT, seconds=1).verdict != "proved"
