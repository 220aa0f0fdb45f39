"""The interactive page. Its numbers are compared with the kernel's, on the MDP that Python builds."""

import random
from fractions import Fraction
from itertools import product

import pytest

import verify
from verify.reductions import Formula, decide_zero_variance, gadget
from verify.report.playground import FORMULAS

A, B = 0, 1


@pytest.fixture
def play(page, site):
    page.goto((site / "reduction.html").as_uri())
    return page


def kernel(formula, assignment, picks, aware):
    m = len(formula.clauses)

    def policy(time, state, total):
        if 1 <= state <= m:
            return picks[state - 1]
        if m < state <= m + formula.variables:
            return B if (total > 0 if aware else assignment[state - m]) else A
        return 0

    result = verify.MeanVariance.of(gadget(formula)).evaluate(policy, sees="reward-aware")
    assert result.verdict == "certified"
    chances = [str(dict(result.distribution).get(total, 0)) for total in (-2, 0, 2)]
    return [*chances, str(result.mean), str(result.variance)]


def shown(page):
    return page.locator(".chance, #mean, #variance").all_inner_texts()


def picked(page):
    return [
        int(id.split("-")[2])
        for id in page.eval_on_selector_all("#picks [aria-pressed=true]", "b => b.map(x => x.id)")
    ]


def test_the_arithmetic_is_the_kernels_on_random_formulas(play):
    rng, cases = random.Random(0), []
    for _ in range(150):
        n = rng.randint(1, 8)
        clauses = [
            [rng.choice((1, -1)) * rng.randint(1, n) for _ in range(rng.randint(1, 4))]
            for _ in range(rng.randint(1, 10))
        ]
        values = [None, *(rng.random() < 0.5 for _ in range(n))]
        cases.append(
            (clauses, values, [rng.randrange(len(clause)) for clause in clauses], rng.random() < 0.2)
        )
    answers = play.evaluate(
        """cases => cases.map(each => {
            const {distribution, mean, variance} = Gadget.returns(Gadget.paths(...each));
            return [Gadget.isSatisfiable(each[0]), ...distribution.map(x => x.chance), mean, variance];
        })""",
        [list(case) for case in cases],
    )
    for (clauses, values, picks, aware), (satisfiable, *numbers) in zip(cases, answers, strict=True):
        formula = Formula(len(values) - 1, tuple(map(tuple, clauses)))
        assert numbers == kernel(formula, values, picks, aware)
        assert satisfiable == decide_zero_variance(gadget(formula)).zero_variance
    assert 10 < sum(satisfiable for satisfiable, *_ in answers) < 140


def test_flipping_through_every_assignment(play):
    formula, assignment = FORMULAS["Four clauses"], dict.fromkeys((1, 2, 3), False)
    solved = []
    for variable in (1, 2, 1, 3, 1, 2, 1, 3):  # a Gray code
        play.click(f"#flip-{variable}")
        assignment[variable] ^= True
        assert shown(play) == kernel(formula, assignment, picked(play), False)
        assert f"At y{variable}, play {'b' if assignment[variable] else 'a'}." in play.inner_text("#policy")
        satisfied = all(any(assignment[abs(x)] == (x > 0) for x in clause) for clause in formula.clauses)
        assert (play.inner_text("#moral b") == "Variance 0.") == satisfied == (shown(play)[-1] == "0")
        assert (play.locator("#mdp path.bad").count() == 0) == satisfied
        solved.append(satisfied)
    assert sum(solved) == 1


def test_seeing_the_reward_breaks_the_proof(play):
    play.select_option("#example", label="x and not x")
    assert shown(play) == ["0", "2/3", "1/3", "2/3", "8/9"]
    assert "Markov policy is 8/9" in play.inner_text(".checks:visible")
    play.click("#mdp .variable")
    assert shown(play) == ["1/3", "2/3", "0", "-2/3", "8/9"]
    play.check("[value=reward-aware]")
    assert shown(play) == kernel(FORMULAS["x and not x"], {}, [0, 0], True) == ["0", "1", "0", "0", "0"]
    assert play.inner_text("#moral b") == "The proof fails."
    assert "both a and b at y1" in play.inner_text("#moral") and play.is_disabled("#flip-1")
    play.select_option("#example", label="Four clauses")
    assert play.inner_text("#moral b") != "The proof fails."


def test_picking_literals_reaches_the_certified_least_variance(play):
    name = "All four sign patterns"
    play.select_option("#example", label=name)
    variances = []
    for first, second in product((0, 1), repeat=2):
        play.click(f"#pick-0-{first}")
        play.click(f"#pick-1-{second}")
        assert picked(play)[:2] == [first, second]
        assert shown(play) == kernel(FORMULAS[name], {1: False, 2: False}, picked(play), False)
        variances.append(Fraction(shown(play)[-1]))
    assert f"Markov policy is {min(variances)}." in play.inner_text(".checks:visible")


def test_the_keyboard_keeps_its_place(play):
    play.focus("#flip-2")
    for expected in ("x2 true", "x2 false"):
        play.keyboard.press("Space")
        assert play.inner_text(":focus") == expected


def test_a_formula_of_ones_own(play):
    play.fill("#clauses", "1 -2 0 2 0; -1,")
    assert shown(play) == kernel(Formula(2, ((1, -2), (2,), (-1,))), {1: False, 2: False}, [1, 0, 0], False)
    assert play.is_visible("#uncertified") and not play.locator(".checks:visible").count()
    for text, message in (
        ("1 <b>x</b>", '"<b>x</b>" is not a literal'),
        ("1 99", "limit"),
        ("", "one clause"),
    ):
        play.fill("#clauses", text)
        assert message in play.inner_text("#error")
    play.fill("#clauses", "1, -1")
    assert not play.is_visible("#error") and play.is_visible(".checks:visible")
