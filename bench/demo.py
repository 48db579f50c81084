"""X25519 with and without the plugin, beside libsodium."""

from support.examples import EXAMPLES

from bench.harness import ROOT, Entry, argument_parser, open_harness, sample
from bench.libraries import PEERS
from bench.machine import NATIVE, cpu_and_compiler, library_version
from bench.tables import table


def main() -> None:
    options = argument_parser().parse_args()
    source, case = ROOT / "examples/x25519.c", sample(EXAMPLES["x25519"])
    race = {
        "Clang alone": Entry(source, case, NATIVE, plugin=False),
        "Clang with ModFold": Entry(source, case, NATIVE),
        "libsodium": PEERS["x25519"].entry(case),
    }
    print(f"\nCompiling examples/x25519.c with -O2 {' '.join(NATIVE)}", flush=True)
    with open_harness(options) as harness:
        times = harness.race(race)

    print(f"All three give the reference result, {case.expected.hex()}\n")
    rows: list[list[str | float]] = [
        [label, time / 1000, time / times["libsodium"]] for label, time in times.items()
    ]
    print(table(["X25519", "Time (µs)", "÷ libsodium"], rows))
    print(f"\n{cpu_and_compiler(options.clang)}, {library_version('libsodium')}")


if __name__ == "__main__":
    main()
