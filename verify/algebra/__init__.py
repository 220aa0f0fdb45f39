"""Exact linear algebra: elimination, and linear approximation as stored theorems at arrays."""
