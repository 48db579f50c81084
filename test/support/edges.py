"""Inputs that provoke rare carries, which uniform ones almost never do."""


def edge_limbs(rng, bits):
    size = rng.choice([32, 64, 64])
    ones = 2**size - 1
    limbs = [0, 1, ones, ones, ones - 1, ones // 2, ones // 2 + 1, rng.getrandbits(size)]
    return sum(rng.choice(limbs) << place for place in range(0, bits, size))


def edge_value(rng, bits, modulus):
    """An unsigned value of `bits` bits."""
    kind = rng.randrange(8)
    if kind == 0:
        return rng.getrandbits(bits)
    if kind <= 2:
        return edge_limbs(rng, bits) % 2**bits
    top_multiple = 2**bits // modulus * modulus
    anchors = [0, 0, modulus, modulus, 2 * modulus, modulus // 2, top_multiple]
    anchor = rng.choice([*anchors, 2 ** (bits - 1), 2 ** rng.randrange(bits)])
    return (anchor + rng.choice([-2, -1, -1, 0, 0, 1, rng.randint(-40, 40)])) % 2**bits
