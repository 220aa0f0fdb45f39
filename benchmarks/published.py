"""Published lemmas, with no hints: python benchmarks/published.py [--only TEXT]

Each entry of published.json names its source. A model transcribed them in the source's form, and added a few
false variants, before any was run. Times are CPU seconds.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

import verify


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the lemmas whose id has this text")
    only = parser.parse_args().only
    lemmas = [x for x in json.loads(Path(__file__).with_suffix(".json").read_text()) if only in x["id"]]
    tally: Counter[tuple[bool, str]] = Counter()
    for lemma in lemmas:
        start = time.process_time()
        verdict = verify.prove(lemma["statement"], lemma["given"], let=lemma["let"]).verdict.value
        tally[lemma["true"], verdict] += 1
        print(f"{time.process_time() - start:5.1f} s  {lemma['id']}: {verdict}", flush=True)
    true = sum(lemma["true"] for lemma in lemmas)
    print(
        f"{tally[True, 'proved']} of {true} proved, {tally[False, 'refuted']} of {len(lemmas) - true} refuted"
    )
    print(f"{tally[True, 'refuted'] + tally[False, 'proved']} wrong")


if __name__ == "__main__":
    main()
