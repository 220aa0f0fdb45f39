"""What every yes-or-no question offers to the checkers."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, fields
from fractions import Fraction
from typing import Any, ClassVar

from verify.kernel.errors import Rejected
from verify.kernel.reduction.rup import Clause

MAX_ENCODING = 2_000_000

# The choices that a candidate witness makes.
Chosen = Collection[int]


@dataclass(frozen=True)
class Question(ABC):
    """Is there a witness? A candidate is a set of the Boolean choices numbered from 1 to `choices`."""

    kind: ClassVar[str]
    answer_name: ClassVar[str]

    @property
    @abstractmethod
    def choices(self) -> int: ...

    @property
    @abstractmethod
    def size(self) -> int:
        """The length of the question, with a number counted by its bits."""

    @property
    @abstractmethod
    def sought(self) -> str:
        """What a witness is, in words."""

    @abstractmethod
    def fault(self, chosen: Chosen) -> str | None:
        """Why the candidate is no witness, judged from the definition and not from the clauses."""

    @abstractmethod
    def clauses(self) -> list[Clause]:
        """Clauses that each witness satisfies, given suitable values for the variables above `choices`.

        For a policy this holds once it has an action even at the points that it never reaches.
        """

    def cut(self, reason: Any) -> Clause:
        """A further clause that each witness satisfies, for a reason that is checked here."""
        raise Rejected("this question takes no cuts")

    def facts(self, witness: Chosen) -> dict[str, Any]:
        """The witness in the question's own terms."""
        return {}

    def excluding(self, witness: Chosen) -> Clause:
        """The clause that every other candidate satisfies."""
        return [-choice if choice in witness else choice for choice in range(1, self.choices + 1)]

    @classmethod
    def field_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.init]

    def to_json(self) -> dict[str, Any]:
        return {"kind": self.kind, **{name: getattr(self, name) for name in self.field_names()}}

    def __reduce__(self) -> tuple[Any, ...]:
        # Only the fields travel, so the process that judges builds the clauses for itself.
        return type(self), tuple(getattr(self, name) for name in self.field_names())


def bits(number: Fraction | int) -> int:
    return (number.numerator.bit_length() + number.denominator.bit_length() - 1) or 1


def narrowed(number: Fraction | int) -> Fraction | int:
    """The same number, as an int where it is one: ints add and hash many times as fast."""
    return number.numerator if number.denominator == 1 else number


def at_most_one(literals: Clause, fresh: int) -> list[Clause]:
    """A ladder on the variables from `fresh` up: `fresh + k` says that one of the first k + 1 holds."""
    if len(literals) <= 4:
        return [[-first, -second] for k, first in enumerate(literals) for second in literals[:k]]
    clauses: list[Clause] = [[-literal, fresh + k] for k, literal in enumerate(literals)]
    for k, literal in enumerate(literals[1:]):
        clauses += [[-(fresh + k), fresh + k + 1], [-(fresh + k), -literal]]
    return clauses
