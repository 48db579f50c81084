"""Counts the instructions that programs execute on RV64, AArch64 and ARMv7, under Unicorn."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from support import csidh
from support.emulation import trace
from support.examples import CSIDH_P, EXAMPLES
from support.programs import pack
from support.toolchain import Configuration, Failure, Toolchain

from bench.harness import BENCH, ROOT, UNMARKED, argument_parser, sample
from bench.tables import table

PROGRAMS = BENCH / "programs"
P: int = CSIDH_P
X, Y = pow(3, 1000, P), pow(5, 1000, P)

DESIGNS = {
    "RV64GC, full radix": "riscv64-full",
    "RV64GC, reduced radix": "riscv64-reduced",
    "`full`": "riscv64-mac-full",
    "`reduced`": "riscv64-mac-reduced",
}
ARM = {"ARMv7-A": "armv7", "Cortex-M4": "cortex-m4"}

# Pairs of an input and its expected output.
Rows = Sequence[tuple[bytes, bytes]]


@dataclass(frozen=True)
class Counter:
    toolchain: Toolchain
    folder: Path

    def count(
        self, source: Path, rows: Rows, target: str, *flags: str, level: str = "2"
    ) -> list[int]:
        print(f"{source.name} {target} -O{level}", *flags, file=sys.stderr)
        configuration = Configuration(target, level, flags=(UNMARKED, *flags))
        traces = trace(self.toolchain, configuration, source, rows, self.folder)
        return [call.instructions for call in traces]


def integer_product(counter: Counter, other: int, target: str) -> int:
    rows = [(pack([X, Y], 64), pack([X * (X, Y)[other]], 128))]
    return counter.count(PROGRAMS / "integer_product.c", rows, target, f"-DOTHER={other}")[0]


def montgomery_reduction(counter: Counter, target: str) -> int:
    """C has no way to ask for this step alone, so the program calls the plugin's kernel."""
    bits = 513 if target.endswith("reduced") else 512
    kernel = f"montgomery 1*x0/R mod {P:#x} rbits {bits} max {2**1022 - 1:#x} limit {P - 1:#x}"
    template = (PROGRAMS / "montgomery_reduction.ll").read_text()
    source = counter.folder / "montgomery_reduction.ll"
    source.write_text(template.replace("SPECIFICATION", kernel))
    rows = [(pack([X * Y], 128), pack([X * Y * pow(2, -bits, P) % P], 64))]
    return counter.count(source, rows, target)[0]


def chained(counter: Counter, name: str, operation: Callable[[int], int], target: str) -> int:
    """The cost of one more turn of the loop."""
    rows, x = [], X
    for length in range(1, 4):
        x = operation(x) % P
        rows.append((pack([X, Y], 64) + pack([length], 8), pack([x], 64)))
    counts = counter.count(PROGRAMS / "field_operation.c", rows, target, f"-DOPERATION={name}")
    return counts[2] - counts[1]


def design_table(title: str, rows: dict[str, list[float]]) -> str:
    return table([title, *DESIGNS], [[name, *row] for name, row in rows.items()])


def field(counter: Counter, stock: Counter) -> str:
    operations: dict[str, Callable[[str], int]] = {
        "Integer multiplication": partial(integer_product, counter, 1),
        "Integer squaring": partial(integer_product, counter, 0),
        "Montgomery reduction": partial(montgomery_reduction, counter),
        "Field addition": partial(chained, counter, "add", lambda x: x + Y),
        "Field subtraction": partial(chained, counter, "subtract", lambda x: x - Y),
        "Field multiplication": partial(chained, counter, "multiply", lambda x: x * Y),
        "Field squaring": partial(chained, counter, "square", lambda x: x * x),
    }
    rows: dict[str, list[float]] = {
        name: [count(target) for target in DESIGNS.values()] for name, count in operations.items()
    }
    return design_table("Instructions", rows)


def action(counter: Counter, stock: Counter) -> str:
    key = csidh.random_key(Random(1))
    rows = [(csidh.encode_curve(0) + csidh.encode_key(key), csidh.encode_curve(csidh.act(0, key)))]
    counts = [counter.count(PROGRAMS / "group_action.c", rows, t)[0] for t in DESIGNS.values()]
    return design_table(
        "Group action",
        {
            "Millions of instructions": [count / 1e6 for count in counts],
            "Times fewer": [counts[0] / count for count in counts],
        },
    )


def x25519(counter: Counter, stock: Counter) -> str:
    source, case = ROOT / "examples/x25519.c", sample(EXAMPLES["x25519"])
    rows: list[list[str | float]] = []
    for name, target in {"AArch64": "aarch64", **ARM, **DESIGNS}.items():
        (ours,) = counter.count(source, [case], target)
        (theirs,) = stock.count(source, [case], target)
        rows.append([name, theirs, ours, theirs / ours])
    return table(["X25519, instructions", "Stock Clang", "ModFold", "Times fewer"], rows)


def rsa95(counter: Counter, stock: Counter) -> str:
    p, q, public = 2**48 - 59, 2**47 - 115, 65537
    n, private = p * q, pow(public, -1, (p - 1) * (q - 1))
    message = X % n
    secret = pow(message, public, n)
    cases = [
        (pack([message, public, n], 16), pack([secret], 16)),
        (pack([secret, private, n], 16), pack([message], 16)),
    ]
    plain, bit_serial = PROGRAMS / "rsa95.c", BENCH / "peers/bit_serial_rsa95.c"
    rows: list[list[str | float]] = []
    for name, target in ARM.items():
        for level in "013":
            columns = [
                compiler.count(source, cases, target, level=level)
                for compiler, source in [(stock, plain), (stock, bit_serial), (counter, plain)]
            ]
            for task, *counts in zip(["encrypt", "decrypt"], *columns, strict=True):
                rows.append([f"{name}, `-O{level}`, {task}", *counts, counts[1] / counts[2]])
    header = [
        "RSA-95, instructions",
        "Stock Clang",
        "Bit-serial",
        "ModFold",
        "Bit-serial / ModFold",
    ]
    return table(header, rows)


TABLES = {"field": field, "action": action, "x25519": x25519, "rsa95": rsa95}


def main() -> None:
    parser = argument_parser()
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no table is named {', '.join(sorted(unknown))}")
    with TemporaryDirectory() as folder:
        counter = Counter(Toolchain(options), Path(folder))
        stock = Counter(
            Toolchain(argparse.Namespace(clang=options.clang, plugin=None)), Path(folder)
        )
        try:
            for name in options.tables or TABLES:
                print(f"\n{TABLES[name](counter, stock)}\n", flush=True)
        except Failure as failure:
            sys.exit(f"error: {failure}")


if __name__ == "__main__":
    main()
