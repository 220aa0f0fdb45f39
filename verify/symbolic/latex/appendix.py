"""Claims as the appendix of a paper, with numbered definitions and lemmas that refer to each other."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verify.kernel.certificate import Certificate, Fields
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import Term
from verify.results import Result, parts_of
from verify.symbolic.latex.document import caveats, point_of, proof_of, stated
from verify.symbolic.latex.formulas import definition
from verify.symbolic.latex.layout import MACROS, inline, paragraph, words
from verify.symbolic.latex.words import breakable, escaped, prose
from verify.symbolic.printing.checked import Checked, key_of
from verify.symbolic.printing.lines import Lemma, definitions_in, listed
from verify.symbolic.printing.prose import short_proof

START = "% An appendix written by verify.\n"
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=1.1in]{geometry}
\usepackage{amsmath,amssymb,amsthm}
\theoremstyle{definition}
\newtheorem{lemma}{Lemma}[section]
\newtheorem{definition}[lemma]{Definition}
\newtheorem{example}[lemma]{Example}
\newtheorem{remark}[lemma]{Remark}
\begin{document}
\appendix
\section{Proofs}
\sloppy"""
_CONVENTIONS = r"""\noindent Index sets are finite and nonempty, \(\Delta(S)\) is the set of
probability vectors on \(S\), and \(0 \log 0 = 0\). A comparison of arrays holds in every entry,
and exp, log, roots, absolute values and division act on each entry.
Each proof below is told from a certificate that a program has checked."""
_MAX_TITLE, _MAX_PARTS = 50, 12


class Entry(NamedTuple):
    """A claim's id, its docstring, and its result."""

    id: str
    lesson: str
    result: Result


def to_appendix(entries: Sequence[Entry], introduction: str = "") -> str:
    """A whole document. Each lemma comes after those that it uses, be they among the entries or not."""
    appendix = _Appendix([part for entry in entries for part in _parts(entry)])
    opening = [
        _PREAMBLE,
        MACROS,
        *[rf"\noindent {prose(introduction)}\medskip"] * bool(introduction),
        _CONVENTIONS,
    ]
    return START + "\n\n".join([*opening, *appendix.blocks, "\\end{document}\n"])


def _parts(entry: Entry) -> Iterable[Entry]:
    """A short conjunction, part by part."""
    certificate = entry.result.certificate
    if certificate is None or not 0 < len(certificate.problem.get("parts", ())) <= _MAX_PARTS:
        yield entry
        return
    for n, part in enumerate(parts_of(certificate), 1):
        yield from _parts(Entry(f"{entry.id}, part {n}", entry.lesson * (n == 1), Result(part)))


def _theorem_in(result: Result) -> Certificate | None:
    return (
        result.certificate if result.certificate and result.certificate.kind == "symbolic.theorem" else None
    )


class _Appendix:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.blocks: list[str] = []
        self._lemmas: dict[tuple[Term, ...], str] = {}
        self._definitions: dict[tuple[str, Term], str] = {}
        self._labels: set[str] = set()
        self._told: set[str] = set()
        theorems = ((_theorem_in(entry.result), entry) for entry in reversed(entries))
        self._claims = {
            key_of(Statement.read(theorem.problem)): entry for theorem, entry in theorems if theorem
        }
        for entry in entries:
            if (theorem := _theorem_in(entry.result)) is None:
                self._other(entry)
            else:
                self._theorem(theorem.problem, theorem.evidence, theorem.evidence.get("lemmas", ()), entry.id)
                self._repeated(entry, theorem)

    def _theorem(self, problem: Fields, evidence: Fields, shelf: Sequence[Fields], name: str | None) -> None:
        """`shelf` has the proofs of the lemmas that it may use."""
        key = key_of(Statement.read(problem))
        if key in self._lemmas:
            return
        proof = Checked(problem, evidence)
        lines = short_proof(proof)
        for lemma in dict.fromkeys(x for line in lines for x in line.reason if isinstance(x, Lemma)):
            self._used(lemma, shelf)
        if key in self._lemmas:  # It only repeats one of those.
            return
        entry, ending = self._claims.get(key), proof_of(lines, self._lemmas)
        self._lemma(proof.statement, proof.names, entry.id if entry else name, entry)
        notes = entry.result.notes if entry else ()
        sources = (
            entry.result.rests_on if entry and entry.id == name else map(str, problem.get("rests_on", ()))
        )
        self.blocks.append("\n".join([*ending, *caveats(sources, notes)]))

    def _used(self, lemma: Lemma, shelf: Sequence[Fields]) -> None:
        key = key_of(lemma.statement)
        own = next(x for x in shelf if key_of(Statement.read(x["problem"])) == key)
        if not lemma.is_standard:
            self._theorem(own["problem"], own, shelf, lemma.name)
        elif key not in self._lemmas:
            self._lemma(lemma.statement, [], lemma.name, None)
            self.blocks.append(r"\noindent This is a standard fact, whose proof is in the certificate.")

    def _lemma(
        self, statement: Statement, names: Sequence[str], title: str | None, entry: Entry | None
    ) -> None:
        meanings = self._defined(statement)
        label = self._lemmas[key_of(statement)] = self._label("lem", title or "step")
        self._environment(
            "lemma", title, [rf"\label{{{label}}}", *stated(statement, names), *meanings], entry
        )

    def _repeated(self, entry: Entry, theorem: Certificate) -> None:
        if entry.id not in self._told:
            label = self._lemmas[key_of(Statement.read(theorem.problem))]
            self._environment("remark", entry.id, [rf"This is Lemma~\ref{{{label}}}."], entry)

    def _defined(self, statement: Statement) -> list[str]:
        """Numbers the definitions that are new, and says which the statement means."""
        used = definitions_in(statement.formulas)
        for new in (x for x in used if x.key not in self._definitions):
            label = self._definitions[new.key] = self._label("def", new.key[0])
            body = [rf"\label{{{label}}}Write", paragraph(0, inline(definition(new.call)) + ".")]
            self._environment("definition", None, body, None)
        names = words(listed([("var", x.key[0])] for x in used), {})
        references = "".join(map(str, listed([rf"\ref{{{self._definitions[x.key]}}}"] for x in used)))
        verb = "are as in Definitions" if len(used) > 1 else "is as in Definition"
        return [rf"\noindent Here {names} {verb}~{references}."] if used else []

    def _other(self, entry: Entry) -> None:
        """What is no theorem never passes for a lemma."""
        result, certificate = entry.result, entry.result.certificate
        if certificate is not None and certificate.kind.startswith("symbolic."):
            statement = Statement.read(certificate.problem)
            meanings = self._defined(statement)
            opening = (
                "The following claim is false." if result.verdict == "refuted" else "Consider this claim."
            )
            body = [opening, *stated(statement, []), *meanings, r"\par", *point_of(certificate)]
            self._environment("example", entry.id, [*body, *caveats(result.rests_on, result.notes)], entry)
            return
        text = r"\newline ".join(breakable(line) for line in result.statement.splitlines() if line.strip())
        heading = rf"No proof is given here. The verdict is \textbf{{{result.verdict}}} ({result.scope}):"
        body = [heading, paragraph(0, text), *caveats(result.rests_on, result.notes)]
        self._environment("remark", entry.id, body, entry)

    def _environment(self, kind: str, title: str | None, body: Sequence[str], entry: Entry | None) -> None:
        if entry is not None:
            self._told.add(entry.id)
            self.blocks += [rf"\medskip\noindent {prose(entry.lesson)}"] * bool(entry.lesson)
        note = f"[{{{escaped(title)}}}]" if title and len(title) <= _MAX_TITLE else ""
        self.blocks.append("\n".join([rf"\begin{{{kind}}}{note}", *body, rf"\end{{{kind}}}"]))

    def _label(self, kind: str, name: str) -> str:
        label = f"{kind}:{re.sub('[^A-Za-z0-9.]+', '-', name)}"
        while label in self._labels:
            label += "+"
        self._labels.add(label)
        return label
