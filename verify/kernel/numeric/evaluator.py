"""Terms and formulas at many indices at once.

Floats come first. A comparison that they leave open is made again in rationals, at those entries alone.
Within a proof an undefined term is some real, so here it is void, and whatever does not depend on it stands.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache, partial, reduce
from itertools import pairwise
from math import prod
from operator import add, itemgetter, mul
from typing import NamedTuple

import numpy as np

from verify.kernel.errors import LimitError
from verify.kernel.numeric import backups
from verify.kernel.numeric.bounds import Array, Bounds, concatenated, joined, spread
from verify.kernel.numeric.pairs import Scan, scan_of
from verify.kernel.numeric.rewriting import rewritten, unsupported
from verify.kernel.numeric.sparsity import Pattern, Spans, support, with_stand_ins
from verify.kernel.numeric.tables import MAX_SIZE, Data, Fibers, distinct, flat
from verify.kernel.rows import Indices
from verify.kernel.symbolic.terms import (
    MAX_POWER,
    NAT,
    RELATIONS,
    UNIT,
    ZERO,
    Index,
    Set,
    Term,
    children,
    free_names,
    subterms,
)

BLOCK = 2**15  # entries handled at once, so that temporaries stay in the cache
FEW = 2**12  # entries, up to which a call costs more than its arithmetic, even in rationals
_MANY = 2**8  # A loop that is small at this many positions is too short to scan at any number.
PRECISIONS = (0, 128, 2048)  # floats, and then the bits of Arb's logs, exponentials and roots
MAX_WORK = 10**10  # operations on a float; one on a rational, and each call, count for more
_RATIONAL_WORK, _CALL_WORK = 20, 5_000
_TRIAL = 16  # blocks of a loop, from which the work of the others is foreseen
_LOOPS = {"sum": np.add, "max_over": np.maximum, "min_over": np.minimum, "all": np.minimum, "any": np.maximum}
_CURVES = ("exp", "log", "xlogy", "sqrt", "pow")

names_of = lru_cache(maxsize=1 << 12)(free_names)
_FIRST = np.zeros(1, dtype=np.int64)


class Axis(NamedTuple):
    """The positions of a bound index, which broadcast with those of the others, and the size of its set."""

    positions: Indices
    size: int


At = Mapping[str, Axis]


def _shape(at: At) -> tuple[int, ...]:
    return np.broadcast(_FIRST, *(axis.positions for axis in at.values())).shape


def _arranged(at: At, arrange: Callable[[Array], Array]) -> At:
    shape = _shape(at)
    return {name: Axis(arrange(spread(x, shape)), size) for name, (x, size) in at.items()}


def _used_by(term: Term, at: At) -> At:
    return {name: at[name] for name in names_of(term) if name in at} if at else at


@lru_cache(maxsize=1 << 12)
def _nests(term: Term) -> frozenset[tuple[Set, ...]]:
    """The sets of each chain of loops within one another."""
    own = (term[2],) if term[0] in (*_LOOPS, "each") and term[2] != NAT else ()
    return frozenset(own + nest for child in children(term) for nest in _nests(child)) or frozenset([own])


@lru_cache(maxsize=1 << 12)
def _is_rational(term: Term) -> bool:
    """Whether its exact value is a rational, and not much longer than the data."""
    return all(x[0] not in _CURVES or (x[0] == "pow" and x[2] == ("num", 2)) for x in subterms(term))


class Evaluator:
    """Takes terms whose definitions are written out. Call it with numpy's float warnings off."""

    def __init__(self, data: Data, level: int = 0, work: list[int] | None = None) -> None:
        self.data, self.bits, self._work = data, PRECISIONS[level], work or [0]
        self.finer = Evaluator(data, level + 1, self._work) if level + 1 < len(PRECISIONS) else None
        self._unit = _RATIONAL_WORK if self.bits else 1
        self._sparse = frozenset(name for name, table in data.tables.items() if table.positions is not None)
        self._asked: Counter[object] = Counter()
        self._backups = backups.Backups(data) if data.rows and not self.bits else None
        self._tabulated: dict[object, Bounds] = {}

    def _charge(self, entries: int, ahead: bool = False) -> None:
        work = self._work[0] + _CALL_WORK + entries * self._unit
        if work > MAX_WORK:
            raise LimitError(f"evaluation is past the limit of {MAX_WORK:,} operations")
        self._work[0] = self._work[0] if ahead else work

    def _constant(self, number: int | Fraction) -> Bounds:
        return Bounds.constant(Fraction(number), exactly=self.bits > 0)

    def _whole(self, numbers: Array) -> Bounds:
        return Bounds.point(numbers.astype(np.int64).astype(object if self.bits else float))

    def _is_small(self, term: Term, count: int = 1) -> bool:
        return all(count * prod(map(self.data.size, nest)) <= FEW for nest in _nests(term))

    def truth(self, formula: Term, at: At) -> Bounds:
        at = _used_by(formula, at)
        if self.finer and not (at or self.bits) and _is_rational(formula) and self._is_small(formula):
            return self.finer.truth(formula, at)
        match formula:
            case ("not", inner):
                return self.truth(inner, at).negated()
            case ("implies", condition, inner):
                return self._conjunction([condition, ("not", inner)], at).negated()
            case ("or", *cases):
                return self._conjunction([("not", case) for case in cases], at).negated()
            case ("and", *parts):
                return self._conjunction(parts, at)
            case ("all", *_) if backups.is_stochastic(formula, self.data.rows):
                return Bounds.point(np.ones(1, dtype=bool))
            case ("all", *_) if not (at or self.bits) and (scan := scan_of(formula, self.data, self._grid)):
                return self._scanned(scan, formula)
            case ("all" | "any", *_):
                return self._loop(formula, at)
            case (">=", ("abs", _), bound) if bound == ZERO:
                return Bounds.point(np.ones(1, dtype=bool))
            case ("==", ("delta", i, j), one) if one == UNIT:
                return Bounds.point(self._position(i, at) == self._position(j, at))
            case ("==", ("sum", *_), _) | ("==", _, ("sum", *_)) if (
                self.finer and not self.bits and _is_rational(formula)
            ):
                return self.finer.truth(formula, at)  # Floats can only show that it fails.
            case (relation, x, y) if relation in RELATIONS:
                known = self.value(x, at).compared(self.value(y, at), relation)
                if known.low is known.high or not self.finer:
                    return known
                return self.finer._revised(known, known.low != known.high, formula, at)
        raise unsupported(formula)

    def _grid(self, term: Term, sizes: dict[str, int], exactly: bool) -> Bounds:
        axes = map(Axis, np.indices(tuple(sizes.values()), sparse=True), sizes.values())
        evaluator = self.finer if exactly and self.finer else self
        return evaluator.value(term, dict(zip(sizes, axes, strict=True)))

    def _scanned(self, scan: Scan, formula: Term) -> Bounds:
        _, i, _, (_, j, _, body) = formula
        m, n, known = len(scan.u), len(scan.v), Bounds.point(np.ones(1, dtype=bool))
        self._charge(m * n * (1 + scan.depth // 16))  # A plain float takes far less than an interval.
        for rows, columns in (pairs for pairs in scan.open_pairs() if len(pairs[0])):
            found = self.truth(body, {i: Axis(rows, m), j: Axis(columns, n)})
            known = joined(np.minimum, known, found.mapped(lambda end: np.atleast_1d(end.all())))
        return known

    def _conjunction(self, parts: list[Term], at: At) -> Bounds:
        known = self.truth(parts[0], at)
        for part in parts[1:]:
            is_loop = (part[1] if part[0] == "not" else part)[0] in ("all", "any")
            few = not known.high.all() if is_loop else 2 * known.high.sum() <= known.high.size
            own = self._revised(known, known.high, part, at) if few else self.truth(part, at)
            known = joined(np.minimum, known, own)
        return known

    def _revised(self, known: Bounds, where: Array, formula: Term, at: At) -> Bounds:
        """The known truths, with the formula's at some of the entries."""
        if not where.any():
            return known
        shape = _shape(at)
        places = np.nonzero(spread(where, shape))
        found = self.truth(formula, _arranged(at, lambda positions: positions[places]))
        low, high = (spread(end, shape).copy() for end in (known.low, known.high))
        low[places], high[places] = found.low, found.high
        return Bounds(low, high)

    def value(self, term: Term, at: At) -> Bounds:
        scanned = self._backups and self._backups.enclose(term, partial(self._position, at=at), self._charge)
        bounds = scanned or self._value(term, at)
        self._charge(bounds.low.size)
        return bounds

    def _value(self, term: Term, at: At) -> Bounds:
        match term:
            case ("num", number):
                return self._constant(number)
            case ("len", over):
                return self._constant(self.data.size(over))
            case ("var", name, *indices):
                return self.data.tables[name].entries([self._position(i, at) for i in indices], self.bits > 0)
            case ("count", index):
                return self._whole(self._position(index, at))
            case ("delta", i, j):
                return self._whole(self._position(i, at) == self._position(j, at))
            case ("if", condition, x, y):
                holds = self.truth(condition, at)
                if holds.low.size == 1 and holds.low == holds.high:
                    return self.value(x if holds.low else y, at)
                return holds.chosen(self.value(x, at), self.value(y, at))
            case ("least" | "greatest", _) if backups.as_groups(term, self.data):
                return self._loop(term, _used_by(term, at))
            case ("sum" | "max_over" | "min_over", *_):
                return self._loop(term, _used_by(term, at))
            case ("xlogy", x, y) if x == y and ((p := self.value(x, at)).is_zero | (p.low > 0)).all():
                return p * p.mapped(lambda end: np.where(end == 0, 1, end)).log(self.bits)
            case ("pow", base, ("count", index)) if (steps := self._position(index, at)).size == 1:
                return self.value(("pow", base, ("num", Fraction(steps.item()))), at)
            case ("pow", base, ("num", power)) if power.denominator == 1 and 0 < power <= MAX_POWER:
                return self.value(base, at).power(int(power))
        if (simpler := rewritten(term)) is not None:
            return self.value(simpler, at)
        return self._operation(term, [self.value(part, at) for part in term[1:]])

    def _operation(self, term: Term, operands: list[Bounds]) -> Bounds:
        match term[0], operands:
            case "add" | "mul" as tag, _:
                return reduce(add if tag == "add" else mul, operands)
            case "max" | "min" as tag, _:
                return reduce(partial(joined, np.maximum if tag == "max" else np.minimum), operands)
            case "neg" | "abs" as tag, [x]:
                return -x if tag == "neg" else abs(x)
            case "div", [x, y]:
                return x * y.reciprocal()
        return {"exp": Bounds.exp, "log": Bounds.log, "sqrt": Bounds.sqrt}[term[0]](operands[0], self.bits)

    def _position(self, index: Index, at: At) -> Indices:
        head, offset = index
        match head:
            case None | ("label", _, _):
                return np.array([offset + (head[2] if head else 0)])
            case str():
                return at[head].positions
            case ("map", name, _, *indices):
                table = self.data.maps[name]
                return table.ravel()[flat([self._position(i, at) for i in indices], table.shape)] + offset
            case ("tuple", over, *indices):
                self.data.size(over)
                return flat([self._position(i, at) for i in indices], list(map(self.data.size, over[1:])))
            case ("inject", over, n, inner):
                return sum(map(self.data.size, over[1 : 1 + n])) + self._position(inner, at)
            case ("component", ("product", *factors), n, inner):
                sizes = list(map(self.data.size, factors))
                return self._position(inner, at) // prod(sizes[n + 1 :]) % sizes[n]
        raise unsupported(head)

    def _loop(self, loop: Term, at: At) -> Bounds:
        """Once more entries have been asked for than the loop has, all are computed and kept."""
        shape, sizes = _shape(at), [axis.size for axis in at.values()]
        if not self.data.rows and loop[0] in _LOOPS and self._is_small(loop, min(prod(shape), _MANY)):
            return self._written_out(loop, at, shape)
        key = (loop, *at, *sizes)
        self._asked[key] += prod(shape)
        if key not in self._tabulated:
            if at and (prod(sizes) > MAX_SIZE or self._asked[key] <= prod(sizes)):
                found = self._looped(loop, _arranged(at, np.ravel))
                return found.arranged(lambda end: end.reshape(shape), (prod(shape),))
            grid = np.indices(sizes).reshape(len(sizes), prod(sizes))
            self._tabulated[key] = self._looped(loop, dict(zip(at, map(Axis, grid, sizes), strict=True)))
        places = flat([axis.positions for axis in at.values()], sizes)
        return self._tabulated[key].arranged(lambda end: end[places], (prod(sizes),))

    def _written_out(self, loop: Term, at: At, shape: tuple[int, ...]) -> Bounds:
        """The loop at every position, along an axis in front of the others."""
        tag, name, over, body = loop
        size = self.data.size(over)
        inner = {**at, name: Axis(np.arange(size).reshape(size, *(1 for _ in shape)), size)}
        entries = (self.truth if tag in ("all", "any") else self.value)(body, inner)
        found = entries.arranged(np.asarray, (size, *shape)).reduced(_LOOPS[tag], _FIRST)
        return found.arranged(itemgetter(0), (1, *shape))

    def _looped(self, loop: Term, at: At) -> Bounds:
        """The loop at each of a flat list of positions."""
        if (found := self._backed_up(loop, at)) is not None:
            return found
        if found := self._product(loop, at) or (self._exact_sum(loop, at) if self.bits else None):
            return found.arranged(np.asarray, _shape(at))
        tag, name, over, body = loop
        rest, patterns = support(name, body, self._sparse, frozenset(at)) or (ZERO, ())
        if patterns:
            blocks = self._sparse_blocks(loop, at, patterns)
        elif not at and all(x[0] not in _LOOPS or backups.as_mean(x, self.data.rows) for x in subterms(body)):
            blocks = _parts(name, self.data.size(over))
        else:
            blocks = self._dense_blocks(name, self.data.size(over), at)
        results = []
        for inner, starts, weights in blocks:
            entries = (self.truth if tag in ("all", "any") else self.value)(body, inner)
            if tag == "sum" and weights is not None and rest != ZERO:
                entries *= self._whole(weights)
            results.append(entries.arranged(np.ravel, _shape(inner)).reduced(_LOOPS[tag], starts))
        found = concatenated(results)
        return found if at or len(results) == 1 else found.reduced(_LOOPS[tag], _FIRST)

    def _exact_sum(self, loop: Term, at: At) -> Bounds | None:
        """Term by term, so that each skips its own zeros, and whole entries add up as machine integers."""
        match loop:
            case ("sum", k, over, ("add", *parts)) if all(k in names_of(part) for part in parts):
                return self.value(("add", *(("sum", k, over, part) for part in parts)), at)
            case ("sum", k, over, ("mul", factor, x)) if k not in names_of(factor):
                return self.value(("mul", factor, ("sum", k, over, x)), at)
            case ("sum", k, over, ("var", name, *indices)):
                table, size = self.data.tables[name], self.data.size(over)
                if table.positions is None and table.whole_reach * size < 2**63:
                    sums = []
                    for inner, starts, _ in self._dense_blocks(k, size, at):
                        places = flat([self._position(i, inner) for i in indices], table.shape)
                        entries = table.floats.take(spread(places, _shape(inner))).astype(np.int64)
                        sums.append(np.add.reduceat(entries.ravel(), starts))
                    return self._whole(np.concatenate(sums))
        return None

    def _product(self, loop: Term, at: At) -> Bounds | None:
        """Of two dense factors, if most entries of a block are asked for. Rationals must share a scale."""
        match loop:
            case ("sum", k, over, ("mul", _, _)) if not support(k, loop[3], self._sparse, frozenset(at)):
                factors, size = loop[3][1:], self.data.size(over)
            case _:
                return None
        if len(at) != 2 or any(len(_used_by(factor, at)) != 1 for factor in factors):
            return None
        names = [name for factor in factors for name in _used_by(factor, at)]
        used, places = zip(
            *(np.unique(at[name].positions, return_inverse=True) for name in names), strict=True
        )
        if not FEW < len(used[0]) * len(used[1]) * size <= 2 * prod(_shape(at)) * size:
            return None
        if max(map(len, used)) * size > MAX_SIZE:
            return None
        x, y = (
            self._value(factor, {name: Axis(rows[:, None], at[name].size), k: Axis(np.arange(size), size)})
            for factor, name, rows in zip(factors, names, used, strict=True)
        )
        if not (x.is_plain and y.is_plain and [x.low.shape, y.low.shape] == [(len(i), size) for i in used]):
            return None
        self._charge(len(x.low) * len(y.low) * size // self._unit)
        return x.inner(y).mapped(itemgetter(places))

    def _backed_up(self, loop: Term, at: At) -> Bounds | None:
        if mean := backups.as_mean(loop, self.data.rows):
            name, row, x = mean
            *shape, size = self.data.shapes[name]
            asked = np.broadcast_to(flat([self._position(i, at) for i in row], shape), _shape(at))
            return backups.means(self.data.rows[name], asked, self._body(x, loop[1], size, at))
        if groups := backups.as_groups(loop, self.data):
            name, offsets, group, x = groups
            best, asked = np.maximum if loop[0] == "greatest" else np.minimum, self._position(group, at)
            body = self._body(x, name, int(offsets[-1]), at)
            return backups.extremes(best, offsets, np.broadcast_to(asked, _shape(at)), body)
        return None

    def _body(self, x: Term, name: str, size: int, at: At) -> backups.Body:
        outer = {i: axis for i, axis in _used_by(x, at).items() if i != name}

        def at_entries(owners: Callable[[], Indices], positions: Indices) -> Bounds:
            inner = {i: Axis(axis.positions[owners()], axis.size) for i, axis in outer.items()}
            return self.value(x, {**inner, name: Axis(positions, size)})

        return at_entries

    def _blocks(self, lengths: Indices) -> Iterator[tuple[int, int]]:
        """Some runs at a time, unless the rest would pass the limit even at the best pace so far."""
        ends, pace = np.concatenate([[0], np.cumsum(lengths)]), np.inf
        self._charge(int(ends[-1]), ahead=True)
        cuts = np.flatnonzero(np.diff(ends[1:] // BLOCK)) + 1
        for done, (start, stop) in enumerate(pairwise([0, *cuts.tolist(), len(lengths)]), 1):
            before = self._work[0]
            yield start, stop
            pace = min(pace, (self._work[0] - before) / (ends[stop] - ends[start]) / self._unit)
            if done >= _TRIAL:
                self._charge(int(pace * (ends[-1] - ends[stop])), ahead=True)

    def _dense_blocks(self, name: str, size: int, at: At) -> Iterator[tuple[At, Indices, Indices | None]]:
        for start, stop in self._blocks(np.full(_shape(at), size)):
            outer = {i: Axis(x[start:stop, None], n) for i, (x, n) in at.items()}
            starts = np.arange(stop - start) * size
            yield {**outer, name: Axis(np.arange(size)[None], size)}, starts, None

    def _sparse_blocks(
        self, loop: Term, at: At, patterns: Sequence[Pattern]
    ) -> Iterator[tuple[At, Indices, Indices | None]]:
        """Each run has the positions where something is stored, and one other that stands for the rest."""
        size, (count,) = self.data.size(loop[2]), _shape(at)
        alone = [x for x in patterns if loop[3][0] == "mul" and x[0][0] != "sum" and x[0] in loop[3]]
        spans = self._spans(alone or patterns, loop[1], size, at)
        if alone:  # A product is 0 where any factor is, so each run follows its shortest.
            shortest = np.argmin([x.lengths for x in spans], axis=0)
            spans = [x._replace(lengths=x.lengths * (shortest == n)) for n, x in enumerate(spans)]
        lengths = np.sum([np.bincount(x.owners, x.lengths, count) for x in spans], axis=0)
        for start, stop in self._blocks(1 + lengths):
            keys = [x.keys(start, stop, size) for x in spans]
            owners, positions, weights = with_stand_ins(distinct(np.concatenate(keys)), stop - start, size)
            outer = {i: Axis(x[start + owners], n) for i, (x, n) in at.items()}
            starts = np.searchsorted(owners, np.arange(stop - start))
            yield {**outer, loop[1]: Axis(positions, size)}, starts, weights

    def _spans(self, patterns: Sequence[Pattern], name: str, size: int, at: At) -> list[Spans]:
        """For each entry of `at`, all positions of the index at which some pattern may be other than 0."""
        spans, (count,) = [self._stored(x, name, size, at) for x in patterns if x[0][0] != "sum"], _shape(at)
        for (_, k, over, _), own, then in (x for x in patterns if x[0][0] == "sum"):
            first = self._spans(own, k, n := self.data.size(over), at)
            if sum(x.lengths.sum() for x in first) > MAX_SIZE:  # too many to hold, so nothing is skipped
                return [Spans(np.arange(size), np.arange(count), np.zeros(count, int), np.full(count, size))]
            owners, middle = np.divmod(distinct(np.concatenate([x.keys(0, count, n) for x in first])), n)
            self._charge(len(owners))
            inner = {**_arranged(at, itemgetter(owners)), k: Axis(middle, n)}
            spans += [x._replace(owners=owners[x.owners]) for x in self._spans(then, name, size, inner)]
        return spans

    def _stored(self, pattern: Pattern, name: str, size: int, at: At) -> Spans:
        term, moving, fixed = pattern
        if term[0] == "var":
            table = self.data.tables[term[1]]
            fibers = table.fibers(fixed, moving)
            keys = flat([self._position(term[2 + n], at) for n in fixed], [table.shape[n] for n in fixed])
        else:
            images = self._position(term[1 + moving], {name: Axis(np.arange(size), size)})
            fibers, keys = Fibers.of(images, np.arange(size), size), self._position(term[2 - moving], at)
        firsts, lasts = (spread(fibers.keys.searchsorted(keys, x), _shape(at)) for x in ("left", "right"))
        return Spans(fibers.positions, np.arange(len(firsts)), firsts, lasts - firsts)


def _parts(name: str, size: int) -> Iterator[tuple[At, Indices, Indices | None]]:
    """A loop that stands alone, a block at a time."""
    for start in range(0, size, BLOCK):
        yield {name: Axis(np.arange(start, min(start + BLOCK, size)), size)}, _FIRST, None
