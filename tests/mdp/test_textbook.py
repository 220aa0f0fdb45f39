"""The models of Sutton and Barto's book and of David Silver's lectures."""

from fractions import Fraction as F

import numpy as np
import pytest

import verify

MOVES = [(-1, 0), (0, 1), (1, 0), (0, -1)]


def fractions(text):
    return [F(word) for word in text.split()]


def student_process(discount):
    names = ["C1", "C2", "C3", "Pass", "Pub", "FB", "Sleep"]
    rows = [
        {"C2": 0.5, "FB": 0.5},
        {"C3": 0.8, "Sleep": 0.2},
        {"Pass": 0.6, "Pub": 0.4},
        {"Sleep": 1},
        {"C1": 0.2, "C2": 0.4, "C3": 0.4},
        {"C1": 0.1, "FB": 0.9},
        {"Sleep": 1},
    ]
    P = [[row.get(name, 0) for name in names] for row in rows]
    return verify.MDP(P, [-2, -2, -2, 10, 1, -1, 0], discount, states=names)


@pytest.mark.parametrize(
    ("discount", "values"),
    [
        (0, "-2 -2 -2 10 1 -1 0"),
        (0.5, "-14724/5063 -7848/5063 5695/5063 10 3160/5063 -10544/5063 0"),
        (0.9, "-17573620/3505799 3304760/3505799 14328275/3505799 10 6690440/3505799 -26775920/3505799 0"),
        (1, "-1016/81 118/81 350/81 10 65/81 -1826/81 0"),
    ],
)
def test_student_reward_process(discount, values):
    assert student_process(discount).solve().values == fractions(values)


def test_printed_values_of_the_student_process_hold_to_half_a_unit():
    printed = [-5.0, 0.9, 4.1, 10, 1.9, -7.6, 0]
    assert student_process(0.9).check(values=printed, rtol=0, atol=0.05).verdict == "certified"
    assert student_process(0.9).check(values=printed).verdict == "refuted"


@pytest.mark.parametrize(
    ("rewards", "total"),
    [
        ("-2 -2 -2 10", "-9/4"),
        ("-2 -1 -1 -2 -2", "-25/8"),
        ("-2 -2 -2 1 -2 -2 10", "-109/32"),
        ("-2 -1 -1 -2 -2 -2 1 -2 -1 -1 -1 -2 -2 -2 1 -2", "-13091/4096"),
    ],
)
def test_returns_of_the_student_episodes(rewards, total):
    R = [*fractions(rewards), 0]
    P = np.eye(len(R))[np.minimum(np.arange(len(R)) + 1, len(R) - 1)]
    assert verify.MDP(P, R, 0.5).solve().value == F(total)


def student():
    table = {
        "FB": {"facebook": [(1, "FB", -1, False)], "quit": [(1, "C1", 0, False)]},
        "C1": {"facebook": [(1, "FB", -1, False)], "study": [(1, "C2", -2, False)]},
        "C2": {"sleep": [(1, "C2", 0, True)], "study": [(1, "C3", -2, False)]},
        "C3": {
            "study": [(1, "C3", 10, True)],
            "pub": [(0.2, "C1", 1, False), (0.4, "C2", 1, False), (0.4, "C3", 1, False)],
        },
    }
    uniform = {state: dict.fromkeys(actions, 0.5) for state, actions in table.items()}
    return verify.MDP.from_gymnasium(table, 1), uniform


def test_student_mdp():
    mdp, uniform = student()
    best, random = mdp.solve(q_values=True), mdp.evaluate(uniform, q_values=True)
    assert best.values == [6, 6, 8, 10]
    assert "'FB': 'quit', 'C1': 'study', 'C2': 'study', 'C3': 'study'" in repr(best)
    assert [q for row in best.q_values for q in row if q is not None] == fractions("5 6 5 6 8 0 10 47/5")
    assert [13 * v for v in random.values] == [-30, -17, 35, 96]
    assert [13 * q for row in random.q_values for q in row if q is not None] == [
        -43,
        -17,
        -43,
        9,
        70,
        0,
        130,
        62,
    ]
    assert mdp.check(policy=["quit", "study", "study", "study"]).verdict == "certified"


def test_the_printed_q_value_of_the_pub_is_wrong():
    mdp, _ = student()
    printed = mdp.solve(q_values=True).q_values
    printed[3][4] = 8.4
    result = mdp.check(q_values=printed, atol=0.05)
    assert result.verdict == "refuted"
    assert "state 'C3', action 'pub': 8.4 against the true 9.4" in result.notes[0]


def gridworld(side, wall, step):
    P, R = np.zeros((4, side * side, side * side)), np.zeros((side * side, 4))
    for row, column, action in np.ndindex(side, side, 4):
        i, j, state = row + MOVES[action][0], column + MOVES[action][1], row * side + column
        inside = 0 <= i < side and 0 <= j < side
        P[action, state, i * side + j if inside else state], R[state, action] = 1, step if inside else wall
    return P, R


def test_five_by_five_gridworld():
    P, R = gridworld(5, -1, 0)
    P[:, 1], P[:, 3], R[1], R[3] = np.eye(25)[21], np.eye(25)[13], 10, 5
    mdp, uniform, bottom = verify.MDP(P, R, 0.9), np.full((25, 4), 0.25), 63930087070970054436332951
    tops = [mdp.evaluate(uniform).values[state] * bottom for state in (1, 3, 12)]
    assert tops == [561900194067938611806437000, 340259423667866966442001300, 43032189310060237135680690]
    printed = (
        "3.3 8.8 4.4 5.3 1.5 1.5 3 2.3 1.9 .5 .1 .7 .7 .4 -.4 -1 -.4 -.4 -.6 -1.2 -1.9 -1.3 -1.2 -1.4 -2"
    )
    result = mdp.check(values=printed.split(), under=uniform, rtol=0, atol=0.05)
    assert (result.verdict, round(float(result.error), 5)) == ("certified", 0.04986)
    best = [F(1000000, 40951) * F(9, 10) ** int(k) for k in "1010021234323454345654567"]
    best[3:5] = F(795245, 40951), F(1431441, 81902)
    assert mdp.solve().values == best


def four_by_four(**options):
    P, R = gridworld(4, -1, -1)
    P[:, [0, 15]], R[[0, 15]] = np.eye(16)[[0, 15]], 0
    return verify.MDP(P, R, 1, **options).evaluate(np.full((16, 4), 0.25)).values


def test_four_by_four_gridworld():
    half = [0, -14, -20, -22, -14, -18, -20, -20]
    assert four_by_four() == half + half[::-1]


@pytest.mark.parametrize(
    ("sweeps", "values"),
    [
        (2, "-7/4 -2 -2 -2 -2"),
        (3, "-39/16 -47/16 -3 -23/8 -3"),
        (10, "-201129/32768 -136845/16384 -293841/32768 -253539/32768 -276163/32768"),
    ],
)
def test_sweeps_of_the_four_by_four_gridworld(sweeps, values):
    swept = four_by_four(horizon=sweeps)
    assert [swept[cell] for cell in (1, 2, 3, 5, 6)] == fractions(values)


def test_random_walk():
    P, R = (np.eye(7, k=1) + np.eye(7, k=-1)) / 2, np.zeros((7, 7))
    P[[0, 6]], R[5, 6] = np.eye(7)[[0, 6]], 1
    sixths = [F(k, 6) for k in range(7)]
    assert verify.MDP(P, R, 1).solve().values == [*sixths[:6], 0]
    assert verify.MDP(P, reach=[6]).solve().values == sixths
