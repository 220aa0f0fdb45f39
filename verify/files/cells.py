"""Splitting delimited text into cells, and telling words from numbers."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from verify.files.notation import is_number_in_any_notation
from verify.kernel.errors import InputError, LimitError

Row = tuple[int, list[str]]

ALIGNED = " "
_SEPARATORS = (";", "\t", "|", ",", ALIGNED)
_SAMPLE_LINES, _SAMPLE_WIDTH = 100, 2_000
_DECLARATION = re.compile(r'\s*"?sep=([^"\n])"?[,;\t ]*$', re.IGNORECASE | re.MULTILINE)
_RULE = re.compile(r"(?=.*(---|===))[-=+|:\s]+|```\w*\s*")
_MISSING = re.compile(r"n/?a|n\.a\.|<na>|null|none|missing|error|true|false|#[a-z/0]+[!?]|#n/[av]", re.I)
_HEDGE = r"(?:about|approx|approximately|around|ca|circa)(?=\W+\d)"
_DAMAGED = re.compile(rf"(?:{_HEDGE})?\W*(\d[\d.,\uff0e]*\s?\S{{0,4}})?|\w[.,]\d+", re.IGNORECASE)
_SUMMARY = re.compile(r"((grand |sub-?)?totals?|sum|mean|average|summe|gesamt)\s*(:|\(.*\))?", re.IGNORECASE)

is_comment = re.compile(r"#(#* .*|[A-Za-z][a-z].*)?").fullmatch


def is_word(cell: str) -> bool:
    """Whether a cell is text, and not a number, a damaged number or the mark of a missing one."""
    return not (is_number_in_any_notation(cell) or _DAMAGED.fullmatch(cell) or _MISSING.fullmatch(cell))


def is_summary(cells: list[str]) -> bool:
    """Whether a row's label calls it a total or a mean."""
    return bool(_SUMMARY.fullmatch(cells[0] or next(filter(None, cells))))


def is_counter(cells: Sequence[str], starts: Sequence[int] = (0, 1)) -> bool:
    """Whether the cells count 0, 1, 2 or 1, 2, 3."""
    return any(all(cell == str(n) for n, cell in enumerate(cells, start)) for start in starts)


def split(source: str) -> tuple[str, Iterator[Row]]:
    """The separator, which a first line such as `sep=;` may declare, and the nonblank rows by line number."""
    lines = source.split("\n")
    declared = _DECLARATION.match(source)
    if declared:
        lines[source.count("\n", 0, declared.end())] = ""
    if any(mark in source for mark in ("---", "===", "```")):
        lines = ["" if _RULE.fullmatch(line) else line for line in lines]
    sample = _sample(lines)
    separator = declared[1] if declared else _separator(sample)
    if not declared and separator == "," and _is_column_of_decimal_commas(lines):
        separator = "\t"
    if separator == ALIGNED:
        lines = [line.replace("\t", " ").strip() for line in lines]
    elif separator == "\t" and _is_aligned_by_tabs(sample):
        lines = [re.sub(r"\t\s+", "\t", line.strip()) for line in lines]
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


def _separator(sample: list[str]) -> str:
    """The mark that leaves most digits inside numbers. A title may hold any punctuation, but few digits."""

    def score(mark: str) -> tuple[int, bool]:
        rows = [line.split(None if mark == ALIGNED else mark) for line in sample]
        rows = [row for row in rows if len(row) > 1]
        if mark == ALIGNED:  # a title has spaces too, but mostly words
            rows = [row for row in rows if 3 * sum(map(is_word, row)) <= 2 * len(row)]
            if len(rows) < sum(bool(is_number_in_any_notation(line.strip())) for line in sample):
                rows = []  # one column, in which a few cells have spaces
        numbers = "".join(filter(is_number_in_any_notation, (cell.strip() for row in rows for cell in row)))
        return sum(map(numbers.count, "0123456789")), bool(rows) and mark != ALIGNED

    scores = {mark: score(mark) for mark in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    return best if any(scores[best]) else ","


def _is_aligned_by_tabs(sample: list[str]) -> bool:
    """Whether runs of tabs only line up the columns, so that they mark no empty cells."""
    rows = [line.split("\t") for line in sample if "\t" in line.strip()]
    filled = {sum(bool(cell.strip()) for cell in row) for row in rows}
    return len(filled) == 1 and len({len(row) for row in rows}) > 1


def _is_column_of_decimal_commas(lines: list[str]) -> bool:
    """Whether lines such as 1,5 hold one number. Unless something shows that, they hold two."""
    numbers, first = [], 0
    for position, line in enumerate(map(str.strip, lines), 1):
        if re.match(r"[+\-\u2212,.]?\d", line):
            if not is_number_in_any_notation(line) or re.search(r",.*[.,]", line):
                return False
            numbers.append(line)
            first = first or position
    pairs = [line for line in numbers if "," in line]
    above = lines[first - 2].strip() if first > 1 else ""
    if not pairs or "," in above:
        return False
    if any(re.search(r",0\d|^-0,", line) for line in pairs):
        return True
    # A spreadsheet writes 1 and not 1,0, so that ending shows two columns.
    if any(line.endswith(",0") or "." in line for line in pairs):
        return False
    if len(pairs) < len(numbers):
        return True
    if above and not is_comment(above):
        raise InputError(
            f"line {first}: {pairs[0][:40]!r} is ambiguous, since it may be two numbers or one with a "
            "decimal comma; add a first line sep=, for two columns, or sep=; for one"
        )
    return False
