import json
import math
import re
from fractions import Fraction
from pathlib import Path
from xml.etree.ElementTree import fromstring

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text

import verify
from verify.claims.find import find
from verify.features import TileCoding, fit
from verify.offpolicy import Context, Model, Piecewise
from verify.reductions import (
    Episodic,
    Formula,
    partition_to_zero_variance,
    sat_to_zero_variance,
    small_formulas,
)
from verify.report.plots import charts_of, features, graph, mdp, save_plot, transport, variance
from verify.report.plots.gallery import EXHIBITS
from verify.report.plots.lettering import labels, numerals
from verify.report.plots.read_mdp import question_of

P, R = [[[0.5, 0.5], [0.1, 0.9]], [[1, 0], [0.3, 0.7]]], [[1, 0], [2, 3]]
TWO = verify.MDP(P, R, 0.5)
MOVE = verify.Transport([0.2, 0.8], [0.5, 0.5], [[0, 2], [1, 0.5]])
COIN = verify.MeanVariance.of(Episodic([[[(1, 1, 0)], [("1/2", 1, 0), ("1/2", 1, 2)]], [[(1, 1, 0)]]], 1))


def drawn(chart):
    axes = Figure().add_subplot()
    chart.draw(axes)
    return axes


def is_labeled(chart):
    """It shows something, and each of its axes and color bars says what it measures."""
    axes, *bars = drawn(chart).figure.axes
    named = not axes.axison or (axes.get_xlabel() and axes.get_ylabel())
    return (axes.has_data() or axes.texts) and named and all(bar.get_ylabel() for bar in bars)


def lines(chart):
    return {line.get_label(): line.get_xydata() for line in drawn(chart).lines}


@pytest.mark.parametrize(
    ("arguments", "content", "name", "signature"),
    [
        (
            ["mdp"],
            json.dumps({"P": P, "R": R, "discount": 0.5, "states": ["$\\bad{$", "高"]}),
            "a.PNG",
            b"\x89PNG",
        ),
        (
            ["transport", "--method", "pivots"],
            '{"a": [1, 2], "b": [3], "cost": [[1], [2]]}',
            "a.pdf",
            b"%PDF",
        ),
        (["reduce"], "p cnf 2 2\n1 2 0\n-1 0\n", "a.svg", b"<?xml"),
        (["variance", "--horizon", "1"], json.dumps({"P": P, "R": R}), "a.svg", b"<?xml"),
    ],
)
def test_each_command_plots(cli, arguments, content, name, signature):
    source = Path("input.cnf" if arguments == ["reduce"] else "input.json")
    source.write_text(content)
    done = cli(*arguments, source, "--plot", name, "--json")
    assert done.status == 0, done.err
    assert done.json["verdict"] == "certified"
    assert Path(name).read_bytes().startswith(signature)


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (TWO.solve, "plot.jpg", "must end in .png, .svg or .pdf"),
        (TWO.solve, "plot", "must end in"),
        (lambda: TWO.check(values=[0, 0]), "missing/plot.png", "No such file"),
        (lambda: verify.confirm("1 < 2", at={}), "plot.png", "nothing to draw for this certified result"),
        (lambda: verify.tested("It", [True], seed=0), "plot.png", "no certificate"),
    ],
)
def test_a_refusal_names_the_file_and_writes_nothing(tmp_path, make, name, message):
    with pytest.raises(verify.InputError, match=message) as refusal:
        save_plot(make(), tmp_path / name)
    assert name in str(refusal.value) and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("make", "titles"),
    [
        (lambda: TWO.check(q_values=[[1, 2], [3, 4]]), ["The answer and the truth"]),
        (lambda: TWO.check(policy=[0, 1]), ["The answer and the truth"]),
        (verify.MDP(P, R, horizon=3).solve, ["Values", "Backward induction"]),
        (verify.MDP(P, R, 1).solve, ["Values"]),
        (verify.MDP(P, [["1e400", 0], [1, 1]], 0.5).solve, ["Values"]),
        (
            lambda: MOVE.check([[0, 0.2], [0.5, 0.3]]),
            ["The given plan", "An optimal plan and its potentials"],
        ),
        (
            lambda: MOVE.entropic(1),
            ["The entropic plan and its potentials", "Entropy against λ", "Cost against λ"],
        ),
        (lambda: verify.Transport([1, 1], [1, 1], [[1, math.inf]] * 2).solve("pivots"), ["No plan exists"]),
        (lambda: verify.Transport(None, None, np.eye(9)).solve("pivots"), ["An optimal plan", "Potentials"]),
        (lambda: sat_to_zero_variance().check(small_formulas(1, 2)), ["Duties"]),
        (
            lambda: sat_to_zero_variance().check_one(Formula(0, ())),
            ["The source, a yes", "The target, a yes"],
        ),
        (lambda: partition_to_zero_variance().check_one([1] * 21), ["The source, a no", "The target, a no"]),
        (lambda: COIN.evaluate([1, 0]), ["The return", "The MDP, with horizon 1"]),
        (lambda: fit([[1], [1]], [0, 2]), ["The approximation"]),
    ],
)
def test_a_result_and_its_saved_certificate_have_the_same_charts(tmp_path, make, titles):
    result = make()
    result.save(tmp_path / "saved.json")
    for each in (result, verify.replay(tmp_path / "saved.json")):
        assert [chart.title for chart in charts_of(each)] == titles
        assert all(map(is_labeled, charts_of(each)))


def test_a_plot_neither_takes_nor_changes_the_users_style(tmp_path):
    result = TWO.check(values=[0, 0])
    save_plot(result, tmp_path / "plain.svg")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        save_plot(result, tmp_path / "styled.svg")
        assert matplotlib.rcParams["font.size"] == 30
    assert (tmp_path / "plain.svg").read_bytes() == (tmp_path / "styled.svg").read_bytes()
    assert fromstring((tmp_path / "plain.svg").read_bytes()).tag.endswith("svg")


def test_an_answer_is_drawn_beside_the_truth():
    found = lines(charts_of(TWO.check(values=[3, 9], rtol=0, atol=0))[0])
    truth = next(points for name, points in found.items() if name.startswith("true"))
    assert found["given"][:, 1].tolist() == [3, 9] and truth[:, 1] == pytest.approx([28 / 9, 16 / 3])


@pytest.mark.parametrize("policy", [None, [[0.5, 0.5], [1, 0]]])
@pytest.mark.parametrize("minimize", [False, True])
def test_value_iteration_stays_inside_its_bound(minimize, policy):
    model = verify.MDP(P, R, 0.9, minimize=minimize, start=1)
    result = model.solve() if policy is None else model.evaluate(policy)
    starts, errors, bounds = mdp.value_iteration(question_of(result), np.float64(result.values))
    assert starts[1] == (2 if minimize or policy else 3)
    assert (errors <= bounds * (1 + 1e-9)).all() and bounds[-1] <= bounds[0] / 1000


def test_entropy_against_lambda_matches_the_closed_form():
    problem = {"a": [1, 1], "b": [1, 1], "cost": [[0, 1], [1, 0]]}
    lambdas, entropies, costs = transport.entropic_path(problem, math.log(2))
    moved = 1 / (1 + np.exp(lambdas))
    assert costs == pytest.approx(moved, abs=1e-9)
    assert entropies == pytest.approx(
        math.log(2) - moved * np.log(moved) - (1 - moved) * np.log1p(-moved), abs=1e-8
    )
    assert math.log(2) in lambdas


def words(chart):
    """All that the drawn chart says."""
    figure = drawn(chart).figure
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.findobj(Text) if text.get_text()]


def test_a_plan_is_written_with_its_labels_and_potentials():
    cost = pd.DataFrame([[1234, 1231], [999.5, math.inf]], ["Seattle", "San Diego"], ["New York", "Chicago"])
    result = verify.Transport([1105, 600], [605, 1100], cost).solve("pivots")
    for each in (result, verify.every([verify.confirm("1 < 2", at={}), result])):
        axes = drawn(charts_of(each)[0])
        cells = [(round(t.get_position()[1]), t.get_position()[0], t.get_text()) for t in axes.texts]
        assert [text for *_, text in cells[:4]] == ["cost 1234", "cost 1231", "cost 999.5", "forbidden"]
        assert cells[4:] == [(0, 0, "5"), (0, 1, "1100"), (1, 0, "600")]
        assert [tick.get_text() for tick in axes.get_yticklabels()] == ["Seattle", "San Diego"]
        assert [tick.get_text() for tick in axes.get_xticklabels()] == ["New York", "Chicago"]
    ticks = axes.child_axes[0].get_yticklabels(), axes.child_axes[1].get_xticklabels()
    for side, potentials in zip(ticks, result.potentials, strict=True):
        assert [Fraction(tick.get_text()) for tick in side] == list(potentials)
    assert re.search(r"from source +to target +amount\n +Seattle +New York +5\n", repr(result))
    assert "<td>San Diego</td><td>New York</td><td>600</td>" in result._repr_html_()


def test_a_partial_plan_meets_the_rule_in_its_caption():
    cost = np.array([[4, 2, 8], [3, math.inf, 9]])
    result = verify.Transport([1, 1], [1, 1, 1], cost, mass=2).solve("pivots")
    [chart] = charts_of(result)
    slack = cost - np.add.outer(*result.potentials) - result.price
    assert "u + v + price is at most the cost" in chart.caption and "forbidden" in words(chart)
    assert (slack >= 0).all() and not slack[result.plan.toarray() > 0].any()


@pytest.mark.parametrize("count", [3, 8, 40])
def test_the_policy_is_shown_with_any_number_of_actions(count):
    states, actions = ([f"{kind} {k}" for k in range(count)] for kind in ("stock level", "order size"))
    best = np.roll(np.eye(count), 1, axis=1)
    result = verify.MDP([np.eye(count)] * count, best, 0.5, states=states, actions=actions).solve()
    values, second, *_ = charts_of(result)
    assert {"stock level 0", "stock level 2"} <= set(words(values))
    assert ("action" in values.caption) == (count == 3)
    if count == 3:
        assert [lines(values)[f"action {name}"][0, 0] for name in actions] == [2, 0, 1]
    else:
        assert drawn(second).lines[0].get_ydata().tolist() == best.argmax(axis=1).tolist()
        assert {"order size 0", "order size 6"} <= set(words(second))


@given(
    st.lists(st.text("ab 高低\n", max_size=4), min_size=1),
    st.text("xy", max_size=30),
    st.text("z", max_size=30),
)
@settings(derandomize=True, max_examples=200)
def test_names_that_differ_stay_distinct(middles, head, tail):
    names = [head + middle + tail for middle in middles]
    texts = labels(names, 12)
    assert len(set(texts)) == len(set(names)) and max(map(len, texts)) <= 12


@given(st.fractions(), st.lists(st.integers(-9, 9)), st.integers(-40, 40))
@settings(derandomize=True, max_examples=200)
def test_numbers_that_differ_never_read_alike(base, steps, power):
    numbers = {base + step * Fraction(10) ** power for step in steps}
    spelled = numerals(numbers)
    assert len({Fraction(text.lstrip("≈")) for text in spelled.values()}) == len(numbers)
    for number, text in spelled.items():
        error = abs(Fraction(text.lstrip("≈")) - number)
        assert 0 < error <= abs(number) / 2000 if "≈" in text else error == 0


def test_the_frontier_of_a_coin_is_a_parabola_or_its_two_ends():
    found = lines(charts_of(COIN.exists("1/4", "1/2", randomized=True))[0])
    means, variances = found["randomized Markov"].T
    assert len(means) > 20 and variances == pytest.approx(2 * means - means**2)
    assert found["deterministic Markov"].tolist() == [[0, 0], [1, 1]]
    assert found["this result's policy"].tolist() == [[1 / 4, 7 / 16]]


def test_a_large_model_gets_only_the_class_asked_about(monkeypatch):
    monkeypatch.setattr(variance, "_MAX_COMPARED_MOVES", 0)
    assert list(variance.frontiers(COIN.model, COIN.exists(0, 0, "history").certificate)) == [
        ("history", False)
    ]


def test_the_gadget_shows_the_moves_of_the_witness():
    result = sat_to_zero_variance().check_one(Formula(2, ((1, 2), (-1,))))
    model = Episodic.over(result.certificate.problem["cases"][0]["target"].episodes.problem)
    played = [move[:3] for move in graph.moves_of(model, result.policy) if move.played and move.state]
    assert played == [(1, 4, "x2, +1"), (2, 3, "-1"), (3, 5, "a, +1"), (4, 5, "b, -1")]


def test_error_against_bandwidth_matches_the_closed_form():
    model = Model(Context(Piecewise.uniform(-1, 1), mean=[1, 0, 1], target=0))
    h, error = lines(charts_of(model.moments(up_to=1))[0])["n = 100"].T
    spread = 6 / (5 * h) - 1 + 12 * h / 35 - 2 * h**2 / 5 + 2 * h**3 / 35 - h**4 / 25
    assert h.max() == 1 and error == pytest.approx(h**4 / 25 + spread / 100)


def test_the_drawn_tiles_are_those_that_the_coder_uses():
    coder, states = TileCoding([0, -1], [1, 2], tiles=3, tilings=4), np.random.default_rng(0).random((200, 2))
    states = states * (1, 3) - (0, 1)
    for tiling in range(4):
        x, y = (
            edges.searchsorted(side) - 1
            for edges, side in zip(features.tiles_of(coder, tiling), states.T, strict=True)
        )
        assert (coder.active(states)[:, tiling] == 9 * tiling + 3 * x + y).all()


@pytest.mark.parametrize(
    "exhibit", EXHIBITS, ids=lambda exhibit: f"{exhibit.topic}.{exhibit.rows.split()[0]}"
)
def test_each_exhibit_draws_and_names_rows_of_the_catalog(exhibit):
    assert is_labeled(exhibit.chart())
    assert all(find([f"{exhibit.topic}.{row}"]) for row in exhibit.rows.split())


def test_a_claims_figures_keep_their_names_and_numbers(page, home, site):
    expected = {
        "mine.stock": {"stock level 0", "stock level 7", "order size 0", "order size 7", "state", "action"},
        "mine.shipping": {"Seattle", "Chicago", "cost 1234", "cost 1231", "1105", "source", "target"},
    }
    for id, parts in expected.items():
        page.goto(f"{home}/claims/{id}.html")
        rows, written = page.locator("table.plan tr").all_inner_texts(), set()
        for image in page.locator("figure img").all():
            assert image.evaluate("image => image.naturalWidth") > 0
            # Matplotlib draws letters as outlines, each text under a comment that spells it.
            drawing = (site / "claims" / image.get_attribute("src")).read_text(encoding="utf-8")
            written |= set(re.findall("<!-- (.*?) -->", drawing))
        assert parts <= written
    assert rows == ["from source\tto target\tamount", "Seattle\tNew York\t1105", "Seattle\tChicago\t5"]
