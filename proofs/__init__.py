"""The catalog of claims: a package per topic, written with the public API alone."""
