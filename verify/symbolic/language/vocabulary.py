"""What a statement's names stand for: declared variables, and definitions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from verify.kernel.errors import InputError, LimitError
from verify.kernel.symbolic.signatures import Signature, is_integer, require_callable, spell_set
from verify.kernel.symbolic.terms import NAT, Index, Set, Term, applied, quantified, space_of, whole
from verify.symbolic.language.arrays import axes_of, entry_of, hidden, is_formula, require_filled, shape
from verify.symbolic.language.elements import as_index, as_value
from verify.symbolic.language.text import Misfit, Source

Scope = Mapping[str, Term]  # for a bound name, `("index", set[, element])`, `("alias", value)` or its space


@dataclass(frozen=True)
class Definition:
    """`read` gives the body, once the scope says what the parameters and indices range over."""

    parameters: Sequence[str]
    indices: Sequence[str]
    outside: frozenset[str]  # the other names that the body has
    read: Callable[[Scope], Term]
    source: Source | None = None
    sets: Mapping[str, Set] = field(default_factory=dict)  # of the indices for which the head names one
    scope: frozenset[str] = frozenset()  # the names that were bound where it was made


def is_open(domain: Set | None) -> bool:
    """Whether this is the set of a definition's index, while its body is read to find that set."""
    return isinstance(domain, str) and domain.startswith("?")


@dataclass
class Vocabulary:
    spaces: dict[str, Term] = field(default_factory=dict)
    functions: dict[str, tuple[Term, ...]] = field(default_factory=dict)  # spaces of arguments and result
    definitions: dict[str, Definition] = field(default_factory=dict)
    labels: dict[str, set[Term]] = field(default_factory=dict)  # the sets that list each label
    found: dict[Set, Set] = field(default_factory=dict)  # for each open set, the first axis that it indexed
    multiplies_matrices: bool = False  # whether `A*B` is read as on paper, and not as in numpy
    doubtful_products: list[str] = field(default_factory=list)  # the text of those that can be read both ways
    _bodies: dict[object, Term] = field(default_factory=dict)

    def declare(self, name: str, space: Term) -> None:
        if name in self.definitions:
            return
        if self.spaces.setdefault(name, space) != space:
            raise InputError(
                f"{name} is declared both in {spell_set(self.spaces[name])} and in {spell_set(space)}"
            )

    def declare_function(self, name: str, spaces: tuple[Term, ...]) -> None:
        require_callable(name)
        if self.functions.setdefault(name, spaces) != spaces or name in self.definitions:
            raise InputError(f"the function {name} is declared or defined twice")

    def learn(self, signature: Signature) -> None:
        """Once a statement is read, every array in it has a shape, whether or not it was declared."""
        for name, axes in signature.axes.items():
            if None not in axes:
                self.spaces.setdefault(name, signature.space(name))
        self._bodies.clear()

    def define(self, name: str, definition: Definition) -> None:
        if name in self.definitions or name in self.spaces or name in definition.outside:
            raise InputError(f"{name} is already in use, or is defined by itself")
        if definition.parameters:
            require_callable(name)
        for user, earlier in self.definitions.items():
            if name in earlier.outside:
                raise InputError(f"{user} uses {name}, so define {name} first")
        self.definitions[name] = definition

    def forget(self, names: set[str]) -> None:
        """Drop the definitions that speak of these names, whose block has ended."""
        for name, definition in list(self.definitions.items()):
            if not names.isdisjoint(definition.outside):
                names = names | {name}
                del self.definitions[name]
                self._bodies.clear()

    def called(self, name: str, arguments: Sequence[Term], indices: Sequence[Term]) -> Term:
        """A definition at its arguments, and at as many of its indices as are given."""
        definition = self.definitions[name]
        if len(arguments) != len(definition.parameters):
            raise Misfit(f"needs the arguments of {name}({', '.join(definition.parameters)})")
        require_filled([axis for x in arguments for axis in axes_of(x)])
        arguments = [("member", NAT, x[1]) if x[0] == "count" else x for x in arguments]
        try:
            return self._called(name, arguments, indices)
        except LimitError:
            raise
        except InputError:
            if not any(map(is_integer, arguments)):
                raise
        # The body may need step counts, as S(n) = sum(x[k] for k in range(n)) does at S(n + 1).
        counts = [("member", NAT, as_index(x, NAT)) if is_integer(x) else x for x in arguments]
        return self._called(name, counts, indices)

    def _called(self, name: str, arguments: Sequence[Term], indices: Sequence[Term]) -> Term:
        definition = self.definitions[name]
        given = [x[1] if x[0] == "member" else None if x[0] == "num" else NAT for x in indices]
        sets = self._index_sets(name, arguments, given)
        for own, domain in zip(given, sets, strict=False):
            if is_open(own) and domain is not None and not is_open(domain):
                self.found.setdefault(own or "", domain)
        if None in sets[len(indices) :]:
            raise Misfit(
                f"needs its indices, as in {name}[{', '.join(definition.indices)}], or declared arrays"
            )
        body = self._body(name, arguments, [domain or NAT for domain in sets])
        members = [
            ("member", domain or NAT, self.index(x, domain)) for x, domain in zip(indices, sets, strict=False)
        ]
        if None in sets:  # Literal indices make a statement of a fixed size, which a definition would hide.
            return _as_number(applied(body, [*arguments, *members]))
        return _call(name, body, [*arguments, *members])

    def index(self, value: Term, domain: Set | None) -> Index:
        if value[0] == "member" and is_open(value[1]):
            if domain is not None and not is_open(domain):
                self.found.setdefault(value[1], domain)
            return value[2]
        return as_index(value, None if is_open(domain) else domain)

    def _index_sets(
        self, name: str, arguments: Sequence[Term], given: Sequence[Set | None]
    ) -> list[Set | None]:
        """The set of each index: as the head says, or of an axis that it indexes, or of its value."""
        definition = self.definitions[name]
        values = [*given, *[None] * len(definition.indices)]
        stated = [
            definition.sets.get(i) or (x if isinstance(x, tuple) and x[0] == "union" else None)
            for i, x in zip(definition.indices, values, strict=False)
        ]
        trial = [domain or f"?{name}.{n}" for n, domain in enumerate(stated)]
        key = (name, "sets", *trial, *map(space_of, arguments))
        if None in stated and key not in self._bodies:
            for domain in trial:
                self.found.pop(domain, None)
            self._body(name, arguments, trial, again=True)
            self._bodies[key] = tuple(self.found.get(domain) for domain in trial)
        found = self._bodies.get(key, stated)
        return [next(filter(None, options), None) for options in zip(stated, found, values, strict=False)]

    def _body(self, name: str, arguments: Sequence[Term], sets: Sequence[Set], again: bool = False) -> Term:
        definition, spaces = self.definitions[name], list(map(space_of, arguments))
        key = (name, tuple(spaces), tuple(sets))
        if again or key not in self._bodies:
            parameters = list(zip(definition.parameters, spaces, strict=True))
            indices = list(zip(definition.indices, sets, strict=True))
            body = definition.read(dict(parameters) | {index: ("index", domain) for index, domain in indices})
            self._bodies[key] = quantified(parameters, quantified(indices, body, "array"), "lambda")
        return self._bodies[key]

    def applied(self, name: str, arguments: Sequence[Term]) -> Term:
        """A declared function at its arguments."""
        *spaces, result = self.functions[name]
        if list(map(space_of, arguments)) != spaces:
            given, wanted = " and ".join(map(shape, arguments)), " and ".join(map(spell_set, spaces))
            raise Misfit(f"gives {name} {given or 'nothing'}, but it takes {wanted}")
        binders = hidden(result[1:], arguments)
        return quantified(
            binders, ("apply", name, *arguments, *(("member", x, (i, 0)) for i, x in binders)), "array"
        )

    def function(self, name: str) -> Term:
        """A declared function as a value."""
        parameters = [(f"x{n}", space) for n, space in enumerate(self.functions[name][:-1])]
        return quantified(parameters, self.applied(name, [whole(*each) for each in parameters]), "lambda")


def _call(name: str, body: Term, values: Sequence[Term]) -> Term:
    """The call, as an array over the indices that the values leave open."""
    rest = body
    for _ in values:
        rest = rest[3]
    binders = hidden(axes_of(rest), [body, *values])
    call = ("call", name, body, *values, *(("member", domain, (i, 0)) for i, domain in binders))
    if is_formula(rest) and binders:
        raise Misfit(f"needs every index of {name}")
    entry = entry_of(rest)
    return quantified(binders, as_value((call, 0), entry[1]) if entry[0] == "member" else call, "array")


def _as_number(value: Term) -> Term:
    return ("count", value[2]) if value[:2] == ("member", NAT) else value


def variable(name: str, space: Term) -> Term:
    """A bound or declared name as a value."""
    if space[0] == "index":
        return as_value((name, 0), space[1])
    return _as_number(space[1] if space[0] == "alias" else whole(name, space))
