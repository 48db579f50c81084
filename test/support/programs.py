"""Describes programs of the form run(out, in) by what they must compute."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import NamedTuple

# Without -Bsymbolic, a program's advance() would lose to the C library's.
SHARED_LIBRARY = ["-fPIC", "-shared", "-Wl,-Bsymbolic"]


class Program(NamedTuple):
    reference: Callable[[bytes], bytes]  # What run() must write for an input.
    edges: Callable[[Random], list[bytes]]  # Valid boundary inputs.
    sample: Callable[[Random], bytes]  # One valid random input.


def standard(source: Path) -> str:
    return "-std=c23" if source.suffix == ".c" else "-std=c++20"


def files_of(program: Path) -> list[Path]:
    """A program is one file, or a folder whose files are compiled apart."""
    return sorted(program.glob("*.c")) if program.is_dir() else [program]


def unpack(data: bytes, size: int, order="little") -> list[int]:
    return [int.from_bytes(data[i : i + size], order) for i in range(0, len(data), size)]


def pack(values, size: int, order="little") -> bytes:
    return b"".join(v.to_bytes(size, order) for v in values)


def boundary(p, size):
    """Values around 0, p and the limits of a `size`-byte encoding."""
    top, full = 256**size - 1, 2 ** p.bit_length()
    values = {0, 1, 2, p // 2, p - 2, p - 1, p, p + 1, 2 * p - 1, 2 * p}
    values |= {2**64 - 1, full // 2, full - 1, full, top}
    return sorted(v for v in values if v <= top)
