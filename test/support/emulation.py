"""Runs programs of the form run(out, in) on Unicorn, and reports what each call executed."""

import subprocess
from typing import NamedTuple

from support.targets import TARGETS
from support.toolchain import Failure, execute

TABLE = """\
void run(void);
const struct { void *run; unsigned in, out; } Cases[] = {{run, %d, %d}};
"""


class Trace(NamedTuple):
    instructions: int
    code: str  # A hash of the instructions' addresses.
    data: str  # A hash of the addresses that they read and wrote.


def trace(toolchain, configuration, source, rows, folder):
    """Returns a Trace for each pair of input and output in `rows`, or raises Failure.

    `source`, in C or IR, defines run(). Its buffers are aligned to 16 bytes.
    """
    target = TARGETS[configuration.target]
    in_size, out_size = map(len, rows[0])
    (folder / "table.c").write_text(TABLE % (in_size, out_size))
    (folder / "input").write_bytes(b"".join(bytes(2) + data for data, _ in rows))
    toolchain.compile(configuration, folder, source.resolve())
    toolchain.link(target, folder, "table.c")

    nm = [toolchain.clang.with_name("llvm-nm"), "--portability", "cases"]
    symbols = execute("link", nm, folder, stdout=subprocess.PIPE).stdout.decode().splitlines()
    (address,) = (line.split()[2] for line in symbols if line.startswith("run "))
    command = [*toolchain.unicorn(target, folder), "cases", address]
    with (folder / "input").open("rb") as stdin:
        result = execute("run", command, folder, timeout=None, stdin=stdin, stdout=subprocess.PIPE)

    lines = result.stderr.decode().splitlines()
    for index, (data, expected) in enumerate(rows):
        actual = result.stdout[index * out_size :][:out_size]
        if actual != expected:
            raise Failure("compare", f"{data.hex()} gave {actual.hex()}, not {expected.hex()}")
    assert len(lines) == len(rows), lines
    return [Trace(int(count), code, data) for count, code, data in map(str.split, lines)]
