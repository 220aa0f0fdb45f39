"""Finding points, and settling a statement at one. All of it proposes, and the kernel decides."""
