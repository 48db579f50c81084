"""What each algebraic rewrite is worth, in time and in the misses of a small cache."""

import subprocess
from dataclasses import replace
from pathlib import Path
from random import Random

from support.examples import EXAMPLES
from support.programs import pack

from bench.harness import BENCH, ROOT, Case, Entry, Harness, execute, sample
from bench.machine import PORTABLE, TIERS
from bench.tables import table

LIBRARIES: list[str] = []

OPTIONS = ["share-reductions", "cse", "combine-terms", "exponentiation", "inversion", "schedule"]
PROGRAMS = ["x25519", "x448", "p256", "p521", "bls12_381", "csidh512"]
FLAGS = TIERS.get("ADX", PORTABLE)
# Size, ways and line length.
CACHE = "4096,4,32"


def square_root() -> Entry:
    p = 2**384 - 2**128 - 2**96 + 2**32 - 1
    x = Random(1).randrange(p)
    case = Case(pack([x], 48), pack([pow(x, (p + 1) // 4, p)], 48))
    return Entry(BENCH / "programs/square_root.c", case, FLAGS)


def without(option: str, entry: Entry) -> Entry:
    return replace(entry, flags=[*entry.flags, "-mllvm", f"-modfold-{option}=false"])


def cache_misses(harness: Harness, entry: Entry) -> list[int]:
    """Instruction and data misses of one call, with the program's start-up taken off."""
    library, data, _ = harness.build(0, entry)
    program, counts = harness.scratch / "repeat", harness.scratch / "counts"
    execute([harness.clang, "-std=c23", BENCH / "programs/repeat.c", library, "-o", program])

    def total(calls: int) -> list[int]:
        caches = [f"--I1={CACHE}", f"--D1={CACHE}", "--LL=8388608,16,64", "--cache-sim=yes"]
        command = ["valgrind", "--tool=cachegrind", *caches, f"--cachegrind-out-file={counts}"]
        command += [str(program), str(calls)]
        subprocess.run(command, input=data.read_bytes(), capture_output=True, check=True)
        lines = dict(line.partition(": ")[::2] for line in counts.read_text().splitlines())
        events = dict(zip(lines["events"].split(), map(int, lines["summary"].split()), strict=True))
        return [events["I1mr"], events["D1mr"] + events["D1mw"]]

    return [twice - once for twice, once in zip(total(2), total(1), strict=True)]


def report(harness: Harness, _folder: Path) -> list[str]:
    entries = {p: Entry(ROOT / f"examples/{p}.c", sample(EXAMPLES[p]), FLAGS) for p in PROGRAMS}
    entries["square_root"] = square_root()
    races = {
        name: {"default": entry} | {option: without(option, entry) for option in OPTIONS}
        for name, entry in entries.items()
    }
    results = harness.races("ablation", races).values()
    times: list[list[str | float]] = [["Default (µs)", *(t["default"] / 1000 for t in results)]]
    for option in OPTIONS:
        times.append([f"`-modfold-{option}=false`", *(t[option] / t["default"] for t in results)])

    misses: list[list[str | float]] = []
    for name in PROGRAMS:
        on, off = (cache_misses(harness, races[name][label]) for label in ("default", "schedule"))
        misses.append([f"`{name}`", off[0], on[0], off[1], on[1]])
    return [
        f"Time with one rewrite off, relative to the default, with `{' '.join(FLAGS)}`.",
        table(["Option", *(f"`{name}`" for name in entries)], times),
        f"Misses in one call under Cachegrind, with `--I1={CACHE} --D1={CACHE}`.",
        table(
            ["Example", "Code, in source order", "scheduled", "Data, in source order", "scheduled"],
            misses,
        ),
    ]
