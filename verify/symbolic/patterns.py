"""Matching terms as they are written. A match only suggests an instance, which must then be proved."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, permutations
from typing import Any

from verify.kernel.symbolic.terms import (
    NAT,
    NESTED,
    Binder,
    Index,
    Set,
    Term,
    binds,
    children,
    free_names,
    nameless,
    parts,
    quantified,
    rebuilt,
    space_of,
    unused_names,
    whole,
)

_MIRRORED = {">=": "<=", ">": "<"}
_MAX_PERMUTED, _MAX_MATCHES = 4, 16

Bound = Mapping[str, Term]  # for a bound name of the pattern, the target's binder


@dataclass(frozen=True)
class Match:
    """Values for the pattern's unknown variables and sets, as far as they are found."""

    unknown: frozenset[str]
    variables: Mapping[str, Term] = field(default_factory=dict)
    sets: Mapping[str, Set] = field(default_factory=dict)

    def all(self, pattern: Term, target: Term, scope: Sequence[Binder] = ()) -> Iterator["Match"]:
        """The ways to extend this match. `scope` has the target's free indices."""
        return islice(_Matcher(dict(scope)).terms(self, pattern, target, {}), _MAX_MATCHES)

    def with_set(self, pattern: Any, target: Any) -> "Match | None":
        if isinstance(pattern, str) and pattern in self.unknown:
            fits = self.sets.get(pattern, target) == target and target != NAT
            return replace(self, sets={**self.sets, pattern: target}) if fits else None
        if isinstance(pattern, str) or isinstance(target, str) or len(pattern) != len(target):
            return self if pattern == target else None
        match: Match | None = self
        for ours, theirs in zip(pattern, target, strict=True):
            match = match and match.with_set(ours, theirs)
        return match

    def with_value(self, name: str, value: Term) -> "Match | None":
        if name in self.variables:
            return self if nameless(self.variables[name]) == nameless(value) else None
        return replace(self, variables={**self.variables, name: value})


@dataclass(frozen=True)
class _Matcher:
    scope: Mapping[str, Set]

    def terms(self, match: Match, pattern: Term, target: Term, bound: Bound) -> Iterator[Match]:
        if pattern[0] in ("var", "apply") and pattern[1] in match.unknown and pattern[1] not in bound:
            yield from (self._variable if pattern[0] == "var" else self._function)(
                match, pattern, target, bound
            )
            return
        pattern, target = (_upright(x) for x in (pattern, target))
        if pattern[0] != target[0]:
            return
        for arranged in _arrangements(pattern, target, match.unknown):
            inner = {**bound, pattern[1]: arranged} if binds(pattern) else bound
            pairs = [
                (letter, ours, theirs)
                for (letter, ours), theirs in zip(parts(pattern), arranged[1:], strict=True)
            ]
            yield from self._parts(match, pairs, inner)

    def _parts(self, match: Match, pairs: Sequence[tuple[str, Any, Any]], bound: Bound) -> Iterator[Match]:
        if not pairs:
            yield match
            return
        for extended in self._part(match, *pairs[0], bound):
            yield from self._parts(extended, pairs[1:], bound)

    def _part(self, match: Match, letter: str, ours: Any, theirs: Any, bound: Bound) -> Iterator[Match]:
        if letter in NESTED:
            yield from self.terms(match, ours, theirs, bound)
        elif letter == "I":
            yield from self._index(match, ours, theirs, bound)
        elif letter in "SD":
            yield from filter(None, [match.with_set(ours, theirs)])
        elif letter in "BXN" or (bound[ours][1] if letter == "V" and ours in bound else ours) == theirs:
            yield match

    def _index(self, match: Match, ours: Index, theirs: Index, bound: Bound) -> Iterator[Match]:
        head = ours[0]
        if isinstance(head, tuple) and head[0] == "map" and head[1] in match.unknown and theirs[1] >= ours[1]:
            if (target := self._set_of(theirs, bound)) and (fitted := match.with_set(head[2], target)):
                member = ("member", target, (theirs[0], theirs[1] - ours[1]))
                yield from self._variable(fitted, (*head[:2], *head[3:]), member, bound)
        elif ours[1] == theirs[1] and isinstance(head, tuple) and isinstance(theirs[0], tuple):
            yield from self.terms(match, head, theirs[0], bound)
        elif (bound[head][1] if head in bound else head, ours[1]) == theirs:
            yield match

    def _set_of(self, index: Index, bound: Bound) -> Set | None:
        head = index[0]
        if isinstance(head, tuple):
            return {"map": head[2:3], "argmax": head[2:3], "steps": (NAT,)}.get(head[0], (None,))[0]
        return (
            NAT if head is None else ({x[1]: _domain(x) for x in bound.values()} | dict(self.scope)).get(head)
        )

    def _variable(self, match: Match, pattern: Term, target: Term, bound: Bound) -> Iterator[Match]:
        """An entry at distinct bound indices stands for any term. Any other stands for an entry like it."""
        name, indices = pattern[1], pattern[2:]
        if all(head in bound and not offset for head, offset in indices) and len(set(indices)) == len(
            indices
        ):
            value = quantified([(bound[i][1], _domain(bound[i])) for i, _ in indices], target, "array")
            yield from _bind(match, name, value, bound)
        elif target[0] == "var" and len(target) >= len(pattern):
            leading, last = target[2 : len(target) - len(indices)], target[len(target) - len(indices) :]
            axes = [self._set_of(index, bound) for index in last]
            for each in (
                _bind(match, name, whole(target[1], ("Real", *axes), leading), bound) if all(axes) else ()
            ):
                yield from self._parts(
                    each, [("I", *pair) for pair in zip(indices, last, strict=True)], bound
                )

    def _function(self, match: Match, pattern: Term, target: Term, bound: Bound) -> Iterator[Match]:
        """An unknown function stands for a call with as many values, or for a term in bound arguments."""
        arguments, head = pattern[2:], target[: 3 if target[0] == "call" else 2]
        if target[0] in ("call", "apply") and len(target) - len(head) == len(arguments):
            values, names = target[len(head) :], unused_names(free_names(target), "x")
            binders = [
                ("array", next(names), x[1]) if x[0] == "member" else ("lambda", next(names), space_of(x))
                for x in values
            ]
            function = (
                *head,
                *(("member", d, (x, 0)) if tag == "array" else whole(x, d) for tag, x, d in binders),
            )
            for binder in reversed(binders):
                function = (*binder, function)
            for each in _bind(match, pattern[1], function, bound):
                yield from self._parts(
                    each, [("K", *pair) for pair in zip(arguments, values, strict=True)], bound
                )
            return
        function = target
        for argument in reversed(arguments):
            if len(own := [name for name in free_names(argument) if name in bound]) != 1:
                return
            function = ("array" if argument[0] == "member" else "lambda", *bound[own[0]][1:3], function)
        yield from _bind(match, pattern[1], function, bound)


def _bind(match: Match, name: str, value: Term, bound: Bound) -> Iterator[Match]:
    if free_names(value).isdisjoint(binder[1] for binder in bound.values()):
        yield from filter(None, [match.with_value(name, value)])


def _domain(binder: Term) -> Set:
    return NAT if binder[0] in ("series", "chain") else binder[2]


def _upright(term: Term) -> Term:
    return (_MIRRORED[term[0]], term[2], term[1]) if term[0] in _MIRRORED else term


def _arrangements(pattern: Term, target: Term, unknown: frozenset[str]) -> Iterator[Term]:
    """The target with as many parts as the pattern, in each order that means the same."""
    if pattern[0] not in ("add", "mul", "max", "min", "and", "or", "==", "!="):
        yield from [target] if len(pattern) == len(target) else []
        return
    extra = len(target) - len(pattern)
    for order in permutations(target[1:]) if len(target) <= _MAX_PERMUTED + 1 else [target[1:]]:
        if extra == 0:
            yield (target[0], *order)
        for n, part in enumerate(pattern[1:]) if extra > 0 else ():
            if part[0] == "var" and part[1] in unknown:
                yield (target[0], *order[:n], (target[0], *order[n : n + extra + 1]), *order[n + extra + 1 :])


def open_subterms(term: Term, scope: Sequence[Term] = ()) -> Iterator[tuple[Term, list[Binder]]]:
    """Each subterm that has no bound variable, with its bound indices. Definitions are not entered."""
    free = free_names(term) if scope else set()
    own = {binder[1]: binder for binder in scope if binder[1] in free}.values()
    if all(binder[0] not in ("forall", "exists", "every", "lambda") for binder in own):
        yield term, [(binder[1], _domain(binder)) for binder in own]
    inner = list(children(term))
    for n, child in enumerate(inner):
        if term[0] != "call" or n:
            yield from open_subterms(child, [*scope, term] if binds(term) and n == len(inner) - 1 else scope)


def replaced(term: Term, old: Term, new: Term) -> Term:
    if term[0] == old[0] and nameless(term) == nameless(old):
        return new
    return rebuilt(term, lambda inner: replaced(inner, old, new))
