from urllib.parse import urlparse

MARKUP = "<img src=x onerror=\"window.injected=1\"></script><b id='injected'>&amp; $x$ {{ 7*7 }}"

SCRIPT = f'''
import numpy as np
import pandas as pd
import verify
from verify.reductions import Formula, sat_to_zero_variance

MARKUP = {MARKUP!r}
P, R = [[[0.5, 0.5], [0.1, 0.9]], [[1, 0], [0.3, 0.7]]], [[1, 0], [2, 3]]


@verify.claim("mine.square")
def square():
    """Squaring keeps the order of numbers that are not negative."""
    return verify.prove("x**2 <= y**2", given={{"sign": "0 <= x", "order": "x <= y", "spare": "z > 0"}})


@verify.claim("mine.square.any-sign", expect="refuted", corrected_by="mine.square")
def any_sign():
    return verify.refute("x**2 <= y**2", given=["x <= y"], at={{"x": -3, "y": "1/2"}})


@verify.claim("mine.mean")
def mean():
    """A mean of `x` is at most the largest entry."""
    given = {{MARKUP: "all(p[i] >= 0 for i in I)", "total": "sum(p[i] for i in I) == 1"}}
    return verify.prove("sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)", given=given)


@verify.claim("mine.few")
def few():
    return verify.prove("len(I)*x**2 <= 9999*x**2", given={{"few": "len(I) <= 9999"}})


@verify.claim("mine.cancel")
def cancel():
    return verify.prove("x/x == 1", given={{"positive": "x > 0"}})


@verify.claim("mine.both", expect="certified")
def both():
    return verify.every([square(), verify.Transport([1, 2], [2, 1], [[0, 2], [1, 5]]).solve("pivots")])


@verify.claim("mine.cited", expect="conditional")
def cited():
    return verify.cite("Cited " + MARKUP, "Source " + MARKUP, using=[square()])


def named():
    mdp = verify.MDP(P, R, 0.5, states=[MARKUP, "$\\\\frac{{"], actions=["<i>wait", "work"])
    return mdp.check(policy=[1, 1])


named.__doc__ = "Lesson " + MARKUP
named = verify.claim("mine.names", expect="refuted", corrected_by="elsewhere")(named)


@verify.claim("mine.gadget", expect="certified")
def gadget():
    return sat_to_zero_variance().check_one(Formula(2, ((1, 2), (-1,))))


@verify.claim("mine.stock", expect="certified")
def stock():
    states, actions = ([f"{{kind}} {{k}}" for k in range(8)] for kind in ("stock level", "order size"))
    return verify.MDP([np.eye(8)] * 8, np.eye(8), 0, states=states, actions=actions).solve()


@verify.claim("mine.shipping", expect="certified")
def shipping():
    cost = pd.DataFrame([[1234, 1231]], ["Seattle"], ["New York", "Chicago"])
    return verify.Transport([1110], [1105, 5], cost).solve("pivots")


@verify.claim("index", expect="tested")
def sampled():
    return verify.tested("long" * 100, [True] * 3, seed=1)
'''

ONE_CLAIM = """
import verify

@verify.claim({id!r}, expect="tested")
def only():
    return verify.tested("It holds", [True], seed=0)
"""

# JavaScript that plays each state, and lists the labels that overlap, leave their diagram or are too small.
CROWDED = """states => states.flatMap(state => {
    Play.change(state);
    if (!byId("error").hidden) return [[state, byId("error").textContent]];
    return [...document.querySelectorAll(".play svg")].flatMap(diagram => {
        const frame = diagram.getBoundingClientRect(), labels = [...diagram.querySelectorAll("g")];
        const boxes = labels.map(label => label.getBoundingClientRect());
        const meet = (p, q) => Math.min(p.right, q.right) - Math.max(p.left, q.left) > 1
            && Math.min(p.bottom, q.bottom) - Math.max(p.top, q.top) > 1;
        const outside = p => p.left < frame.left - 1 || p.right > frame.right + 1
            || p.top < frame.top - 1 || p.bottom > frame.bottom + 1;
        const small = text => parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a < 12;
        return labels
            .filter((label, k) => small(label.querySelector("text")) || outside(boxes[k])
                || boxes.slice(k + 1).some(box => meet(box, boxes[k])))
            .map(label => [state, label.textContent]);
    });
})"""

# A script with a topic's trimmings, whose claims lean on each other and on the library.
BOOK = '''
"""Sums of squares, from the start."""

import verify
from verify import Proof

TITLE = "Squares"
NOTATION = {"gap(x, y)": "the squared separation of `x` and `y`", "w[i]": "a weighting"}
GAP = {"gap(x, y)": "(x - y)**2"}


@verify.claim("book.gap")
def no_gap_is_negative():
    return verify.prove("gap(x, y) >= 0", let=GAP)


@verify.claim("book.means", title="The inequality of arithmetic and geometric means")
def means():
    """Expand the square, as in book.gap."""
    proof = Proof("2*a*b + gap(a, b) == a**2 + b**2 and gap(a, b) >= 0", let=GAP)
    return proof.qed(proof.apply(no_gap_is_negative, {"x": "a", "y": "b"}))


@verify.claim("book.means.strict", title="Means differ", expect="refuted", corrected_by="book.means")
def strict():
    """They agree on equal numbers."""
    return verify.refute("gap(a, b) > 0 or a*b < 1", let=GAP, at={"a": 3, "b": 3})


@verify.claim("book.library")
def a_divergence_is_above_minus_one():
    proof = Proof("KL(w, q) > -1", ["w, q in Simplex(I)", "q > 0"])
    return proof.qed(proof.apply("gibbs", {"p": "w"}))


@verify.claim("book.key")
def odd_functions():
    return verify.prove("xlogy(0, x) + quotient(x, 0) == 0", ["x > 0"])


@verify.claim("book.long")
def long():
    total = " + ".join(f"{name}*exp({name} + offset)" for name in ("first", "second", "third", "fourth"))
    let = {"sign": "(1 if first > second or third > 0 else 2) if fourth > offset else 0"}
    return verify.prove(f"abs(sign + ({total})/(1 + sum(y[i]**2*z[i]**2 for i in I))) >= 0", let=let)


@verify.claim("book.cited", expect="conditional")
def cited():
    return verify.cite("Deciding satisfiability is NP-hard.", "Cook 1971")


@verify.claim("book.crash")
def crash():
    return open("/no/such/folder/data.csv")


@verify.claim("book.stuck")
def stuck():
    proof = Proof("x**2 >= 0")
    return proof.qed(proof.have("x > 0"))
'''


def follow(link):
    """Click a link, and wait for its page: a click alone returns while the browser is between the two."""
    path = urlparse(link.evaluate("a => a.href")).path
    link.click()
    link.page.wait_for_url(lambda url: urlparse(url).path == path)
