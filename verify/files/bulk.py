"""A large table in the plain form that numpy, pandas and R write, read by numpy's parser."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from verify.files.cells import is_counter, is_summary, is_word
from verify.files.layout import Layout
from verify.files.tables import Table, TableReader

MANY_CELLS = 100_000


@dataclass(frozen=True)
class Spellings:
    """The distinct cells as text. They are split only if asked for."""

    lines: Sequence[str]
    separator: str | None

    @property
    def entries(self) -> list[str]:
        return list({cell.strip() for line in self.lines for cell in set(line.split(self.separator))})


@dataclass(frozen=True, eq=False)
class FloatTable(Table):
    spellings: Spellings | None = None


class BulkReader(TableReader):
    """For a question of one shape, in which an entry may be rounded to a double."""

    def read(self, source: str) -> Table:
        [(height, width)] = self.shapes
        is_plain = height * width > MANY_CELLS and self.layout == Layout(self.layout.file)
        return (is_plain and self._in_bulk(source, height, width)) or super().read(source)

    def _in_bulk(self, source: str, height: int, width: int) -> FloatTable | None:
        """None unless the shape leaves one reading: the numbers, with at most a header and an index."""
        lines = source.rstrip("\n").split("\n")
        if (top := len(lines) - height) not in (0, 1):
            return None
        separator = next((mark for mark in ",\t" if mark in lines[-1]), None)
        left, body = len(lines[-1].split(separator)) - width, lines[top:]
        names = next(csv.reader(lines[:top], delimiter=separator or " ", skipinitialspace=True), [])
        if left not in (0, 1) or (
            top and (len(names) - width not in (0, left) or not _are_labels(names[-width:]))
        ):
            return None
        try:
            rows = [line.split(separator, 1) for line in body] if left else []
            labels, body = [label.strip().strip('"') for label, _ in rows], [x for _, x in rows] or body
            entries = np.loadtxt(body, delimiter=separator, comments=None, ndmin=2)
        except ValueError:
            return None
        if (
            entries.shape != (height, width)
            or not np.isfinite(entries).all()
            or not _are_labels(labels)
            or any(map(is_summary, labels))
        ):
            return None
        self.layout.skip("line", [1] * top)
        self.layout.skip("column", [1] * left)
        self.layout.notes.append("Each number of this large table is read as the nearest double.")
        columns = [name.strip() for name in names[-width:]]
        return FloatTable(entries, labels, columns, [columns], top + 1, Spellings(body, separator))


def _are_labels(cells: Sequence[str]) -> bool:
    return is_counter(cells) or all(is_word(x) and x[0] != "#" for x in cells)
