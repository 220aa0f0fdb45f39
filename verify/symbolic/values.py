"""The values of a point, as terms to typeset."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from verify.kernel.symbolic.points import Point
from verify.kernel.symbolic.terms import NAT, Set, Term


@dataclass(frozen=True)
class Value:
    """A set's size, a variable's formula, or its terms nested in lists. A sequence `repeats` its end."""

    name: Term
    entries: Any
    repeats: bool = False


def values_at(point: Point) -> list[Value]:
    signature = point.signature
    return [
        *(Value(("len", name), ("num", Fraction(size))) for name, size in point.sizes.items()),
        *(
            Value(("var", name), _terms(table, signature.targets.get(name)), NAT in signature.axes[name])
            for name, table in point.tables.items()
        ),
        *(Value(("var", name), formula) for name, formula in point.formulas.items()),
    ]


def _terms(entry: Any, target: Set | None) -> Any:
    """An element of a set is shown as its label, or else as its position."""
    if isinstance(entry, list):
        return [_terms(inner, target) for inner in entry]
    if isinstance(target, tuple) and target[0] == "labels":
        return ("label", target, entry)
    return entry if target is None else ("num", Fraction(entry))
