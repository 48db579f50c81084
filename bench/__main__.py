"""Runs the named suites, or all of them, and writes their reports."""

import sys
from pathlib import Path

from bench.harness import argument_parser, open_harness
from bench.machine import TIERS, cpu_and_compiler, library_version
from bench.suites import (
    ablation,
    compile_time,
    ed25519,
    examples,
    lto,
    marks,
    primitives,
    spellings,
    stages,
)

SUITES = {
    "stages": stages,
    "examples": examples,
    "primitives": primitives,
    "spellings": spellings,
    "ablation": ablation,
    "lto": lto,
    "ed25519": ed25519,
    "marks": marks,
    "compile-time": compile_time,
}


def main() -> None:
    parser = argument_parser()
    parser.add_argument("--output", type=Path, required=True, help="the folder for the reports")
    parser.add_argument("suites", nargs="*", help=", ".join(SUITES))
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite is named {', '.join(sorted(unknown))}")
    if "portable" not in TIERS:
        sys.exit("error: the benchmarks need an x86-64 CPU")

    options.output.mkdir(parents=True, exist_ok=True)
    with open_harness(options) as harness:
        for name in options.suites or SUITES:
            suite = SUITES[name]
            versions = map(library_version, [*suite.LIBRARIES, "Google Benchmark"])
            method = (
                f"Measured by `scripts/bench {name}` at `-O2`, as the best of interleaved rounds: "
                f"{', '.join([cpu_and_compiler(options.clang), *versions])}."
            )
            text = "\n\n".join([*suite.report(harness, options.output), method]) + "\n"
            (options.output / f"{name}.md").write_text(text, encoding="utf-8")
            print(f"\n{text}", flush=True)
    print(f"The reports are in {options.output}", file=sys.stderr)


if __name__ == "__main__":
    main()
