"""The contents, the search and the pages of topics, in a browser."""

from tests.report.helpers import follow


def found(page):
    return page.locator("#results .place code:visible").all_inner_texts()


def test_the_contents_lead_to_a_topic_with_its_notation_and_its_lemmas_folded(page, home):
    page.goto(f"{home}/index.html")
    assert not found(page)
    follow(page.get_by_role("link", name="Markov decision processes"))
    assert "the discount" in page.inner_text(".variables")
    assert "the Bellman optimality operator" in page.locator(".notation").first.inner_text()
    first = page.locator("article").first
    assert first.locator("h3 a").inner_text().startswith("The Bellman optimality operator is a contraction")
    lemma = first.get_by_role("link", name="Maximizing stretches nothing", include_hidden=True)
    assert not lemma.is_visible()
    first.locator("summary").click()
    page.wait_for_url("**/*?open=bellman.contraction")
    follow(lemma)
    page.go_back()
    assert lemma.is_visible()


def test_a_script_gets_a_topic_of_its_own(page, home):
    page.goto(f"{home}/topics/book.html")
    assert (page.inner_text("h1"), page.inner_text(".introduction")) == (
        "Squares",
        "Sums of squares, from the start.",
    )
    assert "the squared separation" in page.inner_text(".notation")
    means = page.locator("article").first
    assert means.locator("h3 a").inner_text() == "The inequality of arithmetic and geometric means"
    assert means.locator(".fold .heading a").all_text_contents() == [
        "No gap is negative",
        "Wrong: Means differ",
    ]
    follow(means.locator(".lesson a", has_text="book.gap"))
    follow(page.locator(".place a"))  # back to the topic, where the lemma is unfolded
    assert page.get_by_role("link", name="No gap is negative").is_visible()


def test_a_script_with_no_titles_has_its_claims_in_order(page, home):
    page.goto(f"{home}/topics/mine.html")
    assert page.locator("article h3 a").all_inner_texts()[:3] == ["Mean", "Few", "Cancel"]
    both = page.locator("[id='mine.both']")
    assert both.locator(".fold .heading a").all_text_contents() == ["Square", "Counterexample: Any sign"]


def test_search_finds_titles_notes_and_the_words_of_the_field(page, home):
    page.goto(f"{home}/index.html")
    for words, first in {
        "Bellman operator": "bellman.contraction",
        "banach": "bellman.contraction.limit",
        "Arithmetic-geometric INEQUALITIES": "book.means",
        "largest entry mean of": "mine.mean",  # in a note
        "squared separation": "book.means",  # in the notation
        "NP-hard": "book.cited",  # in a statement in words
        "Gibbs's": "gibbs",
    }.items():
        page.fill("#search", words)
        assert found(page)[0] == first


def test_the_index_labels_a_wrong_statement_and_why_it_fails(page, home):
    page.goto(f"{home}/index.html?q=means+differ")
    row = page.locator("#results > li").first
    assert row.locator(".wrong .flag").inner_text() == "The wrong statement"
    assert row.locator(".wrong .goal .formula").get_attribute("title") == "gap(a, b) > 0 or a*b < 1"
    assert row.locator(".why").inner_text() == "Why it fails. They agree on equal numbers."


def test_the_filter_and_the_search_survive_back_and_a_reload(page, home):
    page.goto(f"{home}/index.html")
    page.get_by_role("button", name="refuted").click()
    assert set(page.locator("#results .marks .verdict").all_inner_texts()) == {"refuted"}
    page.fill("#search", "SIGN")
    follow(page.locator("#results .heading a").first)
    for come_back in (page.go_back, page.reload):
        come_back()
        assert (found(page), page.input_value("#search")) == (["mine.square.any-sign"], "SIGN")
        assert page.get_by_role("button", name="refuted").get_attribute("aria-pressed") == "true"
    page.fill("#search", "no such words")
    assert page.inner_text("#found") == "Nothing found."
