"""Named columns of floats from a table that may have millions of rows."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import chain, islice
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from verify.files.cells import ALIGNED, Row, is_commented, is_counter, is_summary, is_word, split
from verify.files.layout import Layout
from verify.files.notation import is_number_in_any_notation, standardize
from verify.files.tables import ends_in_sums
from verify.kernel.errors import InputError
from verify.kernel.numbers import exact, nearest_float
from verify.offpolicy.inputs import floats

if TYPE_CHECKING:
    from pandas import DataFrame

_ROWS_AHEAD = 200
_BATCH_CELLS = 100_000


def _key(name: str) -> str:
    """A column's name without its letter case, spacing or punctuation, but for a number's sign and point."""
    return re.sub(r"(?![-+.]\d)[\W_]", "", name.casefold()) or name


class Header:
    """The names of columns, which match in any letter case and spacing."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)
        self._by_key = defaultdict(list)
        for name in self.names:
            self._by_key[_key(name)].append(name)

    def find(self, name: str) -> str | None:
        """The header's spelling of a name, if it is there."""
        matches = self._by_key[_key(name)]
        if len(matches) > 1 and matches.count(name) != 1:
            raise InputError(f"{len(matches)} columns are named {name!r}")
        return name if name in matches else next(iter(matches), None)

    def position(self, name: str) -> int:
        if (found := self.find(name)) is None:
            raise InputError(f"the column {name!r} is missing; found {_listed(self.names)}")
        return self.names.index(found)


class FrameColumns(Header):
    """The columns of a DataFrame."""

    lines = None

    def __init__(self, frame: "DataFrame") -> None:
        super().__init__(map(str, frame.columns))
        self._frame = frame

    def read(self, names: Sequence[str]) -> list[NDArray[np.float64]]:
        labels = list(self._frame.columns)
        return [floats(self._frame[labels[self.position(name)]], name) for name in names]


class Columns(Header):
    """A table whose header is the first row that has all the required names, in any letter case.

    After `read`, `lines` holds the line number of each row.
    """

    def __init__(self, source: str, required: Sequence[str], layout: Layout) -> None:
        self._layout, (self._separator, rows) = layout, split(source, layout)
        self._header, self._skipped = _find_header(rows, required)
        ahead = list(islice(rows, _ROWS_AHEAD))
        self._rows = chain(ahead, rows)
        sample = [cells for _, cells in ahead if sum(map(_is_numeric, cells)) >= len(required)]
        self.names = list(self._header)
        if self._separator == ALIGNED and self.names[0] == "#":  # as numpy.savetxt writes it
            del self.names[0]
        # R, and pandas when it prints, leave the index column out of the header.
        longer = [cells[0] for cells in sample if len(cells) == len(self.names) + 1 and cells[-1]]
        if len(set(longer)) == len(sample) > (not layout.index) and layout.index is not False:
            if not (layout.index or is_counter(longer)):
                raise layout.doubt("the first column may be an index that the header leaves out", "index")
            self.names.insert(0, "")
        super().__init__(self.names)
        self._shortest = min(map(len, sample), default=0)
        self._last_number = max((i for row in sample for i, x in enumerate(row) if _is_numeric(x)), default=0)
        self.lines = array("q")
        self._totals: list[int] = []

    def read(self, names: Sequence[str]) -> list[NDArray[np.float64]]:
        """These columns, each cell a finite number. The rows can be read once."""
        spelled = "\n".join(self._batches(list(map(self.position, names))))
        if not self.lines:
            raise InputError("there are no rows of numbers below the header")

        def place(position: int) -> str:
            row, column = divmod(position, len(names))
            return f"line {self.lines[row]}, column {names[column]!r}"

        standard = standardize(spelled, self._separator, self._layout, place)
        values = _floats(f"{standard}\n".encode())
        if len(unusual := np.flatnonzero(~np.isfinite(values))):
            cells = standard.split("\n")
            values[unusual] = [_float(cells[position], place(position)) for position in unusual.tolist()]
        rows = values.reshape(-1, len(names))
        if not self._totals and self._layout.totals is not False and ends_in_sums(rows):
            if self._layout.totals is None:
                raise self._layout.doubt(f"line {self.lines[-1]} may sum up the other rows", "totals")
            self._totals.append(self.lines[-1])
        if self._totals:
            with np.errstate(all="ignore"):
                adds_up = len(rows) > 2 and np.allclose(rows[:-1].sum(axis=0), rows[-1], rtol=1e-6, atol=0)
            if self._totals != [self.lines[-1]] or not adds_up:
                raise self._layout.doubt(f"line {self._totals[0]} may sum up the other rows", "totals")
            rows, self._skipped = rows[:-1], [*self._skipped, self.lines.pop()]
        self._layout.skip("line", sorted(self._skipped))
        return list(rows.T.copy())

    def _batches(self, positions: list[int]) -> Iterator[str]:
        """The wanted cells, row by row, as text: a list of them all would take ten times the memory."""
        width, first = len(self.names), positions[0]
        pick = itemgetter(*positions) if len(positions) > 1 else itemgetter(slice(first, first + 1))
        batch: list[str] = []
        for line, cells in self._rows:
            ordinary = len(cells) == width and cells[first][-1:].isdigit() and cells[0][:1] in _NUMERALS
            if not ordinary and not self._is_data(line, cells, positions):
                self._skipped.append(line)
                continue
            self.lines.append(line)
            batch += pick(cells)
            if len(batch) > _BATCH_CELLS:
                yield "\n".join(batch)
                batch = []
        if batch:
            yield "\n".join(batch)

    def _is_data(self, line: int, cells: list[str], positions: list[int]) -> bool:
        """False for a note, a total or the header again. Data must line up with the header."""
        if is_commented((line, cells), len(self.names)) or cells == self._header:
            return False
        wanted = [cells[i] for i in positions if i < len(cells) and cells[i]]
        if is_summary(next(filter(None, cells))) and self._layout.totals is not False:
            if self._layout.totals or sum(map(_is_numeric, wanted)) < len(positions):
                return False
            self._totals.append(line)
        if len(wanted) < len(positions):
            filled = list(filter(None, cells))
            captioned = len(filled) == 2 and filled[0] in wanted  # such as "Rows,120"
            if is_word(filled[0]) and (captioned or all(map(is_word, wanted))):
                return False
        elif (
            not self.lines
            and not any(map(_is_numeric, cells))
            and all(cell == "-" or is_word(cell) for cell in wanted)
        ):
            return False  # units
        if len(cells) != len(self.names):
            self._check_width(line, cells, positions)
        return True

    def _check_width(self, line: int, cells: list[str], positions: list[int]) -> None:
        """Only empty cells may be extra, and only text may be left off the end, or columns could shift."""
        width = len(self.names)
        if len(cells) > width:
            fits = not any(cells[width:]) and (width - 1 in positions or len(cells) == self._shortest)
        else:
            fits = self._separator != ALIGNED and len(cells) > max(*positions, self._last_number)
        if not fits:
            hint = f"nothing is left for {_listed(self.names[len(cells) :])}"
            if len(cells) > width:
                hint = "a number or text that holds the separator needs quotation marks"
            raise InputError(f"line {line} has {len(cells)} cells, but the header has {width}; {hint}")


_NUMERALS = frozenset("0123456789+-.")


def _is_numeric(cell: str) -> bool:
    return is_number_in_any_notation(cell) is not None


def _listed(names: Iterable[str]) -> str:
    return ", ".join(repr(name[:40]) for name in islice(filter(None, names), 20))


def _find_header(rows: Iterator[Row], required: Sequence[str]) -> tuple[list[str], list[int]]:
    """The header, and the lines above it."""
    above: list[Row] = []
    closest: list[str] = []
    missing = list(required)
    for line, cells in islice(rows, _ROWS_AHEAD):
        keys = set(map(_key, cells))
        absent = [name for name in required if _key(name) not in keys]
        if not absent:
            for number, row in above:
                if len(row) == len(cells) and sum(map(_is_numeric, row)) >= len(required):
                    raise InputError(f"line {number} may be data, but the header is below it, on line {line}")
            return cells, [number for number, _ in above]
        above.append((line, cells))
        if len(absent) < len(missing) or (
            len(absent) == len(required) == len(missing) and len(cells) > len(closest)
        ):
            closest, missing = cells, absent
    raise InputError(
        f"no header names the column(s) {_listed(missing)}; found {_listed(closest) or 'nothing'}"
    )


def _floats(lines: bytes) -> NDArray[np.float64]:
    """The number on each line, or NaN for anything but an ordinary decimal."""
    with suppress(ValueError):
        if b"_" not in lines:
            return np.fromiter(map(float, BytesIO(lines)), np.float64)
    return np.fromiter(map(_quick_float, BytesIO(lines)), np.float64)


def _quick_float(cell: bytes) -> float:
    try:
        return np.nan if b"_" in cell else float(cell)
    except ValueError:
        return np.nan


def _float(cell: str, place: str) -> float:
    if not cell:
        raise InputError(f"{place}: the cell is empty")
    value = nearest_float(exact(cell, place))
    if not np.isfinite(value):
        raise InputError(f"{place} is past the limit of a float: {cell[:40]!r}")
    return value
