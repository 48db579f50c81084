"""Checks the emulator's custom instructions against their definitions, and its count."""

import argparse
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from support.emulation import trace
from support.integers import to_signed
from support.programs import pack
from support.toolchain import Configuration, Failure, Toolchain, add_arguments

WORDS = [0, 1, 2**57 - 1, 2**63, 2**64 - 1, 0x9E3779B97F4A7C15]
DEFINITIONS = {
    "full": lambda x, y, z: [x * y + z, x * y + z >> 64, (x + y >> 64) + z],
    "reduced": lambda x, y, z: [x * y % 2**57 + z, (x * y >> 57) + z, x + (to_signed(y, 64) >> 57)],
}


def execute(extension, target):
    rows = [
        (pack(words, 8), pack([r % 2**64 for r in DEFINITIONS[extension](*words)], 8))
        for words in product(WORDS, repeat=3)
    ]
    configuration = Configuration(target, flags=(f"-DFULL={int(extension == 'full')}",))
    return trace(toolchain, configuration, Path(__file__).with_name("instructions.c"), rows, folder)


def count(target, nops):
    source = folder / "nops.c"
    source.write_text(f'void run(void *o, void *i) {{ __asm__(".rept {nops}\\nnop\\n.endr"); }}')
    return trace(toolchain, Configuration(target), source, [(b"", b"")], folder)[0].instructions


parser = argparse.ArgumentParser(description=__doc__)
add_arguments(parser)
toolchain = Toolchain(parser.parse_args())
with TemporaryDirectory() as scratch:
    folder = Path(scratch)
    for extension in DEFINITIONS:
        execute(extension, f"riscv64-mac-{extension}")
    for target in "riscv64-full", "riscv64-mac-reduced":
        try:
            execute("full", target)
        except Failure as failure:
            assert failure.stage == "run", failure
        else:
            raise AssertionError(f"{target} executed maddlu")
    for target in "aarch64", "armv7", "cortex-m4", "riscv64-full":
        assert count(target, 3000) == 3001, target
