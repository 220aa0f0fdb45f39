"""A printed proof, before it is set as text, LaTeX or HTML."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from verify.kernel.symbolic.signatures import definitions
from verify.kernel.symbolic.statements import Statement
from verify.kernel.symbolic.terms import RELATIONS, Term, nameless


@dataclass(frozen=True)
class Hypothesis:
    name: str
    position: int


@dataclass(frozen=True)
class Lemma:
    """`is_standard` means that the library has this very statement under this name."""

    name: str | None
    statement: Statement
    is_standard: bool


@dataclass(frozen=True)
class Binding:
    """The value that a lemma or a quantifier gets for one of its names."""

    head: Term
    value: Term


@dataclass(frozen=True)
class Definition:
    call: Term

    @property
    def key(self) -> tuple[str, Term]:
        """The same, whatever its parameters are called."""
        return self.call[1], nameless(self.call[2])


def definitions_in(terms: Iterable[Term]) -> list[Definition]:
    """Each after those that it uses."""
    found: dict[tuple[str, Term], Definition] = {}
    for each in (Definition(call) for term in terms for call in definitions([term])):
        found.setdefault(each.key, each)
    return list(found.values())


Piece: TypeAlias = str | Term | Hypothesis | Lemma | Binding | Definition
Phrase: TypeAlias = tuple[Piece, ...]


@dataclass(frozen=True)
class Line:
    """A sentence; or `words`, a `formula`, and the `reason` for it. `depth` counts the blocks around it.

    In a chain, `above` is the link before. A line that `states` a lemma may give way to a cross-reference.
    """

    depth: int
    words: Phrase = ()
    formula: Term | None = None
    reason: Phrase = ()
    label: str = ""
    above: Term | None = None
    states: Lemma | None = None

    def terms(self) -> Iterator[Term]:
        for piece in (*self.words, self.formula, *self.reason):
            if isinstance(piece, tuple | Binding):
                yield piece.value if isinstance(piece, Binding) else piece

    def changed(self, change: Callable[[Term], Term]) -> "Line":
        def piece(x: Piece) -> Piece:
            if isinstance(x, Binding):
                return Binding(x.head, change(x.value))
            if isinstance(x, Definition):
                return Definition(change(x.call))
            return change(x) if isinstance(x, tuple) else x

        formula, above = (x and change(x) for x in (self.formula, self.above))
        words, reason = (tuple(map(piece, x)) for x in (self.words, self.reason))
        return replace(self, words=words, formula=formula, reason=reason, above=above)

    def link(self, display: Callable[[Term], Term], spell: Callable[[Term], str]) -> Term | None:
        """The formula in some notation, if its left side is there the right side of the link above."""
        if self.formula is None or self.above is None:
            return None
        above, link = display(self.above), display(self.formula)
        are_comparisons = above[0] in RELATIONS and link[0] in RELATIONS
        return link if are_comparisons and spell(above[2]) == spell(link[1]) else None


def listed(phrases: Iterable[Sequence[Piece]], last: str = " and ") -> Phrase:
    """Such as "a, b and c", without repeats."""
    distinct = list(dict.fromkeys(map(tuple, phrases)))
    marks = ["", *[", "] * (len(distinct) - 2), last]
    return tuple(x for mark, phrase in zip(marks, distinct, strict=False) for x in (mark, *phrase) if x)
