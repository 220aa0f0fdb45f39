"""A run of claims as a terminal table."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from verify.claims.run import Summary
from verify.kernel.verdicts import Verdict

_COLORS = {Verdict.PROVED: "green", Verdict.CERTIFIED: "green", Verdict.REFUTED: "magenta"}


def print_table(summaries: Sequence[Summary]) -> None:
    """One row per claim, the details of each surprise, and the totals."""
    table = Table(box=None, pad_edge=False)
    for heading in ("claim", "verdict", "scope"):
        table.add_column(heading, overflow="fold")
    for fields, surprise in summaries:
        verdict = Text(fields["verdict"], _COLORS.get(fields["verdict"], "yellow"))
        if surprise:
            why = (
                "raised an error"
                if fields["verdict"] == fields["expected"]
                else f"expected {fields['expected']}"
            )
            verdict = Text(f"{fields['verdict']}, {why}", "bold red")
        table.add_row(Text(fields["id"]), verdict, fields["scope"])
    Console().print(table)
    surprises = [summary.surprise for summary in summaries if summary.surprise]
    for surprise in surprises:
        print(f"\n{surprise}")
    counts = Counter(summary.fields["verdict"] for summary in summaries)
    totals = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    ending = f"{len(surprises)} not as declared" if surprises else "each as declared"
    print(f"\n{len(summaries)} claim{'s' * (len(summaries) != 1)}: {totals}; {ending}.")
