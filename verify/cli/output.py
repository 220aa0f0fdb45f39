"""The options and the ending that commands share."""

import json
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NoReturn

import typer

if TYPE_CHECKING:
    from verify.results import Result

BAD_INPUT, OUR_FAULT = 2, 4
INTERRUPTED, CLOSED_PIPE = 130, 141  # as a shell reports SIGINT and SIGPIPE
_EXIT_STATUS = {"proved": 0, "certified": 0, "refuted": 1, "conditional": 3, "tested": 3, "unknown": 3}

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
SaveCertificate = Annotated[
    Path | None,
    typer.Option("--certificate", metavar="FILE", help="Save the certificate, for verify replay."),
]
FullProof = Annotated[bool, typer.Option("--full", help="Show every step of the certificate.")]
SavePlot = Annotated[
    Path | None, typer.Option("--plot", metavar="FILE", help="Draw the result (png, svg, pdf).")
]


def print_json(document: dict[str, Any]) -> None:
    print(json.dumps(document))


def _printable(text: str) -> str:
    """Names come from files. Spell out what would steer the terminal, or what it cannot encode."""
    encoding = sys.stdout.encoding or "utf-8"
    plain = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)
    return plain.encode(encoding, "backslashreplace").decode(encoding)


def finish(
    result: "Result", as_json: bool, certificate: Path | None = None, plot: Path | None = None
) -> NoReturn:
    """Print the result, write the files that were asked for, and exit with the verdict's status."""
    if as_json:
        print_json(result.to_json())
    else:
        print(_printable(repr(result)))
    if certificate is not None and result.certificate is None:
        typer.echo(f"verify: {certificate} is not written: this result has no certificate", err=True)
    elif certificate is not None:
        result.save(certificate)
    if plot is not None:
        from verify.report.plots import save_plot

        save_plot(result, plot)
    raise typer.Exit(_EXIT_STATUS[result.verdict])
