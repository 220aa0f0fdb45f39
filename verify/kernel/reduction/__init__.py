"""Decision problems, and reductions between them."""

from verify.kernel.reduction.answers import check_decision
from verify.kernel.reduction.duties import check_family

CHECKERS = {"decision": check_decision, "family": check_family}
