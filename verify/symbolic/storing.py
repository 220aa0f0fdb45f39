"""`python -m verify.symbolic.storing [ID ...]` proves lemmas of the library, and stores their proofs.

With no id, it renews all that are stored.
"""

import gzip
import json
import sys

from verify.kernel.errors import InputError
from verify.symbolic.lemmas import library
from verify.theorems import FOLDER, SUFFIX, stored_ids


def store(id: str) -> None:
    result = library()[id]()
    if result.certificate is None or result.verdict != "proved":
        raise InputError(f"{id} is not proved: {result}")
    document = result.certificate.document()
    spelled = json.dumps({name: document[name] for name in ("problem", "evidence")}, separators=(",", ":"))
    (FOLDER / f"{id}{SUFFIX}").write_bytes(gzip.compress(spelled.encode(), mtime=0))


if __name__ == "__main__":
    for each in sys.argv[1:] or stored_ids():
        store(each)
