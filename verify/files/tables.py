"""Delimited text as spreadsheets and people save it."""

import csv
import io
import re

from verify.kernel.errors import InputError

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?(/\d+)?|inf(inity)?|nan)", re.IGNORECASE)
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+(e[+-]?\d+)?", re.IGNORECASE)

Row = tuple[int, list[str]]


def read_rows(source: str) -> list[Row]:
    """The nonblank rows with their line numbers, with cells trimmed and decimal commas made points."""
    delimiter = _delimiter(source)
    reader = csv.reader(io.StringIO(source), delimiter=delimiter, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw]
            if any(cells):
                rows.append((reader.line_num, [_pointed(cell) if "," in cell else cell for cell in cells]))
    except csv.Error as error:
        raise InputError(f"line {reader.line_num}: {error}") from None
    return rows


def _delimiter(source: str) -> str:
    """Judged from the last rows, which are data, since a title may hold any punctuation."""
    lines = [line.strip(" ") for line in source[-200_000:].split("\n") if re.search(r"\d", line)][-2:]
    tail = re.sub(r'"[^"]*"', "", lines[-1]) if lines else ""
    return next((mark for mark in ";\t|," if mark in tail), " " if " " in tail else ",")


def _pointed(cell: str) -> str:
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def read_matrix(source: str) -> list[list[str]]:
    """The rows of numbers below any title or header."""
    matrix: list[list[str]] = []
    for line, cells in read_rows(source):
        while not cells[-1]:
            cells.pop()
        numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
        if not matrix and not any(numeric):
            continue
        if not all(numeric):
            column = numeric.index(False)
            raise InputError(f"line {line}, column {column + 1}: {cells[column][:40]!r} is not a number")
        if matrix and len(cells) != len(matrix[0]):
            raise InputError(f"line {line} has {len(cells)} entries, but the first row has {len(matrix[0])}")
        matrix.append(cells)
    if not matrix:
        raise InputError("there are no rows of numbers")
    return matrix
