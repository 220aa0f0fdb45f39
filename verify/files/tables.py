"""Delimited text as spreadsheets and people save it. What could be read in two ways is refused."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, chain, count, pairwise

from verify.files.cells import Row, is_comment, is_counter, is_summary, is_word, split
from verify.files.notation import is_number, standardize
from verify.kernel.errors import InputError

_INDEX_NAME = re.compile(r"unnamed: 0|index|idx|id|no\.?|row|state|from.to", re.IGNORECASE)


def read_rows(source: str) -> list[Row]:
    """The nonblank rows with their line numbers, with cells trimmed and numbers in standard notation."""
    separator, found = split(source)
    rows = [row for row in found if not is_comment(row[1][0])]
    starts = [0, *accumulate(len(cells) for _, cells in rows)]

    def place(position: int) -> str:
        row = bisect_right(starts, position) - 1
        return f"line {rows[row][0]}, column {position - starts[row] + 1}"

    spelled = "\n".join(chain.from_iterable(cells for _, cells in rows))
    standard = standardize(spelled, separator, place)
    if standard != spelled:
        respelled = standard.split("\n")
        for (_, cells), (start, end) in zip(rows, pairwise(starts), strict=True):
            cells[:] = respelled[start:end]
    return rows


def read_matrix(source: str) -> list[list[str]]:
    """The rows of numbers, without any title, header, footer, totals, row labels or index column."""
    rows = read_rows(source)
    for _, cells in rows:
        while not cells[-1]:
            cells.pop()
    start, end = _extent(rows)
    if start == end:
        raise InputError("there are no rows of numbers")
    margin = next(i for i in count() if any(cells[i] for _, cells in rows[start:end]))
    if _is_numbered_header(rows[start:end], margin):
        start += 1
    header, body = rows[start - 1] if start else None, rows[start:end]
    left = margin + _has_index(header, body, margin)
    width = len(body[0][1])
    matrix = [cells[left:] if left else cells for _, cells in body]
    for (line, cells), entries in zip(body, matrix, strict=True):
        if not all(map(is_number, entries)):
            column = next(i for i in range(left, len(cells)) if not is_number(cells[i]))
            fault = f"{cells[column][:40]!r} is not a number" if cells[column] else "the cell is empty"
            raise InputError(f"line {line}, column {column + 1}: {fault}")
        if len(cells) != width:
            raise InputError(
                f"line {line} has {len(cells) - left} entries, but line {body[0][0]} has {width - left}"
            )
    if header and len(header[1]) == width > left + 1 and is_summary(header[1][-1:]):
        return [entries[:-1] for entries in matrix]
    return matrix


def _extent(rows: list[Row]) -> tuple[int, int]:
    """Where the numbers start and end. A row that may be damaged data stays inside, and is refused there."""
    sample = [cells for _, cells in rows[:: 1 + len(rows) // 1000] if is_number(cells[-1])]
    plain = [cells for cells in sample if not is_word(next(filter(None, cells)))]
    labelled = 2 * len(plain) < len(sample)
    widths = Counter(map(len, sample if labelled else plain))
    width = max(widths, key=widths.__getitem__, default=0)

    def is_text(cells: list[str]) -> bool:
        filled = list(filter(None, cells))
        if not is_word(filled[0]):
            return False
        return all(map(is_word, filled)) or (not labelled and len(cells) != width)

    def is_footer(row: int) -> bool:
        line, cells = rows[row]
        apart = line > rows[row - 1][0] + 1 or not is_number(rows[row - 1][1][-1])
        unlike_data = len(cells) != width or bool(re.search(r"[ :]", cells[0])) or apart
        return is_summary(cells) or (is_text(cells) and unlike_data)

    start, end = 0, len(rows)
    while start < end and is_text(rows[start][1]):
        start += 1
    while start + 1 < end and is_footer(end - 1):
        end -= 1
    return start, end


def _is_numbered_header(rows: list[Row], margin: int) -> bool:
    """Whether the first row is the 0, 1, 2 that pandas writes above unnamed columns."""
    if len(rows) < 2:
        return False
    (line, first), below = rows[0], rows[1][1][margin:]
    corner, *names = first[margin:]
    labels = [cells[margin] for _, cells in rows[1:]]
    if names and is_counter(names) and not is_number(corner):
        named = len(names) > 1 and is_word(corner) and is_counter(labels)
        return named or not corner or bool(_INDEX_NAME.fullmatch(corner))
    if not is_counter([corner, *names], starts=[0]):
        return False
    if len(below) == len(names) + 2:
        return is_counter(labels)
    # pandas gives every float a point, which sets its header apart from a first row of data.
    others = [cell for _, cells in rows[1:] for cell in cells[margin:]]
    if not names or any(cell.lstrip("+-").isdigit() for cell in others):
        return False
    if any(cell.endswith(".0") for cell in others):
        return True
    if len(names) == 1 and max(map(len, others)) < 10:
        return False
    raise InputError(
        f"line {line} is ambiguous, since it may be data or a header that numbers the columns; "
        "delete it if it is a header, or write its 0 as 0.0 if it is data"
    )


def _has_index(header: Row | None, body: list[Row], margin: int) -> bool:
    """Whether the first column names or numbers the rows."""
    labels = [cells[margin] if len(cells) > margin + 1 else "" for _, cells in body]
    if all(map(is_word, labels)):
        return True
    names, width = header[1][margin:] if header else [], len(body[0][1]) - margin
    if header is None or width < 2:
        return False
    if len(names) == width and _heads_an_index(names):
        if not is_counter(labels):
            raise InputError(
                f"line {header[0]}: the first column is headed as an index, but does not count the rows in "
                "order from 0 or 1; sort the rows by it, remove it, or give it another name if it is data"
            )
        return True
    if len(names) == width - 1 and is_counter(labels):
        if is_counter(names):
            return True
        if len(names) > 1 and len(body) > 1 and header[0] + 1 == body[0][0]:
            raise InputError(
                f"line {header[0]} is ambiguous, since it may be a title or a header that leaves out an "
                "index column; put a blank line below a title, or name the first column index"
            )
    return False


def _heads_an_index(names: list[str]) -> bool:
    corner = names[0]
    return not corner or bool(_INDEX_NAME.fullmatch(corner)) or (is_word(corner) and is_counter(names[1:]))
