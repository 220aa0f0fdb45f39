"""Mean and variance of the return in a finite-horizon MDP. docs/variance.md names the theorems used."""

from verify.kernel.variance import questions

CHECKERS = {
    "exists": questions.check_exists,
    "forced": questions.check_forced,
    "frontier": questions.check_frontier,
    "least": questions.check_least,
    "returns": questions.check_returns,
}
