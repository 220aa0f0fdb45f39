"""The parts of a question that a criterion must declare, since the kernel cannot see one that it ignores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from verify.kernel.errors import InputError
from verify.mdp.options import Problem

if TYPE_CHECKING:
    from verify.mdp.criteria import Criterion

# The time limit changes no value, and only goes into a note.
_COMMON = ("model", "discount", "time_limit")
_RENAMED = {"policy": "under", "starts": "from_start"}
_WORDS = {
    "discounted": "a discount below 1",
    "undiscounted": "a discount of 1",
    "under": "the values of a given policy",
    "policy": "a policy to judge",
    "q_values": "q-values",
    "exact": "exact values",
}


def require_taken(criterion: "Criterion", problem: Problem, *asked: str) -> None:
    """Refuse any part of the problem, or of what is `asked` about it, that the criterion does not take."""
    for part in (*asked, *_parts(problem)):
        if part not in criterion.takes:
            raise InputError(f"{criterion} and {_WORDS.get(part, part)} do not go together")


def _parts(problem: Problem) -> Iterator[str]:
    """Each field that is set counts, so one that is added later is refused too."""
    for name, field in problem.items():
        if name not in _COMMON and field is not None and field is not False:
            yield _RENAMED.get(name, name)
    yield "undiscounted" if problem["discount"] == 1 else "discounted"
