"""Running claims."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeVar

from verify.claims.declare import Claim
from verify.claims.find import catalog, describe_failure, in_catalog
from verify.claims.scripts import surroundings
from verify.progress import progress
from verify.results import Result, unknown
from verify.workers import cores, mapped

T = TypeVar("T")

_SLOW_TOPICS = ("reductions", "sinkhorn", "variance")  # These start first, so that the cores finish together.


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
    return spread(_summarized, claims, "Checking claims")


def spread(function: Callable[[Claim], T], claims: Sequence[Claim], task: str) -> list[T]:
    """The function's value for each claim. The catalog's topics are shared among the cores.

    A user's script runs here, since a worker would have to run its top level again.
    """
    topics = [list(ids) for _, ids in groupby((c.id for c in claims if in_catalog(c)), key=_topic)]
    topics.sort(key=lambda ids: _topic(ids[0]) not in _SLOW_TOPICS)
    values: dict[str, T] = {}
    with progress(task) as report:
        batches = chain(
            mapped(partial(_for_topic, function), topics, cores()),
            ({claim.id: function(claim)} for claim in claims if not in_catalog(claim)),
        )
        for batch in batches:
            values |= batch
            report(f"{len(values)} of {len(claims)}")
    return [values[claim.id] for claim in claims]


def _topic(id: str) -> str:
    return id.partition(".")[0]


def _for_topic(function: Callable[[Claim], T], ids: Sequence[str]) -> dict[str, T]:
    """The claims of a topic share a process, since they use each other as lemmas."""
    claims = {claim.id: claim for claim in catalog([_topic(ids[0])])}
    return {id: function(claims[id]) for id in ids}


def _summarized(claim: Claim) -> Summary:
    result = (outcome := run_one(claim)).result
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
