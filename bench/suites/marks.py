"""What marks on secrets cost, in run time and in compile time."""

import re
import subprocess
import time
from pathlib import Path

from support.examples import EXAMPLES

from bench.harness import COMMON_FLAGS, ROOT, UNMARKED, Entry, Harness, execute, sample
from bench.machine import NATIVE
from bench.tables import table

LIBRARIES: list[str] = []

NAMES = ["x25519", "ecdsa_p256", "rsa_crt", "mlkem768"]
WAYS = {"marked": NATIVE, "unmarked": (*NATIVE, UNMARKED)}
ROUNDS = 7


def command(harness: Harness, source: Path) -> list[str | Path]:
    plugin, output = f"-fplugin={harness.plugin}", harness.scratch / "marks.o"
    return [harness.clang, "-std=c23", *COMMON_FLAGS, plugin, "-c", source, "-o", output]


def compile_ratio(harness: Harness, source: Path) -> float:
    seconds: dict[str, list[float]] = {way: [] for way in WAYS}
    for _ in range(ROUNDS):
        for way, flags in WAYS.items():
            start = time.perf_counter()
            execute([*command(harness, source), *flags])
            seconds[way].append(time.perf_counter() - start)
    return min(seconds["marked"]) / min(seconds["unmarked"])


def run_ratio(harness: Harness, source: Path) -> float:
    case = sample(EXAMPLES[source.stem])
    times = harness.race({way: Entry(source, case, flags) for way, flags in WAYS.items()})
    return times["marked"] / times["unmarked"]


def proof_of_copies(harness: Harness, copies: int) -> list[str | float]:
    """Times the proof of one function that holds this many copies of X25519."""
    calls = "".join(f"once(out + 32 * {i}, in + 64 * {i});\n" for i in range(copies))
    source = harness.scratch / "copies.c"
    source.write_text(
        f'#define run static once\n#include "x25519.c"\n#undef run\n'
        "[[gnu::flatten]] void run(uint8_t *out, MODFOLD_SECRET const uint8_t *in) {\n"
        f"{calls}}}\n"
    )
    timed = [*command(harness, source), *NATIVE, f"-I{ROOT}/examples", "-ftime-report"]
    seconds: list[float] = []
    for _ in range(ROUNDS):
        report = subprocess.run(timed, capture_output=True, text=True, check=True).stderr
        seconds += map(float, re.findall(r"([\d.]+) \([ \d.]+%\) +ModFold's timing proof", report))
    sizes = execute([harness.clang.with_name("llvm-size"), harness.scratch / "marks.o"])
    return [str(copies), int(sizes.splitlines()[1].split()[0]) / 1000, 1000 * min(seconds)]


def report(harness: Harness, _folder: Path) -> list[str]:
    sources = {name: ROOT / f"examples/{name}.c" for name in NAMES}
    rows: list[list[str | float]] = [
        [f"`{name}`", run_ratio(harness, source), compile_ratio(harness, source)]
        for name, source in sources.items()
    ]
    return [
        f"Time with marks, relative to `{UNMARKED}`, with `{' '.join(NATIVE)}`.",
        table(["Example", "Running", "Compiling"], rows),
        "The proof's own time, for one function that holds copies of `x25519`.",
        table(
            ["Copies", "Code (kB)", "Proof (ms)"], [proof_of_copies(harness, n) for n in (1, 10)]
        ),
    ]
