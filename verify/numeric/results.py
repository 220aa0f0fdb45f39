"""Results whose facts are typed fields, in the user's terms."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from verify.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class TypedResult(Result):
    """A subject's reading of the arrays in a certificate. A field is None where it does not apply."""

    @classmethod
    def of(cls, result: Result, **facts: Any) -> Self:
        """The same verdict, with these fields."""
        return cls(result.basis, result.remarks, result.explanation, **facts)

    @property
    def facts(self) -> Mapping[str, Any]:
        own = (field.name for field in fields(self)[len(fields(Result)) :])
        return {name: fact for name in own if (fact := getattr(self, name)) is not None}
