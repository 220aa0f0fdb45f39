"""Users' text, as text: nothing in it is a command, and pdflatex has a glyph for all of it."""

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = {word: "\\" + word for word in _GREEK.split()}
GREEK |= {
    unicodedata.lookup(
        f"GREEK {'SMALL' if word.islower() else 'CAPITAL'} LETTER {word.upper().replace('MBD', 'MD')}"
    ): command
    for word, command in GREEK.items()
}
_SYMBOLS = (
    "≤le ≥ge ≠ne ≈approx ∞infty ∈in →to ⇒Rightarrow ∑sum ∀forall ∃exists ±pm ·cdot √surd ‖Vert ⊆subseteq"
)
_MATH = GREEK | {entry[0]: "\\" + entry[1:] for entry in _SYMBOLS.split()}
_MATH |= {
    "<": "<",
    ">": ">",
    "|": "|",
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "²": "{}^2",
}
_ESCAPES = {c: "\\" + c for c in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\^{}",
    "~": r"\~{}",
    "[": "{[}",
    "]": "{]}",
    '"': "''",
}
_BUILT_IN = "ßøØæÆœŒłŁ§—“”…\N{EN DASH}\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}"
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_LONG_WORD = re.compile(r"\S{24,}")


def escaped(text: str) -> str:
    """A character that TeX lacks is given by its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(c: str) -> str:
    if c in _MATH:
        return rf"\({_MATH[c]}\)"
    if c.isspace():
        return " "
    if (c.isascii() and c.isprintable()) or c in _BUILT_IN:
        return _ESCAPES.get(c, c)
    has_accent = c < "\u0180" and unicodedata.normalize("NFD", c)[-1] in _ACCENTS
    return c if has_accent else f"{{[}}U+{ord(c):04X}{{]}}"


def breakable(text: str) -> str:
    """Escaped, and a line may end within a word that is too long for one."""
    words, long_words = _LONG_WORD.split(text), _LONG_WORD.findall(text)
    broken = (r"\allowbreak{}".join(map(escaped, re.findall(r"\w{1,16}\W?|\W", x))) for x in long_words)
    return "".join(escaped(x) + y for x, y in zip(words, [*broken, ""], strict=True))


def prose(text: str) -> str:
    """A docstring, with its paragraphs, and with what is in backquotes as code."""
    paragraphs = (enumerate(re.split("`([^`]+)`", x)) for x in re.split(r"\n\s*\n", text.strip()))
    return "\n\n".join(
        "".join(rf"\texttt{{{breakable(x)}}}" if n % 2 else breakable(x) for n, x in pieces)
        for pieces in paragraphs
    )
