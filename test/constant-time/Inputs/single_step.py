"""Checks that a function runs the same instructions on the same addresses for every input.

Valgrind cannot run AVX-512, so this steps through the real code. It uses edge values, on which
carries differ, as well as random ones.

usage: single_step.py FUNCTION INPUT_SIZE RUNS COMPILER_COMMAND...
"""

import re
import struct
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from support.edges import edge_limbs

# In the order of ucontext_t's gregs.
REGISTERS = [f"r{n}" for n in [*range(8, 16), "di", "si", "bp", "bx", "dx", "ax", "cx", "sp"]]
PROGRAM_START = 0x400000


def address_registers(listing):
    """The registers on which the time of the instruction at each offset may depend."""
    table = {}
    for address, mnemonic, operands in re.findall(
        r"^\s*([0-9a-f]+):\s+(\S+)(.*)", listing, re.MULTILINE
    ):
        if mnemonic == "lea" or "nop" in mnemonic + operands:
            continue
        names = set(re.findall(r"%(\w+)", "".join(re.findall(r"\(.*?\)", operands)))) - {"rip"}
        if not names <= set(REGISTERS):
            sys.exit(f"cannot vouch for {mnemonic}{operands}")
        if re.fullmatch(r"i?div\w?", mnemonic):
            names = REGISTERS
        table[int(address, 16) - PROGRAM_START] = sum(1 << REGISTERS.index(name) for name in names)
    return b"".join(struct.pack("H", table.get(offset, 0)) for offset in range(max(table) + 1))


def inputs(size, runs):
    rng = Random(size)
    edges = [
        (edge_limbs(rng, 8 * size) % 256**size).to_bytes(size, "little") for _ in range(runs - 3)
    ]
    return b"".join([bytes(size), b"\xff" * size, rng.randbytes(size), *edges])


def main(function, size, runs, *command):
    with TemporaryDirectory() as folder:
        harness, program, table = (
            Path(folder) / name for name in ("harness.o", "program", "table")
        )
        source = Path(__file__).with_suffix(".c")
        subprocess.run(
            [command[0], "-std=c23", "-O1", f"-DSUBJECT={function}", "-c", source, "-o", harness],
            check=True,
        )
        subprocess.run([*command, harness, "-no-pie", "-Wl,-z,now", "-o", program], check=True)
        listing = subprocess.check_output(
            ["objdump", "-d", "--no-show-raw-insn", program], text=True
        )
        table.write_bytes(address_registers(listing))
        traces = subprocess.check_output(
            [program, table, size], input=inputs(int(size), int(runs))
        ).splitlines()
    if len(traces) != int(runs):
        return f"{function} ran {len(traces)} times, not {runs}"
    kind = "IFMA" if "vpmadd52" in listing else "scalar"
    steps = int(traces[0].split()[0])
    print(f"{function}: {len(set(traces))} distinct in {runs} traces of {kind} code, {steps} steps")
    return len(set(traces)) != 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
