"""Sparse exact elimination: to solve a square system and its transpose, or to find independent rows."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from flint import fmpq, fmpq_mat

Row = dict[int, fmpq]
# The pivot's row, column and value, the rest of that row, and its multiple in other rows.
Step = tuple[int, int, fmpq, Row, Row]
Spend = Callable[[float, str], None]

ZERO = fmpq(0)
_MAX_FILL = 100  # of a pivot, past which FLINT's dense solver is quicker than elimination in Python


class Factors:
    """Gaussian elimination for as long as it stays sparse, and a dense core for FLINT.

    Rows and columns have any numbers as keys. A singular matrix raises ZeroDivisionError, here or on solving.
    """

    def __init__(self, rows: dict[int, Row], spend: Spend | None = None, *, dense: bool = False) -> None:
        """The rows are used up. `spend` is told of the work, in about seconds, and may raise to end it."""
        self._rows, self._spend = rows, spend
        self._users: dict[int, set[int]] = defaultdict(set)
        for i, row in rows.items():
            for j in row:
                self._users[j].add(i)
        self._steps: list[Step] = []
        self._leading: dict[int, Step] = {}  # what is left of each appended row, by its first column
        if not dense:
            self._eliminate()
        if len(rows) != len(self._users):
            raise ZeroDivisionError("the matrix is singular")
        self._core = fmpq_mat(len(rows), len(rows))
        places = {j: place for place, j in enumerate(self._users)}
        for place, row in enumerate(rows.values()):
            for j, entry in row.items():
                self._core[place, places[j]] = entry

    def _eliminate(self) -> None:
        """Markowitz's rule: the pivot that can fill the fewest entries goes first."""
        heap = sorted((self._pivot(i)[0], i) for i in self._rows)
        while heap:
            listed, i = heapq.heappop(heap)
            if i not in self._rows:
                continue
            fill, j = self._pivot(i)
            if fill > listed:
                heapq.heappush(heap, (fill, i))
            elif fill <= max(_MAX_FILL, len(self._rows)):
                for changed in self._step(i, j):
                    heapq.heappush(heap, (0, changed))

    def _pivot(self, i: int) -> tuple[int, int]:
        row, users = self._rows[i], self._users
        if not row:
            raise ZeroDivisionError("the matrix is singular")
        count, j = min([(len(users[j]), j) for j in row])
        return (count - 1) * (len(row) - 1), j

    def _step(self, i: int, j: int) -> set[int]:
        """Clear column j with row i. Gives the rows whose best pivot may have become cheaper."""
        row, users = self._rows.pop(i), self._users
        pivot, others = row.pop(j), users.pop(j) - {i}
        shares = {k: self._rows[k].pop(j) / pivot for k in others}
        for k, share in shares.items():
            target = self._rows[k]
            for column, entry in row.items():
                if updated := target.get(column, ZERO) - share * entry:
                    target[column] = updated
                    users[column].add(k)
                else:
                    del target[column]
                    users[column].remove(k)
        for column in row:
            users[column].remove(i)
            if len(users[column]) <= 2:
                others |= users[column]
        self._steps.append((i, j, pivot, row, shares))
        if self._spend:
            each = max(map(_cost, [pivot, *row.values(), *shares.values()]))
            self._spend((len(row) + 1) * (len(shares) + 1) * each, f"{len(self._rows):,} unknowns left")
        return others

    def solve(self, right: Row) -> Row:
        """The nonzero entries of the x with `M @ x == right`."""
        b = dict(right)
        for i, _, _, _, shares in self._steps:
            if entry := b.get(i):
                _subtract(b, entry, shares)
                self._substituted(entry, shares)
        if self._spend and self._rows:
            height = max(entry.height_bits() for entry in self._core.entries())
            self._spend(len(self._rows) ** 3 * height * 5e-10, f"solving for {len(self._rows):,} unknowns")
        x = _dense(self._core, [b.get(i, ZERO) for i in self._rows], list(self._users))
        for i, j, pivot, row, _ in reversed(self._steps):
            if entry := b.get(i, ZERO) - _dot(row, x):
                x[j] = entry / pivot
                self._substituted(entry, row)
        return x

    def _substituted(self, entry: fmpq, row: Row) -> None:
        if self._spend:
            self._spend(len(row) * _cost(entry), "substituting")

    def solve_transposed(self, right: Row) -> Row:
        """The nonzero entries of the y with `y @ M == right`."""
        y = _clear(c := dict(right), self._steps)
        y |= _dense(self._core.transpose(), [c.get(j, ZERO) for j in self._users], list(self._rows))
        for i, _, _, _, shares in reversed(self._steps):
            if entry := y.pop(i, ZERO) - _dot(shares, y):
                y[i] = entry
        return y

    def append(self, i: int, row: Row) -> tuple[Row, bool]:
        """The multiples of earlier appended rows that go from this one, and whether any of it is left."""
        shares = _clear(rest := dict(row), self._leading_steps(rest))
        if is_left := bool(rest):
            j = min(rest)
            self._leading[j] = (i, j, rest.pop(j), rest, {})
        return shares, is_left

    def _leading_steps(self, rest: Row) -> Iterator[Step]:
        while rest and (step := self._leading.get(min(rest))):
            self._substituted(rest[step[1]], step[3])
            yield step


def _clear(target: Row, steps: Iterable[Step]) -> Row:
    """Subtract the multiple of each step's row that clears its column, and give those multiples."""
    shares = {}
    for i, j, pivot, row, _ in steps:
        if entry := target.pop(j, None):
            shares[i] = entry / pivot
            _subtract(target, shares[i], row)
    return shares


def _cost(number: fmpq) -> float:
    return 2e-6 + number.height_bits() ** 1.3 * 1e-9


def _subtract(target: Row, factor: fmpq, row: Row) -> None:
    for key, entry in row.items():
        if left := target.pop(key, ZERO) - factor * entry:
            target[key] = left


def _dot(row: Row, x: Row) -> fmpq:
    return sum([entry * x[key] for key, entry in row.items() if key in x], ZERO)


def _dense(matrix: fmpq_mat, right: list[fmpq], keys: list[int]) -> Row:
    solution = matrix.solve(fmpq_mat(len(right), 1, right), algorithm="dixon").entries() if right else []
    return {key: entry for key, entry in zip(keys, solution, strict=True) if entry}
