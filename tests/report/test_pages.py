"""The page of a claim, in a browser."""

from fractions import Fraction
from pathlib import Path

import pytest

import verify
from tests.report.helpers import MARKUP, follow


def visit(page, home, id):
    page.goto(f"{home}/claims/{id}.html")


def matrix(page, name):
    """The entries of the array that the page shows under a name."""
    value = page.locator(".value", has=page.locator(f":scope > span > .formula[title='{name}']"))
    rows = (row.locator("td").all_inner_texts() for row in value.locator("tr").all())
    return [[Fraction(x.replace("\N{MINUS SIGN}", "-")) for x in row] for row in rows]


def test_a_theorem_is_typeset_with_its_hypotheses_and_steps(page, home):
    visit(page, home, "mine.square")
    assert page.locator(".own .hypotheses .name").all_inner_texts() == ["(sign)", "(order)", "(spare)"]
    assert page.locator(".own .goal").text_content() == "x2≤y2"
    page.locator(".steps a.within", has_text="(sign)").first.click()
    assert page.locator(":target .formula").get_attribute("title") == "0 <= x"
    page.locator(".steps summary").click()
    assert not page.locator(".line").first.is_visible()


def test_a_lemma_is_linked_both_ways(page, home):
    visit(page, home, "bellman.contraction")
    follow(page.locator(".steps .reason a.lemma").first)
    assert page.inner_text("h1") == "One step shrinks by the discount"
    assert page.locator(".uses a").all_inner_texts() == ["Averaging stretches nothing"]
    follow(page.locator(".users a", has_text="optimality operator is a contraction"))
    assert page.url == f"{home}/claims/bellman.contraction.html"


def test_a_lemma_of_the_library_has_a_page_with_its_proof(page, home):
    visit(page, home, "book.library")
    follow(page.locator(".steps .reason a.lemma"))
    assert page.inner_text("h1") == "Lemma gibbs" and "Gibbs' inequality" in page.inner_text(".lesson")
    assert page.locator(".line").count()
    assert page.locator(".users a").all_inner_texts() == ["A divergence is above minus one"]


def test_a_definition_is_linked_both_ways(page, home):
    visit(page, home, "bellman.contraction")
    page.locator(".reason a.within:has(.formula[title=T])").click()
    assert "the Bellman optimality operator" in page.inner_text(":target")
    page.locator(".terms").get_by_role("link", name="T", exact=True).click()
    assert page.locator(":target .formula").first.get_attribute("title").startswith("T(v)[s] = max(")
    follow(page.locator(":target a", has_text="Banach"))
    assert page.url == f"{home}/claims/bellman.contraction.limit.html"


def test_a_conditional_page_typesets_and_links_what_it_uses(page, home):
    visit(page, home, "mine.cited")
    assert "x**2" not in page.inner_text("main") and page.locator(".part .goal").text_content() == "x2≤y2"
    follow(page.locator(".part a.lemma"))
    assert page.url == f"{home}/claims/mine.square.html"


def test_the_key_has_just_the_symbols_in_use(page, home):
    visit(page, home, "book.key")
    xlogy, quotient = page.locator(".key dd").all_inner_texts()
    assert xlogy.startswith("xlogy(x, y), which is 0") and quotient.startswith("x/y, but 0")


def test_a_wrong_statement_is_labeled_and_stands_beside_its_correction(page, home):
    visit(page, home, "book.means.strict")
    assert page.inner_text("h1") == "Wrong: Means differ"
    assert page.locator("h2").all_inner_texts()[:4] == [
        "The wrong statement",
        "Its correction",
        "Why it fails",
        "The counterexample",
    ]
    assert page.inner_text("h2:text('Why it fails') + p") == "They agree on equal numbers."
    wrong, right = page.locator(".pair .card").all()
    assert wrong.bounding_box()["y"] == right.bounding_box()["y"]
    follow(right.get_by_role("link").first)
    assert "Means differ" in page.inner_text(".mistakes")


def test_a_counterexample_has_both_sides_of_each_comparison_that_fails(page, home):
    visit(page, home, "book.means.strict")
    assert page.locator(".value").all_text_contents() == ["a = 3", "b = 3", "gap(a,b) = 0"]
    assert page.locator(".breach b").all_text_contents() == ["0", "0", "9", "1"]


def test_the_numbers_on_the_page_of_bairds_example_give_its_matrix(page, home):
    visit(page, home, "features.td-convergence.baird")
    P, X, [d], A = (matrix(page, name) for name in "PXdA")
    states, features = range(7), range(8)
    ahead = [
        [X[s][j] - Fraction(99, 100) * sum(P[s][t] * X[t][j] for t in states) for j in features]
        for s in states
    ]
    assert [[sum(d[s] * X[s][i] * ahead[s][j] for s in states) for j in features] for i in features] == A
    # numpy gives A the eigenvalues -0.23925 and -0.02218, whose sum and product these are.
    assert page.locator(".formula[title*='t**2 + 183/700*t + 13/2450']").count() == 1


def test_a_refuted_policy_comes_with_its_model(page, home):
    visit(page, home, "mine.names")
    rows = page.locator(".moves tr").all()
    assert len(rows) == 5 and "paying 1 (1/2); to " in rows[1].inner_text()


def test_a_refuted_reduction_shows_one_instance(page, home):
    visit(page, home, "variance.thresholds.positive-mean")
    text = page.inner_text("main")
    assert "SAT: (x1), over 1 variable" in text and "shrinks" not in text and "no clauses" not in text
    assert "breaks the duty" in page.inner_text(".reasons") and "breaks" not in page.inner_text(".own")
    assert "in the standard reduction" in text


def test_only_needed_hypotheses_get_counterexamples_and_each_replays(page, site):
    page.goto(f"{site.as_uri()}/claims/mine.square.html?open=without")
    assert page.locator(".dropped > p:first-child > b").all_inner_texts() == ["sign", "order"]
    assert "Not needed: spare" in page.inner_text(".steps") and not page.locator(".undecided").count()
    for link, kept in zip(page.locator(".dropped a").all(), ("x <= y", "0 <= x"), strict=True):
        replayed = verify.replay(site / "claims" / link.get_attribute("href"))
        assert replayed.verdict == "refuted"
        assert replayed.statement == f"x**2 <= y**2\ngiven {kept}\ngiven z > 0"


def test_a_search_that_finds_nothing_claims_nothing(page, site):
    visit(page, site.as_uri(), "mine.few")  # The smallest counterexample has 10,000 members.
    assert not page.locator(".dropped").count()
    assert "no counterexample without few. That does not show" in page.text_content(".undecided")


def test_a_hypothesis_that_keeps_the_statement_defined_is_shown_as_such(page, site):
    visit(page, site.as_uri(), "mine.cancel")
    assert "x/x is undefined when x = 0" in page.text_content(".dropped")
    assert "it is false" not in page.text_content("main") and not page.locator(".undecided").count()


def test_a_conjunction_shows_each_part(page, site):
    visit(page, site.as_uri(), "mine.both")
    assert page.locator(".own .part .verdict").all_inner_texts() == ["proved", "certified"]
    assert page.locator(".own .part a.lemma").all_inner_texts() == ["Square"]
    assert page.locator(".part .dropped").count() == 2 and page.locator("table.plan").count() == 1
    assert page.locator("figure img").get_attribute("alt") == "An optimal plan and its potentials"


@pytest.mark.parametrize(
    ("name", "selector", "text"),
    [
        ("mine.names", ".lesson", f"Lesson {MARKUP}"),
        ("mine.names", ".notes li", MARKUP.partition("<b")[0]),
        ("mine.mean", ".hypotheses .name", MARKUP),
        ("mine.cited", ".statement", f"Cited {MARKUP}"),
        ("mine.cited", ".rests-on li", f"Source {MARKUP}"),
    ],
)
def test_markup_in_names_stays_text(page, site, name, selector, text):
    visit(page, site.as_uri(), name)
    assert text in page.locator(selector).first.inner_text()


def test_a_certificate_downloads_as_a_file_and_replays(page, home, site, tmp_path):
    visit(page, home, "mine.mean")
    with page.expect_download() as download:
        page.click(".download")
    saved = tmp_path / download.value.suggested_filename
    download.value.save_as(saved)
    assert page.url.endswith("mine.mean.html") and page.inner_text("pre") == f"verify replay {saved.name}"
    assert saved.read_bytes() == (site / "certificates/mine.mean.json").read_bytes()
    assert verify.replay(saved).verdict == "proved"


@pytest.mark.parametrize(
    ("id", "words"),
    [("book.crash", "No such file or directory: 'data.csv'"), ("book.stuck", "is not proved")],
)
def test_a_failure_is_placed_without_its_folder(page, home, site, id, words):
    visit(page, home, id)
    note = page.locator(".notes li").first.inner_text()
    assert note.startswith("book.py:") and words in note
    assert str(site.parent) not in page.content() and str(Path.cwd()) not in page.content()


def test_a_correction_that_is_no_claim_gets_a_warning(page, home):
    visit(page, home, "mine.names")
    assert page.inner_text(".warning") == "Its correction, elsewhere, is not in this report."


def test_a_notebook_result_keeps_to_its_own_cell(page):
    mdp = verify.MDP([[[1.0]], [[1.0]]], [[0, 1]], 0.5, states=["<b id='injected'>"], actions=["<i>", "$b$"])
    results = [mdp.check(policy=[0]), verify.prove("x**2 >= 0"), verify.tested(MARKUP, [True], seed=0)]
    page.set_content("<p id='host'>host</p>")
    style = "JSON.stringify(getComputedStyle(document.getElementById('host')))"
    before = page.evaluate(style)
    page.set_content("<p id='host'>host</p>" + "".join(result._repr_html_() for result in results))
    assert page.evaluate(style) == before
    assert page.locator(".verdict").all_inner_texts() == ["refuted", "proved", "tested"]
    assert page.locator("#injected, script").count() == 0
    assert MARKUP in page.inner_text("body") and "<b id='injected'>" in page.inner_text(".notes")
    assert page.locator(".goal math").count() and page.evaluate("document.images[0].naturalWidth") > 0
