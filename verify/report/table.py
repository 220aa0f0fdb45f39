"""A run of claims as a terminal table."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from verify.claims.run import Outcome
from verify.kernel.verdicts import Verdict

_COLORS = {Verdict.PROVED: "green", Verdict.CERTIFIED: "green", Verdict.REFUTED: "magenta"}


def print_outcomes(outcomes: Sequence[Outcome]) -> None:
    """One row per claim, the details of each surprise, and the totals."""
    table = Table(box=None, pad_edge=False)
    for heading in ("claim", "verdict", "scope"):
        table.add_column(heading, overflow="fold")
    for outcome in outcomes:
        verdict = Text(outcome.result.verdict, _COLORS.get(outcome.result.verdict, "yellow"))
        if not outcome.as_expected:
            verdict = Text(f"{outcome.result.verdict}, expected {outcome.claim.expected}", "bold red")
        table.add_row(Text(outcome.claim.id), verdict, outcome.result.scope)
    Console().print(table)
    surprises = [outcome for outcome in outcomes if not outcome.as_expected]
    for outcome in surprises:
        print(f"\n{outcome.claim.id} at {outcome.claim.place}\n{outcome.result!r}")
    counts = Counter(outcome.result.verdict for outcome in outcomes)
    totals = ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict])
    ending = f"{len(surprises)} not as declared" if surprises else "each as declared"
    print(f"\n{len(outcomes)} claim{'s' * (len(outcomes) != 1)}: {totals}; {ending}.")
