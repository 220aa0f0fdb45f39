"""Grades, and the forms in which they are printed and saved."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, field

from verify.kernel.reduction.duties import DUTIES
from verify.kernel.verdicts import Verdict

COLUMNS = ("submission", "outcome", "verdict", *DUTIES, "detail")


@dataclass(frozen=True)
class Grade:
    """One row. `outcome` is pass, fail, or why it is neither:
    suspect, stateful, error, timeout, memory, crash, undecided or interrupted.

    `duties` maps each duty to pass or fail, or to "" where it was not settled.
    """

    submission: str
    outcome: str
    detail: str
    verdict: Verdict = Verdict.UNKNOWN
    duties: dict[str, str] = field(default_factory=lambda: dict.fromkeys(DUTIES, ""))

    def to_json(self) -> dict[str, str]:
        cells = (self.submission, self.outcome, str(self.verdict), *self.duties.values(), self.detail)
        return dict(zip(COLUMNS, map(_printable, cells), strict=True))


def _printable(text: str) -> str:
    """A submission's words must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def as_csv(grades: Sequence[Grade]) -> str:
    """A cell that a spreadsheet would read as a formula gets an apostrophe before it."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in grades:
        cells = row.to_json().values()
        writer.writerow("'" + cell if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in cells)
    return table.getvalue()


def as_text(grades: Sequence[Grade]) -> str:
    """The table, then what went wrong in each row that did not pass."""
    rows = [row.to_json() for row in grades]
    titles = ("submission", "outcome", "verdict", "valid", "yes", "no", "forward", "backward", "size")
    table = [titles, *(tuple(row[column] or "-" for column in COLUMNS[:-1]) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    lines.append(f"{sum(row.outcome == 'pass' for row in grades)} of {len(grades)} pass")
    for row in rows:
        if row["outcome"] != "pass":
            lines += ["", f"{row['submission']}: {row['detail']}".replace("\n", "\n  ")]
    return "\n".join(lines)
