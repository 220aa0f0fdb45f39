import sys
from contextlib import redirect_stdout
from typing import Annotated

import typer

from verify.cli.output import AsJson, print_json


def command(
    targets: Annotated[
        list[str] | None, typer.Argument(help="Topics, claim ids or paths of scripts.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check the catalog, or your own proof scripts.

    Exits 0 when each claim gets the verdict that it declares, and 1 otherwise.
    """
    from verify.claims.find import find
    from verify.claims.run import summarize
    from verify.report.table import print_table

    with redirect_stdout(sys.stderr):  # a script may print
        summaries = summarize(find(targets or []))
    if as_json:
        print_json({"claims": [summary.fields for summary in summaries]})
    else:
        print_table(summaries)
    raise typer.Exit(1 if any(summary.surprise for summary in summaries) else 0)
