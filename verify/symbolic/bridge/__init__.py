"""sympy in and out. Only `hypotheses` is imported for a statement that is all text."""
