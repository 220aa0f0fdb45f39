"""Generate problems for a solver, judge each answer exactly, and shrink a failure."""
