"""Compile time against the length of a function and the width of its operands."""

import time
from pathlib import Path
from random import Random

from bench.harness import Harness, execute
from bench.machine import PORTABLE
from bench.tables import table

LIBRARIES: list[str] = []

VARIABLES = 8
FIELD = """
typedef unsigned _BitInt(255) fe;
typedef unsigned _BitInt(512) wide;
static constexpr fe P = ((wide)1 << 255) - 19;
static fe add(fe a, fe b) { return ((wide)a + b) % P; }
static fe sub(fe a, fe b) { return ((wide)a + P - b) % P; }
static fe mul(fe a, fe b) { return (wide)a * b % P; }
"""


def straight_line(operations: int) -> str:
    rng = Random(0)
    lines = [f"fe v{i} = x[{i}] % P;" for i in range(VARIABLES)]
    for step in range(operations):
        target, other = step % VARIABLES, (step + rng.randrange(1, VARIABLES)) % VARIABLES
        lines.append(f"v{target} = {rng.choice(['add', 'sub', 'mul'])}(v{target}, v{other});")
    lines += [f"x[{i}] = v{i};" for i in range(VARIABLES)]
    return FIELD + "void f(fe *x) {\n" + "\n".join(lines) + "\n}\n"


def product(bits: int) -> str:
    return (
        f"typedef unsigned _BitInt({bits}) num;\n"
        f"num f(num a, num b, num m) {{ return (unsigned _BitInt({2 * bits}))a * b % m; }}\n"
    )


def seconds(harness: Harness, text: str) -> float:
    source = harness.scratch / "compile-time.c"
    source.write_text(text)
    flags = ["-std=c23", "-O2", *PORTABLE, f"-fpass-plugin={harness.plugin}"]
    start = time.perf_counter()
    execute([harness.clang, *flags, "-c", source, "-o", source.with_suffix(".o")])
    return time.perf_counter() - start


def report(harness: Harness, _folder: Path) -> list[str]:
    programs = {f"{count:,} field operations": straight_line(count) for count in (1000, 10000)}
    for bits in (2048, 8192, 16384):
        programs[f"`a * b % m` on {bits:,} bits"] = product(bits)
    rows: list[list[str | float]] = [
        [name, min(seconds(harness, text) for _ in range(2))] for name, text in programs.items()
    ]
    return [
        "Clang's whole time for one function. The field is that of 2^255 - 19.",
        table(["Function", "Seconds"], rows),
    ]
