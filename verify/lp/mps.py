"""MPS files, free or fixed, with each decimal read exactly."""

import re
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from functools import cache

from flint import fmpq

from verify.kernel.errors import InputError
from verify.lp.limitless import INFINITE
from verify.lp.program import ZERO, Bound, Program, Row, rational

_FIELDS = ((1, 3), (4, 12), (14, 22), (24, 36), (39, 47), (49, 61))
_GAPS = (0, 3, 12, 13, 22, 23, 36, 37, 38, 47, 48)
_SENSES = {"MIN": 1, "MINIMIZE": 1, "MINIMISE": 1, "MAX": -1, "MAXIMIZE": -1, "MAXIMISE": -1}
_FORTRAN_EXPONENT = re.compile(r"(?<=[\d.])[dD]")  # as in 1.5D+02
_SHORT_DECIMAL = re.compile(r"-?(?=\.?\d)\d{0,20}\.?\d{0,20}", re.ASCII).fullmatch
_NOT_LINEAR = {
    **dict.fromkeys(("QUADOBJ", "QMATRIX", "QSECTION", "QCMATRIX"), "quadratic terms"),
    **dict.fromkeys(("BV", "LI", "UI", "SI", "'MARKER'"), "integer variables"),
    **dict.fromkeys(("SOS", "SETS"), "special ordered sets"),
    "SC": "semi-continuous variables",
    "CSECTION": "cones",
    "INDICATORS": "indicator constraints",
}
# Where the format has no OBJSENSE, PuLP and JuMP leave the direction in a comment.
_SENSE_COMMENT = re.compile(r"^\*\s*(?:OBJ)?SENSE\s*:?\s*(MAX|MIN)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Model:
    """`names` has the columns and then the rows. `notes` says what the file left to convention."""

    program: Program
    names: list[str]
    notes: list[str]


def read_mps(source: str, maximize: bool | None = None) -> Model:
    """Fields are split at blanks. If that fails and the lines keep to the fixed columns, at those."""
    try:
        return _Reader(str.split).read(source, maximize)
    except InputError:
        data = [line for _, line in _lines(source) if line[0].isspace()]
        if not any(" " in field for line in data for field in _fixed(line)) or not all(map(_is_fixed, data)):
            raise
    return _Reader(_fixed).read(source, maximize)


def _lines(source: str) -> Iterator[tuple[int, str]]:
    lines = enumerate(source.split("\n"), 1)
    return ((number, line) for number, line in lines if line.strip() and not line.startswith("*"))


def _fixed(line: str) -> list[str]:
    return [field for start, end in _FIELDS if (field := line[start:end].strip())]


def _is_fixed(line: str) -> bool:
    return not any(line[gap : gap + 1].strip() for gap in _GAPS) and not line[61:72].strip()


def _refuse_nonlinear(word: str) -> None:
    if word in _NOT_LINEAR:
        raise InputError(f"this is no linear program: it has {_NOT_LINEAR[word]} ({word})")


def _refuse_more(lines: Iterator[tuple[int, str]], sections: Container[str]) -> None:
    """Some writers put the quadratic terms after ENDATA. Other text there is a remark."""
    words = [line.split()[0] for _, line in lines if not line[0].isspace()]
    for word in words:
        _refuse_nonlinear(word)
    for word in filter(sections.__contains__, words):
        raise InputError(f"the section {word} follows ENDATA, where solvers differ on whether it counts")


class _Reader:
    def __init__(self, split: Callable[[str], list[str]]) -> None:
        self.split, self.number = split, cache(_number)
        self.kinds: dict[str, str] = {}
        self.rows: dict[str, Row] = {}
        self.columns: dict[str, int] = {}
        self.right: dict[str, fmpq] = {}
        self.ranges: dict[str, fmpq] = {}
        self.lower: dict[int, Bound] = {}
        self.upper: dict[int, Bound] = {}
        self.sets: dict[str, str] = {}
        self.sign: int | None = None
        self.objective: str | None = None
        self.notes: list[str] = []

    def read(self, source: str, maximize: bool | None) -> Model:
        sections: dict[str, Callable[[list[str]], None]] = {
            "NAME": lambda fields: None,
            "OBJSENSE": self._sense,
            "OBJSENS": self._sense,
            "OBJNAME": self._objective,
            "ROWS": self._row,
            "COLUMNS": self._column,
            "RHS": lambda fields: self._by_row("RHS", self.right, fields),
            "RANGES": lambda fields: self._by_row("RANGES", self.ranges, fields),
            "BOUNDS": self._bound,
        }
        section, lines = None, _lines(source)
        for number, line in lines:
            try:
                fields = self.split(line) if line[0].isspace() else line.split()
                if len(fields) > 2 and self.kinds and section:
                    sections[section](fields)
                    continue
                word = fields[0].upper()
                takes_text = word in ("NAME", "OBJSENSE", "OBJSENS", "OBJNAME") and not self.kinds
                if word == "ENDATA" and len(fields) == 1:
                    _refuse_more(lines, sections)
                    return self._model(source, maximize)
                if word in sections and (len(fields) == 1 or takes_text):
                    section, fields = word, fields[1:]
                elif not line[0].isspace() and len(fields) <= 2 and section not in ("OBJSENSE", "OBJNAME"):
                    _refuse_nonlinear(word)
                    if section != "ROWS" or len(fields) == 1:
                        raise InputError(f"{fields[0][:40]!r} is no section of an MPS file")
                if section is None or (section == "NAME" and fields and word != "NAME"):
                    raise InputError("this is not an MPS file: expected NAME or ROWS")
                if fields:
                    sections[section](fields)
            except InputError as error:
                raise type(error)(f"line {number}: {error}") from None
        raise InputError("ENDATA is missing, so the file may be cut short")

    def _sense(self, fields: list[str]) -> None:
        if len(fields) != 1 or fields[0].upper() not in _SENSES or self.sign is not None:
            raise InputError("OBJSENSE takes MIN or MAX, once")
        self.sign = _SENSES[fields[0].upper()]

    def _objective(self, fields: list[str]) -> None:
        self.objective = " ".join(fields)

    def _row(self, fields: list[str]) -> None:
        if len(fields) != 2 or fields[0].upper() not in ("N", "E", "L", "G"):
            raise InputError("a row has a type, which is N, E, L or G, and a name")
        if fields[1] in self.rows:
            raise InputError(f"the row {fields[1]!r} is declared twice")
        self.kinds[fields[1]], self.rows[fields[1]] = fields[0].upper(), {}

    def _pairs(self, fields: list[str], read: Callable[[str], fmpq]) -> Iterator[tuple[str, fmpq]]:
        if len(fields) not in (2, 4):
            raise InputError("expected a name, and then one or two rows, each with a number")
        for place in range(0, len(fields), 2):
            if (name := fields[place]) not in self.rows:
                raise InputError(f"the row {name[:40]!r} is not declared in ROWS")
            yield name, read(fields[place + 1])

    def _column(self, fields: list[str]) -> None:
        if len(fields) == 3 and fields[1] not in self.rows and fields[1].strip("'\"").upper() == "MARKER":
            _refuse_nonlinear("'MARKER'")
        for place in (3, 5):  # A remark may follow a number, as GLPK writes for an empty column.
            if place < len(fields) and fields[place].startswith("$") and fields[place] not in self.rows:
                fields = fields[:place]
        j = self.columns.setdefault(fields[0], len(self.columns))
        for name, entry in self._pairs(fields[1:], self.number):
            if j in self.rows[name]:
                raise InputError(f"the column {fields[0]!r} has two entries in the row {name!r}")
            self.rows[name][j] = entry

    def _by_row(self, section: str, numbers: dict[str, fmpq], fields: list[str]) -> None:
        named = len(fields) % 2
        self._only_set(section, fields[:named])
        for name, number in self._pairs(fields[named:], self._limit):
            if numbers.setdefault(name, number) != number:
                raise InputError(f"the row {name!r} has two entries in {section}")

    def _only_set(self, section: str, names: list[str]) -> None:
        """Solvers differ on whether a second set is dropped or added to the first."""
        for name in names:
            if self.sets.setdefault(section, name) != name:
                raise InputError(f"{section} has the sets {self.sets[section]!r} and {name!r}; keep only one")

    def _bound(self, fields: list[str]) -> None:
        kind, *names = fields
        kind = kind.upper()
        _refuse_nonlinear(kind)
        if kind not in ("LO", "UP", "FX", "FR", "MI", "PL") or not 1 <= len(names) <= 3:
            raise InputError("a bound has a type, which is LO, UP, FX, FR, MI or PL, a column and its value")
        value = None
        if kind in ("LO", "UP", "FX"):
            value = self._limit(names.pop())
        elif len(names) == 3 or (
            len(names) == 2 and names[1] not in self.columns and names[0] in self.columns
        ):
            self._limit(names.pop())  # some writers give every type a value
        if not names or len(names) > 2 or names[-1] not in self.columns:
            raise InputError("the bound names no column that is declared in COLUMNS")
        self._only_set("BOUNDS", names[:-1])
        j = self.columns[names[-1]]
        for bounds, kinds, side in ((self.lower, "LO FX FR MI", 1), (self.upper, "UP FX FR PL", -1)):
            if kind in kinds:
                bound = self._finite(value, side)
                if bounds.setdefault(j, bound) != bound and bounds[j] is not None:
                    raise InputError(
                        f"the column {names[-1]!r} has two {'lower' if side > 0 else 'upper'} bounds"
                    )
                bounds[j] = bound

    def _limit(self, field: str) -> fmpq:
        if field.lower().lstrip("+-") in ("inf", "infinity"):
            return -INFINITE if field[0] == "-" else INFINITE
        if abs(number := self.number(field)) >= INFINITE:
            self.notes.append("A bound of 1e20 or more in size is read as infinite.")
        return number

    def _finite(self, bound: Bound, side: int) -> Bound:
        """A lower bound, for side 1, or an upper one."""
        if bound is not None and side * bound >= INFINITE:
            raise InputError("a lower bound of 1e20 or more, or an upper one of -1e20 or less, is infinite")
        return None if bound is None or side * bound <= -INFINITE else bound

    def _row_bounds(self, name: str) -> tuple[Bound, Bound]:
        kind, right, span = self.kinds[name], self.right.get(name, ZERO), self.ranges.get(name)
        if kind == "E" and span:
            kind = "G" if span > 0 else "L"
        other = right if kind == "E" else None
        if span is not None and abs(span) < INFINITE:
            other = right + abs(span) if kind == "G" else right - abs(span)
        low, high = (right, other) if kind == "G" else (other, right)
        return self._finite(low, 1), self._finite(high, -1)

    def _direction(self, source: str, maximize: bool | None) -> int:
        if maximize is not None:
            return -1 if maximize else 1
        comment = _SENSE_COMMENT.search(source)
        if self.sign is None and comment and comment[1].upper() == "MAX":
            raise InputError(
                "a comment says to maximize, but with no OBJSENSE solvers minimize; "
                "give --maximize or --minimize (maximize= in Python)"
            )
        return self.sign or 1

    def _model(self, source: str, maximize: bool | None) -> Model:
        free = [name for name, kind in self.kinds.items() if kind == "N"]
        if not self.columns:
            raise InputError("the file has no columns")
        if self.objective is not None and self.objective not in free:
            raise InputError(f"OBJNAME gives {self.objective!r}, which is no row of type N")
        objective = self.objective or next(iter(free), "")
        if len(free) > 1:
            self.notes.append(
                f"The objective is the row {objective!r}. Other rows of type N constrain nothing."
            )
        if abs(constant := -self.right.get(objective, ZERO)) >= INFINITE:
            raise InputError("the objective's constant is infinite, since it is 1e20 or more in size")
        if constant:
            self.notes.append(f"The objective's constant is minus the right-hand side of {objective!r}.")
        for name, j in self.columns.items():
            if j not in self.lower and (self.upper.get(j) or ZERO) < 0:
                raise InputError(
                    f"the column {name!r} has a negative upper bound and no lower one, which solvers read as "
                    "0 or as minus infinity; give it an LO or an MI bound"
                )
        sign, costs, columns = (
            self._direction(source, maximize),
            self.rows.get(objective, {}),
            range(len(self.columns)),
        )
        names = [name for name, kind in self.kinds.items() if kind != "N"]
        bounds = list(map(self._row_bounds, names))
        program = Program(
            [sign * costs.get(j, ZERO) for j in columns],
            [{j: entry for j, entry in self.rows[name].items() if entry} for name in names],
            [self.lower.get(j, ZERO) for j in columns] + [low for low, _ in bounds],
            [self.upper.get(j) for j in columns] + [high for _, high in bounds],
            sign * constant,
            sign,
        )
        return Model(program, [*self.columns, *names], list(dict.fromkeys(self.notes)))


def _number(field: str) -> fmpq:
    if _SHORT_DECIMAL(field):  # as nearly all are, and this is several times as quick
        whole, _, decimals = field.partition(".")
        return fmpq(int(whole + decimals), 10 ** len(decimals))
    return rational(_FORTRAN_EXPONENT.sub("e", field), "the value")
