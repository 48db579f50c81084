"""CRCs of random polynomials, over messages that end at every place in a block."""

from random import Random

from support.cases import Case

BYTES = 1008
TYPES = {8: "unsigned char", 16: "unsigned short", 32: "unsigned", 64: "unsigned long long"}


def checksum(rng, bits, reflected):
    tail = rng.getrandbits(bits) | 1 << (bits - 1) * reflected
    absorb, step = (
        ("p[i]", f"c & 1 ? c >> 1 ^ {tail}u : c >> 1")
        if reflected
        else (f"($T)p[i] << {bits - 8}", f"c >> {bits - 1} ? c << 1 ^ {tail}u : c << 1")
    )
    source = f"""
typedef {TYPES[bits]} $T;
[[gnu::noinline]] $T $crc($T c, const unsigned char *p, unsigned long n) {{
  for (unsigned long i = 0; i < n; i++) {{
    c ^= {absorb};
    for (int k = 0; k < 8; k++) c = {step};
  }}
  return c;
}}
void $run($out *out, const $in *in) {{
  out->c = $crc(in->c, (const unsigned char *)&in->message + 1, in->n);
}}
"""

    def expected(c, message):
        for byte in message:
            c ^= byte << (0 if reflected else bits - 8)
            for _ in range(8):
                moved, out = (c >> 1, c & 1) if reflected else (2 * c % 2**bits, c >> bits - 1)
                c = moved ^ tail * out
        return c

    rows = []
    for n in [0, 1, 15, 16, 17, 127, 128, 129, 256, 513, BYTES - 1, *rng.sample(range(BYTES), 9)]:
        c, data = rng.getrandbits(bits), rng.choice([rng.randbytes(BYTES), b"\xff" * BYTES])
        given = {"c": c, "n": n, "message": int.from_bytes(data, "little")}
        rows.append((given, {"c": expected(c, data[1 : n + 1])}))
    inputs = {"c": bits, "n": 32, "message": 8 * BYTES}
    return Case(f"CRC-{bits} {tail:#x}", source, inputs, {"c": bits}, rows)


def checksums():
    """For little-endian targets."""
    rng = Random(0)
    return [checksum(rng, bits, reflected) for bits in TYPES for reflected in (False, True)]
