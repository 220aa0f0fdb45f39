from xml.etree.ElementTree import fromstring

import pytest

import verify
from verify.report import necessity
from verify.report.mathml import typeset
from verify.report.notebook import to_html
from verify.report.theorems import Theorem
from verify.symbolic.inputs import Reader
from verify.symbolic.points.grounding import Grounding


def statement(goal, *given):
    return Reader().statement(goal, given, None)[0]


def tree(text):
    return fromstring(typeset(statement(text).goal).replace("<wbr>", ""))


@pytest.mark.parametrize(
    ("text", "stretches"),
    [
        ("-x - y < -z", ["-x", "-y", "<-z"]),
        ("abs(x - y)**2 - max(x + 1, y) > 0", ["|x-y|2", "-max{x+1,y}", ">0"]),
        ("a*(b + c) != 1/3", ["a(b+c)", "≠13"]),
        ("len(I) - 1 >= abs(lam)", ["|I|", "-1", "≥|λ|"]),
        ("all(step_size[i] > größe for i in I)", ["∀i∈I:step_sizei", ">größe"]),
        ("sum(x[i] for i in I) <= max(x[i] for i in I)", ["∑i∈Ixi", "≤maxi∈Ixi"]),
    ],
)
def test_lines_break_only_before_outermost_binary_operators(text, stretches):
    assert ["".join(math.itertext()).replace("\N{MINUS SIGN}", "-") for math in tree(text)] == stretches


def test_a_name_is_one_identifier_and_a_sum_has_its_range_below():
    formula = tree("sum(step_size[i] for i in I) > 0")
    assert "step_size" in [name.text for name in formula.iter("mi")]
    assert ["".join(part.itertext()) for part in next(formula.iter("munder"))] == ["∑", "i∈I"]


def test_a_witness_names_the_entry_that_fails():
    result = verify.refute("all(0 < x[i] and log(x[i]) < 1 for i in I)", at={"I": 3, "x": [1, 3, 2]})
    breach = Theorem.of(result.certificate).breach
    assert (breach.indices, breach.left, breach.right) == ({"i": 1}, "about 1.0986123", "1")


def test_a_witness_finds_the_entry_within_a_definition_and_an_array():
    result = verify.refute("Below(x, 2)", "x in Real(I)", let={"Below(y, c)": "y <= c"}, at={"x": [1, 3]})
    breach = Theorem.of(result.certificate).breach
    assert (breach.indices, breach.left, breach.right) == ({"i": 1}, "3", "2")


def test_a_notebook_shows_definitions_and_the_values_of_maps():
    given, let = ['pi in Map(S, {"stay", "go"})'], {"moves[s]": '1 if pi[s] == "go" else 0'}
    page = to_html(verify.refute("sum(moves[s] for s in S) == 0", given, let=let, at={"pi": [0, 1]}))
    assert '<div class="definition wide"><span class="formula" title="moves[s] = 1 if' in page
    assert 'title="&#34;stay&#34;"' in page


@pytest.mark.parametrize("point", [{"x": 1, "y": 2}, {"x": 3, "y": 2}, {"x": 1, "y": [2]}])
def test_a_point_that_the_kernel_does_not_accept_is_not_shown(monkeypatch, point):
    # In turn: the goal holds, the hypothesis fails, a value does not fit.
    monkeypatch.setattr(Grounding, "point", lambda *_: point)
    weakened = statement("x**2 <= y**2", "x <= y")
    assert necessity._faults.__wrapped__(weakened) == (None, None)
