from pathlib import Path
from typing import Annotated, Any

import typer

from verify.cli import tables
from verify.cli.options import ActionsBy, Discount, Horizon, NormalizeRows, Start, number, path
from verify.cli.output import AsJson, SaveCertificate, SavePlot, finish
from verify.kernel.errors import InputError

_Q_VALUES_SHOWN = 2_000  # state-action pairs up to which a solution lists its q-values


@tables.with_options
def command(
    file: Annotated[Path, typer.Argument(help="A model: JSON or npz with P, R and discount, or DRN.")],
    values: Annotated[Path | None, path("Judge these values.")] = None,
    q_values: Annotated[Path | None, path("Judge these q-values.")] = None,
    policy: Annotated[Path | None, path("Judge whether this policy is optimal.")] = None,
    under: Annotated[Path | None, path("Use this policy's values, not the optimal ones.")] = None,
    from_start: Annotated[
        bool, typer.Option("--from-start", help="Judge the policy at the start only.")
    ] = False,
    start: Start = None,
    discount: Discount = None,
    minimize: Annotated[bool, typer.Option("--minimize", help="Take the rewards as costs.")] = False,
    horizon: Horizon = None,
    reach: Annotated[
        str | None, typer.Option(metavar="LABELS", help="The probability of reaching these; use &, | and !.")
    ] = None,
    until: Annotated[str | None, typer.Option(metavar="LABELS", help="The reward until these.")] = None,
    average: Annotated[bool, typer.Option("--average", help="The long-run reward per step.")] = False,
    gain: Annotated[str | None, number("Judge this average, for every state.")] = None,
    temperature: Annotated[str | None, number("Soft values: pay this much for entropy.")] = None,
    reward: Annotated[str | None, typer.Option(metavar="NAME", help="A DRN file's reward model.")] = None,
    rtol: Annotated[str | None, number("Relative tolerance: 1e-6 to judge, 1e-9 for bounds.")] = None,
    atol: Annotated[str | None, number("Absolute tolerance: by default, rounding in each state.")] = None,
    exact: Annotated[
        bool | None, typer.Option("--exact/--bounds", help="Insist on rationals, or on bounds.")
    ] = None,
    normalize: NormalizeRows = False,
    actions_by: ActionsBy = None,
    table_options: tables.Options | None = None,
    as_json: AsJson = False,
    certificate: SaveCertificate = None,
    plot: SavePlot = None,
) -> None:
    """Solve an MDP with a certificate, or judge another solver's values, q-values or policy."""
    from verify.cli.destinations import check_outputs
    from verify.files import at_file
    from verify.mdp import MDP

    paths = {"values": values, "q_values": q_values, "policy": policy, "under": under}
    check_outputs([file, *paths.values()], certificate, plot)
    layouts = tables.table_layouts(paths.values(), [], **table_options or {})
    criterion: dict[str, Any] = {
        "minimize": minimize or None,
        "horizon": horizon,
        "reach": reach,
        "until": until,
    }
    criterion |= {"average": average or gain is not None or None, "temperature": temperature}
    criterion |= {"actions_by": actions_by, "start": start}
    mdp = MDP.load(file, discount, reward=reward, normalize=normalize, **criterion)
    answers = {
        name: mdp.read_answer(answer, "policy" if name == "under" else name, layouts[answer])
        for name, answer in paths.items()
        if answer
    }
    if gain is not None and answers.setdefault("values", gain) is not gain:
        raise InputError("give either --gain or --values")
    tolerance: dict[str, Any] = {} if rtol is None else {"rtol": rtol}
    judging = bool(answers.keys() - {"under"})
    if (exact is not None) if judging else (atol is not None):
        raise InputError("--exact and --bounds go with solving, and --atol with an answer to judge")
    if from_start and policy is None:
        raise InputError("--from-start goes with --policy")
    with at_file(file):
        if judging:
            result = mdp.check(**answers, from_start=from_start, atol=atol, **tolerance)
        else:
            with_q = mdp.has_q_values and mdp.discount < 1 and len(mdp.model.actions) <= _Q_VALUES_SHOWN
            options = {"exact": exact, "q_values": with_q, **tolerance}
            result = mdp.evaluate(answers["under"], **options) if answers else mdp.solve(**options)
    finish(result.annotated(notes=tables.notes_of(layouts)), as_json, certificate, plot)
