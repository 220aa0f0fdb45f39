"""The arguments that describe an MDP and its criterion."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, TypedDict

from verify.mdp.names import By
from verify.types import Array, Dense, Number

Problem = dict[str, Any]
Names = Sequence[Hashable] | Dense
Goal = str | Collection[Hashable] | Dense  # text, a list of states, or a mask
# By position, or as a mapping from states. None stands for an action that is not available.
Table = Array | Sequence[object] | Mapping[Any, object]

_CRITERION = (
    "minimize",
    "horizon",
    "terminal",
    "reach",
    "until",
    "average",
    "temperature",
    "labels",
    "actions_by",
)


class Options(TypedDict, total=False):
    """The keywords of `MDP`, for the functions that pass them on."""

    minimize: bool
    horizon: int | None
    terminal: Table | None
    reach: Goal | None
    until: Goal | None
    average: bool
    temperature: Number | None
    labels: Mapping[str, Goal] | None
    states: Names | None
    actions: Names | None
    available: Array | None
    start: Hashable | None
    normalize: bool
    actions_by: By


def split_options(options: Mapping[str, Any]) -> tuple[Problem, Problem]:
    """The options that give the criterion, and those that describe the model."""
    criterion = {name: x for name, x in options.items() if name in (*_CRITERION, "normalize")}
    return criterion, {name: x for name, x in options.items() if name not in _CRITERION}
