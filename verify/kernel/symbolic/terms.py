"""Terms and formulas as nested tuples: their grammar, their names, and substitution.

An index is `(name, offset)`. Only a step count, from `Nat`, has an offset; a literal has no name.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from verify.kernel.errors import InputError, LimitError
from verify.kernel.numbers import capped, exact

Term = tuple[Any, ...]
Index = tuple[str | None, int]
Binder = tuple[str, str]

NAT = "Nat"
MAX_DEPTH = 60
MAX_POWER = 1_000

# Parts: T term, F formula, I index, S index set, B bound name, V variable, Q rational. "*" repeats the last.
TERMS = {
    "num": "Q",
    "var": "VI*",
    "count": "I",
    "len": "S",
    "delta": "II",
    "pi": "",
    "series": "BIT",
    **dict.fromkeys(("neg", "abs", "log", "exp", "sqrt"), "T"),
    **dict.fromkeys(("div", "pow", "xlogy", "quotient"), "TT"),
    **dict.fromkeys(("add", "mul", "max", "min"), "TTT*"),
    **dict.fromkeys(("sum", "max_over", "min_over"), "BST"),
}
RELATIONS = {"<": {-1}, "<=": {-1, 0}, "==": {0}, "!=": {-1, 1}, ">=": {0, 1}, ">": {1}}
FORMULAS = {
    "not": "F",
    "implies": "FF",
    **dict.fromkeys(RELATIONS, "TT"),
    **dict.fromkeys(("and", "or"), "FFF*"),
    **dict.fromkeys(("all", "any"), "BSF"),
}


def parts(term: Sequence[Any]) -> Iterator[tuple[str, Any]]:
    """Each part of a term, with its letter in the grammar."""
    shape = TERMS[term[0]] if term[0] in TERMS else FORMULAS[term[0]]
    if shape.endswith("*"):
        shape = shape[:-2] + shape[-2] * (len(term) - len(shape) + 1)
    if len(shape) != len(term) - 1:
        raise InputError(f"{term[0]} has the wrong number of arguments")
    return zip(shape, term[1:], strict=True)


def read(data: Any, role: str = "F", depth: int = 0) -> Any:
    """Check the grammar of a formula, or of another part, in JSON or tuple form."""
    if depth > MAX_DEPTH:
        raise LimitError(f"the statement is nested past the limit of {MAX_DEPTH} levels")
    if role == "Q":
        return exact(data)
    if role == "I":
        name, offset = data
        return (None if name is None else read(name, "B"), capped(offset, "an index", 0, MAX_POWER))
    if role in "SBV":
        if not (isinstance(data, str) and data.isidentifier()) or (data == NAT and role != "S"):
            raise InputError(f"{str(data)[:40]!r} cannot be a name")
        return data
    if not isinstance(data, list | tuple) or data[0] not in (TERMS if role == "T" else FORMULAS):
        raise InputError("expected a number-valued term" if role == "T" else "expected a comparison")
    return (data[0], *(read(part, letter, depth + 1) for letter, part in parts(data)))


@dataclass
class Signature:
    """The index sets, and the set behind each axis of each variable. A real has no axes."""

    sets: dict[str, None] = field(default_factory=dict)
    axes: dict[str, tuple[str | None, ...]] = field(default_factory=dict)
    literal_axes: set[tuple[str, int]] = field(default_factory=set)

    @classmethod
    def of(cls, terms: Iterable[Term]) -> "Signature":
        """Refuses an unbound index, and a name that is used in two ways."""
        signature = cls()
        for term in terms:
            signature._visit(term, {})
        for name in signature.sets.keys() & signature.axes.keys():
            raise InputError(f"{name} is used both as an index set and as a variable")
        return signature

    def _visit(self, term: Term, scope: Mapping[str, str]) -> None:
        inner = scope
        for letter, part in parts(term):
            if letter in "SV" and part in scope:
                raise InputError(f"{part} is an index here, so it cannot also be a number or a set")
            if letter == "S" and part == NAT and term[0] not in ("all", "any"):
                raise InputError(f"{NAT} is infinite: only all() and any() range over it; sum over range(n)")
            if letter == "S" and part != NAT:
                self.sets[part] = None
            if letter == "B":
                inner = {**scope, part: NAT if term[0] == "series" else term[2]}
            if letter in "TF":
                self._visit(part, inner)
        sorts = [_sort(part, scope) for letter, part in parts(term) if letter == "I"]
        if term[0] == "var":
            self._record(term[1], sorts)
        elif term[0] == "delta" and (sorts[0] != sorts[1] or sorts[0] in (None, NAT)):
            raise InputError("delta compares two indices of one finite set")
        elif term[0] in ("count", "series") and sorts[0] not in (None, NAT):
            raise InputError(f"an element of {sorts[0]} is not a number; count steps with 'for k in {NAT}'")

    def _record(self, name: str, sorts: list[str | None]) -> None:
        known = self.axes.get(name, sorts)
        if len(known) != len(sorts):
            raise InputError(f"{name} is used with {len(known)} and with {len(sorts)} indices")
        for axis, (old, new) in enumerate(zip(known, sorts, strict=True)):
            if old and new and old != new:
                raise InputError(f"index {axis + 1} of {name} ranges over both {old} and {new}")
            if new is None:
                self.literal_axes.add((name, axis))
        self.axes[name] = tuple(old or new for old, new in zip(known, sorts, strict=True))


def _sort(index: Index, scope: Mapping[str, str]) -> str | None:
    name, offset = index
    if name is None:
        return None
    if name not in scope:
        raise InputError(f"the index {name} is not bound; write all(... for {name} in SET)")
    if offset and scope[name] != NAT:
        raise InputError(f"{name} + {offset} may lie outside {scope[name]}; count steps in {NAT}")
    return scope[name]


def quantified(binders: Sequence[Binder], formula: Term) -> Term:
    for name, domain in reversed(binders):
        formula = ("all", name, domain, formula)
    return formula


@dataclass(frozen=True)
class Substitution:
    """A simultaneous replacement of variables (each by parameters and a body), index sets and indices."""

    variables: Mapping[str, tuple[Sequence[str], Term]] = field(default_factory=dict)
    sets: Mapping[str, str] = field(default_factory=dict)
    indices: Mapping[str, Index] = field(default_factory=dict)

    def __call__(self, term: Term) -> Term:
        inner = self
        replaced = [term[0]]
        for letter, part in parts(term):
            if letter == "B":
                name = self._apart(part, term)
                inner = Substitution(self.variables, self.sets, {**self.indices, part: (name, 0)})
                part = name
            elif letter == "I" and part[0] in self.indices:
                part = (self.indices[part[0]][0], self.indices[part[0]][1] + part[1])
            elif letter == "S":
                part = self.sets.get(part, part)
            replaced.append(inner(part) if letter in "TF" else part)
        if term[0] == "var" and term[1] in self.variables:
            parameters, body = self.variables[term[1]]
            if len(parameters) != len(term) - 2 or len(set(parameters)) != len(parameters):
                raise InputError(f"{term[1]} takes {len(term) - 2} distinct indices")
            return Substitution(indices=dict(zip(parameters, replaced[2:], strict=True)))(body)
        return tuple(replaced)

    def _apart(self, name: str, term: Term) -> str:
        """A name for a bound index that captures nothing that this substitution brings in."""
        taken = {new for old, (new, _) in self.indices.items() if old != name} | set(self.sets.values())
        for parameters, body in self.variables.values():
            taken |= free_names(body) - set(parameters)
        if name in taken:
            taken |= free_names(term)
        return next(new for new in (name + str(n or "") for n in range(len(taken) + 1)) if new not in taken)


def free_names(term: Term) -> set[str]:
    """The variables, index sets and unbound indices of a term."""
    names: set[str] = set()
    bound: set[str] = set()
    for letter, part in parts(term):
        if letter == "B":
            bound = {part}
        elif letter in "SV" or (letter == "I" and part[0] is not None):
            names.add(part[0] if letter == "I" else part)
        elif letter in "TF":
            names |= free_names(part) - bound
    return names
