"""Normal forms back as terms that a person can read, with indices named as the statement names them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cached_property
from itertools import count, groupby

from verify.kernel.errors import InputError
from verify.kernel.numbers import exact
from verify.kernel.symbolic.atoms import unshifted, variable
from verify.kernel.symbolic.binders import substitute, substitute_index
from verify.kernel.symbolic.clauses import Literal, clauses_of, holds
from verify.kernel.symbolic.forms import OPAQUE, dissected
from verify.kernel.symbolic.notation import show, show_index
from verify.kernel.symbolic.polynomials import Monomial, Node, Poly, node
from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import (
    NAT,
    UNIT,
    ZERO,
    Index,
    Set,
    Substitution,
    Term,
    binds,
    free_names,
    parts,
    quantified,
    space_of,
    subterms,
)
from verify.symbolic.language.arrays import is_formula
from verify.symbolic.linear import index_names
from verify.symbolic.patterns import open_subterms
from verify.symbolic.search.facts import relation_of

_MAX_LEFTOVER_TERMS = 40


def product(factors: Sequence[Term]) -> Term:
    kept = [inner for x in factors if x != UNIT for inner in (x[1:] if x[0] == "mul" else [x])]
    return ("mul", *kept) if len(kept) > 1 else kept[0] if kept else UNIT


class Namer:
    """Converts one proof's normal forms. An index keeps its name until `forget`, or for good once pinned."""

    def __init__(self, formulas: Iterable[Term]) -> None:
        self._letters: dict[str, list[str]] = {}
        self._reserved: set[str] = set()
        self._opaque: dict[
            str, tuple[Term, dict[str, Set]]
        ] = {}  # a term for each label, and its free indices
        self._maps: dict[str, Set] = {}
        self._slots: dict[
            tuple[str, int], str
        ] = {}  # the index that is first written at each axis of an array
        self._wishes: dict[Node, str] = {}
        self._formulas = list(formulas)
        for formula in self._formulas:
            self._reserved |= free_names(formula)
            self._learn(formula)
        self._pinned: dict[Node, str] = {}
        self._passing: dict[Node, str] = {}
        self._maximizers: dict[Node, str] = {}
        self._serial = count()
        self.introduced: list[tuple[str, str, str, Term]] = []  # name, its index, its set, what it maximizes

    def _learn(self, formula: Term) -> None:
        for term, binders in open_subterms(formula):
            if binds(term) and not term[1].startswith("_"):
                self._letters.setdefault(NAT if term[0] in ("series", "chain") else term[2], []).append(
                    term[1]
                )
            if term[0] in OPAQUE or term[0] in ("all", "any"):
                self._opaque[dissected(term, dict(binders))[0]] = (term, dict(binders))
            for axis, (index, _) in enumerate(term[2:] if term[0] == "var" else ()):
                if index in dict(binders) and not index.startswith("_"):
                    self._slots.setdefault((term[1], axis), index)
            if term[0] == "map":
                self._maps[term[1]] = term[2]

    def forget(self) -> None:
        self._passing, self._wishes = {}, {}

    def pin(self, indices: Iterable[Node]) -> None:
        for index in sorted(indices):
            self._pinned[index] = self.name(index)

    def unpin(self, indices: Iterable[Node]) -> None:
        for index in indices:
            self._pinned.pop(index, None)

    def name(self, v: Node) -> str:
        if v not in self._pinned and v not in self._passing:
            written = v.label.partition(".")[0] if "." in v.label and v.label[0] != "_" else None
            self._passing[v] = next(self._unused(v.sort, self._wishes.get(v, written)))
        return self._pinned.get(v) or self._passing[v]

    def _unused(self, sort: str, wish: str | None = None, plain: bool = True) -> Iterator[str]:
        letters = [*([wish] if wish else []), *self._letters.get(sort, [next(index_names(sort, ""))])]
        taken = {*self._reserved, *self._pinned.values(), *self._passing.values()}
        yield from (name for name in letters if plain and name not in taken)
        spare = {"i": "jk", "j": "k", "s": "t", "a": "b"}.get(letters[0], "") if plain else ""
        others = {name for domain, names in self._letters.items() if domain != sort for name in names}
        yield from (name for name in spare if name not in taken | others)
        yield from (name for n in count(1) if (name := f"{letters[0]}{n}") not in taken)

    def literal(self, literal: Literal) -> Term:
        """The comparison with the negative terms moved to the right."""
        if len(literal.poly.terms) == 1 and is_formula(
            alone := self.term(literal.poly * (1 / literal.poly.lead))
        ):
            return alone if 1 in literal.signs else ("not", alone)
        left = Poly({m: weight for m, weight in literal.poly.terms.items() if weight > 0})
        return (relation_of(literal), self.term(left), self.term(left - literal.poly))

    def _wish(self, p: Poly) -> None:
        """Name each index after the axis that it fills, so that `P[s, a, t]` keeps its look."""
        for atom in sorted((atom for monomial in p.terms for atom in monomial), key=lambda x: -len(x.args)):
            for axis, index in enumerate(atom.indices if atom.kind == "var" else ()):
                if index.kind == "index" and (atom.label, axis) in self._slots:
                    self._wishes.setdefault(index, self._slots[atom.label, axis])
            for inner in atom.polys:
                self._wish(inner)

    def term(self, p: Poly) -> Term:
        self._wish(p)
        signed = [self._monomial(monomial, exact(weight)) for monomial, weight in p.terms.items()]
        terms = sorted(signed, key=lambda term: term[0] == "neg")
        return ("add", *terms) if len(terms) > 1 else terms[0] if terms else ZERO

    def _monomial(self, monomial: Monomial, weight: Fraction) -> Term:
        above: list[Term] = []
        below: list[Term] = []
        for atom, copies in groupby(sorted(monomial, key=lambda atom: (bool(atom.bound), bool(atom.args)))):
            power, factor = (
                len(list(copies)),
                self.term(atom.polys[0]) if atom.kind == "inverse" else self._atom(atom),
            )
            if factor[0] == "neg":
                factor, weight = factor[1], weight * (-1) ** power
            (below if atom.kind == "inverse" else above).append(
                factor if power == 1 else ("pow", factor, ("num", Fraction(power)))
            )
        top = product([("num", Fraction(abs(weight.numerator))), *above])
        bottom = product([("num", Fraction(weight.denominator)), *below])
        term = top if bottom == UNIT else ("div", top, bottom)
        return term if weight > 0 else ("neg", term)

    def _atom(self, atom: Node) -> Term:
        if atom.kind == "function":
            return self._function(atom)
        if atom.bound:
            return self._binder(atom)
        indices, args = [self._index(x) for x in atom.indices], [self.term(p) for p in atom.polys]
        match atom.kind:
            case "var":
                return self._entry(atom.label, indices)
            case "positive":
                return ("if", self.literal(holds(atom.polys[0], ">")), UNIT, ZERO)
            case "step":
                return ("apply", "step", *args)
            case "power":
                return ("pow", args[0], ("count", indices[0]))
            case "root":
                return (
                    ("sqrt", *args)
                    if atom.label == "2"
                    else ("pow", *args, ("num", Fraction(1, int(atom.label))))
                )
        return (atom.kind, *indices, *args)

    @cached_property
    def _signature(self) -> Signature:
        signature = Signature()
        for formula in self._formulas:
            with suppress(InputError):
                signature.add(formula)
        return signature

    def _entry(self, label: str, indices: Sequence[Index]) -> Term:
        """Over a constructed set, the label goes on to say which piece each element is in, as in `x/1/0`."""
        name, *path = label.split("/")
        if not path or not all(x.lstrip("-").isdecimal() for x in path) or name not in self._signature.axes:
            return ("var", label, *indices)
        pieces, leaves = map(int, path), iter(indices)
        return ("var", name, *(_element(axis or NAT, pieces, leaves) for axis in self._signature.axes[name]))

    def _function(self, atom: Node) -> Term:
        """An opaque atom, as a term of the statement that has its label, with the atom's own arguments."""
        template, scope = self._opaque.get(atom.label, (("var", "something"), {}))
        _, _, values = dissected(template, scope) if atom.label in self._opaque else ("", [], [])
        bound = [variable(f"shown{next(self._serial)}", v.sort) for v in atom.bound]
        self._passing |= {v: f"_{v.label[5:]}" for v in bound}
        names, bodies = (
            iter(bound),
            [self.term(substitute(p, dict(zip(atom.bound, bound, strict=True)))) for p in atom.polys],
        )
        spaces = list(map(space_of, values))
        if len(bodies) != len(values) or any(
            x[0] != "Real" or not all(isinstance(a, str) for a in x) for x in spaces
        ):
            return template
        arrays = iter(
            [
                quantified([(self._passing[next(names)], x) for x in space[1:]], body, "array")
                for space, body in zip(spaces, bodies, strict=True)
            ]
        )
        indices = iter(list(map(self._index, atom.indices)))
        outer = (
            {
                x: next(indices)
                for x in free_names(template[2] if template[0] == "call" else template)
                if x in scope
            }
            if template[0] in ("call", "least", "greatest", "forall", "exists", "all", "any")
            else {}
        )
        if template[0] in ("least", "greatest", "forall", "exists", "all", "any"):
            return Substitution(indices=outer)(template)
        new = [
            next(indices)
            if letter == "I"
            else Substitution(indices=outer)(x)
            if letter == "L"
            else x
            if letter in "NV"
            else ("member", x[1], next(indices))
            if x[0] == "member"
            else next(arrays)
            for letter, x in parts(template)
        ]
        return (template[0], *new)

    def _open(self, binder: Node) -> tuple[list[Node], Poly]:
        bound = [variable(f"shown{next(self._serial)}", v.sort) for v in binder.bound]
        self._wish(body := substitute(binder.polys[0], dict(zip(binder.bound, bound, strict=True))))
        return bound, body

    def _binder(self, atom: Node) -> Term:
        for v in sorted(atom.free):
            self.name(v)
        bound, body = self._open(atom)
        names = [self.name(v) for v in bound]
        if atom.kind in ("series", "chain"):
            term: Term = (atom.kind, names[0], (None, 0), self._index(atom.indices[0]), self.term(body))
        elif atom.kind == "sum" and body.constant is not None:
            term = ("len", bound[0].sort)
        elif atom.kind == "max" and all(weight < 0 for weight in body.terms.values()):
            term = ("neg", ("min_over", names[0], bound[0].sort, self.term(-body)))
        else:
            term = self.term(body)
            for name, v in zip(reversed(names), reversed(bound), strict=True):
                term = ("max_over" if atom.kind == "max" else atom.kind, name, v.sort, term)
        for v in bound:
            del self._passing[v]
        return term

    def _index(self, index: Node) -> Index:
        if index.kind in ("shift", "origin"):
            base, offset = unshifted(index)
            return (None if base.kind == "origin" else self._index(base)[0], offset)
        if index.kind == "index":
            return (self.name(index), 0)
        if index.kind == "steps":
            return (("steps", self.term(index.polys[0])), 0)
        if index.kind == "skolem" and index.label in self._maps:
            return (("map", index.label, index.sort, *map(self._index, index.indices)), 0)
        if index.kind == "skolem":
            head = node("skolem", label=index.label, sort=index.sort)
            self.pin([head])
            return (_applied(self.name(head), [show_index(self._index(x)) for x in index.indices]), 0)
        return (self._maximizer(index), 0)

    def _maximizer(self, index: Node) -> str:
        general = sorted(index.free - self._pinned.keys())
        arguments = [self.name(v) for v in general]
        key = substitute_index(index, {v: variable(f"argument{n}", v.sort) for n, v in enumerate(general)})
        if key not in self._maximizers:
            name = self._maximizers[key] = next(self._unused(index.sort, plain=False))
            self._reserved.add(name)
            [v], body = self._open(index)
            self.introduced.append((_applied(name, arguments), self.name(v), v.sort, self.term(body)))
            del self._passing[v]
        return _applied(self._maximizers[key], arguments)


def _element(domain: Set, pieces: Iterator[int], leaves: Iterator[Index]) -> Index:
    if isinstance(domain, str):
        return next(leaves)
    n = next(pieces)
    if domain[0] == "product":
        return (("tuple", domain, *(_element(factor, pieces, leaves) for factor in domain[1:])), 0)
    if domain[0] == "union":
        return (("inject", domain, n, _element(domain[1 + n], pieces, leaves)), 0)
    return (("label", domain, n), 0)


def is_internal(term: Term) -> bool:
    """Whether it has an array of the kernel's own, such as `B?1`, whose signs encode a subset or a map."""
    return any(x[0] == "var" and not set(x[1]).isdisjoint("?/") for x in subterms(term))


def _applied(name: str, arguments: Sequence[str]) -> str:
    return f"{name}({', '.join(arguments)})" if arguments else name


def leftover(claim: Term) -> list[str]:
    """What remains of a single comparison once like terms cancel."""
    [clauses] = clauses_of([claim])
    if len(clauses) != 1 or len(clauses[0][-1].poly.terms) > _MAX_LEFTOVER_TERMS:
        return []
    left = Namer([claim]).literal(clauses[0][-1])
    return [] if is_internal(left) else [f"Left to show, once like terms cancel: {show(left)}"]
