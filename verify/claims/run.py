"""Running claims."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from verify.claims.declare import Claim
from verify.claims.find import describe_failure
from verify.progress import progress
from verify.results import Result, unknown


@dataclass(frozen=True)
class Outcome:
    claim: Claim
    result: Result
    seconds: float
    crashed: bool = False

    @property
    def as_expected(self) -> bool:
        return not self.crashed and self.result.verdict is self.claim.expected

    def to_json(self) -> dict[str, Any]:
        return {"id": self.claim.id, "expected": str(self.claim.expected), **self.result.to_json()}


def run(claims: Sequence[Claim]) -> list[Outcome]:
    """Check each claim. One that raises costs only its own row."""
    outcomes = []
    with progress("Checking claims") as report:
        for done, claim in enumerate(claims):
            report(f"{done} of {len(claims)}, now {claim.id}")
            outcomes.append(run_one(claim))
    return outcomes


def run_one(claim: Claim) -> Outcome:
    start = time.perf_counter()
    try:
        return Outcome(claim, claim(), time.perf_counter() - start)
    except (Exception, SystemExit) as error:
        reason = describe_failure(error, claim.check.__code__.co_filename)
        return Outcome(claim, unknown(f"The claim {claim.id}", reason), time.perf_counter() - start, True)
