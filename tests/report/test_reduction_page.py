"""The interactive page. Its numbers are compared with the kernel's, on the MDP that Python builds."""

import json
import random
from fractions import Fraction
from itertools import product
from urllib.parse import urlencode

import pytest

import verify
from tests.report.helpers import CROWDED, ONE_CLAIM, follow
from verify.claims.find import find
from verify.reductions import (
    Formula,
    decide_zero_variance,
    gadget,
    partition_to_zero_variance,
    sat_to_zero_variance,
)
from verify.report.games import FORMULAS, GAMES, formula_text
from verify.report.playground import play_link
from verify.report.site import write_report

A, B = 0, 1
ONCE = pytest.mark.parametrize("home", ["file"], indirect=True)
PHONE = {"width": 390, "height": 740}


@pytest.fixture
def play(page, home):
    page.goto(f"{home}/reduction.html")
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
    totals = (-2, 0, 2) if all(formula.clauses) else (-2, 0, 1, 2)
    chances = [str(dict(result.distribution).get(total, 0)) for total in totals]
    return [*chances, str(result.mean), str(result.variance)]


def shown(page):
    return page.evaluate(
        "['.chance', 'output'].flatMap(kind => [...document.querySelectorAll(kind)].map(x => x.innerText))"
    )


def picked(page):
    return [
        int(id.split("-")[2])
        for id in page.eval_on_selector_all("#picks [aria-pressed=true]", "b => b.map(x => x.id)")
    ]


def random_formula(rng):
    n, widths = rng.randint(1, 8), rng.choices(range(5), (1, 9, 9, 9, 9), k=rng.randint(0, 10))
    return Formula(n, tuple(tuple(rng.choice((1, -1)) * rng.randint(1, n) for _ in range(w)) for w in widths))


def test_the_arithmetic_is_the_kernels_on_random_formulas(page, site):
    page.goto((site / "reduction.html").as_uri())
    rng, cases = random.Random(0), []
    for formula in (random_formula(rng) for _ in range(120)):
        values = [None, *(rng.random() < 0.5 for _ in range(formula.variables))]
        cases.append(
            (formula, values, [rng.randrange(len(c) or 1) for c in formula.clauses], rng.random() < 0.2)
        )
    answers = page.evaluate(
        """cases => cases.map(([text, ...policy]) => {
            const formula = Formula.read(text, {});
            const {distribution, mean, variance} = Gadget.returns(Gadget.paths(formula, ...policy));
            return [Boolean(Formula.solution(formula)), ...distribution.map(x => x.chance), mean, variance];
        })""",
        [[formula_text(f), [i for i, x in enumerate(values) if x], *rest] for f, values, *rest in cases],
    )
    for case, (satisfiable, *numbers) in zip(cases, answers, strict=True):
        assert numbers == kernel(*case)
        assert satisfiable == decide_zero_variance(gadget(case[0])).zero_variance
    assert 10 < sum(satisfiable for satisfiable, *_ in answers) < 110


@ONCE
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


@ONCE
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


@ONCE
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
    play.focus("#text")
    play.keyboard.press("Tab")
    play.keyboard.press("Tab")
    for expected in ("x2 true", "x2 false"):
        play.keyboard.press("Space")
        assert play.inner_text(":focus") == expected
    for key in ("Tab", "Tab", "Tab", "Enter"):
        play.keyboard.press(key)
    assert picked(play)[0] == 1 and play.get_attribute(":focus", "id") == "pick-0-1"


def test_a_verdict_is_on_the_whole_formula_as_written(play):
    play.fill("#text", "1 2\n-1\n-2")
    assert play.inner_text("#read").count("(") == 3 and "No assignment satisfies" in play.inner_text("#moral")
    assert play.is_visible("#uncertified") and not play.locator(".checks:visible").count()
    play.fill("#text", "1 0 0")
    play.click("#flip-1")
    assert play.inner_text("#read").endswith("()") and play.inner_text("#moral b") == "A clause is empty."
    assert shown(play) == kernel(Formula(1, ((1,), ())), {1: True}, [0, 0], False)
    for text, message in (("x1 | <b>", '"<" is not a variable'), ("1 9", "limit"), ("", "one clause")):
        play.fill("#text", text)
        assert message in play.inner_text("#error")
        assert not play.locator(":is(#read, #moral, #mdp, #variance, #policy, .checks):visible").count()
    play.fill("#text", "p and not p")
    assert play.inner_text("#read").endswith("where x1 is p")
    assert not play.is_visible("#error") and play.is_visible(".checks:visible")


def everything(page):
    pressed = page.eval_on_selector_all(
        "[aria-pressed=true], [name=sees]:checked", "b => b.map(x => x.id || x.value)"
    )
    return page.input_value("#text"), pressed, shown(page)


def test_moves_survive_a_typo_a_reload_a_link_and_back(play, home):
    first = everything(play)
    play.fill("#text", "x1 | x2\n~x1 | x3")
    for control in ("#flip-1", "#flip-3", "#pick-0-1", "#pick-1-0"):
        play.click(control)
    before = everything(play)
    assert before[1] == ["flip-1", "flip-3", "pick-0-1", "pick-1-0", "markov"]
    play.focus("#text")
    for key in ("Control+End", "q", "Backspace", *["Backspace"] * 5, *" | x3"):
        play.keyboard.press(key)
    assert everything(play) == before
    play.keyboard.press("Tab")
    link = play.evaluate("location.href")
    play.reload()
    assert everything(play) == before
    play.select_option("#example", label="x and not x")
    play.check("[value=reward-aware]")
    play.go_back()
    play.wait_for_selector("#flip-3")
    assert everything(play) == before
    follow(play.locator("header a").first)
    play.go_back()
    assert everything(play) == before
    for address, expected in (
        ("", first),
        ("#true=q.99&picks=7.-1.x&sees=", first),
        (link[link.index("#") :], before),
    ):
        play.goto("about:blank")
        play.goto(f"{home}/reduction.html{address}")
        assert everything(play) == expected


def test_a_claim_opens_its_own_example(page, home):
    page.goto(f"{home}/claims/mine.gadget.html")
    follow(page.get_by_role("link", name="Play with this reduction"))
    assert page.input_value("#text") == "(x1 | x2) & (~x1)"


def test_a_link_has_the_class_of_policy_and_every_declared_variable():
    result = sat_to_zero_variance("history").check_one(Formula(2, ((1,), (-1,))))
    state = urlencode({"text": "p cnf 2 2\n1 0\n-1 0", "sees": "reward-aware"})
    assert play_link("mine.memory", result) == f"reduction.html#{state}"
    assert play_link("mine.other", partition_to_zero_variance().check_one([1, 1])) is None


def test_the_page_states_the_theorem_and_leads_to_its_proof(play):
    assert "satisfiable exactly when some Markov policy has variance 0" in play.inner_text("#theorem")
    assert "the sink pins every return to 0" in play.inner_text("#key-step")
    assert "verify report variance.sat-equivalence" in play.inner_text("#theorem")


def test_the_proof_and_the_page_link_to_each_other(tmp_path):
    assert all(game.claim in [claim.id for claim in find([game.claim])] for game in GAMES)
    (tmp_path / "proof.py").write_text(ONE_CLAIM.format(id="variance.sat-equivalence"))
    write_report([str(tmp_path / "proof.py")], tmp_path / "site")
    page, proof = "reduction.html", "claims/variance.sat-equivalence.html"
    assert f'href="{proof}">Read the proof' in (tmp_path / "site" / page).read_text(encoding="utf-8")
    assert f'href="../{page}">Play with' in (tmp_path / "site" / proof).read_text(encoding="utf-8")


@pytest.mark.parametrize("size", [PHONE, {"width": 1000, "height": 700}], ids=["phone", "wide"])
def test_no_label_covers_another_and_each_can_be_read(tab, site, size):
    rng = random.Random(2)
    states = [
        {"text": formula_text(formula), "true": ".".join(str(i) for i, x in enumerate(values, 1) if x)}
        for formula in FORMULAS.values()
        for values in product((0, 1), repeat=formula.variables)
    ]
    states += [
        {"text": formula_text(random_formula(rng)), "sees": sees} for sees in ("markov", "reward-aware") * 25
    ]
    tab.set_viewport_size(size)
    tab.goto((site / "reduction.html").as_uri())
    assert tab.evaluate(f"({CROWDED})({json.dumps(states)})") == []


def test_the_diagram_stays_on_a_phones_screen_while_you_flip(page, home):
    page.set_viewport_size(PHONE)
    largest = Formula(8, [(j % 8 + 1, -((j + 3) % 8) - 1, 2, -7) for j in range(10)])
    page.goto(f"{home}/reduction.html#{urlencode({'text': formula_text(largest)})}")
    for control in ("#flip-1", "#flip-8", "#pick-9-3", "#flip-2"):
        page.eval_on_selector(control, "x => x.scrollIntoView({block: 'end'})")
        page.click(control)
        diagram, button = (page.locator(each).bounding_box() for each in (".diagram", control))
        assert -1 < diagram["y"] < diagram["y"] + diagram["height"] <= button["y"] < PHONE["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
