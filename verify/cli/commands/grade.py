import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from verify.cli.output import AsJson, print_json
from verify.kernel.errors import InputError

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
    k: Annotated[
        str | None, typer.Option("--k", metavar="K", help="For the DIMACS graphs in --instances.")
    ] = None,
    per_student: Annotated[
        bool, typer.Option("--per-student", help="Each folder inside is one submission.")
    ] = False,
    points: Annotated[
        str, typer.Option("--points", metavar="LIST", help="The worth of each duty, in the table's order.")
    ] = "1,1,1,1,1,1",
    seed: Annotated[str, typer.Option("--seed", metavar="S", help="The seed of the random instances.")] = "0",
    timeout: Annotated[str, typer.Option("--timeout", metavar="SECONDS", help="For each submission.")] = "20",
    memory: Annotated[str, typer.Option("--memory", metavar="MB", help="For each submission.")] = "1024",
    workers: Annotated[
        int | None, typer.Option("--workers", metavar="N", help="Submissions at once (default: all cores).")
    ] = None,
    csv: Annotated[
        Path | None, typer.Option("--csv", metavar="FILE", help="Also save the table as CSV.")
    ] = None,
    gradescope: Annotated[
        Path | None,
        typer.Option(
            "--gradescope", metavar="FILE", help="FOLDER is one student's: save their results.json."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Grade a folder of reductions into a table.

    Each runs in its own process, under a limit on time and memory. This is no security sandbox: a submission
    runs with your permissions. The exit status is 0 once every row is graded, whatever the grades.
    """
    from verify.cli.destinations import check_outputs, require_earlier_output
    from verify.files import write_file
    from verify.reductions.gradebook import CSV_START, GRADESCOPE_START, as_csv, as_gradescope, as_text
    from verify.reductions.grading import grade

    if per_student and gradescope:
        raise InputError("--gradescope grades one student's folder, so it does not go with --per-student")
    check_outputs(instances or (), gradescope, other=csv)
    # Anything else may be a submission, by any path, or a file that the problems import or open.
    if csv is not None:
        require_earlier_output(csv, CSV_START, "table of grades")
    if gradescope is not None:
        require_earlier_output(gradescope, GRADESCOPE_START, "result for Gradescope")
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
            ignore=filter(None, (csv, gradescope)),
            instances=instances or (),
            answers_only=answers_only,
            layout="student" if gradescope else "students" if per_student else "files",
            points=points.replace(",", " ").split(),
            k=k,
        )
    if as_json:
        print_json({"submissions": [row.to_json() for row in grades]})
    else:
        print(as_text(grades))
    if csv is not None:
        write_file(csv, as_csv(grades))
    if gradescope is not None:
        write_file(gradescope, as_gradescope(grades[0]))
    raise typer.Exit(3 if any(row.outcome == "interrupted" for row in grades) else 0)
