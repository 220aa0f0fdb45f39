"""Standard facts, as lemmas that search applies by their shape. A proof may use only the lemmas before it."""

from importlib import import_module

from verify.symbolic.lemmas import shelved_ids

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
)
# What the subjects' certificates say. These are slow to read, and search has no use for them.
_CERTIFICATES = (
    "lp_certificates",
    "backups",
    "bellman_equations",
    "mdp_certificates",
    "average_reward",
    "soft_values",
    "partial_transport",
    "entropic_transport",
    "exact_transport",
    "entropic_plans",
    "approximation",
    "ranks",
    "return_steps",
    "return_variance",
    "sat_gadget",
    "stability",
    "instability",
)


def _shelved(topics: tuple[str, ...]) -> set[str]:
    before = shelved_ids()
    for topic in topics:
        import_module(f"{__name__}.{topic}")
    return shelved_ids() - before


_shelved(_TOPICS)
UNSEARCHED = _shelved(_CERTIFICATES)
