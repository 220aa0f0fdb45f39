"""The index sets and variables of some formulas. Making a signature checks that each has a meaning."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from keyword import iskeyword
from math import prod
from typing import NamedTuple

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.terms import (
    NAT,
    NESTED,
    Index,
    Set,
    Term,
    binds,
    free_names,
    nameless,
    parts,
    space_of,
)

MAX_SIZE = 2_000_000  # of a formula, once its definitions and constructed sets are written out
MAX_PIECES = 100_000

_OVER_NAT = ("all", "any", "each", "array", "map", "member", "Real", "Map")
_SEQUENCE = ("Real", NAT)
_WORDS = (
    *("all", "any", "sum", "prod", "max", "min", "argmax", "argmin", "range", "eye", "cast", "inject"),
    *("implies", "iff", "Real", "Simplex", "Map", "Subset", "Function"),
)


class _Bound(NamedTuple):
    """A bound name ranges over `("index", set)` or over a space. `size` is that of what it stands for."""

    space: Term
    size: int = 1


Scope = Mapping[str, _Bound]


@dataclass
class Signature:
    """`axes` has the set behind each axis of a variable, or None where only literals index it."""

    sets: dict[str, None] = field(default_factory=dict)
    axes: dict[str, tuple[Set | None, ...]] = field(default_factory=dict)
    targets: dict[str, Set] = field(default_factory=dict)  # of the variables that are maps
    functions: dict[str, Term] = field(default_factory=dict)
    literal_axes: set[tuple[str, int]] = field(default_factory=set)

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "Signature":
        """Refuses an unbound index, an argument of the wrong shape, and a name that is used in two ways."""
        signature = cls()
        for term in terms:
            signature.add(term)
        return signature

    def add(self, term: Term) -> None:
        if self._visit(term, {}) > MAX_SIZE:
            raise LimitError(f"written out, the statement is past the limit of {MAX_SIZE:,} symbols")
        for name in self.sets.keys() & self.variables:
            raise InputError(f"{name} is used both as an index set and as a variable")
        for name in self.axes.keys() & self.functions.keys():
            raise InputError(f"{name} is used both as a function and as a variable")

    def require_general(self) -> None:
        """A literal index into a named set has a meaning only at a point, where the set has a size."""
        for name, axis in sorted(self.literal_axes):
            if (domain := self.axes[name][axis]) not in (None, NAT):
                raise InputError(f"{name} has a literal index, but {spell_set(domain)} may have any size")

    @property
    def variables(self) -> set[str]:
        return self.axes.keys() | self.functions.keys()

    def space(self, name: str) -> Term:
        if name in self.functions:
            return self.functions[name]
        axes = [axis or NAT for axis in self.axes[name]]
        return ("Map", *axes, self.targets[name]) if name in self.targets else ("Real", *axes)

    def _visit(self, term: Term, scope: Scope) -> int:
        """Returns the size of the term, written out."""
        if term[0] == "call":
            return self._call(term, scope)
        size = 1
        for n, (letter, part) in enumerate(parts(term), 2):
            if letter in "SD":
                self._set(part, term[0], scope)
            elif letter == "I" and isinstance(part[0], tuple):
                size += self._visit(part[0], scope)
            elif letter == "I" and part[0] in scope:
                size += scope[part[0]].size - 1
            elif letter in NESTED and n == len(term) and binds(term):
                copies = 1 if term[0] in ("series", "chain") else _cases(term[2])
                size += copies * self._visit(part, {**scope, term[1]: _bound(term)})
            elif letter in NESTED:
                size += self._visit(part, scope)
        sorts = [_sort(part, scope) for letter, part in parts(term) if letter == "I"]
        if term[0] in ("var", "map", "apply"):
            return size + self._variable(term, sorts, scope)
        _require_fitting(term, sorts)
        return size * (4 if term[0] in ("Var", "KL", "entropy", "least", "greatest", "inv", "limit") else 1)

    def _call(self, call: Term, scope: Scope) -> int:
        _, name, body, *values = call
        inner, size = dict(scope), 0
        for value in values:
            if body[0] not in ("array", "lambda") or space_of(value) != _parameter(body):
                raise InputError(f"an argument of {name} does not fit its definition")
            self._set(body[2], "array", inner)
            inner[body[1]] = _bound(body)._replace(size=(own := self._visit(value, scope)))
            body, size = body[3], size + own
        if body[0] in ("array", "lambda"):
            raise InputError(f"{name} lacks an argument")
        return size + self._visit(body, inner)

    def _set(self, domain: Set, place: str, scope: Scope) -> None:
        if domain == NAT and place not in _OVER_NAT:
            raise InputError(f"{NAT} is infinite, and only a finite set fits here; use range(n)")
        if isinstance(domain, str) and domain in scope:
            raise InputError(f"{domain} is an index here, so it cannot also be a number or a set")
        if _cases(domain) > MAX_PIECES:
            raise LimitError(f"a constructed set is past the limit of {MAX_PIECES:,} labels and pieces")
        if isinstance(domain, str):
            self.sets |= {} if domain == NAT else {domain: None}
        elif domain[0] != "labels":
            for part in domain[1:]:
                self._set(part, domain[0], scope)
        elif len(set(domain[1:])) < len(domain) - 1:
            raise InputError("a set lists a label twice")

    def _variable(self, term: Term, sorts: list[Set | None], scope: Scope) -> int:
        tag, name = term[:2]
        if name in scope:
            axes = [sort or NAT for sort in sorts]
            used = ("Real", *axes) if tag == "var" else ("Map", *axes, term[2])
            if scope[name].space[0] == "index":
                raise InputError(f"{name} is an index here, so it cannot also be a number or a set")
            if tag == "apply" or scope[name].space != used:
                raise InputError(f"{name} is not used as it is declared")
            return scope[name].size
        if tag == "apply":
            space = ("Function", *map(space_of, term[2:]))
            if self.functions.setdefault(name, space) != space or any(x[0] == "Function" for x in space[1:]):
                raise InputError(f"the arguments of {name} do not fit it")
            return 0
        target = term[2] if tag == "map" else None
        if name in self.axes and self.targets.get(name) != target:
            raise InputError(f"{name} is used with values of two kinds")
        self.targets |= {} if target is None else {name: target}
        self._record(name, sorts)
        return 0

    def _record(self, name: str, sorts: list[Set | None]) -> None:
        known = self.axes.get(name, sorts)
        if len(known) != len(sorts):
            raise InputError(f"{name} is used with {len(known)} and with {len(sorts)} indices")
        for axis, (old, new) in enumerate(zip(known, sorts, strict=True)):
            if old and new and old != new:
                raise InputError(
                    f"index {axis + 1} of {name} ranges over both {spell_set(old)} and {spell_set(new)}"
                )
            if new is None:
                self.literal_axes.add((name, axis))
        self.axes[name] = tuple(old or new for old, new in zip(known, sorts, strict=True))


def _bound(binder: Term) -> _Bound:
    if binder[0] in ("forall", "exists", "every", "lambda"):
        return _Bound(binder[2])
    return _Bound(("index", NAT if binder[0] in ("series", "chain") else binder[2]))


def _parameter(binder: Term) -> Term:
    return binder[2] if binder[0] == "lambda" else ("Map", binder[2])


def _cases(domain: Set) -> int:
    """Into how many pieces the normal form splits a binder over this set."""
    if isinstance(domain, str) or domain[0] in ("Real", "Map"):
        return 1
    if domain[0] == "labels":
        return len(domain) - 1
    return (sum if domain[0] == "union" else prod)(map(_cases, domain[1:]))


def _sort(index: Index, scope: Scope) -> Set | None:
    head, offset = index
    if head is None:
        return None
    if isinstance(head, str) and (head not in scope or scope[head].space[0] != "index"):
        advice = f"write all(... for {head} in I), or declare {head} in {NAT}"
        raise InputError(f"the index {head} is not bound; {advice}")
    sort = scope[head].space[1] if isinstance(head, str) else _head_sort(head, scope)
    if offset and sort != NAT:
        name = head if isinstance(head, str) else "an index"
        raise InputError(f"{name} + {offset} may lie outside {spell_set(sort)}; count steps in {NAT}")
    return sort


def _head_sort(head: Term, scope: Scope) -> Set:
    if head[0] == "call":
        body = head[2]
        while body[0] != "member":
            body = body[3]
        return body[1]
    if head[0] == "choose":
        return _sort(head[2], scope) or NAT
    if head[0] == "component":
        return head[1][1 + head[2]]
    return NAT if head[0] == "steps" else head[2 if head[0] in ("map", "argmax") else 1]


def _require_fitting(term: Term, sorts: Sequence[Set | None]) -> None:
    tag, given = term[0], [sort or NAT for sort in sorts]
    spaces = [space_of(part) for letter, part in parts(term) if letter == "K"]
    match term:
        case ("delta", _, _):
            fits = given[0] == given[1] != NAT
            reason = "delta compares two indices of one finite set"
        case ("count" | "series" | "chain", *_):
            fits = set(given) == {NAT}
            reason = f"an element of {spell_set(given[0])} is not a number; count steps with 'for k in {NAT}'"
        case ("steps", number):
            fits, reason = is_integer(number), "a step count is made of whole numbers and other step counts"
        case ("argmax", _, domain, _):
            fits, reason = isinstance(domain, str), "argmax ranges over a named index set"
        case _:
            fits, reason = _has_its_shapes(term, given, spaces), f"the parts of {tag} do not fit together"
    if not fits:
        raise InputError(reason)


def _has_its_shapes(term: Term, sorts: Sequence[Set], spaces: Sequence[Term]) -> bool:
    match term:
        case ("member", domain, _):
            return sorts == [domain]
        case ("choose", *_):
            return sorts[0] == sorts[1]
        case ("tuple", domain, *_):
            return domain == ("product", *sorts)
        case ("label", ("labels", *labels), n):
            return n < len(labels)
        case ("inject", ("union", *pieces), n, _):
            return pieces[n : n + 1] == sorts
        case ("component", ("union" | "product", *pieces) as domain, n, _):
            return n < len(pieces) and sorts == [domain]
        case ("label" | "inject" | "component", *_):
            return False
        case ("limit" | "converges" | "tends", *_):
            return spaces == [_SEQUENCE]
        case ("declared", *_):
            return True
    if not spaces:
        return True
    kind, *axes = spaces[0]
    square = term[0] not in ("inv", "invertible") or (axes == axes[:1] * 2 and sorts in ([], axes))
    if term[0].startswith("norm_") and len(axes) > 1:  # It would pass for an operator norm.
        return False
    return kind == "Real" and len(set(spaces)) == 1 and bool(axes) and NAT not in axes and square


def is_integer(term: Term) -> bool:
    if term[0] in ("add", "mul", "neg"):
        return all(map(is_integer, term[1:]))
    return term[0] in ("count", "len") or (term[0] == "num" and term[1].denominator == 1)


def spell_set(domain: Set | None, nested: bool = False) -> str:
    if not isinstance(domain, tuple):
        return "Real'" if domain == "Real" else str(domain)  # A finite set of that name is not the reals.
    if domain[0] == "labels":
        return "{" + ", ".join(x if x.isdecimal() else f'"{x}"' for x in domain[1:]) + "}"
    if domain[0] in ("product", "union"):
        spelling = ("*" if domain[0] == "product" else " + ").join(spell_set(x, True) for x in domain[1:])
        return f"({spelling})" if nested else spelling
    if domain[0] == "Map" and len(domain) == 2:
        return spell_set(domain[1])
    return f"{domain[0]}({', '.join(map(spell_set, domain[1:]))})" if domain[1:] else domain[0]


def require_callable(name: str) -> None:
    if name in _WORDS:
        raise InputError(f"{name} is a word of the language, so no function can have that name")


def definitions(formulas: Iterable[Term]) -> list[Term]:
    """One call of each definition, after those that it uses. A name must mean one thing throughout."""
    found: dict[Term, Term] = {}

    def visit(term: Term, bound: frozenset[str]) -> None:
        for n, (letter, part) in enumerate(parts(term), 2):
            inner = part[0] if letter == "I" else part
            if letter in NESTED or (letter == "I" and isinstance(inner, tuple)):
                visit(inner, bound | {term[1]} if n == len(term) and binds(term) else bound)
        if term[0] == "call":
            if term[1] in bound or not term[1].isidentifier() or iskeyword(term[1]):
                raise InputError(f"{term[1]} is defined, and is also used in another sense")
            for name in sorted(free_names(term[2]) & bound):
                raise InputError(
                    f"the definition of {term[1]} has {name} in it, and {name} is bound where it is used; "
                    f"make it a parameter, as in {term[1]}[{name}], or rename one of the two"
                )
            known = found.setdefault((term[1], *map(space_of, term[3:])), term)
            if known[2] != term[2] and nameless(known[2]) != nameless(term[2]):
                raise InputError(f"{term[1]} has two definitions")

    for formula in formulas:
        visit(formula, frozenset())
    return list(found.values())
