"""Simple formulas with unknown weights, which stand in for declared functions and for sequences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify.kernel.symbolic.signatures import Signature
from verify.kernel.symbolic.terms import NAT, UNIT, ZERO, Substitution, Term, quantified
from verify.symbolic.points.grounding import Values

Features = Callable[[Term, Term], list[Term]]  # of an argument and of one more unknown number


def _power(x: Term, n: int) -> Term:
    return ("pow", x, ("num", Fraction(n)))


_OF_ARGUMENTS: list[Features] = [
    lambda x, c: [x],
    lambda x, c: [x, _power(x, 2)],
    lambda x, c: [x, ("abs", x)],
    lambda x, c: [x, ("if", (">", x, c), UNIT, ZERO)],
    lambda x, c: [x, _power(x, 2), _power(x, 3)],
]
_OF_STEPS: list[Features] = [
    lambda k, c: [("pow", c, k)],
    lambda k, c: [("div", UNIT, ("add", k, UNIT))],
    lambda k, c: [k],
]


@dataclass(frozen=True)
class _Sum:
    """A constant plus a weighted sum of features, under the binders of the variable's space."""

    name: str
    binders: Sequence[Term]
    features: Sequence[Term]

    @property
    def weights(self) -> list[str]:
        return [f"{self.name}__{n}" for n in range(len(self.features) + 1)]

    def value(self, weights: Sequence[Term]) -> Term:
        terms = [
            _times(*pair) for pair in zip(weights, [UNIT, *self.features], strict=True) if pair[0] != ZERO
        ]
        body = ("add", *terms) if terms[1:] else terms[0] if terms else ZERO
        for binder in reversed(self.binders):
            body = (*binder, body)
        return body


class Family:
    """With no formula for it, a sequence is a table."""

    def __init__(self, sums: Sequence[_Sum]) -> None:
        self.sums = sums
        self.put_in = Substitution({x.name: x.value([("var", w) for w in x.weights]) for x in sums})

    def point(self, values: Values) -> Values:
        """A point of the statement itself, from one that has the weights."""
        formulas = {}
        for each in self.sums:
            value = each.value([_number(values.get(name, 0)) for name in each.weights])
            inner = f"{each.name}__inner"
            formulas[each.name] = {"term": Substitution({inner: _number(values.get(inner, 0))})(value)}
        return {**values, **formulas}


def families(signature: Signature) -> Iterator[Family]:
    """The simplest first. The first has a table for each sequence."""
    sequences = [x for x, axes in signature.axes.items() if NAT in axes and x not in signature.targets]
    of_arguments = _OF_ARGUMENTS if signature.functions else _OF_ARGUMENTS[:1]
    functions = [
        [_function(*each, features) for each in signature.functions.items()] for features in of_arguments
    ]
    yield from map(Family, functions)
    for features in _OF_STEPS if sequences else ():
        yield Family([*functions[0], *(_sequence(x, signature.space(x), features) for x in sequences)])


def _sequence(name: str, space: Term, features: Features) -> _Sum:
    first = space.index(NAT)
    binders = [("array", "k" if n == first else f"i{n}", axis) for n, axis in enumerate(space[1:], 1)]
    return _Sum(name, binders, features(("count", ("k", 0)), ("var", f"{name}__inner")))


def _function(name: str, space: Term, features: Features) -> _Sum:
    """An entry of the result depends on the same entry of an argument, and on the sum of its entries."""
    arguments = [x for x in space[1:] if x[0] == "Real"]
    names = [f"x{n}" for n in range(1, len(arguments) + 1)] if arguments[1:] else ["x"]
    indices = [(f"_{n}", x[1]) for n, x in enumerate(space[1 + len(arguments) :], 1)]
    terms: list[Term] = []
    for x, (_, *axes) in zip(names, arguments, strict=True):
        own = [(f"_{n}", axis) for n, axis in enumerate(axes, len(indices) + 1)]
        is_alike = axes == [axis for _, axis in indices]
        entry: Term = ("var", x, *((i, 0) for i, _ in (indices if is_alike else own)))
        if NAT in axes and not is_alike:
            entry = ("var", x, *((None if axis == NAT else i, 0) for i, axis in own))
            own = [binder for binder in own if binder[1] != NAT]
        terms += [
            quantified([] if is_alike else own, f, "sum") for f in features(entry, ("var", f"{name}__inner"))
        ]
        if is_alike and axes and NAT not in axes:
            terms.append(quantified(own, ("var", x, *((i, 0) for i, _ in own)), "sum"))
    binders = [
        *(("lambda", *pair) for pair in zip(names, arguments, strict=True)),
        *(("array", *i) for i in indices),
    ]
    return _Sum(name, binders, terms)


def _number(value: Any) -> Term:
    return value["term"] if isinstance(value, Mapping) else ("num", Fraction(value))


def _times(weight: Term, feature: Term) -> Term:
    if weight[0] == "num" and weight[1] < 0:
        return ("neg", _times(("num", -weight[1]), feature))
    if feature[:2] == ("div", UNIT):
        return ("div", weight, feature[2])
    return weight if feature == UNIT else feature if weight == UNIT else ("mul", weight, feature)
