"""Reference results and test inputs for examples/, using only Python integers.

The algorithms differ from the C on purpose: affine group laws instead of
ladders and projective formulas, and pow() instead of exponentiation loops.
"""

import itertools
import math

from support.binary_fields import BINARY_FIELDS
from support.drafts import DRAFTS
from support.mlkem import MLKEM
from support.programs import Program, boundary, pack, unpack
from support.transforms import TRANSFORMS


def multiply(k, point, p, a2, a4, twist=1):
    """k * point on twist * y^2 = x^3 + a2 x^2 + a4 x + a6; None is infinity."""

    def add(s, t):
        if s is None or t is None:
            return s or t
        (x1, y1), (x2, y2) = s, t
        if x1 != x2:
            slope = (y2 - y1) * pow(x2 - x1, -1, p) % p
        elif (y1 + y2) % p == 0:
            return None
        else:
            slope = (3 * x1 * x1 + 2 * a2 * x1 + a4) * pow(2 * twist * y1, -1, p) % p
        x3 = (twist * slope * slope - a2 - x1 - x2) % p
        return x3, (slope * (x1 - x3) - y1) % p

    result = None
    for bit in bin(k)[2:]:
        result = add(result, result)
        if bit == "1":
            result = add(result, point)
    return result


def montgomery_x(k, x, a, p):
    """x(k * point), working on the twist that contains (x, 1)."""
    x %= p
    rhs = (x**3 + a * x * x + x) % p
    result = multiply(k, (x, 1 if rhs else 0), p, a, 1, rhs or 1)
    return result[0] if result else 0


# RFC 7748

P25519 = 2**255 - 19
P448 = 2**448 - 2**224 - 1


def x25519(data):
    k, u = unpack(data, 32, "little")
    k = k % 2**254 // 8 * 8 + 2**254
    return pack([montgomery_x(k, u % 2**255, 486662, P25519)], 32, "little")


def x448(data):
    k, u = unpack(data, 56, "little")
    k = k % 2**447 // 4 * 4 + 2**447
    return pack([montgomery_x(k, u, 156326, P448)], 56, "little")


def rfc7748_program(function, p, size, base):
    def edges(rng):
        cases = [(rng.getrandbits(8 * size), u) for u in boundary(p, size)]
        cases += [(k, u) for k in (0, 256**size - 1) for u in (base, 256**size - 1)]
        return [pack(case, size, "little") for case in cases]

    return Program(function, edges, lambda rng: rng.randbytes(2 * size))


# Poly1305


def poly1305(data):
    r, s, *blocks = unpack(data, 16, "little")
    r &= 0x0FFFFFFC0FFFFFFC0FFFFFFC0FFFFFFF
    total = sum((m + 2**128) * r ** (len(blocks) - i) for i, m in enumerate(blocks))
    return pack([(total % (2**130 - 5) + s) % 2**128], 16, "little")


def poly1305_edges(rng):
    top = 2**128 - 1
    cases = [[r, s] + [m] * 64 for r in (0, 1, 2, top) for s in (0, top) for m in (0, top)]
    # With r = 1 the tag is a plain sum: steer it to -3, ..., 6 modulo p.
    for target in range(-3, 7):
        share, rest = divmod((target - 64 * 2**128) % (2**130 - 5), 64)
        cases.append([1, 0] + [share] * 63 + [share + rest])
    return [pack(case, 16, "little") for case in cases]


# Short Weierstrass curves: name -> (p, a, b, group order)

CURVES = {
    "p256": (
        2**256 - 2**224 + 2**192 + 2**96 - 1,
        -3,
        0x5AC635D8AA3A93E7B3EBBD55769886BC651D06B0CC53B0F63BCE3C3E27D2604B,
        0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551,
    ),
    "secp256k1": (
        2**256 - 2**32 - 977,
        0,
        7,
        0xFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFFEBAAEDCE6AF48A03BBFD25E8CD0364141,
    ),
    "p384": (
        2**384 - 2**128 - 2**96 + 2**32 - 1,
        -3,
        0xB3312FA7E23EE7E4988E056BE3F82D19181D9C6EFE8141120314088F5013875AC656398D8A2ED19D2A85C8EDD3EC2AEF,
        2**384 - 2**192 + 0xC7634D81F4372DDF581A0DB248B0A77AECEC196ACCC52973,
    ),
    "p521": (
        2**521 - 1,
        -3,
        0x51953EB9618E1C9A1F929A21A0B68540EEA2DA725B99B315F3B8B489918EF109E156193951EC7E937B1652C0BD3BB1BF073573DF883D2C34F1EF451FD46B503F00,
        2**521 - 6 * 2**256 + 0x51868783BF2F966B7FCC0148F709A5D03BB5C9B8899C47AEBB6FB71E91386409,
    ),
}


def weierstrass_program(p, a, b, order):
    size = (p.bit_length() + 7) // 8

    def function(data):
        k, x, y = unpack(data, size, "big")
        return pack(multiply(k, (x % p, y % p), p, 0, a) or (0, 0), size, "big")

    def first_point(start, step=1):
        for x in itertools.count(start, step):
            rhs = (x**3 + a * x + b) % p
            y = pow(rhs, (p + 1) // 4, p)
            if y * y % p == rhs:
                return x, y

    def edges(rng):
        point, top = first_point(rng.randrange(p)), 256**size - 1
        assert multiply(order, point, p, 0, a) is None
        cases = [(k, *point) for k in (0, 1, 2, 15, 16, order - 1, order, order + 1, top)]
        for x, y in first_point(0), first_point(p - 1, -1), first_point(p), first_point(top, -1):
            cases += [(1, x, y), (rng.randrange(order), x, top - (top + y) % p)]
        return [pack(case, size, "big") for case in cases]

    def sample(rng):
        return pack((rng.getrandbits(8 * size), *first_point(rng.randrange(p))), size, "big")

    return Program(function, edges, sample)


# ECDSA

P256_BASE = (
    0x6B17D1F2E12C4247F8BCE6E563A440F277037D812DEB33A0F4A13945D898C296,
    0x4FE342E2FE1A7F9B8EE7EB4A7C0F9E162BCE33576B315ECECBB6406837BF51F5,
)


def ecdsa_p256(data):
    (p, a, _, n), (key, nonce, digest) = CURVES["p256"], unpack(data, 32, "big")
    k = nonce % (n - 1) + 1
    r = multiply(k, P256_BASE, p, 0, a)[0] % n
    return pack([r, (digest + r * key) * pow(k, -1, n) % n], 32, "big")


def ecdsa_edges(rng):
    """Also nonces whose digits are all at one limit of a signed window, or nearly all zero."""
    nonces = [sum(digit << 7 * i for i in range(36)) - 1 for digit in (1, 63, 64, 65, 127)]
    cases = [(rng.getrandbits(256), k, rng.getrandbits(256)) for k in (*nonces, 2**252 - 1)]
    cases += [[value] * 3 for value in boundary(CURVES["p256"][3], 32)]
    return [pack(case, 32, "big") for case in cases]


# BLS12-381

BLS_X = -0xD201000000010000
BLS_P = (BLS_X - 1) ** 2 * (BLS_X**4 - BLS_X**2 + 1) // 3 + BLS_X


def bls12_381(data):
    p = BLS_P
    a, b, c, d = unpack(data, 48, "big")
    for _ in range(256):
        real, imaginary = a * c - b * d + c - d, a * d + b * c + c + d
        a, b, c, d = real % p, imaginary % p, (a * a - b * b - c) % p, (2 * a * b - d) % p
    scale = pow(c * c + d * d, -1, p) if c or d else 0
    return pack([(a * c + b * d) * scale % p, (b * c - a * d) * scale % p], 48, "big")


def bls12_381_edges(rng):
    values = boundary(BLS_P, 48)
    cases = [[v] * 4 for v in values] + [rng.choices(values, k=4) for _ in range(12)]
    return [pack(case, 48, "big") for case in cases]


def bls12_381_fp12(data):
    """Works with polynomials in w over Fp2, modulo w^6 - 1 - i."""
    p, powers = BLS_P, (0, 2, 4, 1, 3, 5)

    def flat(values):
        return {k: (values[2 * i], values[2 * i + 1]) for i, k in enumerate(powers)}

    def times(f, g):
        result = dict.fromkeys(powers, (0, 0))
        for (j, (a, b)), (k, (c, d)) in itertools.product(f.items(), g.items()):
            re, im = a * c - b * d, a * d + b * c
            re, im = (re - im, re + im) if j + k >= 6 else (re, im)
            x, y = result[(j + k) % 6]
            result[(j + k) % 6] = (x + re) % p, (y + im) % p
        return result

    values = unpack(data, 48, "big")
    f, g = flat(values[:12]), flat(values[12:])
    for _ in range(32):
        f = times(times(f, f), g)
    return pack([v for k in powers for v in f[k]], 48, "big")


def fp12_edges(rng):
    values = boundary(BLS_P, 48)
    cases = [[v] * 24 for v in values] + [rng.choices(values, k=24) for _ in range(12)]
    return [pack(case, 48, "big") for case in cases]


# CSIDH-512

CSIDH_P = 4 * 587 * math.prod(q for q in range(3, 374) if all(q % d for d in range(2, q))) - 1


def csidh512(data):
    k, x, a = unpack(data, 64, "little")
    return pack([montgomery_x(k, x, a, CSIDH_P)], 64, "little")


def csidh512_edges(rng):
    p, top = CSIDH_P, 2**512 - 1
    cases = [(rng.getrandbits(512), x, rng.choice([0, 6, p - 1, p, top])) for x in boundary(p, 64)]
    cases += [(k, rng.randrange(p), 0) for k in (0, 1, 2, p, p + 1, top)]
    return [pack(case, 64, "little") for case in cases]


# Modular exponentiation


def rsa_program(bits):
    size = (bits + 7) // 8

    def function(data):
        base, exponent, n = unpack(data, size, "big")
        base, n = base % 2**bits, n % 2**bits
        return pack([pow(base, exponent, n) if n else 0], size, "big")

    def modulus(rng):
        return rng.getrandbits(bits) | 2 ** (bits - 1) | 1

    def edges(rng):
        n, top, half = modulus(rng), 256**size - 1, 2 ** (bits - 1)
        cases = [(base, 65537, n) for base in (0, 1, n - 1, n, top)]
        cases += [(rng.randrange(n), exponent, n) for exponent in (0, 1, top)]
        moduli = (0, 1, 2, 3, 2**64 - 1, 2**64, n >> bits // 2 | 1, n - 1, half, half + 1, top)
        cases += [(modulus(rng), rng.getrandbits(bits), m) for m in moduli]
        return [pack(case, size, "big") for case in cases]

    def sample(rng):
        n = modulus(rng)
        return pack((rng.randrange(n), rng.getrandbits(bits), n), size, "big")

    return Program(function, edges, sample)


def rsa_crt(data):
    c, (dp, dq, q_inverse, p, q) = int.from_bytes(data[:256], "big"), unpack(data[256:], 128, "big")
    mp, mq = pow(c, dp, p), pow(c, dq, q)
    return pack([mq + q * ((mp - mq) * q_inverse % p)], 256, "big")


def rsa_crt_sample(rng):
    return rng.randbytes(640) + pack(
        [rng.getrandbits(1024) | 2**1023 | 1 for _ in "pq"], 128, "big"
    )


def rsa_crt_edges(rng):
    moduli = (1, 3, 2**64 + 1, 2**512 - 1, 2**1000, 2**1023 + 1, 2**1024 - 1)
    heads = (bytes(640), b"\xff" * 640, rng.randbytes(640))
    return [head + pack((p, rng.choice(moduli)), 128, "big") for head in heads for p in moduli]


# Small idioms


def idioms(data):
    p, choice = P25519, data[64] & 1
    a, b = unpack(data[:64], 32, "little")
    x, y = a % 2**255, b % 2**255
    values = [(x + p - y) % 2**256 % p, a * b % 2**256 % p, x if choice else y]
    values += [(x + choice * y) % p, (a + b) % p, pow(x, 3, p) or 1]
    return pack(values, 32, "little")


def idioms_edges(rng):
    pairs = itertools.product(boundary(P25519, 32), repeat=2)
    return [pack(pair, 32, "little") + rng.randbytes(1) for pair in pairs]


# A matrix product

BN254_Q = 21888242871839275222246405745257275088548364400416034343698204186575808495617


def zq_matrix(data):
    entries = unpack(data, 32, "little")
    rows, columns = (
        [entries[i : i + 6] for i in range(0, 36, 6)],
        [entries[36 + j :: 6] for j in range(6)],
    )
    sums = [
        sum(a * b for a, b in zip(row, column, strict=True)) for row in rows for column in columns
    ]
    return pack([s % BN254_Q for s in sums], 32, "little")


def zq_matrix_edges(rng):
    values = boundary(BN254_Q, 32)
    cases = [[v] * 72 for v in values] + [rng.choices(values, k=72) for _ in range(8)]
    return [pack(case, 32, "little") for case in cases]


EXAMPLES = {
    "x25519": rfc7748_program(x25519, P25519, 32, 9),
    "x448": rfc7748_program(x448, P448, 56, 5),
    "poly1305": Program(poly1305, poly1305_edges, lambda rng: rng.randbytes(1056)),
    **{name: weierstrass_program(*curve) for name, curve in CURVES.items()},
    **{f"{name}_jacobian": weierstrass_program(*CURVES[name]) for name in ("p256", "p384", "p521")},
    "ecdsa_p256": Program(ecdsa_p256, ecdsa_edges, lambda rng: rng.randbytes(96)),
    "bls12_381": Program(bls12_381, bls12_381_edges, lambda rng: rng.randbytes(192)),
    "bls12_381_fp12": Program(bls12_381_fp12, fp12_edges, lambda rng: rng.randbytes(24 * 48)),
    "csidh512": Program(csidh512, csidh512_edges, lambda rng: rng.randbytes(192)),
    "rsa2048": rsa_program(2048),
    "rsa_crt": Program(rsa_crt, rsa_crt_edges, rsa_crt_sample),
    "rsa95": rsa_program(95),
    "idioms": Program(idioms, idioms_edges, lambda rng: rng.randbytes(65)),
    "zq_matrix": Program(zq_matrix, zq_matrix_edges, lambda rng: rng.randbytes(72 * 32)),
    "mlkem768_kem": MLKEM,
    **TRANSFORMS,
    **BINARY_FIELDS,
    **DRAFTS,
}
