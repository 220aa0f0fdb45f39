from pathlib import Path
from typing import Annotated

import typer

from verify.cli.output import AsJson, finish


def command(
    certificate: Annotated[Path, typer.Argument(help="A file written by --certificate.")],
    as_json: AsJson = False,
) -> None:
    """Recheck a saved certificate with the kernel alone."""
    from verify.results import replay

    finish(replay(certificate), as_json)
