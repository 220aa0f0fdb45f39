import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer


def command(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="The folder to write. Other files in it are kept.")
    ],
    targets: Annotated[
        list[str] | None, typer.Argument(help="Topics, claim ids or paths of scripts.")
    ] = None,
) -> None:
    """Write the catalog, or your own proof scripts, as web pages that work offline.

    Exits 0 when each claim gets the verdict that it declares, and 1 otherwise.
    """
    from verify.report.site import INDEX, write_report

    with redirect_stdout(sys.stderr):  # a script may print
        outcomes = write_report(targets or [], out)
    surprises = [outcome for outcome in outcomes if not outcome.as_expected]
    for outcome in surprises:
        print(f"{outcome.claim.id} is {outcome.result.verdict}, and expected {outcome.claim.expected}")
    print(f"Wrote {len(outcomes):,} claim{'s' * (len(outcomes) != 1)}. Open {out / INDEX}")
    raise typer.Exit(1 if surprises else 0)
