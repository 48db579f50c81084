"""Reference results and test inputs for the examples that are first drafts.

Their loops were written with no thought for vectors. As elsewhere, the algorithms here differ.
"""

import functools
import itertools

from support.binary_fields import inverse, product
from support.programs import pack, unpack
from support.transforms import BABYBEAR, MLDSA_Q, array_program, negacyclic, transform

GAMMA2 = (MLDSA_Q - 1) // 88
CONTEST_P = 119 * 2**23 + 1


def mldsa44(data):
    """Takes A out of the transform, and multiplies plain polynomials."""
    q, values = MLDSA_Q, unpack(data, 4)
    polys = [values[i : i + 256] for i in range(0, len(values), 256)]

    def interpolate(f):
        powers = [pow(1753, -2 * i, q) for i in range(128)]
        sums = transform([f[int(f"{i:08b}"[::-1], 2)] for i in range(256)], powers, q)
        return [s * pow(256, -1, q) * pow(1753, -j, q) for j, s in enumerate(sums)]

    out = []
    for i in range(4):
        terms = [negacyclic(interpolate(polys[4 * i + j]), polys[16 + j], q) for j in range(4)]
        w = [sum(c) % q for c in zip(*terms, strict=True)]
        high = [(c + GAMMA2 - 1) // (2 * GAMMA2) % 44 for c in w]
        out += high + [(c - 2 * GAMMA2 * h) % q for c, h in zip(w, high, strict=True)]
    return pack(out, 4)


def mldsa44_edges(rng):
    """With the identity for A, w is y: steer it to each side of every rounding step."""
    identity = [int(i % 5 == 0) for i in range(16) for _ in range(256)]
    steps = [(k * GAMMA2 + d) % MLDSA_Q for k in range(89) for d in range(-2, 3)]
    return [pack(identity + (steps * 3)[:1024], 4)]


@functools.cache
def poseidon2_constants():
    """The 141 round constants, from the paper's Grain generator."""
    bits = [int(b) for b in f"{1:02b}{0:04b}{31:012b}{16:012b}{8:010b}{13:010b}" + "1" * 30]
    while len(bits) < 30000:
        bits.append(sum(bits[i - 80] for i in (0, 13, 23, 38, 51, 62)) % 2)
    kept = "".join(str(bit) for keep, bit in zip(bits[240::2], bits[241::2], strict=False) if keep)
    words = (int(kept[i : i + 31], 2) for i in range(0, len(kept), 31))
    return [w for w in words if w < BABYBEAR][:141]


def poseidon2_merkle(data):
    p = BABYBEAR
    diagonal = [-2, 1, 2, pow(2, -1, p), 3, 4, -pow(2, -1, p), -3, -4]
    diagonal += [pow(2, -k, p) for k in (8, 2, 3, 27)] + [-pow(2, -k, p) for k in (8, 4, 27)]
    matrix = [
        [(2, 3, 1, 1)[(j - i) % 4] * (1 + (i // 4 == j // 4)) for j in range(16)] for i in range(16)
    ]

    def mix(state):
        return [sum(map(int.__mul__, row, state)) % p for row in matrix]

    def permute(state):
        state, constants = mix(state), iter(poseidon2_constants())
        for number in range(21):
            if 4 <= number < 17:
                state[0] = pow(state[0] + next(constants), 7, p)
                total = sum(state)
                state = [(x * d + total) % p for x, d in zip(state, diagonal, strict=True)]
            else:
                state = mix([pow(x + next(constants), 7, p) for x in state])
        return state

    def root(words):
        half = len(words) // 2
        return permute(root(words[:half]) + root(words[half:]))[:8] if half >= 8 else words

    return pack(root(unpack(data, 4)), 4)


def sumcheck_fold(data):
    """Weighs each entry by the challenges, or their complements, that its index names."""

    def times(a, b):
        return [
            sum(a[i] * b[k - i] * (11 if i > k else 1) for i in range(4)) % BABYBEAR
            for k in range(4)
        ]

    words = unpack(data, 4)
    r, *table = (words[i : i + 4] for i in range(0, len(words), 4))
    weights = [[1, 0, 0, 0]]
    while len(weights) < len(table):
        weights = [times(w, f) for w in weights for f in ([1 - r[0], -r[1], -r[2], -r[3]], r)]
        r = times(r, r)
    return pack([sum(c) % BABYBEAR for c in zip(*map(times, weights, table), strict=True)], 4)


def determinant(data):
    """Chio's condensation, which divides once, at the end."""
    p, values = CONTEST_P, unpack(data, 4)
    rows, divisor = [values[i : i + 128] for i in range(0, len(values), 128)], 1
    while len(rows) > 1:
        i = next((i for i, row in enumerate(rows) if row[0] % p), None)
        if i is None:
            return bytes(4)
        pivot, *top = rows.pop(i)
        rows = [
            [(pivot * x - first * y) % p for x, y in zip(rest, top, strict=True)]
            for first, *rest in rows
        ]
        divisor = (-1) ** i * divisor * pow(pivot, len(rows) - 1, p) % p
    return pack([rows[0][0] * pow(divisor, -1, p) % p], 4)


def determinant_edges(rng):
    """Matrices whose rows must be exchanged, and one that turns out singular at its last step."""
    p, cases = CONTEST_P, []
    for entry in (lambda: p - 1, lambda: rng.randrange(1, p)):
        rows = [[p] * i + [entry() for _ in range(128 - i)] for i in range(128)]
        cases += [rows[1:] + rows[:1], rng.sample(rows, 128)]
    rows = [[rng.randrange(p) for _ in range(128)] for _ in range(127)]
    cases.append(rows + [list(map(int.__add__, rows[0], rows[-1]))])
    return [pack(itertools.chain(*rows), 4) for rows in cases]


def reed_solomon(data):
    out = [0] * 4
    for row, shard in itertools.product(range(4), range(10)):
        factor = inverse((10 + row) ^ shard, 0x11D)
        table = bytes(product(factor, x, 0x11D) for x in range(256))
        out[row] ^= int.from_bytes(data[4096 * shard :][:4096].translate(table), "little")
    return pack(out, 4096)


def with_edges(program, more):
    return program._replace(edges=lambda rng: program.edges(rng) + more(rng))


DRAFTS = {
    "mldsa44": with_edges(array_program(mldsa44, MLDSA_Q, 4, 20 * 256), mldsa44_edges),
    "poseidon2_merkle": array_program(poseidon2_merkle, BABYBEAR, 4, 8 * 1024),
    "sumcheck_fold": array_program(sumcheck_fold, BABYBEAR, 4, 4 * 4097),
    "determinant": with_edges(
        array_program(determinant, CONTEST_P, 4, 128 * 128), determinant_edges
    ),
    "reed_solomon": array_program(reed_solomon, 2**7, 1, 10 * 4096),
}
