"""Terms as MathML, which browsers typeset with no script, font file or network."""

import html
import re
from functools import lru_cache
from itertools import pairwise
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from verify.kernel.symbolic.notation import show, show_definition
from verify.kernel.symbolic.terms import Term
from verify.symbolic.derivation import FALSE
from verify.symbolic.latex.formulas import definition, math
from verify.symbolic.latex.layout import link_of, math_of
from verify.symbolic.printing.lines import Binding, Definition, Line, Piece
from verify.symbolic.printing.text import words

MAX_LATEX = 20_000  # characters; a longer formula is shown as text

_BREAK_BEFORE = set("=<>≤≥≠≔∧\N{LOGICAL OR}⟹⟺+\N{MINUS SIGN}")
_TAGS = {**dict.fromkeys(":≔⟹⟺¬", "mo"), "∞": "mi"}  # where the converter's own would be spaced wrongly
_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_RESPELLINGS = {
    r"(?<!\\left)([(\[]|\\\{|\\l[vV]ert)": r"{\1",  # so that what is fenced is one element
    r"(?<!\\right)([)\]]|\\\}|\\r[vV]ert)": r"\1}",
    r"\^\{\\prime\}": "\N{PRIME}",
    r"\\mathbf\{0\}": "\N{MATHEMATICAL BOLD DIGIT ZERO}",
    r"\\mathbf\{1\}": "\N{MATHEMATICAL BOLD DIGIT ONE}",
    r"\\big/": "/",
    ":=": "≔",
}


@lru_cache(maxsize=4096)
def typeset(term: Term) -> Markup:
    return _converted(math(term), show(term))


def typeset_definition(call: Term) -> Markup:
    return _converted(definition(call), show_definition(call))


def typeset_line(line: Line) -> Markup:
    """A line of a proof, with the words that its text has."""
    pieces = [line.label, " " * bool(line.label), *map(_piece, line.words)]
    if line.formula == FALSE:
        pieces.append("a contradiction")
    elif line.formula is not None:
        link = link_of(line)
        pieces.append(_converted(link, show(line.formula)) if link else typeset(line.formula))
    if line.reason:
        pieces.append(
            Markup('<span class="reason">, by {}</span>').format(Markup().join(map(_piece, line.reason)))
        )
    return Markup().join(pieces)


def _piece(piece: Piece) -> str:
    if isinstance(piece, tuple | Binding | Definition):
        return _converted(math_of(piece), words([piece]))
    return words([piece])


def _converted(latex: str, text: str) -> Markup:
    """Browsers break no line within a `math` element, so there is one for each stretch between operators."""
    if len(latex) > MAX_LATEX:
        return Markup("<code>{}</code>").format(text)
    for pattern, replacement in _RESPELLINGS.items():
        latex = re.sub(pattern, replacement, latex)
    row = convert_to_element(latex)[0]
    _mend(row)
    stretches = [Element("math", displaystyle="true")]
    for child in row:
        if child.tag == "mo" and child.text in _BREAK_BEFORE and _ends_a_term(stretches[-1]):
            child.set("form", "infix")
            stretches.append(Element("math", displaystyle="true"))
        stretches[-1].append(child)
    pieces = Markup("<wbr>").join(Markup(tostring(x, "unicode", method="html")) for x in stretches)
    return Markup('<span class="formula" title="{}">{}</span>').format(text, pieces)


def _ends_a_term(stretch: Element) -> bool:
    marks = [child for child in stretch if child.tag != "mspace"]
    return bool(marks) and marks[-1].tag != "mo"


def _mend(element: Element) -> None:
    """Turn the converter's output into MathML Core with ordinary spacing."""
    element.text = element.text and html.unescape(element.text)
    for child in element:
        _mend(child)
    for before, child in pairwise(element):
        if child.text == "\N{MINUS SIGN}" and before.tag == "mo":
            child.set("form", "prefix")
    element.tag = _TAGS.get(element.text or "", element.tag)
    if element.tag == "mo" and element.text in ("|", "‖"):
        element.attrib.update(lspace="0", rspace="0", stretchy=element.get("stretchy", "false"))
    elif element.tag == "mo" and (element.text or "").isalpha():
        element.attrib.update(lspace="0", rspace="0.1em")
    elif (
        element.tag in _LIMITS
        and element[0].tag == "mo"
        and element[0].text in ("∑", "∏", "max", "min", "lim")
    ):
        element.tag = _LIMITS[element.tag]
        element[0].set("movablelimits", "false")
    if element.tag == "mrow" and len(element) > 1 and all(x.get("mathvariant") == "italic" for x in element):
        name = "".join(letter.text or "" for letter in element)
        element.clear()
        element.tag, element.text = "mi", name
