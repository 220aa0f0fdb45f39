"""Normal forms in the words of the formulas that they came from."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from verify.kernel.certificate import Fields
from verify.kernel.errors import InputError, Rejected
from verify.kernel.symbolic.atoms import variable
from verify.kernel.symbolic.binders import substitute
from verify.kernel.symbolic.forms import normal_form
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.terms import TERMS, Substitution, Term, free_names
from verify.kernel.symbolic.theorems import opened_by
from verify.symbolic.language.arrays import is_formula
from verify.symbolic.patterns import open_subterms
from verify.symbolic.printing.lines import Phrase
from verify.symbolic.printing.signs import Evident, renamings
from verify.symbolic.readable import Namer, is_internal

_ARITHMETIC = ("num", "var", "count", "add", "mul", "neg", "div")


class _Written(NamedTuple):
    term: Term
    indices: Mapping[str, Node]
    value: Poly


class Speller(Namer):
    """For one step, whose claim and premises are the `formulas`. An atom is spelled as they spell it."""

    def __init__(self, step: Fields, formulas: Sequence[Term], others: Sequence[Term] = ()) -> None:
        super().__init__([*formulas, *opened_by(step, formulas), *others])
        self._step = step
        self._written: dict[tuple[str, str], dict[Poly, _Written]] = {}
        self._fixed: dict[str, Node] = {}
        for formula in dict.fromkeys([*formulas, *opened_by(step, formulas)]):
            for term, binders in open_subterms(formula):
                is_atom = term[0] in TERMS and term[0] not in _ARITHMETIC and not is_formula(term)
                if is_atom and all(isinstance(domain, str) for _, domain in binders):
                    self._note(term, {x: variable(f"written{n}", s) for n, (x, s) in enumerate(binders)})

    def _note(self, term: Term, indices: Mapping[str, Node]) -> None:
        value = self.value(term, indices)
        match list(value.terms.items()) if value else None:
            case [((atom,), weight)] if (
                weight == 1 and atom.kind != "var" and atom.free == {*indices.values()}
            ):
                alike = self._written.setdefault((atom.kind, atom.label), {})
                alike.setdefault(Poly.of(atom), _Written(term, indices, Poly.of(atom)))

    def value(self, term: Term, scope: Mapping[str, Node]) -> Poly | None:
        """The normal form that the step gives a term, if each of its indices is in scope."""
        with suppress(KeyError, InputError, Rejected):
            return normal_form(opened_by(self._step, [term])[0], scope)
        return None

    def fix(self, name: str, index: Node) -> None:
        """The reader has been told of this index."""
        self._pinned[index], self._fixed[name] = name, index

    @property
    def scope(self) -> dict[str, Node]:
        """The fixed indices, and the maximizers that depend on no others."""
        return self._fixed | {name: index for index, name in self._maximizers.items() if not index.free}

    def _atom(self, atom: Node) -> Term:
        target = Poly.of(atom)
        for term, indices, value in self._written.get((atom.kind, atom.label), {}).values():
            for renaming in renamings(indices.values(), target):
                if substitute(value, renaming) == target:
                    return Substitution(indices={x: self._index(renaming[v]) for x, v in indices.items()})(
                        term
                    )
        return super()._atom(atom)

    def faithful(self, polys: Sequence[Poly], evident: Evident, *, general: bool = False) -> list[Term]:
        """Terms that are defined and read back as these, or none. `general` ones may have new indices."""
        self.forget()
        terms = list(map(self.term, polys))
        if any(map(is_internal, terms)):
            return []
        scope = self.scope | {name: v for v, name in self._passing.items() if general}
        is_same = [self.value(term, scope) for term in terms] == list(polys)
        return terms if is_same and all(evident.is_defined(term, scope) for term in terms) else []

    @property
    def general(self) -> list[str]:
        """The indices of their own that the last terms have."""
        return sorted(self._passing.values())

    def introductions(self, terms: Sequence[Term], evident: Evident) -> list[Phrase] | None:
        """What each maximizer in the terms is, or None if that cannot be said."""
        sentences: list[Phrase] = []
        for name, index, domain, body in reversed(self.introduced):
            if any(name in free_names(term) for term in terms):
                is_least, scope = body[0] == "neg", self.scope | {index: variable("place", domain)}
                best = ("argmax", index, domain, body)
                if (
                    name not in scope
                    or is_internal(body)
                    or not self._is_at(best, scope[name])
                    or not evident.is_defined(body, scope)
                ):
                    return None
                verb, terms = " minimize " if is_least else " maximize ", [*terms, best]
                among: Term = ("declared", ("member", domain, (index, 0)))
                sentences.append(
                    ("Let ", ("var", name), verb, body[1] if is_least else body, " over ", among, ".")
                )
        return sentences[::-1]

    def _is_at(self, head: Term, index: Node) -> bool:
        entry = self.value(("var", "entry", (head, 0)), self.scope)
        return entry is not None and entry == self.value(("var", "entry", ("at", 0)), {"at": index})
