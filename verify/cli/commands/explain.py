import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.output import AsJson, FullProof, SaveCertificate, finish
from verify.kernel.errors import InputError


def command(
    id: Annotated[str, typer.Argument(help="A claim's id, as verify run lists it.")],
    script: Annotated[str | None, typer.Option(metavar="PATH", help="Look in this script of yours.")] = None,
    full: FullProof = False,
    certificate: SaveCertificate = None,
    as_json: AsJson = False,
) -> None:
    """Show a claim's steps, or its witness."""
    from verify.claims.find import find
    from verify.claims.run import run_one
    from verify.cli.destinations import check_outputs
    from verify.symbolic import with_full_proof

    own = Path(script) if script else None
    check_outputs([own], certificate, runs_scripts=own is not None or Path(id).exists())
    with redirect_stdout(sys.stderr):  # a script may print
        claims = {claim.id: claim for claim in find([script or id])}
        if id not in claims:
            raise InputError(f"{id} is not the id of one claim; choose from {', '.join(claims)}")
        result = run_one(claims[id]).result
    if not as_json:
        correction = (
            f"\nThe correct statement is {claims[id].corrected_by}." if claims[id].corrected_by else ""
        )
        print(f"{id}\n\n{claims[id].lesson}{correction}\n")
    finish(with_full_proof(result) if full else result, as_json, certificate)
