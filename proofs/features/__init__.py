"""Value-function approximation: grids, tiles and receptive fields, linear updates, and when TD converges."""
