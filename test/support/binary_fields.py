"""Reference results and test inputs for the examples over binary fields.

An integer stands for a polynomial over GF(2): bit i is the coefficient of t^i.
"""

from support.programs import Program, pack, unpack


def product(a, b, f):
    """a * b modulo f. With three hexadecimal digits to a bit, an integer product never carries."""
    x, y = (int("00".join(f"{v:b}"), 16) for v in (a, b))
    digits = f"{x * y:x}"[::-3]
    r = sum((int(digit, 16) & 1) << i for i, digit in enumerate(digits))
    while r.bit_length() >= f.bit_length():
        r ^= f << r.bit_length() - f.bit_length()
    return r


def inverse(a, f):
    """By Euclid's algorithm."""
    u, v, g, h = a, f, 1, 0
    while u > 1:
        shift = u.bit_length() - v.bit_length()
        if shift < 0:
            u, v, g, h, shift = v, u, h, g, -shift
        u, g = u ^ v << shift, g ^ h << shift
    return g


# GHASH

GHASH_BLOCKS = 256


def ghash(data):
    def reflect(x):
        return int(f"{x:0128b}"[::-1], 2)

    h, *blocks = map(reflect, [*unpack(data, 16, "big"), 128 * GHASH_BLOCKS << 64])
    y = 0
    for block in blocks:
        y = product(y ^ block, h, 2**128 + 0x87)
    return pack([reflect(y)], 16, "big")


def ghash_edges(rng):
    # Bits are reflected, so these are 0, t^127, t^63, 1 and the sum of all powers.
    values = (0, 1, 2**64, 2**127, 2**128 - 1)
    cases = [[v] * (1 + GHASH_BLOCKS) for v in values]
    cases += [[h, *rng.choices(values, k=GHASH_BLOCKS)] for h in values]
    return [pack(case, 16, "big") for case in cases]


# NIST B-233

B233_F = 2**233 + 2**74 + 1
B233_ORDER = 0x1000000000000000000000000000013E974E72F8A6922031D2603CFE0D7
B233_BASE = (
    0x0FAC9DFCBAC8313BB2139F1BB755FEF65BC391F8B36F8F8EB7371FD558B,
    0x1006A08A41903350678E58528BEBF8A0BEFF867A7CA36716F7E01F81052,
)


def b233_multiply(k, point):
    """k * point by the affine group law; None is infinity."""
    f = B233_F

    def add(s, t):
        if s is None or t is None:
            return s or t
        (x1, y1), (x2, y2) = s, t
        if x1 != x2:
            slope = product(y1 ^ y2, inverse(x1 ^ x2, f), f)
        elif y2 == x1 ^ y1:
            return None
        else:
            slope = x1 ^ product(y1, inverse(x1, f), f)
        x3 = product(slope, slope, f) ^ slope ^ x1 ^ x2 ^ 1
        return x3, product(slope, x1 ^ x3, f) ^ x3 ^ y1

    result = None
    for bit in f"{k:b}":
        result = add(result, result)
        if bit == "1":
            result = add(result, point)
    return result


def b233(data):
    k, x, y = unpack(data, 30, "big")
    x, _ = b233_multiply(k, (x, y)) or (0, 0)
    return pack([x], 30, "big")


def b233_edges(_):
    scalars = (0, 1, 2, B233_ORDER - 1, B233_ORDER, B233_ORDER + 1, 2**240 - 1)
    return [pack((k, *B233_BASE), 30, "big") for k in scalars]


def b233_sample(rng):
    point = b233_multiply(rng.getrandbits(16) + 1, B233_BASE)
    return pack((rng.randrange(B233_ORDER), *point), 30, "big")


BINARY_FIELDS = {
    "ghash": Program(ghash, ghash_edges, lambda rng: rng.randbytes(16 + 16 * GHASH_BLOCKS)),
    "b233": Program(b233, b233_edges, b233_sample),
}
