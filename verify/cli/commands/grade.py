import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.output import AsJson, print_json

_PROBLEM = (
    "sat, 3sat, exact-3sat, strict-3sat, independent-set, vertex-cover, subset-sum, partition, "
    "zero-variance, constrained-mdp"
)


def command(
    folder: Annotated[Path, typer.Argument(help="Files that each define instance, forward and backward.")],
    source: Annotated[str, typer.Option("--source", metavar="PROBLEM", help=f"{_PROBLEM}, or FILE.py:NAME.")],
    target: Annotated[str, typer.Option("--target", metavar="PROBLEM", help="The same choices as --source.")],
    size_bound: Annotated[
        tuple[str, str], typer.Option("--size-bound", metavar="C K", help="Size s may become at most C*s^K.")
    ] = ("200", "2"),
    instances: Annotated[
        list[Path] | None,
        typer.Option(
            "--instances", metavar="PATH", help="A source instance of your own, or a folder of them."
        ),
    ] = None,
    answers_only: Annotated[
        bool, typer.Option("--answers-only", help="Ask for no forward and backward.")
    ] = False,
    seed: Annotated[str, typer.Option("--seed", metavar="S", help="The seed of the random instances.")] = "0",
    timeout: Annotated[str, typer.Option("--timeout", metavar="SECONDS", help="For each submission.")] = "20",
    memory: Annotated[str, typer.Option("--memory", metavar="MB", help="For each submission.")] = "1024",
    workers: Annotated[
        int | None, typer.Option("--workers", metavar="N", help="Submissions at once (default: all cores).")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Also save the table as CSV.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Grade a folder of reductions into a table.

    Each runs in its own process, under a limit on time and memory. This is no security sandbox: a submission
    runs with your permissions. The exit status is 0 once every row is graded, whatever the grades.
    """
    from verify.cli.destinations import check_outputs, require_earlier_output
    from verify.files import write_file
    from verify.reductions.gradebook import as_csv, as_text
    from verify.reductions.grading import grade

    if csv is not None:
        check_outputs([], other=csv)
        # Anything else may be a submission, by any path, or a file that the problems import or open.
        require_earlier_output(csv, as_csv([]).encode(), "table of grades")
    with redirect_stdout(sys.stderr):
        grades = grade(
            folder,
            source,
            target,
            size_bound=size_bound,
            seed=seed,
            timeout=timeout,
            memory=memory,
            workers=workers,
            ignore=[csv] if csv else [],
            instances=instances or (),
            answers_only=answers_only,
        )
    if as_json:
        print_json({"submissions": [row.to_json() for row in grades]})
    else:
        print(as_text(grades))
    if csv is not None:
        write_file(csv, as_csv(grades))
    raise typer.Exit(3 if any(row.outcome == "interrupted" for row in grades) else 0)
