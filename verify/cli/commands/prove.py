from pathlib import Path
from typing import Annotated

import typer

from verify.cli.output import AsJson, FullProof, SaveCertificate, finish
from verify.kernel.errors import InputError


def command(
    statement: Annotated[
        str, typer.Argument(help='Such as "sum(p[i]*x[i] for i in I) <= max(x[i] for i in I)".')
    ],
    given: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="A hypothesis; repeat for more.")
    ] = None,
    let: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help='A definition, such as "T(v) = r + g*P @ v"; repeat for more.'),
    ] = None,
    seconds: Annotated[float, typer.Option(help="Processor time for the search.")] = 10,
    latex: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the statement and proof as LaTeX.")
    ] = None,
    full: FullProof = False,
    certificate: SaveCertificate = None,
    as_json: AsJson = False,
) -> None:
    """Prove a statement for every size, or refute it."""
    from verify.cli.destinations import check_outputs
    from verify.files import write_file
    from verify.symbolic import prove, to_latex, with_full_proof

    check_outputs([], certificate, other=latex)
    result = prove(statement, given or [], let=_definitions(let or []), seconds=seconds)
    if latex is not None and result.certificate is not None:
        write_file(latex, to_latex(result, full=full))
    elif latex is not None:
        typer.echo(f"verify: {latex} is not written: there is no proof or witness to show", err=True)
    finish(with_full_proof(result) if full else result, as_json, certificate)


def _definitions(texts: list[str]) -> dict[str, str]:
    definitions = {}
    for text in texts:
        head, equals, body = text.partition("=")
        if not equals or body.startswith("=") or head.strip() in definitions:
            raise InputError(
                f'--let takes each definition once, as in "T(v) = r + g*P @ v", and not {text!r}'
            )
        definitions[head.strip()] = body
    return definitions


# A statement may begin with a minus sign.
SETTINGS = {"ignore_unknown_options": True}
