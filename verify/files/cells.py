"""Splitting delimited text into cells, and telling words from numbers."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from verify.files.layout import Layout
from verify.files.notation import is_number_in_any_notation
from verify.kernel.errors import InputError, LimitError

Row = tuple[int, list[str]]

ALIGNED = " "
_SEPARATORS = (";", "\t", "|", ",", ALIGNED)
_SAMPLE_LINES, _SAMPLE_WIDTH = 100, 2_000
_DECLARATION = re.compile(r'\s*"?sep=([^"\n])"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_MISSING = r"n/?a|n\.a\.|<na>|null|none|missing|error|true|false|#[a-z/0]+[!?]|#n/[av]"
_HEDGE = r"(?:about|approx|approximately|around|ca|circa)(?=\W+\d)"
_DAMAGED = re.compile(rf"{_MISSING}|(?:{_HEDGE})?\W*(\d[\d.,\uff0e]*\s?\S{{0,4}})?|\w[.,]\d+", re.IGNORECASE)

is_comment = re.compile(r"#(#* .*|[A-Za-z][a-z].*)?").fullmatch
is_rule = re.compile(r"[-=+:]{3,}|```\w*").fullmatch
is_summary = re.compile(
    r"((grand |sub-?)?totals?|sum|mean|average|avg|all|summe|gesamt)\s*(:|\(.*\))?", re.IGNORECASE
).fullmatch


def is_word(cell: str) -> bool:
    """Whether a cell is text, and not a number, a damaged number or the mark of a missing one."""
    return not (is_number_in_any_notation(cell) or _DAMAGED.fullmatch(cell)) or bool(is_rule(cell))


def is_commented(row: Row, width: int) -> bool:
    """Whether a row is a comment. One such as `#ff0000,3,4` could as well be data with a label."""
    line, cells = row
    if not is_comment(cells[0]):
        return False
    if cells[0][1:2].isalpha() and len(cells) == width and any(map(is_number_in_any_notation, cells)):
        raise InputError(f"line {line} is ambiguous; write '# ' before a comment, or no '#' before a label")
    return True


def is_counter(cells: Sequence[str], starts: Sequence[int] = (0, 1)) -> bool:
    """Whether the cells count 0, 1, 2 or 1, 2, 3."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in starts)


def split(source: str, layout: Layout, may_be_column: bool = False) -> tuple[str, Iterator[Row]]:
    """The separator, which a first line such as `sep=;` may declare, and the nonblank rows by line number."""
    lines, separator = source.split("\n"), layout.separator
    if declared := _DECLARATION.match(source):
        lines[source.count("\n", 0, declared.end())], separator = "", separator or declared[1]
    if separator is None:
        separator = _separator(_sample(lines), layout)
        if separator == "," and may_be_column and _is_column_of_decimal_commas(lines, layout):
            separator = ";"
    if separator == ALIGNED:
        lines = [line.replace("\t", " ").strip() for line in lines]
    return separator, _rows(lines, separator)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            if reader.line_num > line:
                cells = _unwrapped(cells, line, separator)
            if any(cells):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        refusal = LimitError if "limit" in str(error) else InputError
        raise refusal(f"line {line}: {error}; is a quotation mark left open?") from None


def _unwrapped(cells: list[str], line: int, separator: str) -> list[str]:
    """A row whose quoted text runs over several lines. A stray quotation mark must not swallow data."""
    for inner in (inner for cell in cells for inner in cell.split("\n")[1:]):
        parts = [part.strip(' "') for part in inner.split(separator)]
        if sum(bool(is_number_in_any_notation(part)) for part in parts) >= min(2, len(parts)):
            raise InputError(f"line {line}: a quotation mark is left open, and rows of numbers follow")
    return [cell.replace("\n", " ") for cell in cells]


def _sample(lines: list[str]) -> list[str]:
    """The first lines and some spread over the rest, with quoted text masked."""
    first = islice(filter(str.strip, lines), _SAMPLE_LINES)
    spread = lines[_SAMPLE_LINES :: 1 + len(lines) // _SAMPLE_LINES]
    return [
        re.sub(r'"([^"]*)"', lambda m: "0" if is_number_in_any_notation(m[1]) else "x", line[:_SAMPLE_WIDTH])
        for line in chain(first, spread)
        if not is_comment(line)
    ]


def _separator(sample: list[str], layout: Layout) -> str:
    """The mark that leaves most digits inside numbers. A title may hold any punctuation, but few digits."""

    def score(mark: str) -> tuple[int, bool]:
        rows = [re.split("[ \t]+", line.strip()) if mark == ALIGNED else line.split(mark) for line in sample]
        rows = [row for row in rows if len(row) > 1]
        if mark == ALIGNED:  # a title has spaces too, but mostly words
            rows = [row for row in rows if 3 * sum(map(is_word, row)) <= 2 * len(row)]
            if len(rows) < sum(bool(is_number_in_any_notation(line.strip())) for line in sample):
                rows = []  # one column, in which a few cells have spaces
        numbers = "".join(filter(is_number_in_any_notation, (cell.strip() for row in rows for cell in row)))
        return sum(map(numbers.count, "0123456789")), bool(rows) and mark != ALIGNED

    scores = {mark: score(mark) for mark in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    marks = (mark for mark in _SEPARATORS[:-1] if best == ALIGNED and _leaves_labels(sample, mark))
    if (best := next(marks, best)) == "," and scores[ALIGNED] > scores[best]:
        raise layout.doubt("commas may separate the cells, and spaces not", "separator", "comma", "space")
    tabbed = [line.split("\t") for line in sample if "\t" in line.strip()] if best == "\t" else []
    if len({len(row) for row in tabbed}) > 1 == len({sum(map(bool, row)) for row in tabbed}):
        return ALIGNED  # runs of tabs only line up the columns
    return best if any(scores[best]) else ","


def _leaves_labels(sample: list[str], mark: str) -> bool:
    """Whether the mark splits most lines into numbers and labels, as in `site 1;4`."""
    rows = [list(map(str.strip, line.split(mark))) for line in sample if re.search(r"\d", line)]
    numeric = (row for row in rows if len(row) > 1 and any(map(is_number_in_any_notation, row)))
    clean = (all(is_number_in_any_notation(x) or re.match(r"$|[^\W\d]", x) for x in row) for row in numeric)
    return 2 * sum(clean) > len(rows)


def _is_column_of_decimal_commas(lines: list[str], layout: Layout) -> bool:
    """Whether lines such as 1,5 hold one number. With no sign of that, a comma separates, as in any CSV."""
    stripped = [line.strip() for line in lines]
    places = [i for i, line in enumerate(stripped) if re.match(r"[+\-\u2212,.]?\d", line)]
    numbers = [stripped[i] for i in places]
    if not all(is_number_in_any_notation(line) and not re.search(r",.*[.,]", line) for line in numbers):
        return False
    pairs = [line for line in numbers if "," in line]
    above = stripped[places[0] - 1] if pairs and places[0] else ""
    if layout.decimal or not pairs or "," in above:
        return layout.decimal == ","
    if any(re.search(r",0\d|^-0,", line) for line in pairs) or any("," not in x for x in numbers[1:]):
        return True
    if (above and not is_comment(above)) or len(pairs) < len(numbers):
        what = f"line {places[numbers.index(pairs[0])] + 1}: {pairs[0][:40]!r} may be one number"
        raise layout.doubt(f"{what} with a decimal comma", "decimal", ",", ".")
    return False
