"""Runs mixtures.c on edge values against plain Python."""

import ctypes
import sys
import zlib
from pathlib import Path
from random import Random

from support.edges import edge_value
from support.program_checks import load

KOALA, GOLDILOCKS, PRIME50, CURVE = 2130706433, 2**64 - 2**32 + 1, 2**50 - 2**14 + 1, 2**255 - 19


def extended(x, bits, to):
    return (x - (x >> bits - 1 << bits)) % 2**to


def times(x, y):
    product = 0
    for i in range(128):
        product ^= x * (y >> i & 1)
        x = x << 1 ^ (x >> 127) * (2**128 + 0x87)
    return product


# name -> the bits of an element, a modulus, and the new r[i]
LOOPS = {
    "negative_words": (32, KOALA, lambda r, a: extended(a, 32, 128) * r % KOALA),
    "negative_longs": (64, GOLDILOCKS, lambda r, a: extended(a, 64, 128) * r % GOLDILOCKS),
    "negative_odd_length": (64, PRIME50, lambda r, a: extended(a, 64, 100) * r % PRIME50),
    "tenths": (64, PRIME50, lambda r, a: pow(r * a, 4, PRIME50) * a // 10 % 2**64),
    "whole_tenths": (128, PRIME50, lambda r, a: a // 10 ^ pow(r % 2**64, 8, PRIME50)),
    "two_kinds": (128, PRIME50, lambda r, a: times(r, a) ^ pow(a % 2**64, 4, PRIME50)),
    "checksums": (32, KOALA, lambda r, a: ~zlib.crc32(bytes([a % 256]), ~r % 2**32) % 2**32),
    "curve_products": (256, CURVE, lambda r, a: r * a % CURVE),
    "curve_squares": (256, CURVE, lambda _, a: (a * a + 486662) % CURVE),
    "long_choice": (1024, CURVE, lambda r, a: (r % 2**256) ** 2 % CURVE if a % 256 < 100 else a),
}


def check_short_checksum(library, message):
    for start in 0, 0x7FFF, 0x1234:
        out, c = ctypes.c_uint16(start), start
        library.short_checksum(ctypes.byref(out), message, ctypes.c_size_t(len(message)))
        for byte in message:
            c ^= byte << 7
            for _ in range(8):
                c = (c << 1 ^ 0x4599 * (c >> 14)) % 2**15
        assert out.value == c, start


def main():
    library = load([*sys.argv[1:], "-std=c23", Path(__file__).with_name("mixtures.c")])
    rng, count = Random(1), 203
    for name, (bits, p, reference) in LOOPS.items():
        r, a = ([edge_value(rng, bits, p) for _ in range(count)] for _ in range(2))
        packed = [b"".join(x.to_bytes(bits // 8, "little") for x in v) for v in (r, a)]
        out, given = map(ctypes.create_string_buffer, packed)
        getattr(library, name)(out, given, ctypes.c_size_t(count))
        expected = b"".join(x.to_bytes(bits // 8, "little") for x in map(reference, r, a))
        assert out.raw[:-1] == expected, name
    check_short_checksum(library, rng.randbytes(700))


if __name__ == "__main__":
    main()
