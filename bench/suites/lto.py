"""Examples in several source files, with and without link-time optimisation."""

import re
from pathlib import Path

from support.examples import EXAMPLES
from support.programs import files_of

from bench.harness import ROOT, UNMARKED, Entry, Harness, Race, execute, sample
from bench.machine import NATIVE
from bench.tables import table

LIBRARIES: list[str] = []

NAMES = ["x25519", "p256", "bls12_381", "csidh512", "mldsa44"]
SEPARATE = "Separate files"
HELPER = re.compile(r"^static (\w+ (?:add|sub|neg|mul|sqr)\(.*?\)) (\{.*\})$", re.MULTILINE)


def layouts(harness: Harness, name: str) -> tuple[Path, list[Path]]:
    """The example as one file, and as several. One that is a file has its helpers moved out."""
    example = ROOT / "examples" / name
    if example.is_dir():
        whole, parts = harness.scratch / f"{name}.c", files_of(example)
        whole.write_text("".join(f'#include "{part}"\n' for part in parts))
        return whole, parts
    whole = example.with_suffix(".c")
    text = execute([harness.clang, "-std=c23", UNMARKED, "-E", "-P", whole])
    end = list(HELPER.finditer(text))[-1].end()
    main, field = (harness.scratch / f"{name}-{part}.c" for part in ("main", "field"))
    main.write_text(HELPER.sub(r"\1;", text))
    field.write_text(HELPER.sub(r"\1 \2", text[:end]).replace("const size_t", "static size_t"))
    return whole, [main, field]


def race(harness: Harness, name: str) -> Race:
    case, (whole, (main, *others)) = sample(EXAMPLES[name]), layouts(harness, name)
    flags = [*NATIVE, UNMARKED, "-fuse-ld=lld"]
    split = [*flags, *map(str, others)]
    entries = {SEPARATE: Entry(main, case, split), "One file": Entry(whole, case, flags)}
    for mode in ("full", "thin"):
        lto = [*split, f"-flto={mode}"]
        entries[f"{mode.title()} LTO"] = Entry(main, case, lto)
        linker = f"-Wl,--load-pass-plugin={harness.plugin}"
        entries[f"{mode.title()}, plugin in lld"] = Entry(main, case, [*lto, linker])
    return entries


def report(harness: Harness, _folder: Path) -> list[str]:
    results = harness.races("lto", {name: race(harness, name) for name in NAMES})
    _, *labels = results[NAMES[0]]
    rows: list[list[str | float]] = [
        [f"`{name}`", *(times[label] / times[SEPARATE] for label in labels)]
        for name, times in results.items()
    ]
    return [
        f"Time relative to separate files without LTO, with `{' '.join(NATIVE)}`.",
        table(["Program", *labels], rows),
    ]
