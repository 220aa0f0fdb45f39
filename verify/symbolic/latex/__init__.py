"""Statements and proofs as LaTeX, for documents that load amsmath and amssymb."""
