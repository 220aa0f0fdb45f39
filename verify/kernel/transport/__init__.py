"""Optimal transport. docs/transport.md gives the fields of each certificate and the theorem behind it."""

from verify.kernel.transport.answers import check_value
from verify.kernel.transport.entropic import check_entropic, check_entropic_plan
from verify.kernel.transport.optimum import check_infeasible, check_optimum
from verify.kernel.transport.plans import check_bracket, check_plan

CHECKERS = {
    "optimum": check_optimum,
    "infeasible": check_infeasible,
    "plan": check_plan,
    "value": check_value,
    "bracket": check_bracket,
    "entropic": check_entropic,
    "entropic_plan": check_entropic_plan,
}
