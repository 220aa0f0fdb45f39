"""Random points that meet the hypotheses, in floating point. What fails at one is not worth trying to prove.

They only steer the search: a wrong answer here can lose a proof, and never make one.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from verify.kernel.symbolic.clauses import Clause, Literal
from verify.kernel.symbolic.polynomials import Node, Poly
from verify.kernel.symbolic.terms import NAT

_POINTS, _ZERO_EVERY = 32, 8
_SIZE = 2  # of every index set
_MAX_AXES, _MAX_UNKNOWNS, _MAX_ITERATIONS = 8, 150, 20
_MARGIN = 0.02  # by which a strict hypothesis is met
_MET, _ZERO, _NONZERO = 1e-10, 1e-13, 1e-4
_DIFFERENCE, _MAX_STEP, _DAMPING = 1e-7, 2.0, 1e-11

Array = Any
Axes = Sequence[Node]

_UNARY: dict[str, Callable[[Array], Array]] = {
    "abs": np.abs,
    "exp": np.exp,
    "inverse": lambda x: np.where(x == 0, 0, 1 / x),
    "log": np.log,
    "positive": lambda x: np.heaviside(x, 0),
    "step": lambda x: np.heaviside(x, 0.5),
}
_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "sum": np.sum,
    "prod": np.prod,
    "max": np.max,
    "argmax": np.argmax,
}


class _Unsampled(Exception):
    """A term has step counts, a folded definition, or too many indices."""


class Samples:
    """Finding points costs as much as a few failed searches, so it waits for `patience` of those."""

    def __init__(self, hypotheses: Iterable[Clause], patience: int) -> None:
        self._hypotheses = tuple(hypotheses)
        self.patience = patience

    @property
    def exist(self) -> bool:
        with np.errstate(all="ignore"):
            return _points(self._hypotheses) is not None

    def allow(self, literals: Sequence[Literal]) -> bool:
        """Whether the literals clearly hold together at some point, for some values of their indices."""
        axes = sorted(frozenset().union(*(literal.poly.free for literal in literals)))
        try:
            with np.errstate(all="ignore"):
                points = _points(self._hypotheses)
                return points is not None and bool(
                    np.any(reduce(np.logical_and, (points.holds(x, axes) for x in literals), np.True_))
                )
        except (_Unsampled, OverflowError):
            return False


class _Points:
    """Values of terms. An array has an axis for the point, and one for each index in `axes`.

    `drawn` says which random draw each point started from; it gives the arrays that `tables` lacks.
    """

    def __init__(self, tables: Mapping[str, Array], drawn: Array) -> None:
        self._tables, self._drawn = tables, drawn
        self._values: dict[Node, Array] = {}

    def holds(self, literal: Literal, axes: Axes) -> Array:
        terms = list(self._terms(literal.poly, axes))
        value, scale = sum(terms), sum(map(np.abs, terms))
        clear = _NONZERO * (1 + scale)
        has_sign = {1: value > clear, -1: value < -clear, 0: np.abs(value) <= _ZERO * scale}
        return reduce(np.logical_or, (has_sign[sign] for sign in literal.signs))

    def shortfalls(self, clause: Clause) -> Array:
        """How far each instance of a clause is from holding, in a row for each point."""
        axes = sorted(frozenset().union(*(literal.poly.free for literal in clause)))
        each = (_shortfall(self._total(literal.poly, axes), literal) for literal in clause)
        least = reduce(lambda a, b: np.where(np.abs(b) < np.abs(a), b, a), each)
        return np.nan_to_num(least, nan=1, posinf=1, neginf=1).reshape(len(self._drawn), -1)

    def _total(self, p: Poly, axes: Axes) -> Array:
        return sum(self._terms(p, axes), np.zeros((len(self._drawn), *[_SIZE] * len(axes))))

    def _terms(self, p: Poly, axes: Axes) -> Iterator[Array]:
        if len(axes) > _MAX_AXES:
            raise _Unsampled
        for monomial, weight in p.terms.items():
            yield reduce(np.multiply, (self._value(atom, axes) for atom in monomial), float(weight))

    def _value(self, x: Node, axes: Axes) -> Array:
        if x not in self._values:
            self._values[x] = self._computed(x, sorted(x.free))
        return self._values[x][(slice(None), *(slice(None) if v in x.free else None for v in axes))]

    def _computed(self, x: Node, axes: Axes) -> Array:
        if x.sort == NAT or x.kind in ("series", "power", "count", "chain", "function"):
            raise _Unsampled
        if x.bound:
            inner = sorted([*axes, *x.bound])
            over = tuple(1 + inner.index(v) for v in x.bound)
            return _REDUCTIONS[x.kind](self._total(x.polys[0], inner), over if over[1:] else over[0])
        indices = [self._value(index, axes) for index in x.indices]
        match x.kind:
            case "index":
                return np.arange(_SIZE)[None]
            case "var" | "skolem":
                table = self._tables[x.label] if x.label in self._tables else _draw(x)[self._drawn]
                return table[(np.arange(len(table)).reshape(-1, *[1] * len(axes)), *indices)]
            case "delta":
                return 1.0 * (indices[0] == indices[1])
            case "pi":
                return np.array([np.pi])
            case "root":
                return np.maximum(self._total(x.polys[0], axes), 0) ** (1 / int(x.label))
        return _UNARY[x.kind](self._total(x.polys[0], axes))


def _shortfall(value: Array, literal: Literal) -> Array:
    if literal.signs == {0}:
        return value
    oriented = np.abs(value) if literal.signs >= {-1, 1} else value if 1 in literal.signs else -value
    return np.minimum(oriented - (0 if 0 in literal.signs else _MARGIN), 0)


def _draw(x: Node) -> Array:
    """Values for an array or a chosen index, which depend on its name alone."""
    generator = np.random.default_rng(zlib.crc32(x.label.encode()))
    shape = (_POINTS, *[_SIZE] * len(x.indices))
    if x.kind == "skolem":
        return generator.integers(_SIZE, size=shape)
    return generator.normal(size=shape) * generator.choice([0.5, 1, 2], (_POINTS, *[1] * len(x.indices)))


@lru_cache(maxsize=16)
def _points(hypotheses: tuple[Clause, ...]) -> _Points | None:
    try:
        return _Fit([clause for clause in hypotheses if clause]).points()
    except (_Unsampled, np.linalg.LinAlgError):
        return None


class _Fit:
    """Gauss-Newton steps from random draws to the hypotheses. A positive array is fitted by its logs."""

    def __init__(self, hypotheses: list[Clause]) -> None:
        self._hypotheses = hypotheses
        self._draws = {x.label: _draw(x) for c in hypotheses for literal in c for x in _entries(literal.poly)}
        signs = [(name, clause[0].signs) for clause in hypotheses if (name := _positive_array(clause))]
        self._positive = {name for name, _ in signs}
        self._strict = {name for name, allowed in signs if 0 not in allowed}

    def points(self) -> _Points | None:
        drawn = np.arange(_POINTS)
        if not self._draws:
            return _Points({}, drawn)
        unknowns = np.hstack([draw.reshape(_POINTS, -1) for draw in self._draws.values()])
        if unknowns.shape[1] > _MAX_UNKNOWNS:
            return None
        for _ in range(_MAX_ITERATIONS):
            shortfalls = self._shortfalls(unknowns, drawn)
            met = np.abs(shortfalls).max(axis=1) < _MET
            if met.mean() >= 3 / 4:
                break
            unknowns[~met] += self._step(unknowns[~met], drawn[~met], shortfalls[~met])
        return self._at(unknowns[met], drawn[met]) if met.any() else None

    def _step(self, unknowns: Array, drawn: Array, shortfalls: Array) -> Array:
        count, width = unknowns.shape
        moved = (unknowns[:, None] + _DIFFERENCE * np.eye(width)).reshape(-1, width)
        nearby = self._shortfalls(moved, drawn.repeat(width)).reshape(count, width, -1)
        slopes = (nearby - shortfalls[:, None]) / _DIFFERENCE
        normal = slopes @ slopes.transpose(0, 2, 1)
        normal += _DAMPING * np.eye(width) * (1 + normal.max(axis=(1, 2), keepdims=True))
        step = np.nan_to_num(np.linalg.solve(normal, -slopes @ shortfalls[..., None])[..., 0])
        return step / np.maximum(1, np.abs(step).max(axis=1, keepdims=True) / _MAX_STEP)

    def _shortfalls(self, unknowns: Array, drawn: Array) -> Array:
        points = self._at(unknowns, drawn)
        return np.hstack([points.shortfalls(clause) for clause in self._hypotheses])

    def _at(self, unknowns: Array, drawn: Array) -> _Points:
        ends = np.cumsum([draw[0].size for draw in self._draws.values()])
        tables = {}
        for (name, draw), part in zip(self._draws.items(), np.hsplit(unknowns, ends[:-1]), strict=True):
            values = np.exp(part) if name in self._positive else part
            if name in self._positive - self._strict:  # At a few points, the first entry is 0.
                values[(drawn + zlib.crc32(name.encode())) % _ZERO_EVERY == 0, 0] = 0
            tables[name] = values.reshape(-1, *draw.shape[1:])
        return _Points(tables, drawn)


def _entries(p: Poly) -> Iterator[Node]:
    for atom in (atom for monomial in p.terms for atom in monomial):
        if atom.kind == "var":
            if len(atom.indices) > _MAX_AXES:
                raise _Unsampled
            yield atom
        for inner in atom.polys:
            yield from _entries(inner)


def _positive_array(clause: Clause) -> str | None:
    """The name of the array, if the clause only says that its entries are positive or nonnegative."""
    [(p, signs), *others] = clause
    if others or [[atom.kind for atom in monomial] for monomial in p.terms] != [["var"]]:
        return None
    return min(p.terms)[0].label if signs - {0} == {1 if p.lead > 0 else -1} else None
