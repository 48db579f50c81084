"""Runs one build of each example on several processors, and compares it with Python."""

import subprocess
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from processors import ONE_OF_EACH
from support.examples import EXAMPLES
from support.program_checks import expect, main
from support.programs import files_of, standard

REPLAY = Path(__file__).with_name("replay.c")


def check(source, compiler, _):
    example, files, rng = EXAMPLES[source.stem], files_of(source), Random(1)
    inputs = [*example.edges(rng)[:8], example.sample(rng)]
    expected = b"".join(map(example.reference, inputs))
    with TemporaryDirectory(dir=".") as scratch:
        replay, program = Path(scratch, "replay.o"), Path(scratch, "program")
        subprocess.run([*compiler, "-fno-lto", "-c", REPLAY, "-o", replay], check=True)
        flags = [standard(files[0]), "-O2", "-static"]
        subprocess.run([*compiler, *flags, *files, replay, "-lstdc++", "-o", program], check=True)
        for emulator, tier in ONE_OF_EACH:
            result = subprocess.run(
                [*emulator, program], input=b"".join(inputs), capture_output=True, check=True
            )
            expect(result.stdout, expected + bytes([tier]), f"on {emulator or 'this processor'}")


if __name__ == "__main__":
    main(check)
