"""What a checker concludes. docs/trust.md says what each word promises."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


class Verdict(StrEnum):
    """How strongly a statement is established. Each member equals its lowercase name."""

    PROVED = "proved"
    CERTIFIED = "certified"
    CONDITIONAL = "conditional"
    TESTED = "tested"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


class Scope(StrEnum):
    """How much a statement covers, widest first."""

    ALL_SIZES = "all-sizes"
    FIXED_SIZE = "fixed-size"
    FAMILY = "family"
    INSTANCE = "instance"
    SAMPLE = "sample"


@dataclass(frozen=True)
class Conclusion:
    """`statement` is printed from what was checked, and `facts` holds the values that were established."""

    verdict: Verdict
    scope: Scope
    statement: str
    facts: Mapping[str, Any] = field(default_factory=dict)
    rests_on: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
