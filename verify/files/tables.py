"""A table of numbers in delimited text.

Lines that cannot be data are skipped. A row or a column that could be data, and could also be a heading,
is settled by the user's options or by the shape that the question needs. Failing those, it is refused.
"""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from verify.files.cells import Row, is_comment, is_commented, is_counter, is_rule, is_summary, is_word, split
from verify.files.headings import Headed, Names, are_positions, overlap
from verify.files.layout import Layout
from verify.files.notation import is_number, standardize
from verify.kernel.errors import InputError

Grid = NDArray[np.object_]

INDEX = "the first column may be an index that only labels the rows"
is_index_name = re.compile(
    r"unnamed: [\d.]+|\.\.\.\d+|level_\d|(.*[ _.])?(index|idx|id|no\.?|nr\.?)|row(\.?names?)?|state|from.to",
    re.IGNORECASE,
).fullmatch


@dataclass(frozen=True, eq=False)
class Table(Headed):
    """`headers` has each row that could name the columns, such as one of names and one of units."""

    headers: Collection[Names] = ()
    first_line: int = 0
    corner: str = field(default="", kw_only=True)  # what heads the labels of the rows


@dataclass
class TableReader:
    """A question may know the `shapes` that fit, the `names` in headings, and `words` that are entries."""

    layout: Layout
    shapes: Collection[tuple[int, int]] = ()
    names: Names = ()
    words: Names = ()

    def read(self, source: str) -> Table:
        """The entries as exact text, with the headings of their rows and columns."""
        self._known, self._words = ({x.casefold() for x in names} for names in (self.names, self.words))
        separator, found = split(source, self.layout, not self.shapes or any(1 in x for x in self.shapes))
        rows = list(found)
        below = [row for row in rows if row[0] > self.layout.header_line]
        body = self._body([row for row in below if not is_commented(row, len(rows[len(rows) // 2][1]))])
        above = [row for row in rows if row[0] < body[0][0]]
        left = self._margin = next(i for i in count() if any(cells[i] for _, cells in body))
        right = max(_length(cells) for _, cells in body)
        headers = [] if self.layout.header is False else _headers(above, left, right, len(body[-1][1]))
        grid, lines = _grid(body, left, right, separator, self.layout), [line for line, _ in body]
        widths = [len(self.layout.columns)] if self.layout.columns else [right - left, right - left - 1]
        self._heights = {down for down, across in self.shapes if across in widths}
        # A comment, or a title that stands apart, does not rule out a header of numbers below it.
        headed = headers and above[-1][0] + 1 == body[0][0] and not is_comment(above[-1][1][0])
        if not (headed or self.layout.header_line) and self._has_header(grid, lines[0], bool(headers)):
            headers, grid, lines = [grid[0].tolist()], grid[1:], lines[1:]
        totals = self._totals(grid, lines)
        grid, lines = np.delete(grid, totals, 0), np.delete(lines, totals).tolist()
        headers.sort(key=lambda names: (not overlap(names, self.names), -len(set(names))))
        columns, index = self._columns(grid, headers[0] if headers else [])
        self._check(grid, lines, columns)
        self.layout.skip("line", sorted({line for line, _ in rows} - set(lines)))
        self.layout.skip("column", [left + i + 1 for i in range(right - left) if i not in columns])
        ends = [i + left - right for i in columns]  # a header may lack its first name
        named = [[x[i] for i in ends] for x in headers if len(x) >= -min(ends)]
        labels = [] if index is None else _labels(grid[:, index])
        place = None if index is None else index + left - right
        corner = next((x[place] for x in headers if place and len(x) >= -place), "")
        return Table(grid[:, columns], labels, next(iter(named), []), named, lines[0], corner=corner)

    def _is_text(self, cell: str) -> bool:
        return is_word(cell) and cell.casefold() not in self._words

    def _body(self, rows: list[Row]) -> list[Row]:
        """All but the text above and below. A row that may be damaged data stays, and is refused later."""
        sample = (cells for _, cells in rows[:: 1 + len(rows) // 1000])
        data = [cells for cells in sample if not all(map(self._is_text, filter(None, cells)))]
        if not data:
            raise InputError("there are no rows of numbers")
        plain = [cells for cells in data if not self._is_text(next(filter(None, cells)))]
        labeled = 2 * len(plain) < len(data)
        width = Counter(map(_length, reversed(data) if labeled else plain)).most_common(1)[0][0]

        def is_note(row: Row, neighbor: Row) -> bool:
            """Only words, or a word and then too few or too many cells to be a row, as in `Seed,7`."""
            (line, cells), (first, *rest) = row, filter(None, row[1])
            apart = abs(line - neighbor[0]) > 1 or ":" in first or is_summary(first) or is_rule(first)
            if numbers := sum(not self._is_text(cell) for cell in rest):
                odd = _length(cells) != width and (apart or not (labeled or numbers == width))
                title = line < neighbor[0] and numbers < len(rest) and all(map(self._is_text, neighbor[1]))
                return self._is_text(first) and bool(odd or title)
            bare = labeled and not rest and len(cells) == width and row is not rows[0]
            lost = bare or (line > neighbor[0] and _length(cells) == width)  # a row that lost its numbers
            return self._is_text(first) and bool(apart or not lost)

        start = next((i for i, pair in enumerate(pairwise(rows)) if not is_note(*pair)), len(rows) - 1)
        end = next((i for i in range(len(rows) - 1, start, -1) if not is_note(rows[i], rows[i - 1])), start)
        (top, first), *rest = rows[start : end + 1]
        if rest and len(first) + 1 == _length(rest[0][1]) and is_counter(first, [0]):
            first = ["", *first]  # pandas may leave out the corner of its header
        for line, cells in rest:
            if len(cells) != len(first) and _length(cells) != _length(first):
                raise InputError(f"line {line} has {_length(cells)} cells, line {top} has {_length(first)}")
        return [(top, first), *rest]

    def _has_header(self, grid: Grid, line: int, has_other: bool) -> bool:
        """Whether the first row of numbers is a header, such as the 0,1,2 of pandas."""
        if self.layout.header is False or (self.layout.header and not has_other) or len(grid) < 2:
            return bool(self.layout.header) and len(grid) > 1
        first, below = grid[:2].tolist()
        cornered = len(first) > 1 and not is_number(first[0]) and first[0].casefold() not in self._known
        names = first[cornered:]
        if cornered and is_counter(names, [0]) and (not first[0] or is_word(first[0]) != is_word(below[0])):
            return True
        named = len(names) > 1 and self._are_names(names) and is_number(below[-1])
        if not (named or is_counter(names, [0]) or (not first[0] and are_positions(names))):
            return False
        what = f"line {line} may be a header that numbers or names the columns"
        return self.layout.header or self._settled(len(grid), self._heights, what, "header")

    def _totals(self, grid: Grid, lines: list[int]) -> list[int]:
        """The rows that only sum up the others."""
        marked = [i for i, x in enumerate(grid[:, 0]) if is_summary(x) and x.casefold() not in self._known]
        if not (marked or self.shapes) and self.layout.totals is not False and _ends_in_sums(grid):
            if self.layout.totals is None:
                raise self.layout.doubt(f"line {lines[-1]} may sum up the other rows", "totals")
            return [len(grid) - 1]
        if len(marked) in (0, len(grid)) or self.layout.totals is not None:
            return marked if self.layout.totals and len(marked) < len(grid) else []
        what = f"line {lines[marked[0]]} may sum up the other rows"
        if marked != [len(grid) - 1]:
            raise self.layout.doubt(what, "totals")
        sure = not self.shapes and all(map(is_number, grid[:-1, 0]))
        return marked if sure or self._settled(len(grid), self._heights, what, "totals") else []

    def _settled(self, size: int, fitting: Collection[int], what: str, option: str) -> bool:
        """Whether only the reading with one row or column less fits the question."""
        if not self.shapes or (size in fitting and size - 1 in fitting):
            raise self.layout.doubt(what, option)
        return size - 1 in fitting

    def _columns(self, grid: Grid, names: Names) -> tuple[list[int], int | None]:
        """Where the data is, and where the labels of the rows are."""
        width, index = grid.shape[1], self.layout.index
        places = dict(enumerate(names, width - len(names)))
        chosen = [_chosen(name, places, self._margin + 1, width) for name in self.layout.columns]
        if len(set(chosen)) < len(chosen):
            raise InputError("--columns names a column twice")
        for i in (i for i in range(width) if chosen and index is None and i not in chosen):
            if is_index_name(places.get(i, "")) or (is_word(grid[0, i]) and self._are_names(grid[:, i])):
                return chosen, i
        if width == 1 or 0 in chosen:
            index = False
        elif index is None:
            index = self._has_index(_labels(grid[:, 0]), names, width)
        return chosen or list(range(index, width)), 0 if index else None

    def _are_names(self, labels: Collection[str]) -> bool:
        return len({*map(str.casefold, labels)} & self._known) == len(labels)

    def _has_index(self, labels: Names, names: Names, width: int) -> bool:
        """Whether the first column names or numbers the rows. With no shapes, numbers alone are data."""
        corner = names[0] if len(names) == width else None
        texts = all(map(self._is_text, labels))
        whole = len(set(labels)) == len(labels) and all(map(str.isdecimal, labels))
        quantities = all(re.search(r"^\W*\d|\d[.,]\d", label) for label in labels)  # 3.5 meters
        if (texts and not quantities) or (corner == "" and (whole or texts)):
            return True
        if self.shapes and corner and (corner.casefold() in self._known or is_index_name(corner)):
            return corner.casefold() not in self._known
        named = self._are_names(labels) and labels[0].casefold() not in self._words
        fitting = {across for down, across in self.shapes if down == len(labels)}
        numbered = are_positions(labels) and (len(labels) > 1 or bool(corner))
        if self.shapes and numbered and not (named or is_counter(labels)):  # it would reorder the rows
            may_be_data = width in fitting and not names and len(labels) <= 2  # as [[1, 0], [0, 1]] is
            if self.layout.columns or (width - 1 in fitting and not may_be_data):
                raise self.layout.doubt(INDEX, "index")
            return False
        if self.layout.columns:
            return named or numbered
        unnamed = corner == "" or (whole and len(names) == width - 1 > 1)
        in_doubt = texts or named or unnamed or (numbered and bool(self.shapes))
        return in_doubt and self._settled(width, fitting, INDEX, "index")

    def _check(self, grid: Grid, lines: list[int], columns: list[int]) -> None:
        wanted = "a number or a known name" if self._words else "a number"
        hint = f"; if that column is no data, choose others with {self.layout.option('columns', 'A,B')}"
        for line, row in zip(lines, grid.tolist(), strict=True):
            for i in (i for i in columns if not is_number(row[i]) and row[i].casefold() not in self._words):
                fault = f"{row[i][:40]!r} is not {wanted}" if row[i] else "the cell is empty"
                raise InputError(f"line {line}, column {self._margin + i + 1}: {fault}{hint}")
            hint = ""


def _ends_in_sums(grid: Grid) -> bool:
    columns = []
    for column in grid.T:
        with suppress(ValueError):  # labels
            columns.append(column.astype(float))
    return bool(columns) and ends_in_sums(np.column_stack(columns))


def ends_in_sums(rows: NDArray[np.float64]) -> bool:
    """Whether the last row adds up the others, as AutoSum leaves it. A few small numbers do so by chance."""
    with np.errstate(all="ignore"):
        terms, last = rows[:-1], rows[-1]
        telling = (np.count_nonzero(terms, axis=0) > 2) & ((abs(last) > 20) | (last % 1 != 0))
        return bool(telling.any() and np.allclose(terms.sum(axis=0), last, rtol=1e-9, atol=0))


def _length(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(i for i, cell in enumerate(cells, 1) if cell)


def _labels(column: Grid) -> list[str]:
    return [cell.removesuffix(".0") for cell in column]


def _headers(above: list[Row], left: int, right: int, raw: int) -> list[list[str]]:
    """The rows of text that fit over the columns, nearest first. R and pandas leave out the index's name."""
    headers = []
    for _, (first, *rest) in reversed(above):
        cells = rest if first == "#" and len(rest) == raw else [first.lstrip("# "), *rest]  # numpy.savetxt
        names = cells[left : right if len(cells) == raw or not any(cells[right:]) else None]
        fits = len(names) == right - left or len(names) + 1 == right - left == raw
        if fits and names and names[-1] and not any(map(is_rule, names)):
            headers.append(names)
    return headers


def _grid(body: list[Row], left: int, right: int, separator: str, layout: Layout) -> Grid:
    """The cells between the margins, with short rows filled out and numbers in standard notation."""
    width = right - left

    def place(position: int) -> str:
        return f"line {body[position // width][0]}, column {left + position % width + 1}"

    spelled = "\n".join("\n".join((cells + [""] * right)[left:right]) for _, cells in body)
    return np.array(standardize(spelled, separator, layout, place).split("\n"), object).reshape(-1, width)


def _chosen(name: str, names: dict[int, str], first: int, width: int) -> int:
    """A column by its name, or else by its number, from 1."""
    places = [i for i, heading in names.items() if heading.casefold() == name.casefold()]
    places = places or [i for i in range(width) if str(first + i) == name]
    if len(places) != 1:
        have = ", ".join(map(repr, islice(names.values(), 20))) or f"{first} to {first + width - 1}"
        raise InputError(f"--columns: {len(places)} columns are called {name!r}; there are {have}")
    return places[0]
