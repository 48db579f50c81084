"""Compiles programs of the form run(out, in), loads them and checks their results."""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from support.programs import SHARED_LIBRARY, files_of, standard

RANDOM_INPUTS = 8


class Failure(Exception):
    pass


def expect(actual, expected, what):
    if actual != expected:
        raise Failure(f"{what}\n  got      {actual.hex()}\n  expected {expected.hex()}")


def load(command):
    """Runs a compiler command so that it makes a shared library, and loads that."""
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        library = Path(scratch, "program.so").resolve()
        subprocess.run([*command, "-O2", *SHARED_LIBRARY, "-o", library], check=True)
        return ctypes.CDLL(library)


def call(library, data, size):
    # Filled with ones, so that a result of zero has to be written too.
    out = ctypes.create_string_buffer(b"\xff" * size, size)
    library.run(out, data)
    return out.raw


class Compiled:
    """A program that has been compiled with no wide division left in it."""

    def __init__(self, source, compiler):
        with tempfile.TemporaryDirectory(dir=".") as scratch:
            modules = {file: Path(scratch, f"{file.stem}.ll") for file in files_of(source)}
            for file, ir in modules.items():
                flags = [standard(file), "-O2", "-fPIC", "-S", "-emit-llvm"]
                subprocess.run([*compiler, *flags, file, "-o", ir], check=True)
            text = "".join(ir.read_text() for ir in modules.values())
            # With the passes off, the code that runs is the IR that was searched.
            self.library = load(
                [compiler[0], "-Xclang", "-disable-llvm-passes", *modules.values(), "-lstdc++"]
            )
        widths = re.findall(r"= [us](?:div|rem) (?:exact )?(?:<\d+ x )?i(\d+)", text)
        if wide := [width for width in widths if int(width) > 64]:
            raise Failure(f"{len(wide)} wide divisions are left")
        self.in_size, self.out_size = (
            ctypes.c_size_t.in_dll(self.library, name).value for name in ("in_size", "out_size")
        )

    def __call__(self, data):
        assert len(data) == self.in_size
        return call(self.library, data, self.out_size)

    def check(self, program):
        rng = Random(1)
        for data in program.edges(rng) + [program.sample(rng) for _ in range(RANDOM_INPUTS)]:
            expect(self(data), program.reference(data), f"input {data.hex()}")


def main(check):
    """Calls check(source, compiler, variant) for each source and variant on the command line."""
    parser = argparse.ArgumentParser()
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--variants", nargs="+", default=[""], help="moduli or widths")
    parser.add_argument("--compiler", nargs=argparse.REMAINDER, required=True)
    options = parser.parse_args()

    failed = []
    for source in options.sources:
        for variant in options.variants:
            name = f"{source.name} {variant}".strip()
            print(name, flush=True)  # Names the culprit if the program crashes.
            try:
                check(source, options.compiler, variant)
            except (Failure, subprocess.CalledProcessError) as failure:
                print(f"FAILED: {failure}", flush=True)
                failed.append(name)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")
