from pathlib import Path
from typing import Annotated

import typer

from verify.cli import tables
from verify.cli.options import Rtol, number, path
from verify.cli.output import AsJson, SaveCertificate, finish
from verify.kernel.errors import InputError


@tables.with_options
def command(
    file: Annotated[Path, typer.Argument(help="An MPS file, free or fixed, which may be compressed.")],
    solution: Annotated[Path | None, path("Judge this point (JSON, CSV or npy).")] = None,
    value: Annotated[str | None, number("Judge this optimal value.")] = None,
    maximize: Annotated[
        bool | None, typer.Option("--maximize/--minimize", help="Override the file's direction.")
    ] = None,
    reconcile: Annotated[
        bool | None, typer.Option(help="Where last digits decide the optimum, take them as rounded or exact.")
    ] = None,
    rtol: Rtol = None,
    atol: Annotated[str | None, number("Absolute tolerance on the objective.")] = None,
    constraint_atol: Annotated[str | None, number("Absolute tolerance on each constraint.")] = None,
    seconds: Annotated[float, number("Processor time for the search.")] = 300.0,
    table_options: tables.Options | None = None,
    as_json: AsJson = False,
    certificate: SaveCertificate = None,
) -> None:
    """Solve a linear program exactly, or judge a solver's point or value."""
    from verify.cli.destinations import check_outputs
    from verify.lp import LP

    judging = solution is not None or value is not None
    if not judging and (rtol, atol, constraint_atol) != (None, None, None):
        raise InputError("a tolerance goes with --solution or --value; solving is exact")
    if judging and reconcile is not None:
        raise InputError("--reconcile is for solving; an answer is judged with it, unless --rtol is 0")
    check_outputs([file, solution], certificate)
    layouts = tables.table_layouts([solution], [], **table_options or {})
    lp = LP.load(file, maximize=maximize)
    if judging:
        x = None if solution is None else lp.read_answer(solution, layouts[solution])
        result = lp.check(
            x, value=value, rtol=rtol, atol=atol, constraint_atol=constraint_atol, seconds=seconds
        )
    else:
        result = lp.solve(reconcile=reconcile, seconds=seconds)
    finish(result.annotated(notes=tables.notes_of(layouts)), as_json, certificate)
