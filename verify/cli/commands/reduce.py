import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from verify.cli.output import AsJson, SaveCertificate, SavePlot, finish, print_json
from verify.kernel.errors import InputError

if TYPE_CHECKING:
    from verify.reductions.reduction import Reduction


def _option(name: str, metavar: str, help: str) -> Any:
    return typer.Option(name, metavar=metavar, help=help, show_default=False)


def command(
    file: Annotated[
        Path | None, typer.Argument(help="One source instance: a DIMACS formula, or JSON for other problems.")
    ] = None,
    names: Annotated[
        list[str] | None,
        _option(
            "--reduction", "NAME", "A name from --list, or FILE.py:NAME. Repeat it to compose reductions."
        ),
    ] = None,
    random: Annotated[str | None, _option("--random", "N", "Check N random instances.")] = None,
    variables: Annotated[str | None, _option("--variables", "V", "Make them 3-SAT on V variables.")] = None,
    ratio: Annotated[str | None, _option("--ratio", "R", "Clauses per variable (default 4.26).")] = None,
    seed: Annotated[
        str | None, _option("--seed", "S", "The seed of the random instances (default 0).")
    ] = None,
    policies: Annotated[
        str | None, _option("--policies", "CLASS", "markov (the default), reward-aware or history.")
    ] = None,
    randomized: Annotated[bool, typer.Option("--randomized", help="Let the policies randomize.")] = False,
    timeout: Annotated[
        str, _option("--timeout", "SECONDS", "For one side of one instance (default 120).")
    ] = "120",
    workers: Annotated[
        int | None, _option("--workers", "N", "Processes to use (default: all cores).")
    ] = None,
    scheduler: Annotated[str | None, _option("--scheduler", "ADDRESS", "Run on this Dask scheduler.")] = None,
    listing: Annotated[bool, typer.Option("--list", help="List the reductions and exercises.")] = False,
    as_json: AsJson = False,
    certificate: SaveCertificate = None,
    plot: SavePlot = None,
) -> None:
    """Check a reduction, by default that of SAT to a zero-variance policy.

    With no FILE and no --random, it runs on the source problem's small, structured and random instances.
    """
    from verify.cli.destinations import check_outputs
    from verify.files import at_file
    from verify.kernel.numbers import integer
    from verify.reductions.library import split_name

    if listing:
        _list(as_json)
        return
    if file is not None and (random, seed, scheduler) != (None, None, None):
        raise InputError("FILE is one instance, so it does not go with --random, --seed or --scheduler")
    if (variables is not None and random is None) or (ratio is not None and variables is None):
        raise InputError("a sweep of formulas is --random N --variables V, with --ratio if you like")
    scripts = [Path(path) for path, _ in map(split_name, names or ()) if path]
    check_outputs([file, *scripts], certificate, plot, runs_scripts=bool(scripts))
    # What a user's maps print must not end up inside the JSON.
    with redirect_stdout(sys.stderr):
        reduction = _chosen(names or ["sat-to-zero-variance"], policies, randomized)
        effort: dict[str, Any] = {"timeout": timeout}
        if not names and getattr(reduction.target, "policies", None) != "markov":
            # The gadget's witness maps are made for Markov policies, so only the answers are compared.
            effort["witnesses"] = 0
        if file is not None:
            with at_file(file):
                result = reduction.check_one(_read(file, reduction), **effort)
        else:
            start = 0 if seed is None else integer(seed, "--seed")
            instances = None if random is None else _sampled(reduction, random, variables, ratio, start)
            result = reduction.check(instances, seed=start, workers=workers, scheduler=scheduler, **effort)
            if instances is not None:
                result = result.annotated(notes=[f"instances: {len(instances):,} random (seed {start})"])
    finish(result, as_json, certificate, plot)


def _chosen(names: list[str], policies: str | None, randomized: bool) -> "Reduction":
    from verify.reductions.library import find_reduction
    from verify.reductions.mdps import ZeroVariancePolicy

    reduction, *later = map(find_reduction, names)
    for step in later:
        reduction = reduction.then(step)
    if policies is None and not randomized:
        return reduction
    target = reduction.target
    if not isinstance(target, ZeroVariancePolicy):
        raise InputError(f"--policies and --randomized are for a zero-variance target, not {target.name}")
    sees = target.policies if policies is None else policies.lower()
    return replace(
        reduction, target=replace(target, policies=sees, randomized=randomized or target.randomized)
    )


def _read(file: Path, reduction: "Reduction") -> Any:
    from verify.files import read_json, suffix
    from verify.reductions import SAT, read_dimacs

    dimacs = SAT.includes(reduction.source) and suffix(file) != ".json"
    return read_dimacs(file) if dimacs else read_json(file)


def _sampled(
    reduction: "Reduction", count: str, variables: str | None, ratio: str | None, seed: int
) -> list[Any]:
    from verify.reductions import SAT, random_formulas
    from verify.reductions.checking import sample

    if variables is None:
        if instances := sample(reduction.source, count, seed):
            return instances
        raise InputError(f"{reduction.source.name} has no random instances")
    if not SAT.includes(reduction.source):
        raise InputError(f"--variables is for formulas, and this reduction starts at {reduction.source.name}")
    return random_formulas(count, variables, "4.26" if ratio is None else ratio, seed)


def _list(as_json: bool) -> None:
    from verify.reductions.exercises import EXERCISES
    from verify.reductions.library import REDUCTIONS

    ends = {name: (one.source.name, one.target.name) for name, one in {**REDUCTIONS, **EXERCISES}.items()}
    if as_json:
        print_json(
            {"reductions": [{"name": name, "source": s, "target": t} for name, (s, t) in ends.items()]}
        )
    else:
        print("\n".join(f"{name:<33}{source} to {target}" for name, (source, target) in ends.items()))
