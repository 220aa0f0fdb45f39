"""The options that the commands on models and solvers' answers share."""

from typing import Annotated

import typer
from typer.models import OptionInfo


def number(meaning: str, metavar: str = "NUMBER") -> OptionInfo:
    return typer.Option(metavar=metavar, help=meaning)


def path(meaning: str) -> OptionInfo:
    return typer.Option(metavar="FILE", help=meaning)


# Numbers arrive as text, so that they are read exactly.
Rtol = Annotated[str | None, number("Relative tolerance: 1e-6, or 1e-5 for float32.")]
Discount = Annotated[str | None, number("Override the file's discount.")]
Horizon = Annotated[str | None, number("End after this many steps.", "T")]
Start = Annotated[str | None, number("Start in this state, by its name or number.", "STATE")]
NormalizeRows = Annotated[bool, typer.Option("--normalize", help="Rescale each row of P to sum to 1.")]
ActionsBy = Annotated[
    str | None, typer.Option(metavar="name|position", help="What a number in a policy stands for.")
]
