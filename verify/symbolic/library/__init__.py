"""Standard facts, as lemmas that search applies by their shape. A proof may use only the lemmas before it."""

from importlib import import_module

_TOPICS = (
    "signs",
    "products",
    "inequalities",
    "information",
    "bounds",
    "limits",
    "series",
    "iteration",
    "contractions",
    "matrices",
    "linear_programs",
    "positive_matrices",
    "definite",
    "integrals",
    "lp_certificates",
    "average_reward",
    "soft_values",
    "partial_transport",
    "entropic_transport",
)
for _topic in _TOPICS:
    import_module(f"{__name__}.{_topic}")
