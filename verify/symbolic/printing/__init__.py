"""Proofs for people to read, told from their certificates.

Every formula and scope that is printed comes from what the kernel checked. A certificate's other fields only
choose among the checked steps, and name things.
"""
