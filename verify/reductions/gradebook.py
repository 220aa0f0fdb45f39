"""Grades, and the forms in which they are printed and saved."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verify.kernel.errors import InputError
from verify.kernel.numbers import exact
from verify.kernel.reduction.duties import DUTIES
from verify.kernel.verdicts import Verdict

COLUMNS = ("submission", "outcome", "verdict", *DUTIES, "detail", "score")
CSV_START = ",".join(COLUMNS[:-1]).encode()
GRADESCOPE_START = b'{"score":'


@dataclass(frozen=True)
class Grade:
    """One row. `outcome` is pass, fail, or why it is neither:
    suspect, stateful, error, timeout, memory, crash, undecided or interrupted.

    `duties` maps each duty to pass or fail, or to "" where it was not settled. `points` has the worth
    of each duty that was asked for.
    """

    submission: str
    outcome: str
    detail: str
    verdict: Verdict = Verdict.UNKNOWN
    duties: dict[str, str] = field(default_factory=lambda: dict.fromkeys(DUTIES, ""))
    points: dict[str, Fraction] = field(default_factory=dict)

    def holds(self, duty: str) -> bool:
        """Maps that solve the source, or keep state, meet the duties without earning anything."""
        return self.outcome in ("pass", "fail") and self.duties[duty] == "pass"

    def earned(self, duty: str) -> Fraction:
        return self.points[duty] * self.holds(duty)

    @property
    def score(self) -> float:
        return _number(sum(map(self.earned, self.points), Fraction()))

    def to_json(self) -> dict[str, Any]:
        cells = (self.submission, self.outcome, str(self.verdict), *self.duties.values(), self.detail)
        return dict(zip(COLUMNS, (*map(_printable, cells), self.score), strict=True))


def _number(points: Fraction) -> float:
    return int(points) if points.denominator == 1 else float(points)


def read_points(points: Sequence[Any], answers_only: bool) -> dict[str, Fraction]:
    worth = [exact(number, "the points for a duty") for number in points]
    if len(worth) != len(DUTIES) or not all(0 <= number <= 10**6 for number in worth):
        raise InputError(f"give {len(DUTIES)} numbers of points, one for each duty, from 0 to 1,000,000")
    pairs = zip(DUTIES, worth, strict=True)
    return {duty: number for duty, number in pairs if not (answers_only and duty.endswith("_witness"))}


def _printable(text: str) -> str:
    """A submission's words must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def as_csv(grades: Sequence[Grade]) -> str:
    """A cell that a spreadsheet would read as a formula gets an apostrophe before it."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(COLUMNS)
    for row in grades:
        cells = map(str, row.to_json().values())
        writer.writerow("'" + cell if cell.lstrip().startswith(tuple("=+-@")) else cell for cell in cells)
    return table.getvalue()


def as_gradescope(grade: Grade) -> str:
    """One student's results.json. The output is marked as text, so that Gradescope does not render it."""
    tests = [
        {
            "name": duty.replace("_", " "),
            "score": _number(grade.earned(duty)),
            "max_score": _number(worth),
            "status": "passed" if grade.holds(duty) else "failed",
        }
        for duty, worth in grade.points.items()
    ]
    output = _printable(f"{grade.outcome}: {grade.detail}")
    return (
        json.dumps({"score": grade.score, "output": output, "output_format": "text", "tests": tests}) + "\n"
    )


def as_text(grades: Sequence[Grade]) -> str:
    """The table, then what went wrong in each row that did not pass."""
    rows = [row.to_json() for row in grades]
    titles = (
        "submission",
        "outcome",
        "verdict",
        "valid",
        "yes",
        "no",
        "forward",
        "backward",
        "size",
        "score",
    )
    table = [titles, *((*(row[column] or "-" for column in COLUMNS[:-2]), str(row["score"])) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    lines.append(f"{sum(row.outcome == 'pass' for row in grades)} of {len(grades)} pass")
    for row in rows:
        if row["outcome"] != "pass":
            lines += ["", f"{row['submission']}: {row['detail']}".replace("\n", "\n  ")]
    return "\n".join(lines)
