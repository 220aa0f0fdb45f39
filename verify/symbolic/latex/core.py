"""What the printers of all kinds of terms share: how tightly each form binds, and brackets."""

import re
from collections.abc import Callable, Iterable

from verify.kernel.symbolic.terms import Index, Term
from verify.symbolic.linear import on_paper

# How tightly a form binds. A sum or maximum reaches to the right over products, and not over additions.
QUANTIFIER, LOGIC, COMPARE, ADD, OPERATOR, ENTRYWISE, PRODUCT, POWER, ATOM = range(9)
_TALL = re.compile(r"\\(frac|sum|prod|begin|left)|\\(max|min|lim)_")
WIDE = 55  # characters; what TeX cannot break, such as a fraction, must be no wider

Spelling = tuple[str, int]
Printer = Callable[[Term], Spelling | None]
_PRINTERS: list[Printer] = []


def math(term: Term, outer: int = QUANTIFIER) -> str:
    """One term or formula."""
    spelling, strength = spell(term)
    return fenced(spelling) if strength < outer else spelling


def spell(term: Term) -> Spelling:
    term = on_paper(term)
    return next(filter(None, (each(term) for each in _PRINTERS)), None) or _function(term)


def printer(function: Printer) -> Printer:
    """Registers a function that spells some kinds of terms, and gives None for all others."""
    _PRINTERS.append(function)
    return function


def width(latex: str) -> int:
    """About how many characters wide it is set."""
    return len(
        re.sub(
            r"\\(left|right|math\w+|operatorname|text\w*|frac)|[\s{}^_]|\\[,;]|(?<=\\\w)[a-zA-Z]+|\\",
            "",
            latex,
        )
    )


def fenced(spelling: str, left: str = "(", right: str = ")") -> str:
    """A line cannot break between `\\left` and `\\right`, so only what is tall gets them."""
    if _TALL.search(spelling):
        return rf"\left{left} {spelling} \right{right}"
    return f"{left}{' ' * left[-1].isalpha()}{spelling}{right}"


def joined(terms: Iterable[Term], separator: str = ", ", outer: int = QUANTIFIER) -> str:
    return separator.join(math(term, outer) for term in terms)


def index_of(index: Index) -> str:
    return math(("count", index))


def innermost(value: Term) -> Term:
    return innermost(value[3]) if value[0] in ("lambda", "array") else value


def _function(term: Term) -> Spelling:
    match term:
        case ("norm_1" | "norm_2" | "norm_inf" as tag, x):
            order = r"\infty" if tag == "norm_inf" else tag[-1]
            return fenced(math(x), r"\lVert", r"\rVert") + f"_{{{order}}}", ATOM
        case ("E", p, x):
            return rf"\mathbb{{E}}_{{{math(p)}}}" + fenced(math(x), "[", "]"), ATOM
        case ("Var", p, x):
            return rf"\operatorname{{Var}}_{{{math(p)}}}" + fenced(math(x)), ATOM
        case ("KL", p, q):
            return r"\operatorname{KL}" + fenced(rf"{math(p)} \,\Vert\, {math(q)}"), ATOM
        case ("max" | "min" as tag, *values):
            return f"\\{tag}" + fenced(joined(values), r"\{", r"\}"), POWER
        case ("exp" | "log" as tag, x):
            return f"\\{tag}" + fenced(math(x)), POWER
    word = {"entropy": "H", "trace": "tr"}.get(term[0], term[0])
    return rf"\operatorname{{{word}}}" + fenced(joined(term[1:])), ATOM
