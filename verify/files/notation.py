"""Numbers as people spell them: decimal commas, thousands separators and the typeset minus.

A table can have millions of cells, so they are scanned as one string with a cell on each line.
"""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from verify.files.layout import Layout

_EXPONENT = r"(?:e[+-]?\d+)?"
_SPACERS = " '\u00a0\u2009\u202f\u2019"
_LEAD = r"[1-9]\d{0,2}"
_GROUPED = {
    ",": rf"{_LEAD}(?:(?:,\d{{3}})+\.\d*|(?:,\d{{3}}){{2,}})",
    ".": rf"{_LEAD}(?:(?:\.\d{{3}})+,\d+|(?:\.\d{{3}}){{2,}})",
}
_SPACED = rf"{_LEAD}(?:[{_SPACERS}]\d{{3}})+(?:[.,]\d+)?"
_PLAIN = rf"(?:\d+(?:\.\d*)?|\.\d+){_EXPONENT}(?:/\d+)?|inf(?:inity)?|nan"


def _cell(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"^[+\-\u2212]?(?:{pattern})$", re.ASCII | re.IGNORECASE | re.MULTILINE)


is_number = _cell(_PLAIN).fullmatch
is_number_in_any_notation = _cell(
    "|".join([_PLAIN, rf"\d*,\d+{_EXPONENT}", *_GROUPED.values(), _SPACED])
).fullmatch

_AS_GROUPING = {mark: _cell(pattern) for mark, pattern in _GROUPED.items()}
_AS_EITHER = {mark: _cell(rf"{_LEAD}[{mark}]\d{{3}}") for mark in ",."}
_AS_DECIMAL = {mark: _cell(rf"(?!{_LEAD}[{mark}]\d{{3}}$)\d*[{mark}]\d+{_EXPONENT}") for mark in ",."}
_WITH_SPACERS = _cell(_SPACED)
_WITH_COMMA = _cell(rf"\d*,\d+{_EXPONENT}")
_NO_NUMERALS = str.maketrans("", "", "0123456789+-eE,.\n")


def standardize(cells: str, separator: str, layout: Layout, place: Callable[[int], str]) -> str:
    """Respell each number with a decimal point and no grouping. `place` names a cell by its position."""
    cells = cells.replace("\u2212", "-")
    if any(spacer in cells for spacer in _SPACERS):
        cells = _WITH_SPACERS.sub(lambda match: re.sub(f"[{_SPACERS}]", "", match[0]), cells)
    if (
        "," not in cells
        and layout.decimal != ","
        and separator != ";"
        and not re.search(r"\.\d\d\d\.", cells)
    ):
        return cells
    marks = [mark for mark in ",." if mark in cells]
    # Judge both marks before changing either.
    for mark, grouping in [
        (mark, _groups_thousands(mark, cells, separator, layout, place)) for mark in marks
    ]:
        if grouping:
            cells = _without(mark, _AS_EITHER[mark], cells)
        if re.search(rf"[{mark}]\d\d\d[.,]", cells):
            cells = _without(mark, _AS_GROUPING[mark], cells)
    if "." not in cells and not cells.translate(_NO_NUMERALS) and not re.search(r",(?!\d+(?![\d,]))", cells):
        return cells.replace(",", ".")
    return _WITH_COMMA.sub(lambda match: match[0].replace(",", "."), cells) if "," in cells else cells


def _without(mark: str, pattern: re.Pattern[str], cells: str) -> str:
    return pattern.sub(lambda match: match[0].replace(mark, ""), cells)


def _groups_thousands(
    mark: str, cells: str, separator: str, layout: Layout, place: Callable[[int], str]
) -> bool:
    """Whether the mark in a cell such as 1,234 groups thousands. The other cells must settle it."""
    doubtful = _AS_EITHER[mark].search(cells)
    if doubtful is None or layout.decimal:
        return doubtful is not None and mark != layout.decimal
    other = "." if mark == "," else ","
    decimal = _AS_DECIMAL[mark].search(cells) is not None
    grouping = _AS_GROUPING[mark].search(cells) is not None
    if not decimal and not grouping:
        if mark == "," == separator:  # a spreadsheet quotes "1,234" beside 0.5
            grouping = _AS_DECIMAL["."].search(cells) is not None
        elif mark == "." and separator != ";":
            decimal = _AS_DECIMAL[","].search(cells) is None
        decimal = decimal or _AS_GROUPING[other].search(cells) is not None
    if decimal != grouping:
        return grouping
    where = place(cells.count("\n", 0, doubtful.start()))
    what = f"{where}: in {doubtful[0]!r} the {mark!r} may be a decimal mark"
    raise layout.doubt(what, "decimal", mark, other)


def adds_up(rows: Any) -> bool:
    """Whether the last row is the sum of several above it, which bears out a label such as Total."""
    try:
        numbers = np.array(rows, dtype=np.float64)
    except ValueError:
        return False
    with np.errstate(all="ignore"):
        return len(rows) > 2 and np.allclose(numbers[:-1].sum(axis=0), numbers[-1], rtol=1e-6, atol=0)
