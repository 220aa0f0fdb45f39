"""The lines of a proof as paragraphs, which TeX can break however long a formula is."""

import re
from collections.abc import Iterable, Mapping, Sequence

from verify.kernel.symbolic.terms import RELATIONS, Term
from verify.symbolic.derivation import FALSE
from verify.symbolic.latex.core import ADD, width
from verify.symbolic.latex.formulas import definition, math
from verify.symbolic.latex.logic import SIGNS
from verify.symbolic.latex.words import breakable
from verify.symbolic.linear import on_paper
from verify.symbolic.printing.checked import key_of
from verify.symbolic.printing.lines import Binding, Definition, Hypothesis, Lemma, Line, Piece

MACROS = r"""% \proofline{indent}{label}{text}; \proofreason goes at the end of a line, \proofnote on its own.
\providecommand{\proofline}[3]{\par\addvspace{3pt}{\raggedright\lineskiplimit2pt\lineskip3pt
  \leftskip\dimexpr2.2em+#1em\relax\hangindent2em\noindent
  \llap{\makebox[\leftskip][l]{\textup{#2}}}#3\par}\addvspace{3pt}}
\providecommand{\proofreason}[1]{\nobreak\hfil\penalty50\hskip1.5em\null\nobreak\hfill\mbox{\small#1}}
\providecommand{\proofnote}[1]{\hfil\break{\small#1}}"""

Labels = Mapping[tuple[Term, ...], str]  # of the lemmas that a document numbers, by `key_of`

_RIGID, _ALIGNED, _BRIEF = 30, 22, 48  # widths: of unbreakable brackets, an aligned left side, a reason
_MAX_DEPTH = 6
_TOKENS = re.compile(r"(\\left|\\right(?![a-z]))|(?<!\\)[{}]|\\begin|\\end")


def inline(latex: str) -> str:
    """A formula in a paragraph. A line may end after a comma or a factor, and within wide brackets."""
    opened, fixed = list[int](), dict[int, str]()
    for token in _TOKENS.finditer(latex):
        if token[0] == r"\left":
            opened.append(token.start())
        elif (
            token[0] == r"\right" and width(within := latex[(start := opened.pop()) : token.start()]) > _RIGID
        ):
            size = "bigg" if re.search(r"\\(sum|prod|frac|begin)", within) else "Big"
            fixed |= {start: rf"\{size}l", token.start(): rf"\{size}r"}
    latex = _TOKENS.sub(lambda token: fixed.get(token.start(), token[0]), latex)
    if width(latex) > _RIGID:
        latex = re.sub(r"\\l(and|or)\\;|:\\;", r"\g<0>\\allowbreak ", latex)
        latex = re.sub(
            r"(?<!\\),(?= |\\ )|\\,(?!\})|\\quad|\\big/|\\text\{ [a-z ]+\}", r"\g<0>\\penalty900 ", latex
        )
    return rf"\(\displaystyle {latex}\)"


def link_of(line: Line) -> str | None:
    """A chain's next relation and term, if the line goes on from the one above."""
    link = line.link(on_paper, math)
    return f"{{}} {SIGNS.get(link[0], link[0])} {math(link[2], ADD)}" if link else None


def math_of(piece: Term | Binding | Definition) -> str:
    if isinstance(piece, Binding):
        return f"{math(piece.head)} = {math(piece.value)}"
    return definition(piece.call) if isinstance(piece, Definition) else math(piece)


def paragraph(depth: int, content: str, label: str = "") -> str:
    return rf"\proofline{{{1.2 * min(depth, _MAX_DEPTH):g}}}{{{label}}}{{{content}}}"


def beside(words: str) -> str:
    """At the right end of a line, or under it."""
    return (
        rf"\proofreason{{{words}}}"
        if width(words) + words.count(" ") // 2 <= _BRIEF
        else rf"\proofnote{{{words}}}"
    )


def paragraphs(lines: Sequence[Line], labels: Labels) -> Iterable[str]:
    """A lemma that has a label is referred to, and not stated again."""
    indent = ""
    for line in lines:
        if line.states and key_of(line.states.statement) in labels:
            continue
        content = words(line.words, labels)
        if (link := link_of(line)) is not None:
            content = indent + inline(link)
        elif line.formula is not None:
            first = on_paper(line.formula)
            left = math(first[1], ADD) if first[0] in RELATIONS and not content else None
            indent = rf"\hphantom{{{inline(left)}}}" if left and width(left) <= _ALIGNED else r"\hspace*{2em}"
            content += "a contradiction" if line.formula == FALSE else inline(math(line.formula))
        reason = words(line.reason, labels).replace(r"\displaystyle", r"\textstyle")
        yield paragraph(line.depth, content + beside(f"by {reason}") * bool(reason), breakable(line.label))


def words(pieces: Iterable[Piece], labels: Labels) -> str:
    return "".join(_word(piece, labels) for piece in pieces)


def _word(piece: Piece, labels: Labels) -> str:
    match piece:
        case str():
            return breakable(piece)
        case Hypothesis(name):
            return f"({breakable(name)})"
        case Lemma(name, statement):
            if key_of(statement) in labels:
                return rf"Lemma~\ref{{{labels[key_of(statement)]}}}"
            return f"lemma {breakable(name)}" if name else "the lemma below"
    return inline(math_of(piece))
