"""Looking a lemma up in the library, by words or by the shape of a term."""

import ast
import re
from difflib import get_close_matches
from typing import NamedTuple
from unicodedata import combining, normalize

from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.terms import RELATIONS, Binder, Term, subterms
from verify.symbolic.applying import lawless, unmatched
from verify.symbolic.hints.citations import spelled
from verify.symbolic.inputs import Given, Reader
from verify.symbolic.language.text import Source
from verify.symbolic.lemmas import Lemma, library
from verify.symbolic.patterns import Match, open_subterms

_MAX_BY_SHAPE = 8
_ON_ARRAYS, _REDUCING = ("E", "Var", "KL", "TV", "entropy", "logsumexp", "norm"), ("sum", "max", "min")


class Found(NamedTuple):
    """`where` has the values at which the lemma meets the shape."""

    id: str
    lesson: str
    statement: str
    where: dict[str, str]

    def __str__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self.where.items())
        lines = [*self.statement.splitlines(), *[f"at {values}"] * bool(values)]
        return "\n  ".join([f"{self.id}: {self.lesson}", *(line.strip() for line in lines)])


def find_lemmas(query: str = "", given: Given = ()) -> list[Found]:
    """The lemmas that have each of some words, or that speak of a term or a formula of the language.

    >>> [found.id for found in find_lemmas("Pinsker")]
    ['pinsker']
    """
    lemmas = [lemma for lemma in library().values() if not lemma.minor]
    if re.search(r"[][()<>=*/+@]", query):
        return _by_shape(lemmas, query, given)
    vocabulary = {word for lemma in lemmas for word in _words(_text(lemma))}
    wanted = [_meant(word, vocabulary) for word in _words(query)]
    having = [x for x in lemmas if all(not forms.isdisjoint(_words(_text(x))) for forms in wanted)]
    having.sort(key=lambda x: -sum(not forms.isdisjoint(_words(x.id)) for forms in wanted))
    return [_found(lemma, None) for lemma in having]


def _text(lemma: Lemma) -> str:
    return f"{lemma.id} {lemma.lesson} {lemma.goal}"


def _words(text: str) -> list[str]:
    plain = "".join(letter for letter in normalize("NFKD", text.casefold()) if not combining(letter))
    return re.findall(r"[a-z]{2,}", plain)


def _meant(word: str, vocabulary: set[str]) -> set[str]:
    """The words that start with this one, or else those that it may be a misspelling of."""
    return {x for x in vocabulary if x.startswith(word)} or set(
        get_close_matches(word, vocabulary, cutoff=0.8)
    )


def _by_shape(lemmas: list[Lemma], query: str, given: Given) -> list[Found]:
    reader = Reader()
    reader.statement("0 == 0", given or [f"{name} in Real(I)" for name in _vectors(query)], None)
    shape = spelled(unfolded(reader.expression(query, {})))
    targets = list(open_subterms(shape))
    fits = [(*fit, lemma) for lemma in lemmas if (fit := _largest_fit(lemma, targets))]
    fits.sort(key=lambda fit: -fit[0])
    best = {lemma: match for size, match, lemma in fits if 2 * size > fits[0][0]}
    alike = [lemma for lemma in lemmas if lawless(lemma.statement.goal) & lawless(shape)]
    return [_found(lemma, best.get(lemma)) for lemma in list(best or alike)[:_MAX_BY_SHAPE]]


def _vectors(query: str) -> set[str]:
    """The names that a shape such as `KL(p, q)` or `x @ y` can only mean as arrays."""
    found: list[ast.expr] = []
    for node in ast.walk(Source.parse(query).tree):
        match node:
            case ast.Call(ast.Name(name), [_, *others]) if name in _ON_ARRAYS or (
                name in _REDUCING and not others
            ):
                found += node.args[: 1 if name == "norm" else None]
            case ast.BinOp(left, ast.MatMult(), right):
                found += [left, right]
    return {x.id for x in found if isinstance(x, ast.Name)}


def _largest_fit(lemma: Lemma, targets: list[tuple[Term, list[Binder]]]) -> tuple[int, Match] | None:
    """The part of a conclusion with the most operations that has the shape of a target."""
    patterns = (x for x, binders in open_subterms(spelled(unfolded(lemma.statement.goal))) if not binders)
    for pattern in sorted(filter(_operations, patterns), key=_operations, reverse=True):
        for target, binders in targets:
            if match := next(unmatched(lemma).all(pattern, target, binders), None):
                return _operations(pattern), match
    return None


def _operations(term: Term) -> int:
    return sum(x[0] not in ("var", "num", "add", "neg", "mul", "array", *RELATIONS) for x in subterms(term))


def _found(lemma: Lemma, match: Match | None) -> Found:
    values = sorted(match.variables.items()) if match else []
    lesson = " ".join(lemma.lesson.split("\n\n")[0].split())
    return Found(lemma.id, lesson, str(lemma.statement), {name: show(value) for name, value in values})
