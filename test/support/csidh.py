"""The CSIDH-512 group action, using only Python integers.

Unlike the C, it takes one isogeny at a time, from random points, in affine coordinates.
"""

import math
from random import Random

from support.examples import CSIDH_P as P
from support.examples import montgomery_x

PRIMES = [q for q in range(3, 588, 2) if (P + 1) % q == 0 and all(q % d for d in range(2, q))]


def isogeny(a, kernel, order):
    """The curve at the far end, by Costello and Hisil's formula (2017)."""
    xs = [kernel, montgomery_x(2, kernel, a, P)][: order // 2]
    while len(xs) < order // 2:
        xs.append((xs[-1] * kernel - 1) ** 2 * pow((xs[-1] - kernel) ** 2 * xs[-2], -1, P) % P)
    return math.prod(xs) ** 2 * (a - 6 * sum(x - pow(x, -1, P) for x in xs)) % P


def act(a, exponents):
    rng = Random(a)
    for order, exponent in zip(PRIMES, exponents, strict=True):
        while exponent:
            x, sign = rng.randrange(P), 1 if exponent > 0 else -1
            if pow(x**3 + a * x * x + x, P // 2, P) != sign % P:
                continue
            if kernel := montgomery_x((P + 1) // order, x, a, P):
                a, exponent = isogeny(a, kernel, order), exponent - sign
    return a


def random_key(rng):
    return [rng.randint(-5, 5) for _ in PRIMES]


def sparse_key(exponents):
    """`exponents` maps a degree to its number of isogenies."""
    return [exponents.get(order, 0) for order in PRIMES]


def encode_key(key):
    return bytes(exponent % 256 for exponent in key)


def encode_curve(a):
    return a.to_bytes(64, "little")
