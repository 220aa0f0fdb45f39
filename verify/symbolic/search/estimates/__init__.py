"""Proofs in the sup norm: bound the largest value of each difference by those of others, and solve."""
