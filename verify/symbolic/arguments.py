"""What a proof script's steps are given: lemmas, and values for names."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.symbolic.deduction import EXISTENTIAL, space_under
from verify.kernel.symbolic.notation import show
from verify.kernel.symbolic.notions import unfolded
from verify.kernel.symbolic.signatures import Signature, spell_set
from verify.kernel.symbolic.terms import NAT, RELATIONS, Binder, Set, Substitution, Term, quantified, space_of
from verify.symbolic.applying import unmatched
from verify.symbolic.derivation import bound_names, stem_of
from verify.symbolic.hints.citations import instances
from verify.symbolic.inputs import Reader
from verify.symbolic.language.arrays import axes_of, broadcast, entrywise, hidden, shape
from verify.symbolic.language.elements import as_index
from verify.symbolic.language.text import Head, Misfit, parse_head
from verify.symbolic.language.vocabulary import Scope
from verify.symbolic.lemmas import Theorem
from verify.symbolic.patterns import Match

_MAX_LOOKED_AT = 8


def replacements(
    lemma: Theorem, where: Mapping[str, Any], reader: Reader, scope: Scope
) -> tuple[dict[str, Term], dict[str, Set]]:
    """Values for a lemma's variables and sets. A set that is not given comes from the arrays over it."""
    signature, heads = lemma.statement.signature(), {head: parse_head(head) for head in where}
    for head in heads.values():
        if head.name not in {*signature.sets, *signature.variables}:
            names = ", ".join([*signature.sets, *sorted(signature.variables)])
            raise InputError(f"{title(lemma)} has no {head.name}; it has {names}")
    given = {
        head.name: reader.index_set(str(where[key]), scope)
        for key, head in heads.items()
        if head.name in signature.sets
    }
    match = Match(frozenset(signature.sets), sets=given)
    wholes = {
        head.name: reader.value(where[key], scope)
        for key, head in heads.items()
        if head.name not in given
        and not (head.indices or head.parameters or head.name in signature.functions)
    }
    same = [
        x
        for x in signature.axes
        if x not in {head.name for head in heads.values()} and x in reader.words.spaces
    ]
    spaces = {x: space_of(value) for x, value in wholes.items() if axes_of(value)} | {
        x: reader.words.spaces[x] for x in same
    }
    for variable, space in spaces.items():
        match = match.with_set(signature.space(variable), space) or match
    variables = {}
    for key, head in heads.items():
        if head.name not in given:
            space = _renamed(signature.space(head.name), match.sets)
            variables[head.name] = read_value(head, where[key], space, reader, scope, title(lemma))
    for variable in (
        x for x in signature.axes if x not in variables and (x in scope or x in reader.words.definitions)
    ):
        if variable in scope or not reader.words.definitions[variable].parameters:
            variables[variable] = read_value(
                Head(variable),
                variable,
                _renamed(signature.space(variable), match.sets),
                reader,
                scope,
                title(lemma),
            )
    return variables, dict(match.sets)


def title(lemma: Theorem) -> str:
    return f"the lemma {lemma.id}" if lemma.id else "the lemma"


def completed(
    lemma: Theorem,
    variables: dict[str, Term],
    sets: dict[str, Set],
    formulas: Sequence[Term],
    names: Signature,
    is_open: bool,
) -> tuple[dict[str, Term], dict[str, Set], list[Binder]]:
    """With the values that the goal and the facts suggest, and the indices for all of which they do.

    A name that the proof has keeps its meaning, unless the use `is_open` and another value fits better.
    """
    own = lemma.statement.signature()
    alike = {x for x in own.variables if x in names.axes and len(names.axes[x]) == len(own.axes.get(x, ()))}
    lacking = sorted(own.variables - variables.keys() - alike - own.functions.keys())
    if not (lacking or is_open):
        return variables, sets, []
    start = replace(unmatched(lemma), variables=variables, sets=sets)
    for formula in formulas[:_MAX_LOOKED_AT]:
        if found := [x for x in instances(lemma, [formula, *formulas], names, start) if x.shared]:
            return dict(found[0].match.variables), dict(found[0].match.sets), found[0].binders
    if lacking and lemma.id:
        raise InputError(
            f"{title(lemma)} matches neither the goal nor a step, so give a value for {', '.join(lacking)}. "
            f"It says {lemma.statement}"
        )
    return variables, sets, []


def _renamed(space: Term, sets: Mapping[str, Set]) -> Term:
    if space[0] == "Function":
        return ("Function", *(_renamed(argument, sets) for argument in space[1:]))
    return Substitution(sets=sets)(space)


def read_value(head: Head, source: Any, space: Term, reader: Reader, scope: Scope, owner: str) -> Term:
    """The value in `{"x[i]": "u[i]"}`, `{"x": "u"}` or `{"T(v)": "g*v"}`, as a member of a space."""
    if space[0] == "Function":
        count = max(n for n, argument in enumerate(space[1:], 1) if argument[0] == "Real")
        names = head.parameters or [f"x{n}" for n in range(count)]
        source = source if head.parameters else f"{source}({', '.join(names)})"
        parameters = list(zip(names, space[1 : 1 + count], strict=False))
        result = ("Real", *(index[1] for index in space[1 + count :]))
        body = read_value(
            head._replace(parameters=[]), source, result, reader, {**scope, **dict(parameters)}, owner
        )
        return quantified(parameters, body, "lambda")
    axes = list(space[1:] if space[0] == "Real" else space[1:-1])
    if len(head.indices) > len(axes):
        raise InputError(f"{head.name} takes {len(axes)} distinct indices in {owner}")
    binders, rest = list(zip(head.indices, axes, strict=False)), axes[len(head.indices) :]
    value = reader.value(source, {**scope, **{name: ("index", axis) for name, axis in binders}})
    try:
        fitted = entrywise(
            lambda entry, _: _entry(entry, space),
            value,
            quantified(hidden(rest, []), ("pi",), "array"),
            avoid=dict(binders),
        )
    except Misfit:
        fitted = value
    if space_of(fitted := quantified(binders, fitted, "array")) != space:
        raise InputError(f"{head.name} is in {spell_set(space)} in {owner}, but {source} is {shape(value)}")
    return fitted


def _entry(entry: Term, space: Term) -> Term:
    if space[0] == "Map":
        return ("member", space[-1], as_index(entry, space[-1]))
    return ("count", entry[2]) if entry[:2] == ("member", NAT) else entry


class Values:
    """Values for quantified variables, by their names. One that is left out is what the name means here."""

    def __init__(
        self, where: Mapping[str, Any], reader: Reader, scope: Scope, fixed: Mapping[str, Set] | None = None
    ) -> None:
        self.left = {(head := parse_head(key)).name: (head, source) for key, source in where.items()}
        self.fixed, self._reader, self._scope = dict(fixed or {}), reader, scope

    def bearing_on(self, formula: Term) -> tuple[bool, int]:
        """Whether a formula can take values, and how many of these have a quantifier in it."""
        plain = unfolded(formula)
        count = len({*map(stem_of, self.left)} & {*map(stem_of, bound_names(plain))})
        return plain[0] not in (*EXISTENTIAL, *RELATIONS), count

    def take(self, quantifier: Term, tags: Sequence[str]) -> Term:
        if quantifier[0] not in tags:
            raise InputError(f"{show(quantifier)} has no quantifier for {', '.join(self.left)}")
        # Substitution may have put a number after a bound name.
        name = next(
            (x for x in (quantifier[1], quantifier[1].rstrip("0123456789")) if x in self.left), quantifier[1]
        )
        name = next(iter(self.left), name) if name.startswith("_") else name  # array notation hides the name
        if name not in {*self.left, *self._scope, *self._reader.words.spaces}:
            raise InputError(f"give a value for {name} in {show(quantifier)}")
        self.fixed.pop(name, None)
        head, source = self.left.pop(name, (Head(name), name))
        return read_value(head, source, space_under(quantifier), self._reader, self._scope, "the formula")


def compared(relation: str, left: Term, right: Term) -> Term:
    try:
        binders, sides = broadcast([left, right])
    except Misfit as misfit:
        raise InputError(f"a link of the chain {misfit}") from None
    return quantified(binders, (relation, *sides))
