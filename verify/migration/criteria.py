"""What a saved solution for the average reward, or of soft values, vouches for. Format 1 had neither."""

from dataclasses import replace
from typing import Any

import numpy as np

from verify.algebra.arrays import read_entries
from verify.algebra.instances import require_theorem
from verify.kernel.arrays import Numbers, indices
from verify.kernel.certificate import Certificate, Fields
from verify.kernel.errors import require
from verify.kernel.numbers import exact, integer, nearest_float
from verify.kernel.verdicts import Conclusion, Verdict
from verify.migration import Part


def reworded(part: Part) -> Conclusion:
    """The kernel's statement, with the facts under the names that a fresh solution gives them."""
    require(part.kind == "numeric.instance", "only a theorem at arrays has a subject")
    id = require_theorem(part.problem, ("average.optimum", "average.evaluation", "soft.residual"))
    own = part.reached or Certificate(part.kind, part.problem, part.evidence).conclusion
    is_whole = own.verdict is Verdict.CERTIFIED and "existence" not in part.evidence
    require(is_whole and not part.problem.get("terms"), "the model and its values are not given as numbers")
    at, subject = part.problem["at"], part.problem["subject"]
    shown = integer(subject["states"], "states", 1)  # The end of an episode is a last state, and not shown.
    require(int(at["S"]) - shown in (0, 1), "the subject has another number of states")
    facts = _soft(at, subject, shown) if id == "soft.residual" else _average(at, shown)
    if id == "average.optimum":
        facts["policy"] = _policy(at, subject)[:shown]
    return replace(own, facts=facts | {"exact": id != "soft.residual"})


def _soft(at: Fields, subject: Fields, shown: int) -> dict[str, Any]:
    """The theorem says nothing of a policy, or of q-values."""
    values, start = Numbers.read(at["u"], "u"), integer(subject["start"], "start")
    require(values.is_decimal and start < shown, "the values are not floats, or the start is no state")
    floats, error = values.floats[:shown], exact(at["error"])
    require(exact(nearest_float(error)) == error, "the error is not a float")
    return {"value": float(floats[start]), "values": floats, "error": float(error)}


def _average(at: Fields, shown: int) -> dict[str, Any]:
    gains, relative = (Numbers.read(at[name], name).fractions()[:shown] for name in ("g", "h"))
    return {"value": exact(at["value"]), "values": gains, "relative_values": relative}


def _policy(at: Fields, subject: Fields) -> list[int]:
    """A column of the arrays is the action of that number, unless the subject lists each state's actions."""
    places = sorted(place for place, share in read_entries(at["pi"], "pi").items() if share)
    require(len(places) == int(at["S"]), "the policy is not one action for each state")
    if "actions" not in subject:
        return [column for _, column in places]
    actions = indices(subject["actions"], "actions", 2**62, 2)
    fits = actions.shape == (len(places), int(at["A"])) and (np.diff(actions) >= 0).all()
    require(bool(fits), "the subject does not list each state's actions in order")
    repeats = [column and actions[s, column - 1] == actions[s, column] for s, column in places]
    require(not any(repeats), "the policy takes a column that only repeats an action")
    return [int(actions[place]) for place in places]
