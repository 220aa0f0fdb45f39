"""Running claims."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from verify.claims.declare import Claim
from verify.claims.find import describe_failure
from verify.claims.scripts import surroundings
from verify.progress import progress
from verify.results import Result, unknown
from verify.workers import cores, mapped


@dataclass(frozen=True)
class Outcome:
    claim: Claim
    result: Result
    seconds: float
    crashed: bool = False

    @property
    def as_expected(self) -> bool:
        return not self.crashed and self.result.verdict is self.claim.expected


class Summary(NamedTuple):
    """What is shown of an outcome, small enough to pass between processes. `surprise` is empty if none."""

    fields: dict[str, Any]
    surprise: str


def summarize(claims: Sequence[Claim]) -> list[Summary]:
    """Check claims on all cores. Those of one package or script share a process, and so their lemmas."""
    topics = [list(group) for _, group in groupby(claims, key=_topic)]
    summaries: list[Summary] = []
    with progress("Checking claims") as report:
        for batch in mapped(lambda group: [_summary(run_one(claim)) for claim in group], topics, cores()):
            summaries += batch
            report(f"{len(summaries)} of {len(claims)}")
    return summaries


def _topic(claim: Claim) -> str:
    return claim.module.rpartition(".")[0] or claim.module


def _summary(outcome: Outcome) -> Summary:
    claim, result = outcome.claim, outcome.result
    fields = result.to_json() | {"id": claim.id, "expected": str(claim.expected)}
    return Summary(fields, "" if outcome.as_expected else f"{claim.id} at {claim.place}\n{result!r}")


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
        with surroundings(claim.module):
            return Outcome(claim, claim(), time.perf_counter() - start)
    except (Exception, SystemExit) as error:
        reason = describe_failure(error, claim.check.__code__.co_filename)
        return Outcome(claim, unknown(f"The claim {claim.id}", reason), time.perf_counter() - start, True)
