"""Random moduli of a given bit length, by family."""


def crandall(rng, bits):
    c_bits = rng.randint(1, min(64, bits // 2))
    return 2**bits - rng.choice([1, 19, 2**c_bits - 1, rng.getrandbits(c_bits) + 1 >> 1 or 3])


def solinas(rng, bits):
    places = range(32, bits - max(31, bits // 16 + 1), 32) or [bits // 2]
    digits = sorted(rng.sample(places, min(len(places), rng.randint(1, 3))))
    lower = sum(rng.choice([-1, 1]) << place for place in [0, *digits[:-1]])
    return 2**bits - 2 ** digits[-1] + lower


def sparse(rng, bits):
    """Few set bits anywhere, which may look like another family and not be it."""
    value = 2 ** (bits - 1) + sum({2 ** rng.randrange(bits - 1) for _ in range(rng.randrange(3))})
    return rng.choice([value, 3 * 2 ** (bits - 1) - 1 - value]) | 1


def dense(rng, bits):
    return rng.getrandbits(bits) | 2 ** (bits - 1) | 1


def friendly(rng, bits):
    """Has a low part of 1 or -1, which Montgomery reduction exploits."""
    low = min(rng.choice([32, 64, 128]), bits - 2)
    return dense(rng, bits) >> low << low | rng.choice([1, 2**low - 1])


def even(rng, bits):
    zeros = rng.choice([1, rng.randrange(1, bits), bits - 1])
    return rng.choice([dense, crandall])(rng, bits) >> zeros << zeros


def tiny(rng, _bits):
    return rng.choice([1, 2, 3, 7, 10, 255, 3329, 65537, 2**31 - 1, 2**32, 10**9 + 7])


ODD_FAMILIES = [solinas, sparse, dense, dense, friendly]
ANY_FAMILY = [crandall, crandall, crandall, *ODD_FAMILIES, even, tiny]

# The families that each value of -modfold-strategy accepts.
FAMILIES = {
    "auto": ANY_FAMILY,
    "crandall": [crandall],
    "solinas": [solinas],
    "montgomery": ODD_FAMILIES,
    "barrett": ANY_FAMILY,
}


def random_modulus(rng, bits, strategy="auto"):
    return rng.choice(FAMILIES[strategy])(rng, bits)


def is_probable_prime(n):
    return n > 7 and all(pow(base, n - 1, n) == 1 for base in (2, 3, 5, 7))


def random_prime(rng, bits):
    return next(filter(is_probable_prime, iter(lambda: dense(rng, bits), None)))
