"""Rows and columns of a table of points or pixels that may be no data.

No shape is known that would tell, so they are refused until an option decides. A few small whole numbers
show a *weak* sign by chance, so that counts only in a long table, or if both files show it.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from verify.files.cells import is_counter, is_summary
from verify.files.headings import Names
from verify.files.layout import Layout
from verify.files.tables import INDEX, Grid, Table, is_index_name
from verify.kernel.errors import InputError

_SHORT = 5  # rows
_NONE, _WEAK, _STRONG = range(3)
_AXES = ("[xyz]", "[XYZ]", r"x?\d+", "(?i:lat|lon).*")
_is_mass = re.compile(r"(.*[ _.])?(weights?|mass(es)?|prob(ability)?|supply|demand)\b.*|w", re.I).fullmatch
_is_label = re.compile(r"labels?|class|cluster|group|category|target|name|key", re.I).fullmatch


def refuse_doubts(table: Table, other: Table, layout: Layout, image: bool) -> None:
    if not table.first_line:  # JSON or numpy
        return
    choice = f"say which columns are meant, by name or number, with {layout.option('columns', 'A,B')}"
    for doubt in () if layout.columns else _named_doubts(table, layout, image):
        raise InputError(f"{doubt}; {choice}")
    unsaid, line = layout.header is None and not layout.header_line, table.first_line
    if unsaid and _counts(table, _header_sign(table), _header_sign(other)):
        answers = (str(line), str(line - 1)) if table.columns else ("yes", "no")
        raise layout.doubt(
            f"line {line} may be a header that counts or numbers the cells", "header", *answers
        )
    if layout.columns:
        return
    for position in range(layout.index is False, 1 if image else table.entries.shape[1]):
        if _counts(table, _id_sign(table, other, position, image), _id_sign(other, table, position, image)):
            if position == 0:
                raise layout.doubt(INDEX, "index")
            column = repr(table.columns[position]) if table.columns else position + 1
            raise InputError(f"the column {column} is ambiguous, since it may be an index; {choice}")


def _counts(table: Table, sign: int, other: int) -> bool:
    return sign == _STRONG or (sign == _WEAK and (other > _NONE or len(table.entries) > _SHORT))


def _axes(names: Names) -> set[str]:
    """The names that are plainly coordinates. R calls an index X, beside x and y."""
    families = ({name for name in names if re.fullmatch(family, name)} for family in _AXES)
    return {name for family in families if len(family) > 1 for name in family}


def _named_doubts(table: Table, layout: Layout, image: bool) -> Iterator[str]:
    role = "be pixels" if image else "be a coordinate"
    for names in table.headers:
        for position, name in enumerate(names):
            if not image and _is_mass(name):
                yield f"the column {name!r} would {role}: only Transport.from_points takes weights"
            if position == 0 and layout.index is False:
                continue
            other = is_summary(name) or _is_mass(name) if image else _is_label(name)
            if other or is_index_name(name) or (not name and names is table.columns):
                yield f"the column {name!r} would {role}, but it is ambiguous"


def _header_sign(table: Table) -> int:
    """How much the first row looks like years, the numbers of the columns, or the size of the table."""
    if not table.first_line or len(table.entries) < 2 or not all(map(str.isdecimal, table.entries[0])):
        return _NONE
    first, rest = table.entries[0].tolist(), table.entries[1:]
    decimals = len(rest) > 1 and all("." in cell for cell in rest.flat)
    if table.columns and not any(" " in name for name in table.columns):  # most titles have spaces
        titled = len(first) > 1 and not _axes(table.columns) and is_counter(first, [0])
        return _WEAK + decimals if titled else _NONE
    if not table.columns and (decimals or (len(first) > 3 and is_counter(first))):
        return _STRONG
    if not table.columns and _is_scale(first, rest):
        return _WEAK
    sized = first == list(map(str, rest.shape[: len(first)]))
    return _WEAK if sized or is_counter(first, (0, 1) if len(first) > 1 else [0]) else _NONE


def _is_scale(first: list[str], rest: Grid) -> bool:
    """Whether whole numbers rise evenly, as years or wavelengths do, and have more digits than all below."""
    if not all(len(cell) < 10 for cell in first):
        return False
    steps = {int(b) - int(a) for a, b in pairwise(first)}
    even = len(steps) == 1 and min(steps) > 0 and (len(first) > 2 or len(first[0]) == 4)
    return even and all(len(str(x).lstrip("-").partition(".")[0]) < len(first[0]) for x in rest.flat)


def _id_sign(table: Table, other: Table, position: int, image: bool) -> int:
    """How much a column of whole numbers looks like the numbers of the rows."""
    if not table.first_line or table.entries.shape[1] <= max(position, 1):
        return _NONE
    cells, axes = [cell.removesuffix(".0") for cell in table.entries[:, position]], _axes(table.columns)
    if (axes and table.columns[position] in axes) or not all(re.fullmatch(r"\d{1,19}", x) for x in cells):
        return _NONE
    if is_counter(cells) and len(cells) > (2 if position else 0 if table.columns else 1):
        return _STRONG
    ids, named = list(map(int, cells)), bool(table.columns)
    if image or any("." in cell for cell in table.entries[:, position]):
        return _NONE
    decimals = [
        "." in cell for row in table.entries.tolist() for cell in row[:position] + row[position + 1 :]
    ]
    # A count starts again where tables were stacked, or within each group of an index of two levels.
    runs = len(ids) > 2 and ids[1] > ids[0] and all(b in (a + 1, ids[0]) for a, b in pairwise(ids))
    if len(set(ids)) < len(ids):
        return _STRONG if runs and position == 0 and (named or all(decimals)) else _NONE
    if axes or (named and _shares_only(table, other, position)) or (runs and (named or position == 0)):
        return _STRONG
    unlike = all(decimals) if len(table.columns) == 2 else any(decimals)
    if position == 0 and unlike and max(len(ids), len(table.columns)) > 2:
        return _STRONG
    rising = named and position == 0 and len(ids) > _SHORT and ids == sorted(ids)
    shuffled = max(ids) - min(ids) == len(ids) - 1 > (1 if named else _SHORT - 1)
    return _WEAK if runs or rising or shuffled else _NONE


def _shares_only(table: Table, other: Table, position: int) -> bool:
    """Whether two tables differ, but not in this column, as when the same subjects are measured twice."""
    if not other.columns or table.entries.shape != other.entries.shape:
        return False
    same = table.entries == other.entries
    return bool(len(same) > 1 and same[:, position].all() and not same.all())
