"""Terms as MathML, which browsers typeset with no script, font file or network."""

import html
from functools import lru_cache
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.terms import Term
from verify.symbolic.latex import math

MAX_LATEX = 20_000  # characters; a longer formula is shown as text

_BREAK_BEFORE = set("=<>≤≥≠∧\N{LOGICAL OR}⟹+\N{MINUS SIGN}")
_READ_AS_NAMES = {":", "⟹", "¬"}


@lru_cache(maxsize=4096)
def typeset(term: Term) -> Markup:
    """Browsers break no line within a `math` element, so there is one for each stretch between operators."""
    latex = math(term)
    if len(latex) > MAX_LATEX:
        return Markup("<code>{}</code>").format(show(term))
    row = convert_to_element(latex)[0]
    _mend(row)
    stretches = [Element("math", displaystyle="true")]
    for child in row:
        if child.tag == "mo" and child.text in _BREAK_BEFORE and _ends_a_term(stretches[-1]):
            child.set("form", "infix")
            stretches.append(Element("math", displaystyle="true"))
        stretches[-1].append(child)
    pieces = Markup("<wbr>").join(Markup(tostring(x, "unicode", method="html")) for x in stretches)
    return Markup('<span class="formula" title="{}">{}</span>').format(show(term), pieces)


def _ends_a_term(stretch: Element) -> bool:
    marks = [child for child in stretch if child.tag != "mspace"]
    return bool(marks) and (marks[-1].tag != "mo" or _closes(marks[-1]))


def _closes(operator: Element) -> bool:
    return operator.text in ("|", ")") and operator.get("form") != "prefix"


def _mend(element: Element) -> None:
    """Turn the converter's output into MathML Core with ordinary spacing."""
    element.text = element.text and html.unescape(element.text)
    for child in element:
        _mend(child)
    for before, child in pairwise(element):
        if child.text == "\N{MINUS SIGN}" and before.tag == "mo" and not _closes(before):
            child.set("form", "prefix")
    if element.tag == "mi" and element.text in _READ_AS_NAMES:
        element.tag = "mo"
    if element.tag == "mo" and element.text == "|":
        element.attrib.update(lspace="0", rspace="0")
    elif element.tag == "mo" and (element.text or "").isalpha():
        element.attrib.update(lspace="0", rspace="0.1em")
    elif element.tag == "msub" and element[0].tag == "mo" and element[0].text in ("∑", "max", "min"):
        element.tag = "munder"
        element[0].set("movablelimits", "false")
    if element.tag == "mrow" and len(element) > 1 and all(x.get("mathvariant") == "italic" for x in element):
        name = "".join(letter.text or "" for letter in element)
        element.clear()
        element.tag, element.text = "mi", name
