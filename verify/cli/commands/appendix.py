import inspect
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.output import AsJson, print_json


def command(
    targets: Annotated[list[str], typer.Argument(help="Paths of scripts, topics or claim ids.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")] = Path(
        "appendix.tex"
    ),
    as_json: AsJson = False,
) -> None:
    """Check a script's claims, and write them as a LaTeX appendix.

    Exits 0 when each claim gets the verdict that it declares, and 1 otherwise.
    """
    from verify.claims.find import find
    from verify.claims.run import run
    from verify.cli.destinations import check_outputs, require_earlier_output
    from verify.files import write_file
    from verify.symbolic.latex.appendix import START, Entry, to_appendix

    check_outputs(map(Path, targets), other=output)
    require_earlier_output(output, START.encode(), "appendix")
    with redirect_stdout(sys.stderr):  # a script may print
        outcomes = run(find(targets))
    files = {inspect.getfile(x.claim.check): x.claim.check.__globals__.get("__doc__") for x in outcomes}
    introduction = inspect.cleandoc(next(iter(files.values())) or "") if len(files) == 1 else ""
    entries = [Entry(x.claim.id, x.claim.lesson, x.result) for x in outcomes]
    write_file(output, to_appendix(entries, introduction))
    surprises = [x for x in outcomes if not x.as_expected]
    if as_json:
        print_json({"file": str(output), "claims": {x.claim.id: str(x.result.verdict) for x in outcomes}})
    else:
        print(f"Wrote {output}. Run pdflatex on it twice, for the references.")
    for x in surprises:
        typer.echo(f"verify: {x.claim.id} is {x.result.verdict}, and not {x.claim.expected}", err=True)
    raise typer.Exit(1 if surprises else 0)
