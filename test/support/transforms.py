"""Reference results and test inputs for the examples that are built on transforms.

The algorithms differ from the C on purpose: a transform is recursive and by
decimation in frequency, and a ring product uses no transform at all.
"""

import itertools

from support.integers import to_signed
from support.programs import Program, boundary, pack, unpack

GOLDILOCKS = 2**64 - 2**32 + 1
BABYBEAR = 15 * 2**27 + 1
BN254_R = 0x30644E72E131A029B85045B68181585D2833E84879B9709143E1F593F0000001


def array_program(reference, p, size, count, extra=()):
    """A program whose input is `count` values of `size` bytes. `extra` adds boundary values."""

    def edges(rng):
        cases = [[v] * count for v in (0, 1, p - 1, p, 256**size - 1)]
        cases += [[0, 1] + [0] * (count - 2), rng.choices([*boundary(p, size), *extra], k=count)]
        return [pack(case, size) for case in cases]

    return Program(reference, edges, lambda rng: rng.randbytes(size * count))


# Provers' transforms


def transform(values, powers, p):
    """The sums of values[j] * w^(jk), given the first len(values) / 2 powers of w."""
    half = len(values) // 2
    if half == 1:
        return [(values[0] + values[1]) % p, (values[0] - values[1]) % p]
    pairs, squares = list(zip(values[:half], values[half:], strict=True)), powers[::2]
    differences = [(a - b) * w % p for (a, b), w in zip(pairs, powers, strict=True)]
    result = [0] * len(values)
    result[::2] = transform([a + b for a, b in pairs], squares, p)
    result[1::2] = transform(differences, squares, p)
    return result


def transform_program(p, generator, size, rows, columns=1, extra=()):
    """Transforms each column of a matrix that is stored by rows."""

    def reference(data):
        values, w = unpack(data, size), pow(generator, (p - 1) // rows, p)
        powers = [pow(w, i, p) for i in range(rows // 2)]
        for column in range(columns):
            values[column::columns] = transform(values[column::columns], powers, p)
        return pack(values, size)

    return array_program(reference, p, size, rows * columns, extra)


def negacyclic(a, b, q):
    """a * b modulo X^n + 1 and q, as one product of long integers."""
    n = len(a)
    size = (n * q * q).bit_length() // 8 + 1
    x, y = (int.from_bytes(pack([v % q for v in f], size), "little") for f in (a, b))
    c = unpack((x * y).to_bytes(2 * n * size, "little"), size)
    return [(c[i] - c[n + i]) % q for i in range(n)]


# ML-KEM

MLKEM_Q = 3329


def mlkem768(data):
    q, values = MLKEM_Q, [v % 4096 for v in unpack(data, 2)]
    polys = [values[i : i + 256] for i in range(0, len(values), 256)]
    matrix, y, e = polys[:9], polys[9:12], polys[12:]
    u = []
    for i in range(3):
        terms = [negacyclic(matrix[3 * i + j], y[j], q) for j in range(3)]
        u += [sum(column) % q for column in zip(*terms, e[i], strict=True)]
    return pack([(2048 * c + q) // (2 * q) % 1024 for c in u], 2)


def mlkem768_edges(rng):
    # With A = 0, the result is e compressed: these cover every input of the compression.
    sweeps = [pack([0] * 3072 + list(range(i, i + 768)), 2) for i in range(0, MLKEM_Q, 768)]
    return array_program(mlkem768, MLKEM_Q, 2, 15 * 256).edges(rng) + sweeps


# ML-DSA

MLDSA_Q = 8380417


def pack_signed(values):
    return pack([v % 2**32 for v in values], 4)


def mldsa(data):
    q, values = MLDSA_Q, [to_signed(v, 32) for v in unpack(data, 4)]
    c = [0] * 512
    for (i, a), (j, b) in itertools.product(enumerate(values[:256]), enumerate(values[256:])):
        c[i + j] += a * b
    residues = [(c[i] - c[256 + i]) % q for i in range(256)]
    return pack_signed([r - q if 2 * r > q else r for r in residues])


def mldsa_edges(rng):
    q = MLDSA_Q
    sizes = (1, q // 2, q // 2 + 1, q - 1, q, q + 1, 256 * q, 2**31 - 1)
    values = [0, -(2**31), *sizes, *(-v for v in sizes)]
    cases = [[v] * 512 for v in (0, -1, q - 1, 1 - q, -q, 2**31 - 1, -(2**31))]
    cases += [rng.choices(values, k=512) for _ in range(2)]
    # A product with 1 or -X^255 takes each boundary value to the output.
    for monomial in [1] + [0] * 255, [0] * 255 + [-1]:
        cases.append(rng.choices(values, k=256) + monomial)
    return [pack_signed(case) for case in cases]


# A ring whose modulus is chosen at run time

FHE_N = 2048


def fhe_product(data):
    *values, q, _ = unpack(data, 8)
    return pack(negacyclic(values[:FHE_N], values[FHE_N:], q), 8)


def fhe_modulus(bits):
    """The largest prime below 2^bits that has a primitive 2n-th root of unity."""
    candidates = range(2**bits - 2 * FHE_N + 1, 0, -2 * FHE_N)
    return next(q for q in candidates if all(pow(a, q - 1, q) == 1 for a in (2, 3, 5, 7)))


def fhe_input(values, q):
    roots = (pow(g, (q - 1) // (2 * FHE_N), q) for g in itertools.count(2))
    return pack([*values, q, next(psi for psi in roots if pow(psi, FHE_N, q) == q - 1)], 8)


def fhe_edges(rng):
    """The sizes of modulus lie around those of vector multipliers: 32 and 52 bits."""
    count = 2 * FHE_N
    cases = []
    for q in map(fhe_modulus, (14, 31, 32, 33, 50, 51, 52, 53, 62)):
        cases += [([q - 1] * count, q), (rng.choices(boundary(q, 8), k=count), q)]
    cases += [([v] * count, fhe_modulus(bits)) for bits in (14, 62) for v in (0, 2**64 - 1)]
    return [fhe_input(*case) for case in cases]


def fhe_sample(rng):
    """The coefficients are reduced, since TFHE-rs needs them so."""
    q = fhe_modulus(60)
    return fhe_input([rng.randrange(q) for _ in range(2 * FHE_N)], q)


TRANSFORMS = {
    "mlkem768": Program(mlkem768, mlkem768_edges, lambda rng: rng.randbytes(15 * 512)),
    "mldsa": Program(mldsa, mldsa_edges, lambda rng: rng.randbytes(2048)),
    "babybear_ntt": transform_program(BABYBEAR, 31, 4, 512, columns=64),
    "goldilocks_ntt": transform_program(GOLDILOCKS, 7, 8, 1024, extra=(2**32 - 1, 2**32)),
    "bn254_ntt": transform_program(BN254_R, 7, 32, 4096),
    "fhe_product": Program(fhe_product, fhe_edges, fhe_sample),
}
