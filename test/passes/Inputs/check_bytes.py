"""Runs byte loops in many spellings, and compares them with Python's integers."""

import argparse
import sys
from random import Random

from support.cases import Case
from support.targets import TARGETS
from support.toolchain import Configuration, Failure, Toolchain, add_arguments


def little(data):
    return int.from_bytes(data, "little")


def big(data):
    return int.from_bytes(data, "big")


def loops(size, n):
    """Each leaves its result in x. It may read b, y (the same bytes) and a length up to `size`."""
    up, down = f"for (int i = 0; i < {size}; i++)", f"for (int i = {size - 1}; i >= 0; i--)"
    short = f"for (unsigned i = 0; i < (length < {size} ? length : {size}); i++)"
    half = f"for (int i = 0; i < {size // 2}; i++)"
    read = f"{up} x |= (T)b[i] << 8 * i;"

    def stored(data, value):
        return (little(data) % 2**n if value is None else value).to_bytes(size, "little")

    def signed(data):
        value = little(data) % 2**n
        return (value - (value >> n - 1 << n)) % 256**size

    return {
        read: lambda b, _: little(b),
        f"{down} x += (T)b[i] << 8 * ({size - 1} - i);": lambda b, _: big(b),
        f"{up} x = x << 8 | b[i];": lambda b, _: big(b),
        f"x = 1; {down} x = x * 256 + b[i];": lambda b, _: 256**size + little(b),
        f"{up} x = x << 8 ^ (signed char)b[i];": lambda b, _: sign_extending(b),
        f"{up} {{ x = x << 8 | b[i]; b[{size - 1}] = i; }}": lambda b, _: big(
            b[:-1] + bytes([(size - 2) % 256])
        ),
        f"{short} x |= (T)b[i] << 8 * i;": lambda b, length: little(b[:length]),
        f"x = y; {up} x += (T)b[i] << 8 * i;": lambda b, _: 2 * little(b),
        f"x = y; {half} x = x << 8 ^ b[length % 2 + i];": lambda b, length: (
            little(b) << size // 2 * 8 ^ big(b[length % 2 :][: size // 2])
        ),
        f"{short} x = x << 8 | b[i];": lambda b, length: big(b[:length]),
        f"{up} b[{size - 1} - i] = y >> 8 * i; {read}": lambda b, _: big(stored(b, None)),
        f"{down} {{ b[i] = y; y >>= 8; }} {read}": lambda b, _: big(stored(b, None)),
        f"{down} b[i] = (S({n}))y >> 8 * ({size - 1} - i); {read}": lambda b, _: big(
            stored(b, signed(b))
        ),
        f"{half} {{ b[i] = ~y >> 8 * i; b[{size // 2} + i] = y >> 8 * i; }} {read}": lambda b, _: (
            little(
                bytes(255 - byte for byte in b[: size // 2]) + b[: size // 2] + b[size // 2 * 2 :]
            )
        ),
        f"{half} {{ b[i] = ~y >> 8 * i; b[3 + i] = y >> 8 * i; }} {read}": lambda b, _: little(
            bytes(255 - byte for byte in b[: size // 2])
            + b[size // 2 - 3 : size // 2]
            + b[size // 2 + 3 :]
        ),
        f"{short} b[i] = ~y >> 8 * i; {read}": lambda b, length: little(
            stored(b, ~little(b) % 2**n)[:length] + b[length:]
        ),
    }


def sign_extending(data):
    x = 0
    for byte in data:
        x = x << 8 ^ (byte - 256 * (byte >> 7))
    return x


def make_case(size, n, loop, oracle):
    source = f"""\
void $run($out *out, const $in *in) {{
  typedef U({n}) T;
  unsigned char *b = (unsigned char *)&out->scratch;
  unsigned length = in->length;
  for (int i = 0; i < {size}; i++)
    ((volatile unsigned char *)b)[i] = BYTE(in->data, i);
  T x = 0, y = in->data;
  {loop}
  out->x = x;
  *(volatile typeof(out->scratch) *)&out->scratch = 0;
}}
"""
    rng = Random(size)
    samples = [(rng.randbytes(size), length) for length in (0, 1, size - 1, size, size, size + 1)]
    rows = [
        ({"data": little(b), "length": k}, {"x": oracle(b, k) % 2**n, "scratch": 0})
        for b, k in samples
    ]
    return Case(
        f"{n} bits: {loop}",
        source,
        {"data": 8 * size, "length": 32},
        {"x": n, "scratch": 8 * size},
        rows,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--target", choices=TARGETS, default="portable")
    arguments = parser.parse_args()
    shapes = [(16, 128), (17, 130), (32, 255)]
    cases = [make_case(size, n, *loop) for size, n in shapes for loop in loops(size, n).items()]
    try:
        Toolchain(arguments).check(cases, Configuration(arguments.target))
    except Failure as failure:
        sys.exit(str(failure))


if __name__ == "__main__":
    main()
