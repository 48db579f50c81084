"""Examples with their field helpers moved to a second source file."""

import re
from pathlib import Path

from support.examples import EXAMPLES

from bench.harness import ROOT, UNMARKED, Entry, Harness, Race, execute, sample
from bench.machine import NATIVE
from bench.tables import table

LIBRARIES: list[str] = []

NAMES = ["x25519", "p256", "bls12_381", "csidh512"]
HELPER = re.compile(r"^static (\w+ (?:add|sub|neg|mul|sqr)\(.*?\)) (\{.*\})$", re.MULTILINE)


def race(harness: Harness, name: str) -> Race:
    source, case = ROOT / f"examples/{name}.c", sample(EXAMPLES[name])
    text = execute([harness.clang, "-std=c23", UNMARKED, "-E", "-P", source])
    end = list(HELPER.finditer(text))[-1].end()
    main, field = (harness.scratch / f"{name}-{part}.c" for part in ("main", "field"))
    main.write_text(HELPER.sub(r"\1;", text))
    field.write_text(HELPER.sub(r"\1 \2", text[:end]).replace("const size_t", "static size_t"))

    flags = [*NATIVE, UNMARKED, "-fuse-ld=lld"]
    entries = {"One file": Entry(source, case, flags)}
    for mode in ("full", "thin"):
        split = [*flags, f"-flto={mode}", str(field)]
        entries[f"{mode.title()} LTO"] = Entry(main, case, split)
        linker = f"-Wl,--load-pass-plugin={harness.plugin}"
        entries[f"{mode.title()}, plugin in lld"] = Entry(main, case, [*split, linker])
    return entries


def report(harness: Harness, _folder: Path) -> list[str]:
    results = harness.races("lto", {name: race(harness, name) for name in NAMES})
    _, *labels = results[NAMES[0]]
    rows: list[list[str | float]] = [
        [f"`{name}`", *(times[label] / times["One file"] for label in labels)]
        for name, times in results.items()
    ]
    return [
        "Time with the field helpers in a second source file, relative to one file, "
        f"with `{' '.join(NATIVE)}`.",
        table(["Program", *labels], rows),
    ]
