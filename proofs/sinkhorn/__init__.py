"""Entropic transport: entropy bounds, the Sinkhorn distances, the scaling form and the iteration."""
