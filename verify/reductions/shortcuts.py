"""Signs that a reduction solves its source by itself, which meets every duty and proves nothing."""

from collections.abc import Sequence

from verify.reductions.trial import Record

# On fewer instances, an honest reduction may show a sign by chance.
_ENOUGH = 10


def shortcut(records: Sequence[Record]) -> str | None:
    """What gives the reduction away, on a run in which every duty held."""
    noes = [one.case for one in records if "witness" not in one.evidence["source"]]
    if all(case["target"] == noes[0]["target"] for case in noes):
        count = len({case["source"] for case in noes})
        if count >= _ENOUGH:
            return f"All {count:,} no instances become one and the same target"
    mapped = [one for one in records if one.case.get("forward")]
    # A list that is cut short may hold only target witnesses that rightly decode alike.
    several = [one for one in mapped if len(one.case["forward"]) > 1 and "complete" in one.evidence]
    for name in ("backward", "forward"):
        if all(image == one.case[name][0][1] for one in mapped for _, image in one.case[name]):
            count = len({one.case["source"] for one in several})
            if count >= _ENOUGH:
                return f"On each of {count:,} instances with several witnesses, {name} only ever returns one"
    return None
