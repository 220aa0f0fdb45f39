"""Proofs of the library's lemmas that ship with the product, so that using one costs no search.

The kernel checks each on use. `python -m verify.symbolic.storing` writes them.
"""

import gzip
import json
from functools import cache
from pathlib import Path

from verify.kernel.certificate import Certificate

FOLDER, SUFFIX = Path(__file__).parent, ".json.gz"


def stored_ids() -> list[str]:
    return sorted(path.name.removesuffix(SUFFIX) for path in FOLDER.glob(f"*{SUFFIX}"))


@cache
def stored(id: str) -> Certificate:
    """The library's lemma with this id."""
    document = json.loads(gzip.decompress((FOLDER / f"{id}{SUFFIX}").read_bytes()))
    return Certificate("symbolic.theorem", document["problem"], document["evidence"])
