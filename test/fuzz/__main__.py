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
from support.toolchain import STRICT, Configuration, Toolchain, add_arguments

from fuzz.campaign import run_batch
from fuzz.machine import Machine

INCLUDE = Path(__file__).resolve().parents[2] / "include"
LINKABLE = [name for name in TARGETS if Machine(name).links]
UNDER_VALGRIND = ["portable", "adx", "avx2"]


def positive(text):
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def share(text):
    if not 0 <= float(text) <= 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return float(text)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python3 -m fuzz", description=__doc__)
    add_arguments(parser)

    def add(name, meaning, **settings):
        parser.add_argument(name, help=f"{meaning} (default: %(default)s)", **settings)

    kind = parser.add_mutually_exclusive_group().add_argument
    kind("--loops", help="generate loops over arrays, mostly of words", action="store_true")
    kind("--timing", help="generate choices on secrets, and look for leaks", action="store_true")
    kind("--marks", help="do the same with marked secrets of any width", action="store_true")
    add("--seed", "picks the programs", type=int, default=0)
    add("--count", "programs to generate", type=positive, default=1000)
    add("--batch", "programs in one compiler run", type=positive, default=50)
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
    add("--lto", "share of x86-64 batches with link-time optimisation", type=share, default=0.1)
    add("--variable-time", "share of batches with -modfold-variable-time", type=share, default=0.1)
    add("--option", "one more plugin option, as --option=-modfold-...", action="append", default=[])
    add("--failures", "where reproducers go", type=Path, default="build/fuzz-failures")
    add("--shrink", "seconds to spend on making each reproducer small", type=int, default=120)
    return parser.parse_args()


def batches(arguments):
    """Gives each pair of target and strategy its turn, and likewise each kind of LTO."""
    rng = Random(arguments.seed)
    has_secrets = arguments.timing or arguments.marks
    is_special = arguments.loops or has_secrets
    pairs = list(product(arguments.targets, ["auto"] if is_special else arguments.strategies))
    rng.shuffle(pairs)
    links = cycle([("thin", True), ("full", True), ("thin", False), ("full", False)])
    starts = range(0, arguments.count, arguments.batch)
    for start, (target, strategy) in zip(starts, cycle(pairs)):
        indices = range(start, min(start + arguments.batch, arguments.count))
        machine, level = Machine(target), rng.choice(arguments.levels)
        options = (STRICT, f"-modfold-strategy={strategy}", *arguments.option)
        if rng.random() < arguments.variable_time and machine.has_runtime and not has_secrets:
            options += ("-modfold-variable-time",)
        if arguments.loops and rng.random() < 0.3:
            options += ("-modfold-word-moduli=all",)
        uses_lto = rng.random() < arguments.lto and machine.is_x86_64
        lto, in_linker = next(links) if uses_lto else ("", False)
        timed = has_secrets and target in UNDER_VALGRIND
        flags = (f"-I{INCLUDE}", "-DMODFOLD_TELL_CHECKER") if arguments.marks else ()
        how = Configuration(
            target, level, options, flags, lto=lto, in_linker=in_linker, timed=timed
        )
        yield indices, strategy, how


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
