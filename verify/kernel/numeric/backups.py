"""The scans of a Bellman backup: means under sparse rows of probabilities, and the best of each group."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpq

from verify.kernel.numeric.bounds import ULP, Array, Bounds, concatenated
from verify.kernel.numeric.tables import Data
from verify.kernel.rows import Floats, Indices, Rows, entries_of, reduced
from verify.kernel.symbolic.terms import NAT, UNIT, ZERO, Index, Term, free_names

_BLOCK = 2**15  # entries at a time, so that temporaries stay in the cache
_UNDERFLOW = 2.0**-940  # more than a mean can lose to it, for each unit of its largest entry
_FEW_TOTALS = 32  # whose least common multiple is then short enough to serve all rows
_SPARED = 16  # entries that a scan may work out for each one that is asked for
_BEST: dict[str, np.ufunc] = {"greatest": np.maximum, "least": np.minimum}
_NONE = np.zeros(0, dtype=np.int64)

# The loop's body, given for each entry the place of its run among those asked for, and the loop's index.
Body = Callable[[Callable[[], Indices], Indices], Bounds]

_quotients = np.frompyfunc(lambda top, bottom: fmpq(top) / bottom, 2, 1)


def _mentions(indices: list[Index], name: str) -> bool:
    return any(name in free_names(("count", index)) for index in indices)


def as_mean(loop: Term, rows: Mapping[str, Rows]) -> tuple[str, list[Index], Term] | None:
    """For `sum(P[c, t]*x for t in S)` over rows of probabilities: `P`, `[c]` and `x`."""
    match loop:
        case ("sum", t, _, ("mul", ("var", name, *row, last), x)) if name in rows and last == (t, 0):
            return None if _mentions(row, t) else (name, row, x)
    return None


def is_stochastic(formula: Term, rows: Mapping[str, Rows]) -> bool:
    """Whether it says only that such rows are nonnegative, or sum to 1, which they do by definition."""
    match formula:
        case ("all", _, _, inner):
            return is_stochastic(inner, rows)
        case (">=", ("var", name, *_), bound):
            return name in rows and bound == ZERO
        case ("==", ("sum", t, over, entry), total) if total == UNIT:
            return as_mean(("sum", t, over, ("mul", entry, UNIT)), rows) is not None
    return False


def as_groups(optimum: Term, data: Data) -> tuple[str, Indices, Index, Term] | None:
    """For `max(x for c in C if m[c] == s)`, or `min`: `c`, the offsets of the groups in `C`, `s` and `x`."""
    match optimum:
        case (
            _,
            ("each", c, _, ("where", ("==", ("delta", (("map", m, over, own), 0), s), one), ("value", x))),
        ):
            fits = own == (c, 0) and one == UNIT and over != NAT and not _mentions([s], c)
            offsets = data.groups(m, data.size(over)) if fits else None
            return None if offsets is None else (c, offsets, s, x)
    return None


def _blocks(offsets: Indices, asked: Indices) -> Iterator[tuple[slice, Indices | slice, Indices]]:
    """Some of the runs at a time: their places among those asked for, their entries, and their offsets."""
    in_order = asked[-1] - asked[0] == len(asked) - 1 and (asked[1:] > asked[:-1]).all()
    if in_order:
        ends = offsets[asked[0] : asked[-1] + 2]
    else:
        ends = np.concatenate([[0], np.cumsum(offsets[asked + 1] - offsets[asked])])
    cuts = {*np.searchsorted(ends, np.arange(ends[0], ends[-1], _BLOCK)).tolist(), len(asked)}
    for first, last in pairwise(sorted(cuts)):
        entries = slice(ends[first], ends[last]) if in_order else entries_of(offsets, asked[first:last])[0]
        yield slice(first, last), entries, ends[first : last + 1] - ends[first]


def _at_entries(body: Body, places: slice, offsets: Indices, positions: Indices) -> Bounds:
    found = body(lambda: np.repeat(np.arange(places.start, places.stop), np.diff(offsets)), positions)
    return found.arranged(np.asarray, positions.shape)


def means(rows: Rows, asked: Indices, body: Body) -> Bounds:
    """The mean of the body under each row that is asked for."""
    results = []
    for places, entries, offsets in _blocks(rows.offsets, asked):
        x = _at_entries(body, places, offsets, rows.columns[entries])
        if x.is_rational:
            mean = _exact_mean(x, *rows.whole_weights(asked[places]), offsets)
        else:
            mean = _float_mean(
                x, rows.weights.floats[entries], rows.totals[asked[places]], offsets, rows.rounding
            )
        results.append(_by_run(mean, x, offsets))
    return concatenated(results)


def _float_mean(x: Bounds, weights: Array, totals: Array, offsets: Indices, rounding: float) -> Bounds:
    def mean(entries: Array) -> Array:
        return reduced(np.add, entries * weights, offsets) / totals

    near, least, most = x.mapped(mean), x.low.min(), x.high.max()
    size = near.high if least >= 0 else -near.low if most <= 0 else mean(np.maximum(-x.low, x.high))
    # Half of `rounding` covers the mean. A sixteenth more covers the errors of its size and of these lines.
    radius = size * (rounding * 9 / 16) + _UNDERFLOW * (1 + np.maximum(-least, most))
    return Bounds(near.low - radius, near.high + radius)


def _exact_mean(x: Bounds, weights: Array, totals: Array, offsets: Indices) -> Bounds:
    sums, distinct = x.mapped(lambda end: np.add.reduceat(end * weights, offsets[:-1])), set(totals.tolist())
    if len(distinct) > _FEW_TOTALS:
        return sums.mapped(lambda end: _quotients(end, totals))
    common = math.lcm(*distinct)
    whole = sums if len(distinct) == 1 else sums.mapped(lambda end: end * (common // totals))
    return Bounds(whole.low, whole.high, x.scale * common)


def extremes(best: np.ufunc, offsets: Indices, asked: Indices, body: Body) -> Bounds:
    """The best value of the body in each group that is asked for."""
    results = []
    for places, entries, ends in _blocks(offsets, asked):
        members = np.arange(entries.start, entries.stop) if isinstance(entries, slice) else entries
        x = _at_entries(body, places, ends, members)
        results.append(_by_run(x.mapped(partial(reduced, best, offsets=ends)), x, ends))
    return concatenated(results)


def _by_run(found: Bounds, x: Bounds, offsets: Indices) -> Bounds:
    """Void in each run that has a void entry."""
    void = np.logical_or.reduceat(x.void, offsets[:-1]) if x.void.any() else np.False_
    return Bounds(found.low, found.high, found.scale, void)


class Backup(NamedTuple):
    """`rewards + g*mean(x)` for each row or, with `best`, the best of those in each group of rows."""

    rows: Rows
    rewards: Floats
    g: Floats
    best: np.ufunc | None
    offsets: Indices

    def of(self, x: Floats) -> tuple[Floats, Floats]:
        """The floats, which are all nan if any backup overflows, and how far past 2 ulps they may be off.

        That is one bound if x is a vector, and one for each entry if x has a row for each of some stages.
        """
        q, top, most = self.rows.mean(x), np.maximum(x.max(), -x.min()), abs(self.g).max()
        q *= self.g
        # This bounds the discounted mean of |x|. A reward is at most that plus the size of its backup.
        size = most * top
        if x.ndim == 2:
            size = abs(q if x.min() >= 0 or x.max() <= 0 else self.g * self.rows.mean(abs(x)))
        q += self.rewards
        if not np.isfinite(q).all():
            q.fill(np.nan)
        if self.best:  # The ends of an interval rise with its backup, so they hold for the best.
            q = reduced(self.best, q, self.offsets)
            size = reduced(np.maximum, size, self.offsets) if x.ndim == 2 else size
        return q, size * (self.rows.rounding * 3 / 4) + _UNDERFLOW * (1 + most) * (1 + top)

    def once(self, x: Floats) -> tuple[Floats, Floats]:
        """The same, kept for the next call, since the kernel checks a bound by the scan that proposed it."""
        rewards, best, arrays, found = _KEPT.pop(self.rows, (None,) * 4)
        ours = (self.g, self.offsets, x)
        if rewards is self.rewards and best is self.best and all(map(np.array_equal, arrays, ours)):
            return found
        found = self.of(x)
        if self.best and not self.rewards.flags.writeable:
            found[0].setflags(write=False)
            _KEPT[self.rows] = self.rewards, self.best, tuple(map(np.copy, ours)), found
        return found


_KEPT: WeakKeyDictionary[Rows, tuple[Any, ...]] = WeakKeyDictionary()


class Backups:
    """Encloses `R[c] + g[c]*(P[c] @ x[t])`, or the best of that in a group, by one scan of all the rows.

    `R`, the index of `g` and the stage `t` may each be missing. The last scan of each backup is kept.
    """

    def __init__(self, data: Data) -> None:
        self._data = data
        self._last: dict[object, tuple[range, Floats, Floats]] = {}

    def enclose(
        self, term: Term, position: Callable[[Index], Indices], charge: Callable[[int], None]
    ) -> Bounds | None:
        """None if the term has another form, if few of its entries are asked for, or if floats overflow."""
        if not (matched := self._matched(term)):
            return None
        key, backup, x, indices = matched
        *stages, asked = map(position, indices)
        span = range(stages[0].min(), stages[0].max() + 1) if stages else range(1)
        width = len(backup.offsets) - 1 if backup.best else len(backup.rows)
        places = (stages[0] - span.start) * width + asked if stages else asked
        if (len(span) - 1) * width > _SPARED * places.size:
            return None
        if key not in self._last or self._last[key][0] != span:
            charge(len(span) * len(backup.rows.columns) // 4)  # A plain float is cheap.
            near, noise = _by_stage(backup, x[span.start : span.stop]) if stages else backup.once(x)
            self._last[key] = span, near, noise
        _, near, noise = self._last[key]
        near = near.take(places)
        radius = abs(near) * (2 * ULP) + (noise.take(places) if stages else noise)
        return Bounds(near - radius, near + radius) if np.isfinite(radius).all() else None

    def _matched(self, term: Term) -> tuple[object, Backup, Floats, list[Index]] | None:
        """What names the backup, the backup, its x, and the indices of its stage and of its row or group."""
        best = _BEST.get(term[0])
        c, offsets, group, q = (best and as_groups(term, self._data)) or (None, _NONE, None, term)
        match q:
            case ("add", ("var", R, *paid), rest) if paid:
                q = rest
            case _:
                R, paid = None, []
        match q:
            case (
                "mul",
                ("var", g, *by),
                ("sum", t, _, ("mul", ("var", P, row, to), ("var", x, *stage, at))),
            ):
                tables = [self._data.tables.get(name) for name in (x, g, R) if name]
                dense = [table.floats for table in tables if table and table.positions is None]
            case _:
                return None
        is_mean = P in self._data.rows and to == at == (t, 0) and not _mentions([row, *stage], t)
        fits = len(dense) == len(tables) and len(stage) <= 1 and by in ([], [row]) and paid in ([], [row])
        if not (is_mean and fits) or (c and (row != (c, 0) or _mentions(stage, c))):
            return None
        backup = Backup(self._data.rows[P], dense[2] if R else np.zeros(1), dense[1], best, offsets)
        return (P, x, g, R, best, id(offsets)), backup, dense[0], [*stage, group or row]


def _by_stage(backup: Backup, x: Floats) -> Iterator[Floats]:
    height = max(1, _BLOCK // len(backup.rows.columns))
    parts = [backup.of(x[first : first + height]) for first in range(0, len(x), height)]
    return map(np.concatenate, zip(*parts, strict=True))
