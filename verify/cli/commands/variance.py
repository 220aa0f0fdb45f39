from pathlib import Path
from typing import Annotated, Any

import typer

from verify.cli import tables
from verify.cli.options import ActionsBy, Discount, Horizon, NormalizeRows, Start, number, path
from verify.cli.output import AsJson, SaveCertificate, SavePlot, finish
from verify.kernel.errors import InputError


@tables.with_options
def command(
    file: Annotated[
        Path, typer.Argument(help="An MDP as JSON or npz (P, R, and optionally discount and start), or DRN.")
    ],
    horizon: Horizon = None,
    mean: Annotated[str | None, number("Ask for a mean of at least this.", "L")] = None,
    variance: Annotated[
        str | None, number("Ask for a variance of at most this. Without it, find the least.", "V")
    ] = None,
    policies: Annotated[
        str | None, typer.Option(metavar="CLASS", help="markov (the default), reward-aware or history.")
    ] = None,
    randomized: Annotated[bool, typer.Option("--randomized", help="Let policies randomize.")] = False,
    frontier: Annotated[bool, typer.Option("--frontier", help="Find the whole trade-off.")] = False,
    policy: Annotated[Path | None, path("Give this policy's distribution, mean and variance.")] = None,
    start: Start = None,
    discount: Discount = None,
    reward: Annotated[
        str | None, typer.Option(metavar="NAME", help="The reward model of a DRN file.")
    ] = None,
    normalize: NormalizeRows = False,
    timeout: Annotated[
        str | None, number("CPU time to search before giving bounds (default 20).", "SECONDS")
    ] = None,
    actions_by: ActionsBy = None,
    table_options: tables.Options | None = None,
    as_json: AsJson = False,
    certificate: SaveCertificate = None,
    plot: SavePlot = None,
) -> None:
    """Trade mean against variance in a finite-horizon MDP, for a class of policies."""
    from verify.cli.destinations import check_outputs
    from verify.files import at_file
    from verify.variance import MeanVariance
    from verify.variance.policies import read_policy

    bounded = mean is not None or variance is not None
    if policy is not None and (bounded or frontier or randomized or (policies, timeout) != (None, None)):
        raise InputError(
            "--policy takes no --mean, --variance, --frontier, --policies, --randomized or --timeout"
        )
    if frontier and bounded:
        raise InputError(
            "--frontier covers every mean and variance, so it takes neither --mean nor --variance"
        )
    check_outputs([file, policy], certificate, plot)
    layouts = tables.table_layouts([policy], [], **table_options or {})
    model = MeanVariance.from_file(
        file, horizon, discount, normalize=normalize, actions_by=actions_by, reward=reward, start=start
    )
    options: dict[str, Any] = {"policies": (policies or "markov").lower(), "randomized": randomized}
    if timeout is not None:
        options["timeout"] = timeout
    if policy is not None:
        with at_file(policy):
            result = model.evaluate(read_policy(policy, model.model, layouts[policy]))
    elif frontier:
        result = model.frontier(**options)
    elif variance is not None:
        result = model.exists(mean, variance, **options)
    else:
        result = model.least_variance(mean, **options)
    finish(result.annotated(notes=tables.notes_of(layouts)), as_json, certificate, plot)
