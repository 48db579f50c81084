"""The table of McLoughlin's "Optimized Cryptography with LLVM Non-Standard Bitwidth Types"."""

from pathlib import Path

from support.examples import EXAMPLES

from bench.harness import ROOT, UNMARKED, Entry, Harness, sample
from bench.libraries import PEERS
from bench.machine import PORTABLE, TIERS
from bench.tables import table

LIBRARIES = ["libsodium"]

# The stages that leave wide integers to LLVM's own code generator, with their options.
UNLOWERED = {
    "Crandall, single step": ["incomplete=false", "max-folds=1"],
    "Crandall, multi step": ["incomplete=false"],
    "Incomplete reduction": ["across-phis=false"],
    "Incomplete over phi": [],
}
LOWERED = {"Portable lowering": "portable", "ADX lowering": "ADX"}

# McLoughlin's times in microseconds, on his machine.
PUBLISHED = {
    "Baseline": 4682.75,
    "Crandall, single step": 195.29,
    "Crandall, multi step": 194.95,
    "Incomplete reduction": 93.11,
    "Incomplete over phi": 58.46,
    "libsodium": 36.80,
}


def unlowered_flags(options: list[str]) -> list[str]:
    options = ["strategy=crandall", "lowering=none", *options]
    flags = [word for option in options for word in ("-mllvm", f"-modfold-{option}")]
    return [*PORTABLE, UNMARKED, *flags]


def report(harness: Harness, _folder: Path) -> list[str]:
    source, case = ROOT / "examples/x25519.c", sample(EXAMPLES["x25519"])
    race = {"Baseline": Entry(source, case, PORTABLE, plugin=False)}
    for stage, options in UNLOWERED.items():
        race[stage] = Entry(source, case, unlowered_flags(options))
    for stage, tier in LOWERED.items():
        if tier in TIERS:
            race[stage] = Entry(source, case, TIERS[tier])
    race["libsodium"] = PEERS["x25519"].entry(case)
    times = harness.races("stages", {"x25519": race})["x25519"]

    rows: list[list[str | float]] = [
        [
            stage,
            time / 1000,
            time / times["libsodium"],
            PUBLISHED[stage] / PUBLISHED["libsodium"] if stage in PUBLISHED else "",
        ]
        for stage, time in times.items()
    ]
    return [
        "One X25519 scalar multiplication, from the same source at each stage. All stages but "
        f"ADX are compiled with `{' '.join(PORTABLE)}`.",
        table(["Stage", "Time (µs)", "÷ libsodium", "McLoughlin's ÷ libsodium"], rows),
    ]
