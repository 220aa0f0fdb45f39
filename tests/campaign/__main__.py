"""The soundness campaign: `python -m tests.campaign --count N`, and with `--parsers` the fuzzers."""

import argparse
import json
import resource
import sys
import time
from collections import Counter
from pathlib import Path

from tests.campaign import certificates

MEMORY_BYTES = 3 * 2**30


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.campaign", description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="damaged inputs for each row")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", metavar="TEXT", help="only the rows whose names hold this")
    parser.add_argument("--parsers", action="store_true", help="fuzz the readers of files and statements")
    parser.add_argument("--save", type=Path, metavar="DIR", help="write each input that shows a fault here")
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    run, names = certificates.campaign, certificates.kernel_kinds()
    columns, total = ["tried", "accepted", "unjudged", "false", "crashed"], Counter()
    if options.parsers:
        from tests.campaign import parsers

        run, names, columns = parsers.fuzz, list(parsers.READERS), ["tried", "accepted", "crashed"]

    def show(name, cells):
        print(f"{name:24}", *(f"{cells[column]:>9}" for column in columns), flush=True)

    show("kind", {column: column for column in columns})
    for name in (name for name in names if options.only in name):
        tally = run(name, options.count, options.seed)
        total += tally.counts
        show(name, tally.counts)
        for number, (description, given) in enumerate(tally.faults[:20]):
            print(f"  {number}. {description!a}", file=sys.stderr)
            if options.save:
                options.save.mkdir(parents=True, exist_ok=True)
                (options.save / f"{name}-{number}.json").write_text(json.dumps(given))
    show("all", total)
    print(f"seed {options.seed}, {time.process_time():.0f} s of CPU")
    return int(total["false"] + total["crashed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
