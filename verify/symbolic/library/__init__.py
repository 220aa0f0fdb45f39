"""Standard facts, as lemmas that search applies by their shape. A proof may use only the lemmas before it."""

from importlib import import_module

for _topic in ("products", "limits", "series", "contractions", "matrices", "linear_programs"):
    import_module(f"{__name__}.{_topic}")
