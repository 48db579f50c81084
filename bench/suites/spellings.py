"""The spellings in test/spellings against the plain one."""

from collections.abc import Iterable
from pathlib import Path

from support.recurrence import FOLDER, recurrence

from bench.harness import Entry, Harness, Race, sample
from bench.machine import NATIVE
from bench.tables import table

LIBRARIES: list[str] = []

PLAIN = FOLDER / "plain.c"
# The spellings, and a special and a dense modulus that they can take.
GROUPS = [
    (sorted(FOLDER.glob("*.c*")), ["CURVE25519", "BN254"]),
    ([FOLDER.parent / "int128.c"], ["GOLDILOCKS", "DENSE64"]),
]


def race(sources: Iterable[Path], modulus: str) -> Race:
    flags = [*NATIVE, f"-DMODULUS={modulus}"]
    return {s.stem: Entry(s, sample(recurrence(s.stem, modulus)), flags) for s in sources}


def relative_table(harness: Harness, sources: list[Path], moduli: list[str]) -> str:
    results = harness.races("spellings", {m: race([PLAIN, *sources], m) for m in moduli}).values()
    rows: list[list[str | float]] = [["`plain` (µs)", *(t["plain"] / 1000 for t in results)]]
    for name in (source.stem for source in sources if source != PLAIN):
        rows.append([f"`{name}`", *(times[name] / times["plain"] for times in results)])
    return table(["Spelling", *moduli], rows)


def report(harness: Harness, _folder: Path) -> list[str]:
    return [
        f"Time relative to the plain spelling of one recurrence, with `{' '.join(NATIVE)}`. "
        "`constant_table`, `escaping_memory`, `several_moduli` and `zero_test` do a little more "
        "work, and the `runtime_` spellings hide the modulus from the compiler.",
        *(relative_table(harness, *group) for group in GROUPS),
    ]
