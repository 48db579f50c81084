"""Checks spellings against Python integers. A variant is a width or the name of a modulus."""

from support.edges import edge_value
from support.integers import quotient, remainder, to_signed
from support.program_checks import Compiled, main
from support.programs import Program, pack, unpack
from support.recurrence import recurrence

# Primes, then strong pseudoprimes to base 2, then Carmichael numbers.
CANDIDATES = [2, 3, 65537, 2**64 - 2**32 + 1, 2**127 - 1, 2**224 - 2**96 + 1, 2**1279 - 1]
CANDIDATES += [2047, 2**64 + 1, 318665857834031151167461, 2**256 + 1, 2**1277 - 1, 561, 41041]


def miller_rabin(n, base, _bits):
    if n < 3 or n % 2 == 0:
        return bytes([n == 2])
    twos = ((n - 1) & (1 - n)).bit_length() - 1
    powers = [pow(base, (n - 1) >> twos, n)]
    for _ in range(twos - 1):
        powers.append(powers[-1] ** 2 % n)
    return bytes([powers[0] == 1 or n - 1 in powers])


def quotients(a, b, bits):
    toward_zero = quotient(to_signed(a, bits), -7)
    values = [*divmod(a, 10**30), sum(map(int, str(a))), toward_zero % 2**bits]
    return pack([*values, *(divmod(a, b) if b else (0, 0))], bits // 8)


def wide_product(a, b, bits):
    full = [a * b, a * a, to_signed(a, bits) * to_signed(b, bits) % 4**bits]
    return pack(full, bits // 4) + pack([b * b % 2**bits], bits // 8)


def halves(a, b, bits):
    p = (2**bits - 1) // 3 * 2 + 1
    x = a * b % p
    half, quarter = x * pow(2, -1, p) % p, x * pow(4, -1, p) % p
    squared = [*[half] * 4, quarter + a]
    misses = [(x + p * (x >> 1 & 1)) // 2, (x + p * (x & 1)) % 2**bits // 2]
    values = [*(v * v % p for v in squared), half, (a + p * (a & 1)) // 2]
    return pack(values + [v * v % p for v in misses], bits // 8)


def residue_pairs(rng, bits):
    p = (2**bits - 1) // 3 * 2 + 1
    return [
        (edge_value(rng, bits, p), rng.choice([1, edge_value(rng, bits, p)])) for _ in range(500)
    ]


def signed_products(a, m, bits):
    def mul(x, y):
        return remainder(x * y, m)

    e, a, m = a % 256, to_signed(a, bits), to_signed(m, bits) or 1
    r, chosen = -1, a
    while e:
        r, a = mul(r, a) if e & 1 else r, mul(a, a)
        chosen, e = mul(chosen if e & 2 else r, -3), e >> 1
    return pack([v % 2**bits for v in (r, a, chosen, mul(to_signed(r % 256, 8), r))], bits // 8)


def signed_sums(a, m, bits):
    def rest(x):
        return remainder(x, m)

    e, a, m = a % 256, to_signed(a, bits), to_signed(m, bits) or 1
    x, y, z, normal = rest(a), a, -1, 0
    for _ in range(e.bit_length()):
        product, x = rest(x * y), rest(x * x + a)
        y = rest(product - x)
        z, normal = rest(z - y * z), rest(y + m)
    return pack([v % 2**bits for v in (x, y, z, normal)], bits // 8)


def modulus_in_reach(a, m, bits):
    first = [(a + i) % 2**bits * a % (m | 1) | 1 for i in range(6)]
    x = first.copy()
    for i in range(6):
        x[i] = x[i] * x[1] % x[3] | 1
    return pack(first + x, bits // 8)


def edge_pairs(rng, bits):
    divisors = [
        edge_value(rng, bits, 10**30) >> rng.choice([0, rng.randrange(bits)]) for _ in range(500)
    ]
    return [(edge_value(rng, bits, rng.choice([b or 1, 10**30])), b) for b in divisors]


def candidate_pairs(rng, bits):
    candidates = [0, 1, 4, 2**bits - 1, *(n for n in CANDIDATES if n < 2**bits)]
    return [(n, base) for n in candidates for base in (2, 41, n, rng.getrandbits(bits))]


ON_TWO_INTEGERS = {
    "halves": (halves, residue_pairs),
    "modulus_in_reach": (modulus_in_reach, edge_pairs),
    "signed_products": (signed_products, edge_pairs),
    "signed_sums": (signed_sums, edge_pairs),
    "miller_rabin": (miller_rabin, candidate_pairs),
    "quotients": (quotients, edge_pairs),
    "wide_product": (wide_product, edge_pairs),
}


def on_two_integers(function, pairs, bits):
    return Program(
        lambda data: function(*unpack(data, bits // 8), bits),
        lambda rng: [pack(pair, bits // 8) for pair in pairs(rng, bits)],
        lambda rng: rng.randbytes(bits // 4),
    )


def check(source, compiler, variant):
    if source.stem in ON_TWO_INTEGERS:
        macro, program = "BITS", on_two_integers(*ON_TWO_INTEGERS[source.stem], int(variant))
    else:
        macro, program = "MODULUS", recurrence(source.stem, variant)
    Compiled(source, [*compiler, f"-D{macro}={variant}"]).check(program)


if __name__ == "__main__":
    main(check)
