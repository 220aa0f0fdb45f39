"""Store a proof of each lemma that lacks one, or with --all of every lemma."""

import sys

from verify import theorems
from verify.symbolic.lemmas import Lemma, library
from verify.symbolic.points import tails

LEMMAS = library() | {x.id: x for x in vars(tails).values() if isinstance(x, Lemma)}


def refresh(everything: bool) -> None:
    ids = {lemma.statement: id for id, lemma in LEMMAS.items()}
    for path in theorems.FOLDER.iterdir():
        if everything or path.name.removesuffix(theorems.SUFFIX) not in LEMMAS:
            path.unlink()
    for id, lemma in LEMMAS.items():
        if theorems.load(id, lemma.statement) is None:
            if (result := lemma.from_steps()).certificate is None:
                sys.exit(f"{id}: {result!r}")
            theorems.save(id, result.certificate, ids)
            print(f"Stored {id}")


if __name__ == "__main__":
    refresh("--all" in sys.argv)
