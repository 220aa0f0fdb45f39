"""The definitions that a reader has been given. Within one proof, a name means one thing."""

from collections.abc import Iterable

from verify.kernel.symbolic.notions import meaning
from verify.kernel.symbolic.terms import NAT, Term, binds, free_names, nameless, rebuilt, same_power, space_of
from verify.symbolic.printing.checked import Checked
from verify.symbolic.printing.lines import Definition, definitions_in


class Glossary:
    def __init__(self, proof: Checked) -> None:
        self._names = {NAT, *proof.signature.variables, *proof.signature.sets}
        self._bodies: dict[Term, Term] = {}
        self.given = {x.key for x in definitions_in(map(self.unambiguous, proof.statement.formulas))}

    def unambiguous(self, term: Term, bound: frozenset[str] = frozenset()) -> Term:
        """A lemma's values go into its definitions too. Where that gives a name a second sense, it goes."""
        while term[0] == "call" and not self._is_clear(term, bound):
            term = meaning(term)
        inner = bound | {term[1]} if binds(term) else bound
        return same_power(term, rebuilt(term, lambda child: self.unambiguous(child, inner)))

    def _is_clear(self, call: Term, bound: frozenset[str]) -> bool:
        if call[1] in self._names | bound or not free_names(call[2]) <= self._names - bound:
            return False
        body = nameless(call[2])
        return self._bodies.setdefault((call[1], *map(space_of, call[3:])), body) == body

    def new_in(self, terms: Iterable[Term], avoiding: Iterable[str] = ()) -> list[Definition]:
        """The definitions to give now, in terms that are unambiguous. None mentions a name to avoid."""
        new = [x for x in definitions_in(terms) if x.key not in self.given]
        new = [x for x in new if free_names(x.call[2]).isdisjoint(avoiding)]
        self.given.update(x.key for x in new)
        return new
