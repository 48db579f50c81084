"""The reference for examples/mlkem768_kem.c, with no fast transform and no decryption."""

from hashlib import sha3_256, sha3_512, shake_128, shake_256

from support.programs import Program

Q, N, K = 3329, 256, 3
# The transform is a remainder by X^2 - root, for each of these.
ROOTS = [pow(17, 2 * int(f"{i:07b}"[::-1], 2) + 1, Q) for i in range(N // 2)]
POWERS = [[pow(root, j, Q) for j in range(N // 2)] for root in ROOTS]


def dot(a, b):
    return sum(x * y for x, y in zip(a, b, strict=True)) % Q


def ntt(f):
    return [dot(f[half::2], row) for row in POWERS for half in (0, 1)]


def inverse_ntt(f):
    # Each root to the power 128 is -1.
    columns = [[1] * (N // 2), *([-row[-j] for row in POWERS] for j in range(1, N // 2))]
    return [dot(f[half::2], each) * pow(N // 2, -1, Q) % Q for each in columns for half in (0, 1)]


def add(*polynomials):
    return [sum(each) % Q for each in zip(*polynomials, strict=True)]


def inner(u, v):
    def product(f, g):
        for root, a, b, c, d in zip(ROOTS, f[::2], f[1::2], g[::2], g[1::2], strict=True):
            yield from (a * c + b * d * root, a * d + b * c)

    return add(*map(product, u, v))


def digits(data, bits):
    number = int.from_bytes(data, "little")
    return [number >> at & 2**bits - 1 for at in range(0, 8 * len(data), bits)]


def encode(f, bits):
    return sum(x << bits * i for i, x in enumerate(f)).to_bytes(32 * bits, "little")


def compress(f, bits):
    return encode([((x << bits) + Q // 2) // Q % 2**bits for x in f], bits)


def uniform(rho, j, i):
    return [x for x in digits(shake_128(rho + bytes([j, i])).digest(840), 12) if x < Q][:N]


def noise(seed, nonce):
    nibbles = digits(shake_256(seed + bytes([nonce])).digest(128), 4)
    return [(x & 3).bit_count() - (x >> 2).bit_count() for x in nibbles]


def exchange(data):
    seeds, m = sha3_512(data[:32] + bytes([K])).digest(), data[64:]
    rho, sigma = seeds[:32], seeds[32:]
    a = [[uniform(rho, j, i) for j in range(K)] for i in range(K)]
    s = [ntt(noise(sigma, i)) for i in range(K)]
    t = [add(inner(a[i], s), ntt(noise(sigma, K + i))) for i in range(K)]
    public = b"".join(encode(f, 12) for f in t) + rho

    derived = sha3_512(m + sha3_256(public).digest()).digest()
    key, r = derived[:32], derived[32:]
    y = [ntt(noise(r, i)) for i in range(K)]
    u = [add(inverse_ntt(inner([row[i] for row in a], y)), noise(r, K + i)) for i in range(K)]
    v = add(inverse_ntt(inner(t, y)), noise(r, 2 * K), [bit * 1665 for bit in digits(m, 1)])
    return b"".join(compress(f, 10) for f in u) + compress(v, 4) + key + key


MLKEM = Program(exchange, lambda _: [bytes(96), b"\xff" * 96], lambda rng: rng.randbytes(96))
