"""Compiles random programs with ModFold and compares their results with Python's."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, product
from pathlib import Path
from random import Random

from support.moduli import FAMILIES
from support.targets import TARGETS
from support.toolchain import Toolchain, add_arguments

from fuzz.campaign import run_batch

# The programs divide 64-bit values too, and these two have no library for that.
LINKABLE = [name for name in TARGETS if name not in ("cortex-m4", "riscv32")]


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python3 -m fuzz", description=__doc__)
    add_arguments(parser)

    def add(name, meaning, **settings):
        parser.add_argument(name, help=f"{meaning} (default: %(default)s)", **settings)

    add("--seed", "picks the programs", type=int, default=0)
    add("--count", "programs to generate", type=positive, default=1000)
    add("--batch", "programs in one compiler run", type=positive, default=25)
    add("--jobs", "batches to run at once", type=positive, default=1)
    add("--targets", "where to run", nargs="+", choices=LINKABLE, default=["portable", "adx"])
    add(
        "--levels",
        "values of -O; repeat one to favour it",
        nargs="+",
        choices=list("0123sz"),
        default=list("012223sz"),
    )
    strategies = ["auto"] * 3 + list(FAMILIES)
    add(
        "--strategies",
        "values of -modfold-strategy",
        nargs="+",
        choices=FAMILIES,
        default=strategies,
    )
    add("--option", "one more plugin option, as --option=-modfold-...", action="append", default=[])
    add("--failures", "where reproducers go", type=Path, default="build/fuzz-failures")
    add("--shrink", "seconds to spend on making each reproducer small", type=int, default=120)
    return parser.parse_args()


def batches(arguments):
    """Deals out configurations so that each pair of target and strategy gets its turn."""
    rng = Random(arguments.seed)
    pairs = list(product(arguments.targets, arguments.strategies))
    rng.shuffle(pairs)
    starts = range(0, arguments.count, arguments.batch)
    for start, (target, strategy) in zip(starts, cycle(pairs)):
        indices = range(start, min(start + arguments.batch, arguments.count))
        yield indices, (target, rng.choice(arguments.levels), strategy)


def main():
    arguments = parse_arguments()
    run = partial(run_batch, Toolchain(arguments), arguments)
    programs = failures = 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for count, reports in pool.map(run, batches(arguments)):
            programs += count
            for report in reports:
                failures += 1
                print(report, flush=True)
            if sys.stderr.isatty():
                print(f"{programs} of {arguments.count}", end="\r", file=sys.stderr)
    print(f"{programs} programs passed, {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
