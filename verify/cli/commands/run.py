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
    from verify.claims.run import run
    from verify.report.table import print_outcomes

    with redirect_stdout(sys.stderr):  # a script may print
        outcomes = run(find(targets or []))
    if as_json:
        print_json({"claims": [outcome.to_json() for outcome in outcomes]})
    else:
        print_outcomes(outcomes)
    raise typer.Exit(0 if all(outcome.as_expected for outcome in outcomes) else 1)
