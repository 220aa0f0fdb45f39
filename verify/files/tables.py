"""A table of numbers in delimited text.

Lines that cannot be data are skipped. A row or a column that could be data, and could also be a heading,
is settled by the user's options or by the shape that the question needs. Failing those, it is refused.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain, count, islice

import numpy as np

from verify.files.cells import Row, is_comment, is_commented, is_counter, is_rule, is_summary, is_word, split
from verify.files.headings import Headed, Names, are_positions, overlap
from verify.files.layout import Layout
from verify.files.notation import adds_up, is_number, standardize
from verify.kernel.errors import InputError

is_index_name = re.compile(
    r"unnamed: [\d.]+|\.\.\.\d+|level_\d|(.*[ _.])?(index|idx|id|no\.?|nr\.?)|row(\.?names?)?|state|from.to",
    re.IGNORECASE,
).fullmatch
are_axes = re.compile(r"(x,y|X,Y|0,1|x0,x1|x1,x2|lat\w*,lon\w*|lon\w*,lat\w*)(,|$)").match


@dataclass(frozen=True, eq=False)
class Table(Headed):
    """`headers` has each row that could name the columns, such as one of names and one of units."""

    headers: Collection[Names] = ()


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
        body = self._body([row for row in rows if not is_commented(row, len(rows[len(rows) // 2][1]))])
        left = next(i for i in count() if any(cells[i] for _, cells in body))
        right, above = max(_length(cells) for _, cells in body), rows[: rows.index(body[0])]
        headers = [] if self.layout.header is False else _headers(above, left, right, len(body[-1][1]))
        body = _standardized(body, separator, self.layout)
        self._heights = {down for down, across in self.shapes if right - left - across in (0, 1)}
        if self.layout.columns:
            self._heights = {down for down, across in self.shapes if across == len(self.layout.columns)}
        # A comment, or a title that stands apart, does not rule out a header of numbers below it.
        headed = headers and above[-1][0] + 1 == body[0][0] and not is_comment(above[-1][1][0])
        if not headed and self._has_header(body, left, right, bool(headers)):
            headers = [body.pop(0)[1][left:right]]
        body = self._without_totals(body, left, right)
        headers.sort(key=lambda names: (not overlap(names, self.names), -len(set(names))))
        columns, index = self._columns(body, headers[0] if headers else [], left, right)
        self.layout.skip("line", sorted({line for line, _ in rows} - {line for line, _ in body}))
        self.layout.skip("column", [i + 1 for i in range(left, right) if i not in columns])
        entries = np.array([self._entries(row, body[0], columns) for row in body], dtype=object)
        named = [
            [names[i - right] for i in columns] for names in headers if len(names) >= right - min(columns)
        ]
        labels = [] if index is None else ["".join(x[index : index + 1]).removesuffix(".0") for _, x in body]
        return Table(entries, labels, next(iter(named), []), named)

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

        def is_note(position: int, neighbor: int) -> bool:
            """Only words, or a word and then too few or too many cells to be a row, as in `Seed,7`."""
            (line, cells), (other, _) = rows[position], rows[neighbor]
            first, *rest = filter(None, cells)
            sure = abs(line - other) > 1 or ":" in first or is_summary(first) or is_rule(first)
            follows = (
                position and rows[position - 1][0] + 1 == line and _length(rows[position - 1][1]) == width
            )
            bare = labeled and not rest and len(cells) == width
            if follows and not sure and (bare or (position > neighbor and _length(cells) == width)):
                return False  # it may be a row whose numbers are lost
            numbers = sum(not self._is_text(cell) for cell in rest)
            odd = _length(cells) != width and (sure or not (labeled or numbers == width))
            return self._is_text(first) and bool(odd or not numbers)

        start, end = 0, len(rows) - 1
        while start < end and is_note(start, start + 1):
            start += 1
        while start < end and is_note(end, end - 1):
            end -= 1
        return rows[start : end + 1]

    def _without_totals(self, body: list[Row], left: int, right: int) -> list[Row]:
        marked = [
            row for row in body if is_summary(row[1][left]) and row[1][left].casefold() not in self._known
        ]
        if len(marked) in (0, len(body)) or self.layout.totals is False:
            return body
        unlike = len(body) - 1 == sum(bool(is_number(cells[left])) for _, cells in body)
        summed = unlike or adds_up([cells[left + 1 : right] for _, cells in body if cells[left]])
        what = f"line {marked[0][0]} may sum up the other rows"
        if not self.layout.totals and marked != body[-1:]:
            raise self.layout.doubt(what, "totals")
        if not self.layout.totals and (self.shapes or not summed):
            return body[:-1] if self._settled(len(body), self._heights, what, "totals") else body
        dropped = {line for line, _ in marked}
        return [row for row in body if row[0] not in dropped]

    def _has_header(self, body: list[Row], left: int, right: int, has_other: bool) -> bool:
        """Whether the first row of numbers is a header, such as the 0,1,2 of pandas."""
        if self.layout.header is False or (self.layout.header and not has_other) or len(body) < 2:
            return bool(self.layout.header) and len(body) > 1
        first, below = body[0][1][left:right], body[1][1][left:right]
        cornered = len(first) > 1 and not is_number(first[0]) and first[0].casefold() not in self._known
        names = first[cornered:]
        if cornered and is_counter(names, [0]) and (not first[0] or is_word(first[0]) != is_word(below[0])):
            return True
        named = len({*map(str.casefold, names)} & self._known) == len(names) > 1 and is_number(below[-1])
        in_doubt = named or is_counter(names, [0]) or (not first[0] and are_positions(names))
        if not self.shapes and len(body) > 2 and all(map(str.isdecimal, names)):  # years, or a count of rows
            in_doubt = in_doubt or all(
                "." in cell for _, cells in body[1:] for cell in cells[right - len(names) : right]
            )
        what = f"line {body[0][0]} may be a header that numbers or names the columns"
        return bool(
            in_doubt and (self.layout.header or self._settled(len(body), self._heights, what, "header"))
        )

    def _settled(self, size: int, fitting: Collection[int], what: str, option: str) -> bool:
        """Whether only the reading with one row or column less fits the question."""
        if not self.shapes or (size in fitting and size - 1 in fitting):
            raise self.layout.doubt(what, option)
        return size - 1 in fitting

    def _columns(self, body: list[Row], names: Names, left: int, right: int) -> tuple[list[int], int | None]:
        """Where the data is, and where the labels of the rows are."""
        places, index = dict(enumerate(names, right - len(names))), self.layout.index
        chosen = [_chosen(name, places, range(left, right)) for name in self.layout.columns]
        if len(set(chosen)) < len(chosen):
            raise InputError("--columns names a column twice")
        if chosen and index is None:
            spare = (i for i, name in places.items() if i not in chosen and is_index_name(name))
            if (named := next(spare, None)) is not None or left in chosen:
                return chosen, named
        end = right
        while left in places and not (chosen or self._words) and end > left + 1 and _is_wordy(body, end - 1):
            end -= 1
        if index is None and end - left > 1:
            labels = [cells[left].removesuffix(".0") for _, cells in body]
            index = self._has_index(labels, [name for i, name in places.items() if i < end], end - left)
        if index and end - left > 1 and left not in chosen:
            return chosen or list(range(left + 1, end)), left
        return chosen or list(range(left, end)), end if end < right else None

    def _has_index(self, labels: list[str], names: Names, width: int) -> bool:
        """Whether the first column names or numbers the rows."""
        corner = names[0] if len(names) == width else None
        texts, distinct = all(map(self._is_text, labels)), len(set(labels)) == len(labels)
        whole = distinct and all(map(str.isdecimal, labels))
        quantities = texts and all(re.search(r"^\W*\d|\d[.,]\d", label) for label in labels)  # 3.5 meters
        if (texts and not quantities) or (corner == "" and (whole or texts)):
            return True
        if corner and (corner.casefold() in self._known or (not self.shapes and are_axes(",".join(names)))):
            return False
        what = "the first column may be an index that only labels the rows"
        called = bool(corner and is_index_name(corner))
        if called and self.shapes:
            return True
        named = called or (self._known - self._words).issuperset(map(str.casefold, labels))
        counts = is_counter(labels) and (len(labels) > 1 or bool(corner))
        fitting = {across for down, across in self.shapes if down == len(labels)}
        shuffled = len(labels) > 1 and are_positions(labels) and not (named or counts)
        shuffled &= bool(names) or (bool(fitting) and width not in fitting)
        if self.layout.columns and not (self.shapes and shuffled):
            return named or are_positions(labels)
        if shuffled and (self.layout.columns or width - 1 in fitting):  # the rows would be put in its order
            raise self.layout.doubt(what, "index")
        unnamed = corner == "" or (whole and len(names) == width - 1 > 1)
        in_doubt = texts or named or counts or shuffled or unnamed
        return in_doubt and self._settled(width, fitting, what, "index")

    def _entries(self, row: Row, first: Row, columns: list[int]) -> list[str]:
        line, cells = row
        if len(cells) != len(first[1]) and _length(cells) != _length(first[1]):
            raise InputError(
                f"line {line} has {_length(cells)} cells, but line {first[0]} has {_length(first[1])}"
            )
        entries = [cells[i] if i < len(cells) else "" for i in columns]
        for column, cell in zip(columns, entries, strict=True):
            if not is_number(cell) and cell.casefold() not in self._words:
                wanted = "a number or a known name" if self._words else "a number"
                fault = f"{cell[:40]!r} is not {wanted}" if cell else "the cell is empty"
                hint = (
                    f"; if that column is no data, choose others with {self.layout.option('columns', 'A,B')}"
                )
                raise InputError(f"line {line}, column {column + 1}: {fault}{hint * (row is first)}")
        return entries


def _length(cells: list[str]) -> int:
    return len(cells) if cells[-1] else max(i for i, cell in enumerate(cells, 1) if cell)


def _is_wordy(body: list[Row], column: int) -> bool:
    """Whether a column cannot be data, since it has only words, with no digit in them."""
    return all(
        column < len(row) and is_word(row[column]) and not re.search(r"\d", row[column]) for _, row in body
    )


def _headers(above: list[Row], left: int, right: int, raw: int) -> list[list[str]]:
    """The rows of text that fit over the columns, nearest first. R and pandas leave out the index's name."""
    headers = []
    for _, (first, *rest) in reversed(above):
        cells = (
            rest if first == "#" and len(rest) == raw else [first.lstrip("# "), *rest]
        )  # as savetxt writes
        names = cells[left : right if len(cells) == raw or not any(cells[right:]) else None]
        fits = len(names) == right - left or len(names) + 1 == right - left == raw
        if fits and names and names[-1] and not any(map(is_rule, names)):
            headers.append(names)
    return headers


def _standardized(body: list[Row], separator: str, layout: Layout) -> list[Row]:
    def place(position: int) -> str:
        places = ((line, column) for line, cells in body for column in range(1, len(cells) + 1))
        return "line {}, column {}".format(*next(islice(places, position, None)))

    spelled = "\n".join(chain.from_iterable(cells for _, cells in body))
    if (standard := standardize(spelled, separator, layout, place)) == spelled:
        return body
    respelled = iter(standard.split("\n"))
    return [(line, list(islice(respelled, len(cells)))) for line, cells in body]


def _chosen(name: str, names: dict[int, str], columns: range) -> int:
    """A column by its name, or else by its number, from 1."""
    places = [i for i, heading in names.items() if heading.casefold() == name.casefold()]
    places = places or [i for i in columns if str(i + 1) == name]
    if len(places) != 1:
        have = ", ".join(map(repr, islice(names.values(), 20))) or f"{columns.start + 1} to {columns.stop}"
        raise InputError(f"--columns: {len(places)} columns are called {name!r}; there are {have}")
    return places[0]
